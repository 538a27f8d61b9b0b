// The nodes that read, subscribe to and write tags.

/** @typedef {import("../node-red.js").Node} Node */
/** @typedef {import("../node-red.js").Message} Message */
/** @typedef {(node: Node, settings: import("../node-red.js").Settings, gateway: import("./gateway.js").Gateway) => void} Start */

const NOT_CONNECTED = 522;
/** The lowest code of uncertain quality. */
const UNCERTAIN = 256;
const MAX_TEXT_BYTES = 8192;

/**
 * The payload is null unless the quality is good, so that a flow cannot take an old value for a new one.
 *
 * @param {import("./gateway.js").Reply} reply
 */
function toMessage({ sample: found, refused }) {
  const { value = null, quality = NOT_CONNECTED, timestamp = Date.now() } = found?.sample ?? {};
  const problem = quality < UNCERTAIN ? undefined : (found?.problem ?? refused?.message ?? `The quality is not good (${quality})`);
  return { payload: problem ? null : value, value, quality, timestamp, problem };
}

/**
 * @param {Node} node
 * @param {{ payload: unknown, problem?: string }} outcome
 */
function show(node, { payload, problem }) {
  node.status(problem ? { fill: "red", shape: "dot", text: problem } : { fill: "green", shape: "dot", text: String(payload).slice(0, 40) });
}

/**
 * Runs `work` for each message, with the node's tag or else the message's topic. A failure goes to Catch nodes.
 *
 * @param {Node} node
 * @param {string | undefined} tag
 * @param {(path: string, message: Message) => Promise<{ payload: unknown, problem?: string }>} work
 */
function onInput(node, tag, work) {
  node.on("input", async (message, send, done) => {
    try {
      const path = tag?.trim() || message.topic;
      if (typeof path !== "string" || !path) throw new Error("Give the node a tag, or put a tag's path in msg.topic.");
      // The gateway closes a socket that sends it an oversized frame, and other nodes share this one.
      if (Buffer.byteLength(path) > MAX_TEXT_BYTES) throw new Error("msg.topic is too long for a tag's path.");
      const outcome = await work(path, message);
      show(node, outcome);
      send(Object.assign(message, outcome, { tag: path }));
      done();
    } catch (error) {
      show(node, { payload: null, problem: error instanceof Error ? error.message : String(error) });
      done(error);
    }
  });
}

/** @type {Start} */
export function startRead(node, { tag }, gateway) {
  gateway.use(node);
  onInput(node, tag, async (path) => toMessage(await gateway.ask("subscribe", { source: { tag: path } })));
}

/** @type {Start} */
export function startWrite(node, { tag }, gateway) {
  gateway.use(node);
  onInput(node, tag, async (path, { payload }) => {
    const isText = typeof payload === "string" && Buffer.byteLength(JSON.stringify(payload)) <= MAX_TEXT_BYTES;
    if (!isText && typeof payload !== "boolean" && !Number.isFinite(payload)) {
      throw new Error(`msg.payload must be a boolean, a number, or a text of at most ${MAX_TEXT_BYTES} bytes.`);
    }
    await gateway.ask("write", { path, value: payload });
    return { payload };
  });
}

/** @type {Start} */
export function startSubscribe(node, settings, gateway) {
  const tag = settings.tag?.trim();
  if (!tag) throw new Error("Give the node a tag");
  gateway.use(node);
  const unsubscribe = gateway.subscribe(settings.kind === "expr" ? { expr: tag } : { tag }, (reply) => {
    const outcome = toMessage(reply);
    show(node, outcome);
    node.send({ topic: settings.topic?.trim() || tag, tag, ...outcome });
  });
  node.on("close", unsubscribe);
}
