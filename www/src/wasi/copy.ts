// The files that a program has written, kept outside its worker, since a worker that is stopped can say no more.

import type { FileChange, NamedBytes } from "../program.js";

/** The same bytes followed by zeros. Room grows by doubling, so that many small writes take linear time. */
export function lengthened(data: Uint8Array, length: number): Uint8Array {
  if (length <= data.buffer.byteLength) return new Uint8Array(data.buffer, 0, length).fill(0, data.length);
  const room = new Uint8Array(Math.max(length, 2 * data.length));
  room.set(data);
  return room.subarray(0, length);
}

export class FolderCopy {
  #files = new Map<number, NamedBytes>();

  apply(change: FileChange): void {
    if ("Listed" in change) {
      const kept = (number: number): Uint8Array => this.#files.get(number)?.bytes ?? new Uint8Array();
      this.#files = new Map(change.Listed.map(({ name, number, size }) => [number, { name, bytes: lengthened(kept(number), size) }]));
      return;
    }
    const { number, offset, bytes } = change.Stored;
    const file = this.#files.get(number);
    if (!file) return;
    file.bytes = lengthened(file.bytes, Math.max(file.bytes.length, offset + bytes.length));
    file.bytes.set(bytes, offset);
  }

  files(): NamedBytes[] {
    return [...this.#files.values()];
  }
}
