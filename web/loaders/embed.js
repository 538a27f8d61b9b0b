// The script of the /embed page. It gives the game element its preset, token and hold. If the gateway
// rendered an error message instead of the element, that message stays.

import { serveParent } from "./embed-messages.js";

/**
 * @typedef {object} Setup
 * @property {{ gateway: string | null, config: object, bindings: object[] }} preset
 * @property {string[]} origins the origins that `--allow-origin` names
 * @property {string[]} presetOnly the props that no message may set
 */

/** @param {HTMLElement} game */
function readFragment(game) {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const [hold, token] = [fragment.get("hold"), fragment.get("token")];
  if (hold !== null) Object.assign(game, { state: { hold } });
  if (token === null) return;
  if (token) game.setAttribute("token", token);
  else game.removeAttribute("token");
  // A reload must still find the hold.
  fragment.delete("token");
  history.replaceState(null, "", location.href.split("#")[0] + (hold === null ? "" : `#${fragment}`));
}

/** @param {object} attributes */
function binding(attributes) {
  const bind = document.createElement("tagfrag-bind");
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== null) bind.setAttribute(name, String(value));
  }
  return bind;
}

/** @param {HTMLElement} game */
async function start(game) {
  /** @type {Setup} */
  const setup = JSON.parse(game.dataset.setup ?? "");
  const { gateway, config, bindings } = setup.preset;
  // Configure the element before it is defined, so that it connects once, as the right user.
  Object.assign(game, { gateway, config });
  game.append(...bindings.map(binding));
  readFragment(game);
  addEventListener("hashchange", () => readFragment(game));

  const announceReady = serveParent(game, setup.origins, setup.presetOnly);
  try {
    await import("./tagfrag.js");
  } catch (error) {
    console.error("TagFrag did not load:", error);
    const message = document.createElement("p");
    message.role = "alert";
    const isBlocked = error instanceof DOMException && error.name === "SecurityError";
    message.textContent = isBlocked ? error.message : "The game did not load. Check the connection to the gateway, then reload this page.";
    game.replaceWith(message);
    return;
  }
  announceReady();
}

/** The gateway cannot tell a link on another site from a frame there, so reload from this origin. */
function reloadFromOwnOrigin() {
  const address = location.href;
  // Change the address first. Navigating to the same address would only scroll to the fragment.
  history.replaceState(null, "", location.search ? location.pathname : "?again");
  location.replace(address);
}

const game = document.querySelector("tagfrag-game");
const hasReloaded = document.referrer.startsWith(`${location.origin}/`);
if (game instanceof HTMLElement) await start(game);
else if (document.getElementById("foreign") && parent === window && !hasReloaded) reloadFromOwnOrigin();
