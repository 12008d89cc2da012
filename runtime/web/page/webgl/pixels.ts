// Converts pixels. Desktop OpenGL takes any layout for any format, and WebGL only one or two.

import { type Bytes, dataOf, ensure, found, lacks, viewAs } from "./command.js";
import type { Layout } from "./formats.js";

/** Which channel each component of a pixel is. Depth and stencil count as the first two. */
const ORDERS: [order: number[], normalized: number, integer?: number][] = [
  [[0], GL.RED, GL.RED_INTEGER],
  [[1], GL.GREEN, GL.GREEN_INTEGER],
  [[2], GL.BLUE, GL.BLUE_INTEGER],
  [[3], GL.ALPHA],
  [[0, 1], GL.RG, GL.RG_INTEGER],
  [[0, 1, 2], GL.RGB, GL.RGB_INTEGER],
  [[2, 1, 0], GL.BGR, GL.BGR_INTEGER],
  [[0, 1, 2, 3], GL.RGBA, GL.RGBA_INTEGER],
  [[2, 1, 0, 3], GL.BGRA, GL.BGRA_INTEGER],
  [[0], GL.LUMINANCE],
  [[0, 3], GL.LUMINANCE_ALPHA],
  [[0], GL.DEPTH_COMPONENT],
  [[0, 1], GL.DEPTH_STENCIL],
];

type Scalar = "Int8" | "Uint8" | "Int16" | "Uint16" | "Int32" | "Uint32" | "Float16" | "Float32";

/** A packed type has each component's bits, from the top, or if negative from the bottom. */
const TYPES = new Map<number, [Scalar, packing?: number[]]>([
  [GL.BYTE, ["Int8"]],
  [GL.UNSIGNED_BYTE, ["Uint8"]],
  [GL.SHORT, ["Int16"]],
  [GL.UNSIGNED_SHORT, ["Uint16"]],
  [GL.INT, ["Int32"]],
  [GL.UNSIGNED_INT, ["Uint32"]],
  [GL.HALF_FLOAT, ["Float16"]],
  [GL.FLOAT, ["Float32"]],
  [GL.UNSIGNED_BYTE_3_3_2, ["Uint8", [3, 3, 2]]],
  [GL.UNSIGNED_BYTE_2_3_3_REV, ["Uint8", [-3, -3, -2]]],
  [GL.UNSIGNED_SHORT_5_6_5, ["Uint16", [5, 6, 5]]],
  [GL.UNSIGNED_SHORT_5_6_5_REV, ["Uint16", [-5, -6, -5]]],
  [GL.UNSIGNED_SHORT_4_4_4_4, ["Uint16", [4, 4, 4, 4]]],
  [GL.UNSIGNED_SHORT_4_4_4_4_REV, ["Uint16", [-4, -4, -4, -4]]],
  [GL.UNSIGNED_SHORT_5_5_5_1, ["Uint16", [5, 5, 5, 1]]],
  [GL.UNSIGNED_SHORT_1_5_5_5_REV, ["Uint16", [-5, -5, -5, -1]]],
  [GL.UNSIGNED_INT_8_8_8_8, ["Uint32", [8, 8, 8, 8]]],
  [GL.UNSIGNED_INT_10_10_10_2, ["Uint32", [10, 10, 10, 2]]],
  [GL.UNSIGNED_INT_2_10_10_10_REV, ["Uint32", [-10, -10, -10, -2]]],
  [GL.UNSIGNED_INT_24_8, ["Uint32", [24, 8]]],
  // These two are floats, which only WebGL takes apart.
  [GL.UNSIGNED_INT_10F_11F_11F_REV, ["Uint32", []]],
  [GL.UNSIGNED_INT_5_9_9_9_REV, ["Uint32", []]],
]);

const SYNONYMS = new Map([
  [GL.HALF_FLOAT_OES, GL.HALF_FLOAT],
  [GL.UNSIGNED_INT_8_8_8_8_REV, GL.UNSIGNED_BYTE],
]);

/** Where one component is in a pixel, and what its value is at full strength. */
interface Component {
  channel: number;
  offset: number;
  /** For a packed one, the value of its lowest bit. */
  unit: number | undefined;
  most: number;
}

