//! What all modules of one compilation share: the target, the op tables, and what has been interned.

use crate::interner::Interner;
use crate::{Attr, AttrKind, Dialect, OpDef, Opcode, Target, Traits, Type, TypeKind};

/// An interned name: of a function, a global or an attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol(u32);

impl Symbol {
    pub const SYM_NAME: Symbol = Symbol(0);
    /// Holds the name of an op that no table declares.
    pub const OP_NAME: Symbol = Symbol(1);
    pub const SEGMENTS: Symbol = Symbol(2);
    /// Holds the `<{...}>` of an op that no table declares.
    pub const PROPERTIES: Symbol = Symbol(3);
    const OWN: [&str; 4] = ["sym_name", "terrace.op_name", "operandSegmentSizes", "terrace.properties"];

    /// The symbol of `keys[index]`, for the `keys` given to [`Context::new`].
    pub const fn key(index: u32) -> Symbol {
        Symbol(Self::OWN.len() as u32 + index)
    }

    /// A dense number for side tables. It must never decide the order of any output.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Everything that the bodies of a compilation share. Interning takes `&self`, and is safe across threads.
pub struct Context {
    pub target: Target,
    /// By id. An id that no table has is filled with an empty one.
    dialects: Vec<&'static Dialect>,
    symbols: Interner<Box<str>>,
    pub(crate) types: Interner<TypeKind>,
    pub(crate) attrs: Interner<AttrKind>,
}

impl Context {
    /// `keys` are the attribute names that `dialects` have constants for.
    pub fn new(target: Target, dialects: &[&'static Dialect], keys: &[&str]) -> Context {
        let (symbols, types, attrs) = (Interner::new(), Interner::new(), Interner::new());
        let mut ctx = Context { target, dialects: Vec::new(), symbols, types, attrs };
        for (index, name) in Symbol::OWN.iter().chain(keys).enumerate() {
            assert_eq!(ctx.symbol(name).index(), index, "the key {name} is declared twice");
        }
        dialects.iter().for_each(|dialect| ctx.add_dialect(dialect));
        for (_, kind) in Type::BUILT_IN {
            ctx.ty(kind);
        }
        for value in 0..Attr::SMALL_COUNT {
            ctx.attr(AttrKind::Int(value.into(), Type::I64));
        }
        ctx.attr(AttrKind::Unit);
        ctx
    }

    /// Several tables may share a name, and so make up one dialect.
    pub fn add_dialect(&mut self, dialect: &'static Dialect) {
        static VACANT: Dialect = Dialect { id: 0, name: "", ops: &[] };
        let id = usize::from(dialect.id);
        self.dialects.resize(self.dialects.len().max(id + 1), &VACANT);
        assert!(self.dialects[id].ops.is_empty(), "the id of {} is taken", dialect.name);
        self.dialects[id] = dialect;
    }

    pub fn dialect_name(&self, opcode: Opcode) -> &'static str {
        self.dialects[usize::from(opcode.dialect())].name
    }

    pub fn symbol(&self, name: &str) -> Symbol {
        Symbol(self.symbols.intern::<str, _>(name, Box::from))
    }

    pub fn name(&self, symbol: Symbol) -> &str {
        self.symbols.get(symbol.0)
    }

    #[inline]
    pub fn def(&self, opcode: Opcode) -> &'static OpDef {
        &self.dialects[usize::from(opcode.dialect())].ops[opcode.index()]
    }

    #[inline]
    pub fn has(&self, opcode: Opcode, traits: Traits) -> bool {
        self.def(opcode).traits.intersects(traits)
    }

    pub fn dialects(&self) -> &[&'static Dialect] {
        &self.dialects
    }

    pub fn opcodes(&self) -> impl Iterator<Item = Opcode> {
        self.dialects
            .iter()
            .flat_map(|dialect| (0..dialect.ops.len()).map(|index| Opcode::new(dialect.id, index as u8)))
    }
}
