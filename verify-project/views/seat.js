// /arena/<host|join>/<player>[/<arena>[/<game>]]: one seat in a match, which starts by itself.

import { ask } from "./gateway.js";
import { add, invitation, setTitle } from "./page.js";
import { GAMES, addTiles, makeGame, refuseAddress } from "./station.js";

/**
 * @param {Element} main
 * @param {string[]} route
 */
export function showSeat(main, [, role, player, arena = "default", id]) {
  setTitle(`Arena ${arena}`);
  if (role !== "host" && role !== "join") {
    return refuseAddress(main, `"${role}" is no seat; the address starts /arena/host/ or /arena/join/.`);
  } else if (id && !Object.hasOwn(GAMES, id.toLowerCase())) {
    return refuseAddress(main, `There is no game "${id}"; choose one of ${Object.keys(GAMES).join(", ")}.`);
  }

  // A joiner whose address names no game plays the host's.
  const attributes = { multiplayer: role, player, arena, "auto-start": "", ...(id && { game: id }) };
  const game = makeGame(attributes, ["players", "deathmatch", "iwad", "pwads"]);
  main.append(game);

  const side = add(main, "aside");
  addTiles(side, game, [
    ["Frags", "Frags"], ["Health", "Health"], ["Armor", "Armour"],
    ["Ammo", "Ammunition"], ["NetPlayers", "Players"], ["RttMs", "Round trip, ms"],
  ]);
  add(add(side, "h2", {}, "Invite"), "small", {}, "Open this on another panel");
  add(add(add(side, "ul", { class: "rows" }), "li"), "a", { href: invitation(arena), target: "_blank" }, invitation(arena));
  offerBot(side, game, arena);
}

/**
 * Adds the button that seats a bot. It is there while the lobby has room.
 *
 * @param {Element} side
 * @param {HTMLElement} game
 * @param {string} arena
 */
function offerBot(side, game, arena) {
  const offer = add(side, "div", { class: "bots", hidden: "" });
  const button = /** @type {HTMLButtonElement} */ (add(offer, "button", { id: "add-bot", type: "button" }, "Add a bot"));
  const problem = add(offer, "p", { class: "problem", role: "alert" });

  game.addEventListener("propchange", () => {
    const { config, output } = /** @type {any} */ (game);
    // Only the host's page knows the match's size; a joiner's hears of a full lobby from the gateway.
    const isFull = config.multiplayer === "host" && output.netPlayers >= config.players;
    offer.hidden = !output.inLobby || isFull;
    if (offer.hidden) problem.textContent = "";
  });
  button.addEventListener("click", async () => {
    button.disabled = true;
    problem.textContent = "";
    try {
      await ask(`api/v1/arenas/${encodeURIComponent(arena)}/bots`, "POST");
    } catch (error) {
      problem.textContent = /** @type {Error} */ (error).message;
    }
    button.disabled = false;
  });
}
