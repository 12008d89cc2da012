// An ejected site's chunks: fetched, checked against their names, kept for later visits, unpacked.

import type { Body } from "./messages.js";
import { load } from "./play.js";
import type { Unpackers } from "./unpackers.js";

const TIMEOUT_MS = 120_000;

/** How many bytes of unpacked chunks are held. The browser's cache is behind them. */
const MOST_HELD = 128 << 20;

interface Obtained {
  bytes: ArrayBuffer;
  /** Whether it is from the network. */
  isNew: boolean;
}

async function isWhole(name: string, bytes: ArrayBuffer): Promise<boolean> {
  return new Uint8Array(await crypto.subtle.digest("SHA-256", bytes)).toHex() === name;
}

export class Chunks {
  /** Those that are on their way from the network, or to the cache. */
  readonly #coming = new Map<string, Promise<ArrayBuffer>>();
  /** The most recently wanted comes last. */
  readonly #held = new Map<string, Promise<Body>>();
  #heldBytes = 0;
  /** Those that have not come right. The browser's HTTP cache may hold a bad copy. */
  readonly #doubtful = new Set<string>();
  readonly #writes: Promise<unknown>[] = [];

  /** There is no cache where the browser refuses one. Writing to it waits for `leisure`. */
  constructor(
    private readonly unpackers: Unpackers,
    private readonly cache: Cache | undefined,
    private readonly leisure: Promise<void>,
  ) {}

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
    const known = this.#coming.get(name);
    if (known) {
      return known;
    }
    const obtained = this.#obtain(name);
    const bytes = obtained.then(({ bytes }) => bytes);
    this.#coming.set(name, bytes);
    const keep = async ({ bytes, isNew }: Obtained) => {
      if (isNew) {
        await this.leisure;
        await this.cache?.put(Chunks.url(name), new Response(bytes));
      }
    };
    // A full disk costs only the playing offline.
    const written = obtained.then(keep).catch(() => {});
    this.#writes.push(written.then(() => this.#coming.delete(name)));
    return bytes;
  }

  unpacked(name: string): Promise<Body> {
    const bytes = this.#held.get(name) ?? this.#unpack(name);
    this.#held.delete(name);
    this.#held.set(name, bytes);
    return bytes;
  }

  async #obtain(name: string): Promise<Obtained> {
    const url = Chunks.url(name);
    const kept = await (await this.cache?.match(url))?.arrayBuffer().catch(() => undefined);
    if (kept && (await isWhole(name, kept))) {
      return { bytes: kept, isNew: false };
    }
    const cache = this.#doubtful.has(name) ? "reload" : "default";
    this.#doubtful.add(name);
    const response = await load(url, { cache, signal: AbortSignal.timeout(TIMEOUT_MS) });
    const bytes = await response.arrayBuffer();
    if (!(await isWhole(name, bytes))) {
      throw new Error(`the chunk ${name} is damaged`);
    }
    this.#doubtful.delete(name);
    return { bytes, isNew: true };
  }

  async #unpack(name: string): Promise<Body> {
    try {
      const bytes = await this.unpackers.unpack(await this.packed(name));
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
