// Links, choices and reloads never lose or misread the user's text.

import assert from "node:assert/strict";
import { test } from "node:test";
import { open } from "./harness.js";

test("a link preloads its program, and text stays text", async (t) => {
  const code = "print '(a)', '<img src=x onerror=alert(1)> é & 50% + #1'\r\nend";
  const site = await open(t, { lang: "fortran", code });
  assert.equal(await site.source(), code.replace("\r", ""));
  assert.equal((await site.run()).text, "<img src=x onerror=alert(1)> é & 50% + #1\n");
});

test("a link's program may be in its fragment", async (t) => {
  const site = await open(t);
  await site.page.evaluate(() => (location.hash = "lang=tinyc&code=int main() { return 9; }"));
  await site.button("main.tc").waitFor();
  assert.match((await site.run()).status, /status 9/u);
});

test("a link with an unknown language says so, and keeps its code", async (t) => {
  const site = await open(t, { lang: "cobol", code: "STOP RUN." });
  await site.notice.getByText("'cobol', is unknown").waitFor();
  assert.equal(await site.source(), "STOP RUN.");
});

test("typed text survives a change of language, an example and a reload", async (t) => {
  const [site, text] = [await open(t, { lang: "mlir" }), "int main() { return 7; }"];
  await site.type(text);
  await site.choose("Language", "c");
  assert.equal(await site.source(), text);
  await site.choose("Examples", "primes.c");
  assert.match(await site.source(), /Eratosthenes/u);
  await site.button("Go back").click();
  await site.editor.press("ControlOrMeta+Enter");
  assert.match((await site.outcome()).status, /status 7/u);
  await site.page.reload();
  assert.equal(await site.source(), text);
  assert.equal(await site.page.getByRole("combobox", { name: "Language" }).inputValue(), "c");
});

test("the open stage follows typing", async (t) => {
  const site = await open(t, { lang: "c" });
  await site.type("int freshly_typed(void) { return 1; }");
  await site.page.getByRole("tabpanel").getByText("@freshly_typed").waitFor();
});

test("a program reads the standard input, and has files of its own", async (t) => {
  const code = `#include <stdio.h>
int main(void) {
  int a, b;
  FILE *file = fopen("sum.txt", "w+");
  scanf("%d %d", &a, &b), fprintf(file, "%d", a + b), rewind(file), fscanf(file, "%d", &a);
  printf("%d", a);
}`;
  const site = await open(t, { lang: "c", code });
  await site.page.getByText("Standard input").click();
  await site.page.getByRole("textbox", { name: "Standard input" }).fill("20 22");
  assert.equal((await site.run()).text, "42");
});

test("the page fits a phone", async (t) => {
  const site = await open(t, { lang: "c" }, { viewport: { width: 360, height: 740 } });
  await site.run();
  assert.equal(await site.page.evaluate(() => document.documentElement.scrollWidth), 360);
});
