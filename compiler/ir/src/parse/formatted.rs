//! Reads an op by its syntax format.

use super::{Parsed, Parser, TokenKind, Use};
use crate::format::{Element, attr_def, elements, slot_index};
use crate::*;
use smallvec::SmallVec;

/// What has been read so far. Types mostly follow the values that they belong to.
#[derive(Default)]
struct Progress<'a> {
    /// Each operand with its slot, and its type if that was written.
    operands: SmallVec<(usize, Use<'a>, Option<Type>), 4>,
    variables: [Option<Type>; 2],
    has_result_types: bool,
}

impl AttrForm {
    /// The value of an enum, or of flags, that these words name.
    pub(crate) fn value_of(self, chosen: &[&str]) -> Option<Attr> {
        let value = match (self, chosen) {
            (AttrForm::Enum { words, .. } | AttrForm::QuotedEnum { words }, [word]) => {
                words.iter().position(|known| known == word)?
            }
            (AttrForm::Bits { .. }, ["none"]) => 0,
            (AttrForm::Bits { words, .. }, ["fast"]) => (1 << words.len()) - 1,
            (AttrForm::Bits { words, .. }, _) => chosen
                .iter()
                .try_fold(0, |bits, word| Some(bits | 1 << words.iter().position(|known| known == word)?))?,
            _ => return None,
        };
        Some(Attr::small(value as u8))
    }
}

impl<'a> Parser<'a> {
    /// Reads text by a format. An op's own syntax may use this for a part of itself.
    pub fn formatted(&mut self, def: &OpDef, format: &'static str, state: &mut OpState) -> Parsed<()> {
        let mut progress = Progress::default();
        self.elements(def, format, state, &mut progress)?;
        let Progress { mut operands, mut variables, has_result_types } = progress;
        let written = operands.iter().filter_map(|&(slot, _, ty)| Some((def.operands[slot].rule, ty?)));
        for (rule, ty) in written.chain(def.results.iter().map(|slot| slot.rule).zip(state.results.iter().copied())) {
            rule.bind(ty, &mut variables);
        }
        let ctx = self.ctx;

        if def.has_segments() {
            let size = |slot| operands.iter().filter(|operand| operand.0 == slot).count() as i64;
            state
                .attrs
                .push((Symbol::SEGMENTS, ctx.ints_attr(Type::I32, &Vec::from_iter((0..def.operands.len()).map(size)))));
        }
        operands.sort_by_key(|operand| operand.0);
        for (slot, name, ty) in operands {
            let value = match ty.or_else(|| def.operands[slot].rule.infer(ctx, variables)) {
                Some(ty) => self.resolve(name, ty)?,
                None => self.resolve_defined(name)?,
            };
            def.operands[slot].rule.bind(self.body.ty(value), &mut variables);
            state.operands.push(value);
        }
        if !has_result_types {
            let infer = |slot: &Slot| slot.rule.infer(ctx, variables).expect("the format gives every type");
            state.results.extend(def.results.iter().filter(|slot| slot.arity == Arity::One).map(infer));
        }
        Ok(())
    }

    fn elements(
        &mut self,
        def: &OpDef,
        format: &'static str,
        state: &mut OpState,
        progress: &mut Progress<'a>,
    ) -> Parsed<()> {
        for element in elements(format) {
            match element {
                Element::Space => {}
                Element::Literal(text) => self.expect(text)?,
                Element::Operands(name) => {
                    let slot = slot_index(def, name);
                    if def.operands[slot].arity == Arity::Many {
                        progress.operands.extend(self.operands()?.into_iter().map(|name| (slot, name, None)));
                    } else {
                        progress.operands.push((slot, self.operand()?, None));
                    }
                }
                Element::Attr(name) => {
                    let attr = attr_def(self.ctx, def, name);
                    state.attrs.push((attr.key, self.attr_in_form(attr)?));
                }
                Element::Mixed(values, numbers) => {
                    let (slot, (entries, open)) = (slot_index(def, values), self.mixed()?);
                    progress.operands.extend(open.into_iter().map(|name| (slot, name, None)));
                    state.attrs.push((attr_def(self.ctx, def, numbers).key, self.ctx.ints_attr(Type::I64, &entries)));
                }
                Element::Dropped(group) if self.at_group(def, group) => {
                    self.elements(def, group, &mut OpState::default(), &mut Progress::default())?
                }
                Element::Dropped(_) => {}
                Element::Dict { keyword } => {
                    state.attrs.extend(if keyword { self.keyword_dict()? } else { self.dict()? })
                }
                Element::Variable(index) => progress.variables[index] = Some(self.ty()?),
                Element::OperandTypes(name) => {
                    let slot = slot_index(def, name);
                    for (index, operand) in progress.operands.iter_mut().filter(|operand| operand.0 == slot).enumerate()
                    {
                        if index > 0 {
                            self.expect(",")?;
                        }
                        operand.2 = Some(self.ty()?);
                    }
                }
                Element::ResultTypes => {
                    state.results = if self.at(")") { SmallVec::new() } else { self.types()?.into() };
                    progress.has_result_types = true;
                }
                Element::FunctionType => {
                    let start = self.span();
                    let (inputs, results) = self.function_type()?;
                    if inputs.len() != progress.operands.len() {
                        let message = format!(
                            "there are {} operands, but {} types for them",
                            progress.operands.len(),
                            inputs.len()
                        );
                        return super::error(self.span_from(start), message);
                    }
                    progress.operands.iter_mut().zip(inputs).for_each(|(operand, ty)| operand.2 = Some(ty));
                    (state.results, progress.has_result_types) = (results.into(), true);
                }
                Element::Edge(_) => state.edges.push(self.edge()?),
                Element::Region => state.regions.push(self.region(&[])?),
                Element::Optional(group) if self.at_group(def, group) => self.elements(def, group, state, progress)?,
                Element::Optional(group) => {
                    let absent = elements(group).filter(|&element| element == Element::Region);
                    state.regions.extend(absent.map(|_| self.body.new_region()));
                }
            }
        }
        Ok(())
    }

