// The editor of an embedded demo. Hidden lines stay in its text, where they can be neither seen nor changed.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { setDiagnostics } from "@codemirror/lint";
import { EditorState, StateField, type Text } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, keymap } from "@codemirror/view";
import type { Problem } from "../api/index";
import { colours, syntaxOf } from "../syntax";

export interface Line {
  text: string;
  isHidden: boolean;
}

/** The lines of a code block, without the indentation that they share or blank lines around them. */
export function linesOf(code: string, hiddenPrefix: string | null, keepsIndent: boolean): Line[] {
  const lines = code.replace(/^\s*\n|\s+$/gu, "").split(/\r?\n/u);
  const indents = lines.filter((line) => line.trim()).map((line) => line.length - line.trimStart().length);
  const shared = keepsIndent ? 0 : indents.reduce((least, indent) => Math.min(least, indent), Infinity);
  return lines.map((line) => {
    const isHidden = Boolean(hiddenPrefix) && line.trimStart().startsWith(hiddenPrefix ?? "");
    return { text: isHidden ? line.slice(shared).replace(hiddenPrefix ?? "", "") : line.slice(shared), isHidden };
  });
}

/** Each hidden line takes the line break after it, or at the end of the text the one before it. */
function hiddenRanges(lines: Line[], text: Text): DecorationSet {
  const lastShown = lines.map((line) => line.isHidden).lastIndexOf(false);
  const ranges = lines.flatMap(({ isHidden }, index) => {
    const { from, to } = text.line(index + 1);
    if (!isHidden || lastShown < 0) return [];
    return [index < lastShown ? Decoration.replace({}).range(from, to + 1) : Decoration.replace({}).range(from - 1, to)];
  });
  return Decoration.set(ranges);
}

export function createEditor(parent: Element, root: ShadowRoot, lines: Line[], language: string, run: () => void, changed: () => void): EditorView {
  const hidden = StateField.define<DecorationSet>({
    create: (state) => hiddenRanges(lines, state.doc),
    update: (ranges, change) => ranges.map(change.changes),
    provide: (field) => [EditorView.decorations.from(field), EditorView.atomicRanges.of((view) => view.state.field(field))],
  });
  // A selection shrinks to what can be seen, so that typing over "all" of it lands between the hidden lines.
  const visibleSelection = EditorState.transactionFilter.of((change) => {
    if (!change.selection || change.docChanged) return change;
    let [first, last] = [0, change.newDoc.length];
    const ranges: [number, number][] = [];
    change.startState.field(hidden).between(first, last, (from, to) => void ranges.push([from, to]));
    for (const [from, to] of ranges) if (from === first) first = to;
    for (let index = ranges.length; index-- > 0; ) if (ranges[index]?.[1] === last) last = ranges[index]?.[0] ?? last;
    const inside = (position: number): number => Math.min(Math.max(position, first), last);
    return [change, { selection: { anchor: inside(change.selection.main.anchor), head: inside(change.selection.main.head) } }];
  });
  const protection = EditorState.changeFilter.of(({ startState }) => {
    const ends: number[] = [];
    startState.field(hidden).between(0, startState.doc.length, (from, to) => void ends.push(from, to));
    return ends;
  });
  const extensions = [
    hidden,
    visibleSelection,
    protection,
    history(),
    colours,
    syntaxOf(language),
    keymap.of([{ key: "Mod-Enter", run: () => (run(), true) }, ...defaultKeymap, ...historyKeymap]),
    EditorView.contentAttributes.of({ "aria-label": "Source code" }),
    EditorView.updateListener.of(({ docChanged }) => docChanged && changed()),
  ];
  return new EditorView({ parent, root, doc: lines.map((line) => line.text).join("\n"), extensions });
}

export function markProblems(view: EditorView, problems: Problem[]): void {
  const inside = (position: number): number => Math.min(position, view.state.doc.length);
  const marks = problems.flatMap(({ isError, message, place }) =>
    place ? [{ from: inside(place.from), to: inside(place.to), severity: isError ? ("error" as const) : ("warning" as const), message }] : [],
  );
  view.dispatch(setDiagnostics(view.state, marks));
}
