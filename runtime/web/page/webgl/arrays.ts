// Vertex array objects. WebGL is told of their attributes at a draw, which may shift them all.

import { type Buffer, boundBuffer } from "./buffers.js";
import { type Answer, type Commands, ensure, found, lacks, query } from "./command.js";
import type { Context } from "./context.js";
import { bindVertexArray, gl, LIMITS } from "./device.js";
import { lifeCommands, Named, nameOf } from "./objects.js";

const LONGEST_STRIDE = 255;

/** The bytes in one component. */
const SIZES = new Map([
  [GL.BYTE, 1],
  [GL.UNSIGNED_BYTE, 1],
  [GL.SHORT, 2],
  [GL.UNSIGNED_SHORT, 2],
  [GL.HALF_FLOAT, 2],
  [GL.INT, 4],
  [GL.UNSIGNED_INT, 4],
  [GL.FLOAT, 4],
  [GL.INT_2_10_10_10_REV, 1],
  [GL.UNSIGNED_INT_2_10_10_10_REV, 1],
]);

interface Layout {
  size: number;
  type: number;
  isNormalized: boolean;
  isInteger: boolean;
  stride: number;
  offset: number;
}

class Attribute {
  isEnabled = false;
  divisor = 0;
  buffer: Buffer | undefined;
  layout: Layout = {
    ...{ size: 4, type: GL.FLOAT, stride: 0, offset: 0 },
    ...{ isNormalized: false, isInteger: false },
  };
  /** The vertex that WebGL takes for the first, unless the attribute has changed since. */
  appliedBase: number | undefined;

  apply(index: number, base: number): void {
    const { size, type, isNormalized, isInteger, stride, offset } = this.layout;
    // One with no buffer reads its constant, as it does natively.
    const buffer = this.isEnabled ? this.buffer : undefined;
    this.appliedBase = base;
    if (!buffer) {
      gl.disableVertexAttribArray(index);
      gl.vertexAttribPointer(index, 4, GL.FLOAT, false, 0, 0);
      return;
    }
    const start = offset + base * (stride || size * (SIZES.get(type) as number));
    gl.bindBuffer(GL.ARRAY_BUFFER, buffer.handle(GL.ARRAY_BUFFER));
    if (isInteger) {
      gl.vertexAttribIPointer(index, size, type, stride, start);
    } else {
      gl.vertexAttribPointer(index, size, type, isNormalized, stride, start);
    }
    gl.bindBuffer(GL.ARRAY_BUFFER, null);
    gl.vertexAttribDivisor(index, this.divisor);
    gl.enableVertexAttribArray(index);
  }
}

export class VertexArray extends Named {
  elements: Buffer | undefined;
  readonly #attributes = new Map<number, Attribute>();
  readonly #handle = gl.createVertexArray();
  #appliedIndices: WebGLBuffer | undefined;

  /** The attribute is taken to change. */
  attribute(index: number): Attribute {
    ensure(index >= 0 && index < LIMITS.attributes, GL.INVALID_VALUE);
    const attribute = this.#attributes.get(index) ?? new Attribute();
    this.#attributes.set(index, attribute);
    attribute.appliedBase = undefined;
    return attribute;
  }

  forget(buffer: Buffer | undefined): void {
    this.elements = this.elements === buffer ? undefined : this.elements;
    for (const [index, attribute] of this.#attributes) {
      if (attribute.buffer === buffer) {
        this.attribute(index).buffer = undefined;
      }
    }
  }

  /** Binds it so that vertex 0 is the guest's `base`. */
  bind(base: number, indices?: WebGLBuffer): void {
    bindVertexArray(this.#handle);
    for (const [index, attribute] of this.#attributes) {
      const first = attribute.isEnabled && attribute.divisor === 0 ? base : 0;
      if (attribute.appliedBase !== first) {
        attribute.apply(index, first);
      }
    }
    if (indices && indices !== this.#appliedIndices) {
      this.#appliedIndices = indices;
      gl.bindBuffer(GL.ELEMENT_ARRAY_BUFFER, indices);
    }
  }

  dispose(): void {
    gl.deleteVertexArray(this.#handle);
  }
}

function point(context: Context, index: number, asked: Layout): void {
  const layout = asked.type === GL.HALF_FLOAT_OES ? { ...asked, type: GL.HALF_FLOAT } : asked;
  if (!SIZES.has(layout.type) || layout.size === GL.BGRA) {
    lacks("vertices of doubles or fixed-point numbers, or in BGRA order");
  }
  if (layout.stride > LONGEST_STRIDE) {
    lacks(`vertices that are more than ${LONGEST_STRIDE} bytes apart`);
  }
  const buffer = boundBuffer(context, GL.ARRAY_BUFFER);
  Object.assign(context.array.attribute(index), { layout, buffer });
}

function describe(context: Context, index: number, name: number): Answer {
  const { isEnabled, divisor, buffer, layout } = context.array.attribute(index);
  const answers: Record<number, Answer> = {
    [GL.VERTEX_ATTRIB_ARRAY_BUFFER_BINDING]: nameOf(buffer),
    [GL.VERTEX_ATTRIB_ARRAY_DIVISOR]: divisor,
    [GL.VERTEX_ATTRIB_ARRAY_ENABLED]: isEnabled,
    [GL.VERTEX_ATTRIB_ARRAY_INTEGER]: layout.isInteger,
    [GL.VERTEX_ATTRIB_ARRAY_NORMALIZED]: layout.isNormalized,
    [GL.VERTEX_ATTRIB_ARRAY_SIZE]: layout.size,
    [GL.VERTEX_ATTRIB_ARRAY_STRIDE]: layout.stride,
    [GL.VERTEX_ATTRIB_ARRAY_TYPE]: layout.type,
    [GL.CURRENT_VERTEX_ATTRIB]: gl.getVertexAttrib(index, GL.CURRENT_VERTEX_ATTRIB),
  };
  return found(answers[name], GL.INVALID_ENUM);
}

type Four = [number, number, number, number];

export const arrayCommands: Commands = {
  ...lifeCommands(["VertexArray", "VertexArrays"], VertexArray, (context) => context.arrays),
  BindVertexArray(context, name: number): void {
    context.boundArray = context.arrays.bind(name);
  },
  EnableVertexAttribArray(context, index: number): void {
    context.array.attribute(index).isEnabled = true;
  },
  DisableVertexAttribArray(context, index: number): void {
    context.array.attribute(index).isEnabled = false;
  },
  VertexAttribDivisor(context, index: number, divisor: number): void {
    context.array.attribute(index).divisor = divisor;
  },
  VertexAttribPointer(context, index: number, size: number, ...rest: Four): void {
    const [type, normalizes, stride, offset] = rest;
    const isNormalized = normalizes !== 0;
    point(context, index, { size, type, isNormalized, isInteger: false, stride, offset });
  },
  VertexAttribIPointer(context, index: number, ...[size, type, stride, offset]: Four): void {
    point(context, index, { size, type, isNormalized: false, isInteger: true, stride, offset });
  },
  ...query("GetVertexAttrib", describe),
};
