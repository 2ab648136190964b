// A worker that answers questions in order.

import { type NodeWorker, node } from "./platform.js";
import type { Message, Question } from "./worker.js";

let assets: string = import.meta.url;

/** Where the package's files are served from, if a bundler has moved this module away from them. */
export function setAssetFolder(url: string | URL): void {
  assets = new URL(String(url).replace(/\/?$/u, "/"), globalThis.location?.href).href;
}

export class Thread {
  #ending: string | undefined;
  readonly #worker: Worker | NodeWorker;
  readonly #waiting: { resolve: (answer: never) => void; reject: (error: Error) => void }[] = [];

  constructor(onOutput?: (text: string, stream: "stdout" | "stderr") => void) {
    const script = new URL("api.worker.js", assets);
    const receive = (message: Message): void => {
      if ("output" in message) onOutput?.(message.output, message.stream);
      else if ("failure" in message) this.end(message.failure);
      else this.#waiting.shift()?.resolve(message.answer as never);
      // An idle compiler must not keep node from exiting.
      if ("unref" in this.#worker && this.#waiting.length === 0) this.#worker.unref();
    };
    const fail = (): void => this.end("the compiler could not be loaded");
    if (node) {
      const worker = new (node.getBuiltinModule("worker_threads").Worker)(script, { execArgv: [] });
      worker.on("message", receive);
      worker.on("error", fail);
      this.#worker = worker;
      return;
    }
    // A worker's own script must come from the page's origin, but what it imports need not.
    const starter = URL.createObjectURL(new Blob([`import ${JSON.stringify(script.href)};`], { type: "text/javascript" }));
    const worker = new Worker(starter, { type: "module" });
    worker.addEventListener("message", ({ data }: MessageEvent<Message>) => receive(data));
    worker.addEventListener("error", fail);
    URL.revokeObjectURL(starter);
    this.#worker = worker;
  }

  get isAlive(): boolean {
    return this.#ending === undefined;
  }

  ask<Answer>(question: Question): Promise<Answer> {
    if (!this.isAlive) return Promise.reject(new Error(this.#ending));
    if ("ref" in this.#worker) this.#worker.ref();
    this.#worker.postMessage(question);
    return new Promise((resolve, reject) => this.#waiting.push({ resolve, reject }));
  }

  end(reason: string): void {
    this.#ending ??= reason;
    this.#worker.terminate();
    for (const { reject } of this.#waiting.splice(0)) reject(new Error(reason));
  }
}
