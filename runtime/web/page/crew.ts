// The Workers of one run, as the main thread sees them. It only starts them and passes messages.

import type {
  Body,
  Command,
  FromWorker,
  Launch,
  Notice,
  ReadFile,
  Shared,
  Start,
} from "./messages.js";
import { answer } from "./relay.js";
import { collectMemories } from "./wasm64.js";

/** The desk, the director, the compiler and the first guest thread, each of which waits for another. */
const FIRST_WORKERS = 4;

const spares = new Set<Worker>();

function newWorker(name: string): Worker {
  return new Worker(import.meta.resolve("./worker.js"), { type: "module", name });
}

/** Starts Workers while the runtime loads, unless a profiler is to know them by their names. */
export function hireAhead(): void {
  while (spares.size < FIRST_WORKERS && !window.gexKeepsWorkers) {
    const worker = newWorker("");
    worker.onerror = () => spares.delete(worker);
    spares.add(worker);
  }
}

export class Crew {
  readonly #workers = new Set<Worker>();
  readonly #desk: Worker;

  constructor(
    private readonly shared: Shared,
    private readonly hear: (notice: Notice, body: Body) => void,
    private readonly readFile?: ReadFile,
  ) {
    this.#desk = this.#start(undefined);
  }

  command(command: Command): void {
    this.#desk.postMessage(command);
  }

  dismiss(): void {
    for (const worker of this.#workers) {
      this.#release(worker);
    }
  }

  #release(worker: Worker): void {
    if (!window.gexKeepsWorkers) {
      worker.terminate();
      this.#workers.delete(worker);
    }
  }

  #start(launch: Launch | undefined): Worker {
    const name = launch?.name ?? "desk";
    const [worker = newWorker(name)] = spares;
    spares.delete(worker);
    worker.onmessage = ({ data }: MessageEvent<FromWorker>) => {
      if (data.kind === "notice") {
        this.hear(data.notice, data.body);
      } else if (data.kind === "launch") {
        this.#start(data.launch);
      } else if (data.kind === "read") {
        void answer(data.request, this.shared.memory, this.readFile as ReadFile);
      } else {
        this.#release(worker);
        // The Worker's memory came through here.
        collectMemories();
      }
    };
    worker.onerror = ({ message = "its script could not be loaded" }) => {
      const text = `the Worker "${name}" failed: ${message}`;
      this.hear({ kind: "broken", text }, new Uint8Array());
    };
    worker.postMessage({ shared: this.shared, launch } satisfies Start);
    this.#workers.add(worker);
    return worker;
  }
}
