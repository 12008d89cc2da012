// Texture objects: their targets, their levels and their parameters.

import type { Buffer } from "./buffers.js";
import { type Answer, type Commands, ensure, found, lacks, query } from "./command.js";
import type { Context } from "./context.js";
import { editTexture, gl, has, LIMITS } from "./device.js";
import { bitsOf, componentType, type Format, isInteger } from "./formats.js";
import { lifeCommands, Named } from "./objects.js";
import { Renderbuffer } from "./renderbuffers.js";
import { parameterCommands, Sampling } from "./samplers.js";

/** WebGL's for each of the guest's. Those with none can be bound, and have no images. */
const TARGETS = new Map([
  [GL.TEXTURE_1D, GL.TEXTURE_2D],
  [GL.TEXTURE_2D, GL.TEXTURE_2D],
  [GL.TEXTURE_3D, GL.TEXTURE_3D],
  [GL.TEXTURE_2D_ARRAY, GL.TEXTURE_2D_ARRAY],
  [GL.TEXTURE_CUBE_MAP, GL.TEXTURE_CUBE_MAP],
  [GL.TEXTURE_2D_MULTISAMPLE, GL.TEXTURE_2D],
  [GL.TEXTURE_BUFFER, GL.TEXTURE_2D],
  [GL.TEXTURE_RECTANGLE, GL.TEXTURE_2D],
  [GL.TEXTURE_1D_ARRAY, GL.NONE],
  [GL.TEXTURE_2D_MULTISAMPLE_ARRAY, GL.NONE],
]);

const WITHOUT_MIPMAPS = [GL.TEXTURE_2D_MULTISAMPLE, GL.TEXTURE_BUFFER, GL.TEXTURE_RECTANGLE];

export const CHANNELS = [GL.RED, GL.GREEN, GL.BLUE, GL.ALPHA];

export interface Level {
  width: number;
  height: number;
  depth: number;
  format: Format;
  /** The internal format as the guest gave it. */
  asked: number;
}

export class Texture extends Named {
  readonly handle = gl.createTexture();
  /** The guest's. It is 0 until the texture is first bound. */
  target = 0;
  realTarget = 0;
  readonly sampling = new Sampling();
  readonly swizzle = [...CHANNELS];
  readonly levels: Level[] = [];
  baseLevel = 0;
  maxLevel = 1000;
  isImmutable = false;
  /** WebGL has no multisampled textures, but this can be drawn on and resolved as one. */
  multisampled: Renderbuffer | undefined;
  /** A buffer texture's texels, and the version of them that WebGL has. */
  texels: { buffer: Buffer; asked: number; version?: number } | undefined;
  /** What is sampled in its place, and whether the texture has changed since that was made. */
  standIn: Texture | undefined;
  hasChanged = true;

  become(target: number): this {
    [this.target, this.realTarget] = [target, found(TARGETS.get(target), GL.INVALID_ENUM)];
    if (WITHOUT_MIPMAPS.includes(target)) {
      this.sampling.set(GL.TEXTURE_MIN_FILTER, [GL.LINEAR]);
      this.sampling.set(GL.TEXTURE_WRAP_S, [GL.CLAMP_TO_EDGE]);
      this.sampling.set(GL.TEXTURE_WRAP_T, [GL.CLAMP_TO_EDGE]);
    }
    if (target === GL.TEXTURE_2D_MULTISAMPLE) {
      this.multisampled = new Renderbuffer();
    }
    return this;
  }

  get base(): Level | undefined {
    return this.levels[this.baseLevel];
  }

  get isFilterable(): boolean {
    const format = this.base?.format;
    const isWide = format?.bits[0] === 32 && !has("OES_texture_float_linear");
    return !format || !(format.kind === "depth" || isInteger(format) || isWide);
  }

  /** Has WebGL's commands change it, and returns the target to give them. */
  edit(): number {
    if (this.realTarget === GL.NONE) {
      lacks("arrays of 1D or multisampled textures");
    }
    this.hasChanged = true;
    editTexture(this.realTarget, this.handle);
    return this.realTarget;
  }

  /** Notes the levels up to `end`, each half the size of the one before. */
  noteLevels(first: number, end: number, { width, height, depth, ...rest }: Level): void {
    const halve = (size: number, level: number): number => Math.max(size >> (level - first), 1);
    const is3d = this.target === GL.TEXTURE_3D;
    const count = 32 - Math.clz32(Math.max(width, height, is3d ? depth : 1));
    for (let level = first; level < Math.min(end, first + count); level++) {
      const size = { width: halve(width, level), height: halve(height, level) };
      this.levels[level] = { ...size, depth: is3d ? halve(depth, level) : depth, ...rest };
    }
  }

