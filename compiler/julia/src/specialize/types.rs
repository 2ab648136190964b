//! The types that values have once a function is specialised, and how each is spread over machine values.

use super::Code;
use super::pattern::Pattern;
use std::fmt;
use std::rc::Rc;
use terrace_ir as ir;

/// In the order of promotion: the greater of two holds the result of an operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Number {
    Bool,
    Int { bits: u32, unsigned: bool },
    Float(u32),
}

impl Number {
    pub const INT: Number = Number::Int { bits: 64, unsigned: false };
    pub const FLOAT: Number = Number::Float(64);

    pub fn named(name: &str) -> Option<Number> {
        let width = |digits: &str| {
            if digits.is_empty() { Some(64) } else { digits.parse().ok().filter(|bits| [8, 16, 32, 64].contains(bits)) }
        };
        match name {
            "Bool" => Some(Number::Bool),
            "Float32" => Some(Number::Float(32)),
            "Float64" => Some(Number::FLOAT),
            _ if let Some(digits) = name.strip_prefix("UInt") => {
                Some(Number::Int { bits: width(digits)?, unsigned: true })
            }
            _ => Some(Number::Int { bits: width(name.strip_prefix("Int")?)?, unsigned: false }),
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Number::Float(_))
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Number::Int { unsigned: false, .. })
    }

    pub fn bits(self) -> u32 {
        if let Number::Int { bits, .. } | Number::Float(bits) = self { bits } else { 1 }
    }

    /// The least and the greatest value of an integer type.
    pub fn range(self) -> (i128, i128) {
        let bits = self.bits();
        if self.is_signed() { (-1 << (bits - 1), (1 << (bits - 1)) - 1) } else { (0, (1 << bits) - 1) }
    }

    pub fn machine(self, ctx: &ir::Context) -> ir::Type {
        match self {
            Number::Float(32) => ir::Type::F32,
            Number::Float(_) => ir::Type::F64,
            _ => ctx.int_type(self.bits()),
        }
    }
}

/// Each comment gives the machine values. Those with none are known at compile time.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Type {
    /// Of what never finishes.
    #[default]
    Never,
    /// Of a variable that has not been assigned.
    Undefined,
    Nothing,
    /// Of `undef`, which asks for an array with no values.
    Uninitialized,
    Pi,
    Str(Rc<str>),
    Function {
        name: Rc<str>,
        is_library: bool,
    },
    /// Of a type that is used as a value.
    Singleton(Rc<Pattern>),
    /// The number.
    Number(Number),
    /// The start, the step and the stop, which the last element may fall short of.
    Range {
        has_step: bool,
    },
    /// The address of the first element, then each extent. Columns are contiguous.
    Array(Number, usize),
    /// Those of each member.
    Tuple(Rc<[Type]>),
    /// A string that was put together: those of each part, which are formatted when it is printed.
    Text(Rc<[Type]>),
    /// Those of each captured value.
    Closure(Code, Rc<[Type]>),
    /// The index of the member that it is, then those of every member.
    Union(Rc<[Type]>),
}

pub const TAG: ir::Type = ir::Type::I32;

impl Type {
    pub const BOOL: Type = Type::Number(Number::Bool);
    pub const INT: Type = Type::Number(Number::INT);

    pub fn members(&self) -> &[Type] {
        match self {
            Type::Tuple(members) | Type::Text(members) | Type::Closure(_, members) | Type::Union(members) => members,
            _ => &[],
        }
    }

    /// Whether it, or a member at any depth, passes `test`.
    pub fn has(&self, test: &dyn Fn(&Type) -> bool) -> bool {
        test(self) || self.members().iter().any(|member| member.has(test))
    }

    /// The pointers among these are exactly the arrays' addresses.
    pub fn machine(&self, ctx: &ir::Context) -> Vec<ir::Type> {
        let own = match *self {
            Type::Number(number) => vec![number.machine(ctx)],
            Type::Range { .. } => vec![ir::Type::I64; 3],
            Type::Array(_, rank) => [ir::Type::PTR].into_iter().chain(vec![ir::Type::I64; rank]).collect(),
            Type::Union(_) => vec![TAG],
            _ => Vec::new(),
        };
        own.into_iter().chain(self.members().iter().flat_map(|member| member.machine(ctx))).collect()
    }

