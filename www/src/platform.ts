// What differs between browsers and node. In a browser, `node` is undefined.

export interface NodePort {
  postMessage(message: unknown): void;
  on(event: "message" | "error", listener: (value: never) => void): void;
}

export interface NodeWorker extends NodePort {
  terminate(): void;
  ref(): void;
  unref(): void;
}

interface Node {
  getBuiltinModule(name: "worker_threads"): { Worker: new (url: URL, options: { execArgv: string[] }) => NodeWorker; parentPort: NodePort };
  getBuiltinModule(name: "fs"): { readFileSync(url: URL): Uint8Array<ArrayBuffer> };
}

const candidate = (globalThis as { process?: Partial<Node> }).process;
export const node: Node | undefined = candidate?.getBuiltinModule ? (candidate as Node) : undefined;

const parent = (): NodePort | undefined => node?.getBuiltinModule("worker_threads").parentPort;

/** In a worker, posts to its owner. */
export function send(message: unknown): void {
  (parent() ?? globalThis).postMessage(message);
}

/** In a worker, hears its owner. */
export function listen(listener: (message: never) => void): void {
  if (node) parent()?.on("message", listener);
  else addEventListener("message", ({ data }) => listener(data as never));
}

/** JavaScript Promise Integration, which lets a program wait for a message. */
export const { Suspending, promising } = WebAssembly as {
  Suspending?: new (call: (...values: number[]) => unknown) => WebAssembly.ImportValue;
  promising?: (call: () => unknown) => () => Promise<unknown>;
};
