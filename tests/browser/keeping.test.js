// Drafts, share links, and the site itself are kept whole.

import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { test } from "node:test";
import { deflateSync } from "node:zlib";
import { host, open, openTab, site as address } from "./harness.js";

async function draftTexts(tab) {
  await tab.button("Drafts").click();
  const gists = tab.page.getByRole("list", { name: "Drafts" }).locator("code");
  await gists.first().waitFor();
  return (await gists.allTextContents()).map((text) => text.trim());
}

test("a draft survives a reload and a second tab, and nothing overwrites it", async (t) => {
  const first = await open(t, { lang: "c" });
  await first.type("int first;");
  await first.page.reload();
  assert.equal(await first.source(), "int first;");
  const second = await openTab(first.context, address);
  assert.equal(await second.source(), "int first;");
  await first.type("int one;");
  await second.type("int two;");
  await first.page.reload();
  assert.equal(await first.source(), "int one;");
  await first.choose("Examples", "primes.c");
  await first.type("int from_example;");
  await second.page.goto(`${address}?lang=c&code=linked`);
  await second.type("int from_link;");
  assert.deepEqual(await draftTexts(second), ["int from_link;", "int from_example;", "int two;", "int one;"]);
  await second.page.getByRole("button", { name: /int one/u }).click();
  await second.editor.getByText("one").waitFor();
  await second.button("Drafts").click();
  await second.button("Delete the draft of main.c").first().click();
  assert.equal(await second.page.evaluate(() => localStorage.length), 3);
});

test("full storage is reported", async (t) => {
  const site = await open(t, { lang: "c" });
  await site.addFiles({ "large.dat": "1234567\n".repeat(1 << 20) });
  await site.notice.getByText("not being saved").waitFor();
});

// Stored by users of version 1. It must open in every later release.
const VERSION_1 = {
  files: [
    { name: "main.tc", text: 'int main(int n, char **w) { printf("é %s %c %d", w[1], getchar(), fgetc(fopen("b", "r"))); }', binary: false },
    { name: "b", text: "ÿ", binary: true },
  ],
  open: 0,
  optimize: true,
  checks: true,
  target: "aarch64-linux",
  arguments: "word",
  input: "x",
  views: ["ast", "passes"],
  runtime: true,
  splits: [30, 50, 40],
};
const fragment = (project) => `#v1.${deflateSync(JSON.stringify(project)).toString("base64url")}`;

async function assertIsVersion1({ page, run, settled }) {
  await Promise.all([settled("ast"), settled("Passes")]);
  const value = (name) => page.getByRole("combobox", { name }).inputValue();
  assert.deepEqual([await value("Optimisation"), await value("Target")], ["O2", "aarch64-linux"]);
  assert.ok(await page.getByRole("checkbox", { name: "Checks" }).isChecked());
  assert.equal(await page.getByRole("separator", { name: "Width of the source" }).getAttribute("aria-valuenow"), "30");
  assert.equal((await run()).text, "é word x 255");
}

test("a version 1 link opens whole, and so does the link that Share makes of it", async (t) => {
  const site = await open(t, {}, { permissions: ["clipboard-read", "clipboard-write"] });
  await site.type("! mine");
  await site.page.evaluate((hash) => (location.hash = hash), fragment(VERSION_1));
  await assertIsVersion1(site);
  await site.button("Share").click();
  await site.notice.getByText("Link copied").waitFor();
  await assertIsVersion1(await openTab(site.context, await site.page.evaluate(() => navigator.clipboard.readText())));
  assert.deepEqual(await draftTexts(site), ["! mine"]);
});

test("a version 1 draft opens whole", async (t) => {
  const draft = JSON.stringify({ version: 1, id: "a1", saved: 1_800_000_000_000, project: VERSION_1 });
  await assertIsVersion1(await open(t, {}, { before: (context) => context.addInitScript((json) => location.host && localStorage.setItem("terrace.draft.a1", json), draft) }));
});

test("a damaged or oversized link gets a message, and leaves the work alone", async (t) => {
  const site = await open(t, { lang: "c" });
  await site.type("int mine;");
  const links = [
    [fragment(VERSION_1).slice(0, -9), /damaged/u],
    ["#v1.!!!", /damaged/u],
    [fragment({ ...VERSION_1, open: 7 }), /damaged/u],
    ["#v99.AAAA", /later release/u],
    [fragment({ ...VERSION_1, input: " ".repeat(9 << 20) }), /the limit is/u],
  ];
  for (const [link, message] of links) {
    await site.page.goto(address + link);
    await site.notice.getByText(message).waitFor();
    await site.button("Dismiss").click();
  }
  await site.page.reload();
  await site.notice.getByText(/the limit is/u).waitFor();
  assert.equal(await site.source(), "int mine;");
  await site.addFiles({ "noise.bin": randomBytes(1 << 20) });
  await site.button("Share").click();
  await site.notice.getByText("too large for a link").waitFor();
});

const integrity = (bytes) => `sha256-${createHash("sha256").update(bytes).digest("base64")}`;

test("after one visit everything works offline, and the next release then replaces it", async (t) => {
  const site = await open(t, { lang: "c" }, { serviceWorkers: "allow" });
  await site.run();
  await site.page.waitForFunction(() => navigator.serviceWorker.controller);
  host.isDown = true;
  await site.page.goto(`${address}?lang=fortran&code=print '(i0)', 7; end`);
  assert.equal((await site.run()).text, "7\n");
  assert.ok((await site.download("aarch64-macos")).length > 1000);

  host.isDown = false;
  const oldPage = await (await fetch(address)).text();
  const newPage = oldPage.replace("<title>", "<title>Newer ");
  host.serve = (file, stored) => ({ "index.html": newPage, "offline.js": String(stored).replace(integrity(oldPage), integrity(newPage)) })[file];
  await site.page.evaluate(async () => {
    const change = new Promise((resolve) => navigator.serviceWorker.addEventListener("controllerchange", resolve));
    await (await navigator.serviceWorker.ready).update();
    await change;
  });
  host.isDown = true;
  await site.page.reload();
  assert.equal(await site.page.title(), "Newer Terrace");
  assert.equal(await site.page.evaluate(async () => (await caches.keys()).length), 1);
});

test("a page never uses a file of another release", async (t) => {
  const site = await open(t, { lang: "c" });
  // An empty custom section leaves a valid module.
  host.serve = (file, stored) => (file === "compiler/native.wasm" ? Buffer.concat([stored, Buffer.of(0, 1, 0)]) : stored);
  assert.match(await site.stage("asm"), /has been updated/u);
});