    /// How many types it is made of.
    pub fn size(&self) -> usize {
        1 + self.members().iter().map(Type::size).sum::<usize>()
    }

    /// The types that a value of this one can have at run time.
    pub fn alternatives(&self) -> &[Type] {
        match self {
            Type::Never | Type::Union(_) => self.members(),
            _ => std::slice::from_ref(self),
        }
    }

    /// Equals `self` if that already has every alternative of `other`.
    pub fn join(&self, other: &Type) -> Type {
        let new = other.alternatives().iter().filter(|ty| !self.alternatives().contains(ty));
        match &self.alternatives().iter().chain(new).cloned().collect::<Vec<_>>()[..] {
            [] => Type::Never,
            [only] => only.clone(),
            several => Type::Union(several.into()),
        }
    }

    pub fn number(&self) -> Option<Number> {
        if let Type::Number(number) = *self { Some(number) } else { None }
    }

    /// The type that this is the type of, if it is one that a value can have.
    pub fn instance(&self) -> Option<Type> {
        if let Type::Singleton(pattern) = self { pattern.concrete() } else { None }
    }

    /// The type of this type.
    pub fn singleton(&self) -> Type {
        Type::Singleton(Rc::new(Pattern::Exactly(self.clone())))
    }
}

/// A value of the source, as machine values.
#[derive(Clone, Default)]
pub struct Typed {
    pub ty: Type,
    pub parts: ir::Values,
}

impl Typed {
    /// The one value of a type that needs no machine values.
    pub fn known(ty: Type) -> Typed {
        Typed { ty, parts: ir::Values::new() }
    }

    pub fn number(number: Number, value: ir::Value) -> Typed {
        Typed { ty: Type::Number(number), parts: ir::Values::from([value]) }
    }

    pub fn compound(make: impl FnOnce(Rc<[Type]>) -> Type, members: &[Typed]) -> Typed {
        let parts = members.iter().flat_map(|member| member.parts.iter().copied()).collect();
        Typed { ty: make(members.iter().map(|member| member.ty.clone()).collect()), parts }
    }

    /// Takes the machine values of each type in turn.
    pub fn split(ctx: &ir::Context, types: &[Type], mut parts: &[ir::Value]) -> Vec<Typed> {
        let take = |ty: &Type| Typed {
            ty: ty.clone(),
            parts: parts.split_off(..ty.machine(ctx).len()).expect("the types fit").into(),
        };
        types.iter().map(take).collect()
    }

    pub fn members(&self, ctx: &ir::Context) -> Vec<Typed> {
        Typed::split(ctx, self.ty.members(), &self.parts[usize::from(matches!(self.ty, Type::Union(_)))..])
    }
}

pub fn listed<T: fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

impl fmt::Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Number::Bool => out.write_str("Bool"),
            Number::Int { bits, unsigned } => write!(out, "{}Int{bits}", if unsigned { "U" } else { "" }),
            Number::Float(bits) => write!(out, "Float{bits}"),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Never | Type::Undefined => out.write_str("Union{}"),
            Type::Nothing => out.write_str("Nothing"),
            Type::Uninitialized => out.write_str("UndefInitializer"),
            Type::Pi => out.write_str("Irrational{:π}"),
            Type::Str(_) | Type::Text(_) => out.write_str("String"),
            Type::Function { name, .. } => write!(out, "typeof({name})"),
            Type::Closure(..) => out.write_str("Function"),
            Type::Singleton(pattern) => write!(out, "Type{{{pattern}}}"),
            Type::Number(number) => number.fmt(out),
            Type::Range { has_step: false } => out.write_str("UnitRange{Int64}"),
            Type::Range { has_step: true } => out.write_str("StepRange{Int64, Int64}"),
            Type::Array(element, 1) => write!(out, "Vector{{{element}}}"),
            Type::Array(element, 2) => write!(out, "Matrix{{{element}}}"),
            Type::Array(element, rank) => write!(out, "Array{{{element}, {rank}}}"),
            Type::Tuple(members) => write!(out, "Tuple{{{}}}", listed(members.iter())),
            Type::Union(members) => write!(out, "Union{{{}}}", listed(members.iter())),
        }
    }
}
