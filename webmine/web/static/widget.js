// Puts a search box after this script's tag, or into the element that its data-target selects.
// A shadow root keeps the box's styles and the page's apart.
const script = document.currentScript;
const {label = "Search", placeholder = "", crawl, target} = script.dataset;
const make = (tag, values) => Object.assign(document.createElement(tag), values);

const form = make("form", {role: "search", action: new URL("search", script.src), acceptCharset: "UTF-8"});
const input = make("input", {type: "search", name: "q", ariaLabel: label, dir: "auto", placeholder, part: "input"});
form.append(input, make("button", {textContent: label, part: "button"}));
const suggest = new URL("api/suggest", script.src);
if (crawl) {
  form.append(make("input", {type: "hidden", name: "crawl", value: crawl}));
  suggest.searchParams.set("crawl", crawl);
}
form.dataset.suggest = suggest;
addSuggestions(form, 0);

const styles = new CSSStyleSheet();
styles.replaceSync(`
  :host { display: block; max-width: 32rem; }
  form { position: relative; display: flex; border: 1px solid #8893a1; border-radius: 1.4em; background: #fff; color: #1b2430; }
  form:has(input:focus) { outline: 2px solid var(--webmine-color, #1d66c2); outline-offset: -1px; }
  input { flex: 1; width: 0; min-width: 6em; padding: .55em 1em; border: 0; outline: 0; background: none; color: inherit; font: inherit; }
  button { margin: .2em; padding: 0 1em; border: 0; border-radius: 1.2em; background: var(--webmine-color, #1d66c2); color: #fff; font: inherit; cursor: pointer; }
  ul { position: absolute; inset: calc(100% + .3em) 0 auto; z-index: 1000; margin: 0; padding: .3em 0; border: 1px solid #dfe4ea;
    border-radius: .8em; background: #fff; box-shadow: 0 6px 20px #0000001f; list-style: none; text-align: start; }
  li { padding: .35em 1em; cursor: pointer; overflow-wrap: anywhere; }
  small { display: block; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
  small { color: #596575; }
  li:hover, [aria-selected=true] { background: #eaf1fb; }
  [aria-selected=true] { outline: 2px solid var(--webmine-color, #1d66c2); outline-offset: -2px; }
  .unseen { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); }
  @media (forced-colors: active) { button { border: 1px solid; } }
`);
const box = make("div", {className: "webmine-search"});
box.attachShadow({mode: "open"}).append(form);
box.shadowRoot.adoptedStyleSheets = [styles];

const place = () => {
  const chosen = target && document.querySelector(target);
  if (chosen) chosen.replaceChildren(box);
  else if (document.body.contains(script)) script.after(box);
  else document.body.prepend(box);
};
if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", place);
else place();
