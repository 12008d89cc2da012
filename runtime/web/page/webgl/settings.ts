// The fixed pipeline's state. Each context keeps the calls that made its own, to make them again.

import { type Bytes, type Command, type Commands, dataOf, ensure, ignored } from "./command.js";
import type { Context } from "./context.js";
import { callExtension, gl, has, LIMITS } from "./device.js";

type Apply = (...values: number[]) => void;

/** By what they set, and in their order, since one may set a part of what another does. */
export type Settings = Map<string, { apply: Apply; values: number[]; initial: number[] }>;

let applied: Settings = new Map();

/** Gives WebGL these settings, in place of those that it has. */
export function adopt(settings: Settings): void {
  for (const { apply, initial } of applied.values()) {
    apply(...initial);
  }
  for (const { apply, values } of settings.values()) {
    apply(...values);
  }
  applied = settings;
}

/** Does work of the back end's own, which no setting of the guest's may bear on. */
export function aside(work: () => void): void {
  const settings = applied;
  adopt(new Map());
  try {
    work();
  } finally {
    gl.viewport(0, 0, 0, 0);
    adopt(settings);
  }
}

/** A call that WebGL refused would raise its error again at each turn, so all are checked here. */
type Check = (value: number) => void;

function oneOf(...allowed: number[]): Check {
  return (value) => ensure(allowed.includes(value), GL.INVALID_ENUM);
}

function series(first: number, last: number): number[] {
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}

function below(limit: number): Check {
  return (value) => ensure(value >= 0 && value < limit, GL.INVALID_VALUE);
}

const ANY: Check = ignored;
const SIZE = below(2 ** 31);
const DRAW_BUFFER = below(LIMITS.drawBuffers);
const FACE = oneOf(GL.FRONT, GL.BACK, GL.FRONT_AND_BACK);
const TEST = oneOf(...series(GL.NEVER, GL.ALWAYS));
const EQUATION = oneOf(GL.FUNC_ADD, GL.FUNC_SUBTRACT, GL.FUNC_REVERSE_SUBTRACT, GL.MIN, GL.MAX);
const ACTION = oneOf(GL.ZERO, GL.INVERT, ...series(GL.KEEP, GL.DECR), GL.INCR_WRAP, GL.DECR_WRAP);
const FACTOR = oneOf(
  ...[GL.ZERO, GL.ONE, ...series(GL.SRC_COLOR, GL.SRC_ALPHA_SATURATE)],
  ...series(GL.CONSTANT_COLOR, GL.ONE_MINUS_CONSTANT_ALPHA),
  ...(has("WEBGL_blend_func_extended")
    ? [GL.SRC1_ALPHA, ...series(GL.SRC1_COLOR, GL.ONE_MINUS_SRC1_ALPHA)]
    : []),
);

type Setter = (context: Context, ...values: number[]) => void;

let settingsMade = 0;

/** `initial` has the last operands. Any before those say which of several is set. */
function setting(apply: Apply, initial: number[], checks: Check[] = []): Setter {
  const id = settingsMade++;
  return ({ settings }, ...values) => {
    for (const [index, check] of checks.entries()) {
      check(values[index] as number);
    }
    apply(...values);
    const which = values.slice(0, -initial.length);
    const key = `${id} ${which}`;
    settings.delete(key);
    settings.set(key, { apply, values, initial: [...which, ...initial] });
  };
}

function plain(method: keyof WebGL2RenderingContext, initial: number[], checks?: Check[]): Setter {
  return setting((gl[method] as Apply).bind(gl), initial, checks);
}

function indexed(method: string): Apply {
  return (...values) => callExtension("OES_draw_buffers_indexed", method, ...values);
}

const CLIP_DISTANCES = series(GL.CLIP_DISTANCE0, GL.CLIP_DISTANCE7);

const CAPABILITIES = new Set([
  ...[GL.BLEND, GL.CULL_FACE, GL.DEPTH_TEST, GL.POLYGON_OFFSET_FILL, GL.RASTERIZER_DISCARD],
  ...[GL.SAMPLE_ALPHA_TO_COVERAGE, GL.SAMPLE_COVERAGE, GL.SCISSOR_TEST, GL.STENCIL_TEST],
  ...(has("EXT_depth_clamp") ? [GL.DEPTH_CLAMP] : []),
  ...(has("WEBGL_clip_cull_distance") ? CLIP_DISTANCES : []),
  ...(has("WEBGL_polygon_mode") ? [GL.POLYGON_OFFSET_LINE] : []),
]);

