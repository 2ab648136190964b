//! Writes an op by its syntax format.

use super::Printer;
use crate::format::{Element, attr_def, elements, slot_index};
use crate::*;
use smallvec::SmallVec;

impl<'a> Printer<'a> {
    /// Writes an op by a format. An op's own syntax may use this for a part of itself.
    pub fn formatted(&mut self, op: Op, format: &'static str) {
        if !format.starts_with(['(', '[']) {
            self.text(" ");
        }
        self.elements(op, format, format, &mut 0);
        self.trim();
    }

    /// Integers, with the next of `values` for each that is [`DYNAMIC`].
    pub fn mixed(&mut self, entries: &[i64], values: &[Value]) -> &mut Self {
        let mut values = values.iter();
        self.list(entries, |printer, &entry| match entry {
            DYNAMIC => printer.value(*values.next().expect("each dynamic entry has a value")),
            fixed => printer.display(fixed),
        })
    }

    fn trim(&mut self) -> &mut Self {
        self.out.text.truncate(self.out.text.trim_end_matches(' ').len());
        self
    }

    fn elements(&mut self, op: Op, whole: &'static str, part: &'static str, next_region: &mut usize) {
        let (ctx, body) = (self.ctx, self.body);
        let def = ctx.def(body.opcode(op));
        for element in elements(part) {
            let _: &mut Self = match element {
                Element::Space => self.trim().text(" "),
                Element::Literal(text) => self.text(text),
                Element::Operands(name) => self.values(self.slot(op, name)),
                Element::Attr(name) => {
                    let attr = attr_def(ctx, def, name);
                    self.attr_in_form(attr, body.attr(op, attr.key).expect("a format's attribute is required"))
                }
                Element::Mixed(values, numbers) => {
                    let entries = body.attr(op, attr_def(ctx, def, numbers).key).and_then(|list| ctx.as_ints(list));
                    self.mixed(entries.unwrap_or_default(), self.slot(op, values))
                }
                Element::Dropped(_) => self,
                Element::Dict { .. } if body.attrs(op).is_empty() => self,
                Element::Dict { keyword } => {
                    let mut named = SmallVec::<Symbol, 8>::new();
                    self.named_attrs(def, whole, &mut named);
                    if keyword { self.trim().keyword_dict(op, &named) } else { self.trim().dict(op, &named) }
                }
                Element::Variable(index) => self.ty(self.variable(op, index)),
                Element::OperandTypes(name) => self.types(&body.types(self.slot(op, name))),
                Element::ResultTypes => self.types(&body.types(body.results(op))),
                Element::FunctionType => {
                    self.function_type(&body.types(body.own_operands(op)), &body.types(body.results(op)))
                }
                Element::Edge(index) => self.edge(op, body.edges(op)[index]),
                Element::Region => {
                    *next_region += 1;
                    self.region(body.regions(op)[*next_region - 1])
                }
                Element::Optional(group) => {
                    if self.is_present(op, group, *next_region) {
                        self.elements(op, whole, group, next_region);
                    } else {
                        *next_region += elements(group).filter(|&element| element == Element::Region).count();
                    }
                    self
                }
            };
        }
    }

    fn named_attrs(&self, def: &OpDef, format: &'static str, named: &mut SmallVec<Symbol, 8>) {
        for element in elements(format) {
            match element {
                Element::Attr(name) | Element::Mixed(_, name) => named.push(attr_def(self.ctx, def, name).key),
                Element::Optional(group) => self.named_attrs(def, group, named),
                _ => {}
            }
        }
    }

    fn is_present(&self, op: Op, group: &'static str, next_region: usize) -> bool {
        let body = self.body;
        let presence = |element| match element {
            Element::Operands(name) | Element::OperandTypes(name) => Some(!self.slot(op, name).is_empty()),
            Element::Attr(name) => {
                Some(body.attr(op, attr_def(self.ctx, self.ctx.def(body.opcode(op)), name).key).is_some())
            }
            Element::Mixed(_, name) => {
                Some(body.attr(op, attr_def(self.ctx, self.ctx.def(body.opcode(op)), name).key).is_some())
            }
            Element::ResultTypes => Some(body.results(op).len() > 0),
            Element::Region => Some(body.entry(op, next_region).is_some()),
            _ => None,
        };
        elements(group).find_map(presence).expect("an optional group holds a variable")
    }

    fn slot(&self, op: Op, name: &str) -> &'a [Value] {
        let (def, operands) = (self.ctx.def(self.body.opcode(op)), self.body.own_operands(op));
        &operands[self
            .ctx
            .operand_ranges(self.body, op)
            .expect("the operands fit the table")
            .swap_remove(slot_index(def, name))]
    }

    fn variable(&self, op: Op, index: usize) -> Type {
        let (body, def) = (self.body, self.ctx.def(self.body.opcode(op)));
        let find = |slots: &[Slot], ranges: Option<Ranges>| {
            let binds = |slot: &Slot| matches!((slot.rule, index), (Rule::T, 0) | (Rule::U, 1));
            slots
                .iter()
                .zip(ranges?)
                .find(|(slot, range)| binds(slot) && !range.is_empty())
                .map(|(_, range)| range.start)
        };
        let operand = find(def.operands, self.ctx.operand_ranges(body, op)).map(|position| body.operands(op)[position]);
        let value = operand
            .or_else(|| body.results(op).nth(find(def.results, slot_ranges(def.results, body.results(op).len()))?));
        body.ty(value.expect("something has the variable's type"))
    }

    /// An attribute as a format's `$name` writes it.
    pub fn attr_in_form(&mut self, def: &AttrDef, attr: Attr) -> &mut Self {
        let (ctx, small) = (self.ctx, usize::from(attr.as_small().unwrap_or(0)));
        match (def.form, ctx.attr_kind(attr)) {
            (AttrForm::Flag, _) => self.text(ctx.name(def.key).trim_end_matches('_')),
            (AttrForm::Int | AttrForm::IntOf(_), AttrKind::Int(value, _)) => self.display(value),
            (AttrForm::Ints, AttrKind::IntArray { values, .. }) => self.list(values, Self::display),
            (AttrForm::Word { .. }, AttrKind::Dialect { params, .. }) => self.attr(params[0]),
            (AttrForm::Name, AttrKind::Str(name)) => self.symbol(*name),
            (AttrForm::Enum { words, .. }, _) => self.text(words[small]),
            (AttrForm::QuotedEnum { words }, _) => self.string(words[small].as_bytes()),
            (AttrForm::Bits { .. }, _) if small == 0 => self.text("none"),
            (AttrForm::Bits { words, .. }, _) => self
                .list(words.iter().enumerate().filter(|(bit, _)| small >> bit & 1 == 1), |printer, (_, word)| {
                    printer.text(word)
                }),
            _ => self.attr(attr),
        }
    }
}
