//! Evaluates constant expressions. The result is a literal, a constant structure or a [`Table`].

mod arrays;
mod quads;
mod scalar;

use crate::asr::{Base, Class, Expr, Flags, Intrinsic, Op, Program, Table, VarId};
use std::rc::Rc;
use terrace_source::Span;

pub use arrays::from_bytes;
pub use scalar::{MAX_TEXT, compare, fit_text, wrap};

/// The most elements or characters that one evaluation makes, all its steps together.
const FUEL: i64 = 1 << 22;
const SMALL_FUEL: i64 = 1 << 13;

/// The value of `expr`, if it is a constant that is small enough and well defined.
pub fn evaluate(program: &Program, expr: &Expr) -> Option<Expr> {
    evaluate_with(program, expr, Vec::new())
}

/// Likewise, but giving up early: for what may as well be computed at run time.
pub fn evaluate_if_small(program: &Program, expr: &Expr) -> Option<Expr> {
    Evaluator { program, bound: Vec::new(), fuel: SMALL_FUEL }
        .value(expr)
        .map(|value| Expr { span: expr.span, ..value })
}

/// Likewise, with values for some variables.
pub fn evaluate_with(program: &Program, expr: &Expr, bound: Vec<(VarId, Expr)>) -> Option<Expr> {
    let mut value = Evaluator { program, bound, fuel: FUEL }.value(expr)?;
    value.span = expr.span;
    Some(value)
}

/// The limit, if that is why `expr` cannot be evaluated.
pub fn exceeded_limit(program: &Program, expr: &Expr) -> Option<i64> {
    let mut evaluator = Evaluator { program, bound: Vec::new(), fuel: FUEL };
    let mut repeats = |part: &Expr| {
        let is_long = |count: &Expr| evaluate(program, count).and_then(|count| count.as_integer()) > Some(0);
        part.op == Op::Intrinsic(Intrinsic::Repeat)
            && evaluate(program, &part.args[0]).is_some()
            && is_long(&part.args[1])
            && evaluate(program, part).is_none()
    };
    (evaluator.value(expr).is_none() && evaluator.fuel < 0)
        .then_some(FUEL)
        .or(expr.any(&mut repeats).then_some(MAX_TEXT))
}

struct Evaluator<'a> {
    program: &'a Program,
    /// The variables of enclosing implied loops and `Let`s.
    bound: Vec<(VarId, Expr)>,
    fuel: i64,
}

/// The elements of a constant; a scalar has one.
pub fn elements(value: &Expr) -> &[Expr] {
    if let Op::Table(table) = &value.op { &table.elements } else { std::slice::from_ref(value) }
}

fn shape(value: &Expr) -> &[i64] {
    if let Op::Table(table) = &value.op { &table.shape } else { &[] }
}

/// Element `index` of an array, or a scalar itself.
fn broadcast(value: &Expr, index: usize) -> Option<&Expr> {
    if value.ty.rank == 0 { Some(value) } else { elements(value).get(index) }
}

fn integers(value: &Expr) -> Option<Vec<i64>> {
    elements(value).iter().map(Expr::as_integer).collect()
}

/// The zero-based subscripts of element `index`.
fn subscripts(shape: &[i64], mut index: i64) -> Vec<i64> {
    let next = |&extent: &i64| {
        let subscript = index % extent;
        index /= extent;
        subscript
    };
    shape.iter().map(next).collect()
}

fn at<'a>(array: &'a Expr, subscripts: &[i64]) -> Option<&'a Expr> {
    let dimensions = subscripts.iter().zip(shape(array)).rev();
    let mut index = 0;
    for (&subscript, &extent) in dimensions {
        index = index * extent + (0..extent).contains(&subscript).then_some(subscript)?;
    }
    elements(array).get(index as usize)
}

