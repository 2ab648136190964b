// The ways of looking at a compilation.

import assert from "node:assert/strict";
import { test } from "node:test";
import { open } from "./harness.js";

const code = `int scale(int n) {
  return n * 1234;
}
int main(int count, char **words) {
  if (count > 1) puts("many");
  printf("%d\\n", scale(count));
}`;
const program = { lang: "tinyc", code };

test("the strip gives each stage's size and time, and the arrow keys move along it", async (t) => {
  const { page, stage, settled } = await open(t, program);
  await stage("wat");
  await stage("asm");
  await page.waitForFunction(() => !document.querySelector('[role="tab"]:not([data-cost])'));
  const lines = (await stage("llvm-ir")).trimEnd().split("\n").length;
  assert.match(await page.getByRole("tab", { name: "llvm-ir" }).getAttribute("data-cost"), new RegExp(`^${lines} ln · [\\d.]+ m?s$`, "u"));
  await page.keyboard.press("ArrowRight");
  await settled("wasmssa");
});

test("an old result never replaces a newer one", async (t) => {
  const site = await open(t, program);
  await site.settled("mlir");
  await site.type(Array.from({ length: 3000 }, (_, n) => `int slow${n}(int n) { return n * ${n}; }`).join(" "));
  await site.page.locator('[aria-busy="true"]').waitFor();
  await site.type("int newest(void) { return 1; }");
  await site.page.getByRole("tabpanel").getByText("@newest").waitFor();
  // Run is answered after everything that was asked before it.
  await site.run();
  assert.match(await site.stage("mlir"), /@newest/u);
});

test("two stages sit side by side, in panes that resize by pointer and by key", async (t) => {
  const { page, button, stage, settled } = await open(t, program);
  await button("Open a second pane").click();
  await stage("wat");
  const width = async () => (await (await settled("mlir")).boundingBox()).width;
  const [handle, before] = [page.getByRole("separator", { name: "Width of the first stage" }), await width()];
  const { x, y } = await handle.boundingBox();
  await page.mouse.move(x + 5, y + 50);
  await page.mouse.down();
  await page.mouse.move(x + 105, y + 50);
  await page.mouse.up();
  const dragged = await width();
  assert.ok(Math.abs(dragged - before - 100) < 15, `${before} became ${dragged}`);
  await handle.press("ArrowLeft");
  assert.ok((await width()) < dragged);
  await button("Close this pane").first().click();
  assert.equal(await page.getByRole("tabpanel").getAttribute("aria-label"), "wat");
});

test("a line and its ops light up together, both ways, in every stage", async (t) => {
  const { page, editor, stage } = await open(t, program);
  const [panel, lit] = [page.getByRole("tabpanel"), ".cm-line.lit"];
  for (const name of await page.getByRole("tab").allTextContents()) {
    await stage(name);
    await editor.getByText("1234").click();
    const op = panel.locator(lit).filter({ hasText: /1234|4d2|mul/iu }).first();
    const text = await op.textContent();
    await editor.getByText('"many"').hover();
    await editor.locator(lit, { hasText: "many" }).waitFor();
    await panel.locator(".cm-line", { hasText: text }).first().hover();
    await editor.locator(lit, { hasText: "1234" }).waitFor();
  }
});

test("picking an op opens the file that it came from", async (t) => {
  const site = await open(t, { lang: "c", code: "int helper(void);\nint main(void) { return helper(); }" });
  await site.addFiles({ "helper.c": "int helper(void) {\n  return 77;\n}" });
  await site.button("main.c").click();
  await site.page.getByRole("tabpanel").getByText("77").last().click();
  await site.editor.locator(".lit", { hasText: "return 77" }).waitFor();
});

