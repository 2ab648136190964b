//! Array expressions, as functions from a position to an element.

use super::Lowerer;
use super::designators::Subscript;
use super::lifetime::Release;
use super::place::{Element, Place, Scalar, fits_registers};
use super::size::{ONE, Size, Sizes, ZERO};
use super::variables::Binding;
use crate::abi;
use crate::asr::{Base, Expr, Flags, Intrinsic, Op, Operator};
use std::iter::repeat_n;
use std::rc::Rc;
use terrace_dialects::{Build, IntPredicate};
use terrace_ir::Type;

type Getter<'a> = Rc<dyn Fn(&mut Lowerer<'a>, &[Size]) -> Scalar + 'a>;

/// An expression whose scalar parts and function calls have been evaluated. A scalar has no extents, and gives its
/// value at any position.
#[derive(Clone)]
pub struct Array<'a> {
    pub extents: Sizes,
    pub element: Element,
    /// Where all the elements are, if they are anywhere.
    pub place: Option<Place>,
    get: Getter<'a>,
}

impl<'a> Array<'a> {
    /// `get` builds the code for the element at a position counted from 0.
    pub fn new(extents: Sizes, element: Element, get: impl Fn(&mut Lowerer<'a>, &[Size]) -> Scalar + 'a) -> Array<'a> {
        Array { extents, element, place: None, get: Rc::new(get) }
    }
}

impl<'a> Lowerer<'a> {
    pub fn get(&mut self, array: &Array<'a>, position: &[Size]) -> Scalar {
        (array.get)(self, position)
    }

    pub fn get_number(&mut self, array: &Array<'a>, position: &[Size]) -> terrace_ir::Value {
        let element = self.get(array, position);
        self.number(element)
    }

    pub fn get_size(&mut self, array: &Array<'a>, position: &[Size]) -> Size {
        let value = self.get_number(array, position);
        self.size_from(value)
    }

    pub fn get_place(&mut self, array: &Array<'a>, position: &[Size]) -> Place {
        let element = self.get(array, position);
        self.in_memory(element, array.element.base)
    }

