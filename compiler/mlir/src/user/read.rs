//! Reads a `.dialect` file with MLIR's own tokens and types.

use super::*;
use terrace_ir::parse::{Parsed, Parser, TokenKind, error, with_parser};
use terrace_ir::*;

const CLASSES: [(&str, Class); 5] = [
    ("integer", Class::INT),
    ("float", Class::FLOAT),
    ("vector", Class::VECTOR),
    ("memref", Class::MEMREF),
    ("tensor", crate::dialects::RANKED),
];
const TRAITS: [(&str, Traits); 3] =
    [("pure", Traits::PURE), ("commutative", Traits::COMMUTATIVE), ("reads", Traits::READS)];
/// The names of an op's two type variables, and of the element type of the first.
pub(super) const VARIABLES: [&str; 3] = ["!T", "!U", "!E"];

pub(super) fn dialect(
    ctx: &Context,
    file: &Arc<SourceFile>,
    id: u8,
    loaded: &mut UserDialects,
) -> Result<&'static Dialect, Diagnostic> {
    with_parser(ctx, file, 0..file.text.len(), |parser| {
        parser.expect("dialect")?;
        let (span, name) = (parser.span(), tables::text(parser.word()?));
        if name.contains('.') || ctx.dialects().iter().any(|known| known.name == name) {
            return error(span, format!("a dialect cannot be called '{name}': the name is taken, or has a dot"));
        }
        let mut defs: Vec<OpDef> = Vec::new();
        while !parser.at_kind(TokenKind::End) {
            let start = parser.span();
            match parser.eat_any(&["op", "rewrite"]) {
                Some(0) => {
                    let Ok(index) = u8::try_from(defs.len() + 1) else {
                        return error(start, "a dialect has at most 255 ops");
                    };
                    let (def, op) = op_definition(parser, file, name, Opcode::new(id, index - 1))?;
                    if defs.iter().any(|earlier| earlier.name == def.name) {
                        return error(op.span, format!("'{}' is defined twice", def.name));
                    }
                    defs.push(def);
                    loaded.ops.push(op);
                }
                Some(_) => {
                    let from = Expression::parse(parser, name)?;
                    let to = parser.expect("->").and_then(|()| Expression::parse(parser, name))?;
                    loaded.patterns.push(Pattern { span: parser.span_from(start), from, to });
                }
                None => return parser.expected("'op' or 'rewrite'"),
            }
        }
        Ok(tables::dialect(id, name, defs))
    })
}

fn rule(parser: &mut Parser) -> Parsed<Rule> {
    match parser.eat_any(&VARIABLES) {
        Some(variable) => Ok([Rule::T, Rule::U, Rule::ElementOfT][usize::from(variable)]),
        None => parser.ty().map(Rule::Is),
    }
}

fn string(parser: &mut Parser) -> Parsed<String> {
    Ok(String::from_utf8_lossy(&parser.string()?).into_owned())
}

