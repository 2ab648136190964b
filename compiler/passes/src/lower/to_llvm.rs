//! `func`, `arith`, `math`, `cf` and `vector` to `llvm`, mostly by changing an opcode in place. Any op that is then
//! left over is an error that names it.

use super::expand::per_lane;
use super::variadics;
use crate::{Env, Outcome, Support};
use terrace_dialects::{Build, Inspect, Linkage, arith, builtin, cf, func, key, llvm, math, vector};
use terrace_ir::print::{op_name, type_text};
use terrace_ir::*;
use terrace_source::Diagnostic;

/// Turns the ops that the C library computes into calls.
pub fn call_libm(env: &Env, module: &mut Module) -> Outcome {
    Support::edit(env.ctx, module, call_libm_in)
}

fn call_libm_in(b: &mut Builder, support: &mut Support) -> Outcome {
    if !b.any_opcode(|opcode| library_name(opcode).is_some()) {
        return Ok(());
    }
    b.all_ops().into_iter().try_for_each(|op| call_library(b, support, op))
}

pub fn run(env: &Env, module: &mut Module) -> Outcome {
    let ctx = env.ctx;
    let expanded = variadics::expand_signatures(ctx, module, |body| !body.is_declaration());
    // A function takes all three steps while it is in the cache.
    Support::edit(ctx, module, |b, support| {
        b.warm();
        call_libm_in(b, support)?;
        variadics::expand_uses(b, &expanded)?;
        b.resolve_all();
        convert(b)
    })?;
    let mut others = module.items.iter_mut().filter(|body| !body.is_function() || body.top_blocks().is_empty());
    others.try_for_each(|body| Builder::edit(ctx, body, convert))
}

/// The C function that computes an op for which no target has an instruction.
pub fn library_name(opcode: Opcode) -> Option<&'static str> {
    Some(match opcode {
        arith::REMF | llvm::FREM => "fmod",
        arith::MAXNUMF | llvm::MAXNUM => "fmax",
        arith::MINNUMF | llvm::MINNUM => "fmin",
        math::FMA | vector::FMA | llvm::FMA => "fma",
        math::ROUND | llvm::ROUND => "round",
        math::POWF | llvm::POW => "pow",
        math::EXP | llvm::EXP => "exp",
        math::EXP2 | llvm::EXP2 => "exp2",
        math::LOG | llvm::LOG => "log",
        math::LOG2 | llvm::LOG2 => "log2",
        math::LOG10 | llvm::LOG10 => "log10",
        math::SIN | llvm::SIN => "sin",
        math::COS | llvm::COS => "cos",
        math::TAN => "tan",
        math::CBRT => "cbrt",
        math::EXPM1 => "expm1",
        math::LOG1P => "log1p",
        math::ASIN => "asin",
        math::ACOS => "acos",
        math::ATAN => "atan",
        math::ATAN2 => "atan2",
        math::SINH => "sinh",
        math::COSH => "cosh",
        math::TANH => "tanh",
        math::ASINH => "asinh",
        math::ACOSH => "acosh",
        math::ATANH => "atanh",
        math::ERF => "erf",
        math::ERFC => "erfc",
        _ => return None,
    })
}

fn call_library(b: &mut Builder, support: &mut Support, op: Op) -> Outcome {
    let Some(name) = library_name(b.opcode(op)) else { return Ok(()) };
    let ty = b.ctx.element(b.ty(b.result(op)));
    let name = match ty {
        Type::F64 => name.to_owned(),
        Type::F32 => format!("{name}f"),
        _ => {
            return Err(Diagnostic::error(
                b.span(op),
                format!("'{}' on {} is not supported", op_name(b.ctx, b, op), type_text(b.ctx, ty)),
            ));
        }
    };
    b.before(op);
    let value = per_lane(b, op, |b, operands| support.call(b, &name, operands, &[ty], &[key::PURE])[0]);
    b.replace(op, &[value]);
    Ok(())
}

