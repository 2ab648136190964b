//! What `wasmssa` and `wasmstack` share: the value types, the top-level ops, and one list of instructions.
//!
//! An instruction has Wasm's name without its type prefix, so `i64.div_s` is `div_s` on `i64`. Which types each
//! accepts is as in the WebAssembly specification, and is checked when the module is encoded.

use crate::{Inspect, func, key};
use terrace_ir::parse::{Parsed, Parser};
use terrace_ir::*;

/// A Wasm value type, with `v128` told apart by its lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    I32,
    I64,
    F32,
    F64,
    I8x16,
    I16x8,
    I32x4,
    I64x2,
    F32x4,
    F64x2,
}

impl Shape {
    pub const ALL: [Shape; 10] = {
        use Shape::*;
        [I32, I64, F32, F64, I8x16, I16x8, I32x4, I64x2, F32x4, F64x2]
    };
    pub const WORDS: &[&str] = &["i32", "i64", "f32", "f64", "i8x16", "i16x8", "i32x4", "i64x2", "f32x4", "f64x2"];

    #[inline]
    pub fn of(ctx: &Context, ty: Type) -> Option<Shape> {
        Some(match ty {
            Type::I32 => Shape::I32,
            Type::I64 => Shape::I64,
            Type::F32 => Shape::F32,
            Type::F64 => Shape::F64,
            _ => match (ctx.lanes(ty)?, ctx.element(ty)) {
                (16, Type::I8) => Shape::I8x16,
                (8, Type::I16) => Shape::I16x8,
                (4, Type::I32) => Shape::I32x4,
                (2, Type::I64) => Shape::I64x2,
                (4, Type::F32) => Shape::F32x4,
                (2, Type::F64) => Shape::F64x2,
                _ => return None,
            },
        })
    }

    /// The one shape that stands for all with the same value type.
    pub fn storage(self) -> Shape {
        if self as u8 > Shape::F64 as u8 { Shape::I8x16 } else { self }
    }

    /// The type of a local that can hold it.
    pub fn storage_type(self, ctx: &Context) -> Type {
        let scalars = [Type::I32, Type::I64, Type::F32, Type::F64];
        scalars.get(self as usize).copied().unwrap_or_else(|| ctx.vector_type(16, Type::I8))
    }
}

pub(crate) const VALUE: Class =
    Class { name: "i32, i64, f32, f64 or a 128-bit vector", test: |ctx, ty| Shape::of(ctx, ty).is_some() };

pub(crate) const OFFSET: AttrDef = allowed(key::OFFSET, AttrForm::Int);
pub(crate) const LANE: AttrDef = required(key::LANE, AttrForm::Int);
pub(crate) const LANES: AttrDef = required(key::LANES, AttrForm::Ints);
pub(crate) const NUMBER: AttrDef = required(key::VALUE, AttrForm::Any);
pub(crate) const CALLEE: AttrDef = required(key::CALLEE, AttrForm::SymbolRef);
pub(crate) const GLOBAL_NAME: AttrDef = required(key::GLOBAL_NAME, AttrForm::SymbolRef);
pub(crate) const FUNCTION_TYPE: AttrDef = required(key::FUNCTION_TYPE, AttrForm::Type);
pub(crate) const NAME: AttrDef = required(key::SYM_NAME, AttrForm::Name);

pub(crate) const STATIC_DATA: OpDef = op(&[], &[]).syntax("$sym_name attrs").verify(verify_data).attrs(&[
    NAME,
    allowed(key::SIZE, AttrForm::Int),
    allowed(key::ALIGNMENT, AttrForm::Int),
    allowed(key::VALUE, AttrForm::Str),
    allowed(key::OFFSETS, AttrForm::Ints),
    allowed(key::ADDENDS, AttrForm::Ints),
]);

pub(crate) const LOCAL: AttrDef = required(key::LOCAL, AttrForm::Int);
pub(crate) const REFERENTS: AttrDef = allowed(key::REFERENTS, AttrForm::Any);

