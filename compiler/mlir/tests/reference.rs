//! docs/dialects.md is made from the op tables. `INSTA_UPDATE=always` rewrites it.

use terrace_ir::*;

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/dialects.md");
const INTRODUCTION: &str = "# Dialect reference

Every op that Terrace reads, made from the op tables by `INSTA_UPDATE=always cargo test -p terrace-mlir`.
[MLIR](mlir.md) says what the ops mean together, and which of them do not compile.

In the second column, `?` marks what may be absent and `*` what may repeat; attributes are in braces. Where an op has
one, the third column has its format: `%name` is an operand, `$name` an attribute, `T` and `U` are types, `{? ?}` is
optional, `{! !}` is a newer spelling that is read and dropped, and `attrs` is a dictionary of the other attributes.
";

fn row(ctx: &Context, def: &OpDef) -> String {
    let slots = |slots: &[Slot]| {
        let mark = |arity| match arity {
            Arity::One => "",
            Arity::Optional => "?",
            Arity::Many => "*",
        };
        Vec::from_iter(slots.iter().map(|slot| format!("{}{}", slot.name, mark(slot.arity)))).join(", ")
    };
    let attrs = def.attrs.iter().map(|attr| format!("{}{}", ctx.name(attr.key), if attr.required { "" } else { "?" }));
    let attrs = if def.attrs.is_empty() { String::new() } else { format!(" {{{}}}", Vec::from_iter(attrs).join(", ")) };
    let results = if def.results.is_empty() { String::new() } else { format!(" -> {}", slots(def.results)) };
    let syntax = match def.syntax {
        Syntax::Format(format) | Syntax::Newer(format) => format!("`{format}`"),
        Syntax::Generic => "generic".into(),
        Syntax::Custom(..) => String::new(),
    };
    let help = def.help.replace('|', "\\|").replace('*', "\\*");
    format!("| `{}` | `({}){attrs}{results}` | {syntax} | {help} |\n", def.name, slots(def.operands))
}

#[test]
fn the_reference_matches_the_tables() {
    let mut ctx = terrace_dialects::context(Target::Wasm32Wasi);
    terrace_mlir::add_dialects(&mut ctx);
    let mut opcodes = Vec::from_iter(ctx.opcodes().filter(|&opcode| opcode != Opcode::UNKNOWN));
    opcodes.sort_by_key(|&opcode| (ctx.dialect_name(opcode), ctx.def(opcode).name));
    let mut text = INTRODUCTION.to_owned();
    for dialect in opcodes.chunk_by(|&first, &next| ctx.dialect_name(first) == ctx.dialect_name(next)) {
        text += &format!(
            "\n## {}\n\n| Op | Takes and gives | Syntax | Meaning |\n|---|---|---|---|\n",
            ctx.dialect_name(dialect[0])
        );
        text.extend(dialect.iter().map(|&opcode| row(&ctx, ctx.def(opcode))));
    }
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        std::fs::write(PATH, &text).unwrap();
    }
    let stored = std::fs::read_to_string(PATH).unwrap();
    assert!(stored == text, "docs/dialects.md is out of date: run INSTA_UPDATE=always cargo test -p terrace-mlir");
}
