// Buffers. WebGL lets none hold both indices and other data, and reads one back slowly. So each is
// kept here, and WebGL gets a copy for each of the two uses that it is put to.

import {
  type Bytes,
  type Commands,
  each,
  ensure,
  found,
  ignored,
  query,
  viewAs,
} from "./command.js";
import type { Context } from "./context.js";
import { bindVertexArray, gl, LIMITS } from "./device.js";
import { alive, lifeCommands, Named } from "./objects.js";

/** The target that first binds a copy, which settles what WebGL lets it hold. */
type Use = GL.ARRAY_BUFFER | GL.ELEMENT_ARRAY_BUFFER;

interface Copy {
  handle: WebGLBuffer;
  /** It may be larger than the buffer. */
  size: number;
}

export interface Range {
  buffer: Buffer;
  start: number;
  /** 0 for all the rest. */
  size: number;
}

/** A buffer that stays bound cannot take feedback. */
function change(handle: WebGLBuffer, action: (target: number) => void): void {
  gl.bindBuffer(GL.COPY_WRITE_BUFFER, handle);
  action(GL.COPY_WRITE_BUFFER);
  gl.bindBuffer(GL.COPY_WRITE_BUFFER, null);
}

export class Buffer extends Named {
  usage: number = GL.STATIC_DRAW;
  /** It grows with each change. */
  version = 0;
  #bytes = new Uint8Array();
  readonly #copies = new Map<Use, Copy>();
  /** Feedback has been written to the copy, and not yet read from it. */
  #isStale = false;

  get size(): number {
    return this.#bytes.length;
  }

  allocate(size: number, contents: Bytes | null): void {
    this.#bytes = size === this.size ? this.#bytes : new Uint8Array(size);
    this.#bytes.set(contents ?? []);
    this.version++;
    this.#isStale = false;
    for (const copy of this.#copies.values()) {
      this.#fill(copy, size);
    }
  }

