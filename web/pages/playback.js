// The viewer's controls for a recording: play, pause, speed, the seek bar, the list of moments and the actions.

import { request } from "./gateway.js";
import { raceAddress } from "./links.js";
import { add, address, byId, setTitle } from "./page.js";
import { confirmDelete, dateAndTime, downloadRecording, playersOf, recordingRoute } from "./recording.js";
import { SYMBOLS, SeekBar } from "./seek-bar.js";
import { TICS_PER_SECOND, duration, listMoments, readAlarms, timeAt } from "./timeline.js";

/** @typedef {import("./timeline.js").Timeline} Timeline */
/** @typedef {import("./timeline.js").Moment} Moment */

/** Playback starts this long before a moment, so that its cause is seen. */
export const LEAD_IN_TICS = 2 * TICS_PER_SECOND;
/** How often the marks of a game that is still being played are read again. */
const REFRESH_MS = 3000;
const MOMENTS_PER_PAGE = 100;

/** @param {string} text */
const showProblem = (text) => (byId("problem").textContent = text);

/**
 * Shows the recording's title and its buttons.
 *
 * @param {Timeline} timeline
 */
export function showActions(timeline) {
  const { arena, map, missing, canDelete, startedAt } = timeline;
  setTitle(`${arena ? `Arena ${arena}` : playersOf(timeline)}${map ? `, ${map}` : ""}`);
  byId("actions").hidden = false;
  byId("started").textContent = dateAndTime(startedAt);
  for (const format of /** @type {const} */ (["tfr", "lmp"])) {
    byId(format).onclick = () => downloadRecording(timeline, format).then(() => showProblem(""), (error) => showProblem(error.message));
  }
  byId("lmp").hidden = Boolean(arena || missing);
  byId("race").hidden = Boolean(missing || !map);
  byId("delete").hidden = !canDelete;
  byId("delete").onclick = () => confirmDelete(timeline, () => location.assign(address("recordings")));
}

/**
 * @param {Moment[]} moments
 * @param {(moment: Moment) => void} onMoment
 * @param {number} rows how many to show
 */
function showMoments(moments, onMoment, rows) {
  const list = byId("moments");
  while (list.children.length > moments.length) list.lastElementChild?.remove();
  moments.slice(0, rows).forEach((moment, at) => {
    const button = /** @type {HTMLElement} */ (list.children[at]?.firstElementChild ?? add(add(list, "li"), "button", { type: "button" }));
    button.onclick = () => onMoment(moment);
    const text = `${duration(moment.tic)} ${moment.text}`;
    if (button.lastChild?.textContent === text) return;
    button.replaceChildren();
    add(button, "span", { class: moment.kind, "aria-hidden": "true" }, SYMBOLS[moment.kind]);
    button.append(text);
  });
  byId("more").hidden = moments.length <= rows;
  byId("more").onclick = () => showMoments(moments, onMoment, rows + MOMENTS_PER_PAGE);
}

/**
 * Connects the controls to a game element that plays this recording.
 *
 * @param {any} game
 * @param {Timeline} timeline
 */
export function controlPlayback(game, timeline) {
  /** The tic that was last asked for. It is shown until the game has got there. */
  let wanted = Math.max(0, game.state.seek);
  const length = () => Math.max(game.output.tics, timeline.tics);
  const isAtEnd = () => bar.tic >= length() && !game.output.live;

  /** @param {number} tic */
  function seek(tic) {
    wanted = Math.max(0, Math.min(tic, length()));
    game.state = { seek: wanted, running: true };
    show();
  }
  /** @param {Moment} moment */
  function goTo({ tic, player }) {
    if (player && timeline.arena) game.set("state.view", player);
    seek(tic - LEAD_IN_TICS);
    game.set("state.paused", false);
  }
  function togglePlay() {
    const shouldPlay = isAtEnd() || game.state.paused;
    if (isAtEnd()) seek(0);
    game.set("state.paused", !shouldPlay);
  }
  function showPosition() {
    setText("position", `${duration(bar.tic)} / ${duration(length())}`);
    setText("clock", dateAndTime(timeAt(timeline, bar.tic)));
  }
  function show() {
    const { output, state } = game;
    bar.show(output.seeking || state.seek >= 0 || !["running", "paused"].includes(output.state) ? wanted : (wanted = output.tic), length());
    showPosition();
    setText("play", isAtEnd() ? "Replay" : state.paused ? "Play" : "Pause");
    byId("play").toggleAttribute("disabled", output.pauseReason !== "");
    // The ghost to race is that of the level and the player on the screen.
    const map = timeline.marks.findLast(({ kind, tic }) => kind === "level" && tic <= bar.tic)?.map ?? timeline.map;
    const player = timeline.arena && output.player ? `/${output.player}` : "";
    byId("race").setAttribute("href", raceAddress({ ...timeline, map }, `recording:${timeline.id}${player}`));
  }
  const bar = new SeekBar(seek, showPosition, goTo);

  /** @type {import("./timeline.js").Alarm[]} */
  let alarms = [];
  function showMarks() {
    const moments = listMoments(timeline, alarms);
    bar.setMoments(moments);
    showMoments(moments, goTo, Math.max(MOMENTS_PER_PAGE, byId("moments").children.length));
  }
  async function refreshMarks() {
    let shouldRepeat;
    try {
      if (timeline.live) showActions((timeline = await request(`${recordingRoute(timeline.id)}/timeline`)));
      const journal = await readAlarms(timeline);
      alarms = journal.alarms;
      setText("alarms-note", journal.isComplete ? "" : "Some alarms of this period are not marked.");
      shouldRepeat = timeline.live;
    } catch (error) {
      const { message, cause } = /** @type {Error} */ (error);
      setText("alarms-note", `Alarms may be missing. ${message}`);
      shouldRepeat = !cause;
    }
    showMarks();
    if (shouldRepeat) setTimeout(refreshMarks, REFRESH_MS);
  }

  for (const id of ["transport", "timeline"]) byId(id).hidden = false;
  byId("play").addEventListener("click", togglePlay);
  // After a click on a moment, Space should pause, and not go to that moment again.
  for (const id of ["marks", "moments"]) byId(id).addEventListener("click", ({ detail }) => detail > 0 && byId("seek").focus({ preventScroll: true }));
  const speed = /** @type {HTMLSelectElement} */ (byId("speed"));
  speed.addEventListener("change", () => game.set("state.speed", Number(speed.value)));
  document.addEventListener("keydown", (event) => {
    const isForPage = [document.body, game, byId("seek")].includes(event.target) && !(event.altKey || event.ctrlKey || event.metaKey);
    const step = { ArrowLeft: -5, ArrowRight: 5 }[event.key];
    // The element's own buttons keep their keys, and the seek bar has handled its arrows.
    const isTaken = event.defaultPrevented || /** @type {Element} */ (event.composedPath()[0]).matches("button, input:not(#seek)");
    if (!isForPage || isTaken || !(step || event.key === " ")) return;
    event.preventDefault();
    if (step) seek(bar.tic + step * TICS_PER_SECOND);
    else togglePlay();
  });
  game.addEventListener("propchange", show);
  show();
  showMarks();
  refreshMarks();
}

/**
 * Writes a text only if it differs, because most updates change nothing.
 *
 * @param {string} id
 * @param {string} text
 */
function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}
