//! From `wasmssa` to `wasmstack`: values move to the operand stack or to locals, and labels become depths.
//!
//! ```text
//! %0 = wasmssa.mul %a, %a : i32          wasmstack.local_get 0
//! %1 = wasmssa.add %0, %b : i32          wasmstack.local_get 0
//! wasmssa.return %1 : i32                wasmstack.mul i32
//!                                        wasmstack.local_get 1
//!                                        wasmstack.add i32
//!                                        wasmstack.return
//! ```

mod locals;
mod order;

use locals::Locals;
use smallvec::SmallVec;
use terrace_dialects::wasmstack::Shape;
use terrace_dialects::{key, wasmstack};
use terrace_ir::{Attr, Body, Builder, Context, Op, Opcode, Symbol, Type, Value};
use terrace_source::{Diagnostic, Span};

/// A `block`, `loop` or `if` of the output.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Label(u32);

impl Label {
    fn index(self) -> usize {
        self.0 as usize
    }
}

/// An instruction that still names values and labels.
#[derive(Clone, Copy)]
enum Item {
    /// An op that has the same name in both dialects.
    Op(Op),
    /// Reads a value. The second is the parameter that it is passed to, if any.
    Get(Value, Option<Value>),
    Tee(Value, Option<Value>),
    Set(Value),
    Drop,
    /// Pops a branch's argument into a parameter.
    Assign {
        param: Value,
        arg: Value,
        label: Label,
    },
    /// Marks where a label's parameter comes into scope.
    Define(Value),
    Block(Op, Label),
    Loop(Op, Label),
    If(Op, Label),
    End(Label),
    Branch(Op, Label),
    BranchIf(Op, Label),
    /// A target of the table that follows.
    TableEntry(Label),
    BranchTable(Op),
}

/// Takes the `wasmstack` ops of a function, in order.
pub trait Sink {
    fn op(&mut self, opcode: Opcode, attrs: &[(Symbol, Attr)], span: Span);
}

impl Sink for Builder<'_> {
    fn op(&mut self, opcode: Opcode, attrs: &[(Symbol, Attr)], span: Span) {
        self.span = span;
        Builder::op(self, opcode, &[], &[], attrs);
    }
}

/// A function's instructions, ready to be written.
pub struct Listed<'a> {
    source: &'a Body,
    items: Vec<Item>,
    label_count: usize,
    locals: Locals,
}

/// The `wasmstack` form of a top-level op with nothing inside it, and the code if it has any.
pub fn stackify<'a>(ctx: &Context, source: &'a Body) -> Result<(Body, Option<Listed<'a>>), Diagnostic> {
    let root = source.root();
    let mut header =
        Builder::new(ctx, wasmstack::counterpart(source.opcode(root)), source.span(root), source.attrs(root)).finish();
    let Some(&entry) = source.top_blocks().first() else { return Ok((header, None)) };
    let (items, label_count) = order::list(ctx, source)?;
    let locals = Locals::assign(ctx, source, &items, label_count);
    let declared: Vec<Attr> =
        locals.shapes[source.args(entry).len()..].iter().map(|shape| ctx.type_attr(shape.storage_type(ctx))).collect();
    header.remove_attr(header.root(), key::LOCALS);
    if !declared.is_empty() {
        header.set_attr(header.root(), key::LOCALS, ctx.array_attr(&declared));
    }
    Ok((header, Some(Listed { source, items, label_count, locals })))
}

