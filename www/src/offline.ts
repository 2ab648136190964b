// The service worker. It keeps one whole release, and answers from it when the network cannot.

import type { Release } from "./release";

/** Put at the top of this file by web/assets. */
declare const RELEASE: Release;

// The little of a service worker's scope that is used here; TypeScript's own types for it exclude the DOM's.
interface WorkerEvent {
  request: Request;
  waitUntil(work: Promise<unknown>): void;
  respondWith(response: Promise<Response>): void;
}
declare function addEventListener(type: "install" | "activate" | "fetch", listener: (event: WorkerEvent) => void): void;
declare function skipWaiting(): Promise<void>;
declare const clients: { claim(): Promise<void> };

/** How long a visit waits for a newer page before it takes the kept one. */
const PATIENCE_MILLISECONDS = 3000;

const site = new URL("./", location.href).href;
const prefix = `terrace ${site} `;
const cacheName = prefix + RELEASE["index.html"]?.integrity;
const addresses = new Set(Object.values(RELEASE).map(({ address }) => new URL(address, site).href));

addEventListener("install", (event) => event.waitUntil(keep()));
addEventListener("activate", (event) => event.waitUntil(takeOver()));
addEventListener("fetch", (event) => {
  const { url, mode } = event.request;
  const path = url.replace(/[?#].*/su, "");
  if (mode === "navigate" && [site, `${site}index.html`].includes(path)) event.respondWith(page(event.request));
  else if (addresses.has(url)) event.respondWith(kept(url).then((response) => response ?? fetch(event.request)));
});

/** All or nothing: one file that is missing, or of another release, fails the installation. */
async function keep(): Promise<void> {
  const requests = Object.values(RELEASE).map(({ address, integrity }) => new Request(address, { integrity, cache: "no-cache" }));
  await (await caches.open(cacheName)).addAll(requests);
  await skipWaiting();
}

async function takeOver(): Promise<void> {
  const older = (await caches.keys()).filter((name) => name.startsWith(prefix) && name !== cacheName);
  await Promise.all([...older.map((name) => caches.delete(name)), clients.claim()]);
}

async function page(request: Request): Promise<Response> {
  const fresh = fetch(request);
  const patience = new Promise<undefined>((resolve) => setTimeout(resolve, PATIENCE_MILLISECONDS));
  const response = await Promise.race([fresh.catch(() => undefined), patience]);
  return response && response.status < 400 ? response : ((await kept(site)) ?? fresh);
}

function kept(url: string): Promise<Response | undefined> {
  return caches.match(url, { cacheName, ignoreVary: true });
}
