// What TypeScript's own declarations lack.

declare namespace WebAssembly {
  interface Limits64 {
    address: "i64";
    initial: bigint;
    maximum?: bigint;
  }
}

/** Only Workers have it. */
declare class FileReaderSync {
  readAsArrayBuffer(blob: Blob): ArrayBuffer;
}

interface Window {
  /** Present when a program drives the browser. It takes each notice but frames and sound. */
  gexDriver?: (json: string) => void;
  /** Present when that program wants to profile Workers whose threads have ended. */
  gexKeepsWorkers?: true;
}
