//! The syntax of the DMA ops of `memref` and `affine`. They read and print; as upstream, nothing lowers them.

use super::{Checked, affine, check, memref};
use terrace_ir::parse::{Parsed, Parser};
use terrace_ir::print::Printer;
use terrace_ir::*;

pub(super) const DMA: OpDef = op(&[many("operands", ANY)], &[]).custom(parse, print).verify(verify);

/// What the op lists before its optional strides: an access, with the name that its map has in `affine`, or a count.
fn items(opcode: Opcode) -> &'static [Option<&'static str>] {
    match opcode {
        memref::DMA_START => &[Some("src_map"), Some("dst_map"), None, Some("tag_map")],
        affine::DMA_START => &[Some("src_map"), Some("dst_map"), Some("tag_map"), None],
        _ => &[Some("tag_map"), None],
    }
}

fn parse(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let (ctx, mut maps) = (parser.ctx, items(state.opcode).iter());
    let listed = parser.separated(|parser| {
        let first = parser.operand()?;
        let indices = match maps.next() {
            Some(Some(name)) if state.opcode.dialect() == affine::ID => {
                let (map, inputs) = parser.affine_subscripts()?;
                state.attrs.push((ctx.symbol(name), ctx.map_attr(map)));
                Some(inputs)
            }
            Some(Some(_)) => Some(parser.list("[]", Parser::operand)?),
            _ => None,
        };
        Ok((first, indices))
    })?;
    state.attrs.extend(parser.dict()?);
    parser.expect(":")?;
    for (first, indices) in listed {
        let ty = if indices.is_some() { parser.ty().inspect(|_| _ = parser.eat(","))? } else { Type::INDEX };
        state.operands.push(parser.resolve(first, ty)?);
        state.operands.extend(parser.resolve_as(&indices.unwrap_or_default(), Type::INDEX)?);
    }
    Ok(())
}

/// The operands of each item, and its map if it has one; none if they do not fit.
fn split<'a>(ctx: &'a Context, body: &'a Body, op: Op) -> Option<Vec<(&'a [Value], Option<&'a AffineMap>)>> {
    let (mut rest, mut found) = (body.operands(op), Vec::new());
    for name in items(body.opcode(op)) {
        let (ty, map) = (body.ty(*rest.first()?), name.and_then(|name| ctx.as_map(body.attr(op, ctx.symbol(name))?)));
        (name.is_some() == ctx.is_memref(ty)).then_some(())?;
        found.push((rest.split_off(..=map.map_or(ctx.shape(ty).len(), AffineMap::inputs))?, map));
    }
    found.extend(rest.chunks(1).map(|stride| (stride, None)));
    matches!(rest.len(), 0 | 2).then_some(found)
}

fn print(printer: &mut Printer, op: Op) {
    let (ctx, body) = (printer.ctx, printer.body);
    let found = split(ctx, body, op).expect("the op is verified");
    printer.text(" ").list(&found, |printer, &(values, map)| {
        printer.value(values[0]);
        match map {
            Some(map) => affine::print_subscripts(printer, map, &values[1..]),
            None if ctx.is_memref(body.ty(values[0])) => _ = printer.text("[").values(&values[1..]).text("]"),
            None => {}
        }
        printer
    });
    let maps = Vec::from_iter(items(body.opcode(op)).iter().flatten().map(|name| ctx.symbol(name)));
    let types = Vec::from_iter(found.iter().map(|item| body.ty(item.0[0])).filter(|&ty| ctx.is_memref(ty)));
    printer.dict(op, &maps).text(" : ").types(&types);
}

fn verify(verifier: &Verifier, op: Op) -> Checked {
    check(
        split(verifier.ctx, verifier.body, op).is_some(),
        "needs an index for each dimension of each memref, a count, and two strides or none",
    )
}
