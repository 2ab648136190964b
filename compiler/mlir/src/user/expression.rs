//! `add(%x, arith.mulf(%y, 2.0))`: a tree of ops with no types, to match or to build.

use rustc_hash::FxHashMap;
use terrace_dialects::{Build, arith, key};
use terrace_ir::parse::{Parsed, Parser, TokenKind, error};
use terrace_ir::*;
use terrace_source::{Diagnostic, Span};

pub(super) struct Expression {
    span: Span,
    kind: Kind,
}

enum Kind {
    Variable(String),
    /// Its text, with its sign.
    Number(String),
    /// The opcode is known once every file has been read.
    Op {
        name: String,
        opcode: Opcode,
        operands: Vec<Expression>,
    },
}

/// The value of each variable.
pub(super) type Bindings<'e> = FxHashMap<&'e str, Value>;

impl Expression {
    /// A name with no dot is that of an op of `dialect`.
    pub fn parse(parser: &mut Parser, dialect: &str) -> Parsed<Expression> {
        let span = parser.span();
        let kind = if parser.at_kind(TokenKind::Value) {
            Kind::Variable(parser.bump().text.to_owned())
        } else if parser.at_kind(TokenKind::Word) {
            let name = parser
                .word()
                .map(|word| if word.contains('.') { word.to_owned() } else { format!("{dialect}.{word}") })?;
            Kind::Op {
                name,
                opcode: Opcode::UNKNOWN,
                operands: parser.list("()", |parser| Expression::parse(parser, dialect))?,
            }
        } else {
            let sign = if parser.eat("-") { "-" } else { "" };
            if !parser.at_kind(TokenKind::Int) && !parser.at_kind(TokenKind::Float) {
                return error(parser.span(), "expected a variable such as %x, a number, or an op such as add(%x, %y)");
            }
            Kind::Number(format!("{sign}{}", parser.bump().text))
        };
        Ok(Expression { span, kind })
    }

    /// Finds each op, and checks that it is one that an expression can hold.
    pub fn resolve(&mut self, ctx: &Context) -> Result<(), Diagnostic> {
        let Kind::Op { name, opcode, operands } = &mut self.kind else { return Ok(()) };
        let problem = |problem: String| Err(Diagnostic::error(self.span, format!("'{name}' {problem}")));
        let Some(found) = ctx.opcodes().find(|&known| ctx.def(known).name == name) else {
            return problem("is not a known op".into());
        };
        let def = ctx.def(found);
        let is_plain = def.operands.iter().chain(def.results).all(|slot| slot.arity == Arity::One)
            && def.attrs.iter().all(|attr| !attr.required);
        if !is_plain || def.results.len() != 1 || def.regions != Some(0) || !def.traits.contains(Traits::PURE) {
            return problem(
                "cannot be in an expression, which takes pure ops with one result, and no attributes or regions".into(),
            );
        }
        if def.operands.len() != operands.len() {
            return problem(format!("takes {} operands, not {}", def.operands.len(), operands.len()));
        }
        *opcode = found;
        operands.iter_mut().try_for_each(|operand| operand.resolve(ctx))
    }

    pub fn root(&self) -> Option<Opcode> {
        if let Kind::Op { opcode, .. } = self.kind { Some(opcode) } else { None }
    }

    /// Each use of a variable.
    pub fn variables(&self) -> Vec<(&str, Span)> {
        match &self.kind {
            Kind::Variable(name) => vec![(name, self.span)],
            Kind::Number(_) => Vec::new(),
            Kind::Op { operands, .. } => operands.iter().flat_map(Expression::variables).collect(),
        }
    }

    pub fn check_bound(&self, known: &[&str]) -> Result<(), Diagnostic> {
        match self.variables().into_iter().find(|(name, _)| !known.contains(name)) {
            Some((name, span)) => Err(Diagnostic::error(span, format!("{name} has no value here"))),
            None => Ok(()),
        }
    }

    /// Each way in which `value` has this form, given the variables that are `bound` already.
    pub fn matches<'e>(&'e self, b: &Builder, value: Value, mut bound: Bindings<'e>) -> Vec<Bindings<'e>> {
        /// Each commutative op may double the ways.
        const MAX_WAYS: usize = 64;
        let fits = match &self.kind {
            Kind::Variable(name) => *bound.entry(name).or_insert(value) == value,
            Kind::Number(text) => {
                let constant = b.defined_by(value, arith::CONSTANT).and_then(|op| b.attr(op, key::VALUE));
                constant.is_some() && constant == number(b.ctx, text, b.ty(value))
            }
            Kind::Op { opcode, operands, .. } => {
                let Some(op) = b.defined_by(value, *opcode) else { return Vec::new() };
                let in_order = |is_swapped: bool| {
                    operands.iter().enumerate().fold(vec![bound.clone()], |ways, (position, operand)| {
                        let value = b.operand(op, position ^ usize::from(is_swapped));
                        ways.into_iter().flat_map(|bound| operand.matches(b, value, bound)).take(MAX_WAYS).collect()
                    })
                };
                return [false, true][..1 + usize::from(b.has(op, Traits::COMMUTATIVE))]
                    .iter()
                    .flat_map(|&is_swapped| in_order(is_swapped))
                    .collect();
            }
        };
        Vec::from_iter(fits.then_some(bound))
    }

    /// Builds a value, whose type is `wanted` where the operands do not decide it.
    pub fn build(&self, b: &mut Builder, bound: &Bindings, wanted: Type) -> Result<Value, Diagnostic> {
        let ctx = b.ctx;
        let unfit =
            |ty| Diagnostic::error(self.span, format!("this cannot be a value of type {}", print::type_text(ctx, ty)));
        match &self.kind {
            Kind::Variable(name) => Ok(bound[name.as_str()]),
            Kind::Number(text) => {
                let constant = number(ctx, text, wanted).ok_or_else(|| unfit(wanted))?;
                Ok(b.constant_of(wanted, constant))
            }
            Kind::Op { opcode, operands, .. } => {
                let (def, mut variables, mut values) = (ctx.def(*opcode), [None; 2], vec![None; operands.len()]);
                // Numbers come last, and take their types from the other operands.
                for numbers in [false, true] {
                    for (position, operand) in operands
                        .iter()
                        .enumerate()
                        .filter(|(_, operand)| matches!(operand.kind, Kind::Number(_)) == numbers)
                    {
                        let rule = def.operands[position].rule;
                        let value = operand.build(
                            b,
                            bound,
                            rule.infer(ctx, variables.map(|known| known.or(Some(wanted)))).unwrap_or(wanted),
                        )?;
                        rule.bind(b.ty(value), &mut variables);
                        values[position] = Some(value);
                    }
                }
                let ty = def.results[0].rule.infer(ctx, variables).unwrap_or(wanted);
                Ok(b.value(*opcode, &Values::from_iter(values.into_iter().flatten()), ty, &[]))
            }
        }
    }
}

/// The constant of type `ty` that has this number in every element.
fn number(ctx: &Context, text: &str, ty: Type) -> Option<Attr> {
    let element = crate::entry::number(ctx, ctx.element(ty), text)?;
    if ctx.element(ty) == ty {
        return Some(element);
    }
    let mut data = Vec::new();
    ctx.write_number(ctx.attr_kind(element), &mut data);
    let is_fixed =
        ctx.lanes(ty).is_some() || ctx.is_tensor(ty) && !ctx.is_unranked(ty) && !ctx.shape(ty).contains(&DYNAMIC);
    is_fixed.then(|| ctx.dense_attr(ty, &data))
}
