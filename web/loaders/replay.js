// Opens a player's recording at a moment, for the trend and the alarm journal.

/**
 * Pauses the page's single-player games, which would otherwise go on with nobody at the controls.
 * A pause that is bound both ways is left alone, because looking at history must not write a tag.
 */
function pauseGames() {
  for (const game of /** @type {NodeListOf<any>} */ (document.querySelectorAll("tagfrag-game"))) {
    const isPlayedAlone = game.output?.state === "running" && game.config.multiplayer === "off" && !game.config.watch;
    if (isPlayedAlone && !game.querySelector("[prop='state.paused'][two-way]")) game.set("state.paused", true);
  }
}

/**
 * Sends a `replay` event. Unless the page cancels it, the viewer opens in a new tab, so that this
 * page keeps its game and its alarms.
 *
 * @param {Element} source
 * @param {string} base the gateway's address
 * @param {string | undefined} token
 * @param {string} player
 * @param {number} moment in epoch milliseconds
 */
export function openReplay(source, base, token, player, moment) {
  const time = Math.round(moment);
  const url = `${base}watch/player/${encodeURIComponent(player)}?time=${time}`;
  const event = new CustomEvent("replay", { bubbles: true, composed: true, cancelable: true, detail: { player, time, url } });
  if (!source.dispatchEvent(event)) return;
  // A sandboxed frame or a kiosk may refuse to open a tab.
  if (window.open(token ? `${url}#${new URLSearchParams({ token })}` : url)) pauseGames();
}