  get(name: number): number[] {
    const own: Record<number, number[]> = {
      [GL.TEXTURE_BASE_LEVEL]: [this.baseLevel],
      [GL.TEXTURE_MAX_LEVEL]: [this.maxLevel],
      [GL.TEXTURE_IMMUTABLE_FORMAT]: [Number(this.isImmutable)],
      [GL.TEXTURE_IMMUTABLE_LEVELS]: [this.isImmutable ? this.levels.length : 0],
      [GL.TEXTURE_SWIZZLE_RGBA]: this.swizzle,
      ...Object.fromEntries(this.swizzle.map((it, place) => [GL.TEXTURE_SWIZZLE_R + place, [it]])),
    };
    return own[name] ?? this.sampling.get(name);
  }

  set(name: number, values: number[]): void {
    const [value = 0] = values;
    if (name === GL.TEXTURE_BASE_LEVEL || name === GL.TEXTURE_MAX_LEVEL) {
      ensure(value >= 0, GL.INVALID_VALUE);
      this[name === GL.TEXTURE_BASE_LEVEL ? "baseLevel" : "maxLevel"] = value;
      gl.texParameteri(this.edit(), name, value);
    } else if (name >= GL.TEXTURE_SWIZZLE_R && name <= GL.TEXTURE_SWIZZLE_RGBA) {
      const sources = name === GL.TEXTURE_SWIZZLE_RGBA ? values : [value];
      const isSource = (it: number): boolean => [GL.ZERO, GL.ONE, ...CHANNELS].includes(it);
      ensure(sources.every(isSource), GL.INVALID_ENUM);
      this.swizzle.splice((name - GL.TEXTURE_SWIZZLE_R) % 4, sources.length, ...sources);
      this.hasChanged = true;
    } else {
      this.sampling.set(name, values);
    }
  }

  dispose(): void {
    gl.deleteTexture(this.handle);
    this.multisampled?.dispose();
    this.standIn?.dispose();
  }
}

export function isFace(target: number): boolean {
  return target >= GL.TEXTURE_CUBE_MAP_POSITIVE_X && target <= GL.TEXTURE_CUBE_MAP_NEGATIVE_Z;
}

/** The texture that an image's target means. */
export function textureAt(context: Context, target: number): Texture {
  return context.texture(isFace(target) ? GL.TEXTURE_CUBE_MAP : target);
}

function describeLevel(context: Context, target: number, index: number, name: number): Answer {
  const texture = textureAt(context, target);
  const level = texture.levels[index];
  const [red = 0, green = 0, blue = 0, alpha = 0, depth = 0, stencil = 0] = bitsOf(level?.format);
  const type = (bits: number): number => (level && bits ? componentType(level.format) : GL.NONE);
  const answers: Record<number, Answer> = {
    [GL.TEXTURE_WIDTH]: level?.width ?? 0,
    [GL.TEXTURE_HEIGHT]: level?.height ?? 0,
    [GL.TEXTURE_DEPTH]: level?.depth ?? 0,
    [GL.TEXTURE_INTERNAL_FORMAT]: level?.asked ?? GL.RGBA,
    [GL.TEXTURE_COMPRESSED]: level?.format.kind === "compressed",
    [GL.TEXTURE_SAMPLES]: texture.multisampled?.samples ?? 0,
    ...{ [GL.TEXTURE_RED_SIZE]: red, [GL.TEXTURE_RED_TYPE]: type(red) },
    ...{ [GL.TEXTURE_GREEN_SIZE]: green, [GL.TEXTURE_GREEN_TYPE]: type(green) },
    ...{ [GL.TEXTURE_BLUE_SIZE]: blue, [GL.TEXTURE_BLUE_TYPE]: type(blue) },
    ...{ [GL.TEXTURE_ALPHA_SIZE]: alpha, [GL.TEXTURE_ALPHA_TYPE]: type(alpha) },
    ...{ [GL.TEXTURE_DEPTH_SIZE]: depth, [GL.TEXTURE_DEPTH_TYPE]: type(depth) },
    [GL.TEXTURE_STENCIL_SIZE]: stencil,
  };
  return found(answers[name], GL.INVALID_ENUM);
}

export const textureCommands: Commands = {
  ...lifeCommands(["Texture", "Textures"], Texture, (context) => context.shared.textures),
  ActiveTexture(context, unit: number): void {
    ensure(unit >= GL.TEXTURE0 && unit < GL.TEXTURE0 + LIMITS.units, GL.INVALID_ENUM);
    context.unit = unit - GL.TEXTURE0;
  },
  BindTexture(context, target: number, name: number): void {
    ensure(TARGETS.has(target), GL.INVALID_ENUM);
    const texture = context.shared.textures.bind(name);
    if (texture?.target === 0) {
      texture.become(target);
    }
    ensure(!texture || texture.target === target, GL.INVALID_OPERATION);
    const units = context.textures.get(target) ?? [];
    units[context.unit] = texture;
    context.textures.set(target, units);
  },
  ...parameterCommands("Tex", (context, target) => context.texture(target)),
  ...query("GetTexLevelParameter", describeLevel),
};
