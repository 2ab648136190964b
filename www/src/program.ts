// The page's side of a running program.

import type { Event, Launch, Writing } from "./program.worker";
import { startWorker } from "./release";
import { Mailbox } from "./wasi/mailbox";

/** Output is passed on in batches, so that a flood of small writes does not redraw the page for each. */
const BATCH_MILLISECONDS = 50;

export class Process {
  readonly #worker = startWorker("program");
  readonly #timer = setInterval(() => this.#flush(), BATCH_MILLISECONDS);
  readonly #mailbox = crossOriginIsolated && !("Suspending" in WebAssembly) ? new Mailbox() : undefined;
  readonly #batch: Writing[] = [];
  readonly #onEvent: (event: Event) => void;
  #isStopped = false;

  constructor(launch: Launch, onEvent: (event: Event) => void) {
    this.#onEvent = onEvent;
    const fail = (detail: string): void => this.#hear({ Ended: { reason: `The program could not be started. ${detail}`, milliseconds: 0, memory: 0, files: [] } });
    const begin = (worker: Worker): void => {
      worker.addEventListener("message", ({ data }: MessageEvent<Event>) => this.#hear(data));
      worker.addEventListener("error", () => fail(""));
      worker.postMessage({ ...launch, mailbox: this.#mailbox?.buffer } satisfies Launch);
    };
    this.#worker.then(begin, (error: Error) => fail(error.message));
  }

  answer(text: string): void {
    if (this.#mailbox) this.#mailbox.send(text);
    else void this.#worker.then((worker) => worker.postMessage(text));
  }

  stop(): void {
    this.#isStopped = true;
    this.#worker.then((worker) => worker.terminate()).catch(() => {});
    clearInterval(this.#timer);
    this.#flush();
  }

  #hear(event: Event): void {
    if (this.#isStopped) return;
    if (typeof event === "object" && "Wrote" in event) {
      const last = this.#batch.at(-1);
      if (last?.is_error === event.Wrote.is_error) last.text += event.Wrote.text;
      else this.#batch.push(event.Wrote);
      return;
    }
    if (typeof event === "object") this.stop();
    else this.#flush();
    this.#onEvent(event);
  }

  #flush(): void {
    for (const writing of this.#batch.splice(0)) this.#onEvent({ Wrote: writing });
  }
}
