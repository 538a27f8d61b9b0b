// The viewer's seek bar, and the marks above it.

import { add, byId } from "./page.js";
import { TICS_PER_SECOND, duration } from "./timeline.js";

/** @typedef {import("./timeline.js").Moment} Moment */

/**
 * The symbol of each kind of moment, so that none is told by colour alone. Of the moments that share a mark, the kind that
 * comes first here is shown.
 *
 * @type {Record<string, string>}
 */
export const SYMBOLS = { alarm: "▲", death: "✕", frag: "●", completed: "■", level: "▸" };
/** The width of a mark. Moments that are closer together than this share one. */
const MARK_PIXELS = 28;
const MAX_LABEL_LINES = 5;
/** How far each key moves, in seconds. */
const KEYS = new Map(Object.entries({ ArrowLeft: -5, ArrowRight: 5, ArrowDown: -5, ArrowUp: 5, PageDown: -60, PageUp: 60 }));

/**
 * @param {Moment[]} moments
 * @param {number} tics how many tics one mark covers
 */
function group(moments, tics) {
  /** @type {Moment[][]} */
  const groups = [];
  for (const moment of moments) {
    const last = groups.at(-1);
    if (last && moment.tic - last[0].tic < tics) last.push(moment);
    else groups.push([moment]);
  }
  return groups;
}

export class SeekBar {
  #slider = /** @type {HTMLInputElement} */ (byId("seek"));
  #onMoment;
  /** @type {Moment[]} */
  #moments = [];
  #tics = 0;
  #isDragged = false;

  /**
   * @param {(tic: number) => void} onSeek
   * @param {() => void} onDrag is called while the slider moves, before it is let go
   * @param {(moment: Moment) => void} onMoment
   */
  constructor(onSeek, onDrag, onMoment) {
    this.#onMoment = onMoment;
    const slider = this.#slider;
    slider.addEventListener("pointerdown", () => (this.#isDragged = true));
    for (const type of ["pointerup", "pointercancel", "blur"]) slider.addEventListener(type, () => setTimeout(() => (this.#isDragged = false)));
    slider.addEventListener("input", onDrag);
    slider.addEventListener("change", () => onSeek(this.tic));
    // The slider's own step is one tic, which is too short for a key.
    slider.addEventListener("keydown", (event) => {
      const seconds = KEYS.get(event.key);
      if (!seconds || event.altKey) return;
      event.preventDefault();
      onSeek(this.tic + seconds * TICS_PER_SECOND);
    });
    new ResizeObserver(() => this.#drawMarks()).observe(byId("marks"));
  }

  /** The tic that the slider is at. */
  get tic() {
    return this.#slider.valueAsNumber;
  }

  /**
   * @param {number} tic
   * @param {number} tics the recording's length, which grows while the game is being played
   */
  show(tic, tics) {
    if (this.#isDragged) return;
    Object.assign(this.#slider, { max: tics, value: tic, ariaValueText: `${duration(tic)} of ${duration(tics)}` });
    if (tics === this.#tics) return;
    this.#tics = tics;
    this.#drawMarks();
  }

  /** @param {Moment[]} moments */
  setMoments(moments) {
    this.#moments = moments;
    this.#drawMarks();
  }

  /** The buttons are updated in place, so that the marks of a live game can be clicked while they move. */
  #drawMarks() {
    const [row, tics] = [byId("marks"), Math.max(1, this.#tics)];
    const groups = group(this.#moments, (tics * MARK_PIXELS) / Math.max(1, row.clientWidth));
    while (row.children.length > groups.length) row.lastElementChild?.remove();
    groups.forEach((moments, at) => {
      const kind = Object.keys(SYMBOLS).find((each) => moments.some((moment) => moment.kind === each)) ?? "level";
      const lines = moments.slice(0, MAX_LABEL_LINES).map(({ tic, text }) => `${duration(tic)} ${text}`);
      const label = [...lines, ...(moments.length > lines.length ? [`and ${moments.length - lines.length} more`] : [])].join("\n");
      const mark = /** @type {HTMLElement} */ (row.children[at] ?? add(row, "button", { type: "button" }));
      if (mark.title !== label) {
        Object.assign(mark, { className: kind, title: label, ariaLabel: label, textContent: SYMBOLS[kind] });
        if (moments.length > 1) add(mark, "sup", { "data-count": moments.length > 9 ? "+" : String(moments.length) });
      }
      mark.onclick = () => this.#onMoment(moments.find((moment) => moment.kind === kind) ?? moments[0]);
      mark.style.left = `${100 * Math.min(1, moments[0].tic / tics)}%`;
    });
  }
}
