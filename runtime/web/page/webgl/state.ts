// `glGetIntegerv` and its kin. WebGL itself answers for the settings and for most limits.

import { rangesAt } from "./buffers.js";
import { type Answer, answering, type Commands, found } from "./command.js";
import type { Context } from "./context.js";
import { gl, has, LIMITS, takeError } from "./device.js";
import { bitsOf } from "./formats.js";
import type { Framebuffer } from "./framebuffers.js";
import { nameOf } from "./objects.js";
import { nanoseconds } from "./queries.js";

const CONSTANTS: Record<number, Answer> = {
  [GL.CONTEXT_FLAGS]: 0,
  [GL.CONTEXT_PROFILE_MASK]: GL.CONTEXT_CORE_PROFILE_BIT,
  [GL.LINE_WIDTH_RANGE]: gl.getParameter(GL.ALIASED_LINE_WIDTH_RANGE),
  [GL.MAX_COLOR_TEXTURE_SAMPLES]: LIMITS.samples,
  [GL.MAX_DEPTH_TEXTURE_SAMPLES]: LIMITS.samples,
  [GL.MAX_RECTANGLE_TEXTURE_SIZE]: LIMITS.textureSize,
  [GL.MAX_SAMPLE_MASK_WORDS]: 1,
  [GL.MAX_TEXTURE_BUFFER_SIZE]: LIMITS.textureSize ** 2,
  [GL.NUM_COMPRESSED_TEXTURE_FORMATS]: gl.getParameter(GL.COMPRESSED_TEXTURE_FORMATS).length,
  [GL.POINT_SIZE_RANGE]: gl.getParameter(GL.ALIASED_POINT_SIZE_RANGE),
  [GL.SHADER_COMPILER]: true,
  [GL.STEREO]: false,
  // Any layout can be read.
  [GL.IMPLEMENTATION_COLOR_READ_FORMAT]: GL.RGBA,
  [GL.IMPLEMENTATION_COLOR_READ_TYPE]: GL.UNSIGNED_BYTE,
  // These are the first values of some that `Context.values` keeps.
  [GL.POINT_SIZE]: 1,
  [GL.POLYGON_MODE]: GL.FILL,
  [GL.PRIMITIVE_RESTART_INDEX]: 0,
  [GL.PROVOKING_VERTEX]: GL.LAST_VERTEX_CONVENTION,
};

/** The limits of what the page lacks, and the switches that are only noted, while they are off. */
const ZEROS = [
  ...[GL.MAX_COMBINED_GEOMETRY_UNIFORM_COMPONENTS, GL.MAX_GEOMETRY_INPUT_COMPONENTS],
  ...[GL.MAX_GEOMETRY_OUTPUT_COMPONENTS, GL.MAX_GEOMETRY_OUTPUT_VERTICES],
  ...[GL.MAX_GEOMETRY_TEXTURE_IMAGE_UNITS, GL.MAX_GEOMETRY_TOTAL_OUTPUT_COMPONENTS],
  ...[GL.MAX_GEOMETRY_UNIFORM_BLOCKS, GL.MAX_GEOMETRY_UNIFORM_COMPONENTS],
  GL.MAX_INTEGER_SAMPLES,
  ...[GL.DITHER, GL.FRAMEBUFFER_SRGB, GL.MULTISAMPLE, GL.PRIMITIVE_RESTART, GL.PROGRAM_POINT_SIZE],
  ...[GL.PRIMITIVE_RESTART_FIXED_INDEX, GL.TEXTURE_CUBE_MAP_SEAMLESS],
  ...(has("WEBGL_blend_func_extended") ? [] : [GL.MAX_DUAL_SOURCE_DRAW_BUFFERS]),
  ...(has("WEBGL_clip_cull_distance") ? [] : [GL.MAX_CLIP_DISTANCES]),
];

const TEXTURE_BINDINGS: Record<number, number> = {
  [GL.TEXTURE_BINDING_1D]: GL.TEXTURE_1D,
  [GL.TEXTURE_BINDING_1D_ARRAY]: GL.TEXTURE_1D_ARRAY,
  [GL.TEXTURE_BINDING_2D]: GL.TEXTURE_2D,
  [GL.TEXTURE_BINDING_2D_ARRAY]: GL.TEXTURE_2D_ARRAY,
  [GL.TEXTURE_BINDING_2D_MULTISAMPLE]: GL.TEXTURE_2D_MULTISAMPLE,
  [GL.TEXTURE_BINDING_2D_MULTISAMPLE_ARRAY]: GL.TEXTURE_2D_MULTISAMPLE_ARRAY,
  [GL.TEXTURE_BINDING_3D]: GL.TEXTURE_3D,
  [GL.TEXTURE_BINDING_BUFFER]: GL.TEXTURE_BUFFER,
  [GL.TEXTURE_BINDING_CUBE_MAP]: GL.TEXTURE_CUBE_MAP,
  [GL.TEXTURE_BINDING_RECTANGLE]: GL.TEXTURE_RECTANGLE,
};

