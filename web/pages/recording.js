// What the list and the viewer both do with a recording: name it, download it and delete it.

import { confirmAction } from "./dialog.js";
import { download, request } from "./gateway.js";
import { displayName } from "./page.js";

/**
 * @typedef {object} Recording
 * @property {string} id
 * @property {string} game
 * @property {string} map the first map
 * @property {string[]} players
 * @property {number} startedAt
 * @property {number | null} endedAt
 * @property {number} tics
 * @property {boolean} live
 * @property {string | null} arena
 * @property {number} skill
 * @property {string} iwad
 * @property {string[]} pwads
 * @property {boolean} canDelete
 * @property {string | null} missing a sentence that names a file which the gateway no longer has
 */

/** @param {string} id */
export const recordingRoute = (id) => `api/v1/recordings/${encodeURIComponent(id)}`;

/** @param {number} time */
export const dateAndTime = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** @param {Recording} recording */
export const playersOf = ({ players }) => players.map(displayName).join(", ") || "No player";

/**
 * @param {Recording} recording
 * @param {"tfr" | "lmp"} format TagFrag's own file, or a demo for Chocolate Doom
 */
export function downloadRecording({ id, game, map }, format) {
  return download(recordingRoute(id) + (format === "lmp" ? "/demo.lmp" : ""), `${[game, map, id].filter(Boolean).join("-")}.${format}`);
}

/**
 * Asks whether to delete a recording, and deletes it.
 *
 * @param {Recording} recording
 * @param {() => void} onDeleted
 */
export function confirmDelete(recording, onDeleted) {
  const detail = `${playersOf(recording)}, ${dateAndTime(recording.startedAt)}. This cannot be undone. Its times leave the leaderboard too.`;
  confirmAction({ question: "Delete this recording?", detail, verb: "Delete" }, async () => {
    await request(recordingRoute(recording.id), "DELETE");
    onDeleted();
  });
}
