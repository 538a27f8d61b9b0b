// /status: the administrator's view of the gateway.

import { listArenas, watchLink, watchers } from "./arena-list.js";
import { confirmAction } from "./dialog.js";
import { showGameData } from "./game-data.js";
import { poll, request } from "./gateway.js";
import { watchAddress } from "./links.js";
import { add, byId, displayName } from "./page.js";
import { liveTable } from "./table.js";
import { browseTags } from "./tag-browser.js";
import { showUsers } from "./users.js";

/**
 * @typedef {object} Status
 * @property {{ name: string, user: string | null, game: string, health: number | null, paused: boolean, inLobby: boolean }[]} players
 * @property {import("./arena-list.js").Arena[]} arenas
 * @property {{ arena: string, player: string, reason: string, roundTripMs: number }[]} seats
 * @property {string | null} datagramAddress
 * @property {string} wadsFolder
 * @property {import("./game-data.js").Wad[]} wads
 * @property {import("./users.js").User[]} users
 * @property {Record<string, any>} system the value of each `[System]` tag, by the rest of its path
 */

const players = liveTable(byId("players"), ["Player", "User?", "Game", "Health", "State?", "Action!"], "Nobody is playing.");
const arenas = liveTable(byId("arenas"), ["Arena", "Game?", "Seats", "State"], "No arena is open.");
const seats = liveTable(byId("seats"), ["Player", "Arena?", "Round trip", "Transport"], "Nobody is in a hosted match.");
const links = liveTable(byId("links"), ["Link", "State", "Last error"], "No devices or plant services are configured.");

/** @returns {Promise<{ user: string | null, role: string, status?: Status }>} */
async function load() {
  const { user, role } = await request("api/v1/me");
  if (role !== "admin") return { user, role };
  const routes = ["status", "wads", "users", "tags?prefix=[System]"];
  const [status, { wads }, { users }, { tags }] = await Promise.all(routes.map((route) => request(`api/v1/${route}`)));
  const values = /** @type {import("./tag-browser.js").Tag[]} */ (tags).map(({ path, value }) => [path.slice("[System]".length), value]);
  return { user, role, status: { ...status, arenas: await listArenas(), wads, users, system: Object.fromEntries(values) } };
}

/** @param {string} name */
function endConnection(name) {
  const detail = "The game stops, and the player leaves any match. The player sees the reason, and can reload the page to play again.";
  confirmAction({ question: `End the connection of ${displayName(name)}?`, detail, verb: "End connection" }, async () => {
    await request(`api/v1/players/${encodeURIComponent(name)}`, "DELETE");
    refresh();
  });
}

/** @param {Status} status */
function showHealth({ system, players, arenas }) {
  const [isConnected, buffer] = [system["Historian/Connected"], system["Historian/BufferPercent"]];
  const lost = system["Historian/Dropped"] + system["Historian/Rejected"];
  byId("figures").replaceChildren();
  for (const [label, value, isAbnormal] of [
    ["Players online", players.length],
    ["Arenas open", arenas.length],
    ["Pages open", system.Pages],
    ["Project", system["Project/Ok"] ? "Running" : "Edit refused", !system["Project/Ok"]],
    ["History store", isConnected ? system["Historian/Store"] : "Unreachable", !isConnected],
    ["Historian backlog", system["Historian/Backlog"]],
    ["Buffer used", `${buffer ?? 0} %${buffer >= 80 ? ", high" : ""}`, buffer >= 80],
    ["Samples lost", lost, lost > 0],
  ]) {
    const figure = add(byId("figures"), "div", isAbnormal ? { class: "abnormal" } : {});
    add(figure, "dt", {}, label);
    add(figure, "dd", {}, String(value ?? "–"));
  }
  byId("faults").replaceChildren();
  for (const { problem } of arenas) {
    if (problem) add(byId("faults"), "p", { class: "problem" }, `Arena ${problem}`);
  }
  for (const source of ["Project", "Historian"]) {
    const error = system[`${source}/LastError`];
    if (error) add(byId("faults"), "p", { class: "problem" }, `${source}, last error: ${error}`);
  }
}

/** @param {Status["system"]} system */
function showLinks(system) {
  const names = Object.keys(system).flatMap((path) => /^Links\/(.+)\/State$/.exec(path)?.[1] ?? []);
  /** @param {string} name a link that is down comes first, and one that is switched off last */
  const rank = (name) => (system[`Links/${name}/State`] === "off" ? 2 : Number(Boolean(system[`Links/${name}/Connected`])));
  names.sort((one, other) => rank(one) - rank(other));
  links(
    names.map((name) => {
      const [state, isUp, error] = ["State", "Connected", "LastError"].map((tag) => system[`Links/${name}/${tag}`]);
      return [name, name, { text: state, style: isUp ? "state on" : state === "off" ? "state" : "warning" }, error || "None"];
    }),
  );
}

/** @param {Status} status */
function show(status) {
  showHealth(status);
  showLinks(status.system);
  players(
    status.players.map(({ name, user, game, health, paused, inLobby }) => [
      name,
      { text: displayName(name), label: `Watch ${displayName(name)}`, href: watchAddress("player", name) },
      user ?? "Not signed in",
      game,
      { text: String(health ?? "–"), style: "value" },
      inLobby ? "In a lobby" : paused ? "Paused" : "Playing",
      { text: "End", label: `End the connection of ${displayName(name)}`, press: () => endConnection(name) },
    ]),
  );
  arenas(status.arenas.map((each) => [`${each.role}/${each.name}`, { ...watchLink(each), text: each.name, style: "" }, each.game, [each.seats, watchers(each)], each.state]));
  seats(
    status.seats.map(({ arena, player, reason, roundTripMs }) => [
      `${arena}/${player}`,
      displayName(player),
      arena,
      { text: `${roundTripMs} ms`, style: "value" },
      reason ? `WebSocket: ${reason}` : "UDP",
    ]),
  );
  byId("datagram-address").textContent = status.datagramAddress ? `UDP at ${status.datagramAddress}` : "UDP is off";
  byId("folder").textContent = status.wadsFolder;
  showGameData(status.wads);
  showUsers(status.users, refresh);
}

const refreshTags = browseTags(() => !byId("status").hidden);
const refresh = poll(byId("outage"), load, ({ user, role, status }) => {
  const wasShown = !byId("status").hidden;
  byId("loading").hidden = true;
  byId("locked").hidden = Boolean(status);
  byId("status").hidden = !status;
  byId("who").textContent = `${user ? `You are signed in as ${user}` : "You are not signed in"}, and your role is ${role}.`;
  if (status) show(status);
  if (wasShown === Boolean(status)) return;
  refreshTags();
  // The browser could not scroll to a section that was hidden.
  document.getElementById(location.hash.slice(1))?.scrollIntoView();
});
