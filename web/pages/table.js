// A table of live values. Rows are updated in place, so that a button keeps the focus and a click in progress is not lost.

import { add } from "./page.js";

/**
 * @typedef {string | { text: string, style?: string, href?: string, label?: string, press?: () => void }} Item
 * @typedef {Item | (Item | false | null | undefined)[]} Cell one item, or several side by side
 */

/**
 * @param {Element} cell
 * @param {Cell} content
 */
function fill(cell, content) {
  const items = /** @type {Item[]} */ (Array.isArray(content) ? content.filter(Boolean) : [content]);
  while (cell.children.length > items.length) cell.lastElementChild?.remove();
  items.forEach((item, at) => fillItem(cell, at, item));
}

/**
 * @param {Element} cell
 * @param {number} at
 * @param {Item} content
 */
function fillItem(cell, at, content) {
  const { text, style = "", href, label, press } = typeof content === "string" ? { text: content } : content;
  const kind = press ? "button" : href ? "a" : "span";
  while (cell.children[at] && cell.children[at].localName !== kind) cell.children[at].remove();
  const inner = /** @type {HTMLElement} */ (cell.children[at] ?? add(cell, kind, press && { type: "button" }));
  if (inner.textContent !== text) inner.textContent = text;
  if (href) inner.setAttribute("href", href);
  inner.ariaLabel = label ?? null;
  inner.className = style;
  inner.onclick = press ?? null;
}

/**
 * @param {Element} parent
 * @param {string[]} headings a heading that ends in `?` marks a column that narrow screens hide; `!` marks a column of buttons
 * @param {string} empty the text to show when there are no rows
 * @returns {(rows: [string, ...Cell[]][]) => void} a function that sets the rows. Each row is its key, followed by its cells
 */
export function liveTable(parent, headings, empty) {
  const table = add(document.createDocumentFragment(), "table");
  const styles = headings.map((heading) => ({ class: heading.endsWith("?") ? "minor" : heading.endsWith("!") ? "act" : "" }));
  const head = add(add(table, "thead"), "tr");
  headings.forEach((heading, at) => add(head, "th", { scope: "col", ...styles[at] }, heading.replace(/[?!]$/, "")));
  const body = add(table, "tbody");
  const nothing = add(document.createDocumentFragment(), "p", { class: "empty" }, empty);
  /** @type {Map<string, Element>} */
  const known = new Map();

  return (rows) => {
    const shown = rows.length > 0 ? table : nothing;
    if (parent.firstChild !== shown) parent.replaceChildren(shown);
    const keys = new Set(rows.map(([key]) => key));
    for (const [key, row] of known) {
      if (keys.has(key)) continue;
      row.remove();
      known.delete(key);
    }
    rows.forEach(([key, ...cells], place) => {
      const row = known.get(key) ?? add(body, "tr");
      known.set(key, row);
      if (body.children[place] !== row) body.insertBefore(row, body.children[place]);
      cells.forEach((cell, at) => fill(row.children[at] ?? add(row, "td", styles[at]), cell));
    });
  };
}
