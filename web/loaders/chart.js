// Sets up uPlot for the trend widget. Its options are nested callbacks, which Rust cannot write well.

import uPlot from "./uPlot.esm.js";

/** The pens differ by more than colour. The legend in widgets.css draws the same lines. */
const LINES = [{ width: 2 }, { width: 2, dash: [8, 4] }, { width: 2, dash: [2, 3] }, { width: 4 }];

/** @param {number} time */
const timeOfDay = (time) => new Date(time).toTimeString().slice(0, 8);

export class Chart {
  #plot;
  #resizes;
  /** @type {[number, number]} */
  #range = [0, 1];

  /**
   * @param {HTMLElement} container
   * @param {number} pens
   */
  constructor(container, pens) {
    const style = getComputedStyle(container);
    /** @param {string} name */
    const colour = (name) => style.getPropertyValue(name);
    const grid = { stroke: colour("--line"), width: 1 };
    const axis = { stroke: colour("--faint"), grid, ticks: { show: false } };

    /** @type {uPlot.Options} */
    const options = {
      width: container.clientWidth,
      height: container.clientHeight,
      ms: 1,
      padding: [10, 28, 0, 0],
      legend: { show: false },
      cursor: { show: false },
      scales: {
        x: { range: () => this.#range },
        y: { range: (_, low, high) => uPlot.rangeNum(Math.min(low ?? 0, 0), high ?? 100, 0.1, true) },
      },
      axes: [
        { ...axis, size: 28, space: 90, values: (_, ticks) => ticks.map(timeOfDay) },
        { ...axis, size: 44 },
      ],
      series: [
        {},
        ...LINES.slice(0, pens).map((line, index) => ({
          ...line,
          stroke: colour(`--pen-${index + 1}`),
          points: { show: false },
        })),
      ],
    };
    this.#plot = new uPlot(options, undefined, container);
    this.#resizes = new ResizeObserver(([{ contentRect }]) => this.#plot.setSize(contentRect));
    this.#resizes.observe(container);
    // For pages and tests that want to read what is drawn.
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
    if (!document.hidden) this.#plot.setData([times, ...columns]);
  }

  destroy() {
    this.#resizes.disconnect();
    this.#plot.destroy();
  }
}
