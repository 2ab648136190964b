// The folder in memory that is all a program sees of a file system.

import { Directory, File, OpenFile, PreopenDirectory, type WASI } from "@bjorn3/browser_wasi_shim";
import type { NamedBytes } from "../program";
import { lengthened } from "./copy";
import { tellSoon } from "./streams";

const LARGEST_FILE = 128 << 20;
/** The most bytes that files may be given in one run, counting those since deleted. */
const MOST_ALLOCATED = 1 << 30;

/** The page keeps a copy of the files, for when it stops the program. The copy ends at this many bytes or files. */
const [MOST_REPORTED, MOST_LISTED] = [256 << 20, 1000];

/** Each file that has been written to, with its number. */
const written = new WeakMap<File, number>();
let [allocated, reported, numbered] = [0, 0, 0];
let reportNames = (): void => {};

// The shim copies a whole file at each write that lengthens it. This first makes room.
const write = OpenFile.prototype.fd_write;
OpenFile.prototype.fd_write = function (this: OpenFile, bytes: Uint8Array): ReturnType<OpenFile["fd_write"]> {
  const [{ data }, length] = [this.file, Number(this.file_pos) + bytes.length];
  if (!written.has(this.file)) {
    written.set(this.file, numbered++);
    reportNames();
    if (data.length > 0) report(this.file, 0, data);
  }
  if (length > LARGEST_FILE || (length > data.buffer.byteLength && (allocated += length) > MOST_ALLOCATED)) {
    throw new Error("the program was stopped for writing too much to files");
  }
  if (length > data.length) this.file.data = lengthened(data, length);
  report(this.file, Number(this.file_pos), bytes);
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

export function writtenFiles(folder: Directory): NamedBytes[] {
  return writtenEntries(folder).map(([name, file]) => ({ name, bytes: file.data.slice() }));
}

function writtenEntries(folder: Directory, prefix = ""): [string, File][] {
  return [...folder.contents].flatMap(([name, entry]): [string, File][] => {
    if (entry instanceof Directory) return writtenEntries(entry, `${prefix}${name}/`);
    return entry instanceof File && written.has(entry) ? [[prefix + name, entry]] : [];
  });
}

const isCopied = (): boolean => reported < MOST_REPORTED && numbered <= MOST_LISTED;

function report(file: File, offset: number, bytes: Uint8Array): void {
  if (isCopied()) tellSoon({ Stored: { number: written.get(file) ?? 0, offset, bytes: bytes.slice() } });
  reported += bytes.length;
}

/** The calls that may rename, remove or shorten a file, each followed by a report of the names and sizes. */
export function reportChanges({ wasiImport }: WASI, root: Directory): WASI["wasiImport"] {
  reportNames = () => {
    if (!isCopied() || numbered === 0) return;
    tellSoon({ Listed: writtenEntries(root).map(([name, file]) => ({ name, number: written.get(file) ?? 0, size: file.data.length })) });
  };
  const reporting = (name: string) => (...values: unknown[]): unknown => {
    const result = wasiImport[name]?.(...values);
    reportNames();
    return result;
  };
  return Object.fromEntries(["path_open", "path_rename", "path_unlink_file", "fd_filestat_set_size"].map((name) => [name, reporting(name)]));
}
