//! The binary form of a `wasmstack` function's body.

use crate::stackify::Sink;
use terrace_dialects::wasmstack::{self as op, Shape};
use terrace_dialects::{Inspect, key};
use terrace_ir::{Attr, AttrKind, Body, Context, Opcode, Symbol, Type};
use terrace_source::{Diagnostic, Span};
use wasm_encoder::{BlockType, Encode, Ieee32, Ieee64, InstructionSink, MemArg, MemArgTarget, ValType};

pub const STACK_POINTER_GLOBAL: u32 = 0;

/// What every engine accepts, by the specification of WebAssembly's JavaScript interface.
const MOST_LOCALS: usize = 50_000;
const LARGEST_BODY: usize = 7_654_321;

/// A top-level op, ready for the linker.
pub struct Encoded {
    /// The op with nothing inside it.
    pub header: Body,
    pub code: Option<Code>,
}

/// The locals and the instructions of a function.
#[derive(Default)]
pub struct Code {
    pub bytes: Vec<u8>,
    /// What belongs at these offsets in `bytes`.
    pub marks: Vec<(usize, Mark)>,
}

#[derive(Clone, Copy)]
pub enum Mark {
    /// Instructions that are left out, because they hold a number that the linker chooses.
    Call(Symbol),
    CallIndirect(Type),
    Address(Symbol, u32),
    /// The source of the instructions from here on.
    Source(Span),
}

pub fn value_type(ctx: &Context, ty: Type) -> ValType {
    match Shape::of(ctx, ty) {
        Some(Shape::I32) => ValType::I32,
        Some(Shape::I64) => ValType::I64,
        Some(Shape::F32) => ValType::F32,
        Some(Shape::F64) => ValType::F64,
        _ => ValType::V128,
    }
}

pub struct Encoder<'a> {
    ctx: &'a Context,
    code: Code,
    marks_sources: bool,
    /// The first op that Wasm has no instruction for.
    misfit: Option<(Opcode, Span)>,
}

impl<'a> Encoder<'a> {
    /// Encodes the function `header`, whose ops `write` gives.
    pub fn function(
        ctx: &'a Context,
        header: &Body,
        marks_sources: bool,
        write: impl FnOnce(&mut Self),
    ) -> Result<Code, Diagnostic> {
        let (root, mut code) = (header.root(), Code::default());
        let locals = header.attr(root, key::LOCALS).and_then(|list| ctx.as_array(list)).unwrap_or_default();
        let runs = locals.chunk_by(|a, b| a == b);
        code.marks.push((0, Mark::Source(header.span(root))));
        runs.clone().count().encode(&mut code.bytes);
        for run in runs {
            run.len().encode(&mut code.bytes);
            value_type(ctx, ctx.as_type(run[0]).unwrap_or(Type::I32)).encode(&mut code.bytes);
        }
        let mut encoder = Encoder { ctx, code, marks_sources, misfit: None };
        write(&mut encoder);
        let Encoder { mut code, misfit, .. } = encoder;
        if let Some((opcode, span)) = misfit {
            return Err(Diagnostic::error(span, format!("'{}' cannot take this type or number", ctx.def(opcode).name)));
        }
        InstructionSink::new(&mut code.bytes).end();
        code.marks.push((code.bytes.len(), Mark::Source(Span::NONE)));
        let local_count = locals.len() + ctx.signature(header.function_type(ctx)).0.len();
        if local_count > MOST_LOCALS || code.bytes.len() > LARGEST_BODY {
            let message = "this function is too large for WebAssembly: it needs over 50,000 locals or 7 MB of code";
            return Err(Diagnostic::error(header.span(root), message));
        }
        Ok(code)
    }
}

impl Sink for Encoder<'_> {
    #[inline(always)]
    fn op(&mut self, opcode: Opcode, attrs: &[(Symbol, Attr)], span: Span) {
        if self.marks_sources {
            self.code.marks.push((self.code.bytes.len(), Mark::Source(span)));
        }
        if instruction(self.ctx, opcode, attrs, &mut self.code).is_none() {
            self.misfit.get_or_insert((opcode, span));
        }
    }
}

