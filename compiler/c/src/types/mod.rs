//! C's types: interned, with their qualifiers in the handle, and laid out for one target.

mod compare;
mod spelling;

use crate::ast::LocalId;
use crate::names::Name;
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use std::rc::Rc;
use terrace_ir::Target;
use terrace_source::Span;

/// An index into [`Types`], above four bits for the alignment that a typedef may set, and four of [`Qualifiers`]. An
/// array's qualifiers are its element's.
/// An enumeration is simply its underlying integer type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Type(u32);

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Qualifiers: u8 {
        const CONST = 1;
        const VOLATILE = 2;
        const RESTRICT = 4;
        const ATOMIC = 8;
    }
}

/// The basic types, in the order of their handles, with their sizes. `long` has 0: it is as wide as a pointer.
const BASIC: [(&str, u64); 19] = [
    ("<error>", 1),
    ("void", 1),
    ("_Bool", 1),
    ("char", 1),
    ("signed char", 1),
    ("unsigned char", 1),
    ("short", 2),
    ("unsigned short", 2),
    ("int", 4),
    ("unsigned int", 4),
    ("long", 0),
    ("unsigned long", 0),
    ("long long", 8),
    ("unsigned long long", 8),
    ("__int128", 16),
    ("unsigned __int128", 16),
    ("float", 4),
    ("double", 8),
    ("long double", 8),
];

/// Arithmetic types are ordered by conversion rank, each unsigned type just after its signed one.
impl Type {
    /// The type of whatever was already reported as wrong. It suits every use, so that one mistake is one error.
    pub const ERROR: Type = Type::at(0);
    pub const VOID: Type = Type::at(1);
    pub const BOOL: Type = Type::at(2);
    pub const CHAR: Type = Type::at(3);
    pub const SIGNED_CHAR: Type = Type::at(4);
    pub const UNSIGNED_CHAR: Type = Type::at(5);
    pub const SHORT: Type = Type::at(6);
    pub const UNSIGNED_SHORT: Type = Type::at(7);
    pub const INT: Type = Type::at(8);
    pub const UNSIGNED: Type = Type::at(9);
    pub const LONG: Type = Type::at(10);
    pub const UNSIGNED_LONG: Type = Type::at(11);
    pub const LONG_LONG: Type = Type::at(12);
    pub const UNSIGNED_LONG_LONG: Type = Type::at(13);
    pub const INT128: Type = Type::at(14);
    pub const UNSIGNED_INT128: Type = Type::at(15);
    pub const FLOAT: Type = Type::at(16);
    pub const DOUBLE: Type = Type::at(17);
    pub const LONG_DOUBLE: Type = Type::at(18);
    pub const SIZE: Type = Type::UNSIGNED_LONG;
    pub const POINTER_DIFFERENCE: Type = Type::LONG;

    const fn at(index: usize) -> Type {
        Type((index as u32) << 8)
    }

    fn index(self) -> usize {
        (self.0 >> 8) as usize
    }

    /// The same type with another alignment, which must be below 2^15.
    pub fn aligned(self, align: u64) -> Type {
        Type(self.0 & !0xf0 | (align.ilog2() + 1) << 4)
    }

    fn own_alignment(self) -> Option<u64> {
        (self.0 >> 4 & 0xf).checked_sub(1).map(|log| 1 << log)
    }

    pub fn qualifiers(self) -> Qualifiers {
        Qualifiers::from_bits_truncate(self.0 as u8)
    }

    pub fn unqualified(self) -> Type {
        Type::at(self.index())
    }

    pub fn is(self, other: Type) -> bool {
        self.index() == other.index()
    }

    pub fn is_integer(self) -> bool {
        (Type::BOOL..Type::FLOAT).contains(&self)
    }

    pub fn is_float(self) -> bool {
        (Type::FLOAT..=Type::LONG_DOUBLE).contains(&self.unqualified())
    }

    pub fn is_arithmetic(self) -> bool {
        self.is_integer() || self.is_float()
    }

    pub fn is_signed(self) -> bool {
        self.is(Type::CHAR) || ((Type::SIGNED_CHAR..Type::FLOAT).contains(&self) && self.index().is_multiple_of(2))
    }

    pub fn to_unsigned(self) -> Type {
        if self.is(Type::CHAR) { Type::UNSIGNED_CHAR } else { Type::at(self.index() + usize::from(self.is_signed())) }
    }

    /// After the integer promotions.
    pub fn promoted(self) -> Type {
        if self.is_integer() { self.unqualified().max(Type::INT) } else { self.unqualified() }
    }

