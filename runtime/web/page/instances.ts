// One guest thread's instances of translated code and of providers.
// `runtime/x86/src/emit/abi.rs` and `docs/providers.md` say what they import.

import { newTable, type Table64 } from "./wasm64.js";

type Translated = (rip: bigint, depth: number) => bigint;
type Provided = (a: bigint, b: bigint, c: bigint) => number | undefined;

/** Slot 0 of a provider's table stays empty, so that a null function pointer traps. */
const TABLE_BASE = 1n;
const TABLE_LIMIT = 0x100000n;

interface Provider {
  functions: Provided[];
  /** Its extensions import from this too. */
  env: { __indirect_function_table: Table64 };
}

/** Instantiates a module whose exports of functions are wanted in their order. */
function functionsOf(module: WebAssembly.Module, imports: object): Provided[] {
  const { exports } = new WebAssembly.Instance(module, imports as WebAssembly.Imports);
  return WebAssembly.Module.exports(module)
    .filter(({ kind }) => kind === "function")
    .map(({ name }) => exports[name] as Provided);
}

export class Instances {
  readonly #table: WebAssembly.Table;
  /** The table's functions, once the dispatcher has called them. */
  readonly #entered: Translated[] = [];
  readonly #providers: Provider[] = [];
  readonly #services: WebAssembly.ModuleImports;

  constructor(
    private readonly runtime: WebAssembly.Exports,
    private readonly runtimeMemory: WebAssembly.Memory,
    private readonly memory: WebAssembly.Memory,
    private readonly stateAddress: bigint,
  ) {
    this.#services = this.#offered("service:");
    this.#table = new WebAssembly.Table({ element: "anyfunc", initial: 1 }, this.#services.resume);
  }

  #offered(prefix: string): WebAssembly.ModuleImports {
    const named = Object.entries(this.runtime).filter(([name]) => name.startsWith(prefix));
    return Object.fromEntries(named.map(([name, value]) => [name.slice(prefix.length), value]));
  }

  /** Returns the slot of the module's first function. */
  addTranslation(module: WebAssembly.Module, functions: number): number {
    const first = this.#table.grow(functions);
    const gex = {
      ...this.#services,
      memory: this.memory,
      state: this.runtimeMemory,
      functions: this.#table,
      first_slot: first,
      state_address: new WebAssembly.Global({ value: "i64" }, this.stateAddress),
    };
    new WebAssembly.Instance(module, { gex });
    return first;
  }

  enter(slot: number, rip: bigint, depth: number): bigint {
    this.#entered[slot] ??= this.#table.get(slot) as Translated;
    return this.#entered[slot](rip, depth);
  }

  addProvider(
    provider: number,
    module: WebAssembly.Module,
    tableSize: bigint,
    memoryBase: bigint,
    stackTop: bigint,
  ): void {
    const env = {
      memory: this.memory,
      __indirect_function_table: newTable(TABLE_BASE + tableSize, TABLE_LIMIT),
      __stack_pointer: new WebAssembly.Global({ value: "i64", mutable: true }, stackTop),
      __memory_base: new WebAssembly.Global({ value: "i64" }, memoryBase),
      __table_base: new WebAssembly.Global({ value: "i64" }, TABLE_BASE),
      __table_base32: Number(TABLE_BASE),
    };
    const functions = functionsOf(module, { env, gex: this.#offered("import:") });
    this.#providers[provider] = { functions, env };
  }

  /** Puts the module's exports in the provider's table, from slot `first` on. */
  addExtension(provider: number, module: WebAssembly.Module, first: bigint): void {
    const { env } = this.#providers[provider] as Provider;
    const slots = env.__indirect_function_table;
    const table = new Proxy({}, { get: (_, slot: string) => slots.get(BigInt(slot)) });
    const functions = functionsOf(module, { env, table });
    const missing = first + BigInt(functions.length) - slots.length;
    if (missing > 0n) {
      slots.grow(missing);
    }
    for (const [index, exported] of functions.entries()) {
      slots.set(first + BigInt(index), exported);
    }
  }

  /** A function ignores the arguments that it does not take. */
  call(provider: number, index: number, a: bigint, b: bigint, c: bigint): number {
    const provided = this.#providers[provider]?.functions[index] as Provided;
    return (provided(a, b, c) ?? 0) >>> 0;
  }
}
