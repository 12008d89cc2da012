// The 64-bit forms of WebAssembly's objects.

const PAGE_SIZE = 1n << 16n;

/** In pages: 16 GiB, which is the most that Chromium allows. */
const maximum = 1n << 18n;

export interface Table64 {
  readonly length: bigint;
  grow(count: bigint): bigint;
  get(index: bigint): unknown;
  set(index: bigint, value: unknown): void;
}

interface Constructors {
  Memory: new (type: WebAssembly.Limits64 & { shared: true }) => WebAssembly.Memory;
  Table: new (type: WebAssembly.Limits64 & { element: "anyfunc" }) => Table64;
}

const wide = globalThis.WebAssembly as unknown as Constructors;

/** A guest's memory and the runtime's are of the same type. */
export function newMemory(size: bigint): WebAssembly.Memory {
  try {
    return new wide.Memory({ address: "i64", initial: size / PAGE_SIZE, maximum, shared: true });
  } catch (cause) {
    throw refusal(size, cause);
  }
}

export function growMemory(memory: WebAssembly.Memory, size: bigint): void {
  const growing = memory as unknown as { grow(pages: bigint): bigint };
  try {
    growing.grow(size / PAGE_SIZE - growing.grow(0n));
  } catch (cause) {
    throw refusal(size, cause);
  }
}

/**
 * Frees the memories that this thread has let go of. V8 does not count a shared memory as
 * garbage worth collecting, but it collects everything before it refuses an allocation.
 */
export function collectMemories(): void {
  try {
    new ArrayBuffer(2 ** 34);
  } catch {
    // The refusal is expected.
  }
}

function refusal(size: bigint, cause: unknown): Error {
  return new Error(`This browser refuses the game a memory of ${size >> 20n} MiB.`, { cause });
}

export function newTable(initial: bigint, maximum: bigint): Table64 {
  return new wide.Table({ address: "i64", element: "anyfunc", initial, maximum });
}
