// The page of `gex serve`.

import { hireAhead } from "./crew.js";
import { giveUp, load, play } from "./play.js";
import { requireSupport } from "./support.js";

async function start(): Promise<void> {
  requireSupport();
  hireAhead();
  const [plan, runtime] = await Promise.all([
    load("plan.json").then((response) => response.text()),
    WebAssembly.compileStreaming(load(import.meta.resolve("./runtime.wasm"))),
  ]);
  const { title, seed }: { title: string; seed: number | null } = JSON.parse(plan);
  await play({ title, plan, runtime, isScripted: seed !== null });
}

start().catch(giveUp);
