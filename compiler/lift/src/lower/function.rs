//! The control flow, calls and locals of one function. Each region becomes a block, and each local a stack slot.

use super::{Declarations, Lowering, TYPE_BITS};
use crate::ssa::declared_locals;
use crate::{Lifted, fail};
use rustc_hash::FxHashMap;
use terrace_dialects::{Build, Function, Inspect, IntPredicate, Linkage, arith, key, llvm, wasmssa as op};
use terrace_ir::{Block, Body, Builder, Cfg, Op, SecondaryMap, Symbol, Type, Value, Values};
use terrace_source::Span;

/// The traps that code tests for itself. The runtime has a message for each, in this order.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Trap {
    DivisionByZero,
    Overflow,
    InvalidConversion,
    UndefinedElement,
}

/// A function being built.
pub struct Code<'a, 'c> {
    pub module: &'a Lowering<'c>,
    pub b: Builder<'c>,
    /// The start of linear memory, once it has been needed.
    pub memory: Option<Value>,
    declarations: Declarations,
    traps: FxHashMap<Trap, Block>,
}

struct Translator<'a, 'c> {
    code: Code<'a, 'c>,
    source: &'a Body,
    values: SecondaryMap<Value, Option<Value>>,
    labels: FxHashMap<i64, Block>,
    /// The type of each local, and its slot once it has been used.
    locals: Vec<(Type, Option<Value>)>,
    /// Regions still to be translated, each with its block. A list takes any depth of nesting.
    pending: Vec<(Block, Block)>,
}

pub fn lower(module: &Lowering, source: &Body) -> Lifted<(Body, Declarations)> {
    let (ctx, ty, first) = (module.ctx, source.function_type(module.ctx), source.top_blocks()[0]);
    let mut code = Code::new(module, module.symbol(source), ty, Linkage::Private, source.span(source.root()));
    let types = ctx.signature(ty).0.iter().copied().chain(declared_locals(ctx, source));
    let (params, start) = (Values::from(code.b.args(code.b.block())), code.b.new_block(ctx.signature(ty).0));
    code.b.br(start, &params);
    let mut translator = Translator {
        code,
        source,
        values: SecondaryMap::with_capacity(source.value_count()),
        labels: FxHashMap::default(),
        locals: types.map(|ty| (ty, None)).collect(),
        pending: vec![(first, start)],
    };
    while let Some((region, block)) = translator.pending.pop() {
        translator.enter(source.args(region).iter().copied(), block);
        source.ops(region).try_for_each(|op| translator.op(op))?;
    }
    Ok(translator.code.finish())
}

impl<'a, 'c> Code<'a, 'c> {
    pub fn new(module: &'a Lowering<'c>, name: Symbol, ty: Type, linkage: Linkage, span: Span) -> Self {
        let b = Function::new(module.ctx, name, ty, span).define(linkage);
        Code { module, b, memory: None, declarations: Vec::new(), traps: FxHashMap::default() }
    }

    pub fn finish(mut self) -> (Body, Declarations) {
        let region = self.b.regions(self.b.root())[0];
        let order = Cfg::reverse_postorder(&self.b, region);
        self.b.set_blocks(region, &order);
        (self.b.finish(), self.declarations)
    }

    /// Builds at the end of the entry block, before its branch.
    pub fn at_entry<T>(&mut self, build: impl FnOnce(&mut Builder) -> T) -> T {
        self.b.detour(|b| {
            b.before(b.last_op(b.top_blocks()[0]).expect("the entry block has its branch"));
            build(b)
        })
    }

    /// Calls a function that the module only declares.
    pub fn call_out(&mut self, name: &str, args: &[Value], results: &[Type]) -> Values {
        let declared = (self.b.ctx.symbol(name), self.b.ctx.function_type(&self.b.types(args), results));
        if !self.declarations.contains(&declared) {
            self.declarations.push(declared);
        }
        let call = self.b.call(declared.0, declared.1, args);
        self.b.results(call).collect()
    }

    /// Goes on in a new block unless `condition` holds.
    fn branch_if(&mut self, condition: Value, target: Block) {
        let next = self.b.new_block(&[]);
        self.b.cond_br(condition, target, next);
        self.b.switch_to(next);
    }

