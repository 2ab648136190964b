// Parallel loops in the page: on workers where it is isolated, serially elsewhere, and on WebGPU.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { test } from "node:test";
import { host, open, openTab } from "./harness.js";

const read = (name) => readFileSync(new URL(`../kernels/${name}`, import.meta.url), "utf8");
const ISOLATION = { "Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Embedder-Policy": "require-corp" };

async function runWith(t, level) {
  const site = await open(t, { lang: "fortran" });
  await site.type(read("device.f90"));
  await site.choose("Optimisation", level);
  const { text, status } = await site.run();
  assert.equal(text, read("device.expected"));
  return { site, status };
}

test("kernels run on workers in an isolated page", async (t) => {
  host.headers = ISOLATION;
  const { site, status } = await runWith(t, "parallel");
  assert.match(status, new RegExp(`kernels run: 1\\d\\d on ${Math.min(availableParallelism(), 8)} thread`, "u"));
  assert.match(await site.stage("kernels"), /func\.func/u);
});

test("elsewhere they run on one thread, and a download is a plain WASI command", async (t) => {
  const { site, status } = await runWith(t, "parallel");
  assert.match(status, /kernels run: 1\d\d on 1 thread$/u);
  const imports = WebAssembly.Module.imports(new WebAssembly.Module(await site.download("wasm32-wasi")));
  assert.deepEqual([...new Set(imports.map((entry) => entry.module))], ["wasi_snapshot_preview1"]);
});

test("on WebGPU, arrays stay there between kernels, and doubles stay on the CPU", async (t) => {
  const { site, status } = await runWith(t, "webgpu");
  const [onCpu, onGpu, copies] = /(\d+) on 1 thread, (\d+) on WebGPU with (\d+) copies/u.exec(status).slice(1).map(Number);
  assert.ok(onCpu === 1 && onGpu > 100 && copies < 30, status);
  assert.match(await site.stage("wgsl"), /@compute/u);
  const reopened = await openTab(site.context, site.page.url());
  assert.equal(await reopened.page.getByRole("combobox", { name: "Optimisation" }).inputValue(), "webgpu");
});
