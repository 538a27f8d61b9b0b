// A link to watch each arena and each player who is playing now.

import { listArenas } from "./arena-list.js";
import { follow } from "./feed.js";
import { poll } from "./gateway.js";
import { watchAddress } from "./links.js";
import { add, displayName } from "./page.js";

const MAX_LINKS = 60;

/** @param {Element} parent */
export function showPlaying(parent) {
  /** @type {Map<string, Record<string, any>>} */
  const playing = new Map();
  /** @type {string[]} the arenas with a hosted match. The feed does not have those in which only bots play */
  let arenas = [];
  let shown = "";

  function show() {
    // The other arenas have lockstep matches, which cannot be watched.
    const players = [...playing.values()].filter(({ arena }) => !arena || arenas.some((name) => name.toLowerCase() === arena.toLowerCase()));
    const links = [
      ...arenas.map((arena) => [watchAddress("arena", arena), `Arena ${arena}`, ""]),
      ...players.map(({ player, map }) => [watchAddress("player", player), displayName(player), map ?? ""]),
    ];
    if (shown === (shown = JSON.stringify(links))) return;
    parent.replaceChildren();
    for (const [href, name, map] of links.slice(0, MAX_LINKS)) {
      const link = add(parent, "a", { class: "button", href }, name);
      if (map) add(link, "span", { class: "faint" }, map);
    }
    if (links.length === 0) add(parent, "p", { class: "faint" }, "Nobody is playing.");
    if (links.length > MAX_LINKS) add(parent, "p", { class: "faint" }, `And ${links.length - MAX_LINKS} more.`);
  }

  // The page's list of recordings already reports an outage.
  const outage = document.createElement("p");
  poll(outage, listArenas, (all) => {
    arenas = all.filter(({ canWatch }) => canWatch).map(({ name }) => name);
    show();
  });
  follow(outage, (message) => {
    if (message.type === "state") {
      playing.clear();
      for (const each of message.players) if (each.playing) playing.set(each.player, each);
    } else if (message.late) return;
    else if (["game_started", "level_started"].includes(message.type)) playing.set(message.player, message);
    else if (["game_ended", "player_left"].includes(message.type)) playing.delete(message.player);
    show();
  });
}
