// The embed, on pages of another origin than the site's, and the npm package, installed outside the checkout.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { browser, scratch, terrace } from "./harness.js";
import { host, ROOT, serve, site } from "./server.js";

host.headers = { "Access-Control-Allow-Origin": "*" };
let authorsPage = "";
const author = await serve((request, response) => response.writeHead(200, { "Content-Type": "text/html; charset=utf-8" }).end(authorsPage));

async function open(context, body, attributes = "") {
  authorsPage = `<!doctype html><script type="module" src="${site}embed.js" ${attributes}></script>${body}`;
  const [session, requests] = [await browser.newContext(), []];
  context.after(() => session.close());
  session.on("request", (request) => requests.push(request.url()));
  const page = await session.newPage();
  await page.goto(author);
  return { page, requests, demos: page.locator("terrace-playground") };
}

const MANUAL = await readFile(join(ROOT, "docs/embedding.md"), "utf8");
/** The manual's blocks in one language. */
const manual = (language) => MANUAL.split(`\`\`\`${language}\n`).slice(1).map((rest) => rest.split("```")[0].replaceAll("SITE/", site));

const output = (demo) => demo.getByRole("region", { name: "Output" });

async function run(demo) {
  await demo.getByRole("button", { name: "Run" }).click();
  await demo.getByRole("button", { name: "Run" }).waitFor();
  return output(demo).textContent();
}

test("demos run, show stages, and share a compiler that loads on first use", async (context) => {
  const { requests, demos } = await open(
    context,
    `<terrace-playground lang="fortran" stages="mlir wat" style="--terrace-accent: rgb(1, 2, 3)">
       print '(i0)', 6 * 7
     </terrace-playground>
     <terrace-playground lang="f90" stdin="5">read *, n; print '(a, i0)', '&lt;b>', n</terrace-playground>`,
  );
  const compilers = () => requests.filter((url) => url.endsWith(".wasm"));
  assert.equal(await demos.first().getByRole("button", { name: "Run" }).evaluate((button) => getComputedStyle(button).backgroundColor), "rgb(1, 2, 3)");
  assert.deepEqual(compilers(), []);
  assert.equal(await run(demos.first()), "42\n");
  assert.equal(await run(demos.last()), "<b>5\n");
  await demos.first().getByRole("button", { name: "wat" }).click();
  await output(demos.first()).getByText("(module").waitFor();
  assert.deepEqual(compilers().toSorted(), [`${site}compiler/core_bg.wasm`, `${site}compiler/fortran.wasm`, `${site}compiler/printer.wasm`]);
});

test("hidden lines are compiled and survive editing, and edits reach the playground", async (context) => {
  const { page, demos } = await open(
    context,
    `<terrace-playground lang="c" hidden-prefix="~"><script type="text/plain">
       ~#include <stdio.h>
       ~int main(void) {
       puts("old");
       ~}
     </script></terrace-playground>`,
  );
  const editor = demos.getByRole("textbox");
  assert.equal(await editor.textContent(), 'puts("old");');
  await editor.press("ControlOrMeta+a");
  await page.keyboard.type('puts("new & é");');
  assert.equal(await run(demos), "new & é\n");
  const [playground] = await Promise.all([page.context().waitForEvent("page"), demos.getByRole("link").click()]);
  await playground.getByRole("textbox", { name: "Source code" }).getByText("new & é").waitFor();
});

test("errors, endless loops and misread markup each end in a message", async (context) => {
  const { demos } = await open(
    context,
    `<terrace-playground lang="c">int main(void) { return x; }</terrace-playground>
     <terrace-playground lang="c">int main(void) { for (;;); }</terrace-playground>
     <terrace-playground lang="c">#include <stdio.h></terrace-playground>`,
  );
  assert.match(await run(demos.nth(0)), /error: .*'x'/u);
  await demos.nth(1).getByRole("button", { name: "Run" }).click();
  await demos.nth(1).getByRole("button", { name: "Stop" }).click();
  await output(demos.nth(1)).getByText("the program was stopped").waitFor();
  assert.match(await output(demos.nth(2)).textContent(), /read as HTML/u);
});

