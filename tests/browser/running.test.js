// What a program is given, and what comes back from it.

import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { host, open, scratch, terrace } from "./harness.js";

test("arguments reach the program, and its streams and status come back apart", async (t) => {
  const code = '#include <stdio.h>\nint main(int n, char **w) { while (*++w) printf("[%s]\\n", *w); fputs("oh", stderr); return n; }';
  const site = await open(t, { lang: "tinyc", code });
  await site.page.getByText("Standard input").click();
  await site.page.getByRole("textbox", { name: "Arguments" }).fill(`éééé "two words"  ''`);
  const { text, status } = await site.run();
  assert.equal(text, "[éééé]\n[two words]\n[]\noh");
  assert.equal(await site.output.locator(".error").textContent(), "oh");
  assert.match(status, /^Exited with status 4 after [\d.]+ m?s$/u);
});

const ADDER = {
  lang: "fortran",
  code: `integer :: status
total = 0
do
  write (*, '(a)', advance='no') 'next: '
  read (*, *, iostat=status) n
  if (status /= 0) exit
  total = total + n
end do
print '(i0)', nint(total)
end`,
};

/** Makes the page and its workers believe that the browser cannot suspend WebAssembly. */
const withoutSuspending = (context) =>
  context.addInitScript(() => {
    const removal = "delete WebAssembly.Suspending; delete WebAssembly.promising;";
    delete WebAssembly.Suspending;
    const { createObjectURL } = URL;
    URL.createObjectURL = (blob) => createObjectURL(blob.type === "text/javascript" ? new Blob([removal, blob], { type: blob.type }) : blob);
  });

async function converse(site) {
  const line = site.page.getByRole("textbox", { name: "Line for the program" });
  await site.button("Run").click();
  for (const number of ["40", "2"]) {
    await line.and(site.page.locator(":focus")).waitFor();
    await site.page.keyboard.type(`${number}\n`);
  }
  await site.button("End input").click();
  assert.equal((await site.outcome()).text, "next: 40\nnext: 2\nnext: 42\n");
}

test("a READ waits for typing, with no special headers", async (t) => converse(await open(t, ADDER)));

test("without JSPI, an isolated page waits too", async (t) => {
  host.headers = { "Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Embedder-Policy": "require-corp" };
  await converse(await open(t, ADDER, { before: withoutSuspending }));
});

test("with neither, the program reads the end of the file, and the page says why", async (t) => {
  const site = await open(t, ADDER, { before: withoutSuspending });
  assert.match((await site.run()).text, /cannot pause a program.*\n0\n$/u);
});

test("several sources, headers and data files can be opened, dropped, named and removed", async (t) => {
  const site = await open(t, { lang: "c" });
  await site.addFiles({
    "start.c": '#include <stdio.h>\r\n#include "twice.h"\r\nint main(void) { printf("%d", twice(fgetc(fopen("byte.bin", "rb")))); }',
    "byte.bin": [200, 0],
    "twice.h": "int twice(int);",
  });
  const dataTransfer = await site.page.evaluateHandle(() => {
    const transfer = new DataTransfer();
    transfer.items.add(new File(["integer function twice(n) bind(c)\ninteger, value :: n\ntwice = 2 * n\nend"], "twice.f90"));
    return transfer;
  });
  await site.editor.dispatchEvent("drop", { dataTransfer });
  await site.button("twice.f90").waitFor();
  assert.equal((await site.run()).text, "400");

  await site.button("Remove this file").click();
  await site.button("New file").click();
  const name = site.page.getByRole("textbox", { name: "File name" });
  await name.fill("other.c");
  await name.press("Enter");
  await site.type("int twice(int n) { return n + oops; }");
  await site.button("start.c").click();
  await site.page.getByRole("list", { name: "Problems" }).getByText("other.c:1:").click();
  await site.editor.locator(".cm-lintRange-error", { hasText: "oops" }).waitFor();
  await site.page.keyboard.insertText("1");
  assert.equal((await site.run()).text, "201");
});

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M/wHwAEBgIApD5fRAAAAABJRU5ErkJggg==";
const WRITER = `#include <stdio.h>
void put(char *name, char *bytes, int length) { FILE *f = fopen(name, "wb"); fwrite(bytes, 1, length, f); fclose(f); }
#define PUT(name, text) put(name, text, sizeof text - 1)
int main() {
  PUT("raw.ppm", "P6\\n# note\\n2 1\\n255\\n\\x0a\\x14\\x1e\\0\\0\\0");
  PUT("plain.pgm", "P2 1 1 10\\n 10\\n");
  PUT("dot.png", "${[...Buffer.from(PNG, "base64")].map((byte) => `\\x${byte.toString(16)}`).join("")}");
  PUT("art.svg", "<svg xmlns='http://www.w3.org/2000/svg' width='30' height='9' onload='top.ran=1'><script>top.ran=1</script></svg>");
  PUT("curve.csv", "t,up,down\\n0,0,9\\n1,1.0D0,5\\n2,4,0\\n");
  PUT("<img src=x onerror=ran=1>", "P6 9 9 255 short");
  printf("%d", !fopen("../outside", "w") + !fopen("/etc/passwd", "r"));
}`;

