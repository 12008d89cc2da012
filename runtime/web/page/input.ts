// Turns the player's keyboard and mouse into commands.

import { keyName } from "./keys.js";
import type { Command } from "./messages.js";

const BUTTONS = ["left", "middle", "right"];

/** How far the wheel goes for one notch, in pixels, lines and pages. */
const NOTCH = [100, 3, 1];

function clamp(value: number, limit: number): number {
  return Math.max(-limit, Math.min(limit, Math.trunc(value)));
}

export function listen(canvas: HTMLCanvasElement, give: (command: Command) => void): void {
  const held = new Map<string, Command>();
  const set = (kind: "key" | "button", name: string | undefined, down: boolean): void => {
    if (name === undefined) {
      return;
    }
    give({ kind, name, down });
    if (down) {
      held.set(kind + name, { kind, name, down: false });
    } else {
      held.delete(kind + name);
    }
  };
  // The release of a key that is down now will go to something else.
  canvas.onblur = () => {
    held.forEach(give);
    held.clear();
  };

  canvas.onkeydown = canvas.onkeyup = (event) => {
    const name = keyName(event.code);
    if (name !== undefined) {
      event.preventDefault();
      set("key", name, event.type === "keydown");
    }
  };

  const move = (event: MouseEvent): void => {
    if (document.pointerLockElement === canvas) {
      give({ kind: "moveBy", x: clamp(event.movementX, 32767), y: clamp(event.movementY, 32767) });
      return;
    }
    // The picture keeps its shape, and is centred in the element.
    const box = canvas.getBoundingClientRect();
    const scale = Math.min(box.width / canvas.width, box.height / canvas.height);
    const along = (at: number, start: number, length: number, pixels: number): number =>
      Math.max(0, clamp((at - start - length / 2) / scale + pixels / 2, pixels - 1));
    const x = along(event.clientX, box.left, box.width, canvas.width);
    give({ kind: "moveTo", x, y: along(event.clientY, box.top, box.height, canvas.height) });
  };
  canvas.onmousemove = move;
  canvas.onmousedown = (event) => {
    move(event);
    set("button", BUTTONS[event.button], true);
  };
  addEventListener("mouseup", (event) => set("button", BUTTONS[event.button], false));
  canvas.oncontextmenu = (event) => event.preventDefault();

  let [right, down] = [0, 0];
  canvas.onwheel = (event) => {
    event.preventDefault();
    const notch = NOTCH[event.deltaMode] ?? 1;
    [right, down] = [(right % 1) + event.deltaX / notch, (down % 1) + event.deltaY / notch];
    give({ kind: "wheel", right: clamp(right, 127), down: clamp(down, 127) });
  };
}
