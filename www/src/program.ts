// A program in its own worker, for the page and the package alike.

import { type Site, Thread } from "./thread.js";
import { FolderCopy } from "./wasi/copy.js";
import { Mailbox } from "./wasi/mailbox.js";

// These mirror web/app/src/launch.rs.
export interface Launch {
  executable: Uint8Array<ArrayBuffer>;
  words: string[];
  /** With none, a read waits for typing. */
  input: string | undefined;
  files: NamedBytes[];
  /** How far a memory that the runner makes may grow. */
  heap_pages?: number;
  mailbox?: SharedArrayBuffer;
}

export interface NamedBytes {
  name: string;
  bytes: Uint8Array;
}

interface Writing {
  text: string;
  is_error: boolean;
}

export interface Ending {
  status?: number;
  reason: string;
  milliseconds: number;
  memory: number;
  files: NamedBytes[];
  kernels?: KernelCounts;
}

export interface KernelCounts {
  threads: number;
  on_cpu: number;
  on_gpu: number;
  transfers: number;
}

export type Event = { Wrote: Writing } | "Waits" | "CannotWait" | { Ended: Ending };

/** A write to the file with this number, or the names and sizes of all that have been written. */
export type FileChange = { Stored: { number: number; offset: number; bytes: Uint8Array } } | { Listed: { name: string; number: number; size: number }[] };

/** Output is passed on in batches, so that a flood of small writes does not redraw the page for each. */
const BATCH_MILLISECONDS = 50;

export class Process {
  readonly #thread: Thread<(Event | FileChange)[]>;
  readonly #timer = setInterval(() => this.#flush(), BATCH_MILLISECONDS);
  readonly #mailbox = globalThis.crossOriginIsolated && !("Suspending" in WebAssembly) ? new Mailbox() : undefined;
  readonly #batch: Writing[] = [];
  readonly #folder = new FolderCopy();
  readonly #onEvent: (event: Event) => void;

  constructor(site: Site, launch: Launch, onEvent: (event: Event) => void) {
    this.#onEvent = onEvent;
    const fail = (detail: string): void => this.#hear({ Ended: { reason: `The program could not be started. ${detail}`, milliseconds: 0, memory: 0, files: [] } });
    this.#thread = new Thread(site, "program", (news) => news.forEach((each) => this.#hear(each)), fail);
    this.#thread.post({ ...launch, mailbox: this.#mailbox?.buffer } satisfies Launch);
  }

  answer(text: string): void {
    if (this.#mailbox) this.#mailbox.send(text);
    else this.#thread.post(text);
  }

  /** Gives the files that it had written. */
  stop(): NamedBytes[] {
    this.#thread.end();
    clearInterval(this.#timer);
    this.#flush();
    return this.#folder.files();
  }

  #hear(event: Event | FileChange): void {
    if (typeof event === "string") this.#flush();
    else if ("Ended" in event) this.stop();
    else return "Wrote" in event ? this.#gather(event.Wrote) : this.#folder.apply(event);
    this.#onEvent(event);
  }

  #gather(writing: Writing): void {
    const last = this.#batch.at(-1);
    if (last?.is_error === writing.is_error) last.text += writing.text;
    else this.#batch.push(writing);
  }

  #flush(): void {
    for (const writing of this.#batch.splice(0)) this.#onEvent({ Wrote: writing });
  }
}
