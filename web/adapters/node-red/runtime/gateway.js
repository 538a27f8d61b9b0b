// The configuration node: a gateway's address and token, and the page socket that the tag nodes share.

import { Link } from "./link.js";

/** @typedef {import("../node-red.js").Node} Node */
/** @typedef {{ sample?: any, done?: object, refused?: { code: string, message: string } }} Reply */
/** @typedef {{ kind: string, members: object, isStanding: boolean, onReply: (reply: Reply) => void }} Request */

/** One-shot requests that wait for their answers. */
const MAX_WAITING = 10_000;

/** @param {string} text */
function parseAddress(text) {
  const whole = `${text.includes("://") ? "" : "http://"}${text.trim().replace(/\/*$/, "/")}`;
  if (/^https?:/i.test(whole) && URL.canParse(whole)) return new URL(whole);
  throw new Error(`"${text}" is not an address. Give the gateway's, such as http://gateway:9188`);
}

export class Gateway {
  /** @type {Link | undefined} */
  #link;
  /** @type {Map<number, Request>} */
  #requests = new Map();
  #lastId = 0;
  /** @type {Set<(problem: string) => void>} */
  #watchers = new Set();
  /** Why the socket is down, or empty. */
  #problem = "Connecting to the gateway";
  /** The gateway's last reason for refusing the whole socket. */
  #refusal = "";
  #node;

  /**
   * @param {Node} node
   * @param {import("../node-red.js").Settings} settings
   */
  constructor(node, settings) {
    this.#node = node;
    this.address = parseAddress(settings.url ?? "");
    this.panelAddress = settings.panelUrl?.trim() ? parseAddress(settings.panelUrl) : this.address;
    this.token = node.credentials?.token?.trim() || undefined;
    if (!/^[!-~]*$/.test(this.token ?? "")) throw new Error("The token has a character that no token has; paste it again");
    node.on("close", () => this.#link?.close());
  }

  /** @param {string} route */
  socketAddress(route) {
    return new URL(route, this.address.href.replace("http", "ws"));
  }

  /**
   * Opens the socket if it is not open, and shows its state on a node's status dot.
   *
   * @param {Node} node
   */
  use(node) {
    const show = (/** @type {string} */ problem) =>
      node.status(problem ? { fill: "red", shape: "ring", text: problem } : { fill: "green", shape: "dot", text: "connected" });
    this.#watchers.add(show);
    node.on("close", () => this.#watchers.delete(show));
    show(this.#problem);
    this.#link ??= new Link(() => this.socketAddress("api/v1/socket"), this.token, {
      opened: () => this.#link?.send({ hello: { token: null } }),
      received: (replies) => [replies].flat().forEach((reply) => this.#receive(reply)),
      lost: (cause) => this.#lose(this.#refusal || cause),
    });
  }

  /**
   * Follows a tag or an expression, across reconnections. An outage is reported as one refusal.
   *
   * @param {{ tag: string } | { expr: string }} source
   * @param {(reply: Reply) => void} onReply
   * @returns {() => void} ends the subscription
   */
  subscribe(source, onReply) {
    const id = this.#open({ kind: "subscribe", members: { source }, isStanding: true, onReply });
    return () => this.#close(id);
  }

  /**
   * Sends a request once, and returns its first reply. Nothing is queued during an outage.
   *
   * @param {string} kind
   * @param {object} members
   * @returns {Promise<Reply>}
   */
  async ask(kind, members) {
    if (this.#problem) throw new Error(`${this.#problem}. Nothing was sent.`);
    if (this.#requests.size >= MAX_WAITING) throw new Error(`${MAX_WAITING} requests are waiting for the gateway; send fewer.`);
    /** @type {Reply} */
    const reply = await new Promise((onReply) => this.#open({ kind, members, isStanding: false, onReply }));
    if (reply.refused) throw Object.assign(new Error(reply.refused.message), { code: reply.refused.code });
    return reply;
  }

  /** @param {Request} request */
  #open(request) {
    this.#requests.set(++this.#lastId, request);
    if (!this.#problem) this.#send(this.#lastId, request);
    return this.#lastId;
  }

  /**
   * @param {number} id
   * @param {Request} request
   */
  #send(id, { kind, members }) {
    this.#link?.send({ [kind]: { id, ...members } });
  }

  /** @param {number} id */
  #close(id) {
    if (this.#requests.get(id)?.kind === "subscribe" && !this.#problem) this.#link?.send({ close: { id } });
    this.#requests.delete(id);
  }

  /** @param {any} reply */
  #receive(reply) {
    if (reply?.welcome) {
      this.#setProblem("");
      return this.#requests.forEach((request, id) => this.#send(id, request));
    }
    const { id } = reply?.sample ?? reply?.done ?? reply?.refused ?? {};
    if (id === 0) this.#refusal = reply.refused.message;
    const request = this.#requests.get(id);
    if (request && !request.isStanding) this.#close(id);
    request?.onReply(reply);
  }

  /** @param {string} cause */
  #lose(cause) {
    if (cause === this.#problem) return;
    this.#node.warn(cause);
    this.#setProblem(cause);
    for (const [id, { isStanding, kind, onReply }] of this.#requests) {
      if (!isStanding) this.#requests.delete(id);
      const isWrite = kind === "write";
      const message = isWrite ? `${cause}. The write may have happened; read the tag before you write again.` : cause;
      onReply({ refused: { code: isWrite ? "write_unconfirmed" : "offline", message } });
    }
  }

  /** @param {string} problem */
  #setProblem(problem) {
    [this.#problem, this.#refusal] = [problem, ""];
    this.#watchers.forEach((show) => show(problem));
  }
}
