// CodeMirror, for the read-only text of a stage or a diff.

import { standardKeymap } from "@codemirror/commands";
import { foldGutter, foldKeymap, foldService } from "@codemirror/language";
import { Compartment, EditorState, Text } from "@codemirror/state";
import { activateHover, closeHoverTooltips, EditorView, highlightSpecialChars, hoverTooltip, keymap, lineNumbers, type Tooltip } from "@codemirror/view";
import { lighting } from "./lighting";
import { colours, syntaxOf } from "./syntax";

/** As in web/protocol. */
interface Listing {
  text: string;
  origins: Uint8Array;
}

/** A long listing is split into lines this many characters at a time, so that typing never waits for it. */
const SLICE = 200_000;

export class ListingViewer {
  readonly #view: EditorView;
  readonly #syntax = new Compartment();
  #origins = new Uint32Array();
  #help = new Map<string, string>();
  #latest: Listing | undefined;

  constructor(parent: Element) {
    const extensions = [
      [lineNumbers(), foldGutter(), foldByIndentation, highlightSpecialChars(), colours, this.#syntax.of([])],
      lighting({ originOf: (line) => this.#origins[line - 1] ?? 0, lineOf: (origin) => this.#origins.indexOf(origin) + 1 }),
      hoverTooltip((view, position) => this.#tooltip(view, position), { hideOn: (change) => change.docChanged || change.selection !== undefined }),
      keymap.of([...standardKeymap, ...foldKeymap, { key: "?", run: explainAtCursor }, { key: "Escape", run: closeHelp }]),
      EditorState.readOnly.of(true),
      EditorView.contentAttributes.of({ "aria-label": "Stage text", inputmode: "none", tabindex: "0" }),
    ];
    this.#view = new EditorView({ parent, extensions });
  }

  /** The scroll position stays, as the listing follows the source. */
  async show(listing: Listing, syntaxName: string): Promise<void> {
    const [view, { text }, syntax] = [this.#view, listing, syntaxOf(syntaxName)];
    this.#latest = listing;
    let lines = Text.empty;
    for (let start = 0; start < text.length; start += SLICE) {
      lines = lines.append(Text.of(text.slice(start, start + SLICE).split("\n")));
      if (text.length > SLICE) await new Promise((resolve) => setTimeout(resolve));
      if (this.#latest !== listing) return;
    }
    this.#origins = new Uint32Array(listing.origins.slice().buffer);
    const { scrollTop } = view.scrollDOM;
    const effects = syntax === this.#syntax.get(view.state) ? [] : this.#syntax.reconfigure(syntax);
    view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert: lines }, selection: { anchor: 0 }, effects });
    view.scrollDOM.scrollTop = scrollTop;
  }

  explain(help: [string, string][]): void {
    this.#help = new Map(help);
  }

  destroy(): void {
    this.#latest = undefined;
    this.#view.destroy();
  }

  #tooltip(view: EditorView, position: number): Tooltip | null {
    const { from, text } = view.state.doc.lineAt(position);
    const word = [...text.matchAll(/[\w.]+/gu)].find((match) => from + match.index + match[0].length >= position);
    // Inside a function, `call` and `return` go without their dialect.
    const name = word && [word[0], `func.${word[0]}`].find((candidate) => this.#help.has(candidate));
    if (!word || !name || from + word.index > position) return null;
    const dom = Object.assign(document.createElement("div"), { className: "help", role: "tooltip" });
    dom.append(Object.assign(document.createElement("code"), { textContent: name }), this.#help.get(name) ?? "");
    return { pos: from + word.index, end: from + word.index + word[0].length, create: () => ({ dom }) };
  }
}

function explainAtCursor(view: EditorView): boolean {
  activateHover(view, view.state.selection.main.head, 1);
  return true;
}

function closeHelp(view: EditorView): boolean {
  view.dispatch({ effects: closeHoverTooltips });
  return false;
}

/** A line folds the deeper ones after it, and the labels of blocks among them. */
const foldByIndentation = foldService.of(({ doc }, start, end) => {
  const first = doc.lineAt(start);
  const depth = first.text.search(/\S/u);
  let to = end;
  for (const line of first.number < doc.lines && depth >= 0 ? doc.iterLines(first.number + 1) : []) {
    const isLabel = first.text.endsWith("{") && line[depth] === "^";
    if (line.search(/\S/u) <= depth && !isLabel) break;
    to += line.length + 1;
  }
  return to > end ? { from: end, to } : null;
});
