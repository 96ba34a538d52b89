// Turns a search box into a combobox that lists pages while the visitor types.
function addSuggestions(form, number) {
  const input = form.elements.q;
  const list = Object.assign(document.createElement("ul"), {
    id: `suggestions-${number}`, className: "suggestions", role: "listbox", ariaLabel: "Pages", hidden: true,
  });
  Object.assign(input, {role: "combobox", autocomplete: "off", ariaAutoComplete: "list", ariaExpanded: "false"});
  input.setAttribute("aria-controls", list.id);
  const count = Object.assign(document.createElement("span"), {className: "unseen", ariaLive: "polite", lang: "en"});
  form.append(list, count);
  let chosen = -1, timer, request;

  const choose = (index) => {
    chosen = index;
    [...list.children].forEach((item, at) => item.ariaSelected = String(at === index));
    if (index < 0) input.removeAttribute("aria-activedescendant");
    else input.setAttribute("aria-activedescendant", list.children[index].id);
    list.children[index]?.scrollIntoView({block: "nearest"});
  };
  // Only letters are unescaped: other characters could disguise the address.
  const readable = (url) => url.replace(/(?:%[89A-F][0-9A-F])+/gi, (escapes) => {
    const text = new URLSearchParams(`a=${escapes}`).get("a");
    return /^[\p{L}\p{M}\p{N}]+$/u.test(text) ? text : escapes;
  });
  const show = (hits) => {
    // A browser follows no link from a web page to a local file or to FTP.
    list.replaceChildren(...hits.filter((hit) => /^https?:/.test(hit.url)).map((hit, at) => {
      const item = Object.assign(document.createElement("li"), {id: `${list.id}-${at}`, role: "option", dir: "auto"});
      const address = Object.assign(document.createElement("small"), {textContent: readable(hit.url), dir: "ltr"});
      item.append((hit.title || readable(hit.url)).replace(/^(.{160}).+/su, "$1…"), address);
      item.addEventListener("click", () => location.assign(hit.url));
      return item;
    }));
    list.hidden = !list.children.length;
    input.ariaExpanded = String(!list.hidden);
    const said = list.hidden ? "" : `Suggested pages: ${list.children.length}`;
    if (count.textContent !== said) count.textContent = said;
    choose(-1);
  };
  const cancel = () => {
    clearTimeout(timer);
    request?.abort();
  };
  const close = () => {
    cancel();
    show([]);
  };
  const ask = () => {
    const url = new URL(form.dataset.suggest, location.href);
    url.searchParams.set("q", input.value);
    request = new AbortController();
    fetch(url, {signal: request.signal})
      .then((response) => response.json())
      .then((answer) => show(answer.hits ?? []), () => {});
  };

  input.addEventListener("input", () => {
    cancel();
    choose(-1);
    // One character is a word in Chinese, Japanese and Korean.
    if (!/\S.*\S|[\p{sc=Han}\p{sc=Hangul}]/u.test(input.value)) show([]);
    else timer = setTimeout(ask, 80);
  });
  input.addEventListener("keydown", (event) => {
    const step = {ArrowDown: 1, ArrowUp: -1}[event.key], places = list.children.length + 1;
    if (event.isComposing || list.hidden) return;
    if (step) choose((chosen + 1 + step + places) % places - 1);
    else if (event.key === "Escape") close();
    else if (event.key === "Enter" && chosen >= 0) list.children[chosen].click();
    else return;
    event.preventDefault();
  });
  input.addEventListener("blur", close);
  list.addEventListener("mousedown", (event) => event.preventDefault());
}
