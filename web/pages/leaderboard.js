// /leaderboard: the best level times, the frags and the latest events.

import { confirmAction } from "./dialog.js";
import { clock, listEvents } from "./events.js";
import { files, follow } from "./feed.js";
import { request } from "./gateway.js";
import { raceAddress, watchAddress } from "./links.js";
import { byId, displayName } from "./page.js";
import { liveTable } from "./table.js";

/** Of each level, this many verified and this many unverified times are shown. An administrator sees all. */
const PLACES_SHOWN = 5;

const times = liveTable(
  byId("times"),
  ["Level", "Data", "Skill", "Place", "Player", "Time", "Kills?", "Secrets?", "Action!"],
  "Nobody has finished a level yet.",
);
const frags = liveTable(byId("frags"), ["Player", "Frags", "Deaths"], "Nobody has been fragged yet.");
let isAdmin = false;

/**
 * @param {string} id
 * @param {string} name the time, in words
 */
function removeTime(id, name) {
  const detail = `${name}. This cannot be undone. Its recording stays, but is no longer kept beyond the retention.`;
  confirmAction({ question: "Remove this time?", detail, verb: "Remove" }, async () => {
    await request(`api/v1/leaderboard/times/${encodeURIComponent(id)}`, "DELETE");
    refresh();
  });
}

/**
 * @param {any} level
 * @param {any} best one of the level's times
 * @param {string} place
 * @returns {[string, ...import("./table.js").Cell[]]}
 */
function row(level, best, place) {
  const { id, player, seconds, verified, recording } = best;
  const name = `${displayName(player)}, ${clock(seconds)} in ${level.map} at skill ${level.skill}`;
  return [
    String(id),
    [{ text: level.map, style: best === level.times[0] ? "value" : "faint" }, level.coop && { text: "co-op", style: "faint below" }],
    { text: files(level), style: "faint" },
    ...[level.skill, place, displayName(player)].map(String),
    [{ text: clock(seconds), style: "value" }, !verified && { text: "unverified", style: "faint below" }],
    ...[best.kills, best.secrets].map(String),
    [
      recording && { text: "Watch", style: "button", label: `Watch ${name}`, href: watchAddress("recording", recording, { level: level.map, tics: best.tics }) },
      recording && { text: "Race", style: "button", label: `Race ${name}`, href: raceAddress(level, `recording:${recording}`) },
      isAdmin && { text: "Remove", label: `Remove ${name}`, press: () => removeTime(id, name) },
    ],
  ];
}

/** @param {{ levels: { times: any[] }[], frags: any[] }} board */
function show(board) {
  /** @param {{ times: any[] }} level */
  const rows = (level) => [true, false].flatMap((verified) => {
    const listed = level.times.filter((best) => best.verified === verified).slice(0, isAdmin ? Infinity : PLACES_SHOWN);
    return listed.map((best, at) => row(level, best, verified ? `${at + 1}` : "–"));
  });
  times(board.levels.flatMap(rows));
  frags(board.frags.map(({ player, frags, deaths }) => [player, displayName(player), { text: `${frags}`, style: "value" }, `${deaths}`]));
}

let [isLoading, isStale] = [false, false];
/** Reloads the leaderboard. Only one request runs at a time, however fast the events arrive. */
async function refresh() {
  isStale = true;
  if (isLoading) return;
  for (isLoading = true; isStale; ) {
    isStale = false;
    // A failure is ignored: the feed then disconnects too, and its next `state` message has the leaderboard.
    await request("api/v1/leaderboard").then(show, () => {});
  }
  isLoading = false;
}

async function checkRole() {
  const wasAdmin = isAdmin;
  isAdmin = await request("api/v1/me").then(({ role }) => role === "admin", () => wasAdmin);
  if (isAdmin !== wasAdmin) refresh();
}

const showEvent = listEvents(byId("events"));
follow(byId("outage"), (message) => {
  if (message.type === "state") {
    show(message.leaderboard);
    checkRole();
  }
  if (["time_ranked", "time_removed", "frag", "death"].includes(message.type)) refresh();
  showEvent(message);
});
