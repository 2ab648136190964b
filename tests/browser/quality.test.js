// Accessibility, and what the visitor waits for.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { brotliCompress } from "node:zlib";
import axe from "axe-core";
import { DIST, host, open, site as address } from "./harness.js";

for (const colorScheme of ["light", "dark"]) {
  test(`axe-core finds nothing serious in the ${colorScheme} theme`, async (t) => {
    const code = '#include <stdio.h>\nint main(int n) {\n  FILE *f = fopen("t", "w"); // data\n  if (n) fputs("1 2\\n3 4\\n", f);\n  fclose(f);\n  return 1 / (n - 1);\n}';
    const site = await open(t, { lang: "tinyc", code }, { colorScheme });
    await site.page.evaluate(axe.source);
    const audit = async () => {
      const { violations } = await site.page.evaluate(() => axe.run({ resultTypes: ["violations"] }));
      const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
      assert.deepEqual(serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)), []);
    };
    await site.run();
    await site.button("Open a second pane").click();
    await site.button("Passes").click();
    await site.settled("Passes");
    await site.editor.getByText("fputs").click();
    await site.button("Share").click();
    await audit();
    await site.button("Graph").click();
    await site.page.locator(".block").first().waitFor();
    await site.editor.press("Space");
    await site.button("Drafts").click();
    await audit();
  });
}

test("the keyboard reaches every control, and no editor traps it", async (t) => {
  const site = await open(t, { lang: "c" });
  await site.settled("mlir");
  const reached = new Set();
  for (let presses = 0; presses < 40; presses++) {
    await site.page.keyboard.press("Escape");
    await site.page.keyboard.press("Tab");
    reached.add(await site.page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent));
  }
  const controls = ["Run", "Target", "Download", "Share", "mlir", "Graph", "Examples", "New file", "Source code", "Width of the source", "Edit this stage", "Stage text"];
  assert.deepEqual(controls.filter((name) => !reached.has(name)), []);
});

test("the editor works while the compiler loads, which shows progress", async (t) => {
  const { promise: gate, resolve: release } = Promise.withResolvers();
  host.serve = (file) => (file === "compiler/c.wasm" ? gate : undefined);
  const site = await open(t, { lang: "c" });
  await site.type("int early;");
  const progress = site.page.getByRole("progressbar", { name: "Loading the compiler" });
  assert.ok(Number(await progress.getAttribute("value")) < 100);
  release();
  await site.page.getByRole("tabpanel").getByText("@early").waitFor();
  await progress.waitFor({ state: "detached" });
});

const packedSizes = new Map();

function packedSize(name) {
  if (!packedSizes.has(name)) packedSizes.set(name, readFile(join(DIST, name)).then(promisify(brotliCompress)).then(({ length }) => length));
  return packedSizes.get(name);
}

const packedTotal = async (names) => (await Promise.all([...names].map(packedSize))).reduce((sum, size) => sum + size);

for (const lang of ["c", "fortran", "mlir"]) {
  test(`a first run of ${lang} fetches at most 1.35 MB, under Brotli`, async (t) => {
    const site = await open(t, { lang });
    await site.run();
    const names = new Set(site.requests.filter((url) => url.startsWith(address)).map((url) => url.slice(address.length).split("?")[0] || "index.html"));
    const total = await packedTotal(names);
    t.diagnostic(`${total} bytes of ${[...names].join(" ")}`);
    assert.ok(names.has(`compiler/${lang}.wasm`) && total <= 1_350_000, `${total} bytes`);
  });
}

// The aim is 2.5 MB, which docs/page.md explains is out of reach. This limit keeps it from growing unnoticed.
test("the whole release is at most 3.6 MB, under Brotli", async (t) => {
  const [, release] = (await readFile(join(DIST, "index.html"), "utf8")).match(/id="release">(.*?)<\/script>/u);
  const total = await packedTotal(["index.html", "offline.js", ...Object.keys(JSON.parse(release))]);
  t.diagnostic(`${total} bytes`);
  assert.ok(total <= 3_600_000, `${total} bytes`);
});
