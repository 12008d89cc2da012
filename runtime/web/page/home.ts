// Keeps the guest's home in the origin's private file system.
//
// A game's folder there holds `index.json`, and each file's bytes under its hash. The index is
// replaced last and in one step, so a tab that is closed at any moment leaves a whole home.

import type { Body, Tree } from "./messages.js";

const VERSION = 1;
const INDEX = "index.json";

function hashesOf(tree: Tree = []): string[] {
  return tree.flatMap(({ item }) => (item !== "directory" && item.file ? [item.file.hash] : []));
}

/** Holds the lock for as long as the page lives. */
function claim(name: string): Promise<boolean> {
  return new Promise((resolve) => {
    // After a reload, the page before may take a moment to let go.
    navigator.locks
      .request(name, { signal: AbortSignal.timeout(3000) }, () => new Promise(() => resolve(true)))
      .catch(() => resolve(false));
  });
}

export class Home {
  /** Contents that have come and are not yet written. They outlive a failed attempt. */
  readonly #unwritten = new Map<string, Body>();
  #queue: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly folder: FileSystemDirectoryHandle,
    /** What was there at the start. The guest reads these files for as long as it runs. */
    readonly tree: Tree | undefined,
    readonly files: Map<string, Blob>,
  ) {}

  static async open(game: string): Promise<Home> {
    const name = `gex-home-${encodeURIComponent(game)}`;
    if (!(await claim(name))) {
      throw new Error("the game is open in another tab, and both would write the same saves");
    }
    const root = await navigator.storage.getDirectory();
    const folder = await root.getDirectoryHandle(name, { create: true });
    const read = async (file: string, create = false): Promise<File> =>
      (await folder.getFileHandle(file, { create })).getFile();

    const text = await (await read(INDEX, true)).text();
    const index: { version: number; tree?: Tree } = text ? JSON.parse(text) : { version: VERSION };
    if (index.version !== VERSION) {
      throw new Error(`the saves are of version ${index.version}, and this gex reads ${VERSION}`);
    }
    const files = hashesOf(index.tree).map(async (hash) => [hash, await read(hash)] as const);
    return new Home(folder, index.tree, new Map(await Promise.all(files)));
  }

  get settled(): Promise<unknown> {
    return this.#queue;
  }

  add(hash: string, bytes: Body): void {
    this.#queue = this.#queue.then(() => this.#unwritten.set(hash, bytes));
  }

  commit(tree: Tree): Promise<void> {
    const committed = this.#queue.then(() => this.#store(tree));
    this.#queue = committed.catch(() => {});
    return committed;
  }

  async #store(tree: Tree): Promise<void> {
    const wanted = new Set(hashesOf(tree));
    for (const [hash, bytes] of this.#unwritten) {
      if (wanted.has(hash) && !this.files.has(hash)) {
        await this.#write(hash, bytes);
      }
      this.#unwritten.delete(hash);
    }
    await this.#write(INDEX, JSON.stringify({ version: VERSION, tree }));
    for (const name of await Array.fromAsync(this.folder.keys())) {
      if (name !== INDEX && !wanted.has(name) && !this.files.has(name)) {
        await this.folder.removeEntry(name);
      }
    }
  }

  async #write(name: string, contents: Body | string): Promise<void> {
    const file = await this.folder.getFileHandle(name, { create: true });
    const stream = await file.createWritable();
    await stream.write(contents);
    await stream.close();
  }
}
