// The browser's storage, compression and clipboard, for drafts and share links.

export function store(key: string, json: string): boolean {
  try {
    localStorage.setItem(key, json);
    return true;
  } catch {
    return false;
  }
}

export function storeInTab(key: string, json: string): void {
  try {
    // If the new one does not fit, a reload must not find the old one in place of the draft.
    sessionStorage.removeItem(key);
    sessionStorage.setItem(key, json);
  } catch {
    // Only a draft that cannot be kept is worth a warning.
  }
}

export function storedTime(key: string): number | undefined {
  try {
    return JSON.parse(localStorage.getItem(key) ?? "{}").saved;
  } catch {
    return undefined;
  }
}

/** zlib, then base64url. */
export async function pack(text: string): Promise<string> {
  const packed = await new Response(new Blob([text]).stream().pipeThrough(new CompressionStream("deflate"))).arrayBuffer();
  const base64 = btoa(Array.from(new Uint8Array(packed), (byte) => String.fromCharCode(byte)).join(""));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

export async function unpack(packed: string, limit: number): Promise<string | undefined> {
  const bytes = Uint8Array.from(atob(packed.replaceAll("-", "+").replaceAll("_", "/")), (byte) => byte.charCodeAt(0));
  // Each slice is inflated whole, perhaps a thousandfold, before the limit can be checked.
  const slices = new ReadableStream<BufferSource>({
    start(output) {
      for (let start = 0; start < bytes.length; start += 4096) output.enqueue(bytes.subarray(start, start + 4096));
      output.close();
    },
  });
  const [reader, chunks] = [slices.pipeThrough(new DecompressionStream("deflate")).getReader(), [] as BlobPart[]];
  for (let length = 0; length <= limit; ) {
    const { value } = await reader.read();
    if (!value) return new Blob(chunks).text();
    chunks.push(value);
    length += value.length;
  }
  await reader.cancel();
  return undefined;
}

export async function copy(text: string): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return false;
  }
}

export function onLink(listener: () => void): void {
  addEventListener("hashchange", () => listener());
}
