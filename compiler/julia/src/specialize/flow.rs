//! One function: its blocks in order, the merging of paths, and the ownership of arrays.

use super::pattern::Bindings;
use super::types::{TAG, Type, Typed};
use super::{Code, Key, Program};
use crate::Checked;
use rustc_hash::FxHashMap;
use terrace_dialects::{Build, Function, Inspect, IntPredicate, Linkage, jl, key};
use terrace_ir::{self as ir, Block, Body, Builder, Cfg, Op, SecondaryMap, Value, Values};
use terrace_source::{Diagnostic, Span};

/// A block that has yet to jump, and the values that it takes along.
pub struct Arrival {
    block: Block,
    span: Span,
    values: Vec<Typed>,
}

pub struct Emitter<'p, 'c> {
    pub program: &'p mut Program<'c>,
    pub b: Builder<'c>,
    pub code: Code,
    pub site: Option<Span>,
    pub bindings: Bindings,
    /// The slots that own arrays.
    pub owners: Vec<Value>,
}

/// The state of one pass over the source's blocks.
#[derive(Default)]
struct Walk {
    values: SecondaryMap<Value, Typed>,
    arrivals: FxHashMap<Block, Vec<Arrival>>,
    /// Where each loop starts, and the types of its arguments.
    loops: FxHashMap<Block, (Block, Vec<Type>)>,
    returns: Vec<Arrival>,
    /// Whether a loop's types have grown, so that the pass must be repeated.
    has_grown: bool,
}

impl<'p, 'c> Emitter<'p, 'c> {
    pub fn function(program: &'p mut Program<'c>, number: usize, key: &Key, source: &Body) -> Checked<Body> {
        let (ctx, cfg, method) = (program.ctx, Cfg::of_function(source), program.methods.method(key.code)?);
        let parameters: Vec<ir::Type> = key.arguments.iter().flat_map(|ty| ty.machine(ctx)).collect();
        let (symbol, span) = (program.instances[number].symbol, key.site.unwrap_or(source.span(source.root())));
        let bindings = method
            .bind(&key.arguments)
            .ok_or_else(|| Diagnostic::error(span, "this function is given the wrong arguments"))?;
        loop {
            let linkage = if number == 0 { Linkage::Public } else { Linkage::Private };
            let b = Function::new(ctx, symbol, ctx.function_type(&parameters, &[]), span).define(linkage);
            let mut emitter =
                Emitter { program, b, code: key.code, site: key.site, bindings: bindings.clone(), owners: Vec::new() };
            let (mut walk, mut arguments) =
                (Walk::default(), Typed::split(ctx, &key.arguments, emitter.b.args(emitter.b.block())));
            if let (fixed, true) = method.arity() {
                let rest = Typed::compound(Type::Tuple, &arguments.split_off(fixed));
                arguments.push(rest);
            }
            let mut outcome = emitter.block(source, cfg.order[0], arguments, number, &mut walk);
            for &block in &cfg.order[1..] {
                let Some(arrivals) = walk.arrivals.remove(&block).filter(|_| outcome.is_ok()) else { continue };
                let starts_loop = cfg.preds(block).iter().any(|&(from, _)| cfg.number(from) >= cfg.number(block));
                outcome = emitter
                    .enter(block, arrivals, starts_loop, number, &mut walk)
                    .and_then(|arguments| emitter.block(source, block, arguments, number, &mut walk));
            }
            if !walk.has_grown || emitter.program.is_fatal {
                return outcome.and_then(|()| emitter.finish(walk.returns, number, &parameters));
            }
        }
    }

    fn enter(
        &mut self,
        block: Block,
        arrivals: Vec<Arrival>,
        starts_loop: bool,
        number: usize,
        walk: &mut Walk,
    ) -> Checked<Vec<Typed>> {
        if !starts_loop {
            return self.merge(arrivals, None);
        }
        let assumed = self.program.instances[number].loop_types.get(&block).cloned().unwrap_or_default();
        let arguments = self.merge(arrivals, Some(assumed))?;
        walk.loops.insert(block, (self.b.block(), arguments.iter().map(|argument| argument.ty.clone()).collect()));
        Ok(arguments)
    }

