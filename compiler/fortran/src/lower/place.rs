//! Where data lies, and scalar values.

use super::Lowerer;
use super::lifetime::Cleanup;
use super::size::{ONE, Size, Sizes, ZERO};
use crate::abi;
use crate::asr::Base;
use smallvec::SmallVec;
use terrace_dialects::{Build, IntPredicate, arith, llvm};
use terrace_ir::{Type, Value};

/// Larger temporaries go on the heap.
const MAX_STACK_TEMPORARY: i64 = 4096;

#[derive(Clone, Copy, Debug)]
pub struct Dimension {
    pub lower: Size,
    pub extent: Size,
    /// In bytes.
    pub stride: Size,
}

/// What is known of the type of each element.
#[derive(Clone, Copy, Debug)]
pub struct Element {
    pub base: Base,
    /// For characters, this gives the length.
    pub bytes: Size,
    /// A descriptor's type word, if the type is polymorphic.
    pub dynamic_type: Option<Value>,
}

/// A scalar or an array in memory.
#[derive(Clone, Debug)]
pub struct Place {
    /// Of the first element.
    pub address: Value,
    pub element: Element,
    pub dimensions: SmallVec<Dimension, 1>,
    pub is_contiguous: bool,
    /// Whether the same bytes may be reached with another type.
    pub is_overlaid: bool,
}

/// A scalar. Strings and structures are always in memory; a logical is an `i1`.
#[derive(Clone, Debug)]
pub enum Scalar {
    Number(Value),
    Complex(Value, Value),
    Memory(Place),
}

impl Place {
    pub fn scalar(address: Value, element: Element) -> Place {
        Place { address, element, dimensions: SmallVec::new(), is_contiguous: true, is_overlaid: false }
    }

    pub fn extents(&self) -> Sizes {
        self.dimensions.iter().map(|dimension| dimension.extent).collect()
    }

    /// The same elements, numbered from 1.
    pub fn rebased(mut self) -> Place {
        self.dimensions.iter_mut().for_each(|dimension| dimension.lower = ONE);
        self
    }
}

/// The machine type of a number, of each part of a complex, or of one character.
pub fn machine_type(base: Base) -> Type {
    match (base, base.kind()) {
        (Base::Real(4) | Base::Complex(4), _) => Type::F32,
        (Base::Real(8) | Base::Complex(8), _) => Type::F64,
        (Base::Real(_) | Base::Complex(_), _) => Type::F128,
        (_, Some(2)) => Type::I16,
        (_, Some(4)) => Type::I32,
        (_, Some(8)) => Type::I64,
        (_, Some(16)) => Type::I128,
        _ => Type::I8,
    }
}

/// Likewise, for ops that name a type in an attribute, where no `f128` may remain.
pub fn storage_type(base: Base) -> Type {
    if base.is_quad() { Type::I128 } else { machine_type(base) }
}

pub fn fits_registers(base: Base) -> bool {
    base.is_numeric() || base.is_logical()
}

/// The alias class of the words of descriptors and pointers. Those of C's types are lower, and mean other things.
pub const DESCRIPTOR_CLASS: u8 = 32;

fn alias_class(place: &Place, puns_types: bool) -> u8 {
    match place.element.base {
        _ if place.is_overlaid || puns_types => 0,
        Base::Integer(kind) | Base::Logical(kind) => DESCRIPTOR_CLASS + kind,
        Base::Real(kind) | Base::Complex(kind) => 2 * DESCRIPTOR_CLASS + kind,
        _ => 0,
    }
}

impl<'a> Lowerer<'a> {
    /// The element of a type that has no length and is not polymorphic.
    pub fn element(&self, base: Base) -> Element {
        Element { base, bytes: Size::Known(self.program.size_of(base) as i64), dynamic_type: None }
    }

    pub fn string_element(&mut self, base: Base, length: Size) -> Element {
        let element = self.element(base);
        Element { bytes: self.mul(length, element.bytes), ..element }
    }

