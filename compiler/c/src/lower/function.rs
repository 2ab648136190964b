//! One function definition: its parameters, its variables, and its returns.

use super::Lowering;
use super::abi::{Abi, Passing};
use super::check::Checks;
use crate::ast::{self, GlobalId, LabelId, LocalId, Unit};
use crate::types::{self, Length};
use rustc_hash::FxHashMap;
use std::rc::Rc;
use terrace_dialects::{Build, Linkage, arith, llvm};
use terrace_ir::{Block, Body, Builder, Cfg, EntitySet, Op, Type, Value, Values};
use terrace_source::Span;

pub struct FunctionLowering<'a, 'm> {
    pub module: &'m mut Lowering<'a>,
    pub unit: &'a Unit,
    pub function: &'a ast::Function,
    pub b: Builder<'a>,
    pub checks: Checks,
    pub break_target: Option<Block>,
    pub continue_target: Option<Block>,
    /// The one block that all computed gotos go through.
    pub dispatch: Option<Block>,
    abi: Rc<Abi>,
    slots: FxHashMap<LocalId, Value>,
    labels: FxHashMap<LabelId, Block>,
    /// Where each variable-length array, and `alloca` as a whole, keeps its list of heap blocks.
    heap_lists: Vec<Value>,
    returns: Vec<Op>,
}

pub fn define<'a>(module: &mut Lowering<'a>, id: GlobalId, function: &'a ast::Function, linkage: Linkage) -> Body {
    let mut lowering = FunctionLowering {
        b: module.header(id).define(linkage),
        abi: module.abi(id),
        unit: module.unit,
        module,
        function,
        checks: Checks::default(),
        break_target: None,
        continue_target: None,
        dispatch: None,
        slots: FxHashMap::default(),
        labels: FxHashMap::default(),
        heap_lists: Vec::new(),
        returns: Vec::new(),
    };
    lowering.receive_parameters();
    lowering.statement(function.body);
    if !lowering.b.is_terminated() {
        let end = lowering.unit.stmts[function.body].span.end;
        lowering.b.span = Span::new(end - 1, end);
        lowering.return_value(None);
    }
    lowering.finish()
}

impl FunctionLowering<'_, '_> {
    fn receive_parameters(&mut self) {
        let (abi, arguments) = (self.abi.clone(), Values::from(self.b.args(self.b.block())));
        let mut rest = &arguments[usize::from(matches!(abi.result, Passing::Pointer(_)))..];
        for ((&local, passing), &passed) in
            self.function.parameters.iter().zip(&abi.parameters).zip(&abi.signature.parameters)
        {
            let (own, ty) =
                (rest.split_off(..passing.types().len()).expect("the type has them"), self.unit.locals[local].ty);
            self.b.span = self.unit.locals[local].span;
            let value = self.assemble(passing, own, passed);
            let value = self.adapt(value, passed, ty.unqualified());
            if self.unit.types.is_scalar(ty) {
                let place = self.local_place(local);
                self.store(place, value);
            } else {
                self.slots.insert(local, value);
            }
        }
    }

    /// Without a value, a function that should have one returns zero.
    pub fn return_value(&mut self, value: Option<(Value, types::Type)>) {
        let (abi, mut results) = (self.abi.clone(), Values::new());
        let value = value.map(|(value, ty)| self.adapt(value, ty, abi.signature.result));
        match (&abi.result, value) {
            (Passing::Pointer(_), Some(value)) => {
                self.copy(self.b.args(self.b.top_blocks()[0])[0], value, abi.signature.result)
            }
            (Passing::Pointer(_), None) => {}
            (passing, Some(value)) => self.disassemble(passing, value, abi.signature.result, &mut results),
            (passing, None) => results.extend(passing.types().into_iter().map(|ty| self.b.zero(ty))),
        }
        // A variadic function is an `llvm.func`, which returns several values as one struct.
        if abi.signature.variadic && results.len() > 1 {
            let empty = self.b.zero(self.b.ctx.signature(abi.ty).1[0]);
            let whole = results
                .drain(..)
                .enumerate()
                .fold(empty, |whole, (index, piece)| self.b.insert_value(whole, piece, index));
            results.push(whole);
        }
        self.returns.push(self.b.ret(&results));
    }

