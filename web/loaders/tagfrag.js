// Loads the component and defines <tagfrag-game> and <tagfrag-bind>. A custom element has to be a
// JavaScript class, so this one only forwards to the Rust code.

import { explainBlock, watchPolicy } from "./policy.js";

/** @type {Set<TagfragGame>} the games that are in the page */
const games = new Set();

// A static import would delay the WebAssembly download until the glue code had loaded.
const [{ default: init, GameElement }, module] = await explainBlock(() =>
  Promise.all([import("./component-glue.js"), WebAssembly.compileStreaming(fetch(new URL("./component.wasm", import.meta.url)))]),
);
await init({ module_or_path: module });

// A worker's script must have the page's origin, but may import from any other.
const script = new URL("./worker.js", import.meta.url);
const worker =
  script.origin === origin
    ? script.href
    : URL.createObjectURL(new Blob([`import ${JSON.stringify(script)};`], { type: "text/javascript" }));

/**
 * Makes the WebRTC connections of a hosted match's worker. If the download fails, the socket carries everything.
 *
 * @param {MessagePort} port
 * @param {AbortSignal} stopped
 */
function serveChannels(port, stopped) {
  import("./datagrams.js").then(({ serve }) => serve(port, stopped), () => {});
}

const GROUPS = ["config", "data", "state", "output"];
const REFLECTED = ["gateway", "token"];

class TagfragGame extends HTMLElement {
  static observedAttributes = GameElement.attributes();

  #game = new GameElement(import.meta.url, worker, module, serveChannels);

  static {
    watchPolicy((block) => {
      for (const game of games) {
        const gateway = game.getAttribute("gateway");
        if (block.affects(gateway && new URL(gateway, game.baseURI).host)) game.#game.blocked(block.summary, block.detail);
      }
    });
    for (const group of GROUPS) {
      Object.defineProperty(this.prototype, group, {
        get() {
          return this.get(group);
        },
        set(partial) {
          this.set(group, partial);
        },
      });
    }
    for (const name of REFLECTED) {
      Object.defineProperty(this.prototype, name, {
        get() {
          return this.getAttribute(name);
        },
        set(text) {
          if (text) this.setAttribute(name, text);
          else this.removeAttribute(name);
        },
      });
    }
  }

  connectedCallback() {
    // A property that was assigned before this class was defined hides the accessor. Assign it
    // again through the accessor.
    for (const name of [...GROUPS, ...REFLECTED].filter((each) => Object.hasOwn(this, each))) {
      const early = Reflect.get(this, name);
      Reflect.deleteProperty(this, name);
      Reflect.set(this, name, early);
    }
    games.add(this);
    this.#game.connect(this);
  }

  disconnectedCallback() {
    // Moving an element removes and inserts it. Wait for a microtask, so that a move keeps the
    // game.
    queueMicrotask(() => {
      if (this.isConnected) return;
      games.delete(this);
      this.#game.disconnect();
    });
  }

  /**
   * @param {string} name
   * @param {string | null} before
   * @param {string | null} text
   */
  attributeChangedCallback(name, before, text) {
    if (text !== before) this.#game.attributeChanged(name, text);
  }

  /**
   * @param {string} path a prop such as `output.health`, or a group such as `config`
   * @returns {unknown}
   */
  get(path) {
    return this.#game.get(String(path));
  }

  /**
   * @param {string} path
   * @param {unknown} value
   * @returns {boolean} false if it was refused; a `gameevent` says why
   */
  set(path, value) {
    return this.#game.set(String(path), value);
  }

  /** Says that the host is alive. See `config.hostTimeoutMs`. */
  heartbeat() {
    this.#game.heartbeat();
  }

  /**
   * Gives the game the keyboard.
   *
   * @param {FocusOptions} [options]
   */
  focus(options) {
    /** @type {HTMLElement | null | undefined} */ (this.shadowRoot?.querySelector(".stage"))?.focus(options);
  }

  /**
   * Passes the game in progress to a colleague, and ends it here.
   *
   * @param {string} user
   * @returns {Promise<boolean>} false if it was refused; a `gameevent` says why
   */
  handOver(user) {
    return this.#game.handOver(String(user));
  }

  /**
   * Passes the controls to the watcher in `output.nextPlayer`, and watches.
   *
   * @returns {boolean} false if nobody has asked for them
   */
  passControls() {
    return this.#game.passControls();
  }
}

if (!customElements.get("tagfrag-game")) {
  // A binding has no behaviour of its own. The enclosing game reads its attributes.
  customElements.define("tagfrag-bind", class extends HTMLElement {});
  customElements.define("tagfrag-game", TagfragGame);
}
