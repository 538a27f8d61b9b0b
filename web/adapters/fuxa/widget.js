// Connects a game to the variables of a FUXA widget. `ops/src/adapters/fuxa.rs` declares those.

import { EmbeddedGame } from "../game.js";
import { holdText, isOn, isSwitch, joinHolds } from "../values.js";
import { FuxaServer } from "./server.js";

/** @typedef {[name: string, path: string, initial: unknown]} Variable the path is a prop's, or a setting's name */

/** FUXA's priorities, from the highest. */
const PRIORITIES = ["highhigh", "high", "low", "info"];
/** A tag that has come this often with no change is polled, and so will come again after an outage. */
const REPEATS_OF_A_POLLED_TAG = 3;

/**
 * @param {unknown} setting the lowest priority that holds
 * @param {import("./server.js").AlarmCounts} counts
 */
const alarmHold = (setting, counts) => {
  const lowest = String(setting).toLowerCase().replace(/[\s-]/g, "").replace("message", "info");
  if (!holdText(lowest, "")) return "";
  // Any other word holds on every alarm.
  const holding = PRIORITIES.includes(lowest) ? PRIORITIES.slice(0, PRIORITIES.indexOf(lowest) + 1) : PRIORITIES;
  return holding.some((priority) => counts[priority] > 0) ? "An alarm needs attention" : "";
};

/**
 * FUXA runs a widget's script whenever it shows the view, and never says that the view has gone.
 *
 * @param {Element | null} picture the widget's own SVG, which the game replaces
 * @param {Variable[]} variables
 * @param {(name: string, value: unknown) => void} write writes a variable's tag
 * @returns {(name: string, value: unknown) => void} takes a tag's value
 */
export const startWidget = (picture, variables, write) => {
  // The editor would store the game's elements in the view.
  if (!picture || picture.closest("#svgcanvas")) return () => {};
  const box = document.createElement("div");
  box.style.cssText = "width: 100%; height: 100%";
  picture.replaceWith(box);

  const pathOf = new Map(variables.map(([name, path]) => [name, path]));
  const nameOf = new Map(variables.map(([name, path]) => [path, name]));
  const values = new Map(variables.map(([, path, initial]) => [path, initial]));
  /** @type {Set<string>} FUXA does not say which outputs have a tag, so each is written once, and again if it comes back */
  const unbound = new Set();
  /** @type {Map<string, number>} */
  const repeats = new Map();
  /** @type {import("./server.js").AlarmCounts} */
  let alarms = {};
  let [isLost, awaitsTags] = [false, false];

  const writeOutput = (/** @type {string} */ output, /** @type {unknown} */ value) => {
    const name = nameOf.get(`output.${output}`);
    if (!name || unbound.has(name)) return;
    if (!repeats.has(name)) unbound.add(name);
    write(name, Array.isArray(value) ? value.join(", ") : value);
  };
  const config = [...values].filter(([path]) => path.startsWith("config.")).map(([path, value]) => [path.slice("config.".length), value]);
  const settings = { gateway: String(values.get("gateway")), token: String(values.get("token")), config: Object.fromEntries(config) };
  const game = new EmbeddedGame(box, settings, writeOutput);

  const updateHold = () => {
    const byTag = holdText(values.get("hold"), String(values.get("holdReason") ?? ""));
    game.set("state.hold", joinHolds([byTag, alarmHold(values.get("holdOnAlarms"), alarms)]));
  };
  const setInput = (/** @type {string} */ path, /** @type {unknown} */ value) => {
    if (isSwitch(path)) game.set(path, isOn(value));
    else if (/^(config|data)\./.test(path) && value !== null) game.set(path, value);
    else if (path.startsWith("hold")) updateHold();
  };
  [...values].filter(([path]) => !path.startsWith("config.")).forEach(([path, value]) => setInput(path, value));

  const server = new FuxaServer(
    (counts) => {
      alarms = counts;
      updateHold();
      // FUXA's own connection may come back later than this one. Until then, the tags' values are old.
      if (awaitsTags) return;
      game.heartbeat();
      if (isLost) Object.entries(game.outputs).forEach(([name, value]) => writeOutput(name, value));
      isLost = false;
    },
    () => {
      isLost = true;
      awaitsTags = [...repeats.values()].some((count) => count >= REPEATS_OF_A_POLLED_TAG);
    },
  );
  server.poll();
  const timer = setInterval(() => {
    if (box.isConnected) return server.poll();
    clearInterval(timer);
    server.close();
  }, 1000);

  return (name, value) => {
    const path = pathOf.get(name) ?? "";
    repeats.set(name, (repeats.get(name) ?? 0) + Number(values.get(path) === value));
    unbound.delete(name);
    values.set(path, value);
    awaitsTags = false;
    setInput(path, value);
  };
};
