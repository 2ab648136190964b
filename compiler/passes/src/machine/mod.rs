//! What the back ends share: the expansion of ops that neither has instructions for, and readers for the rest.
//!
//! In an [`LlvmModule`](crate::LlvmModule):
//! - a `switch` is a jump table: its operand is an `i32`, and its cases are 0, 1, 2 and so on;
//! - a copy or fill of a few bytes is loads and stores;
//! - `fcmp` is `oeq`, `une`, `olt`, `ole`, `ogt` or `oge`;
//! - `i1` is only compared for equality, combined bitwise, selected and converted;
//! - there is no minimum, maximum or absolute value of `i128`.

mod fences;
mod outline;
mod resumable;
mod split;
mod switch;
mod transfer;

pub(crate) use fences::fence_loops;
pub(crate) use resumable::make_loops_resumable;
pub(crate) use split::split_huge_functions;

use crate::analysis::loops::find_loops;
use crate::opt::symbols::references;
use terrace_dialects::{FloatPredicate, Inspect, IntPredicate, key, llvm};
use terrace_ir::{AttrKind, Block, Body, Builder, Cfg, Context, Module, Op, Opcode, SecondaryMap, Type, Value};
use terrace_source::Diagnostic;

/// Expands one function, keeping each block after its dominators.
pub(crate) fn expand(b: &mut Builder) {
    let blocks = b.top_blocks().to_vec();
    for &block in &blocks {
        let mut next = b.first_op(block);
        while let Some(op) = next {
            let previous = b.prev_op(op);
            next = b.next_op(op);
            match b.opcode(op) {
                llvm::SWITCH => switch::expand(b, op),
                llvm::MEMCPY | llvm::MEMMOVE | llvm::MEMSET => transfer::expand(b, op),
                llvm::CONSTANT | llvm::LOAD | llvm::STORE | llvm::GEP | llvm::CALL => {}
                _ => {
                    if let Some(value) = replacement(b, op) {
                        b.replace(op, &[value]);
                        // The new ops may need expanding in turn.
                        next = previous.map_or(b.first_op(block), |previous| b.next_op(previous));
                    }
                }
            }
        }
    }
    if b.top_blocks().len() > blocks.len() {
        let region = b.regions(b.root())[0];
        let order = Cfg::reverse_postorder(b, region);
        b.set_blocks(region, &order);
    }
}

fn replacement(b: &mut Builder, op: Op) -> Option<Value> {
    let (opcode, ty) = (b.opcode(op), b.ty(*b.own_operands(op).first()?));
    if opcode == llvm::FCMP
        && let Some(value) = plain_comparison(b, op)
    {
        return Some(value);
    }
    match ty {
        _ if b.results(op).len() != 1 => None,
        Type::I1 => widened(b, op),
        Type::I8 if opcode == llvm::BSWAP => Some(b.operand(op, 0)),
        Type::I128 => by_select(b, op),
        _ => None,
    }
}

fn int(b: &mut Builder, ty: Type, value: i128) -> Value {
    let (ctx, element) = (b.ctx, b.ctx.element(ty));
    let mut attr = ctx.int_attr(element, value);
    if element != ty {
        let mut bytes = Vec::new();
        ctx.write_number(ctx.attr_kind(attr), &mut bytes);
        attr = ctx.dense_attr(ty, &bytes);
    }
    b.value(llvm::CONSTANT, &[], ty, &[(key::VALUE, attr)])
}

fn binary(b: &mut Builder, opcode: Opcode, lhs: Value, rhs: Value) -> Value {
    b.value(opcode, &[lhs, rhs], b.ty(lhs), &[])
}

fn compare(b: &mut Builder, predicate: IntPredicate, lhs: Value, rhs: Value) -> Value {
    b.value(llvm::ICMP, &[lhs, rhs], Type::I1, &[(key::PREDICATE, predicate.attr())])
}

fn plain_comparison(b: &mut Builder, op: Op) -> Option<Value> {
    use FloatPredicate::*;
    let ([lhs, rhs], ty) = (b.inputs(op), b.ty(b.result(op)));
    let test = |b: &mut Builder, predicate: FloatPredicate, lhs, rhs| {
        b.value(llvm::FCMP, &[lhs, rhs], ty, &[(key::PREDICATE, predicate.attr())])
    };
    b.before(op);
    let opposite = match FloatPredicate::of(b, op) {
        Oeq | Une | Olt | Ole | Ogt | Oge => return None,
        False => return Some(int(b, ty, 0)),
        True => return Some(int(b, ty, 1)),
        One => {
            let (below, above) = (test(b, Olt, lhs, rhs), test(b, Ogt, lhs, rhs));
            return Some(binary(b, llvm::OR, below, above));
        }
        Uno => {
            let (left, right) = (test(b, Une, lhs, lhs), test(b, Une, rhs, rhs));
            return Some(binary(b, llvm::OR, left, right));
        }
        Ord => Uno,
        Ueq => One,
        Ugt => Ole,
        Uge => Olt,
        Ult => Oge,
        Ule => Ogt,
    };
    let (opposite, ones) = (test(b, opposite, lhs, rhs), int(b, ty, 1));
    Some(binary(b, llvm::XOR, opposite, ones))
}

