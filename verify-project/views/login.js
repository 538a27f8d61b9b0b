// Signs in and out. The login itself is a cookie that no script can read.

/** @typedef {{ user: string | null, role: string, notice: string | null }} Caller */

const base = new URL("../", import.meta.url);

/** @param {string} id */
const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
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

/**
 * @param {string} route
 * @param {object} [body] Makes it a POST.
 * @returns {Promise<Caller>}
 */
async function ask(route, body) {
  const options = body && { method: "POST", body: JSON.stringify(body) };
  let response, answer;
  try {
    response = await fetch(new URL(`api/v1/${route}`, base), options);
    answer = await response.json();
  } catch {
    throw new Error("The gateway does not answer. Check that it is running, and try again.");
  }
  if (!response.ok) throw new Error(answer.detail);
  return answer;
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
    await ask("login", body);
    const caller = await ask("me");
    if (!caller.user) throw new Error("The browser did not keep the login. Allow cookies for this site.");
    show(caller);
    location.assign(destination());
  });
});

part("sign-out").addEventListener("click", () => attempt(async () => show(await ask("logout", {}))));
part("onward").setAttribute("href", destination());

attempt(async () => {
  try {
    show(await ask("me"));
  } catch (error) {
    part("who").textContent = "It is not known whether you are signed in.";
    form.hidden = false;
    throw error;
  }
});
