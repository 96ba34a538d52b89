// Brings the status page up to date in place. A visitor can pause that.
const live = document.getElementById("live");
live.parentElement.hidden = false;

async function refresh() {
  try {
    if (document.hidden || !live.checked) return;
    const answer = await fetch(location.href);
    if (!answer.ok) throw new Error(answer.statusText);
    const page = new DOMParser().parseFromString(await answer.text(), "text/html");
    const [shown, fresh] = [document, page].map((each) => [...each.querySelectorAll("[data-live]")]);
    const names = (parts) => parts.map((part) => part.dataset.live).join();
    // Only the figures are swapped, so that a link keeps the keyboard's focus.
    if (names(shown) !== names(fresh)) {
      document.getElementById("crawls").replaceWith(page.getElementById("crawls"));
    } else {
      shown.forEach((part, at) => part.isEqualNode(fresh[at]) || part.replaceWith(fresh[at]));
    }
    document.getElementById("stale").hidden = true;
  } catch {
    document.getElementById("stale").hidden = false;
  } finally {
    setTimeout(refresh, 1500);
  }
}

setTimeout(refresh, 1500);
