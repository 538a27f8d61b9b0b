// Sets up uPlot for the trend widget. This is JavaScript because uPlot's options are nested
// callbacks, which are awkward to build in Rust.

import { pickPoints } from "./chart-picking.js";
import uPlot from "./uPlot.esm.js";

/** Line styles, so that pens differ by more than colour. Must match the legend in trend.css. */
const LINES = [{ width: 2 }, { width: 2, dash: [8, 4] }, { width: 2, dash: [2, 3] }, { width: 4 }];

const FONT = "12px system-ui, sans-serif";
/** uPlot's numbers for the sides of a chart. */
const [RIGHT, LEFT] = [1, 3];
const DAY_MS = 86_400_000;
/** A shorter drag is taken as accidental, and does not zoom. */
const MIN_DRAG_PIXELS = 8;

/**
 * @param {number} time
 * @param {number} step the time between two labels
 */
function label(time, step) {
  const date = new Date(time);
  const clock = date.toTimeString().slice(0, 8);
  if (step >= DAY_MS || clock === "00:00:00") return date.toLocaleDateString(undefined, { month: "short", day: "numeric" });
  if (step < 1000) return `${clock}.${String(date.getMilliseconds()).padStart(3, "0")}`;
  return step < 60_000 ? clock : clock.slice(0, 5);
}

/**
 * @param {number} value
 * @returns {string} the label of a value axis, with as many decimals as it takes to tell it from the next
 */
function valueLabel(value) {
  return value.toLocaleString("en", { maximumSignificantDigits: 12, useGrouping: false, notation: Math.abs(value) < 1e6 ? "standard" : "compact" });
}

/**
 * @param {uPlot} plot
 * @param {string} text
 * @returns {number} the width of an axis label, in CSS pixels
 */
function textWidth({ ctx }, text) {
  ctx.save();
  ctx.font = FONT;
  const { width } = ctx.measureText(text);
  ctx.restore();
  return width;
}

/**
 * @param {uPlot} plot
 * @param {number[]} ticks
 * @returns {string[]} the labels of the time axis. One that would be cut off at an edge is left out
 */
function timeLabels(plot, ticks) {
  return ticks.map((time) => {
    const text = label(time, ticks[1] - ticks[0]);
    const x = plot.valToPos(time, "x", true) / devicePixelRatio;
    return Math.min(x, plot.width - x) < textWidth(plot, text) / 2 ? "" : text;
  });
}

/** @typedef {{ unit: string, min?: number | null, max?: number | null, player?: string | null }} PenScale */

/**
 * @param {PenScale[]} pens the pens of one axis
 * @returns {uPlot.Scale} a scale that covers the data and the tags' ranges. If no tag has a `min`, it includes 0
 */
function valueScale(pens) {
  const [min, max] = [Math.min(...pens.map((pen) => pen.min ?? 0)), Math.max(...pens.map((pen) => pen.max ?? -Infinity))];
  return {
    range(_, low, high) {
      const isInRange = min <= (low ?? min) && (high ?? max) <= max && min < max;
      return isInRange ? [min, max] : uPlot.rangeNum(Math.min(low ?? min, min), Math.max(high ?? min + 100, max), 0.1, true);
    },
  };
}

export class Chart {
  #container;
  #hooks;
  #onPick;
  /** Removes the listeners of the present plot. */
  #listeners = new AbortController();
  #resizes;
  /** @type {uPlot | undefined} */
  #plot;
  /** @type {[number, number]} */
  #range = [0, 1];

