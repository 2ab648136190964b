// Files on their way into and out of the page.

const picker = Object.assign(document.createElement("input"), { type: "file", multiple: true });

export function chooseFiles(): void {
  picker.value = "";
  picker.click();
}

export function onFiles(limit: number, listener: (files: { name: string; bytes?: Uint8Array }[]) => void): void {
  const read = async (file: File): Promise<{ name: string; bytes?: Uint8Array }> => {
    // A dropped folder cannot be read.
    const buffer = file.size > limit ? undefined : await file.arrayBuffer().catch(() => undefined);
    return { name: file.name, bytes: buffer && new Uint8Array(buffer) };
  };
  const take = async (files: FileList | null | undefined): Promise<void> => listener(await Promise.all(Array.from(files ?? [], read)));
  const onDrag = (event: DragEvent): void => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    event.stopPropagation();
    document.body.classList.toggle("dropping", event.type === "dragover");
    if (event.type === "drop") void take(event.dataTransfer.files);
  };
  picker.addEventListener("change", () => take(picker.files));
  // Captured, since the editor would insert a dropped file's text.
  for (const type of ["dragover", "dragleave", "drop"] as const) addEventListener(type, onDrag, { capture: true });
}

export function saveFile(name: string, bytes: Uint8Array<ArrayBuffer>): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
  // The browser may still be asking where to save it.
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export async function paint(canvas: HTMLCanvasElement, bytes: Uint8Array<ArrayBuffer>, width: number | undefined): Promise<void> {
  const source = width === undefined ? new Blob([bytes], { type: "image/png" }) : new ImageData(new Uint8ClampedArray(bytes.buffer), width);
  // A damaged picture can still be saved.
  const picture = await createImageBitmap(source).catch(() => undefined);
  canvas.hidden = !picture;
  if (!picture) return;
  [canvas.width, canvas.height] = [picture.width, picture.height];
  canvas.getContext("2d")?.drawImage(picture, 0, 0);
}
