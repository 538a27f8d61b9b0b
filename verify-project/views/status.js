// /status: the administrator's view of the gateway.

import { confirmAction } from "./dialog.js";
import { ask, watch } from "./gateway.js";
import { add, part } from "./page.js";
import { hostCell, liveTable } from "./table.js";
import { browseTags } from "./tag-browser.js";

/**
 * @typedef {object} Status
 * @property {{ name: string, user: string | null, game: string, health: number | null, paused: boolean, inLobby: boolean }[]} players
 * @property {{ arena: string, server: boolean, peers: number }[]} arenas
 * @property {string} wadsFolder
 * @property {import("./wads.js").Wad[]} wads
 * @property {Record<string, any>} system the value of each `[System]` tag, by the rest of its path
 */

const players = liveTable(part("players"), ["Player", "User?", "Game", "Health", "State?", "Action!"], "Nobody is playing.");
const arenas = liveTable(part("arenas"), ["Arena", "Host", "Players"], "No arena is open.");
const links = liveTable(part("links"), ["Link", "State", "Last error"], "The gateway has no links.");
const wads = liveTable(part("wads"), ["File", "What it is", "Size?"], "The wads folder is empty.");

/** @returns {Promise<{ user: string | null, role: string, status?: Status }>} */
async function load() {
  const { user, role } = await ask("api/v1/me");
  if (role !== "admin") return { user, role };
  const [status, { wads }, { tags }] = await Promise.all(["status", "wads", "tags?prefix=[System]"].map((route) => ask(`api/v1/${route}`)));
  const values = /** @type {import("./tag-browser.js").Tag[]} */ (tags).map(({ path, value }) => [path.slice("[System]".length), value]);
  return { user, role, status: { ...status, wads, system: Object.fromEntries(values) } };
}

/** @param {string} name */
function endConnection(name) {
  const detail = "The game stops and the page loses its seat in any arena. The player is told why, and can reload to play again.";
  confirmAction({ question: `End the connection of ${name}?`, detail, verb: "End connection" }, async () => {
    await ask(`api/v1/players/${encodeURIComponent(name)}`, "DELETE");
    refresh();
  });
}

/** @param {Status} status */
function showHealth({ system, players, arenas }) {
  const [isLinked, buffer] = [system["Historian/Connected"], system["Historian/BufferPercent"]];
  const lost = system["Historian/Dropped"] + system["Historian/Rejected"];
  part("figures").replaceChildren();
  for (const [label, value, isAbnormal] of [
    ["Players online", players.length],
    ["Arenas open", arenas.length],
    ["Pages open", system.Pages],
    ["Project", system["Project/Ok"] ? "In force" : "Edit refused", !system["Project/Ok"]],
    ["History store", isLinked ? system["Historian/Store"] : "Away", !isLinked],
    ["Historian backlog", system["Historian/Backlog"]],
    ["Buffer used", `${buffer ?? 0} %${buffer >= 80 ? ", high" : ""}`, buffer >= 80],
    ["Samples lost", lost, lost > 0],
  ]) {
    const figure = add(part("figures"), "div", isAbnormal ? { class: "abnormal" } : {});
    add(figure, "dt", {}, label);
    add(figure, "dd", {}, String(value ?? "–"));
  }
  part("faults").replaceChildren();
  for (const source of ["Project", "Historian"]) {
    const error = system[`${source}/LastError`];
    if (error) add(part("faults"), "p", { class: "problem" }, `${source}, last error: ${error}`);
  }
}

/** @param {Status["system"]} system */
function showLinks(system) {
  const names = Object.keys(system).flatMap((path) => /^Links\/(.+)\/State$/.exec(path)?.[1] ?? []);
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
      name,
      user ?? "Not signed in",
      game,
      { text: String(health ?? "–"), style: "value" },
      inLobby ? "In a lobby" : paused ? "Paused" : "Playing",
      { text: "End", label: `End the connection of ${name}`, press: () => endConnection(name) },
    ]),
  );
  arenas(
    status.arenas.map(({ arena, server, peers }) => [
      arena,
      arena,
      hostCell(server),
      String(peers),
    ]),
  );
  part("folder").textContent = status.wadsFolder;
  wads(
    status.wads.map(({ name, bundled, description, problem, size }) => [
      `${bundled} ${name}`,
      name,
      problem ? { text: problem, style: "warning" } : `${description}${bundled ? ", built in" : ""}`,
      size < 2 ** 20 ? `${Math.ceil(size / 1024)}\u00a0KiB` : `${(size / 2 ** 20).toFixed(1)}\u00a0MiB`,
    ]),
  );
}

const refreshTags = browseTags(() => !part("status").hidden);
const refresh = watch(part("outage"), load, ({ user, role, status }) => {
  const wasShown = !part("status").hidden;
  part("loading").hidden = true;
  part("locked").hidden = Boolean(status);
  part("status").hidden = !status;
  part("who").textContent = `${user ? `You are signed in as ${user}` : "You are not signed in"}, and your role is ${role}.`;
  if (status) show(status);
  if (wasShown !== Boolean(status)) refreshTags();
});
