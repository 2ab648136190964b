// A source line and its ops light up together, in every editor and graph on the page.

import { type Extension, RangeSetBuilder, StateEffect } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, ViewPlugin, type ViewUpdate } from "@codemirror/view";

/** An origin is a file's index shifted left by this, plus a line there; 0 is none. See web/protocol's `Listing`. */
export const LINE_BITS = 24;

export interface Linked {
  originOf(line: number): number;
  /** The first line with this origin, or 0. It may first bring another file into the editor. */
  lineOf(origin: number): number | Promise<number>;
}

const views = new Map<EditorView, Linked>();
const relight = StateEffect.define<null>();
const litLine = Decoration.line({ class: "lit" });
const graphStyle = document.head.appendChild(document.createElement("style"));
let picked = 0;
let lit = 0;

/** Lights an origin until another is picked, and scrolls every other view to it. */
export function pick(origin: number, from?: EditorView): void {
  picked = origin;
  light(origin);
  if (origin === 0) return;
  views.forEach(async (linked, view) => {
    if (view === from) return;
    const line = await linked.lineOf(origin);
    if (line < 1 || line > view.state.doc.lines) return;
    // Scrolling the editor alone keeps the page itself still on a phone.
    const [{ top }, scroller] = [view.lineBlockAt(view.state.doc.line(line).from), view.scrollDOM];
    const isHidden = top < scroller.scrollTop || top > scroller.scrollTop + scroller.clientHeight - 3 * view.defaultLineHeight;
    if (isHidden) scroller.scrollTop = top - scroller.clientHeight / 3;
  });
}

function light(origin: number): void {
  if (origin === lit) return;
  lit = origin;
  graphStyle.textContent = origin === 0 ? "" : `.graph text[data-origin="${origin}"] { fill: var(--amber); font-weight: bold; }`;
  for (const view of views.keys()) view.dispatch({ effects: relight.of(null) });
}

export function lighting(linked: Linked): Extension {
  const originAt = (view: EditorView, position: number): number => linked.originOf(view.state.doc.lineAt(position).number);
  class Plugin {
    decorations: DecorationSet = Decoration.none;

    constructor(readonly view: EditorView) {
      views.set(view, linked);
    }

    update({ view, state, transactions }: ViewUpdate): void {
      const marks = new RangeSetBuilder<Decoration>();
      for (const { from } of lit === 0 ? [] : view.viewportLineBlocks) {
        if (originAt(view, from) === lit) marks.add(from, from, litLine);
      }
      this.decorations = marks.finish();
      if (transactions.some((change) => change.selection && ["select", "input", "delete"].some((kind) => change.isUserEvent(kind)))) {
        // No view may be changed during an update.
        const origin = linked.originOf(state.doc.lineAt(state.selection.main.head).number);
        queueMicrotask(() => pick(origin, view));
      }
    }

    destroy(): void {
      views.delete(this.view);
    }
  }
  return ViewPlugin.fromClass(Plugin, {
    decorations: (plugin) => plugin.decorations,
    eventObservers: {
      mousemove: (event, view) => light(originAt(view, view.lineBlockAtHeight(event.clientY - view.documentTop).from) || picked),
      mouseleave: () => light(picked),
    },
  });
}
