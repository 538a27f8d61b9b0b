// The types of <tagfrag-game> and <tagfrag-bind>, for the gateway that served this file.

type Paths<Group extends string, Members> = {
  [Name in keyof Members & string as `${Group}.${Name}`]: Members[Name];
};

/** Part of a group, to be merged into it. `null` restores a default. */
export type Changes<Members> = { [Name in keyof Members]?: Members[Name] | null };

/** The props that a page may set, by path. */
export interface Inputs extends Paths<"config", Config>, Paths<"data.controls", Controls>, Paths<"state", State> {}

/** Every prop, by path. */
export interface Props extends Inputs, Paths<"output", Output> {}

/** What `get` gives for each prop and group. */
export interface Readable extends Props {
  config: Config;
  data: { controls: Controls };
  "data.controls": Controls;
  state: State;
  output: Output;
}

/** What `set` takes for each prop and group. */
export interface Writable extends Inputs {
  config: Changes<Config>;
  data: { controls?: Changes<Controls> };
  "data.controls": Changes<Controls>;
  state: Changes<State>;
}

/** Checking `path` narrows the type of `value`. */
export type PropChange = { [Path in keyof Props]: { path: Path; value: Props[Path] } }[keyof Props];

export interface GameEvent {
  code: number;
  message: string;
}

export interface GameEvents {
  propchange: CustomEvent<PropChange>;
  gameevent: CustomEvent<GameEvent>;
}

/** A group reads as a copy, so a change has to be assigned. */
export interface TagfragGame extends HTMLElement {
  get config(): Readonly<Config>;
  set config(changes: Writable["config"]);
  get data(): { readonly controls: Readonly<Controls> };
  set data(changes: Writable["data"]);
  get state(): Readonly<State>;
  set state(changes: Writable["state"]);
  readonly output: Readonly<Output>;
  /** The gateway's base address, if it is not where the script came from. */
  gateway: string | null;
  /** A credential, which may be replaced while the game runs. */
  token: string | null;
  get<Path extends keyof Readable>(path: Path): Readable[Path];
  /** False if the value was refused; a `gameevent` says why. */
  set<Path extends keyof Writable>(path: Path, value: Writable[Path] | null): boolean;
  /** Says that the host is alive. See `config.hostTimeoutMs`. */
  heartbeat(): void;
  /** Passes the game in progress to a colleague. False if that failed; a `gameevent` says why. */
  handOver(user: string): Promise<boolean>;
  /** Passes the controls to the watcher in `output.nextPlayer`. False if nobody has asked for them. */
  passControls(): boolean;
}

/** A binding is configured only through attributes, and has no properties of its own. */
export interface TagfragBind extends HTMLElement {}

export type BindAttributes = {
  prop: keyof Props;
  /** The value while the source is bad, in place of the fail-safe one. */
  "on-bad"?: string | number;
  /** What the player is told while this binding pauses the game. */
  reason?: string;
} & ({ tag: string; expr?: never; "two-way"?: boolean | "" } | { expr: string; tag?: never; "two-way"?: never });

/** Written out, so that a project without React can use this file too. */
interface ReactProps<Target> {
  key?: string | number | bigint | null;
  ref?: { current: Target | null } | ((element: Target | null) => void) | null;
  id?: string;
  className?: string;
  style?: object;
  title?: string;
  hidden?: boolean;
  children?: unknown;
}

/** What React 19 takes on `<tagfrag-game>`. */
export interface ReactGameProps extends ReactProps<TagfragGame>, ConfigAttributes {
  config?: Writable["config"];
  data?: Writable["data"];
  state?: Writable["state"];
  gateway?: string | null;
  token?: string | null;
  onpropchange?: (event: GameEvents["propchange"]) => void;
  ongameevent?: (event: GameEvents["gameevent"]) => void;
}

declare global {
  interface HTMLElementTagNameMap {
    "tagfrag-game": TagfragGame;
    "tagfrag-bind": TagfragBind;
  }

  // Both events bubble, so any element, the document and the window can listen for them.
  interface GlobalEventHandlersEventMap extends GameEvents {}
}

declare module "react" {
  namespace JSX {
    interface IntrinsicElements {
      "tagfrag-game": ReactGameProps;
      "tagfrag-bind": ReactProps<TagfragBind> & BindAttributes;
    }
  }
}
