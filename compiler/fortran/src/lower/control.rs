//! Statements and constructs.

use super::Lowerer;
use super::cells::Cell;
use super::place::{Place, Scalar, machine_type};
use super::size::{Size, ZERO};
use super::variables::Binding;
use crate::abi;
use crate::asr::{Action, Base, Expr, Flags, Op, Operator, Stmt, Type};
use rustc_hash::FxHashSet;
use terrace_dialects::{Build, Inspect, IntPredicate, arith, key, scf};
use terrace_ir::{self as ir, Block, Value};

/// A choice among more bodies than this uses `cf`, so that its regions do not nest as deeply.
const MAX_STRUCTURED_BODIES: usize = 8;

/// Whether a statement can be built from `scf` alone.
fn is_structured(stmt: &Stmt) -> bool {
    !stmt.any(&mut |inner| {
        matches!(inner.action, Action::Label(_) | Action::Goto(_) | Action::Return)
            || inner.bodies.len() > MAX_STRUCTURED_BODIES
    })
}

impl<'a> Lowerer<'a> {
    pub fn statements(&mut self, body: &'a [Stmt]) {
        for stmt in body {
            (self.b.span, self.frame.statement) = (stmt.span, stmt.span);
            match stmt.action {
                Action::If => self.choice(
                    stmt,
                    &|this, index| this.scoped(|this| this.evaluate(&stmt.args[index])),
                    stmt.args.len(),
                ),
                Action::Select => self.select_case(stmt),
                Action::Do | Action::DoConcurrent => self.do_loop(&stmt.args, is_structured(stmt), |this| {
                    if stmt.action == Action::DoConcurrent && is_structured(stmt) {
                        let op = this.b.region_of(this.b.block()).and_then(|region| this.b.owner(region));
                        this.b.set_attr(op.expect("this is the loop's body"), key::PARALLEL, ir::Attr::UNIT);
                    }
                    this.statements(&stmt.bodies[0]);
                }),
                Action::While => self.while_loop(stmt),
                Action::Block | Action::Associate => self.construct(stmt),
                _ => self.scoped(|this| this.simple_statement(stmt)),
            }
        }
    }

    #[inline(never)]
    fn simple_statement(&mut self, stmt: &'a Stmt) {
        let args = &stmt.args[..];
        match stmt.action {
            Action::Assign => self.assign(&args[0], &args[1]),
            Action::Evaluate => match args[0].op {
                Op::Intrinsic(intrinsic) => self.intrinsic_subroutine(intrinsic, &args[0].args),
                _ if args[0].ty.rank > 0 => self.elemental_call(&args[0], None),
                _ => drop(self.scalar(&args[0])),
            },
            Action::PointerAssign => {
                self.cell_of(&args[0]).into_iter().for_each(|cell| self.point_at(&cell, &args[1], &args[2..]))
            }
            Action::Where => self.where_construct(stmt, None),
            Action::Allocate => self.allocate(args),
            Action::Deallocate => self.deallocate(args),
            Action::Io(flags) => self.io(flags, args),
            Action::Stop { is_error } => self.stop(is_error, &args[0], &args[1]),
            Action::Label(label) => {
                let block = self.label_block(label);
                self.b.br(block, &[]);
                self.b.switch_to(block);
            }
            Action::Goto(label) => self.goto(label),
            _ => {
                self.run_cleanups(self.frame.regions[0].0);
                let exit = *self.frame.exit.get_or_insert_with(|| self.b.new_block(&[]));
                self.jump(exit);
            }
        }
    }

    fn label_block(&mut self, label: u32) -> Block {
        *self.frame.labels.entry(label).or_insert_with(|| self.b.new_block(&[]))
    }

    /// What follows a jump goes into a block that nothing reaches.
    fn jump(&mut self, target: Block) {
        self.b.br(target, &[]);
        let unreached = self.b.new_block(&[]);
        self.b.switch_to(unreached);
    }

    pub fn goto(&mut self, label: u32) {
        if let Some(&(depth, _)) = self.frame.regions.iter().skip(1).find(|(_, labels)| !labels.contains(&label)) {
            self.run_cleanups(depth);
        }
        let block = self.label_block(label);
        self.jump(block);
    }

    fn stop(&mut self, is_error: bool, code: &'a Expr, quiet: &'a Expr) {
        let quiet = self.logical_option(quiet);
        let mode = i64::from(is_error) | i64::from(code.ty.base.is_integer()) << 1;
        let mode = self.choose(quiet, Size::Known(mode | 4), Size::Known(mode));
        let (mut arguments, null) = ([mode, ZERO, ZERO, ZERO].map(|size| self.value(size)), self.b.zero(ir::Type::PTR));
        arguments[2] = null;
        if code.ty.base.is_integer() {
            arguments[1] = self.evaluate(code);
        } else if !code.is_absent() {
            let text = self.place(code);
            (arguments[2], arguments[3]) = (text.address, self.value(text.element.bytes));
        }
        self.runtime(&abi::STOP, &arguments);
    }

