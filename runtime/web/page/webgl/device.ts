// The one WebGL context, on which all of the guest's take turns, and what is bound in it.
//
// A guest's bindings are only noted. Each command binds what it needs here, when it needs it.

import { lacks } from "./command.js";

const created = new OffscreenCanvas(1, 1).getContext("webgl2", { antialias: false, depth: false });
if (!created) {
  throw new Error("this browser gives the page no WebGL 2");
}
export const gl: WebGL2RenderingContext = created;

gl.pixelStorei(GL.PACK_ALIGNMENT, 1);
gl.pixelStorei(GL.UNPACK_ALIGNMENT, 1);

type Extension = Record<string, (...operands: unknown[]) => void>;

/** Asking for one switches it on. */
const extensions = new Map<string, Extension>(
  gl.getSupportedExtensions()?.map((name) => [name, gl.getExtension(name)]),
);

export function has(extension: string): boolean {
  return extensions.has(extension);
}

export function callExtension(name: string, method: string, ...operands: unknown[]): void {
  (extensions.get(name) ?? lacks(`${name} in this browser`))[method]?.(...operands);
}

const UNMASKED_RENDERER = 0x9246;
const driver = gl.getParameter(has("WEBGL_debug_renderer_info") ? UNMASKED_RENDERER : GL.RENDERER);
export const RENDERER = `WebGL 2 on ${driver}`;

export const LIMITS = {
  attributes: gl.getParameter(GL.MAX_VERTEX_ATTRIBS) as number,
  drawBuffers: gl.getParameter(GL.MAX_DRAW_BUFFERS) as number,
  feedbackBuffers: gl.getParameter(GL.MAX_TRANSFORM_FEEDBACK_SEPARATE_ATTRIBS) as number,
  samples: gl.getParameter(GL.MAX_SAMPLES) as number,
  textureSize: gl.getParameter(GL.MAX_TEXTURE_SIZE) as number,
  uniformBuffers: gl.getParameter(GL.MAX_UNIFORM_BUFFER_BINDINGS) as number,
  uniformAlignment: gl.getParameter(GL.UNIFORM_BUFFER_OFFSET_ALIGNMENT) as number,
  units: gl.getParameter(GL.MAX_COMBINED_TEXTURE_IMAGE_UNITS) as number,
};

/** Clears WebGL's errors, and returns the first. It waits for the browser's own driver. */
export function takeError(): number {
  const first = gl.getError();
  for (let error = first; error !== GL.NO_ERROR; error = gl.getError()) {}
  return first;
}

/** By the enum of the binding, plus this many times its unit or index. */
const PER_UNIT = 1 << 16;
const bound = new Map<number, unknown>();

function changes(binding: number, unit: number, value: unknown): boolean {
  const key = binding + unit * PER_UNIT;
  return bound.get(key) !== value && Boolean(bound.set(key, value));
}

export function useProgram(program: WebGLProgram): void {
  if (changes(GL.CURRENT_PROGRAM, 0, program)) {
    gl.useProgram(program);
  }
}

export function bindVertexArray(array: WebGLVertexArrayObject | null): void {
  if (changes(GL.VERTEX_ARRAY_BINDING, 0, array)) {
    gl.bindVertexArray(array);
  }
}

export function bindFramebuffer(target: number, framebuffer: WebGLFramebuffer): void {
  if (changes(target, 0, framebuffer)) {
    gl.bindFramebuffer(target, framebuffer);
  }
}

function selectUnit(unit: number): void {
  if (changes(GL.ACTIVE_TEXTURE, 0, unit)) {
    gl.activeTexture(GL.TEXTURE0 + unit);
  }
}

export function bindTexture(unit: number, target: number, texture: WebGLTexture | null): void {
  if (changes(target, unit, texture)) {
    selectUnit(unit);
    gl.bindTexture(target, texture);
  }
}

/** Makes it the texture that WebGL's commands for its target change. */
export function editTexture(target: number, texture: WebGLTexture): void {
  selectUnit(0);
  bindTexture(0, target, texture);
}

export function bindSampler(unit: number, sampler: WebGLSampler): void {
  if (changes(GL.SAMPLER_BINDING, unit, sampler)) {
    gl.bindSampler(unit, sampler);
  }
}

export function bindUniforms(
  index: number,
  buffer: WebGLBuffer,
  start: number,
  size: number,
): void {
  const changed = [
    changes(GL.UNIFORM_BUFFER_BINDING, index, buffer),
    changes(GL.UNIFORM_BUFFER_START, index, start),
    changes(GL.UNIFORM_BUFFER_SIZE, index, size),
  ];
  if (changed.includes(true)) {
    gl.bindBufferRange(GL.UNIFORM_BUFFER, index, buffer, start, size);
  }
}

/** WebGL writes no feedback to a buffer that is bound anywhere else. */
export function releaseBuffers(): void {
  for (let index = 0; index < LIMITS.uniformBuffers; index++) {
    if (changes(GL.UNIFORM_BUFFER_BINDING, index, null)) {
      gl.bindBufferBase(GL.UNIFORM_BUFFER, index, null);
    }
  }
}
