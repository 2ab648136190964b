// The page's side of the compiler workers: one for each part, started on first need and again after a failure.

import type { Answer, Question } from "./compiler.worker";
import { file, script, startWorker } from "./release";

interface Compiler {
  worker: Promise<Worker>;
  /** By the number of the question. */
  waiting: Map<number, { resolve: (response: unknown) => void; reject: (error: Error) => void }>;
}

const compilers = new Map<string, Compiler>();
let asked = 0;

export function compile(part: string, runtime: string | undefined, request: unknown): Promise<unknown> {
  const [compiler, number] = [compilers.get(part) ?? start(part), asked++];
  const object = (layer: string): Promise<Blob> | undefined => (runtime ? file(`runtime/${layer}-${runtime}.o`) : undefined);
  const needs = [compiler.worker, script(`compiler-${part}.js`), file(`compiler-${part}_bg.wasm`), object("libc"), object("language")] as const;
  Promise.all(needs).then(
    ([worker, bindings, module, libc, language]) => worker.postMessage({ number, bindings, module, libc, language, request } satisfies Question),
    (error: Error) => end(part, compiler, `The compiler could not be loaded. ${error.message}`),
  );
  return new Promise((resolve, reject) => compiler.waiting.set(number, { resolve, reject }));
}

export function isLoaded(part: string): boolean {
  return compilers.has(part);
}

export function stopCompilers(): void {
  for (const [part, compiler] of compilers) {
    if (compiler.waiting.size > 0) end(part, compiler, "The compiler was stopped.");
  }
}

function start(part: string): Compiler {
  const listen = (worker: Worker): Worker => {
    worker.addEventListener("message", ({ data }: MessageEvent<Answer>) => {
      if ("failure" in data) return end(part, compiler, data.failure);
      compiler.waiting.get(data.number)?.resolve(data.response);
      compiler.waiting.delete(data.number);
    });
    worker.addEventListener("error", () => end(part, compiler, "The compiler could not be started."));
    return worker;
  };
  const compiler: Compiler = { worker: startWorker("compiler").then(listen), waiting: new Map() };
  compilers.set(part, compiler);
  return compiler;
}

function end(part: string, compiler: Compiler, reason: string): void {
  if (compilers.get(part) === compiler) compilers.delete(part);
  compiler.worker.then((worker) => worker.terminate()).catch(() => {});
  compiler.waiting.forEach(({ reject }) => reject(new Error(reason)));
}