fn instruction(ctx: &Context, opcode: Opcode, attrs: &[(Symbol, Attr)], code: &mut Code) -> Option<()> {
    let attr = |key| attrs.iter().find(|entry| entry.0 == key).map(|entry| entry.1);
    let int = |key| attr(key).map_or(Some(0), |attr| attr.as_small().map(i128::from).or_else(|| ctx.as_int(attr)));
    let number = |key| u32::try_from(int(key)?).ok();
    let shape = |key| Shape::ALL[usize::from(attr(key).and_then(Attr::as_small).unwrap_or(0))];
    let (at, marks) = (code.bytes.len(), &mut code.marks);
    let mut mark = |mark| {
        marks.push((at, mark));
        Some(())
    };
    let sink = &mut InstructionSink::new(&mut code.bytes);
    match opcode {
        op::LOCAL_GET => sink.local_get(number(key::LOCAL)?),
        op::LOCAL_SET => sink.local_set(number(key::LOCAL)?),
        op::LOCAL_TEE => sink.local_tee(number(key::LOCAL)?),
        op::CONST => match *ctx.attr_kind(attr(key::VALUE)?) {
            AttrKind::Int(value, Type::I32) => sink.i32_const(value as i32),
            AttrKind::Int(value, _) => sink.i64_const(value as i64),
            AttrKind::Float(bits, Type::F32) => sink.f32_const(Ieee32::new(bits as u32)),
            AttrKind::Float(bits, _) => sink.f64_const(Ieee64::new(bits as u64)),
            AttrKind::Dense { ref data, .. } => {
                sink.v128_const(i128::from_le_bytes(std::array::from_fn(|at| data[at % data.len()])))
            }
            _ => return None,
        },
        op::ADDRESS => return mark(Mark::Address(ctx.as_symbol(attr(key::GLOBAL_NAME)?)?, int(key::OFFSET)? as u32)),
        op::CALL => return mark(Mark::Call(ctx.as_symbol(attr(key::CALLEE)?)?)),
        op::CALL_INDIRECT => return mark(Mark::CallIndirect(ctx.as_type(attr(key::FUNCTION_TYPE)?)?)),
        op::BLOCK => sink.block(BlockType::Empty),
        op::LOOP => sink.loop_(BlockType::Empty),
        op::IF => sink.if_(BlockType::Empty),
        op::END => sink.end(),
        op::BR => sink.br(number(key::DEPTH)?),
        op::BR_IF => sink.br_if(number(key::DEPTH)?),
        op::BR_TABLE => {
            let (&default, depths) = ctx.as_ints(attr(key::DEPTHS)?)?.split_last()?;
            sink.br_table(depths.iter().map(|&depth| depth as u32), default as u32)
        }
        op::RETURN => sink.return_(),
        op::UNREACHABLE => sink.unreachable(),
        op::DROP => sink.drop(),
        op::SELECT => sink.select(),
        op::BITSELECT => sink.v128_bitselect(),
        op::STACK_POINTER => sink.global_get(STACK_POINTER_GLOBAL),
        op::SET_STACK_POINTER => sink.global_set(STACK_POINTER_GLOBAL),
        op::SHUFFLE => {
            sink.i8x16_shuffle(<[i64; 16]>::try_from(ctx.as_ints(attr(key::LANES)?)?).ok()?.map(|lane| lane as u8))
        }
        op::LOAD | op::LOAD8_U | op::LOAD16_U => return access(sink, opcode, shape(key::RESULT), number(key::OFFSET)?),
        op::STORE | op::STORE8 | op::STORE16 => return access(sink, opcode, shape(key::STORED), number(key::OFFSET)?),
        op::EXTRACT_LANE | op::REPLACE_LANE => {
            return lane(sink, opcode, shape(key::SHAPE), number(key::LANE)?.try_into().ok()?);
        }
        _ if attr(key::RESULT).is_some() => return conversion(sink, opcode, shape(key::SHAPE), shape(key::RESULT)),
        _ => return numeric(sink, opcode, shape(key::SHAPE)),
    };
    Some(())
}