/// What follows the word `op`.
fn op_definition(
    parser: &mut Parser,
    file: &Arc<SourceFile>,
    dialect: &'static str,
    opcode: Opcode,
) -> Parsed<(OpDef, UserOp)> {
    let (span, name) = (parser.span(), tables::text(&format!("{dialect}.{}", parser.word()?)));
    let typed = parser.list("()", |parser| Ok((parser.operand()?, parser.expect(":").and_then(|()| rule(parser))?)))?;
    let operands = Vec::from_iter(
        typed.iter().map(|(operand, _)| Use { name: (tables::text(operand.name.0), 0), span: operand.span }),
    );
    if let Some(again) =
        (0..operands.len()).find(|&at| operands[..at].iter().any(|earlier| earlier.name == operands[at].name))
    {
        return error(operands[again].span, "two operands have this name");
    }
    let results = match parser.eat("->") {
        false => Vec::new(),
        true if parser.at("(") => parser.list("()", rule)?,
        true => vec![rule(parser)?],
    };
    let slots = operands.iter().zip(&typed).map(|(operand, &(_, rule))| (&operand.name.0[1..], rule));
    let results = results.into_iter().map(|rule| ("result", rule));
    let mut def = OpDef { name, ..op(tables::slots(slots.collect()), tables::slots(results.collect())) };
    let mut syntax = None;
    loop {
        if let Some(chosen) = parser.eat_any(&TRAITS.map(|entry| entry.0)) {
            def.traits |= TRAITS[usize::from(chosen)].1;
        } else if parser.eat("where") {
            parser.separated(|parser| constraint(parser, &mut def))?;
        } else if parser.eat("syntax") {
            syntax = Some((parser.span(), string(parser)?));
        } else if parser.at_kind(TokenKind::Str) {
            def.help = tables::text(&string(parser)?);
        } else {
            break;
        }
    }
    def.syntax = Syntax::Format(format(&def, syntax, span)?);
    let lowering = if parser.eat("=") {
        Some(Lowering::Expression(Expression::parse(parser, dialect)?))
    } else if parser.at("{") {
        Some(Lowering::Body(file.clone(), skip_body(parser)?))
    } else {
        None
    };
    if matches!(lowering, Some(Lowering::Expression(_))) && def.results.len() != 1 {
        return error(span, "an op that is lowered to an expression needs one result");
    }
    Ok((def, UserOp { opcode, span, operands, lowering }))
}

/// `!T: tensor`
fn constraint(parser: &mut Parser, def: &mut OpDef) -> Parsed<()> {
    let Some(variable) = parser.eat_any(&VARIABLES[..2]) else { return parser.expected("!T or !U") };
    parser.expect(":")?;
    let Some(class) = parser.eat_any(&CLASSES.map(|entry| entry.0)) else {
        return parser.expected(&format!("one of {}", CLASSES.map(|entry| entry.0).join(", ")));
    };
    def.classes[usize::from(variable)] = CLASSES[usize::from(class)].1;
    Ok(())
}

/// The op's format: as `given`, or its operands and then its type variables.
fn format(def: &OpDef, given: Option<(Span, String)>, name_span: Span) -> Parsed<&'static str> {
    let has = |test: fn(&Rule) -> bool| def.operands.iter().chain(def.results).any(|slot| test(&slot.rule));
    let (has_t, has_u) = (has(|rule| matches!(rule, Rule::T)), has(|rule| matches!(rule, Rule::U)));
    if has(|rule| matches!(rule, Rule::ElementOfT)) && !has_t {
        return error(name_span, "!E is the element type of !T, so something must have the type !T");
    }
    let is_symmetric = matches!(def.operands, [Slot { rule: Rule::T, .. }, Slot { rule: Rule::T, .. }])
        || matches!(def.operands, [Slot { rule: Rule::Is(first), .. }, Slot { rule: Rule::Is(second), .. }] if first == second);
    if def.traits.contains(Traits::COMMUTATIVE) && !is_symmetric {
        return error(name_span, "a commutative op needs two operands of one type");
    }
    let (span, text) = given.unwrap_or_else(|| {
        let operands = Vec::from_iter(def.operands.iter().map(|slot| format!("%{}", slot.name))).join(", ");
        (
            name_span,
            format!("{operands} attrs{}", [["", " : U"], [" : T", " : T, U"]][usize::from(has_t)][usize::from(has_u)]),
        )
    });
    let text = text.replace("!T", "T").replace("!U", "U");
    let text = tables::text(&if text.split_whitespace().any(|word| word == "attrs") { text } else { text + " attrs" });
    def.check_format(text).map_or_else(|problem| error(span, format!("this syntax {problem}")), |()| Ok(text))
}

/// Passes over `{ ... }`, and gives its place in the file.
fn skip_body(parser: &mut Parser) -> Parsed<Range<usize>> {
    let (opening, start, mut open) = (parser.span(), parser.token.start, 0);
    loop {
        let token = parser.bump();
        match token.text {
            "{" => open += 1,
            "}" if open == 1 => return Ok(start..token.start + 1),
            "}" => open -= 1,
            "" => return error(opening, "this brace is not closed"),
            _ => {}
        }
    }
}
