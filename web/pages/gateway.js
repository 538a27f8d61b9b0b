// Sends HTTP requests to the gateway, once or repeatedly while the page is visible.

import { address } from "./page.js";

/** The time between one response and the next request. */
const POLL_MS = 1000;
/** The timeout of a request. It is longer than a write may wait for its device and then for the disk. */
const TIMEOUT_MS = 15_000;
const NO_ANSWER = "The gateway does not answer. Check that it is running.";

/** @type {Record<string, string>} */
const headers = {};

/** @param {string} token is sent with every later request, in place of the browser's sign-in */
export function useToken(token) {
  headers.Authorization = `Bearer ${token}`;
}

/**
 * Sends one request and returns its JSON. On failure, throws an error with the gateway's own message, and with its
 * error code as the `cause`. If the gateway did not answer, there is no `cause`.
 *
 * @param {string} route
 * @param {object} [body] a file is sent as it is, with no timeout, and anything else as JSON
 * @returns {Promise<any>}
 */
export async function request(route, method = "GET", body) {
  const options = body instanceof Blob ? { body } : { body: JSON.stringify(body), signal: AbortSignal.timeout(TIMEOUT_MS) };
  let response, answer;
  try {
    response = await fetch(address(route), { method, headers, ...options });
    answer = response.status === 204 ? {} : await response.json();
  } catch {
    const doubt = ["GET", "POST"].includes(method) ? "" : " The change may have been made all the same.";
    throw new Error(NO_ANSWER + doubt);
  }
  if (!response.ok) throw new Error(answer.detail, { cause: answer.code });
  return answer;
}

/**
 * Saves a response as a file. A plain link could neither send a token nor show the reason for a refusal.
 *
 * @param {string} route
 * @param {string} name
 */
export async function download(route, name) {
  let response, body;
  try {
    response = await fetch(address(route), { headers });
    body = await (response.ok ? response.blob() : response.json());
  } catch {
    throw new Error(NO_ANSWER);
  }
  if (!response.ok) throw new Error(body.detail, { cause: body.code });
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(body), download: name });
  link.click();
  URL.revokeObjectURL(link.href);
}

/**
 * Calls `load` repeatedly, and passes its result to `show` whenever the result changes. While `load` fails,
 * the `outage` element shows the reason, and the style sheet greys out the elements after it.
 *
 * @template T
 * @param {Element} outage
 * @param {() => Promise<T>} load
 * @param {(answer: T) => void} show
 * @returns {() => Promise<void>} a function that polls again at once
 */
export function poll(outage, load, show) {
  let [shown, latestRequest, timer] = ["", 0, 0];
  async function refresh() {
    clearTimeout(timer);
    const thisRequest = ++latestRequest;
    const [result] = await Promise.allSettled([load()]);
    if (thisRequest !== latestRequest) return;
    if (!document.hidden) timer = setTimeout(refresh, POLL_MS);
    const text = result.status === "rejected" ? `${result.reason.message} This page keeps trying.` : "";
    if (outage.textContent !== text) outage.textContent = text;
    if (result.status === "rejected" || shown === JSON.stringify(result.value)) return;
    shown = JSON.stringify(result.value);
    show(result.value);
  }
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  refresh();
  return refresh;
}
