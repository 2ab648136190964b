// Syntax colouring, by the name of a language or a stage.

import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { c } from "@codemirror/legacy-modes/mode/clike";
import { fortran } from "@codemirror/legacy-modes/mode/fortran";
import type { Extension } from "@codemirror/state";
import { tags } from "@lezer/highlight";

export const colours: Extension = syntaxHighlighting(
  HighlightStyle.define([
    { tag: [tags.keyword, tags.meta], class: "token-keyword" },
    { tag: tags.typeName, class: "token-type" },
    { tag: [tags.labelName, tags.standard(tags.variableName), tags.definition(tags.variableName)], class: "token-name" },
    { tag: [tags.number, tags.atom], class: "token-number" },
    { tag: tags.string, class: "token-string" },
    { tag: tags.inserted, class: "token-inserted" },
    { tag: tags.deleted, class: "token-deleted" },
    { tag: tags.comment, class: "token-comment" },
  ]),
);

/** A syntax whose tokens are those of the first rule that matches. */
function byRules(comment: string, rules: [RegExp, string | null][]): Extension {
  const all: typeof rules = [
    [/^"(?:[^"\\]|\\.)*"/u, "string"],
    [/^-?(?:0x|\d)(?:e[-+]|[\da-f._])*/iu, "number"],
    ...rules,
    [/^\w+/u, null],
  ];
  return StreamLanguage.define({
    languageData: { commentTokens: { line: comment } },
    token(stream) {
      if (stream.match(comment)) {
        stream.skipToEnd();
        return "comment";
      }
      const rule = all.find(([pattern]) => stream.match(pattern));
      if (!rule) stream.next();
      return rule?.[1] ?? null;
    },
  });
}

const scalarType: [RegExp, string] = [/^x?(?:[if]\d+(?:x\d+)?|index|ptr|v128|void|float|double)\b(?!\.)/u, "typeName"];

const mlir = byRules("//", [
  [/^%[\w.$#-]+/u, null],
  [/^[@^][\w.$-]+/u, "labelName"],
  scalarType,
  [/^(?:![\w.]+|(?:memref|vector|tensor)(?=<))/u, "typeName"],
  [/^(?:[a-z]\w*\.[\w.]+|(?:module|return|call|to|step|iter_args|else|private)\b)/u, "keyword"],
]);

/** The listings that have one instruction a line: the word that starts a line, or follows `=`, is its name. */
const instructions = (comment: string): Extension =>
  byRules(comment, [
    [/^(?:%[\w.]+|v\d+\b)/u, null],
    [/^(?:[@$][\w.$-]+|block\d+|[\w.$]+:(?=\s|$))/u, "labelName"],
    scalarType,
    [/^(?:= |\(|\s{2,}|\t)[a-z](?!\d+\b(?!\.))[\w.]*/u, "keyword"],
  ]);

const tree = byRules("//", [
  [/^ : .*/u, "typeName"],
  [/^[A-Z]\w*/u, "keyword"],
]);

const bril = byRules("#", [
  [/^(?:@|\.)[\w.%]+/u, "labelName"],
  [/^(?:int|bool|float|char|ptr)\b(?=[<>,)]|\s*[={])/u, "typeName"],
  [/^(?:= *[a-z]\w*|(?:br|call|free|jmp|nop|print|ret|set|store)\b(?! *[:=]))/u, "keyword"],
  [/^[\w.%]+/u, null],
]);

const julia = byRules("#", [
  [/^(?:@\w+|(?:begin|break|const|continue|else(?:if)?|end|for|function|global|if|in|let|local|return|using|where|while)\b)/u, "keyword"],
  [/^(?:U?Int\d*|Float\d\d|Bool|Real|Number|(?:Abstract)?(?:Vector|Matrix|Array))\b/u, "typeName"],
]);

const diff = StreamLanguage.define({
  token(stream) {
    const sign = stream.next();
    stream.skipToEnd();
    return { "+": "inserted", "-": "deleted", "@": "comment" }[sign ?? ""] ?? null;
  },
});

const [cLike, freeForm, assembly] = [StreamLanguage.define(c), StreamLanguage.define(fortran), instructions(";")];

const syntaxes: Record<string, Extension> = {
  c: cLike,
  tinyc: cLike,
  preprocessed: cLike,
  fortran: freeForm,
  "fortran-fixed": freeForm,
  bril,
  "bril-text": bril,
  "bril-json": [],
  julia,
  text: [],
  diff,
  ast: tree,
  "llvm-ir": assembly,
  clif: assembly,
  asm: assembly,
  wat: instructions(";;"),
};

export function syntaxOf(name: string): Extension {
  return syntaxes[name] ?? mlir;
}
