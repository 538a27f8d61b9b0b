// Loads every arena: those whose matches the gateway hosts, and those on the relay.

import { RULES } from "./games.js";
import { request } from "./gateway.js";
import { watchAddress } from "./links.js";
import { count } from "./page.js";
import { GAMES } from "./station.js";

/**
 * @typedef {object} Arena
 * @property {string} name
 * @property {"play" | "join"} role the role in which a player enters
 * @property {string} game
 * @property {string} rules
 * @property {string} seats
 * @property {{ text: string, style: string }} state
 * @property {string} action what entering does
 * @property {boolean} hasHost
 * @property {boolean} canWatch whether a hosted match is being played
 * @property {number} watchers
 * @property {string} [problem] why the arena's last match stopped
 */

/**
 * @param {Record<string, any>} match
 * @returns {Arena}
 */
function describeHosted({ arena, game, rules, state, map, paused, seats, seatsTaken, players, queued, watchers, error }) {
  const bots = players.filter((/** @type {{ bot: boolean }} */ player) => player.bot).length;
  /** @type {Record<string, string>} */
  const states = { closed: "Open", loading: "Loading", playing: seatsTaken > 0 ? `Playing ${map}` : "Open", intermission: "Between levels" };
  const counts = [`${seatsTaken - bots} of ${seats}`, bots > 0 && `plus ${count(bots, "bot")}`, queued > 0 && `${queued} waiting`];
  return {
    name: arena,
    role: "play",
    game: GAMES[game].title,
    rules: RULES[rules],
    seats: counts.filter(Boolean).join(", "),
    state: error || paused ? { text: error ? "Failed" : "Paused", style: "warning" } : { text: states[state], style: "state on" },
    action: seatsTaken - bots < seats ? "Play" : "Queue",
    hasHost: false,
    canWatch: state !== "closed" && seatsTaken > 0,
    watchers,
    problem: error && `${arena}: ${error}`,
  };
}

/**
 * @param {Record<string, any>} arena
 * @returns {Arena}
 */
function describeRelayed({ arena, server, peers, started, game, rules, seats }) {
  const text = started ? "Lockstep, under way" : server ? "Lockstep, in the lobby" : "Lockstep, no host yet";
  return {
    name: arena,
    role: "join",
    game: GAMES[game]?.title ?? "–",
    rules: RULES[rules] ?? "–",
    seats: seats ? `${peers} of ${seats}` : String(peers),
    state: { text, style: server && !started ? "state on" : "state" },
    action: started ? "Wait" : "Join",
    hasHost: server,
    canWatch: false,
    watchers: 0,
  };
}

/** @param {Arena} arena the arena whose match the link watches, for a table's cell */
export const watchLink = ({ name, canWatch }) => canWatch && { text: "Watch", style: "button", label: `Watch ${name}`, href: watchAddress("arena", name) };

/** @param {Arena} arena the arena whose watchers are counted, for a table's cell */
export const watchers = ({ watchers }) => watchers > 0 && { text: `${watchers} watching`, style: "faint below" };

/** @returns {Promise<Arena[]>} with those that have failed last */
export async function listArenas() {
  const [{ matches }, { arenas }] = await Promise.all([request("api/v1/matches"), request("system/doom-relay/")]);
  const all = [...matches.map(describeHosted), ...arenas.map(describeRelayed)];
  return all.sort((one, other) => Number(Boolean(one.problem)) - Number(Boolean(other.problem)));
}