test("written files are listed, shown and saved, and stay harmless", async (t) => {
  const site = await open(t, { lang: "tinyc", code: WRITER });
  assert.equal((await site.run()).text, "2");
  const list = site.page.getByRole("list", { name: "Files written" });
  const picture = (name) => list.getByRole("img", { name, exact: true });
  for (const [name, width, colour] of [["raw.ppm", "2", [10, 20, 30]], ["plain.pgm", "1", [255, 255, 255]], ["dot.png", "1", [0, 255, 0]]]) {
    const canvas = picture(name).and(list.locator(`[width="${width}"]`));
    assert.deepEqual(await canvas.evaluate((element) => Array.from(element.getContext("2d").getImageData(0, 0, 1, 1).data).slice(0, 3)), colour);
  }
  assert.equal(await picture("art.svg").evaluate((image) => image.decode().then(() => image.naturalWidth)), 30);
  assert.equal(await picture("Plot of curve.csv").locator("polyline").count(), 2);
  assert.equal(await list.locator("figcaption").textContent(), "updown");
  assert.equal((await site.download(undefined, "Save <img src=x onerror=ran=1>")).toString(), "P6 9 9 255 short");
  assert.equal(await list.getByRole("listitem").count(), 6);
  assert.equal(await site.page.evaluate(() => window.ran), undefined);
});

const VISITORS = [
  ["X11; Linux x86_64", "x86_64-linux", /chmod \+x program/u],
  ["Macintosh; Intel Mac OS X 10_15_7", "aarch64-macos", /com\.apple\.quarantine/u],
  ["Windows NT 10.0; Win64; x64", "wasm32-wasi", /wasmtime.*WSL/su],
];

for (const [system, target, commands] of VISITORS) {
  test(`Download gives ${target} to ${system}, with its commands`, async (t) => {
    const site = await open(t, { lang: "c" }, { userAgent: `Mozilla/5.0 (${system})` });
    assert.equal(await site.page.getByRole("combobox", { name: "Target" }).inputValue(), target);
    await site.download();
    assert.match((await site.outcome()).text, commands);
  });
}

test("an object file is the command line's", async (t) => {
  const code = "int twice(int n) { return 2 * n; }";
  const [site, folder] = [await open(t, { lang: "c", code }), await scratch(t)];
  await writeFile(join(folder, "main.c"), code);
  terrace(folder, "build", "-c", "main.c", "--target", "x86_64-linux", "-o", "program.o");
  assert.deepEqual(await site.download("x86_64-linux", "Object"), await readFile(join(folder, "program.o")));
  assert.match((await site.outcome()).text, /cc program\.o/u);
});
