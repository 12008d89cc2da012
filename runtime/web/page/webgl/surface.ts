// A window's or a pbuffer's buffers, which are a framebuffer object like any other to WebGL.

import type { Bytes } from "./command.js";
import { gl } from "./device.js";
import { Attachment, Framebuffer } from "./framebuffers.js";
import { bindResolved, copy, flatten, keepingBits } from "./passes.js";
import { Renderbuffer } from "./renderbuffers.js";

const SAMPLES = 4;

export interface SurfaceFormat {
  hasAlpha: boolean;
  isSrgb: boolean;
  isMultisampled: boolean;
}

export class Surface {
  readonly #framebuffer = new Framebuffer();
  /** For reading frames, whichever buffers the guest has chosen. */
  readonly #colours = new Framebuffer();
  readonly #images = new Map<number, Attachment>();
  #encodes = false;

  constructor(
    readonly width: number,
    readonly height: number,
    readonly format: SurfaceFormat,
  ) {
    this.#framebuffer.attach(GL.DEPTH_STENCIL_ATTACHMENT, this.#image(GL.DEPTH24_STENCIL8));
    this.#attachColours();
  }

  /** WebGL cannot switch an image's encoding, so the colours move to one that has the other. */
  framebuffer(encodesSrgb: boolean): Framebuffer {
    if (this.format.isSrgb && encodesSrgb !== this.#encodes) {
      const [source] = flatten(this.#colours, GL.COLOR_ATTACHMENT0);
      this.#encodes = encodesSrgb;
      this.#attachColours();
      copy({ source, target: this.#colours, colour: keepingBits(!encodesSrgb, encodesSrgb) });
    }
    return this.#framebuffer;
  }

  /** As RGBA, from the bottom row up. */
  read(pixels: Bytes): void {
    bindResolved(this.#colours);
    gl.readPixels(0, 0, this.width, this.height, GL.RGBA, GL.UNSIGNED_BYTE, pixels);
  }

  #attachColours(): void {
    const linear = this.format.hasAlpha ? GL.RGBA8 : GL.RGB8;
    const image = this.#image(this.#encodes ? GL.SRGB8_ALPHA8 : linear);
    this.#framebuffer.attach(GL.COLOR_ATTACHMENT0, image);
    this.#colours.attach(GL.COLOR_ATTACHMENT0, image);
  }

  #image(format: number): Attachment {
    if (!this.#images.has(format)) {
      const store = new Renderbuffer();
      store.allocate(this.format.isMultisampled ? SAMPLES : 0, format, this.width, this.height);
      this.#images.set(format, new Attachment(store));
    }
    return this.#images.get(format) as Attachment;
  }

  dispose(): void {
    const stores = [...this.#images.values()].map((image) => image.owner);
    for (const part of [this.#framebuffer, this.#colours, ...stores]) {
      part.dispose();
    }
  }
}
