// A game with its tiles, as the game pages and the arena pages show it.

import { add, address, followPlayer } from "./page.js";

/** @type {Record<string, { title: string, stats: string[][] }>} the tiles that differ, as a tag and its label */
export const GAMES = {
  doom: { title: "Doom", stats: [["Ammo", "Ammunition"], ["Secrets", "Secrets"]] },
  heretic: { title: "Heretic", stats: [["Ammo", "Ammunition"], ["Secrets", "Secrets"]] },
  hexen: { title: "Hexen", stats: [["Ammo", "Mana"], ["PlayerClass", "Class"]] },
  strife: { title: "Strife", stats: [["Ammo", "Ammunition"], ["Gold", "Gold"]] },
};

/** The attributes that any address may set. Raw engine arguments are not among them. */
const FROM_QUERY = ["skill", "episode", "map", "player-class", "sound", "music"];

/**
 * Makes a game that the line's alarm pauses.
 *
 * @param {Record<string, string>} attributes
 * @param {string[]} alsoFromQuery
 */
export function makeGame(attributes, alsoFromQuery) {
  const allowed = [...FROM_QUERY, ...alsoFromQuery];
  const asked = [...new URLSearchParams(location.search)].filter(([name]) => allowed.includes(name));
  const game = add(document.createDocumentFragment(), "tagfrag-game", { ...attributes, ...Object.fromEntries(asked) });
  add(game, "tagfrag-bind", { prop: "state.paused", expr: "{[default]Doom/Line/Running.AlarmActiveUnackCount} > 0" });
  return game;
}

/**
 * @param {Element} side
 * @param {Element} game
 * @param {string[][]} stats each is a tag and its label
 */
export function addTiles(side, game, stats) {
  const caption = add(add(side, "h2", {}, "Player"), "small");
  const tiles = add(side, "div", { class: "tiles" });
  for (const [stat, label] of stats) add(tiles, "tagfrag-tile", { "data-stat": stat, label });
  followPlayer(game, caption);
}

/**
 * Stands in for the game when the address names none that can be played.
 *
 * @param {Element} main
 * @param {string} sentence
 */
export function refuseAddress(main, sentence) {
  main.className = "sheet";
  const panel = add(main, "section", { class: "panel locked" });
  add(panel, "h2", {}, "Nothing to play at this address");
  add(panel, "p", { role: "alert" }, sentence);
  add(panel, "a", { class: "button primary", href: address("").href }, "Go to the launcher");
}
