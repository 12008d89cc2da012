// An ejected site's contents, as `harness/src/eject` has laid them out.

import { Chunks } from "./chunks.js";
import type { Body } from "./messages.js";
import { load, view } from "./play.js";
import { Unpackers } from "./unpackers.js";

/** `Manifest` in `harness/src/eject/mod.rs`. */
interface Manifest {
  title: string;
  /** In the order in which they are wanted. */
  chunks: [name: string, size: number][];
  /** How many of them come before the first frame, and how many are preloaded in all. */
  starting: number;
  preloaded: number;
  /** Where the parts of each content lie, in order. */
  contents: Extent[][];
  runtime: number;
  plan: number;
  /** The files beside this one. */
  code: string[];
}

type Extent = [chunk: number, offset: number, length: number];

/** A browser has six connections to a host, and a read that cannot wait needs one. */
const FETCHED_AT_ONCE = 4;

/** How long is waited after each failure but the last. */
const PAUSES_MS = [100, 500, 2000];

async function patiently<T>(attempt: () => Promise<T>): Promise<T> {
  for (const pause of PAUSES_MS) {
    try {
      return await attempt();
    } catch {
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  }
  return attempt();
}

/** `service-worker.ts` finds the page there. */
const ROOT = new URL(".", document.baseURI).href;

export class Site {
  readonly #chunks: Chunks;

  private constructor(
    readonly manifest: Manifest,
    private readonly cache: Cache | undefined,
    unpackers: Unpackers,
  ) {
    this.#chunks = new Chunks(unpackers, cache, view.started);
  }

  static async open(): Promise<Site> {
    const [manifest, cache, unpackers] = await Promise.all([
      load(import.meta.resolve("./site.json")).then((response) => response.json()),
      caches.open(`gex-site ${ROOT}`).catch(() => undefined),
      Unpackers.open(),
    ]);
    return new Site(manifest, cache, unpackers);
  }

  async read(content: number, offset: number, into: Uint8Array): Promise<void> {
    const copies = [];
    // Where the extent at hand starts, counted from the start of `into`.
    let at = -offset;
    for (const [chunk, start, length] of this.manifest.contents[content] ?? []) {
      const [from, to] = [Math.max(at, 0), Math.min(at + length, into.length)];
      if (from < to) {
        const [name] = this.manifest.chunks[chunk] as [string, number];
        const shift = start - at;
        const copy = (bytes: Body) => into.set(bytes.subarray(from + shift, to + shift), from);
        copies.push(this.#chunks.unpacked(name).then(copy));
      }
      at += length;
    }
    // After a failure the buffer is another's, so every copy has to be over by then.
    await Promise.allSettled(copies);
    await Promise.all(copies);
  }

  async whole(content: number): Promise<Body> {
    const extents = this.manifest.contents[content] ?? [];
    const bytes = new Uint8Array(extents.reduce((size, [, , length]) => size + length, 0));
    await patiently(() => this.read(content, 0, bytes));
    return bytes;
  }

  /** Fetches the chunks from `first` to before `end`, in order. One that fails is passed over. */
  async preload(first: number, end: number): Promise<void> {
    const names = this.manifest.chunks.slice(first, end).map(([name]) => name);
    const isWantedSoon = end <= this.manifest.starting;
    await this.#fetchAll(names, (name) =>
      isWantedSoon && this.#chunks.hasRoom
        ? this.#chunks.unpacked(name)
        : this.#chunks.packed(name),
    );
  }

  async #fetchAll(names: string[], get: (name: string) => Promise<unknown>): Promise<void> {
    const queue = names.values();
    const work = async () => {
      for (const name of queue) {
        await patiently(() => get(name)).catch(() => {});
      }
    };
    await Promise.all(Array.from({ length: FETCHED_AT_ONCE }, work));
    await this.#chunks.kept;
  }

  /** The chunks that are not in the cache. */
  async missing(): Promise<Manifest["chunks"]> {
    const kept = new Set((await this.cache?.keys())?.map(({ url }) => url));
    return this.manifest.chunks.filter(([name]) => !kept.has(Chunks.url(name)));
  }

  async fetchMissing(): Promise<void> {
    const names = (await this.missing()).map(([name]) => name);
    await this.#fetchAll(names, (name) => this.#chunks.packed(name));
  }

  /** Makes this the ejection that opens offline, and forgets what only earlier ones had. */
  async keepPage(): Promise<void> {
    const page = [ROOT, ...this.manifest.code.map((name) => import.meta.resolve(`./${name}`))];
    await this.cache?.addAll(page);
    const wanted = new Set([...page, ...this.manifest.chunks.map(([name]) => Chunks.url(name))]);
    for (const request of (await this.cache?.keys()) ?? []) {
      if (!wanted.has(request.url)) {
        await this.cache?.delete(request);
      }
    }
  }
}
