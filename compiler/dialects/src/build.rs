//! Shorthands for the ops that front ends and passes make most. Any other is one call to `Builder::value`.

use crate::{FloatPredicate, Inspect, IntPredicate, arith, builtin, cf, func, key, llvm, scf};
use terrace_ir::*;

/// Upstream keeps a constant index of `getelementptr` in 29 bits.
const MAX_CONSTANT_INDEX: i64 = (1 << 28) - 1;

pub trait Build<'c> {
    fn builder(&mut self) -> &mut Builder<'c>;

    fn constant_of(&mut self, ty: Type, value: Attr) -> Value {
        self.builder().value(arith::CONSTANT, &[], ty, &[(key::VALUE, value)])
    }

    /// An integer constant, wrapped to `ty`; in every lane if that is a vector.
    fn int(&mut self, ty: Type, value: impl Into<i128>) -> Value {
        let ctx = self.builder().ctx;
        self.number(ty, ctx.int_attr(if ty.is_built_in() { ty } else { ctx.element(ty) }, value))
    }

    /// A float constant, likewise.
    fn float(&mut self, ty: Type, value: f64) -> Value {
        let ctx = self.builder().ctx;
        self.number(ty, ctx.float_attr(ctx.element(ty), value))
    }

    /// A constant of any scalar type, likewise.
    fn number(&mut self, ty: Type, number: Attr) -> Value {
        let ctx = self.builder().ctx;
        if ctx.lanes(ty).is_none() {
            return self.constant_of(ty, number);
        }
        let mut data = Vec::new();
        ctx.write_number(ctx.attr_kind(number), &mut data);
        self.constant_of(ty, ctx.dense_attr(ty, &data))
    }

    fn bool(&mut self, value: bool) -> Value {
        self.int(Type::I1, value)
    }

    /// A constant as wide as a pointer.
    fn size(&mut self, value: i64) -> Value {
        let ty = self.builder().ctx.intptr();
        self.int(ty, value)
    }

    /// All zero bits of any type: 0, 0.0, a null pointer.
    fn zero(&mut self, ty: Type) -> Value {
        let b = self.builder();
        let lane = if b.ctx.lanes(ty).is_some() { b.ctx.element(ty) } else { ty };
        match b.ctx.kind(lane) {
            TypeKind::Int(_) | TypeKind::Index | TypeKind::SignedInt(_) | TypeKind::UnsignedInt(_) => b.int(ty, 0),
            TypeKind::Float(_) | TypeKind::BFloat16 => b.number(ty, b.ctx.attr(AttrKind::Float(0, lane))),
            _ => b.value(llvm::ZERO, &[], ty, &[]),
        }
    }

    /// An op whose result has the type of its operand, such as `math.sqrt`.
    fn unary(&mut self, opcode: Opcode, operand: Value) -> Value {
        let b = self.builder();
        b.value(opcode, &[operand], b.ty(operand), &[])
    }

    /// An op whose result has the type of its operands, such as `arith.addf`.
    fn binary(&mut self, opcode: Opcode, lhs: Value, rhs: Value) -> Value {
        let b = self.builder();
        b.value(opcode, &[lhs, rhs], b.ty(lhs), &[])
    }

    /// `addi`, `subi`, `muli` or `shli` that does not overflow as a signed number, which loop passes rely on.
    fn binary_nsw(&mut self, opcode: Opcode, lhs: Value, rhs: Value) -> Value {
        let b = self.builder();
        b.value(opcode, &[lhs, rhs], b.ty(lhs), &[(key::OVERFLOW_FLAGS, Attr::small(arith::NSW))])
    }

    /// A binary op whose right operand is an integer constant.
    fn binary_imm(&mut self, opcode: Opcode, lhs: Value, rhs: impl Into<i128>) -> Value {
        let b = self.builder();
        let rhs = b.int(b.ty(lhs), rhs);
        b.binary(opcode, lhs, rhs)
    }

    fn not(&mut self, value: Value) -> Value {
        self.binary_imm(arith::XORI, value, -1)
    }

    /// Compares integers or pointers.
    fn cmpi(&mut self, predicate: IntPredicate, lhs: Value, rhs: Value) -> Value {
        let b = self.builder();
        let opcode = if b.ty(lhs) == Type::PTR { llvm::ICMP } else { arith::CMPI };
        b.value(opcode, &[lhs, rhs], b.ctx.shaped_like(b.ty(lhs), Type::I1), &[(key::PREDICATE, predicate.attr())])
    }

    fn cmpi_imm(&mut self, predicate: IntPredicate, lhs: Value, rhs: impl Into<i128>) -> Value {
        let b = self.builder();
        let rhs = b.int(b.ty(lhs), rhs);
        b.cmpi(predicate, lhs, rhs)
    }

    fn cmpf(&mut self, predicate: FloatPredicate, lhs: Value, rhs: Value) -> Value {
        let b = self.builder();
        b.value(arith::CMPF, &[lhs, rhs], b.ctx.shaped_like(b.ty(lhs), Type::I1), &[(key::PREDICATE, predicate.attr())])
    }

    fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        let b = self.builder();
        b.value(arith::SELECT, &[condition, then, otherwise], b.ty(then), &[])
    }

    /// A conversion such as `arith.sitofp` or `llvm.ptrtoint`; nothing if `value` has the type already.
    fn cast(&mut self, opcode: Opcode, value: Value, to: Type) -> Value {
        let b = self.builder();
        if b.ty(value) == to { value } else { b.value(opcode, &[value], to, &[]) }
    }

    /// Narrows an integer or a float, or widens it with `extension`: `EXTSI`, `EXTUI` or `EXTF`.
    fn resize(&mut self, extension: Opcode, value: Value, to: Type) -> Value {
        let (from, ctx) = (self.builder().ty(value), self.builder().ctx);
        if from == to {
            return value;
        }
        let [from_bits, to_bits] =
            [from, to].map(|ty| ctx.int_bits(ctx.element(ty)).or(ctx.float_bits(ctx.element(ty))));
        let opcode = match extension {
            arith::EXTSI if from == Type::INDEX || to == Type::INDEX => arith::INDEX_CAST,
            arith::EXTUI if from == Type::INDEX || to == Type::INDEX => arith::INDEX_CASTUI,
            _ if from_bits < to_bits => extension,
            arith::EXTF => arith::TRUNCF,
            _ => arith::TRUNCI,
        };
        self.cast(opcode, value, to)
    }

    /// Memory for one `ty` in the function's frame. The op goes to the start of the function, wherever the builder is.
    fn alloca(&mut self, ty: Type, align: u64) -> Value {
        self.builder().detour(|b| {
            let (ctx, entry) = (b.ctx, b.top_blocks()[0]);
            // All of a function's allocas share the constant that it starts with.
            let one = b.first_op(entry).filter(|&op| {
                b.opcode(op) == llvm::CONSTANT
                    && b.attr(op, key::VALUE) == Some(Attr::small(1))
                    && b.ty(b.result(op)) == Type::I64
            });
            let one = one.unwrap_or_else(|| {
                b.at_start(entry);
                b.op(llvm::CONSTANT, &[], &[Type::I64], &[(key::VALUE, Attr::small(1))])
            });
            let span = b.span;
            b.after(one);
            b.span = span;
            let attrs = [(key::ELEM_TYPE, ctx.type_attr(ty)), (key::ALIGNMENT, ctx.int_attr(Type::I64, align))];
            b.value(llvm::ALLOCA, &[b.result(one)], Type::PTR, &attrs[..if align > ctx.align_of(ty) { 2 } else { 1 }])
        })
    }

    fn load(&mut self, ty: Type, address: Value) -> Value {
        self.load_in(0, ty, address)
    }

    fn store(&mut self, value: Value, address: Value) -> Op {
        self.store_in(0, value, address)
    }

    /// A load in an alias class below 128; see [`key::ALIAS`]. Class 0 may overlap anything.
    fn load_in(&mut self, class: u8, ty: Type, address: Value) -> Value {
        self.builder().value(llvm::LOAD, &[address], ty, &[(key::ALIAS, Attr::small(class))][..usize::from(class > 0)])
    }

    fn store_in(&mut self, class: u8, value: Value, address: Value) -> Op {
        self.builder().op(
            llvm::STORE,
            &[value, address],
            &[],
            &[(key::ALIAS, Attr::small(class))][..usize::from(class > 0)],
        )
    }

    /// `base` plus a number of bytes.
    fn offset(&mut self, base: Value, bytes: i64) -> Value {
        let b = self.builder();
        if bytes == 0 {
            return base;
        }
        if !(-MAX_CONSTANT_INDEX..=MAX_CONSTANT_INDEX).contains(&bytes) {
            let bytes = b.size(bytes);
            return b.index(base, Type::I8, bytes);
        }
        let attrs = [
            (key::RAW_CONSTANT_INDICES, b.ctx.ints_attr(Type::I32, &[bytes])),
            (key::ELEM_TYPE, b.ctx.type_attr(Type::I8)),
        ];
        b.value(llvm::GEP, &[base], Type::PTR, &attrs)
    }

    /// `base` plus `index` values of type `element`. The index is signed, and best as wide as a pointer.
    fn index(&mut self, base: Value, element: Type, index: Value) -> Value {
        let b = self.builder();
        let attrs = [
            (key::RAW_CONSTANT_INDICES, b.ctx.ints_attr(Type::I32, &[llvm::DYNAMIC_INDEX])),
            (key::ELEM_TYPE, b.ctx.type_attr(element)),
        ];
        b.value(llvm::GEP, &[base, index], Type::PTR, &attrs)
    }

    /// `llvm::MEMCPY` or `llvm::MEMMOVE` from a pointer, or `llvm::MEMSET` with an `i8`.
    fn transfer(&mut self, opcode: Opcode, target: Value, source: Value, length: Value) -> Op {
        let b = self.builder();
        b.op(opcode, &[target, source, length], &[], &[(key::IS_VOLATILE, b.ctx.int_attr(Type::I1, 0))])
    }

    /// The address of a global or of an `llvm.func`.
    fn address_of(&mut self, name: Symbol) -> Value {
        let b = self.builder();
        b.value(llvm::ADDRESSOF, &[], Type::PTR, &[(key::GLOBAL_NAME, b.ctx.symbol_attr(name))])
    }

    /// The address of a function that was declared with `ty`.
    fn function_address(&mut self, name: Symbol, ty: Type) -> Value {
        let b = self.builder();
        if !matches!(b.ctx.kind(ty), TypeKind::Function { .. }) {
            return b.address_of(name);
        }
        let function = b.value(func::CONSTANT, &[], ty, &[(key::VALUE, b.ctx.symbol_attr(name))]);
        b.cast(builtin::CAST, function, Type::PTR)
    }

    fn extract_value(&mut self, container: Value, index: usize) -> Value {
        let b = self.builder();
        let ty = b.ctx.member(b.ty(container), index as i64).expect("the container has that member");
        b.value(llvm::EXTRACTVALUE, &[container], ty, &[(key::POSITION, b.ctx.ints_attr(Type::I64, &[index as i64]))])
    }

    fn insert_value(&mut self, container: Value, member: Value, index: usize) -> Value {
        let b = self.builder();
        b.value(
            llvm::INSERTVALUE,
            &[container, member],
            b.ty(container),
            &[(key::POSITION, b.ctx.ints_attr(Type::I64, &[index as i64]))],
        )
    }

    /// Calls a function that was declared with `ty`, variadic or not.
    fn call(&mut self, callee: Symbol, ty: Type, args: &[Value]) -> Op {
        let b = self.builder();
        let opcode = if matches!(b.ctx.kind(ty), TypeKind::Function { .. }) { func::CALL } else { llvm::CALL };
        let call = b.op(opcode, args, b.ctx.signature(ty).1, &[(key::CALLEE, b.ctx.symbol_attr(callee))]);
        mark_variadic(b, call, ty)
    }

    /// Calls through a pointer to a function of type `ty`.
    fn call_indirect(&mut self, pointer: Value, ty: Type, args: &[Value]) -> Op {
        let b = self.builder();
        let results = b.ctx.signature(ty).1;
        let (opcode, callee) = if results.len() > 1 {
            (func::CALL_INDIRECT, b.cast(builtin::CAST, pointer, ty))
        } else {
            (llvm::CALL, pointer)
        };
        let call = b.op(opcode, &[&[callee], args].concat(), results, &[]);
        mark_variadic(b, call, ty)
    }

    fn ret(&mut self, values: &[Value]) -> Op {
        let b = self.builder();
        b.op(if b.opcode(b.root()) == func::FUNC { func::RETURN } else { llvm::RETURN }, values, &[], &[])
    }

    fn unreachable(&mut self) -> Op {
        self.builder().op(llvm::UNREACHABLE, &[], &[], &[])
    }

    fn br(&mut self, target: Block, args: &[Value]) -> Op {
        self.builder().branch(cf::BR, &[], &[(target, args)])
    }

    /// A branch to blocks with no arguments; `Builder::branch` makes any other.
    fn cond_br(&mut self, condition: Value, then: Block, otherwise: Block) -> Op {
        self.builder().branch(cf::COND_BR, &[condition], &[(then, []), (otherwise, [])])
    }

    fn switch(&mut self, flag: Value, default: Block, cases: &[(i128, Block)]) -> Op {
        let b = self.builder();
        let edges: Vec<(Block, [Value; 0])> =
            [default].into_iter().chain(cases.iter().map(|case| case.1)).map(|target| (target, [])).collect();
        let op = b.branch(cf::SWITCH, &[flag], &edges);
        if !cases.is_empty() {
            let values = cf::case_values_attr(b.ctx, b.ty(flag), cases.iter().map(|case| case.0));
            b.set_attr(op, key::CASE_VALUES, values);
        }
        op
    }

    /// Starts an `scf.for`, and goes into its body, whose arguments are the counter and the carried values. A
    /// structured region is one block: no `cf` branch may be made inside it. [`Build::leave`] ends it.
    fn begin_for(&mut self, lower: Value, upper: Value, step: Value, initial: &[Value]) -> Op {
        let b = self.builder();
        let operands = Values::from_iter([lower, upper, step].into_iter().chain(initial.iter().copied()));
        let types = b.types(&operands[2..]);
        let (op, region) = (b.op(scf::FOR, &operands, &types[1..], &[]), b.new_region());
        b.set_regions(op, &[region]);
        b.enter(region, &types);
        op
    }

    /// Starts an `scf.if`, and goes into its first region.
    fn begin_if(&mut self, condition: Value, results: &[Type]) -> Op {
        let b = self.builder();
        let (op, regions) = (b.op(scf::IF, &[condition], results, &[]), [b.new_region(), b.new_region()]);
        b.set_regions(op, &regions);
        b.enter(regions[0], &[]);
        op
    }

    /// Ends the first region of an `scf.if` with `values`, and goes into the second.
    fn begin_else(&mut self, op: Op, values: &[Value]) {
        let b = self.builder();
        b.op(scf::YIELD, values, &[], &[]);
        b.enter(b.regions(op)[1], &[]);
    }

    /// Ends the current region of `op` with `values`, and goes on after `op`.
    fn leave(&mut self, op: Op, values: &[Value]) {
        let b = self.builder();
        b.op(scf::YIELD, values, &[], &[]);
        let span = b.span;
        b.after(op);
        b.span = span;
    }

    /// A run-time check: if `failed`, runs what `report` builds, which must end in a call that does not return.
    fn trap_if(&mut self, failed: Value, report: impl FnOnce(&mut Builder<'c>)) {
        let b = self.builder();
        if b.constant_int(b.ctx, failed) == Some(0) {
            return;
        }
        let check = b.begin_if(failed, &[]);
        report(b);
        let call = b.last_op(b.block()).expect("a report calls a function");
        b.set_attr(call, key::NO_RETURN, Attr::UNIT);
        b.leave(check, &[]);
    }
}

fn mark_variadic(b: &mut Builder, call: Op, ty: Type) -> Op {
    if b.ctx.is_variadic(ty) {
        let ty = b.ctx.type_attr(ty);
        b.set_attr(call, key::VAR_CALLEE_TYPE, ty);
    }
    call
}

impl<'c> Build<'c> for Builder<'c> {
    #[inline]
    fn builder(&mut self) -> &mut Builder<'c> {
        self
    }
}
