// Runs before each test page's own scripts, and watches the page from outside the product.

(() => {
  const made = { sockets: [], audio: [] };
  for (const [name, list] of [["WebSocket", made.sockets], ["AudioContext", made.audio]]) {
    window[name] = new Proxy(window[name], {
      construct(target, parameters) {
        list.push(new target(...parameters));
        return list.at(-1);
      },
    });
  }

  const sounds = [];
  function recordSounds() {
    const start = AudioBufferSourceNode.prototype.start;
    AudioBufferSourceNode.prototype.start = function (when) {
      const peak = Math.max(...this.buffer.getChannelData(0).map(Math.abs));
      sounds.push({ first: Math.round(when * 44100), length: this.buffer.length, peak });
      start.call(this, when);
    };
  }

  /** Returns a function that gives the loudest sample that a worklet is now playing. */
  function meterWorklet() {
    let meter;
    AudioWorkletNode.prototype.connect = function (destination) {
      meter = new AnalyserNode(this.context, { fftSize: 8192 });
      AudioNode.prototype.connect.call(this, meter).connect(destination);
    };
    return () => {
      const samples = new Float32Array(8192);
      meter?.getFloatTimeDomainData(samples);
      return Math.max(...samples);
    };
  }

  const listeners = new Set();
  window.addEventListener = (name, listener, options) => {
    listeners.add(listener);
    EventTarget.prototype.addEventListener.call(window, name, listener, options);
  };
  window.removeEventListener = (name, listener, options) => {
    listeners.delete(listener);
    EventTarget.prototype.removeEventListener.call(window, name, listener, options);
  };

  const events = [];
  for (const type of ["propchange", "gameevent"]) {
    document.addEventListener(type, ({ target, detail }) => {
      if (target.id !== "clock") events.push(detail);
    });
  }

  function pixels(game) {
    const copy = new OffscreenCanvas(320, 200).getContext("2d");
    copy.drawImage(game.shadowRoot.querySelector("canvas"), 0, 0);
    return copy.getImageData(0, 0, 320, 200).data;
  }

  let wad;
  async function lump(name) {
    wad ??= new DataView(await (await fetch("/res/tagfrag/doom1.wad")).arrayBuffer());
    for (let entry = wad.getUint32(8, true); ; entry += 16) {
      const stored = new TextDecoder().decode(new Uint8Array(wad.buffer, entry + 8, 8));
      if (stored.split("\0")[0] === name) return new DataView(wad.buffer, wad.getUint32(entry, true));
    }
  }

  window.probe = {
    ...made,
    sounds,
    recordSounds,
    meterWorklet,
    events,
    listeners,
    pixels,

    get game() {
      return document.querySelector("tagfrag-game");
    },

    /** The visible text of an element's shadow tree. */
    text: (element) => [...(element.shadowRoot?.children ?? [])].map((part) => part.innerText).join("\n"),

    /** Each value that a prop has changed to. */
    changes: (path) => events.filter((event) => event.path === path).map((event) => event.value),

    summary: () => [...document.querySelectorAll("tagfrag-game")].map((game) => JSON.stringify(game.output) + window.probe.text(game)),

    /** The share of a picture in the WAD that is on the first game's canvas at this place. */
    async shows(name, left, top) {
      const [picture, palette] = [await lump(name), await lump("PLAYPAL")];
      const canvas = pixels(this.game);
      let [all, same] = [0, 0];
      for (let x = 0; x < picture.getUint16(0, true); x++) {
        let post = picture.getUint32(8 + 4 * x, true);
        for (; picture.getUint8(post) !== 255; post += picture.getUint8(post + 1) + 4) {
          for (let row = 0; row < picture.getUint8(post + 1); row++, all++) {
            const at = ((top + picture.getUint8(post) + row) * 320 + left + x) * 4;
            const colour = picture.getUint8(post + 3 + row) * 3;
            // The engine's gamma table and six-bit colour move a channel by up to four.
            same += [0, 1, 2].every((c) => Math.abs(canvas[at + c] - palette.getUint8(colour + c)) <= 4);
          }
        }
      }
      return same / all;
    },

    /** The values that a trend's pen is drawn through, without repeats. */
    pen(index) {
      const drawn = document.querySelector("tagfrag-trend").shadowRoot?.querySelector(".plot").plot.data[index + 1];
      return (drawn ?? []).filter((value) => value !== null).filter((value, at, all) => value !== all[at - 1]);
    },
  };
})();
