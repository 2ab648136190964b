// Runs one WASI command. It can reach its input, its output and a folder in memory, and nothing else.

import { WASI, WASIProcExit } from "@bjorn3/browser_wasi_shim";
import { counts, kernelImports } from "./kernels";
import { type Helping, type HostedExports, help } from "./kernels/pool";
import { Suspending, listen, promising, send } from "./platform";
import type { Ending, Launch } from "./program";
import { makeFolder, reportChanges, writtenFiles } from "./wasi/folder";
import { Mailbox } from "./wasi/mailbox";
import { Input, output, tell } from "./wasi/streams";

type Exports = HostedExports & { memory: WebAssembly.Memory; _start: () => unknown };

/** When the program started, moved on by the time that it has spent waiting for typing. */
let start = performance.now();

let onTyping: (line: string) => void;

listen(async (message: Launch | Helping | string) => {
  if (typeof message === "string") onTyping(message);
  else if ("board" in message) await help(message, () => send("ready"));
  else tell({ Ended: await run(message) });
});

async function run({ executable, words, input, files, heap_pages: heapPages = 1 << 16, mailbox }: Launch): Promise<Ending> {
  const [stdin, folder] = [new Input(input), makeFolder(files)];
  const wasi = new WASI(["program", ...words], [], [stdin, output(false), output(true), folder], { debug: false });
  const imports = { ...wasi.wasiImport, ...reportChanges(wasi, folder.dir), fd_read: reader(wasi, stdin, mailbox), args_sizes_get: argumentSizes(wasi) };
  let [exports, status, reason]: [Exports | undefined, number | undefined, string] = [undefined, 0, ""];
  try {
    const module = await WebAssembly.compile(executable);
    const terrace = await kernelImports(module, heapPages, () => instance.exports as Exports);
    const instance = await WebAssembly.instantiate(module, { wasi_snapshot_preview1: imports, terrace });
    exports = instance.exports as Exports;
    wasi.inst = { exports };
    start = performance.now();
    const { _start: main } = exports;
    await (promising?.(main) ?? main)();
  } catch (error) {
    [status, reason] = error instanceof WASIProcExit ? [error.code, ""] : [undefined, `error: ${explain(error)}`];
  }
  const milliseconds = performance.now() - start;
  return { status, reason, milliseconds, memory: exports?.memory.buffer.byteLength ?? 0, files: writtenFiles(folder.dir), kernels: counts.threads > 0 ? counts : undefined };
}

/** `fd_read`, which waits for typing in whichever way this browser allows. */
function reader(wasi: WASI, stdin: Input, mailbox: SharedArrayBuffer | undefined): WebAssembly.ImportValue {
  const read = (descriptor: number, ...rest: number[]): unknown => {
    const proceed = (): unknown => wasi.wasiImport.fd_read?.(descriptor, ...rest);
    if (wasi.fds[descriptor] !== stdin || !stdin.needsTyping) return proceed();
    const pausedAt = performance.now();
    const resume = (typed: Uint8Array): unknown => {
      start += performance.now() - pausedAt;
      stdin.supply(typed);
      return proceed();
    };
    tell(mailbox || Suspending ? "Waits" : "CannotWait");
    if (mailbox) return resume(new Mailbox(mailbox).receive());
    if (!Suspending) return resume(new Uint8Array());
    return new Promise<string>((resolve) => (onTyping = resolve)).then((line) => resume(new TextEncoder().encode(line)));
  };
  return Suspending ? new Suspending(read) : read;
}

/** The shim's own counts characters where it should count bytes. */
function argumentSizes(wasi: WASI): (count: number, size: number) => number {
  return (count, size) => {
    const memory = new DataView(wasi.inst.exports.memory.buffer);
    memory.setUint32(count, wasi.args.length, true);
    memory.setUint32(size, new TextEncoder().encode(`${wasi.args.join("\0")}\0`).length, true);
    return 0;
  };
}

function explain(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  if (/call stack|recursion/u.test(message)) return "stack overflow: the recursion is endless, or too deep for a browser";
  return error instanceof WebAssembly.RuntimeError ? `the program crashed: ${message}` : message;
}
