// The guest memories that one Worker can reach.

import { collectMemories, type Table64 } from "./wasm64.js";

interface Known {
  memory: WebAssembly.Memory;
  /** Its accessors' places in the runtime's table, once they are needed. */
  slots: bigint[];
}

export class Memories {
  readonly #known = new Map<number, Known>();
  /** The one that this Worker's guest thread runs in. */
  #own = 0;

  constructor(
    private readonly runtime: WebAssembly.Memory,
    private readonly table: Table64,
  ) {}

  add(id: number, memory: WebAssembly.Memory): void {
    this.#known.set(id, { memory, slots: [] });
  }

  get(id: number): WebAssembly.Memory | undefined {
    return this.#known.get(id)?.memory;
  }

  /** Returns the first accessor's slot, or 0 for an unknown memory. */
  bind(id: number, accessors: () => WebAssembly.Module): number {
    const known = this.#known.get(id);
    if (known?.slots.length === 0) {
      const memories = { guest: known.memory, runtime: this.runtime };
      const { exports } = new WebAssembly.Instance(accessors(), { memories });
      for (const accessor of Object.values(exports)) {
        const slot = this.table.grow(1n);
        this.table.set(slot, accessor);
        known.slots.push(slot);
      }
    }
    return Number(known?.slots[0] ?? 0);
  }

  /** Makes a memory the Worker's own, in place of the one before. */
  adopt(id: number): WebAssembly.Memory {
    const [before, memory] = [this.#own, this.get(id)];
    if (!memory) {
      throw new Error("a thread was started without its memory");
    }
    this.#own = id;
    this.forget(before);
    return memory;
  }

  forget(id: number): void {
    if (id !== this.#own) {
      for (const slot of this.#known.get(id)?.slots ?? []) {
        this.table.set(slot, null);
      }
      if (this.#known.delete(id)) {
        collectMemories();
      }
    }
  }
}
