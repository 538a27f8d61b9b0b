// Subscribes to the gateway's event feed while the page is visible.

import { request } from "./gateway.js";
import { address } from "./page.js";

const RETRY_MS = 1000;
/** The time between pings. A connection that has not answered one ping before the next counts as lost. */
const PING_MS = 5000;

/** @typedef {{ type: string, [field: string]: any }} Message */

/**
 * Calls `onMessage` with each message. Each connection begins with a `state` message. While the feed is
 * disconnected, the `outage` element shows the reason.
 *
 * @param {Element} outage
 * @param {(message: Message, send: (request: Message) => void) => void} onMessage
 */
export function follow(outage, onMessage) {
  /** @type {AbortController | undefined} */
  let connection;

  function connect() {
    connection?.abort();
    if (document.hidden) return;
    const thisConnection = (connection = new AbortController());
    const { signal } = thisConnection;
    const socket = new WebSocket(address("api/v1/feed").href.replace(/^http/, "ws"));
    const send = (/** @type {Message} */ message) => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(message));
    let isAlive = true;
    const pings = setInterval(() => {
      if (!isAlive) return onConnectionLost();
      isAlive = false;
      send({ type: "ping" });
    }, PING_MS);
    signal.addEventListener("abort", () => {
      clearInterval(pings);
      socket.close();
    });

    async function onConnectionLost() {
      thisConnection.abort();
      // A page cannot read why a WebSocket was refused, so it gets the reason from an HTTP route with the same access rules.
      const reason = await request("api/v1/leaderboard").then(() => "The connection to the event feed was lost.", (error) => error.message);
      if (connection !== thisConnection) return;
      const text = `${reason} This page keeps trying.`;
      if (outage.textContent !== text) outage.textContent = text;
      setTimeout(() => connection === thisConnection && connect(), RETRY_MS);
    }

    socket.addEventListener("close", onConnectionLost, { signal });
    socket.addEventListener("message", ({ data }) => {
      isAlive = true;
      const message = JSON.parse(data);
      if (message.type === "state") outage.textContent = "";
      onMessage(message, send);
    }, { signal });
  }

  document.addEventListener("visibilitychange", connect);
  connect();
}

/**
 * Calls `onEvent` with each of the last `count` events up to the event `number`, as far as the gateway still has them.
 *
 * @param {number} number
 * @param {number} count
 * @param {(event: Message) => void} onEvent
 */
export function readEarlier(number, count, onEvent) {
  if (number === 0) return;
  const socket = new WebSocket(address(`api/v1/feed?after=${Math.max(0, number - count)}`).href.replace(/^http/, "ws"));
  // The last event never comes if this user may not read it.
  setTimeout(() => socket.close(), PING_MS);
  socket.addEventListener("message", ({ data }) => {
    const message = JSON.parse(data);
    if (message.number <= number) onEvent(message);
    if (message.number >= number) socket.close();
  });
}

/** @param {{ iwad?: string, pwads?: string[] }} level the level whose files are listed */
export const files = ({ iwad, pwads = [] }) => [iwad, ...pwads].join(" + ");