fn access(sink: &mut InstructionSink, opcode: Opcode, shape: Shape, offset: u32) -> Option<()> {
    // The alignment is only a hint, so the natural one is right for every access.
    let aligned = |bytes: u32| MemArg {
        offset: offset.into(),
        align: bytes.trailing_zeros(),
        target: MemArgTarget::Memory(0),
        ordering: None,
    };
    match (opcode, shape.storage()) {
        (op::LOAD, Shape::I32) => sink.i32_load(aligned(4)),
        (op::LOAD, Shape::I64) => sink.i64_load(aligned(8)),
        (op::LOAD, Shape::F32) => sink.f32_load(aligned(4)),
        (op::LOAD, Shape::F64) => sink.f64_load(aligned(8)),
        (op::LOAD, _) => sink.v128_load(aligned(16)),
        (op::LOAD8_U, Shape::I32) => sink.i32_load8_u(aligned(1)),
        (op::LOAD8_U, Shape::I64) => sink.i64_load8_u(aligned(1)),
        (op::LOAD16_U, Shape::I32) => sink.i32_load16_u(aligned(2)),
        (op::LOAD16_U, Shape::I64) => sink.i64_load16_u(aligned(2)),
        (op::STORE, Shape::I32) => sink.i32_store(aligned(4)),
        (op::STORE, Shape::I64) => sink.i64_store(aligned(8)),
        (op::STORE, Shape::F32) => sink.f32_store(aligned(4)),
        (op::STORE, Shape::F64) => sink.f64_store(aligned(8)),
        (op::STORE, _) => sink.v128_store(aligned(16)),
        (op::STORE8, Shape::I32) => sink.i32_store8(aligned(1)),
        (op::STORE8, Shape::I64) => sink.i64_store8(aligned(1)),
        (op::STORE16, Shape::I32) => sink.i32_store16(aligned(2)),
        (op::STORE16, Shape::I64) => sink.i64_store16(aligned(2)),
        _ => return None,
    };
    Some(())
}

/// Calls the method in the row of an opcode and the column of a shape. The columns are in the order of [`Shape::ALL`],
/// and `_` marks a combination that Wasm lacks.
macro_rules! instructions {
    ($sink:ident $arguments:tt, $opcode:expr, $shape:expr; $($name:ident [$($method:tt)+])+) => {
        match $opcode {
            $(op::$name => instructions!(@row $sink $arguments, $shape as u8, 0; $($method)+),)+
            _ => None,
        }
    };
    (@row $sink:ident $arguments:tt, $wanted:expr, $column:expr;) => { None };
    (@row $sink:ident $arguments:tt, $wanted:expr, $column:expr; _ $($rest:tt)*) => {
        instructions!(@row $sink $arguments, $wanted, $column + 1; $($rest)*)
    };
    (@row $sink:ident $arguments:tt, $wanted:expr, $column:expr; $method:ident $($rest:tt)*) => {
        if $wanted == $column {
            $sink.$method $arguments;
            Some(())
        } else {
            instructions!(@row $sink $arguments, $wanted, $column + 1; $($rest)*)
        }
    };
}

fn lane(sink: &mut InstructionSink, opcode: Opcode, shape: Shape, lane: u8) -> Option<()> {
    instructions! { sink(lane), opcode, shape;
        EXTRACT_LANE [_ _ _ _ i8x16_extract_lane_u i16x8_extract_lane_u i32x4_extract_lane i64x2_extract_lane f32x4_extract_lane f64x2_extract_lane]
        REPLACE_LANE [_ _ _ _ i8x16_replace_lane i16x8_replace_lane i32x4_replace_lane i64x2_replace_lane f32x4_replace_lane f64x2_replace_lane]
    }
}

