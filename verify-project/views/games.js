// A game's row in the gateway's table, and how the launcher and the hubs show it.

import { ask } from "./gateway.js";
import { add, count } from "./page.js";

/**
 * @typedef {object} Game
 * @property {string} id
 * @property {string} title
 * @property {string} iwads
 * @property {number} weapons
 * @property {number} maxPlayers
 * @property {string[]} rules
 * @property {boolean} hasClasses
 * @property {boolean} takesPatches
 * @property {{ name: string, title: string, maps: number, bundled: boolean } | null} data
 * @property {boolean} playable
 * @property {string[]} problems
 */

/** @type {Record<string, string>} */
export const RULES = { deathmatch: "Deathmatch", altdeath: "Deathmatch, items return", coop: "Co-operative" };

/** @returns {Promise<{ games: Game[], seesFolder: boolean }>} */
export const listGames = () => ask("api/v1/games");

/**
 * Says whether a game's data is there.
 *
 * @param {Element} parent
 * @param {Game} game
 * @param {boolean} seesFolder
 */
export function addSupply(parent, { data, playable, problems }, seesFolder) {
  const supply = add(parent, "div", { class: "supply" });
  if (data) {
    add(supply, "span", { class: "state on" }, "Data present");
    add(supply, "p", {}, `${data.title[0].toUpperCase()}${data.title.slice(1)}, ${count(data.maps, "map")}`);
    add(supply, "p", { class: "faint" }, data.bundled ? `${data.name}, built in` : data.name);
    if (!playable) add(supply, "p", { class: "note" }, "Sign in as a player to use this file.");
  } else {
    add(supply, "span", { class: "state" }, seesFolder ? "No data yet" : "Sign in to see its data");
  }
  for (const problem of problems) add(supply, "p", { class: "problem" }, problem);
}

/**
 * @param {Element} parent
 * @param {Game} game
 */
export function addSteps(parent, { title, iwads }) {
  const steps = add(parent, "ol", { class: "steps" });
  add(steps, "li", {}, `Find your copy of ${iwads}.`);
  const copy = add(steps, "li", {}, "Copy it into the folder named by ");
  add(copy, "code", {}, "tagfrag wads folder");
  add(steps, "li", {}, `${title} is then ready, with no restart.`);
}
