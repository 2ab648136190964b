//! Sizes and offsets. Derived types are laid out as C lays out structs.

use super::{Base, Flags, Owner, Program, TypeId, VarId, Variable};

/// The words of a descriptor before its dimensions, which have three each.
pub const DESCRIPTOR_WORDS: u64 = 4;

/// What a variable's own storage holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holding {
    Value,
    /// The address of a scalar whose type says all about it.
    Address,
    Descriptor,
    /// The address of a procedure, then its context, which is null unless it is internal.
    Procedure,
}

#[derive(Debug, Default)]
pub struct Layout {
    pub size: u64,
    pub alignment: u64,
    pub offsets: Vec<u64>,
    /// Whether a new object needs any store: a default value, or a null pointer.
    pub needs_initialization: bool,
    /// Whether it has allocatable components, at any depth.
    pub owns_memory: bool,
    /// Whether it or a part of it has a final procedure.
    pub is_finalizable: bool,
}

impl Variable {
    pub fn holding(&self) -> Holding {
        match self.ty.base {
            Base::Procedure(_) => Holding::Procedure,
            _ if !self.is_indirect() => Holding::Value,
            Base::Character(_) | Base::Class(_) | Base::Unlimited => Holding::Descriptor,
            _ if self.ty.rank > 0 => Holding::Descriptor,
            _ => Holding::Address,
        }
    }

    /// The lower bound and extent of each dimension, if all are constants.
    pub fn constant_dimensions(&self) -> Option<Vec<(i64, i64)>> {
        let dimension = |range: &super::Expr| {
            let (lower, upper) = (range.args[0].as_integer()?, range.args[1].as_integer()?);
            Some((lower, upper.saturating_sub(lower).saturating_add(1).max(0)))
        };
        (self.bounds.len() == usize::from(self.ty.rank)).then(|| self.bounds.iter().map(dimension).collect())?
    }

    pub fn constant_count(&self) -> Option<u64> {
        Some(self.constant_dimensions()?.iter().fold(1u64, |count, &(_, extent)| count.saturating_mul(extent as u64)))
    }
}

impl Program {
    pub fn word(&self) -> u64 {
        self.pointer_bytes.into()
    }

    /// The integer type of sizes and addresses.
    pub fn size_type(&self) -> Base {
        Base::Integer(self.pointer_bytes)
    }

    pub fn descriptor_size(&self, rank: u8) -> u64 {
        (DESCRIPTOR_WORDS + 3 * u64::from(rank.min(super::Type::MAX_RANK))) * self.word()
    }

    /// The size of one value, or of one character. A polymorphic type counts as its declared type.
    pub fn size_of(&self, base: Base) -> u64 {
        match base {
            Base::Complex(kind) => 2 * u64::from(kind),
            Base::Derived(id) | Base::Class(id) => self.layout(id).size,
            Base::Procedure(_) => 2 * self.word(),
            _ => base.kind().map_or(0, u64::from),
        }
    }

    pub fn alignment_of(&self, base: Base) -> u64 {
        match base {
            Base::Derived(id) => self.layout(id).alignment,
            _ => base.kind().map_or(self.word(), u64::from),
        }
    }

    /// The size of one element of a variable, if it is a constant.
    pub fn element_size(&self, variable: &Variable) -> Option<u64> {
        let length = if variable.ty.base.is_character() { variable.length.as_integer()?.max(0) as u64 } else { 1 };
        Some(self.size_of(variable.ty.base).saturating_mul(length))
    }

    /// The size of a variable's own storage, if it is a constant.
    pub fn storage_size(&self, variable: &Variable) -> Option<u64> {
        match variable.holding() {
            Holding::Value => Some(self.element_size(variable)?.saturating_mul(variable.constant_count()?)),
            Holding::Address => Some(self.word()),
            Holding::Descriptor => Some(self.descriptor_size(variable.ty.rank)),
            Holding::Procedure => Some(2 * self.word()),
        }
    }

    /// Whether a variable's size depends on values known only at run time.
    pub fn has_dynamic_size(&self, variable: &Variable) -> bool {
        let has_dynamic_length = variable.ty.base.is_character() && variable.length.as_integer().is_none();
        variable.holding() == Holding::Value && (has_dynamic_length || variable.constant_dimensions().is_none())
    }

    pub fn storage_alignment(&self, variable: &Variable) -> u64 {
        if variable.holding() == Holding::Value { self.alignment_of(variable.ty.base) } else { self.word() }
    }

    /// Where a component lies in its type, and so in every extension of that type.
    pub fn offset_of(&self, component: VarId) -> u64 {
        let Owner::Type(id) = self[component].owner else { return 0 };
        let position = self[id].components.iter().position(|&other| other == component);
        position.map_or(0, |position| self.layout(id).offsets[position])
    }

    /// Call this only once the type has all its components and final procedures.
    pub fn layout(&self, id: TypeId) -> &Layout {
        self[id].layout.get_or_init(|| {
            let mut layout = Layout { alignment: 1, is_finalizable: !self[id].finals.is_empty(), ..Layout::default() };
            for component in self[id].components.iter().map(|&component| &self[component]) {
                let alignment = self.storage_alignment(component);
                let offset = layout.size.checked_next_multiple_of(alignment).unwrap_or(u64::MAX);
                layout.offsets.push(offset);
                layout.size = offset.saturating_add(self.storage_size(component).unwrap_or(0));
                layout.alignment = layout.alignment.max(alignment);
                layout.needs_initialization |= component.holding() != Holding::Value || !component.initial.is_absent();
                layout.owns_memory |= component.is(Flags::ALLOCATABLE);
                if let (Holding::Value, Base::Derived(inner)) = (component.holding(), component.ty.base) {
                    let inner = self.layout(inner);
                    layout.needs_initialization |= inner.needs_initialization;
                    layout.owns_memory |= inner.owns_memory;
                    layout.is_finalizable |= inner.is_finalizable;
                }
            }
            layout.size = layout.size.checked_next_multiple_of(layout.alignment).unwrap_or(u64::MAX);
            layout
        })
    }

    /// Drops a layout that was computed before the type was complete.
    pub fn forget_layout(&mut self, id: TypeId) {
        self[id].layout.take();
    }
}
