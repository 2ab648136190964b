// Runs one WASI command. It can reach its input, its output and a folder in memory, and nothing else.

import { ConsoleStdout, Directory, File, OpenFile, PreopenDirectory, WASI } from "@bjorn3/browser_wasi_shim";

export interface Launch {
  executable: Uint8Array<ArrayBuffer>;
  input: string;
}

export interface Writing {
  text: string;
  isError: boolean;
}

export interface Ending {
  /** Missing if the program did not exit by itself; then there is a reason. */
  status?: number;
  reason: string;
  milliseconds: number;
}

const OUTPUT_LIMIT = 4 << 20;
let written = 0;

addEventListener("message", async ({ data }: MessageEvent<Launch>) => postMessage(await run(data)));

async function run({ executable, input }: Launch): Promise<Ending> {
  // A last line with no newline is still a line.
  const lines = input === "" || input.endsWith("\n") ? input : `${input}\n`;
  const stdin = new OpenFile(new File(new TextEncoder().encode(lines)));
  const folder = new PreopenDirectory(".", new Map([["tmp", new Directory(new Map())]]));
  const wasi = new WASI(["program"], [], [stdin, stream(false), stream(true), folder], { debug: false });
  let start = performance.now();
  try {
    const { instance } = await WebAssembly.instantiate(executable, { wasi_snapshot_preview1: wasi.wasiImport });
    start = performance.now();
    const status = wasi.start(instance as unknown as Parameters<WASI["start"]>[0]);
    return { status, reason: "", milliseconds: performance.now() - start };
  } catch (error) {
    return { reason: `error: ${explain(error)}`, milliseconds: performance.now() - start };
  }
}

function stream(isError: boolean): ConsoleStdout {
  const decoder = new TextDecoder();
  return new ConsoleStdout((bytes) => {
    written += bytes.length;
    if (written > OUTPUT_LIMIT) throw new Error(`the program was stopped after ${OUTPUT_LIMIT >> 20} MiB of output`);
    postMessage({ text: decoder.decode(bytes, { stream: true }), isError } satisfies Writing);
  });
}

function explain(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  if (/call stack|recursion/u.test(message)) return "stack overflow: the recursion is endless, or too deep for a browser";
  return error instanceof WebAssembly.RuntimeError ? `the program crashed: ${message}` : message;
}