/// The `llvm` op that takes the same operands and does the same.
pub fn counterpart(opcode: Opcode) -> Option<Opcode> {
    Some(match opcode {
        arith::CONSTANT => llvm::CONSTANT,
        arith::ADDI => llvm::ADD,
        arith::SUBI => llvm::SUB,
        arith::MULI => llvm::MUL,
        arith::DIVSI => llvm::SDIV,
        arith::DIVUI => llvm::UDIV,
        arith::REMSI => llvm::SREM,
        arith::REMUI => llvm::UREM,
        arith::ANDI => llvm::AND,
        arith::ORI => llvm::OR,
        arith::XORI => llvm::XOR,
        arith::SHLI => llvm::SHL,
        arith::SHRSI => llvm::ASHR,
        arith::SHRUI => llvm::LSHR,
        arith::MAXSI => llvm::SMAX,
        arith::MAXUI => llvm::UMAX,
        arith::MINSI => llvm::SMIN,
        arith::MINUI => llvm::UMIN,
        arith::ADDF => llvm::FADD,
        arith::SUBF => llvm::FSUB,
        arith::MULF => llvm::FMUL,
        arith::DIVF => llvm::FDIV,
        arith::NEGF => llvm::FNEG,
        arith::MAXIMUMF => llvm::MAXIMUM,
        arith::MINIMUMF => llvm::MINIMUM,
        arith::CMPI => llvm::ICMP,
        arith::CMPF => llvm::FCMP,
        arith::SELECT => llvm::SELECT,
        arith::EXTSI => llvm::SEXT,
        arith::EXTUI => llvm::ZEXT,
        arith::TRUNCI => llvm::TRUNC,
        arith::EXTF => llvm::FPEXT,
        arith::TRUNCF => llvm::FPTRUNC,
        arith::SITOFP => llvm::SITOFP,
        arith::UITOFP => llvm::UITOFP,
        arith::FPTOSI => llvm::FPTOSI,
        arith::FPTOUI => llvm::FPTOUI,
        arith::BITCAST => llvm::BITCAST,
        math::ABSF => llvm::FABS,
        math::ABSI => llvm::ABS,
        math::COPYSIGN => llvm::COPYSIGN,
        math::CEIL => llvm::CEIL,
        math::FLOOR => llvm::FLOOR,
        math::TRUNC => llvm::FTRUNC,
        math::ROUNDEVEN => llvm::ROUNDEVEN,
        math::SQRT => llvm::SQRT,
        math::CTLZ => llvm::CTLZ,
        math::CTTZ => llvm::CTTZ,
        math::CTPOP => llvm::CTPOP,
        cf::BR => llvm::BR,
        cf::COND_BR => llvm::COND_BR,
        cf::SWITCH => llvm::SWITCH,
        vector::EXTRACTELEMENT => llvm::EXTRACTELEMENT,
        _ => return None,
    })
}

fn convert(b: &mut Builder) -> Outcome {
    let (ctx, root) = (b.ctx, b.root());
    if b.opcode(root) == func::FUNC {
        let as_pointers = |types: &[Type]| types.iter().map(|&ty| as_pointer(ctx, ty)).collect::<Vec<Type>>();
        let ((params, results), linkage): (_, Linkage) = (ctx.signature(b.function_type(ctx)), b.linkage(ctx));
        b.set_opcode(root, llvm::FUNC);
        b.set_attr(
            root,
            key::FUNCTION_TYPE,
            ctx.type_attr(ctx.llvm_function_type(&as_pointers(params), &as_pointers(results), false)),
        );
        b.set_attr(root, key::LINKAGE, linkage.attr());
        b.remove_attr(root, key::SYM_VISIBILITY);
        b.remove_attr(root, key::WEAK);
        if results.len() > 1 {
            b.remove_attr(root, key::RES_ATTRS);
        }
    }
    b.map_types(|ty| as_pointer(ctx, ty));
    if !matches!(b.opcode(root), llvm::FUNC | llvm::GLOBAL) {
        return Err(misplaced(ctx, b));
    }
    for op in b.all_ops() {
        if b.opcode(op).dialect() != llvm::ID {
            convert_op(b, op)?;
        }
    }
    Ok(())
}

/// The error for an item of a module that is neither a function nor a global.
pub fn misplaced(ctx: &Context, item: &Body) -> Diagnostic {
    let name = op_name(ctx, item, item.root());
    Diagnostic::error(item.span(item.root()), format!("'{name}' cannot be compiled at the top level of a module"))
}

