// A WebSocket to the gateway that reconnects, and notices a connection that dies without closing.

import WebSocket from "ws";

/**
 * @typedef {object} LinkHandlers
 * @property {() => void} opened
 * @property {(message: any) => void} received takes a frame's JSON
 * @property {(cause: string) => void} lost is also called for each attempt that fails
 */

const RETRY_MS = 1000;
const PING_MS = 1000;
const MAX_UNANSWERED_PINGS = 4;
const MAX_REFUSAL_BYTES = 4096;

export class Link {
  /** @type {WebSocket | undefined} */
  #socket;
  /** @type {NodeJS.Timeout | undefined} */
  #timer;
  #open;
  #handlers;

  /**
   * @param {() => URL} address
   * @param {string | undefined} token
   * @param {LinkHandlers} handlers
   */
  constructor(address, token, handlers) {
    this.#open = () => new WebSocket(address(), { headers: token ? { Authorization: `Bearer ${token}` } : {} });
    this.#handlers = handlers;
    this.#connect();
  }

  /** @param {object} message */
  send(message) {
    this.#socket?.send(JSON.stringify(message));
  }

  close() {
    clearTimeout(this.#timer);
    // Ending a socket that is still connecting is reported as an error.
    this.#socket?.removeAllListeners().on("error", () => {}).terminate();
  }

  /** @param {string} cause */
  #retry(cause) {
    this.close();
    this.#timer = setTimeout(() => this.#connect(), RETRY_MS);
    this.#handlers.lost(cause);
  }

  #connect() {
    const socket = (this.#socket = this.#open());
    let unanswered = 0;
    this.#timer = setInterval(() => {
      if (++unanswered > MAX_UNANSWERED_PINGS) this.#retry("The gateway does not answer");
      else if (socket.readyState === WebSocket.OPEN) socket.ping();
    }, PING_MS);
    socket.on("open", this.#handlers.opened);
    socket.on("pong", () => (unanswered = 0));
    socket.on("message", (data) => {
      unanswered = 0;
      const message = parse(String(data));
      if (message === undefined) this.#retry("Something other than a TagFrag gateway answers at this address");
      else this.#handlers.received(message);
    });
    socket.on("unexpected-response", (_, response) => {
      let body = "";
      response.on("data", (part) => (body = (body + part).slice(0, MAX_REFUSAL_BYTES))).on("error", () => {});
      response.on("end", () => this.#retry(parse(body)?.detail ?? `The address answers HTTP ${response.statusCode}`));
    });
    socket.on("error", (error) => this.#retry(`No connection to the gateway (${Reflect.get(error, "code") ?? error.message})`));
    socket.on("close", (_, reason) => this.#retry(String(reason) || "The gateway has closed the connection"));
  }
}

/** @param {string} text */
function parse(text) {
  try {
    return JSON.parse(text) ?? undefined;
  } catch {
    return undefined;
  }
}