test("the runtime's code is hidden until asked for", async (t) => {
  const { page, stage } = await open(t, { lang: "c", code: "int main(void) { return 0; }" });
  assert.doesNotMatch(await stage("wat"), /\(import/u);
  await page.getByRole("checkbox", { name: "Runtime" }).check();
  await page.getByRole("tabpanel").getByText("proc_exit").first().waitFor();
  assert.match(await stage("asm"), /^main:.*^_terrace_\w+:/msu);
  await page.getByRole("checkbox", { name: "Runtime" }).uncheck();
  await page.getByRole("tabpanel").getByText("_terrace_").first().waitFor({ state: "detached" });
});

test("at -O2, each loop's line says what was done to it", async (t) => {
  const { page, choose } = await open(t, { lang: "c", code: "float a[99];\nvoid f(void) {\n  for (int i = 0; i < 99; i++) a[i] += 1;\n}" });
  await choose("Optimisation", "O2");
  assert.match(await page.locator("[data-remark]", { hasText: "for (" }).getAttribute("data-remark"), /vector/u);
  assert.equal(await page.getByRole("list", { name: "Problems" }).getByRole("button").count(), 0);
});

test("each pass that changed something has a diff", async (t) => {
  const { page, button, choose, settled } = await open(t, program);
  await choose("Optimisation", "O2");
  await button("Passes").click();
  const [panel, diffs] = [await settled("Passes"), new Set()];
  const passes = await page.getByRole("list", { name: "Passes" }).getByRole("button", { disabled: false }).all();
  for (const pass of passes) {
    await pass.click();
    await settled("Passes");
    diffs.add(await panel.getByRole("textbox").textContent());
  }
  assert.ok(passes.length > 2 && diffs.size === passes.length);
  await button("mem2reg").first().click();
  await panel.locator(".token-deleted", { hasText: "llvm.alloca" }).first().waitFor();
});

test("each function has a drawn control-flow graph", async (t) => {
  const { page, button, choose, editor } = await open(t, program);
  await button("Graph").click();
  const graph = page.getByRole("group", { name: "Control flow" });
  await graph.locator(".edge.when-true").first().waitFor({ state: "attached" });
  const [entry, next] = await Promise.all([0, 1].map((index) => graph.locator("rect").nth(index).boundingBox()));
  assert.ok(entry.y + entry.height < next.y);
  await choose("Function", "scale");
  await graph.getByText("mul").first().click();
  await editor.locator(".lit", { hasText: "1234" }).waitFor();
});

test("the syntax tree folds", async (t) => {
  const { page, stage } = await open(t, program);
  assert.match(await stage("ast"), /1234/u);
  await page.getByTitle("Fold line", { exact: true }).first().click();
  assert.doesNotMatch(await stage("ast"), /1234/u);
  await page.getByRole("textbox", { name: "Stage text" }).press("Control+Alt+]");
  assert.match(await stage("ast"), /1234/u);
});

test("an op explains itself, to the pointer or to the ? key", async (t) => {
  const { page, settled } = await open(t, program);
  const [op, help] = [(await settled("mlir")).getByText("arith.muli").first(), page.getByRole("tooltip")];
  await page.locator("[data-cost]").first().waitFor();
  await op.hover();
  assert.match(await help.textContent(), /^arith\.muli.*multipl/iu);
  await op.click();
  await page.mouse.move(0, 0);
  await help.waitFor({ state: "detached" });
  await page.keyboard.press("?");
  await help.waitFor();
});

test("the layout shows segments, sections and bytes by function", async (t) => {
  const { button, choose, settled } = await open(t, program);
  await choose("Target", "x86_64-linux");
  await button("Layout").click();
  const panel = await settled("Layout");
  assert.ok((await panel.getByRole("table", { name: "Segments" }).getByRole("row").count()) > 1);
  await panel.getByRole("table", { name: "Sections" }).getByText(".text").waitFor();
  assert.match(await panel.getByRole("row", { name: /^scale /u }).innerText(), /0x[\da-f]+\s+[1-9]\d?\b/u);
});

test("any IR stage can be edited, and compiles on from there", async (t) => {
  const site = await open(t, { lang: "fortran", code: "print '(i0)', 1234\nend" });
  await site.choose("Target", "wasm32-wasi");
  for (const name of ["asr", "mlir", "optimized", "llvm-dialect", "wasmssa", "wasmstack"]) {
    await site.stage(name);
    await site.button("Edit this stage").click();
    await site.button("main.mlir").waitFor();
    assert.equal((await site.run()).text, "1234\n", name);
    await site.button("Go back").click();
  }
  await site.stage("asr");
  await site.button("Edit this stage").click();
  await site.type((await site.source()).replace("1234", "5678"));
  assert.equal((await site.run()).text, "5678\n");
});

test("one set of options serves viewing, running and downloading", async (t) => {
  const site = await open(t, { lang: "fortran", code: "integer :: a(3) = 0, i\ni = 4 + command_argument_count()\nif (a(i) == 99) stop\nend" });
  const facts = async () => [(await site.stage("mlir")).includes("fail_bounds"), /Exited/u.test((await site.run()).status), (await site.download("wasm32-wasi")).length];
  const checked = await facts();
  await site.page.getByRole("checkbox", { name: "Checks" }).uncheck();
  const unchecked = await facts();
  assert.deepEqual([checked.slice(0, 2), unchecked.slice(0, 2)], [[true, true], [false, false]]);
  assert.ok(unchecked[2] < checked[2]);
});
