// Points the tiles and the trend at the player's mirrored tags.

const game = /** @type {HTMLElement} */ (document.querySelector("tagfrag-game"));
const caption = /** @type {HTMLElement} */ (document.getElementById("folder"));

/** @param {string} player */
function follow(player) {
  const folder = `[default]Doom/Players/${player}`;
  if (caption.textContent === folder) return;
  caption.textContent = folder;
  for (const widget of document.querySelectorAll("[data-stat]")) {
    widget.setAttribute("tag", `${folder}/${widget.getAttribute("data-stat")}`);
  }
}

const player = new URLSearchParams(location.search).get("player") || "Player1";
game.setAttribute("player", player);
follow(player);

// The gateway may give another folder than the one asked for, such as Player1-2.
game.addEventListener("propchange", (event) => {
  const { path, value } = /** @type {CustomEvent} */ (event).detail;
  if (path === "output.player" && value) follow(value);
});
