//! From the `bril` dialect to the `mlir` stage.
//!
//! A pointer is an address. With checks, it is instead a pair of a region's handle and an offset, which the runtime
//! turns into an address at each access. It so finds what Bril's interpreter finds: an access outside a region or
//! after it was freed, a read of what was never written, and regions that are left at the end.

use terrace_dialects::{
    Build, FloatPredicate, Function, Inspect, IntPredicate, Linkage, arith, bril, cf, func, key, llvm,
};
use terrace_ir::*;
use terrace_passes::Support;
use terrace_source::{Diagnostic, SourceMap};

/// Leaves items of other dialects as they are.
pub fn lower(ctx: &Context, mut module: Module, checks: bool, sources: &SourceMap) -> Result<Module, Diagnostic> {
    let (mut support, main) = (Support::of(ctx, &module), Some(ctx.symbol("main")));
    let main = module.items.iter().position(|body| body.opcode(body.root()) == bril::FUNC && body.name(ctx) == main);
    let mut lowering = Lowering { ctx, checks, sources, support: &mut support, is_program: main.is_some() };
    let entry = main.map(|index| lowering.entry(&module.items[index])).transpose()?;
    for body in module.items.iter_mut().filter(|body| body.opcode(body.root()) == bril::FUNC) {
        Builder::edit(ctx, body, |b| lowering.function(b));
    }
    module.items.extend(entry);
    support.finish(&mut module);
    Ok(module)
}

struct Lowering<'a> {
    ctx: &'a Context,
    checks: bool,
    sources: &'a SourceMap,
    support: &'a mut Support,
    /// Whether there is a `main`. The functions are then private, under names that no library has.
    is_program: bool,
}

/// The name of a scalar type in the runtime's functions.
fn kind(ty: Type) -> &'static str {
    crate::program::Type::SCALARS.iter().find(|scalar| scalar.2 == ty).map_or("pointer", |scalar| scalar.1)
}

