// <terrace-playground>: a small editable demo. docs/embedding.md lists its attributes.

import type { EditorView } from "@codemirror/view";
import { type Language, type Options, type Source, type Stage, emit, run } from "../api/index";
import { createEditor, linesOf, markProblems } from "./source";
import { STYLE } from "./style";

/** What authors and highlighters call each language. */
export const LANGUAGES = new Map<string, Language>([
  ["fortran", "fortran"],
  ["f90", "fortran"],
  ["fortran-fixed", "fortran-fixed"],
  ["fortranfixed", "fortran-fixed"],
  ["c", "c"],
  ["tinyc", "tinyc"],
  ["mlir", "mlir"],
  ["bril", "bril"],
  ["julia", "julia"],
  ["wat", "wat"],
]);

const TYPING_PAUSE_MILLISECONDS = 300;
const MOST_SHOWN = 100_000;

function make<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, properties: Partial<HTMLElementTagNameMap[Tag]>, ...children: (Node | string)[]): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export class Playground extends HTMLElement {
  readonly #output = make("pre", { role: "region", ariaLabel: "Output", tabIndex: 0 });
  readonly #runButton = make("button", { className: "run", onclick: () => this.#toggleRun() }, "Run");
  readonly #link = make("a", { target: "_blank", rel: "noopener" }, "Open in playground");
  readonly #stageButtons = new Map<string, HTMLButtonElement>();
  #editor: EditorView | undefined;
  #running: AbortController | undefined;
  #stage: string | undefined;
  /** Counts what has been asked for, so that an old answer never replaces a newer one. */
  #turn = 0;
  #timer = 0;

  /** The whole program as it stands, hidden lines included. */
  get code(): string {
    return this.#editor?.state.doc.toString() ?? "";
  }

  connectedCallback(): void {
    if (this.shadowRoot) return;
    const root = this.attachShadow({ mode: "open" });
    const [pane, { language }] = [make("div", {}), this.#source()];
    root.append(make("style", {}, STYLE));
    if (!language || this.querySelector(":scope > :not(script, pre, code)")) {
      root.append(this.#output);
      const problem = language ? 'this code has a "<" that was read as HTML: write it &lt;, or put the code in <script type="text/plain">' : `lang must be one of: ${[...LANGUAGES.keys()].join(", ")}`;
      return this.#write(`terrace-playground: ${problem}`, "stderr");
    }
    for (const stage of this.getAttribute("stages")?.match(/[\w-]+/gu) ?? []) {
      this.#stageButtons.set(stage, make("button", { ariaPressed: "false", onclick: () => this.#show(this.#stage === stage ? undefined : stage) }, stage));
    }
    root.append(pane, make("div", { className: "bar" }, this.#runButton, ...this.#stageButtons.values(), this.#link), this.#output);
    // Keys typed in a demo are not the host page's shortcuts.
    root.addEventListener("keydown", (event) => event.stopPropagation());
    const lines = linesOf(this.textContent, this.getAttribute("hidden-prefix"), language === "fortran-fixed");
    this.#editor = createEditor(pane, root, lines, language, () => this.#run(), () => this.#changed());
    this.#changed();
  }

  disconnectedCallback(): void {
    this.#running?.abort();
  }

  #source(): Source & { text: string } {
    return { text: this.code, language: LANGUAGES.get(this.getAttribute("lang")?.toLowerCase() ?? "") };
  }

  #options(): Options {
    return { optimize: this.hasAttribute("optimize"), pipeline: this.getAttribute("pipeline") ?? "" };
  }

  #changed(): void {
    const { text, language = "" } = this.#source();
    this.#link.href = new URL(`./#${new URLSearchParams({ lang: language, code: text })}`, import.meta.url).href;
    clearTimeout(this.#timer);
    if (this.#stage) this.#timer = setTimeout(() => this.#stage && this.#show(this.#stage), TYPING_PAUSE_MILLISECONDS);
  }

  #write(text: string, kind: string): void {
    this.#output.append(make("span", { className: kind }, text));
  }

  /** Ends whatever is in progress, and gives a test of whether this turn is still the latest. */
  #begin(stage: string | undefined): () => boolean {
    const turn = ++this.#turn;
    this.#running?.abort();
    this.#running = undefined;
    this.#stage = stage;
    this.#runButton.textContent = "Run";
    for (const [name, button] of this.#stageButtons) button.ariaPressed = String(name === stage);
    return () => turn === this.#turn;
  }

  async #show(stage: string | undefined): Promise<void> {
    const isLatest = this.#begin(stage);
    if (!stage) return this.#output.replaceChildren();
    const options: Options = { ...this.#options(), target: stage === "clif" || stage === "asm" ? "x86_64-linux" : "wasm32-wasi" };
    const { text, problems } = await emit(stage as Stage, this.#source(), options).catch((error: Error) => ({ text: `error: ${error.message}`, problems: [] }));
    if (!isLatest() || !this.#editor) return;
    markProblems(this.#editor, problems);
    this.#output.replaceChildren();
    this.#write(text ?? problems.map(({ rendered }) => rendered).join("\n\n"), text === undefined ? "stderr" : "stdout");
  }

  #toggleRun(): void {
    if (this.#running) this.#running.abort();
    else void this.#run();
  }

  async #run(): Promise<void> {
    const isLatest = this.#begin(undefined);
    const note = make("span", { className: "note" }, "Compiling…");
    let shown = 0;
    const onOutput = (text: string, stream: string): void => {
      if (!isLatest() || shown > MOST_SHOWN) return;
      note.remove();
      shown += text.length;
      this.#write(text, stream);
      if (shown > MOST_SHOWN) this.#write("\nThe rest of the output is not shown.\n", "note");
    };
    this.#running = new AbortController();
    this.#runButton.textContent = "Stop";
    this.#output.replaceChildren(note);
    const options = { ...this.#options(), stdin: this.getAttribute("stdin") ?? "", signal: this.#running.signal, onOutput };
    const result = await run(this.#source(), options).catch((error: Error) => onOutput(`error: ${error.message}`, "stderr"));
    if (!isLatest() || !this.#editor) return;
    this.#begin(undefined);
    note.remove();
    markProblems(this.#editor, result?.problems ?? []);
    if (result?.status !== undefined && (result.status !== 0 || shown === 0)) this.#write(`Exit status ${result.status}`, "note");
  }
}
