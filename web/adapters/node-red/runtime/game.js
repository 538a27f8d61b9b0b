// The server's half of the Dashboard widget. It has the game's whole state, since Dashboard replays only
// the last message to a page that returns. It sends that state at each change, and every second as the
// heartbeat.

import { isOn, isSwitch } from "../../values.js";
import { Holds } from "./holds.js";

/** @typedef {import("../node-red.js").Node} Node */

const HEARTBEAT_MS = 1000;
/** The longest text that a prop takes. */
const MAX_TEXT = 1024;
const CONFIG = ["player", "game", "iwad", "pwads", "skill", "multiplayer", "arena", "autoStart", "sound", "music", "hostTimeoutMs"];

/**
 * @param {string} name a prop's path, or the part of it after `group`, in any letter case
 * @param {string} group
 */
const findProp = (name, group) => PROP_PATHS.find((path) => [name, `${group}.${name}`].some((it) => it.toLowerCase() === path.toLowerCase()));

/** @param {unknown} value */
const isScalar = (value) => typeof value === "boolean" || typeof value === "number" || (typeof value === "string" && value.length <= MAX_TEXT);

/** @param {string} list */
function outputNames(list) {
  return list.split(/[\s,;]+/).filter(Boolean).map((name) => {
    const path = findProp(name, "output");
    if (!path?.startsWith("output.")) throw new Error(`The game has no output "${name}"; use names such as health or ammo`);
    return path.slice("output.".length);
  });
}

class GameState {
  /** @type {Record<string, unknown>} Controls are not kept through a restart, when their sources start afresh too. */
  #props = {};
  #holds;

  /** @param {Holds} holds */
  constructor(holds) {
    this.#holds = holds;
  }

  get props() {
    const released = PROP_PATHS.filter(isSwitch).map((path) => [path, false]);
    return { ...Object.fromEntries(released), ...this.#props, "state.hold": this.#holds.text };
  }

  /**
   * @param {string} name
   * @param {unknown} value
   */
  set(name, value) {
    const hold = /^(?:state\.)?hold(?:\/(.{1,200}))?$/is.exec(name.trim());
    if (hold) return this.#holds.set(hold[1] ?? "", value);
    const path = findProp(name.trim(), "data.controls");
    if (!path || path.startsWith("output.")) {
      throw new Error(`The game has no input "${name.slice(0, 80)}". Set msg.topic to hold, to a control such as fire, or to a prop such as config.skill.`);
    }
    if (!isSwitch(path) && value !== null && !isScalar(value)) throw new Error(`${path} takes a boolean, a number or a short text.`);
    this.#props[path] = isSwitch(path) ? isScalar(value) && isOn(value) : value;
  }
}

/**
 * @param {Node} node
 * @param {import("../node-red.js").Settings} settings
 * @param {import("./gateway.js").Gateway} gateway
 * @param {unknown} groupNode
 * @param {string} userFolder Node-RED's
 */
export function startGame(node, settings, gateway, groupNode, userFolder) {
  if (!groupNode) throw new Error("Choose a Dashboard group");
  const group = /** @type {import("../node-red.js").Group} */ (groupNode);
  const holds = new Holds(userFolder, node.id);
  const [state, outputs, event] = [new GameState(holds), outputNames(settings.sends ?? ""), `tagfrag:${node.id}`];
  const config = Object.fromEntries(CONFIG.filter((name) => (settings[name] ?? "") !== "").map((name) => [name, settings[name]]));

  const publish = () => group.getBase().emit(event, state.props, node);
  const showHold = () => {
    const { text } = holds;
    node.status(text ? { fill: "yellow", shape: "dot", text } : { fill: "green", shape: "dot", text: "not held" });
  };
  // Every page gets these settings. So they have the players' token, and never the gateway node's.
  const forPages = { gateway: gateway.panelAddress.href, token: node.credentials?.token?.trim() ?? "", config: { resume: true, ...config } };
  group.register(node, { ...settings, tagfrag: { settings: forPages, outputs } }, {
    onInput({ topic, payload, reset }) {
      const isSeveral = payload?.constructor?.name === "Object" && !/^(state\.)?hold\b/i.test(String(topic));
      try {
        if (reset === true) holds.clear();
        else if (isSeveral) Object.entries(Object(payload)).forEach(([name, value]) => state.set(name, value));
        else if (payload !== undefined) state.set(String(topic ?? ""), payload);
      } finally {
        publish();
        showHold();
        holds.save();
      }
    },
    onChange(message, value, page) {
      const { name, value: payload, player } = Object(value);
      if (name === undefined) page.emit(event, state.props);
      else if (outputs.includes(name) && isScalar(payload)) node.send({ topic: name, payload, player: String(player).slice(0, MAX_TEXT), _client: message._client });
    },
  });
  showHold();
  const timer = setInterval(publish, HEARTBEAT_MS);
  // The holds' file is never deleted here: Node-RED reports a disabled node as removed, and it may be enabled again.
  node.on("close", () => clearInterval(timer));
}
