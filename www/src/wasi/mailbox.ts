// Carries a typed line to a blocked worker, in a browser that has shared memory but cannot suspend WebAssembly.

const HEADER_BYTES = 4;
/** The page takes lines of at most 4,000 UTF-16 units. */
const CAPACITY = 16 << 10;

export class Mailbox {
  /** One more than the length of the line, or 0 while there is none. */
  readonly #state: Int32Array;

  constructor(readonly buffer = new SharedArrayBuffer(HEADER_BYTES + CAPACITY)) {
    this.#state = new Int32Array(buffer, 0, 1);
  }

  send(text: string): void {
    const bytes = new TextEncoder().encode(text);
    new Uint8Array(this.buffer, HEADER_BYTES).set(bytes);
    Atomics.store(this.#state, 0, bytes.length + 1);
    Atomics.notify(this.#state, 0);
  }

  receive(): Uint8Array {
    Atomics.wait(this.#state, 0, 0);
    return new Uint8Array(this.buffer, HEADER_BYTES, Atomics.exchange(this.#state, 0, 0) - 1).slice();
  }
}