    fn finish(mut self) -> Body {
        self.emit_dispatch();
        self.emit_failures();
        for op in std::mem::take(&mut self.returns) {
            self.b.before(op);
            for list in self.heap_lists.clone() {
                self.call_runtime("_terrace_free_blocks", &[list], &[]);
            }
        }
        let region = self.b.regions(self.b.root())[0];
        let mut reached = EntitySet::new();
        reached.extend(Cfg::reverse_postorder(&self.b, region));
        let blocks: Vec<Block> =
            self.b.blocks(region).iter().copied().filter(|&block| reached.contains(block)).collect();
        self.b.set_blocks(region, &blocks);
        self.b.finish()
    }

    /// A label's address is its number, so `goto *address` is a switch.
    fn emit_dispatch(&mut self) {
        let Some(dispatch) = self.dispatch else { return };
        let cases: Vec<_> =
            (1..).zip(self.function.addressed_labels.iter().map(|&label| self.label_block(label))).collect();
        let nowhere = self.b.new_block(&[]);
        self.b.switch_to(dispatch);
        self.b.switch(self.b.args(dispatch)[0], nowhere, &cases);
        self.b.switch_to(nowhere);
        self.trap();
    }

    pub fn trap(&mut self) {
        self.b.op(llvm::TRAP, &[], &[], &[]);
        self.b.unreachable();
    }

    pub fn label_block(&mut self, label: LabelId) -> Block {
        *self.labels.entry(label).or_insert_with(|| self.b.new_block(&[]))
    }

    /// A variable's memory; for a variable-length array, memory that holds its address.
    pub fn slot(&mut self, local: LocalId) -> Value {
        *self.slots.entry(local).or_insert_with(|| {
            let (ast::Local { ty, align, span, .. }, types) = (&self.unit.locals[local], &self.unit.types);
            let outer_span = std::mem::replace(&mut self.b.span, *span);
            let memory = if types.is_variable(*ty) { Type::PTR } else { self.module.memory_type(*ty) };
            let slot = self.b.alloca(memory, types.align(*ty).max(*align));
            self.b.span = outer_span;
            slot
        })
    }

    /// Memory for one `ty`, rounded up to whole words so that the ABI's pieces fit in it.
    pub fn temporary(&mut self, ty: types::Type) -> Value {
        let types = &self.unit.types;
        self.b.alloca(self.b.ctx.array_type(types.size(ty).next_multiple_of(8), Type::I8), types.align(ty).max(8))
    }

    /// An empty list of heap blocks, which every return frees.
    pub fn new_heap_list(&mut self) -> Value {
        let list = self.b.alloca(Type::PTR, 0);
        self.b.detour(|b| {
            b.after(b.defining_op(list).expect("an alloca made it"));
            let null = b.zero(Type::PTR);
            b.store(null, list);
        });
        self.heap_lists.push(list);
        list
    }

    pub fn heap_block(&mut self, list: Value, size: Value) -> Value {
        let call = self.call_runtime("_terrace_push_block", &[list, size], &[Type::PTR]);
        self.b.result(call)
    }

    pub fn call_runtime(&mut self, name: &'static str, arguments: &[Value], results: &[Type]) -> Op {
        let (symbol, ty) = self.module.runtime(name, &self.b.types(arguments), results);
        self.b.call(symbol, ty, arguments)
    }

    pub fn size_of(&mut self, ty: types::Type) -> Value {
        let (element, length) = match self.unit.types.array(ty).filter(|_| self.unit.types.is_variable(ty)) {
            Some((element, Length::Fixed(length))) => (element, self.b.size(length as i64)),
            Some((element, Length::Variable(local))) => {
                let slot = self.slot(local);
                (element, self.b.load(self.b.ctx.intptr(), slot))
            }
            _ => return self.b.size(self.unit.types.size(ty) as i64),
        };
        let stride = self.size_of(element);
        self.b.binary(arith::MULI, length, stride)
    }
}