fn numeric(sink: &mut InstructionSink, opcode: Opcode, shape: Shape) -> Option<()> {
    instructions! { sink(), opcode, shape;
        ADD [i32_add i64_add f32_add f64_add i8x16_add i16x8_add i32x4_add i64x2_add f32x4_add f64x2_add]
        SUB [i32_sub i64_sub f32_sub f64_sub i8x16_sub i16x8_sub i32x4_sub i64x2_sub f32x4_sub f64x2_sub]
        MUL [i32_mul i64_mul f32_mul f64_mul _ i16x8_mul i32x4_mul i64x2_mul f32x4_mul f64x2_mul]
        DIV [_ _ f32_div f64_div _ _ _ _ f32x4_div f64x2_div]
        DIV_S [i32_div_s i64_div_s]
        DIV_U [i32_div_u i64_div_u]
        REM_S [i32_rem_s i64_rem_s]
        REM_U [i32_rem_u i64_rem_u]
        AND [i32_and i64_and _ _ v128_and v128_and v128_and v128_and v128_and v128_and]
        OR [i32_or i64_or _ _ v128_or v128_or v128_or v128_or v128_or v128_or]
        XOR [i32_xor i64_xor _ _ v128_xor v128_xor v128_xor v128_xor v128_xor v128_xor]
        SHL [i32_shl i64_shl _ _ i8x16_shl i16x8_shl i32x4_shl i64x2_shl]
        SHR_S [i32_shr_s i64_shr_s _ _ i8x16_shr_s i16x8_shr_s i32x4_shr_s i64x2_shr_s]
        SHR_U [i32_shr_u i64_shr_u _ _ i8x16_shr_u i16x8_shr_u i32x4_shr_u i64x2_shr_u]
        ROTL [i32_rotl i64_rotl]
        MIN [_ _ f32_min f64_min _ _ _ _ f32x4_min f64x2_min]
        MAX [_ _ f32_max f64_max _ _ _ _ f32x4_max f64x2_max]
        MIN_S [_ _ _ _ i8x16_min_s i16x8_min_s i32x4_min_s]
        MIN_U [_ _ _ _ i8x16_min_u i16x8_min_u i32x4_min_u]
        MAX_S [_ _ _ _ i8x16_max_s i16x8_max_s i32x4_max_s]
        MAX_U [_ _ _ _ i8x16_max_u i16x8_max_u i32x4_max_u]
        COPYSIGN [_ _ f32_copysign f64_copysign]
        CLZ [i32_clz i64_clz]
        CTZ [i32_ctz i64_ctz]
        POPCNT [i32_popcnt i64_popcnt _ _ i8x16_popcnt]
        ABS [_ _ f32_abs f64_abs i8x16_abs i16x8_abs i32x4_abs i64x2_abs f32x4_abs f64x2_abs]
        NEG [_ _ f32_neg f64_neg i8x16_neg i16x8_neg i32x4_neg i64x2_neg f32x4_neg f64x2_neg]
        SQRT [_ _ f32_sqrt f64_sqrt _ _ _ _ f32x4_sqrt f64x2_sqrt]
        CEIL [_ _ f32_ceil f64_ceil _ _ _ _ f32x4_ceil f64x2_ceil]
        FLOOR [_ _ f32_floor f64_floor _ _ _ _ f32x4_floor f64x2_floor]
        TRUNC [_ _ f32_trunc f64_trunc _ _ _ _ f32x4_trunc f64x2_trunc]
        NEAREST [_ _ f32_nearest f64_nearest _ _ _ _ f32x4_nearest f64x2_nearest]
        EXTEND8_S [i32_extend8_s i64_extend8_s]
        EXTEND16_S [i32_extend16_s i64_extend16_s]
        EQZ [i32_eqz i64_eqz]
        EQ [i32_eq i64_eq f32_eq f64_eq i8x16_eq i16x8_eq i32x4_eq i64x2_eq f32x4_eq f64x2_eq]
        NE [i32_ne i64_ne f32_ne f64_ne i8x16_ne i16x8_ne i32x4_ne i64x2_ne f32x4_ne f64x2_ne]
        LT [_ _ f32_lt f64_lt _ _ _ _ f32x4_lt f64x2_lt]
        LE [_ _ f32_le f64_le _ _ _ _ f32x4_le f64x2_le]
        GT [_ _ f32_gt f64_gt _ _ _ _ f32x4_gt f64x2_gt]
        GE [_ _ f32_ge f64_ge _ _ _ _ f32x4_ge f64x2_ge]
        LT_S [i32_lt_s i64_lt_s _ _ i8x16_lt_s i16x8_lt_s i32x4_lt_s i64x2_lt_s]
        LE_S [i32_le_s i64_le_s _ _ i8x16_le_s i16x8_le_s i32x4_le_s i64x2_le_s]
        GT_S [i32_gt_s i64_gt_s _ _ i8x16_gt_s i16x8_gt_s i32x4_gt_s i64x2_gt_s]
        GE_S [i32_ge_s i64_ge_s _ _ i8x16_ge_s i16x8_ge_s i32x4_ge_s i64x2_ge_s]
        LT_U [i32_lt_u i64_lt_u _ _ i8x16_lt_u i16x8_lt_u i32x4_lt_u]
        LE_U [i32_le_u i64_le_u _ _ i8x16_le_u i16x8_le_u i32x4_le_u]
        GT_U [i32_gt_u i64_gt_u _ _ i8x16_gt_u i16x8_gt_u i32x4_gt_u]
        GE_U [i32_ge_u i64_ge_u _ _ i8x16_ge_u i16x8_ge_u i32x4_ge_u]
    }
}

