// What WebGL keeps each of the guest's internal formats as.

import { found } from "./command.js";

/** How pixels lie in memory. */
export interface Layout {
  format: number;
  type: number;
}

export type Kind = "normalized" | "signed" | "float" | "int" | "uint" | "depth" | "compressed";

/** Its layout is the one that anything else is converted to. */
export interface Format extends Layout {
  internal: number;
  kind: Kind;
  /** Other types that WebGL takes for it. */
  types: number[];
  /** Of red, green, blue and alpha, or of depth and stencil. */
  bits: number[];
  /** Its alpha is there only because WebGL could not draw on it otherwise. */
  isOpaque?: true;
}

const FORMATS = new Map<number, Format>();

function add(
  internal: number,
  kind: Kind,
  bits: number[],
  format: number,
  ...types: number[]
): void {
  FORMATS.set(internal, { internal, kind, bits, format, type: types[0] as number, types });
}

function alias(real: number, aliases: number[], changes?: Partial<Format>): void {
  for (const name of aliases) {
    FORMATS.set(name, { ...(FORMATS.get(real) as Format), ...changes });
  }
}

/** Formats of one to four channels. */
function family(kind: Kind, size: number, types: number[], internals: number[]): void {
  const formats = kind.endsWith("int")
    ? [GL.RED_INTEGER, GL.RG_INTEGER, GL.RGB_INTEGER, GL.RGBA_INTEGER]
    : [GL.RED, GL.RG, GL.RGB, GL.RGBA];
  for (const [index, internal] of internals.entries()) {
    add(internal, kind, Array(index + 1).fill(size), formats[index] as number, ...types);
  }
  if (kind !== "normalized") {
    alias(internals[3] as number, internals.slice(2, 3), { isOpaque: true });
  }
}

const [BYTE, SHORT, INT] = [GL.UNSIGNED_BYTE, GL.UNSIGNED_SHORT, GL.UNSIGNED_INT];

family("normalized", 8, [BYTE], [GL.R8, GL.RG8, GL.RGB8, GL.RGBA8]);
family("signed", 8, [GL.BYTE], [GL.R8_SNORM, GL.RG8_SNORM, GL.RGB8_SNORM, GL.RGBA8_SNORM]);
family("float", 16, [GL.FLOAT, GL.HALF_FLOAT], [GL.R16F, GL.RG16F, GL.RGB16F, GL.RGBA16F]);
family("float", 32, [GL.FLOAT], [GL.R32F, GL.RG32F, GL.RGB32F, GL.RGBA32F]);
family("int", 8, [GL.BYTE], [GL.R8I, GL.RG8I, GL.RGB8I, GL.RGBA8I]);
family("int", 16, [GL.SHORT], [GL.R16I, GL.RG16I, GL.RGB16I, GL.RGBA16I]);
family("int", 32, [GL.INT], [GL.R32I, GL.RG32I, GL.RGB32I, GL.RGBA32I]);
family("uint", 8, [BYTE], [GL.R8UI, GL.RG8UI, GL.RGB8UI, GL.RGBA8UI]);
family("uint", 16, [SHORT], [GL.R16UI, GL.RG16UI, GL.RGB16UI, GL.RGBA16UI]);
family("uint", 32, [INT], [GL.R32UI, GL.RG32UI, GL.RGB32UI, GL.RGBA32UI]);

add(GL.SRGB8_ALPHA8, "normalized", [8, 8, 8, 8], GL.RGBA, BYTE);
add(GL.RGB565, "normalized", [5, 6, 5], GL.RGB, BYTE, GL.UNSIGNED_SHORT_5_6_5);
add(GL.RGBA4, "normalized", [4, 4, 4, 4], GL.RGBA, BYTE, GL.UNSIGNED_SHORT_4_4_4_4);
add(GL.RGB5_A1, "normalized", [5, 5, 5, 1], GL.RGBA, BYTE, GL.UNSIGNED_SHORT_5_5_5_1);
add(GL.RGB10_A2, "normalized", [10, 10, 10, 2], GL.RGBA, GL.UNSIGNED_INT_2_10_10_10_REV);
add(GL.RGB10_A2UI, "uint", [10, 10, 10, 2], GL.RGBA_INTEGER, GL.UNSIGNED_INT_2_10_10_10_REV);
add(GL.R11F_G11F_B10F, "float", [11, 11, 10], GL.RGB, GL.FLOAT, GL.UNSIGNED_INT_10F_11F_11F_REV);
add(GL.RGB9_E5, "float", [9, 9, 9], GL.RGB, GL.FLOAT, GL.UNSIGNED_INT_5_9_9_9_REV);
add(GL.ALPHA, "normalized", [0, 0, 0, 8], GL.ALPHA, BYTE);
add(GL.LUMINANCE, "normalized", [], GL.LUMINANCE, BYTE);
add(GL.LUMINANCE_ALPHA, "normalized", [0, 0, 0, 8], GL.LUMINANCE_ALPHA, BYTE);

