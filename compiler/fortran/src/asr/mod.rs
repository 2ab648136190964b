//! A typed view of the `asr` dialect: symbol tables, and trees whose nodes are its ops one for one.
//!
//! Analysis fills in a [`Program`] and lowering reads it; `encode` and `decode` go to IR and back. Everything that the
//! language leaves implicit is explicit here: conversions, generic resolution, argument order, `EXIT` targets.

mod bytes;
mod decode;
mod encode;
mod intrinsic;
mod layout;
mod names;
mod node;
mod parameter;
mod query;
mod verify;

pub use decode::decode;
pub use encode::encode;
pub use intrinsic::{Class, Intrinsic, ResultRule};
pub use layout::{DESCRIPTOR_WORDS, Holding, Layout};
pub use node::{Action, Expr, Op, Stmt, Table};
pub use parameter::{Parameter, Parameters};
pub use verify::{verify_declarations, verify_statements};

pub use crate::syntax::ast::{Name, Operator};
use cranelift_entity::{PrimaryMap, entity_impl};
use std::cell::OnceCell;
use terrace_source::Span;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct VarId(u32);
entity_impl!(VarId, "variable");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ProcId(u32);
entity_impl!(ProcId, "procedure");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TypeId(u32);
entity_impl!(TypeId, "type");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ModuleId(u32);
entity_impl!(ModuleId, "module");

/// All files of one compilation.
#[derive(Default)]
pub struct Program {
    pub pointer_bytes: u8,
    pub modules: PrimaryMap<ModuleId, (Name, Span)>,
    pub variables: PrimaryMap<VarId, Variable>,
    pub procedures: PrimaryMap<ProcId, Procedure>,
    pub types: PrimaryMap<TypeId, DerivedType>,
}

/// A type without its rank. The numbers are kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    Integer(u8),
    Real(u8),
    Complex(u8),
    Logical(u8),
    Character(u8),
    Derived(TypeId),
    Class(TypeId),
    /// `CLASS(*)`
    Unlimited,
    /// `TYPE(*)`
    Assumed,
    /// A procedure with this interface.
    Procedure(ProcId),
    /// What has no type: a subroutine call, a range, an absent argument, a plain `NULL()`, a BOZ literal.
    None,
}

impl Base {
    pub const INTEGER: Base = Base::Integer(4);
    pub const LOGICAL: Base = Base::Logical(4);
    pub const CHARACTER: Base = Base::Character(1);

    pub fn kind(self) -> Option<u8> {
        match self {
            Base::Integer(kind) | Base::Real(kind) | Base::Complex(kind) => Some(kind),
            Base::Logical(kind) | Base::Character(kind) => Some(kind),
            _ => None,
        }
    }

    pub fn with_kind(self, kind: u8) -> Base {
        match self {
            Base::Integer(_) => Base::Integer(kind),
            Base::Real(_) => Base::Real(kind),
            Base::Complex(_) => Base::Complex(kind),
            Base::Logical(_) => Base::Logical(kind),
            Base::Character(_) => Base::Character(kind),
            other => other,
        }
    }

    /// How the tables of intrinsics write it.
    pub fn letter(self) -> char {
        match self {
            Base::Integer(_) => 'i',
            Base::Real(_) => 'r',
            Base::Complex(_) => 'c',
            Base::Logical(_) => 'l',
            Base::Character(_) => 's',
            Base::None => 'b',
            _ => 'd',
        }
    }

    pub fn derived(self) -> Option<TypeId> {
        if let Base::Derived(id) | Base::Class(id) = self { Some(id) } else { None }
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Base::Integer(_))
    }

    pub fn is_logical(self) -> bool {
        matches!(self, Base::Logical(_))
    }

    pub fn is_character(self) -> bool {
        matches!(self, Base::Character(_))
    }

    pub fn is_procedure(self) -> bool {
        matches!(self, Base::Procedure(_))
    }

    pub fn is_numeric(self) -> bool {
        matches!(self, Base::Integer(_) | Base::Real(_) | Base::Complex(_))
    }

    /// Whether it is a real or complex of kind 16, which no machine has.
    pub fn is_quad(self) -> bool {
        matches!(self, Base::Real(16) | Base::Complex(16))
    }

    pub fn is_polymorphic(self) -> bool {
        matches!(self, Base::Class(_) | Base::Unlimited)
    }

    pub fn scalar(self) -> Type {
        self.ranked(0)
    }

    pub fn ranked(self, rank: u8) -> Type {
        Type { base: self, rank }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub base: Base,
    pub rank: u8,
}

impl Type {
    pub const MAX_RANK: u8 = 15;
    pub const ASSUMED_RANK: u8 = u8::MAX;
    pub const NONE: Type = Type { base: Base::None, rank: 0 };
}

/// The scope whose symbol table holds a declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Owner {
    Global,
    Module(ModuleId),
    Procedure(ProcId),
    Type(TypeId),
}

