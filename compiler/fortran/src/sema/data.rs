//! `DATA` statements become runs of constants at byte offsets.

use super::{Analyzer, Checked};
use crate::asr::{Expr, Flags, Op, Type, VarId};
use crate::fold;
use crate::syntax::ast::{self, DeclKind};
use terrace_source::Span;

/// The most scalars that one statement may initialise.
const MAX_ELEMENTS: i64 = 1 << 24;

type Bound = [(VarId, Expr)];

/// The values of one statement, each with the number of times that it is still to be used.
struct Values {
    remaining: std::collections::VecDeque<(i64, Expr)>,
    steps: i64,
}

/// Adds `count` copies of a value of `size` bytes, as a part of the last run if they continue it.
fn add_run(runs: &mut Vec<Expr>, offset: u64, count: u64, size: u64, value: Expr, span: Span) {
    // Equal reals may differ in the sign of zero.
    let is_same = |last: &Expr| match (&last.op, &value.op) {
        (Op::Real(last), Op::Real(next)) if last.to_bits() != next.to_bits() => false,
        (Op::Real(_) | Op::Integer(_) | Op::Logical(_) | Op::Text(_), _) => *last == value,
        _ => false,
    };
    if let Some(Expr { op: Op::Fill { offset: start, count: so_far }, args, .. }) = runs.last_mut()
        && *start + *so_far * size == offset
        && is_same(&args[0])
    {
        return *so_far += count;
    }
    runs.push(Expr::new(Op::Fill { offset, count }, Type::NONE, span, vec![value]));
}

impl<'a> Analyzer<'a> {
    pub fn data_statements(&mut self) {
        for statement in self.scopes[self.scope].statements.clone() {
            if let DeclKind::Data { objects, values } = &statement.kind {
                self.data(objects, values).ok();
            }
        }
    }

    fn data(&mut self, objects: &[ast::Expr], given: &[ast::DataValue]) -> Checked<()> {
        let mut values = Values { remaining: Default::default(), steps: 0 };
        for ast::DataValue { repeat, value } in given {
            let count = repeat.as_ref().map_or(Ok(1), |repeat| self.constant_integer(repeat))?;
            let value = self.actual(value)?;
            values.remaining.extend((count > 0).then_some((count, value)));
        }
        for object in objects {
            let object = self.constructor_item(object)?;
            self.fill(&object, &mut Vec::new(), &mut values)?;
        }
        Ok(())
    }

    fn fill(&mut self, object: &Expr, bound: &mut Vec<(VarId, Expr)>, values: &mut Values) -> Checked<()> {
        if let (Op::ImpliedDo, [variable, range @ ..]) = (&object.op, &object.args[..]) {
            for index in self.static_progression(&range[..3], (0, 0), bound)? {
                values.steps += 1;
                if values.steps > MAX_ELEMENTS {
                    return self
                        .fail(object.span, format!("a DATA statement may initialise at most {MAX_ELEMENTS} elements"));
                }
                bound.extend(
                    variable
                        .whole()
                        .map(|id| (id, Expr::leaf(Op::Integer(index.into()), variable.ty.base, object.span))),
                );
                range[3..].iter().try_for_each(|item| self.fill(item, bound, values))?;
                bound.pop();
            }
            return Ok(());
        }
        let (id, offsets) = self.static_offsets(object, bound)?;
        if self.program[id].is(Flags::DUMMY | Flags::RESULT | Flags::PARAMETER | Flags::ALLOCATABLE) {
            return self.fail(object.span, format!("'{}' cannot be initialised by DATA", self.program[id].name));
        }
        let (block, start) = self.program[id].overlay.unwrap_or((id, 0));
        for saved in [id, block] {
            self.program[saved].flags = (self.program[saved].flags | Flags::SAVE) - Flags::SCOPED;
        }
        if self.program.has(object, Flags::POINTER) {
            return match values.remaining.pop_front() {
                Some((1, Expr { op: Op::Null, .. })) => Ok(()),
                Some((1, target)) if object.op == Op::Variable(id) => self.point_initially(id, target),
                _ => self.fail(object.span, "DATA can give a pointer component only NULL()"),
            };
        }
        let length = if object.ty.base.is_character() { self.static_length(object, bound)? } else { 1 };
        let size = self.program.size_of(object.ty.base) * length as u64;
        let mut offsets = &offsets[..];
        // As in gfortran, an array may run out of values.
        while let (Some(&first), Some((count, value))) = (offsets.first(), values.remaining.front_mut()) {
            let adjacent = offsets
                .iter()
                .zip(0..*count)
                .take_while(|&(&offset, index)| offset == first + index * size as i64)
                .count();
            let value = self.convert(value.clone(), object.ty.base)?;
            let value = self.require_constant(&value)?;
            if value.ty.rank > 0 {
                return self.fail(value.span, "a value in DATA must be a scalar");
            }
            let Some(value) = fold::fit_text(value, Some(length)) else {
                return self.fail(object.span, format!("DATA can give a string at most {} characters", fold::MAX_TEXT));
            };
            add_run(&mut self.program[block].data, start + first as u64, adjacent as u64, size, value, object.span);
            offsets = &offsets[adjacent..];
            values.remaining[0].0 -= adjacent as i64;
            values.remaining.pop_front_if(|value| value.0 == 0);
        }
        if object.ty.rank == 0 && !offsets.is_empty() {
            return self.fail(object.span, "this DATA statement has more variables than values");
        }
        Ok(())
    }

