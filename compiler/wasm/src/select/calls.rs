//! Calls of the program's functions and of the runtime's.

use super::{Selector, wasm_types};
use crate::RUNTIME_PREFIX;
use terrace_dialects::{Inspect, key, wasmssa};
use terrace_ir::{Context, Op, Symbol, Type, Value, Values};

pub fn helper_name(ctx: &Context, name: &str) -> Symbol {
    ctx.symbol(&format!("{RUNTIME_PREFIX}{name}"))
}

impl Selector<'_> {
    pub(super) fn call(&mut self, op: Op) {
        let (ctx, source) = (self.ctx, self.source);
        let callee = source.callee(ctx, op).map(|name| self.items[&name]);
        let (owner, owner_op) = callee.map_or((source, op), |callee| (callee, callee.root()));
        let mut args = Values::new();
        for (index, &arg) in source.call_args(op).iter().enumerate() {
            match owner.param_attr(ctx, owner_op, index, key::BYVAL).and_then(|attr| ctx.as_type(attr)) {
                Some(ty) => args.push(self.copy_to_frame(arg, ty)),
                None => args.extend(self.parts(&[arg])),
            }
        }
        let results = wasm_types(ctx, &source.types(source.results(op)));
        let call = match source.attr(op, key::CALLEE) {
            Some(name) => self.b.op(wasmssa::CALL, &args, &results, &[(key::CALLEE, name)]),
            None => {
                args.extend(self.inputs::<1>(op));
                self.b.op(wasmssa::CALL_INDIRECT, &args, &results, &[])
            }
        };
        self.frame.has_calls = true;
        self.bind(source.results(op), self.b.results(call));
    }

    /// A struct is passed as the address of the caller's copy.
    fn copy_to_frame(&mut self, original: Value, ty: Type) -> Value {
        let size = self.ctx.size_of(ty);
        let (base, offset) = self.frame.reserve(size, 16);
        let args = [self.apply_int(wasmssa::ADD, base, offset), self.value(original), self.int(Type::I32, size)];
        let call = self.helper("memmove", &args, &[Type::I32]);
        self.b.result(call)
    }

    /// Calls a function of the runtime.
    pub(super) fn helper(&mut self, name: &'static str, args: &[Value], results: &[Type]) -> Op {
        let ctx = self.ctx;
        self.helpers.entry(name).or_insert_with(|| ctx.function_type(&self.b.types(args), results));
        self.frame.has_calls = true;
        self.b.op(wasmssa::CALL, args, results, &[(key::CALLEE, ctx.symbol_attr(helper_name(ctx, name)))])
    }
}
