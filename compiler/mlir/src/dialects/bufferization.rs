//! The border between tensors and memrefs.

use super::{Checked, INDEX, RANKED, TENSOR, check, memref};
use terrace_dialects::key;
use terrace_ir::Rule::{In, OfT, T, U};
use terrace_ir::parse::{Parsed, Parser};
use terrace_ir::*;

const CONTENTS: Rule = OfT(contents);
const FLAG: Rule = Rule::Is(Type::I1);
const DEALLOC_FORMAT: &str =
    "{?(%memrefs : type(%memrefs)) if (%conditions)?} {?retain (%retained : type(%retained))?} attrs";
const PROMISES: &[AttrDef] = &[allowed(key::RESTRICT, AttrForm::Flag), allowed(key::WRITABLE, AttrForm::Flag)];

dialect! { 19 "bufferization";
    ALLOC_TENSOR "alloc_tensor" op(&[many("sizes", INDEX), optional("copy", T), optional("hint", INDEX)], &[one("result", T)]).classes(RANKED, Class::ANY)
        .with(Traits::ALLOCATES).syntax("(%sizes) {?copy(%copy)?} {?size_hint=%hint?} attrs : T").verify(verify_allocation), "A tensor with a buffer of its own.";
    DEALLOC_TENSOR "dealloc_tensor" op(&[one("tensor", In(TENSOR))], &[]).syntax("%tensor attrs : type(%tensor)"),
        "Marks the end of a tensor's use. Its buffer is freed with or without this.";
    TO_TENSOR "to_tensor" op(&[one("memref", T)], &[one("tensor", CONTENTS)]).classes(memref::BUFFER, Class::ANY).with(Traits::READS).attrs(PROMISES)
        .syntax("%memref {?$restrict?} {?$writable?} attrs : T {!to U!}"), "What a buffer holds now.";
    TO_MEMREF "to_memref" op(&[one("tensor", CONTENTS)], &[one("memref", T)]).classes(memref::BUFFER, Class::ANY).with(Traits::ALLOCATES)
        .attrs(&[allowed(key::READ_ONLY_FLAG, AttrForm::Flag)]).renamed("bufferization.to_buffer")
        .custom(parse_to_memref, |printer, op| printer.formatted(op, "%tensor {?$read_only?} attrs : T")), "A buffer that holds a tensor.";
    MATERIALIZE "materialize_in_destination" op(&[one("source", In(RANKED)), one("destination", In(super::SHAPED))], &[optional("result", In(RANKED))]).attrs(PROMISES)
        .syntax("%source in {?$restrict?} {?$writable?} %destination attrs : functype").verify(verify_materialize), "Copies a tensor into a buffer, or into that of another tensor.";
    DEALLOC "dealloc" op(&[many("memrefs", In(memref::BUFFER)), many("conditions", FLAG), many("retained", In(memref::BUFFER))], &[many("owned", FLAG)])
        .custom(parse_dealloc, |printer, op| printer.formatted(op, DEALLOC_FORMAT)).verify(verify_dealloc), "Frees the buffers whose conditions hold, but for those that are retained.";
    CLONE "clone" op(&[one("source", T)], &[one("result", U)]).classes(memref::BUFFER, memref::BUFFER).syntax("%source attrs : T to U")
        .verify(|verifier, op| memref::verify_alike(verifier, verifier.body.operand(op, 0), verifier.body.result(op))), "A new buffer with the same contents.";
}

fn contents(ctx: &Context, buffer: Type) -> Type {
    match ctx.is_unranked(buffer) {
        true => ctx.ty(TypeKind::UnrankedTensor(ctx.element(buffer))),
        false => ctx.tensor_type(ctx.shape(buffer), ctx.element(buffer)),
    }
}

/// Later releases put the tensor's type before the memref's.
fn parse_to_memref(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let tensor = parser.operand()?;
    state.attrs.extend(parser.eat("read_only").then_some((key::READ_ONLY_FLAG, Attr::UNIT)));
    state.attrs.extend(parser.dict()?);
    let first = parser.colon_type()?;
    let buffer = if parser.eat("to") { parser.ty()? } else { first };
    state.results.push(buffer);
    parser.resolve(tensor, contents(parser.ctx, buffer)).map(|tensor| state.operands.push(tensor))
}

fn parse_dealloc(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    parser.formatted(parser.ctx.def(DEALLOC), DEALLOC_FORMAT, state)?;
    let sizes = super::integers(parser.ctx, super::state_attr(state, Symbol::SEGMENTS));
    state.results.resize(sizes[2] as usize, Type::I1);
    Ok(())
}

fn verify_dealloc(verifier: &Verifier, op: Op) -> Checked {
    let [buffers, conditions, retained] = [0, 1, 2].map(|slot| verifier.body.slot(verifier.ctx, op, slot).len());
    check(
        buffers == conditions && retained == verifier.body.results(op).len(),
        "needs a condition for each memref, and a result for each that it retains",
    )
}

fn verify_allocation(verifier: &Verifier, op: Op) -> Checked {
    let (ctx, body) = (verifier.ctx, verifier.body);
    match body.slot(ctx, op, 1).is_empty() {
        true => memref::verify_sizes(verifier, op, 0),
        false => check(body.slot(ctx, op, 0).is_empty(), "takes its extents from the tensor that it copies"),
    }
}

fn verify_materialize(verifier: &Verifier, op: Op) -> Checked {
    let [source, destination] = verifier.body.inputs(op);
    memref::verify_alike(verifier, source, destination)?;
    super::linalg::verify_results(verifier, op, &[destination])
}