test("one attribute upgrades Markdown's and Sphinx's code blocks", async (context) => {
  const { page, demos } = await open(
    context,
    `<pre><code class="language-fortran hljs"><span class="boring">n = 3\n</span>print '(i0)', n</code></pre>
     <div class="highlight-c notranslate"><div class="highlight"><pre><span class="linenos">1</span>int main(void) { return 4; }</pre></div></div>
     <pre><code class="language-python">pass</code></pre>`,
    "data-terrace-upgrade",
  );
  assert.equal(await demos.first().getByRole("textbox").textContent(), "print '(i0)', n");
  assert.deepEqual([await run(demos.first()), await run(demos.last())], ["3\n", "Exit status 4"]);
  assert.equal(await page.locator("code").textContent(), "pass");
});

test("the manual's element, script and iframe run", async (context) => {
  const [element, upgrade, frame] = manual("html");
  const { page, demos } = await open(context, "");
  for (const [html, demo, printed] of [
    [element, demos, /385/u],
    [`${upgrade}<pre><code class="language-fortran">print *, 7</code></pre>`, demos, /7/u],
    [frame, page.frameLocator("iframe").locator("terrace-playground"), /42/u],
  ]) {
    authorsPage = html;
    await page.reload();
    assert.match(await run(demo), printed);
  }
});

test("the packed package has types, and works in node and in a browser", async (context) => {
  const folder = await scratch(context);
  const inFolder = (tool, ...words) => execFileSync(tool, words, { cwd: folder, encoding: "utf8" });
  await writeFile(join(folder, "package.json"), '{ "type": "module" }');
  inFolder("npm", "install", "--offline", "--no-audit", inFolder("npm", "pack", "--silent", join(ROOT, "dist")).trim());
  const text = '#include "n.h"\nint main(int count, char **words) { return N + count; }';
  const uses = `
    const sources = [{ name: "main.c", language: "c" as const, text: ${JSON.stringify(text)} }, { name: "n.h", text: "#define N 40" }];
    const { bytes } = await compile(sources, { target: "aarch64-linux" });
    const { problems } = await emit("ast", { language: "fortran", text: "x = (" });
    const endless = await run({ language: "c", text: "int main(void) { for (;;); }" }, { signal: AbortSignal.timeout(300) });
    console.log(JSON.stringify([(await run(sources, { args: ["a"] })).status, problems[0]?.place?.line, endless.stderr, [...bytes ?? []]]));`;
  await writeFile(join(folder, "use.ts"), `import { compile, emit, run } from "terrace-compiler";${uses}`);
  inFolder(join(ROOT, "node_modules/.bin/tsc"), "--strict", "--module", "nodenext", "--target", "es2022", "use.ts");
  const [status, line, stopped, bytes] = JSON.parse(inFolder("node", "use.js"));
  assert.deepEqual([status, line, stopped], [42, 1, "error: the program was stopped\n"]);

  await writeFile(join(folder, "manual.js"), `${manual("js")[0]}console.log(status, text.includes("ret i32 42"), bytes.length > 0, problems);`);
  assert.equal(inFolder("node", "manual.js"), "42 true true []\n");

  await Promise.all([writeFile(join(folder, "main.c"), text), writeFile(join(folder, "n.h"), "#define N 40")]);
  terrace(folder, "build", "main.c", "--target", "aarch64-linux");
  assert.ok(Buffer.from(bytes).equals(await readFile(join(folder, "main"))));

  const { page } = await open(context, "");
  const result = await page.evaluate(async (url) => (await import(url)).run({ language: "fortran", text: "stop 3" }), `${site}api.js`);
  assert.deepEqual([result.status, result.stderr], [3, "STOP 3\n"]);
});
