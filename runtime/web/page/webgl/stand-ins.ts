// WebGL has no swizzles, filters no depths, and samples no buffer, no multisampled image and none
// that is being drawn on. Such a texture gets a plain copy when it is sampled, if it has changed.

import { gl, LIMITS } from "./device.js";
import { type Format, formatOf, isInteger, isSrgb } from "./formats.js";
import { Attachment, Framebuffer } from "./framebuffers.js";
import { copy, resolve } from "./passes.js";
import { Pixels } from "./pixels.js";
import type { Sampling } from "./samplers.js";
import { CHANNELS, type Level, Texture } from "./textures.js";

const [reader, writer] = [new Framebuffer(), new Framebuffer()];

function prepare(texture: Texture, index: number, level: Level): Framebuffer {
  const [{ width, height, format }, old] = [level, texture.levels[index]];
  if (old?.width !== width || old.height !== height || old.format !== format) {
    const layout = [format.format, format.type, null] as const;
    gl.texImage2D(texture.edit(), index, format.internal, width, height, 0, ...layout);
    texture.levels[index] = level;
  }
  return writer.holdOnly(new Attachment(texture, index));
}

function redrawnFormat(format: Format): Format {
  const [bits = 8] = format.bits;
  const wide = bits <= 16 && format.kind !== "depth" ? GL.RGBA16F : GL.RGBA32F;
  const isNarrow = bits <= 8 && format.kind === "normalized";
  return formatOf(isSrgb(format) ? GL.SRGB8_ALPHA8 : isNarrow ? GL.RGBA8 : wide);
}

function redraw(source: Texture, result: Texture): void {
  const { swizzle, levels } = source;
  const terms = swizzle.map((it) => (it < GL.RED ? `${it}.0` : `texel[${it - GL.RED}]`));
  result.set(GL.TEXTURE_BASE_LEVEL, [source.baseLevel]);
  result.set(GL.TEXTURE_MAX_LEVEL, [source.isImmutable ? levels.length - 1 : source.maxLevel]);
  levels.forEach((level, index) => {
    const target = prepare(result, index, { ...level, format: redrawnFormat(level.format) });
    copy({ source, index, target, colour: `vec4(${terms})` });
  });
}

/** A buffer's texels are folded into rows. */
function load(texture: Texture, texels: NonNullable<Texture["texels"]>): void {
  const { buffer, asked } = texels;
  const format = formatOf(asked);
  const shorts = [GL.R16, GL.RG16, GL.RGBA16].includes(asked) ? GL.UNSIGNED_SHORT : undefined;
  const type = shorts ?? (format.types.at(-1) as number);
  const [from, to] = [
    new Pixels({ ...format, type }),
    new Pixels(shorts ? format : { ...format, type }),
  ];
  const count = Math.floor(buffer.size / from.size);
  const width = Math.max(Math.min(count, LIMITS.textureSize), 1);
  const height = Math.ceil(count / width);
  const bytes = new Uint8Array(width * height * to.size);
  from.convert(buffer.read(0, count * from.size), to, bytes, false);
  const pixels = [to.format, to.type, to.view(bytes)] as const;
  gl.texImage2D(texture.edit(), 0, format.internal, width, height, 0, ...pixels);
  texture.levels[0] = { width, height, depth: 1, format, asked };
  texels.version = buffer.version;
}

/** Only flat textures that hold no integers, and whose depths are not compared, can be. */
function needsRedrawing(texture: Texture, { format }: Level, { sampling, drawing }: Use): boolean {
  const isSwizzled = texture.swizzle.some((channel, index) => channel !== CHANNELS[index]);
  const isDepth = format.kind === "depth";
  const isFiltered = isDepth && sampling.get(GL.TEXTURE_MAG_FILTER)[0] === GL.LINEAR;
  return (
    (isSwizzled || isFiltered || drawing.holds(texture)) &&
    texture.realTarget === GL.TEXTURE_2D &&
    !isInteger(format) &&
    !(isDepth && sampling.get(GL.TEXTURE_COMPARE_MODE)[0] !== GL.NONE)
  );
}

interface Use {
  sampling: Sampling;
  drawing: Framebuffer;
}

/** The texture that WebGL is to sample for this one. */
export function toSample(source: Texture, use: Use): Texture {
  const { texels, base, multisampled } = source;
  if (texels && texels.version !== texels.buffer.version) {
    load(source, texels);
  }
  if (!base || !(multisampled || needsRedrawing(source, base, use))) {
    return source;
  }
  source.standIn ??= new Texture().become(GL.TEXTURE_2D);
  if (source.hasChanged && multisampled) {
    resolve(reader.holdOnly(new Attachment(source)), prepare(source.standIn, 0, base), base);
  } else if (source.hasChanged) {
    redraw(source, source.standIn);
  }
  source.hasChanged = false;
  return source.standIn;
}
