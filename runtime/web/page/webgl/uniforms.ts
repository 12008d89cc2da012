// The commands that set and get uniforms.

import { type Bytes, type Commands, found, query, readText, viewAs } from "./command.js";
import type { Context } from "./context.js";
import { gl } from "./device.js";
import type { Executable } from "./executable.js";
import { executableOf } from "./programs.js";

function inUse(context: Context): Executable {
  return found(context.program?.executable, GL.INVALID_OPERATION);
}

function setters(): Commands {
  const commands: Commands = {};
  const arrays = { f: Float32Array, i: Int32Array, ui: Uint32Array };
  for (const [type, array] of Object.entries(arrays)) {
    for (const count of [1, 2, 3, 4]) {
      const setter = `${count}${type}v`;
      commands[`Uniform${count}${type}`] = (context, location: number, ...values: number[]) =>
        inUse(context).set(location, setter, values);
      commands[`Uniform${setter}`] = (context, location: number, _count: number, bytes: Bytes) =>
        inUse(context).set(location, setter, viewAs<ArrayLike<number>>(array, bytes));
    }
  }
  for (const shape of ["2", "3", "4", "2x3", "2x4", "3x2", "3x4", "4x2", "4x3"]) {
    const setter = `Matrix${shape}fv`;
    commands[`Uniform${setter}`] = (context, ...operands: [number, number, number, Bytes]) => {
      const [location, , transposes, bytes] = operands;
      inUse(context).set(location, setter, viewAs(Float32Array, bytes), transposes !== 0);
    };
  }
  return commands;
}

export const uniformCommands: Commands = {
  ...setters(),
  GetUniformLocation(context, name: number, uniform: Bytes): number {
    return executableOf(context, name).locationOf(readText(uniform));
  },
  ...query("GetUniform", (context, name: number, location: number) => {
    const executable = executableOf(context, name);
    return gl.getUniform(executable.handle, executable.handleAt(location)) ?? [];
  }),
  UniformBlockBinding(context, name: number, index: number, binding: number): void {
    executableOf(context, name).bindBlock(index, binding);
  },
};
