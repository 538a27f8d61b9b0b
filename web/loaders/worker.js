// A game's worker. The first message brings the compiled component and the canvas, and later
// ones the engine and an outlet for sound.

import { GameWorker, initSync } from "./component-glue.js";

/**
 * The engine's imports take up to nine arguments, some of them BigInts, which a Rust closure cannot.
 *
 * @param {(numbers: number[]) => number} call
 * @returns {(...numbers: (number | bigint)[]) => number}
 */
function variadic(call) {
  return (...numbers) => call(numbers.map(Number));
}

const RATE = 44100;
/** The silence before a sound, which is how late its second batch may be without a gap. */
const LEAD_SAMPLES = 768;
/** Past this a batch is dropped, or a burst would leave the sound behind the picture for good. */
const MAX_AHEAD_MS = 250;

/**
 * A port for batches of sound that leads into a media track's stream.
 *
 * @param {WritableStream<AudioData>} stream
 */
function portTo(stream) {
  const [writer, { port1, port2 }] = [stream.getWriter(), new MessageChannel()];
  let endMs = 0;
  /** @param {Float32Array<ArrayBuffer>} data the left channel and then the right */
  function write(data) {
    const [numberOfFrames, timestamp] = [data.length / 2, Math.round(endMs * 1000)];
    endMs += (numberOfFrames / RATE) * 1000;
    // The track goes when the page closes its sound.
    writer.write(new AudioData({ format: "f32-planar", sampleRate: RATE, numberOfChannels: 2, numberOfFrames, timestamp, data })).catch(() => {});
  }
  port2.onmessage = ({ data }) => {
    if (performance.now() > endMs) {
      endMs = performance.now();
      write(new Float32Array(2 * LEAD_SAMPLES));
    }
    if (endMs < performance.now() + MAX_AHEAD_MS) write(data);
  };
  return port1;
}

onmessage = ({ data: { module, canvas } }) => {
  initSync({ module });
  /** @type {(engine: unknown) => void} */
  let takeEngine;
  const worker = new GameWorker(canvas, new Promise((resolve) => (takeEngine = resolve)), variadic);
  onmessage = ({ data }) => {
    if (data.engine) return takeEngine(data.engine);
    if (!data.outlet) return worker.receive(data);
    const port = data.outlet instanceof MessagePort ? data.outlet : portTo(data.outlet);
    port.postMessage(data.batch);
    worker.receive(port);
  };
};
