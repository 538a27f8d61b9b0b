// Loads the component and defines <tagfrag-game> and <tagfrag-bind>. A custom element has to be a
// JavaScript class; everything that it does is in Rust.

import init, { GameElement } from "./component-glue.js";

const module = await WebAssembly.compileStreaming(
  fetch(new URL("component.wasm", import.meta.url)),
);
await init({ module_or_path: module });

const GROUPS = ["config", "data", "state", "output"];

class TagfragGame extends HTMLElement {
  static observedAttributes = GameElement.attributes();

  #game = new GameElement(import.meta.url, module);

  static {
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
  }

  connectedCallback() {
    // A group that was assigned before this class existed hides its accessor.
    for (const group of GROUPS.filter((name) => Object.hasOwn(this, name))) {
      const early = Reflect.get(this, group);
      Reflect.deleteProperty(this, group);
      this.set(group, early);
    }
    this.#game.connect(this);
  }

  disconnectedCallback() {
    // A move is a removal and an insertion, and the game plays on through it.
    queueMicrotask(() => {
      if (!this.isConnected) this.#game.disconnect();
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

  /**
   * Passes the game in progress to a colleague, and ends it here.
   *
   * @param {string} user
   * @returns {Promise<boolean>} false if it was refused; a `gameevent` says why
   */
  handOver(user) {
    return this.#game.handOver(String(user));
  }
}

if (!customElements.get("tagfrag-game")) {
  // A binding is only its attributes, which the game around it reads.
  customElements.define("tagfrag-bind", class extends HTMLElement {});
  customElements.define("tagfrag-game", TagfragGame);
}
