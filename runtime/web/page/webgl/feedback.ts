// Transform feedback. WebGL's is paused and unbound but during a draw, so that it hinders nothing.

import type { Range } from "./buffers.js";
import { type Commands, ensure, found } from "./command.js";
import { gl, releaseBuffers, takeError, useProgram } from "./device.js";
import { lifeCommands, Named } from "./objects.js";

export class Feedback extends Named {
  readonly ranges: (Range | undefined)[] = [];
  isActive = false;
  isPaused = false;
  readonly #handle = gl.createTransformFeedback();

  /** Returns WebGL's error. */
  begin(mode: number): number {
    releaseBuffers();
    return this.#whileBound(() => {
      for (const [index, range] of this.ranges.entries()) {
        const handle = range?.buffer.handle(GL.ARRAY_BUFFER) ?? null;
        if (range?.size) {
          gl.bindBufferRange(GL.TRANSFORM_FEEDBACK_BUFFER, index, handle, range.start, range.size);
        } else {
          gl.bindBufferBase(GL.TRANSFORM_FEEDBACK_BUFFER, index, handle);
        }
      }
      gl.bindBuffer(GL.TRANSFORM_FEEDBACK_BUFFER, null);
      gl.beginTransformFeedback(mode);
      gl.pauseTransformFeedback();
      const error = takeError();
      this.isActive = error === GL.NO_ERROR;
      return error;
    });
  }

  capture(draw: () => void): void {
    if (!this.isActive || this.isPaused) {
      draw();
      return;
    }
    this.#whileBound(() => {
      gl.resumeTransformFeedback();
      draw();
      gl.pauseTransformFeedback();
    });
    for (const range of this.ranges) {
      range?.buffer.noteFeedback();
    }
  }

  end(): void {
    [this.isActive, this.isPaused] = [false, false];
    this.#whileBound(() => gl.endTransformFeedback());
  }

  #whileBound<T>(action: () => T): T {
    gl.bindTransformFeedback(GL.TRANSFORM_FEEDBACK, this.#handle);
    const result = action();
    gl.bindTransformFeedback(GL.TRANSFORM_FEEDBACK, null);
    return result;
  }

  dispose(): void {
    if (this.isActive) {
      this.end();
    }
    gl.deleteTransformFeedback(this.#handle);
  }
}

function pause(feedback: Feedback, pauses: boolean): void {
  ensure(feedback.isActive && feedback.isPaused !== pauses, GL.INVALID_OPERATION);
  feedback.isPaused = pauses;
}

export const feedbackCommands: Commands = {
  ...lifeCommands(["TransformFeedback", "TransformFeedbacks"], Feedback, (it) => it.feedbacks),
  BindTransformFeedback(context, _target: number, name: number): void {
    ensure(!context.feedback.isActive || context.feedback.isPaused, GL.INVALID_OPERATION);
    context.boundFeedback = context.feedbacks.bind(name);
  },
  BeginTransformFeedback(context, mode: number): void {
    ensure(!context.feedback.isActive, GL.INVALID_OPERATION);
    useProgram(found(context.program?.executable, GL.INVALID_OPERATION).handle);
    context.raise(takeError());
    context.raise(context.feedback.begin(mode));
  },
  EndTransformFeedback: (context) => context.feedback.end(),
  PauseTransformFeedback: (context) => pause(context.feedback, true),
  ResumeTransformFeedback: (context) => pause(context.feedback, false),
};
