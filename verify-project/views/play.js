// /game/<game> and /wad/<iwad>[/<pwad>]: one game, its stats, and what else there is to play.

import { GAMES, add, address, followPlayer } from "./page.js";
import { findIwad, listWads, showWads } from "./wads.js";

const CONTROLS = `forward backward strafeLeft strafeRight turnLeft turnRight fire use run menu confirm
  menuUp menuDown back automap jump inventoryLeft inventoryRight useItem weapon`.split(/\s+/);

/** The attributes that the address may set. Raw engine arguments are not among them. */
const FROM_QUERY = ["player", "skill", "episode", "map", "warp", "player-class", "sound", "music", "resume", "persist-saves"];

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const parts = location.pathname.slice(address("").pathname.length).split("/");
const [kind, name, addOn] = parts.map((part) => new URLSearchParams(`x=${part.replace(/[+&]/g, encodeURIComponent)}`).get("x") ?? "");

const listing = listWads();
const iwad = kind === "wad" ? findIwad((await listing).wads, name) : undefined;
// A file that is not there is taken for the game that its name suggests, which then says so.
const suggested = Object.keys(GAMES).find((game) => name.toLowerCase().replace("blasphem", "heretic").startsWith(game));
const id = kind === "game" ? name.toLowerCase() : (iwad?.games[0] ?? suggested ?? "doom");
const known = Object.hasOwn(GAMES, id);

const title = kind === "wad" ? [name, addOn].filter(Boolean).join(" + ") : known ? GAMES[id].title : "No such game";
document.title = `${title} · TagFrag`;
document.querySelector("h1")?.replaceChildren(title);

if (known) {
  const game = document.createElement("tagfrag-game");
  game.setAttribute("game", id);
  if (kind === "wad") game.setAttribute("iwad", name);
  if (addOn) Object.assign(game, { config: { pwads: [addOn] } });
  for (const [attribute, value] of new URLSearchParams(location.search)) {
    if (FROM_QUERY.includes(attribute)) game.setAttribute(attribute, value);
  }
  add(game, "tagfrag-bind", { prop: "state.paused", expr: "{[default]Doom/Line/Running.AlarmActiveUnackCount} > 0" });
  for (const control of CONTROLS) {
    const tag = `[default]Doom/Controls/${control[0].toUpperCase()}${control.slice(1)}`;
    add(game, "tagfrag-bind", { prop: `data.controls.${control}`, tag });
  }
  main.append(game);

  const side = add(main, "aside");
  const caption = add(add(side, "h2", {}, "Player"), "small");
  const tiles = add(side, "div", { class: "tiles" });
  const stats = [["Health", "Health"], ["Armor", "Armour"], ...GAMES[id].stats, ["Kills", "Kills"], ["Map", "Map"]];
  for (const [stat, label] of stats) add(tiles, "tagfrag-tile", { "data-stat": stat, label });
  followPlayer(game, caption);

  const { wads, refusal } = await listing;
  showWads(side, wads, refusal, iwad);
} else {
  add(main, "p", { role: "alert" }, `There is no game "${name}"; choose one of the four above.`);
}
