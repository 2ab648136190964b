//! The typed syntax tree of one translation unit. Names are resolved and every conversion is explicit, so lowering
//! needs no rule of the language beyond what each node says.

use crate::Dialect;
use crate::constant::Data;
use crate::names::{Name, Names};
use crate::types::{BitField, Member, Type, Types};
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashSet;
use terrace_source::Span;

macro_rules! ids {
    ($($id:ident)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $id(u32);
        entity_impl!($id);
    )*};
}
ids!(ExprId StmtId LocalId GlobalId LabelId StringId InitializerId);

pub struct Unit {
    pub names: Names,
    pub types: Types,
    pub globals: PrimaryMap<GlobalId, Global>,
    pub locals: PrimaryMap<LocalId, Local>,
    pub labels: PrimaryMap<LabelId, Label>,
    pub exprs: PrimaryMap<ExprId, Expr>,
    pub stmts: PrimaryMap<StmtId, Stmt>,
    pub initializers: PrimaryMap<InitializerId, Vec<InitializerItem>>,
    /// String literals as they lie in memory, with their terminators.
    pub strings: PrimaryMap<StringId, Vec<u8>>,
    lists: Vec<ExprId>,
    /// The bodies of the loops that a `goto` or a `case` may enter.
    pub entered_loops: FxHashSet<StmtId>,
    /// False once the program has used the `may_alias` attribute.
    pub strict_aliasing: bool,
    /// False in tinyC, where `const` objects may be written to.
    pub enforces_const: bool,
}

/// A function, or an object with static storage.
pub struct Global {
    pub name: Name,
    /// What the linker calls it.
    pub symbol: Name,
    pub ty: Type,
    pub span: Span,
    pub linkage: Linkage,
    pub definition: Definition,
    pub attributes: Attributes,
    pub constant: Option<ExprId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Linkage {
    External,
    Internal,
    /// Declared only as plain `inline`: a definition here serves this unit alone.
    Inline,
}

pub enum Definition {
    Elsewhere,
    /// An object with no initializer, which starts as zero.
    Tentative,
    Object(InitializerId, Data),
    Function(Function),
}

pub struct Function {
    pub parameters: Vec<LocalId>,
    pub body: StmtId,
    /// Labels whose address is taken. The address of the one at index `i` is the integer `i + 1`.
    pub addressed_labels: Vec<LabelId>,
    /// Whether it uses `errno` or `perror`, so that the maths functions that it calls must report their errors.
    pub minds_errno: bool,
}

/// What `__attribute__`, `[[...]]`, `_Alignas` and `_Noreturn` say about a declaration.
#[derive(Clone, Copy, Default)]
pub struct Attributes {
    /// 0 if none is asked for.
    pub align: u64,
    pub packed: bool,
    pub no_return: bool,
    pub no_inline: bool,
    pub import_module: Option<Name>,
    pub import_name: Option<Name>,
    /// The name in `asm("name")`.
    pub symbol: Option<Name>,
    pub weak: bool,
    pub alias: Option<Name>,
    /// The priority; the lowest runs first.
    pub constructor: Option<u16>,
    /// The priority; the lowest runs last.
    pub destructor: Option<u16>,
    /// The function to call.
    pub cleanup: Option<ExprId>,
    /// The signed or floating type that `mode` names.
    pub mode: Option<Type>,
    pub vector_size: Option<u32>,
    pub format: Option<Format>,
}

/// Which argument is a `printf` or `scanf` template, and which is the first that it converts.
#[derive(Clone, Copy)]
pub struct Format {
    pub scans: bool,
    pub template: u8,
    pub first: u8,
}

impl Attributes {
    pub fn merge(&mut self, other: Attributes) {
        self.align = self.align.max(other.align);
        self.packed |= other.packed;
        self.no_return |= other.no_return;
        self.no_inline |= other.no_inline;
        self.import_module = other.import_module.or(self.import_module);
        self.import_name = other.import_name.or(self.import_name);
        self.symbol = other.symbol.or(self.symbol);
        self.weak |= other.weak;
        self.alias = other.alias.or(self.alias);
        self.constructor = other.constructor.or(self.constructor);
        self.destructor = other.destructor.or(self.destructor);
        self.cleanup = other.cleanup.or(self.cleanup);
        self.mode = other.mode.or(self.mode);
        self.vector_size = other.vector_size.or(self.vector_size);
        self.format = other.format.or(self.format);
    }
}

/// A parameter, an automatic variable, or a temporary with no name.
pub struct Local {
    pub name: Option<Name>,
    pub ty: Type,
    pub span: Span,
    /// 0 if the type's alignment will do.
    pub align: u64,
    /// The literal value of a `const` number with a constant initializer, which constant expressions may use.
    pub constant: Option<ExprId>,
    pub changes: Changes,
}

/// How a variable can change after its initializer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Changes {
    Never,
    ByAssignment,
    ThroughPointers,
}

/// A place to jump to: a named label, `case` or `default`.
#[derive(Clone, Copy)]
pub enum Label {
    Named(Name),
    Case(i128, i128),
    Default,
}

/// One store of an initializer. Later items overwrite earlier ones, and what no item covers is zero.
#[derive(Clone, Copy)]
pub struct InitializerItem {
    pub offset: u64,
    pub ty: Type,
    pub bits: Option<BitField>,
    /// `None` clears what earlier items stored. A string literal fills an array, cut or padded to fit.
    pub value: Option<ExprId>,
}

