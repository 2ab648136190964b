// embed.js: defines <terrace-playground>, and turns a page's own code blocks into demos if its script tag asks.

import { LANGUAGES, Playground } from "./element";

/** Code blocks as Markdown and Sphinx write them. */
const BLOCKS = 'pre > code[class*="language-"], div[class*="highlight-"] pre';
/** A block in one of these is seldom a whole program that Terrace runs. */
const NOT_UPGRADED = ["bril", "julia", "wat"];
/** No program holds this character, so it can mark the lines that mdBook hides. */
const HIDDEN = "\u{1}";

function upgrade(block: Element, script: Element): void {
  const holder = block.closest('div[class*="highlight-"]') ?? block.parentElement ?? block;
  const language = /(?:language|highlight)-([\w-]+)/u.exec(`${block.className} ${holder.className}`)?.[1]?.toLowerCase() ?? "";
  if (!LANGUAGES.has(language) || NOT_UPGRADED.includes(language) || block.closest("terrace-playground, .no-terrace")) return;
  for (const decoration of block.querySelectorAll(".linenos")) decoration.remove();
  for (const line of block.querySelectorAll(".boring")) line.replaceWith(line.textContent.replace(/^(?=.)/gmu, HIDDEN));
  const demo = document.createElement("terrace-playground");
  for (const { name, value } of script.attributes) {
    if (/^data-(?:stages|optimize|theme)$/u.test(name)) demo.setAttribute(name.slice("data-".length), value);
  }
  demo.setAttribute("lang", language);
  demo.setAttribute("hidden-prefix", HIDDEN);
  demo.textContent = block.textContent;
  holder.replaceWith(demo);
}

if (!customElements.get("terrace-playground")) {
  customElements.define("terrace-playground", Playground);
  const script = document.querySelector("script[data-terrace-upgrade]");
  const within = script?.getAttribute("data-terrace-upgrade");
  for (const block of document.querySelectorAll(BLOCKS)) {
    if (script && (!within || block.closest(within))) upgrade(block, script);
  }
}

// In embed.html, the address holds the demo's attributes and code.
if (document.body.hasAttribute("data-terrace-frame")) {
  const [demo, fields] = [document.createElement("terrace-playground"), new URLSearchParams(location.hash.slice(1) || location.search)];
  for (const [name, value] of fields) {
    if (["lang", "stages", "optimize", "pipeline", "theme", "stdin", "hidden-prefix"].includes(name)) demo.setAttribute(name, value);
  }
  demo.textContent = fields.get("code");
  document.body.append(demo);
}