    pub fn array_in(&self, place: Place) -> Array<'a> {
        let whole = place.clone();
        Array {
            place: Some(place),
            ..Array::new(whole.extents(), whole.element, move |this, position| {
                Scalar::Memory(this.at(&whole, position))
            })
        }
    }

    pub fn array_of(&mut self, scalar: Scalar, base: Base) -> Array<'a> {
        match scalar {
            Scalar::Memory(place) => self.array_in(place),
            number => Array::new(Sizes::new(), self.element(base), move |_, _| number.clone()),
        }
    }

    /// Any expression. A scalar number is read now.
    pub fn array(&mut self, expr: &'a Expr) -> Array<'a> {
        if expr.ty.rank == 0 {
            let value = self.scalar(expr);
            let value = self.loaded(value);
            return self.array_of(value, expr.ty.base);
        }
        self.b.span = expr.span;
        let place = match &expr.op {
            _ if self.program.is_elemental(expr) => return self.elementwise(expr),
            Op::RealPart | Op::ImaginaryPart if !self.program.is_variable(expr) => return self.parts_of(expr),
            _ if expr.has_vector_subscript() => return self.scattered(expr),
            Op::Intrinsic(intrinsic) => return self.array_intrinsic(*intrinsic, expr),
            Op::Array => self.constructor(expr),
            Op::Conditional => self.conditional_place(expr),
            _ => self.place(expr),
        };
        self.array_in(place)
    }

    fn parts_of(&mut self, expr: &'a Expr) -> Array<'a> {
        let complex = self.array(&expr.args[0]);
        Array::new(complex.extents.clone(), self.element(expr.ty.base), move |this, position| {
            let value = this.get(&complex, position);
            let (re, im) = this.parts(value);
            Scalar::Number(if expr.op == Op::RealPart { re } else { im })
        })
    }

    /// An operand of an elemental call, which stays in memory and may be absent.
    fn argument_array(&mut self, actual: &'a Expr, dummy: &crate::asr::Variable) -> Array<'a> {
        let may_be_absent = dummy.is(Flags::OPTIONAL)
            && self.program.has(actual, Flags::OPTIONAL | Flags::ALLOCATABLE | Flags::POINTER);
        if !may_be_absent && (actual.ty.rank > 0 || dummy.intent() == Flags::IN) {
            return self.array(actual);
        }
        let whole = self.object(actual);
        Array::new(whole.extents(), whole.element, move |this, position| {
            let mut element = this.at(&whole, position);
            let is_absent = this.is_null(whole.address);
            element.address = this.b.select(is_absent, whole.address, element.address);
            Scalar::Memory(element)
        })
    }

    fn elementwise(&mut self, expr: &'a Expr) -> Array<'a> {
        let dummies = self.program.callee(expr).map(|callee| &self.program[callee].dummies);
        let (mut operands, mut extents, mut optional_extents) = (Vec::new(), None::<Sizes>, None);
        for (index, arg) in expr.args.iter().enumerate() {
            let dummy =
                dummies.and_then(|dummies| dummies.get(index.wrapping_sub(1))).map(|&dummy| &self.program[dummy]);
            let operand = self.operand(expr, index).then(|| match dummy {
                // A subroutine may change what its other arguments are computed from.
                Some(_)
                    if expr.ty.base == Base::None
                        && arg.ty.rank > 0
                        && !self.program.is_variable(arg)
                        && expr.args[1..]
                            .iter()
                            .any(|other| self.program.is_variable(other) && self.may_overlap(other, arg, false)) =>
                {
                    let value = self.array(arg);
                    self.settled(&value)
                }
                Some(dummy) => self.argument_array(arg, dummy),
                None if arg.ty.rank == 0 => {
                    let value = self.operand_value(expr, arg);
                    self.array_of(value, arg.ty.base)
                }
                None => self.array(arg),
            });
            match operand.as_ref().filter(|_| arg.ty.rank > 0) {
                Some(array) if dummy.is_some_and(|dummy| dummy.is(Flags::OPTIONAL)) => {
                    optional_extents = Some(array.extents.clone())
                }
                Some(array) => {
                    extents =
                        Some(extents.map_or(array.extents.clone(), |extents| self.conform(&extents, &array.extents)))
                }
                None => {}
            }
            operands.push(operand);
        }
        let first = operands.iter().flatten().map(|operand| operand.element).collect::<Vec<_>>();
        let get = move |this: &mut Self, position: &[Size]| {
            let elements: Vec<_> =
                operands.iter().map(|operand| operand.as_ref().map(|operand| this.get(operand, position))).collect();
            match (&expr.op, &elements[..]) {
                // Whatever uses these elements copies them.
                (Op::Parentheses, [Some(only)]) => only.clone(),
                _ => this.apply(expr, &elements),
            }
        };
        let mut array = Array::new(extents.or(optional_extents).unwrap_or_default(), self.element(expr.ty.base), get);
        if !fits_registers(expr.ty.base) && expr.ty.base != Base::None {
            array.element = self.result_element(expr, &first, &array);
        }
        array
    }

    /// The length or dynamic type of the results of an elemental operation.
    fn result_element(&mut self, expr: &'a Expr, operands: &[Element], array: &Array<'a>) -> Element {
        let base = expr.ty.base;
        let bytes = match (&expr.op, self.program.known_length(expr).filter(|_| base.is_character())) {
            (_, Some(length)) => return self.string_element(base, Size::Known(length)),
            (Op::Binary(Operator::Concat), _) => self.add(operands[0].bytes, operands[1].bytes),
            (Op::Intrinsic(Intrinsic::Max | Intrinsic::Min), _) => self.max(operands[0].bytes, operands[1].bytes),
            (Op::Convert, _) => {
                let length = self.length(operands[0]);
                return self.string_element(base, length);
            }
            (Op::Call | Op::Let, _) if base.is_character() => {
                let (count, none) = (self.product(&array.extents), self.b.size(0));
                let has_elements = self.compare(IntPredicate::Sgt, count, ZERO);
                Size::Computed(self.guarded(has_elements, none, |this| {
                    let was_measuring = std::mem::replace(&mut this.frame.is_measuring, true);
                    let bytes =
                        this.get_place(array, &Sizes::from_iter(repeat_n(ZERO, array.extents.len()))).element.bytes;
                    this.frame.is_measuring = was_measuring;
                    this.value(bytes)
                }))
            }
            (Op::Call | Op::Let, _) => return array.element,
            _ => return operands[0],
        };
        Element { bytes, ..array.element }
    }

    /// The extents that two arrays share, which are checked to be the same.
    pub fn conform(&mut self, left: &[Size], right: &[Size]) -> Sizes {
        for (dimension, (&a, &b)) in (1..).zip(left.iter().zip(right)) {
            if self.checks && a != b {
                let differ = self.compare(IntPredicate::Ne, a, b);
                self.when(differ, |this| {
                    let [file, line] = this.location();
                    let arguments = [file, line, this.b.int(Type::I32, dimension), this.value(a), this.value(b)];
                    this.runtime(&abi::FAIL_SHAPE, &arguments);
                });
            }
        }
        left.iter()
            .enumerate()
            .map(|(index, &extent)| right.get(index).copied().filter(|other| other.known().is_some()).unwrap_or(extent))
            .collect()
    }

    /// A designator with a vector subscript somewhere in it.
    fn scattered(&mut self, expr: &'a Expr) -> Array<'a> {
        if expr.op == Op::Element && expr.args[1..].iter().any(|subscript| subscript.ty.rank > 0) {
            return self.gathered(expr);
        }
        let parent = self.scattered(&expr.args[0]);
        let subscripts: Vec<Subscript> = if expr.op == Op::Element {
            expr.args[1..].iter().map(|each| self.subscript(each)).collect()
        } else {
            Vec::new()
        };
        let ends: Vec<Option<Size>> = if expr.op == Op::Substring {
            expr.args[1..].iter().map(|end| self.optional_size(end)).collect()
        } else {
            Vec::new()
        };
        let part = move |this: &mut Self, whole: Place| match expr.op {
            Op::Element => this.section(whole, &subscripts, expr),
            Op::Substring => this.substring(whole, ends[0], ends[1], expr),
            Op::Component(component) => {
                let binding = this.component(&whole, component);
                if let Binding::Place(place) = binding { place } else { whole }
            }
            _ => this.complex_part(whole, expr),
        };
        let element = match expr.op {
            Op::Element => parent.element,
            _ => {
                let null = self.b.zero(Type::PTR);
                part(self, Place::scalar(null, parent.element)).element
            }
        };
        Array::new(parent.extents.clone(), element, move |this, position| {
            let whole = this.get_place(&parent, position);
            Scalar::Memory(part(this, whole))
        })
    }

    fn gathered(&mut self, expr: &'a Expr) -> Array<'a> {
        /// What one dimension's subscript is at a position.
        enum Source<'a> {
            Fixed(Size),
            Progression(Size, Size),
            Vector(Box<Array<'a>>),
        }
        let (array, mut extents) = (self.place(&expr.args[0]), Sizes::new());
        let mut sources = Vec::new();
        for (subscript, dimension) in expr.args[1..].iter().zip(&array.dimensions) {
            sources.push(if subscript.ty.rank > 0 {
                // The statement may change the subscripts.
                let vector = self.array(subscript);
                let vector = if subscript.root() == expr.root() || !self.program.is_variable(subscript) {
                    self.settled(&vector)
                } else {
                    vector
                };
                extents.push(vector.extents[0]);
                Source::Vector(Box::new(vector))
            } else {
                match self.subscript(subscript) {
                    Subscript::Index(index) => Source::Fixed(index),
                    Subscript::Range(start, end, step) => {
                        let (start, end) = (
                            start.unwrap_or(dimension.lower),
                            end.unwrap_or_else(|| self.last(dimension.lower, dimension.extent)),
                        );
                        extents.push(self.count(start, end, step));
                        Source::Progression(start, step)
                    }
                }
            });
        }
        Array::new(extents, array.element, move |this, position| {
            let mut position = position.iter().copied();
            let mut subscript = |source: &Source<'a>| match source {
                Source::Fixed(index) => *index,
                Source::Progression(start, step) => {
                    let distance = this.mul(position.next().unwrap_or(ZERO), *step);
                    this.add(*start, distance)
                }
                Source::Vector(vector) => this.get_size(vector, position.next().as_slice()),
            };
            let subscripts: Vec<Subscript> = sources.iter().map(|source| Subscript::Index(subscript(source))).collect();
            Scalar::Memory(this.section(array.clone(), &subscripts, expr))
        })
    }

    /// Copies a value into storage that holds nothing yet.
    pub fn copy_into(&mut self, place: &Place, value: &Array<'a>) {
        let is_block = |place: &Place| place.is_contiguous && !place.dimensions.is_empty();
        match &value.place {
            Some(from) if is_block(from) && is_block(place) && from.element.bytes == place.element.bytes => {
                let bytes = self.total_bytes(place.element, &place.extents());
                self.copy_bytes(place.address, from.address, bytes);
                self.duplicate(place);
            }
            _ => self.for_each(&place.extents(), |this, position| {
                let (element, slot) = (this.get(value, position), this.at(place, position));
                this.store(&slot, element);
                this.duplicate(&slot);
            }),
        }
    }

    /// A contiguous copy that lasts until the cleanups run.
    pub fn copy_of(&mut self, value: &Array<'a>) -> Place {
        let copy = self.temporary(value.element, &value.extents);
        self.copy_into(&copy, value);
        self.release_later(&copy, Release::Free);
        copy
    }

    /// The value as it is now, whatever is assigned later.
    pub fn settled(&mut self, value: &Array<'a>) -> Array<'a> {
        let copy = self.copy_of(value);
        self.array_in(copy)
    }

    /// A contiguous copy on the heap, which the caller owns.
    pub fn heap_copy(&mut self, value: &Array<'a>) -> Place {
        let bytes = self.total_bytes(value.element, &value.extents);
        let address = self.heap_bytes(bytes);
        let copy = self.packed(address, value.element, &value.extents);
        self.copy_into(&copy, value);
        copy
    }

    /// An array expression in memory, apart from any variable.
    pub fn materialized(&mut self, expr: &'a Expr) -> Place {
        let value = self.array(expr);
        let is_fresh = !matches!(expr.op, Op::Intrinsic(Intrinsic::Reshape | Intrinsic::Transpose));
        value.place.clone().filter(|_| is_fresh).unwrap_or_else(|| self.copy_of(&value))
    }

    /// The elements in memory, copied only if they are nowhere.
    pub fn stored(&mut self, value: &Array<'a>) -> Place {
        value.place.clone().unwrap_or_else(|| self.copy_of(value))
    }

    /// The elements one after another in memory, as a vector.
    pub fn flattened(&mut self, value: &Array<'a>) -> Place {
        let place = value.place.clone().filter(|place| place.is_contiguous).unwrap_or_else(|| self.copy_of(value));
        let count = if value.extents.is_empty() { ONE } else { self.product(&value.extents) };
        Place { is_overlaid: place.is_overlaid, ..self.packed(place.address, place.element, &[count]) }
    }
}
