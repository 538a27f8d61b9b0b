import { followPlayer } from "./page.js";

const game = /** @type {HTMLElement} */ (document.querySelector("tagfrag-game"));
game.setAttribute("player", new URLSearchParams(location.search).get("player") || "Player1");
followPlayer(game, /** @type {HTMLElement} */ (document.getElementById("folder")));