    /// `BLOCK` or `ASSOCIATE`, whose cleanups a jump out of it must run.
    fn construct(&mut self, stmt: &'a Stmt) {
        let (depth, open) = (self.frame.cleanups.len(), self.frame.regions.len());
        self.scoped(|this| {
            match (stmt.action, &stmt.args[..]) {
                (Action::Associate, [variable, selector]) => this.associate(variable, selector),
                (_, variables) => variables.iter().filter_map(Expr::whole).for_each(|id| this.create(id)),
            }
            if this.frame.cleanups.len() > depth {
                let mut labels = FxHashSet::default();
                stmt.any(&mut |inner| {
                    labels.extend(if let Action::Label(label) = inner.action { Some(label) } else { None });
                    false
                });
                this.frame.regions.push((depth, labels));
            }
            this.statements(&stmt.bodies[0]);
        });
        self.frame.regions.truncate(open);
    }

    fn associate(&mut self, name: &'a Expr, selector: &'a Expr) {
        let Some(id) = name.whole() else { return };
        let variable = &self.program[id];
        let binding = match (selector.ty.rank == Type::ASSUMED_RANK).then(|| self.cell_of(selector)).flatten() {
            Some(cell) if variable.ty.rank == Type::ASSUMED_RANK || variable.is_indirect() => {
                let declared_bytes = cell.declared_bytes.filter(|_| variable.ty.base == selector.ty.base);
                Binding::Cell(Cell { variable, declared_bytes, ..cell })
            }
            // `RANK(*)` sees the elements as a vector of assumed size.
            Some(cell) if variable.is(Flags::CONTIGUOUS) => {
                let first = self.described(cell.address, variable.ty.base.scalar(), None, true);
                Binding::Place(self.packed(first.address, first.element, &[Size::Known(-1)]))
            }
            Some(cell) => Binding::Place(self.described(cell.address, variable.ty, None, false).rebased()),
            None => {
                let place = self.object(selector);
                let place = if selector.whole().is_some() || self.program.has(selector, Flags::POINTER) {
                    place
                } else {
                    place.rebased()
                };
                let place =
                    if super::calls::is_borrowed(selector) { self.copy_of(&self.array_in(place)) } else { place };
                Binding::Place(self.viewed_as(place, variable.ty.base))
            }
        };
        self.frame.selectors.insert(id, selector);
        self.frame.bindings.insert(id, binding);
    }

    /// Runs the body of the first of `count` tests that holds, or else any further body.
    fn choice(&mut self, stmt: &'a Stmt, test: &dyn Fn(&mut Self, usize) -> Value, count: usize) {
        let otherwise = stmt.bodies.get(count);
        if is_structured(stmt) {
            let mut open = Vec::new();
            for (index, body) in stmt.bodies[..count].iter().enumerate() {
                let condition = test(self, index);
                self.b.span = stmt.span;
                let op = self.b.begin_if(condition, &[]);
                self.statements(body);
                if index + 1 < stmt.bodies.len() {
                    self.b.begin_else(op, &[]);
                }
                open.push(op);
            }
            otherwise.into_iter().for_each(|body| self.statements(body));
            return open.into_iter().rev().for_each(|op| self.b.leave(op, &[]));
        }
        let end = self.b.new_block(&[]);
        for (index, body) in stmt.bodies[..count].iter().enumerate() {
            let condition = test(self, index);
            let next = if index + 1 == stmt.bodies.len() { end } else { self.b.new_block(&[]) };
            let then = self.b.new_block(&[]);
            self.b.cond_br(condition, then, next);
            self.b.switch_to(then);
            self.statements(body);
            self.b.br(end, &[]);
            self.b.switch_to(next);
        }
        if otherwise.is_some() || count == 0 {
            otherwise.into_iter().for_each(|body| self.statements(body));
            self.b.br(end, &[]);
            self.b.switch_to(end);
        }
    }

