// A worker, in a browser or in node. Messages to it wait until its script has been fetched.

import { type NodeWorker, node } from "./platform.js";

/** Where the page, or the package, finds its files. */
export interface Site {
  read(name: string): Promise<ArrayBuffer>;
  /** An address for importing a script, or starting a worker from it. */
  script(name: string): Promise<string>;
}

export class Thread<Message> {
  readonly #worker: Promise<Worker | NodeWorker | void>;
  #hasEnded = false;

  constructor(site: Pick<Site, "script">, name: string, onMessage: (message: Message) => void, onFailure: (detail: string) => void) {
    const hear = (message: Message): void => void (this.#hasEnded || onMessage(message));
    const fail = (error: { message?: string }): void => void (this.#hasEnded || onFailure(error.message ?? ""));
    const start = (address: string): Worker | NodeWorker => {
      if (node) {
        const worker = new (node.getBuiltinModule("worker_threads").Worker)(new URL(address), { execArgv: [] });
        worker.on("message", hear);
        worker.on("error", fail);
        return worker;
      }
      // A worker's own script must come from the page's origin, but what it imports need not.
      const starter = URL.createObjectURL(new Blob([`import ${JSON.stringify(address)};`], { type: "text/javascript" }));
      const worker = new Worker(starter, { type: "module", name });
      worker.addEventListener("message", ({ data }) => hear(data));
      worker.addEventListener("error", fail);
      URL.revokeObjectURL(starter);
      return worker;
    };
    this.#worker = site.script(`${name}.worker.js`).then(start).catch(fail);
  }

  post(message: unknown): void {
    void this.#worker.then((worker) => worker?.postMessage(message));
  }

  /** An idle worker does not keep node from exiting. */
  setIdle(isIdle: boolean): void {
    void this.#worker.then((worker) => worker && "ref" in worker && worker[isIdle ? "unref" : "ref"]());
  }

  end(): void {
    this.#hasEnded = true;
    void this.#worker.then((worker) => worker?.terminate());
  }
}