bitflags::bitflags! {
    /// Attributes of variables and procedures.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u32 {
        const ALLOCATABLE = 1;
        const POINTER = 1 << 1;
        const TARGET = 1 << 2;
        const CONTIGUOUS = 1 << 3;
        const PARAMETER = 1 << 4;
        /// In static storage.
        const SAVE = 1 << 5;
        const DUMMY = 1 << 6;
        const RESULT = 1 << 7;
        const IN = 1 << 8;
        const OUT = 1 << 9;
        const OPTIONAL = 1 << 10;
        const VALUE = 1 << 11;
        /// Used by an internal procedure.
        const CAPTURED = 1 << 12;
        /// Created or bound by a construct, not on entry to its procedure.
        const SCOPED = 1 << 13;
        /// Another name for the selector of an `asr.associate`, or for an operand of an `asr.let`.
        const ASSOCIATE = 1 << 14;
        const PROTECTED = 1 << 15;
        const BIND_C = 1 << 16;
        const ELEMENTAL = 1 << 17;
        const PURE = 1 << 18;
        const RECURSIVE = 1 << 19;
        /// A procedure whose dummy arguments are unknown.
        const IMPLICIT = 1 << 20;
        /// A procedure with a body.
        const DEFINED = 1 << 21;
        const MAIN = 1 << 22;
        /// A subroutine whose result is the number of the alternate return taken.
        const ALTERNATE_RETURNS = 1 << 23;
        const VOLATILE = 1 << 24;
    }
}

/// A variable, named constant, component, dummy procedure or procedure pointer.
#[derive(Clone)]
pub struct Variable {
    pub name: Name,
    pub span: Span,
    pub owner: Owner,
    pub ty: Type,
    pub flags: Flags,
    /// Of characters: an integer, `Star` if assumed, or `Absent` if deferred.
    pub length: Expr,
    /// A `Range` for each dimension. Its end is `Star` for assumed size, and `Absent` for assumed or deferred shape.
    pub bounds: Vec<Expr>,
    /// A constant or a pointer's target; `Absent` if there is none.
    pub initial: Expr,
    /// A `Fill` for each piece that `DATA` gives a value.
    pub data: Vec<Expr>,
    /// The storage block and byte offset of a variable in `COMMON` or `EQUIVALENCE`.
    pub overlay: Option<(VarId, u64)>,
    pub link_name: Option<Name>,
}

impl Variable {
    pub fn new(name: Name, span: Span, owner: Owner, ty: Type, flags: Flags) -> Variable {
        let (length, initial) = (Expr::absent(), Expr::absent());
        let (bounds, data, overlay, link_name) = Default::default();
        Variable { name, span, owner, ty, flags, length, bounds, initial, data, overlay, link_name }
    }

    pub fn is(&self, any: Flags) -> bool {
        self.flags.intersects(any)
    }

    /// Whether it is allocatable or a pointer.
    pub fn is_indirect(&self) -> bool {
        self.is(Flags::ALLOCATABLE | Flags::POINTER)
    }

    pub fn is_assumed_size(&self) -> bool {
        self.bounds.last().is_some_and(|range| range.args[1].op == Op::Star)
    }

    /// Whether its extents come from elsewhere: an actual argument, an allocation or a target.
    pub fn has_open_shape(&self) -> bool {
        self.ty.rank > 0 && self.bounds.last().is_none_or(|range| range.args[1].is_absent())
    }

    pub fn intent(&self) -> Flags {
        self.flags & (Flags::IN | Flags::OUT)
    }
}

/// A procedure, the main program, or an interface.
pub struct Procedure {
    pub name: Name,
    pub span: Span,
    pub owner: Owner,
    pub flags: Flags,
    pub link_name: Name,
    pub dummies: Vec<VarId>,
    pub result: Option<VarId>,
    /// All its variables, each after those that its bounds and length depend on.
    pub variables: Vec<VarId>,
    pub body: Vec<Stmt>,
    /// An `ENTRY` runs the body of this procedure from this label, with the variables of that procedure.
    pub entry: Option<(ProcId, u32)>,
}

impl Procedure {
    pub fn new(name: Name, span: Span, owner: Owner, flags: Flags, link_name: Name) -> Procedure {
        let (dummies, result, variables, body, entry) = Default::default();
        Procedure { name, span, owner, flags, link_name, dummies, result, variables, body, entry }
    }

    pub fn is(&self, any: Flags) -> bool {
        self.flags.intersects(any)
    }
}

pub struct DerivedType {
    pub name: Name,
    pub span: Span,
    pub owner: Owner,
    pub parent: Option<TypeId>,
    /// Its own components, after the parent component if it has one.
    pub components: Vec<VarId>,
    /// The procedure in each slot of its dispatch table, inherited slots first.
    pub bindings: Vec<ProcId>,
    pub finals: Vec<ProcId>,
    layout: OnceCell<Layout>,
}

impl DerivedType {
    pub fn new(name: Name, span: Span, owner: Owner) -> DerivedType {
        let (parent, components, bindings, finals, layout) = Default::default();
        DerivedType { name, span, owner, parent, components, bindings, finals, layout }
    }
}

macro_rules! index_by {
    ($($id:ty => $table:ident: $item:ty),*) => {$(
        impl std::ops::Index<$id> for Program {
            type Output = $item;
            fn index(&self, id: $id) -> &$item {
                &self.$table[id]
            }
        }

        impl std::ops::IndexMut<$id> for Program {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$table[id]
            }
        }
    )*};
}
index_by!(VarId => variables: Variable, ProcId => procedures: Procedure, TypeId => types: DerivedType);
