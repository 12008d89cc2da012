// The script's side of the shader translator in `runtime/web/shaders`.

export type Stage = "vertex" | "fragment";

export interface Source {
  stage: Stage;
  text: string;
}

/** What the translator has told, by the kind of fact and then by the name that it is about. */
export class Facts extends Map<string, Map<string, string>> {
  isSuccess = false;

  of(kind: "code" | "log" | "output" | "initial" | "binding" | "anonymous" | "sampler") {
    return this.get(kind) ?? new Map<string, string>();
  }

  get log(): string {
    return this.of("log").get("") ?? "";
  }

  add(kind: string, name: string, value: string): void {
    this.set(kind, (this.get(kind) ?? new Map()).set(name, value));
  }
}

interface Exports {
  memory: WebAssembly.Memory;
  __wasm_call_ctors(): void;
  malloc(size: number): number;
  free(address: number): void;
  check(stage: number, text: number): number;
  add_source(stage: number, text: number): void;
  bind_output(name: number, location: number, index: number): void;
  link(): number;
}

const STAGES: Stage[] = ["vertex", "fragment"];
const NO_SUCH_CALL = 52;

const module = await WebAssembly.compileStreaming(fetch(import.meta.resolve("./shaders.wasm")));

class Instance {
  readonly exports: Exports;
  facts = new Facts();
  /** Its standard error. */
  complaints = "";

  constructor() {
    const page = {
      tell: (...texts: [number, number, number]) => {
        const [kind = "", name = "", value = ""] = texts.map((it) => this.#text(it));
        this.facts.add(kind, name, value);
      },
    };
    const calls = WebAssembly.Module.imports(module).map(({ name }) => [name, () => NO_SUCH_CALL]);
    const wasi = {
      ...Object.fromEntries(calls),
      environ_sizes_get: () => 0,
      fd_write: (_: number, parts: number, count: number, written: number) => {
        const words = new Uint32Array(this.exports.memory.buffer);
        words[written / 4] = 0;
        for (let part = parts / 4; part < parts / 4 + 2 * count; part += 2) {
          const [start = 0, length = 0] = words.subarray(part);
          this.complaints += this.#text(start, start + length);
          (words[written / 4] as number) += length;
        }
        return 0;
      },
    };
    const imports = { page, wasi_snapshot_preview1: wasi };
    this.exports = new WebAssembly.Instance(module, imports).exports as unknown as Exports;
    this.exports.__wasm_call_ctors();
  }

  /** Lends it a string. */
  with<T>(text: string, action: (address: number) => T): T {
    const bytes = new TextEncoder().encode(`${text}\0`);
    const address = this.exports.malloc(bytes.length);
    new Uint8Array(this.exports.memory.buffer).set(bytes, address);
    const result = action(address);
    this.exports.free(address);
    return result;
  }

  #text(start: number, end?: number): string {
    const bytes = new Uint8Array(this.exports.memory.buffer);
    return new TextDecoder().decode(bytes.subarray(start, end ?? bytes.indexOf(0, start)));
  }
}

let instance: Instance | undefined;

/** A trap is a failure like any other, after which the translator starts afresh. */
function run(work: (instance: Instance) => number): Facts {
  instance ??= new Instance();
  const facts = new Facts();
  instance.facts = facts;
  try {
    facts.isSuccess = work(instance) !== 0;
  } catch (error) {
    facts.add("log", "", `The page cannot translate this. ${instance.complaints || error}`);
    instance = undefined;
  }
  return facts;
}

export function check({ stage, text }: Source): Facts {
  return run((it) => it.with(text, (at) => it.exports.check(STAGES.indexOf(stage), at)));
}

/** `outputs` has the location and the index that the program has bound each name to. */
export function translate(sources: Source[], outputs: Map<string, [number, number]>): Facts {
  return run((it) => {
    for (const { stage, text } of sources) {
      it.with(text, (at) => it.exports.add_source(STAGES.indexOf(stage), at));
    }
    for (const [name, binding] of outputs) {
      it.with(name, (at) => it.exports.bind_output(at, ...binding));
    }
    return it.exports.link();
  });
}

/** What the translated code calls each name in a path such as `lights[2].colour`. */
export function mangle(path: string): string {
  return path.replace(/\b(?!gl_)[A-Za-z_]\w*/g, (name) => `u0${name.replaceAll("_", "_0")}`);
}

export function unmangle(path: string): string {
  return path.replace(/\bu0(\w*)/g, (_, name: string) => name.replaceAll("_0", "_"));
}
