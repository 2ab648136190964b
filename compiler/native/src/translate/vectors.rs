//! The ops that are translated differently on vectors.

use super::Translator;
use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use terrace_dialects::{Inspect, llvm};
use terrace_ir::Op;
use terrace_passes::machine::{shift_count, shuffle_bytes, splatted};

impl Translator<'_> {
    /// The result of `op`, if it is one of those.
    pub(super) fn vector_op(&mut self, op: Op) -> Option<clif::Value> {
        let (ctx, body) = (self.ctx, self.body);
        if body.ty(*body.operands(op).first()?).is_built_in() {
            return None;
        }
        let (opcode, ty) = (body.opcode(op), self.type_of(body.result(op)));
        let lane = |position: usize| Some(body.constant_int(ctx, body.operand(op, position))? as u8);
        Some(match opcode {
            llvm::SHL | llvm::LSHR | llvm::ASHR => {
                let ([value], count) = (self.inputs(op), self.integer(types::I32, shift_count(ctx, body, op)?));
                match opcode {
                    llvm::SHL => self.at.ins().ishl(value, count),
                    llvm::LSHR => self.at.ins().ushr(value, count),
                    _ => self.at.ins().sshr(value, count),
                }
            }
            llvm::SELECT => {
                let [mask, then, otherwise] = self.inputs(op);
                let mask = self.bitcast(mask, ty);
                self.at.ins().bitselect(mask, then, otherwise)
            }
            llvm::EXTRACTELEMENT => {
                let [vector] = self.inputs(op);
                self.at.ins().extractlane(vector, lane(1)?)
            }
            llvm::INSERTELEMENT => {
                let [vector, element] = self.inputs(op);
                self.at.ins().insertlane(vector, element, lane(2)?)
            }
            llvm::SHUFFLEVECTOR => match splatted(ctx, body, op) {
                Some(element) => {
                    let element = self.value(element);
                    self.at.ins().splat(ty, element)
                }
                None => {
                    let [first, second] = self.inputs(op).map(|vector| self.bitcast(vector, types::I8X16));
                    let mask = self.at.func.dfg.immediates.push(shuffle_bytes(ctx, body, op)[..].into());
                    let bytes = self.at.ins().shuffle(first, second, mask);
                    self.bitcast(bytes, ty)
                }
            },
            _ => return None,
        })
    }
}
