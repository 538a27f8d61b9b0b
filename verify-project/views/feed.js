// Follows the gateway's event feed for as long as the page is seen.

import { ask } from "./gateway.js";
import { address } from "./page.js";

const RETRY_MS = 1000;
/** A link that has not answered the last ping by the next is taken for dead. */
const PING_MS = 5000;

/** @typedef {{ type: string, [field: string]: any }} Message */

/**
 * Each connection begins with a `state` message. While there is none, `outage` says why.
 *
 * @param {Element} outage
 * @param {(message: Message, send: (request: Message) => void) => void} hear
 */
export function follow(outage, hear) {
  /** @type {AbortController | undefined} */
  let link;

  function connect() {
    link?.abort();
    if (document.hidden) return;
    const own = (link = new AbortController());
    const { signal } = own;
    const socket = new WebSocket(address("api/v1/feed").href.replace(/^http/, "ws"));
    const send = (/** @type {Message} */ request) => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(request));
    let isAlive = true;
    const pings = setInterval(() => {
      if (!isAlive) return lose();
      isAlive = false;
      send({ type: "ping" });
    }, PING_MS);
    signal.addEventListener("abort", () => {
      clearInterval(pings);
      socket.close();
    });

    async function lose() {
      own.abort();
      // A socket's refusal has no words that a page can read, and this route's has.
      const why = await ask("api/v1/leaderboard").then(() => "The feed was cut off.", (error) => error.message);
      if (link !== own) return;
      const sentence = `${why} This page keeps trying.`;
      if (outage.textContent !== sentence) outage.textContent = sentence;
      setTimeout(() => link === own && connect(), RETRY_MS);
    }

    socket.addEventListener("close", lose, { signal });
    socket.addEventListener("message", ({ data }) => {
      isAlive = true;
      const message = JSON.parse(data);
      if (message.type === "state") outage.textContent = "";
      hear(message, send);
    }, { signal });
  }

  document.addEventListener("visibilitychange", connect);
  connect();
}

/** @param {{ iwad?: string, pwads?: string[] }} level the files that it comes from */
export const files = ({ iwad, pwads = [] }) => [iwad, ...pwads].join(" + ");