const ITEM: OpDef = op(&[], &[]).syntax("$sym_name attrs").verify(verify_top_level);
pub(crate) const LIMITED: OpDef =
    ITEM.attrs(&[NAME, required(key::SIZE, AttrForm::Int), allowed(key::MAXIMUM, AttrForm::Int)]);
pub(crate) const VARIABLE: OpDef = ITEM.attrs(&[NAME, NUMBER]).verify(|verifier, op| {
    let is_function = verifier.body.symbol_attr(verifier.ctx, op, key::VALUE).is_some();
    if is_function { Ok(()) } else { verify_number(verifier, op) }
});
pub(crate) const BYTES: OpDef = ITEM.attrs(&[NAME, required(key::VALUE, AttrForm::Str), OFFSET]);
pub(crate) const LIST: OpDef = ITEM.attrs(&[NAME, REFERENTS, OFFSET]);

/// Declares a dialect of the shared instructions, then its own. The names of definitions are the caller's constants.
macro_rules! wasm_dialect {
    ($id:literal $name:literal; $($own:tt)*) => {
        terrace_ir::dialect! { $id $name;
            FUNC "func" FUNCTION, "A function. With no body, it is one of the runtime's, or imported as its attributes say.";
            DATA "data" crate::wasm::STATIC_DATA, "Static data: `value`, then zeros up to `size`, with the addresses of `referents` at `offsets`. With no size, it is the runtime's.";
            CONST "const" CONSTANT, "A number, or a vector of numbers.";
            ADDRESS "address" ADDRESS_OF, "The address of data, or the index of a function in the table.";
            CALL "call" DIRECT_CALL, "Calls a function by name.";
            CALL_INDIRECT "call_indirect" INDIRECT_CALL, "Calls the function whose index in the table is the last operand.";
            RETURN "return" RETURNING, "Returns from the function.";
            UNREACHABLE "unreachable" TRAPPING, "Traps.";
            STACK_POINTER "stack_pointer" READ_STACK_POINTER, "Reads the global that marks the used part of the stack in memory.";
            SET_STACK_POINTER "set_stack_pointer" WRITE_STACK_POINTER, "Writes that global.";
            SELECT "select" CHOICE, "The first operand if the third is not zero, else the second.";
            BITSELECT "bitselect" CHOICE, "The bits of the first vector where those of the third are set, else of the second.";
            LOAD "load" READ, "Reads memory.";
            LOAD8_U "load8_u" READ, "Reads a byte, and widens it with zeros.";
            LOAD16_U "load16_u" READ, "Reads two bytes, and widens them with zeros.";
            STORE "store" WRITE, "Writes memory.";
            STORE8 "store8" WRITE, "Writes the low byte.";
            STORE16 "store16" WRITE, "Writes the low two bytes.";
            ADD "add" BINARY, "Adds.";
            SUB "sub" BINARY, "Subtracts the second operand from the first.";
            MUL "mul" BINARY, "Multiplies.";
            DIV "div" BINARY, "Divides floats.";
            DIV_S "div_s" DIVISION, "Divides signed integers.";
            DIV_U "div_u" DIVISION, "Divides unsigned integers.";
            REM_S "rem_s" DIVISION, "The remainder of signed division.";
            REM_U "rem_u" DIVISION, "The remainder of unsigned division.";
            AND "and" BINARY, "Bitwise and.";
            OR "or" BINARY, "Bitwise or.";
            XOR "xor" BINARY, "Bitwise exclusive or.";
            SHL "shl" SHIFT, "Shifts left.";
            SHR_S "shr_s" SHIFT, "Shifts right, copying the sign bit.";
            SHR_U "shr_u" SHIFT, "Shifts right, filling with zeros.";
            ROTL "rotl" BINARY, "Rotates left.";
            MIN "min" BINARY, "The lesser of two floats; NaN if either is.";
            MAX "max" BINARY, "The greater of two floats; NaN if either is.";
            MIN_S "min_s" BINARY, "The lesser of each pair of signed lanes.";
            MIN_U "min_u" BINARY, "The lesser of each pair of unsigned lanes.";
            MAX_S "max_s" BINARY, "The greater of each pair of signed lanes.";
            MAX_U "max_u" BINARY, "The greater of each pair of unsigned lanes.";
            COPYSIGN "copysign" BINARY, "The first float with the sign of the second.";
            CLZ "clz" UNARY, "Counts leading zero bits.";
            CTZ "ctz" UNARY, "Counts trailing zero bits.";
            POPCNT "popcnt" UNARY, "Counts the bits that are set.";
            ABS "abs" UNARY, "The absolute value.";
            NEG "neg" UNARY, "Negates.";
            SQRT "sqrt" UNARY, "The square root.";
            CEIL "ceil" UNARY, "Rounds up.";
            FLOOR "floor" UNARY, "Rounds down.";
            TRUNC "trunc" UNARY, "Rounds toward zero.";
            NEAREST "nearest" UNARY, "Rounds to the nearest integer, halves to even.";
            EXTEND8_S "extend8_s" UNARY, "Widens the low byte, copying its sign bit.";
            EXTEND16_S "extend16_s" UNARY, "Widens the low two bytes, copying their sign bit.";
            EQZ "eqz" TEST, "1 if the integer is zero, else 0.";
            EQ "eq" COMPARISON, "Whether they are equal: 1 or 0, or in each lane all ones or zeros.";
            NE "ne" COMPARISON, "Whether they are not equal.";
            LT "lt" COMPARISON, "Whether the first float is less.";
            LE "le" COMPARISON, "Whether the first float is less or equal.";
            GT "gt" COMPARISON, "Whether the first float is greater.";
            GE "ge" COMPARISON, "Whether the first float is greater or equal.";
            LT_S "lt_s" COMPARISON, "Whether the first is less, as signed integers.";
            LE_S "le_s" COMPARISON, "Whether the first is less or equal, as signed integers.";
            GT_S "gt_s" COMPARISON, "Whether the first is greater, as signed integers.";
            GE_S "ge_s" COMPARISON, "Whether the first is greater or equal, as signed integers.";
            LT_U "lt_u" COMPARISON, "Whether the first is less, as unsigned integers.";
            LE_U "le_u" COMPARISON, "Whether the first is less or equal, as unsigned integers.";
            GT_U "gt_u" COMPARISON, "Whether the first is greater, as unsigned integers.";
            GE_U "ge_u" COMPARISON, "Whether the first is greater or equal, as unsigned integers.";
            WRAP "wrap" CONVERSION, "The low half of an i64.";
            EXTEND_S "extend_s" CONVERSION, "Widens an i32, copying its sign bit.";
            EXTEND_U "extend_u" CONVERSION, "Widens an i32 with zeros.";
            TRUNC_SAT_S "trunc_sat_s" CONVERSION, "Converts a float to the signed integer toward zero, or the nearest that fits.";
            TRUNC_SAT_U "trunc_sat_u" CONVERSION, "Converts a float to the unsigned integer toward zero, or the nearest that fits.";
            CONVERT_S "convert_s" CONVERSION, "Converts a signed integer to the nearest float.";
            CONVERT_U "convert_u" CONVERSION, "Converts an unsigned integer to the nearest float.";
            DEMOTE "demote" CONVERSION, "Rounds an f64 to f32.";
            PROMOTE "promote" CONVERSION, "Widens an f32 to f64.";
            REINTERPRET "reinterpret" CONVERSION, "Reads the same bits as another type.";
            SPLAT "splat" CONVERSION, "A vector with the number in every lane.";
            EXTRACT_LANE "extract_lane" LANE_READ, "The number in one lane; a narrow one is widened with zeros.";
            REPLACE_LANE "replace_lane" LANE_WRITE, "A vector with one lane replaced.";
            SHUFFLE "shuffle" SHUFFLING, "Picks 16 of the 32 bytes of two vectors.";
            LOCAL_GET "local_get" READ_LOCAL, "Reads a local. The parameters are the first locals.";
            LOCAL_SET "local_set" WRITE_LOCAL, "Writes a local.";

            // Only a lifted module has the rest.
            MEMORY "memory" crate::wasm::LIMITED, "Linear memory, in pages of 64 KiB.";
            TABLE "table" crate::wasm::LIMITED, "A table of references.";
            GLOBAL "global" crate::wasm::VARIABLE, "A global, which starts as a number or a function.";
            SEGMENT "segment" crate::wasm::BYTES, "Bytes for memory. With an offset, they are put there at the start.";
            ELEMENTS "elements" crate::wasm::LIST, "References for a table. With an offset, they are put there at the start.";
            START "start" crate::wasm::LIST, "The functions that the program runs, in order.";
            GLOBAL_GET "global_get" READ_NAMED, "Reads a global.";
            GLOBAL_SET "global_set" WRITE_NAMED, "Writes a global.";
            REF_FUNC "ref_func" READ_NAMED, "A reference to a function.";
            LOAD8_S "load8_s" READ, "Reads a byte, and widens it with its sign.";
            LOAD16_S "load16_s" READ, "Reads two bytes, and widens them with their sign.";
            MEMORY_SIZE "memory_size" SERVICE, "The number of pages.";
            MEMORY_GROW "memory_grow" SERVICE, "Adds pages, and gives the old number, or -1.";
            MEMORY_COPY "memory_copy" SERVICE, "Copies bytes.";
            MEMORY_FILL "memory_fill" SERVICE, "Fills bytes.";
            MEMORY_INIT "memory_init" SERVICE, "Copies bytes from a segment.";
            DATA_DROP "data_drop" SERVICE, "Empties a segment.";
            TABLE_SIZE "table_size" SERVICE, "The number of entries.";
            TABLE_GROW "table_grow" SERVICE, "Adds entries, and gives the old number, or -1.";
            TABLE_GET "table_get" SERVICE, "Reads an entry.";
            TABLE_SET "table_set" SERVICE, "Writes an entry.";
            TABLE_FILL "table_fill" SERVICE, "Fills entries.";
            TABLE_COPY "table_copy" SERVICE, "Copies entries.";
            TABLE_INIT "table_init" SERVICE, "Copies entries from a list of elements.";
            ELEM_DROP "elem_drop" SERVICE, "Empties a list of elements.";
            ROTR "rotr" BINARY, "Rotates right.";
            EXTEND32_S "extend32_s" UNARY, "Widens the low four bytes, copying their sign bit.";
            TRUNC_S "trunc_s" CHECKED_CONVERSION, "Converts a float to the signed integer toward zero, or traps.";
            TRUNC_U "trunc_u" CHECKED_CONVERSION, "Converts a float to the unsigned integer toward zero, or traps.";
            NOT "not" UNARY, "Flips every bit.";
            ANDNOT "andnot" BINARY, "The bits of the first that the second lacks.";
            ANY_TRUE "any_true" TEST, "1 if any bit is set, else 0.";
            ALL_TRUE "all_true" TEST, "1 if no lane is zero, else 0.";
            BITMASK "bitmask" TEST, "The sign bit of each lane.";
            SWIZZLE "swizzle" BINARY, "The bytes of the first at the indices in the second.";
            EXTRACT_LANE_S "extract_lane_s" LANE_READ, "The number in one lane, widened with its sign.";
            PMIN "pmin" BINARY, "The second if it is less, else the first.";
            PMAX "pmax" BINARY, "The second if it is greater, else the first.";
            AVGR_U "avgr_u" BINARY, "The mean of unsigned lanes, rounded up.";
            Q15MULR_SAT_S "q15mulr_sat_s" BINARY, "Multiplies fractions of 15 bits, rounding and saturating.";
            PROMOTE_LOW "promote_low" CONVERSION, "Widens the low two floats.";
            DOT_S "dot_s" JOINING, "Multiplies signed lanes, and adds neighbouring products.";
            ADD_SAT_S "add_sat_s" BINARY, "Adds signed lanes, saturating.";
            ADD_SAT_U "add_sat_u" BINARY, "Adds unsigned lanes, saturating.";
            SUB_SAT_S "sub_sat_s" BINARY, "Subtracts signed lanes, saturating.";
            SUB_SAT_U "sub_sat_u" BINARY, "Subtracts unsigned lanes, saturating.";
            NARROW_S "narrow_s" JOINING, "Packs two vectors into signed lanes of half the width, saturating.";
            NARROW_U "narrow_u" JOINING, "Packs two vectors into unsigned lanes of half the width, saturating.";
            EXTEND_LOW_S "extend_low_s" CONVERSION, "Widens the low half of the signed lanes.";
            EXTEND_LOW_U "extend_low_u" CONVERSION, "Widens the low half of the unsigned lanes.";
            EXTEND_HIGH_S "extend_high_s" CONVERSION, "Widens the high half of the signed lanes.";
            EXTEND_HIGH_U "extend_high_u" CONVERSION, "Widens the high half of the unsigned lanes.";
            EXTMUL_LOW_S "extmul_low_s" JOINING, "Widens and multiplies the low half of the signed lanes.";
            EXTMUL_LOW_U "extmul_low_u" JOINING, "Widens and multiplies the low half of the unsigned lanes.";
            EXTMUL_HIGH_S "extmul_high_s" JOINING, "Widens and multiplies the high half of the signed lanes.";
            EXTMUL_HIGH_U "extmul_high_u" JOINING, "Widens and multiplies the high half of the unsigned lanes.";
            EXTADD_PAIRWISE_S "extadd_pairwise_s" CONVERSION, "Widens and adds neighbouring signed lanes.";
            EXTADD_PAIRWISE_U "extadd_pairwise_u" CONVERSION, "Widens and adds neighbouring unsigned lanes.";
            CONVERT_LOW_S "convert_low_s" CONVERSION, "Converts the low two signed lanes to floats.";
            CONVERT_LOW_U "convert_low_u" CONVERSION, "Converts the low two unsigned lanes to floats.";
            $($own)*
        }
    };
}
pub(crate) use wasm_dialect;

