// Defines `window.probe`, through which tests observe a page. It runs before the page's own
// scripts, and needs no hooks in the product.

(() => {
  const captured = { sockets: [], audio: [], tickets: [], seats: [] };
  for (const [name, list] of [["WebSocket", captured.sockets], ["AudioContext", captured.audio]]) {
    window[name] = new Proxy(window[name], {
      construct(target, parameters) {
        list.push(new target(...parameters));
        list.at(-1).addEventListener("message", ({ data, target: { url } }) => {
          if (url.includes("socket.io")) return;
          captured.seats.push(...[JSON.parse(data)].flat().flatMap((reply) => reply.seated?.ticket ?? []));
          captured.tickets.push(...[JSON.parse(data)].flat().flatMap((reply) => reply.ticket?.ticket ?? []));
        });
        return list.at(-1);
      },
    });
  }

  const sounds = [];
  /** Forces the fallback that schedules sound on the main thread, and records each buffer. */
  function recordSounds() {
    delete window.MediaStreamTrackGenerator;
    const start = AudioBufferSourceNode.prototype.start;
    AudioBufferSourceNode.prototype.start = function (when) {
      const peak = Math.max(...this.buffer.getChannelData(0).map(Math.abs));
      sounds.push({ first: Math.round(when * 44100), length: this.buffer.length, peak });
      start.call(this, when);
    };
  }

  /** Returns a function that gives the loudest sample that a node of this class is now playing. */
  function meter(kind) {
    let analyser;
    kind.prototype.connect = function (destination) {
      analyser = new AnalyserNode(this.context, { fftSize: 8192 });
      AudioNode.prototype.connect.call(this, analyser).connect(destination);
    };
    return () => {
      const samples = new Float32Array(8192);
      analyser?.getFloatTimeDomainData(samples);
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

  const warnings = [];
  console.warn = new Proxy(console.warn, {
    apply(warn, self, parts) {
      warnings.push(parts.join(" "));
      Reflect.apply(warn, self, parts);
    },
  });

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

  function lump(wad, name) {
    for (let entry = wad.getUint32(8, true); ; entry += 16) {
      const stored = new TextDecoder().decode(new Uint8Array(wad.buffer, entry + 8, 8));
      if (stored.split("\0")[0] === name) return new DataView(wad.buffer, wad.getUint32(entry, true));
    }
  }

  /** Yields each pixel of a WAD picture drawn at this position: its palette index and the canvas's colour. */
  function* overlay(picture, left, top) {
    const canvas = pixels(window.probe.game);
    for (let x = 0; x < picture.getUint16(0, true); x++) {
      let post = picture.getUint32(8 + 4 * x, true);
      for (; picture.getUint8(post) !== 255; post += picture.getUint8(post + 1) + 4) {
        for (let row = 0; row < picture.getUint8(post + 1); row++) {
          const y = top + picture.getUint8(post) + row;
          const at = (y * 320 + left + x) * 4;
          yield { y, colour: picture.getUint8(post + 3 + row), seen: canvas.slice(at, at + 3) };
        }
      }
    }
  }

  /** Yields every element of a tree, also inside shadow trees. */
  function* descendants(root) {
    for (const element of root.querySelectorAll("*")) {
      yield element;
      if (element.shadowRoot) yield* descendants(element.shadowRoot);
    }
  }

  /** Whether the page's edge, or a box that the user cannot scroll, hides a part of this rectangle of `element`. */
  function isClipped(element, { left, right, top, bottom }) {
    let isScrolled = false;
    for (let box = element; box; box = box.assignedSlot ?? box.parentElement ?? box.getRootNode().host) {
      const [style, edge] = [getComputedStyle(box), box.getBoundingClientRect()];
      // Such a text is only for screen readers.
      if (style.clipPath !== "none") return false;
      isScrolled ||= style.overflowY === "auto";
      const clips = style.overflowX !== "visible" || /strict|content|paint/.test(style.contain);
      if (clips && (left < edge.left - 1 || right > edge.right + 1)) return true;
      if (clips && !isScrolled && (top < edge.top - 3 || bottom > edge.bottom + 3)) return true;
    }
    return left < -1 || right > document.documentElement.clientWidth + 1;
  }

  /** The texts and controls that are cut off, and any game that is taller than the screen. */
  function cutOff() {
    const found = [];
    for (const element of descendants(document.body)) {
      if (!element.checkVisibility({ visibilityProperty: true })) continue;
      const area = element.getBoundingClientRect();
      if (element.matches("button, input, select") && isClipped(element, area)) found.push(element.outerHTML);
      if (element.matches("tagfrag-game") && area.height > innerHeight) found.push("the game");
      for (const text of [...element.childNodes].filter((node) => node instanceof Text && node.data.trim())) {
        const range = new Range();
        range.selectNode(text);
        if (isClipped(element, range.getBoundingClientRect())) found.push(text.data);
      }
    }
    return found;
  }

  const share = (all, matches) => all.filter(matches).length / all.length;

  window.probe = {
    ...captured,
    sounds,
    recordSounds,
    meter,
    events,
    warnings,
    listeners,
    pixels,
    cutOff,

    get game() {
      return document.querySelector("tagfrag-game");
    },

    /** The visible text of an element's shadow tree. */
    text: (element) => [...(element?.shadowRoot?.children ?? [])].map((part) => part.innerText).join("\n"),

    /** Each value that a prop has changed to. */
    changes: (path) => events.filter((event) => event.path === path).map((event) => event.value),

    summary: () => [...document.querySelectorAll("tagfrag-game")].map((game) => JSON.stringify(game.output) + window.probe.text(game)),

    /** The fraction of a shareware Doom picture that matches the first game's canvas at this position. */
    async shows(name, left, top) {
      const wad = new DataView(await (await fetch("/res/tagfrag/doom1.wad")).arrayBuffer());
      const palette = lump(wad, "PLAYPAL");
      // The engine's gamma table and six-bit colour move a channel by up to four.
      return share([...overlay(lump(wad, name), left, top)], ({ colour, seen }) =>
        seen.every((level, channel) => Math.abs(level - palette.getUint8(colour * 3 + channel)) <= 4),
      );
    },

    /** The fraction of this sprite that matches the player's weapon, regardless of lighting. */
    showsWeapon(bytes, name) {
      const sprite = lump(new DataView(new Uint8Array(bytes).buffer), name);
      const [left, top] = [1 - sprite.getInt16(4, true), 16 - sprite.getInt16(6, true)];
      const lit = {};
      const aboveTheStatusBar = [...overlay(sprite, left, top)].filter(({ y }) => y < 168);
      return share(aboveTheStatusBar, ({ colour, seen }) => (lit[colour] ??= seen.join()) === seen.join());
    },

    /** A checksum of a part of the first game's canvas. */
    region(left, top, width, height) {
      const within = (at) => [(at >> 2) % 320 - left, Math.floor(at / 1280) - top].every((n, axis) => n >= 0 && n < [width, height][axis]);
      return pixels(this.game).reduce((sum, level, at) => (within(at) ? (sum * 31 + level) % 1000000007 : sum), 0);
    },

    isBlack(x, y) {
      return pixels(this.game).slice((y * 320 + x) * 4).slice(0, 3).every((level) => level === 0);
    },

    /** The values that a trend's pen is drawn through, without repeats. */
    pen(index) {
      const drawn = document.querySelector("tagfrag-trend").shadowRoot?.querySelector(".plot").plot.data[index + 1];
      return (drawn ?? []).filter((value) => value !== null).filter((value, at, all) => value !== all[at - 1]);
    },
  };
})();