fn as_pointer(ctx: &Context, ty: Type) -> Type {
    if !ty.is_built_in() && matches!(ctx.kind(ty), TypeKind::Function { .. }) { Type::PTR } else { ty }
}

/// Changes an op that has a [`counterpart`] into that.
pub fn convert_in_place(b: &mut Builder, op: Op) -> bool {
    let Some(opcode) = counterpart(b.opcode(op)) else { return false };
    b.set_opcode(op, opcode);
    if let Some(flags) = b.remove_attr(op, key::FASTMATH).filter(|_| !matches!(opcode, llvm::FPEXT | llvm::FPTRUNC)) {
        b.set_attr(op, key::FASTMATH_FLAGS, flags);
    }
    if matches!(opcode, llvm::ABS | llvm::CTLZ | llvm::CTTZ) {
        let defined = b.ctx.int_attr(Type::I1, 0);
        b.set_attr(op, if opcode == llvm::ABS { key::IS_INT_MIN_POISON } else { key::IS_ZERO_POISON }, defined);
    }
    true
}

fn convert_op(b: &mut Builder, op: Op) -> Outcome {
    if convert_in_place(b, op) {
        return Ok(());
    }
    let (ctx, opcode, operands) = (b.ctx, b.opcode(op), Values::from(b.operands(op)));
    let results = b.types(b.results(op));
    let lane = |b: &mut Builder, index: i64| {
        b.value(llvm::CONSTANT, &[], Type::I32, &[(key::VALUE, ctx.int_attr(Type::I32, index))])
    };
    let position = b.ints_attr(ctx, op, key::STATIC_POSITION).first().copied();
    let unsupported =
        |b: &Builder, place: &str| Err(Diagnostic::error(b.span(op), format!("'{}' {place}", op_name(ctx, b, op))));
    b.before(op);
    let values: Values = match opcode {
        func::CALL | func::CALL_INDIRECT | func::RETURN
            if results.len() <= 1 && (opcode != func::RETURN || operands.len() <= 1) =>
        {
            b.set_opcode(op, if opcode == func::RETURN { llvm::RETURN } else { llvm::CALL });
            return Ok(());
        }
        func::CALL | func::CALL_INDIRECT => {
            let attrs = b.attrs(op).to_vec();
            let packed = b.value(llvm::CALL, &operands, ctx.struct_type(&results), &attrs);
            (0..results.len()).map(|index| b.extract_value(packed, index)).collect()
        }
        func::RETURN => {
            let ty = ctx.struct_type(&b.types(&operands));
            let empty = b.value(llvm::UNDEF, &[], ty, &[]);
            let packed =
                operands.iter().enumerate().fold(empty, |whole, (index, &value)| b.insert_value(whole, value, index));
            b.ret(&[packed]);
            Values::new()
        }
        func::CONSTANT => {
            let name = b.symbol_attr(ctx, op, key::VALUE).expect("the op names a function");
            Values::from([b.address_of(name)])
        }
        builtin::CAST if b.types(&operands) == results => operands,
        vector::EXTRACT | vector::INSERT | vector::INSERTELEMENT => {
            let index = position.map_or_else(|| operands[2], |position| lane(b, position));
            let (opcode, inputs) = if opcode == vector::EXTRACT {
                (llvm::EXTRACTELEMENT, vec![operands[0], index])
            } else {
                (llvm::INSERTELEMENT, vec![operands[1], operands[0], index])
            };
            Values::from([b.value(opcode, &inputs, results[0], &[])])
        }
        vector::BROADCAST | vector::SPLAT => {
            let (ty, first) = (results[0], lane(b, 0));
            let empty = b.value(llvm::UNDEF, &[], ty, &[]);
            let seeded = b.value(llvm::INSERTELEMENT, &[empty, operands[0], first], ty, &[]);
            let mask = ctx.ints_attr(Type::I32, &vec![0; ctx.shape(ty)[0] as usize]);
            Values::from([b.value(llvm::SHUFFLEVECTOR, &[seeded, empty], ty, &[(key::MASK, mask)])])
        }
        builtin::UNKNOWN => return unsupported(b, "is not an op that can be compiled: its dialect or name is unknown"),
        _ => return unsupported(b, "has no lowering to the llvm dialect from here"),
    };
    b.replace(op, &values);
    Ok(())
}
