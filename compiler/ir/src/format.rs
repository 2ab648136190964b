//! Splits a syntax format, which `def.rs` describes, into its elements.

use crate::{AttrDef, Context, OpDef};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Element {
    Space,
    Literal(&'static str),
    Operands(&'static str),
    Attr(&'static str),
    Dict {
        keyword: bool,
    },
    Variable(usize),
    OperandTypes(&'static str),
    ResultTypes,
    FunctionType,
    Edge(usize),
    Region,
    Optional(&'static str),
    Dropped(&'static str),
    /// The names of the operands and of the attribute.
    Mixed(&'static str, &'static str),
}

pub(crate) fn elements(mut rest: &'static str) -> impl Iterator<Item = Element> {
    std::iter::from_fn(move || {
        let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let word_end = |from: usize| rest[from..].find(|c| !is_word(c)).map_or(rest.len(), |at| from + at);
        let (element, length) = match rest.as_bytes() {
            [] => return None,
            [b' ', ..] => (Element::Space, 1),
            [b'%', ..] => (Element::Operands(&rest[1..word_end(1)]), word_end(1)),
            [b'$', ..] => (Element::Attr(&rest[1..word_end(1)]), word_end(1)),
            [b'^', digit, ..] => (Element::Edge(usize::from(digit - b'0')), 2),
            [b'{', b'?', ..] => {
                let end = rest.find("?}").expect("an optional group is closed");
                (Element::Optional(&rest[2..end]), end + 2)
            }
            [b'{', b'!', ..] => {
                let end = rest.find("!}").expect("a dropped group is closed");
                (Element::Dropped(&rest[2..end]), end + 2)
            }
            [b'm', ..] if rest.starts_with("mixed(%") => {
                let (comma, end) = (word_end(7), word_end(word_end(7) + 2));
                (Element::Mixed(&rest[7..comma], &rest[comma + 2..end]), end + 1)
            }
            [b'-', b'>', ..] => (Element::Literal("->"), 2),
            _ if rest.starts_with("type(%") => (Element::OperandTypes(&rest[6..word_end(6)]), word_end(6) + 1),
            _ if rest.starts_with("type(results)") => (Element::ResultTypes, "type(results)".len()),
            _ => {
                let word = &rest[..word_end(0).max(1)];
                let element = match word {
                    "attrs" => Element::Dict { keyword: false },
                    "attributes" => Element::Dict { keyword: true },
                    "T" => Element::Variable(0),
                    "U" => Element::Variable(1),
                    "functype" => Element::FunctionType,
                    "region" => Element::Region,
                    _ => Element::Literal(word),
                };
                (element, word.len())
            }
        };
        rest = &rest[length..];
        Some(element)
    })
}

pub(crate) fn slot_index(def: &OpDef, name: &str) -> usize {
    def.operands.iter().position(|slot| slot.name == name).expect("a format names the op's own operands")
}

pub(crate) fn attr_def(ctx: &Context, def: &OpDef, name: &str) -> &'static AttrDef {
    def.attrs.iter().find(|attr| ctx.name(attr.key) == name).expect("a format names the op's own attributes")
}
