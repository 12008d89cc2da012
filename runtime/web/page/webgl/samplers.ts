// How textures are sampled. Whether a texture says so or a sampler object does, WebGL gets one of a
// set of samplers that are made as needed.

import { type Answer, type Bytes, type Commands, ensure, found, query, viewAs } from "./command.js";
import type { Context } from "./context.js";
import { gl, has, LIMITS } from "./device.js";
import { lifeCommands, Named } from "./objects.js";

const WRAPS = [GL.REPEAT, GL.MIRRORED_REPEAT, GL.CLAMP_TO_EDGE, GL.CLAMP_TO_BORDER];
const MIPMAPPED = [
  ...[GL.NEAREST_MIPMAP_NEAREST, GL.LINEAR_MIPMAP_NEAREST],
  ...[GL.NEAREST_MIPMAP_LINEAR, GL.LINEAR_MIPMAP_LINEAR],
];
const TESTS = [
  GL.NEVER,
  GL.LESS,
  GL.EQUAL,
  GL.LEQUAL,
  GL.GREATER,
  GL.NOTEQUAL,
  GL.GEQUAL,
  GL.ALWAYS,
];

/** Each parameter's first value, and all that it may have if it is an enum. */
const PARAMETERS = new Map<number, [initial: number[], allowed?: number[]]>([
  [GL.TEXTURE_MIN_FILTER, [[GL.NEAREST_MIPMAP_LINEAR], [GL.NEAREST, GL.LINEAR, ...MIPMAPPED]]],
  [GL.TEXTURE_MAG_FILTER, [[GL.LINEAR], [GL.NEAREST, GL.LINEAR]]],
  [GL.TEXTURE_WRAP_S, [[GL.REPEAT], WRAPS]],
  [GL.TEXTURE_WRAP_T, [[GL.REPEAT], WRAPS]],
  [GL.TEXTURE_WRAP_R, [[GL.REPEAT], WRAPS]],
  [GL.TEXTURE_MIN_LOD, [[-1000]]],
  [GL.TEXTURE_MAX_LOD, [[1000]]],
  [GL.TEXTURE_COMPARE_MODE, [[GL.NONE], [GL.NONE, GL.COMPARE_REF_TO_TEXTURE]]],
  [GL.TEXTURE_COMPARE_FUNC, [[GL.LEQUAL], TESTS]],
  [GL.TEXTURE_MAX_ANISOTROPY_EXT, [[1]]],
  [GL.TEXTURE_LOD_BIAS, [[0]]],
  [GL.TEXTURE_BORDER_COLOR, [[0, 0, 0, 0]]],
]);

/** WebGL has no use for these. */
const NOTED = [
  ...[GL.TEXTURE_LOD_BIAS, GL.TEXTURE_BORDER_COLOR],
  ...(has("EXT_texture_filter_anisotropic") ? [] : [GL.TEXTURE_MAX_ANISOTROPY_EXT]),
];

const UNFILTERED = new Map([
  [GL.LINEAR, GL.NEAREST],
  ...MIPMAPPED.map((filter): [number, number] => [filter, GL.NEAREST_MIPMAP_NEAREST]),
]);

/** By their parameters. */
const made = new Map<string, WebGLSampler>();

function samplerWith(parameters: Map<number, number>): WebGLSampler {
  const key = [...parameters.values()].join();
  const sampler = made.get(key) ?? gl.createSampler();
  if (!made.has(key)) {
    made.set(key, sampler);
    for (const [name, value] of parameters) {
      gl.samplerParameterf(sampler, name, value);
    }
  }
  return sampler;
}

export class Sampling {
  readonly #values = new Map<number, number[]>();
  /** By the arguments of `sampler`, as bits. */
  #samplers: WebGLSampler[] = [];

  get(name: number): number[] {
    return this.#values.get(name) ?? found(PARAMETERS.get(name), GL.INVALID_ENUM)[0];
  }

  set(name: number, values: number[]): void {
    const [initial, allowed] = found(PARAMETERS.get(name), GL.INVALID_ENUM);
    ensure(allowed?.includes(values[0] as number) ?? true, GL.INVALID_ENUM);
    this.#values.set(name, values.slice(0, initial.length));
    this.#samplers = [];
  }

  /** WebGL must not be asked to filter what it cannot, or to compare unless the shader does. */
  sampler(filters: boolean, compares: boolean): WebGLSampler {
    const adapt = (name: number, value: number): number => {
      if (name === GL.TEXTURE_COMPARE_MODE) {
        return compares ? GL.COMPARE_REF_TO_TEXTURE : GL.NONE;
      }
      const isFilter = name === GL.TEXTURE_MIN_FILTER || name === GL.TEXTURE_MAG_FILTER;
      const unfiltered = isFilter && !filters ? UNFILTERED.get(value) : undefined;
      return unfiltered ?? (value === GL.CLAMP_TO_BORDER ? GL.CLAMP_TO_EDGE : value);
    };
    const make = (): WebGLSampler => {
      const names = [...PARAMETERS.keys()].filter((name) => !NOTED.includes(name));
      return samplerWith(new Map(names.map((it) => [it, adapt(it, this.get(it)[0] as number)])));
    };
    const place = 2 * Number(filters) + Number(compares);
    this.#samplers[place] ??= make();
    return this.#samplers[place];
  }
}

export class Sampler extends Named {
  readonly sampling = new Sampling();
  override wasBound = true;

  dispose(): void {}
}

/** `glTexParameteri`, `glGetTexParameterfv` and all the others, or those of another kind. */
export function parameterCommands(
  kind: string,
  find: (context: Context, which: number) => Pick<Sampling, "get" | "set">,
): Commands {
  const commands = query(
    `Get${kind}Parameter`,
    (context, which: number, name: number): Answer => find(context, which).get(name),
  );
  const arrays = { f: Float32Array, i: Int32Array, Ii: Int32Array, Iui: Uint32Array };
  for (const [ending, array] of Object.entries(arrays)) {
    commands[`${kind}Parameter${ending}`] = (context, which: number, name: number, value: number) =>
      find(context, which).set(name, [value]);
    commands[`${kind}Parameter${ending}v`] = (context, which: number, name: number, bytes: Bytes) =>
      find(context, which).set(name, [...viewAs<Iterable<number>>(array, bytes.subarray(0, 16))]);
  }
  return commands;
}

export const samplerCommands: Commands = {
  ...lifeCommands(["Sampler", "Samplers"], Sampler, (context) => context.shared.samplers),
  BindSampler(context, unit: number, name: number): void {
    ensure(unit >= 0 && unit < LIMITS.units, GL.INVALID_VALUE);
    context.samplers[unit] = context.shared.samplers.bind(name);
  },
  ...parameterCommands(
    "Sampler",
    (context, name) => found(context.shared.samplers.get(name), GL.INVALID_OPERATION).sampling,
  ),
};
