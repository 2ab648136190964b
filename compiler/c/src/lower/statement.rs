//! Statements become blocks and `cf` branches. A loop tests at its top:
//!
//! ```text
//! ^test: cond_br %c, ^body, ^exit     ^body: ...; br ^step     ^step: ...; br ^test     ^exit:
//! ```

use super::function::FunctionLowering;
use crate::ast::{ExprId, Label, LabelId, LocalId, StmtId, StmtKind};
use terrace_dialects::{Build, IntPredicate, arith, llvm};
use terrace_ir::{Block, Type};

/// A wider `case low ... high` is tested with a comparison instead of being listed.
const MAX_LISTED_RANGE: u128 = 256;

impl FunctionLowering<'_, '_> {
    pub fn statement(&mut self, id: StmtId) {
        let stmt = &self.unit.stmts[id];
        self.b.span = stmt.span;
        if !matches!(stmt.kind, StmtKind::Label(_) | StmtKind::Block(_)) {
            self.reopen();
        }
        match stmt.kind {
            StmtKind::Expr(expr) => _ = self.evaluate(expr),
            StmtKind::Declare(local, Some(initializer)) => _ = self.initialize(local, initializer),
            StmtKind::Declare(local, None) => self.declare(local),
            StmtKind::Block(ref items) => items.iter().for_each(|&item| self.statement(item)),
            StmtKind::If(ref arms, otherwise) => self.if_statement(arms, otherwise),
            StmtKind::Loop { condition, step, body } => self.loop_statement(condition, step, body),
            StmtKind::DoWhile(body, condition) => self.do_statement(body, condition),
            StmtKind::Switch { value, body, ref labels } => self.switch_statement(value, body, labels),
            StmtKind::Label(label) => self.label(label),
            StmtKind::Goto(label) => {
                let target = self.label_block(label);
                self.jump(target);
            }
            StmtKind::GotoAddress(address) => {
                let address = self.value(address);
                let number = self.b.cast(llvm::PTRTOINT, address, self.b.ctx.intptr());
                let dispatch = *self.dispatch.get_or_insert_with(|| self.b.new_block(&[self.module.ctx.intptr()]));
                self.b.br(dispatch, &[number]);
            }
            StmtKind::Break => self.jump(self.break_target.expect("the parser checked")),
            StmtKind::Continue => self.jump(self.continue_target.expect("the parser checked")),
            StmtKind::Return(value) => {
                let value = value.and_then(|expr| Some((self.evaluate(expr)?, self.unit.type_of(expr))));
                self.b.span = stmt.span;
                self.return_value(value);
            }
        }
    }

    pub fn enter(&mut self, block: Block) {
        self.b.switch_to(block);
        self.checks.just_checked.clear();
    }

    /// Code after a jump still needs a block: it may hold a label.
    pub fn reopen(&mut self) {
        if self.b.is_terminated() {
            let block = self.b.new_block(&[]);
            self.enter(block);
        }
    }

    /// Does nothing after another jump.
    fn jump(&mut self, target: Block) {
        if !self.b.is_terminated() {
            self.b.br(target, &[]);
        }
    }

    fn continue_in(&mut self, block: Block) {
        self.jump(block);
        self.enter(block);
    }

    fn label(&mut self, label: LabelId) {
        let block = self.label_block(label);
        self.continue_in(block);
        let still_checked =
            if matches!(self.unit.labels[label], Label::Named(_)) { 0 } else { self.checks.before_switch };
        self.checks.forget_since(still_checked);
    }

    /// A variable-length array lives on the heap until its declaration runs again or its function returns.
    fn declare(&mut self, local: LocalId) {
        let (ty, align) = (self.unit.locals[local].ty, self.unit.locals[local].align);
        if !self.unit.types.is_variable(ty) {
            return;
        }
        if align.max(self.unit.types.align(ty)) > 16 {
            self.module
                .diagnostics
                .error(self.b.span, "variable-length arrays aligned to more than 16 bytes are not supported yet");
        }
        let (list, size, slot) = (self.new_heap_list(), self.size_of(ty), self.slot(local));
        self.call_runtime("_terrace_free_blocks", &[list], &[]);
        let block = self.heap_block(list, size);
        self.b.store(block, slot);
    }

