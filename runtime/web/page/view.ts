// What the player sees. All text from the game goes in as text, never as markup.

import type { Body, FrameNotice } from "./messages.js";

/** The log keeps this many of its last characters. */
const LOG_LENGTH = 100_000;

/** A game that draws nothing is taken to have started after this long. */
const LONGEST_START_MS = 15_000;

/** Redrawing takes processor time from a game that is starting, so progress is shown in steps. */
const PROGRESS_EVERY_MS = 300;

function element<T extends HTMLElement = HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

export class View {
  readonly canvas = element<HTMLCanvasElement>("screen");
  readonly #log = element("log");
  readonly #decoder = new TextDecoder();
  #logText = "";
  #isLogStale = false;
  #lastReport = "";
  #fetched = 0;
  #frames = 0;
  #wantsPointer = false;
  #isOver = false;
  readonly #started = Promise.withResolvers<void>();

  constructor() {
    const capture = (): void => void this.canvas.requestPointerLock().catch(() => {});
    this.canvas.onclick = () => this.#wantsPointer && capture();
    this.#onClick("capture", capture);
    this.#onClick("fullscreen", () => element("stage").requestFullscreen());
    this.#onClick("toggle-log", () => this.#showLog(this.#log.hidden === true));
    this.#onClick("restart", () => location.reload());
    this.#onClick("trouble", () => element("trouble").toggleAttribute("hidden", true));

    let steps = 0;
    const progress = setInterval(() => {
      element("bar").style.backgroundPositionX = `${Math.abs((steps++ % 10) - 5) * 20}%`;
      element("fetched").textContent = `${(this.#fetched / 1e6).toFixed(1)} MB loaded`;
      if (this.#frames > 0 || this.#isOver) {
        clearInterval(progress);
      }
    }, PROGRESS_EVERY_MS);
    setTimeout(this.#started.resolve, LONGEST_START_MS);

    let [counted, since] = [0, performance.now()];
    setInterval(() => {
      const rate = ((this.#frames - counted) * 1000) / (performance.now() - since);
      [counted, since] = [this.#frames, performance.now()];
      element("rate").textContent = `${Math.round(rate)} fps`;
    }, 1000);
  }

  #onClick(id: string, action: () => unknown): void {
    element(id).onclick = () => {
      action();
      this.canvas.focus();
    };
  }

  /** Settles at the first frame, or at the end if that comes first. */
  get started(): Promise<void> {
    return this.#started.promise;
  }

  /** Shows the button that fetches the rest of an ejected game. Without an action it is disabled. */
  offerDownload(text: string, action?: () => unknown): void {
    Object.assign(element("download"), { textContent: text, hidden: false, disabled: !action });
    this.#onClick("download", () => action?.());
  }

  setTitle(title: string): void {
    element("title").textContent = title;
    document.title = `${title} · gex`;
  }

  fetched(bytes: number): void {
    this.#fetched += bytes;
  }

  frame({ number, width, height, holdsPointer }: FrameNotice, pixels: Body): void {
    if (this.#frames === 0 && !this.#isOver) {
      element("card").hidden = true;
      this.canvas.focus();
      this.#started.resolve();
    }
    if (this.canvas.width !== width || this.canvas.height !== height) {
      Object.assign(this.canvas, { width, height });
    }
    const image = new ImageData(new Uint8ClampedArray(pixels.buffer), width, height);
    this.canvas.getContext("2d", { alpha: false })?.putImageData(image, 0, 0);
    if (this.#wantsPointer && !holdsPointer) {
      document.exitPointerLock();
    }
    [this.#frames, this.#wantsPointer] = [number, holdsPointer];
    element("frames").textContent = String(number);
  }

  log(bytes: Body): void {
    this.#addToLog(this.#decoder.decode(bytes, { stream: true }));
  }

  report(text: string): void {
    this.#lastReport = text;
    this.#addToLog(`gex: ${text}\n`);
  }

  #addToLog(text: string): void {
    this.#logText = (this.#logText + text).slice(-LOG_LENGTH);
    if (!this.#isLogStale) {
      this.#isLogStale = true;
      setTimeout(() => this.#drawLog(), 100);
    }
  }

  #drawLog(): void {
    const { scrollHeight, scrollTop, clientHeight } = this.#log;
    this.#isLogStale = false;
    this.#log.textContent = this.#logText;
    element("last-line").textContent = this.#logText.trimEnd().split("\n").at(-1) ?? "";
    if (scrollHeight - scrollTop - clientHeight < 8) {
      this.#log.scrollTop = this.#log.scrollHeight;
    }
  }

  #showLog(shown: boolean): void {
    this.#drawLog();
    this.#log.hidden = !shown;
    this.#log.scrollTop = this.#log.scrollHeight;
    element("toggle-log").ariaPressed = String(shown);
  }

  trouble(text: string): void {
    Object.assign(element("trouble"), { textContent: text, hidden: false });
    this.#addToLog(`gex: ${text}\n`);
  }

  /** Only the first reason counts, since one failure brings others. */
  end(heading: string, text: string, failed: boolean): void {
    if (this.#isOver) {
      return;
    }
    this.#isOver = true;
    this.#started.resolve();
    document.exitPointerLock?.();
    element("heading").textContent = heading;
    element("explanation").textContent = text;
    element("report").textContent = failed ? this.#lastReport : "";
    Object.assign(element("card"), { hidden: false, className: failed ? "failed" : "over" });
  }
}