    /// Integers and values up to a closing bracket: each integer, with [`DYNAMIC`] for a value, and the values.
    pub fn mixed(&mut self) -> Parsed<(Vec<i64>, Vec<Use<'a>>)> {
        let mut open = Vec::new();
        let entry = |parser: &mut Self| match parser.at_kind(TokenKind::Value) {
            true => parser.operand().map(|name| open.push(name)).map(|()| DYNAMIC),
            false => parser.integer(),
        };
        let entries = if self.at("]") || self.at(")") { Vec::new() } else { self.separated(entry)? };
        Ok((entries, open))
    }

    /// Whether a value comes next, and is not the start of the next op.
    pub fn at_operand(&self) -> bool {
        let mut ahead = self.token;
        while matches!(ahead.kind, TokenKind::Value | TokenKind::Int) || matches!(ahead.text, "," | ":") {
            ahead = super::lexer::token_at(self.text, ahead.start + ahead.text.len());
        }
        self.at_kind(TokenKind::Value) && ahead.text != "="
    }

    fn at_group(&self, def: &OpDef, group: &'static str) -> bool {
        match elements(group).find(|&element| element != Element::Space) {
            Some(Element::Literal(text)) => self.at(text),
            Some(Element::Operands(_)) => self.at_operand(),
            Some(Element::Region) => self.at("{"),
            Some(Element::Attr(name)) => match attr_def(self.ctx, def, name).form {
                AttrForm::Flag => self.at(name.trim_end_matches('_')),
                AttrForm::Int | AttrForm::Ints => self.at_kind(TokenKind::Int) || self.at("-"),
                AttrForm::Name | AttrForm::SymbolRef => self.at_kind(TokenKind::Symbol),
                AttrForm::Enum { words, .. } | AttrForm::Bits { words, .. } | AttrForm::Word { words, .. } => {
                    words.contains(&self.token.text)
                }
                AttrForm::Type => self.at_type(),
                _ => self.at_kind(TokenKind::Str),
            },
            _ => unreachable!("an optional group opens with a literal, an operand or an attribute"),
        }
    }

    /// An attribute as a format's `$name` writes it.
    pub fn attr_in_form(&mut self, attr: &AttrDef) -> Parsed<Attr> {
        let (ctx, span) = (self.ctx, self.span());
        Ok(match attr.form {
            AttrForm::Any | AttrForm::Default(_) | AttrForm::Map => self.attr()?,
            AttrForm::Flag => self.expect(ctx.name(attr.key).trim_end_matches('_')).map(|()| Attr::UNIT)?,
            AttrForm::Word { name, .. } => ctx
                .attr(AttrKind::Dialect { name: ctx.symbol(name), params: Box::new([ctx.keyword_attr(self.word()?)]) }),
            AttrForm::IntOf(ty) => ctx.attr(self.number_of(ty)?),
            AttrForm::Int => ctx.int_attr(Type::I64, self.integer()?),
            AttrForm::Ints if self.at("]") || self.at(")") => ctx.ints_attr(Type::I64, &[]),
            AttrForm::Ints => ctx.ints_attr(Type::I64, &self.separated(Self::integer)?),
            AttrForm::Str => ctx.bytes_attr(&self.string()?),
            AttrForm::Name => ctx.name_attr(self.symbol()?),
            AttrForm::SymbolRef => ctx.symbol_attr(self.symbol()?),
            AttrForm::Type => ctx.type_attr(self.ty()?),
            AttrForm::Enum { words, .. } | AttrForm::QuotedEnum { words } | AttrForm::Bits { words, .. } => {
                let is_list = matches!(attr.form, AttrForm::Bits { .. });
                let chosen =
                    if is_list { self.separated(Self::word)? } else { vec![self.bump().text.trim_matches('"')] };
                let unknown = || super::error(self.span_from(span), format!("expected one of: {}", words.join(", ")));
                attr.form.value_of(&chosen).map_or_else(unknown, Ok)?
            }
        })
    }
}
