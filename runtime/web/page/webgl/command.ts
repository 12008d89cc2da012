// What commands have in common: their operands, their answers and their errors.

import type { Context } from "./context.js";

/** The runtime's own memory, which is valid only during the call. */
export type Bytes = Uint8Array;

/** A number is an offset into a buffer. */
export type Operand = Bytes | number | null;

/** By OpenGL's names, without `gl`. Each takes the registry's parameters after its context. */
export type Commands = Record<string, Command>;
export type Command = (context: Context, ...operands: never[]) => unknown;

/** Thrown to raise a GL error. */
export class Refusal {
  constructor(
    readonly error: number,
    /** What the guest has asked for, if OpenGL has it and the page does not. */
    readonly limit?: string,
  ) {}
}

export function ensure(condition: unknown, error: number): asserts condition {
  if (!condition) {
    throw new Refusal(error);
  }
}

export function found<T>(value: T | undefined | null, error: number): T {
  ensure(value !== undefined && value !== null, error);
  return value;
}

export function lacks(limit: string): never {
  throw new Refusal(GL.INVALID_OPERATION, limit);
}

export function ignored(): void {}

/** The same command under several names. */
export function each(names: string, command: Command): Commands {
  return Object.fromEntries(names.split(/\s+/).map((name) => [name, command]));
}

interface Typed<T> {
  new (buffer: ArrayBufferLike, offset: number, length: number): T;
  BYTES_PER_ELEMENT: number;
}

/** The same bytes, to be read as another type. */
export function viewAs<T>(type: Typed<T>, bytes: Bytes): T {
  const size = type.BYTES_PER_ELEMENT;
  const aligned = bytes.byteOffset % size === 0 ? bytes : bytes.slice();
  return new type(aligned.buffer, aligned.byteOffset, Math.floor(bytes.length / size));
}

export function dataOf(bytes: Bytes): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Strings that each end in a zero. */
export function readTexts(bytes: Bytes): string[] {
  return new TextDecoder().decode(bytes.slice()).split("\0").slice(0, -1);
}

export function readText(bytes: Bytes): string {
  return readTexts(bytes)[0] ?? "";
}

/** As much as fits before a closing zero. `length` takes how much that was. */
export function writeText(room: Bytes, text: string, length?: Bytes): void {
  const bytes = new TextEncoder().encode(text).subarray(0, Math.max(room.length - 1, 0));
  room.fill(0, 0, bytes.length + 1).set(bytes);
  if (length) {
    writeValues(length, "iv", bytes.length);
  }
}

export type Answer = number | boolean | Iterable<number | boolean>;

type Scalar = [size: number, write: (to: DataView, at: number, value: number) => void];

const INTEGER: Scalar = [4, (to, at, value) => to.setInt32(at, Math.round(value), true)];
const LONG: Scalar = [8, (to, at, value) => to.setBigInt64(at, BigInt(Math.round(value)), true)];

/** By how a query's name ends. */
const SCALARS = {
  bv: [1, (to, at, value) => to.setUint8(at, Number(value !== 0))],
  iv: INTEGER,
  uiv: INTEGER,
  Iiv: INTEGER,
  Iuiv: INTEGER,
  i64v: LONG,
  ui64v: LONG,
  fv: [4, (to, at, value) => to.setFloat32(at, value, true)],
  dv: [8, (to, at, value) => to.setFloat64(at, value, true)],
} satisfies Record<string, Scalar>;

export type Ending = keyof typeof SCALARS;

/** Writes as many values as fit, and returns how many bytes they take. */
export function writeValues(room: Bytes, ending: Ending, answer: Answer): number {
  const [size, write] = SCALARS[ending];
  const values = (typeof answer === "object" ? [...answer] : [answer]).slice(0, room.length / size);
  for (const [index, value] of values.entries()) {
    write(dataOf(room), index * size, Number(value));
  }
  return values.length * size;
}

type Question = (context: Context, ...operands: never[]) => Answer | Promise<Answer>;

/** A command that writes the answer to its last operand. */
export function answering(ending: Ending, ask: Question): Command {
  return async (context, ...operands) =>
    writeValues(operands.at(-1) as unknown as Bytes, ending, await ask(context, ...operands));
}

/** The same for each type, as in `GetTexParameteriv` and `GetTexParameterfv`. */
export function query(name: string, ask: Question): Commands {
  const endings = Object.keys(SCALARS) as Ending[];
  return Object.fromEntries(endings.map((ending) => [name + ending, answering(ending, ask)]));
}
