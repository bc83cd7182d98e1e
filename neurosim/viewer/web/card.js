// The frame of a panel, with its title, its legend, and the means to save it.

import { button, element, explained } from "neurosim/text.js";

// A spreadsheet takes text that starts so for a formula.
const FORMULA = /^\s*[=+\-@＝＋－＠]/;
const PNG_SCALE = 2;

/** Make a card. `rows` gives its numbers, with their headings first. */
export function card(run, kind, heading, rows, ...children) {
  const name = () => `${run.name.replace(/\.h5/, "")}-${kind}-step-${run.step}`;
  const saving = element(
    "span",
    "saving",
    button("PNG", "Save this panel as a picture", () =>
      snapshot(node).toBlob((blob) => download(blob, `${name()}.png`)),
    ),
    button("CSV", "Save this panel's numbers", () => download(table(rows()), `${name()}.csv`)),
  );
  const node = element(
    "section",
    `card ${kind}`,
    element("div", "title", heading, saving),
    ...children,
  );
  return node;
}

export const caption = (text = "") => element("p", "caption", ...explained(text));

function download(blob, name) {
  const href = URL.createObjectURL(blob);
  Object.assign(element("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function table(rows) {
  const cell = (value) => {
    if (typeof value !== "string") return typeof value === "number" ? tidy(value) : (value ?? "");
    const text = FORMULA.test(value) ? `'${value}` : value;
    return /[",\n\r]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  const text = rows.map((row) => `${row.map(cell).join()}\r\n`).join("");
  // Excel reads UTF-8 only after a byte-order mark; other readers are better off without.
  return new Blob([/[^\0-\x7f]/.test(text) ? "\ufeff" : "", text], { type: "text/csv" });
}

const tidy = (number) => (Number.isInteger(number) ? number : Number(number.toPrecision(6)));

/** Copy a card's canvases, swatches and words to one canvas, each where it is on the screen. */
function snapshot(node) {
  const frame = node.getBoundingClientRect();
  const [width, height] = [frame.width * PNG_SCALE, frame.height * PNG_SCALE];
  const context = Object.assign(element("canvas"), { width, height }).getContext("2d");
  context.fillStyle = "white";
  context.fillRect(0, 0, width, height);
  context.scale(PNG_SCALE, PNG_SCALE);
  context.translate(-frame.x, -frame.y);
  for (const each of node.querySelectorAll("canvas, i")) {
    const { x, y, width, height } = each.getBoundingClientRect();
    context.fillStyle = each.style.background;
    if (each.matches("i")) context.fillRect(x, y, width, height);
    else if (width && height) context.drawImage(each, x, y, width, height);
  }
  const [texts, range] = [document.createTreeWalker(node, NodeFilter.SHOW_TEXT), new Range()];
  while (texts.nextNode()) {
    const text = texts.currentNode;
    if (text.parentElement.closest("button, select, label")) continue;
    const { color, fontWeight, fontSize, fontFamily } = getComputedStyle(text.parentElement);
    const font = `${fontWeight} ${fontSize} ${fontFamily}`;
    Object.assign(context, { fillStyle: color, font, textBaseline: "middle" });
    for (const { 0: word, index } of text.data.matchAll(/\S+/g)) {
      range.setStart(text, index);
      range.setEnd(text, index + word.length);
      const { x, y, height } = range.getBoundingClientRect();
      if (height) context.fillText(word, x, y + height / 2);
    }
  }
  return context.canvas;
}
