// Objects by their names, which the runtime chooses.

import { type Bytes, type Commands, found, viewAs } from "./command.js";
import type { Context } from "./context.js";

export abstract class Named {
  name = 0;
  /** Until it is first bound, `glIsBuffer` and the like deny it. */
  wasBound = false;
  isDeleted = false;

  /** Frees what WebGL holds for it. */
  abstract dispose(): void;
}

export class Table<T extends Named> extends Map<number, T> {
  /** The object that is about to be bound. Only the name 0 has none. */
  bind(name: number): T | undefined {
    const object = name === 0 ? undefined : found(this.get(name), GL.INVALID_OPERATION);
    if (object) {
      object.wasBound = true;
    }
    return object;
  }

  dispose(names: Iterable<number> = this.keys()): void {
    for (const name of names) {
      const object = this.get(name);
      if (object) {
        object.dispose();
        object.isDeleted = this.delete(name);
      }
    }
  }
}

/** A binding outlasts its object here, and then counts as none. */
export function alive<T extends Named>(object: T | undefined): T | undefined {
  return object?.isDeleted ? undefined : object;
}

export function nameOf(object: Named | undefined): number {
  return alive(object)?.name ?? 0;
}

/** `glGenBuffers`, `glDeleteBuffers` and `glIsBuffer`, or those of another kind. */
export function lifeCommands<T extends Named>(
  [one, many]: [string, string],
  type: new () => T,
  tableOf: (context: Context) => Table<T>,
): Commands {
  return {
    [`Gen${many}`](context, _count: number, names: Bytes): void {
      for (const name of viewAs(Uint32Array, names)) {
        tableOf(context).set(name, Object.assign(new type(), { name }));
      }
    },
    [`Delete${many}`](context, _count: number, names: Bytes): void {
      tableOf(context).dispose(viewAs(Uint32Array, names));
    },
    [`Is${one}`]: (context, name: number) => tableOf(context).get(name)?.wasBound,
  };
}
