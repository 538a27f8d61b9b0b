// The page at /embed: gives the element its preset and its token, or leaves the gateway's message.

import { answerParent } from "./embed-messages.js";

/**
 * @typedef {object} Setup
 * @property {{ gateway: string | null, config: object, bindings: object[] }} preset
 * @property {string[]} origins those that `--allow-origin` names
 * @property {string[]} presetOnly the props that no message may set
 */

/** @param {HTMLElement} game */
function takeToken(game) {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token === null) return;
  if (token) game.setAttribute("token", token);
  else game.removeAttribute("token");
  history.replaceState(null, "", location.href.split("#")[0]);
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
  // All of this comes before the element is defined, so that it connects once, as the right user.
  Object.assign(game, { gateway, config });
  game.append(...bindings.map(binding));
  takeToken(game);
  addEventListener("hashchange", () => takeToken(game));

  const announce = answerParent(game, setup.origins, setup.presetOnly);
  try {
    await import("./tagfrag.js");
  } catch (error) {
    const message = document.createElement("p");
    message.role = "alert";
    message.textContent = `The game did not load (${error}); check the gateway, then reload this page.`;
    game.replaceWith(message);
    return;
  }
  announce();
}

/** The gateway takes a link from another site for a frame there, so ask again from its own page. */
function askAgain() {
  const address = location.href;
  // From the same address, a browser would only scroll to the fragment.
  history.replaceState(null, "", location.search ? location.pathname : "?again");
  location.replace(address);
}

const game = document.querySelector("tagfrag-game");
const hasAskedAgain = document.referrer.startsWith(`${location.origin}/`);
if (game instanceof HTMLElement) await start(game);
else if (document.getElementById("foreign") && parent === window && !hasAskedAgain) askAgain();