    fn block(&mut self, source: &Body, block: Block, arguments: Vec<Typed>, number: usize, walk: &mut Walk) -> Checked {
        let define = |this: &mut Self, walk: &mut Walk, value: Value, typed: Typed| {
            if let (Some(&name), Some(&part)) = (source.names.get(&value), typed.parts.first()) {
                this.b.names.entry(part).or_insert(name);
            }
            walk.values[value] = typed;
        };
        source.args(block).iter().zip(arguments).for_each(|(&value, typed)| define(self, walk, value, typed));
        for op in source.ops(block) {
            self.b.span = self.site.unwrap_or(source.span(op));
            let operands: Vec<Typed> =
                source.own_operands(op).iter().map(|&value| walk.values[value].clone()).collect();
            if let Some(at) = operands
                .iter()
                .position(|operand| operand.ty == Type::Undefined)
                .filter(|_| source.opcode(op) != jl::CLOSURE)
            {
                let name = source
                    .names
                    .get(&source.operand(op, at))
                    .map_or("a variable here".to_owned(), |&name| format!("'{}'", self.b.ctx.name(name)));
                return self.error(format!("{name} is used before it is assigned"));
            }
            let result = match source.opcode(op) {
                jl::BR => return self.follow(source, op, 0, number, walk),
                jl::COND_BR => return self.fork(source, op, &operands, number, walk),
                jl::RETURN => {
                    walk.returns.push(self.arrival(operands));
                    return Ok(());
                }
                _ => self.operation(source, op, operands)?,
            };
            if result.ty == Type::Never {
                self.end_unreachably();
                break;
            }
            source.results(op).for_each(|value| define(self, walk, value, result.clone()));
        }
        Ok(())
    }

    pub fn end_unreachably(&mut self) {
        if !self.b.is_terminated() {
            self.b.unreachable();
        }
    }

    /// A condition that types have decided leaves the other side uncompiled.
    fn fork(&mut self, source: &Body, op: Op, condition: &[Typed], number: usize, walk: &mut Walk) -> Checked {
        let condition = self.call("_condition", true, condition)?.parts[0];
        if let Some(known) = self.b.constant_int(self.b.ctx, condition) {
            return self.follow(source, op, usize::from(known == 0), number, walk);
        }
        let sides = [(); 2].map(|()| self.b.new_block(&[]));
        self.b.cond_br(condition, sides[0], sides[1]);
        sides.into_iter().enumerate().try_for_each(|(edge, side)| {
            self.b.switch_to(side);
            self.follow(source, op, edge, number, walk)
        })
    }

    fn follow(&mut self, source: &Body, op: Op, edge: usize, number: usize, walk: &mut Walk) -> Checked {
        let edge = source.edges(op)[edge];
        let values: Vec<Typed> = source.edge_args(op, edge).iter().map(|&value| walk.values[value].clone()).collect();
        let Some((start, types)) = walk.loops.get(&edge.target) else {
            walk.arrivals.entry(edge.target).or_default().push(self.arrival(values));
            return Ok(());
        };
        let known = self.program.instances[number].loop_types.entry(edge.target).or_default();
        let mut joined = known.clone();
        widen(&mut joined, types.iter());
        widen(&mut joined, values.iter().map(|value| &value.ty));
        known.clone_from(&joined);
        if joined.iter().zip(types).all(|(joined, ty)| ty.join(joined) == *ty) {
            self.jump(*start, &values, types);
        } else {
            walk.has_grown = true;
        }
        joined.iter().try_for_each(|ty| self.program.check_size(ty, self.b.span))
    }

    pub fn arrival(&self, values: Vec<Typed>) -> Arrival {
        Arrival { block: self.b.block(), span: self.b.span, values }
    }

    fn jump(&mut self, target: Block, values: &[Typed], types: &[Type]) {
        let parts: Values = values.iter().zip(types).flat_map(|(value, ty)| self.widened(value, ty)).collect();
        self.b.br(target, &parts);
    }

    /// Goes on where the paths meet, of which there is at least one. With `assumed` types, that is a new block.
    pub fn merge(&mut self, mut arrivals: Vec<Arrival>, assumed: Option<Vec<Type>>) -> Checked<Vec<Typed>> {
        let ctx = self.b.ctx;
        if let (None, [only]) = (&assumed, arrivals.as_mut_slice()) {
            self.b.switch_to(only.block);
            return Ok(std::mem::take(&mut only.values));
        }
        let mut types = assumed.unwrap_or_default();
        arrivals.iter().for_each(|arrival| widen(&mut types, arrival.values.iter().map(|value| &value.ty)));
        types.iter().try_for_each(|ty| self.program.check_size(ty, self.b.span))?;
        let parts = self.meet(arrivals, &types);
        self.retain(&parts);
        self.own(&parts);
        Ok(Typed::split(ctx, &types, &parts))
    }

    /// Jumps from each arrival to a new block, and gives its arguments.
    fn meet(&mut self, arrivals: Vec<Arrival>, types: &[Type]) -> Values {
        let ctx = self.b.ctx;
        let join = self.b.new_block(&types.iter().flat_map(|ty| ty.machine(ctx)).collect::<Vec<_>>());
        for Arrival { block, span, values } in arrivals {
            self.b.switch_to(block);
            self.b.span = span;
            self.jump(join, &values, types);
        }
        self.b.switch_to(join);
        self.b.args(join).into()
    }

