// /recordings: the games that are being played, and the recordings. The query accepts `player`, `arena` and `game`.

import { poll, request } from "./gateway.js";
import { watchAddress } from "./links.js";
import { add, byId } from "./page.js";
import { showPlaying } from "./playing.js";
import { confirmDelete, dateAndTime, downloadRecording, playersOf } from "./recording.js";
import { GAMES } from "./station.js";
import { liveTable } from "./table.js";
import { duration } from "./timeline.js";

const ROWS_PER_PAGE = 25;

const filters = ["player", "arena", "game"].map((id) => /** @type {HTMLInputElement} */ (byId(id)));
const table = liveTable(byId("recordings"), ["Players", "Started", "Game", "Length", "Action!"], "No recordings. Each game that is played here gets one.");
/** @type {string[]} the `before` of each page that was turned to, up to the one that is shown */
let cursors = [];
/** @type {string | null} */
let next = null;

const chosen = () => new URLSearchParams(filters.map(({ id, value }) => [id, value.trim()]).filter(([, value]) => value));

/** @param {string} text */
const showProblem = (text) => (byId("problem").textContent = text);

/**
 * @param {import("./recording.js").Recording} recording
 * @returns {[string, ...import("./table.js").Cell[]]}
 */
function row(recording) {
  const { id, game, map, arena, startedAt, tics, live, missing, canDelete } = recording;
  const name = `${playersOf(recording)}, ${dateAndTime(startedAt)}`;
  const save = () => downloadRecording(recording, "tfr").then(() => showProblem(""), (error) => showProblem(error.message));
  return [
    id,
    [{ text: playersOf(recording), style: "value" }, missing ? { text: missing, style: "warning" } : null],
    dateAndTime(startedAt),
    [[GAMES[game]?.title ?? game, map].filter(Boolean).join(", "), arena ? { text: `Arena ${arena}`, style: "faint below" } : null],
    live ? { text: `${duration(tics)}, live`, style: "state on" } : duration(tics),
    [
      !missing && { text: "Watch", style: "button primary", label: `Watch ${name}`, href: watchAddress("recording", id) },
      { text: "Download", label: `Download ${name}`, press: save },
      canDelete && { text: "Delete", label: `Delete ${name}`, press: () => confirmDelete(recording, refresh) },
    ],
  ];
}

async function load() {
  const query = new URLSearchParams([...chosen(), ["limit", `${ROWS_PER_PAGE}`], ...cursors.slice(-1).map((cursor) => ["before", cursor])]);
  const page = cursors.length;
  for (;;) {
    const answer = await request(`api/v1/recordings?${query}`);
    // A page is empty if this user may see none of its recordings, although older ones may follow.
    if (answer.recordings.length > 0 || !answer.next) return { ...answer, page };
    query.set("before", answer.next);
  }
}

/** @param {string[]} pages */
function turnTo(pages) {
  [cursors, next] = [pages, null];
  refresh();
}

for (const [value, { title }] of Object.entries(GAMES)) add(byId("game"), "option", { value }, title);
for (const filter of filters) filter.value = new URLSearchParams(location.search).get(filter.id) ?? "";
const refresh = poll(byId("outage"), load, (answer) => {
  table(answer.recordings.map(row));
  next = answer.next;
  byId("newer").toggleAttribute("disabled", answer.page === 0);
  byId("older").toggleAttribute("disabled", !next);
});
byId("newer").addEventListener("click", () => turnTo(cursors.slice(0, -1)));
byId("older").addEventListener("click", () => next && turnTo([...cursors, next]));
byId("filters").addEventListener("input", () => {
  history.replaceState(null, "", `?${chosen()}`);
  cursors = [];
  refresh();
});
showPlaying(byId("playing"));
