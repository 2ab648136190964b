//! How an op is declared. The parser, the printer, the verifier and the help all read these records.
//!
//! # Syntax formats
//!
//! [`OpDef::syntax`] gives what follows the op's name, spaced as it is to be printed:
//!
//! | element | stands for |
//! |---|---|
//! | `%name` | the operands of that slot, with commas between them |
//! | `$name` | that attribute, written as its [`AttrForm`] says |
//! | `attrs`, `attributes` | `{...}` with all attributes not named in the format; the second puts its keyword first |
//! | `T`, `U` | the type bound to that variable |
//! | `type(%name)`, `type(results)` | the types of a slot, or of all results |
//! | `functype` | `(operand types) -> result types` |
//! | `^0`, `^1` | that edge, with its arguments |
//! | `region` | the next region |
//! | `{? ... ?}` | present if the first variable inside it is; it must open with a literal, `%`, or `$` |
//! | anything else | itself |

use crate::parse::{Parsed, Parser};
use crate::print::Printer;
use crate::{Context, Op, OpState, Symbol, Type, TypeKind, Verifier};

/// Which op this is: a dialect's id and a place in its table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Opcode(u16);

impl Opcode {
    /// An op that no table declares. It has its name in [`Symbol::OP_NAME`], and only the generic syntax.
    pub const UNKNOWN: Opcode = Opcode::new(0, 0);

    pub const fn new(dialect: u8, index: u8) -> Opcode {
        Opcode((dialect as u16) << 8 | index as u16)
    }

    pub const fn dialect(self) -> u8 {
        (self.0 >> 8) as u8
    }

    pub const fn index(self) -> usize {
        (self.0 & 0xff) as usize
    }
}

pub struct Dialect {
    pub id: u8,
    pub name: &'static str,
    pub ops: &'static [OpDef],
}

/// Declares `DIALECT` and an [`Opcode`] constant for each line `NAME "name" definition, "help";`.
#[macro_export]
macro_rules! dialect {
    ($id:literal $dialect:literal; $($constant:ident $name:literal $def:expr, $help:literal;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Position { $($constant),* }
        $(#[doc = $help] pub const $constant: $crate::Opcode = $crate::Opcode::new($id, Position::$constant as u8);)*
        pub const ID: u8 = $id;
        pub static DIALECT: $crate::Dialect = $crate::Dialect {
            id: $id,
            name: $dialect,
            ops: &[$($crate::OpDef { name: concat!($dialect, ".", $name), help: $help, ..$def }),*],
        };
    };
}

bitflags::bitflags! {
    /// An op with none of `PURE`, `READS` and `ALLOCATES` may do anything, and stays where it is.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u16 {
        /// The results depend only on the operands, and nothing else happens.
        const PURE = 1 << 0;
        /// Can trap on some operands, so it is neither removed nor run early unless its own are known to be safe.
        const MAY_TRAP = 1 << 1;
        /// Reads memory, and does nothing else. It may be removed, but runs early only if its address is known to be good.
        const READS = 1 << 2;
        /// Gives fresh memory, and does nothing else.
        const ALLOCATES = 1 << 3;
        const COMMUTATIVE = 1 << 4;
        const CONSTANT = 1 << 5;
        const TERMINATOR = 1 << 6;
        /// Its blocks need not end in a terminator.
        const NO_TERMINATOR = 1 << 7;
        /// Its regions see no values from outside.
        const ISOLATED = 1 << 8;
        /// Works on each element of vectors as it does on scalars.
        const ELEMENTWISE = 1 << 9;
        /// Has only the effects of the ops in its regions.
        const RECURSIVE = 1 << 10;
    }
}

/// A set of types, and its name in messages.
#[derive(Clone, Copy)]
pub struct Class {
    pub name: &'static str,
    pub test: fn(&Context, Type) -> bool,
}

fn lane(ctx: &Context, ty: Type) -> &TypeKind {
    match ctx.kind(ty) {
        TypeKind::Vector { element, .. } | TypeKind::Tensor { element, .. } => ctx.kind(*element),
        kind => kind,
    }
}

impl Class {
    pub const ANY: Class = Class { name: "any type", test: |_, _| true };
    pub const INT: Class =
        Class { name: "an integer", test: |ctx, ty| matches!(lane(ctx, ty), TypeKind::Int(_) | TypeKind::Index) };
    pub const FLOAT: Class =
        Class { name: "a float", test: |ctx, ty| matches!(lane(ctx, ty), TypeKind::Float(_) | TypeKind::BFloat16) };
    pub const BOOL: Class = Class { name: "i1", test: |ctx, ty| *lane(ctx, ty) == TypeKind::Int(1) };
    pub const VECTOR: Class = Class { name: "a vector", test: |ctx, ty| ctx.lanes(ty).is_some() };
    pub const MEMREF: Class =
        Class { name: "a memref", test: |ctx, ty| matches!(ctx.kind(ty), TypeKind::MemRef { .. }) };
}

/// What type an operand or result has.
#[derive(Clone, Copy)]
pub enum Rule {
    /// The same as every other `T` of the op, and in the op's first class.
    T,
    /// Likewise, in its second class.
    U,
    Is(Type),
    /// `i1`, in the shape of `T`.
    BoolLikeT,
    ElementOfT,
    In(Class),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arity {
    One,
    Optional,
    Many,
}

/// A named group of operands or results. An op has at most one group that is not [`Arity::One`].
#[derive(Clone, Copy)]
pub struct Slot {
    pub name: &'static str,
    pub rule: Rule,
    pub arity: Arity,
}

pub const fn one(name: &'static str, rule: Rule) -> Slot {
    Slot { name, rule, arity: Arity::One }
}

pub const fn optional(name: &'static str, rule: Rule) -> Slot {
    Slot { name, rule, arity: Arity::Optional }
}

pub const fn many(name: &'static str, rule: Rule) -> Slot {
    Slot { name, rule, arity: Arity::Many }
}

pub const ANY: Rule = Rule::In(Class::ANY);

/// Which of `count` values belong to each slot, if they fit.
pub fn slot_ranges(slots: &[Slot], count: usize) -> Option<impl Iterator<Item = (&Slot, std::ops::Range<usize>)>> {
    let spare = count.checked_sub(slots.iter().filter(|slot| slot.arity == Arity::One).count())?;
    let fits = match slots.iter().find(|slot| slot.arity != Arity::One) {
        Some(slot) => slot.arity == Arity::Many || spare <= 1,
        None => spare == 0,
    };
    fits.then(|| {
        slots.iter().scan(0, move |start, slot| {
            let range = *start..*start + if slot.arity == Arity::One { 1 } else { spare };
            *start = range.end;
            Some((slot, range))
        })
    })
}

/// What an attribute holds, and how a format writes it.
#[derive(Clone, Copy)]
pub enum AttrForm {
    /// Anything, in its own syntax.
    Any,
    /// Anything, but left out when it has this text: a default that only the generic syntax spells out.
    Default(&'static str),
    /// Present or not; written as the attribute's name, less any trailing `_`.
    Flag,
    /// An `i64`, written without its type.
    Int,
    /// `array<i64: 1, 2>`, written `1, 2`.
    Ints,
    Str,
    /// A string, written `@name`.
    Name,
    SymbolRef,
    Type,
    /// An affine map or set.
    Map,
    /// An [`Attr::small`](crate::Attr::small), written as `words[value]`. The generic syntax has the number or, if
    /// `wrapper` is not empty, `#wrapper<word>`.
    Enum {
        words: &'static [&'static str],
        wrapper: &'static str,
    },
    /// Like `Enum`, written in quotes.
    QuotedEnum {
        words: &'static [&'static str],
    },
    /// Like `Enum`, with a bit for each word.
    Bits {
        words: &'static [&'static str],
        wrapper: &'static str,
    },
}