/** These are only noted. The first four are looked up where they matter. */
const ANY_CAPABILITY = oneOf(
  ...[GL.FRAMEBUFFER_SRGB, GL.PRIMITIVE_RESTART, GL.PRIMITIVE_RESTART_FIXED_INDEX],
  ...[GL.PROGRAM_POINT_SIZE, GL.DEPTH_CLAMP, GL.DITHER, GL.LINE_SMOOTH, GL.MULTISAMPLE],
  ...[GL.POLYGON_OFFSET_LINE, GL.POLYGON_OFFSET_POINT, GL.POLYGON_SMOOTH, GL.SAMPLE_ALPHA_TO_ONE],
  ...[GL.COLOR_LOGIC_OP, GL.SAMPLE_MASK, GL.TEXTURE_CUBE_MAP_SEAMLESS],
  ...CLIP_DISTANCES,
  ...CAPABILITIES,
);

const capability = setting((which, isOn) => gl[isOn ? "enable" : "disable"](which), [0]);

function turn(context: Context, which: number, isOn: boolean): void {
  ANY_CAPABILITY(which);
  context.enabled[isOn ? "add" : "delete"](which);
  if (CAPABILITIES.has(which)) {
    capability(context, which, Number(isOn));
  }
}

const blending = setting(
  (which, index, isOn) => indexed(isOn ? "enableiOES" : "disableiOES")(which, index),
  [0],
  [oneOf(GL.BLEND), DRAW_BUFFER],
);

/** The state of a command that is a plain number in `glGet`. */
function noted(name: number, check: Check = ANY): Command {
  return (context, value: number) => {
    check(value);
    context.values.set(name, value);
  };
}

const viewport = plain("viewport", [0, 0, 0, 0], [ANY, ANY, SIZE, SIZE]);
const scissor = plain("scissor", [0, 0, 0, 0], [ANY, ANY, SIZE, SIZE]);

export function setRegions(context: Context, width: number, height: number): void {
  viewport(context, 0, 0, width, height);
  scissor(context, 0, 0, width, height);
}

const clearDepth = plain("clearDepth", [1]);
const depthRange = setting((near, far) => gl.depthRange(Math.min(near, far), far), [0, 1]);
const positive: Check = (value) => ensure(value > 0, GL.INVALID_VALUE);

const polygonMode = setting(
  (face, mode) => callExtension("WEBGL_polygon_mode", "polygonModeWEBGL", face, mode),
  [GL.FILL],
);
const provokingVertex = setting(
  (mode) => callExtension("WEBGL_provoking_vertex", "provokingVertexWEBGL", mode),
  [GL.LAST_VERTEX_CONVENTION],
);

/** WebGL needs an extension for all but the usual value, which is therefore set only to undo. */
function unusual(name: number, usual: number, set: Setter, checks: Check[]): Command {
  return (context, ...values: number[]) => {
    for (const [index, check] of checks.entries()) {
      check(values[index] as number);
    }
    if (values.at(-1) !== (context.values.get(name) ?? usual)) {
      set(context, ...values);
      context.values.set(name, values.at(-1) as number);
    }
  };
}

/** `glVertexAttrib4Nubv` and all the others, which each set four values of one of three types. */
function constantCommands(): Commands {
  const index = [below(LIMITS.attributes)];
  const set = {
    "": plain("vertexAttrib4f", [0, 0, 0, 1], index),
    i: plain("vertexAttribI4i", [0, 0, 0, 1], index),
    u: plain("vertexAttribI4ui", [0, 0, 0, 1], index),
  };
  const types = {
    ...({ b: ["Int8", 1], ub: ["Uint8", 1], s: ["Int16", 2], us: ["Uint16", 2] } as const),
    ...({ i: ["Int32", 4], ui: ["Uint32", 4], f: ["Float32", 4], d: ["Float64", 8] } as const),
  };
  const commands: Commands = {};
  for (const [ending, [type, size]] of Object.entries(types)) {
    const isUnsigned = ending.startsWith("u");
    for (const form of ["1", "2", "3", "4", "4N", "I1", "I2", "I3", "I4"]) {
      const scale = form === "4N" ? 2 ** (8 * size - (isUnsigned ? 0 : 1)) - 1 : 1;
      const setter = set[form.startsWith("I") ? (isUnsigned ? "u" : "i") : ""];
      const command = (context: Context, at: number, ...values: number[]): void =>
        setter(context, at, ...[0, 0, 0, scale].map((or, place) => (values[place] ?? or) / scale));
      commands[`VertexAttrib${form}${ending}`] = command;
      commands[`VertexAttrib${form}${ending}v`] = (context, at: number, bytes: Bytes): void => {
        const read = (place: number): number => dataOf(bytes)[`get${type}`](place * size, true);
        command(context, at, ...series(0, bytes.length / size - 1).map(read));
      };
    }
  }
  return commands;
}

