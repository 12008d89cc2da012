// Plays the game's sound, which comes in short pieces, by queueing each to start as the last ends.

import type { Body } from "./messages.js";

/** How far ahead sound is queued, in seconds. The main thread may be busy for about that long. */
const LEAD = 0.08;

/** The game's clock and the device's drift apart. Past this lead, a piece is dropped. */
const LONGEST_LEAD = 0.3;

export class Speaker {
  readonly #context: AudioContext;
  /** The frame of the context's at which the queue ends. Whole frames leave no seam. */
  #end = 0;

  constructor(rate: number) {
    this.#context = new AudioContext({ sampleRate: rate });
    // A browser keeps a page silent until the player has touched it.
    for (const gesture of ["keydown", "pointerdown", "pointerup"]) {
      addEventListener(gesture, () => void this.#context.resume());
    }
  }

  play(body: Body): void {
    const context = this.#context;
    const { currentTime, sampleRate, state } = context;
    const lead = this.#end / sampleRate - currentTime;
    if (state !== "running" || lead > LONGEST_LEAD) {
      return;
    }
    if (lead <= 0) {
      this.#end = Math.ceil((currentTime + LEAD) * sampleRate);
    }
    const samples = new Int16Array(body.buffer, body.byteOffset, body.length / 2);
    const buffer = context.createBuffer(2, samples.length / 2, sampleRate);
    for (const side of [0, 1]) {
      const levels = buffer.getChannelData(side);
      for (let frame = 0; frame < levels.length; frame++) {
        levels[frame] = (samples[2 * frame + side] ?? 0) / 32768;
      }
    }
    const source = new AudioBufferSourceNode(context, { buffer });
    source.connect(context.destination);
    source.start(this.#end / sampleRate);
    this.#end += buffer.length;
  }
}
