// Framebuffer objects. WebGL sends each output only to the attachment of the same number, so each
// of the guest's has one of WebGL's with its draw buffers attached in order, and one to read.

import {
  type Answer,
  type Bytes,
  type Commands,
  each,
  ensure,
  found,
  ignored,
  query,
  viewAs,
} from "./command.js";
import type { Context } from "./context.js";
import { bindFramebuffer, gl, LIMITS } from "./device.js";
import { bitsOf, componentType, isSrgb } from "./formats.js";
import { alive, lifeCommands, Named } from "./objects.js";
import { Renderbuffer } from "./renderbuffers.js";
import { isFace, type Level, Texture } from "./textures.js";

/** One image of a texture, or a renderbuffer. */
export class Attachment {
  constructor(
    readonly owner: Texture | Renderbuffer,
    readonly index = 0,
    /** Or a cube's face, from 0. */
    readonly layer = 0,
  ) {}

  get level(): Level | undefined {
    return this.owner instanceof Texture ? this.owner.levels[this.index] : this.owner.level;
  }

  get samples(): number {
    return this.#store instanceof Renderbuffer ? this.#store.samples : 0;
  }

  get #store(): Texture | Renderbuffer {
    return (this.owner instanceof Texture && this.owner.multisampled) || this.owner;
  }

  attach(target: number, point: number): void {
    const { handle } = this.#store;
    const kind = this.#store instanceof Texture ? this.#store.realTarget : GL.RENDERBUFFER;
    if (kind === GL.RENDERBUFFER) {
      gl.framebufferRenderbuffer(target, point, kind, handle);
    } else if (kind === GL.TEXTURE_3D || kind === GL.TEXTURE_2D_ARRAY) {
      gl.framebufferTextureLayer(target, point, handle, this.index, this.layer);
    } else {
      const face = kind === GL.TEXTURE_2D ? kind : GL.TEXTURE_CUBE_MAP_POSITIVE_X + this.layer;
      gl.framebufferTexture2D(target, point, face, handle, this.index);
    }
  }
}

/** One of WebGL's framebuffers. */
class Real {
  readonly handle = gl.createFramebuffer();
  readonly #attached = new Map<number, Attachment | undefined>();

  constructor(private readonly target: number) {}

  attach(point: number, attachment: Attachment | undefined): void {
    if (this.#attached.get(point) !== attachment) {
      this.#attached.set(point, attachment);
      gl.framebufferRenderbuffer(this.target, point, GL.RENDERBUFFER, null);
      attachment?.attach(this.target, point);
    }
  }
}

export class Framebuffer extends Named {
  readonly #attachments = new Map<number, Attachment | undefined>();
  drawBuffers: number[] = [GL.COLOR_ATTACHMENT0];
  readBuffer: number = GL.COLOR_ATTACHMENT0;
  readonly #toDraw = new Real(GL.DRAW_FRAMEBUFFER);
  readonly #toRead = new Real(GL.READ_FRAMEBUFFER);
  /** The draw buffers that WebGL has, as bits. */
  #drawn = 1;

  at(point: number): Attachment | undefined {
    const attachment = this.#attachments.get(point);
    return alive(attachment?.owner) && attachment;
  }

  attach(point: number, attachment: Attachment | undefined): this {
    const isBoth = point === GL.DEPTH_STENCIL_ATTACHMENT;
    for (const each of isBoth ? [GL.DEPTH_ATTACHMENT, GL.STENCIL_ATTACHMENT] : [point]) {
      this.#attachments.set(each, attachment);
    }
    return this;
  }

  /** Makes this image its only one, at the point that its format calls for. */
  holdOnly(attachment: Attachment): this {
    const { kind, bits = [] } = attachment.level?.format ?? {};
    const depth = bits[1] ? GL.DEPTH_STENCIL_ATTACHMENT : GL.DEPTH_ATTACHMENT;
    this.#attachments.clear();
    return this.attach(kind === "depth" ? depth : GL.COLOR_ATTACHMENT0, attachment);
  }

  /** Whether it has a level of the texture that can be sampled. */
  holds(texture: Texture): boolean {
    for (const it of this.#attachments.values()) {
      if (it?.owner === texture && it.index >= texture.baseLevel && it.index <= texture.maxLevel) {
        return true;
      }
    }
    return false;
  }

