// Opens the site in Chromium.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { chromium } from "playwright-core";
import { findProgram, host, ROOT, site } from "./server.js";

export { DIST, EXAMPLES, host, site } from "./server.js";

// With neither, Playwright looks for its own.
const executablePath = process.env.CHROMIUM ?? findProgram("chromium", "chromium-browser", "google-chrome");
export const browser = await chromium.launch({ executablePath, args: ["--disable-quic", "--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader"] });
after(() => browser.close());

/** Opens the page for one test, which fails if the page throws or asks for anything outside the site. */
export async function open(test, parameters = {}, { before, ...options } = {}) {
  // The service worker would fetch the whole site in the middle of a long test.
  const context = await browser.newContext({ viewport: { width: 1400, height: 900 }, serviceWorkers: "block", ...options });
  const [requests, faults] = [[], []];
  context.setDefaultTimeout(20_000);
  context.on("request", (request) => requests.push(request.url()));
  context.on("weberror", (fault) => faults.push(fault.error().message));
  test.after(async () => {
    await context.close();
    for (const key of Object.keys(host)) delete host[key];
    assert.deepEqual(faults, []);
    assert.deepEqual(requests.filter((url) => !url.replace(/^blob:.*/u, site).startsWith(site)), []);
  });
  await before?.(context);
  return { requests, ...(await openTab(context, `${site}?${new URLSearchParams(parameters)}`)) };
}

export async function openTab(context, address) {
  const page = await context.newPage();
  await page.goto(address);
  const editor = page.getByRole("textbox", { name: "Source code" });
  const output = page.getByRole("region", { name: "Output" });
  const button = (name) => page.getByRole("button", { name, exact: true });
  const choose = (name, value) => page.getByRole("combobox", { name }).selectOption(value);

  /** Waits for the build or run in progress, and gives what it wrote and how it ended. */
  async function outcome() {
    await output.getByRole("status").filter({ hasText: /[^…]$/u }).waitFor();
    return { text: await output.locator("pre").textContent(), status: await output.getByRole("status").textContent() };
  }

  /** The pane with this name, once it is up to date. */
  async function settled(name) {
    const panel = page.getByRole("tabpanel", { name, exact: true }).and(page.locator('[aria-busy="false"]'));
    await panel.waitFor();
    return panel;
  }

  return {
    page,
    context,
    editor,
    output,
    button,
    choose,
    outcome,
    settled,
    notice: page.getByRole("alert"),
    /** Only for texts that fit the window: the editor draws no more than that. */
    source: async () => {
      await editor.waitFor();
      return (await editor.locator(".cm-line").allTextContents()).join("\n");
    },
    async type(text) {
      await editor.press("ControlOrMeta+a");
      // Chromium takes minutes to insert thousands of lines as typing.
      if (text.length < 2000) return page.keyboard.insertText(text);
      await editor.evaluate((element, pasted) => {
        const clipboardData = new DataTransfer();
        clipboardData.setData("text/plain", pasted);
        element.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
      }, text);
    },
    async run() {
      await button("Run").click();
      return outcome();
    },
    async stage(name) {
      await page.getByRole("tab", { name, exact: true }).click();
      return (await (await settled(name)).locator(".cm-line, .message").allTextContents()).join("\n");
    },
    async addFiles(files) {
      const [chooser] = await Promise.all([page.waitForEvent("filechooser"), button("Open files").click()]);
      await chooser.setFiles(Object.entries(files).map(([name, content]) => ({ name, mimeType: "text/plain", buffer: Buffer.from(content) })));
      await button(Object.keys(files).at(-1)).waitFor();
    },
    async download(target, name = "Download") {
      if (target) await choose("Target", target);
      const [file] = await Promise.all([page.waitForEvent("download"), button(name).click()]);
      return readFile(await file.path());
    },
  };
}

/** A folder that lasts for one test. */
export async function scratch(test) {
  const folder = await mkdtemp(join(tmpdir(), "terrace-"));
  test.after(() => rm(folder, { recursive: true }));
  return folder;
}

/** Runs the command-line compiler: `$TERRACE`, or the development build. */
export function terrace(folder, ...words) {
  return execFileSync(process.env.TERRACE ?? join(ROOT, "target/debug/terrace"), words, { cwd: folder, encoding: "utf8", maxBuffer: Infinity });
}
