//! Offers a kernel to the page's GPU, with the ranges of memory that it touches. If the page declines, it runs on the CPU.

use super::{Chunks, free_values, wgsl};
use crate::Support;
use crate::loops::Obstacle;
use crate::loops::dependence::build_ranges;
use crate::loops::nest::Nest;
use terrace_dialects::{Build, Inspect, IntPredicate, arith, key, llvm};
use terrace_ir::print::Listing;
use terrace_ir::*;

pub const LAUNCH: &str = "_terrace_device_launch";
/// The alias class of the stores that prepare a launch, and of their `alloca`.
pub const BOOKKEEPING: u8 = 127;

/// Gives whether the GPU has taken the work, when the program runs.
pub(super) fn offer(b: &mut Builder, support: &mut Support, nest: &Nest, chunks: &Chunks) -> Result<Value, Obstacle> {
    // Without a reduction, each trip can be an invocation.
    let one = b.size(1);
    let (size, count) = if chunks.parts.is_empty() { (one, nest.counted.trips) } else { (chunks.size, chunks.count) };
    let kernel = chunks.build_loop(b, size, count);
    let is_literal = |b: &Builder, value: Value| {
        b.defined_by(value, llvm::ADDRESSOF).is_none() && b.constant_float(b.ctx, value).is_none_or(f64::is_finite)
    };
    let (fixed, mut free) = free_values(b, kernel);
    let (fixed, computed): (Vec<Value>, Vec<Value>) = fixed.into_iter().partition(|&value| is_literal(b, value));
    free.extend(computed);
    let text = wgsl::shader(b, kernel, &fixed, &free);
    b.erase(kernel);
    let (text, mut ranges) = (text?, build_ranges(b, nest)?);
    for &(_, _, parts) in &chunks.parts {
        let (start, bytes) = (b.cast(llvm::PTRTOINT, parts, Type::I32), b.binary_imm(arith::MULI, count, 4));
        ranges.push(([start, b.binary(arith::ADDI, start, bytes)], true));
    }

    let mut words = vec![count];
    words.extend(
        free.iter().map(|&value| if b.ty(value) == Type::I1 { b.cast(arith::EXTUI, value, Type::I32) } else { value }),
    );
    let counts = [words.len(), ranges.len()].map(|count| b.size(count as i64));
    for ([start, end], is_written) in ranges {
        words.extend([start, end, b.size(is_written.into())]);
    }
    let record = b.alloca(b.ctx.array_type(words.len() as u64, Type::I32), 1);
    b.defining_op(record).into_iter().for_each(|own| b.set_attr(own, key::ALIAS, Attr::small(BOOKKEEPING)));
    for (offset, word) in (0..).step_by(4).zip(words) {
        let address = b.offset(record, offset);
        b.store_in(BOOKKEEPING, word, address);
    }
    let source = support.string(b, text.as_bytes());
    let is_taken = support.call(b, LAUNCH, &[source, record, counts[0], counts[1]], &[Type::I32], &[])[0];
    let call = b.defining_op(is_taken).expect("a call gives it");
    let classes: Vec<i64> = nest.accesses.iter().map(|access| b.small_attr(access.op, key::ALIAS).into()).collect();
    let (classes, text) = (b.ctx.ints_attr(Type::I32, &classes), b.ctx.str_attr(&text));
    b.set_attr(call, key::DEVICE_CLASSES, classes);
    b.set_attr(call, key::SHADER, text);
    Ok(b.cmpi_imm(IntPredicate::Ne, is_taken, 0))
}

/// The `wgsl` stage: each shader, as lines of its loop.
pub fn shaders(ctx: &Context, module: &Module) -> Listing {
    let mut listing = Listing::default();
    for (body, op) in module.items.iter().flat_map(|body| body.all_ops().into_iter().map(move |op| (body, op))) {
        let Some(text) = body.symbol_attr(ctx, op, key::SHADER) else { continue };
        listing
            .push_line(body.span(op), &format!("// A kernel of {}", body.name(ctx).map_or("", |name| ctx.name(name))));
        ctx.name(text).lines().chain([""]).for_each(|line| listing.push_line(body.span(op), line));
    }
    if listing.text.is_empty() {
        listing.push_line(terrace_source::Span::NONE, "// No loop runs on the GPU. The remark on each loop says why.");
    }
    listing
}
