// Everything that the Rust page imports: see web/app/src/glue.rs.

import { Compiler, type Request } from "./compiler";
import { type Event, type Launch, Process } from "./program";
import { site } from "./release";

export { SourceEditor } from "./editor";
export { chooseFiles, onFiles, paint, saveFile } from "./files";
export { copy, onLink, pack, store, storedTime, storeInTab, unpack } from "./keeping";
export { pick } from "./lighting";
export { keepOffline, onProgress } from "./release";
export { ListingViewer } from "./viewer";

const compiler = new Compiler(site);

export const compile = (request: Request): Promise<unknown> => compiler.ask(request);
export const isLoaded = (part: string): boolean => compiler.has(part);
export const stopCompiler = (): void => compiler.stop();
export const startProcess = (launch: Launch, onEvent: (event: Event) => void): Process => new Process(site, launch, onEvent);

export async function arrange(blocks: unknown): Promise<unknown> {
  const worker = new Worker(await site.script("graph.worker.js"), { type: "module" });
  worker.postMessage(blocks);
  return new Promise((resolve, reject) => {
    worker.addEventListener("message", ({ data }) => resolve(data));
    worker.addEventListener("error", reject);
  }).finally(() => worker.terminate());
}

export function onRunShortcut(run: () => void): void {
  const listen = (event: KeyboardEvent): void => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      event.stopPropagation();
      run();
    }
  };
  // Captured, since the editor has its own use for these keys.
  addEventListener("keydown", listen, { capture: true });
}
