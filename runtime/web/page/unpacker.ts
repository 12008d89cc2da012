// A Worker that unpacks chunks, with the module that is built from `runtime/web/unpacker`.

import type { Body } from "./messages.js";

export interface Order {
  module: WebAssembly.Module;
  packed: ArrayBuffer;
}

interface Exports {
  memory: WebAssembly.Memory;
  buffer(length: bigint): bigint;
  unpack(): bigint;
}

let exports: Exports | undefined;

function carryOut({ module, packed }: Order): Body | undefined {
  exports ??= new WebAssembly.Instance(module).exports as unknown as Exports;
  const { memory, buffer, unpack } = exports;
  const view = (length: number) => {
    // This may grow the memory, and so has to come first.
    const address = Number(buffer(BigInt(length)));
    return new Uint8Array(memory.buffer, address, length);
  };
  view(packed.byteLength).set(new Uint8Array(packed));
  const length = Number(unpack());
  return length < 0 ? undefined : view(length).slice();
}

self.onmessage = ({ data }: MessageEvent<Order>): void => {
  const bytes = carryOut(data);
  self.postMessage(bytes, { transfer: bytes ? [bytes.buffer] : [] });
};
