//! Constant expressions, and the bytes that static objects start with.

use crate::ast::{
    BinaryOp, Builtin, Comparison, Definition, ExprId, ExprKind, GlobalId, InitializerItem, StringId, Unit,
};
use crate::types::Type;
use smallvec::SmallVec;
use std::cmp::Ordering;
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant {
    /// Extended as its type says. The largest `unsigned __int128` values look negative.
    Int(i128),
    Float(f64),
    Address(Address),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Address {
    pub base: Base,
    pub offset: i64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Base {
    Global(GlobalId),
    String(StringId),
}

/// The start of a static object; the rest of it is zero.
#[derive(Default)]
pub struct Data {
    /// More than the type's size if a flexible array member is initialized.
    pub size: u64,
    pub bytes: Vec<u8>,
    /// Addresses for the linker to write over `bytes`, by offset.
    pub pointers: BTreeMap<u64, Address>,
}

impl Constant {
    pub fn is_true(self) -> bool {
        match self {
            Constant::Int(value) => value != 0,
            Constant::Float(value) => value != 0.0,
            Constant::Address(_) => true,
        }
    }

    fn moved(self, bytes: i128) -> Option<Constant> {
        match self {
            Constant::Int(value) => Some(Constant::Int(value.wrapping_add(bytes))),
            Constant::Address(Address { base, offset }) => {
                Some(Constant::Address(Address { base, offset: offset.wrapping_add(bytes as i64) }))
            }
            Constant::Float(_) => None,
        }
    }
}

impl Unit {
    pub fn integer_constant(&self, expr: ExprId) -> Option<i128> {
        if let Some(Constant::Int(value)) = self.constant(expr) { Some(value) } else { None }
    }

    /// The value of `expr`, if computing it needs no running program and has no effect.
    pub fn constant(&self, expr: ExprId) -> Option<Constant> {
        // Chains like `a + b + c + ...` lean left, and can be longer than the stack is deep.
        let (mut chain, mut leftmost) = (SmallVec::<_, 8>::new(), expr);
        while let ExprKind::Binary(op, left, right) = self.exprs[leftmost].kind {
            chain.push((op, right, self.type_of(leftmost), self.type_of(left)));
            leftmost = left;
        }
        chain.into_iter().rev().try_fold(self.operand(leftmost)?, |left, (op, right, result_type, operand_type)| {
            if matches!(op, BinaryOp::And | BinaryOp::Or) {
                let decided = left.is_true() == (op == BinaryOp::Or);
                return Some(Constant::Int(if decided { left } else { self.constant(right)? }.is_true().into()));
            }
            Some(self.fit(self.apply(op, left, self.constant(right)?, operand_type)?, result_type))
        })
    }

    fn operand(&self, id: ExprId) -> Option<Constant> {
        let expr = self.exprs[id];
        let value = match expr.kind {
            ExprKind::Int(value) => Constant::Int(value.into()),
            ExprKind::Float(value) => Constant::Float(value),
            ExprKind::LabelAddress(_, number) => Constant::Int(number.into()),
            ExprKind::Local(local) => self.constant(self.locals[local].constant?)?,
            ExprKind::Global(global) => self.constant(self.globals[global].constant?)?,
            ExprKind::AddressOf(place) => self.address(place)?,
            ExprKind::Convert(operand) => self.convert(self.constant(operand)?, self.type_of(operand), expr.ty)?,
            ExprKind::Negate(operand) => match self.constant(operand)? {
                Constant::Int(value) => Constant::Int(value.wrapping_neg()),
                Constant::Float(value) => Constant::Float(-value),
                Constant::Address(_) => return None,
            },
            ExprKind::Complement(operand) => Constant::Int(!self.integer_constant(operand)?),
            ExprKind::Not(operand) => Constant::Int((!self.constant(operand)?.is_true()).into()),
            ExprKind::Conditional(condition, then, otherwise) => {
                self.constant(if self.constant(condition)?.is_true() { then } else { otherwise })?
            }
            ExprKind::Builtin(builtin, operands) => self.count_bits(builtin, *self.list(operands).first()?)?,
            _ => return None,
        };
        Some(self.fit(value, expr.ty))
    }

    /// The real and imaginary parts of a constant of complex type.
    pub fn complex_constant(&self, expr: ExprId) -> Option<[f64; 2]> {
        let part = self.types.complex_part(self.type_of(expr))?;
        match self.exprs[expr].kind {
            ExprKind::Convert(operand) => self.complex_constant(operand),
            ExprKind::CompoundLiteral(_, items) => {
                let mut parts = [0.0; 2];
                for item in &self.initializers[items] {
                    let Constant::Float(value) = self.constant(item.value.filter(|_| item.ty.is(part))?)? else {
                        return None;
                    };
                    parts[usize::from(item.offset != 0)] = value;
                }
                Some(parts)
            }
            _ => None,
        }
    }

    fn count_bits(&self, builtin: Builtin, operand: ExprId) -> Option<Constant> {
        let (value, unused) = (self.integer_constant(operand)? as u128, 128 - self.types.bits(self.type_of(operand)));
        Some(Constant::Int(match builtin {
            Builtin::CountLeadingZeros => (value.leading_zeros() - unused).into(),
            Builtin::CountTrailingZeros => value.trailing_zeros().min(128 - unused).into(),
            Builtin::CountOnes => value.count_ones().into(),
            Builtin::SwapBytes => (value.swap_bytes() >> unused) as i128,
            _ => return None,
        }))
    }

    fn address(&self, place: ExprId) -> Option<Constant> {
        let base = match self.exprs[place].kind {
            ExprKind::Global(global) => Base::Global(global),
            ExprKind::String(string) => Base::String(string),
            ExprKind::Deref(pointer) => return self.constant(pointer),
            ExprKind::Member(record, index) => {
                return self.address(record)?.moved(self.member(record, index).offset.into());
            }
            _ => return None,
        };
        Some(Constant::Address(Address { base, offset: 0 }))
    }

    /// Wraps or rounds a value to its type.
    fn fit(&self, value: Constant, ty: Type) -> Constant {
        match value {
            Constant::Int(value) => Constant::Int(self.wrap(value, ty)),
            Constant::Float(value) if ty.is(Type::FLOAT) => Constant::Float(f64::from(value as f32)),
            Constant::Float(_) | Constant::Address(_) => value,
        }
    }

    pub fn wrap(&self, value: i128, ty: Type) -> i128 {
        let unused = 128 - self.types.bits(ty);
        if ty.is_signed() { value << unused >> unused } else { ((value as u128) << unused >> unused) as i128 }
    }

    fn convert(&self, value: Constant, from: Type, to: Type) -> Option<Constant> {
        Some(match value {
            _ if to.is(Type::BOOL) => Constant::Int(value.is_true().into()),
            _ if !self.types.is_scalar(to) => return None,
            Constant::Int(value) if to.is_float() => Constant::Float(match (to.is(Type::FLOAT), from.is_signed()) {
                (true, true) => (value as f32).into(),
                (true, false) => (value as u128 as f32).into(),
                (false, true) => value as f64,
                (false, false) => value as u128 as f64,
            }),
            Constant::Float(value) if to.is_signed() => {
                let largest = i128::MAX >> (128 - self.types.bits(to));
                Constant::Int((value as i128).clamp(!largest, largest))
            }
            Constant::Float(value) if to.is_integer() => {
                Constant::Int((value as u128).min(self.wrap(-1, to) as u128) as i128)
            }
            Constant::Address(_) if to.is_float() || self.types.size(to) != self.types.size(from) => return None,
            _ => value,
        })
    }

    fn apply(&self, op: BinaryOp, left: Constant, right: Constant, ty: Type) -> Option<Constant> {
        let stride = match self.types.pointee(ty) {
            Some(element) if self.types.is_variable(element) => return None,
            element => element.map_or(1, |element| i128::from(self.types.size(element))),
        };
        match (op, left, right) {
            (BinaryOp::Offset, _, Constant::Int(count)) => left.moved(count.wrapping_mul(stride)),
            (BinaryOp::Distance, Constant::Int(a), Constant::Int(b)) => {
                self.wrap(a - b, Type::POINTER_DIFFERENCE).checked_div(stride).map(Constant::Int)
            }
            (_, Constant::Int(a), Constant::Int(b)) => integer_operation(op, a, b, ty.is_signed()).map(Constant::Int),
            (_, Constant::Float(a), Constant::Float(b)) => float_operation(op, a, b),
            (BinaryOp::Add, Constant::Int(bytes), address) | (BinaryOp::Add, address, Constant::Int(bytes)) => {
                address.moved(bytes)
            }
            (BinaryOp::Subtract, address, Constant::Int(bytes)) => address.moved(-bytes),
            (
                BinaryOp::Subtract | BinaryOp::Distance | BinaryOp::Compare(_),
                Constant::Address(a),
                Constant::Address(b),
            ) if a.base == b.base => self.apply(op, Constant::Int(a.offset.into()), Constant::Int(b.offset.into()), ty),
            (
                BinaryOp::Compare(test @ (Comparison::Equal | Comparison::NotEqual)),
                Constant::Address(_),
                Constant::Int(0),
            ) => Some(Constant::Int((test == Comparison::NotEqual).into())),
            _ => None,
        }
    }

    /// The memory image of an initializer, or the first of its values that is not constant.
    pub fn static_data(&self, items: &[InitializerItem]) -> Result<Data, ExprId> {
        let mut data = Data::default();
        for item in items {
            let size = item.bits.map_or_else(|| self.types.size(item.ty), |bits| bits.bytes.into());
            let Some(value) = item.value else {
                data.write(item.offset, size, &[]);
                continue;
            };
            match (self.exprs[value].kind, item.bits) {
                (ExprKind::Error, _) => {}
                (ExprKind::String(string), _) => data.write(item.offset, size, &self.strings[string]),
                (ExprKind::Global(global), _) if self.types.is_aggregate(item.ty) => {
                    let Definition::Object(_, source) = &self.globals[global].definition else { return Err(value) };
                    data.write(item.offset, size, &source.bytes);
                    data.pointers
                        .extend(source.pointers.iter().map(|(offset, &address)| (item.offset + offset, address)));
                }
                _ if let Some(parts) = self.complex_constant(value) => {
                    data.write_float(item.offset, size / 2, parts[0]);
                    data.write_float(item.offset + size / 2, size / 2, parts[1]);
                }
                (_, Some(bits)) => {
                    let (number, mut unit) = (self.integer_constant(value).ok_or(value)?, [0; 16]);
                    let old = data.bytes.get(item.offset as usize..).unwrap_or_default();
                    unit.iter_mut().zip(old).for_each(|(byte, &old)| *byte = old);
                    let mask = u128::MAX >> (128 - bits.width) << bits.shift;
                    let merged = u128::from_le_bytes(unit) & !mask | (number as u128) << bits.shift & mask;
                    data.write(item.offset, size, &merged.to_le_bytes());
                }
                (_, None) => match self.constant(value).ok_or(value)? {
                    Constant::Int(0) => data.write(item.offset, size, &[]),
                    Constant::Int(number) => data.write(item.offset, size, &number.to_le_bytes()),
                    Constant::Float(number) => data.write_float(item.offset, size, number),
                    Constant::Address(address) => {
                        data.write(item.offset, size, &[0; 8]);
                        data.pointers.insert(item.offset, address);
                    }
                },
            }
        }
        Ok(data)
    }
}

impl Data {
    fn write_float(&mut self, offset: u64, size: u64, number: f64) {
        let bits = if size == 4 { (number as f32).to_bits().into() } else { number.to_bits() };
        self.write(offset, size, &bits.to_le_bytes());
    }

    /// Replaces `size` bytes with `bytes`, cut or padded with zeros.
    fn write(&mut self, offset: u64, size: u64, bytes: &[u8]) {
        while let Some((&covered, _)) = self.pointers.range(offset..offset + size).next() {
            self.pointers.remove(&covered);
        }
        let (start, bytes) = (offset as usize, &bytes[..bytes.len().min(size as usize)]);
        if !bytes.is_empty() {
            self.bytes.resize(self.bytes.len().max(start + bytes.len()), 0);
        }
        let padded = bytes.iter().copied().chain(std::iter::repeat(0)).take(size as usize);
        self.bytes.iter_mut().skip(start).zip(padded).for_each(|(old, new)| *old = new);
    }
}

fn integer_operation(op: BinaryOp, a: i128, b: i128, signed: bool) -> Option<i128> {
    Some(match op {
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Subtract => a.wrapping_sub(b),
        BinaryOp::Multiply => a.wrapping_mul(b),
        BinaryOp::Divide if signed => a.checked_div(b)?,
        BinaryOp::Divide => (a as u128).checked_div(b as u128)? as i128,
        BinaryOp::Remainder if signed => a.checked_rem(b)?,
        BinaryOp::Remainder => (a as u128).checked_rem(b as u128)? as i128,
        BinaryOp::ShiftLeft => a.checked_shl(b.try_into().ok()?)?,
        BinaryOp::ShiftRight if signed => a.checked_shr(b.try_into().ok()?)?,
        BinaryOp::ShiftRight => (a as u128).checked_shr(b.try_into().ok()?)? as i128,
        BinaryOp::BitAnd => a & b,
        BinaryOp::BitOr => a | b,
        BinaryOp::BitXor => a ^ b,
        BinaryOp::Compare(test) => {
            holds(test, Some(if signed { a.cmp(&b) } else { (a as u128).cmp(&(b as u128)) })).into()
        }
        BinaryOp::And | BinaryOp::Or | BinaryOp::Offset | BinaryOp::Distance => return None,
    })
}

fn float_operation(op: BinaryOp, a: f64, b: f64) -> Option<Constant> {
    let value = match op {
        BinaryOp::Add => a + b,
        BinaryOp::Subtract => a - b,
        BinaryOp::Multiply => a * b,
        BinaryOp::Divide => a / b,
        BinaryOp::Compare(test) => return Some(Constant::Int(holds(test, a.partial_cmp(&b)).into())),
        _ => return None,
    };
    // The sign of a computed NaN depends on the processor that the compiler runs on.
    Some(Constant::Float(if value.is_nan() { f64::NAN } else { value }))
}

fn holds(test: Comparison, order: Option<Ordering>) -> bool {
    match test {
        Comparison::Equal => order.is_some_and(Ordering::is_eq),
        Comparison::NotEqual => order.is_none_or(Ordering::is_ne),
        Comparison::Less => order.is_some_and(Ordering::is_lt),
        Comparison::LessEqual => order.is_some_and(Ordering::is_le),
        Comparison::Greater => order.is_some_and(Ordering::is_gt),
        Comparison::GreaterEqual => order.is_some_and(Ordering::is_ge),
    }
}
