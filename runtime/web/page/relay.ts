// Lets a Worker, which has to block, read a file through the main thread, which must not.

import type { FromWorker, ReadFile, ReadRequest } from "./messages.js";

const [WAITING, DONE, FAILED] = [0, 1, 2];
const REPLY_SIZE = 512;

let reply: SharedArrayBuffer | undefined;

/** In a Worker. `into` is in the runtime's memory. */
export function ask(hash: string, offset: number, into: Uint8Array): void {
  reply ??= new SharedArrayBuffer(REPLY_SIZE);
  const state = new Int32Array(reply).fill(WAITING);
  const request = { hash, offset, address: into.byteOffset, length: into.length, reply };
  postMessage({ kind: "read", request } satisfies FromWorker);
  // A notification may be the late one of the request before.
  while (Atomics.load(state, 0) === WAITING) {
    Atomics.wait(state, 0, WAITING);
  }
  if (state[0] === FAILED) {
    const reason = new TextDecoder().decode(new Uint8Array(reply).slice(state.BYTES_PER_ELEMENT));
    throw new Error(reason.replaceAll("\0", ""));
  }
}

/** On the main thread. */
export async function answer(
  { hash, offset, address, length, reply }: ReadRequest,
  memory: WebAssembly.Memory,
  read: ReadFile,
): Promise<void> {
  const state = new Int32Array(reply);
  try {
    await read(hash, offset, new Uint8Array(memory.buffer, address, length));
    Atomics.store(state, 0, DONE);
  } catch (error) {
    const room = new Uint8Array(reply, state.BYTES_PER_ELEMENT);
    room.set(new TextEncoder().encode((error as Error).message).subarray(0, room.length));
    Atomics.store(state, 0, FAILED);
  }
  Atomics.notify(state, 0);
}
