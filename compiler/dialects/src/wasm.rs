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