  /**
   * @param {HTMLElement} container
   * @param {(from: number, to: number) => void} onDrag
   * @param {(time: number | undefined) => void} onCursor
   * @param {(player: string, time: number) => void} onPick is called for a click on a player's pen
   */
  constructor(container, onDrag, onCursor, onPick) {
    this.#container = container;
    this.#onPick = onPick;
    this.#hooks = {
      setSelect: [
        (/** @type {uPlot} */ plot) => {
          const { left, width } = plot.select;
          plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
          if (width >= MIN_DRAG_PIXELS) onDrag(plot.posToVal(left, "x"), plot.posToVal(left + width, "x"));
        },
      ],
      setCursor: [
        (/** @type {uPlot} */ plot) => {
          const { left = -1 } = plot.cursor;
          // uPlot may finish drawing after the widget is gone.
          if (plot === this.#plot) onCursor(left < 0 ? undefined : plot.posToVal(left, "x"));
        },
      ],
    };
    this.#resizes = new ResizeObserver(([{ contentRect }]) => this.#plot?.setSize(contentRect));
    this.#resizes.observe(container);
    // No event reports a changed CSS variable, so trend.css turns a theme change into a transition.
    container.ontransitionend = () => this.#plot?.redraw(false);
  }

  /**
   * Builds the plot anew, with an axis for each unit, because uPlot's axes are fixed.
   *
   * @param {PenScale[]} pens
   */
  setPens(pens) {
    const container = this.#container;
    const style = getComputedStyle(container);
    /** @param {string} name a CSS variable, which is read at each redraw because the theme may change */
    const colour = (name) => () => style.getPropertyValue(name);
    const grid = { stroke: colour("--line"), width: 1 };
    const axis = { stroke: colour("--faint"), font: FONT, grid, ticks: { show: false } };
    const units = [...new Set(pens.map(({ unit }) => unit))];
    /** @param {string} unit */
    const scaleKey = (unit) => `y${units.indexOf(unit) || ""}`;

    /** @type {uPlot.Axis[]} */
    const valueAxes = units.map((unit, index) => ({
      ...axis,
      scale: scaleKey(unit),
      side: index % 2 ? RIGHT : LEFT,
      grid: { ...grid, show: index === 0 },
      // With several axes, each has the colour of its first pen.
      ...(units.length > 1 && { stroke: colour(`--pen-${pens.findIndex((pen) => pen.unit === unit) + 1}`) }),
      ...(unit && { label: unit, labelFont: FONT, labelSize: 16 }),
      space: 24,
      values: (_, ticks) => ticks.map(valueLabel),
      size: (plot, labels) => Math.ceil(Math.max(16, ...(labels ?? []).map((text) => textWidth(plot, text)))) + 12,
    }));

    /** @type {uPlot.Options} */
    const options = {
      width: container.clientWidth,
      height: container.clientHeight,
      ms: 1,
      padding: [14, units.length > 1 ? 2 : 12, 0, 2],
      legend: { show: false },
      cursor: { y: false, points: { show: false }, drag: { setScale: false }, bind: { dblclick: () => null } },
      hooks: this.#hooks,
      scales: {
        x: { range: () => this.#range },
        ...Object.fromEntries(units.map((unit) => [scaleKey(unit), valueScale(pens.filter((pen) => pen.unit === unit))])),
      },
      axes: [{ ...axis, size: 24, space: 90, values: timeLabels }, ...valueAxes],
      series: [
        {},
        ...pens.map(({ unit }, index) => ({
          ...LINES[index],
          scale: scaleKey(unit),
          stroke: colour(`--pen-${index + 1}`),
          points: { show: false },
        })),
      ],
    };
    const data = this.#plot?.data;
    this.#plot?.destroy();
    this.#plot = new uPlot(options, data, container);
    this.#listeners.abort();
    this.#listeners = new AbortController();
    pickPoints(this.#plot, pens.map(({ player }) => player), MIN_DRAG_PIXELS, this.#onPick, this.#listeners.signal);
    // Exposes the plot to pages and tests that read what is drawn.
    Object.assign(container, { plot: this.#plot });
  }

  /**
   * @param {number} from
   * @param {number} to
   * @param {Float64Array} times
   * @param {(number | null)[][]} columns
   */
  draw(from, to, times, columns) {
    this.#range = [from, to];
    // A hidden page skips drawing a live trend, which is redrawn every second anyway. A past range
    // is drawn only once, so it is never skipped.
    if (!document.hidden || to < Date.now() - 2000) this.#plot?.setData([times, ...columns]);
  }

  destroy() {
    this.#resizes.disconnect();
    this.#listeners.abort();
    this.#plot?.destroy();
    this.#plot = undefined;
  }
}
