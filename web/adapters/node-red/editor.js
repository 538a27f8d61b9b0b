// Registers the package's nodes with Node-RED's editor. `editor.html` has their forms and their help.

/** @type {{ nodes: { registerType(type: string, definition: object): void } }} */
const RED = Reflect.get(window, "RED");
/** @type {(selector: string) => { elementSizer(fields: object): void }} */
const jQuery = Reflect.get(window, "$");

const credentials = { token: { type: "password" } };

/**
 * @param {string} type
 * @param {string} title
 * @param {{ defaults: object } & Record<string, unknown>} definition
 */
function register(type, title, definition) {
  RED.nodes.registerType(type, {
    category: "TagFrag",
    color: "#d9b3a1",
    paletteLabel: title,
    inputs: 1,
    outputs: 1,
    /** @this {{ name?: string, tag?: string }} */
    label() {
      return this.name || this.tag || title;
    },
    ...definition,
    defaults: { name: { value: "" }, gateway: { type: "tagfrag-gateway", required: true }, ...definition.defaults },
  });
}

/** @param {Record<string, unknown>} values */
const withDefaults = (values) => Object.fromEntries(Object.entries(values).map(([name, value]) => [name, { value }]));

RED.nodes.registerType("tagfrag-gateway", {
  category: "config",
  defaults: { name: { value: "" }, url: { value: "http://127.0.0.1:9188", required: true }, panelUrl: { value: "" } },
  credentials,
  /** @this {{ name: string, url: string }} */
  label() {
    return this.name || this.url;
  },
});

register("ui-tagfrag-game", "game", {
  icon: "font-awesome/fa-gamepad",
  credentials,
  defaults: {
    group: { type: "ui-group", required: true },
    hostTimeoutMs: { value: 3000, validate: (/** @type {unknown} */ it) => Number(it) === 0 || (Number(it) >= 1500 && Number(it) <= 3_600_000) },
    ...withDefaults({ order: 0, width: 0, height: 0, sends: "health", player: "", game: "doom", iwad: "", pwads: "", skill: 3 }),
    ...withDefaults({ multiplayer: "off", arena: "", autoStart: true, sound: true, music: false }),
  },
  oneditprepare: () => jQuery("#node-input-size").elementSizer({ width: "#node-input-width", height: "#node-input-height", group: "#node-input-group" }),
});
register("tagfrag-read", "read tag", { icon: "font-awesome/fa-tag", defaults: withDefaults({ tag: "" }) });
register("tagfrag-subscribe", "subscribe", {
  icon: "font-awesome/fa-tags",
  inputs: 0,
  defaults: { tag: { value: "", required: true }, ...withDefaults({ kind: "tag", topic: "" }) },
});
register("tagfrag-write", "write tag", { icon: "font-awesome/fa-pencil", defaults: withDefaults({ tag: "" }) });
register("tagfrag-feed", "feed", { icon: "font-awesome/fa-rss", inputs: 0, defaults: withDefaults({ types: "" }) });

export {};
