// Gives an ejected site's page and Workers the headers that isolate them, which a static host may
// have no way to send, and finds them when there is no network. `site.ts` fills the cache.

interface FetchEvent extends Event {
  request: Request;
  respondWith(response: Promise<Response>): void;
}

const SCOPE = new URL(".", location.href).href;

function kept(url: string): Promise<Response | undefined> {
  return caches.match(url, { cacheName: `gex-site ${SCOPE}` }).catch(() => undefined);
}

async function contents(response: Response | undefined): Promise<Blob> {
  if (!response?.ok) {
    throw new Error(`the server answered ${response?.status}`);
  }
  return response.blob();
}

/** It names the folder of the code, so a stale copy would hide a new ejection. */
function page(url: string): Promise<Blob> {
  return fetch(url, { cache: "no-cache" })
    .then(contents)
    .catch(() => kept(SCOPE).then(contents));
}

/** Every Worker loads the scripts. Their folder is named by their hash, so they never change. */
const scripts = new Map<string, Promise<Blob>>();

function code(url: string): Promise<Blob> {
  const blob = scripts.get(url) ?? kept(url).then(async (it) => contents(it ?? (await fetch(url))));
  scripts.set(url, blob);
  blob.catch(() => scripts.delete(url));
  return blob;
}

function isolated(blob: Blob): Response {
  const headers = {
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Embedder-Policy": "require-corp",
  };
  return new Response(blob, { headers });
}

addEventListener("fetch", (untyped) => {
  const event = untyped as FetchEvent;
  const { origin, pathname } = new URL(event.request.url);
  const url = origin + pathname;
  if (url === SCOPE || url === `${SCOPE}index.html`) {
    event.respondWith(page(url).then(isolated));
  } else if (url.startsWith(`${SCOPE}code-`)) {
    event.respondWith(code(url).then(isolated));
  }
});
