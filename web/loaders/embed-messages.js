// The postMessage API of /embed. It accepts messages only from the parent window, and only from an
// allowed origin.

/**
 * @typedef {HTMLElement & {
 *   token: string | null,
 *   get(path: string): unknown,
 *   set(path: string, value: unknown): boolean,
 *   handOver(user: string): Promise<boolean>,
 *   passControls(): boolean,
 *   heartbeat(): void,
 * }} Game
 * @typedef {Record<string, unknown>} Message
 */

const PROP_REFUSED = 20;
const SAVE_FAILED = 24;

/**
 * @param {string} code
 * @param {string} message
 */
const failure = (code, message) => ({ error: { code, message } });

/** @param {string} field */
const missingText = (field) => failure("bad_request", `This request needs \`${field}\` as text.`);

/** The parent's origin, if the browser reveals it before the parent's first message. */
function parentOrigin() {
  return location.ancestorOrigins?.[0] ?? (document.referrer && new URL(document.referrer).origin);
}

/**
 * @param {HTMLElement} element the game, which may not be defined yet
 * @param {string[]} origins the origins that may send messages, besides the page's own
 * @param {string[]} presetOnly the props that may not be set
 * @returns {() => void} to be called once the element is defined
 */
export function serveParent(element, origins, presetOnly) {
  const game = /** @type {Game} */ (element);
  /** @param {string} site */
  const isAllowed = (site) =>
    /^https?:/.test(site) && (site === origin || origins.includes(site) || origins.includes("*"));
  let host = [parentOrigin()].find(isAllowed);
  let isReady = false;
  let lastError = "";

  /** @param {Message} message */
  function post(message) {
    if (host && parent !== window) parent.postMessage(message, host);
  }

  /**
   * @param {string} path
   * @param {unknown} value
   */
  function set(path, value) {
    const members = path === "config" ? Object.keys(Object(value)) : [];
    const paths = [path, ...members.map((name) => `config.${name}`)];
    const forbidden = paths.find((each) => presetOnly.includes(each) || /^(config\.)?gateway$/.test(each));
    if (forbidden) return failure("forbidden", `${forbidden} cannot be set by a message; set it in a preset.`);
    return game.set(path, value) ? { value: game.get(path) } : failure("refused", lastError);
  }

  /**
   * @param {Message} request
   * @returns {Promise<Message>}
   */
  async function handleRequest({ tagfrag: kind, path, value, token, user }) {
    if (kind === "ready") return { value: isReady };
    if (!isReady) return failure("not_ready", "The game is still loading; wait for `ready`.");
    switch (kind) {
      case "get": {
        if (typeof path !== "string") return missingText("path");
        const found = game.get(path);
        if (found !== undefined) return { value: found };
        return failure("refused", `There is no prop "${path.slice(0, 80)}"; use a path such as output.health.`);
      }
      case "set":
        return typeof path === "string" ? set(path, value) : missingText("path");
      case "heartbeat":
        game.heartbeat();
        return { value: true };
      case "token":
        if (typeof token !== "string" && token !== null) return missingText("token");
        game.token = token;
        return { value: true };
      case "handOver":
        if (typeof user !== "string") return missingText("user");
        return (await game.handOver(user)) ? { value: true } : failure("refused", lastError);
      case "passControls":
        return game.passControls() ? { value: true } : failure("refused", "No watcher has asked for the controls.");
      default:
        return failure("bad_request", "`tagfrag` must be ready, get, set, heartbeat, token, handOver or passControls.");
    }
  }

  addEventListener("message", async ({ source, origin: site, data }) => {
    // Ignore the messages that an HMI's pages send for their own purposes.
    if (source !== parent || !isAllowed(site) || typeof data?.tagfrag !== "string") return;
    host = site;
    post({ tagfrag: "reply", id: data.id, ...(await handleRequest(data)) });
  });
  for (const type of ["propchange", "gameevent"]) {
    game.addEventListener(type, (event) => {
      const { detail } = /** @type {CustomEvent} */ (event);
      if ([PROP_REFUSED, SAVE_FAILED].includes(detail.code)) lastError = detail.message;
      post({ tagfrag: type, ...detail });
    });
  }
  return () => {
    isReady = true;
    post({ tagfrag: "ready" });
  };
}
