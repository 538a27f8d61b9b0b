// A game in a host's view: it loads the element from the gateway, starts it, and continues its last game.
//
// A copy of this file stays in the user's FUXA project or Node-RED, so it may use only what the manual
// documents. FUXA's rewriting of scripts breaks any named function that is not at the top level.

import { isOn, isSwitch } from "./values.js";

/**
 * @typedef {HTMLElement & { get(path: string): unknown, set(path: string, value: unknown): boolean, heartbeat(): void }} GameElement
 *
 * @typedef {object} Settings
 * @property {string} gateway its address; the default is port 9188 of the page's host
 * @property {string} token
 * @property {Record<string, unknown>} config
 */

const RETRY_MS = 2000;
/** Hosts send a heartbeat every second, so one that is older than this says nothing about now. */
const FRESH_MS = 1500;
const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

/** @param {string} text */
const gatewayAddress = (text) => {
  const typed = text.trim() || `${location.hostname}:9188`;
  const address = new URL(`${typed.includes("://") ? "" : "http://"}${typed.replace(/[/]*$/, "/")}`);
  // Loopback means the host's machine, which a panel knows under the page's name.
  if (LOOPBACK.includes(address.hostname) && !LOOPBACK.includes(location.hostname)) address.hostname = location.hostname;
  // A secure page can load nothing else.
  if (location.protocol === "https:" && !LOOPBACK.includes(address.hostname)) address.protocol = "https:";
  return address;
};

/**
 * A player's game follows them from view to view. Like games in one view are told apart by their order.
 *
 * @param {HTMLElement} box
 * @param {Record<string, unknown>} config
 */
const claimResumeSlot = (box, { player = "", game, iwad, pwads }) => {
  const others = [...document.querySelectorAll("[data-tagfrag-slot]")].map((it) => it.getAttribute("data-tagfrag-slot"));
  for (let number = 1; ; number++) {
    const slot = number > 1 ? `${player}.${number}` : String(player);
    box.dataset.tagfragSlot = JSON.stringify([slot, game, iwad, pwads]);
    if (!others.includes(box.dataset.tagfragSlot)) return slot;
  }
};

export class EmbeddedGame {
  /** @type {GameElement | undefined} */
  #element;
  /** @type {Map<string, unknown>} the host's latest value for each prop */
  #inputs = new Map();
  #lastBeat = -Infinity;
  #box;
  #autoStart;

  /**
   * @param {HTMLElement} box an empty element in the page, which the game fills until it is removed
   * @param {Settings} settings
   * @param {(name: string, value: unknown) => void} onOutput gets every output at the start, and then each change
   */
  constructor(box, settings, onOutput) {
    const { autoStart, ...config } = settings.config;
    this.#box = box;
    this.#autoStart = isOn(autoStart);
    box.style.cssText += "; display: grid; grid-template: 100% / 100%; background: #2b2e31; color: #e8e9ea; font: 14px system-ui, sans-serif; text-align: initial";
    const resumeSlot = claimResumeSlot(box, config);
    this.#load(settings.gateway).then((address) => {
      if (address) this.#show({ gateway: address.href, token: settings.token, config: { resumeSlot, ...config } }, onOutput);
    });
  }

  /** The outputs, if a game is being played. */
  get outputs() {
    const all = /** @type {Record<string, unknown> | undefined} */ (this.#element?.get("output"));
    return all?.state === "running" || all?.state === "paused" ? all : {};
  }

  /**
   * Hosts repeat their values. A repeat presses a control again after an outage, and is otherwise ignored.
   *
   * @param {string} path
   * @param {unknown} value
   */
  set(path, value) {
    if (this.#inputs.get(path) !== value || isSwitch(path)) this.#element?.set(path, value);
    this.#inputs.set(path, value);
  }

  /** The first heartbeat starts the game, so that it never runs before the host has had its say. */
  heartbeat() {
    this.#lastBeat = performance.now();
    this.#element?.heartbeat();
    this.#element?.set("config.autoStart", this.#autoStart);
  }

  /** @param {string} text */
  #say(text) {
    const message = Object.assign(document.createElement("p"), { role: "alert", textContent: text });
    message.style.cssText = "margin: auto; padding: 1em; overflow-wrap: anywhere";
    if (this.#box.textContent !== text) this.#box.replaceChildren(message);
  }

  /**
   * Returns the gateway's address once the element is defined, or nothing if it never will be.
   *
   * @param {string} gateway
   */
  async #load(gateway) {
    let address;
    try {
      address = gatewayAddress(gateway);
    } catch {
      return this.#say(`"${gateway}" is not an address. Give the TagFrag gateway's, such as http://gateway:9188.`);
    }
    const [{ origin }, done] = [address, new AbortController()];
    let problem = `No connection to the TagFrag gateway at ${address}. Trying again…`;
    const onViolation = (/** @type {SecurityPolicyViolationEvent} */ { disposition, blockedURI, effectiveDirective }) => {
      if (disposition !== "enforce" || !blockedURI.startsWith(origin)) return;
      problem = `This page's Content-Security-Policy blocks the game. Add ${origin} to its ${effectiveDirective.replace("-elem", "")}.`;
      this.#say(problem);
    };
    addEventListener("securitypolicyviolation", onViolation, { signal: done.signal });
    try {
      for (let attempt = 0; this.#box.isConnected; attempt++) {
        try {
          // A browser remembers that an import has failed, so each attempt needs an address of its own.
          await import(`${address}res/tagfrag/tagfrag.js${attempt ? `?${Date.now()}` : ""}`);
          return address;
        } catch (error) {
          if (error instanceof DOMException && error.name === "SecurityError") return this.#say(error.message);
          this.#say(problem);
          await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
        }
      }
    } finally {
      done.abort();
    }
  }

  /**
   * @param {object} properties
   * @param {(name: string, value: unknown) => void} onOutput
   */
  #show(properties, onOutput) {
    const element = /** @type {GameElement} */ (Object.assign(document.createElement("tagfrag-game"), properties));
    const isHostAlive = performance.now() - this.#lastBeat < FRESH_MS;
    for (const [path, value] of this.#inputs) {
      if (isHostAlive || !isSwitch(path)) element.set(path, value);
    }
    let hasStarted = false;
    element.addEventListener("propchange", (event) => {
      const { path, value } = /** @type {CustomEvent} */ (event).detail;
      if (hasStarted && path.startsWith("output.")) onOutput(path.slice("output.".length), value);
      // The game offers to continue, and `confirm` accepts.
      if (path === "output.state" && value === "idle" && element.get("state.running") && this.#autoStart) {
        for (const isDown of [false, true, this.#inputs.get("data.controls.confirm") ?? false]) element.set("data.controls.confirm", isDown);
      }
    });
    element.addEventListener("gameevent", (event) => {
      const STARTED = 10;
      if (/** @type {CustomEvent} */ (event).detail.code !== STARTED) return;
      hasStarted = true;
      for (const [name, value] of Object.entries(this.outputs)) onOutput(name, value);
    });
    this.#element = element;
    this.#box.replaceChildren(element);
    if (isHostAlive) this.heartbeat();
  }
}