/// `@name(parameters) -> results attributes {...} { body }`
pub(crate) fn parse_func(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    func::parse_signature(parser, state, |ctx, inputs, results, _| ctx.function_type(inputs, results))
}

pub(crate) fn verify_signature(ctx: &Context, ty: Type) -> Result<(), String> {
    match ctx.kind(ty) {
        TypeKind::Function { inputs, results } if inputs.iter().chain(results).all(|&ty| (VALUE.test)(ctx, ty)) => {
            Ok(())
        }
        _ => Err(format!("needs a function type in which each type is {}", VALUE.name)),
    }
}

pub(crate) fn verify_top_level(verifier: &Verifier, op: Op) -> Result<(), String> {
    if op == verifier.body.root() { Ok(()) } else { Err("must be at the top level of the module".into()) }
}

pub(crate) fn verify_number(verifier: &Verifier, op: Op) -> Result<(), String> {
    let ty = verifier.body.attr(op, key::VALUE).and_then(|value| verifier.ctx.attr_type(value));
    if ty.is_some_and(|ty| (VALUE.test)(verifier.ctx, ty)) {
        Ok(())
    } else {
        Err(format!("needs a value of {}", VALUE.name))
    }
}

fn verify_data(verifier: &Verifier, op: Op) -> Result<(), String> {
    verify_top_level(verifier, op)?;
    let (ctx, body) = (verifier.ctx, verifier.body);
    let size = body.int_attr(ctx, op, key::SIZE).unwrap_or(0);
    let given = body.attr(op, key::VALUE).and_then(|value| ctx.as_bytes(value)).map_or(0, <[u8]>::len);
    let referents = body.attr(op, key::REFERENTS).and_then(|list| ctx.as_array(list)).unwrap_or_default();
    let offsets = body.ints_attr(ctx, op, key::OFFSETS);
    if given as i64 > size || offsets.iter().any(|offset| !(0..=size - 4).contains(offset)) {
        return Err("has contents that lie outside its size".into());
    }
    if !(body.int_attr(ctx, op, key::ALIGNMENT).unwrap_or(1) as u32).is_power_of_two() {
        return Err("needs an alignment that is a power of two".into());
    }
    let is_matched = offsets.len() == referents.len() && offsets.len() == body.ints_attr(ctx, op, key::ADDENDS).len();
    if is_matched { Ok(()) } else { Err("needs as many offsets, referents and addends".into()) }
}