  /** Any of its attachments, which all have the same size and samples. */
  get any(): Attachment | undefined {
    return [...this.#attachments.keys()].map((point) => this.at(point)).find(Boolean);
  }

  /** `outputs` has a bit for each draw buffer that is written. WebGL lets no other be on. */
  bindToDraw(outputs = -1): void {
    this.#bind(GL.DRAW_FRAMEBUFFER, this.#toDraw);
    let drawn = 0;
    for (let index = 0; index < LIMITS.drawBuffers; index++) {
      const attachment = this.at(this.drawBuffers[index] ?? GL.NONE);
      this.#toDraw.attach(GL.COLOR_ATTACHMENT0 + index, attachment);
      drawn |= attachment ? outputs & (1 << index) : 0;
    }
    if (drawn !== this.#drawn) {
      this.#drawn = drawn;
      const point = (_: number, it: number) => ((drawn >> it) & 1 ? GL.COLOR_ATTACHMENT0 + it : 0);
      gl.drawBuffers(this.drawBuffers.map(point));
    }
    for (const attachment of this.#attachments.values()) {
      if (attachment?.owner instanceof Texture) {
        attachment.owner.hasChanged = true;
      }
    }
  }

  bindToRead(): void {
    this.#bind(GL.READ_FRAMEBUFFER, this.#toRead);
    this.#toRead.attach(GL.COLOR_ATTACHMENT0, this.at(this.readBuffer));
  }

  #bind(target: number, real: Real): void {
    bindFramebuffer(target, real.handle);
    real.attach(GL.DEPTH_ATTACHMENT, this.at(GL.DEPTH_ATTACHMENT));
    real.attach(GL.STENCIL_ATTACHMENT, this.at(GL.STENCIL_ATTACHMENT));
  }

  status(): number {
    this.bindToDraw();
    const status = gl.checkFramebufferStatus(GL.DRAW_FRAMEBUFFER);
    if (status === GL.FRAMEBUFFER_INCOMPLETE_MISSING_ATTACHMENT && this.at(this.readBuffer)) {
      this.bindToRead();
      return gl.checkFramebufferStatus(GL.READ_FRAMEBUFFER);
    }
    return status === GL.FRAMEBUFFER_INCOMPLETE_DIMENSIONS ? GL.FRAMEBUFFER_UNSUPPORTED : status;
  }

