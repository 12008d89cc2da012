// Where the runtime leaves a batch of calls for the Worker that draws. Both ends use this.

const [EMPTY, FULL] = [0, 1];
const [ADDRESS, COUNT, RESULT] = [1, 2, 3];

/** Blocking wakes sooner than a promise does, but leaves the browser no time for its own tasks. */
const BLOCKS_FOR_MS = 2;

export class Mailbox {
  readonly #state: Int32Array;
  readonly #fields: Float64Array;

  constructor(
    readonly memory: WebAssembly.Memory,
    address: bigint,
  ) {
    this.#state = new Int32Array(memory.buffer, Number(address), 1);
    this.#fields = new Float64Array(memory.buffer, Number(address), 4);
  }

  post(address: number, count: number): void {
    [this.#fields[ADDRESS], this.#fields[COUNT]] = [address, count];
    this.#become(FULL);
  }

  /** Waits until the batch has been carried out. */
  result(): number {
    while (Atomics.load(this.#state, 0) === FULL) {
      Atomics.wait(this.#state, 0, FULL);
    }
    return this.#fields[RESULT] as number;
  }

  async receive(): Promise<Float64Array> {
    Atomics.wait(this.#state, 0, EMPTY, BLOCKS_FOR_MS);
    while (Atomics.load(this.#state, 0) === EMPTY) {
      await Atomics.waitAsync(this.#state, 0, EMPTY).value;
    }
    return new Float64Array(this.memory.buffer, this.#fields[ADDRESS], this.#fields[COUNT]);
  }

  reply(result: number): void {
    this.#fields[RESULT] = result;
    this.#become(EMPTY);
  }

  #become(state: number): void {
    Atomics.store(this.#state, 0, state);
    Atomics.notify(this.#state, 0);
  }
}
