// Joins the Workers to the player, wherever the game has come from.

import { Crew } from "./crew.js";
import { Home } from "./home.js";
import { listen } from "./input.js";
import type { Body, Notice, ReadFile } from "./messages.js";
import { Speaker } from "./speaker.js";
import { View } from "./view.js";
import { newMemory } from "./wasm64.js";

/** The runtime is linked to start with this much. */
const RUNTIME_MEMORY = 2n << 30n;

export interface Game {
  title: string;
  /** `src/plan.rs`, as JSON. */
  plan: string;
  runtime: WebAssembly.Module;
  isScripted: boolean;
  /** Without this, the Workers ask `gex serve` for the game's files. */
  readFile?: ReadFile;
}

export const view = new View();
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

export async function load(name: string, options?: RequestInit): Promise<Response> {
  const response = await fetch(name, options);
  if (!response.ok) {
    throw new Error(`${name} could not be loaded: the server answered ${response.status}`);
  }
  return response;
}

export async function play({ title, plan, runtime, isScripted, readFile }: Game): Promise<void> {
  view.setTitle(title);
  home = isScripted ? undefined : await Home.open(title);

  const [memory, saved] = [newMemory(RUNTIME_MEMORY), home?.files ?? new Map()];
  crew = new Crew({ runtime, memory, saved, pageReadsFiles: Boolean(readFile) }, hear, readFile);
  const processors = navigator.hardwareConcurrency;
  crew.command({ kind: "boot", plan, isScripted, savedHome: home?.tree, processors });
  listen(view.canvas, (command) => crew?.command(command));
  document.onvisibilitychange = () => crew?.command({ kind: "save" });
}

export function giveUp({ message }: Error): void {
  hear({ kind: "broken", text: message });
}
