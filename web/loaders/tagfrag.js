// Loads the component and defines <tagfrag-game> and <tagfrag-bind>. A custom element has to be a
// JavaScript class; everything that it does is in Rust.

// An import statement would hold the module's download back until the glue had come.
const [{ default: init, GameElement }, module] = await Promise.all([
  import("./component-glue.js"),
  WebAssembly.compileStreaming(fetch(new URL("./component.wasm", import.meta.url))),
]);
await init({ module_or_path: module });

// A worker has to come from the page's own origin, but may import from anywhere.
const script = new URL("./worker.js", import.meta.url);
const worker =
  script.origin === origin
    ? script.href
    : URL.createObjectURL(new Blob([`import ${JSON.stringify(script)};`], { type: "text/javascript" }));

const GROUPS = ["config", "data", "state", "output"];
const REFLECTED = ["gateway", "token"];

class TagfragGame extends HTMLElement {
  static observedAttributes = GameElement.attributes();

  #game = new GameElement(import.meta.url, worker, module);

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
    // A property that was assigned before this class existed hides its accessor.
    for (const name of [...GROUPS, ...REFLECTED].filter((each) => Object.hasOwn(this, each))) {
      const early = Reflect.get(this, name);
      Reflect.deleteProperty(this, name);
      Reflect.set(this, name, early);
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
