// /arena/<host|join>/<player>[/<arena>[/<game>]]: one seat in a match, which starts by itself.

import { GAMES, add, address, routeParts } from "./page.js";
import { makeGame, addTiles } from "./station.js";

const [, role, player, arena = "default", id] = routeParts();
const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const title = `Arena ${arena}`;
document.title = `${title} · TagFrag`;
document.querySelector("h1")?.replaceChildren(title);

if (role !== "host" && role !== "join") {
  add(main, "p", { role: "alert" }, `"${role}" is no seat; the address starts /arena/host/ or /arena/join/.`);
} else if (id && !Object.hasOwn(GAMES, id.toLowerCase())) {
  add(main, "p", { role: "alert" }, `There is no game "${id}"; choose one of ${Object.keys(GAMES).join(", ")}.`);
} else {
  // A joiner whose address names no game plays the host's.
  const attributes = { multiplayer: role, player, arena, "auto-start": "", ...(id && { game: id }) };
  const game = makeGame(attributes, ["players", "deathmatch", "iwad", "pwads"]);
  main.append(game);

  const side = add(main, "aside");
  addTiles(side, game, [
    ["Frags", "Frags"], ["Health", "Health"], ["Armor", "Armour"],
    ["Ammo", "Ammunition"], ["NetPlayers", "Players"], ["RttMs", "Round trip, ms"],
  ]);
  add(add(side, "h2", {}, "Invite"), "small", {}, "Open on another panel, with a name of its own");
  const invitation = address(`arena/join/Guest/${encodeURIComponent(arena)}`).href;
  add(add(add(side, "ul", { class: "wads" }), "li"), "a", { href: invitation, target: "_blank" }, invitation);
}