    pub fn length(&mut self, element: Element) -> Size {
        self.div(element.bytes, Size::Known(element.base.kind().unwrap_or(1).into()))
    }

    /// Elements that lie one after another from `address`, with each dimension's lower bound and extent.
    pub fn contiguous(
        &mut self,
        address: Value,
        element: Element,
        bounds: impl IntoIterator<Item = (Size, Size)>,
    ) -> Place {
        let mut place = Place::scalar(address, element);
        for (lower, extent) in bounds {
            let stride =
                place.dimensions.last().map_or(element.bytes, |previous| self.mul(previous.stride, previous.extent));
            place.dimensions.push(Dimension { lower, extent, stride });
        }
        place
    }

    pub fn packed(&mut self, address: Value, element: Element, extents: &[Size]) -> Place {
        self.contiguous(address, element, extents.iter().map(|&extent| (ONE, extent)))
    }

    pub fn total_bytes(&mut self, element: Element, extents: &[Size]) -> Size {
        let count = self.product(extents);
        self.mul(count, element.bytes)
    }

    /// `address` plus `count` times `stride` bytes.
    pub fn advance(&mut self, address: Value, count: Size, stride: Size, base: Base) -> Value {
        match (count, stride) {
            (Size::Computed(count), Size::Known(stride @ 1..=0xfff_ffff)) => {
                let unit = storage_type(base);
                let step = if self.ctx.size_of(unit) == stride as u64 {
                    unit
                } else {
                    self.ctx.array_type(stride as u64, Type::I8)
                };
                self.b.index(address, step, count)
            }
            _ => match self.mul(count, stride) {
                Size::Known(bytes) => self.b.offset(address, bytes),
                Size::Computed(bytes) => self.b.index(address, Type::I8, bytes),
            },
        }
    }

    pub fn offset(&mut self, address: Value, bytes: Size) -> Value {
        self.advance(address, bytes, ONE, Base::CHARACTER)
    }

    /// The element at a position counted from 0. A scalar is the same at every position.
    pub fn at(&mut self, place: &Place, position: &[Size]) -> Place {
        let steps = place.dimensions.iter().zip(position).rev();
        let address = steps.fold(place.address, |address, (dimension, &at)| {
            self.advance(address, at, dimension.stride, place.element.base)
        });
        Place { is_overlaid: place.is_overlaid, ..Place::scalar(address, place.element) }
    }

    pub fn stack_bytes(&mut self, bytes: u64, base: Base) -> Value {
        let (unit, alignment) = (storage_type(base), self.program.alignment_of(base).min(16));
        let count = bytes.div_ceil(self.ctx.size_of(unit)).max(1);
        self.b.alloca(if count == 1 { unit } else { self.ctx.array_type(count, unit) }, alignment)
    }

    pub fn heap_bytes(&mut self, bytes: Size) -> Value {
        let bytes = self.value(bytes);
        self.runtime(&abi::ALLOCATE, &[bytes])[0]
    }

    /// Undefined storage that lasts until the current cleanups run.
    pub fn temporary(&mut self, element: Element, extents: &[Size]) -> Place {
        let address = match self.total_bytes(element, extents) {
            Size::Known(bytes @ 0..=MAX_STACK_TEMPORARY) => self.stack_bytes(bytes as u64, element.base),
            bytes => {
                let block = self.heap_bytes(bytes);
                self.frame.cleanups.push(Cleanup::Free(block));
                block
            }
        };
        self.packed(address, element, extents)
    }

    pub fn scalar_temporary(&mut self, base: Base) -> Place {
        self.temporary(self.element(base), &[])
    }

