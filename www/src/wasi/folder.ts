// The folder in memory that is all a program sees of a file system.

import { Directory, File, OpenFile, PreopenDirectory } from "@bjorn3/browser_wasi_shim";

export interface NamedBytes {
  name: string;
  bytes: Uint8Array;
}

const LARGEST_FILE = 128 << 20;
/** The most bytes that files may be given in one run, counting those since deleted. */
const MOST_ALLOCATED = 1 << 30;

const written = new WeakSet<File>();
let allocated = 0;

// The shim copies a whole file at each write that lengthens it. This first makes room, by doubling.
const write = OpenFile.prototype.fd_write;
OpenFile.prototype.fd_write = function (this: OpenFile, bytes: Uint8Array): ReturnType<OpenFile["fd_write"]> {
  const [{ data }, length] = [this.file, Number(this.file_pos) + bytes.length];
  if (length > data.buffer.byteLength) {
    if (length > LARGEST_FILE || (allocated += length) > MOST_ALLOCATED) throw new Error("the program was stopped for writing too much to files");
    const room = new Uint8Array(Math.min(2 * length, LARGEST_FILE));
    room.set(data);
    this.file.data = room.subarray(0, length);
  } else if (length > data.length) {
    this.file.data = new Uint8Array(data.buffer, 0, length);
  }
  written.add(this.file);
  return write.call(this, bytes);
};

export function makeFolder(files: NamedBytes[]): PreopenDirectory {
  const root = new PreopenDirectory(".", new Map([["tmp", new Directory(new Map())]]));
  for (const { name, bytes } of files) {
    const [parts, file] = [name.split("/"), new File(bytes)];
    let folder = root.dir;
    for (const part of parts.slice(0, -1)) {
      const found = folder.contents.get(part);
      const inner = found instanceof Directory ? found : new Directory(new Map());
      folder.contents.set(part, inner);
      folder = inner;
    }
    folder.contents.set(parts.at(-1) ?? name, file);
  }
  return root;
}

export function writtenFiles(folder: Directory, prefix = ""): NamedBytes[] {
  return [...folder.contents].flatMap(([name, entry]) => {
    if (entry instanceof Directory) return writtenFiles(entry, `${prefix}${name}/`);
    return entry instanceof File && written.has(entry) ? [{ name: prefix + name, bytes: entry.data.slice() }] : [];
  });
}
