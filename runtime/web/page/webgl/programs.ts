// Program objects, and linking them.

import {
  type Bytes,
  type Commands,
  each,
  ensure,
  found,
  readText,
  readTexts,
  writeText,
  writeValues,
} from "./command.js";
import type { Context } from "./context.js";
import { gl, LIMITS } from "./device.js";
import { Executable, POINT_SIZE } from "./executable.js";
import { buildProgram } from "./passes.js";
import { Counted, named, Shader } from "./shaders.js";
import { type Facts, mangle, translate, unmangle } from "./translator.js";

/** Desktop OpenGL links a program that only gives feedback or depths without a fragment shader. */
const NO_FRAGMENTS = "#version 300 es\nvoid main() {}";

/** WebGL's points have no size but the one that the shader writes. */
function withPointSize(code: string): string {
  const main = `gl_PointSize = 1.0; own(); if (${POINT_SIZE} > 0.0) gl_PointSize = ${POINT_SIZE};`;
  const own = code.replace("void main()", "void own()");
  return `${own}\nuniform float ${POINT_SIZE};\nvoid main() { ${main} }`;
}

function codeOf(facts: Facts, stage: string): string | undefined {
  const code = facts.of("code").get(stage);
  return code?.replace("GL_EXT_clip_cull_distance", "GL_ANGLE_clip_cull_distance");
}

export class Program extends Counted {
  readonly shaders = new Set<Shader>();
  readonly attributes = new Map<string, number>();
  readonly outputs = new Map<string, [location: number, index: number]>();
  varyings: string[] = [];
  feedbackMode: number = GL.INTERLEAVED_ATTRIBS;
  isLinked = false;
  /** From the last link that succeeded, since a program in use outlasts one that fails. */
  executable: Executable | undefined;

  link(): void {
    const sources = [...this.shaders].flatMap((shader) => shader.compiled ?? []);
    [this.isLinked, this.log] = [false, "Each shader must be compiled, and one be for vertices.\n"];
    if (sources.length < this.shaders.size || !sources.some((it) => it.stage === "vertex")) {
      return;
    }
    const facts = translate(sources, this.outputs);
    this.log = facts.log;
    const handle = facts.isSuccess ? this.#build(facts) : undefined;
    if (handle) {
      this.executable?.dispose();
      [this.isLinked, this.executable] = [true, new Executable(handle, facts)];
    }
  }

  #build(facts: Facts): WebGLProgram | undefined {
    const vertex = withPointSize(codeOf(facts, "vertex") as string);
    const handle = buildProgram(vertex, codeOf(facts, "fragment") ?? NO_FRAGMENTS);
    for (const [name, location] of this.attributes) {
      gl.bindAttribLocation(handle, location, mangle(name));
    }
    gl.transformFeedbackVaryings(handle, this.varyings.map(mangle), this.feedbackMode);
    gl.linkProgram(handle);
    if (gl.getProgramParameter(handle, GL.LINK_STATUS)) {
      return handle;
    }
    const logs = gl.getAttachedShaders(handle)?.map((it) => gl.getShaderInfoLog(it)) ?? [];
    this.log = unmangle(`WebGL refuses this. ${[...logs, gl.getProgramInfoLog(handle)].join("")}`);
    gl.deleteProgram(handle);
    return undefined;
  }

  dispose(): void {
    this.executable?.dispose();
    for (const shader of this.shaders) {
      shader.use(-1);
    }
  }
}

export function programOf(context: Context, name: number): Program {
  return named(context, name, Program);
}

export function executableOf(context: Context, name: number): Executable {
  const { isLinked, executable } = programOf(context, name);
  return found(isLinked ? executable : undefined, GL.INVALID_OPERATION);
}

function attach(context: Context, program: number, name: number, attaches: boolean): void {
  const [{ shaders }, shader] = [programOf(context, program), named(context, name, Shader)];
  ensure(shaders.has(shader) !== attaches, GL.INVALID_OPERATION);
  shaders[attaches ? "add" : "delete"](shader);
  shader.use(attaches ? 1 : -1);
}

function bindOutput(context: Context, name: number, ...rest: [number, number, Bytes]): void {
  const [location, index, output] = rest;
  ensure(location < LIMITS.drawBuffers && index < 2, GL.INVALID_VALUE);
  programOf(context, name).outputs.set(readText(output), [location, index]);
}

export const programCommands: Commands = {
  CreateProgram({ shared }): number {
    const program = new Program(shared);
    shared.programs.set(program.name, program);
    return program.name;
  },
  DeleteProgram: (context, name: number) => name && programOf(context, name).doom(),
  IsProgram: (context, name: number) => context.shared.programs.get(name) instanceof Program,
  AttachShader: (context, program: number, name: number) => attach(context, program, name, true),
  DetachShader: (context, program: number, name: number) => attach(context, program, name, false),
  GetAttachedShaders(context, name: number, _most: number, count: Bytes, room: Bytes): void {
    const names = [...programOf(context, name).shaders].map((shader) => shader.name);
    writeValues(count, "iv", writeValues(room, "iv", names) / 4);
  },
  BindAttribLocation(context, name: number, location: number, attribute: Bytes): void {
    ensure(location >= 0 && location < LIMITS.attributes, GL.INVALID_VALUE);
    programOf(context, name).attributes.set(readText(attribute), location);
  },
  BindFragDataLocation: (context, name: number, location: number, output: Bytes) =>
    bindOutput(context, name, location, 0, output),
  BindFragDataLocationIndexed: bindOutput,
  TransformFeedbackVaryings(context, name: number, _count: number, texts: Bytes, mode: number) {
    ensure(mode === GL.INTERLEAVED_ATTRIBS || mode === GL.SEPARATE_ATTRIBS, GL.INVALID_ENUM);
    Object.assign(programOf(context, name), { varyings: readTexts(texts), feedbackMode: mode });
  },
  LinkProgram: (context, name: number) => programOf(context, name).link(),
  UseProgram(context, name: number): void {
    const program = name === 0 ? undefined : programOf(context, name);
    ensure(program?.isLinked ?? true, GL.INVALID_OPERATION);
    program?.use(1);
    context.program?.use(-1);
    context.program = program;
  },
  GetProgramInfoLog: (context, name: number, _size: number, length: Bytes, room: Bytes) =>
    writeText(room, programOf(context, name).log, length),
  ...each("ProgramParameteri ValidateProgram", (context, name: number) => {
    programOf(context, name);
  }),
};
