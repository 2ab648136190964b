// Everything that the Rust page imports: see web/app/src/glue.rs.

export { compile, stopCompilers } from "./compiler";
export { Editor } from "./editor";
export { Process } from "./program";

export function saveFile(name: string, bytes: Uint8Array<ArrayBuffer>): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
  // The browser may still be asking where to save it.
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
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
