// Whatever goes wrong ends in a clear message or a working Stop, and the editor keeps its text.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { open } from "./harness.js";

const COMPILE_ERRORS = [
  ["a syntax error", "c", "// é😀\nint main(void) { return 1 +; }", /expected an expression/u, ";"],
  ["a type error", "tinyc", 'int main() {\n  int n = "text";\n}', /needs the type 'int'/u, '"text"'],
  ["an unsupported feature", "c", 'int main(void) {\n  __asm__("nop");\n}', /inline assembly is not supported/u, "__asm__"],
  ["a Fortran mistake", "fortran", "implicit none\nprint *, missing\nend", /missing/u, "missing"],
  ["an MLIR mistake", "mlir", "func.func @main() {\n  return %nothing : i32\n}", /nothing/u, "%nothing"],
];

for (const [what, lang, code, message, marked] of COMPILE_ERRORS) {
  test(`${what} is marked in the editor, listed, and reported by Run`, async (t) => {
    const site = await open(t, { lang, code });
    const problem = site.page.getByRole("list", { name: "Problems" }).getByRole("button").first();
    assert.match(await problem.textContent(), message);
    assert.match(await problem.textContent(), /line 2:/u);
    assert.equal((await site.editor.locator(".cm-lintRange-error").allTextContents()).join(""), marked);
    const { text, status } = await site.run();
    assert.match(text, message);
    assert.equal(status, "Compilation failed");
    await site.stage(await site.page.getByRole("tab").first().textContent());
    assert.match(await problem.textContent(), message);
    assert.equal(await site.source(), code);
  });
}

const RUN_ERRORS = [
  ["an index out of bounds", "fortran", "integer :: a(3), i\ni = 4\na(i) = 1\nend", /main\.f90:3: .*4/u],
  ["a null pointer", "tinyc", 'int *p;\nint main() { puts("before"); return *p; }', /^before\nmain\.tc:2: error: null pointer/u],
  ["endless recursion", "c", "int f(int n) { return f(n + 1) + 1; }\nint main(void) { return f(0); }", /stack overflow/u],
  ["endless output", "tinyc", 'int main() { for (;;) printf("%9d\\n", 1); }', /stopped after 4 MiB of output\n$/u],
  ["endless allocation", "tinyc", "int main() { for (;;) *(char *)malloc(1 << 20) = 1; }", /ran out of memory/u],
  ["endless writing to a file", "tinyc", '#include <stdio.h>\nchar b[1 << 20]; int main() { FILE *f = fopen("f", "w"); for (;;) fwrite(b, 1, sizeof b, f); }', /too much to files/u],
  ["a missing function", "c", "int absent(void);\nint main(void) { return absent(); }", /absent/u],
];

for (const [what, lang, code, message] of RUN_ERRORS) {
  test(`${what} ends in a message`, async (t) => {
    const site = await open(t, { lang, code });
    const { text, status } = await site.run();
    assert.match(text, message);
    assert.match(status, /Exited with status|[Ff]ailed/u);
    assert.equal(await site.source(), code);
  });
}

test("an endless loop shows its output so far, and Stop ends it and keeps its files", async (t) => {
  const write = 'FILE *f = fopen("old", "w"); fputs("stale text", f); fclose(f); f = fopen("old", "w"); fputs("kept", f); fclose(f); rename("old", "log");';
  const code = `#include <stdio.h>\nint main() { ${write} puts("spinning"); for (;;); }`;
  const site = await open(t, { lang: "tinyc", code });
  await site.button("Run").click();
  await site.output.getByText("spinning").waitFor();
  const worker = site.page.workers().at(-1);
  await Promise.all([worker.waitForEvent("close"), site.button("Stop").click()]);
  assert.deepEqual(await site.outcome(), { text: "spinning\n", status: "Stopped" });
  const files = site.page.getByRole("list", { name: "Files written" }).getByRole("listitem");
  const [saved] = await Promise.all([site.page.waitForEvent("download"), files.getByRole("button").click()]);
  assert.deepEqual([saved.suggestedFilename(), await readFile(await saved.path(), "utf8")], ["log", "kept"]);
  assert.equal(await site.source(), code);
  await site.type('int main() { puts("again"); }');
  assert.equal((await site.run()).text, "again\n");
});

const nestedPrograms = (depth) => [
  `int one = 1; int main() { printf("%d", ${"one * (".repeat(depth)}1${")".repeat(depth)}); }`,
  `int one = 1; int main() { ${"if (one) { ".repeat(depth)} printf("1"); ${"}".repeat(depth)} }`,
  `#define F(x) x\nint main() { printf("%d", ${"F(".repeat(depth)}1${")".repeat(depth)}); }`,
];