impl Lowering<'_> {
    fn ty(&self, ty: Type) -> Type {
        match bril::pointee(self.ctx, ty) {
            Some(_) if self.checks => self.ctx.struct_type(&[Type::I64; 2]),
            Some(_) => Type::PTR,
            None => ty,
        }
    }

    fn signature(&self, body: &Body) -> Type {
        let (parameters, results) = self.ctx.signature(body.function_type(self.ctx));
        let [parameters, results] =
            [parameters, results].map(|types| Vec::from_iter(types.iter().map(|&ty| self.ty(ty))));
        self.ctx.function_type(&parameters, &results)
    }

    fn symbol(&self, name: Option<Symbol>) -> Symbol {
        let name = name.expect("a function has a name");
        if self.is_program { self.ctx.symbol(&format!("bril.{}", self.ctx.name(name))) } else { name }
    }

    fn runtime(&mut self, b: &mut Builder, name: &str, arguments: &[Value], results: &[Type]) -> Values {
        self.support.call(b, &format!("_terrace_bril_{name}"), arguments, results, &[])
    }

    /// The start of an error message about the op being lowered.
    fn place(&mut self, b: &mut Builder) -> Value {
        self.support.message(b, self.sources, "")
    }

    fn fail_if(&mut self, b: &mut Builder, failed: Value, problem: &str) {
        self.support.fail_if(b, self.sources, failed, problem);
    }

    /// The program's real `main`, which reads the arguments for Bril's.
    fn entry(&mut self, main: &Body) -> Result<Body, Diagnostic> {
        let (ctx, span) = (self.ctx, main.span(main.root()));
        let parameters = ctx.signature(main.function_type(ctx)).0;
        if parameters.iter().any(|&ty| bril::pointee(ctx, ty).is_some()) {
            return Err(Diagnostic::error(
                span,
                "the arguments of @main come from the command line, so none can be a pointer",
            ));
        }
        let ty = ctx.function_type(&[Type::I32, Type::PTR], &[]);
        let mut b = Function::new(ctx, ctx.symbol("main"), ty, span).define(Linkage::Public);
        let (count, words) = (b.args(b.block())[0], b.args(b.block())[1]);
        let is_wrong = b.cmpi_imm(IntPredicate::Ne, count, parameters.len() as u64 + 1);
        let kinds: Vec<&str> = parameters.iter().map(|&ty| kind(ty)).collect();
        let wanted =
            if kinds.is_empty() { "no arguments".to_owned() } else { format!("these arguments: {}", kinds.join(", ")) };
        self.fail_if(&mut b, is_wrong, &format!("@main takes {wanted}"));
        let mut arguments = Values::new();
        for (index, &ty) in (1..).zip(parameters) {
            let address = b.offset(words, index * ctx.target.pointer_bytes() as i64);
            let (word, given) = (b.load(Type::PTR, address), if ty == bril::BOOL { Type::I32 } else { ty });
            let value = self.runtime(&mut b, &format!("read_{}", kind(ty)), &[word], &[given])[0];
            arguments.push(b.cast(arith::TRUNCI, value, ty));
        }
        b.call(self.symbol(main.name(ctx)), self.signature(main), &arguments);
        if self.checks {
            self.runtime(&mut b, "finish", &[], &[]);
        }
        b.ret(&[]);
        Ok(b.finish())
    }

    fn function(&mut self, b: &mut Builder) {
        let (ctx, root, ops) = (self.ctx, b.root(), b.all_ops());
        let element = |&op: &Op| {
            let pointer =
                if b.opcode(op) == bril::ALLOC { b.results(op).next() } else { b.operands(op).first().copied() };
            pointer.and_then(|pointer| bril::pointee(ctx, b.ty(pointer))).map_or(Type::NONE, |element| self.ty(element))
        };
        let elements: Vec<Type> = ops.iter().map(element).collect();
        let (name, ty) = (self.symbol(b.name(ctx)), self.signature(b));
        b.set_opcode(root, func::FUNC);
        b.set_attr(root, key::SYM_NAME, ctx.name_attr(name));
        b.set_attr(root, key::FUNCTION_TYPE, ctx.type_attr(ty));
        if self.is_program {
            b.set_attr(root, key::SYM_VISIBILITY, ctx.str_attr("private"));
        }
        b.map_types(|ty| self.ty(ty));
        for (op, element) in ops.into_iter().zip(elements) {
            b.before(op);
            b.resolve_operands(op);
            match b.opcode(op) {
                bril::JMP => b.set_opcode(op, cf::BR),
                bril::BR => b.set_opcode(op, cf::COND_BR),
                bril::CALL => {
                    let callee = ctx.symbol_attr(self.symbol(b.callee(ctx, op)));
                    b.set_opcode(op, func::CALL);
                    b.set_attr(op, key::CALLEE, callee);
                }
                _ => {
                    let result = self.op(b, op, element);
                    if let Some((value, name)) = result.and_then(|value| Some((value, *b.names.get(&b.result(op))?))) {
                        b.names.entry(value).or_insert(name);
                    }
                    b.replace(op, result.as_slice());
                }
            }
        }
    }

    /// `element` is what the op's pointer points to.
    fn op(&mut self, b: &mut Builder, op: Op, element: Type) -> Option<Value> {
        let (opcode, operands) = (b.opcode(op), Values::from(b.operands(op)));
        let ty = b.results(op).next().map_or(Type::NONE, |result| b.ty(result));
        Some(match (opcode, operands.as_slice()) {
            (bril::CONST, _) => b.constant_of(ty, b.attr(op, key::VALUE)?),
            (bril::UNDEF, _) => b.zero(ty),
            (bril::COPY, &[value]) => value,
            (bril::NOT, &[value]) => b.not(value),
            (bril::FLOAT2BITS | bril::BITS2FLOAT, &[value]) => b.cast(arith::BITCAST, value, ty),
            (bril::CHAR2INT, &[value]) => b.cast(arith::EXTUI, value, ty),
            (bril::INT2CHAR, &[code]) => self.character(b, code),
            (bril::DIV, &[dividend, divisor]) => self.divide(b, dividend, divisor),
            (bril::ALLOC, &[count]) => self.allocate(b, count, element),
            (bril::PTRADD, &[pointer, count]) if self.checks => {
                let offset = b.extract_value(pointer, 1);
                let offset = b.binary(arith::ADDI, offset, count);
                b.insert_value(pointer, offset, 1)
            }
            (bril::PTRADD, &[pointer, count]) => {
                let count = b.resize(arith::EXTSI, count, self.ctx.intptr());
                b.index(pointer, element, count)
            }
            (bril::LOAD, &[pointer]) => {
                let address = self.address(b, "load", pointer, &[Type::PTR])[0];
                b.load_in(alias_class(element), ty, address)
            }
            (_, &[left, right]) if ty != Type::NONE => binary(b, opcode, left, right),
            _ => {
                self.effect(b, opcode, &operands);
                return None;
            }
        })
    }

    fn effect(&mut self, b: &mut Builder, opcode: Opcode, operands: &[Value]) {
        match (opcode, operands) {
            (bril::STORE, &[pointer, value]) => {
                let address = self.address(b, "store", pointer, &[Type::PTR])[0];
                b.store_in(alias_class(b.ty(value)), value, address);
            }
            (bril::FREE, &[pointer]) if self.checks => _ = self.address(b, "free", pointer, &[]),
            (bril::FREE, _) => _ = self.support.call(b, "free", operands, &[], &[]),
            (bril::PRINT, _) => self.print(b, operands),
            (bril::RET, []) if !self.ctx.signature(b.function_type(self.ctx)).1.is_empty() => {
                let always = b.bool(true);
                self.fail_if(b, always, "the function ends without returning a value");
                b.unreachable();
            }
            (bril::RET, _) => _ = b.ret(operands),
            _ => {}
        }
    }

    /// `access` is `load`, `store` or `free`.
    fn address(&mut self, b: &mut Builder, access: &str, pointer: Value, results: &[Type]) -> Values {
        if !self.checks {
            return Values::from([pointer]);
        }
        let arguments = [b.extract_value(pointer, 0), b.extract_value(pointer, 1), self.place(b)];
        self.runtime(b, access, &arguments, results)
    }

    fn allocate(&mut self, b: &mut Builder, count: Value, element: Type) -> Value {
        let (size, intptr) = (self.ctx.size_of(element), self.ctx.intptr());
        let limit = (1u64 << (self.ctx.target.pointer_bytes() * 8 - 1)) / (size + 1);
        let less_one = b.binary_imm(arith::SUBI, count, 1);
        let is_bad = b.cmpi_imm(IntPredicate::Uge, less_one, limit);
        self.fail_if(b, is_bad, "'alloc' needs a positive number of values that memory can hold");
        let count = b.resize(arith::EXTSI, count, intptr);
        if self.checks {
            let arguments = [count, b.size(size as i64)];
            let (handle, empty) =
                (self.runtime(b, "alloc", &arguments, &[Type::I64])[0], b.zero(self.ctx.struct_type(&[Type::I64; 2])));
            return b.insert_value(empty, handle, 0);
        }
        let bytes = b.binary_imm(arith::MULI, count, size);
        let (pointer, null) = (self.support.call(b, "malloc", &[bytes], &[Type::PTR], &[])[0], b.zero(Type::PTR));
        let has_failed = b.cmpi(IntPredicate::Eq, pointer, null);
        self.fail_if(b, has_failed, "out of memory");
        pointer
    }

    /// The one quotient that overflows wraps, where the machine would trap.
    fn divide(&mut self, b: &mut Builder, dividend: Value, divisor: Value) -> Value {
        if b.constant_int(self.ctx, divisor).is_some_and(|known| known > 0) {
            return b.binary(arith::DIVSI, dividend, divisor);
        }
        let [zero, one] = [0, 1].map(|number| b.int(Type::I64, number));
        if self.checks {
            let is_zero = b.cmpi(IntPredicate::Eq, divisor, zero);
            self.fail_if(b, is_zero, "integer division by zero");
        }
        let (negates, negated) = (b.cmpi_imm(IntPredicate::Eq, divisor, -1), b.binary(arith::SUBI, zero, dividend));
        let (dividend, divisor) = (b.select(negates, negated, dividend), b.select(negates, one, divisor));
        b.binary(arith::DIVSI, dividend, divisor)
    }

    fn character(&mut self, b: &mut Builder, code: Value) -> Value {
        let (is_beyond, block) =
            (b.cmpi_imm(IntPredicate::Ugt, code, u32::from(char::MAX)), b.binary_imm(arith::SHRUI, code, 11));
        let is_surrogate = b.cmpi_imm(IntPredicate::Eq, block, 0xd800 >> 11);
        let is_invalid = b.binary(arith::ORI, is_beyond, is_surrogate);
        self.fail_if(b, is_invalid, "'int2char' needs the code point of a character");
        b.cast(arith::TRUNCI, code, bril::CHAR)
    }

    fn print(&mut self, b: &mut Builder, values: &[Value]) {
        if values.is_empty() {
            self.support.call(b, "printNewline", &[], &[], &[]);
        }
        for (position, &value) in (1..).zip(values) {
            let (ty, end) = (b.ty(value), b.int(Type::I32, if position == values.len() { b'\n' } else { b' ' }));
            let value = match ty {
                bril::BOOL => b.cast(arith::EXTUI, value, Type::I32),
                bril::INT | bril::FLOAT | bril::CHAR => value,
                Type::PTR => b.cast(llvm::PTRTOINT, value, Type::I64),
                _ => b.extract_value(value, 0),
            };
            self.runtime(b, &format!("print_{}", kind(ty)), &[value, end], &[]);
        }
    }
}