  /** A view, which is not to be written. */
  read(start: number, length: number, error: number = GL.INVALID_VALUE): Bytes {
    ensure(start >= 0 && length >= 0 && start + length <= this.size, error);
    if (this.#isStale) {
      this.#isStale = false;
      change(this.handle(GL.ARRAY_BUFFER), (it) => gl.getBufferSubData(it, 0, this.#bytes));
      this.#send(0, this.#bytes, this.#copies.get(GL.ELEMENT_ARRAY_BUFFER));
    }
    return this.#bytes.subarray(start, start + length);
  }

  write(start: number, bytes: Bytes): void {
    ensure(start >= 0 && start + bytes.length <= this.size, GL.INVALID_VALUE);
    this.#bytes.set(bytes, start);
    this.version++;
    for (const copy of this.#copies.values()) {
      this.#send(start, this.#bytes.subarray(start, start + bytes.length), copy);
    }
  }

  noteFeedback(): void {
    this.#isStale = true;
    this.version++;
  }

  /** WebGL's copy for a use. It may unbind the vertex array. */
  handle(use: Use, leastSize = 0): WebGLBuffer {
    const copy = this.#copies.get(use) ?? { handle: gl.createBuffer(), size: -1 };
    if (copy.size < leastSize || (this.#isStale && use === GL.ELEMENT_ARRAY_BUFFER)) {
      this.read(0, 0);
    }
    if (!this.#copies.has(use)) {
      if (use === GL.ELEMENT_ARRAY_BUFFER) {
        bindVertexArray(null);
        gl.bindBuffer(use, copy.handle);
      }
      this.#copies.set(use, copy);
    }
    if (copy.size < leastSize) {
      this.#fill(copy, Math.max(leastSize, this.size));
    }
    return copy.handle;
  }

  #fill(copy: Copy, size: number): void {
    copy.size = size;
    if (size === this.size) {
      change(copy.handle, (it) => gl.bufferData(it, this.#bytes, this.usage));
    } else {
      change(copy.handle, (it) => gl.bufferData(it, size, this.usage));
      this.#send(0, this.#bytes, copy);
    }
  }

  #send(start: number, bytes: Bytes, copy: Copy | undefined): void {
    if (copy) {
      change(copy.handle, (it) => gl.bufferSubData(it, start, bytes));
    }
  }

  /** A vertex array that still holds it gets new copies, which last until they are collected. */
  dispose(): void {
    // WebGL would take it out of whichever array it happens to have bound.
    bindVertexArray(null);
    for (const { handle } of this.#copies.values()) {
      gl.deleteBuffer(handle);
    }
    this.#copies.clear();
  }
}

export function boundBuffer(context: Context, target: number): Buffer | undefined {
  const isOfArray = target === GL.ELEMENT_ARRAY_BUFFER;
  return isOfArray ? context.array.elements : alive(context.buffers.get(target));
}

export function bufferAt(context: Context, target: number): Buffer {
  return found(boundBuffer(context, target), GL.INVALID_OPERATION);
}

/** A target's numbered bindings. */
export function rangesAt(context: Context, target: number, index: number): (Range | undefined)[] {
  const isOfUniforms = target === GL.UNIFORM_BUFFER;
  ensure(isOfUniforms || target === GL.TRANSFORM_FEEDBACK_BUFFER, GL.INVALID_ENUM);
  const count = isOfUniforms ? LIMITS.uniformBuffers : LIMITS.feedbackBuffers;
  ensure(index >= 0 && index < count, GL.INVALID_VALUE);
  return isOfUniforms ? context.uniformRanges : context.feedback.ranges;
}

function bind(context: Context, target: number, name: number): Buffer | undefined {
  const buffer = context.shared.buffers.bind(name);
  if (target === GL.ELEMENT_ARRAY_BUFFER) {
    context.array.elements = buffer;
  } else {
    context.buffers.set(target, buffer);
  }
  return buffer;
}

function bindRange(context: Context, target: number, index: number, ...rest: number[]): void {
  const [name = 0, start = 0, size = 0] = rest;
  const ranges = rangesAt(context, target, index);
  const alignment = target === GL.UNIFORM_BUFFER ? LIMITS.uniformAlignment : 4;
  ensure(start >= 0 && size >= 0 && start % alignment === 0, GL.INVALID_VALUE);
  const buffer = bind(context, target, name);
  ranges[index] = buffer && { buffer, start, size };
}

export const bufferCommands: Commands = {
  ...lifeCommands(["Buffer", "Buffers"], Buffer, (context) => context.shared.buffers),
  DeleteBuffers({ array, shared }, _count: number, bytes: Bytes): void {
    for (const name of viewAs(Uint32Array, bytes)) {
      array.forget(shared.buffers.get(name));
      shared.buffers.dispose([name]);
    }
  },
  BindBuffer: (context, target: number, name: number) => void bind(context, target, name),
  ...each("BindBufferBase BindBufferRange", bindRange),
  BufferData(context, target: number, size: number, contents: Bytes | null, usage: number): void {
    ensure(usage >= GL.STREAM_DRAW && usage <= GL.DYNAMIC_COPY && usage % 4 < 3, GL.INVALID_ENUM);
    const buffer = bufferAt(context, target);
    buffer.usage = usage;
    buffer.allocate(size, contents);
  },
  BufferSubData(context, target: number, start: number, _size: number, bytes: Bytes): void {
    bufferAt(context, target).write(start, bytes);
  },
  GetBufferSubData(context, target: number, start: number, size: number, room: Bytes): void {
    room.set(bufferAt(context, target).read(start, size));
  },
  CopyBufferSubData(context, from: number, to: number, ...range: [number, number, number]): void {
    const [source, destination, size] = range;
    bufferAt(context, to).write(destination, bufferAt(context, from).read(source, size));
  },
  ...query("GetBufferParameter", (context, target: number, name: number) => {
    ensure(name === GL.BUFFER_SIZE || name === GL.BUFFER_USAGE, GL.INVALID_ENUM);
    return bufferAt(context, target)[name === GL.BUFFER_SIZE ? "size" : "usage"];
  }),
  ...each("InvalidateBufferData InvalidateBufferSubData", ignored),
};
