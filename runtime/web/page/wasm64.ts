// The 64-bit forms of WebAssembly's objects.

/** 16 GiB, which is the most that Chromium allows. */
const PAGES = 1n << 18n;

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
  return new wide.Memory({ address: "i64", initial: PAGES, maximum: PAGES, shared: true });
}

export function newTable(size: bigint): WebAssembly.Table {
  return new wide.Table({ address: "i64", element: "anyfunc", initial: size });
}
