// Moves images between the guest's layout, in memory or in a buffer, and WebGL's, which is tight.

import { bufferAt } from "./buffers.js";
import { type Bytes, ensure, type Operand } from "./command.js";
import type { Context } from "./context.js";
import type { Format, Layout } from "./formats.js";
import { Pixels } from "./pixels.js";

/** Only an image of three dimensions has a depth. */
export type Extent = [width: number, height: number, depth?: number | undefined];

/** The alignment, the lengths of a row and an image, and the pixels, rows and images to skip. */
const UNPACK = [
  ...[GL.UNPACK_ALIGNMENT, GL.UNPACK_ROW_LENGTH, GL.UNPACK_IMAGE_HEIGHT],
  ...[GL.UNPACK_SKIP_PIXELS, GL.UNPACK_SKIP_ROWS, GL.UNPACK_SKIP_IMAGES],
];
const PACK = [
  ...[GL.PACK_ALIGNMENT, GL.PACK_ROW_LENGTH, GL.PACK_IMAGE_HEIGHT],
  ...[GL.PACK_SKIP_PIXELS, GL.PACK_SKIP_ROWS, GL.PACK_SKIP_IMAGES],
];

/** Where an image's rows are among the guest's bytes. */
class Rows {
  readonly count: number;
  /** Of one row's pixels, and of all that the image spans. */
  readonly length: number;
  readonly span: number;
  readonly start: (row: number) => number;

  constructor(context: Context, names: number[], [width, height, depth]: Extent, size: number) {
    ensure(Math.min(width, height, depth ?? 0) >= 0, GL.INVALID_VALUE);
    const store = names.map((name) => context.values.get(name));
    const [alignment = 4, rowLength, imageHeight, pixels = 0, rows = 0, images = 0] = store;
    const stride = Math.ceil(((rowLength || width) * size) / alignment) * alignment;
    this.start = (row) => {
      const image = depth === undefined ? 0 : images + Math.floor(row / height);
      return (image * (imageHeight || height) + rows + (row % height)) * stride + pixels * size;
    };
    this.length = width * size;
    this.count = width === 0 ? 0 : height * (depth ?? 1);
    this.span = this.count === 0 ? 0 : this.start(this.count - 1) + this.length;
  }

  in(bytes: Bytes, row: number): Bytes {
    return bytes.subarray(this.start(row), this.start(row) + this.length);
  }
}

/** The bytes at a pointer, which may be an offset into the buffer for unpacking. */
export function unpacked(context: Context, pointer: Bytes | number, length: number): Bytes {
  const isOffset = typeof pointer === "number";
  return isOffset
    ? bufferAt(context, GL.PIXEL_UNPACK_BUFFER).read(pointer, length, GL.INVALID_OPERATION)
    : pointer;
}

/** The last three operands of WebGL's `texImage2D` and the like. */
export function unpack(
  context: Context,
  extent: Extent,
  [layout, pointer]: [Layout, Operand],
  stored: Format,
): [format: number, type: number, pixels: ArrayBufferView | null] {
  if (pointer === null) {
    return [stored.format, stored.type, null];
  }
  const from = new Pixels(layout);
  const isTaken = from.format === stored.format && stored.types.includes(from.type);
  const to = isTaken ? from : new Pixels(stored);
  const rows = new Rows(context, UNPACK, extent, from.size);
  const bytes = unpacked(context, pointer, rows.span);
  if (isTaken && !stored.isOpaque && rows.span === rows.count * rows.length) {
    return [to.format, to.type, to.view(bytes.subarray(0, rows.span))];
  }
  const length = extent[0] * to.size;
  const tight = new Uint8Array(rows.count * length);
  for (let row = 0; row < rows.count; row++) {
    const room = tight.subarray(row * length, (row + 1) * length);
    from.convert(rows.in(bytes, row), to, room, stored.isOpaque ?? false);
  }
  return [to.format, to.type, to.view(tight)];
}

/** Gives the guest an image of this format, which `read` has WebGL put in a tight array. */
export function pack(
  context: Context,
  extent: Extent,
  [layout, pointer]: [Layout, Bytes | number],
  { kind, isOpaque, bits }: Format,
  read: (layout: Pixels, tight: Bytes) => void,
): void {
  const to = new Pixels(layout);
  const rows = new Rows(context, PACK, extent, to.size);
  const buffer = typeof pointer === "number" ? bufferAt(context, GL.PIXEL_PACK_BUFFER) : undefined;
  const bytes = buffer?.read(pointer as number, rows.span, GL.INVALID_OPERATION).slice() ?? pointer;

  const integers = { int: GL.INT, uint: GL.UNSIGNED_INT }[kind as string];
  const isWide = bits[0] === 10 ? GL.UNSIGNED_INT_2_10_10_10_REV : GL.UNSIGNED_BYTE;
  const type = integers ?? (kind === "normalized" ? isWide : GL.FLOAT);
  const from = new Pixels({ format: integers ? GL.RGBA_INTEGER : GL.RGBA, type });
  const length = extent[0] * from.size;
  const tight = new Uint8Array(rows.count * length);
  read(from, tight);
  for (let row = 0; row < rows.count; row++) {
    const pixels = tight.subarray(row * length, (row + 1) * length);
    from.convert(pixels, to, rows.in(bytes as Bytes, row), isOpaque ?? false);
  }
  buffer?.write(pointer as number, bytes as Bytes);
}
