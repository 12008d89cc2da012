// Shader objects. Compiling one only checks it, since it is translated with its program.

import {
  type Answer,
  type Bytes,
  type Commands,
  ensure,
  found,
  ignored,
  query,
  readTexts,
  writeText,
  writeValues,
} from "./command.js";
import type { Context } from "./context.js";
import { Named } from "./objects.js";
import { check, type Source, type Stage } from "./translator.js";

const STAGES = new Map<number, Stage>([
  [GL.VERTEX_SHADER, "vertex"],
  [GL.FRAGMENT_SHADER, "fragment"],
]);

/** A shader or a program, which keeps its name after `glDelete` for as long as it has users. */
export abstract class Counted extends Named {
  log = "";
  isDoomed = false;
  #users = 0;

  constructor(protected readonly shared: Context["shared"]) {
    super();
    this.name = ++shared.programsMade;
  }

  /** Counts users that come or go. */
  use(change: number): void {
    this.#users += change;
    if (this.isDoomed && this.#users === 0) {
      this.shared.programs.dispose([this.name]);
    }
  }

  doom(): void {
    this.isDoomed = true;
    this.use(0);
  }
}

export class Shader extends Counted {
  type = 0;
  text = "";
  /** As it was when it was last compiled, if that succeeded. */
  compiled: Source | undefined;

  dispose(): void {}
}

/** A shader or a program of the kind that is wanted. */
export function named<T>(context: Context, name: number, kind: new (...rest: never[]) => T): T {
  const object = found(context.shared.programs.get(name), GL.INVALID_VALUE);
  ensure(object instanceof kind, GL.INVALID_OPERATION);
  return object;
}

/** With its closing zero, unless it is empty. */
export function lengthOf(text: string): number {
  return text ? new TextEncoder().encode(text).length + 1 : 0;
}

function compile(context: Context, shader: Shader): void {
  const stage = STAGES.get(shader.type);
  [shader.compiled, shader.log] = [undefined, "OpenGL in the page has no geometry shaders.\n"];
  if (stage) {
    const hasVersion = context.isEs || /^\s*(\/\*.*\*\/\s*)?#\s*version\b/m.test(shader.text);
    const source = { stage, text: (hasVersion ? "" : "#version 110\n#line 0\n") + shader.text };
    const { isSuccess, log } = check(source);
    [shader.compiled, shader.log] = [isSuccess ? source : undefined, log];
  }
}

function describe(context: Context, name: number, what: number): Answer {
  const { type, text, compiled, log, isDoomed } = named(context, name, Shader);
  const answers: Record<number, Answer> = {
    [GL.SHADER_TYPE]: type,
    [GL.COMPILE_STATUS]: compiled !== undefined,
    [GL.DELETE_STATUS]: isDoomed,
    [GL.INFO_LOG_LENGTH]: lengthOf(log),
    [GL.SHADER_SOURCE_LENGTH]: lengthOf(text),
  };
  return found(answers[what], GL.INVALID_ENUM);
}

export const shaderCommands: Commands = {
  CreateShader(context, type: number): number {
    ensure(STAGES.has(type) || (type === GL.GEOMETRY_SHADER && !context.isEs), GL.INVALID_ENUM);
    const shader = Object.assign(new Shader(context.shared), { type });
    context.shared.programs.set(shader.name, shader);
    return shader.name;
  },
  DeleteShader: (context, name: number) => name && named(context, name, Shader).doom(),
  IsShader: (context, name: number) => context.shared.programs.get(name) instanceof Shader,
  ShaderSource(context, name: number, _count: number, texts: Bytes): void {
    named(context, name, Shader).text = readTexts(texts).join("");
  },
  CompileShader: (context, name: number) => compile(context, named(context, name, Shader)),
  ...query("GetShader", describe),
  GetShaderInfoLog: (context, name: number, _size: number, length: Bytes, room: Bytes) =>
    writeText(room, named(context, name, Shader).log, length),
  GetShaderSource: (context, name: number, _size: number, length: Bytes, room: Bytes) =>
    writeText(room, named(context, name, Shader).text, length),
  /** The translator gives everything the highest precision. */
  GetShaderPrecisionFormat(_, _stage: number, kind: number, range: Bytes, precision: Bytes): void {
    ensure(kind >= GL.LOW_FLOAT && kind <= GL.HIGH_INT, GL.INVALID_ENUM);
    writeValues(range, "iv", kind < GL.LOW_INT ? [127, 127] : [31, 30]);
    writeValues(precision, "iv", kind < GL.LOW_INT ? 23 : 0);
  },
  ReleaseShaderCompiler: ignored,
};