    /// As passed where no prototype says otherwise.
    pub fn promoted_as_argument(self) -> Type {
        if self.is(Type::FLOAT) { Type::DOUBLE } else { self.promoted() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    Basic,
    Pointer(Type),
    Array(Type, Length),
    Function(Rc<Signature>),
    Record(RecordId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Length {
    Fixed(u64),
    Unknown,
    /// Known at run time, when this hidden variable is given the number of elements.
    Variable(LocalId),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub result: Type,
    /// Without a prototype: the promoted parameters of an old-style definition, or nothing.
    pub parameters: Vec<Type>,
    pub variadic: bool,
    pub has_prototype: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RecordId(u32);
entity_impl!(RecordId);

/// A structure, a union or the parts of a complex type or a vector.
pub struct Record {
    pub tag: Option<Name>,
    pub is_union: bool,
    pub is_complete: bool,
    /// Whether a member, or a member of one, is `const`.
    pub has_const: bool,
    /// Unnamed bit-fields are only padding, and are left out.
    pub members: Vec<Member>,
    /// The member that has, or as an anonymous record holds, each name.
    pub by_name: FxHashMap<Name, u32>,
    pub size: u64,
    pub align: u64,
}

#[derive(Clone, Copy)]
pub struct Member {
    pub name: Option<Name>,
    pub span: Span,
    pub ty: Type,
    pub offset: u64,
    pub align: u64,
    pub bits: Option<BitField>,
}

/// `width` bits, `shift` bits up in the little-endian integer of `bytes` bytes at the member's offset.
#[derive(Clone, Copy)]
pub struct BitField {
    pub shift: u8,
    pub width: u8,
    pub bytes: u8,
}

struct Entry {
    kind: TypeKind,
    /// How many pointers, arrays, functions and members lie between this type and its deepest basic one.
    depth: u32,
}

pub struct Types {
    pub target: Target,
    pub records: PrimaryMap<RecordId, Record>,
    entries: Vec<Entry>,
    interned: FxHashMap<TypeKind, Type>,
    /// The complex types so far, by the type of their parts, and the vectors, by the array that they hold.
    compounds: FxHashMap<Type, Type>,
}

impl Types {
    pub fn new(target: Target) -> Types {
        let entries = BASIC.iter().map(|_| Entry { kind: TypeKind::Basic, depth: 0 }).collect();
        Types {
            target,
            records: PrimaryMap::new(),
            entries,
            interned: FxHashMap::default(),
            compounds: FxHashMap::default(),
        }
    }

    pub fn intern(&mut self, kind: TypeKind) -> Type {
        if let Some(&known) = self.interned.get(&kind) {
            return known;
        }
        let inner = match &kind {
            TypeKind::Pointer(inner) | TypeKind::Array(inner, _) => self.depth(*inner),
            TypeKind::Function(signature) => {
                signature.parameters.iter().fold(self.depth(signature.result), |most, &ty| most.max(self.depth(ty)))
            }
            TypeKind::Basic | TypeKind::Record(_) => 0,
        };
        let ty = Type::at(self.entries.len());
        self.entries.push(Entry { kind: kind.clone(), depth: inner + 1 });
        self.interned.insert(kind, ty);
        ty
    }

    pub fn new_record(&mut self, tag: Option<Name>, is_union: bool) -> Type {
        let (members, by_name) = Default::default();
        let id = self.records.push(Record {
            tag,
            is_union,
            is_complete: false,
            has_const: false,
            members,
            by_name,
            size: 0,
            align: 1,
        });
        self.intern(TypeKind::Record(id))
    }

    pub fn complete_record(&mut self, id: RecordId, record: Record) {
        let deepest = record.members.iter().map(|member| self.depth(member.ty)).max().unwrap_or(0);
        let ty = self.intern(TypeKind::Record(id));
        self.entries[ty.index()].depth = deepest + 1;
        self.records[id] = record;
    }

    /// A structure of `count` nameless members, which stands for a complex type or a vector.
    fn compound(&mut self, member: Type, count: u64) -> Type {
        if let Some(&known) = self.compounds.get(&member) {
            return known;
        }
        let (ty, size) = (self.new_record(None, false), self.size(member));
        let align = size.min(16);
        let members = (0..count).map(|index| Member {
            name: None,
            span: Span::NONE,
            ty: member,
            offset: index * size,
            align,
            bits: None,
        });
        let record = self.records.last_mut().expect("it was just made").1;
        (record.members, record.size, record.align, record.is_complete) =
            (members.collect(), count * size, align, true);
        self.compounds.insert(member, ty);
        ty
    }

    /// No structure that a program defines has a nameless member that is not itself a structure or union.
    fn compound_member(&self, ty: Type) -> Option<Type> {
        self.record(ty)?.members.first().filter(|member| member.name.is_none()).map(|member| member.ty)
    }

    pub fn complex(&mut self, part: Type) -> Type {
        self.compound(part, 2)
    }

    pub fn complex_part(&self, ty: Type) -> Option<Type> {
        self.compound_member(ty).filter(|part| part.is_float())
    }

    pub fn vector(&mut self, element: Type, lanes: u64) -> Type {
        let array = self.array_of(element, Length::Fixed(lanes));
        self.compound(array, 1)
    }

    /// The type of a vector's lanes, and their number.
    pub fn lanes(&self, ty: Type) -> Option<(Type, u64)> {
        let (element, Length::Fixed(lanes)) = self.array(self.compound_member(ty)?)? else { return None };
        Some((element, lanes))
    }

    pub fn pointer_to(&mut self, pointee: Type) -> Type {
        self.intern(TypeKind::Pointer(pointee))
    }

    pub fn array_of(&mut self, element: Type, length: Length) -> Type {
        Type(self.intern(TypeKind::Array(element, length)).0 | u32::from(element.qualifiers().bits()))
    }

    pub fn function(&mut self, signature: Signature) -> Type {
        self.intern(TypeKind::Function(Rc::new(signature)))
    }

    pub fn qualified(&mut self, ty: Type, qualifiers: Qualifiers) -> Type {
        match *self.kind(ty) {
            _ if qualifiers.is_empty() || ty == Type::ERROR => ty,
            TypeKind::Array(element, length) => {
                let element = self.qualified(element, qualifiers);
                let array = self.array_of(element, length);
                ty.own_alignment().map_or(array, |align| array.aligned(align))
            }
            TypeKind::Function(_) => ty,
            _ => Type(ty.0 | u32::from(qualifiers.bits())),
        }
    }

    pub fn kind(&self, ty: Type) -> &TypeKind {
        &self.entries[ty.index()].kind
    }

    pub fn depth(&self, ty: Type) -> u32 {
        self.entries[ty.index()].depth
    }

    pub fn pointee(&self, ty: Type) -> Option<Type> {
        if let TypeKind::Pointer(pointee) = *self.kind(ty) { Some(pointee) } else { None }
    }

    pub fn array(&self, ty: Type) -> Option<(Type, Length)> {
        if let TypeKind::Array(element, length) = *self.kind(ty) { Some((element, length)) } else { None }
    }

    pub fn signature(&self, ty: Type) -> Option<&Rc<Signature>> {
        if let TypeKind::Function(signature) = self.kind(ty) { Some(signature) } else { None }
    }

    pub fn record_id(&self, ty: Type) -> Option<RecordId> {
        if let TypeKind::Record(id) = *self.kind(ty) { Some(id) } else { None }
    }

    pub fn record(&self, ty: Type) -> Option<&Record> {
        self.record_id(ty).map(|id| &self.records[id])
    }

    /// Whether all or part of an object of this type is `const`.
    pub fn has_const(&self, ty: Type) -> bool {
        match *self.kind(ty) {
            _ if ty.qualifiers().contains(Qualifiers::CONST) => true,
            TypeKind::Array(element, _) => self.has_const(element),
            TypeKind::Record(id) => self.records[id].has_const,
            TypeKind::Basic | TypeKind::Pointer(_) | TypeKind::Function(_) => false,
        }
    }

    pub fn is_pointer(&self, ty: Type) -> bool {
        self.pointee(ty).is_some()
    }

    pub fn is_function(&self, ty: Type) -> bool {
        self.signature(ty).is_some()
    }

    pub fn is_scalar(&self, ty: Type) -> bool {
        ty.is_arithmetic() || self.is_pointer(ty)
    }

    pub fn is_aggregate(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Array(..) | TypeKind::Record(_))
    }

    /// Whether objects of this type can exist.
    pub fn is_complete(&self, ty: Type) -> bool {
        match *self.kind(ty) {
            TypeKind::Basic => !ty.is(Type::VOID),
            TypeKind::Pointer(_) => true,
            TypeKind::Array(_, length) => length != Length::Unknown,
            TypeKind::Function(_) => false,
            TypeKind::Record(id) => self.records[id].is_complete,
        }
    }

    /// Whether the size is only known at run time.
    pub fn is_variable(&self, ty: Type) -> bool {
        self.array(ty)
            .is_some_and(|(element, length)| matches!(length, Length::Variable(_)) || self.is_variable(element))
    }

    /// In bytes. As in GNU C, `void` and functions have size 1; arrays of unknown length have size 0.
    pub fn size(&self, ty: Type) -> u64 {
        match *self.kind(ty) {
            TypeKind::Basic if BASIC[ty.index()].1 != 0 => BASIC[ty.index()].1,
            TypeKind::Basic | TypeKind::Pointer(_) => self.target.pointer_bytes(),
            TypeKind::Array(element, Length::Fixed(length)) => self.size(element).saturating_mul(length),
            TypeKind::Array(_, Length::Unknown | Length::Variable(_)) => 0,
            TypeKind::Function(_) => 1,
            TypeKind::Record(id) => self.records[id].size,
        }
    }

    /// The size that no object may exceed.
    pub fn size_limit(&self) -> u64 {
        if self.target.pointer_bytes() == 4 { i32::MAX as u64 } else { i64::MAX as u64 }
    }

    /// Of a scalar.
    pub fn bits(&self, ty: Type) -> u32 {
        self.size(ty) as u32 * 8
    }

    pub fn align(&self, ty: Type) -> u64 {
        match *self.kind(ty) {
            _ if let Some(align) = ty.own_alignment() => align,
            TypeKind::Array(element, _) => self.align(element),
            TypeKind::Record(id) => self.records[id].align,
            TypeKind::Basic | TypeKind::Pointer(_) | TypeKind::Function(_) => self.size(ty),
        }
    }
}
