//! Structured ops: loops over operands that are read and written through affine maps, on memrefs or on tensors.
//!
//! Every such op holds its body as a region, and [`indexing_maps`] gives its maps, so a pass treats all as generic.

mod named;
mod syntax;

use super::{
    Checked, INDEX, RANKED, SHAPED, check, dimensions, listed_maps, loop_extents, memref, others, permutation, scf,
};
use syntax::*;
use terrace_dialects::{Inspect, key};
use terrace_ir::Rule::In;
use terrace_ir::*;

const RESULTS: &[Slot] = &[many("results", In(RANKED))];
const STRUCTURED: OpDef =
    op(&[many("inputs", ANY), many("outputs", In(SHAPED))], RESULTS).regions(1).verify(verify_structured);
/// The line of help ends in the subscripts of each operand, which `named.rs` reads.
const NAMED: OpDef = STRUCTURED.custom(parse_named, print_named);
/// The last operand is the output; for `linalg.reduce`, the last half are.
const SHORT: OpDef = OpDef { operands: &[many("operands", In(SHAPED))], ..STRUCTURED }.custom(parse_short, print_short);

dialect! { 20 "linalg";
    YIELD "yield" scf::YIELDING, "Gives an element of each output.";
    INDEX_OF "index" op(&[], &[one("index", INDEX)]).with(Traits::READS).attrs(&[required(key::DIM, AttrForm::Int)]).syntax("$dim attrs : type(results)").verify(verify_index),
        "The counter of one of the loops of the op that it is in.";
    SOFTMAX "softmax" op(&[one("input", In(SHAPED)), one("output", In(SHAPED))], RESULTS).attrs(&[required(key::DIMENSION, AttrForm::Int)]).verify(verify_softmax)
        .syntax("attrs dimension($dimension) ins(%input : type(%input)) outs(%output : type(%output)) {?-> type(results)?}"), "exp(x) over its sum along a dimension.";
    GENERIC "generic" STRUCTURED.attrs(&[required(key::INDEXING_MAPS, AttrForm::Any), required(key::ITERATOR_TYPES, AttrForm::Any)]).custom(parse_generic, print_generic),
        "Runs a region at each point of a nest of loops, on the elements that a map for each operand picks.";
    MAP "map" SHORT, "Runs a region on the elements at each position.";
    REDUCE "reduce" SHORT.attrs(&[required(key::DIMENSIONS, AttrForm::Ints)]), "Combines elements along some dimensions.";
    TRANSPOSE "transpose" SHORT.attrs(&[required(key::PERMUTATION, AttrForm::Ints)]), "Copies with the dimensions in another order.";
    BROADCAST "broadcast" SHORT.attrs(&[required(key::DIMENSIONS, AttrForm::Ints)]), "Copies along new dimensions.";

    FILL "fill" NAMED, "Sets every element to one value.";
    COPY "copy" NAMED, "Copies each element, converting its type.";
    ELEMWISE_UNARY "elemwise_unary" NAMED, "Applies the function fun to each element.";
    ELEMWISE_BINARY "elemwise_binary" NAMED, "Applies the function fun to each pair of elements.";
    ELEMENTWISE "elementwise" NAMED, "Applies the function kind to the elements at each position.";
    ADD "add" NAMED, "Adds element by element.";
    SUB "sub" NAMED, "Subtracts element by element.";
    MUL "mul" NAMED, "Multiplies element by element.";
    DIV "div" NAMED, "Divides element by element.";
    DIV_UNSIGNED "div_unsigned" NAMED, "Divides element by element, as unsigned.";
    MAX "max" NAMED, "The greater of each pair of elements.";
    MIN "min" NAMED, "The lesser of each pair of elements.";
    POWF "powf" NAMED, "Each element to the power of another.";
    SELECT "select" NAMED, "Chooses element by element.";
    ABS "abs" NAMED, "The absolute value of each element.";
    NEGF "negf" NAMED, "Negates each element.";
    CEIL "ceil" NAMED, "Rounds each element up.";
    FLOOR "floor" NAMED, "Rounds each element down.";
    ROUND "round" NAMED, "Rounds each element to the nearest integer.";
    RECIPROCAL "reciprocal" NAMED, "One over each element.";
    SQUARE "square" NAMED, "The square of each element.";
    SQRT "sqrt" NAMED, "The square root of each element.";
    RSQRT "rsqrt" NAMED, "One over the square root of each element.";
    EXP "exp" NAMED, "e to the power of each element.";
    LOG "log" NAMED, "The natural logarithm of each element.";
    TANH "tanh" NAMED, "The hyperbolic tangent of each element.";
    ERF "erf" NAMED, "The error function of each element.";

    CONTRACT "contract" NAMED, "Adds products, as its indexing_maps say.";
    DOT "dot" NAMED, "Adds a dot product: k, k ->";
    MATVEC "matvec" NAMED, "Adds a matrix times a vector: m k, k -> m";
    VECMAT "vecmat" NAMED, "Adds a vector times a matrix: k, k n -> n";
    MATMUL "matmul" NAMED, "Adds a matrix product: m k, k n -> m n";
    MATMUL_UNSIGNED "matmul_unsigned" NAMED, "Adds a matrix product of unsigned integers: m k, k n -> m n";
    MATMUL_TRANSPOSE_A "matmul_transpose_a" NAMED, "Adds a matrix product: k m, k n -> m n";
    MATMUL_TRANSPOSE_B "matmul_transpose_b" NAMED, "Adds a matrix product: m k, n k -> m n";
    QUANTIZED_MATMUL "quantized_matmul" NAMED, "Adds a matrix product, less a zero point for each factor: m k, k n, , -> m n";
    MMT4D "mmt4d" NAMED, "Adds a product of tiled matrices: m k i l, n k j l -> m n i j";
    BATCH_MMT4D "batch_mmt4d" NAMED, "Adds products of tiled matrices: b m k i l, b n k j l -> b m n i j";
    QUANTIZED_BATCH_MATMUL "quantized_batch_matmul" NAMED, "Adds matrix products, less a zero point for each factor: b m k, b k n, , -> b m n";
    BATCH_MATVEC "batch_matvec" NAMED, "Adds matrices times vectors: b m k, b k -> b m";
    BATCH_VECMAT "batch_vecmat" NAMED, "Adds vectors times matrices: b k, b k n -> b n";
    BATCH_MATMUL "batch_matmul" NAMED, "Adds matrix products: b m k, b k n -> b m n";
    BATCH_MATMUL_TRANSPOSE_A "batch_matmul_transpose_a" NAMED, "Adds matrix products: b k m, b k n -> b m n";
    BATCH_MATMUL_TRANSPOSE_B "batch_matmul_transpose_b" NAMED, "Adds matrix products: b m k, b n k -> b m n";
    BATCH_REDUCE_MATMUL "batch_reduce_matmul" NAMED, "Adds a sum of matrix products: b m k, b k n -> m n";
    CONV_1D "conv_1d" NAMED, "Adds a convolution: w+j, j -> w";
    CONV_2D "conv_2d" NAMED, "Adds a convolution: h+i w+j, i j -> h w";
    CONV_3D "conv_3d" NAMED, "Adds a convolution: d+k h+i w+j, k i j -> d h w";
    CONV_1D_NWC_WCF "conv_1d_nwc_wcf" NAMED, "Adds a convolution: n w+j c, j c f -> n w f";
    CONV_1D_NCW_FCW "conv_1d_ncw_fcw" NAMED, "Adds a convolution: n c w+j, f c j -> n f w";
    CONV_2D_NHWC_HWCF "conv_2d_nhwc_hwcf" NAMED, "Adds a convolution: n h+i w+j c, i j c f -> n h w f";
    CONV_2D_NHWC_FHWC "conv_2d_nhwc_fhwc" NAMED, "Adds a convolution: n h+i w+j c, f i j c -> n h w f";
    CONV_2D_NHWC_HWCF_Q "conv_2d_nhwc_hwcf_q" NAMED, "Adds a convolution, less a zero point for each factor: n h+i w+j c, i j c f, , -> n h w f";
    CONV_2D_NHWC_FHWC_Q "conv_2d_nhwc_fhwc_q" NAMED, "Adds a convolution, less a zero point for each factor: n h+i w+j c, f i j c, , -> n h w f";
    CONV_2D_NGCHW_GFCHW_Q "conv_2d_ngchw_gfchw_q" NAMED, "Adds a grouped convolution, less a zero point for each factor: n g c h+i w+j, g f c i j, , -> n g f h w";
    CONV_2D_NCHW_FCHW "conv_2d_nchw_fchw" NAMED, "Adds a convolution: n c h+i w+j, f c i j -> n f h w";
    CONV_2D_NGCHW_FGCHW "conv_2d_ngchw_fgchw" NAMED, "Adds a grouped convolution: n g c h+i w+j, f g c i j -> n g f h w";
    CONV_2D_NGCHW_GFCHW "conv_2d_ngchw_gfchw" NAMED, "Adds a grouped convolution: n g c h+i w+j, g f c i j -> n g f h w";
    CONV_3D_NDHWC_DHWCF "conv_3d_ndhwc_dhwcf" NAMED, "Adds a convolution: n d+k h+i w+j c, k i j c f -> n d h w f";
    CONV_3D_NCDHW_FCDHW "conv_3d_ncdhw_fcdhw" NAMED, "Adds a convolution: n c d+k h+i w+j, f c k i j -> n f d h w";
    DEPTHWISE_1D_NWC_WC "depthwise_conv_1d_nwc_wc" NAMED, "Adds a convolution of each channel: n w+j c, j c -> n w c";
    DEPTHWISE_2D_NHWC_HWC "depthwise_conv_2d_nhwc_hwc" NAMED, "Adds a convolution of each channel: n h+i w+j c, i j c -> n h w c";
    DEPTHWISE_2D_NHWC_HWCM "depthwise_conv_2d_nhwc_hwcm" NAMED, "Adds convolutions of each channel: n h+i w+j c, i j c m -> n h w c m";
    DEPTHWISE_2D_NCHW_CHW "depthwise_conv_2d_nchw_chw" NAMED, "Adds a convolution of each channel: n c h+i w+j, c i j -> n c h w";
    DEPTHWISE_1D_NWC_WCM "depthwise_conv_1d_nwc_wcm" NAMED, "Adds convolutions of each channel: n w+j c, j c m -> n w c m";
    DEPTHWISE_1D_NCW_CW "depthwise_conv_1d_ncw_cw" NAMED, "Adds a convolution of each channel: n c w+j, c j -> n c w";
    DEPTHWISE_2D_NHWC_HWC_Q "depthwise_conv_2d_nhwc_hwc_q" NAMED, "Adds a convolution of each channel, less a zero point for each factor: n h+i w+j c, i j c, , -> n h w c";
    DEPTHWISE_2D_NHWC_HWCM_Q "depthwise_conv_2d_nhwc_hwcm_q" NAMED, "Adds convolutions of each channel, less a zero point for each factor: n h+i w+j c, i j c m, , -> n h w c m";
    DEPTHWISE_3D_NDHWC_DHWC "depthwise_conv_3d_ndhwc_dhwc" NAMED, "Adds a convolution of each channel: n d+k h+i w+j c, k i j c -> n d h w c";
    DEPTHWISE_3D_NDHWC_DHWCM "depthwise_conv_3d_ndhwc_dhwcm" NAMED, "Adds convolutions of each channel: n d+k h+i w+j c, k i j c m -> n d h w c m";
    DEPTHWISE_3D_NCDHW_CDHW "depthwise_conv_3d_ncdhw_cdhw" NAMED, "Adds a convolution of each channel: n c d+k h+i w+j, c k i j -> n c d h w";
    POOLING_NWC_MIN "pooling_nwc_min" NAMED, "Keeps the least of each window: n w+j c, j -> n w c";
    POOLING_NWC_MAX_UNSIGNED "pooling_nwc_max_unsigned" NAMED, "Keeps the greatest of each window, as unsigned: n w+j c, j -> n w c";
    POOLING_NWC_MIN_UNSIGNED "pooling_nwc_min_unsigned" NAMED, "Keeps the least of each window, as unsigned: n w+j c, j -> n w c";
    POOLING_NHWC_MAX_UNSIGNED "pooling_nhwc_max_unsigned" NAMED, "Keeps the greatest of each window, as unsigned: n h+i w+j c, i j -> n h w c";
    POOLING_NHWC_MIN_UNSIGNED "pooling_nhwc_min_unsigned" NAMED, "Keeps the least of each window, as unsigned: n h+i w+j c, i j -> n h w c";
    POOLING_NDHWC_MIN "pooling_ndhwc_min" NAMED, "Keeps the least of each window: n d+k h+i w+j c, k i j -> n d h w c";
    POOLING_NWC_SUM "pooling_nwc_sum" NAMED, "Adds the sum of each window: n w+j c, j -> n w c";
    POOLING_NWC_MAX "pooling_nwc_max" NAMED, "Keeps the greatest of each window: n w+j c, j -> n w c";
    POOLING_NCW_SUM "pooling_ncw_sum" NAMED, "Adds the sum of each window: n c w+j, j -> n c w";
    POOLING_NCW_MAX "pooling_ncw_max" NAMED, "Keeps the greatest of each window: n c w+j, j -> n c w";
    POOLING_NHWC_SUM "pooling_nhwc_sum" NAMED, "Adds the sum of each window: n h+i w+j c, i j -> n h w c";
    POOLING_NHWC_MAX "pooling_nhwc_max" NAMED, "Keeps the greatest of each window: n h+i w+j c, i j -> n h w c";
    POOLING_NHWC_MIN "pooling_nhwc_min" NAMED, "Keeps the least of each window: n h+i w+j c, i j -> n h w c";
    POOLING_NCHW_SUM "pooling_nchw_sum" NAMED, "Adds the sum of each window: n c h+i w+j, i j -> n c h w";
    POOLING_NCHW_MAX "pooling_nchw_max" NAMED, "Keeps the greatest of each window: n c h+i w+j, i j -> n c h w";
    POOLING_NDHWC_SUM "pooling_ndhwc_sum" NAMED, "Adds the sum of each window: n d+k h+i w+j c, k i j -> n d h w c";
    POOLING_NDHWC_MAX "pooling_ndhwc_max" NAMED, "Keeps the greatest of each window: n d+k h+i w+j c, k i j -> n d h w c";
}