add(GL.DEPTH_COMPONENT16, "depth", [16], GL.DEPTH_COMPONENT, SHORT, INT);
add(GL.DEPTH_COMPONENT32F, "depth", [32], GL.DEPTH_COMPONENT, GL.FLOAT);
add(GL.DEPTH24_STENCIL8, "depth", [24, 8], GL.DEPTH_STENCIL, GL.UNSIGNED_INT_24_8);
add(GL.DEPTH32F_STENCIL8, "depth", [32, 8], GL.DEPTH_STENCIL, GL.FLOAT_32_UNSIGNED_INT_24_8_REV);
add(GL.STENCIL_INDEX8, "depth", [0, 8], GL.STENCIL_INDEX, BYTE);

alias(GL.R8, [GL.RED, GL.COMPRESSED_RED]);
alias(GL.RG8, [GL.RG, GL.COMPRESSED_RG]);
alias(GL.RGB8, [GL.RGB, GL.COMPRESSED_RGB, GL.R3_G3_B2, GL.RGB4, GL.RGB5]);
alias(GL.RGBA8, [GL.RGBA, GL.COMPRESSED_RGBA, GL.RGBA2, GL.BGRA, GL.BGRA8_EXT]);
alias(GL.SRGB8_ALPHA8, [GL.SRGB_ALPHA, GL.COMPRESSED_SRGB_ALPHA]);
alias(GL.SRGB8_ALPHA8, [GL.SRGB, GL.SRGB8, GL.COMPRESSED_SRGB], { isOpaque: true });
alias(GL.R32F, [GL.R16, GL.R16_SNORM]);
alias(GL.RG32F, [GL.RG16, GL.RG16_SNORM]);
alias(GL.RGB32F, [GL.RGB10, GL.RGB12, GL.RGB16, GL.RGB16_SNORM]);
alias(GL.RGBA32F, [GL.RGBA12, GL.RGBA16, GL.RGBA16_SNORM]);
// WebGL copies depths only between equal formats, and a surface's has a stencil.
alias(GL.DEPTH24_STENCIL8, [GL.DEPTH_COMPONENT, GL.DEPTH_COMPONENT24, GL.DEPTH_COMPONENT32], {
  bits: [24],
});
alias(GL.DEPTH24_STENCIL8, [GL.DEPTH_STENCIL]);

export function formatOf(internal: number, error: number = GL.INVALID_ENUM): Format {
  return found(FORMATS.get(internal), error);
}

/** In OpenGL ES, the type of the pixels decides what a format with no size is. */
export function sizedForEs(internal: number, type: number): number {
  const sized: Record<number, Record<number, number>> = {
    [GL.FLOAT]: {
      [GL.RED]: GL.R32F,
      [GL.RG]: GL.RG32F,
      [GL.RGB]: GL.RGB32F,
      [GL.RGBA]: GL.RGBA32F,
    },
    [GL.HALF_FLOAT_OES]: {
      ...{ [GL.RED]: GL.R16F, [GL.RG]: GL.RG16F },
      ...{ [GL.RGB]: GL.RGB16F, [GL.RGBA]: GL.RGBA16F },
    },
  };
  return sized[type]?.[internal] ?? internal;
}

/** Any format that is not in the table can only be a compressed one. WebGL knows which it has. */
export function storedFormatOf(internal: number): Format {
  const layout = { format: GL.RGBA, type: BYTE, types: [] };
  return FORMATS.get(internal) ?? { internal, kind: "compressed", bits: [8, 8, 8, 8], ...layout };
}

export function isSrgb({ internal }: Format): boolean {
  return internal === GL.SRGB8_ALPHA8;
}

export function isInteger({ kind }: Format): boolean {
  return kind === "int" || kind === "uint";
}

export function isDrawable({ kind, internal }: Format): boolean {
  const sampledOnly = [GL.ALPHA, GL.LUMINANCE, GL.LUMINANCE_ALPHA, GL.RGB9_E5];
  return kind !== "compressed" && kind !== "signed" && !sampledOnly.includes(internal);
}

/** Of red, green, blue, alpha, depth and stencil. */
export function bitsOf(format: Format | undefined): number[] {
  const bits = format?.kind === "depth" ? [0, 0, 0, 0, ...format.bits] : (format?.bits ?? []);
  return [0, 1, 2, 3, 4, 5].map((it) => (it === 3 && format?.isOpaque ? 0 : (bits[it] ?? 0)));
}

export function componentType({ kind, internal }: Format): number {
  const types = { int: GL.INT, uint: GL.UNSIGNED_INT, signed: GL.SIGNED_NORMALIZED };
  const isFloat =
    kind === "float" || [GL.DEPTH_COMPONENT32F, GL.DEPTH32F_STENCIL8].includes(internal);
  return isFloat ? GL.FLOAT : (types[kind as keyof typeof types] ?? GL.UNSIGNED_NORMALIZED);
}
