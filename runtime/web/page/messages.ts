// What passes between the page's main thread and its Workers.

/** `src/tree.rs`. The script needs only the hashes. */
export type Tree = { item: "directory" | { file?: { hash: string } } }[];

/** `src/notice.rs`. */
export type Notice =
  | { kind: "log" }
  | { kind: "report" | "trouble" | "broken"; text: string }
  | { kind: "fetched"; bytes: number }
  | FrameNotice
  | { kind: "sound"; rate: number }
  | { kind: "write" | "append" | "remove" | "code" }
  | { kind: "content"; hash: string }
  | { kind: "home"; tree: Tree }
  | { kind: "ended"; text: string; failed: boolean };

export interface FrameNotice {
  kind: "frame";
  number: number;
  width: number;
  height: number;
  holdsPointer: boolean;
}

export type Body = Uint8Array<ArrayBuffer>;

/** `src/host/desk.rs`. */
export type Command =
  | {
      kind: "boot";
      plan: string;
      isScripted: boolean;
      savedHome: Tree | undefined;
      processors: number;
    }
  | { kind: "flush" | "save" }
  | { kind: "key" | "button"; name: string; down: boolean }
  | { kind: "moveTo" | "moveBy"; x: number; y: number }
  | { kind: "wheel"; right: number; down: number };

/** What every Worker is given. */
export interface Shared {
  runtime: WebAssembly.Module;
  memory: WebAssembly.Memory;
  /** The files of the saved home, by hash. */
  saved: Map<string, Blob>;
  /** Whether the game's files come from the main thread, as in an ejected site. */
  pageReadsFiles: boolean;
}

export type ReadFile = (hash: string, offset: number, into: Uint8Array) => Promise<void>;

/** A Worker waits for part of a file, at an address in the runtime's memory. */
export interface ReadRequest {
  hash: string;
  offset: number;
  address: number;
  length: number;
  /** A word that becomes 1, or 2 with the reason for a failure after it. */
  reply: SharedArrayBuffer;
}

/** A thread to start. Its addresses are in the runtime's memory. */
export interface Launch {
  name: string;
  job: bigint;
  top: bigint;
  isFree: bigint;
  guest: [id: number, memory: WebAssembly.Memory] | undefined;
}

/** A Worker's first message. The desk is the one with no thread to start. */
export interface Start {
  shared: Shared;
  launch: Launch | undefined;
}

export type FromWorker =
  | { kind: "notice"; notice: Notice; body: Body }
  | { kind: "launch"; launch: Launch }
  | { kind: "read"; request: ReadRequest }
  | { kind: "done" };