#[derive(Clone, Copy)]
pub struct AttrDef {
    pub key: Symbol,
    pub form: AttrForm,
    pub required: bool,
}

pub const fn required(key: Symbol, form: AttrForm) -> AttrDef {
    AttrDef { key, form, required: true }
}

pub const fn allowed(key: Symbol, form: AttrForm) -> AttrDef {
    AttrDef { key, form, required: false }
}

pub type ParseFn = fn(&mut Parser, &mut OpState) -> Parsed<()>;
pub type PrintFn = fn(&mut Printer, Op);
/// Checks what the table cannot say. It runs once the op and its regions fit the table.
pub type VerifyFn = fn(&Verifier, Op) -> Result<(), String>;

#[derive(Clone, Copy)]
pub enum Syntax {
    Generic,
    Format(&'static str),
    Custom(ParseFn, PrintFn),
}

#[derive(Clone, Copy)]
pub struct OpDef {
    pub name: &'static str,
    pub help: &'static str,
    /// Not counting the arguments of edges.
    pub operands: &'static [Slot],
    pub results: &'static [Slot],
    pub classes: [Class; 2],
    pub attrs: &'static [AttrDef],
    /// How many regions and edges it has; `None` for any number.
    pub regions: Option<u8>,
    pub edges: Option<u8>,
    pub traits: Traits,
    pub syntax: Syntax,
    pub verify: Option<VerifyFn>,
}

/// The start of every definition: `op(&[one("lhs", T), one("rhs", T)], &[one("sum", T)]).syntax(...)`.
pub const fn op(operands: &'static [Slot], results: &'static [Slot]) -> OpDef {
    OpDef {
        name: "",
        help: "",
        operands,
        results,
        classes: [Class::ANY; 2],
        attrs: &[],
        regions: Some(0),
        edges: Some(0),
        traits: Traits::empty(),
        syntax: Syntax::Generic,
        verify: None,
    }
}

impl OpDef {
    pub const fn classes(self, t: Class, u: Class) -> OpDef {
        OpDef { classes: [t, u], ..self }
    }

    pub const fn attrs(self, attrs: &'static [AttrDef]) -> OpDef {
        OpDef { attrs, ..self }
    }

    pub const fn regions(self, count: u8) -> OpDef {
        OpDef { regions: Some(count), ..self }
    }

    pub const fn any_regions(self) -> OpDef {
        OpDef { regions: None, ..self }
    }

    pub const fn edges(self, count: u8) -> OpDef {
        OpDef { edges: Some(count), ..self }
    }

    pub const fn any_edges(self) -> OpDef {
        OpDef { edges: None, ..self }
    }

    /// Adds traits to those that it has.
    pub const fn with(self, traits: Traits) -> OpDef {
        OpDef { traits: self.traits.union(traits), ..self }
    }

    pub const fn syntax(self, format: &'static str) -> OpDef {
        OpDef { syntax: Syntax::Format(format), ..self }
    }

    pub const fn custom(self, parse: ParseFn, print: PrintFn) -> OpDef {
        OpDef { syntax: Syntax::Custom(parse, print), ..self }
    }

    pub const fn verify(self, verify: VerifyFn) -> OpDef {
        OpDef { verify: Some(verify), ..self }
    }

    pub fn attr(&self, key: Symbol) -> Option<&'static AttrDef> {
        self.attrs.iter().find(|attr| attr.key == key)
    }
}