/// Arithmetic on `i1`, done in 32 bits.
fn widened(b: &mut Builder, op: Op) -> Option<Value> {
    let opcode = b.opcode(op);
    let is_ordering = opcode == llvm::ICMP && !matches!(IntPredicate::of(b, op), IntPredicate::Eq | IntPredicate::Ne);
    b.before(op);
    let extension = match opcode {
        llvm::CTPOP | llvm::ABS => return Some(b.operand(op, 0)),
        llvm::CTLZ | llvm::CTTZ => {
            let one = int(b, Type::I1, 1);
            return Some(binary(b, llvm::XOR, b.operand(op, 0), one));
        }
        llvm::UDIV | llvm::UREM | llvm::LSHR | llvm::UMIN | llvm::UMAX | llvm::SHL => llvm::ZEXT,
        llvm::ADD | llvm::SUB | llvm::MUL | llvm::SDIV | llvm::SREM | llvm::ASHR | llvm::SMIN | llvm::SMAX => {
            llvm::SEXT
        }
        _ if is_ordering => llvm::SEXT,
        _ => return None,
    };
    let [lhs, rhs] = b.inputs(op).map(|value| b.value(extension, &[value], Type::I32, &[]));
    if is_ordering {
        return Some(compare(b, IntPredicate::of(b, op), lhs, rhs));
    }
    let wide = binary(b, opcode, lhs, rhs);
    Some(b.value(llvm::TRUNC, &[wide], Type::I1, &[]))
}

/// A minimum, maximum or absolute value as a comparison and a choice.
fn by_select(b: &mut Builder, op: Op) -> Option<Value> {
    let predicate = match b.opcode(op) {
        llvm::SMIN => IntPredicate::Slt,
        llvm::SMAX | llvm::ABS => IntPredicate::Sgt,
        llvm::UMIN => IntPredicate::Ult,
        llvm::UMAX => IntPredicate::Ugt,
        _ => return None,
    };
    b.before(op);
    let (lhs, ty) = (b.operand(op, 0), b.ty(b.result(op)));
    let rhs = if b.opcode(op) == llvm::ABS {
        let zero = int(b, ty, 0);
        binary(b, llvm::SUB, zero, lhs)
    } else {
        b.operand(op, 1)
    };
    let keeps_left = compare(b, predicate, lhs, rhs);
    Some(b.value(llvm::SELECT, &[keeps_left, lhs, rhs], ty, &[]))
}

/// How many loops hold each block of a function.
pub fn loop_depths(body: &Body) -> SecondaryMap<Block, u32> {
    let mut depths = SecondaryMap::new();
    find_loops(&Cfg::of_function(body)).into_iter().flat_map(|found| found.blocks).for_each(|block| depths[block] += 1);
    depths
}

/// For each block of a loop that holds no call and no other loop, the last block that every way into that loop passes.
pub fn preheaders_of_leaf_loops(body: &Body) -> SecondaryMap<Block, Option<Block>> {
    let (cfg, mut preheaders, mut seen) = (Cfg::of_function(body), SecondaryMap::new(), terrace_ir::EntitySet::new());
    for found in find_loops(&cfg) {
        let is_leaf = |&block: &Block| !seen.contains(block) && body.ops(block).all(|op| body.opcode(op) != llvm::CALL);
        if found.blocks.iter().all(is_leaf) {
            found.blocks.iter().for_each(|&block| preheaders[block] = cfg.idom(found.header));
        }
        seen.insert(found.header);
    }
    preheaders
}

/// The size and alignment of an `alloca` with a constant count.
pub fn alloca_layout(ctx: &Context, body: &Body, alloca: Op) -> (u64, u64) {
    let ty = body.type_attr(ctx, alloca, key::ELEM_TYPE);
    let count = body.constant_int(ctx, body.operand(alloca, 0)).unwrap_or(0).max(0) as u64;
    let alignment = body.int_attr(ctx, alloca, key::ALIGNMENT).unwrap_or(1) as u64;
    (ctx.size_of(ty).saturating_mul(count), alignment.max(ctx.align_of(ty)))
}

