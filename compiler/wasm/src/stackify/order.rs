//! Lists a function's instructions in the order of a stack machine.
//!
//! The walk goes backwards. When it meets the earliest use of a value, it computes the value right there, on the
//! stack, unless that would move its op across a conflicting effect. Other values go through locals. Ops whose
//! results nobody uses are dropped on the way.

use super::{Item, Label};
use rustc_hash::FxHashMap;
use terrace_dialects::{key, wasmssa};
use terrace_ir::{Block, Body, Context, EntityRef, Op, Traits, Value, Values};
use terrace_source::Diagnostic;

/// What is still to be listed. It is pushed in the order of execution, and so popped last first.
enum Work {
    Emit(Item),
    /// Puts a value on the stack, perhaps as the argument for a label's parameter.
    Operand(Value, Option<Value>),
    /// Moves the cursor: the last op of the current block that may not have been listed yet.
    Seek(Option<Op>),
    /// Lists the op at the cursor and all before it.
    Statements,
    /// A label comes into scope, or goes out of it.
    Open(i64, Label, Values),
    Close(i64),
}

struct Lister<'a> {
    ctx: &'a Context,
    body: &'a Body,
    items: Vec<Item>,
    work: Vec<Work>,
    cursor: Option<Op>,
    /// For each value, the uses that the walk has yet to meet, and whether it has listed any.
    uses_left: Vec<u32>,
    is_used: Vec<bool>,
    is_listed: Vec<bool>,
    /// For each op, how many ops with effects there are up to and including it.
    epoch: Vec<u32>,
    scope: FxHashMap<i64, (Label, Values)>,
    label_count: u32,
}

/// The items, and the number of labels in them.
pub fn list(ctx: &Context, body: &Body) -> Result<(Vec<Item>, usize), Diagnostic> {
    let (mut uses_left, mut epoch, mut effects) = (vec![0; body.value_count()], vec![0; body.op_count()], 0);
    let mut blocks = body.top_blocks().to_vec();
    while let Some(block) = blocks.pop() {
        for op in body.ops(block) {
            body.operands(op).iter().for_each(|operand| uses_left[operand.index()] += 1);
            effects += u32::from(!ctx.has(body.opcode(op), Traits::PURE | Traits::READS));
            epoch[op.index()] = effects;
            blocks.extend(body.regions(op).iter().flat_map(|&region| body.blocks(region)));
        }
    }
    let mut lister = Lister {
        ctx,
        body,
        items: Vec::with_capacity(2 * body.op_count()),
        work: Vec::new(),
        cursor: None,
        uses_left,
        is_used: vec![false; body.value_count()],
        is_listed: vec![false; body.op_count()],
        epoch,
        scope: FxHashMap::default(),
        label_count: 0,
    };
    lister.push_block(body.top_blocks()[0]);
    while let Some(work) = lister.work.pop() {
        match work {
            Work::Emit(item) => lister.items.push(item),
            Work::Operand(value, param) => lister.operand(value, param),
            Work::Seek(cursor) => lister.cursor = cursor,
            Work::Statements => lister.statement()?,
            Work::Open(name, label, params) => _ = lister.scope.insert(name, (label, params)),
            Work::Close(name) => _ = lister.scope.remove(&name),
        }
    }
    lister.items.reverse();
    Ok((lister.items, lister.label_count as usize))
}

