// The commands that read images: to the guest, to a texture, or to another framebuffer.

import { type Bytes, type Commands, ensure, found, lacks } from "./command.js";
import type { Context } from "./context.js";
import { gl } from "./device.js";
import { type Format, formatOf, isDrawable, isSrgb, type Layout } from "./formats.js";
import { Attachment, Framebuffer } from "./framebuffers.js";
import { define, edit } from "./images.js";
import { type Box, bindResolved, copy, flatten, keepingBits, scratch } from "./passes.js";
import { aside } from "./settings.js";
import { pack } from "./stores.js";
import { isFace, type Level, type Texture, textureAt } from "./textures.js";

type Region = [x: number, y: number, width: number, height: number];

const FLOATS = formatOf(GL.RGBA32F);

/** For one image of a texture at a time. */
const holder = new Framebuffer();

function hold(texture: Texture, target: number, index: number, layer: number): Framebuffer {
  const face = isFace(target) ? target - GL.TEXTURE_CUBE_MAP_POSITIVE_X : layer;
  return holder.holdOnly(new Attachment(texture, index, face));
}

function formatAt(framebuffer: Framebuffer, point: number): Format {
  return found(framebuffer.at(point)?.level, GL.INVALID_OPERATION).format;
}

/** WebGL reads back only what it can draw colours on, but it can sample anything. */
function asFloats(source: Texture, index: number): Framebuffer {
  const { width, height } = source.levels[index] as Level;
  const [, target] = scratch(FLOATS, width, height);
  copy({ source, index, target });
  return target;
}

function checkReadable({ format }: Layout): void {
  if (format === GL.STENCIL_INDEX || format === GL.DEPTH_STENCIL) {
    lacks("a way to read stencil values");
  }
}

function readPixels(
  context: Context,
  region: Region,
  layout: Layout,
  pointer: Bytes | number,
): void {
  checkReadable(layout);
  const source =
    layout.format === GL.DEPTH_COMPONENT
      ? asFloats(flatten(context.reading, GL.DEPTH_ATTACHMENT)[0], 0)
      : context.reading;
  const format = formatAt(source, source.readBuffer);
  pack(context, [region[2], region[3]], [layout, pointer], format, (pixels, bytes) => {
    bindResolved(source);
    gl.readPixels(...region, pixels.format, pixels.type, pixels.view(bytes));
  });
}

function getImage(context: Context, target: number, index: number, to: [Layout, Bytes | number]) {
  checkReadable(to[0]);
  const texture = textureAt(context, target);
  const { width, height, depth, format } = found(texture.levels[index], GL.INVALID_OPERATION);
  const isHeld = isDrawable(format) && format.kind !== "depth";
  if (!isHeld && texture.realTarget !== GL.TEXTURE_2D) {
    lacks("a way to read the layers of compressed, signed or depth textures");
  }
  const isFlat = texture.realTarget === GL.TEXTURE_2D || isFace(target);
  const extent = [width, height, isFlat ? undefined : depth] as const;
  pack(context, [...extent], to, isHeld ? format : FLOATS, (pixels, bytes) => {
    for (let layer = 0; layer < depth; layer++) {
      (isHeld ? hold(texture, target, index, layer) : asFloats(texture, index)).bindToRead();
      const room = pixels.view(bytes.subarray(layer * width * height * pixels.size));
      gl.readPixels(0, 0, width, height, pixels.format, pixels.type, room);
    }
  });
}

