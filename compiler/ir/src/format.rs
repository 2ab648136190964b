//! Splits a syntax format, which `def.rs` describes, into its elements.

use crate::{AttrDef, Context, OpDef, Rule, Slot};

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
            [b'#', ..] => {
                (Element::Literal(&rest[..rest.find(' ').unwrap_or(rest.len())]), rest.find(' ').unwrap_or(rest.len()))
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

impl OpDef {
    /// Checks a format that a user wrote, for an op with no attributes or regions and no slot of varying size.
    pub fn check_format(&self, format: &'static str) -> Result<(), String> {
        let is_closed =
            |rest: &str| rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_').starts_with(')');
        let has_odd_character = format.contains(|c: char| !c.is_ascii_graphic() && c != ' ' || "{}$^\"/".contains(c));
        if has_odd_character || format.contains("mixed(") || !format.split("type(%").skip(1).all(is_closed) {
            return Err("has text that is not an operand, a type, a word or punctuation".into());
        }
        let all: Vec<Element> = elements(format).collect();
        let count = |wanted: Element| all.iter().filter(|&&element| element == wanted).count();
        let has_variable =
            |slots: &[Slot], index| slots.iter().any(|slot| matches!((slot.rule, index), (Rule::T, 0) | (Rule::U, 1)));
        if let Some(slot) = self.operands.iter().find(|slot| count(Element::Operands(slot.name)) != 1) {
            return Err(format!("must name %{} once", slot.name));
        }
        for &element in &all {
            match element {
                Element::Operands(name) | Element::OperandTypes(name)
                    if self.operands.iter().all(|slot| slot.name != name) =>
                {
                    return Err(format!("names %{name}, which the op does not have"));
                }
                Element::Variable(index)
                    if !has_variable(self.operands, index) && !has_variable(self.results, index) =>
                {
                    return Err("names a type variable that the op does not have".into());
                }
                Element::Region => return Err("cannot have a region".into()),
                _ => {}
            }
        }
        let is_known = |index| {
            has_variable(self.operands, index)
                || !has_variable(self.results, index)
                || count(Element::Variable(index)) > 0
        };
        let lists_results = count(Element::ResultTypes) + count(Element::FunctionType) > 0;
        if lists_results || is_known(0) && is_known(1) {
            Ok(())
        } else {
            Err("must give the type of the result".into())
        }
    }
}