const FACTORS = [FACTOR, FACTOR, FACTOR, FACTOR];
const ACTIONS = [ACTION, ACTION, ACTION];

export const settingCommands: Commands = {
  Enable: (context, which: number) => turn(context, which, true),
  Disable: (context, which: number) => turn(context, which, false),
  IsEnabled(context, which: number): boolean {
    ANY_CAPABILITY(which);
    return context.enabled.has(which);
  },
  Enablei: (context, which: number, index: number) => blending(context, which, index, 1),
  Disablei: (context, which: number, index: number) => blending(context, which, index, 0),

  BlendColor: plain("blendColor", [0, 0, 0, 0]),
  BlendEquation: plain("blendEquation", [GL.FUNC_ADD], [EQUATION]),
  BlendEquationSeparate: plain(
    "blendEquationSeparate",
    [GL.FUNC_ADD, GL.FUNC_ADD],
    [EQUATION, EQUATION],
  ),
  BlendFunc: plain("blendFunc", [GL.ONE, GL.ZERO], [FACTOR, FACTOR]),
  BlendFuncSeparate: plain("blendFuncSeparate", [GL.ONE, GL.ZERO, GL.ONE, GL.ZERO], FACTORS),
  ClearColor: plain("clearColor", [0, 0, 0, 0]),
  ClearDepth: clearDepth,
  ClearDepthf: clearDepth,
  ClearStencil: plain("clearStencil", [0]),
  ColorMask: plain("colorMask", [1, 1, 1, 1]),
  ColorMaski: setting(indexed("colorMaskiOES"), [1, 1, 1, 1], [DRAW_BUFFER]),
  CullFace: plain("cullFace", [GL.BACK], [FACE]),
  DepthFunc: plain("depthFunc", [GL.LESS], [TEST]),
  DepthMask: plain("depthMask", [1]),
  DepthRange: depthRange,
  DepthRangef: depthRange,
  FrontFace: plain("frontFace", [GL.CCW], [oneOf(GL.CW, GL.CCW)]),
  LineWidth: plain("lineWidth", [1], [positive]),
  PolygonOffset: plain("polygonOffset", [0, 0]),
  SampleCoverage: plain("sampleCoverage", [1, 0]),
  Scissor: scissor,
  StencilFunc: plain("stencilFunc", [GL.ALWAYS, 0, -1], [TEST]),
  StencilFuncSeparate: plain("stencilFuncSeparate", [GL.ALWAYS, 0, -1], [FACE, TEST]),
  StencilMask: plain("stencilMask", [-1]),
  StencilMaskSeparate: plain("stencilMaskSeparate", [-1], [FACE]),
  StencilOp: plain("stencilOp", [GL.KEEP, GL.KEEP, GL.KEEP], ACTIONS),
  StencilOpSeparate: plain("stencilOpSeparate", [GL.KEEP, GL.KEEP, GL.KEEP], [FACE, ...ACTIONS]),
  Viewport: viewport,

  PolygonMode: unusual(GL.POLYGON_MODE, GL.FILL, polygonMode, [
    oneOf(GL.FRONT_AND_BACK),
    oneOf(GL.FILL, GL.LINE),
  ]),
  ProvokingVertex: unusual(GL.PROVOKING_VERTEX, GL.LAST_VERTEX_CONVENTION, provokingVertex, [
    oneOf(GL.FIRST_VERTEX_CONVENTION, GL.LAST_VERTEX_CONVENTION),
  ]),
  PointSize: noted(GL.POINT_SIZE, positive),
  PrimitiveRestartIndex: noted(GL.PRIMITIVE_RESTART_INDEX),
  PixelStorei: (context, name: number, value: number) => void context.values.set(name, value),
  Hint: ignored,
  ...constantCommands(),
};
