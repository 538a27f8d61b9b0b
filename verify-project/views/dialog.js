// Asks before an administrator's action, and stays open with the reason if that is refused.

import { part } from "./page.js";

const dialog = /** @type {HTMLDialogElement} */ (document.querySelector("dialog"));
part("cancel").addEventListener("click", () => dialog.close());

/**
 * @param {{ question: string, detail: string, verb: string, field?: Element }} words
 * @param {() => Promise<unknown>} action
 */
export function confirmAction({ question, detail, verb, field }, action) {
  part("question").textContent = question;
  part("detail").textContent = detail;
  part("confirm").textContent = verb;
  part("refusal").textContent = "";
  part("field").replaceChildren(field ?? "");
  dialog.onsubmit = async (event) => {
    event.preventDefault();
    part("confirm").toggleAttribute("disabled", true);
    try {
      await action();
      dialog.close();
    } catch (error) {
      part("refusal").textContent = /** @type {Error} */ (error).message;
    }
    part("confirm").toggleAttribute("disabled", false);
  };
  dialog.showModal();
}
