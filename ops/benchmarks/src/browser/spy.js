// Wraps a game's worker, and tells the page when the view starts or stops turning.

import "../res/tagfrag/worker.js";

const page = new BroadcastChannel("turns");
const draw = OffscreenCanvasRenderingContext2D.prototype.putImageData;
const picture = new Uint8Array(320 * 200 * 4);
let [before, wasTurning, timer] = [[], true, 0];

function compare() {
  // A turn changes many of the sampled pixels, while a blinking light changes few.
  const now = Array.from({ length: 400 }, (_, at) => picture[at * 388]);
  const isTurning = now.filter((level, at) => level !== before[at]).length > 100;
  if (isTurning !== wasTurning) page.postMessage([isTurning ? "turning" : "still", Date.now()]);
  [before, wasTurning] = [now, isTurning];
}

// Only changed rows are drawn, so a game that stands still may draw nothing.
OffscreenCanvasRenderingContext2D.prototype.putImageData = function (image, x, y) {
  draw.call(this, image, x, y);
  picture.set(image.data, y * 320 * 4);
  compare();
  clearTimeout(timer);
  timer = setTimeout(compare, 100);
};
