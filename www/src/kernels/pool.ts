// Runs the chunks of a kernel on this thread and on helpers, each with an instance of the program on the same memory.

import { type Site, Thread } from "../thread";

export interface Helping {
  module: WebAssembly.Module;
  memory: WebAssembly.Memory;
  board: Int32Array;
  stack: number;
}

export type HostedExports = { table: WebAssembly.Table; stack: WebAssembly.Global };

/** The words of the board. `WAITING` counts down the chunks that nobody has taken, and `UNFINISHED` those not done. */
const [TASK, CONTEXT, WAITING, UNFINISHED, CRASHED] = [0, 1, 2, 3, 4];
const MOST_HELPERS = 7;
const STACK_PAGES = 4;
/** How often a thread looks for a change before it sleeps. */
const SPINS = 50_000;

/** Each instance writes the program's static data again, so all must exist before it starts. */
export async function startPool(module: WebAssembly.Module, memory: WebAssembly.Memory): Promise<{ board: Int32Array; threads: number }> {
  const board = new Int32Array(new WebAssembly.Memory({ initial: 1, maximum: 1, shared: true }).buffer);
  const count = globalThis.crossOriginIsolated ? Math.min(navigator.hardwareConcurrency - 1, MOST_HELPERS) : 0;
  const site: Pick<Site, "script"> = { script: async () => import.meta.url };
  const start = (): Promise<unknown> =>
    new Promise((resolve) => {
      const stack = (memory.grow(STACK_PAGES) + STACK_PAGES) << 16;
      new Thread(site, "program", resolve, resolve).post({ module, memory, board, stack } satisfies Helping);
    });
  await Promise.all(Array.from({ length: count }, start));
  return { board, threads: count + 1 };
}

export function runChunks(board: Int32Array, { table }: HostedExports, task: number, context: number, chunks: number): void {
  [board[TASK], board[CONTEXT], board[UNFINISHED]] = [task, context, chunks];
  Atomics.store(board, WAITING, chunks);
  Atomics.notify(board, WAITING);
  work(board, table);
  for (let left; (left = Atomics.load(board, UNFINISHED)) > 0; ) waitWhile(board, UNFINISHED, left);
  if (board[CRASHED]) throw new WebAssembly.RuntimeError("a parallel loop trapped");
}

/** A helper's whole life. A kernel calls no import. */
export async function help({ module, memory, board, stack }: Helping, onReady: () => void): Promise<never> {
  const unused = new Proxy({}, { get: (_, name) => (name === "memory" ? memory : () => 0) });
  const instance = await WebAssembly.instantiate(module, new Proxy({}, { get: () => unused }));
  const exports = instance.exports as HostedExports;
  exports.stack.value = stack;
  onReady();
  for (;;) {
    waitWhile(board, WAITING, 0);
    work(board, exports.table);
  }
}

function work(board: Int32Array, table: WebAssembly.Table): void {
  for (let waiting; (waiting = Atomics.load(board, WAITING)) > 0; ) {
    if (Atomics.compareExchange(board, WAITING, waiting, waiting - 1) !== waiting) continue;
    try {
      table.get(Atomics.load(board, TASK))(board[CONTEXT], waiting - 1);
    } catch {
      board[CRASHED] = 1;
    }
    if (Atomics.sub(board, UNFINISHED, 1) === 1) Atomics.notify(board, UNFINISHED);
  }
}

function waitWhile(board: Int32Array, word: number, value: number): void {
  for (let spin = 0; spin < SPINS; spin++) if (Atomics.load(board, word) !== value) return;
  Atomics.wait(board, word, value);
}