    /// The machine values of `value` as a `ty`, which has all of its alternatives.
    pub fn widened(&mut self, value: &Typed, ty: &Type) -> Values {
        if value.ty == *ty {
            return value.parts.clone();
        }
        let given = if matches!(value.ty, Type::Union(_)) { value.members(self.b.ctx) } else { vec![value.clone()] };
        let mut tags = given
            .iter()
            .map(|member| ty.members().iter().position(|known| *known == member.ty).expect("it has them") as u32);
        let mut parts = Values::from([self.b.int(TAG, tags.next().expect("there is one"))]);
        for (old, new) in (1..).zip(tags) {
            let (is_it, new) = (self.b.cmpi_imm(IntPredicate::Eq, value.parts[0], old), self.b.int(TAG, new));
            parts[0] = self.b.select(is_it, new, parts[0]);
        }
        for member in ty.members() {
            parts.extend(
                given.iter().find(|given| given.ty == *member).cloned().unwrap_or_else(|| self.zeroed(member)).parts,
            );
        }
        parts
    }

    pub fn zeroed(&mut self, ty: &Type) -> Typed {
        Typed { ty: ty.clone(), parts: ty.machine(self.b.ctx).into_iter().map(|ty| self.b.zero(ty)).collect() }
    }

    fn arrays(&self, parts: &[Value]) -> Values {
        parts.iter().copied().filter(|&part| self.b.ty(part) == ir::Type::PTR).collect()
    }

    /// Adds a reference to each array among `parts`.
    pub fn retain(&mut self, parts: &[Value]) {
        self.arrays(parts).into_iter().for_each(|array| _ = self.runtime("retain", &[array], &[]));
    }

    /// Hands a reference to each array among `parts` to a new slot.
    pub fn own(&mut self, parts: &[Value]) {
        for array in self.arrays(parts) {
            let slot = self.b.alloca(ir::Type::PTR, 0);
            self.b.detour(|b| {
                b.after(b.defining_op(slot).expect("an alloca made it"));
                let null = b.zero(ir::Type::PTR);
                b.store(null, slot);
            });
            self.owners.push(slot);
            self.replace_owned(slot, array);
        }
    }

    pub fn replace_owned(&mut self, slot: Value, array: Value) {
        let old = self.b.load(ir::Type::PTR, slot);
        self.b.store(array, slot);
        self.runtime("release", &[old], &[]);
    }

    /// The caller gets a reference to each array in the result.
    fn finish(mut self, returns: Vec<Arrival>, number: usize, parameters: &[ir::Type]) -> Checked<Body> {
        let (ctx, instance) = (self.b.ctx, &mut self.program.instances[number]);
        let result = returns.iter().fold(instance.result.clone(), |ty, arrival| ty.join(&arrival.values[0].ty));
        self.program.is_stale |= instance.was_assumed && result != instance.result;
        instance.result = result.clone();
        self.program.check_size(&result, self.b.span)?;
        if !returns.is_empty() {
            let parts = self.meet(returns, std::slice::from_ref(&result));
            self.retain(&parts);
            // The end of the program frees everything.
            for slot in if number == 0 { Vec::new() } else { self.owners.clone() } {
                let array = self.b.load(ir::Type::PTR, slot);
                self.runtime("release", &[array], &[]);
            }
            self.b.ret(&parts);
        }
        let root = self.b.root();
        self.b.set_attr(root, key::FUNCTION_TYPE, ctx.type_attr(ctx.function_type(parameters, &result.machine(ctx))));
        Ok(self.b.finish())
    }

    pub fn runtime(&mut self, name: &str, arguments: &[Value], results: &[ir::Type]) -> Values {
        self.program.support.call(&mut self.b, &format!("_terrace_julia_{name}"), arguments, results, &[])
    }

    /// A run-time check, which is left out unless checks are on.
    pub fn check(&mut self, problem: &str, has_failed: impl FnOnce(&mut Builder) -> Value) {
        if self.program.checks {
            let failed = has_failed(&mut self.b);
            self.program.support.fail_if(&mut self.b, self.program.sources, failed, problem);
        }
    }

    /// Ends the program here, at run time.
    pub fn fail(&mut self, problem: &str) -> Typed {
        if !self.b.is_terminated() {
            let text = self.program.support.message(&mut self.b, self.program.sources, problem);
            self.program.support.call(&mut self.b, "_terrace_fail", &[text], &[], &[key::NO_RETURN]);
        }
        Typed::known(Type::Never)
    }

    pub fn error<T>(&self, message: impl Into<String>) -> Checked<T> {
        Err(Diagnostic::error(self.b.span, message))
    }

    pub fn unsupported<T>(&mut self, what: impl std::fmt::Display) -> Checked<T> {
        self.program.fatal(crate::unsupported(self.b.span, what))
    }
}

/// Joins each of `types` with its counterpart. An empty list stands for one that has had no values yet.
fn widen<'a>(types: &mut Vec<Type>, others: impl ExactSizeIterator<Item = &'a Type>) {
    types.resize(others.len(), Type::Never);
    types.iter_mut().zip(others).for_each(|(ty, other)| *ty = ty.join(other));
}