    /// Brings a number or logical into registers.
    pub fn loaded(&mut self, scalar: Scalar) -> Scalar {
        let Scalar::Memory(place) = &scalar else { return scalar };
        let (base, class) = (place.element.base, alias_class(place, self.puns_types));
        if !fits_registers(base) {
            return scalar;
        }
        let first = self.b.load_in(class, machine_type(base), place.address);
        match base {
            Base::Logical(_) => Scalar::Number(self.b.cmpi_imm(IntPredicate::Ne, first, 0)),
            Base::Complex(kind) => {
                let second = self.b.offset(place.address, kind.into());
                Scalar::Complex(first, self.b.load_in(class, machine_type(base), second))
            }
            _ => Scalar::Number(first),
        }
    }

    /// An integer, real or logical; the real part of a complex; the first character of a string.
    pub fn number(&mut self, scalar: Scalar) -> Value {
        match self.loaded(scalar) {
            Scalar::Number(value) | Scalar::Complex(value, _) => value,
            Scalar::Memory(place) => self.b.load(machine_type(place.element.base), place.address),
        }
    }

    pub fn load(&mut self, place: &Place) -> Value {
        self.number(Scalar::Memory(place.clone()))
    }

    pub fn load_size(&mut self, place: &Place) -> Size {
        let value = self.load(place);
        self.size_from(value)
    }

    pub fn parts(&mut self, scalar: Scalar) -> (Value, Value) {
        match self.loaded(scalar) {
            Scalar::Complex(re, im) => (re, im),
            other => {
                let re = self.number(other);
                let ty = self.b.ty(re);
                (re, self.b.zero(ty))
            }
        }
    }

    /// Stores a value of the place's type: padding a string, and copying only the bytes of a structure.
    pub fn store(&mut self, place: &Place, scalar: Scalar) {
        let (base, class) = (place.element.base, alias_class(place, self.puns_types));
        // Copying a logical keeps its bits, which TRANSFER can see.
        let scalar = match scalar {
            Scalar::Memory(from) if base.is_logical() && from.element.base == base => {
                Scalar::Number(self.b.load_in(alias_class(&from, self.puns_types), machine_type(base), from.address))
            }
            scalar => self.loaded(scalar),
        };
        match scalar {
            Scalar::Number(value) => {
                let value = if self.b.ty(value) == Type::I1 {
                    self.b.cast(arith::EXTUI, value, machine_type(base))
                } else {
                    value
                };
                self.b.store_in(class, value, place.address);
            }
            Scalar::Complex(re, im) => {
                self.b.store_in(class, re, place.address);
                let second = self.b.offset(place.address, self.ctx.size_of(self.b.ty(im)) as i64);
                self.b.store_in(class, im, second);
            }
            Scalar::Memory(from) if base.is_character() => self.assign_string(place, &from),
            Scalar::Memory(from) => self.copy_bytes(place.address, from.address, place.element.bytes),
        }
    }

    /// Stores an integer of any kind.
    pub fn store_size(&mut self, place: &Place, size: Size) {
        let value = self.integer_from(size, machine_type(place.element.base));
        self.store(place, Scalar::Number(value));
    }

    /// The two ranges may overlap.
    pub fn copy_bytes(&mut self, to: Value, from: Value, bytes: Size) {
        match bytes {
            ZERO => {}
            ONE => {
                let byte = self.b.load(Type::I8, from);
                self.b.store(byte, to);
            }
            _ => {
                let bytes = self.value(bytes);
                self.b.transfer(llvm::MEMMOVE, to, from, bytes);
            }
        }
    }

    pub fn fill_bytes(&mut self, to: Value, byte: u8, bytes: Size) {
        let (byte, bytes) = (self.b.int(Type::I8, byte), self.value(bytes));
        self.b.transfer(llvm::MEMSET, to, byte, bytes);
    }

    /// A place that holds the scalar, which is of type `base`.
    pub fn in_memory(&mut self, scalar: Scalar, base: Base) -> Place {
        if let Scalar::Memory(place) = scalar {
            return place;
        }
        let place = self.scalar_temporary(base);
        self.store(&place, scalar);
        place
    }
}
