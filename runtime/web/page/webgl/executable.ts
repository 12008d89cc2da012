// A linked program: WebGL's, and its variables by the guest's names and numbers.

import { ensure } from "./command.js";
import { gl, LIMITS, useProgram } from "./device.js";
import { type Facts, unmangle } from "./translator.js";

/** The uniform that stands for `glPointSize`. No mangled name is like it. */
export const POINT_SIZE = "pointSize";

/** The target of each type of sampler. The last of each list compares depths. */
const SAMPLERS: [number, number[]][] = [
  [
    GL.TEXTURE_2D,
    [GL.SAMPLER_2D, GL.INT_SAMPLER_2D, GL.UNSIGNED_INT_SAMPLER_2D, GL.SAMPLER_2D_SHADOW],
  ],
  [GL.TEXTURE_3D, [GL.SAMPLER_3D, GL.INT_SAMPLER_3D, GL.UNSIGNED_INT_SAMPLER_3D, GL.NONE]],
  [
    GL.TEXTURE_CUBE_MAP,
    [GL.SAMPLER_CUBE, GL.INT_SAMPLER_CUBE, GL.UNSIGNED_INT_SAMPLER_CUBE, GL.SAMPLER_CUBE_SHADOW],
  ],
  [
    GL.TEXTURE_2D_ARRAY,
    [
      ...[GL.SAMPLER_2D_ARRAY, GL.INT_SAMPLER_2D_ARRAY, GL.UNSIGNED_INT_SAMPLER_2D_ARRAY],
      GL.SAMPLER_2D_ARRAY_SHADOW,
    ],
  ],
];

/** The guest's targets for the types of sampler that the translator makes 2D. */
const FLATTENED: [RegExp, number][] = [
  [/1DArray/, GL.TEXTURE_1D_ARRAY],
  [/1D/, GL.TEXTURE_1D],
  [/Buffer/, GL.TEXTURE_BUFFER],
  [/MSArray/, GL.TEXTURE_2D_MULTISAMPLE_ARRAY],
  [/MS/, GL.TEXTURE_2D_MULTISAMPLE],
  [/Rect/, GL.TEXTURE_RECTANGLE],
];

export interface Variable {
  /** An array's ends in `[0]`. */
  name: string;
  size: number;
  type: number;
  /** Its index in WebGL's program. */
  index: number;
}

interface Sampler {
  target: number;
  compares: boolean;
  unit: number;
}

/** One uniform, or one element of an array. */
interface Location {
  /** As WebGL has it. */
  name: string;
  /** Absent until it is first needed. */
  handle?: WebGLUniformLocation | null;
  /** Its sampler's place in the program's list, and the end of that array there. */
  samplers?: [place: number, end: number];
}

export class Executable {
  readonly attributes: Variable[];
  readonly uniforms: Variable[];
  readonly varyings: Variable[];
  readonly blocks: { name: string; binding: number; size: number }[];
  readonly samplers: Sampler[] = [];
  /** A bit for each draw buffer that it writes. */
  readonly outputs: number = 0;
  /** Each one's location and index. */
  readonly outputNames = new Map<string, [number, number]>();
  readonly readsVertexId: boolean;

  readonly #locations: Location[] = [];
  readonly #locationsByName = new Map<string, number>();
  readonly #pointSizeLocation: WebGLUniformLocation | null;
  #pointSize = 0;

