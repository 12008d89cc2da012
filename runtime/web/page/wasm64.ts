// The 64-bit forms of WebAssembly's objects.

/** 16 GiB, which is the most that Chromium allows. */
const PAGES = 1n << 18n;

const NO_MEMORY =
  "This browser refuses to reserve 16 GiB of memory, of which the game would use little. On Linux, Chromium's sandbox does so: start a separate one for this page alone, with chromium --no-sandbox --user-data-dir=FOLDER, and browse nothing else in it.";

export interface Table64 {
  grow(count: bigint): bigint;
  set(index: bigint, value: unknown): void;
}

interface Constructors {
  Memory: new (type: WebAssembly.Limits64 & { shared: true }) => WebAssembly.Memory;
  Table: new (type: WebAssembly.Limits64 & { element: "anyfunc" }) => WebAssembly.Table;
}

const wide = globalThis.WebAssembly as unknown as Constructors;

/** A guest's memory and the runtime's are of the same type. */
export function newMemory(): WebAssembly.Memory {
  try {
    return new wide.Memory({ address: "i64", initial: PAGES, maximum: PAGES, shared: true });
  } catch (cause) {
    throw new Error(NO_MEMORY, { cause });
  }
}

export function newTable(size: bigint): WebAssembly.Table {
  return new wide.Table({ address: "i64", element: "anyfunc", initial: size });
}
