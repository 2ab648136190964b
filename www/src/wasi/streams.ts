// A program's standard streams, and the messages that carry its output.

import { ConsoleStdout, wasi } from "@bjorn3/browser_wasi_shim";
import { send } from "../platform";
import type { Event, FileChange } from "../program";

const OUTPUT_LIMIT = 4 << 20;
/** Each write goes to the page at once, until there have been so many; after that, a few each millisecond. */
const BURST = 20_000;
const MESSAGES_PER_MILLISECOND = 2;

const held: (Event | FileChange)[] = [];
let written = 0;
let posted = 0;

/** Passes on what was held back, then the event. */
export function tell(event?: Event): void {
  posted += 1;
  send(event ? [...held.splice(0), event] : held.splice(0));
}

export function tellSoon(news?: Event | FileChange): void {
  if (news) held.push(news);
  if (posted < BURST + MESSAGES_PER_MILLISECOND * performance.now()) tell();
}

export function output(isError: boolean): ConsoleStdout {
  const decoder = new TextDecoder();
  return new ConsoleStdout((bytes) => {
    written += bytes.length;
    if (written > OUTPUT_LIMIT) throw new Error(`the program was stopped after ${OUTPUT_LIMIT >> 20} MiB of output`);
    const [text, last] = [decoder.decode(bytes, { stream: true }), held.at(-1)];
    const continues = typeof last === "object" && "Wrote" in last && last.Wrote.is_error === isError;
    if (continues) last.Wrote.text += text;
    tellSoon(continues ? undefined : { Wrote: { text, is_error: isError } });
  });
}

/** Prepared text and then the end of the file; or with none prepared, what is typed. */
export class Input extends ConsoleStdout {
  #unread: Uint8Array;
  #hasEnded: boolean;

  constructor(prepared: string | undefined) {
    super(() => {});
    this.#hasEnded = prepared !== undefined;
    // A last line with no newline is still a line.
    this.#unread = new TextEncoder().encode(!prepared || prepared.endsWith("\n") ? prepared : `${prepared}\n`);
  }

  get needsTyping(): boolean {
    return !this.#hasEnded && this.#unread.length === 0;
  }

  /** No bytes are the end of the file. */
  supply(bytes: Uint8Array): void {
    [this.#unread, this.#hasEnded] = [bytes, bytes.length === 0];
  }

  override fd_read(size: number): { ret: number; data: Uint8Array } {
    const data = this.#unread.subarray(0, size);
    this.#unread = this.#unread.subarray(size);
    return { ret: wasi.ERRNO_SUCCESS, data };
  }
}
