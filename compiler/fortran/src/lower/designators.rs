//! Finds where a designator's data lies, checking subscripts and allocation on the way.

use super::Lowerer;
use super::cells::Cell;
use super::place::{Dimension, Element, Place};
use super::size::{ONE, Size, ZERO};
use super::variables::Binding;
use crate::abi;
use crate::asr::{Expr, Flags, Holding, Op, VarId};
use terrace_dialects::{Build, IntPredicate};
use terrace_ir::{Type, Value};

/// A subscript, evaluated.
#[derive(Clone)]
pub enum Subscript {
    Index(Size),
    /// Start, end and step.
    Range(Option<Size>, Option<Size>, Size),
}

impl<'a> Lowerer<'a> {
    /// An integer expression.
    pub fn size(&mut self, expr: &'a Expr) -> Size {
        expr.as_integer().map_or_else(
            || {
                let value = self.evaluate(expr);
                self.size_from(value)
            },
            Size::Known,
        )
    }

    pub fn optional_size(&mut self, expr: &'a Expr) -> Option<Size> {
        expr.present().map(|expr| self.size(expr))
    }

    /// The storage of a variable, a component or a function's result.
    fn storage(&mut self, expr: &'a Expr) -> Option<Binding<'a>> {
        match expr.op {
            Op::Variable(id) => Some(self.binding(id)),
            Op::Component(component) => {
                let object = self.place(&expr.args[0]);
                Some(self.component(&object, component))
            }
            Op::Call if !self.program.is_elemental(expr) => self.call(expr, None),
            _ => None,
        }
    }

    /// The cell of an allocatable, pointer, procedure or assumed-rank array. Anything else is not evaluated.
    pub fn cell_of(&mut self, expr: &'a Expr) -> Option<Cell<'a>> {
        self.program.declaration(expr).filter(|variable| {
            variable.holding() != Holding::Value || variable.ty.rank == crate::asr::Type::ASSUMED_RANK
        })?;
        if let Binding::Cell(cell) = self.storage(expr)? { Some(cell) } else { None }
    }

    /// A component of an object. For an array of objects, its own dimensions come first.
    pub fn component(&mut self, object: &Place, component: VarId) -> Binding<'a> {
        let address = self.b.offset(object.address, self.program.offset_of(component) as i64);
        let mut binding = self.stored_at(address, &self.program[component]);
        if let Binding::Place(place) = &mut binding {
            place.dimensions.extend(object.dimensions.iter().map(|&dimension| Dimension { lower: ONE, ..dimension }));
            place.is_contiguous = object.dimensions.is_empty();
            place.is_overlaid = object.is_overlaid;
        }
        binding
    }

    /// Where the value of any expression lies, which for a variable is the variable.
    pub fn place(&mut self, expr: &'a Expr) -> Place {
        let place = self.object(expr);
        let may_be_null = expr
            .whole()
            .map(|id| &self.program[id])
            .filter(|variable| variable.is_indirect() || variable.is(Flags::OPTIONAL));
        if let Some(variable) = may_be_null.filter(|_| self.checks) {
            let state = match () {
                _ if variable.is(Flags::ALLOCATABLE) => "allocated",
                _ if variable.is(Flags::POINTER) => "associated",
                _ => "present",
            };
            self.b.span = expr.span;
            let is_null = self.is_null(place.address);
            self.fail_if(is_null, &format!("'{}' is not {state}", self.program.designator_name(expr)));
        }
        place
    }

    /// Likewise, but a whole variable may be unallocated or absent.
    pub fn object(&mut self, expr: &'a Expr) -> Place {
        if expr.ty.rank > 0 && expr.has_vector_subscript() {
            return self.materialized(expr);
        }
        match self.storage(expr) {
            Some(Binding::Place(place)) => return place,
            Some(Binding::Cell(cell)) if expr.op == Op::Call && !cell.variable.is(Flags::POINTER) => {
                let mut result = self.target(&cell).rebased();
                result.is_contiguous = true;
                result.dimensions.iter_mut().take(1).for_each(|first| first.stride = result.element.bytes);
                return result;
            }
            Some(Binding::Cell(cell)) => return self.target(&cell),
            Some(Binding::Scalar(scalar)) => return self.in_memory(scalar, expr.ty.base),
            None => {}
        }
        match expr.op {
            Op::Element => {
                let array = self.place(&expr.args[0]);
                let subscripts: smallvec::SmallVec<_, 3> =
                    expr.args[1..].iter().map(|subscript| self.subscript(subscript)).collect();
                self.section(array, &subscripts, expr)
            }
            Op::Substring => {
                let string = self.place(&expr.args[0]);
                let (start, end) = (self.optional_size(&expr.args[1]), self.optional_size(&expr.args[2]));
                self.substring(string, start, end, expr)
            }
            Op::RealPart | Op::ImaginaryPart => {
                let complex = self.place(&expr.args[0]);
                self.complex_part(complex, expr)
            }
            Op::Text(_) | Op::Table(_) => self.constant_place(expr),
            Op::Null | Op::TypeSpec | Op::Procedure(_) => {
                let (null, element) = (self.b.zero(Type::PTR), self.element(expr.ty.base));
                self.packed(null, element, &vec![ZERO; usize::from(expr.ty.rank).min(15)])
            }
            _ if expr.ty.rank > 0 => self.materialized(expr),
            _ => {
                let value = self.scalar(expr);
                self.in_memory(value, expr.ty.base)
            }
        }
    }

    /// The type and length of an expression's elements; of its target, which must exist if `is_used`.
    pub fn element_of(&mut self, expr: &'a Expr, is_used: bool) -> Element {
        match expr.op {
            Op::TypeSpec if expr.ty.base.is_character() => {
                let length = self.optional_size(&expr.args[0]).unwrap_or(ZERO);
                let length = self.max(length, ZERO);
                self.string_element(expr.ty.base, length)
            }
            Op::TypeSpec | Op::Null => self.element(expr.ty.base),
            _ if expr.whole().is_some() && !is_used => self.object(expr).element,
            _ => self.array(expr).element,
        }
    }

    pub fn subscript(&mut self, subscript: &'a Expr) -> Subscript {
        match (&subscript.op, &subscript.args[..]) {
            (Op::Range, [start, end, step]) => Subscript::Range(
                self.optional_size(start),
                self.optional_size(end),
                self.optional_size(step).unwrap_or(ONE),
            ),
            _ => Subscript::Index(self.size(subscript)),
        }
    }

    /// Applies subscripts to the first dimensions of `array`; any others stay.
    pub fn section(&mut self, array: Place, subscripts: &[Subscript], expr: &'a Expr) -> Place {
        self.b.span = expr.span;
        let mut section = Place {
            is_contiguous: array.is_contiguous,
            is_overlaid: array.is_overlaid,
            ..Place::scalar(array.address, array.element)
        };
        let mut positions = super::size::Sizes::new();
        // Whether every dimension so far is taken whole, so that the next continues them.
        let mut is_whole = true;
        for (index, (subscript, dimension)) in subscripts.iter().zip(&array.dimensions).enumerate() {
            let position = match *subscript {
                Subscript::Index(at) => {
                    let position = self.sub(at, dimension.lower);
                    self.check_subscript(None, position, dimension, index, expr);
                    is_whole = false;
                    position
                }
                Subscript::Range(start, end, step) => {
                    let (position, extent) = self.range_in(dimension, (start, end, step), index, expr);
                    section.dimensions.push(Dimension { lower: ONE, extent, stride: self.mul(dimension.stride, step) });
                    section.is_contiguous &= is_whole && step == ONE;
                    is_whole &= start.is_none() && end.is_none();
                    position
                }
            };
            positions.push(position);
        }
        section.address = self.at(&array, &positions).address;
        section.dimensions.extend(array.dimensions.iter().skip(subscripts.len()).copied());
        section.is_contiguous |= section.dimensions.is_empty();
        section
    }

    /// The position at which a range starts, and its extent.
    fn range_in(
        &mut self,
        dimension: &Dimension,
        (start, end, step): (Option<Size>, Option<Size>, Size),
        index: usize,
        expr: &'a Expr,
    ) -> (Size, Size) {
        if (start, end, step) == (None, None, ONE) {
            return (ZERO, dimension.extent);
        }
        let (start, end) =
            (start.unwrap_or(dimension.lower), end.unwrap_or_else(|| self.last(dimension.lower, dimension.extent)));
        self.check_step(step);
        let (position, extent) = (self.sub(start, dimension.lower), self.count(start, end, step));
        if self.checks {
            let steps = self.sub(extent, ONE);
            let distance = self.mul(steps, step);
            for end in [position, self.add(position, distance)] {
                self.check_subscript(Some(extent), end, dimension, index, expr);
            }
        }
        (position, extent)
    }

    pub fn check_step(&mut self, step: Size) {
        if self.checks && step.known().is_none() {
            let is_zero = self.compare(IntPredicate::Eq, step, ZERO);
            self.fail_if(is_zero, "the step is zero");
        }
    }

    /// Checks a position, unless it starts or ends a range of `count` elements that is empty.
    fn check_subscript(
        &mut self,
        count: Option<Size>,
        position: Size,
        dimension: &Dimension,
        index: usize,
        expr: &'a Expr,
    ) {
        if !self.checks {
            return;
        }
        // Old code declares a dummy array's last bound as 1 to mean `*`.
        let is_open = expr.args[0].whole().map(|id| &self.program[id]).is_some_and(|array| {
            let upper =
                array.bounds.get(index).map(|range| &range.args[1].op).filter(|_| index + 1 == array.bounds.len());
            array.is(Flags::DUMMY) && matches!(upper, Some(Op::Star | Op::Integer(1)))
        });
        let is_inside =
            position.known().zip(dimension.extent.known()).is_some_and(|(at, extent)| (0..extent).contains(&at));
        if is_open || is_inside {
            return;
        }
        let mut failed = self.compare(IntPredicate::Uge, position, dimension.extent);
        if let Some(count) = count {
            let has_elements = self.compare(IntPredicate::Sgt, count, ZERO);
            failed = self.both(failed, has_elements);
        }
        self.report_bounds(failed, position, dimension, index + 1, expr);
    }

    fn report_bounds(&mut self, failed: Value, position: Size, dimension: &Dimension, number: usize, expr: &'a Expr) {
        self.when(failed, |this| {
            let ((file, line), name) = (this.file_and_line(), this.program.designator_name(&expr.args[0]));
            let subject =
                this.constant_data([&[number as u8], name.as_bytes(), b"\0", file.as_bytes(), b"\0"].concat());
            let line = this.b.int(Type::I32, line);
            let [position, lower, extent] = [position, dimension.lower, dimension.extent].map(|size| this.value(size));
            this.runtime(&abi::FAIL_BOUNDS, &[subject, line, position, lower, extent]);
        });
    }

    pub fn substring(&mut self, mut string: Place, start: Option<Size>, end: Option<Size>, expr: &'a Expr) -> Place {
        self.b.span = expr.span;
        let whole = self.length(string.element);
        let (start, end) = (start.unwrap_or(ONE), end.unwrap_or(whole));
        let is_one = expr.args[1].present().is_some()
            && expr.args[1] == expr.args[2]
            && !expr.args[1].any(&mut |part| part.op == Op::Call);
        let (position, length) = (self.sub(start, ONE), if is_one { ONE } else { self.count(start, end, ONE) });
        if self.checks {
            let bounds = Dimension { lower: ONE, extent: whole, stride: ONE };
            for at in [Some(position), (!is_one).then(|| self.sub(end, ONE))].into_iter().flatten() {
                let (is_outside, has_characters) =
                    (self.compare(IntPredicate::Uge, at, whole), self.compare(IntPredicate::Sgt, length, ZERO));
                let failed = self.both(is_outside, has_characters);
                self.report_bounds(failed, at, &bounds, 0, expr);
            }
        }
        let base = string.element.base;
        string.address = self.advance(string.address, position, self.element(base).bytes, base);
        string.element = self.string_element(base, length);
        string.is_contiguous = string.dimensions.is_empty();
        string.rebased()
    }

    pub fn complex_part(&mut self, mut complex: Place, expr: &Expr) -> Place {
        complex.element = self.element(expr.ty.base);
        if expr.op == Op::ImaginaryPart {
            complex.address = self.offset(complex.address, complex.element.bytes);
        }
        complex.is_contiguous = complex.dimensions.is_empty();
        complex.rebased()
    }
}
