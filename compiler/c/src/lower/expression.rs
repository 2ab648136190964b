//! Expressions, as values and as conditions.

use super::function::FunctionLowering;
use crate::ast::{BinaryOp, Comparison, ExprId, ExprKind};
use crate::types;
use smallvec::SmallVec;
use terrace_dialects::{Build, FloatPredicate, Inspect, IntPredicate, arith, llvm};
use terrace_ir::{Block, Type, Value};

impl FunctionLowering<'_, '_> {
    /// The value of an expression that is not `void`.
    pub fn value(&mut self, id: ExprId) -> Value {
        self.evaluate(id).expect("the type checker lets no void value be used")
    }

    /// Runs an expression. Afterwards the builder has the expression's location.
    pub fn evaluate(&mut self, id: ExprId) -> Option<Value> {
        let (unit, expr) = (self.unit, self.unit.exprs[id]);
        self.b.span = expr.span;
        let value = match expr.kind {
            ExprKind::Error => unreachable!("a tree with errors is not lowered"),
            ExprKind::Int(value) => Some(self.integer(value, expr.ty)),
            ExprKind::LabelAddress(_, number) => Some(self.integer(number.into(), expr.ty)),
            ExprKind::Float(value) => Some(self.b.float(self.module.value_type(expr.ty), value)),
            ExprKind::Deref(pointer) if expr.ty.is(types::Type::VOID) => self.evaluate(pointer).and(None),
            ExprKind::String(_)
            | ExprKind::Local(_)
            | ExprKind::Global(_)
            | ExprKind::CompoundLiteral(..)
            | ExprKind::Deref(_)
            | ExprKind::Member(..) => {
                let place = self.place(id);
                self.b.span = expr.span;
                Some(self.load(place))
            }
            ExprKind::AddressOf(object) => Some(self.address(object)),
            ExprKind::Convert(operand) => {
                let value = self.evaluate(operand).filter(|_| expr.ty != types::Type::VOID);
                value.map(|value| self.convert(value, unit.type_of(operand), expr.ty))
            }
            ExprKind::Negate(operand) | ExprKind::Complement(operand) => Some(self.unary(id, operand)),
            ExprKind::Not(_) | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..) => {
                let truth = self.truth(id);
                Some(self.b.cast(arith::EXTUI, truth, Type::I32))
            }
            ExprKind::Binary(..) => Some(self.binary_chain(id)),
            ExprKind::Assign(target, value) => {
                let (value, place) = (self.value(value), self.place(target));
                self.b.span = expr.span;
                Some(self.store(place, value))
            }
            ExprKind::Update { op, target, operand, postfix } => Some(self.update(op, target, operand, postfix)),
            ExprKind::Conditional(condition, then, otherwise) => self.choose(condition, [then, otherwise], expr.ty),
            ExprKind::Comma(list) => {
                let last = unit.list(list).iter().fold(None, |_, &item| self.evaluate(item));
                last.filter(|_| expr.ty != types::Type::VOID)
            }
            ExprKind::Call(callee, arguments) => {
                self.call(id, callee, unit.list(arguments)).inspect(|&result| self.report_math_error(callee, result))
            }
            ExprKind::Builtin(builtin, operands) => self.builtin(builtin, unit.list(operands), expr.ty),
            ExprKind::SizeOf(ty) => Some(self.size_of(ty)),
            ExprKind::Statements(block, value) => {
                self.statement(block);
                self.reopen();
                value.and_then(|value| self.evaluate(value))
            }
        };
        self.b.span = expr.span;
        value
    }

    fn integer(&mut self, value: i64, ty: types::Type) -> Value {
        match self.module.value_type(ty) {
            Type::PTR if value == 0 => self.b.zero(Type::PTR),
            Type::PTR => {
                let address = self.b.size(value);
                self.b.cast(llvm::INTTOPTR, address, Type::PTR)
            }
            ty => self.b.int(ty, value),
        }
    }

    /// Between scalar types, or from a type to itself.
    pub fn convert(&mut self, value: Value, from: types::Type, to: types::Type) -> Value {
        let (source, target) = (self.b.ty(value), self.module.value_type(to));
        let extension = if from.is_signed() { arith::EXTSI } else { arith::EXTUI };
        match (from.is_float(), to.is_float()) {
            _ if from.is(to) => value,
            _ if to.is(types::Type::BOOL) => {
                let truth = self.is_nonzero(value);
                self.b.cast(arith::EXTUI, truth, target)
            }
            _ if source == target => value,
            (true, true) => self.b.resize(arith::EXTF, value, target),
            (false, true) => self.b.cast(if from.is_signed() { arith::SITOFP } else { arith::UITOFP }, value, target),
            // Narrow and unsigned results come through a wider signed integer, so that they wrap as programs expect.
            (true, false) if to.promoted() != to.unqualified() || to.is(types::Type::UNSIGNED) => {
                let wide = self.b.cast(arith::FPTOSI, value, if target == Type::I32 { Type::I64 } else { Type::I32 });
                self.b.cast(arith::TRUNCI, wide, target)
            }
            (true, false) => self.b.cast(if to.is_signed() { arith::FPTOSI } else { arith::FPTOUI }, value, target),
            _ if target == Type::PTR => {
                let address = self.b.resize(extension, value, self.b.ctx.intptr());
                self.b.cast(llvm::INTTOPTR, address, target)
            }
            _ if source == Type::PTR => {
                let address = self.b.cast(llvm::PTRTOINT, value, self.b.ctx.intptr());
                self.b.resize(arith::EXTUI, address, target)
            }
            _ => self.b.resize(extension, value, target),
        }
    }

    fn unary(&mut self, id: ExprId, operand: ExprId) -> Value {
        let (expr, value) = (self.unit.exprs[id], self.value(operand));
        self.b.span = expr.span;
        match expr.kind {
            ExprKind::Complement(_) => self.b.not(value),
            _ if expr.ty.is_float() => self.b.unary(arith::NEGF, value),
            _ => {
                let zero = self.b.zero(self.b.ty(value));
                self.b.binary(arith::SUBI, zero, value)
            }
        }
    }

    /// Chains like `a + b + c + ...` lean left, and can be longer than the stack is deep.
    fn binary_chain(&mut self, id: ExprId) -> Value {
        let (mut chain, mut leftmost) = (SmallVec::<_, 4>::new(), id);
        while let ExprKind::Binary(op, left, right) = self.unit.exprs[leftmost].kind
            && !matches!(op, BinaryOp::And | BinaryOp::Or)
        {
            chain.push((op, left, right, self.unit.exprs[leftmost].span));
            leftmost = left;
        }
        let first = self.value(leftmost);
        chain.into_iter().rev().fold(first, |value, (op, left, right, span)| {
            let right = self.value(right);
            self.b.span = span;
            self.apply(op, value, right, self.unit.type_of(left))
        })
    }

    /// `ty` is the type of `left`.
    fn apply(&mut self, op: BinaryOp, left: Value, right: Value, ty: types::Type) -> Value {
        let (float, signed) = (ty.is_float(), ty.is_signed());
        let opcode = match op {
            BinaryOp::Add if float => arith::ADDF,
            BinaryOp::Subtract if float => arith::SUBF,
            BinaryOp::Multiply if float => arith::MULF,
            BinaryOp::Divide if float => arith::DIVF,
            BinaryOp::Add => arith::ADDI,
            BinaryOp::Subtract => arith::SUBI,
            BinaryOp::Multiply => arith::MULI,
            BinaryOp::Divide => {
                if signed {
                    arith::DIVSI
                } else {
                    arith::DIVUI
                }
            }
            BinaryOp::Remainder => {
                if signed {
                    arith::REMSI
                } else {
                    arith::REMUI
                }
            }
            BinaryOp::ShiftLeft => arith::SHLI,
            BinaryOp::ShiftRight => {
                if signed {
                    arith::SHRSI
                } else {
                    arith::SHRUI
                }
            }
            BinaryOp::BitAnd => arith::ANDI,
            BinaryOp::BitOr => arith::ORI,
            BinaryOp::BitXor => arith::XORI,
            BinaryOp::Compare(test) => {
                let truth = self.compare(test, left, right, ty);
                return self.b.cast(arith::EXTUI, truth, Type::I32);
            }
            BinaryOp::Offset => return self.offset(left, right, ty),
            BinaryOp::Distance => return self.distance(left, right, ty),
            BinaryOp::And | BinaryOp::Or => unreachable!("these are branches"),
        };
        if matches!(op, BinaryOp::Divide | BinaryOp::Remainder) && !float {
            self.check_divisor(right);
        }
        match opcode {
            arith::ADDI | arith::SUBI | arith::MULI if signed => self.b.binary_nsw(opcode, left, right),
            _ => self.b.binary(opcode, left, right),
        }
    }

    pub fn offset(&mut self, base: Value, count: Value, pointer: types::Type) -> Value {
        let element = self.unit.types.pointee(pointer).expect("only pointers move");
        if self.unit.types.is_variable(element) {
            let stride = self.size_of(element);
            let bytes = self.b.binary_nsw(arith::MULI, count, stride);
            return self.b.index(base, Type::I8, bytes);
        }
        self.b.index(base, self.module.memory_type(element), count)
    }

    fn distance(&mut self, end: Value, start: Value, pointer: types::Type) -> Value {
        let [end, start] = [end, start].map(|address| self.b.cast(llvm::PTRTOINT, address, self.b.ctx.intptr()));
        let bytes = self.b.binary(arith::SUBI, end, start);
        let stride = self.size_of(self.unit.types.pointee(pointer).expect("only pointers have a distance"));
        match self.b.constant_int(self.b.ctx, stride) {
            Some(stride) if stride.count_ones() <= 1 => self.shift(arith::SHRSI, bytes, stride.max(1).ilog2()),
            _ => self.b.binary(arith::DIVSI, bytes, stride),
        }
    }

    fn update(&mut self, op: BinaryOp, target: ExprId, operand: ExprId, postfix: bool) -> Value {
        let (span, right, place) = (self.b.span, self.value(operand), self.place(target));
        self.b.span = span;
        let working = if op == BinaryOp::Offset { place.ty } else { self.unit.type_of(operand) };
        let old = self.load(place);
        let left = self.convert(old, place.ty, working);
        let result = self.apply(op, left, right, working);
        let new = self.convert(result, working, place.ty);
        let new = self.store(place, new);
        if postfix { old } else { new }
    }

    fn choose(&mut self, condition: ExprId, arms: [ExprId; 2], ty: types::Type) -> Option<Value> {
        let result = (ty != types::Type::VOID).then(|| self.module.value_type(ty));
        let (blocks, join) = ([self.b.new_block(&[]), self.b.new_block(&[])], self.b.new_block(result.as_slice()));
        self.branch(condition, blocks[0], blocks[1]);
        for (arm, block) in arms.into_iter().zip(blocks) {
            self.enter(block);
            let value = self.optionally(|this| this.evaluate(arm));
            self.b.br(join, value.filter(|_| result.is_some()).as_slice());
        }
        self.enter(join);
        self.b.args(join).first().copied()
    }

    fn compare(&mut self, test: Comparison, left: Value, right: Value, ty: types::Type) -> Value {
        let (float, signed, unsigned) = match test {
            Comparison::Equal => (FloatPredicate::Oeq, IntPredicate::Eq, IntPredicate::Eq),
            Comparison::NotEqual => (FloatPredicate::Une, IntPredicate::Ne, IntPredicate::Ne),
            Comparison::Less => (FloatPredicate::Olt, IntPredicate::Slt, IntPredicate::Ult),
            Comparison::LessEqual => (FloatPredicate::Ole, IntPredicate::Sle, IntPredicate::Ule),
            Comparison::Greater => (FloatPredicate::Ogt, IntPredicate::Sgt, IntPredicate::Ugt),
            Comparison::GreaterEqual => (FloatPredicate::Oge, IntPredicate::Sge, IntPredicate::Uge),
        };
        if ty.is_float() {
            self.b.cmpf(float, left, right)
        } else {
            self.b.cmpi(if ty.is_signed() { signed } else { unsigned }, left, right)
        }
    }

    fn is_nonzero(&mut self, value: Value) -> Value {
        let zero = self.b.zero(self.b.ty(value));
        match self.b.ty(value) {
            Type::F32 | Type::F64 => self.b.cmpf(FloatPredicate::Une, value, zero),
            _ => self.b.cmpi(IntPredicate::Ne, value, zero),
        }
    }

    /// Whether a scalar is not zero, as an `i1`.
    fn truth(&mut self, id: ExprId) -> Value {
        let expr = self.unit.exprs[id];
        match expr.kind {
            ExprKind::Binary(BinaryOp::Compare(test), left, right) => {
                let operands = (self.value(left), self.value(right));
                self.b.span = expr.span;
                self.compare(test, operands.0, operands.1, self.unit.type_of(left))
            }
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                let [decided, undecided, join] =
                    [&[][..], &[], &[Type::I1]].map(|arguments| self.b.new_block(arguments));
                let (then, otherwise) = if op == BinaryOp::Or { (decided, undecided) } else { (undecided, decided) };
                self.branch(left, then, otherwise);
                self.enter(undecided);
                let last = self.optionally(|this| this.truth(right));
                self.b.br(join, &[last]);
                self.enter(decided);
                let known = self.b.bool(op == BinaryOp::Or);
                self.b.br(join, &[known]);
                self.enter(join);
                self.b.args(join)[0]
            }
            ExprKind::Not(operand) => {
                let truth = self.truth(operand);
                self.b.not(truth)
            }
            _ => {
                let value = self.value(id);
                self.is_nonzero(value)
            }
        }
    }

    /// Ends the current block by going to `then` if the condition holds, and to `otherwise` if not.
    pub fn branch(&mut self, mut condition: ExprId, mut then: Block, mut otherwise: Block) {
        // Each right operand of a chain of `&&` and `||`, with its block and its two targets.
        let mut later = SmallVec::<_, 4>::new();
        loop {
            match self.unit.exprs[condition].kind {
                ExprKind::Not(operand) => (condition, then, otherwise) = (operand, otherwise, then),
                ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                    let block = self.b.new_block(&[]);
                    later.push((block, right, then, otherwise));
                    *(if op == BinaryOp::And { &mut then } else { &mut otherwise }) = block;
                    condition = left;
                }
                _ => break,
            }
        }
        match self.unit.constant(condition) {
            Some(known) => self.b.br(if known.is_true() { then } else { otherwise }, &[]),
            None => {
                let truth = self.truth(condition);
                self.b.cond_br(truth, then, otherwise)
            }
        };
        for (block, operand, then, otherwise) in later.into_iter().rev() {
            self.enter(block);
            self.optionally(|this| this.branch(operand, then, otherwise));
        }
    }
}