impl Listed<'_> {
    pub fn write(self, ctx: &Context, sink: &mut impl Sink) {
        let Listed { source, items, label_count, locals } = self;
        let (span, scopes) = (source.span(source.root()), vec![Scope::default(); label_count]);
        let mut writer = Writer { ctx, sink, source, span, locals, scopes, level: 0, table: Vec::new() };
        let mut rest = &items[..];
        while let Some(&item) = rest.split_off_first() {
            writer.write(item, &mut rest);
        }
        // Wasm does not know that control never falls out of a loop.
        if matches!(items.last(), Some(Item::End(_))) {
            writer.plain(wasmstack::UNREACHABLE);
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Scope {
    /// How deeply the label is nested.
    level: u32,
    is_loop: bool,
}

struct Writer<'a, S> {
    ctx: &'a Context,
    sink: &'a mut S,
    source: &'a Body,
    span: Span,
    locals: Locals,
    scopes: Vec<Scope>,
    level: u32,
    table: Vec<i64>,
}

impl<S: Sink> Writer<'_, S> {
    fn plain(&mut self, opcode: Opcode) {
        self.sink.op(opcode, &[], self.span);
    }

    fn numbered(&mut self, opcode: Opcode, key: Symbol, number: u32) {
        self.sink.op(opcode, &[(key, crate::number_attr(self.ctx, number))], self.span);
    }

    fn local(&mut self, opcode: Opcode, value: Value) {
        self.numbered(opcode, key::LOCAL, self.locals.of(value).expect("a value that is read has a local"));
    }

    fn shares_local(&self, arg: Value, param: Option<Value>) -> bool {
        param.is_some_and(|param| self.locals.of(arg) == self.locals.of(param))
    }

    fn open(&mut self, opcode: Opcode, op: Op, label: Label) {
        self.span = self.source.span(op);
        self.plain(opcode);
        self.level += 1;
        self.scopes[label.index()] = Scope { level: self.level, is_loop: opcode == wasmstack::LOOP };
    }

    fn depth(&self, label: Label) -> u32 {
        self.level - self.scopes[label.index()].level
    }

    fn branch(&mut self, opcode: Opcode, op: Op, label: Label) {
        self.span = self.source.span(op);
        self.numbered(opcode, key::DEPTH, self.depth(label));
    }

    fn write(&mut self, item: Item, following: &mut &[Item]) {
        match item {
            Item::Op(op) => self.instruction(op),
            Item::Get(value, param) if self.shares_local(value, param) => {}
            Item::Get(value, _) => self.local(wasmstack::LOCAL_GET, value),
            Item::Tee(value, param) if self.shares_local(value, param) => self.local(wasmstack::LOCAL_SET, value),
            Item::Tee(value, _) => self.local(wasmstack::LOCAL_TEE, value),
            Item::Set(value) => self.local(wasmstack::LOCAL_SET, value),
            Item::Assign { param, arg, .. } if self.shares_local(arg, Some(param)) => {}
            Item::Assign { param, .. } => self.local(wasmstack::LOCAL_SET, param),
            Item::Drop => self.plain(wasmstack::DROP),
            Item::Define(_) => {}
            Item::Block(op, label) => self.open(wasmstack::BLOCK, op, label),
            Item::Loop(op, label) => self.open(wasmstack::LOOP, op, label),
            Item::If(op, label) => self.conditional(op, label, following),
            Item::End(_) => {
                self.level -= 1;
                self.plain(wasmstack::END);
            }
            Item::Branch(_, label) if self.falls_through(label, following) => {}
            Item::Branch(op, label) => self.branch(wasmstack::BR, op, label),
            Item::BranchIf(op, label) => self.branch(wasmstack::BR_IF, op, label),
            Item::TableEntry(label) => self.table.push(self.depth(label).into()),
            Item::BranchTable(op) => {
                self.span = self.source.span(op);
                let depths = self.ctx.ints_attr(Type::I64, &std::mem::take(&mut self.table));
                self.sink.op(wasmstack::BR_TABLE, &[(key::DEPTHS, depths)], self.span);
            }
        }
    }

    /// Whether only `end`s lie between a branch and the end of its block.
    fn falls_through(&self, label: Label, following: &[Item]) -> bool {
        let mut ends = following.iter().map_while(|item| if let Item::End(label) = item { Some(*label) } else { None });
        !self.scopes[label.index()].is_loop && ends.any(|end| end == label)
    }

    /// An `if` whose branch has nothing left to copy becomes a `br_if`.
    fn conditional(&mut self, op: Op, label: Label, following: &mut &[Item]) {
        let is_idle = |item: &&Item| match **item {
            Item::Get(value, param) => self.shares_local(value, param),
            Item::Assign { param, arg, .. } => self.shares_local(arg, Some(param)),
            _ => false,
        };
        match following[following.iter().take_while(is_idle).count()..] {
            [Item::Branch(_, target), Item::End(_), ref rest @ ..] => {
                self.branch(wasmstack::BR_IF, op, target);
                *following = rest;
            }
            _ => self.open(wasmstack::IF, op, label),
        }
    }

    fn instruction(&mut self, op: Op) {
        let (ctx, source) = (self.ctx, self.source);
        let opcode = wasmstack::counterpart(source.opcode(op));
        let shape =
            |value: Value| Attr::small(Shape::of(ctx, source.ty(value)).expect("types have been checked") as u8);
        let mut attrs: SmallVec<(Symbol, Attr), 3> = SmallVec::from(source.attrs(op));
        for attr in ctx.def(opcode).attrs {
            let value = match attr.key {
                key::SHAPE => shape(source.operands(op)[0]),
                key::STORED => shape(source.operands(op)[1]),
                key::RESULT => shape(source.result(op)),
                key::FUNCTION_TYPE => {
                    let args = source.operands(op).split_last().map_or(&[][..], |(_callee, args)| args);
                    ctx.type_attr(ctx.function_type(&source.types(args), &source.types(source.results(op))))
                }
                _ => continue,
            };
            attrs.push((attr.key, value));
        }
        self.span = source.span(op);
        self.sink.op(opcode, &attrs, self.span);
    }
}
