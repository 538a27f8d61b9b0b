// Wraps a game's worker, and tells the page about each picture that it draws.

import "../res/tagfrag/worker.js";

const page = new BroadcastChannel("pictures");
const draw = OffscreenCanvasRenderingContext2D.prototype.putImageData;
const picture = new Uint8Array(320 * 200 * 4);
let [engine, before, wasTurning, times, aims, timer] = [undefined, [], true, [], false, 0];

// A hosted match makes a new instance for its level.
const instantiate = WebAssembly.instantiate;
WebAssembly.instantiate = async (...parts) => (engine = await instantiate(...parts));
WebAssembly.Instance = new Proxy(WebAssembly.Instance, { construct: (target, parts) => (engine = new target(...parts)) });

page.onmessage = ({ data }) => {
  aims ||= data === "aim";
  if (data === "times") page.postMessage(["times", times.splice(0)]);
};

/** How far to the left of the sights the other player is drawn, in map units. */
function aimingError() {
  const read = (name) => [...new Int32Array(engine.exports.memory.buffer, engine.exports[name](), 4)];
  const [[x, y, , angle], [enemyX, enemyY]] = [read("tf_position"), read("tf_nearest_enemy")];
  const radians = (angle / 2 ** 31) * Math.PI;
  return ((enemyY - y) * Math.cos(radians) - (enemyX - x) * Math.sin(radians)) / 65536;
}

function compare() {
  // A turn changes many of the sampled pixels, while a blinking light changes few.
  const now = Array.from({ length: 400 }, (_, at) => picture[at * 388]);
  const changes = now.filter((level, at) => level !== before[at]).length;
  if (changes > 0) times.push(performance.now());
  if (changes > 100 !== wasTurning) page.postMessage([wasTurning ? "still" : "turning", Date.now()]);
  [before, wasTurning] = [now, changes > 100];
}

// Only changed rows are drawn, so a game that stands still may draw nothing.
OffscreenCanvasRenderingContext2D.prototype.putImageData = function (image, x, y) {
  draw.call(this, image, x, y);
  if (aims) return page.postMessage(["aim", aimingError()]);
  picture.set(image.data, y * 320 * 4);
  compare();
  clearTimeout(timer);
  timer = setTimeout(compare, 100);
};