impl Evaluator<'_> {
    fn spend(&mut self, amount: i64) -> Option<()> {
        self.fuel = self.fuel.saturating_sub(amount.max(0));
        (self.fuel >= 0).then_some(())
    }

    /// A constant of the type of `like`, whose elements come from `element(index, subscripts)`.
    fn generate(
        &mut self,
        like: &Expr,
        shape: Vec<i64>,
        mut element: impl FnMut(&mut Self, usize, &[i64]) -> Option<Expr>,
    ) -> Option<Expr> {
        let count =
            shape.iter().try_fold(1i64, |count, &extent| count.checked_mul((extent >= 0).then_some(extent)?))?;
        self.spend(count)?;
        let elements = (0..count).map(|index| element(self, index as usize, &subscripts(&shape, index)));
        let mut elements: Vec<Expr> = elements.collect::<Option<_>>()?;
        if shape.is_empty() {
            return elements.pop();
        }
        let length = self.program.known_length(elements.first().unwrap_or(like)).unwrap_or(0);
        Some(Expr::table(like.ty.base, Table { shape, length, elements }, like.span))
    }

    fn integer(&mut self, expr: &Expr, default: Option<i64>) -> Option<i64> {
        if expr.is_absent() { default } else { self.value(expr)?.as_integer() }
    }

    fn values(&mut self, args: &[Expr]) -> Option<Vec<Expr>> {
        args.iter().map(|arg| self.value(arg)).collect()
    }

    fn value(&mut self, expr: &Expr) -> Option<Expr> {
        let args = &expr.args;
        match &expr.op {
            Op::Integer(_) | Op::Real(_) | Op::Complex(..) | Op::Logical(_) | Op::Text(_) | Op::Table(_) => {
                Some(expr.clone())
            }
            Op::Quad(_) | Op::ComplexQuad(..) | Op::Null | Op::Absent => Some(expr.clone()),
            Op::Variable(id) => match self.bound.iter().rfind(|(bound, _)| bound == id) {
                Some((_, value)) => Some(value.clone()),
                None => self.named_constant(*id, expr),
            },
            Op::Structure => self.structure(expr),
            Op::Array => self.constructor(expr),
            Op::Element => self.section(expr),
            Op::Conditional => {
                let is_true = self.value(&args[0])?.op == Op::Logical(true);
                self.value(&args[if is_true { 1 } else { 2 }])
            }
            Op::Let => {
                let values = args[2..].iter().step_by(2).map(|arg| self.value(arg)).collect::<Option<Vec<_>>>()?;
                self.elementwise(expr, &values, |this, values| {
                    let outer = this.bound.len();
                    this.bound.extend(args[1..].iter().step_by(2).filter_map(Expr::whole).zip(values.iter().cloned()));
                    let result = this.value(&args[0]);
                    this.bound.truncate(outer);
                    result
                })
            }
            Op::Component(component) => {
                let (object, program) = (self.value(&args[0])?, self.program);
                self.elementwise(expr, &[object], |_, object| component_of(program, &object[0], *component))
            }
            Op::Intrinsic(intrinsic) if intrinsic.class() == Class::Inquiry => self.inquiry(*intrinsic, expr),
            Op::Intrinsic(intrinsic) if intrinsic.class() == Class::Transformational => {
                let values = self.values(args)?;
                self.transform(*intrinsic, expr, &values)
            }
            Op::Binary(_) | Op::Negate | Op::Not | Op::Convert | Op::Parentheses | Op::Intrinsic(_) => {
                self.scalarwise(expr)
            }
            Op::Substring | Op::RealPart | Op::ImaginaryPart => self.scalarwise(expr),
            _ => None,
        }
    }

    fn scalarwise(&mut self, expr: &Expr) -> Option<Expr> {
        let values = self.values(&expr.args)?;
        self.elementwise(expr, &values, |this, values| {
            let result = scalar::apply(&expr.op, expr.ty.base, values)?;
            if let Op::Text(bytes) = &result.op {
                this.spend(bytes.len() as i64 / 8)?;
            }
            Some(result)
        })
    }

    fn elementwise(
        &mut self,
        like: &Expr,
        values: &[Expr],
        mut apply: impl FnMut(&mut Self, &[Expr]) -> Option<Expr>,
    ) -> Option<Expr> {
        let Some(array) = values.iter().find(|value| value.ty.rank > 0) else { return apply(self, values) };
        self.generate(like, shape(array).to_vec(), |this, index, _| {
            apply(this, &values.iter().map(|value| broadcast(value, index).cloned()).collect::<Option<Vec<_>>>()?)
        })
    }

    fn named_constant(&mut self, id: VarId, reference: &Expr) -> Option<Expr> {
        let variable = &self.program[id];
        let value = variable.initial.present().filter(|_| variable.is(Flags::PARAMETER))?;
        self.spread_over(id, value, reference)
    }

    /// `value`, or if it is a scalar given to an array, a copy for each element.
    fn spread_over(&mut self, id: VarId, value: &Expr, like: &Expr) -> Option<Expr> {
        if value.ty.rank == self.program[id].ty.rank {
            return Some(value.clone());
        }
        let shape = self.program[id].constant_dimensions()?.iter().map(|dimension| dimension.1).collect();
        self.generate(like, shape, |_, _, _| Some(value.clone()))
    }

    fn structure(&mut self, expr: &Expr) -> Option<Expr> {
        let (program, mut args) = (self.program, Vec::new());
        for (&id, given) in program[expr.ty.base.derived()?].components.iter().zip(&expr.args) {
            let (component, value) = (&program[id], self.value(given)?);
            args.push(match value.op {
                Op::Null | Op::Absent => value,
                _ if component.is_indirect() => return None,
                _ => self.spread_over(id, &fit_text(value, component.length.as_integer())?, given)?,
            });
        }
        Some(Expr::new(Op::Structure, expr.ty, expr.span, args))
    }

    fn constructor(&mut self, expr: &Expr) -> Option<Expr> {
        let mut elements = Vec::new();
        self.append(&expr.args[1..], &mut elements)?;
        let mut length = 0;
        if expr.ty.base.is_character() {
            let first = self.program.known_length(elements.first().unwrap_or(expr));
            length = self.integer(&expr.args[0], first)?.max(0);
            self.spend(length.checked_mul(elements.len() as i64)? / 8)?;
            elements = elements.into_iter().map(|element| fit_text(element, Some(length))).collect::<Option<_>>()?;
        }
        Some(Expr::table(expr.ty.base, Table { shape: vec![elements.len() as i64], length, elements }, expr.span))
    }

    fn append(&mut self, items: &[Expr], out: &mut Vec<Expr>) -> Option<()> {
        for item in items {
            let (Op::ImpliedDo, [variable, start, end, step, inner @ ..]) = (&item.op, &item.args[..]) else {
                let value = self.value(item)?;
                self.spend(elements(&value).len() as i64)?;
                out.extend_from_slice(elements(&value));
                continue;
            };
            let (start, end, step) =
                (self.integer(start, None)?, self.integer(end, None)?, self.integer(step, Some(1))?);
            for index in self.progression(start, end, step)? {
                self.bound
                    .push((variable.whole()?, Expr::leaf(Op::Integer(index.into()), variable.ty.base, Span::NONE)));
                self.append(inner, out)?;
                self.bound.pop();
            }
        }
        Some(())
    }

    fn progression(&mut self, start: i64, end: i64, step: i64) -> Option<Vec<i64>> {
        let count = end.checked_sub(start)?.checked_add(step)?.checked_div(step)?;
        self.spend(count)?;
        Some((0..count).map(|index| start + index * step).collect())
    }

    fn lower_bound(&self, array: &Expr, dimension: usize) -> Option<i64> {
        match array
            .whole()
            .map(|id| &self.program[id])
            .filter(|_| array.parent().is_none_or(|object| object.ty.rank == 0))
        {
            Some(variable) => variable.bounds.get(dimension)?.args[0].as_integer(),
            None => Some(1),
        }
    }

    fn section(&mut self, expr: &Expr) -> Option<Expr> {
        let array = self.value(&expr.args[0])?;
        // For each dimension, the zero-based subscripts chosen and whether the dimension stays.
        let mut choices = Vec::new();
        for (dimension, (subscript, &extent)) in expr.args[1..].iter().zip(shape(&array)).enumerate() {
            let lower = self.lower_bound(&expr.args[0], dimension)?;
            let chosen = if let (Op::Range, [start, end, step]) = (&subscript.op, &subscript.args[..]) {
                let (start, end) = (self.integer(start, Some(lower))?, self.integer(end, Some(lower + extent - 1))?);
                let step = self.integer(step, Some(1))?;
                self.progression(start, end, step)?
            } else {
                integers(&self.value(subscript)?)?
            };
            let chosen: Vec<i64> = chosen.iter().map(|index| index.saturating_sub(lower)).collect();
            choices.push((chosen, subscript.op == Op::Range || subscript.ty.rank > 0));
        }
        let shape: Vec<i64> = choices.iter().filter(|choice| choice.1).map(|choice| choice.0.len() as i64).collect();
        (shape.len() == usize::from(expr.ty.rank)).then_some(())?;
        self.generate(expr, shape, |_, _, position| {
            let mut position = position.iter();
            let pick =
                |(chosen, stays): &(Vec<i64>, bool)| Some(chosen[if *stays { *position.next()? as usize } else { 0 }]);
            at(&array, &choices.iter().map(pick).collect::<Option<Vec<_>>>()?).cloned()
        })
    }

    /// Inquiries need only declarations; failing that, the value of their argument.
    fn inquiry(&mut self, intrinsic: Intrinsic, expr: &Expr) -> Option<Expr> {
        use Intrinsic::*;
        let (program, object) = (self.program, &expr.args[0]);
        let number = |value: i64| Some(Expr::leaf(Op::Integer(value.into()), expr.ty.base, expr.span));
        if object.ty.rank == crate::asr::Type::ASSUMED_RANK && !matches!(intrinsic, Len | StorageSize) {
            return None;
        }
        let mut length = || program.known_length(object).or_else(|| program.known_length(&self.value(object)?));
        match intrinsic {
            Len => number(length()?),
            Rank => number(object.ty.rank.into()),
            StorageSize if object.ty.base.is_polymorphic() || object.ty.base == Base::Assumed => None,
            StorageSize => {
                let count = if object.ty.base.is_character() { length()? } else { 1 };
                number(count.checked_mul(8 * program.size_of(object.ty.base) as i64)?)
            }
            Size | Shape | Lbound | Ubound => {
                let mut extents = program.known_shape(object);
                if extents.contains(&None)
                    && let Some(value) = self.value(object)
                {
                    extents = program.known_shape(&value);
                }
                let is_assumed_size = program.declaration(object).is_some_and(|variable| variable.is_assumed_size());
                let answer = |this: &mut Self, dimension: usize| {
                    let extent = *extents.get(dimension)?;
                    if intrinsic == Lbound && is_assumed_size && dimension + 1 == extents.len() {
                        return number(this.lower_bound(object, dimension)?);
                    }
                    number(match (intrinsic, extent?) {
                        (Size | Shape, extent) | (Ubound, extent @ 0) => extent,
                        (Lbound, 0) => 1,
                        (Lbound, _) => this.lower_bound(object, dimension)?,
                        (_, extent) => this.lower_bound(object, dimension)? + extent - 1,
                    })
                };
                match expr.args.get(1).and_then(Expr::present) {
                    Some(dim) => {
                        let dimension = usize::try_from(self.integer(dim, None)? - 1).ok()?;
                        answer(self, dimension)
                    }
                    None if intrinsic == Size => {
                        number(extents.iter().try_fold(1i64, |size, &n| size.checked_mul(n?))?)
                    }
                    None => self.generate(expr, vec![extents.len() as i64], |this, index, _| answer(this, index)),
                }
            }
            _ => None,
        }
    }
}

/// A component of a constant structure, which may be inherited.
fn component_of(program: &Program, object: &Expr, component: VarId) -> Option<Expr> {
    let definition = &program[object.ty.base.derived()?];
    match definition.components.iter().position(|&own| own == component) {
        Some(position) => object.args.get(position).filter(|value| value.is_constant()).cloned(),
        None => definition.parent.and_then(|_| component_of(program, object.args.first()?, component)),
    }
}

fn text(characters: impl IntoIterator<Item = u32>, kind: u8) -> Op {
    let bytes = characters.into_iter().flat_map(|code| code.to_le_bytes().into_iter().take(kind.into()));
    Op::Text(bytes.collect::<Rc<[u8]>>())
}
