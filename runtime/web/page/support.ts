// Whether this browser can run gex, and what to tell the player if it cannot.

const HEADER = [0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
const ONE_FUNCTION = [1, 4, 1, 0x60, 0, 0, 3, 2, 1, 0];

/** For each feature, the sections of a module that is valid only with it. */
const FEATURES: Record<string, number[]> = {
  "64-bit memory": [5, 4, 1, 0x07, 1, 1],
  "multiple memories": [5, 5, 2, 0, 0, 0, 0],
  "tail calls": [...ONE_FUNCTION, 10, 6, 1, 4, 0, 0x12, 0, 0x0b],
  "exception handling": [...ONE_FUNCTION, 10, 8, 1, 6, 0, 0x1f, 0x40, 0, 0x0b, 0x0b],
};

function obstacle(): string | undefined {
  const lacking = Object.entries(FEATURES)
    .filter(([, rest]) => !globalThis.WebAssembly?.validate(new Uint8Array([...HEADER, ...rest])))
    .map(([name]) => name);
  if (lacking.length > 0) {
    return `This browser lacks WebAssembly's ${lacking.join(", ")}. A recent Chrome, Chromium or Edge on a computer has all that the game needs.`;
  }
  if (!crossOriginIsolated) {
    return "The game's threads share memory, which a browser allows only in a cross-origin isolated page. This one is not: open it in a tab of its own, from localhost or over HTTPS, on a server that sends the Cross-Origin-Opener-Policy and Cross-Origin-Embedder-Policy headers.";
  }
  return undefined;
}

export function requireSupport(): void {
  const reason = obstacle();
  if (reason) {
    throw new Error(reason);
  }
}
