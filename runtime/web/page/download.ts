// Reads part of a file, by its hash. It blocks, as the guest's `read` has to.

const TIMEOUT_MS = 30_000;

export function download(
  saved: Map<string, Blob>,
  hash: string,
  offset: number,
  length: number,
): Uint8Array {
  const blob = saved.get(hash)?.slice(offset, offset + length);
  const bytes = blob ? new FileReaderSync().readAsArrayBuffer(blob) : request(hash, offset, length);
  if (bytes.byteLength !== length) {
    throw new Error(`${bytes.byteLength} bytes came, not ${length}`);
  }
  return new Uint8Array(bytes);
}

/** The parts that have been asked for and have not come right. The cache may hold a bad copy. */
const doubtful = new Set<string>();

function request(hash: string, offset: number, length: number): ArrayBuffer {
  const range = `bytes=${offset}-${offset + length - 1}`;
  const request = new XMLHttpRequest();
  request.open("GET", `../files/${hash}`, false);
  request.responseType = "arraybuffer";
  request.timeout = TIMEOUT_MS;
  request.setRequestHeader("Range", range);
  if (doubtful.has(hash + range)) {
    request.setRequestHeader("Cache-Control", "no-cache");
  }
  doubtful.add(hash + range);
  request.send();
  if (request.status !== 206) {
    throw new Error(`the server answered ${request.status} ${request.statusText}`);
  }
  const bytes: ArrayBuffer = request.response;
  if (bytes.byteLength === length) {
    doubtful.delete(hash + range);
  }
  return bytes;
}
