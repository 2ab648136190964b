// CodeMirror, for the source.

import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { bracketMatching, indentOnInput } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { Compartment, EditorState, type Extension } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { LINE_BITS, lighting, pick } from "./lighting";
import { remarks, showRemarks } from "./remarks";
import { colours, syntaxOf } from "./syntax";

/** The fields of web/protocol's `Problem` that the editor shows. */
interface Problem {
  is_error: boolean;
  is_remark: boolean;
  message: string;
  place: { from: number; to: number } | undefined;
}

export class SourceEditor {
  readonly #view: EditorView;
  readonly #syntax = new Compartment();
  readonly #extensions: Extension;
  /** The files that have been shown, each with its cursor and undo history. */
  readonly #states = new Map<number, EditorState>();
  #edition = -1;
  #file = 0;

  constructor(parent: Element, onChange: (text: string) => void, onPick: (file: number) => void) {
    const lineOf = async (origin: number): Promise<number> => {
      if (origin >>> LINE_BITS !== this.#file) {
        onPick(origin >>> LINE_BITS);
        await new Promise(requestAnimationFrame);
      }
      return origin % 2 ** LINE_BITS;
    };
    this.#extensions = [
      [lineNumbers(), highlightSpecialChars(), colours, this.#syntax.of([]), history(), indentOnInput(), bracketMatching(), remarks],
      lighting({ originOf: (line) => this.#file * 2 ** LINE_BITS + line, lineOf }),
      keymap.of([...defaultKeymap, ...historyKeymap, indentWithTab]),
      EditorView.contentAttributes.of({ "aria-label": "Source code", tabindex: "0" }),
      EditorView.updateListener.of(({ docChanged, state }) => docChanged && onChange(state.doc.toString())),
    ];
    this.#view = new EditorView({ parent });
  }

  show(edition: number, file: number, text: string, syntax: string): void {
    const [view, isNewEdition] = [this.#view, edition !== this.#edition];
    if (isNewEdition || file !== this.#file) {
      if (isNewEdition) this.#states.clear();
      else this.#states.set(this.#file, view.state);
      [this.#edition, this.#file] = [edition, file];
      view.setState(this.#states.get(file) ?? EditorState.create({ doc: text, extensions: this.#extensions }));
      view.scrollDOM.scrollTop = Math.max(0, view.lineBlockAt(view.state.selection.main.head).top - view.scrollDOM.clientHeight / 2);
    }
    if (isNewEdition) pick(0);
    view.dispatch({ effects: this.#syntax.reconfigure(syntaxOf(syntax)) });
  }

  mark(problems: Problem[]): void {
    const end = this.#view.state.doc.length;
    const marks = problems.flatMap(({ is_error, is_remark, message, place }): Diagnostic[] => {
      const severity = is_error ? "error" : "warning";
      return place && !is_remark ? [{ from: Math.min(place.from, end), to: Math.min(place.to, end), severity, message }] : [];
    });
    const said = problems.flatMap(({ is_remark, message, place }) => (place && is_remark ? [{ at: Math.min(place.from, end), message }] : []));
    this.#view.dispatch(setDiagnostics(this.#view.state, marks), { effects: showRemarks.of(said) });
  }

  select(from: number, to: number): void {
    const end = this.#view.state.doc.length;
    this.#view.dispatch({ selection: { anchor: Math.min(from, end), head: Math.min(to, end) }, scrollIntoView: true, userEvent: "select" });
    this.#view.focus();
  }
}