    fn select_case(&mut self, stmt: &'a Stmt) {
        let (selector, cases) = (&stmt.args[0], &stmt.args[1..]);
        let base = selector.ty.base;
        if base.is_character() {
            // The selector's temporaries must be gone before any body runs.
            let chosen = self.scoped(|this| {
                let value = this.scalar(selector);
                (0..cases.len()).rfold(Size::Known(-1), |later, index| {
                    let matches = this.case_test(&value, base, &cases[index]);
                    this.choose(matches, Size::Known(index as i64), later)
                })
            });
            return self.choice(
                stmt,
                &|this, index| this.compare(IntPredicate::Eq, chosen, Size::Known(index as i64)),
                cases.len(),
            );
        }
        let value = self.scoped(|this| this.evaluate(selector));
        let has_only_integers =
            cases.iter().flat_map(|case| &case.args).all(|value| matches!(value.op, Op::Integer(_)));
        if is_structured(stmt) || !has_only_integers || base == Base::Integer(16) {
            return self.choice(
                stmt,
                &|this, index| this.case_test(&Scalar::Number(value), base, &cases[index]),
                cases.len(),
            );
        }
        let (blocks, end): (Vec<Block>, _) =
            (stmt.bodies.iter().map(|_| self.b.new_block(&[])).collect(), self.b.new_block(&[]));
        let values = cases.iter().zip(&blocks).flat_map(|(case, &block)| {
            case.args.iter().filter_map(move |value| Some((value.as_integer()?.into(), block)))
        });
        self.b.switch(value, blocks.get(cases.len()).copied().unwrap_or(end), &values.collect::<Vec<_>>());
        for (block, body) in blocks.into_iter().zip(&stmt.bodies) {
            self.b.switch_to(block);
            self.statements(body);
            self.b.br(end, &[]);
        }
        self.b.switch_to(end);
    }