pub fn is_structured(opcode: Opcode) -> bool {
    opcode.dialect() == ID && opcode.index() >= GENERIC.index()
}

/// How many of a structured op's operands are inputs. The outputs follow them.
pub fn input_count(ctx: &Context, body: &Body, op: Op) -> usize {
    match body.opcode(op) {
        REDUCE => body.operands(op).len() / 2,
        MAP | TRANSPOSE | BROADCAST => body.operands(op).len().saturating_sub(1),
        _ => body.slot(ctx, op, 0).len(),
    }
}

/// What an op's body is given of an operand: an element, or all of one that is not a tensor or memref.
pub fn item_type(ctx: &Context, operand: Type) -> Type {
    if (SHAPED.test)(ctx, operand) { ctx.element(operand) } else { operand }
}

pub fn item_shape(ctx: &Context, operand: Type) -> &[i64] {
    if (SHAPED.test)(ctx, operand) { ctx.shape(operand) } else { &[] }
}

/// The map from the loop counters to the subscripts of each operand.
pub fn indexing_maps(ctx: &Context, body: &Body, op: Op) -> Checked<Vec<AffineMap>> {
    let ranks: Vec<usize> = body.operands(op).iter().map(|&operand| item_shape(ctx, body.ty(operand)).len()).collect();
    let (inputs, &rank) = (input_count(ctx, body, op), ranks.last().ok_or("needs an output")?);
    let without = |rank: usize| {
        Ok::<_, String>(AffineMap::choosing(
            rank,
            others(rank, &dimensions(ctx, body.attr(op, key::DIMENSIONS), rank)?),
        ))
    };
    Ok(match body.opcode(op) {
        REDUCE => [vec![AffineMap::identity(ranks[0]); inputs], vec![without(ranks[0])?; inputs]].concat(),
        BROADCAST => vec![without(rank)?, AffineMap::identity(rank)],
        TRANSPOSE => {
            let order = permutation(ctx, body.attr(op, key::PERMUTATION), rank)?;
            let inverse = (0..rank).filter_map(|dimension| order.iter().position(|&source| source == dimension));
            vec![AffineMap::choosing(rank, inverse), AffineMap::identity(rank)]
        }
        _ if body.flag(op, key::INDEXING_MAPS) => listed_maps(ctx, body, op),
        _ => named::maps(ctx, body, op).unwrap_or_else(|| {
            ranks.iter().map(|&own| AffineMap::choosing(rank, 0..if own == 0 { 0 } else { rank })).collect()
        }),
    })
}

