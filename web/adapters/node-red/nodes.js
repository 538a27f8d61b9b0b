// Registers the package's nodes with Node-RED's runtime.

import { startFeed } from "./runtime/feed.js";
import { startGame } from "./runtime/game.js";
import { Gateway } from "./runtime/gateway.js";
import { startRead, startSubscribe, startWrite } from "./runtime/tags.js";

/** @typedef {import("./node-red.js").Node} Node */
/** @typedef {import("./node-red.js").Settings} Settings */

const WITH_TOKEN = { credentials: { token: { type: "password" } } };

/** @param {import("./node-red.js").Runtime} RED */
export default function register(RED) {
  /** @type {WeakMap<object, Gateway>} */
  const gateways = new WeakMap();

  /**
   * @param {string} type
   * @param {(node: Node, settings: Settings) => void} start may throw an error about the settings
   * @param {object} [options]
   */
  function define(type, start, options) {
    /**
     * @this {Node}
     * @param {Settings} settings
     */
    function create(settings) {
      RED.nodes.createNode(this, settings);
      try {
        start(this, settings);
      } catch (error) {
        const text = error instanceof Error ? error.message : String(error);
        this.status({ fill: "red", shape: "ring", text });
        this.error(text);
      }
    }
    RED.nodes.registerType(type, create, options);
  }

  /** @param {Settings} settings */
  function gatewayOf(settings) {
    const gateway = gateways.get(Object(RED.nodes.getNode(settings.gateway)));
    if (!gateway) throw new Error("Choose a gateway that has a valid address");
    return gateway;
  }

  define("tagfrag-gateway", (node, settings) => gateways.set(node, new Gateway(node, settings)), WITH_TOKEN);
  for (const [name, start] of Object.entries({ read: startRead, subscribe: startSubscribe, write: startWrite, feed: startFeed })) {
    define(`tagfrag-${name}`, (node, settings) => start(node, settings, gatewayOf(settings)));
  }
  define(
    "ui-tagfrag-game",
    (node, settings) => startGame(node, settings, gatewayOf(settings), RED.nodes.getNode(settings.group), RED.settings.userDir),
    WITH_TOKEN,
  );
}
