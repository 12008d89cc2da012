// Query objects, conditional rendering and fences.

import { type Bytes, type Commands, each, ensure, found, query, writeValues } from "./command.js";
import type { Context } from "./context.js";
import { gl } from "./device.js";
import { lifeCommands, Named, nameOf } from "./objects.js";

/** WebGL's for each of the guest's. It does not count samples, and only says whether any passed. */
const TARGETS = new Map([
  [GL.SAMPLES_PASSED, GL.ANY_SAMPLES_PASSED],
  [GL.ANY_SAMPLES_PASSED, GL.ANY_SAMPLES_PASSED],
  [GL.ANY_SAMPLES_PASSED_CONSERVATIVE, GL.ANY_SAMPLES_PASSED],
  [GL.TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN, GL.TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN],
]);

/** The time at which commands are issued stands in for that at which they are carried out. */
export function nanoseconds(): number {
  return Math.round(performance.now() * 1e6);
}

export class Query extends Named {
  target = 0;
  isActive = false;
  /** Absent until it is known. */
  result: number | undefined;
  /** WebGL ties a query to its first target, and the guest's may be timers. */
  #handle: WebGLQuery | undefined;

  begin(target: number): void {
    [this.target, this.isActive, this.result] = [target, true, undefined];
    if (target === GL.TIME_ELAPSED) {
      this.result = nanoseconds();
    } else {
      this.#handle ??= gl.createQuery();
      gl.beginQuery(TARGETS.get(target) as number, this.#handle);
    }
  }

  end(): void {
    this.isActive = false;
    if (this.target === GL.TIME_ELAPSED) {
      this.result = nanoseconds() - (this.result as number);
    } else {
      gl.endQuery(TARGETS.get(this.target) as number);
    }
  }

  /** WebGL learns of a result only between the Worker's tasks. */
  async poll(): Promise<boolean> {
    if (this.result === undefined && this.#handle) {
      gl.flush();
      await new Promise((resume) => setTimeout(resume));
      const isAvailable = gl.getQueryParameter(this.#handle, GL.QUERY_RESULT_AVAILABLE);
      // There is no answer at all for a query that could not begin, or once WebGL is lost.
      if (isAvailable !== false) {
        this.result = Number(gl.getQueryParameter(this.#handle, GL.QUERY_RESULT));
      }
    }
    return this.result !== undefined;
  }

  async wait(): Promise<number> {
    while (!(await this.poll())) {}
    return this.result as number;
  }

  dispose(): void {
    gl.deleteQuery(this.#handle ?? null);
  }
}

function idle(context: Context, name: number, target: number): Query {
  const query = found(context.queries.bind(name), GL.INVALID_OPERATION);
  ensure(!query.isActive && [0, target].includes(query.target), GL.INVALID_OPERATION);
  return query;
}

function ended(context: Context, name: number): Query {
  const query = context.queries.get(name);
  ensure(query?.target && !query.isActive, GL.INVALID_OPERATION);
  return query;
}

/** The runtime has one name for all fences, and 0 for a bad one. */
function checkFence(_: Context, fence: number): void {
  ensure(fence !== 0, GL.INVALID_VALUE);
}

const FENCE: Record<number, number> = {
  [GL.OBJECT_TYPE]: GL.SYNC_FENCE,
  [GL.SYNC_CONDITION]: GL.SYNC_GPU_COMMANDS_COMPLETE,
  [GL.SYNC_FLAGS]: 0,
  [GL.SYNC_STATUS]: GL.SIGNALED,
};

export const queryCommands: Commands = {
  ...lifeCommands(["Query", "Queries"], Query, (context) => context.queries),
  BeginQuery(context, target: number, name: number): void {
    ensure(TARGETS.has(target) || target === GL.TIME_ELAPSED, GL.INVALID_ENUM);
    ensure(nameOf(context.activeQueries.get(target)) === 0, GL.INVALID_OPERATION);
    const query = idle(context, name, target);
    query.begin(target);
    context.activeQueries.set(target, query);
  },
  EndQuery(context, target: number): void {
    found(context.activeQueries.get(target), GL.INVALID_OPERATION).end();
    context.activeQueries.delete(target);
  },
  QueryCounter(context, name: number, target: number): void {
    ensure(target === GL.TIMESTAMP, GL.INVALID_ENUM);
    Object.assign(idle(context, name, target), { target, result: nanoseconds() });
  },
  ...query("GetQuery", (context, target: number, name: number) => {
    ensure(name === GL.CURRENT_QUERY || name === GL.QUERY_COUNTER_BITS, GL.INVALID_ENUM);
    const bits = TARGETS.get(target) === GL.ANY_SAMPLES_PASSED ? 1 : TARGETS.has(target) ? 32 : 64;
    return name === GL.CURRENT_QUERY ? nameOf(context.activeQueries.get(target)) : bits;
  }),
  ...query("GetQueryObject", (context, name: number, what: number) => {
    ensure(what === GL.QUERY_RESULT || what === GL.QUERY_RESULT_AVAILABLE, GL.INVALID_ENUM);
    return what === GL.QUERY_RESULT ? ended(context, name).wait() : ended(context, name).poll();
  }),
  async BeginConditionalRender(context, name: number, mode: number): Promise<void> {
    const [query, waits] = [ended(context, name), [GL.QUERY_WAIT, GL.QUERY_BY_REGION_WAIT]];
    context.skipsDraws = (waits.includes(mode) ? await query.wait() : query.result) === 0;
  },
  EndConditionalRender(context): void {
    context.skipsDraws = false;
  },

  IsSync: (_, fence: number) => fence !== 0,
  ClientWaitSync(context): number {
    context.raise(GL.INVALID_VALUE);
    return GL.WAIT_FAILED;
  },
  WaitSync: checkFence,
  ...each("DeleteSync Finish", () => gl.flush()),
  GetSynciv(context, fence: number, name: number, _room: number, ...out: [Bytes, Bytes]): void {
    checkFence(context, fence);
    writeValues(out[0], "iv", writeValues(out[1], "iv", found(FENCE[name], GL.INVALID_ENUM)) / 4);
  },
};
