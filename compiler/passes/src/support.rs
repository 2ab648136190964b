//! What a pass adds to a module while it edits one function: declarations, helper functions and strings.

use crate::link::call_adapted;
use crate::{Outcome, each_function};
use rustc_hash::FxHashMap;
use terrace_dialects::{Build, Function, Global, Inspect, Linkage, key};
use terrace_ir::*;
use terrace_source::{SourceMap, Span};

#[derive(Default)]
pub struct Support {
    /// Every name in the module, and its type if it is a function.
    known: FxHashMap<Symbol, Option<Type>>,
    strings: FxHashMap<Vec<u8>, Symbol>,
    added: Vec<Body>,
}

impl Support {
    /// Edits each function of `module`, then appends what they asked for.
    pub fn edit<'c>(
        ctx: &'c Context,
        module: &mut Module,
        mut edit: impl FnMut(&mut Builder<'c>, &mut Support) -> Outcome,
    ) -> Outcome {
        let mut support = Support::of(ctx, module);
        each_function(ctx, module, |b| edit(b, &mut support))?;
        support.finish(module);
        Ok(())
    }

    /// For a pass that goes through `module` in its own way, and then calls [`Support::finish`].
    pub fn of(ctx: &Context, module: &Module) -> Support {
        let entry = |body: &Body| Some((body.name(ctx)?, body.is_function().then(|| body.function_type(ctx))));
        Support { known: module.items.iter().filter_map(entry).collect(), ..Support::default() }
    }

    pub fn finish(mut self, module: &mut Module) {
        module.items.append(&mut self.added);
    }

    /// The text of a run-time error at the builder's source location.
    pub fn message(&mut self, b: &mut Builder, sources: &SourceMap, problem: &str) -> Value {
        self.string(b, format!("{}: error: {problem}", sources.file_and_line(b.span)).as_bytes())
    }

    pub fn fail_if(&mut self, b: &mut Builder, sources: &SourceMap, failed: Value, problem: &str) {
        b.trap_if(failed, |b| {
            let text = self.message(b, sources, problem);
            self.call(b, "_terrace_fail", &[text], &[], &[key::NO_RETURN]);
        });
    }

    fn function_type(&self, b: &Builder, args: &[Value], results: &[Type]) -> Type {
        let params = b.types(args);
        if b.opcode(b.root()) == terrace_dialects::llvm::FUNC {
            b.ctx.llvm_function_type(&params, results, false)
        } else {
            b.ctx.function_type(&params, results)
        }
    }

    /// Calls a function of the runtime, which has the attributes `flags`. The program may have declared it otherwise.
    pub fn call(&mut self, b: &mut Builder, name: &str, args: &[Value], results: &[Type], flags: &[Symbol]) -> Values {
        let (name, wanted) = (b.ctx.symbol(name), self.function_type(b, args, results));
        let declared = *self.known.entry(name).or_insert_with(|| {
            self.added.push(
                flags
                    .iter()
                    .fold(Function::new(b.ctx, name, wanted, Span::NONE), |function, &flag| function.flag(flag))
                    .declare(),
            );
            Some(wanted)
        });
        let (call, values) = match declared {
            Some(ty) => call_adapted(b, name, ty, args, results),
            // The program has data of that name. Calling it is what a linker would make of this.
            None => {
                let address = b.address_of(name);
                let call = b.call_indirect(address, wanted, args);
                (call, b.results(call).collect())
            }
        };
        flags.iter().for_each(|&flag| b.set_attr(call, flag, Attr::UNIT));
        values
    }

    /// Calls C's `printf`.
    pub fn printf(&mut self, b: &mut Builder, format: &str, value: Value) {
        let (name, ty) = (b.ctx.symbol("printf"), b.ctx.llvm_function_type(&[Type::PTR], &[Type::I32], true));
        if !self.known.contains_key(&name) {
            self.define(b.ctx, Function::new(b.ctx, name, ty, Span::NONE).declare());
        }
        let format = self.string(b, format.as_bytes());
        b.call(name, ty, &[format, value]);
    }

    /// Calls a private, pure function, which `define` builds from its parameters the first time.
    pub fn call_helper(
        &mut self,
        b: &mut Builder,
        name: &str,
        args: &[Value],
        define: impl FnOnce(&mut Builder, &[Value]),
    ) -> Value {
        let (symbol, result) = (b.ctx.symbol(name), b.ty(args[0]));
        if !self.known.contains_key(&symbol) {
            let ty = self.function_type(b, args, &[result]);
            let mut helper = Function::new(b.ctx, symbol, ty, b.span).define(Linkage::Private);
            let params = Values::from(helper.args(helper.block()));
            define(&mut helper, &params);
            self.define(b.ctx, helper.finish());
        }
        self.call(b, name, args, &[result], &[key::PURE])[0]
    }

    /// Adds a function, whose name nothing else has.
    pub fn define(&mut self, ctx: &Context, function: Body) {
        self.known.extend(function.name(ctx).map(|name| (name, Some(function.function_type(ctx)))));
        self.added.push(function);
    }

    /// The address of `text`, ended by a zero byte.
    pub fn string(&mut self, b: &mut Builder, text: &[u8]) -> Value {
        let (ctx, first) = (b.ctx, self.known.len());
        let name = *self.strings.entry(text.to_vec()).or_insert_with(|| {
            let name = (first..)
                .map(|number| ctx.symbol(&format!("text.{number}")))
                .find(|name| !self.known.contains_key(name));
            let name = name.expect("some number is free");
            self.known.insert(name, None);
            self.added.push(Global::constant(name, [text, &[0]].concat(), 1).define(ctx, Type::I8, b.span));
            name
        });
        b.address_of(name)
    }
}
