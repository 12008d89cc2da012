// A Worker: either one thread of the runtime's, or the desk, which takes the page's commands.

import type { Command, Start } from "./messages.js";
import { Runtime, tell } from "./runtime.js";

const FLUSH_EVERY_MS = 8;
const SAVE_EVERY_MS = 1000;

// A crash report lists this many frames at most.
Object.assign(Error, { stackTraceLimit: 32 });

let name = "desk";

// Only here is the stack known. The main thread would get the message alone.
self.addEventListener("error", (event) => {
  event.preventDefault();
  const text = `the Worker "${name}" failed: ${event.error?.stack ?? event.message}`;
  tell({ kind: "notice", notice: { kind: "broken", text }, body: new Uint8Array() });
});

self.onmessage = ({ data: { shared, launch } }: MessageEvent<Start>): void => {
  name = launch?.name ?? name;
  const runtime = new Runtime(shared);
  if (launch) {
    runtime.work(launch);
    Promise.resolve(runtime.sequel).then(() => tell({ kind: "done" }), reportError);
    return;
  }
  self.onmessage = ({ data }: MessageEvent<Command>): void => runtime.command(data);
  setInterval(() => runtime.command({ kind: "flush" }), FLUSH_EVERY_MS);
  setInterval(() => runtime.command({ kind: "save" }), SAVE_EVERY_MS);
};
