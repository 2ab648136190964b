//! Expressions and statements. Each variant's comment lists its operands; one in brackets may be `Absent`.

use super::{Base, Intrinsic, Operator, ProcId, Type, VarId};
use crate::abi::{Entry, Specifier};
use crate::quad::Quad;
use std::rc::Rc;
use terrace_source::Span;

#[derive(Clone, Debug)]
pub struct Expr {
    pub op: Op,
    pub ty: Type,
    pub span: Span,
    pub args: Vec<Expr>,
}

/// A constant array.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    pub shape: Vec<i64>,
    /// Of each element, if they are characters.
    pub length: i64,
    /// Scalar constants, in array element order.
    pub elements: Vec<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    Integer(i128),
    Real(f64),
    Complex(f64, f64),
    /// Of kind 16, as is the next.
    Quad(Quad),
    ComplexQuad(Rc<[Quad; 2]>),
    Logical(bool),
    /// The bytes in memory: four to a character in kind 4.
    Text(Rc<[u8]>),
    Table(Rc<Table>),
    Null,
    Absent,
    /// An assumed length or size.
    Star,

    Variable(VarId),
    Procedure(ProcId),
    /// object
    Component(VarId),
    /// array, then for each dimension an integer, an integer vector or a `Range`
    Element,
    /// \[start\], \[end\], \[step\]
    Range,
    /// string, \[start\], \[end\]
    Substring,
    /// complex
    RealPart,
    /// complex
    ImaginaryPart,
    /// object: the procedure in this slot of its dynamic type
    Binding(u32),

    /// procedure, then an \[argument\] for each dummy
    Call,
    /// an \[argument\] for each of its parameters
    Intrinsic(Intrinsic),
    /// arguments, of which a string stands for an address and a length
    Runtime(&'static Entry),
    /// left, right, of one type; only an exponent may be an integer of any kind
    Binary(Operator),
    /// operand
    Negate,
    /// operand
    Not,
    /// operand
    Convert,
    /// operand
    Parentheses,
    /// condition, then, otherwise
    Conditional,
    /// scalar body, then pairs of a variable and its value; elemental in the values
    Let,
    /// \[length\], items
    Array,
    /// variable, start, end, \[step\], items
    ImpliedDo,
    /// a \[value\] for each component
    Structure,

    /// \[length\]: a type specification
    TypeSpec,
    /// values and `Range`s
    Case,
    /// value; for a namelist, the group's name and then pairs of a name and a variable
    Specifier(Specifier),
    /// item, procedure
    DefinedIo,
    /// constant: stored `count` times from byte `offset` on
    Fill {
        offset: u64,
        count: u64,
    },
}

#[derive(Clone, Debug)]
pub struct Stmt {
    pub action: Action,
    pub span: Span,
    pub args: Vec<Expr>,
    pub bodies: Vec<Vec<Stmt>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// variable, value of the same type
    Assign,
    /// pointer, target, then a `Range` for each new bound
    PointerAssign,
    /// call
    Evaluate,
    /// conditions; a body for each, and perhaps one more
    If,
    /// masks; a body for each, and perhaps one more
    Where,
    /// selector, `Case`s; a body for each, and perhaps one more
    Select,
    /// variable, start, end, \[step\]; body
    Do,
    /// Likewise, with independent trips.
    DoConcurrent,
    /// condition; body
    While,
    /// variables that live during the body
    Block,
    /// variable, selector; body. The variable may have a narrower type or a known rank.
    Associate,
    Label(u32),
    Goto(u32),
    Return,
    /// \[code\], \[quiet\]
    Stop {
        is_error: bool,
    },
    /// object, \[source\], \[mold\], \[stat\], \[errmsg\], `Range`s. A status is stored only on failure.
    Allocate,
    /// object, \[stat\], \[errmsg\]
    Deallocate,
    /// \[status\], \[unit\], `Specifier`s, items. The number is `io_begin`'s first argument.
    Io(i32),
}

impl Op {
    pub fn complex_quad(re: Quad, im: Quad) -> Op {
        Op::ComplexQuad(Rc::new([re, im]))
    }

    /// How many operands it always has, absent ones included.
    pub fn least_operands(&self) -> usize {
        match self {
            Op::Intrinsic(intrinsic) => intrinsic.operands().count(),
            Op::ImpliedDo => 4,
            Op::Range | Op::Substring | Op::Conditional => 3,
            Op::Element | Op::Binary(_) | Op::DefinedIo => 2,
            Op::Component(_) | Op::RealPart | Op::ImaginaryPart | Op::Binding(_) | Op::Call | Op::Negate | Op::Not => 1,
            Op::Convert | Op::Parentheses | Op::Let | Op::Array | Op::TypeSpec | Op::Specifier(_) | Op::Fill { .. } => {
                1
            }
            _ => 0,
        }
    }
}

