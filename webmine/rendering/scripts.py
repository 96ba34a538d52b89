"""The JavaScript by which a rendered page is read."""

TEXT_SIZES = """() => {
    if (document.readyState != 'complete') return '-1 0';
    const beside = ':is(header, footer):not(article *, main *, :has(main, article, h1))';
    const menu = `:is(nav, [role=navigation], ${beside})`;
    const menus = [...document.querySelectorAll(`${menu}:not(${menu} *)`)];
    const size = parts => parts.map(each => each?.innerText).join('').replace(/\\s+/g, ' ').length;
    // A hidden element's innerText is all its text.
    const shown = parts => parts.filter(each => each.getClientRects().length);
    const hosts = [...document.querySelectorAll('*')].filter(each => each.shadowRoot);
    const shadows = hosts.flatMap(host => [...host.shadowRoot.children]);
    return `${size([document.body, ...shown(shadows)])} ${size(shown(menus))}`;
}"""
"""The size of the text, or -1 while the page loads; and the size of its menus.

Playwright can return no array from a page that has a global of its own named ``Map``.
"""

ROOT_TAG = """() => {
    const top = document.documentElement;
    return top?.localName == 'html' ? top.cloneNode().outerHTML.replace(/<.html>$/, '') : '<html>';
}"""
"""The ``<html>`` start tag, whose attributes declare the language and are matched by selectors."""

MARKUP = """([url, limit]) => {
    const roots = [document];
    for (const root of roots)
        for (const element of root.querySelectorAll('*'))
            if (element.shadowRoot) roots.push(element.shadowRoot);
    // A slot shows its own content only while nothing is put into it.
    for (const slot of roots.flatMap(root => [...root.querySelectorAll('slot')]))
        if (slot.assignedNodes?.().length) slot.replaceChildren();
    // The result is in UTF-8, but a link's query is escaped in the page's own encoding.
    for (const link of document.characterSet == 'UTF-8' ? [] : document.links)
        if (/^[^#]*[?].*[^ -~]/.test(link.getAttribute('href')))
            link.setAttribute('href', link.href);
    // So is a form's data. A field hides the form's method of the same name, such as matches.
    if (document.characterSet != 'UTF-8')
        for (const form of document.querySelectorAll('form:not([accept-charset])'))
            form.setAttribute('accept-charset', document.characterSet);
    const top = document.documentElement;
    const markup = top?.getHTML?.({shadowRoots: roots.slice(1)}) ?? top?.innerHTML ?? '';
    // An application that rewrites its address moves the base of its links with it.
    const base = document.baseURI.split('#')[0].replaceAll('&', '&amp;');
    const moved = document.URL.split('#')[0] != url;
    return ((moved ? `<base href="${base}">` : '') + markup).slice(0, limit || undefined);
}"""
"""The page as it stands, with its open shadow roots, up to *limit* characters."""
