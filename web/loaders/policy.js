// Names a Content-Security-Policy or a sandbox that blocks the game. To the code that it blocks, either
// looks like a gateway that is down. The build puts this file inside tagfrag.js.

/**
 * @typedef {object} Block
 * @property {string} summary for the operator
 * @property {string} detail for the engineer
 * @property {(gateway: string | null) => boolean} affects takes the host of a game's own gateway, if it has one
 */

const own = new URL(import.meta.url);

/** @param {(block: Block) => void} report is called for each violation that the game's code causes */
export function watchPolicy(report) {
  addEventListener("securitypolicyviolation", ({ disposition, effectiveDirective, blockedURI, sourceFile }) => {
    const directive = effectiveDirective.replace("-elem", "");
    const isOurs = [sourceFile, blockedURI].some((it) => /\/res\/tagfrag\/|\/api\/v1\/socket/.test(it));
    if (disposition !== "enforce" || !isOurs || !/^(script|worker|connect)-src$/.test(directive)) return;
    const address = blockedURI.includes("://") ? new URL(blockedURI) : null;
    const source = address?.origin ?? (directive === "worker-src" ? `blob: ${own.origin}` : "'wasm-unsafe-eval'");
    report({
      summary: "This page's Content-Security-Policy blocks the game. Tell an engineer.",
      detail: `The page's Content-Security-Policy blocks the game. Add ${source} to its ${directive}.`,
      affects: (gateway) => !address || [own.host, gateway].includes(address.host),
    });
  });
}

/**
 * Runs `load`. If the page blocks that, the cause is shown in place of each game, and thrown.
 *
 * @template T
 * @param {() => Promise<T>} load
 * @returns {Promise<T>}
 */
export async function explainBlock(load) {
  let cause = "";
  watchPolicy((block) => (cause ||= block.detail));
  if (origin === "null" && parent !== window) {
    cause = "The frame's sandbox blocks the game. Add allow-same-origin to its sandbox attribute.";
  } else {
    try {
      return await load();
    } catch (error) {
      // The violation's event may come after the failure.
      await new Promise((resolve) => setTimeout(resolve, 100));
      if (!cause) throw error;
    }
  }
  if (!customElements.get("tagfrag-game")) {
    customElements.define(
      "tagfrag-game",
      class extends HTMLElement {
        constructor() {
          super();
          this.attachShadow({ mode: "open" }).append(Object.assign(document.createElement("p"), { role: "alert", textContent: cause }));
        }
      },
    );
  }
  throw new DOMException(cause, "SecurityError");
}
