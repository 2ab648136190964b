//! The storage of allocatables and pointers, and descriptors: see [`abi::Descriptor`].

use super::place::{DESCRIPTOR_CLASS, Dimension, Element, Place};
use super::size::{Size, ZERO};
use super::{Job, Lowerer};
use crate::abi::{self, Category};
use crate::asr::{Base, DESCRIPTOR_WORDS, Flags, Holding, Type, Variable};
use terrace_dialects::{Build, IntPredicate, llvm};
use terrace_ir::{self as ir, Value};

pub const BASE: u64 = 0;
pub const ELEMENT_BYTES: u64 = 1;
pub const TYPE_WORD: u64 = 2;
pub const RANK: u64 = 3;

/// An address or a descriptor in memory.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub address: Value,
    pub variable: &'a Variable,
    /// The size of a string whose length is not deferred.
    pub declared_bytes: Option<Size>,
    /// Whether `address` is null when the variable is not present.
    pub may_be_absent: bool,
}

impl Cell<'_> {
    pub fn holding(&self) -> Holding {
        if self.variable.is_indirect() || self.variable.ty.base.is_procedure() {
            self.variable.holding()
        } else {
            Holding::Descriptor
        }
    }
}

pub fn type_code(base: Base) -> Option<i32> {
    let category = match base {
        Base::Integer(_) => Category::Integer,
        Base::Real(_) => Category::Real,
        Base::Complex(_) => Category::Complex,
        Base::Logical(_) => Category::Logical,
        Base::Character(_) => Category::Character,
        _ => return None,
    };
    Some(abi::type_code(category, base.kind()?))
}

impl<'a> Lowerer<'a> {
    pub fn word_address(&mut self, address: Value, word: u64) -> Value {
        self.b.offset(address, (word * self.program.word()) as i64)
    }

    pub fn load_pointer(&mut self, address: Value, word: u64) -> Value {
        let address = self.word_address(address, word);
        self.b.load_in(DESCRIPTOR_CLASS, ir::Type::PTR, address)
    }

    pub fn load_word(&mut self, address: Value, word: u64) -> Size {
        let address = self.word_address(address, word);
        Size::Computed(self.b.load_in(DESCRIPTOR_CLASS, self.ctx.intptr(), address))
    }

    pub fn store_pointer(&mut self, address: Value, word: u64, pointer: Value) {
        let address = self.word_address(address, word);
        self.b.store_in(DESCRIPTOR_CLASS, pointer, address);
    }

    pub fn store_word(&mut self, address: Value, word: u64, size: Size) {
        let value = self.value(size);
        self.store_pointer(address, word, value);
    }

    pub fn stack_words(&mut self, bytes: u64) -> Value {
        let words = bytes / self.program.word();
        self.b.alloca(
            if words == 1 { ir::Type::PTR } else { self.ctx.array_type(words, self.ctx.intptr()) },
            self.program.word(),
        )
    }