  constructor(
    readonly handle: WebGLProgram,
    facts: Facts,
  ) {
    const indices = (count: number): number[] => [
      ...Array(gl.getProgramParameter(handle, count)).keys(),
    ];
    const list = (count: number, get: (index: number) => WebGLActiveInfo | null): Variable[] =>
      indices(count).map((index) => {
        const { name, size, type } = get(index) as WebGLActiveInfo;
        return { name, size, type, index };
      });
    // Every translated block has an instance name, so WebGL prefixes each member with its block.
    const forGuest = (variable: Variable): Variable => {
      const [head = "", ...rest] = unmangle(variable.name).split(".");
      return {
        ...variable,
        name: (facts.of("anonymous").has(head) ? rest : [head, ...rest]).join("."),
      };
    };

    this.attributes = list(GL.ACTIVE_ATTRIBUTES, (it) => gl.getActiveAttrib(handle, it)).map(
      forGuest,
    );
    this.varyings = list(GL.TRANSFORM_FEEDBACK_VARYINGS, (it) =>
      gl.getTransformFeedbackVarying(handle, it),
    ).map(forGuest);
    const uniforms = list(GL.ACTIVE_UNIFORMS, (it) => gl.getActiveUniform(handle, it)).filter(
      ({ name }) => name !== POINT_SIZE,
    );
    this.uniforms = uniforms.map(forGuest);
    for (const uniform of uniforms.filter(({ name }) => gl.getUniformLocation(handle, name))) {
      this.#addLocations(
        uniform,
        facts.of("sampler").get(unmangle(uniform.name).replace("[0]", "")),
      );
    }
    this.blocks = indices(GL.ACTIVE_UNIFORM_BLOCKS).map((index) => ({
      name: unmangle(gl.getActiveUniformBlockName(handle, index) as string),
      binding: 0,
      size: gl.getActiveUniformBlockParameter(handle, index, GL.UNIFORM_BLOCK_DATA_SIZE),
    }));
    for (const [name, numbers] of facts.of("output")) {
      const [first = 0, count = 1, index = 0] = numbers.split(" ").map(Number);
      this.outputs |= (2 ** count - 1) << first;
      this.outputNames.set(unmangle(name), [first, index]);
    }
    this.readsVertexId = facts.of("code").get("vertex")?.includes("gl_VertexID") ?? false;
    this.#pointSizeLocation = gl.getUniformLocation(handle, POINT_SIZE);
    this.#initialize(facts);
  }

  #addLocations({ name, size, type }: Variable, declared = ""): void {
    const flattened = FLATTENED.find(([pattern]) => pattern.test(declared))?.[1];
    const [target, types] = SAMPLERS.find(([, types]) => types.includes(type)) ?? [];
    const end = this.samplers.length + size;
    this.#locationsByName.set(unmangle(name).replace(/\[0\]$/, ""), this.#locations.length);
    for (let element = 0; element < size; element++) {
      const location: Location = { name: name.replace(/\[0\]$/, `[${element}]`) };
      this.#locationsByName.set(unmangle(location.name), this.#locations.length);
      this.#locations.push(location);
      if (target) {
        location.samplers = [this.samplers.length, end];
        const compares = type === types?.at(-1);
        this.samplers.push({ target: flattened ?? target, compares, unit: 0 });
      }
    }
  }

  /** Does what the shaders' own initialisers and bindings said. */
  #initialize(facts: Facts): void {
    for (const [name, call] of facts.of("initial")) {
      const [setter = "", ...values] = call.split(" ");
      this.set(this.locationOf(name), setter, values.map(Number));
    }
    for (const [index, { name }] of this.blocks.entries()) {
      const [, block = "", element = 0] = /^(\w+)(?:\[(\d+)\])?/.exec(name) ?? [];
      const first = facts.of("binding").get(block);
      if (first !== undefined) {
        this.bindBlock(index, Number(first) + Number(element));
      }
    }
  }

  locationOf(name: string): number {
    return this.#locationsByName.get(name) ?? -1;
  }

  handleAt(location: number): WebGLUniformLocation {
    const known = this.#locations[location];
    ensure(known, GL.INVALID_OPERATION);
    known.handle ??= gl.getUniformLocation(this.handle, known.name);
    return known.handle as WebGLUniformLocation;
  }

  /** `setter` is the end of the name of WebGL's command, such as `3fv`. */
  set(location: number, setter: string, values: ArrayLike<number>, transposes = false): void {
    if (location === -1 || values.length === 0) {
      return;
    }
    const handle = this.handleAt(location);
    const [first = 0, end = 0] = (setter === "1iv" && this.#locations[location]?.samplers) || [];
    for (let place = first; place < Math.min(end, first + values.length); place++) {
      const unit = values[place - first] as number;
      ensure(unit >= 0 && unit < LIMITS.units, GL.INVALID_VALUE);
      (this.samplers[place] as Sampler).unit = unit;
    }
    useProgram(this.handle);
    if (setter.startsWith("Matrix")) {
      gl[`uniform${setter}` as "uniformMatrix4fv"](handle, transposes, values as number[]);
    } else {
      gl[`uniform${setter}` as "uniform4fv"](handle, values as number[]);
    }
  }

  bindBlock(index: number, binding: number): void {
    const block = this.blocks[index];
    ensure(block && binding >= 0 && binding < LIMITS.uniformBuffers, GL.INVALID_VALUE);
    block.binding = binding;
    gl.uniformBlockBinding(this.handle, index, binding);
  }

  /** It must be in use. With 0, the shader's own size counts. */
  setPointSize(size: number): void {
    if (size !== this.#pointSize) {
      this.#pointSize = size;
      gl.uniform1f(this.#pointSizeLocation, size);
    }
  }

  dispose(): void {
    gl.deleteProgram(this.handle);
  }
}
