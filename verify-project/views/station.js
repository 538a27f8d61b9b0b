// A game with its tiles, as the game pages and the arena pages show it.

import { add, followPlayer } from "./page.js";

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
