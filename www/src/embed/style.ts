// The look of an embedded demo. The host page sets the --terrace- properties; the defaults follow its colour scheme.

export const STYLE = `
:host {
  --background: var(--terrace-background, light-dark(#fafaf8, #1b1d22));
  --text: var(--terrace-text, light-dark(#22252b, #e3e5ea));
  --accent: var(--terrace-accent, light-dark(#0b6e63, #56cdbd));
  --border: var(--terrace-border, light-dark(#d9d9d4, #3a3e47));
  display: block; margin: 1em 0; overflow: hidden; color: var(--text); background: var(--background);
  border: 1px solid var(--border); border-radius: var(--terrace-radius, 8px); font: 14px system-ui, sans-serif;
}
:host([theme="light"]) { color-scheme: light; }
:host([theme="dark"]) { color-scheme: dark; }
.cm-editor.cm-focused { outline: 2px solid var(--accent); outline-offset: -2px; }
.cm-editor .cm-scroller, pre { max-height: 30em; font: 13.5px/1.5 var(--terrace-font, ui-monospace, Menlo, Consolas, monospace); }
.cm-editor .cm-content { padding: 10px 6px; caret-color: var(--text); }
.cm-editor .cm-tooltip { background: var(--background); }
.bar { display: flex; flex-wrap: wrap; gap: 6px; align-items: center; padding: 6px 12px; border-top: 1px solid var(--border); }
button { padding: 4px 12px; font: inherit; color: inherit; background: none; border: 1px solid var(--border); border-radius: 5px; cursor: pointer; }
button.run { min-width: 4.5em; font-weight: 600; color: var(--background); background: var(--accent); border-color: var(--accent); }
button[aria-pressed="true"] { color: var(--accent); border-color: var(--accent); }
a { margin-left: auto; color: var(--accent); }
pre { margin: 0; padding: 10px 12px; overflow: auto; border-top: 1px solid var(--border); }
pre:empty { display: none; }
.stderr { color: light-dark(#b3261e, #ff8d85); }
.note, .token-comment { color: light-dark(#686c75, #9a9fab); font-style: italic; }
.token-keyword { color: light-dark(#6f42c1, #c3a3ff); }
.token-type { color: var(--accent); }
.token-name { color: light-dark(#0b5cad, #7db7ff); }
.token-number { color: light-dark(#8f5400, #f0b45c); }
.token-string { color: light-dark(#1a722f, #85d190); }
`;
