//! Ops whose first operand is a vector.

use super::Selector;
use super::numbers::counterpart;
use terrace_dialects::{Inspect, key, llvm, wasmssa};
use terrace_ir::{Attr, Op, Type, Value};
use terrace_passes::machine::{shift_count, shuffle_bytes, splatted};

impl Selector<'_> {
    pub(super) fn vector(&mut self, op: Op) -> Option<Value> {
        let (ctx, source) = (self.ctx, self.source);
        let ty = self.type_of(source.result(op));
        let lane =
            |position| Some([(key::LANE, Attr::small(source.constant_int(ctx, source.operand(op, position))? as u8))]);
        Some(match source.opcode(op) {
            llvm::SHL | llvm::LSHR | llvm::ASHR => {
                let ([vector], count) = (self.inputs(op), self.int(Type::I32, shift_count(ctx, source, op)?));
                self.apply(counterpart(source, op)?, &[vector, count])
            }
            llvm::SELECT => {
                let [mask, then, otherwise] = self.inputs(op);
                self.apply(wasmssa::BITSELECT, &[then, otherwise, mask])
            }
            llvm::EXTRACTELEMENT => {
                let operands = self.inputs::<1>(op);
                self.b.value(wasmssa::EXTRACT_LANE, &operands, ty, &lane(1)?)
            }
            llvm::INSERTELEMENT => {
                let operands = self.inputs::<2>(op);
                self.b.value(wasmssa::REPLACE_LANE, &operands, ty, &lane(2)?)
            }
            llvm::SHUFFLEVECTOR => match splatted(ctx, source, op) {
                Some(element) => {
                    let element = self.value(element);
                    self.convert(wasmssa::SPLAT, &[element], ty)
                }
                None => {
                    let (operands, bytes) = (self.inputs::<2>(op), shuffle_bytes(ctx, source, op).map(i64::from));
                    self.b.value(wasmssa::SHUFFLE, &operands, ty, &[(key::LANES, ctx.ints_attr(Type::I64, &bytes))])
                }
            },
            _ => {
                let operands = self.parts(source.operands(op));
                self.convert(counterpart(source, op)?, &operands, ty)
            }
        })
    }
}
