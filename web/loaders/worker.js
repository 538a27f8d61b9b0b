// A game's worker. The first message brings the compiled component and the canvas.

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

onmessage = ({ data: { module, canvas } }) => {
  initSync({ module });
  const worker = new GameWorker(canvas, variadic);
  onmessage = ({ data }) => worker.receive(data);
};
