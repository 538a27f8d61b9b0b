// Wraps a game's worker. The component loads and starts the engine and serves its imports as usual.
// This script stops the engine at tic `first`, and on the page's message runs it to tic `last` at
// full speed.

import "../res/tagfrag/worker.js";

const query = new URLSearchParams(location.search);
const [first, last, view] = ["first", "last", "view"].map((name) => Number(query.get(name)));
const page = new BroadcastChannel("unpaced");
const instantiate = WebAssembly.instantiate;

function race(engine) {
  page.onmessage = null;
  const framesBefore = engine.tf_frames();
  engine.tf_want_view(view);
  for (let tic = first; tic < last; tic++) engine.tf_step();
  page.postMessage({ tics: engine.tf_tics() - first, frames: engine.tf_frames() - framesBefore });
}

WebAssembly.instantiate = async (module, imports) => {
  const { exports } = await instantiate(module, imports);
  page.onmessage = () => race(exports);
  const tf_step = () => {
    if (exports.tf_tics() >= first) return 0;
    const reason = exports.tf_step();
    if (exports.tf_tics() === first) page.postMessage("ready");
    return reason;
  };
  return { exports: { ...exports, tf_step } };
};
