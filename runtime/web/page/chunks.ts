// An ejected site's chunks: fetched, checked against their names, kept for later visits, unpacked.

import type { Body } from "./messages.js";
import { load } from "./play.js";

const TIMEOUT_MS = 120_000;

/** How many bytes of unpacked chunks are held. The browser's cache is behind them. */
const MOST_HELD = 128 << 20;

async function isWhole(name: string, bytes: ArrayBuffer): Promise<boolean> {
  return new Uint8Array(await crypto.subtle.digest("SHA-256", bytes)).toHex() === name;
}

export class Chunks {
  readonly #coming = new Map<string, Promise<ArrayBuffer>>();
  /** The most recently wanted comes last. */
  readonly #held = new Map<string, Promise<Body>>();
  #heldBytes = 0;
  /** Those that have not come right. The browser's HTTP cache may hold a bad copy. */
  readonly #doubtful = new Set<string>();
  readonly #writes: Promise<unknown>[] = [];

  /** There is no cache where the browser refuses one. */
  constructor(private readonly cache: Cache | undefined) {}

  static url(name: string): string {
    return new URL(`chunks/${name}`, document.baseURI).href;
  }

  get hasRoom(): boolean {
    return this.#heldBytes < MOST_HELD / 2;
  }

  /** Settles once all that has been fetched is in the cache, or has been refused by it. */
  get kept(): Promise<unknown> {
    return Promise.all(this.#writes);
  }

  packed(name: string): Promise<ArrayBuffer> {
    const bytes =
      this.#coming.get(name) ?? this.#obtain(name).finally(() => this.#coming.delete(name));
    this.#coming.set(name, bytes);
    return bytes;
  }

  unpacked(name: string): Promise<Body> {
    const bytes = this.#held.get(name) ?? this.#unpack(name);
    this.#held.delete(name);
    this.#held.set(name, bytes);
    return bytes;
  }

  async #obtain(name: string): Promise<ArrayBuffer> {
    const url = Chunks.url(name);
    const kept = await (await this.cache?.match(url))?.arrayBuffer().catch(() => undefined);
    if (kept && (await isWhole(name, kept))) {
      return kept;
    }
    const cache = this.#doubtful.has(name) ? "reload" : "default";
    this.#doubtful.add(name);
    const response = await load(url, { cache, signal: AbortSignal.timeout(TIMEOUT_MS) });
    const bytes = await response.arrayBuffer();
    if (!(await isWhole(name, bytes))) {
      throw new Error(`the chunk ${name} is damaged`);
    }
    this.#doubtful.delete(name);
    // A full disk costs only the playing offline.
    this.#writes.push(Promise.allSettled([this.cache?.put(url, new Response(bytes))]));
    return bytes;
  }

  async #unpack(name: string): Promise<Body> {
    try {
      const packed = new Response(await this.packed(name)).body as ReadableStream;
      const bytes = await new Response(packed.pipeThrough(new DecompressionStream("gzip"))).bytes();
      this.#heldBytes += bytes.length;
      if (this.#heldBytes > MOST_HELD) {
        this.#dropOldest();
      }
      return bytes;
    } catch (error) {
      this.#held.delete(name);
      throw error;
    }
  }

  #dropOldest(): void {
    for (const [name, bytes] of this.#held.entries().take(1)) {
      this.#held.delete(name);
      bytes.then(
        ({ length }) => (this.#heldBytes -= length),
        () => {},
      );
    }
  }
}