/// The attributes of a `linalg.generic` with these maps. A loop that an output does not move with is a reduction.
pub fn generic_attrs(ctx: &Context, maps: &[AffineMap]) -> [(Symbol, Attr); 2] {
    let written = &maps[maps.len() - 1];
    let kind = |dim: u32| {
        let word = if written.results.contains(&AffineExpr::Dim(dim)) { "parallel" } else { "reduction" };
        ctx.attr(AttrKind::Dialect { name: ctx.symbol(ITERATOR), params: [ctx.keyword_attr(word)].into() })
    };
    [
        (key::INDEXING_MAPS, ctx.array_attr(&Vec::from_iter(maps.iter().map(|map| ctx.map_attr(map.clone()))))),
        (key::ITERATOR_TYPES, ctx.array_attr(&Vec::from_iter((0..written.dims).map(kind)))),
    ]
}

/// The structured op that a `linalg.index` is in.
pub fn enclosing(body: &Body, op: Op) -> Option<Op> {
    std::iter::successors(body.parent(op), |&outer| body.parent(outer)).find(|&outer| is_structured(body.opcode(outer)))
}

/// Checks that an op gives a new tensor for each of its `outputs` that is one.
pub(super) fn verify_results(verifier: &Verifier, op: Op, outputs: &[Value]) -> Checked {
    let tensors: Vec<Type> =
        verifier.body.types(outputs).into_iter().filter(|&ty| verifier.ctx.is_tensor(ty)).collect();
    verifier.same_types("results", &verifier.body.types(verifier.body.results(op)), &tensors)
}

