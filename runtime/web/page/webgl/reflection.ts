// What a program says of itself and of its variables.

import {
  type Answer,
  type Bytes,
  type Command,
  type Commands,
  found,
  query,
  readText,
  readTexts,
  viewAs,
  writeText,
  writeValues,
} from "./command.js";
import type { Context } from "./context.js";
import { gl } from "./device.js";
import type { Executable } from "./executable.js";
import { executableOf, programOf } from "./programs.js";
import { lengthOf } from "./shaders.js";
import { mangle } from "./translator.js";

function describe(context: Context, name: number, what: number): Answer {
  const { isLinked, isDoomed, log, shaders, feedbackMode, executable } = programOf(context, name);
  const {
    attributes = [],
    uniforms = [],
    varyings = [],
    blocks = [],
  } = (isLinked && executable) || {};
  const longest = (all: { name: string }[]): number =>
    all.reduce((most, it) => Math.max(most, it.name.length + 1), 0);
  const answers: Record<number, Answer> = {
    [GL.ACTIVE_ATTRIBUTES]: attributes.length,
    [GL.ACTIVE_ATTRIBUTE_MAX_LENGTH]: longest(attributes),
    [GL.ACTIVE_UNIFORMS]: uniforms.length,
    [GL.ACTIVE_UNIFORM_MAX_LENGTH]: longest(uniforms),
    [GL.ACTIVE_UNIFORM_BLOCKS]: blocks.length,
    [GL.ACTIVE_UNIFORM_BLOCK_MAX_NAME_LENGTH]: longest(blocks),
    [GL.ATTACHED_SHADERS]: shaders.size,
    [GL.DELETE_STATUS]: isDoomed,
    [GL.INFO_LOG_LENGTH]: lengthOf(log),
    [GL.LINK_STATUS]: isLinked,
    [GL.PROGRAM_BINARY_LENGTH]: 0,
    [GL.PROGRAM_BINARY_RETRIEVABLE_HINT]: false,
    [GL.TRANSFORM_FEEDBACK_BUFFER_MODE]: feedbackMode,
    [GL.TRANSFORM_FEEDBACK_VARYINGS]: varyings.length,
    [GL.TRANSFORM_FEEDBACK_VARYING_MAX_LENGTH]: longest(varyings),
    [GL.VALIDATE_STATUS]: isLinked,
  };
  return found(answers[what], GL.INVALID_ENUM);
}

/** `glGetActiveAttrib` and the like. */
function describing(list: "attributes" | "uniforms" | "varyings"): Command {
  return (
    context,
    name: number,
    index: number,
    _size: number,
    ...out: [Bytes, Bytes, Bytes, Bytes]
  ) => {
    const variable = found(executableOf(context, name)[list][index], GL.INVALID_VALUE);
    const [length, size, type, room] = out;
    writeText(room, variable.name, length);
    writeValues(size, "iv", variable.size);
    writeValues(type, "iv", variable.type);
  };
}

function naming(list: "blocks" | "uniforms"): Command {
  return (context, name: number, index: number, _size: number, length: Bytes, room: Bytes) =>
    writeText(room, found(executableOf(context, name)[list][index], GL.INVALID_VALUE).name, length);
}

function indexIn(list: { name: string }[], name: string): number {
  return list.findIndex((it) => it.name === name || it.name === `${name}[0]`);
}

function describeUniforms(
  { handle, uniforms }: Executable,
  indices: number[],
  what: number,
): Answer {
  const chosen = indices.map((index) => found(uniforms[index], GL.INVALID_VALUE));
  if (what === GL.UNIFORM_NAME_LENGTH) {
    return chosen.map(({ name }) => lengthOf(name));
  }
  const real = chosen.map(({ index }) => index);
  return gl.getActiveUniforms(handle, real, what) ?? [];
}

function describeBlock(context: Context, name: number, index: number, what: number): Answer {
  const { handle, blocks, uniforms } = executableOf(context, name);
  const block = found(blocks[index], GL.INVALID_VALUE);
  if (what === GL.UNIFORM_BLOCK_NAME_LENGTH) {
    return lengthOf(block.name);
  }
  if (what === GL.UNIFORM_BLOCK_REFERENCED_BY_GEOMETRY_SHADER) {
    return false;
  }
  const answer = gl.getActiveUniformBlockParameter(handle, index, what) ?? [];
  return what === GL.UNIFORM_BLOCK_ACTIVE_UNIFORM_INDICES
    ? [...answer].map((real) => uniforms.findIndex((it) => it.index === real))
    : answer;
}

export const reflectionCommands: Commands = {
  ...query("GetProgram", describe),
  GetActiveAttrib: describing("attributes"),
  GetActiveUniform: describing("uniforms"),
  GetTransformFeedbackVarying: describing("varyings"),
  GetActiveUniformName: naming("uniforms"),
  GetActiveUniformBlockName: naming("blocks"),
  ...query("GetActiveUniformBlock", describeBlock),
  GetActiveUniformsiv(
    context,
    name: number,
    _count: number,
    ...rest: [Bytes, number, Bytes]
  ): void {
    const [indices, what, room] = rest;
    const executable = executableOf(context, name);
    writeValues(room, "iv", describeUniforms(executable, [...viewAs(Uint32Array, indices)], what));
  },
  GetUniformIndices(context, name: number, _count: number, texts: Bytes, room: Bytes): void {
    const { uniforms } = executableOf(context, name);
    const indices = readTexts(texts).map((text) => indexIn(uniforms, text));
    writeValues(room, "iv", indices);
  },
  GetUniformBlockIndex: (context, name: number, block: Bytes) =>
    indexIn(executableOf(context, name).blocks, readText(block)),
  GetAttribLocation: (context, name: number, attribute: Bytes) =>
    gl.getAttribLocation(executableOf(context, name).handle, mangle(readText(attribute))),
  GetFragDataLocation: (context, name: number, output: Bytes) =>
    executableOf(context, name).outputNames.get(readText(output))?.[0] ?? -1,
  GetFragDataIndex: (context, name: number, output: Bytes) =>
    executableOf(context, name).outputNames.get(readText(output))?.[1] ?? -1,
};