/// The runtime's function for a division or a conversion of `i128`.
pub fn wide_helper(body: &Body, op: Op) -> Option<&'static str> {
    let (from, to) = (body.ty(*body.operands(op).first()?), body.ty(body.results(op).next()?));
    Some(match (body.opcode(op), from, to) {
        (llvm::SDIV, Type::I128, _) => "__divti3",
        (llvm::UDIV, Type::I128, _) => "__udivti3",
        (llvm::SREM, Type::I128, _) => "__modti3",
        (llvm::UREM, Type::I128, _) => "__umodti3",
        (llvm::SITOFP, Type::I128, Type::F32) => "__floattisf",
        (llvm::SITOFP, Type::I128, Type::F64) => "__floattidf",
        (llvm::UITOFP, Type::I128, Type::F32) => "__floatuntisf",
        (llvm::UITOFP, Type::I128, Type::F64) => "__floatuntidf",
        (llvm::FPTOSI, Type::F32, Type::I128) => "__fixsfti",
        (llvm::FPTOSI, Type::F64, Type::I128) => "__fixdfti",
        (llvm::FPTOUI, Type::F32, Type::I128) => "__fixunssfti",
        (llvm::FPTOUI, Type::F64, Type::I128) => "__fixunsdfti",
        _ => return None,
    })
}

/// The 128 bits of a vector `constant` or `zero`.
pub fn vector_bytes(ctx: &Context, body: &Body, constant: Op) -> [u8; 16] {
    let lane_size = 16 / ctx.lanes(body.ty(body.result(constant))).unwrap_or(1) as usize;
    let bits = |element| match element {
        AttrKind::Int(value, _) => value as u128,
        AttrKind::Float(bits, _) => bits,
        _ => 0,
    };
    let elements = body.attr(constant, key::VALUE).into_iter().flat_map(|attr| ctx.dense_elements(attr));
    let lanes: Vec<u128> = elements.map(bits).collect();
    let mut bytes = [0; 16];
    for (lane, bits) in bytes.chunks_mut(lane_size).zip(lanes.iter().cycle()) {
        lane.copy_from_slice(&bits.to_le_bytes()[..lane_size]);
    }
    bytes
}

/// For each byte of the result of a `shufflevector`, which of its operands' 32 bytes it is.
pub fn shuffle_bytes(ctx: &Context, body: &Body, shuffle: Op) -> [u8; 16] {
    let mask = body.ints_attr(ctx, shuffle, key::MASK);
    let lane_size = 16 / mask.len();
    std::array::from_fn(|byte| (mask[byte / lane_size].max(0) as usize * lane_size + byte % lane_size) as u8)
}

/// The number that a `shufflevector` puts into every lane, if it is the idiom for that.
pub fn splatted(ctx: &Context, body: &Body, shuffle: Op) -> Option<Value> {
    let [_, element, position] = body.inputs(body.defined_by(body.operand(shuffle, 0), llvm::INSERTELEMENT)?);
    let picks_first = body.ints_attr(ctx, shuffle, key::MASK).iter().all(|&lane| lane == 0);
    (picks_first && body.constant_int(ctx, position)? == 0).then_some(element)
}

/// The constant by which every lane of a vector is shifted.
pub fn shift_count(ctx: &Context, body: &Body, shift: Op) -> Option<i128> {
    Some(vector_bytes(ctx, body, body.defined_by(body.operand(shift, 1), llvm::CONSTANT)?)[0].into())
}

/// On a native target, a call of a function named `PREFIX` `NAME.ANYTHING` is Cranelift's instruction `NAME`.
pub const INSTRUCTION_PREFIX: &str = "_terrace_instruction.";

/// The runtime's functions that a program may replace, for the runtime too, by defining and exporting them.
pub const REPLACEABLE: [&str; 3] = ["malloc", "realloc", "free"];

/// The error for a name that neither the program nor the runtime defines, at its first use. None if it has no use.
pub fn undefined_symbol(ctx: &Context, module: &Module, name: &str) -> Option<Diagnostic> {
    let (symbol, mut first_use) = (ctx.symbol(name), None);
    for body in &module.items {
        references(ctx, body, |op, used| first_use = first_use.or((used == symbol).then(|| body.span(op))));
    }
    let problem = match name {
        "__builtin_syscall6" => "needs a Linux target",
        _ if name.starts_with("__builtin_wasm_") => "needs the target wasm32-wasi",
        _ => "is declared, but defined neither in the program nor in Terrace's library",
    };
    Some(Diagnostic::error(first_use?, format!("'{name}' {problem}")))
}
