// Lets the operator pick a point of a player's pen, with the mouse, a finger or the keyboard.

/** @typedef {import("./uPlot.esm.js")} Plot */
/** @typedef {{ time: number, before: number, after: number }} Step a change of a pen's value */

/** How far from a dip a click may land and still mean it, in CSS pixels. */
const REACH = { mouse: 6, touch: 14 };
/** How much of the chart's width an arrow key moves the cursor, unless the pen changes sooner. */
const KEY_STRIDE = 1 / 20;
const INSTRUCTIONS = "Trend. Left and right move along a pen, up and down choose the pen, and Enter replays the game at that time.";

/**
 * @param {Plot} plot
 * @param {number} pen from 0
 * @param {number} from
 * @param {number} to
 * @returns {Step[]} the pen's changes between those times
 */
function stepsBetween({ data }, pen, from, to) {
  const [times = [], values = []] = [data[0], data[pen + 1]];
  const steps = [];
  for (let at = 1; at < times.length && times[at] <= to; at++) {
    const [before, after] = [values[at - 1], values[at]];
    if (times[at] >= from && typeof before === "number" && typeof after === "number" && before !== after) steps.push({ time: times[at], before, after });
  }
  return steps;
}

/**
 * @param {Plot} plot
 * @param {number} pen
 * @param {number} time
 */
function valueAt({ data }, pen, time) {
  return data[pen + 1]?.[Array.from(data[0] ?? []).findLastIndex((each) => each <= time)];
}

/**
 * Finds what a click means: the nearest pen, and the time of its deepest dip within reach. Without a dip
 * it is the time under the pointer.
 *
 * @param {Plot} plot
 * @param {number[]} pens those that may be picked
 * @param {PointerEvent} click
 */
function pointAt(plot, pens, { clientX, clientY, pointerType }) {
  const area = plot.over.getBoundingClientRect();
  // The latest dip is at the very edge of a live chart, so a click on the axes counts too.
  const [x, y] = [Math.max(0, Math.min(clientX - area.left, area.width)), clientY - area.top];
  const reach = pointerType === "touch" ? REACH.touch : REACH.mouse;
  const [from, time, to] = [x - reach, x, x + reach].map((position) => plot.posToVal(position, "x"));
  const points = pens.map((pen) => {
    const steps = stepsBetween(plot, pen, from, to);
    const values = [valueAt(plot, pen, time) ?? [], ...steps.map(({ before, after }) => [before, after])].flat();
    const heights = values.map((value) => plot.valToPos(value, plot.series[pen + 1].scale ?? "y"));
    const [dip] = steps.filter(({ before, after }) => after < before).sort((one, other) => one.after - one.before - (other.after - other.before));
    return { pen, time: dip?.time ?? time, distance: Math.max(0, Math.min(...heights) - y, y - Math.max(...heights)) };
  });
  return points.reduce((nearest, point) => (point.distance < nearest.distance ? point : nearest));
}

/**
 * @param {Plot} plot
 * @param {number} pen
 * @param {number} time
 * @param {number} direction 1 is later, and -1 is earlier
 * @returns {number} the time of the pen's next change in that direction, or of a stride if that is nearer
 */
function nextStop(plot, pen, time, direction) {
  const { min = 0, max = 0 } = plot.scales.x;
  const stride = Math.min(max, Math.max(min, time + direction * (max - min) * KEY_STRIDE));
  const step = direction > 0 ? stepsBetween(plot, pen, time + 1, stride).at(0) : stepsBetween(plot, pen, stride, time - 1).at(-1);
  return step?.time ?? stride;
}

/**
 * Calls `onPick` when a point of a player's pen is chosen. A chart with no such pen stays a plain picture.
 *
 * @param {Plot} plot
 * @param {(string | null | undefined)[]} players each pen's player
 * @param {number} dragPixels a pointer that moves this far zooms, and picks nothing
 * @param {(player: string, time: number) => void} onPick
 * @param {AbortSignal} signal removes the listeners
 */
export function pickPoints(plot, players, dragPixels, onPick, signal) {
  const container = /** @type {HTMLElement} */ (plot.root.parentElement);
  const pens = players.flatMap((player, pen) => (player ? [pen] : []));
  if (pens.length === 0) {
    Object.assign(container, { role: "img", ariaLabel: "Trend" }).removeAttribute("tabindex");
    return;
  }
  Object.assign(container, { role: "application", ariaLabel: INSTRUCTIONS, tabIndex: 0 });
  const pick = (/** @type {{ pen: number, time: number }} */ { pen, time }) => onPick(players[pen] ?? "", time);

  /** @type {PointerEvent | undefined} */
  let press;
  container.addEventListener("pointerdown", (event) => (press = event), { signal });
  // This listens in the capture phase, because uPlot stops the click after the smallest movement of the mouse.
  container.addEventListener("click", (click) => {
    if (press && click.detail < 2 && Math.abs(click.clientX - press.clientX) < dragPixels) pick(pointAt(plot, pens, press));
  }, { signal, capture: true });

  /** @type {{ pen: number, time: number } | undefined} */
  let cursor;
  container.addEventListener("keydown", (event) => {
    const { pen, time } = cursor ?? { pen: pens[0], time: plot.scales.x.max ?? 0 };
    const across = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const down = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (event.altKey || event.ctrlKey || event.metaKey || !(across || down || event.key === "Enter")) return;
    event.preventDefault();
    if (event.key === "Enter") return pick({ pen, time });
    cursor = { pen: pens.at((pens.indexOf(pen) + (down ?? 0)) % pens.length) ?? pen, time: across ? nextStop(plot, pen, time, across) : time };
    // Half a pixel to the right, so that the legend shows the value after a change.
    plot.setCursor({ left: plot.valToPos(cursor.time, "x") + 0.5, top: 0 });
    plot.setSeries(cursor.pen + 1, { focus: true });
  }, { signal });
  container.addEventListener("blur", () => {
    if (!cursor) return;
    cursor = undefined;
    plot.setCursor({ left: -10, top: -10 });
    plot.setSeries(null, { focus: true });
  }, { signal });
}
