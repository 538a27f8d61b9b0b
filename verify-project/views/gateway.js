// Asks the gateway, once or for as long as the page is seen.

import { address } from "./page.js";

/** The pause between one answer and the next question. */
const POLL_MS = 1000;
/** Longer than a write may wait for its device and then for the disk. */
const TIMEOUT_MS = 15_000;

/**
 * Throws an error whose message is the gateway's own sentence, if it gave one.
 *
 * @param {string} route
 * @param {object} [body]
 * @returns {Promise<any>}
 */
export async function ask(route, method = "GET", body) {
  let response, answer;
  try {
    response = await fetch(address(route), { method, body: JSON.stringify(body), signal: AbortSignal.timeout(TIMEOUT_MS) });
    answer = response.status === 204 ? {} : await response.json();
  } catch {
    throw new Error("The gateway does not answer. Check that it is running.");
  }
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

/**
 * Shows what `load` gives, and again whenever that changes. While it fails, `outage` says why, and
 * the style sheet marks what follows it as old.
 *
 * @template T
 * @param {Element} outage
 * @param {() => Promise<T>} load
 * @param {(answer: T) => void} show
 * @returns {() => Promise<void>} asks again at once
 */
export function watch(outage, load, show) {
  let [shown, turns, timer] = ["", 0, 0];
  async function refresh() {
    clearTimeout(timer);
    const turn = ++turns;
    const [result] = await Promise.allSettled([load()]);
    if (turn !== turns) return;
    if (!document.hidden) timer = setTimeout(refresh, POLL_MS);
    const sentence = result.status === "rejected" ? `${result.reason.message} This page keeps trying.` : "";
    if (outage.textContent !== sentence) outage.textContent = sentence;
    if (result.status === "rejected" || shown === JSON.stringify(result.value)) return;
    shown = JSON.stringify(result.value);
    show(result.value);
  }
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  refresh();
  return refresh;
}
