// The page's side of the compiler workers: one for each part, started on first need and again after a failure.

import type { Answer, Question } from "./compiler.worker";

interface Compiler {
  worker: Worker;
  /** In the order asked, which is the order answered. */
  waiting: { resolve: (response: unknown) => void; reject: (error: Error) => void }[];
}

const compilers = new Map<string, Compiler>();

export function compile(part: string, runtime: string | undefined, request: unknown): Promise<unknown> {
  const { worker, waiting } = compilers.get(part) ?? start(part);
  worker.postMessage({ part, runtime, request } satisfies Question);
  return new Promise((resolve, reject) => waiting.push({ resolve, reject }));
}

export function stopCompilers(): void {
  for (const [part, { waiting }] of compilers) {
    if (waiting.length > 0) end(part, "The compiler was stopped.");
  }
}

function start(part: string): Compiler {
  const worker = new Worker(new URL("compiler.worker.js", import.meta.url), { type: "module" });
  const compiler: Compiler = { worker, waiting: [] };
  worker.addEventListener("message", ({ data }: MessageEvent<Answer>) => {
    if ("failure" in data) end(part, data.failure);
    else compiler.waiting.shift()?.resolve(data.response);
  });
  worker.addEventListener("error", () => end(part, "The compiler could not be loaded. Check the connection."));
  compilers.set(part, compiler);
  return compiler;
}

function end(part: string, reason: string): void {
  const compiler = compilers.get(part);
  compilers.delete(part);
  compiler?.worker.terminate();
  compiler?.waiting.forEach(({ reject }) => reject(new Error(reason)));
}