impl Lister<'_> {
    fn emit(&mut self, item: Item) {
        self.work.push(Work::Emit(item));
    }

    fn push_block(&mut self, block: Block) {
        self.work.extend([Work::Statements, Work::Seek(self.body.last_op(block))]);
    }

    fn push_operands(&mut self, op: Op) {
        self.work.extend(self.body.operands(op).iter().map(|&value| Work::Operand(value, None)));
    }

    /// Moves the cursor past the ops that are listed already, or need not be.
    fn advance(&mut self) -> Option<Op> {
        while let Some(op) = self.cursor {
            if !self.is_listed[op.index()] {
                let traits = self.ctx.def(self.body.opcode(op)).traits;
                let is_dead = |result: Value| !self.is_used[result.index()] && self.uses_left[result.index()] == 0;
                let is_removable =
                    traits.intersects(Traits::PURE | Traits::READS) && !traits.contains(Traits::MAY_TRAP);
                if !(traits.contains(Traits::CONSTANT) || is_removable && self.body.results(op).all(is_dead)) {
                    break;
                }
                self.body.operands(op).iter().for_each(|operand| self.uses_left[operand.index()] -= 1);
            }
            self.cursor = self.body.prev_op(op);
        }
        self.cursor
    }

    fn operand(&mut self, value: Value, param: Option<Value>) {
        let Some(op) = self.body.defining_op(value) else { return self.read_local(value, param) };
        let traits = self.ctx.def(self.body.opcode(op)).traits;
        if traits.contains(Traits::CONSTANT) {
            return self.items.push(Item::Op(op));
        }
        let cursor = self.advance();
        if self.uses_left[value.index()] > 1 || !cursor.is_some_and(|cursor| self.can_sink(op, traits, cursor)) {
            return self.read_local(value, param);
        }
        self.uses_left[value.index()] = 0;
        self.is_listed[op.index()] = true;
        if self.is_used[value.index()] {
            self.items.push(Item::Tee(value, param));
        }
        self.items.push(Item::Op(op));
        self.push_operands(op);
    }

    fn read_local(&mut self, value: Value, param: Option<Value>) {
        self.uses_left[value.index()] -= 1;
        self.is_used[value.index()] = true;
        self.items.push(Item::Get(value, param));
    }

    /// Whether `op` may run just after `cursor`.
    fn can_sink(&self, op: Op, traits: Traits, cursor: Op) -> bool {
        let body = self.body;
        if body.block_of(op) != body.block_of(cursor) || body.results(op).len() > 1 || !body.regions(op).is_empty() {
            return false;
        }
        if !traits.intersects(Traits::PURE | Traits::READS) {
            return op == cursor;
        }
        !traits.intersects(Traits::READS | Traits::MAY_TRAP) || self.epoch[op.index()] == self.epoch[cursor.index()]
    }

    fn new_label(&mut self) -> Label {
        self.label_count += 1;
        Label(self.label_count - 1)
    }

    fn label_name(&self, op: Op) -> i64 {
        self.body.attr(op, key::LABEL).and_then(|attr| self.ctx.as_int(attr)).unwrap_or(0) as i64
    }

    /// The label called `name`, and its parameters, which must suit `args`.
    fn target(&self, op: Op, name: i64, args: &[Value]) -> Result<(Label, Values), Diagnostic> {
        let problem = match self.scope.get(&name) {
            Some((label, params)) if self.body.types(params) == self.body.types(args) => {
                return Ok((*label, params.clone()));
            }
            Some(_) => format!("this branch does not pass what the label {name} takes"),
            None => format!("the label {name} is not in scope here"),
        };
        Err(Diagnostic::error(self.body.span(op), problem))
    }

    /// All arguments are on the stack before any parameter changes.
    fn pass(&mut self, args: &[Value], params: &[Value], label: Label) {
        let pairs = args.iter().zip(params);
        self.work.extend(pairs.clone().map(|(&arg, &param)| Work::Operand(arg, Some(param))));
        self.work.extend(pairs.rev().map(|(&arg, &param)| Work::Emit(Item::Assign { param, arg, label })));
    }

    fn statement(&mut self) -> Result<(), Diagnostic> {
        let Some(op) = self.advance() else { return Ok(()) };
        let body = self.body;
        let (previous, operands) = (body.prev_op(op), body.operands(op));
        let region = |index| body.entry(op, index).expect("the verifier has checked the regions");
        self.cursor = previous;
        self.work.push(Work::Statements);
        match body.opcode(op) {
            wasmssa::BLOCK => self.block(op),
            wasmssa::LOOP => {
                let (name, label, params) = (self.label_name(op), self.new_label(), body.args(region(0)));
                self.pass(operands, params, label);
                self.work.extend([Work::Seek(previous), Work::Close(name), Work::Emit(Item::Loop(op, label))]);
                params.iter().for_each(|&param| self.emit(Item::Define(param)));
                self.push_block(region(0));
                self.work.extend([Work::Emit(Item::End(label)), Work::Open(name, label, params.into())]);
            }
            wasmssa::IF => {
                let label = self.new_label();
                self.push_operands(op);
                self.work.extend([Work::Seek(previous), Work::Emit(Item::If(op, label))]);
                self.push_block(region(0));
                self.emit(Item::End(label));
            }
            wasmssa::BR => {
                let (label, params) = self.target(op, self.label_name(op), operands)?;
                self.pass(operands, &params, label);
                self.emit(Item::Branch(op, label));
            }
            wasmssa::BR_IF => {
                let (label, _) = self.target(op, self.label_name(op), &[])?;
                self.push_operands(op);
                self.emit(Item::BranchIf(op, label));
            }
            wasmssa::BR_TABLE => {
                self.push_operands(op);
                for &name in body.attr(op, key::LABELS).and_then(|attr| self.ctx.as_ints(attr)).unwrap_or_default() {
                    self.emit(Item::TableEntry(self.target(op, name, &[])?.0));
                }
                self.emit(Item::BranchTable(op));
            }
            _ => {
                self.push_operands(op);
                self.emit(Item::Op(op));
                for result in body.results(op).rev() {
                    self.emit(if self.is_used[result.index()] { Item::Set(result) } else { Item::Drop });
                }
            }
        }
        Ok(())
    }

    /// One Wasm block for each label, the first innermost. A label's code follows the end of its block.
    fn block(&mut self, op: Op) {
        let (body, first_name) = (self.body, self.label_name(op));
        let labels: Vec<Label> = body.regions(op).iter().map(|_| self.new_label()).collect();
        self.work.push(Work::Seek(body.prev_op(op)));
        for (index, &label) in labels.iter().enumerate().rev() {
            self.work.extend([Work::Close(first_name.wrapping_add(index as i64)), Work::Emit(Item::Block(op, label))]);
        }
        for (index, &label) in labels.iter().enumerate() {
            self.push_block(body.entry(op, index).expect("the verifier has checked the regions"));
            let params: Values =
                body.entry(op, index + 1).map_or_else(|| body.results(op).collect(), |next| body.args(next).into());
            self.work.extend([
                Work::Emit(Item::End(label)),
                Work::Open(first_name.wrapping_add(index as i64), label, params.clone()),
            ]);
            params.iter().for_each(|&param| self.emit(Item::Define(param)));
        }
    }
}
