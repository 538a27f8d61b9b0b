// /watch/<player|arena|recording>/<name>: the viewer. It starts without a click.

import { request, useToken } from "./gateway.js";
import { watchAddress } from "./links.js";
import { add, address, byId, displayName, routeParts, setTitle } from "./page.js";
import { LEAD_IN_TICS, controlPlayback, showActions } from "./playback.js";
import { dateAndTime, recordingRoute } from "./recording.js";
import { makeGame } from "./station.js";
import { startOfRun, ticAt } from "./timeline.js";

/** The wait before a request that got no answer is repeated, and before a live view that has stopped is started again. */
const RETRY_MS = 3000;
/** The last moment that a `Date` can hold. */
const MAX_TIME = 8.64e15;

const query = new URLSearchParams(location.search);
// A widget that has a token passes it on as /embed takes it, after the #.
// The history's entry keeps it, so that a wall screen can be reloaded.
/** @type {string | undefined} */
const token = new URLSearchParams(location.hash.slice(1)).get("token") ?? history.state?.token;
const isWall = query.has("wall");

/**
 * Shows why there is nothing to watch, in place of the game.
 *
 * @param {Error} error
 */
function showRefusal({ message, cause }) {
  const panel = add(byId("screen"), "section", { class: "panel locked" });
  add(panel, "h2", {}, "Nothing to watch");
  add(panel, "p", { role: "alert" }, message.replaceAll("`", ""));
  const actions = add(panel, "div", { class: "actions" });
  const login = address(`login?${new URLSearchParams({ next: location.pathname + location.search })}`);
  if (["forbidden", "unknown_token"].includes(String(cause))) add(actions, "a", { class: "button primary", href: login.href }, "Sign in");
  add(actions, "a", { class: "button", href: address("recordings").href }, "All recordings");
}

/** @param {string} route is requested until the gateway answers */
async function requestUntilAnswered(route) {
  for (;;) {
    const [result] = await Promise.allSettled([request(route)]);
    const isAnswered = result.status === "fulfilled" || result.reason.cause;
    byId("problem").textContent = isAnswered ? "" : `${result.reason.message} This page keeps trying.`;
    if (result.status === "fulfilled") return result.value;
    if (isAnswered) throw result.reason;
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

/**
 * @param {string} name a parameter of the address, which has to be a whole number if it is there
 * @param {string} meaning
 */
function numberInQuery(name, meaning) {
  const text = query.get(name);
  if (text === null) return undefined;
  if (!/^\d+$/.test(text) || Number(text) > MAX_TIME) throw new Error(`"${text}" is not a valid ${name}. Give ${meaning}.`);
  return Number(text);
}

/**
 * Keeps the buttons that choose whose view is shown up to date.
 *
 * @param {any} game
 * @param {string} automatic the name of the choice that leaves it to the game element
 */
function offerViews(game, automatic) {
  let shown = "";
  game.addEventListener("propchange", () => {
    const [{ players, player }, { view }] = [game.output, game.state];
    if (shown === (shown = JSON.stringify([players, player, view]))) return;
    byId("views").hidden = players.length < 2;
    byId("in-view").textContent = displayName(player);
    const [row, choices] = [byId("players"), ["", ...players]];
    while (row.children.length > choices.length) row.lastElementChild?.remove();
    choices.forEach((choice, at) => {
      const button = /** @type {HTMLElement} */ (row.children[at] ?? add(row, "button", { type: "button" }));
      button.textContent = choice ? displayName(choice) : automatic;
      button.ariaPressed = String(choice.toLowerCase() === view.toLowerCase());
      button.onclick = () => game.set("state.view", choice);
    });
  });
}

/**
 * Adds the game element.
 *
 * @param {string} kind
 * @param {string} name
 * @param {number} seek the tic to start at, or -1
 */
async function addGame(kind, name, seek = -1) {
  await customElements.whenDefined("tagfrag-game");
  const game = /** @type {any} */ (makeGame({ watch: `${kind}:${name}`, "auto-start": "", "show-hud": String(!isWall), ...(token && { token }) }, ["player"]));
  byId("screen").append(game);
  game.state = { seek, view: query.get("view") ?? "" };
  offerViews(game, kind === "player" ? `Follow ${displayName(name)}` : "Follow the action");
  return game;
}

/**
 * @param {string} kind
 * @param {string} name
 */
async function watchLive(kind, name) {
  const title = kind === "arena" ? `Watching arena ${name}` : `Watching ${displayName(name)}`;
  setTitle(title);
  const game = await addGame(kind, name);
  byId("live").hidden = false;
  byId("earlier").setAttribute("href", address(`recordings?${new URLSearchParams({ [kind]: name })}`).href);
  game.addEventListener("propchange", (/** @type {CustomEvent} */ { detail }) => {
    const { recording } = game.output;
    if (detail.path === "config.watch") setTitle(detail.value ? title : "You have the controls");
    byId("from-start").hidden = !recording;
    if (recording) byId("from-start").setAttribute("href", watchAddress("recording", recording));
  });
  // Nobody is at a wall screen to press the restart button. A watcher who has taken the controls is left alone.
  setInterval(() => game.config.watch && ["error", "exited"].includes(game.output.state) && game.set("state.running", true), RETRY_MS);
}

/**
 * @param {string} id
 * @param {number | undefined} time
 */
async function watchRecording(id, time) {
  const tic = numberInQuery("tic", "the number of tics since the recording began");
  const timeline = await requestUntilAnswered(`${recordingRoute(id)}/timeline`);
  showActions(timeline);
  if (timeline.missing) throw new Error(timeline.missing);
  const moment = Math.min(tic ?? (time === undefined ? startOfRun(timeline, query.get("level"), Number(query.get("tics"))) : ticAt(timeline, time)), timeline.tics);
  controlPlayback(await addGame("recording", id, moment > LEAD_IN_TICS ? moment - LEAD_IN_TICS : -1), timeline);
}

/**
 * Finds the recording that has a player at `time`, and plays it from there.
 *
 * @param {string} name
 * @param {number} time
 */
async function watchMoment(name, time) {
  const { recordings } = await requestUntilAnswered(`api/v1/recordings?${new URLSearchParams({ player: name, at: String(time) })}`);
  if (recordings.length === 0) {
    throw new Error(`There is no recording of ${displayName(name)} at ${dateAndTime(time)}. No game was recorded then, it has been deleted, or you may not see it.`);
  }
  query.set("view", name);
  history.replaceState(history.state, "", watchAddress("recording", recordings[0].id, Object.fromEntries(query)));
  await watchRecording(recordings[0].id, time);
}

/** @param {string[]} route */
async function watch([, kind, name]) {
  if (!["player", "arena", "recording"].includes(kind)) {
    throw new Error(`"${kind}" cannot be watched. The address must start with /watch/player/, /watch/arena/ or /watch/recording/.`);
  }
  const time = numberInQuery("time", "milliseconds since 1970, such as 1767225600000");
  if (kind === "recording") await watchRecording(name, time);
  else if (time === undefined) await watchLive(kind, name);
  else if (kind === "player") await watchMoment(name, time);
  else throw new Error("An arena is only watched live. To replay a moment, put one of its players in the address.");
}

if (token) {
  useToken(token);
  history.replaceState({ token }, "", location.pathname + location.search);
}
document.body.classList.toggle("wall", isWall);
watch(routeParts()).catch(showRefusal);
