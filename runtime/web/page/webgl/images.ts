// The commands that give textures their images. Those for one and two dimensions are those for
// three, with operands left out.

import { type Bytes, type Commands, each, ensure, found, type Operand } from "./command.js";
import type { Context } from "./context.js";
import { gl, LIMITS } from "./device.js";
import { formatOf, sizedForEs, storedFormatOf } from "./formats.js";
import { type Extent, unpack, unpacked } from "./stores.js";
import { isFace, type Level, type Texture, textureAt } from "./textures.js";

type Place = [x: number, y: number, z?: number | undefined];

/** Has WebGL's commands change a texture, and gives the target that they know an image by. */
export function edit(context: Context, target: number): [Texture, number] {
  const texture = textureAt(context, target);
  const real = texture.edit();
  return [texture, isFace(target) ? target : real];
}

/** Checks what WebGL will, since a level that it refuses must not be noted. */
function levelOf(texture: Texture, index: number, extent: Extent, asked: number): Level {
  const [width, height, depth = 1] = extent;
  const is3d = texture.realTarget === GL.TEXTURE_3D || texture.realTarget === GL.TEXTURE_2D_ARRAY;
  const fits = (size: number): boolean => size >= 0 && size <= LIMITS.textureSize >> index;
  ensure(is3d === (extent[2] !== undefined) && !texture.multisampled, GL.INVALID_ENUM);
  ensure(index >= 0 && index < 32 && fits(width) && fits(height) && depth >= 0, GL.INVALID_VALUE);
  ensure(!texture.isImmutable, GL.INVALID_OPERATION);
  return { width, height, depth, format: storedFormatOf(asked), asked };
}

export function define(
  context: Context,
  [target = 0, index = 0, asked = 0]: number[],
  extent: Extent,
  [, format, type, pointer]: [border: number, number, number, Operand],
): void {
  const [texture, real] = edit(context, target);
  const sized = context.isEs ? sizedForEs(asked, type) : asked;
  const level = levelOf(texture, index, extent, sized);
  const { internal } = formatOf(sized, GL.INVALID_VALUE);
  const pixels = unpack(context, extent, [{ format, type }, pointer], level.format);
  const [width, height, depth] = extent;
  if (depth === undefined) {
    gl.texImage2D(real, index, internal, width, height, 0, ...pixels);
  } else {
    gl.texImage3D(real, index, internal, width, height, depth, 0, ...pixels);
  }
  texture.levels[index] = level;
}

function defineCompressed(
  context: Context,
  [target = 0, index = 0, asked = 0]: number[],
  extent: Extent,
  [, size, pointer]: [border: number, number, Operand],
): void {
  const [texture, real] = edit(context, target);
  const level = levelOf(texture, index, extent, asked);
  ensure(size >= 0, GL.INVALID_VALUE);
  const bytes = pointer === null ? new Uint8Array(size) : unpacked(context, pointer, size);
  const [width, height, depth] = extent;
  if (depth === undefined) {
    gl.compressedTexImage2D(real, index, asked, width, height, 0, bytes);
  } else {
    gl.compressedTexImage3D(real, index, asked, width, height, depth, 0, bytes);
  }
  texture.levels[index] = level;
}

function allocate(
  context: Context,
  [target = 0, count = 0, asked = 0]: number[],
  extent: Extent,
): void {
  const [texture, real] = edit(context, target);
  const level = levelOf(texture, 0, extent, asked);
  const [[width, height, depth], { internal }] = [extent, level.format];
  ensure(Math.min(count, width, height, level.depth) > 0, GL.INVALID_VALUE);
  if (depth === undefined) {
    gl.texStorage2D(real, count, internal, width, height);
  } else {
    gl.texStorage3D(real, count, internal, width, height, depth);
  }
  texture.noteLevels(0, count, level);
  texture.isImmutable = true;
}

function update(
  context: Context,
  [target = 0, index = 0]: number[],
  [x, y, z = 0]: Place,
  extent: Extent,
  [format, type, pointer]: [number, number, Operand],
): void {
  const [texture, real] = edit(context, target);
  const level = found(texture.levels[index], GL.INVALID_OPERATION);
  const pixels = unpack(context, extent, [{ format, type }, pointer], level.format);
  const [width, height, depth] = extent;
  if (depth === undefined) {
    gl.texSubImage2D(real, index, x, y, width, height, ...pixels);
  } else {
    gl.texSubImage3D(real, index, x, y, z, width, height, depth, ...pixels);
  }
}

function updateCompressed(
  context: Context,
  [target = 0, index = 0]: number[],
  [x, y, z = 0]: Place,
  [width, height, depth]: Extent,
  [format, size, pointer]: [number, number, Bytes | number],
): void {
  const [[, real], bytes] = [edit(context, target), unpacked(context, pointer, size)];
  if (depth === undefined) {
    gl.compressedTexSubImage2D(real, index, x, y, width, height, format, bytes);
  } else {
    gl.compressedTexSubImage3D(real, index, x, y, z, width, height, depth, format, bytes);
  }
}

function commandsFor(dimensions: number): Commands {
  /** Takes a place or an extent from the front of the operands. */
  const take = (operands: number[], otherwise: number): Extent => {
    const [x = 0, y = otherwise, z] = operands.splice(0, dimensions);
    return [x, y, z];
  };
  const whole =
    (command: (context: Context, head: number[], extent: Extent, rest: never) => void) =>
    (context: Context, ...operands: number[]) =>
      command(context, operands.splice(0, 3), take(operands, 1), operands as never);
  const part =
    (command: (context: Context, head: number[], at: Place, extent: Extent, rest: never) => void) =>
    (context: Context, ...operands: number[]) =>
      command(
        context,
        operands.splice(0, 2),
        take(operands, 0),
        take(operands, 1),
        operands as never,
      );
  return {
    [`TexImage${dimensions}D`]: whole(define),
    [`CompressedTexImage${dimensions}D`]: whole(defineCompressed),
    [`TexStorage${dimensions}D`]: whole(allocate),
    [`TexSubImage${dimensions}D`]: part(update),
    [`CompressedTexSubImage${dimensions}D`]: part(updateCompressed),
  };
}

export const imageCommands: Commands = {
  ...commandsFor(1),
  ...commandsFor(2),
  ...commandsFor(3),
  ...each(
    "TexImage2DMultisample TexStorage2DMultisample",
    (
      context,
      target: number,
      ...[samples, asked, width, height]: [number, number, number, number]
    ) => {
      const texture = context.texture(target);
      const store = found(texture.multisampled, GL.INVALID_ENUM);
      texture.levels[0] = store.allocate(samples, asked, width, height);
    },
  ),
  TexBuffer(context, target: number, asked: number, name: number): void {
    ensure(target === GL.TEXTURE_BUFFER && formatOf(asked).kind !== "depth", GL.INVALID_ENUM);
    const buffer = context.shared.buffers.bind(name);
    context.texture(target).texels = buffer && { buffer, asked };
  },
  GenerateMipmap(context, target: number): void {
    const texture = context.texture(target);
    // Desktop OpenGL leaves an empty texture be.
    if (texture.base) {
      gl.generateMipmap(texture.edit());
      const end = texture.isImmutable ? texture.levels.length : texture.maxLevel + 1;
      texture.noteLevels(texture.baseLevel, end, texture.base);
    }
  },
};
