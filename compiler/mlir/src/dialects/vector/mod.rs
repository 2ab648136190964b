//! Vectors of any rank: moving lanes, combining them, masks, and transfers to and from memory.

mod checks;
mod lanes;
mod syntax;

pub use checks::{iteration, transfer_map};
pub use lanes::{moved_lanes, places, rank_of};
pub use terrace_dialects::vector::*;

use super::{INDEX, RESULTS, SHAPED, scf};
use checks::*;
use syntax::*;
use terrace_dialects::key;
use terrace_ir::Rule::{BoolLikeT, ElementOfT, In, T, U};
use terrace_ir::*;

const fn pure(operands: &'static [Slot], results: &'static [Slot]) -> OpDef {
    op(operands, results).classes(Class::VECTOR, Class::VECTOR).with(Traits::PURE)
}

const VECTOR: Rule = In(Class::VECTOR);
const SAME: &[Slot] = &[one("result", T)];
const OTHER: &[Slot] = &[one("result", U)];
const MOVE: OpDef = pure(&[one("source", T)], OTHER).syntax("%source attrs : T to U").verify(verify_move);
const MASKS: Class =
    Class { name: "a vector of i1", test: |ctx, ty| ctx.lanes(ty).is_some() && ctx.element(ty) == Type::I1 };
const INTEGERS: Class =
    Class { name: "a vector of integers", test: |ctx, ty| ctx.lanes(ty).is_some() && (Class::INT.test)(ctx, ty) };
const ANY_KIND: AttrDef = allowed(key::KIND, KIND);
const TRANSFER: &[AttrDef] = &[required(key::PERMUTATION_MAP, AttrForm::Map), allowed(key::IN_BOUNDS, AttrForm::Any)];
const READING: OpDef = op(&[one("base", U), many("indices", INDEX), one("mask", BoolLikeT), one("others", T)], SAME)
    .classes(Class::VECTOR, Class::MEMREF)
    .with(Traits::READS)
    .syntax("%base[%indices], %mask, %others attrs : U, type(%mask), T into type(results)")
    .verify(verify_masked);
const WRITING: OpDef = OpDef { results: &[], traits: Traits::empty(), ..READING }
    .syntax("%base[%indices], %mask, %others attrs : U, type(%mask), T");
const SCATTERED: &[Slot] =
    &[one("base", U), many("indices", INDEX), one("offsets", In(INTEGERS)), one("mask", BoolLikeT), one("others", T)];