/** WebGL blits no colours to samples, none between their formats, and always minds sRGB. */
function blitColours(source: Framebuffer, target: Framebuffer, how: Blit): void {
  const { from, to, filter, encodesSrgb } = how;
  const [read, drawn] = [source.at(source.readBuffer), target.at(target.drawBuffers[0] ?? 0)];
  const [a, b] = [read?.level?.format, drawn?.level?.format];
  const colour = a && b && !encodesSrgb ? keepingBits(isSrgb(a), isSrgb(b)) : "texel";
  if (a && (drawn?.samples || colour !== "texel")) {
    const [texture] = flatten(source, source.readBuffer);
    copy({ source: texture, target, colour, from, to, filters: filter === GL.LINEAR });
    return;
  }
  const isAlike = a?.internal === b?.internal && from.join() === to.join();
  const isDirect = read?.samples ? isAlike : read?.owner !== drawn?.owner || !read;
  (isDirect ? source : flatten(source, source.readBuffer)[1]).bindToRead();
  target.bindToDraw();
  gl.blitFramebuffer(...from, ...to, GL.COLOR_BUFFER_BIT, filter);
}

interface Blit {
  from: Box;
  to: Box;
  mask: number;
  filter: number;
  encodesSrgb: boolean;
}

function blit(source: Framebuffer, target: Framebuffer, how: Blit): void {
  const { from, to, mask, filter } = how;
  if (mask & GL.COLOR_BUFFER_BIT) {
    blitColours(source, target, how);
  }
  if (mask & ~GL.COLOR_BUFFER_BIT) {
    source.bindToRead();
    target.bindToDraw();
    gl.blitFramebuffer(...from, ...to, mask & ~GL.COLOR_BUFFER_BIT, filter);
  }
}

/** WebGL's own command adds no channel and copies no depths, so where it can, this blits. */
function copyToTexture(
  context: Context,
  [target = 0, index = 0, ...place]: number[],
  region: Region,
) {
  const [[x, y, width, height], [left = 0, bottom = 0, layer = 0]] = [region, place];
  const [source, texture] = [context.reading, textureAt(context, target)];
  const { format } = found(texture.levels[index], GL.INVALID_OPERATION);
  ensure(Math.min(left, bottom, width, height) >= 0, GL.INVALID_VALUE);
  if (!isDrawable(format)) {
    bindResolved(source);
    gl.copyTexSubImage2D(edit(context, target)[1], index, left, bottom, ...region);
    return;
  }
  const from: Box = [x, y, x + width, y + height];
  const to: Box = [left, bottom, left + width, bottom + height];
  const mask = format.kind === "depth" ? GL.DEPTH_BUFFER_BIT : GL.COLOR_BUFFER_BIT;
  const how = { from, to, mask, filter: GL.NEAREST, encodesSrgb: false };
  aside(() => blit(source, hold(texture, target, index, layer), how));
}

export const transferCommands: Commands = {
  ReadPixels(context, ...operands: [...Region, number, number, Bytes | number]): void {
    const [x, y, width, height, format, type, pointer] = operands;
    readPixels(context, [x, y, width, height], { format, type }, pointer);
  },
  GetTexImage(context, target: number, index: number, ...rest: [number, number, Bytes | number]) {
    const [format, type, pointer] = rest;
    getImage(context, target, index, [{ format, type }, pointer]);
  },
  BlitFramebuffer(context, ...operands: number[]): void {
    const [from, to] = [operands.slice(0, 4) as Box, operands.slice(4, 8) as Box];
    const [[mask = 0, filter = 0], { reading, drawing, encodesSrgb }] = [
      operands.slice(8),
      context,
    ];
    blit(reading, drawing, { from, to, mask, filter, encodesSrgb });
  },
  CopyTexImage2D(context, target: number, index: number, asked: number, ...rest: Region): void {
    const [x, y, width, height] = rest;
    define(context, [target, index, asked], [width, height], [0, GL.NONE, GL.NONE, null]);
    copyToTexture(context, [target, index], [x, y, width, height]);
  },
  CopyTexSubImage2D: (context, ...operands: number[]) =>
    copyToTexture(context, operands.slice(0, 4), operands.slice(4) as Region),
  CopyTexSubImage3D: (context, ...operands: number[]) =>
    copyToTexture(context, operands.slice(0, 5), operands.slice(5) as Region),
};
