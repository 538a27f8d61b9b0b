// /race/<game>: one player's game with a ghost in it. The query names the level and the ghost.

import { add, address, displayName, routeParts, setTitle } from "./page.js";
import { GAMES, addTiles, makeGame, showAddressError } from "./station.js";

/**
 * Adds the menu of ghosts, and the button that starts the level again.
 *
 * @param {Element} side
 * @param {any} game
 */
function addRaceControls(side, game) {
  const asked = game.getAttribute("ghost");
  const other = asked.startsWith("player:") ? `${displayName(asked.slice("player:".length))}, playing now` : "The chosen recording";
  const controls = add(side, "div", { class: "stack" });
  const menu = /** @type {HTMLSelectElement} */ (add(add(controls, "label", {}, "Ghost"), "select", { id: "ghost" }));
  for (const [value, text] of Object.entries({ [asked]: other, best: "The record", mine: "My best time" })) add(menu, "option", { value }, text);
  const again = add(controls, "button", { id: "again", type: "button" }, "Start again");
  add(controls, "a", { href: address("leaderboard").href }, "Choose a time on the leaderboard");

  menu.addEventListener("change", () => game.set("config.ghost", menu.value));
  again.addEventListener("click", () => {
    game.set("state.running", false);
    game.set("state.running", true);
    game.focus();
  });
}

/**
 * @param {Element} main
 * @param {string[]} route
 */
function showRace(main, [, name]) {
  const id = name.toLowerCase();
  if (!Object.hasOwn(GAMES, id)) return showAddressError(main, `There is no game "${name}". Choose one of ${Object.keys(GAMES).join(", ")}.`);
  setTitle(`Race a ghost in ${GAMES[id].title}`);
  const game = makeGame({ game: id, ghost: "best", "play-label": "Start the race" }, ["player", "iwad", "pwads", "ghost"]);
  main.append(game);
  const side = add(main, "aside");
  addTiles(side, game, [["Health", "Health"], ["LevelSeconds", "Level time"]]);
  addRaceControls(side, game);
}

showRace(/** @type {HTMLElement} */ (document.querySelector("main")), routeParts());