    fn if_statement(&mut self, arms: &[(ExprId, StmtId)], otherwise: Option<StmtId>) {
        let (join, mut always_checked) = (self.b.new_block(&[]), None);
        for (index, &(condition, body)) in arms.iter().enumerate() {
            let is_last = index + 1 == arms.len() && otherwise.is_none();
            let (then, next) = (self.b.new_block(&[]), if is_last { join } else { self.b.new_block(&[]) });
            self.branch(condition, then, next);
            always_checked.get_or_insert(self.checks.time);
            self.enter(then);
            self.optionally(|this| this.statement(body));
            self.jump(join);
            self.enter(next);
        }
        if let Some(otherwise) = otherwise {
            self.statement(otherwise);
            self.continue_in(join);
        }
        self.checks.forget_since(always_checked.unwrap_or(0));
    }

    /// A jump into a loop skips the checks before it, and can then reach all of the loop.
    fn forget_checks_if_entered(&mut self, body: StmtId) {
        if self.unit.entered_loops.contains(&body) {
            self.checks.forget_since(0);
        }
    }

    fn loop_body(&mut self, body: StmtId, exit: Block, next: Block) {
        let outer = (self.break_target.replace(exit), self.continue_target.replace(next));
        self.optionally(|this| this.statement(body));
        (self.break_target, self.continue_target) = outer;
    }

    fn loop_statement(&mut self, condition: Option<ExprId>, step: Option<ExprId>, body: StmtId) {
        self.forget_checks_if_entered(body);
        let (span, test, exit) = (self.b.span, self.b.new_block(&[]), self.b.new_block(&[]));
        self.continue_in(test);
        if let Some(condition) = condition {
            let start = self.b.new_block(&[]);
            self.branch(condition, start, exit);
            self.enter(start);
        }
        let next = if step.is_some() { self.b.new_block(&[]) } else { test };
        self.loop_body(body, exit, next);
        self.b.span = span;
        if let Some(step) = step {
            self.continue_in(next);
            self.optionally(|this| this.evaluate(step));
        }
        self.jump(test);
        self.enter(exit);
    }

    fn do_statement(&mut self, body: StmtId, condition: ExprId) {
        self.forget_checks_if_entered(body);
        let [start, test, exit] = [(); 3].map(|()| self.b.new_block(&[]));
        self.continue_in(start);
        self.loop_body(body, exit, test);
        self.continue_in(test);
        self.optionally(|this| this.branch(condition, start, exit));
        self.enter(exit);
    }

    fn switch_statement(&mut self, value: ExprId, body: StmtId, labels: &[LabelId]) {
        let (value, exit) = (self.value(value), self.b.new_block(&[]));
        let (mut default, mut cases) = (exit, Vec::new());
        for &label in labels {
            let block = self.label_block(label);
            match self.unit.labels[label] {
                Label::Case(low, high) if high < low => {}
                Label::Case(low, high) if high.abs_diff(low) < MAX_LISTED_RANGE && self.b.ty(value) != Type::I128 => {
                    cases.extend((low..=high).map(|case| (case, block)));
                }
                Label::Case(low, high) => {
                    let (distance, next) = (self.b.binary_imm(arith::SUBI, value, low), self.b.new_block(&[]));
                    let inside = self.b.cmpi_imm(IntPredicate::Ule, distance, high.wrapping_sub(low));
                    self.b.cond_br(inside, block, next);
                    self.enter(next);
                }
                Label::Default | Label::Named(_) => default = block,
            }
        }
        if cases.is_empty() {
            self.b.br(default, &[])
        } else {
            self.b.switch(value, default, &cases)
        };
        let outer =
            (self.break_target.replace(exit), std::mem::replace(&mut self.checks.before_switch, self.checks.time));
        self.optionally(|this| this.statement(body));
        (self.break_target, self.checks.before_switch) = outer;
        self.continue_in(exit);
    }
}
