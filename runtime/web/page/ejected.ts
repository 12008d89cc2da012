// The page of an ejected site.

import { hireAhead } from "./crew.js";
import { giveUp, play, view } from "./play.js";
import { Site } from "./site.js";
import { requireSupport } from "./support.js";

/** Set in the tab's storage while it reloads for the sake of isolation. */
const RELOADING = "gex-reloading";

/** Says whether the page is being loaded again, through the service worker that isolates it. */
async function isolate(): Promise<boolean> {
  const registering = navigator.serviceWorker?.register("service-worker.js").catch(() => undefined);
  const hasReloaded = sessionStorage.getItem(RELOADING) !== null;
  sessionStorage.removeItem(RELOADING);
  const registration = crossOriginIsolated || hasReloaded ? undefined : await registering;
  if (!registration) {
    return false;
  }
  // `ready` would settle for the worker of another site, in a folder above this one.
  const worker = registration.active ?? registration.waiting ?? registration.installing;
  while (worker && worker.state !== "activated" && worker.state !== "redundant") {
    await new Promise((resolve) => worker.addEventListener("statechange", resolve, { once: true }));
  }
  sessionStorage.setItem(RELOADING, "");
  location.reload();
  return true;
}

async function offerTheRest(site: Site): Promise<void> {
  const bytes = (await site.missing()).reduce((sum, [, size]) => sum + size, 0);
  if (bytes === 0) {
    return view.offerDownload("All downloaded");
  }
  view.offerDownload(`Download the rest (${Math.ceil(bytes / 1e6)} MB)`, async () => {
    view.offerDownload("Downloading");
    await site.fetchMissing();
    await offerTheRest(site);
  });
}

/** What comes after the start waits for it, so as not to delay it. */
async function preload(site: Site): Promise<void> {
  const { starting, preloaded } = site.manifest;
  await site.preload(0, starting);
  await view.started;
  await site.preload(starting, preloaded);
  // Offline, the page is already kept.
  await site.keepPage().catch(() => {});
  await offerTheRest(site);
}

async function start(): Promise<void> {
  if (await isolate()) {
    return;
  }
  requireSupport();
  hireAhead();
  const site = await Site.open();
  const { title } = site.manifest;
  view.setTitle(title);
  const starting = Promise.all([
    site.whole(site.manifest.runtime).then((bytes) => WebAssembly.compile(bytes)),
    site.whole(site.manifest.plan).then((bytes) => new TextDecoder().decode(bytes)),
  ]);
  void preload(site);
  const [runtime, plan] = await starting;
  await play({
    title,
    plan,
    runtime,
    isScripted: new URLSearchParams(location.search).has("script"),
    readFile: (hash, offset, into) => site.read(Number(hash), offset, into),
  });
}

start().catch(giveUp);
