// What the optimiser did to each loop, shown after the end of its line. The style sheet draws the attribute.

import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView } from "@codemirror/view";

export const showRemarks = StateEffect.define<{ at: number; message: string }[]>();

const mark = (messages: string[]): Decoration => Decoration.line({ attributes: { "data-remark": messages.join("; "), title: messages.join("\n") } });

export const remarks = StateField.define({
  create: () => Decoration.none,
  update(shown, { changes, effects, newDoc }) {
    const said = effects.find((effect) => effect.is(showRemarks));
    if (!said?.is(showRemarks)) return shown.map(changes);
    const lines = new Map<number, Set<string>>();
    for (const { at, message } of said.value) {
      const { from } = newDoc.lineAt(at);
      lines.set(from, (lines.get(from) ?? new Set<string>()).add(message));
    }
    const marks = [...lines].map(([from, messages]) => mark([...messages]).range(from));
    return Decoration.set(marks, true);
  },
  provide: (field) => EditorView.decorations.from(field),
});
