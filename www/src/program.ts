// The page's side of a running program.

import type { Ending, Launch, Writing } from "./program.worker";

/** Output is passed on in batches, so that a flood of small writes does not redraw the page for each. */
const BATCH_MILLISECONDS = 50;

type OnOutput = (text: string, isError: boolean) => void;
type OnEnd = (status: number | undefined, reason: string, milliseconds: number) => void;

export class Process {
  readonly #worker = new Worker(new URL("program.worker.js", import.meta.url), { type: "module" });
  readonly #timer = setInterval(() => this.#flush(), BATCH_MILLISECONDS);
  readonly #onOutput: OnOutput;
  readonly #batch: Writing[] = [];

  constructor(executable: Uint8Array, input: string, onOutput: OnOutput, onEnd: OnEnd) {
    this.#onOutput = onOutput;
    const end = ({ status, reason, milliseconds }: Ending): void => {
      this.stop();
      onEnd(status, reason, milliseconds);
    };
    this.#worker.addEventListener("message", ({ data }: MessageEvent<Writing | Ending>) => {
      const last = this.#batch.at(-1);
      if (!("text" in data)) end(data);
      else if (last?.isError === data.isError) last.text += data.text;
      else this.#batch.push(data);
    });
    this.#worker.addEventListener("error", () => end({ reason: "The program could not be started.", milliseconds: 0 }));
    // The bytes are a view of the page's whole memory, which must not be sent along.
    this.#worker.postMessage({ executable: executable.slice(), input } satisfies Launch);
  }

  stop(): void {
    this.#worker.terminate();
    clearInterval(this.#timer);
    this.#flush();
  }

  #flush(): void {
    for (const { text, isError } of this.#batch.splice(0)) this.#onOutput(text, isError);
  }
}
