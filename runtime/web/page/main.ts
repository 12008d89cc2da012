// The page: loads the plan and the runtime, and joins the Workers to the player.

import { Crew } from "./crew.js";
import { Home } from "./home.js";
import { listen } from "./input.js";
import type { Body, Notice } from "./messages.js";
import { Speaker } from "./speaker.js";
import { obstacle } from "./support.js";
import { View } from "./view.js";
import { newMemory } from "./wasm64.js";

/** The runtime is linked to start with this much. */
const RUNTIME_MEMORY = 2n << 30n;

const view = new View();
let crew: Crew | undefined;
let home: Home | undefined;
let speaker: Speaker | undefined;

function hear(notice: Notice, body: Body = new Uint8Array()): void {
  if (notice.kind !== "frame" && notice.kind !== "sound") {
    window.gexDriver?.(JSON.stringify([notice, body.toBase64()]));
  }
  switch (notice.kind) {
    case "frame":
      view.frame(notice, body);
      break;
    case "sound":
      speaker ??= new Speaker(notice.rate);
      speaker.play(body);
      break;
    case "log":
      view.log(body);
      break;
    case "report":
      view.report(notice.text);
      break;
    case "trouble":
      view.trouble(notice.text);
      break;
    case "fetched":
      view.fetched(notice.bytes);
      break;
    case "content":
      home?.add(notice.hash, body);
      break;
    case "home":
      home?.commit(notice.tree).catch((error) => view.trouble(`The game is not saved: ${error}`));
      break;
    case "ended":
      crew?.dismiss();
      // A player who is told of the end will close the tab.
      Promise.resolve(home?.settled).then(() =>
        view.end("The game has ended", `It ended because ${notice.text}.`, notice.failed),
      );
      break;
    case "broken":
      view.end("The game cannot run", notice.text, true);
      crew?.dismiss();
      break;
  }
}

async function load(name: string): Promise<Response> {
  const response = await fetch(name);
  if (!response.ok) {
    throw new Error(`${name} could not be loaded: the server answered ${response.status}`);
  }
  return response;
}

async function start(): Promise<void> {
  const [plan, runtime] = await Promise.all([
    load("plan.json").then((response) => response.text()),
    WebAssembly.compileStreaming(load(import.meta.resolve("./runtime.wasm"))),
  ]);
  const { title, seed }: { title: string; seed: number | null } = JSON.parse(plan);
  view.setTitle(title);
  home = seed === null ? await Home.open(title) : undefined;

  const memory = newMemory(RUNTIME_MEMORY);
  crew = new Crew({ runtime, memory, saved: home?.files ?? new Map() }, hear);
  const processors = navigator.hardwareConcurrency;
  crew.command({ kind: "boot", plan, savedHome: home?.tree, processors });
  listen(view.canvas, (command) => crew?.command(command));
  document.onvisibilitychange = () => crew?.command({ kind: "save" });
}

const reason = obstacle();
if (reason) {
  hear({ kind: "broken", text: reason });
} else {
  start().catch((error: Error) => hear({ kind: "broken", text: error.message }));
}