    fn static_integer(&mut self, expr: &Expr, default: i64, bound: &Bound) -> Checked<i64> {
        if expr.is_absent() {
            return Ok(default);
        }
        let value = fold::evaluate_with(&self.program, expr, bound.to_vec()).and_then(|value| value.as_integer());
        value.ok_or_else(|| self.error(expr.span, "this must be a constant"))
    }

    /// The values of start, end and step, where `defaults` stand in for the first two.
    fn static_progression(&mut self, range: &[Expr], defaults: (i64, i64), bound: &Bound) -> Checked<Vec<i64>> {
        let (start, end) =
            (self.static_integer(&range[0], defaults.0, bound)?, self.static_integer(&range[1], defaults.1, bound)?);
        let step = self.static_integer(&range[2], 1, bound)?;
        match end.saturating_sub(start).saturating_add(step).checked_div(step) {
            Some(count) if count <= MAX_ELEMENTS => Ok((0..count).map(|index| start + index * step).collect()),
            _ => self.fail(
                range[0].span,
                format!("this range needs a step that is not zero, and at most {MAX_ELEMENTS} elements"),
            ),
        }
    }

    fn static_length(&mut self, string: &Expr, bound: &Bound) -> Checked<i64> {
        let (Op::Substring, [whole, start, end]) = (&string.op, &string.args[..]) else {
            return Ok(self.program.known_length(string).unwrap_or(0));
        };
        let length = self.static_length(whole, bound)?;
        let (start, end) = (self.static_integer(start, 1, bound)?, self.static_integer(end, length, bound)?);
        if start <= end && (start < 1 || end > length) {
            return self.fail(string.span, format!("the substring {start}:{end} is outside 1:{length}"));
        }
        Ok((end - start + 1).max(0))
    }

    /// The variable of a designator with constant subscripts, and the byte offset of each element that it selects.
    pub fn static_offsets(&mut self, designator: &Expr, bound: &Bound) -> Checked<(VarId, Vec<i64>)> {
        let (named, subscripts) = match designator.op {
            Op::Element => (&designator.args[0], &designator.args[1..]),
            _ => (designator, &[][..]),
        };
        let (root, mut offsets, start) = match (&named.op, named.args.first()) {
            (Op::Variable(id), _) => (*id, vec![0], 0),
            (_, Some(parent))
                if named.parent().is_some() && !self.program.has(parent, Flags::POINTER | Flags::ALLOCATABLE) =>
            {
                let (root, offsets) = self.static_offsets(parent, bound)?;
                let unit = self.program.size_of(named.ty.base) as i64;
                let start = match named.op {
                    Op::Component(component) => self.program.offset_of(component) as i64,
                    Op::Substring => (self.static_integer(&named.args[1], 1, bound)? - 1).max(0) * unit,
                    Op::ImaginaryPart => unit,
                    _ => 0,
                };
                (root, offsets, start)
            }
            _ => {
                return self
                    .fail(designator.span, "this must be a variable, or a part of one with constant subscripts");
            }
        };
        let mut inner = vec![start];
        if let Some(variable) = named.whole().map(|id| &self.program[id]).filter(|variable| !variable.is_indirect()) {
            let (Some(dimensions), Some(size)) = (variable.constant_dimensions(), self.program.element_size(variable))
            else {
                return self.fail(designator.span, format!("'{}' must have a constant size", variable.name));
            };
            let (mut stride, whole) = (size as i64, [Expr::absent(), Expr::absent(), Expr::absent()]);
            for (dimension, (lower, extent)) in dimensions.into_iter().enumerate() {
                let limits = (lower, lower + extent - 1);
                let chosen = match subscripts.get(dimension) {
                    Some(subscript) if subscript.op != Op::Range => vec![self.static_integer(subscript, 0, bound)?],
                    range => self.static_progression(range.map_or(&whole, |range| &range.args), limits, bound)?,
                };
                if let Some(outside) = chosen.iter().find(|index| !(limits.0..=limits.1).contains(index)) {
                    return self.fail(
                        designator.span,
                        format!("index {outside} is outside the bounds {}:{}", limits.0, limits.1),
                    );
                }
                if (chosen.len() * inner.len() * offsets.len()) as i64 > MAX_ELEMENTS {
                    return self.fail(designator.span, format!("this has more than {MAX_ELEMENTS} elements"));
                }
                inner = chosen
                    .iter()
                    .flat_map(|index| inner.iter().map(move |offset| offset + (index - lower) * stride))
                    .collect();
                stride = stride.saturating_mul(extent);
            }
        }
        offsets = offsets.iter().flat_map(|outer| inner.iter().map(move |offset| outer + offset)).collect();
        Ok((root, offsets))
    }
}
