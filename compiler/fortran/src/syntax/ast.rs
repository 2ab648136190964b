//! The syntax tree: what was written, with no name resolved. `a(i)` is an `Apply` whether `a` is an array or a
//! function, and a statement function is an assignment.

use super::dump::{Dump, Outline, syntax_tree};
use std::rc::Rc;
use terrace_source::Span;

/// An identifier in lower case. A generic specification is a name too: `+`, `.cross.`, `=`, `write(formatted)`.
pub type Name = Rc<str>;

/// An unsigned constant. Its natural alignment would make every expression a third larger.
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(8))]
pub struct Bits(pub u128);

/// One file.
#[derive(Debug, Default)]
pub struct Ast {
    pub units: Vec<Unit>,
}

syntax_tree! {
    #[derive(Clone)]
    pub struct Ident { pub name: Name, pub span: Span }

    #[derive(Clone, Copy, PartialEq, Eq)]
    pub enum UnitKind {
        Program, Module, Submodule, BlockData, Subroutine, Function,
        /// `MODULE PROCEDURE name`: the body of a separate module procedure.
        ModuleProcedure,
    }

    /// A program unit, a contained procedure or an interface body.
    pub struct Unit {
        pub kind: UnitKind,
        pub name: Ident,
        /// A submodule's ancestor, then its parent if it names one.
        pub ancestors: Vec<Ident>,
        pub prefixes: Vec<Flag>,
        pub result_type: Option<TypeSpec>,
        pub signature: Signature,
        pub declarations: Vec<Decl>,
        pub body: Vec<Stmt>,
        pub contains: Vec<Unit>,
    }

    #[derive(Default)]
    pub struct Signature {
        /// An alternate return is named `*`.
        pub dummies: Vec<Ident>,
        pub result: Option<Ident>,
        pub bind: Option<Attribute>,
    }

    pub struct TypeSpec { pub kind: TypeKind, pub span: Span }

    pub enum TypeKind {
        Integer { kind: Option<Box<Expr>> },
        Real { kind: Option<Box<Expr>> },
        Complex { kind: Option<Box<Expr>> },
        Logical { kind: Option<Box<Expr>> },
        /// The length may be a `Star` or an empty `Range`.
        Character { length: Option<Box<Expr>>, kind: Option<Box<Expr>> },
        /// Without a name, `TYPE(*)` or `CLASS(*)`.
        Derived { name: Option<Ident>, polymorphic: bool, parameters: Vec<Argument> },
        Procedure { interface: Option<Ident>, result: Option<Box<TypeSpec>> },
    }

    /// An attribute or prefix that is one word.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub enum Flag {
        Abstract, Allocatable, Asynchronous, Contiguous, Deferred, Elemental, External, Impure, IntentIn, IntentOut,
        IntentInOut, Intrinsic, Kind, Len, Module, NoPass, NonOverridable, NonRecursive, Optional, Parameter, Pointer,
        Private, Protected, Public, Pure, Recursive, Save, Target, Value, Volatile,
    }

    pub enum Attribute {
        Flag { flag: Flag },
        /// Each bound is an expression, a `Range`, a `Star` or `AssumedRank`.
        Dimension { bounds: Vec<Expr> },
        Codimension,
        Bind { name: Option<Expr> },
        Pass { dummy: Option<Ident> },
        Extends { parent: Ident },
    }

    pub struct Entity {
        pub name: Ident,
        pub bounds: Vec<Expr>,
        pub length: Option<Box<Expr>>,
        pub initial: Option<Box<Expr>>,
    }

    pub struct Decl { pub kind: DeclKind, pub span: Span }

    pub enum DeclKind {
        Use { module: Ident, intrinsic: bool, only: bool, names: Vec<Rename> },
        Import { names: Vec<Ident> },
        ImplicitNone,
        Implicit { type_spec: TypeSpec, letters: Vec<LetterRange> },
        /// A type declaration, or, without a type, an attribute statement. With no entity it sets the default.
        Entities { type_spec: Option<TypeSpec>, attributes: Vec<Attribute>, entities: Vec<Entity> },
        Type { definition: TypeDefinition },
        Interface { generic: Option<Ident>, is_abstract: bool, bodies: Vec<Unit>, procedures: Vec<Ident> },
        Enum { enumerators: Vec<Entity> },
        Common { block: Option<Ident>, members: Vec<Entity> },
        Equivalence { objects: Vec<Expr> },
        Data { objects: Vec<Expr>, values: Vec<DataValue> },
        Namelist { group: Ident, members: Vec<Ident> },
        Format { label: u32, text: Box<[u8]> },
        Entry { name: Ident, signature: Signature },
    }

    pub struct Rename { pub local: Ident, pub original: Option<Ident> }
    pub struct LetterRange { pub first: char, pub last: char }
    pub struct DataValue { pub repeat: Option<Expr>, pub value: Expr }

    pub struct TypeDefinition {
        pub name: Ident,
        pub attributes: Vec<Attribute>,
        pub parameters: Vec<Ident>,
        pub sequence: bool,
        pub private_components: bool,
        pub components: Vec<Decl>,
        pub bindings: Vec<Binding>,
    }

    pub enum Binding {
        /// The target is the interface of a deferred binding.
        Specific { name: Ident, target: Option<Ident>, attributes: Vec<Attribute> },
        Generic { name: Ident, specifics: Vec<Ident> },
        Final { procedure: Ident },
    }

    pub struct Stmt { pub name: Option<Ident>, pub kind: StmtKind, pub span: Span }

    pub enum StmtKind {
        /// The label of the next statement.
        Label { label: u32 },
        Continue,
        Assign { target: Expr, value: Expr },
        PointerAssign { pointer: Expr, target: Expr },
        Call { call: Expr },
        If { branches: Vec<Branch> },
        ArithmeticIf { value: Expr, labels: Vec<u32> },
        Do { control: Option<Box<LoopControl>>, body: Vec<Stmt> },
        DoWhile { condition: Expr, body: Vec<Stmt> },
        DoConcurrent { header: Box<Concurrent>, locals: Vec<Ident>, initialized: Vec<Ident>, body: Vec<Stmt> },
        Forall { header: Box<Concurrent>, body: Vec<Stmt> },
        Where { branches: Vec<Branch> },
        SelectCase { selector: Expr, cases: Vec<Case> },
        SelectType { selector: Argument, guards: Vec<Guard> },
        SelectRank { selector: Argument, cases: Vec<Case> },
        Associate { associations: Vec<Argument>, body: Vec<Stmt> },
        Block { declarations: Vec<Decl>, body: Vec<Stmt> },
        Exit { construct: Option<Ident> },
        Cycle { construct: Option<Ident> },
        Goto { label: u32 },
        ComputedGoto { labels: Vec<u32>, selector: Expr },
        AssignLabel { label: u32, variable: Expr },
        AssignedGoto { variable: Expr },
        Return { alternate: Option<Expr> },
        Stop { is_error: bool, code: Option<Expr>, quiet: Option<Expr> },
        Pause { code: Option<Expr> },
        Allocate { type_spec: Option<TypeSpec>, arguments: Vec<Argument> },
        Deallocate { arguments: Vec<Argument> },
        Nullify { pointers: Vec<Argument> },
        /// `PRINT` is a `WRITE` to unit `*`.
        Io { statement: IoKind, specifiers: Vec<Argument>, items: Vec<Expr> },
        /// `SYNC ALL` and its kin, which have nothing to wait for on one image.
        Synchronize { arguments: Vec<Argument> },
        Entry { name: Ident },
    }

    #[derive(Clone, Copy, PartialEq, Eq)]
    pub enum IoKind { Read, Write, Open, Close, Inquire, Rewind, Backspace, Endfile, Flush, Wait }

    /// `ELSE` and a plain `ELSEWHERE` have no condition.
    pub struct Branch { pub condition: Option<Expr>, pub body: Vec<Stmt> }
    /// The default case has no value.
    pub struct Case { pub values: Vec<Argument>, pub body: Vec<Stmt> }
    /// `TYPE IS` is exact, and `CLASS DEFAULT` has no type.
    pub struct Guard { pub type_spec: Option<TypeSpec>, pub exact: bool, pub body: Vec<Stmt> }
    pub struct LoopControl { pub variable: Ident, pub start: Expr, pub end: Expr, pub step: Option<Expr> }
    pub struct Concurrent { pub type_spec: Option<TypeSpec>, pub controls: Vec<LoopControl>, pub mask: Option<Expr> }
    pub struct Argument { pub keyword: Option<Ident>, pub value: Expr }

    pub struct Expr { pub kind: ExprKind, pub span: Span }

    pub enum ExprKind {
        Integer { value: Bits, kind: Option<Box<Expr>> },
        Real { digits: Name, kind: Option<Box<Expr>> },
        Complex { re: Box<Expr>, im: Box<Expr> },
        Logical { value: bool, kind: Option<Box<Expr>> },
        Text { value: Box<[u8]>, kind: Option<Box<Expr>> },
        Hollerith { value: Box<[u8]> },
        Boz { value: Bits },
        Name { name: Name },
        Apply { base: Box<Expr>, arguments: Vec<Argument> },
        Component { base: Box<Expr>, name: Ident },
        Unary { operator: Operator, operand: Box<Expr> },
        Binary { operator: Operator, left: Box<Expr>, right: Box<Expr> },
        Defined { operator: Name, operands: Vec<Expr> },
        Parentheses { inner: Box<Expr> },
        Conditional { condition: Box<Expr>, then: Box<Expr>, otherwise: Box<Expr> },
        Array { type_spec: Option<Box<TypeSpec>>, items: Vec<Expr> },
        ImpliedDo { items: Vec<Expr>, control: Box<LoopControl> },
        Range { start: Option<Box<Expr>>, end: Option<Box<Expr>>, step: Option<Box<Expr>> },
        Star,
        AssumedRank,
        /// `*10` in a call.
        AlternateReturn { label: u32 },
        /// Stands in for what could not be parsed.
        Error,
    }

    #[derive(Clone, Copy, PartialEq, Eq)]
    pub enum Operator {
        Add, Subtract, Multiply, Divide, Power, Concat, Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual,
        Not, And, Or, Eqv, Neqv,
    }
}