export class Pixels {
  readonly format: number;
  readonly type: number;
  /** In bytes. */
  readonly size: number;
  readonly isInteger: boolean;
  readonly #scalar: Scalar;
  readonly #components: Component[];

  constructor({ format, type }: Layout) {
    [this.format, this.type] = [format, SYNONYMS.get(type) ?? type];
    const entry = ORDERS.find(([, ...formats]) => formats.includes(format));
    const [order, , integer] = found(entry, GL.INVALID_ENUM);
    const [scalar, packing] = found(TYPES.get(this.type), GL.INVALID_ENUM);
    const bits = Number(scalar.replace(/\D+/, ""));
    const isFour = type !== GL.UNSIGNED_INT_8_8_8_8_REV || order.length === 4;
    ensure(isFour && (!packing?.length || packing.length === order.length), GL.INVALID_OPERATION);

    [this.#scalar, this.isInteger] = [scalar, format === integer];
    this.size = (bits / 8) * (packing ? 1 : order.length);
    let used = 0;
    this.#components = (packing?.length === 0 ? [] : order).map((channel, index) => {
      const width = packing?.[index];
      if (width === undefined) {
        const most = scalar.startsWith("F") ? 1 : 2 ** (bits - Number(scalar.startsWith("I"))) - 1;
        return { channel, offset: (index * bits) / 8, unit: undefined, most };
      }
      used += Math.abs(width);
      const unit = 2 ** (width < 0 ? used + width : bits - used);
      return { channel, offset: 0, unit, most: 2 ** Math.abs(width) - 1 };
    });
  }

  /** The typed array that WebGL wants for this type. */
  view(bytes: Bytes): ArrayBufferView {
    const scalar = this.#scalar === "Float16" ? "Uint16" : this.#scalar;
    return viewAs<ArrayBufferView>(globalThis[`${scalar}Array`], bytes);
  }

  /** Converts a row. `isOpaque` drops its alpha. */
  convert(from: Bytes, layout: Pixels, to: Bytes, isOpaque: boolean): void {
    const own = this.#components.filter((it) => !isOpaque || it.channel !== 3);
    const keepsAll = own.length === this.#components.length;
    if (this.format === layout.format && this.type === layout.type && keepsAll) {
      to.set(from);
      return;
    }
    ensure(this.isInteger === layout.isInteger, GL.INVALID_OPERATION);
    if (this.#components.length === 0 || layout.#components.length === 0) {
      lacks("conversions of packed floats");
    }
    for (const target of layout.#components) {
      const source = own.find((it) => it.channel === target.channel);
      if (source && this.type === GL.UNSIGNED_BYTE && layout.type === GL.UNSIGNED_BYTE) {
        for (let [a, b] = [source.offset, target.offset]; a < from.length; a += this.size) {
          to[b] = from[a] as number;
          b += layout.size;
        }
        continue;
      }
      const [input, output] = [dataOf(from), dataOf(to)];
      for (let pixel = 0; pixel * this.size < from.length; pixel++) {
        const value = source ? this.#read(input, pixel, source) : Number(target.channel === 3);
        layout.#write(output, pixel, target, value);
      }
    }
  }

  #read(data: DataView, pixel: number, { offset, unit, most }: Component): number {
    const word = data[`get${this.#scalar}`](pixel * this.size + offset, true);
    const value = unit ? Math.floor(word / unit) % (most + 1) : word;
    return this.isInteger ? value : value / most;
  }

  #write(data: DataView, pixel: number, { offset, unit, most }: Component, value: number): void {
    const [scalar, at] = [this.#scalar, pixel * this.size + offset];
    const least = scalar.startsWith("I") ? -most - Number(this.isInteger) : 0;
    const scaled = this.isInteger ? value : Math.round(value * most);
    let word = scalar.startsWith("F") ? value : Math.max(least, Math.min(scaled, most));
    if (unit) {
      word = (data[`get${scalar}`](at, true) & ~(most * unit)) | (word * unit);
    }
    data[`set${scalar}`](at, word, true);
  }
}
