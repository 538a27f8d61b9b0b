// Asks FUXA's server for its alarms every second. The answers are also its heartbeat.
//
// FUXA gives a widget neither, and its HTTP API has a rate limit that a few panels would use up. So this is
// a second Socket.IO connection, as FUXA's own page has: Engine.IO 4 on a WebSocket.

/** @typedef {Record<string, number>} AlarmCounts how many alarms FUXA lists, by priority */

const [OPEN, PING, PONG, CONNECT, EVENT] = ["0", "2", "3", "40", "42"];
const ALARMS = "alarms-status";
/** A connection is replaced after so many questions with no answer. */
const MAX_UNANSWERED = 5;

export class FuxaServer {
  /** @type {WebSocket | undefined} */
  #socket;
  #unanswered = 0;
  #onAlarms;
  #onLost;

  /**
   * @param {(counts: AlarmCounts) => void} onAlarms
   * @param {() => void} onLost
   */
  constructor(onAlarms, onLost) {
    this.#onAlarms = onAlarms;
    this.#onLost = onLost;
  }

  /** To be called every second. */
  poll() {
    if (!this.#socket || this.#socket.readyState === WebSocket.CLOSED || ++this.#unanswered > MAX_UNANSWERED) this.#connect();
    else this.#ask();
  }

  close() {
    this.#socket?.close();
  }

  #ask() {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(EVENT + JSON.stringify([ALARMS, "get"]));
  }

  #connect() {
    if (this.#socket) this.#onLost();
    this.close();
    const address = new URL("socket.io/?EIO=4&transport=websocket", document.baseURI.replace("http", "ws"));
    // The signed-in user may see more alarms than a guest.
    const token = Reflect.get(window, "fuxaAccessToken");
    if (token) address.searchParams.set("token", token);
    const socket = new WebSocket(address);
    [this.#socket, this.#unanswered] = [socket, 0];
    socket.onmessage = ({ data }) => {
      if (data.startsWith(OPEN)) socket.send(CONNECT);
      else if (data === PING) socket.send(PONG);
      else if (data.startsWith(CONNECT)) this.#ask();
      else if (data.startsWith(`${EVENT}["${ALARMS}"`)) {
        this.#unanswered = 0;
        this.#onAlarms(JSON.parse(data.slice(EVENT.length))[1]);
      }
    };
  }
}