dialect! { 23 "vector";
    SHAPE_CAST "shape_cast" MOVE, "The same lanes in another shape.";
    TRANSPOSE "transpose" MOVE.attrs(&[required(key::PERMUTATION, AttrForm::Ints)]).syntax("%source, [$permutation] attrs : T to U"), "Reorders the dimensions.";
    FLAT_TRANSPOSE "flat_transpose" MOVE.attrs(&[required(key::ROWS, AttrForm::Int), required(key::COLUMNS, AttrForm::Int)]).syntax("%source attrs : T -> U"),
        "Transposes a matrix that is held column by column.";
    EXTRACT_SLICE "extract_strided_slice" MOVE.attrs(&[required(key::OFFSETS, AttrForm::Any), required(key::SIZES, AttrForm::Any), required(key::STRIDES, AttrForm::Any)]),
        "A block of a vector.";
    INSERT_SLICE "insert_strided_slice" OpDef { operands: &[one("source", T), one("destination", U)], ..MOVE }.syntax("%source, %destination attrs : T into U")
        .attrs(&[required(key::OFFSETS, AttrForm::Any), required(key::STRIDES, AttrForm::Any)]), "A vector with a block replaced.";
    SHUFFLE "shuffle" OpDef { operands: &[one("first", T), one("second", VECTOR)], ..MOVE }.attrs(&[required(key::MASK, AttrForm::Any)])
        .custom(parse_shuffle, |printer, op| printer.formatted(op, "%first, %second $mask attrs : T, type(%second)")), "Picks rows from two vectors.";
    INTERLEAVE "interleave" OpDef { operands: &[one("even", T), one("odd", T)], ..MOVE }.syntax("%even, %odd attrs : T -> U"), "The lanes of two vectors in turn.";
    DEINTERLEAVE "deinterleave" OpDef { results: &[one("even", U), one("odd", U)], ..MOVE }.syntax("%source attrs : T -> U"), "The even lanes, and the odd ones.";
    FROM_ELEMENTS "from_elements" pure(&[many("elements", ElementOfT)], SAME).syntax("%elements attrs : T").verify(verify_move), "A vector of these numbers.";
    TO_ELEMENTS "to_elements" pure(&[one("source", T)], &[many("elements", ElementOfT)]).custom(parse_to_elements, |printer, op| printer.formatted(op, TO_ELEMENTS_FORMAT))
        .verify(verify_move), "Each lane as a number.";
    BITCAST "bitcast" MOVE.verify(verify_bitcast), "The same bits as lanes of another type.";
    STEP "step" pure(&[], SAME).classes(INTEGERS, Class::ANY).syntax("attrs : T"), "0, 1, 2 and so on.";
    VSCALE "vscale" pure(&[], &[one("factor", INDEX)]).syntax("attrs"), "What the extents of scalable vectors are multiplied by: 1.";

    CONSTANT_MASK "constant_mask" pure(&[], SAME).classes(MASKS, Class::ANY).attrs(&[required(key::MASK_DIM_SIZES, AttrForm::Any)]).syntax("$mask_dim_sizes attrs : T")
        .verify(verify_mask_sizes), "True below a fixed bound in each dimension.";
    CREATE_MASK "create_mask" pure(&[many("bounds", INDEX)], SAME).classes(MASKS, Class::ANY).syntax("%bounds attrs : T").verify(verify_mask_sizes), "True below a bound in each dimension.";
    MASK "mask" op(&[one("mask", In(MASKS)), optional("others", ANY)], RESULTS).regions(1).with(Traits::RECURSIVE).custom(parse_mask, print_mask).verify(verify_mask),
        "Runs one op on the lanes that a mask picks.";
    YIELD "yield" scf::YIELDING, "Ends a vector.mask.";

    CONTRACT "contract" op(&[one("lhs", VECTOR), one("rhs", VECTOR), one("start", T)], SAME).with(Traits::PURE).custom(parse_contract, print_contract).verify(verify_combination)
        .attrs(&[required(key::INDEXING_MAPS, AttrForm::Any), required(key::ITERATOR_TYPES, AttrForm::Any), ANY_KIND]), "Sums of products, over the dimensions that maps give.";
    OUTERPRODUCT "outerproduct" pure(&[one("lhs", VECTOR), one("rhs", ANY), optional("start", T)], SAME).attrs(&[ANY_KIND]).verify(verify_combination)
        .custom(parse_outerproduct, |printer, op| printer.formatted(op, "%lhs, %rhs{?, %start?} attrs : type(%lhs), type(%rhs)")), "Each lane of one vector times each of another.";
    MULTI_REDUCTION "multi_reduction" op(&[one("source", VECTOR), one("start", T)], SAME).with(Traits::PURE).verify(verify_combination)
        .attrs(&[required(key::KIND, KIND), required(key::REDUCTION_DIMS, AttrForm::Any)])
        .syntax("{!#vector.kind!}<$kind>, %source, %start attrs $reduction_dims : type(%source) to T"), "Combines the lanes along some dimensions.";
    SCAN "scan" pure(&[one("source", T), one("start", U)], &[one("running", T), one("last", U)]).syntax("{!#vector.kind!}<$kind>, %source, %start attrs : T, U").verify(verify_scan)
        .attrs(&[required(key::KIND, KIND), required(key::REDUCTION_DIM, AttrForm::Int), required(key::INCLUSIVE, AttrForm::Int)]), "Running totals along a dimension.";
    MATRIX_MULTIPLY "matrix_multiply" pure(&[one("lhs", VECTOR), one("rhs", VECTOR)], SAME).syntax("%lhs, %rhs attrs : functype").verify(verify_combination)
        .attrs(&[required(key::LHS_ROWS, AttrForm::Int), required(key::LHS_COLUMNS, AttrForm::Int), required(key::RHS_COLUMNS, AttrForm::Int)]),
        "The product of matrices that are held column by column.";

    TRANSFER_READ "transfer_read" op(&[one("source", U), many("indices", INDEX), one("padding", ANY), optional("mask", In(MASKS))], SAME).classes(Class::VECTOR, SHAPED)
        .with(Traits::READS).attrs(TRANSFER).custom(parse_transfer, print_transfer).verify(verify_transfer),
        "Reads a block of a memref or tensor, with a padding for what lies outside it.";
    TRANSFER_WRITE "transfer_write" op(&[one("vector", T), one("destination", U), many("indices", INDEX), optional("mask", In(MASKS))], &[optional("result", U)])
        .classes(Class::VECTOR, SHAPED).attrs(TRANSFER).custom(parse_transfer, print_transfer).verify(verify_transfer),
        "Writes a block of a memref or tensor, less what lies outside it.";
    MASKEDLOAD "maskedload" READING, "Reads the consecutive elements that a mask picks.";
    MASKEDSTORE "maskedstore" WRITING, "Writes the consecutive elements that a mask picks.";
    EXPANDLOAD "expandload" READING, "Reads consecutive elements into the lanes that a mask picks.";
    COMPRESSSTORE "compressstore" WRITING, "Writes the lanes that a mask picks to consecutive elements.";
    GATHER "gather" OpDef { operands: SCATTERED, ..READING }.classes(Class::VECTOR, SHAPED)
        .syntax("%base[%indices] [%offsets], %mask, %others attrs : U, type(%offsets), type(%mask), T into type(results)"), "Reads each lane from an offset of its own.";
    SCATTER "scatter" OpDef { operands: SCATTERED, ..WRITING }.syntax("%base[%indices] [%offsets], %mask, %others attrs : U, type(%offsets), type(%mask), T"),
        "Writes each lane to an offset of its own.";
    TYPE_CAST "type_cast" pure(&[one("source", T)], OTHER).classes(Class::MEMREF, Class::MEMREF).syntax("%source attrs : T to U").verify(verify_type_cast),
        "A memref of numbers as a memref of one vector.";
}
