// Words on the page: elements, legends, numbers, and terms that explain themselves.

const glossary = new Map();
let terms = null;

/** Make an element. Strings among the children become text, never markup. */
export function element(tag, className = "", ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

export function button(label, title, action) {
  const made = Object.assign(element("button", "", label), { type: "button", title });
  made.addEventListener("click", action);
  return made;
}

export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** As `setText`, but the first use of each term of the glossary can be asked what it means. */
export function setExplained(node, text) {
  if (node.textContent !== text) node.replaceChildren(...explained(text));
}

export function explained(text) {
  const seen = new Set();
  return text.split(terms).map((part, index) => {
    const name = [part, part.slice(0, -1)].find((each) => glossary.has(each.toLowerCase()));
    if (index % 2 === 0 || seen.has(name)) return part;
    seen.add(name);
    const term = Object.assign(element("span", "term", part), { tabIndex: 0 });
    term.ariaDescription = glossary.get(name.toLowerCase());
    return term;
  });
}

/** Learn the terms, and show a term's meaning in `tip` while it is pointed at or has the focus. */
export function useGlossary(meanings, tip) {
  for (const [name, meaning] of Object.entries(meanings)) glossary.set(name.toLowerCase(), meaning);
  const longestFirst = [...glossary.keys()].sort((a, b) => b.length - a.length);
  terms = new RegExp(`(?<![\\w-])((?:${longestFirst.join("|")})s?)(?![\\w-])`, "i");
  for (const kind of ["pointerover", "focusin"]) {
    document.addEventListener(kind, ({ target }) => {
      tip.hidden = !target.matches(".term");
      if (tip.hidden) return;
      tip.textContent = target.ariaDescription;
      const { left, top, bottom } = target.getBoundingClientRect();
      const below = bottom + tip.offsetHeight + 8 < innerHeight;
      tip.style.left = `${Math.max(4, Math.min(left, innerWidth - tip.offsetWidth - 4))}px`;
      tip.style.top = `${below ? bottom + 4 : top - tip.offsetHeight - 4}px`;
    });
  }
}

/** Give the entries of a legend, from pairs of a colour and a name. */
export function legend(entries) {
  return entries.filter(Boolean).map(([colour, name]) => {
    const swatch = element("i");
    swatch.style.background = colour;
    return element("span", "", swatch, ...explained(name));
  });
}

export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const listed = (names) => new Intl.ListFormat("en-GB").format(names);
export const brief = (value) => String(Number(value.toPrecision(3)));
export const grouped = (count) => count.toLocaleString("en");
export const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
export const placeName = (x, y) => `x\u00a0${Math.round(x)}, y\u00a0${Math.round(y)}`;
