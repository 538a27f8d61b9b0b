// /game/<game> and /wad/<iwad>[/<pwad>]: one game, its stats, and what else there is to play.

import { GAMES, add, routeParts } from "./page.js";
import { addTiles, makeGame } from "./station.js";
import { findIwad, listWads, showWads } from "./wads.js";

const CONTROLS = `forward backward strafeLeft strafeRight turnLeft turnRight fire use run menu confirm
  menuUp menuDown back automap jump inventoryLeft inventoryRight useItem weapon`.split(/\s+/);

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const [kind, name, addOn] = routeParts();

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
  const game = makeGame({ game: id }, ["player", "warp", "resume", "persist-saves"]);
  if (kind === "wad") game.setAttribute("iwad", name);
  if (addOn) Object.assign(game, { config: { pwads: [addOn] } });
  for (const control of CONTROLS) {
    const tag = `[default]Doom/Controls/${control[0].toUpperCase()}${control.slice(1)}`;
    add(game, "tagfrag-bind", { prop: `data.controls.${control}`, tag });
  }
  main.append(game);

  const side = add(main, "aside");
  addTiles(side, game, [["Health", "Health"], ["Armor", "Armour"], ...GAMES[id].stats, ["Kills", "Kills"], ["Map", "Map"]]);

  const { wads, refusal } = await listing;
  showWads(side, wads, refusal, iwad);
} else {
  add(main, "p", { role: "alert" }, `There is no game "${name}"; choose one of the four above.`);
}
