// The parts of Node-RED's runtime and of Dashboard that the nodes use.

export type Message = { topic?: unknown; payload?: unknown; [member: string]: unknown };
export type Status = { fill: "green" | "yellow" | "red" | "grey"; shape: "dot" | "ring"; text: string };
/** A node's settings, as the editor stores them. */
export type Settings = Record<string, string>;

export interface Node {
  id: string;
  credentials?: { token?: string };
  send(message: Message): void;
  status(status: Status): void;
  warn(text: string): void;
  error(text: string): void;
  context(): { get(key: string): unknown; set(key: string, value: unknown): void };
  on(event: "input", listener: (message: Message, send: (message: Message) => void, done: (error?: unknown) => void) => void): void;
  on(event: "close", listener: () => void): void;
}

export interface Page {
  emit(event: string, message: unknown): void;
}

export interface Group {
  getBase(): { emit(event: string, message: Message, node: Node): void };
  register(
    node: Node,
    settings: object,
    hooks: { onInput(message: Message): void; onChange(message: Message, value: unknown, page: Page): void },
  ): void;
}

export interface Runtime {
  settings: { userDir: string };
  nodes: {
    createNode(node: Node, settings: Settings): void;
    getNode(id: string): unknown;
    registerType(type: string, constructor: (this: Node, settings: Settings) => void, options?: object): void;
  };
}

/** The build defines this from the element's schema: the path of every prop. */
declare global {
  const PROP_PATHS: string[];
}
