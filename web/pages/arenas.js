// /arena: every arena with a button to enter it, and a form to open a match. `?arena=` picks the arena that Enter joins.

import { listArenas, watchLink, watchers } from "./arena-list.js";
import { RULES, listGames } from "./games.js";
import { poll, request } from "./gateway.js";
import { add, address, byId } from "./page.js";
import { liveTable } from "./table.js";

const query = new URLSearchParams(location.search);
const [player, arena] = ["player", "arena"].map((id) => /** @type {HTMLInputElement} */ (byId(id)));
const [role, game, players, bots, rules] = ["role", "game", "players", "bots", "rules"].map((id) => /** @type {HTMLSelectElement} */ (byId(id)));
const table = liveTable(
  byId("arenas"),
  ["Arena", "Game?", "Rules?", "Seats", "State", "Seat!"],
  "No arena is open. When you open a match, other players see it here.",
);

/** @type {import("./games.js").Game[]} */
let games = [];
/** @type {import("./arena-list.js").Arena[]} */
let arenas = [];

/**
 * Replaces a list's options. The selected option stays selected if the new list has it.
 *
 * @param {HTMLSelectElement} select
 * @param {[string, string, boolean?][]} options each option's value, its text, and whether it is disabled
 */
function setOptions(select, options, chosen = select.value) {
  // Unchanged options are left alone, because replacing them would close the list while the user is choosing.
  if (select.dataset.options === String(options)) return;
  select.dataset.options = String(options);
  select.replaceChildren();
  for (const [value, text, disabled] of options) {
    add(select, "option", { value, ...(disabled && { disabled: "" }) }, text);
    if (value === chosen && !disabled) select.value = value;
  }
}

/**
 * Goes to a seat's page, if the player has given a name.
 *
 * @param {string} role
 * @param {string[]} place the arena, and perhaps the game
 */
function enter(role, place, search = "") {
  if (!player.reportValidity()) return;
  location.assign(address(`arena/${[role, player.value.trim(), ...place].map(encodeURIComponent).join("/")}${search}`));
}

/** @param {string | null} wanted */
const named = (wanted) => arenas.filter(({ name }) => name.toLowerCase() === wanted?.toLowerCase());

/**
 * @param {number} first
 * @param {number} last
 * @returns {[string, string][]}
 */
const numbers = (first, last) => Array.from({ length: last + 1 - first }, (_, at) => [`${first + at}`, `${first + at}`]);

function showForm() {
  const isHosted = role.value === "play";
  byId("about").textContent = isHosted ? "You play at once, and others drop in" : "The match starts when all players have joined";
  byId("open").textContent = isHosted ? "Play" : "Host";
  for (const field of document.querySelectorAll("[data-role]")) field.toggleAttribute("hidden", field.getAttribute("data-role") !== role.value);
  const isTaken = named(arena.value).some((each) => (isHosted ? each.role === "play" : each.hasHost));
  arena.setCustomValidity(isTaken ? "This arena is open already. Enter it from the list, or choose another name." : "");

  const wanted = game.value || (query.get("game") ?? "");
  setOptions(game, games.map(({ id, title, playable }) => [id, playable ? title : `${title} (no game data available)`, !playable]), wanted);
  const chosen = games.find(({ id }) => id === game.value);
  if (!chosen) return;
  setOptions(players, numbers(2, chosen.maxPlayers));
  setOptions(bots, numbers(0, chosen.maxPlayers - 1));
  setOptions(rules, chosen.rules.map((each) => [each, RULES[each]]));
}

function show() {
  const invited = named(query.get("arena"));
  const listed = [...invited, ...arenas.filter((each) => !invited.includes(each))];
  table(
    listed.map((each, at) => {
      const { name, role, game, rules, seats, state, action } = each;
      const button = { text: action, style: at === 0 ? "primary" : "", label: `${action}: ${name}`, press: () => enter(role, [name]) };
      return [`${role}/${name}`, name, game, rules, [seats, watchers(each)], state, [button, watchLink(each)]];
    }),
  );
  byId("failures").textContent = arenas.flatMap(({ problem }) => problem ?? []).join("\n");
  showForm();
}

let hasDefaultName = false;
async function load() {
  if (!hasDefaultName) {
    const { user } = await request("api/v1/me");
    // Only the default value is set, so that a name that the user has already typed is kept. Nobody is given a common name,
    // because the leaderboard would add up everybody's frags under it.
    player.defaultValue = user ?? "";
    hasDefaultName = true;
  }
  return Promise.all([listGames(), listArenas()]);
}

arena.defaultValue = query.get("arena") ?? arena.defaultValue;
poll(byId("outage"), load, (answers) => {
  [{ games }, arenas] = answers;
  show();
});
byId("join").addEventListener("submit", (event) => {
  event.preventDefault();
  const [first] = query.has("arena") ? named(query.get("arena")) : arenas;
  if (first) enter(first.role, [first.name]);
  else arena.focus();
});
byId("host").addEventListener("input", showForm);
byId("host").addEventListener("submit", (event) => {
  event.preventDefault();
  const ids = role.value === "play" ? ["bots", "frag-limit", "time-limit"] : ["players"];
  const given = ids.map((id) => [id, /** @type {HTMLInputElement} */ (byId(id)).value]).filter(([, value]) => Number(value) > 0);
  enter(role.value, [arena.value, game.value], `?${new URLSearchParams([...given, ["deathmatch", rules.value]])}`);
});
