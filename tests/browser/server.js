// Serves dist/ below a sub-path, with no special headers, and finds browsers to open it in.

import { once } from "node:events";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { delimiter, extname, join, resolve } from "node:path";
import { after } from "node:test";

export const ROOT = resolve(import.meta.dirname, "../..");
export const DIST = join(ROOT, "dist");
export const EXAMPLES = join(ROOT, "examples");
const SUB_PATH = "/some/sub-path/";
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".wasm": "application/wasm", ".svg": "image/svg+xml" };

/** Starts a server that lasts for this file's tests, and gives its origin. */
export async function serve(respond) {
  const server = createServer(respond);
  await once(server.listen(0, "127.0.0.1"), "listening");
  after(() => server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

/** What a test has changed about the host. Each test starts with none. */
export const host = {};

const origin = await serve(async (request, response) => {
  const { pathname } = new URL(request.url, "http://localhost");
  const file = pathname.startsWith(SUB_PATH) ? pathname.slice(SUB_PATH.length) || "index.html" : "(outside the site)";
  if (host.isDown) return void response.destroy();
  const stored = await readFile(join(DIST, file)).catch(() => null);
  const body = (await host.serve?.(file, stored)) ?? stored;
  response.writeHead(body ? 200 : 404, { "Content-Type": TYPES[extname(file)] ?? "application/octet-stream", ...host.headers }).end(body);
});
export const site = origin + SUB_PATH;

/** The first of these programs that is on the `PATH`. */
export function findProgram(...names) {
  return names.flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name))).find(existsSync);
}
