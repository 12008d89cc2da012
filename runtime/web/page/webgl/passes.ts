// Draws of the back end's own, which copy an image in ways that WebGL's commands do not.

import { ensure, found } from "./command.js";
import { bindSampler, bindVertexArray, gl, useProgram } from "./device.js";
import type { Format } from "./formats.js";
import { Attachment, Framebuffer } from "./framebuffers.js";
import { Sampling } from "./samplers.js";
import { aside } from "./settings.js";
import { type Level, Texture } from "./textures.js";

/** Two opposite corners. */
export type Box = [x0: number, y0: number, x1: number, y1: number];

const VERTEX = `#version 300 es
uniform vec4 from;
out vec2 place;
void main() {
  vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);
  place = mix(from.xy, from.zw, corner);
  gl_Position = vec4(corner * 2.0 - 1.0, 0.0, 1.0);
}`;

const FRAGMENT = `#version 300 es
precision highp float;
uniform highp sampler2D image;
in vec2 place;
out vec4 pixel;
vec4 encoded(vec4 c) {
  vec3 curve = 1.055 * pow(c.rgb, vec3(1.0 / 2.4)) - 0.055;
  return vec4(mix(curve, c.rgb * 12.92, lessThan(c.rgb, vec3(0.0031308))), c.a);
}
vec4 decoded(vec4 c) {
  vec3 curve = pow((c.rgb + 0.055) / 1.055, vec3(2.4));
  return vec4(mix(curve, c.rgb / 12.92, lessThan(c.rgb, vec3(0.04045))), c.a);
}
void main() {
  vec4 texel = texture(image, place);
  pixel = COLOUR;
}`;

/** By the expression for their colour. */
const programs = new Map<string, WebGLProgram>();

export function buildProgram(vertex: string, fragment: string): WebGLProgram {
  const program = gl.createProgram();
  for (const [stage, text] of [
    [GL.VERTEX_SHADER, vertex],
    [GL.FRAGMENT_SHADER, fragment],
  ] as const) {
    // There is none once WebGL is lost.
    const shader = gl.createShader(stage);
    ensure(shader, GL.OUT_OF_MEMORY);
    gl.shaderSource(shader, text);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
    gl.deleteShader(shader);
  }
  return program;
}

function programFor(colour: string): WebGLProgram {
  const program = programs.get(colour) ?? buildProgram(VERTEX, FRAGMENT.replace("COLOUR", colour));
  if (!programs.has(colour)) {
    programs.set(colour, program);
    gl.linkProgram(program);
  }
  return program;
}

const sampling = new Sampling();
sampling.set(GL.TEXTURE_MIN_FILTER, [GL.LINEAR]);
sampling.set(GL.TEXTURE_WRAP_S, [GL.CLAMP_TO_EDGE]);
sampling.set(GL.TEXTURE_WRAP_T, [GL.CLAMP_TO_EDGE]);

export interface Pass {
  source: Texture;
  index?: number;
  target: Framebuffer;
  /** An expression of `texel`. */
  colour?: string;
  /** Each is the whole of the source by default. */
  from?: Box;
  to?: Box;
  filters?: boolean;
}

export function copy({ source, index = 0, target, colour = "texel", ...rest }: Pass): void {
  const { width = 1, height = 1 } = source.levels[index] ?? {};
  const whole: Box = [0, 0, width, height];
  const { from: [u0, v0, u1, v1] = whole, to: [x0, y0, x1, y1] = whole, filters = false } = rest;
  const [us, vs] = [x0 < x1 ? [u0, u1] : [u1, u0], y0 < y1 ? [v0, v1] : [v1, v0]];
  const corners = [0, 1].flatMap((it) => [(us[it] as number) / width, (vs[it] as number) / height]);
  const program = programFor(colour);
  const limitLevels = (base: number, max: number): void => {
    gl.texParameteri(source.edit(), GL.TEXTURE_BASE_LEVEL, base);
    gl.texParameteri(source.edit(), GL.TEXTURE_MAX_LEVEL, max);
  };
  aside(() => {
    target.bindToDraw(1);
    gl.viewport(Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0));
    useProgram(program);
    gl.uniform4fv(gl.getUniformLocation(program, "from"), corners);
    bindVertexArray(null);
    bindSampler(0, sampling.sampler(filters, false));
    limitLevels(index, index);
    gl.drawArrays(GL.TRIANGLE_STRIP, 0, 4);
    limitLevels(source.baseLevel, source.maxLevel);
  });
}

/** The colour that keeps an image's bits when it goes between formats of which one is sRGB. */
export function keepingBits(fromSrgb: boolean, toSrgb: boolean): string {
  return fromSrgb === toSrgb ? "texel" : fromSrgb ? "encoded(texel)" : "decoded(texel)";
}

/** A texture for passing work, and a framebuffer with nothing else. */
export type Scratch = [Texture, Framebuffer];

/** By their formats. */
const scratches = new Map<number, Scratch>();

export function scratch(format: Format, width: number, height: number): Scratch {
  const { internal } = format;
  const [texture, framebuffer] = scratches.get(internal) ?? [
    new Texture().become(GL.TEXTURE_2D),
    new Framebuffer(),
  ];
  if (texture.base?.width !== width || texture.base.height !== height) {
    gl.texImage2D(texture.edit(), 0, internal, width, height, 0, format.format, format.type, null);
    texture.levels[0] = { width, height, depth: 1, format, asked: internal };
    scratches.set(internal, [texture, framebuffer.holdOnly(new Attachment(texture))]);
  }
  return [texture, framebuffer];
}

/** Copies the whole of a level to one of the same size and format, and resolves its samples. */
export function resolve(source: Framebuffer, target: Framebuffer, level: Level): void {
  const whole: Box = [0, 0, level.width, level.height];
  const mask = level.format.kind === "depth" ? GL.DEPTH_BUFFER_BIT : GL.COLOR_BUFFER_BIT;
  aside(() => {
    source.bindToRead();
    target.bindToDraw();
    gl.blitFramebuffer(...whole, ...whole, mask, GL.NEAREST);
  });
}

/** A plain copy of what is at a framebuffer's read buffer or depth attachment. */
export function flatten(framebuffer: Framebuffer, point: number): Scratch {
  const level = found(framebuffer.at(point)?.level, GL.INVALID_OPERATION);
  const [texture, target] = scratch(level.format, level.width, level.height);
  resolve(framebuffer, target, level);
  return [texture, target];
}

/** Binds a framebuffer for WebGL's commands that read it, which take only one sample a pixel. */
export function bindResolved(framebuffer: Framebuffer): void {
  const { readBuffer } = framebuffer;
  (framebuffer.at(readBuffer)?.samples
    ? flatten(framebuffer, readBuffer)[1]
    : framebuffer
  ).bindToRead();
}