impl Operator {
    /// The spelling that also names its generic interface.
    pub fn symbol(self) -> &'static str {
        match self {
            Operator::Add => "+",
            Operator::Subtract => "-",
            Operator::Multiply => "*",
            Operator::Divide => "/",
            Operator::Power => "**",
            Operator::Concat => "//",
            Operator::Equal => "==",
            Operator::NotEqual => "/=",
            Operator::Less => "<",
            Operator::LessEqual => "<=",
            Operator::Greater => ">",
            Operator::GreaterEqual => ">=",
            Operator::Not => ".not.",
            Operator::And => ".and.",
            Operator::Or => ".or.",
            Operator::Eqv => ".eqv.",
            Operator::Neqv => ".neqv.",
        }
    }
}

impl Unit {
    /// About how many names it declares, with those of the units that it contains.
    pub fn name_count(&self) -> usize {
        let count = |declaration: &Decl| {
            if let DeclKind::Entities { entities, .. } = &declaration.kind { entities.len() } else { 1 }
        };
        2 + self.declarations.iter().map(count).chain(self.contains.iter().map(Unit::name_count)).sum::<usize>()
    }
}

impl Expr {
    pub fn as_name(&self) -> Option<&Name> {
        if let ExprKind::Name { name } = &self.kind { Some(name) } else { None }
    }

    pub fn is_star(&self) -> bool {
        matches!(self.kind, ExprKind::Star)
    }
}

impl Attribute {
    pub fn is(&self, wanted: Flag) -> bool {
        matches!(self, Attribute::Flag { flag } if *flag == wanted)
    }
}

impl Argument {
    pub fn has_keyword(&self, wanted: &str) -> bool {
        self.keyword.as_ref().is_some_and(|keyword| &*keyword.name == wanted)
    }
}
