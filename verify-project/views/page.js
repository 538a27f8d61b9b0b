// What the pages share.

/** @type {Record<string, { title: string, stats: string[][] }>} each stat is a tag and its label */
export const GAMES = {
  doom: { title: "Doom", stats: [["Ammo", "Ammunition"], ["Secrets", "Secrets"]] },
  heretic: { title: "Heretic", stats: [["Ammo", "Ammunition"], ["Secrets", "Secrets"]] },
  hexen: { title: "Hexen", stats: [["Ammo", "Mana"], ["PlayerClass", "Class"]] },
  strife: { title: "Strife", stats: [["Ammo", "Ammunition"], ["Gold", "Gold"]] },
};

/** @param {string} route relative to the gateway's base */
export const address = (route) => new URL(`../${route}`, import.meta.url);

/** The parts of this page's route, decoded. A malformed escape stays as it is. */
export function routeParts() {
  const parts = location.pathname.slice(address("").pathname.length).split("/");
  return parts.map((part) => new URLSearchParams(`x=${part.replace(/[+&]/g, encodeURIComponent)}`).get("x") ?? "");
}

/**
 * Appends a new element. Its text stays text.
 *
 * @param {ParentNode} parent
 * @param {string} name
 * @param {Record<string, string>} attributes
 */
export function add(parent, name, attributes = {}, text = "") {
  const child = document.createElement(name);
  for (const [attribute, value] of Object.entries(attributes)) child.setAttribute(attribute, value);
  child.textContent = text;
  return parent.appendChild(child);
}

/**
 * Points each widget that has `data-stat` at the player's mirrored tag, and names the folder in
 * `caption`. The gateway may give another folder than the one asked for, such as Player1-2.
 *
 * @param {Element} game
 * @param {Element} caption
 */
export function followPlayer(game, caption) {
  /** @param {string} player */
  function follow(player) {
    const folder = `[default]Doom/Players/${player}`;
    if (caption.textContent === folder) return;
    caption.textContent = folder;
    for (const widget of document.querySelectorAll("[data-stat]")) {
      widget.setAttribute("tag", `${folder}/${widget.getAttribute("data-stat")}`);
    }
  }

  const asked = game.getAttribute("player");
  if (asked) follow(asked);
  game.addEventListener("propchange", (event) => {
    const { path, value } = /** @type {CustomEvent} */ (event).detail;
    if (path === "output.player" && value) follow(value);
  });
}
