// Signs in and out. The login itself is a cookie that no script can read.

import { ask } from "./gateway.js";
import { address, part } from "./page.js";

/** @typedef {{ user: string | null, role: string, notice: string | null }} Caller */

const base = address("");
const form = /** @type {HTMLFormElement} */ (part("sign-in"));
const password = /** @type {HTMLInputElement} */ (part("password"));

/** Where `?next=` leads, unless that is outside the gateway. */
function destination() {
  try {
    const next = new URL(new URLSearchParams(location.search).get("next") ?? "", base).href;
    return next.startsWith(base.href) ? next : base.href;
  } catch {
    return base.href;
  }
}

/** @param {Caller} caller */
function show({ user, role, notice }) {
  const who = user ? `Signed in as ${user}` : "Not signed in";
  part("who").textContent = `${who}. Your role is ${role}.`;
  part("notice").textContent = notice;
  part("notice").hidden = !notice;
  part("sign-out").hidden = !user;
  part("onward").textContent = user ? "Continue" : "Continue without signing in";
  form.hidden = Boolean(user);
  if (!user) part("username").focus();
}

/** @param {() => Promise<void>} action Its failure is shown on the page. */
async function attempt(action) {
  part("problem").textContent = "";
  part("submit").toggleAttribute("disabled", true);
  try {
    await action();
  } catch (error) {
    part("problem").textContent = /** @type {Error} */ (error).message;
  }
  part("submit").toggleAttribute("disabled", false);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const fields = new FormData(form);
  // An on-screen keyboard adds a space after a word that it completes.
  const body = { username: String(fields.get("username")).trim(), password: password.value };
  password.value = "";
  password.focus();
  attempt(async () => {
    await ask("api/v1/login", "POST", body);
    const caller = await ask("api/v1/me");
    if (!caller.user) throw new Error("The browser did not keep the login. Allow cookies for this site.");
    show(caller);
    location.assign(destination());
  });
});

part("sign-out").addEventListener("click", () => attempt(async () => show(await ask("api/v1/logout", "POST", {}))));
part("onward").setAttribute("href", destination());

attempt(async () => {
  try {
    show(await ask("api/v1/me"));
  } catch (error) {
    part("who").textContent = "It is not known whether you are signed in.";
    form.hidden = false;
    throw error;
  }
});
