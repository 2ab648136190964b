//! The SIMD instructions that no `arith` or `llvm` op matches. Most are one of Cranelift's own.

use super::function::Code;
use terrace_dialects::wasmstack::Shape;
use terrace_dialects::{Build, FloatPredicate, Inspect, arith, key, llvm, wasmssa as op};
use terrace_ir::{Body, Op, Opcode, Type, Value};
use terrace_passes::machine::INSTRUCTION_PREFIX;

fn counterpart(opcode: Opcode) -> Option<&'static str> {
    Some(match opcode {
        op::SHL => "ishl",
        op::SHR_S => "sshr",
        op::SHR_U => "ushr",
        op::NEG => "ineg",
        op::NOT => "bnot",
        op::POPCNT => "popcnt",
        op::SWIZZLE => "swizzle",
        op::BITMASK => "vhigh_bits",
        op::ADD_SAT_S => "sadd_sat",
        op::ADD_SAT_U => "uadd_sat",
        op::SUB_SAT_S => "ssub_sat",
        op::SUB_SAT_U => "usub_sat",
        op::AVGR_U => "avg_round",
        op::Q15MULR_SAT_S => "sqmul_round_sat",
        op::NARROW_S => "snarrow",
        op::NARROW_U => "unarrow",
        op::EXTEND_LOW_S => "swiden_low",
        op::EXTEND_LOW_U => "uwiden_low",
        op::EXTEND_HIGH_S => "swiden_high",
        op::EXTEND_HIGH_U => "uwiden_high",
        op::CONVERT_S => "fcvt_from_sint",
        op::CONVERT_U => "fcvt_from_uint",
        op::DEMOTE => "fvdemote",
        op::PROMOTE_LOW => "fvpromote_low",
        _ => return None,
    })
}

impl Code<'_, '_> {
    /// Cranelift's instruction of this name.
    pub fn instruction(&mut self, name: &str, operands: &[Value], ty: Type) -> Value {
        let shape = Shape::of(self.b.ctx, self.b.ty(operands[0])).filter(|_| name != "select");
        let shape = shape.or(Shape::of(self.b.ctx, ty)).expect("it works on values of WebAssembly");
        self.call_out(&format!("{INSTRUCTION_PREFIX}{name}.{}", Shape::WORDS[shape as usize]), operands, &[ty])[0]
    }

    pub fn vector(&mut self, source: &Body, op: Op, operands: &[Value], ty: Type) -> Value {
        let (ctx, opcode, first) = (self.b.ctx, source.opcode(op), operands[0]);
        if let Some(name) = counterpart(opcode) {
            return self.instruction(name, operands, ty);
        }
        let lane = source.int_attr(ctx, op, key::LANE).unwrap_or(0);
        let long_lanes = || ctx.vector_type(2, Type::I64);
        match opcode {
            op::SPLAT => {
                let zeros = self.b.zero(ty);
                let single = self.with_lane(zeros, first, 0);
                self.shuffle([single, zeros], &[0; 16][..ctx.lanes(ty).unwrap_or(0) as usize])
            }
            op::SHUFFLE => self.shuffle([first, operands[1]], source.ints_attr(ctx, op, key::LANES)),
            op::REPLACE_LANE => self.with_lane(first, operands[1], lane),
            op::EXTRACT_LANE | op::EXTRACT_LANE_S => {
                let (lane, element) = (self.b.int(Type::I32, lane), ctx.element(self.b.ty(first)));
                let value = self.b.value(llvm::EXTRACTELEMENT, &[first, lane], element, &[]);
                self.b.cast(if opcode == op::EXTRACT_LANE { arith::EXTUI } else { arith::EXTSI }, value, ty)
            }
            op::BITSELECT => self.instruction("bitselect", &[operands[2], first, operands[1]], ty),
            op::ANDNOT => {
                let inverse = self.instruction("bnot", &operands[1..], ty);
                self.b.binary(arith::ANDI, first, inverse)
            }
            op::ANY_TRUE | op::ALL_TRUE => {
                let name = if opcode == op::ANY_TRUE { "vany_true" } else { "vall_true" };
                let bit = self.instruction(name, operands, Type::I1);
                self.b.cast(arith::EXTUI, bit, ty)
            }
            op::PMIN | op::PMAX => {
                let (lesser, greater) = if opcode == op::PMIN { (operands[1], first) } else { (first, operands[1]) };
                let takes_second = self.b.cmpf(FloatPredicate::Olt, lesser, greater);
                self.b.select(takes_second, operands[1], first)
            }
            op::EXTMUL_LOW_S => self.widened_product("swiden_low", operands, ty),
            op::EXTMUL_LOW_U => self.widened_product("uwiden_low", operands, ty),
            op::EXTMUL_HIGH_S => self.widened_product("swiden_high", operands, ty),
            op::EXTMUL_HIGH_U => self.widened_product("uwiden_high", operands, ty),
            op::DOT_S | op::EXTADD_PAIRWISE_S | op::EXTADD_PAIRWISE_U => {
                let is_signed = opcode != op::EXTADD_PAIRWISE_U;
                let names = if is_signed { ["swiden_low", "swiden_high"] } else { ["uwiden_low", "uwiden_high"] };
                let halves = names.map(|name| self.widened_product(name, operands, ty));
                self.instruction("iadd_pairwise", &halves, ty)
            }
            op::CONVERT_LOW_S | op::CONVERT_LOW_U => {
                let is_signed = opcode == op::CONVERT_LOW_S;
                let wide =
                    self.instruction(if is_signed { "swiden_low" } else { "uwiden_low" }, operands, long_lanes());
                self.instruction(if is_signed { "fcvt_from_sint" } else { "fcvt_from_uint" }, &[wide], ty)
            }
            op::TRUNC_SAT_S | op::TRUNC_SAT_U => {
                let is_signed = opcode == op::TRUNC_SAT_S;
                let name = if is_signed { "fcvt_to_sint_sat" } else { "fcvt_to_uint_sat" };
                if ctx.element(self.b.ty(first)) == Type::F32 {
                    return self.instruction(name, operands, ty);
                }
                let halves = [self.instruction(name, operands, long_lanes()), self.b.zero(long_lanes())];
                self.instruction(if is_signed { "snarrow" } else { "uunarrow" }, &halves, ty)
            }
            _ => unreachable!("WebAssembly has no vector {}", ctx.def(opcode).name),
        }
    }

    /// The product of the operands, of which there may be only one, after each has been widened.
    fn widened_product(&mut self, widening: &str, operands: &[Value], ty: Type) -> Value {
        let wide: Vec<Value> = operands.iter().map(|&operand| self.instruction(widening, &[operand], ty)).collect();
        wide[1..].iter().fold(wide[0], |product, &factor| self.b.binary(arith::MULI, product, factor))
    }

    fn with_lane(&mut self, vector: Value, value: Value, lane: i64) -> Value {
        let ty = self.b.ty(vector);
        let (element, lane) = (self.b.cast(arith::TRUNCI, value, self.b.ctx.element(ty)), self.b.int(Type::I32, lane));
        self.b.value(llvm::INSERTELEMENT, &[vector, element, lane], ty, &[])
    }

    fn shuffle(&mut self, vectors: [Value; 2], lanes: &[i64]) -> Value {
        let (ty, mask) = (self.b.ty(vectors[0]), self.b.ctx.ints_attr(Type::I32, lanes));
        self.b.value(llvm::SHUFFLEVECTOR, &vectors, ty, &[(key::MASK, mask)])
    }
}
