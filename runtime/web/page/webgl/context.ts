// One of the guest's contexts: its objects, and what it has bound.

import { VertexArray } from "./arrays.js";
import type { Buffer, Range } from "./buffers.js";
import { found } from "./command.js";
import { Feedback } from "./feedback.js";
import type { Framebuffer } from "./framebuffers.js";
import { alive, Table } from "./objects.js";
import type { Program } from "./programs.js";
import type { Query } from "./queries.js";
import type { Renderbuffer } from "./renderbuffers.js";
import type { Sampler } from "./samplers.js";
import { type Settings, setRegions } from "./settings.js";
import type { Shader } from "./shaders.js";
import type { Surface } from "./surface.js";
import { Texture } from "./textures.js";

/** What contexts that share their objects have in common. */
class Shared {
  readonly buffers = new Table<Buffer>();
  readonly renderbuffers = new Table<Renderbuffer>();
  readonly samplers = new Table<Sampler>();
  readonly textures = new Table<Texture>();
  /** The two kinds have one series of names. */
  readonly programs = new Table<Program | Shader>();
  programsMade = 0;
  members = 0;
}

export class Context {
  readonly shared: Shared;
  readonly arrays = new Table<VertexArray>();
  readonly feedbacks = new Table<Feedback>();
  readonly framebuffers = new Table<Framebuffer>();
  readonly queries = new Table<Query>();

  error: number = GL.NO_ERROR;
  readonly settings: Settings = new Map();
  readonly enabled = new Set<number>([GL.DITHER, GL.MULTISAMPLE]);
  /** State that is one number and that WebGL does not hold, by its enum. */
  readonly values = new Map<number, number>();

  /** By target. */
  readonly buffers = new Map<number, Buffer | undefined>();
  readonly uniformRanges: (Range | undefined)[] = [];
  unit = 0;
  /** By target and then by unit. */
  readonly textures = new Map<number, (Texture | undefined)[]>();
  readonly samplers: (Sampler | undefined)[] = [];
  renderbuffer: Renderbuffer | undefined;
  drawFramebuffer: Framebuffer | undefined;
  readFramebuffer: Framebuffer | undefined;
  boundArray: VertexArray | undefined;
  boundFeedback: Feedback | undefined;
  program: Program | undefined;
  /** By target. */
  readonly activeQueries = new Map<number, Query>();
  /** Its condition for drawing has failed. */
  skipsDraws = false;

  /** The objects with the name 0, which WebGL has not, or has only once. */
  readonly #defaultArray = new VertexArray();
  readonly #defaultFeedback = new Feedback();
  readonly #defaultTextures = new Table<Texture>();

  #surfaces: [draw: Surface | undefined, read: Surface | undefined] = [undefined, undefined];
  #hasHadSurface = false;

  constructor(
    readonly name: number,
    readonly isEs: boolean,
    share: Context | undefined,
  ) {
    this.shared = share?.shared ?? new Shared();
    this.shared.members++;
  }

  attach(draw: Surface | undefined, read: Surface | undefined): void {
    this.#surfaces = [draw, read];
    if (draw && !this.#hasHadSurface) {
      this.#hasHadSurface = true;
      setRegions(this, draw.width, draw.height);
    }
  }

  raise(error: number): void {
    this.error ||= error;
  }

  get array(): VertexArray {
    return alive(this.boundArray) ?? this.#defaultArray;
  }

  get feedback(): Feedback {
    return alive(this.boundFeedback) ?? this.#defaultFeedback;
  }

  get encodesSrgb(): boolean {
    return this.isEs || this.enabled.has(GL.FRAMEBUFFER_SRGB);
  }

  get drawsOnSrgb(): boolean {
    return this.#surfaces[0]?.format.isSrgb ?? false;
  }

  get drawing(): Framebuffer {
    return alive(this.drawFramebuffer) ?? this.#ofSurface(this.#surfaces[0]);
  }

  get reading(): Framebuffer {
    return alive(this.readFramebuffer) ?? this.#ofSurface(this.#surfaces[1]);
  }

  #ofSurface(surface: Surface | undefined): Framebuffer {
    return found(surface, GL.INVALID_FRAMEBUFFER_OPERATION).framebuffer(this.encodesSrgb);
  }

  texture(target: number, unit: number = this.unit): Texture {
    const bound = alive(this.textures.get(target)?.[unit]) ?? this.#defaultTextures.get(target);
    if (bound) {
      return bound;
    }
    const texture = new Texture().become(target);
    this.#defaultTextures.set(target, texture);
    return texture;
  }

  dispose(): void {
    const { arrays, feedbacks, framebuffers, queries, shared } = this;
    const own = [this.#defaultArray, this.#defaultFeedback, this.#defaultTextures];
    const { buffers, programs, renderbuffers, samplers, textures } = shared;
    const last = --shared.members > 0 ? [] : [buffers, programs, renderbuffers, samplers, textures];
    for (const objects of [arrays, feedbacks, framebuffers, queries, ...own, ...last]) {
      objects.dispose();
    }
  }
}
