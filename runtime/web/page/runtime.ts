// One Worker's instance of the runtime, and the functions that `src/host/js.rs` declares.

import { download } from "./download.js";
import { Instances } from "./instances.js";
import { Mailbox } from "./mailbox.js";
import { Memories } from "./memories.js";
import type { Body, Command, FromWorker, Launch, Shared } from "./messages.js";
import { ask } from "./relay.js";
import { growMemory, newMemory, type Table64 } from "./wasm64.js";

type Exports = WebAssembly.Exports & {
  command(): void;
  work(job: bigint): void;
  __wasm_init_tls(address: bigint): void;
  __tls_size: WebAssembly.Global<"i64">;
  __stack_pointer: WebAssembly.Global<"i64">;
  __indirect_function_table: Table64;
};

/** A frame of any module but the runtime, which has a URL or else its name. */
const GUEST_FRAME = /^\s*at (.+) \(wasm:\/\/wasm\/(?!gex_web)(?:(.+)-)?[0-9a-f]+:/gm;

/** A function's name may have dots and spaces, and follows its module's if that has one. */
function functionName([, name = "", module]: RegExpMatchArray): string {
  return name.slice(module === undefined ? 0 : module.length + 1).replace(/^\$/, "");
}

export function tell(message: FromWorker, transfer: Transferable[] = []): void {
  postMessage(message, { transfer });
}

export class Runtime {
  readonly #exports: Exports;
  readonly #memories: Memories;
  #instances: Instances | undefined;
  readonly #compiled: WebAssembly.Module[] = [];
  #inbox = new Uint8Array();
  /** What the Worker goes on with after its thread's end. */
  sequel: Promise<void> | undefined;

  constructor(private readonly shared: Shared) {
    const imports = { env: { memory: shared.memory }, page: this.#imports() };
    this.#exports = new WebAssembly.Instance(shared.runtime, imports).exports as Exports;
    this.#memories = new Memories(shared.memory, this.#exports.__indirect_function_table);
  }

  command(command: Command): void {
    this.#leave(command);
    this.#exports.command();
  }

  /** Runs a thread to its end. Its statics lie above its stack. */
  work({ job, top, isFree, guest }: Launch): void {
    const statics = (top - this.#exports.__tls_size.value) & -64n;
    this.#exports.__stack_pointer.value = statics;
    this.#exports.__wasm_init_tls(statics);
    if (guest) {
      this.#memories.add(...guest);
    }
    this.#exports.work(job);
    Atomics.store(new Int32Array(this.shared.memory.buffer, Number(isFree), 1), 0, 1);
  }

  #leave(value: unknown): void {
    this.#inbox = new TextEncoder().encode(JSON.stringify(value));
  }

  #fail(error: unknown): 0 {
    const { message, stack = "" } = error instanceof Error ? error : new Error(String(error));
    this.#leave({ cause: message, frames: [...stack.matchAll(GUEST_FRAME)].map(functionName) });
    return 0;
  }

  /** Returns what `action` does, or 1 for nothing, or 0 with the reason in the inbox. */
  #attempt(action: () => unknown): number {
    try {
      return Number(action() ?? 1);
    } catch (error) {
      return this.#fail(error);
    }
  }

  /** The bytes that an address and a length at `pair` describe. */
  #view(pair: bigint): Uint8Array {
    const { buffer } = this.shared.memory;
    const [address, length] = new BigUint64Array(buffer, Number(pair), 2);
    return new Uint8Array(buffer, Number(address), Number(length));
  }

  /** Few of the browser's functions accept shared memory. */
  #copy(pair: bigint): Body {
    return this.#view(pair).slice();
  }

  #text(pair: bigint): string {
    return new TextDecoder().decode(this.#copy(pair));
  }

  #module(pair: bigint): WebAssembly.Module {
    return new WebAssembly.Module(this.#copy(pair));
  }

  get #linked(): Instances {
    return this.#instances as Instances;
  }

  #imports(): WebAssembly.ModuleImports {
    const { timeOrigin } = performance;
    return {
      now: () => timeOrigin + performance.now(),
      fill_random: (buffer: bigint) => {
        this.#view(buffer).set(crypto.getRandomValues(this.#copy(buffer)));
      },
      post: (notice: bigint, bytes: bigint) => {
        const body = this.#copy(bytes);
        tell({ kind: "notice", notice: JSON.parse(this.#text(notice)), body }, [body.buffer]);
      },
      inbox_length: () => this.#inbox.length,
      take_inbox: (buffer: bigint) => {
        this.#view(buffer).set(this.#inbox);
        this.#inbox = new Uint8Array();
      },
      download: (hash: bigint, offset: bigint, buffer: bigint) =>
        this.#attempt(() => {
          const [name, into] = [this.#text(hash), this.#view(buffer)];
          const { saved, pageReadsFiles } = this.shared;
          if (pageReadsFiles && !saved.has(name)) {
            ask(name, Number(offset), into);
          } else {
            into.set(download(saved, name, Number(offset), into.length));
          }
        }),

      new_memory: (id: number, size: bigint) =>
        this.#attempt(() => this.#memories.add(id, newMemory(size))),
      grow_memory: (id: number, size: bigint) =>
        this.#attempt(() => growMemory(this.#memories.get(id) as WebAssembly.Memory, size)),
      forget_memory: (id: number) => this.#memories.forget(id),
      bind_memory: (id: number, wasm: bigint) => this.#memories.bind(id, () => this.#module(wasm)),
      start_worker: (name: bigint, id: number, job: bigint, top: bigint, isFree: bigint) => {
        const memory = this.#memories.get(id);
        const guest: Launch["guest"] = memory && [id, memory];
        tell({ kind: "launch", launch: { name: this.#text(name), job, top, isFree, guest } });
      },

      serve_graphics: (address: bigint, names: bigint) => {
        const [mailbox, commands] = [new Mailbox(this.shared.memory, address), this.#text(names)];
        this.sequel = import("./webgl/server.js").then(({ serve }) => serve(mailbox, commands));
      },
      post_graphics: (address: bigint, words: bigint, count: bigint) =>
        new Mailbox(this.shared.memory, address).post(Number(words), Number(count)),
      await_graphics: (address: bigint) => new Mailbox(this.shared.memory, address).result(),

      compile: (wasm: bigint) => this.#attempt(() => void this.#compiled.push(this.#module(wasm))),
      link: (id: number, state: bigint) => {
        const guest = this.#memories.adopt(id);
        this.#instances = new Instances(this.#exports, this.shared.memory, guest, state);
      },
      instantiate_translation: (wasm: bigint, functions: number) =>
        this.#attempt(() => this.#linked.addTranslation(this.#module(wasm), functions)),
      enter: (slot: number, rip: bigint, depth: number) => {
        try {
          return this.#linked.enter(slot, rip, depth);
        } catch (error) {
          return BigInt(this.#fail(error));
        }
      },
      instantiate_provider: (provider: number, wasm: bigint, ...rest: [bigint, bigint, bigint]) =>
        this.#attempt(() => this.#linked.addProvider(provider, this.#module(wasm), ...rest)),
      link_extension: (provider: number, wasm: bigint, first: bigint) =>
        this.#attempt(() => this.#linked.addExtension(provider, this.#module(wasm), first)),
      call_provider: (provider: number, index: number, a: bigint, b: bigint, c: bigint) => {
        try {
          return this.#linked.call(provider, index, a, b, c);
        } catch (error) {
          return this.#fail(error) - 1;
        }
      },
      unwind: () => {
        throw new Error("the thread has ended");
      },
    };
  }
}