#[derive(Clone, Copy)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub struct ExprList {
    start: u32,
    end: u32,
}

#[derive(Clone, Copy)]
pub enum ExprKind {
    Error,
    /// An integer or pointer, extended to 64 bits as its type says.
    Int(i64),
    Float(f64),
    String(StringId),
    Local(LocalId),
    Global(GlobalId),
    CompoundLiteral(LocalId, InitializerId),
    Deref(ExprId),
    /// The member with this index.
    Member(ExprId, u32),
    /// Also how arrays and functions decay.
    AddressOf(ExprId),
    /// A label, and the integer that stands for its address.
    LabelAddress(LabelId, u32),
    /// To this expression's type.
    Convert(ExprId),
    Negate(ExprId),
    Complement(ExprId),
    Not(ExprId),
    Binary(BinaryOp, ExprId, ExprId),
    Assign(ExprId, ExprId),
    /// `op=`, `++` and `--`. Arithmetic is done in the operand's type; a postfix update gives the old value.
    Update {
        op: BinaryOp,
        target: ExprId,
        operand: ExprId,
        postfix: bool,
    },
    Conditional(ExprId, ExprId, ExprId),
    Comma(ExprList),
    /// The callee is a pointer to a function.
    Call(ExprId, ExprList),
    Builtin(Builtin, ExprList),
    /// The size of a variable-length array type.
    SizeOf(Type),
    /// GNU's `({ statements; value; })`.
    Statements(StmtId, Option<ExprId>),
}

/// Both operands have the same type, except where a variant says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitOr,
    BitXor,
    Compare(Comparison),
    /// `&&`, of any scalars.
    And,
    /// `||`, of any scalars.
    Or,
    /// A pointer moved by a `ptrdiff_t` number of elements.
    Offset,
    /// The number of elements between two pointers.
    Distance,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}

/// Operations that no C function could express. The `va_` ones take the list as an lvalue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    VaStart,
    VaArg,
    Alloca,
    Trap,
    Unreachable,
    CountLeadingZeros,
    CountTrailingZeros,
    CountOnes,
    SwapBytes,
    SignBit,
    /// Stores the wrapped result through its third operand, and says whether it differs from the exact one.
    Overflow(BinaryOp),
}

pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

pub enum StmtKind {
    Expr(ExprId),
    Declare(LocalId, Option<InitializerId>),
    Block(Box<[StmtId]>),
    /// `if`, each `else if`, then `else`.
    If(Box<[(ExprId, StmtId)]>, Option<StmtId>),
    /// `while` and `for`.
    Loop {
        condition: Option<ExprId>,
        step: Option<ExprId>,
        body: StmtId,
    },
    DoWhile(StmtId, ExprId),
    Switch {
        value: ExprId,
        body: StmtId,
        labels: Box<[LabelId]>,
    },
    /// Marks the place before the next statement.
    Label(LabelId),
    Goto(LabelId),
    GotoAddress(ExprId),
    Break,
    Continue,
    Return(Option<ExprId>),
}

impl Unit {
    pub fn new(names: Names, types: Types, dialect: Dialect, expected_exprs: usize) -> Unit {
        Unit {
            names,
            types,
            globals: PrimaryMap::new(),
            locals: PrimaryMap::new(),
            labels: PrimaryMap::new(),
            exprs: PrimaryMap::with_capacity(expected_exprs),
            stmts: PrimaryMap::new(),
            initializers: PrimaryMap::new(),
            strings: PrimaryMap::new(),
            lists: Vec::new(),
            entered_loops: FxHashSet::default(),
            strict_aliasing: true,
            enforces_const: dialect == Dialect::C,
        }
    }

    pub fn add_list(&mut self, exprs: &[ExprId]) -> ExprList {
        let start = self.lists.len() as u32;
        self.lists.extend(exprs);
        ExprList { start, end: self.lists.len() as u32 }
    }

    pub fn list(&self, list: ExprList) -> &[ExprId] {
        &self.lists[list.start as usize..list.end as usize]
    }

    pub fn type_of(&self, expr: ExprId) -> Type {
        self.exprs[expr].ty
    }

    /// What [`ExprKind::Member`] selects.
    pub fn member(&self, record: ExprId, index: u32) -> Member {
        self.types.record(self.type_of(record)).expect("only records have members").members[index as usize]
    }

    /// The function that a callee names, if the call is direct.
    pub fn called_function(&self, callee: ExprId) -> Option<GlobalId> {
        if let ExprKind::Convert(operand) = self.exprs[callee].kind {
            return self.called_function(operand);
        }
        let ExprKind::AddressOf(function) = self.exprs[callee].kind else { return None };
        let ExprKind::Global(global) = self.exprs[function].kind else { return None };
        self.types.is_function(self.globals[global].ty).then_some(global)
    }

    /// A function that other objects could call or define, and that takes or gives a vector. Vectors are passed as
    /// structures are, which is not what the platform's ABI says.
    pub fn public_vector_function(&self) -> Option<Span> {
        let has_vector = |global: &&Global| {
            self.types.signature(global.ty).is_some_and(|signature| {
                signature.parameters.iter().chain([&signature.result]).any(|&ty| self.types.lanes(ty).is_some())
            })
        };
        self.globals
            .values()
            .filter(|global| global.linkage == Linkage::External)
            .find(has_vector)
            .map(|global| global.span)
    }

    pub fn describe(&self, ty: Type) -> String {
        self.types.describe(ty, &self.names)
    }
}
