// Draws and clears, before which WebGL is given all that the context has bound.

import { Buffer, bufferAt } from "./buffers.js";
import { type Bytes, type Commands, each, ensure, found, viewAs } from "./command.js";
import type { Context } from "./context.js";
import { bindSampler, bindTexture, bindUniforms, gl, useProgram } from "./device.js";
import type { Executable } from "./executable.js";
import { alive } from "./objects.js";
import { toSample } from "./stand-ins.js";

const INDICES = new Map<number, typeof Uint8Array | typeof Uint16Array | typeof Uint32Array>([
  [GL.UNSIGNED_BYTE, Uint8Array],
  [GL.UNSIGNED_SHORT, Uint16Array],
  [GL.UNSIGNED_INT, Uint32Array],
]);

/** WebGL always restarts at a type's largest index. */
const RESTART = 2 ** 32 - 1;

const rewrittenIndices = new Buffer();

/** Stands behind a block that has no buffer, which WebGL would not draw with. */
const zeros = new Buffer();

function bindTextures(context: Context, { samplers }: Executable): void {
  const { drawing } = context;
  // Making a stand-in binds things of its own, so they are all made first.
  const uses = samplers.map(({ target, unit, compares }) => {
    const own = context.texture(target, unit);
    const { sampling } = alive(context.samplers[unit]) ?? own;
    return { unit, compares, sampling, texture: toSample(own, { sampling, drawing }) };
  });
  for (const { unit, compares, sampling, texture } of uses.filter((it) => it.texture.realTarget)) {
    bindTexture(unit, texture.realTarget, texture.handle);
    bindSampler(unit, sampling.sampler(compares || texture.isFilterable, compares));
  }
}

function bindBlocks(context: Context, { blocks }: Executable): void {
  for (const { binding, size } of blocks) {
    const range = context.uniformRanges[binding];
    const isBound = range && !range.buffer.isDeleted && range.start <= range.buffer.size;
    const { buffer, start } = isBound ? range : { buffer: zeros, start: 0 };
    // Blocks of different sizes may share a binding, and each needs all of its own.
    const largest = blocks.reduce(
      (most, it) => Math.max(most, it.binding === binding ? it.size : 0),
      size,
    );
    bindUniforms(binding, buffer.handle(GL.ARRAY_BUFFER, start + largest), start, largest);
  }
}

function draw(
  context: Context,
  base: number,
  indices: Buffer | undefined,
  issue: () => void,
): void {
  const executable = context.program?.executable;
  if (!executable || context.skipsDraws) {
    return;
  }
  const framebuffer = context.drawing;
  bindTextures(context, executable);
  bindBlocks(context, executable);
  framebuffer.bindToDraw(executable.outputs);
  context.array.bind(base, indices?.handle(GL.ELEMENT_ARRAY_BUFFER));
  useProgram(executable.handle);
  const isOwn = context.isEs || context.enabled.has(GL.PROGRAM_POINT_SIZE);
  executable.setPointSize(isOwn ? 0 : (context.values.get(GL.POINT_SIZE) ?? 1));
  context.feedback.capture(issue);
}

function drawArrays(context: Context, mode: number, first: number, count: number, times = 1): void {
  draw(context, 0, undefined, () => gl.drawArraysInstanced(mode, first, count, times));
}

type Elements = [mode: number, count: number, type: number, offset: number];

function drawElements(context: Context, elements: Elements, times: number, base: number): void {
  const [mode, count, type, offset] = elements;
  const array = found(INDICES.get(type), GL.INVALID_ENUM);
  const [buffer, size] = [bufferAt(context, GL.ELEMENT_ARRAY_BUFFER), array.BYTES_PER_ELEMENT];
  const [largest, { enabled, values }] = [2 ** (8 * size) - 1, context];
  const own = enabled.has(GL.PRIMITIVE_RESTART)
    ? (values.get(GL.PRIMITIVE_RESTART_INDEX) ?? 0)
    : -1;
  const restart = enabled.has(GL.PRIMITIVE_RESTART_FIXED_INDEX) ? largest : own;

  // Only bytes are likely to reach their largest index without meaning a restart.
  const restartsAlike = restart === largest || (restart < 0 && size > 1);
  const canShift = base === 0 || (base > 0 && !context.program?.executable?.readsVertexId);
  if (restartsAlike && canShift && offset % size === 0) {
    draw(context, base, buffer, () => gl.drawElementsInstanced(mode, count, type, offset, times));
    return;
  }
  const bytes = buffer.read(offset, count * size, GL.INVALID_OPERATION);
  const indices = Uint32Array.from(viewAs<Iterable<number>>(array, bytes), (index) =>
    index === restart ? RESTART : index + base,
  );
  rewrittenIndices.allocate(indices.byteLength, new Uint8Array(indices.buffer));
  draw(context, 0, rewrittenIndices, () =>
    gl.drawElementsInstanced(mode, count, GL.UNSIGNED_INT, 0, times),
  );
}

function clear(context: Context, issue: () => void): void {
  if (!context.skipsDraws) {
    context.drawing.bindToDraw();
    issue();
  }
}

export const drawCommands: Commands = {
  ...each("DrawArrays DrawArraysInstanced", drawArrays),
  DrawElements: (context, ...elements: Elements) => drawElements(context, elements, 1, 0),
  DrawElementsBaseVertex(context, ...[mode, count, type, at, base]: [...Elements, number]): void {
    drawElements(context, [mode, count, type, at], 1, base);
  },
  ...each(
    "DrawElementsInstanced DrawElementsInstancedBaseVertex",
    (context, ...[mode, count, type, at, times, base = 0]: [...Elements, number, number?]) =>
      drawElements(context, [mode, count, type, at], times, base),
  ),
  ...each(
    "DrawRangeElements DrawRangeElementsBaseVertex",
    (context, mode: number, start: number, end: number, ...rest: Elements) => {
      const [count, type, at, base = 0] = rest;
      ensure(start <= end, GL.INVALID_VALUE);
      drawElements(context, [mode, count, type, at], 1, base);
    },
  ),

  Clear: (context, mask: number) => clear(context, () => gl.clear(mask)),
  ClearBufferfv: (context, kind: number, index: number, values: Bytes) =>
    clear(context, () => gl.clearBufferfv(kind, index, viewAs(Float32Array, values))),
  ClearBufferiv: (context, kind: number, index: number, values: Bytes) =>
    clear(context, () => gl.clearBufferiv(kind, index, viewAs(Int32Array, values))),
  ClearBufferuiv: (context, kind: number, index: number, values: Bytes) =>
    clear(context, () => gl.clearBufferuiv(kind, index, viewAs(Uint32Array, values))),
  ClearBufferfi: (context, ...values: [number, number, number, number]) =>
    clear(context, () => gl.clearBufferfi(...values)),
};
