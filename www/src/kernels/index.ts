// What a program with kernels imports from the page: a shared memory, threads and a GPU.

import { Suspending } from "../platform";
import type { KernelCounts } from "../program";
import { tell } from "../wasi/streams";
import { Device } from "./device";
import { type HostedExports, runChunks, startPool } from "./pool";

export const counts: KernelCounts = { threads: 0, on_cpu: 0, on_gpu: 0, transfers: 0 };

type Import = (...values: number[]) => unknown;

const counted = (what: keyof KernelCounts, call: Import): Import => (...values) => ((counts[what] += 1), call(...values));

/** Nothing, for a plain WASI command. */
export async function kernelImports(module: WebAssembly.Module, heapPages: number, exports: () => HostedExports): Promise<WebAssembly.ModuleImports> {
  const [section] = WebAssembly.Module.customSections(module, "terrace.pages");
  if (!section) return {};
  const initial = new DataView(section).getUint32(0, true);
  const memory = new WebAssembly.Memory({ initial, maximum: Math.min(initial + heapPages, 1 << 16), shared: true });
  const wantsDevice = WebAssembly.Module.imports(module).some(({ name }) => name === "device_run");
  const [{ board, threads }, device] = await Promise.all([startPool(module, memory), wantsDevice && Suspending ? Device.open(memory) : undefined]);
  counts.threads = threads;
  if (wantsDevice && !device) tell({ Wrote: { text: "note: this browser has no WebGPU that a program can wait for, so the kernels run on the CPU\n", is_error: true } });
  const waiting = (call: Import): WebAssembly.ImportValue => (device && Suspending ? new Suspending(call) : call);
  return {
    memory,
    run_chunks: counted("on_cpu", (task, context, chunks) => runChunks(board, exports(), task, context, chunks)),
    device_limit: () => device?.limit ?? 0,
    device_send: counted("transfers", (start, bytes) => device?.send(start, bytes)),
    device_run: waiting(counted("on_gpu", (shader, length, given, words) => device?.run(shader, length, given, words))),
    device_receive: waiting(counted("transfers", (start, bytes, into) => device?.receive(start, bytes, into))),
  };
}