function bufferName({ name }: Framebuffer, point: number = GL.NONE): number {
  return name === 0 && point !== GL.NONE ? GL.BACK : point;
}

function bits({ drawing }: Context, channel: number): number {
  const depth = channel === 4 ? GL.DEPTH_ATTACHMENT : GL.STENCIL_ATTACHMENT;
  const point = channel < 4 ? (drawing.drawBuffers[0] ?? GL.NONE) : depth;
  return bitsOf(drawing.at(point)?.level?.format)[channel] as number;
}

const OWN: Record<number, (context: Context) => Answer> = {
  [GL.ACTIVE_TEXTURE]: (it) => GL.TEXTURE0 + it.unit,
  [GL.CURRENT_PROGRAM]: (it) => nameOf(it.program),
  [GL.DRAW_BUFFER]: ({ drawing }) => bufferName(drawing, drawing.drawBuffers[0]),
  [GL.READ_BUFFER]: ({ reading }) => bufferName(reading, reading.readBuffer),
  [GL.RENDERBUFFER_BINDING]: (it) => nameOf(it.renderbuffer),
  [GL.SAMPLER_BINDING]: (it) => nameOf(it.samplers[it.unit]),
  [GL.SAMPLES]: (it) => it.drawing.any?.samples ?? 0,
  [GL.SAMPLE_BUFFERS]: (it) => Boolean(it.drawing.any?.samples),
  [GL.TIMESTAMP]: nanoseconds,
  [GL.TRANSFORM_FEEDBACK_ACTIVE]: (it) => it.feedback.isActive,
  [GL.TRANSFORM_FEEDBACK_BINDING]: (it) => nameOf(it.feedback),
  [GL.TRANSFORM_FEEDBACK_PAUSED]: (it) => it.feedback.isPaused,
};

function stateOf(context: Context, name: number): Answer {
  if (name >= GL.RED_BITS && name <= GL.STENCIL_BITS) {
    return bits(context, name - GL.RED_BITS);
  }
  if (name >= GL.DRAW_BUFFER0 && name <= GL.DRAW_BUFFER15) {
    return bufferName(context.drawing, context.drawing.drawBuffers[name - GL.DRAW_BUFFER0]);
  }
  if (name in TEXTURE_BINDINGS) {
    return nameOf(context.textures.get(TEXTURE_BINDINGS[name] as number)?.[context.unit]);
  }
  const zero = ZEROS.includes(name) ? 0 : undefined;
  const noted = context.enabled.has(name) || (context.values.get(name) ?? CONSTANTS[name] ?? zero);
  return OWN[name]?.(context) ?? noted ?? numbers(gl.getParameter(name));
}

/** WebGL's objects and strings are no answer, and after an error it has none. */
function numbers(answer: unknown): Answer {
  const isPlain = typeof answer === "number" || typeof answer === "boolean";
  return isPlain || Array.isArray(answer) || ArrayBuffer.isView(answer) ? (answer as Answer) : [];
}

function indexedStateOf(context: Context, name: number, index: number): Answer {
  const isOfUniforms = name >= GL.UNIFORM_BUFFER_BINDING && name <= GL.UNIFORM_BUFFER_SIZE;
  const target = isOfUniforms ? GL.UNIFORM_BUFFER : GL.TRANSFORM_FEEDBACK_BUFFER;
  const { buffer, start = 0, size = 0 } = rangesAt(context, target, index)[index] ?? {};
  const answers: Record<number, Answer> = {
    ...{
      [GL.UNIFORM_BUFFER_BINDING]: nameOf(buffer),
      [GL.TRANSFORM_FEEDBACK_BUFFER_BINDING]: nameOf(buffer),
    },
    ...{ [GL.UNIFORM_BUFFER_START]: start, [GL.TRANSFORM_FEEDBACK_BUFFER_START]: start },
    ...{ [GL.UNIFORM_BUFFER_SIZE]: size, [GL.TRANSFORM_FEEDBACK_BUFFER_SIZE]: size },
  };
  return found(answers[name], GL.INVALID_ENUM);
}

export const stateCommands: Commands = {
  GetError(context): number {
    context.raise(takeError());
    const { error } = context;
    context.error = GL.NO_ERROR;
    return error;
  },
  GetBooleanv: answering("bv", stateOf),
  GetDoublev: answering("dv", stateOf),
  GetFloatv: answering("fv", stateOf),
  GetInteger64v: answering("i64v", stateOf),
  GetIntegerv: answering("iv", stateOf),
  GetInteger64i_v: answering("i64v", indexedStateOf),
  GetIntegeri_v: answering("iv", indexedStateOf),
};