    fn case_test(&mut self, selector: &Scalar, base: Base, case: &'a Expr) -> Value {
        let holds = |this: &mut Self, operator, limit: &'a Expr| {
            let Some(limit) = limit.present() else { return this.b.bool(true) };
            let limit = this.scalar(limit);
            let result = this.binary(operator, base, selector.clone(), limit);
            this.number(result)
        };
        let mut matches = None;
        for value in &case.args {
            let this_one = if value.op == Op::Range {
                let (above, below) = (
                    holds(self, Operator::GreaterEqual, &value.args[0]),
                    holds(self, Operator::LessEqual, &value.args[1]),
                );
                self.both(above, below)
            } else {
                holds(self, Operator::Equal, value)
            };
            matches = Some(matches.map_or(this_one, |earlier| self.either(earlier, this_one)));
        }
        matches.unwrap_or_else(|| self.b.bool(false))
    }

    fn while_loop(&mut self, stmt: &'a Stmt) {
        let test = |this: &mut Self| this.scoped(|this| this.evaluate(&stmt.args[0]));
        if !is_structured(stmt) {
            return self.branching_loop(test, |this| this.statements(&stmt.bodies[0]));
        }
        self.structured_while(test, |this| this.statements(&stmt.bodies[0]));
    }

    pub fn structured_while(&mut self, test: impl FnOnce(&mut Self) -> Value, body: impl FnOnce(&mut Self)) {
        let op = self.b.op(scf::WHILE, &[], &[], &[]);
        let regions = [self.b.new_region(), self.b.new_region()];
        self.b.set_regions(op, &regions);
        self.b.enter(regions[0], &[]);
        let condition = test(self);
        self.b.op(scf::CONDITION, &[condition], &[], &[]);
        self.b.enter(regions[1], &[]);
        body(self);
        self.b.leave(op, &[]);
    }

    fn branching_loop(&mut self, test: impl FnOnce(&mut Self) -> Value, body: impl FnOnce(&mut Self)) {
        let [header, inside, after] = [(); 3].map(|()| self.b.new_block(&[]));
        self.b.br(header, &[]);
        self.b.switch_to(header);
        let condition = test(self);
        self.b.cond_br(condition, inside, after);
        self.b.switch_to(inside);
        body(self);
        self.b.br(header, &[]);
        self.b.switch_to(after);
    }

    pub fn implied_do(&mut self, item: &'a Expr, body: impl FnOnce(&mut Self, &'a [Expr])) {
        let outer = item.args[0]
            .whole()
            .filter(|&id| self.program[id].is(Flags::SCOPED) && !self.frame.bindings.contains_key(&id));
        outer.into_iter().for_each(|id| self.create(id));
        self.do_loop(&item.args, true, |this| body(this, &item.args[4..]));
    }

    /// `control` starts with the variable, start, end and step.
    fn do_loop(&mut self, control: &'a [Expr], is_structured: bool, body: impl FnOnce(&mut Self)) {
        let (span, base) = (self.b.span, control[0].ty.base);
        let ty = machine_type(base);
        let [start, end, step] = [1, 2, 3].map(|index| {
            let Some(bound) = control[index].present() else {
                let one = self.b.int(if base.is_integer() { ty } else { ir::Type::I32 }, 1);
                return self.b.cast(arith::SITOFP, one, ty);
            };
            let value = self.scoped(|this| this.evaluate(bound));
            if base.is_integer() { self.b.resize(arith::EXTSI, value, ty) } else { value }
        });
        self.b.span = span;
        // A loop up to HUGE cannot test `variable <= end`.
        let is_near_limit =
            self.b.constant_int(self.ctx, end).is_some_and(|end| end.unsigned_abs() >= i32::MAX as u128 - 1);
        let is_simple = self.b.constant_int(self.ctx, step) == Some(1) && self.ctx.size_of(ty) >= 4 && !is_near_limit;
        let define = |this: &mut Self, value: Value| {
            let variable = this.place(&control[0]);
            this.store(&variable, Scalar::Number(value));
        };
        if is_simple && is_structured {
            let past = self.b.binary_nsw(arith::ADDI, end, step);
            let op = self.b.begin_for(start, past, step, &[]);
            define(self, self.b.args(self.b.loop_body(op))[0]);
            body(self);
            self.b.span = span;
            self.b.leave(op, &[]);
            let last = self.b.binary(arith::MAXSI, start, past);
            return define(self, last);
        }
        let limit = if is_simple { end } else { self.trip_count(base, start, end, step) };
        if is_structured && base.is_integer() {
            // Loop passes want a counter no wider than a pointer. Read as unsigned, that holds the trips of such a variable.
            let is_narrowed = self.ctx.intptr() == ir::Type::I32 && self.ctx.size_of(ty) <= 4;
            let limit = if is_narrowed { self.b.resize(arith::EXTUI, limit, ir::Type::I32) } else { limit };
            let [zero, one] = [0, 1].map(|number| self.b.int(self.b.ty(limit), number));
            let op = self.b.begin_for(zero, limit, one, &[start]);
            if is_narrowed {
                self.b.set_attr(op, key::UNSIGNED, ir::Attr::UNIT);
            }
            let value = self.b.args(self.b.loop_body(op))[1];
            define(self, value);
            body(self);
            self.b.span = span;
            let next = if is_near_limit {
                self.b.binary(arith::ADDI, value, step)
            } else {
                self.b.binary_nsw(arith::ADDI, value, step)
            };
            self.b.leave(op, &[next]);
            return define(self, self.b.result(op));
        }
        define(self, start);
        let advance = |this: &mut Self, step: Scalar| {
            let variable = this.place(&control[0]);
            let next = this.binary(Operator::Add, base, Scalar::Memory(variable.clone()), step);
            this.store(&variable, next);
        };
        if is_structured {
            let trips = self.size_from(limit);
            return self.for_each(&[trips], |this, _| {
                body(this);
                advance(this, Scalar::Number(step));
            });
        }
        // The state is in memory, since old programs jump into loops.
        let limit_base = Base::Integer(self.ctx.size_of(self.b.ty(limit)) as u8);
        let (limit, step): (Place, Place) =
            (self.in_memory(Scalar::Number(limit), limit_base), self.in_memory(Scalar::Number(step), base));
        let test = |this: &mut Self| {
            let remaining = this.load(&limit);
            if is_simple {
                let variable = this.evaluate(&control[0]);
                return this.b.cmpi(IntPredicate::Sle, variable, remaining);
            }
            let fewer = this.b.binary_imm(arith::SUBI, remaining, 1);
            this.store(&limit, Scalar::Number(fewer));
            this.b.cmpi_imm(IntPredicate::Sgt, remaining, 0)
        };
        self.branching_loop(test, |this| {
            body(this);
            this.b.span = span;
            let step = if is_simple { Scalar::Number(this.b.int(ty, 1)) } else { Scalar::Memory(step) };
            advance(this, step);
        });
    }

    /// The number of iterations, in at least 64 bits.
    fn trip_count(&mut self, base: Base, start: Value, end: Value, step: Value) -> Value {
        let count = if base.is_integer() {
            let wide = if base == Base::Integer(16) { ir::Type::I128 } else { ir::Type::I64 };
            let known = self.b.constant_int(self.ctx, step);
            if known.is_none() {
                let size = self.size_from(step);
                self.check_step(size);
            }
            let [start, end, step] = [start, end, step].map(|value| self.b.resize(arith::EXTSI, value, wide));
            match known {
                Some(-1) => {
                    let distance = self.b.binary(arith::SUBI, start, end);
                    self.b.binary_imm(arith::ADDI, distance, 1)
                }
                _ => {
                    let distance = self.b.binary(arith::SUBI, end, start);
                    let span = self.b.binary(arith::ADDI, distance, step);
                    self.b.binary(arith::DIVSI, span, step)
                }
            }
        } else {
            let distance = self.b.binary(arith::SUBF, end, start);
            let span = self.b.binary(arith::ADDF, distance, step);
            let count = self.b.binary(arith::DIVF, span, step);
            self.b.cast(arith::FPTOSI, count, ir::Type::I64)
        };
        self.b.binary_imm(arith::MAXSI, count, 0)
    }
}
