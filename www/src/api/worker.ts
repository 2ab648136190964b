// The worker behind the package: it either holds one part of the compiler, or runs one program.

import { ConsoleStdout, Directory, File, OpenFile, PreopenDirectory, WASI } from "@bjorn3/browser_wasi_shim";
import type { Problem } from "./index.js";
import { node } from "./platform.js";

interface Compile {
  part: string;
  /** The CPU whose runtime is linked in, if any is. */
  cpu: string | undefined;
  request: unknown;
}

interface Run {
  executable: Uint8Array<ArrayBuffer>;
  args: string[];
  stdin: string;
}

export interface Compiled {
  bytes: Uint8Array<ArrayBuffer> | undefined;
  text: string | undefined;
  problems: Problem[];
}

export interface Ran {
  status: number;
}

export type Question = Compile | Run;
export type Message = { answer: Compiled | Ran } | { failure: string } | { output: string; stream: "stdout" | "stderr" };

/** What web/worker exports, and the fields of web/protocol's `Response` that the package passes on. */
interface Part {
  default(options: { module_or_path: Uint8Array }): Promise<unknown>;
  compile(request: unknown, libc: Uint8Array, language: Uint8Array): {
    bytes: Uint8Array<ArrayBuffer> | undefined;
    listing: { text: string } | undefined;
    problems: (Omit<Problem, "isError"> & { is_error: boolean })[];
  };
}

const OUTPUT_LIMIT = 4 << 20;
const port = node?.getBuiltinModule("worker_threads").parentPort;
const send = (message: Message): void => (port ? port.postMessage(message) : postMessage(message));
const assets = new Map<string, Promise<Uint8Array>>();
let queue = Promise.resolve();

function receive(question: Question): void {
  const answer = (): Promise<Compiled | Ran> => ("part" in question ? compile(question) : run(question));
  queue = queue.then(answer).then(
    (result) => send({ answer: result }),
    (error: Error) => send({ failure: /call stack|recursion/u.test(error.message) ? "stack overflow" : error.message }),
  );
}

if (port) port.on("message", receive);
else addEventListener("message", ({ data }: MessageEvent<Question>) => receive(data));

function asset(path: string): Promise<Uint8Array> {
  const url = new URL(path, import.meta.url);
  const load = async (): Promise<Uint8Array> => {
    if (node) return node.getBuiltinModule("fs").readFileSync(url);
    const response = await fetch(url);
    if (!response.ok) throw new Error(`${path} could not be loaded: status ${response.status}`);
    return new Uint8Array(await response.arrayBuffer());
  };
  const bytes = assets.get(path) ?? load();
  assets.set(path, bytes);
  return bytes;
}

async function compile({ part, cpu, request }: Compile): Promise<Compiled> {
  const layer = (name: string): Promise<Uint8Array> | Uint8Array => (cpu ? asset(`runtime/${name}-${cpu}.o`) : new Uint8Array());
  const script: Promise<Part> = import(new URL(`compiler-${part}.js`, import.meta.url).href);
  const [compiler, code, libc, language] = await Promise.all([script, asset(`compiler-${part}_bg.wasm`), layer("libc"), layer("language")]);
  await compiler.default({ module_or_path: code });
  const { bytes, listing, problems } = compiler.compile(request, libc, language);
  return { bytes, text: listing?.text, problems: problems.map(({ is_error, message, rendered, place }) => ({ isError: is_error, message, rendered, place })) };
}

async function run({ executable, args, stdin }: Run): Promise<Ran> {
  let written = 0;
  const stream = (name: "stdout" | "stderr"): ConsoleStdout => {
    const decoder = new TextDecoder();
    return new ConsoleStdout((bytes) => {
      written += bytes.length;
      if (written > OUTPUT_LIMIT) throw new Error(`the program was stopped after ${OUTPUT_LIMIT >> 20} MiB of output`);
      send({ output: decoder.decode(bytes, { stream: true }), stream: name });
    });
  };
  const folder = new PreopenDirectory(".", new Map([["tmp", new Directory(new Map())]]));
  const files = [new OpenFile(new File(new TextEncoder().encode(stdin))), stream("stdout"), stream("stderr"), folder];
  const wasi = new WASI(["program", ...args], [], files, { debug: false });
  const { instance } = await WebAssembly.instantiate(executable, { wasi_snapshot_preview1: wasi.wasiImport });
  return { status: wasi.start(instance as unknown as Parameters<WASI["start"]>[0]) };
}