    /// A new block that calls a function of the runtime, which ends the program.
    fn dead_end(&mut self, name: &str, argument: impl FnOnce(&mut Builder) -> Value) -> Block {
        let (from, block) = (self.b.block(), self.b.new_block(&[]));
        self.b.switch_to(block);
        let argument = argument(&mut self.b);
        self.call_out(name, &[argument], &[]);
        self.b.unreachable();
        self.b.switch_to(from);
        block
    }

    pub fn trap_if(&mut self, condition: Value, trap: Trap) {
        let known = self.traps.get(&trap).copied();
        let block = known.unwrap_or_else(|| self.dead_end("_terrace_wasm_trap", |b| b.int(Type::I32, trap as u8)));
        self.traps.insert(trap, block);
        self.branch_if(condition, block);
    }

    /// Whether an `i32` is not zero.
    pub fn truth(&mut self, value: Value) -> Value {
        match self.b.defined_by(value, arith::EXTUI).map(|op| self.b.operand(op, 0)) {
            Some(bit) if self.b.ty(bit) == Type::I1 => bit,
            _ => self.b.cmpi_imm(IntPredicate::Ne, value, 0),
        }
    }

    pub fn reference(&mut self, function: &Body) -> Value {
        let address = self.b.function_address(self.module.symbol(function), function.function_type(self.b.ctx));
        let address = self.b.cast(llvm::PTRTOINT, address, Type::I64);
        let shifted = self.b.binary_imm(arith::SHLI, address, TYPE_BITS);
        self.b.binary_imm(arith::ORI, shifted, self.module.type_number_of(function))
    }

    /// The code of the function at `index` in `table`, which must have the type with this number.
    fn callee(&mut self, table: &Body, index: Value, type_number: u16) -> Value {
        let header = self.b.address_of(self.module.symbol(table));
        let size = self.b.offset(header, 8);
        let size = self.b.load(Type::I32, size);
        let is_outside = self.b.cmpi(IntPredicate::Uge, index, size);
        self.trap_if(is_outside, Trap::UndefinedElement);
        let (entries, index) = (self.b.load(Type::PTR, header), self.b.cast(arith::EXTUI, index, Type::I64));
        let entry = self.b.index(entries, Type::I64, index);
        let reference = self.b.load(Type::I64, entry);
        let found = self.b.binary_imm(arith::ANDI, reference, (1 << TYPE_BITS) - 1);
        let differs = self.b.cmpi_imm(IntPredicate::Ne, found, type_number);
        let refusal = self.dead_end("_terrace_wasm_refuse_call", |_| reference);
        self.branch_if(differs, refusal);
        let address = self.b.binary_imm(arith::SHRUI, reference, TYPE_BITS);
        self.b.cast(llvm::INTTOPTR, address, Type::PTR)
    }
}

impl Translator<'_, '_> {
    /// Goes on in `block`, whose arguments stand for `values`.
    fn enter(&mut self, values: impl Iterator<Item = Value>, block: Block) {
        self.code.b.switch_to(block);
        values.zip(self.code.b.args(block)).for_each(|(value, &arg)| self.values[value] = Some(arg));
    }

    /// A block for a region of the source.
    fn schedule(&mut self, op: Op, index: usize) -> Block {
        let region = self.source.entry(op, index).expect("each region has a block");
        let block = self.code.b.new_block(&self.source.types(self.source.args(region)));
        self.pending.push((region, block));
        block
    }

    fn define_label(&mut self, label: i64, block: Block) -> Lifted {
        match self.labels.insert(label, block) {
            Some(_) => fail(self.code.b.span, format!("the label {label} is defined twice")),
            None => Ok(()),
        }
    }

    fn label(&self, label: i64) -> Lifted<Block> {
        self.labels
            .get(&label)
            .copied()
            .map_or_else(|| fail(self.code.b.span, format!("there is no label {label}")), Ok)
    }