fn verify_structured(verifier: &Verifier, op: Op) -> Checked {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let (types, inputs, maps) =
        (body.types(body.operands(op)), input_count(ctx, body, op), indexing_maps(ctx, body, op)?);
    let shapes: Vec<&[i64]> = types.iter().map(|&ty| item_shape(ctx, ty)).collect();
    let extents = loop_extents(&maps, &shapes)?;
    for (number, (map, shape)) in
        maps.iter().zip(shapes).enumerate().filter(|_| extents.iter().all(|&extent| extent > 0))
    {
        for (linear, &extent) in
            map.results.iter().zip(shape).filter_map(|(result, extent)| Some((map.linear(result)?, extent)))
        {
            let steps =
                linear.factors.iter().zip(&extents).map(|(&factor, trips)| factor.max(0).saturating_mul(trips - 1));
            let last = steps.fold(linear.constant, i64::saturating_add);
            check(
                extent == DYNAMIC || last < extent,
                &format!("reaches index {last} of operand #{number}, whose extent there is {extent}"),
            )?;
        }
    }
    verify_results(verifier, op, &body.operands(op)[inputs..])?;
    let items: Vec<Type> = types.iter().map(|&ty| item_type(ctx, ty)).collect();
    // The body of a `linalg.map` takes the output too only in later releases.
    let is_given_output =
        body.opcode(op) != MAP || body.entry(op, 0).is_some_and(|block| body.args(block).len() > inputs);
    scf::verify_region(
        verifier,
        op,
        0,
        if is_given_output { &items } else { &items[..inputs] },
        YIELD,
        &items[inputs..],
    )
}

fn verify_index(verifier: &Verifier, op: Op) -> Checked {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let maps = indexing_maps(ctx, body, enclosing(body, op).ok_or("must be inside a linalg op")?).unwrap_or_default();
    let is_loop = |dim: i64| maps.first().is_none_or(|map| (0..map.dims.into()).contains(&dim));
    check(body.int_attr(ctx, op, key::DIM).is_some_and(is_loop), "names a loop that its op does not have")
}

fn verify_softmax(verifier: &Verifier, op: Op) -> Checked {
    let (ctx, body, [input, output]) = (verifier.ctx, verifier.body, verifier.body.inputs(op));
    let rank = ctx.shape(body.ty(input)).len() as i64;
    check(body.int_attr(ctx, op, key::DIMENSION).is_some_and(|dim| (0..rank).contains(&dim)), "has no such dimension")?;
    check(ctx.float_format(ctx.element(body.ty(input))).is_some(), "needs floats")?;
    memref::verify_alike(verifier, input, output).and_then(|()| verify_results(verifier, op, &[output]))
}
