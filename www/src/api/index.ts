// The npm package: compile, emit and run, in browsers and in node. Work happens in workers, off the caller's thread.

import { Compiler } from "../compiler.js";
import { node } from "../platform.js";
import { Process } from "../program.js";
import type { Site } from "../thread.js";

export type Language = "fortran" | "fortran-fixed" | "c" | "tinyc" | "mlir" | "dialect" | "bril" | "julia" | "wat" | "wasm";
export type Target = "wasm32-wasi" | "x86_64-linux" | "aarch64-linux" | "aarch64-macos" | "x86_64-macos";
export type Stage = "preprocessed" | "ast" | "asr" | "bril" | "bril-text" | "bril-json" | "jl" | "julia" | "mlir" | "wgsl" | "kernels" | "optimized" | "llvm-dialect" | "llvm-ir" | "wasmssa" | "wasmstack" | "wat" | "clif" | "asm";

export interface Source {
  /** Bytes only for the language `wasm`. */
  text: string | Uint8Array;
  /** Leave it out for a file that is only there to be included. */
  language?: Language;
  /** As messages and includes name it. */
  name?: string;
}

export interface Options {
  /** `wasm32-wasi` unless given. */
  target?: Target;
  optimize?: boolean;
  /** Where the independent trips of loops run. Any but `serial` implies `optimize`. */
  kernels?: "serial" | "threads" | "webgpu";
  /** Whether to check bounds, null use and division at run time. By default, only when not optimising. */
  checks?: boolean;
  /** The passes to run first on MLIR, as `mlir-opt` takes them. */
  pipeline?: string;
  /** The MLIR function to run in place of `main`, with the text of each argument. Its results are printed. */
  entry?: { name: string; arguments: string[] };
  /** Those that a lifted module may use, as for `--dir`. */
  folders?: string[];
}

export interface RunOptions extends Omit<Options, "target"> {
  args?: string[];
  stdin?: string;
  /** Ends the program. */
  signal?: AbortSignal;
  onOutput?: (text: string, stream: "stdout" | "stderr") => void;
}

export interface Problem {
  isError: boolean;
  message: string;
  /** As the command line prints it. */
  rendered: string;
  /** `file` is an index into the sources. `from` and `to` are offsets into its text. */
  place: { file: number; line: number; column: number; from: number; to: number } | undefined;
}

export interface RunResult {
  /** Missing if the program did not compile, or did not exit by itself; then `stderr` says why. */
  status: number | undefined;
  stdout: string;
  stderr: string;
  problems: Problem[];
}

const EXTENSIONS: Record<Language, string> = { fortran: "f90", "fortran-fixed": "f", c: "c", tinyc: "tc", mlir: "mlir", dialect: "dialect", bril: "bril", julia: "jl", wat: "wat", wasm: "wasm" };
let assets: string = import.meta.url;

const site: Site = {
  script: async (name) => new URL(name, assets).href,
  async read(name) {
    const url = new URL(name, assets);
    if (node) return new Uint8Array(node.getBuiltinModule("fs").readFileSync(url)).buffer;
    const response = await fetch(url);
    if (!response.ok) throw new Error(`${name}: status ${response.status}`);
    return response.arrayBuffer();
  },
};
const compiler = new Compiler(site);

/** Where the package's files are served from, if a bundler has moved this module away from them. */
export function setAssetFolder(url: string | URL): void {
  assets = new URL(String(url).replace(/\/?$/u, "/"), globalThis.location?.href).href;
}

/** An executable, or with `object` an object file. There are no `bytes` if there is an error among the `problems`. */
export async function compile(sources: Source | Source[], options: Options & { object?: boolean } = {}): Promise<{ bytes: Uint8Array<ArrayBuffer> | undefined; problems: Problem[] }> {
  const { bytes, problems } = await ask([sources].flat(), options, options.object ? "Object" : "Executable");
  return { bytes, problems };
}

/** The text of one stage. `clif` and `asm` need a native `target`. */
export async function emit(stage: Stage, sources: Source | Source[], options: Options = {}): Promise<{ text: string | undefined; problems: Problem[] }> {
  const { text, problems } = await ask([sources].flat(), options, { Stage: stage });
  return { text, problems };
}

/** Compiles to Wasm and runs. The program can reach its input, its output and a folder in memory, and nothing else. */
export async function run(sources: Source | Source[], options: RunOptions = {}): Promise<RunResult> {
  const { args = [], stdin = "", signal, onOutput } = options;
  const { bytes, problems } = await ask([sources].flat(), { ...options, target: "wasm32-wasi" }, "Hosted");
  const result: RunResult = { status: undefined, stdout: "", stderr: "", problems };
  const write = (text: string, stream: "stdout" | "stderr"): void => {
    result[stream] += text;
    onOutput?.(text, stream);
  };
  if (!bytes) {
    write(problems.map(({ rendered }) => `${rendered}\n`).join("\n"), "stderr");
    return result;
  }
  return new Promise((resolve) => {
    const end = (status: number | undefined, reason: string): void => {
      signal?.removeEventListener("abort", stop);
      if (reason) write(`${reason}\n`, "stderr");
      resolve({ ...result, status });
    };
    const process = new Process(site, { executable: bytes, words: args, input: stdin, files: [] }, (event) => {
      if (typeof event === "string") return;
      if ("Wrote" in event) write(event.Wrote.text, event.Wrote.is_error ? "stderr" : "stdout");
      else end(event.Ended.status, event.Ended.reason);
    });
    const stop = (): void => {
      process.stop();
      end(undefined, "error: the program was stopped");
    };
    signal?.addEventListener("abort", stop);
    if (signal?.aborted) stop();
  });
}

/** The fields of web/protocol's `Response` that the package passes on. */
interface Response {
  bytes: Uint8Array<ArrayBuffer> | undefined;
  listing: { text: string } | undefined;
  problems: (Omit<Problem, "isError"> & { is_error: boolean })[];
}

async function ask(sources: Source[], options: Options, goal: string | { Stage: Stage }): Promise<{ bytes: Response["bytes"]; text: string | undefined; problems: Problem[] }> {
  const { target = "wasm32-wasi", kernels = "serial", checks, pipeline = "", entry, folders = [] } = options;
  const optimize = options.optimize || kernels !== "serial";
  const characters = (text: Source["text"]): string => (typeof text === "string" ? text : Array.from(text, (byte) => String.fromCharCode(byte)).join(""));
  const files = sources.map(({ text, language, name }, index) => ({ text: characters(text), language, name: name ?? `main${index || ""}.${language ? EXTENSIONS[language] : "h"}` }));
  const request = { files, target, optimize, checks, kernels, goal, pipeline, entry, folders };
  const { bytes, listing, problems } = (await compiler.ask(request)) as Response;
  return { bytes, text: listing?.text, problems: problems.map(({ is_error, message, rendered, place }) => ({ isError: is_error, message, rendered, place })) };
}
