// The list of the feed's latest events. A player's event links to that moment of the recording.

import { readEarlier } from "./feed.js";
import { request } from "./gateway.js";
import { watchAddress } from "./links.js";
import { displayName } from "./page.js";
import { liveTable } from "./table.js";

/** @typedef {import("./feed.js").Message} Message */

const EVENTS_SHOWN = 12;
/** How many events are read back when the feed connects. Not every event has a sentence. */
const EVENTS_READ_BACK = 40;

/** @type {WeakMap<Message, string | undefined>} the link of each event whose recording has been looked for */
const replays = new WeakMap();

/** @param {number} seconds a level's time */
export const clock = (seconds) => `${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(2).padStart(5, "0")}`;

/** @type {Record<string, (event: Message) => string>} */
const SENTENCES = {
  player_joined: ({ player }) => `${player} joined`,
  player_left: ({ player }) => `${player} left`,
  match_started: ({ arena }) => `A match started in ${arena}`,
  match_ended: ({ arena }) => `The match in ${arena} ended`,
  level_started: ({ player, map }) => `${player} entered ${map}`,
  level_completed: ({ player, map, seconds }) => `${player} finished ${map} in ${clock(seconds)}`,
  time_ranked: ({ player, map, place }) => `${player} took place ${place} in ${map}`,
  death: ({ player, map }) => `${player} died in ${map}`,
  frag: ({ killer, victim, weapon }) => `${killer} fragged ${victim}${weapon ? ` (${weapon})` : ""}`,
  paused: ({ player, alarms = [] }) => `${player} was paused${alarms.length ? ` by ${alarms[0].name}` : ""}`,
  resumed: ({ player }) => `${player} resumed`,
  saved: ({ player }) => `${player} saved`,
};

/**
 * The address of an event's moment, if there is a recording of it that this browser may see.
 *
 * @param {Message} event
 */
async function findReplay({ time, late, killer, player = killer, recording, map, tics }) {
  if (recording) return watchAddress("recording", recording, { level: map, tics });
  // A late event has the time of its arrival, at which there is nothing to see.
  if (late || !player) return undefined;
  const { recordings } = await request(`api/v1/recordings?${new URLSearchParams({ player, at: time })}`).catch(() => ({ recordings: [] }));
  return recordings.length > 0 ? watchAddress("player", player, { time }) : undefined;
}

/**
 * @param {Message} event
 * @returns {[string, ...import("./table.js").Cell[]]}
 */
function row(event) {
  const { number, time, type } = event;
  const names = ["player", "killer", "victim"].map((field) => [field, displayName(event[field] ?? "")]);
  const text = SENTENCES[type]({ ...event, ...Object.fromEntries(names) });
  return [`${number}`, new Date(time).toLocaleTimeString(), { text, href: replays.get(event) }];
}

/**
 * @param {Element} parent
 * @returns {(message: Message) => void} a function that takes every message of the feed
 */
export function listEvents(parent) {
  const table = liveTable(parent, ["Time", "Event"], "Nothing has happened yet.");
  /** @type {Message[]} */
  let latest = [];
  let isLinking = false;
  /** Looks for one recording at a time, and only for the events that are still shown. */
  async function addLinks() {
    if (isLinking) return;
    isLinking = true;
    for (let event; (event = latest.find((each) => !replays.has(each))); ) {
      replays.set(event, await findReplay(event));
      table(latest.map(row));
    }
    isLinking = false;
  }
  /** @param {Message} event */
  function insert(event) {
    if (!Object.hasOwn(SENTENCES, event.type) || latest.some(({ number }) => number === event.number)) return;
    latest = [event, ...latest].sort((one, other) => other.number - one.number).slice(0, EVENTS_SHOWN);
    table(latest.map(row));
    addLinks();
  }
  table([]);
  return (message) => {
    if (message.type !== "state") return insert(message);
    // The numbers go back if the gateway's data folder has been restored.
    latest = latest.filter(({ number }) => number <= message.number);
    readEarlier(message.number, EVENTS_READ_BACK, insert);
  };
}
