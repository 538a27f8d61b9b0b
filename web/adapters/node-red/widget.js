// The page's half of the Dashboard widget: a Vue component around the game.

import { EmbeddedGame } from "../game.js";

/**
 * @typedef {object} Widget
 * @property {string} id
 * @property {{ tagfrag: { settings: import("../game.js").Settings, outputs: string[] } }} props
 * @property {HTMLElement} $el
 * @property {Record<"on" | "off", (event: string, listener: (props: object) => void) => void> & { emit(...parts: unknown[]): void }} $socket
 * @property {() => void} [stop]
 */

/** Outputs are repeated, so that a chart draws a steady value, and a Node-RED that has restarted learns it. */
const REPEAT_MS = 5000;

const TagfragGame = {
  props: ["id", "props", "state"],
  inject: ["$socket"],
  render: () => Reflect.get(window, "Vue").h("div", { style: "min-height: 0; min-width: 0" }),

  /** @this {Widget} */
  mounted() {
    const [{ id, $socket: socket }, { settings, outputs }] = [this, this.props.tagfrag];
    const report = (/** @type {string} */ name, /** @type {unknown} */ value) => {
      if (outputs.includes(name)) socket.emit("widget-change", id, { name, value: Array.isArray(value) ? value.join(", ") : value, player: game.outputs.player ?? "" });
    };
    const box = this.$el.appendChild(document.createElement("div"));
    box.style.height = "100%";
    const game = new EmbeddedGame(box, settings, report);
    let reportedAt = performance.now();
    const onState = (/** @type {object} */ props) => {
      Object.entries(props).forEach(([path, value]) => game.set(path, value));
      game.heartbeat();
      if (performance.now() - reportedAt < REPEAT_MS) return;
      reportedAt = performance.now();
      Object.entries(game.outputs).forEach(([name, value]) => report(name, value));
    };
    socket.on(`tagfrag:${id}`, onState);
    this.stop = () => socket.off(`tagfrag:${id}`, onState);
    // This asks for the state.
    socket.emit("widget-change", id, {});
  },

  /** @this {Widget} */
  unmounted() {
    this.stop?.();
  },
};

Reflect.set(window, "ui-tagfrag-game", { TagfragGame });
