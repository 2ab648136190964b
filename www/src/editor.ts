// CodeMirror, for the source and for the read-only stages.

import { defaultKeymap, history, historyKeymap, indentWithTab, isolateHistory } from "@codemirror/commands";
import { bracketMatching, indentOnInput } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { Annotation, Compartment, EditorState, type Extension, Transaction } from "@codemirror/state";
import { EditorView, highlightActiveLine, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { colours, syntaxOf } from "./syntax";

/** The fields of web/protocol's `Problem` that the editor shows. */
interface Problem {
  is_error: boolean;
  message: string;
  place: { from: number; to: number } | undefined;
}

/** Marks a change that the page made, and so need not hear about. */
const fromPage = Annotation.define<true>();

export class Editor {
  readonly #view: EditorView;
  readonly #syntax = new Compartment();
  #text = "";

  constructor(parent: Element, label: string, onChange: ((text: string) => void) | undefined) {
    const extensions = [
      lineNumbers(),
      highlightSpecialChars(),
      colours,
      this.#syntax.of([]),
      keymap.of(defaultKeymap),
      EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
      onChange ? this.#editing(onChange) : [EditorState.readOnly.of(true), EditorView.editable.of(false)],
    ];
    this.#view = new EditorView({ parent, extensions });
  }

  #editing(onChange: (text: string) => void): Extension {
    const listener = EditorView.updateListener.of(({ docChanged, state, transactions }) => {
      if (!docChanged || transactions.every((change) => change.annotation(fromPage))) return;
      this.#text = state.doc.toString();
      onChange(this.#text);
    });
    return [listener, history(), indentOnInput(), bracketMatching(), highlightActiveLine(), keymap.of([...historyKeymap, indentWithTab])];
  }

  /** A stage keeps its scroll position as it follows the source. Replacing the source can be undone. */
  show(text: string, syntaxName: string): void {
    const [view, old, syntax] = [this.#view, this.#text, syntaxOf(syntaxName)];
    if (syntax !== this.#syntax.get(view.state)) view.dispatch({ effects: this.#syntax.reconfigure(syntax) });
    if (text === old) return;
    this.#text = text;
    const changes = { from: 0, to: view.state.doc.length, insert: text };
    const { scrollTop } = view.scrollDOM;
    const undo = old === "" ? Transaction.addToHistory.of(false) : isolateHistory.of("full");
    view.dispatch({ changes, annotations: [fromPage.of(true), undo] });
    view.scrollDOM.scrollTop = view.state.readOnly ? scrollTop : 0;
  }

  mark(problems: Problem[]): void {
    const end = this.#view.state.doc.length;
    const marks = problems.flatMap(({ is_error, message, place }): Diagnostic[] => {
      const severity = is_error ? "error" : "warning";
      return place ? [{ from: Math.min(place.from, end), to: Math.min(place.to, end), severity, message }] : [];
    });
    this.#view.dispatch(setDiagnostics(this.#view.state, marks));
  }

  select(from: number, to: number): void {
    const end = this.#view.state.doc.length;
    this.#view.dispatch({ selection: { anchor: Math.min(from, end), head: Math.min(to, end) }, scrollIntoView: true });
    this.#view.focus();
  }
}