/// Regions hold values of one type, so accesses of different types never overlap.
fn alias_class(ty: Type) -> u8 {
    1 + [bril::INT, bril::BOOL, bril::FLOAT, bril::CHAR].iter().take_while(|&&scalar| scalar != ty).count() as u8
}

fn binary(b: &mut Builder, opcode: Opcode, left: Value, right: Value) -> Value {
    let plain = match opcode {
        bril::EQ | bril::CEQ => return b.cmpi(IntPredicate::Eq, left, right),
        bril::LT | bril::CLT => return b.cmpi(IntPredicate::Slt, left, right),
        bril::GT | bril::CGT => return b.cmpi(IntPredicate::Sgt, left, right),
        bril::LE | bril::CLE => return b.cmpi(IntPredicate::Sle, left, right),
        bril::GE | bril::CGE => return b.cmpi(IntPredicate::Sge, left, right),
        bril::FEQ => return b.cmpf(FloatPredicate::Oeq, left, right),
        bril::FLT => return b.cmpf(FloatPredicate::Olt, left, right),
        bril::FGT => return b.cmpf(FloatPredicate::Ogt, left, right),
        bril::FLE => return b.cmpf(FloatPredicate::Ole, left, right),
        bril::FGE => return b.cmpf(FloatPredicate::Oge, left, right),
        bril::ADD => arith::ADDI,
        bril::SUB => arith::SUBI,
        bril::MUL => arith::MULI,
        bril::AND => arith::ANDI,
        bril::OR => arith::ORI,
        bril::FADD => arith::ADDF,
        bril::FSUB => arith::SUBF,
        bril::FMUL => arith::MULF,
        bril::FDIV => arith::DIVF,
        _ => unreachable!("every op with two operands and a result is listed"),
    };
    b.binary(plain, left, right)
}