    fn slot(&mut self, op: Op, value: Value) -> Lifted<Value> {
        let index = self.source.int_attr(self.code.b.ctx, op, key::LOCAL).unwrap_or(0) as usize;
        let Some((ty, slot)) = self.locals.get_mut(index).filter(|local| local.0 == self.source.ty(value)) else {
            return fail(self.code.b.span, "there is no such local of this type");
        };
        Ok(*slot.get_or_insert_with(|| {
            self.code.at_entry(|b| {
                let initial = b.args(b.block()).get(index).copied().unwrap_or_else(|| b.zero(*ty));
                let slot = b.alloca(*ty, 1);
                b.store(initial, slot);
                slot
            })
        }))
    }

    fn op(&mut self, op: Op) -> Lifted {
        let (source, ctx) = (self.source, self.code.b.ctx);
        self.code.b.span = source.span(op);
        let operands: Values =
            source.operands(op).iter().map(|&value| self.values[value].expect("definitions come first")).collect();
        let label = || source.int_attr(ctx, op, key::LABEL).unwrap_or(0);
        match source.opcode(op) {
            op::LOCAL_GET => {
                let (result, slot) = (source.result(op), self.slot(op, source.result(op))?);
                self.values[result] = Some(self.code.b.load(source.ty(result), slot));
            }
            op::LOCAL_SET => {
                let slot = self.slot(op, source.operand(op, 0))?;
                self.code.b.store(operands[0], slot);
            }
            op::BLOCK => {
                let mut blocks: Vec<Block> =
                    (0..source.regions(op).len()).map(|index| self.schedule(op, index)).collect();
                blocks.push(self.code.b.new_block(&source.types(source.results(op))));
                (0..)
                    .zip(&blocks[1..])
                    .try_for_each(|(step, &block)| self.define_label(label().wrapping_add(step), block))?;
                self.code.b.br(blocks[0], &[]);
                self.enter(source.results(op), blocks[blocks.len() - 1]);
            }
            op::LOOP => {
                let head = self.schedule(op, 0);
                self.define_label(label(), head)?;
                self.code.b.br(head, &operands);
            }
            op::IF | op::BR_IF => {
                let target = if source.opcode(op) == op::IF { self.schedule(op, 0) } else { self.label(label())? };
                let condition = self.code.truth(operands[0]);
                self.code.branch_if(condition, target);
            }
            op::BR => _ = self.code.b.br(self.label(label())?, &operands),
            op::BR_TABLE => {
                let labels = source.ints_attr(ctx, op, key::LABELS);
                let mut cases = (0..)
                    .zip(labels)
                    .map(|(case, &label)| Ok((case, self.label(label)?)))
                    .collect::<Lifted<Vec<_>>>()?;
                let Some((_, default)) = cases.pop() else { return fail(source.span(op), "this needs a label") };
                self.code.b.switch(operands[0], default, &cases);
            }
            op::RETURN => _ = self.code.b.ret(&operands),
            op::UNREACHABLE => {
                self.code.b.op(llvm::TRAP, &[], &[], &[]);
                self.code.b.unreachable();
            }
            _ => {
                let results = self.straight(op, &operands)?;
                source.results(op).zip(results).for_each(|(result, value)| self.values[result] = Some(value));
            }
        }
        Ok(())
    }

    /// The results of an op that control passes through.
    fn straight(&mut self, op: Op, operands: &[Value]) -> Lifted<Values> {
        let (source, code) = (self.source, &mut self.code);
        let (ctx, module) = (code.b.ctx, code.module);
        let call = match source.opcode(op) {
            op::CALL => {
                let (_, callee) = module.items.named(source, op, key::CALLEE, op::FUNC)?;
                code.b.call(module.symbol(callee), callee.function_type(ctx), operands)
            }
            op::CALL_INDIRECT => {
                let (&index, args) = operands.split_last().expect("an indirect call has an index");
                let ty = ctx.function_type(&code.b.types(args), &source.types(source.results(op)));
                let (_, table) = module.items.named(source, op, key::TABLE, op::TABLE)?;
                let callee = code.callee(table, index, module.type_number(ty, source.attr(op, key::SIGNATURE)));
                code.b.call_indirect(callee, ty, args)
            }
            _ => {
                return match code.stateful(source, op, operands)? {
                    Some(results) => Ok(results),
                    None => Ok([code.pure(source, op, operands)?].into_iter().collect()),
                };
            }
        };
        Ok(code.b.results(call).collect())
    }
}
