// Fetches the site's files, each checked against the digest that this page was released with: see web/assets.

import type { Site } from "./thread";

export type Release = Record<string, { address: string; integrity: string; size: number }>;

const release: Release = JSON.parse(document.querySelector("#release")?.textContent ?? "{}");
const files = new Map<string, Promise<Blob>>();
const scripts = new Map<string, string>();
const progress = { active: 0, received: 0, expected: 0, percent: undefined as number | undefined };
let progressListener: (percent: number | undefined) => void = () => {};

export function onProgress(listener: (percent: number | undefined) => void): void {
  progressListener = listener;
}

export const site: Site = { read: async (name) => (await file(name)).arrayBuffer(), script };

function file(name: string): Promise<Blob> {
  const fetched = files.get(name) ?? download(name);
  files.set(name, fetched);
  fetched.catch(() => files.delete(name));
  return fetched;
}

async function script(name: string): Promise<string> {
  const blob = await file(name);
  const address = scripts.get(name) ?? URL.createObjectURL(blob.slice(0, blob.size, "text/javascript"));
  scripts.set(name, address);
  return address;
}

export function keepOffline(afterMilliseconds: number): void {
  // Where the browser refuses, the page works as before, while online.
  setTimeout(() => navigator.serviceWorker?.register("offline.js").catch(() => {}), afterMilliseconds);
}

async function download(name: string): Promise<Blob> {
  const entry = release[name];
  if (!entry) throw new Error(`${name} is no part of this release.`);
  advance(1, 0, entry.size);
  const blob = await receive(entry.address)
    .catch(() => Promise.reject(new Error("Check the connection.")))
    .finally(() => advance(-1, 0, 0));
  // Asking for integrity in the first place would hold back every byte until the last, and so hide the progress.
  const address = URL.createObjectURL(blob);
  await fetch(address, { integrity: entry.integrity })
    .catch(() => Promise.reject(new Error("Terrace has been updated since this page was opened. Reload it; your work is kept.")))
    .finally(() => URL.revokeObjectURL(address));
  return blob;
}

async function receive(address: string): Promise<Blob> {
  const response = await fetch(address);
  if (!response.ok) throw new Error(`status ${response.status}`);
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output) {
      advance(0, chunk.length, 0);
      output.enqueue(chunk);
    },
  });
  return new Response(response.body?.pipeThrough(counter)).blob();
}

function advance(active: number, received: number, expected: number): void {
  progress.active += active;
  progress.received = progress.active > 0 ? progress.received + received : 0;
  progress.expected = progress.active > 0 ? progress.expected + expected : 0;
  const percent = progress.active > 0 ? Math.min(100, Math.floor((100 * progress.received) / progress.expected)) : undefined;
  if (percent !== progress.percent) progressListener(percent);
  progress.percent = percent;
}
