// The back end on WebGL 2: its contexts and surfaces, and all of its commands.

import type { FromWorker } from "../messages.js";
import { arrayCommands } from "./arrays.js";
import { bufferCommands } from "./buffers.js";
import { type Bytes, type Commands, lacks, type Operand, Refusal, writeText } from "./command.js";
import { Context } from "./context.js";
import { gl, RENDERER, takeError } from "./device.js";
import { drawCommands } from "./draws.js";
import { extensionsOf } from "./extensions.js";
import { feedbackCommands } from "./feedback.js";
import { framebufferCommands } from "./framebuffers.js";
import { imageCommands } from "./images.js";
import { programCommands } from "./programs.js";
import { queryCommands } from "./queries.js";
import { reflectionCommands } from "./reflection.js";
import { renderbufferCommands } from "./renderbuffers.js";
import { samplerCommands } from "./samplers.js";
import type { Backend, Handler } from "./server.js";
import { adopt, settingCommands } from "./settings.js";
import { shaderCommands } from "./shaders.js";
import { stateCommands } from "./state.js";
import { Surface } from "./surface.js";
import { textureCommands } from "./textures.js";
import { transferCommands } from "./transfers.js";
import { uniformCommands } from "./uniforms.js";

const contexts = new Map<number, Context>();
const surfaces = new Map<number, Surface>();

/** The one whose settings and errors WebGL has. */
let current: Context | undefined;

const told = new Set<string>();

function tellOnce(kind: "report" | "trouble", text: string): void {
  if (!told.has(text)) {
    told.add(text);
    const notice = { kind, text };
    postMessage({ kind: "notice", notice, body: new Uint8Array() } satisfies FromWorker);
  }
}

function enter(context: Context): void {
  if (context !== current) {
    const error = takeError();
    current?.raise(error);
    adopt(context.settings);
    current = context;
  }
}

/** The requests of `src/host/webgl/mod.rs` that come from no context. */
const requests: Record<string, (...operands: never[]) => void> = {
  CreateContext(name: number, isEs: number, share: number): void {
    contexts.set(name, new Context(name, isEs !== 0, contexts.get(share)));
  },
  CreateSurface(name: number, width: number, height: number, ...format: number[]): void {
    const [hasAlpha = false, isSrgb = false, isMultisampled = false] = format.map(Boolean);
    surfaces.set(name, new Surface(width, height, { hasAlpha, isSrgb, isMultisampled }));
  },
  DestroySurface(name: number): void {
    surfaces.get(name)?.dispose();
    surfaces.delete(name);
  },
};

const commands: Commands = {
  DestroyContext(context): void {
    contexts.delete(context.name);
    context.dispose();
  },
  Attach(context, draw: number, read: number): void {
    context.attach(surfaces.get(draw), surfaces.get(read));
  },
  Describe(context, room: Bytes): boolean {
    writeText(room, [RENDERER, ...extensionsOf(context)].join("\n"));
    return true;
  },
  Present(_, surface: number, pixels: Bytes): void {
    surfaces.get(surface)?.read(pixels);
    if (gl.isContextLost()) {
      tellOnce("trouble", "The browser has taken WebGL away, so the game can draw no more.");
    }
  },
  ...arrayCommands,
  ...bufferCommands,
  ...drawCommands,
  ...feedbackCommands,
  ...framebufferCommands,
  ...imageCommands,
  ...programCommands,
  ...queryCommands,
  ...reflectionCommands,
  ...renderbufferCommands,
  ...samplerCommands,
  ...settingCommands,
  ...shaderCommands,
  ...stateCommands,
  ...textureCommands,
  ...transferCommands,
  ...uniformCommands,
};

/** Nothing that a guest asks for may end the Worker. */
function fail(context: Context, name: string, error: unknown): void {
  if (error instanceof Refusal) {
    context.raise(error.error);
    if (error.limit) {
      tellOnce("report", `OpenGL in the page lacks ${error.limit}`);
    }
  } else if (error instanceof RangeError) {
    context.raise(GL.OUT_OF_MEMORY);
  } else {
    context.raise(GL.INVALID_OPERATION);
    tellOnce("report", `gl${name} has failed in the page: ${error}`);
  }
}

function handlerOf(name: string): Handler {
  const [request, command = () => lacks(`gl${name}`)] = [requests[name], commands[name]];
  if (request) {
    return (_, operands) => request(...(operands as never[]));
  }
  return (id: number, operands: Operand[]): unknown => {
    const context = contexts.get(id) as Context;
    try {
      enter(context);
      const result = command(context, ...(operands as never[]));
      return result instanceof Promise ? result.catch((it) => fail(context, name, it)) : result;
    } catch (error) {
      return fail(context, name, error);
    }
  };
}

export const backend: Backend = { renderer: RENDERER, handlerOf };
