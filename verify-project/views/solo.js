// /game/<game> and /wad/<iwad>[/<pwad>]: one game, its stats, and a list of the other game data.

import { add, routeParts, setTitle } from "../res/tagfrag/pages/page.js";
import { GAMES, addTiles, makeGame, showAddressError } from "../res/tagfrag/pages/station.js";
import { findIwad, listWads, showWads } from "./wads.js";

const CONTROLS = `forward backward strafeLeft strafeRight turnLeft turnRight fire use run menu confirm
  menuUp menuDown back automap jump inventoryLeft inventoryRight useItem previousWeapon nextWeapon
  weapon`.split(/\s+/);

/**
 * @param {Element} main
 * @param {string[]} route
 */
async function showSolo(main, [kind, name, addOn]) {
  const listing = listWads();
  const iwad = kind === "wad" ? findIwad((await listing).wads, name) : undefined;
  // If the file is missing, its name decides which game runs. The game element then reports the missing file.
  const suggested = Object.keys(GAMES).find((game) => name.toLowerCase().replace("blasphem", "heretic").startsWith(game));
  const id = kind === "game" ? name.toLowerCase() : (iwad?.games[0] ?? suggested ?? "doom");
  if (!Object.hasOwn(GAMES, id)) {
    setTitle("No such game");
    return showAddressError(main, `There is no game "${name}". Choose one of ${Object.keys(GAMES).join(", ")}.`);
  }
  setTitle(kind === "wad" ? [name, addOn].filter(Boolean).join(" + ") : GAMES[id].title);

  const game = makeGame({ game: id }, ["player", "warp", "resume", "persist-saves", "ghost", "record", "watchable"]);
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
  add(add(side, "h2", {}, "Game data"), "small", {}, "From the gateway's wads folder");
  showWads(side, wads, refusal, iwad);
}

showSolo(/** @type {HTMLElement} */ (document.querySelector("main")), routeParts());
