// A recording's timeline: its tics as times of day, and the moments that its seek bar marks.

import { request } from "./gateway.js";
import { displayName } from "./page.js";

export const TICS_PER_SECOND = 35;
/** The journal is read for this many pages of 1,000 entries, newest first. */
const MAX_JOURNAL_PAGES = 5;

/**
 * @typedef {{ tic: number, kind: string, seat: number, otherSeat?: number | null, map?: string | null }} Mark
 * @typedef {import("./recording.js").Recording & {
 *   roster: { tic: number, seat: number, player: string }[], clock: { tic: number, time: number }[], marks: Mark[] }} Timeline
 * @typedef {{ tic: number, kind: string, text: string, player?: string }} Moment
 * @typedef {{ time: number, name: string, source: string, player?: string }} Alarm
 */

/** @param {number} tics a length, which is written as `m:ss` or `h:mm:ss` */
export function duration(tics) {
  const seconds = Math.floor(tics / TICS_PER_SECOND);
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  const pad = (/** @type {number} */ number) => String(number).padStart(2, "0");
  return `${hours > 0 ? `${hours}:${pad(minutes)}` : minutes}:${pad(seconds % 60)}`;
}

/**
 * @param {Timeline} timeline
 * @param {number} tic
 * @returns {number} when that tic was played, in epoch milliseconds
 */
export function timeAt({ clock, startedAt }, tic) {
  const point = clock.findLast((each) => each.tic <= tic) ?? { tic: 0, time: startedAt };
  return point.time + ((tic - point.tic) * 1000) / TICS_PER_SECOND;
}

/**
 * @param {Timeline} timeline
 * @param {number} time
 * @returns {number} the tic that was on the screen at that time. During a pause it is the tic at which the game stood
 */
export function ticAt({ clock, startedAt, tics }, time) {
  const at = clock.findLastIndex((each) => each.time <= time);
  const point = clock[at] ?? { tic: 0, time: startedAt };
  const tic = point.tic + Math.floor(((time - point.time) * TICS_PER_SECOND) / 1000);
  return Math.max(0, Math.min(tic, clock[at + 1]?.tic ?? tics, tics));
}

/**
 * Finds a leaderboard's time in a recording, which may have many levels and many attempts at each.
 *
 * @param {Timeline} timeline
 * @param {string | null} map
 * @param {number} tics the level's time
 * @returns {number} the tic at which the finished run of that map with the nearest length began, or 0
 */
export function startOfRun({ marks }, map, tics) {
  const levels = marks.filter((mark) => mark.map === map);
  const runs = levels.flatMap(({ kind, tic }, at) => {
    const start = levels[at - 1]?.tic ?? 0;
    return kind === "completed" ? [{ start, difference: Math.abs(tic - start - tics) }] : [];
  });
  return runs.sort((one, other) => one.difference - other.difference)[0]?.start ?? 0;
}

/**
 * Reads the alarms that became active during a recording. Those of players who are not in it are left out.
 *
 * @param {Timeline} timeline
 * @returns {Promise<{ alarms: Alarm[], isComplete: boolean }>}
 */
export async function readAlarms({ startedAt, endedAt, live, players }) {
  const period = `from=${startedAt}${live || !endedAt ? "" : `&to=${endedAt}`}`;
  const names = players.map((name) => name.toLowerCase());
  const isRelevant = (/** @type {Alarm & { kind: string }} */ { kind, player }) => kind === "active" && (!player || names.includes(player.toLowerCase()));
  const alarms = [];
  for (let page = 0, before = ""; page < MAX_JOURNAL_PAGES; page++) {
    const { events, next, complete } = await request(`api/v1/alarms/journal?${period}&limit=1000${before}`);
    alarms.push(...events.filter(isRelevant));
    if (!next) return { alarms, isComplete: complete };
    before = `&before=${next}`;
  }
  return { alarms, isComplete: false };
}

/**
 * @param {Timeline} timeline
 * @param {Alarm[]} alarms
 * @returns {Moment[]} in the order of their tics
 */
export function listMoments(timeline, alarms) {
  const { marks, roster } = timeline;
  const fragged = new Set(marks.filter(({ kind }) => kind === "frag").map(({ tic, otherSeat }) => `${tic}/${otherSeat}`));
  /** @param {Mark} mark */
  function describe({ tic, kind, seat, otherSeat, map }) {
    const [player, victim] = [seat, otherSeat].map((wanted) => roster.findLast((entry) => entry.seat === wanted && entry.tic <= tic)?.player);
    const [who, whom] = [player, victim].map((name) => (name ? displayName(name) : "A player"));
    const texts = { level: `${map} began`, completed: `${map} finished`, death: `${who} died`, frag: `${who} fragged ${victim ? whom : "a player"}` };
    return { tic, kind, text: /** @type {Record<string, string>} */ (texts)[kind], player: ["death", "frag"].includes(kind) ? player : undefined };
  }
  // A frag already says who died.
  const own = marks.filter(({ tic, kind, seat }) => kind !== "death" || !fragged.has(`${tic}/${seat}`)).map(describe);
  const raised = alarms.map(({ time, name, player }) => ({ tic: ticAt(timeline, time), kind: "alarm", text: `Alarm: ${name}`, player }));
  return [...own.filter(({ text }) => text), ...raised].sort((one, other) => one.tic - other.tic);
}