fn conversion(sink: &mut InstructionSink, opcode: Opcode, from: Shape, to: Shape) -> Option<()> {
    use Shape::*;
    match (opcode, from, to) {
        (op::WRAP, I64, I32) => sink.i32_wrap_i64(),
        (op::EXTEND_S, I32, I64) => sink.i64_extend_i32_s(),
        (op::EXTEND_U, I32, I64) => sink.i64_extend_i32_u(),
        (op::DEMOTE, F64, F32) => sink.f32_demote_f64(),
        (op::PROMOTE, F32, F64) => sink.f64_promote_f32(),
        (op::REINTERPRET, F32, I32) => sink.i32_reinterpret_f32(),
        (op::REINTERPRET, F64, I64) => sink.i64_reinterpret_f64(),
        (op::REINTERPRET, I32, F32) => sink.f32_reinterpret_i32(),
        (op::REINTERPRET, I64, F64) => sink.f64_reinterpret_i64(),
        (op::REINTERPRET, ..) if from.storage() == to.storage() => sink,
        (op::SPLAT, ..) => {
            return instructions!(sink(), opcode, to; SPLAT [_ _ _ _ i8x16_splat i16x8_splat i32x4_splat i64x2_splat f32x4_splat f64x2_splat]);
        }
        (_, F32 | I32 | F32x4 | I32x4, _) => {
            return instructions! { sink(), opcode, to;
                TRUNC_SAT_S [i32_trunc_sat_f32_s i64_trunc_sat_f32_s _ _ _ _ i32x4_trunc_sat_f32x4_s]
                TRUNC_SAT_U [i32_trunc_sat_f32_u i64_trunc_sat_f32_u _ _ _ _ i32x4_trunc_sat_f32x4_u]
                CONVERT_S [_ _ f32_convert_i32_s f64_convert_i32_s _ _ _ _ f32x4_convert_i32x4_s]
                CONVERT_U [_ _ f32_convert_i32_u f64_convert_i32_u _ _ _ _ f32x4_convert_i32x4_u]
            };
        }
        (_, F64 | I64, _) => {
            return instructions! { sink(), opcode, to;
                TRUNC_SAT_S [i32_trunc_sat_f64_s i64_trunc_sat_f64_s]
                TRUNC_SAT_U [i32_trunc_sat_f64_u i64_trunc_sat_f64_u]
                CONVERT_S [_ _ f32_convert_i64_s f64_convert_i64_s]
                CONVERT_U [_ _ f32_convert_i64_u f64_convert_i64_u]
            };
        }
        _ => return None,
    };
    Some(())
}
