//! From `wasmstack` to `wasmssa`: the operand stack becomes values, and depths become labels. Locals stay locals, but
//! one is not read where its value is already known.
//!
//! ```text
//! wasmstack.local_get 0          %0 = wasmssa.local_get 0 : i32
//! wasmstack.if                   wasmssa.block {
//! wasmstack.call @f                wasmssa.if %0 {
//! wasmstack.end                      wasmssa.call @f() : () -> ()
//!                                    wasmssa.br 1
//!                                  }
//!                                  wasmssa.br 1
//!                                } label 1
//! ```
//!
//! The input may have been written by hand, so the types on its stack are checked again.

use crate::instructions::{Numeric, implied_result, service, type_of};
use crate::{Items, Lifted, each, fail, take_code};
use terrace_dialects::wasmstack::{self as stack, Shape};
use terrace_dialects::{Inspect, key, wasmssa as ssa};
use terrace_ir::print::{op_name, type_text};
use terrace_ir::{Attr, Block, Body, Builder, Context, Module, Op, Opcode, Symbol, Type, Value, Values};

/// An open `block`, `loop` or `if`.
struct Frame<'c> {
    /// Where a branch to it goes, and what it passes.
    target: (i64, &'c [Type]),
    /// The same for its end.
    end: (i64, &'c [Type]),
    /// The `wasmssa.block`, and the region of it that the end leads to. With none, the end is that of the op.
    op: Op,
    next: Option<Block>,
    /// For an `if` before its `else`: where that goes, and its parameters.
    otherwise: Option<(Block, Values)>,
    height: usize,
}

struct Converter<'a, 'c> {
    items: &'a Items<'c>,
    source: &'a Body,
    b: Builder<'c>,
    stack: Vec<Value>,
    frames: Vec<Frame<'c>>,
    label_count: i64,
    /// The type of each local, and its value if that was seen in the present epoch. Each label starts a new one.
    locals: Vec<(Type, Option<(u32, Value)>)>,
    epoch: u32,
}

pub fn to_wasmssa(ctx: &Context, mut module: Module) -> Lifted<Module> {
    let has_code: Vec<bool> = module.items.iter().map(|item| !item.top_blocks().is_empty()).collect();
    let (size, code) = (module.op_count(), take_code(ctx, &mut module));
    let items = Items::new(ctx, &module);
    let others = module.items.iter().zip(has_code).filter(|(_, has_code)| !has_code);
    let mut converted = others.map(|(source, _)| item(&items, source)).collect::<Lifted<Vec<_>>>()?;
    converted.extend(each(code, size, |source| item(&items, &source))?);
    Ok(Module { items: converted, ..Module::default() })
}

fn counterpart(opcode: Opcode) -> Opcode {
    Opcode::new(ssa::ID, opcode.index() as u8)
}

fn item(items: &Items, source: &Body) -> Lifted<Body> {
    let (ctx, root) = (items.ctx, source.root());
    if source.opcode(root).dialect() != stack::ID || source.name(ctx).is_none() {
        return fail(source.span(root), format!("'{}' cannot stand at the top level", op_name(ctx, source, root)));
    }
    let mut b = Builder::new(ctx, counterpart(source.opcode(root)), source.span(root), source.attrs(root));
    let Some(&code) = source.top_blocks().first() else { return Ok(b.finish()) };
    let (params, results) = ctx.signature(source.function_type(ctx));
    let entry = b.enter(b.regions(b.root())[0], params);
    let known = b.args(entry).iter().map(|&param| (b.ty(param), Some((0, param))));
    let locals = known.chain(declared_locals(ctx, source).map(|ty| (ty, None))).collect();
    let (stack, frames) = (Vec::new(), Vec::new());
    let mut converter = Converter { items, source, b, stack, frames, label_count: 0, locals, epoch: 0 };
    converter.function(code, results)?;
    Ok(converter.b.finish())
}

/// The types of a function's locals, after its parameters.
pub fn declared_locals(ctx: &Context, function: &Body) -> impl Iterator<Item = Type> {
    let list = function.attr(function.root(), key::LOCALS).and_then(|list| ctx.as_array(list)).unwrap_or_default();
    list.iter().map(|&local| ctx.as_type(local).filter(|&ty| Shape::of(ctx, ty).is_some()).unwrap_or(Type::I32))
}

/// That of a `global`.
pub fn global_type(ctx: &Context, global: &Body) -> Type {
    let ty = global.attr(global.root(), key::VALUE).and_then(|value| ctx.attr_type(value));
    ty.unwrap_or(Type::I64)
}

impl<'c> Converter<'_, 'c> {
    fn function(&mut self, code: Block, results: &'c [Type]) -> Lifted {
        let source = self.source;
        self.open_blocks(&[results]);
        let (mut next, mut skipped_depth) = (source.first_op(code), 0);
        while let Some(mut op) = next {
            self.b.span = source.span(op);
            match source.opcode(op) {
                stack::END | stack::ELSE if skipped_depth == 0 && self.frames.len() == 1 => {
                    return fail(self.b.span, "no block is open here");
                }
                stack::END if skipped_depth == 0 => self.end()?,
                stack::ELSE if skipped_depth == 0 => self.otherwise()?,
                // Nothing reaches the code after a branch.
                stack::END => skipped_depth -= 1,
                stack::BLOCK | stack::LOOP | stack::IF if self.b.is_terminated() => skipped_depth += 1,
                _ if self.b.is_terminated() => {}
                stack::BLOCK => op = self.blocks(op)?,
                _ => self.instruction(op)?,
            }
            next = source.next_op(op);
        }
        if self.frames.len() > 1 || skipped_depth > 0 {
            return fail(source.span(source.root()), "this function leaves a block open");
        }
        self.end()?;
        self.leave()
    }

    fn pop_any(&mut self) -> Lifted<Value> {
        let height = self.frames.last().map_or(0, |frame| frame.height);
        match self.stack.len() > height {
            true => Ok(self.stack.pop().expect("the stack is not empty")),
            false => fail(self.b.span, "there are too few values on the stack here"),
        }
    }

    /// All vectors are one type on the stack.
    fn pop(&mut self, wanted: Type) -> Lifted<Value> {
        let (ctx, value) = (self.b.ctx, self.pop_any()?);
        match self.b.ty(value) {
            found if found == wanted => Ok(value),
            found if ctx.lanes(found).and(ctx.lanes(wanted)).is_some() => {
                Ok(self.b.value(ssa::REINTERPRET, &[value], wanted, &[]))
            }
            found => {
                let [wanted, found] = [wanted, found].map(|ty| type_text(ctx, ty));
                fail(self.b.span, format!("this needs {wanted} on the stack, but there is {found}"))
            }
        }
    }

    fn pop_all(&mut self, types: &[Type]) -> Lifted<Values> {
        let mut values = types.iter().rev().map(|&ty| self.pop(ty)).collect::<Lifted<Values>>()?;
        values.reverse();
        Ok(values)
    }

    /// Makes the op of the same name, with the attributes that do not give types.
    fn apply(&mut self, op: Op, params: &[Type], results: &[Type]) -> Lifted {
        let operands = self.pop_all(params)?;
        let made = self.b.op(counterpart(self.source.opcode(op)), &operands, results, &[]);
        for &(key, value) in self.source.attrs(op) {
            if !matches!(key, key::SHAPE | key::RESULT | key::STORED | key::FUNCTION_TYPE) {
                self.b.set_attr(made, key, value);
            }
        }
        self.stack.extend(self.b.results(made));
        Ok(())
    }

    fn instruction(&mut self, op: Op) -> Lifted {
        let (ctx, source, opcode) = (self.b.ctx, self.source, self.source.opcode(op));
        let shape = |key| Shape::ALL[usize::from(source.small_attr(op, key))];
        let global = || self.items.named(source, op, key::GLOBAL_NAME, stack::GLOBAL).map(|it| global_type(ctx, it.1));
        match opcode {
            stack::LOCAL_GET | stack::LOCAL_SET | stack::LOCAL_TEE => self.local(op),
            stack::CONST => {
                self.apply(op, &[], source.attr(op, key::VALUE).and_then(|it| ctx.attr_type(it)).as_slice())
            }
            stack::LOAD | stack::LOAD8_U | stack::LOAD8_S | stack::LOAD16_U | stack::LOAD16_S => {
                self.apply(op, &[Type::I32], &[type_of(ctx, shape(key::RESULT))])
            }
            stack::STORE | stack::STORE8 | stack::STORE16 => {
                self.apply(op, &[Type::I32, type_of(ctx, shape(key::STORED))], &[])
            }
            stack::GLOBAL_GET => self.apply(op, &[], &[global()?]),
            stack::GLOBAL_SET => self.apply(op, &[global()?], &[]),
            stack::REF_FUNC => self.apply(op, &[], &[Type::I64]),
            stack::CALL => {
                let (_, callee) = self.items.named(source, op, key::CALLEE, stack::FUNC)?;
                let (params, results) = ctx.signature(callee.function_type(ctx));
                self.apply(op, params, results)
            }
            stack::CALL_INDIRECT => {
                let (params, results) = self.signature(op);
                self.apply(op, &[params, &[Type::I32]].concat(), results)
            }
            stack::SELECT => {
                let ty = self.stack.iter().nth_back(1).map_or(Type::I32, |&value| self.b.ty(value));
                self.apply(op, &[ty, ty, Type::I32], &[ty])
            }
            stack::BITSELECT | stack::SHUFFLE => {
                let bytes = [type_of(ctx, Shape::I8x16); 3];
                self.apply(op, &bytes[usize::from(opcode == stack::SHUFFLE)..], &bytes[..1])
            }
            stack::DROP => self.pop_any().map(drop),
            stack::UNREACHABLE => self.apply(op, &[], &[]),
            stack::RETURN => self.leave(),
            stack::LOOP | stack::IF => self.open(op),
            stack::BR => self.branch(self.target(self.number(op, key::DEPTH))?),
            stack::BR_IF => self.branch_if(self.target(self.number(op, key::DEPTH))?),
            stack::BR_TABLE => self.branch_table(source.ints_attr(ctx, op, key::DEPTHS)),
            _ if source.flag(op, key::SHAPE) => {
                let (opcode, from) = (counterpart(opcode), shape(key::SHAPE));
                let to = if source.flag(op, key::RESULT) { shape(key::RESULT) } else { implied_result(opcode, from) };
                let params = [from, Numeric { opcode, from, to }.other_operands()].map(|shape| type_of(ctx, shape));
                self.apply(op, &params[..ctx.def(opcode).operands.len().min(2)], &[type_of(ctx, to)])
            }
            _ if let Some(service) = service(counterpart(opcode)) => self.apply(op, service.params, service.results),
            _ => fail(self.b.span, format!("'{}' cannot stand in a lifted function", op_name(ctx, source, op))),
        }
    }

    fn number(&self, op: Op, key: Symbol) -> i64 {
        self.source.int_attr(self.b.ctx, op, key).unwrap_or(0)
    }

    fn signature(&self, op: Op) -> (&'c [Type], &'c [Type]) {
        let ty = self.source.attr(op, key::FUNCTION_TYPE).and_then(|ty| self.b.ctx.as_type(ty));
        ty.map_or((&[], &[]), |ty| self.b.ctx.signature(ty))
    }

    fn local(&mut self, op: Op) -> Lifted {
        let (opcode, index) = (self.source.opcode(op), self.number(op, key::LOCAL) as usize);
        let Some(&(ty, known)) = self.locals.get(index) else { return fail(self.b.span, "there is no such local") };
        let value = match known {
            Some((epoch, value)) if opcode == stack::LOCAL_GET && epoch == self.epoch => value,
            _ if opcode == stack::LOCAL_GET => self.b.value(ssa::LOCAL_GET, &[], ty, self.source.attrs(op)),
            _ => {
                let value = self.pop(ty)?;
                self.b.op(ssa::LOCAL_SET, &[value], &[], self.source.attrs(op));
                value
            }
        };
        self.locals[index].1 = Some((self.epoch, value));
        self.stack.extend((opcode != stack::LOCAL_SET).then_some(value));
        Ok(())
    }

    fn label_attr(&self, label: i64) -> [(Symbol, Attr); 1] {
        [(key::LABEL, self.b.ctx.int_attr(Type::I64, label))]
    }

    /// Gives `op` one region for each list of argument types, and goes into the first.
    fn enter(&mut self, op: Op, regions: impl Iterator<Item = &'c [Type]>) {
        let regions: Vec<_> = regions.map(|args| self.b.region(args, |_, _| {})).collect();
        self.b.set_regions(op, &regions);
        self.b.switch_to(self.b.blocks(regions[0])[0]);
    }

    /// Opens blocks that start at the same place as one op, which keeps a large `switch` from nesting deeply.
    /// `results` has the innermost first.
    fn open_blocks(&mut self, results: &[&'c [Type]]) {
        let (first, (outermost, inner)) = (self.label_count, results.split_last().expect("there is a block"));
        self.label_count += results.len() as i64;
        let op = self.b.op(ssa::BLOCK, &[], outermost, &self.label_attr(first));
        self.enter(op, [&[][..]].into_iter().chain(inner.iter().copied()));
        for (index, &results) in results.iter().enumerate().rev() {
            let (end, next) = ((first + index as i64, results), self.b.entry(op, index + 1));
            self.frames.push(Frame { target: end, end, op, next, otherwise: None, height: self.stack.len() });
        }
    }

    /// Opens a `block` and those that directly follow it, and gives the last.
    fn blocks(&mut self, first: Op) -> Lifted<Op> {
        let is_plain = |&op: &Op| self.source.opcode(op) == stack::BLOCK && self.signature(op).0.is_empty();
        let run: Vec<Op> = std::iter::successors(Some(first), |&op| self.source.next_op(op).filter(is_plain)).collect();
        let (params, count) = match self.signature(first).0 {
            [] => (Values::new(), run.len()),
            types => (self.pop_all(types)?, 1),
        };
        self.open_blocks(&run[..count].iter().rev().map(|&op| self.signature(op).1).collect::<Vec<_>>());
        self.stack.extend(params);
        Ok(run[count - 1])
    }

    /// Neither `loop` nor `if` comes back in `wasmssa`, so each gets a block around it.
    fn open(&mut self, op: Op) -> Lifted {
        let condition = (self.source.opcode(op) == stack::IF).then(|| self.pop(Type::I32)).transpose()?;
        let (types, results) = self.signature(op);
        let params = self.pop_all(types)?;
        self.open_blocks(&[results]);
        let frame = self.frames.len() - 1;
        if let Some(condition) = condition {
            self.frames[frame].otherwise = Some((self.b.block(), params.clone()));
            self.enter_if(condition);
            self.stack.extend(params);
            return Ok(());
        }
        self.frames[frame].target = (self.label_count, types);
        let made = self.b.op(ssa::LOOP, &params, &[], &self.label_attr(self.label_count));
        self.enter(made, [types].into_iter());
        self.stack.extend(self.b.args(self.b.block()));
        (self.label_count, self.epoch) = (self.label_count + 1, self.epoch + 1);
        Ok(())
    }

    fn enter_if(&mut self, condition: Value) {
        let op = self.b.op(ssa::IF, &[condition], &[], &[]);
        self.enter(op, [&[][..]].into_iter());
    }

    /// Falls through to the end of the innermost frame.
    fn close(&mut self) -> Lifted {
        let &Frame { end, height, .. } = self.frames.last().expect("a frame is open");
        if !self.b.is_terminated() {
            self.branch(end)?;
            if self.stack.len() > height {
                return fail(self.b.span, "values are left on the stack here");
            }
        }
        self.stack.truncate(height);
        self.epoch += 1;
        Ok(())
    }

    fn otherwise(&mut self) -> Lifted {
        self.close()?;
        let Some((block, params)) = self.frames.last_mut().and_then(|frame| frame.otherwise.take()) else {
            return fail(self.b.span, "this 'else' has no 'if'");
        };
        self.b.switch_to(block);
        self.stack.extend(params);
        Ok(())
    }

    fn end(&mut self) -> Lifted {
        if self.frames.last().is_some_and(|frame| frame.otherwise.is_some()) {
            self.otherwise()?;
        }
        self.close()?;
        let Frame { op, next, .. } = self.frames.pop().expect("a frame is open");
        self.b.switch_to(next.or(self.b.block_of(op)).expect("the op is in a block"));
        match next {
            Some(block) => self.stack.extend(self.b.args(block)),
            None => self.stack.extend(self.b.results(op)),
        }
        Ok(())
    }

    fn leave(&mut self) -> Lifted {
        let values = self.pop_all(self.b.ctx.signature(self.source.function_type(self.b.ctx)).1)?;
        self.b.op(ssa::RETURN, &values, &[], &[]);
        Ok(())
    }

    fn target(&self, depth: i64) -> Lifted<(i64, &'c [Type])> {
        match self.frames.iter().nth_back(depth as usize) {
            Some(frame) => Ok(frame.target),
            None => fail(self.b.span, "no block is open at this depth"),
        }
    }

    fn branch(&mut self, (label, types): (i64, &[Type])) -> Lifted {
        let values = self.pop_all(types)?;
        self.b.op(ssa::BR, &values, &[], &self.label_attr(label));
        Ok(())
    }

    fn branch_if(&mut self, (label, types): (i64, &[Type])) -> Lifted {
        let (condition, attrs) = (self.pop(Type::I32)?, self.label_attr(label));
        if types.is_empty() {
            self.b.op(ssa::BR_IF, &[condition], &[], &attrs);
            return Ok(());
        }
        let (values, block) = (self.pop_all(types)?, self.b.block());
        self.enter_if(condition);
        self.b.op(ssa::BR, &values, &[], &attrs);
        self.b.switch_to(block);
        self.stack.extend(values);
        Ok(())
    }

    /// `wasmssa.br_table` passes no values, so if there are any, it goes to a branch for each target.
    fn branch_table(&mut self, depths: &[i64]) -> Lifted {
        let (ctx, index) = (self.b.ctx, self.pop(Type::I32)?);
        let types = self.target(depths.last().copied().unwrap_or(-1))?.1;
        let mut labels = depths.iter().map(|&depth| Ok(self.target(depth)?.0)).collect::<Lifted<Vec<i64>>>()?;
        let (values, outer) = (self.pop_all(types)?, self.b.block());
        if !values.is_empty() {
            let mut distinct = labels.clone();
            distinct.sort_unstable();
            distinct.dedup();
            let first = self.label_count;
            self.label_count += distinct.len() as i64 + 1;
            let op = self.b.op(ssa::BLOCK, &[], &[], &self.label_attr(first));
            self.b.op(ssa::UNREACHABLE, &[], &[], &[]);
            self.enter(op, std::iter::repeat_n(&[][..], distinct.len() + 1));
            for (place, &label) in distinct.iter().enumerate() {
                let (block, attrs) = (self.b.entry(op, place + 1).expect("it has a region"), self.label_attr(label));
                self.b.detour(|b| {
                    b.switch_to(block);
                    b.op(ssa::BR, &values, &[], &attrs)
                });
            }
            labels.iter_mut().for_each(|label| *label = first + distinct.partition_point(|it| it < label) as i64);
        }
        self.b.op(ssa::BR_TABLE, &[index], &[], &[(key::LABELS, ctx.ints_attr(Type::I64, &labels))]);
        self.b.switch_to(outer);
        Ok(())
    }
}
