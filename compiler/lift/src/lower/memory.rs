//! Memory, globals, tables and segments.

use super::function::Code;
use crate::instructions::service;
use crate::ssa::global_type;
use crate::{Lifted, fail};
use terrace_dialects::{Build, Inspect, arith, key, llvm, wasmssa as op};
use terrace_ir::{Attr, Body, Context, Op, Opcode, Symbol, Target, Type, Value, Values};

/// The static that holds where linear memory starts.
pub const MEMORY_START: &str = "wasm_memory";
/// A copy or fill of a constant length up to this becomes loads and stores.
const LONGEST_INLINE: i128 = 128;
const ACCESS: [(Symbol, Attr); 2] = [(key::VOLATILE, Attr::UNIT), (key::ALIGNMENT, Attr::small(1))];

/// Where linear memory starts, if that is fixed. An x86 instruction has room for this address beside its index, which
/// frees a register; only a static Linux executable can count on having the place to itself.
pub fn fixed_start(ctx: &Context) -> Option<i64> {
    (ctx.target == Target::X86_64Linux).then_some(1 << 30)
}

impl Code<'_, '_> {
    fn address(&mut self, index: Value, offset: u32) -> Value {
        let ctx = self.b.ctx;
        let index = self.b.cast(arith::EXTUI, index, Type::I64);
        if let Some(start) = fixed_start(ctx) {
            let pointer = self.b.cast(llvm::INTTOPTR, index, Type::PTR);
            return self.b.offset(pointer, start + i64::from(offset));
        }
        let start = self.memory.unwrap_or_else(|| {
            self.at_entry(|b| {
                let holder = b.address_of(ctx.symbol(MEMORY_START));
                b.load(Type::PTR, holder)
            })
        });
        self.memory = Some(start);
        let pointer = self.b.index(start, Type::I8, index);
        self.b.offset(pointer, offset.into())
    }

    /// The results of `op`, if it is one of these.
    pub fn stateful(&mut self, source: &Body, op: Op, operands: &[Value]) -> Lifted<Option<Values>> {
        let (ctx, opcode) = (self.b.ctx, source.opcode(op));
        let narrow = match opcode {
            op::LOAD8_U | op::LOAD8_S | op::STORE8 => Some(Type::I8),
            op::LOAD16_U | op::LOAD16_S | op::STORE16 => Some(Type::I16),
            _ => None,
        };
        let offset = || source.int_attr(ctx, op, key::OFFSET).unwrap_or(0) as u32;
        let result = match opcode {
            op::LOAD | op::LOAD8_U | op::LOAD8_S | op::LOAD16_U | op::LOAD16_S => {
                let (ty, address) = (source.ty(source.result(op)), self.address(operands[0], offset()));
                let value = self.b.value(llvm::LOAD, &[address], narrow.unwrap_or(ty), &ACCESS);
                let is_signed = matches!(opcode, op::LOAD8_S | op::LOAD16_S);
                Some(self.b.cast(if is_signed { arith::EXTSI } else { arith::EXTUI }, value, ty))
            }
            op::STORE | op::STORE8 | op::STORE16 => {
                let value = narrow.map_or(operands[1], |ty| self.b.cast(arith::TRUNCI, operands[1], ty));
                let address = self.address(operands[0], offset());
                self.b.op(llvm::STORE, &[value, address], &[], &ACCESS);
                None
            }
            op::GLOBAL_GET | op::GLOBAL_SET => {
                let (_, global) = self.module.items.named(source, op, key::GLOBAL_NAME, op::GLOBAL)?;
                self.global(global, operands.first().copied())?
            }
            op::REF_FUNC => Some(self.reference(self.module.items.named(source, op, key::GLOBAL_NAME, op::FUNC)?.1)),
            _ if let Some(service) = service(opcode) => {
                let referents = source.attr(op, key::REFERENTS).and_then(|list| ctx.as_array(list)).unwrap_or_default();
                let referents: Vec<_> = referents.iter().map(|&referent| ctx.as_symbol(referent)).collect();
                if *self.b.types(operands) != *service.params || *source.types(source.results(op)) != *service.results {
                    return fail(self.b.span, "this instruction has other types");
                }
                return self.service(opcode, &referents, operands).map(Some);
            }
            _ => return Ok(None),
        };
        Ok(Some(result.into_iter().collect()))
    }

    /// Stores `value`, or with none, gives the global's.
    fn global(&mut self, global: &Body, value: Option<Value>) -> Lifted<Option<Value>> {
        let ty = global_type(self.b.ctx, global);
        if value.is_some_and(|value| self.b.ty(value) != ty || global.flag(global.root(), key::CONSTANT)) {
            return fail(self.b.span, "this global is constant, or has another type");
        }
        if global.flag(global.root(), key::CONSTANT) {
            return self.initial_value(global).map(Some);
        }
        let address = self.b.address_of(self.module.symbol(global));
        let Some(value) = value else { return Ok(Some(self.b.load(ty, address))) };
        self.b.store(value, address);
        Ok(None)
    }

    pub fn initial_value(&mut self, global: &Body) -> Lifted<Value> {
        let (ctx, root) = (self.b.ctx, global.root());
        Ok(match global.attr(root, key::VALUE).and_then(|value| Some((ctx.attr_type(value)?, value))) {
            Some((ty, value)) => self.b.constant_of(ty, value),
            None => self.reference(self.module.items.named(global, root, key::VALUE, op::FUNC)?.1),
        })
    }

    pub fn service(&mut self, opcode: Opcode, referents: &[Option<Symbol>], operands: &[Value]) -> Lifted<Values> {
        if matches!(opcode, op::MEMORY_COPY | op::MEMORY_FILL) && self.short_transfer(opcode, operands).is_some() {
            return Ok(Values::new());
        }
        let (service, mut args) = (service(opcode).expect("the op is a service"), Values::new());
        for (index, &kind) in service.referents.iter().enumerate() {
            let (_, item) = self.module.items.get(referents.get(index).copied().flatten(), kind, self.b.span)?;
            args.push(self.b.address_of(self.module.symbol(item)));
        }
        args.extend(operands);
        let name = self.b.ctx.def(opcode).name.replace("wasmssa.", "_terrace_wasm_");
        Ok(self.call_out(&name, &args, service.results))
    }

    /// One that leaves memory faults, and nobody sees what it wrote before that, since a trap ends the program.
    fn short_transfer(&mut self, opcode: Opcode, operands: &[Value]) -> Option<Op> {
        self.b.constant_int(self.b.ctx, operands[2]).filter(|length| (1..=LONGEST_INLINE).contains(length))?;
        let (opcode, source) = match opcode {
            op::MEMORY_COPY => (llvm::MEMMOVE, self.address(operands[1], 0)),
            _ => (llvm::MEMSET, self.b.int(Type::I8, self.b.constant_int(self.b.ctx, operands[1])?)),
        };
        let target = self.address(operands[0], 0);
        Some(self.b.transfer(opcode, target, source, operands[2]))
    }
}
