// /arena: the open arenas with a link for joining each, and a form to host one.

import { RULES, listGames } from "./games.js";
import { ask, watch } from "./gateway.js";
import { add, address, invitation, part } from "./page.js";
import { hostCell, liveTable } from "./table.js";

const [player, arena] = ["player", "arena"].map((id) => /** @type {HTMLInputElement} */ (part(id)));
const [game, players, rules] = ["game", "players", "rules"].map((id) => /** @type {HTMLSelectElement} */ (part(id)));
const table = liveTable(
  part("arenas"),
  ["Arena", "Host", "Players", "Link for another panel?", "Seat!"],
  "No arena is open. Host a match, and it appears here for the others.",
);

/** @type {import("./games.js").Game[]} */
let games = [];
/** @type {{ arena: string, server: boolean, peers: number }[]} */
let arenas = [];

/**
 * Replaces a list's options, and keeps the choice if it is still there.
 *
 * @param {HTMLSelectElement} select
 * @param {[string, string, boolean?][]} options each is a value, its text and whether it is disabled
 */
function offer(select, options, chosen = select.value) {
  // Replacing them would close the list under the hand of somebody who is choosing.
  if (select.dataset.offered === String(options)) return;
  select.dataset.offered = String(options);
  select.replaceChildren();
  for (const [value, text, disabled] of options) {
    add(select, "option", { value, ...(disabled && { disabled: "" }) }, text);
    if (value === chosen && !disabled) select.value = value;
  }
}

function show() {
  const name = player.validity.valid ? player.value.trim() : undefined;
  table(
    arenas.map(({ arena, server, peers }) => [
      arena,
      arena,
      hostCell(server),
      String(peers),
      { text: invitation(arena), style: "link" },
      { text: "Join", style: "button", href: invitation(arena, name), label: `Join ${arena}` },
    ]),
  );
  const isTaken = arenas.some((open) => open.server && open.arena.toLowerCase() === arena.value.toLowerCase());
  arena.setCustomValidity(isTaken ? "This arena has a host; join it, or choose another name." : "");

  const wanted = game.value || (new URLSearchParams(location.search).get("game") ?? "");
  offer(game, games.map(({ id, title, playable }) => [id, playable ? title : `${title} (no data for you)`, !playable]), wanted);
  const chosen = games.find(({ id }) => id === game.value);
  if (!chosen) return;
  offer(players, Array.from({ length: chosen.maxPlayers - 1 }, (_, at) => [`${at + 2}`, `${at + 2}`]));
  offer(rules, chosen.rules.map((each) => [each, RULES[each]]));
}

let isNamed = false;
async function load() {
  if (!isNamed) {
    const { user } = await ask("api/v1/me");
    // The default, so that a name that has been typed meanwhile stays.
    player.defaultValue = user ?? player.defaultValue;
    isNamed = true;
  }
  return Promise.all([listGames(), ask("system/doom-relay/")]);
}

watch(part("outage"), load, (answers) => {
  [{ games }, { arenas }] = answers;
  show();
});
part("host").addEventListener("input", show);
part("host").addEventListener("submit", (event) => {
  event.preventDefault();
  const route = [player.value.trim(), arena.value, game.value].map(encodeURIComponent).join("/");
  location.assign(address(`arena/host/${route}?players=${players.value}&deathmatch=${rules.value}`));
});