  dispose(): void {
    gl.deleteFramebuffer(this.#toDraw.handle);
    gl.deleteFramebuffer(this.#toRead.handle);
  }
}

const TARGETS = [GL.FRAMEBUFFER, GL.DRAW_FRAMEBUFFER, GL.READ_FRAMEBUFFER];

function framebufferAt(context: Context, target: number): Framebuffer {
  ensure(TARGETS.includes(target), GL.INVALID_ENUM);
  return target === GL.READ_FRAMEBUFFER ? context.reading : context.drawing;
}

function isColour(point: number): boolean {
  return point >= GL.COLOR_ATTACHMENT0 && point <= GL.COLOR_ATTACHMENT15;
}

/** A surface has one colour buffer, by any of its names. */
function pointIn(framebuffer: Framebuffer, name: number): number {
  const isOfSurface = name >= GL.FRONT_LEFT && name <= GL.FRONT_AND_BACK;
  ensure(name === GL.NONE || isOfSurface || isColour(name), GL.INVALID_ENUM);
  ensure(name === GL.NONE || isOfSurface === (framebuffer.name === 0), GL.INVALID_OPERATION);
  return isOfSurface ? GL.COLOR_ATTACHMENT0 : name;
}

type Where = [target: number, point: number];

function attach(
  context: Context,
  [target, point]: Where,
  attachment: Attachment | undefined,
): void {
  const others = [GL.DEPTH_ATTACHMENT, GL.STENCIL_ATTACHMENT, GL.DEPTH_STENCIL_ATTACHMENT];
  ensure(isColour(point) || others.includes(point), GL.INVALID_ENUM);
  const framebuffer = framebufferAt(context, target);
  ensure(framebuffer.name !== 0, GL.INVALID_OPERATION);
  framebuffer.attach(point, attachment);
}

function attachTexture(
  context: Context,
  where: Where,
  name: number,
  index: number,
  layer = 0,
): void {
  const texture = name === 0 ? undefined : context.shared.textures.get(name);
  ensure(name === 0 || texture?.target, GL.INVALID_OPERATION);
  texture?.edit();
  attach(context, where, texture && new Attachment(texture, index, layer));
}

const POINTS: Record<number, number> = {
  [GL.DEPTH]: GL.DEPTH_ATTACHMENT,
  [GL.STENCIL]: GL.STENCIL_ATTACHMENT,
  [GL.DEPTH_ATTACHMENT]: GL.DEPTH_ATTACHMENT,
  [GL.DEPTH_STENCIL_ATTACHMENT]: GL.DEPTH_ATTACHMENT,
  [GL.STENCIL_ATTACHMENT]: GL.STENCIL_ATTACHMENT,
};

function describe(context: Context, target: number, point: number, name: number): Answer {
  const framebuffer = framebufferAt(context, target);
  const attachment = framebuffer.at(POINTS[point] ?? pointIn(framebuffer, point));
  const { owner, index = 0, layer = 0, level } = attachment ?? {};
  const own = owner instanceof Texture ? GL.TEXTURE : GL.RENDERBUFFER;
  const isCube = owner instanceof Texture && owner.target === GL.TEXTURE_CUBE_MAP;
  const canEncode = framebuffer.name === 0 ? context.drawsOnSrgb : level && isSrgb(level.format);
  const answers: Record<number, Answer> = {
    [GL.FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE]: owner
      ? framebuffer.name
        ? own
        : GL.FRAMEBUFFER_DEFAULT
      : 0,
    [GL.FRAMEBUFFER_ATTACHMENT_OBJECT_NAME]: owner?.name ?? 0,
    [GL.FRAMEBUFFER_ATTACHMENT_TEXTURE_LEVEL]: index,
    [GL.FRAMEBUFFER_ATTACHMENT_TEXTURE_LAYER]: isCube ? 0 : layer,
    [GL.FRAMEBUFFER_ATTACHMENT_TEXTURE_CUBE_MAP_FACE]:
      isCube && GL.TEXTURE_CUBE_MAP_POSITIVE_X + layer,
    [GL.FRAMEBUFFER_ATTACHMENT_LAYERED]: false,
    [GL.FRAMEBUFFER_ATTACHMENT_COLOR_ENCODING]: canEncode ? GL.SRGB : GL.LINEAR,
    [GL.FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE]: level ? componentType(level.format) : GL.NONE,
  };
  const bits = bitsOf(level?.format)[name - GL.FRAMEBUFFER_ATTACHMENT_RED_SIZE];
  return found(answers[name] ?? bits, GL.INVALID_ENUM);
}

function setDrawBuffers({ drawing }: Context, names: number[]): void {
  ensure(names.length <= LIMITS.drawBuffers, GL.INVALID_VALUE);
  drawing.drawBuffers = names.map((name) => pointIn(drawing, name));
}

export const framebufferCommands: Commands = {
  ...lifeCommands(["Framebuffer", "Framebuffers"], Framebuffer, (it) => it.framebuffers),
  BindFramebuffer(context, target: number, name: number): void {
    ensure(TARGETS.includes(target), GL.INVALID_ENUM);
    const framebuffer = context.framebuffers.bind(name);
    if (target !== GL.READ_FRAMEBUFFER) {
      context.drawFramebuffer = framebuffer;
    }
    if (target !== GL.DRAW_FRAMEBUFFER) {
      context.readFramebuffer = framebuffer;
    }
  },
  CheckFramebufferStatus: (context, target: number) => framebufferAt(context, target).status(),
  FramebufferRenderbuffer(context, target: number, point: number, _kind: number, name: number) {
    const renderbuffer = context.shared.renderbuffers.bind(name);
    attach(context, [target, point], renderbuffer && new Attachment(renderbuffer));
  },
  ...each(
    "FramebufferTexture FramebufferTextureLayer",
    (context, target: number, point: number, ...image: [number, number, number?]) =>
      attachTexture(context, [target, point], ...image),
  ),
  ...each(
    "FramebufferTexture1D FramebufferTexture2D FramebufferTexture3D",
    (context, target: number, point: number, kind: number, ...image: [number, number, number?]) => {
      const [name, index, layer] = image;
      const face = isFace(kind) ? kind - GL.TEXTURE_CUBE_MAP_POSITIVE_X : layer;
      attachTexture(context, [target, point], name, index, face);
    },
  ),
  DrawBuffer: (context, name: number) => setDrawBuffers(context, [name]),
  DrawBuffers: (context, _count: number, names: Bytes) =>
    setDrawBuffers(context, [...viewAs(Uint32Array, names)]),
  ReadBuffer({ reading }, name: number): void {
    reading.readBuffer = pointIn(reading, name);
  },
  ...query("GetFramebufferAttachmentParameter", describe),
  ...each("DiscardFramebufferEXT InvalidateFramebuffer InvalidateSubFramebuffer", ignored),
};
