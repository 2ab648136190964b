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
//! | `mixed(%name,$name)` | integers and values with commas between them; the attribute has `?` for each value |
//! | `attrs`, `attributes` | `{...}` with all attributes not named in the format; the second puts its keyword first |
//! | `T`, `U` | the type bound to that variable |
//! | `type(%name)`, `type(results)` | the types of a slot, or of all results |
//! | `functype` | `(operand types) -> result types` |
//! | `^0`, `^1` | that edge, with its arguments |
//! | `region` | the next region |
//! | `{? ... ?}` | present if the first variable inside it is; it must open with a literal, `%`, or `$` |
//! | `{! ... !}` | a newer spelling, which is read if present, and dropped |
//! | anything else | itself |

use crate::parse::{Parsed, Parser};
use crate::print::Printer;
use crate::{Body, Context, Op, OpState, Symbol, Type, TypeKind, Verifier};
use smallvec::SmallVec;
use std::ops::Range;

/// Which op this is: a dialect's id and a place in its table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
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
        TypeKind::Vector { element, .. } | TypeKind::Tensor { element, .. } | TypeKind::UnrankedTensor(element) => {
            ctx.kind(*element)
        }
        kind => kind,
    }
}

impl Class {
    pub const ANY: Class = Class { name: "any type", test: |_, _| true };
    pub const INT: Class = Class {
        name: "an integer",
        test: |ctx, ty| matches!(lane(ctx, ty), TypeKind::Int(_) | TypeKind::Index | TypeKind::WideInt(_)),
    };
    pub const FLOAT: Class = Class {
        name: "a float",
        test: |ctx, ty| matches!(lane(ctx, ty), TypeKind::Float(_) | TypeKind::BFloat16 | TypeKind::OtherFloat(..)),
    };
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
    /// Computed from `T`.
    OfT(fn(&Context, Type) -> Type),
    In(Class),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arity {
    One,
    Optional,
    Many,
}

/// A named group of operands or results. An op with several groups of operands that are not [`Arity::One`] has their
/// sizes in [`Symbol::SEGMENTS`].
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

pub(crate) type Ranges = SmallVec<Range<usize>, 4>;

fn ranges_of(sizes: impl Iterator<Item = usize>) -> Ranges {
    sizes.scan(0, |end, size| Some(std::mem::replace(end, *end + size)..*end)).collect()
}

impl Slot {
    fn can_hold(&self, count: usize) -> bool {
        count == 1 || self.arity == Arity::Many || self.arity == Arity::Optional && count == 0
    }
}

/// Which of `count` values belong to each slot, if they fit. At most one slot varies in size.
pub(crate) fn slot_ranges(slots: &[Slot], count: usize) -> Option<Ranges> {
    let spare = count.checked_sub(slots.iter().filter(|slot| slot.arity == Arity::One).count())?;
    let fits = slots.iter().find(|slot| slot.arity != Arity::One).map_or(spare == 0, |slot| slot.can_hold(spare));
    fits.then(|| ranges_of(slots.iter().map(|slot| if slot.arity == Arity::One { 1 } else { spare })))
}

impl Context {
    /// Which of an op's operands belong to each of its slots, if they fit.
    pub(crate) fn operand_ranges(&self, body: &Body, op: Op) -> Option<Ranges> {
        let (def, count) = (self.def(body.opcode(op)), body.own_operands(op).len());
        if !def.has_segments() {
            return slot_ranges(def.operands, count);
        }
        let sizes = self.as_ints(body.attr(op, Symbol::SEGMENTS)?)?;
        let holds = |(slot, &size): (&Slot, &i64)| (0..=count as i64).contains(&size) && slot.can_hold(size as usize);
        let fits = sizes.len() == def.operands.len() && def.operands.iter().zip(sizes).all(holds);
        (fits && sizes.iter().sum::<i64>() == count as i64).then(|| ranges_of(sizes.iter().map(|&size| size as usize)))
    }
}

/// What an attribute holds, and how a format writes it.
#[derive(Clone, Copy)]
pub enum AttrForm {
    /// Anything, in its own syntax.
    Any,
    /// Anything, but left out when it has this text: a default that only the generic syntax spells out.
    Default(&'static str),
    /// `#name<word>`, written as one of these words. The first is the default, and is left out.
    Word {
        name: &'static str,
        words: &'static [&'static str],
    },
    /// Present or not; written as the attribute's name, less any trailing `_`.
    Flag,
    /// An `i64`, written without its type.
    Int,
    /// Likewise, of another type.
    IntOf(Type),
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
    /// `wrapper` is not empty, `#wrapper<word>`. A wrapper of two words stands for `#dialect<name word>`.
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
    /// A format that only later releases of MLIR have. It is read, and the generic syntax is written.
    Newer(&'static str),
    Custom(ParseFn, PrintFn),
}

#[derive(Clone, Copy)]
pub struct OpDef {
    pub name: &'static str,
    /// What later releases of MLIR call it, if that differs. It is read under either name.
    pub newer_name: &'static str,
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
        newer_name: "",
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

    pub const fn renamed(self, newer_name: &'static str) -> OpDef {
        OpDef { newer_name, ..self }
    }

    pub fn has_segments(&self) -> bool {
        self.operands.iter().filter(|slot| slot.arity != Arity::One).count() > 1
    }

    pub fn attr(&self, key: Symbol) -> Option<&'static AttrDef> {
        self.attrs.iter().find(|attr| attr.key == key)
    }
}
