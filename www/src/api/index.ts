// The npm package: compile, emit and run, in browsers and in node. Work happens in workers, off the caller's thread.

import { Thread } from "./thread.js";
import type { Compiled, Ran } from "./worker.js";

export { setAssetFolder } from "./thread.js";

export type Language = "fortran" | "fortran-fixed" | "c" | "tinyc" | "mlir";
export type Target = "wasm32-wasi" | "x86_64-linux" | "aarch64-linux" | "aarch64-macos" | "x86_64-macos";
export type Stage = "preprocessed" | "ast" | "asr" | "mlir" | "optimized" | "llvm-dialect" | "llvm-ir" | "wasmssa" | "wasmstack" | "wat" | "clif" | "asm";

export interface Source {
  text: string;
  /** Leave it out for a file that is only there to be included. */
  language?: Language;
  /** As messages and includes name it. */
  name?: string;
}

export interface Options {
  /** `wasm32-wasi` unless given. */
  target?: Target;
  optimize?: boolean;
  /** Whether to check bounds, null use and division at run time. By default, only when not optimising. */
  checks?: boolean;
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

const EXTENSIONS: Record<Language, string> = { fortran: "f90", "fortran-fixed": "f", c: "c", tinyc: "tc", mlir: "mlir" };
/** One for each part of the compiler, shared by all callers. */
const compilers = new Map<string, Thread>();

/** An executable, or with `object` an object file. There are no `bytes` if there is an error among the `problems`. */
export async function compile(sources: Source | Source[], options: Options & { object?: boolean } = {}): Promise<{ bytes: Uint8Array<ArrayBuffer> | undefined; problems: Problem[] }> {
  const { bytes, problems } = await ask([sources].flat(), options, options.object ? "Object" : "Executable", true);
  return { bytes, problems };
}

/** The text of one stage. `clif` and `asm` need a native `target`. */
export async function emit(stage: Stage, sources: Source | Source[], options: Options = {}): Promise<{ text: string | undefined; problems: Problem[] }> {
  const { text, problems } = await ask([sources].flat(), options, { Stage: stage }, /^(wasm|wat|clif|asm)/u.test(stage));
  return { text, problems };
}

/** Compiles to Wasm and runs. The program can reach its input, its output and a folder in memory, and nothing else. */
export async function run(sources: Source | Source[], options: RunOptions = {}): Promise<RunResult> {
  const { args = [], stdin = "", signal, onOutput } = options;
  const { bytes, problems } = await compile(sources, { optimize: options.optimize, checks: options.checks });
  const result: RunResult = { status: undefined, stdout: "", stderr: "", problems };
  const write = (text: string, stream: "stdout" | "stderr"): void => {
    result[stream] += text;
    onOutput?.(text, stream);
  };
  if (!bytes) {
    write(problems.map(({ rendered }) => `${rendered}\n`).join("\n"), "stderr");
    return result;
  }
  const thread = new Thread(write);
  const stop = (): void => thread.end("the program was stopped");
  signal?.addEventListener("abort", stop);
  if (signal?.aborted) stop();
  try {
    result.status = (await thread.ask<Ran>({ executable: bytes, args, stdin })).status;
  } catch (error) {
    write(`error: ${(error as Error).message}\n`, "stderr");
  }
  signal?.removeEventListener("abort", stop);
  stop();
  return result;
}

async function ask(sources: Source[], options: Options, goal: unknown, reachesBackEnd: boolean): Promise<Compiled> {
  const { target = "wasm32-wasi", optimize = false, checks } = options;
  const files = sources.map(({ text, language, name }, index) => ({ text, language, name: name ?? `main${index || ""}.${language ? EXTENSIONS[language] : "h"}` }));
  const isFortran = files.some(({ text, language }) => language?.startsWith("fortran") || (language === "mlir" && text.includes("asr.")));
  const part = reachesBackEnd && target !== "wasm32-wasi" ? "native" : isFortran ? "fortran" : "c";
  const compiler = compilers.get(part)?.isAlive ? compilers.get(part) : undefined;
  const thread = compiler ?? new Thread();
  compilers.set(part, thread);
  return thread.ask({ part, cpu: reachesBackEnd ? target.split("-")[0] : undefined, request: { files, target, optimize, checks, goal } });
}
