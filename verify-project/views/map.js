// /map: each level that is being played, with its players' positions from the feed.

import { follow } from "./feed.js";
import { addLevel } from "./level.js";
import { part } from "./page.js";

const INTERVAL_MS = 100;
/** Keeps within the feed's limit on requests. */
const ASKED_AT_ONCE = 3;

/** @type {Map<string, Record<string, any>>} what each online player plays */
const playing = new Map();
/** @type {Map<string, ReturnType<typeof addLevel>>} */
const levels = new Map();
/** @type {(import("./level.js").Position & { map?: string })[]} */
let positions = [];

function show() {
  /** @type {Map<string, typeof positions>} */
  const crowds = new Map();
  for (const position of positions) {
    const { iwad, pwads = [], arena } = playing.get(position.player) ?? {};
    if (!iwad || !position.map) continue;
    const key = JSON.stringify({ map: position.map, iwad, pwads, arena: arena ?? undefined });
    crowds.set(key, [...(crowds.get(key) ?? []), position]);
  }
  for (const [key, level] of levels) {
    if (crowds.has(key)) continue;
    level.remove();
    levels.delete(key);
  }
  for (const [key, crowd] of crowds) {
    const level = levels.get(key) ?? addLevel(part("levels"), JSON.parse(key));
    levels.set(key, level);
    level.show(crowd);
  }
  part("nobody").hidden = levels.size > 0;
}

follow(part("outage"), (message, send) => {
  switch (message.type) {
    case "state":
      playing.clear();
      for (const each of message.players) playing.set(each.player, each);
      send({ type: "positions", intervalMs: INTERVAL_MS });
      break;
    case "details":
    case "game_started":
      if (!message.late) playing.set(message.player, message);
      break;
    case "player_left":
      playing.delete(message.player);
      break;
    case "positions":
      positions = message.players;
      // One who is back from a broken link starts no game, so their data has to be asked for.
      for (const { player } of positions.filter(({ player }) => !playing.get(player)?.iwad).slice(0, ASKED_AT_ONCE)) {
        send({ type: "details", player });
      }
      break;
    default:
      return;
  }
  show();
});
