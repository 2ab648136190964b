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
use terrace_dialects::{key, wasmssa, wasmstack};
use terrace_ir::{Attr, Body, Builder, Context, Op, Opcode, Symbol, Type, Value};
use terrace_source::Diagnostic;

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

/// Converts one top-level op.
pub fn stackify(ctx: &Context, body: &Body) -> Result<Body, Diagnostic> {
    let root = body.root();
    let opcode = if body.opcode(root) == wasmssa::DATA { wasmstack::DATA } else { wasmstack::FUNC };
    let mut b = Builder::new(ctx, opcode, body.span(root), body.attrs(root));
    let Some(&entry) = body.top_blocks().first() else { return Ok(b.finish()) };
    let (items, label_count) = order::list(ctx, body)?;
    let locals = Locals::assign(ctx, body, &items, label_count);
    let declared: Vec<Attr> =
        locals.shapes[body.args(entry).len()..].iter().map(|shape| ctx.type_attr(shape.storage_type(ctx))).collect();
    let new_root = b.root();
    if !declared.is_empty() {
        b.set_attr(new_root, key::LOCALS, ctx.array_attr(&declared));
    }
    b.enter(b.regions(new_root)[0], &[]);
    let mut writer = Writer {
        b,
        source: body,
        locals,
        levels: vec![0; label_count],
        is_loop: vec![false; label_count],
        level: 0,
        table: Vec::new(),
    };
    for (position, &item) in items.iter().enumerate() {
        writer.write(item, &items[position + 1..]);
    }
    // Wasm does not know that control never falls out of a loop.
    if matches!(items.last(), Some(Item::End(_))) {
        writer.plain(wasmstack::UNREACHABLE);
    }
    Ok(writer.b.finish())
}

struct Writer<'a> {
    b: Builder<'a>,
    source: &'a Body,
    locals: Locals,
    /// How deep each label is nested, and how deep the present place is.
    levels: Vec<u32>,
    level: u32,
    is_loop: Vec<bool>,
    table: Vec<i64>,
}

impl Writer<'_> {
    fn plain(&mut self, opcode: Opcode) {
        self.b.op(opcode, &[], &[], &[]);
    }

    fn numbered(&mut self, opcode: Opcode, key: Symbol, number: u32) {
        let attr = crate::number_attr(self.b.ctx, number);
        self.b.op(opcode, &[], &[], &[(key, attr)]);
    }

    fn local(&mut self, opcode: Opcode, value: Value) {
        self.numbered(opcode, key::LOCAL, self.locals.of(value).expect("a value that is read has a local"));
    }

    fn shares_local(&self, arg: Value, param: Option<Value>) -> bool {
        param.is_some_and(|param| self.locals.of(arg) == self.locals.of(param))
    }

    fn open(&mut self, opcode: Opcode, op: Op, label: Label) {
        self.b.span = self.source.span(op);
        self.plain(opcode);
        self.level += 1;
        self.levels[label.index()] = self.level;
        self.is_loop[label.index()] = opcode == wasmstack::LOOP;
    }

    fn depth(&self, label: Label) -> u32 {
        self.level - self.levels[label.index()]
    }

    fn branch(&mut self, opcode: Opcode, op: Op, label: Label) {
        self.b.span = self.source.span(op);
        self.numbered(opcode, key::DEPTH, self.depth(label));
    }

    fn write(&mut self, item: Item, following: &[Item]) {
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
            Item::If(op, label) => self.open(wasmstack::IF, op, label),
            Item::End(_) => {
                self.level -= 1;
                if !self.fuse_conditional_branch() {
                    self.plain(wasmstack::END);
                }
            }
            Item::Branch(_, label) if self.falls_through(label, following) => {}
            Item::Branch(op, label) => self.branch(wasmstack::BR, op, label),
            Item::BranchIf(op, label) => self.branch(wasmstack::BR_IF, op, label),
            Item::TableEntry(label) => self.table.push(self.depth(label).into()),
            Item::BranchTable(op) => {
                self.b.span = self.source.span(op);
                let depths = self.b.ctx.ints_attr(Type::I64, &std::mem::take(&mut self.table));
                self.b.op(wasmstack::BR_TABLE, &[], &[], &[(key::DEPTHS, depths)]);
            }
        }
    }

    /// Whether only `end`s lie between a branch and the end of its block.
    fn falls_through(&self, label: Label, following: &[Item]) -> bool {
        let mut ends = following.iter().map_while(|item| if let Item::End(label) = item { Some(*label) } else { None });
        !self.is_loop[label.index()] && ends.any(|end| end == label)
    }

    /// Turns an `if` that holds nothing but a `br` into a `br_if`.
    fn fuse_conditional_branch(&mut self) -> bool {
        let b = &mut self.b;
        let Some(branch) = b.last_op(b.block()).filter(|&op| b.opcode(op) == wasmstack::BR) else { return false };
        let Some(test) = b.prev_op(branch).filter(|&op| b.opcode(op) == wasmstack::IF) else { return false };
        let depth = b.attr(branch, key::DEPTH).and_then(|attr| b.ctx.as_int(attr)).unwrap_or(0);
        b.erase(test);
        b.erase(branch);
        self.numbered(wasmstack::BR_IF, key::DEPTH, depth as u32 - 1);
        true
    }

    fn instruction(&mut self, op: Op) {
        let (ctx, source) = (self.b.ctx, self.source);
        let opcode = wasmstack::counterpart(source.opcode(op));
        let shape =
            |value: Value| Attr::small(Shape::of(ctx, source.ty(value)).expect("types have been checked") as u8);
        let mut attrs: SmallVec<[(Symbol, Attr); 3]> = source.attrs(op).into();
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
        self.b.span = source.span(op);
        self.b.op(opcode, &[], &[], &attrs);
    }
}