    pub fn cell(&mut self, address: Value, variable: &'a Variable) -> Cell<'a> {
        let length = variable.length.as_integer().filter(|_| variable.ty.base.is_character());
        let declared_bytes =
            length.map(|length| self.string_element(variable.ty.base, Size::Known(length.max(0))).bytes);
        Cell { address, variable, declared_bytes, may_be_absent: false }
    }

    /// The address of a cell that can be read even if it is absent, when it reads as unallocated.
    pub fn readable(&mut self, cell: &Cell) -> Value {
        if !cell.may_be_absent {
            return cell.address;
        }
        let (is_absent, empty) = (
            self.is_null(cell.address),
            self.constant_data(vec![0; self.program.descriptor_size(Type::MAX_RANK) as usize]),
        );
        self.b.select(is_absent, empty, cell.address)
    }

    /// The type word of a descriptor.
    pub fn type_word(&mut self, element: Element) -> Value {
        match (element.dynamic_type, element.base.derived(), type_code(element.base)) {
            (Some(word), ..) => word,
            (None, Some(id), _) => {
                let table = self.symbol(Job::Table(id));
                self.b.address_of(table)
            }
            (None, None, code) => {
                let code = self.b.size(code.unwrap_or(0).into());
                self.b.cast(llvm::INTTOPTR, code, ir::Type::PTR)
            }
        }
    }

    /// What a descriptor says of its elements, which are declared as `base`.
    pub fn described_element(&mut self, descriptor: Value, base: Base, declared_bytes: Option<Size>) -> Element {
        let is_dynamic = base.is_polymorphic() || base == Base::Assumed;
        if !is_dynamic && !base.is_character() {
            return self.element(base);
        }
        let bytes = declared_bytes.unwrap_or_else(|| self.load_word(descriptor, ELEMENT_BYTES));
        Element { base, bytes, dynamic_type: is_dynamic.then(|| self.load_pointer(descriptor, TYPE_WORD)) }
    }

    pub fn described(
        &mut self,
        descriptor: Value,
        ty: Type,
        declared_bytes: Option<Size>,
        is_contiguous: bool,
    ) -> Place {
        let element = self.described_element(descriptor, ty.base, declared_bytes);
        let mut place = Place {
            is_contiguous: is_contiguous || ty.rank == 0,
            ..Place::scalar(self.load_pointer(descriptor, BASE), element)
        };
        for index in 0..if ty.rank == Type::ASSUMED_RANK { 0 } else { ty.rank.into() } {
            let first = DESCRIPTOR_WORDS + 3 * index;
            let (lower, extent) = (self.load_word(descriptor, first), self.load_word(descriptor, first + 1));
            let stride =
                if is_contiguous && index == 0 { element.bytes } else { self.load_word(descriptor, first + 2) };
            place.dimensions.push(Dimension { lower, extent, stride });
        }
        place
    }

    /// What a cell refers to. Its address is null if it refers to nothing.
    pub fn target(&mut self, cell: &Cell) -> Place {
        let (address, variable) = (self.readable(cell), cell.variable);
        match cell.holding() {
            Holding::Descriptor => self.described(
                address,
                variable.ty,
                cell.declared_bytes,
                variable.is(Flags::ALLOCATABLE | Flags::CONTIGUOUS),
            ),
            _ => Place::scalar(self.load_pointer(address, BASE), self.element(variable.ty.base)),
        }
    }

    /// A type's table brings in all its bindings, so a derived type is recorded only if `needs_type`.
    pub fn write_descriptor(&mut self, descriptor: Value, place: &Place, needs_type: bool) {
        self.store_pointer(descriptor, BASE, place.address);
        self.store_word(descriptor, ELEMENT_BYTES, place.element.bytes);
        if needs_type {
            let word = self.type_word(place.element);
            self.store_pointer(descriptor, TYPE_WORD, word);
        }
        self.store_word(descriptor, RANK, Size::Known(place.dimensions.len() as i64));
        for (first, dimension) in (DESCRIPTOR_WORDS..).step_by(3).zip(&place.dimensions) {
            self.store_word(descriptor, first, dimension.lower);
            self.store_word(descriptor, first + 1, dimension.extent);
            self.store_word(descriptor, first + 2, dimension.stride);
        }
    }

    pub fn descriptor(&mut self, place: &Place, needs_type: bool) -> Value {
        let descriptor = self.stack_words(self.program.descriptor_size(place.dimensions.len() as u8));
        self.write_descriptor(descriptor, place, needs_type);
        descriptor
    }

    /// Makes a cell refer to `place`.
    pub fn point(&mut self, cell: &Cell, place: &Place) {
        let base = cell.variable.ty.base;
        match cell.holding() {
            Holding::Descriptor => {
                let mut place = self.viewed_as(place.clone(), base);
                place.element.bytes = cell
                    .declared_bytes
                    .filter(|_| cell.variable.length.op != crate::asr::Op::Star)
                    .unwrap_or(place.element.bytes);
                self.write_descriptor(cell.address, &place, base.is_polymorphic());
            }
            _ => self.store_pointer(cell.address, BASE, place.address),
        }
    }

    /// Makes a cell refer to nothing.
    pub fn clear(&mut self, cell: &Cell) {
        let null = self.b.zero(ir::Type::PTR);
        self.store_pointer(cell.address, BASE, null);
        if cell.variable.ty.base.is_polymorphic() {
            self.store_pointer(cell.address, TYPE_WORD, null);
        } else if cell.variable.ty.base.is_character() && cell.variable.length.is_absent() {
            self.store_word(cell.address, ELEMENT_BYTES, ZERO);
        }
    }

    /// Gives new storage for a cell its first, empty, contents.
    pub fn reset(&mut self, cell: &Cell) {
        let bytes = match cell.holding() {
            Holding::Descriptor => self.program.descriptor_size(cell.variable.ty.rank),
            _ => self.program.storage_size(cell.variable).unwrap_or(0),
        };
        for word in 0..bytes / self.program.word() {
            if word == BASE || word == TYPE_WORD || cell.holding() == Holding::Procedure {
                let null = self.b.zero(ir::Type::PTR);
                self.store_pointer(cell.address, word, null);
            } else {
                self.store_word(
                    cell.address,
                    word,
                    cell.declared_bytes.filter(|_| word == ELEMENT_BYTES).unwrap_or(ZERO),
                );
            }
        }
    }

    /// New, empty storage of the kind that `variable` has.
    pub fn stack_cell(&mut self, variable: &'a Variable, declared_bytes: Option<Size>) -> Cell<'a> {
        let own = self.program.storage_size(variable).filter(|_| variable.holding() != Holding::Value);
        let address = self.stack_words(own.unwrap_or(self.program.descriptor_size(variable.ty.rank)));
        let cell = self.cell(address, variable);
        let cell = Cell { declared_bytes: cell.declared_bytes.or(declared_bytes), ..cell };
        self.reset(&cell);
        cell
    }

    /// The same storage with another declared type: an ancestor, the dynamic type, or a polymorphic one.
    pub fn viewed_as(&mut self, mut place: Place, base: Base) -> Place {
        let old = place.element;
        if old.base == base {
            return place;
        }
        place.element = match base {
            Base::Class(_) | Base::Unlimited | Base::Assumed => {
                Element { base, dynamic_type: Some(self.type_word(old)), ..old }
            }
            Base::Character(_) => Element { base, dynamic_type: None, ..old },
            _ => self.element(base),
        };
        place.is_contiguous &= place.dimensions.is_empty() || place.element.bytes == old.bytes;
        place
    }

    /// Whether a type word is the address of a derived type's table.
    pub fn is_derived_word(&mut self, word: Value) -> Value {
        let bits = self.b.cast(llvm::PTRTOINT, word, self.ctx.intptr());
        let low = self.b.binary_imm(terrace_dialects::arith::ANDI, bits, 1);
        let (is_even, is_set) = (self.b.cmpi_imm(IntPredicate::Eq, low, 0), self.is_not_null(word));
        self.both(is_even, is_set)
    }
}
