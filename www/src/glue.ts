// Everything that the Rust page imports: see web/app/src/glue.rs.

import { startWorker } from "./release";

export { compile, isLoaded, stopCompilers } from "./compiler";
export { SourceEditor } from "./editor";
export { chooseFiles, onFiles, paint, saveFile } from "./files";
export { copy, onLink, pack, store, storedTime, storeInTab, unpack } from "./keeping";
export { pick } from "./lighting";
export { Process } from "./program";
export { keepOffline, onProgress } from "./release";
export { ListingViewer } from "./viewer";

export async function arrange(blocks: unknown): Promise<unknown> {
  const worker = await startWorker("graph");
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
