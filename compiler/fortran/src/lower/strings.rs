//! Character assignment, comparison, concatenation and intrinsics.

use super::Lowerer;
use super::place::{Element, Place, Scalar, machine_type};
use super::size::{ONE, Size, ZERO};
use crate::abi;
use crate::asr::{Base, Expr, Intrinsic, Op, Operator};
use terrace_dialects::{Build, IntPredicate, arith};
use terrace_ir::{Type, Value};

impl<'a> Lowerer<'a> {
    /// The address and length of a string.
    fn text(&mut self, string: &Place) -> [Value; 2] {
        let length = self.length(string.element);
        [string.address, self.value(length)]
    }

    fn kind_of(&mut self, string: &Place) -> Value {
        self.b.int(Type::I32, string.element.base.kind().unwrap_or(1))
    }

    pub fn assign_string(&mut self, to: &Place, from: &Place) {
        let (room, given) = (to.element.bytes, from.element.bytes);
        match (room, given) {
            _ if room == given => self.copy_bytes(to.address, from.address, room),
            (Size::Known(a), Size::Known(b)) if a < b => self.copy_bytes(to.address, from.address, room),
            (Size::Known(a), Size::Known(b)) if to.element.base == Base::CHARACTER => {
                self.copy_bytes(to.address, from.address, given);
                let rest = self.offset(to.address, given);
                self.fill_bytes(rest, b' ', Size::Known(a - b));
            }
            _ => {
                let arguments = [&self.text(to)[..], &self.text(from), &[self.kind_of(to)]].concat();
                self.runtime(&abi::STRING_ASSIGN, &arguments);
            }
        }
    }

    pub fn compare_strings(&mut self, predicate: IntPredicate, left: &Place, right: &Place) -> Value {
        if (left.element.base, left.element.bytes, right.element.bytes) == (Base::CHARACTER, ONE, ONE) {
            let [left, right] = [left, right].map(|string| {
                let character = self.load(string);
                self.b.cast(arith::EXTUI, character, Type::I32)
            });
            return self.b.cmpi(predicate, left, right);
        }
        let arguments = [&self.text(left)[..], &self.text(right), &[self.kind_of(left)]].concat();
        let order = self.runtime(&abi::STRING_COMPARE, &arguments)[0];
        self.b.cmpi_imm(predicate, order, 0)
    }

    /// A whole chain of `//`, with one copy of each part.
    pub fn concatenation(&mut self, expr: &'a Expr) -> Scalar {
        let (mut waiting, mut parts) = (vec![expr], Vec::new());
        while let Some(next) = waiting.pop() {
            match next.op {
                Op::Binary(Operator::Concat) => waiting.extend(next.args.iter().rev()),
                _ => parts.push(self.place(next)),
            }
        }
        Scalar::Memory(self.concatenate(&parts))
    }

    pub fn concatenate(&mut self, parts: &[Place]) -> Place {
        let bytes = parts.iter().fold(ZERO, |total, part| self.add(total, part.element.bytes));
        let joined = self.temporary(Element { bytes, ..parts[0].element }, &[]);
        let mut next = joined.address;
        for part in parts {
            self.copy_bytes(next, part.address, part.element.bytes);
            next = self.offset(next, part.element.bytes);
        }
        joined
    }

    pub fn convert_string(&mut self, string: &Place, to: Base) -> Place {
        let length = self.length(string.element);
        let element = self.string_element(to, length);
        let converted = self.temporary(element, &[]);
        let arguments =
            [converted.address, self.kind_of(&converted), string.address, self.kind_of(string), self.value(length)];
        self.runtime(&abi::STRING_CONVERT, &arguments);
        converted
    }

    fn trimmed_length(&mut self, string: &Place) -> Value {
        let arguments = [&self.text(string)[..], &[self.kind_of(string)]].concat();
        self.runtime(&abi::STRING_LEN_TRIM, &arguments)[0]
    }

    pub fn string_intrinsic(&mut self, intrinsic: Intrinsic, result: Base, operands: Vec<Scalar>) -> Scalar {
        let ty = machine_type(result);
        let Scalar::Memory(string) = self.loaded(operands[0].clone()) else {
            let (code, character) = (self.number(operands[0].clone()), self.scalar_temporary(result));
            let code = self.b.resize(arith::EXTUI, code, ty);
            self.b.store(code, character.address);
            return Scalar::Memory(character);
        };
        let number = match (intrinsic, operands.get(1)) {
            (Intrinsic::Ichar, _) => self.load(&string),
            (Intrinsic::LenTrim, _) => self.trimmed_length(&string),
            (Intrinsic::Trim, _) => {
                let length = Size::Computed(self.trimmed_length(&string));
                return Scalar::Memory(Place { element: self.string_element(result, length), ..string });
            }
            (Intrinsic::Repeat, Some(count)) => {
                let count = self.number(count.clone());
                let count = self.size_from(count);
                let is_negative = self.compare(IntPredicate::Slt, count, ZERO);
                self.fail_if(is_negative, "REPEAT needs a count that is not negative");
                let bytes = self.mul(string.element.bytes, count);
                let repeated = self.temporary(Element { bytes, ..string.element }, &[]);
                let arguments = [repeated.address, string.address, self.value(string.element.bytes), self.value(count)];
                self.runtime(&abi::STRING_REPEAT, &arguments);
                return Scalar::Memory(repeated);
            }
            (_, Some(Scalar::Memory(other))) => {
                let back = operands.get(2).map_or(Scalar::Number(self.b.bool(false)), Scalar::clone);
                let arguments =
                    [self.text(&string), self.text(other), [self.number(back), self.kind_of(&string)]].concat();
                let entry = match intrinsic {
                    Intrinsic::Index => &abi::STRING_INDEX,
                    Intrinsic::Scan => &abi::STRING_SCAN,
                    _ => &abi::STRING_VERIFY,
                };
                self.runtime(entry, &arguments)[0]
            }
            _ => {
                let (adjusted, is_right) =
                    (self.temporary(string.element, &[]), self.b.int(Type::I32, intrinsic == Intrinsic::Adjustr));
                let arguments =
                    [&[adjusted.address][..], &self.text(&string), &[is_right, self.kind_of(&string)]].concat();
                self.runtime(&abi::STRING_ADJUST, &arguments);
                return Scalar::Memory(adjusted);
            }
        };
        Scalar::Number(self.b.resize(arith::EXTUI, number, ty))
    }
}
