// The Worker that draws. It reads the calls that `src/host/webgl/queue.rs` writes, and gives them
// to a back end, of which WebGL 2 is the only one so far.

import type { Mailbox } from "../mailbox.js";
import { type Bytes, type Operand, writeText } from "./command.js";

const [NUMBER, NULL] = [-1, -2];

/** Carries out a call. It may return a promise, which later calls wait for. */
export type Handler = (context: number, operands: Operand[]) => unknown;

export interface Backend {
  renderer: string;
  handlerOf(command: string): Handler;
}

/** Never returns. `commands` has a line for each command's name. */
export async function serve(mailbox: Mailbox, commands: string): Promise<void> {
  const names = commands.split("\n");
  let handlers: Handler[] = [];
  handlers[names.indexOf("Start")] = async (_, [room]): Promise<boolean> => {
    try {
      const { backend } = await import("./backend.js");
      handlers = names.map((name) => backend.handlerOf(name));
      writeText(room as Bytes, backend.renderer);
      return true;
    } catch (error) {
      writeText(room as Bytes, (error as Error).message);
      return false;
    }
  };

  for (;;) {
    const words = await mailbox.receive();
    let [at, result]: [number, unknown] = [0, 0];
    const next = (): number => words[at++] as number;
    while (at < words.length) {
      const [handler, context, count] = [handlers[next()] as Handler, next(), next()];
      const operands: Operand[] = [];
      while (operands.length < count) {
        const [value, length] = [next(), next()];
        const isBytes = length !== NUMBER && length !== NULL;
        operands.push(
          isBytes ? new Uint8Array(words.buffer, value, length) : length === NULL ? null : value,
        );
      }
      result = handler(context, operands);
      if (result instanceof Promise) {
        result = await result;
      }
    }
    mailbox.reply(Number(result ?? 0));
  }
}
