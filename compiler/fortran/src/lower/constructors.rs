//! Array and structure constructors that are not constants.

use super::Lowerer;
use super::arrays::Array;
use super::lifetime::{Cleanup, Release};
use super::place::{Element, Place};
use super::size::{ONE, Size, ZERO};
use crate::abi;
use crate::asr::{Expr, Op};
use terrace_dialects::{Build, IntPredicate};
use terrace_ir::{Type, Value};

/// A vector that grows. Its words on the stack are those below.
#[derive(Clone, Copy)]
struct Buffer {
    state: Value,
    element: Element,
    /// Whether the first item decides the length of all.
    learns_length: bool,
    /// The storage, if its size was known at the start.
    fixed: Option<Value>,
}

const DATA: u64 = 0;
const COUNT: u64 = 1;
const CAPACITY: u64 = 2;
const ELEMENT_BYTES: u64 = 3;

impl<'a> Lowerer<'a> {
    pub fn structure(&mut self, expr: &'a Expr) -> Place {
        let place = self.scalar_temporary(expr.ty.base);
        let Some(id) = expr.ty.base.derived().filter(|_| !expr.is_constant()) else {
            let constant = self.constant_place(expr);
            self.copy_bytes(place.address, constant.address, place.element.bytes);
            return place;
        };
        for (&component, value) in self.program[id].components.iter().zip(&expr.args) {
            let binding = self.component(&place, component);
            self.give_initial_value(binding, value);
        }
        self.release_later(&place, Release::Free);
        place
    }

    pub fn constructor(&mut self, expr: &'a Expr) -> Place {
        let (base, items) = (expr.ty.base, &expr.args[1..]);
        if base == crate::asr::Base::Unlimited {
            self.refuse(expr.span, "an array constructor of CLASS(*) values is not supported");
        }
        let length = match (self.optional_size(&expr.args[0]), self.program.known_length(expr)) {
            _ if !base.is_character() => Some(ONE),
            (Some(length), _) => Some(self.max(length, ZERO)),
            (None, known) => known.map(Size::Known),
        };
        let element = self.string_element(base, length.unwrap_or(ZERO));
        let result = if items.iter().any(|item| item.op == Op::ImpliedDo) {
            self.grown(items, element, length.is_none())
        } else {
            let values: Vec<Array> = items.iter().map(|item| self.array(item)).collect();
            let element = values.first().filter(|_| length.is_none()).map_or(element, |first| first.element);
            let counts: Vec<Size> = values.iter().map(|value| self.product(&value.extents)).collect();
            let total = counts.iter().fold(ZERO, |total, &count| self.add(total, count));
            let (result, mut start) = (self.temporary(element, &[total]), ZERO);
            for (value, count) in values.iter().zip(counts) {
                self.place_item(result.address, element, start, value);
                start = self.add(start, count);
            }
            result
        };
        self.release_later(&result, Release::Free);
        result
    }

    fn place_item(&mut self, data: Value, element: Element, start: Size, value: &Array<'a>) {
        let address = self.advance(data, start, element.bytes, element.base);
        let part = self.packed(address, element, &value.extents);
        self.copy_into(&part, value);
    }

    /// The items of a constructor with an implied `DO`.
    fn grown(&mut self, items: &'a [Expr], element: Element, learns_length: bool) -> Place {
        let known = self.program.item_count(items).filter(|_| !learns_length);
        let fixed = known.map(|count| self.temporary(element, &[Size::Known(count)]));
        let state = self.stack_words(4 * self.program.word());
        let null = self.b.zero(Type::PTR);
        self.store_pointer(state, DATA, null);
        [COUNT, CAPACITY, ELEMENT_BYTES].into_iter().for_each(|word| self.store_word(state, word, ZERO));
        let buffer = Buffer { state, element, learns_length, fixed: fixed.as_ref().map(|fixed| fixed.address) };
        self.append(buffer, items);
        fixed.unwrap_or_else(|| {
            // Even an empty array has an address.
            let (data, element) = self.reserve(buffer, ZERO);
            self.frame.cleanups.push(Cleanup::Free(data));
            let count = self.load_word(state, COUNT);
            self.packed(data, element, &[count])
        })
    }

    fn append(&mut self, buffer: Buffer, items: &'a [Expr]) {
        for item in items {
            self.scoped(|this| {
                if item.op == Op::ImpliedDo {
                    return this.implied_do(item, |this, inner| this.append(buffer, inner));
                }
                let value = this.array(item);
                if buffer.learns_length {
                    let (capacity, known) =
                        (this.load_word(buffer.state, CAPACITY), this.load_word(buffer.state, ELEMENT_BYTES));
                    let bytes = this.choose_by((capacity, IntPredicate::Eq, ZERO), value.element.bytes, known);
                    this.store_word(buffer.state, ELEMENT_BYTES, bytes);
                }
                let (start, count) = (this.load_word(buffer.state, COUNT), this.product(&value.extents));
                let end = this.add(start, count);
                let (data, element) = this.reserve(buffer, end);
                this.place_item(data, element, start, &value);
                this.store_word(buffer.state, COUNT, end);
            });
        }
    }

    /// Makes room for `count` elements in all.
    fn reserve(&mut self, buffer: Buffer, count: Size) -> (Value, Element) {
        let (state, mut element) = (buffer.state, buffer.element);
        if let Some(fixed) = buffer.fixed {
            return (fixed, element);
        }
        if buffer.learns_length {
            element.bytes = self.load_word(state, ELEMENT_BYTES);
        }
        let capacity = self.load_word(state, CAPACITY);
        let is_full = self.compare(IntPredicate::Sge, count, capacity);
        self.when(is_full, |this| {
            let doubled = this.mul(count, Size::Known(2));
            let capacity = this.max(doubled, Size::Known(16));
            let bytes = this.mul(capacity, element.bytes);
            let arguments = [this.load_pointer(state, DATA), this.value(bytes)];
            let data = this.runtime(&abi::REALLOCATE, &arguments)[0];
            this.store_pointer(state, DATA, data);
            this.store_word(state, CAPACITY, capacity);
        });
        (self.load_pointer(state, DATA), element)
    }
}
