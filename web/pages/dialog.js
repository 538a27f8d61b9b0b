// The dialog that confirms an action. If the action fails, the dialog stays open and shows the reason.

import { byId } from "./page.js";

const MARKUP = `
  <dialog class="panel" aria-labelledby="question">
    <form class="stack">
      <h2 id="question">Confirm</h2>
      <p id="detail"></p>
      <div id="field" class="stack"></div>
      <p id="sending" class="note" role="status" hidden>Sent. Waiting for the answer…</p>
      <p id="refusal" class="problem" role="alert"></p>
      <div class="actions">
        <button id="cancel" type="button">Cancel</button>
        <button id="confirm" class="primary" type="submit">Confirm</button>
      </div>
    </form>
  </dialog>`;

document.body.insertAdjacentHTML("beforeend", MARKUP);
const dialog = /** @type {HTMLDialogElement} */ (document.querySelector("dialog"));
let isBusy = false;

/**
 * A request that has been sent cannot be taken back, so until its answer the dialog offers no way to cancel.
 *
 * @param {boolean} busy
 */
function setBusy(busy) {
  isBusy = busy;
  for (const id of ["cancel", "confirm"]) byId(id).toggleAttribute("disabled", busy);
  byId("sending").hidden = !busy;
}

byId("cancel").addEventListener("click", () => dialog.close());
dialog.addEventListener("cancel", (event) => isBusy && event.preventDefault());
// Browsers let a second Escape close the dialog despite that.
dialog.addEventListener("close", () => isBusy && dialog.showModal());

/**
 * @param {{ question: string, detail: string, verb: string, field?: Node }} texts
 * @param {() => Promise<unknown>} action
 */
export function confirmAction({ question, detail, verb, field }, action) {
  byId("question").textContent = question;
  byId("detail").textContent = detail;
  byId("confirm").textContent = verb;
  byId("refusal").textContent = "";
  byId("field").replaceChildren(field ?? "");
  dialog.onsubmit = async (event) => {
    event.preventDefault();
    // A field can keep the focus for a moment after Cancel, and Enter in it still submits the form.
    if (!dialog.open || isBusy) return;
    byId("refusal").textContent = "";
    setBusy(true);
    const [result] = await Promise.allSettled([action()]);
    setBusy(false);
    if (result.status === "rejected") byId("refusal").textContent = result.reason.message;
    else dialog.close();
  };
  dialog.showModal();
}
