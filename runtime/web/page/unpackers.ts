// Shares the unpacking of chunks among a few Workers, in the order in which it is asked for.

import type { Body } from "./messages.js";
import { load } from "./play.js";
import type { Order } from "./unpacker.js";

/** The game starts meanwhile, and needs processors too. */
const MOST_WORKERS = Math.min(Math.ceil(navigator.hardwareConcurrency / 2), 4);

export class Unpackers {
  /** Each settles when its Worker is free. One that has failed is replaced. */
  readonly #turns: Promise<Worker | undefined>[] = Array(MOST_WORKERS).fill(Promise.resolve());

  private constructor(private readonly module: WebAssembly.Module) {}

  static async open(): Promise<Unpackers> {
    const response = await load(import.meta.resolve("./unpacker.wasm"));
    return new Unpackers(await WebAssembly.compile(await response.arrayBuffer()));
  }

  unpack(packed: ArrayBuffer): Promise<Body> {
    const turn = this.#turns.shift() as Promise<Worker | undefined>;
    const worker = turn.then((it) => it ?? hire());
    const bytes = worker.then((it) => ask(it, { module: this.module, packed }));
    this.#turns.push(bytes.then(() => worker).catch(() => undefined));
    return bytes;
  }
}

function hire(): Worker {
  return new Worker(import.meta.resolve("./unpacker.js"), { type: "module", name: "unpacker" });
}

function ask(worker: Worker, order: Order): Promise<Body> {
  return new Promise((resolve, reject) => {
    const fail = (why: string) => {
      worker.terminate();
      reject(new Error(`a chunk could not be unpacked: ${why}`));
    };
    worker.onmessage = ({ data }) => (data ? resolve(data) : fail("it is not xz"));
    worker.onerror = ({ message = "a script could not be loaded" }) => fail(message);
    worker.postMessage(order);
  });
}