test("the deepest nesting that is allowed fits the browser's stack, and deeper is refused", async (t) => {
  const site = await open(t, { lang: "tinyc" });
  for (const text of [...nestedPrograms(250), `int zero; int main() { printf("%d", 1${" + zero".repeat(20_000)}); }`]) {
    await site.type(text);
    assert.equal((await site.run()).text, "1");
  }
  for (const text of nestedPrograms(2000)) {
    await site.type(text);
    assert.match((await site.run()).text, /nested more than 256 deep/u);
  }
});

const DEEP = {
  fortran: [
    [99, (depth) => `k = 1\nprint '(i0)', ${"k * (".repeat(depth - 1)}1${")".repeat(depth - 1)}\nend`],
    [195, (depth) => `k = 1\n${"do i = 1, k\nend do\nif (k > 0) then\n".repeat(depth)}print '(i0)', k\n${"end if\n".repeat(depth)}end`],
    [999, (depth) => `k = 0\nprint '(i0)', 1${" + k".repeat(depth)}\nend`],
    [499, (depth) => `integer :: k(2) = 0\nprint '(i0)', maxval(1${" + k".repeat(depth)})\nend`],
    [999, (depth) => `character(0) :: k\nprint '(a)', '1'${" // k".repeat(depth)}\nend`],
  ],
  mlir: [[395, (depth) => `func.func @main() {\n%t = arith.constant 1 : i1\n${"scf.if %t {\n".repeat(depth)}vector.print %t : i1\n${"}\n".repeat(depth)}return\n}`]],
};

for (const [lang, programs] of Object.entries(DEEP)) {
  test(`the deepest ${lang} that is allowed fits the browser's stack, and deeper is refused`, async (t) => {
    const site = await open(t, { lang });
    for (const [depth, program] of programs) {
      await site.type(program(depth));
      // By the second time, the browser has optimised the compiler, whose frames are then larger.
      for (const text of [await site.run(), await site.run()].map((outcome) => outcome.text)) assert.equal(text, "1\n");
      await site.type(program(5 * depth));
      assert.match((await site.run()).text, /more than \d+ (levels deep|operators)/u);
    }
  });
}

test("a compiler that cannot be fetched is reported, and fetched again next time", async (t) => {
  const site = await open(t, { lang: "c" });
  await site.context.route("**/compiler/native.wasm*", (route) => route.abort());
  assert.match(await site.stage("asm"), /could not be loaded/u);
  await site.context.unroute("**/compiler/native.wasm*");
  await site.button("Try again").click();
  await site.page.getByRole("tabpanel").getByText("push").first().waitFor();
});

test("a crash of the compiler is reported, and a new worker takes over", async (t) => {
  const site = await open(t, { lang: "tinyc", code: 'int main() { puts("alive"); }' });
  await site.page.locator("[data-cost]").first().waitFor();
  await site.run();
  // The compiler reads the clock, so this unwinds through it as a panic does.
  await site.page.workers()[0].evaluate(() => {
    performance.now = () => {
      throw new WebAssembly.RuntimeError("unreachable");
    };
  });
  assert.match((await site.run()).text, /The compiler crashed/u);
  assert.equal((await site.run()).text, "alive\n");
});

test("a run-time error marks its line, until the text changes", async (t) => {
  const site = await open(t, { lang: "fortran", code: "integer :: a(3), i ! é😀\ni = 4\n  a(i) = 1\nend" });
  await site.run();
  const mark = site.editor.locator(".cm-lintRange-error");
  await site.page.getByRole("list", { name: "Problems" }).getByText("line 3:3").waitFor();
  assert.equal((await mark.allTextContents()).join(""), "a(i) = 1");
  await site.editor.press("Space");
  await mark.first().waitFor({ state: "detached" });
});

test("text from a PDF is offered plain characters", async (t) => {
  const site = await open(t, { lang: "fortran", code: "print “(I0)”, 50 − 8\nend\n" });
  await site.button("Make it plain").click();
  assert.equal((await site.run()).text, "42\n");
});

test("fixed-form text is offered the switch", async (t) => {
  const site = await open(t, { lang: "fortran", code: "C     OLD STYLE\n      PRINT '(I0)',\n     +  42\n      END\n" });
  await site.button("Switch to fixed form").click();
  assert.equal((await site.run()).text, "42\n");
});
