// Renderbuffers.

import {
  type Answer,
  type Bytes,
  type Commands,
  ensure,
  found,
  query,
  writeValues,
} from "./command.js";
import type { Context } from "./context.js";
import { gl, LIMITS } from "./device.js";
import { bitsOf, formatOf, isDrawable, isInteger } from "./formats.js";
import { alive, lifeCommands, Named } from "./objects.js";
import type { Level } from "./textures.js";

export class Renderbuffer extends Named {
  readonly handle = gl.createRenderbuffer();
  level: Level | undefined;
  samples = 0;

  constructor() {
    super();
    // WebGL attaches none that has never been bound.
    gl.bindRenderbuffer(GL.RENDERBUFFER, this.handle);
  }

  allocate(samples: number, asked: number, width: number, height: number): Level {
    const format = formatOf(asked);
    ensure(isDrawable(format), GL.INVALID_ENUM);
    ensure(Math.min(samples, width, height) >= 0, GL.INVALID_VALUE);
    ensure(Math.max(width, height) <= LIMITS.textureSize, GL.INVALID_VALUE);
    ensure(samples <= LIMITS.samples, GL.INVALID_OPERATION);
    gl.bindRenderbuffer(GL.RENDERBUFFER, this.handle);
    gl.renderbufferStorageMultisample(GL.RENDERBUFFER, samples, format.internal, width, height);
    [this.samples, this.level] = [samples, { width, height, depth: 1, format, asked }];
    return this.level;
  }

  dispose(): void {
    gl.deleteRenderbuffer(this.handle);
  }
}

function bound(context: Context, target: number): Renderbuffer {
  ensure(target === GL.RENDERBUFFER, GL.INVALID_ENUM);
  return found(alive(context.renderbuffer), GL.INVALID_OPERATION);
}

function describe(context: Context, target: number, name: number): Answer {
  const { level, samples } = bound(context, target);
  const answers: Record<number, Answer> = {
    [GL.RENDERBUFFER_WIDTH]: level?.width ?? 0,
    [GL.RENDERBUFFER_HEIGHT]: level?.height ?? 0,
    [GL.RENDERBUFFER_INTERNAL_FORMAT]: level?.asked ?? GL.RGBA,
    [GL.RENDERBUFFER_SAMPLES]: samples,
  };
  return found(
    answers[name] ?? bitsOf(level?.format)[name - GL.RENDERBUFFER_RED_SIZE],
    GL.INVALID_ENUM,
  );
}

type Storage = [format: number, width: number, height: number];

export const renderbufferCommands: Commands = {
  ...lifeCommands(["Renderbuffer", "Renderbuffers"], Renderbuffer, (it) => it.shared.renderbuffers),
  BindRenderbuffer(context, target: number, name: number): void {
    ensure(target === GL.RENDERBUFFER, GL.INVALID_ENUM);
    context.renderbuffer = context.shared.renderbuffers.bind(name);
  },
  RenderbufferStorage(context, target: number, ...storage: Storage): void {
    bound(context, target).allocate(0, ...storage);
  },
  RenderbufferStorageMultisample(context, target: number, ...storage: [number, ...Storage]): void {
    bound(context, target).allocate(...storage);
  },
  ...query("GetRenderbufferParameter", describe),
  GetInternalformativ(_, _target: number, asked: number, name: number, _size: number, room: Bytes) {
    ensure(name === GL.SAMPLES || name === GL.NUM_SAMPLE_COUNTS, GL.INVALID_ENUM);
    const format = formatOf(asked);
    const counts: number[] | null = isInteger(format)
      ? null
      : gl.getInternalformatParameter(GL.RENDERBUFFER, format.internal, GL.SAMPLES);
    writeValues(room, "iv", name === GL.SAMPLES ? (counts ?? []) : (counts?.length ?? 0));
  },
};
