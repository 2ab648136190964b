// The main jobs, in Firefox. Playwright drives only its own build of that, so this file uses Puppeteer.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { launch } from "puppeteer-core";
import { EXAMPLES, findProgram, host, site } from "./server.js";

const browser = await launch({ browser: "firefox", executablePath: process.env.FIREFOX ?? findProgram("firefox-esr", "firefox") });
after(() => browser.close());

const example = (name) => readFileSync(join(EXAMPLES, name), "utf8");
const findText = (wanted, source) => [...document.querySelectorAll(wanted)].map((it) => it.textContent).find((it) => new RegExp(source, "u").test(it));

async function open(t, address) {
  const [context, faults] = [await browser.createBrowserContext(), []];
  const page = await context.newPage();
  page.on("pageerror", (fault) => faults.push(fault.message));
  t.after(async () => {
    await context.close();
    delete host.headers;
    assert.deepEqual(faults, []);
  });
  await page.setViewport({ width: 1400, height: 900 });
  await page.goto(address);
  const press = (name) => page.locator(`::-p-xpath(//*[self::button or @role="tab"][normalize-space(text())="${name}"])`).click();
  /** Waits until an element's text matches, and gives that text. */
  async function text(selector, pattern) {
    return (await page.waitForFunction(findText, {}, selector, pattern.source)).jsonValue();
  }
  async function output() {
    await text('[aria-labelledby="output-title"] [role="status"]', /Finished|Exited|ailed/u);
    return text('[aria-labelledby="output-title"] pre', /./u);
  }
  return { page, press, text, output };
}

const withCode = (lang, code) => `${site}#${new URLSearchParams({ lang, code })}`;

for (const [lang, name] of [["fortran", "quadrature.f90"], ["c", "queens.c"], ["mlir", "collatz.mlir"], ["julia", "kernels.jl"]]) {
  test(`${name} runs in Firefox, and shows its assembly`, async (t) => {
    const tab = await open(t, withCode(lang, example(name)));
    await tab.press("Run");
    assert.equal(await tab.output(), example(name.replace(/\..*/u, ".expected")));
    await tab.press("asm");
    await tab.text('[role="tabpanel"]', /push\s+rbp|stp\s+x29/u);
  });
}

test("in Firefox, typing is checked, and survives a reload", async (t) => {
  const tab = await open(t, withCode("fortran", "\nend"));
  await tab.page.locator(".cm-line").click();
  await tab.page.keyboard.type("print *, 1 +");
  await tab.text('[aria-label="Problems"]', /line 1/u);
  await tab.page.keyboard.type(" 41");
  await tab.page.reload();
  await tab.press("Run");
  assert.match(await tab.output(), /^ +42\n$/u);
});

test("in Firefox, a READ waits for typing on an isolated page", async (t) => {
  host.headers = { "Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Embedder-Policy": "require-corp" };
  const tab = await open(t, withCode("fortran", "read *, n\nprint '(i0)', 2 * n\nend"));
  await tab.press("Run");
  await tab.page.waitForSelector('[aria-label="Line for the program"]:focus');
  await tab.page.keyboard.type("21\n");
  assert.equal(await tab.output(), "21\n42\n");
});

test("in Firefox, endless recursion ends in a message, and the deepest nesting compiles", async (t) => {
  const { page } = await open(t, site);
  const run = (language, text) => page.evaluate(async (url, source) => (await import(url)).run(source), `${site}api.js`, { language, text });
  assert.match((await run("c", "int f(int n) { return f(n + 1) + 1; }\nint main(void) { return f(0); }")).stderr, /stack overflow/u);
  assert.equal((await run("fortran", `k = 0\nprint '(i0)', 1${" + k".repeat(999)}\nend`)).stdout, "1\n");
  const nest = `func.func @main() {\n%t = arith.constant 1 : i1\n${"scf.if %t {\n".repeat(395)}vector.print %t : i1\n${"}\n".repeat(395)}return\n}`;
  assert.equal((await run("mlir", nest)).stdout, "1\n");
});