impl Action {
    /// How many operands it always has, absent ones included.
    pub fn least_operands(self) -> usize {
        match self {
            Action::Allocate => 5,
            Action::Do | Action::DoConcurrent => 4,
            Action::Deallocate => 3,
            Action::Assign | Action::PointerAssign | Action::Associate | Action::Stop { .. } | Action::Io(_) => 2,
            Action::Evaluate | Action::If | Action::Where | Action::Select | Action::While => 1,
            Action::Block | Action::Label(_) | Action::Goto(_) | Action::Return => 0,
        }
    }
}

/// Equality ignores spans.
impl PartialEq for Expr {
    fn eq(&self, other: &Expr) -> bool {
        self.op == other.op && self.ty == other.ty && self.args == other.args
    }
}

impl Expr {
    pub fn new(op: Op, ty: Type, span: Span, args: Vec<Expr>) -> Expr {
        Expr { op, ty, span, args }
    }

    pub fn leaf(op: Op, base: Base, span: Span) -> Expr {
        Expr::new(op, base.scalar(), span, Vec::new())
    }

    pub fn absent() -> Expr {
        Expr::leaf(Op::Absent, Base::None, Span::NONE)
    }

    /// A default integer, or a wider one if it does not fit.
    pub fn integer(value: i64, span: Span) -> Expr {
        Expr::leaf(Op::Integer(value.into()), Base::Integer(if i32::try_from(value).is_ok() { 4 } else { 8 }), span)
    }

    pub fn logical(value: bool, span: Span) -> Expr {
        Expr::leaf(Op::Logical(value), Base::LOGICAL, span)
    }

    pub fn text(bytes: &[u8], span: Span) -> Expr {
        Expr::leaf(Op::Text(bytes.into()), Base::CHARACTER, span)
    }

    pub fn range(start: Expr, end: Expr, step: Expr, span: Span) -> Expr {
        Expr::new(Op::Range, Type::NONE, span, vec![start, end, step])
    }

    pub fn table(base: Base, table: Table, span: Span) -> Expr {
        let ty = base.ranked(table.shape.len() as u8);
        Expr::new(Op::Table(Rc::new(table)), ty, span, Vec::new())
    }

    pub fn is_absent(&self) -> bool {
        matches!(self.op, Op::Absent)
    }

    pub fn present(&self) -> Option<&Expr> {
        (!self.is_absent()).then_some(self)
    }

    pub fn as_integer(&self) -> Option<i64> {
        if let Op::Integer(value) = self.op { value.try_into().ok() } else { None }
    }

    pub fn is_constant(&self) -> bool {
        match self.op {
            Op::Integer(_) | Op::Real(_) | Op::Complex(..) | Op::Logical(_) | Op::Text(_) | Op::Table(_) => true,
            Op::Quad(_) | Op::ComplexQuad(..) => true,
            Op::Structure => self.args.iter().all(|arg| arg.is_constant() || matches!(arg.op, Op::Null | Op::Absent)),
            _ => false,
        }
    }

    /// The variable or component that this names as a whole.
    pub fn whole(&self) -> Option<VarId> {
        if let Op::Variable(id) | Op::Component(id) = self.op { Some(id) } else { None }
    }

    /// What this is a part of, if it is a subobject.
    pub fn parent(&self) -> Option<&Expr> {
        let is_part =
            matches!(self.op, Op::Component(_) | Op::Element | Op::Substring | Op::RealPart | Op::ImaginaryPart);
        is_part.then(|| &self.args[0])
    }

    /// This, and each object that it is a part of.
    pub fn parts(&self) -> impl Iterator<Item = &Expr> {
        std::iter::successors(Some(self), |part| part.parent())
    }

    /// The variable at the start of a designator.
    pub fn root(&self) -> Option<VarId> {
        self.parts().last()?.whole()
    }

    pub fn has_vector_subscript(&self) -> bool {
        self.parts().any(|part| part.op == Op::Element && part.args[1..].iter().any(|subscript| subscript.ty.rank > 0))
    }

    /// Whether `test` holds for this or anything inside it.
    pub fn any(&self, test: &mut impl FnMut(&Expr) -> bool) -> bool {
        test(self) || self.args.iter().any(|arg| arg.any(test))
    }

    fn node_count(&self) -> usize {
        1 + self.args.iter().map(Expr::node_count).sum::<usize>()
    }

    pub fn mentions(&self, variable: VarId) -> bool {
        self.any(&mut |expr| expr.op == Op::Variable(variable))
    }
}

impl Stmt {
    pub fn new(action: Action, span: Span, args: Vec<Expr>) -> Stmt {
        Stmt { action, span, args, bodies: Vec::new() }
    }

    pub fn with_body(action: Action, span: Span, args: Vec<Expr>, body: Vec<Stmt>) -> Stmt {
        Stmt { action, span, args, bodies: vec![body] }
    }

    /// How many statements and expressions it is made of.
    pub fn node_count(&self) -> usize {
        let inner = self.bodies.iter().flatten().map(Stmt::node_count);
        1 + self.args.iter().map(Expr::node_count).chain(inner).sum::<usize>()
    }

    /// Whether `test` holds for this or any statement inside it.
    pub fn any(&self, test: &mut impl FnMut(&Stmt) -> bool) -> bool {
        test(self) || self.bodies.iter().flatten().any(|stmt| stmt.any(test))
    }
}
