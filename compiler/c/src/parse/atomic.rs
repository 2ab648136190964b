//! The `__atomic_` and `__sync_` builtins. A program has one thread, so they are plain reads and writes.

use super::Parser;
use crate::ast::{BinaryOp, ExprId};
use crate::token::{Kind, Token};
use crate::types::Type;
use terrace_source::Span;

#[derive(Clone, Copy)]
pub enum Atomic {
    Fence,
    Load,
    Store,
    Clear,
    Exchange,
    /// Compares with what a pointer leads to, and stores the value found there if it differs.
    CompareExchange,
    CompareSwap {
        gives_old: bool,
    },
    /// Only C11's own forms take pointers, which move by elements.
    Update {
        op: BinaryOp,
        gives_old: bool,
        takes_pointers: bool,
    },
}

pub fn atomic(full_name: &str) -> Option<Atomic> {
    let name = ["__atomic_", "__c11_atomic_", "__sync_"].iter().find_map(|prefix| full_name.strip_prefix(prefix))?;
    Some(match name {
        "thread_fence" | "signal_fence" | "synchronize" => Atomic::Fence,
        "load_n" => Atomic::Load,
        "store_n" => Atomic::Store,
        "lock_release" => Atomic::Clear,
        "exchange_n" | "lock_test_and_set" => Atomic::Exchange,
        "compare_exchange_n" => Atomic::CompareExchange,
        "bool_compare_and_swap" => Atomic::CompareSwap { gives_old: false },
        "val_compare_and_swap" => Atomic::CompareSwap { gives_old: true },
        _ => {
            let before = name.strip_prefix("fetch_and_").or(name.strip_prefix("fetch_"));
            let op = match before.or(name.strip_suffix("_and_fetch")).or(name.strip_suffix("_fetch"))? {
                "add" => BinaryOp::Add,
                "sub" => BinaryOp::Subtract,
                "and" => BinaryOp::BitAnd,
                "or" => BinaryOp::BitOr,
                "xor" => BinaryOp::BitXor,
                _ => return None,
            };
            Atomic::Update { op, gives_old: before.is_some(), takes_pointers: full_name.starts_with("__c11") }
        }
    })
}

impl Parser<'_> {
    pub(super) fn atomic_call(&mut self, atomic: Atomic, arguments: &[ExprId], span: Span) -> Option<ExprId> {
        let mut effects = Vec::new();
        let values: Vec<ExprId> = arguments.iter().map(|&argument| self.held(argument, &mut effects)).collect();
        let mark = |kind| Token::mark(kind, span);
        let zero = self.int(0, Type::INT, span);
        let result = match atomic {
            Atomic::Fence => self.convert(zero, Type::VOID),
            _ => {
                let object = self.prefix_operation(mark(Kind::Star), *values.first()?);
                let ty = self.type_of(object).unqualified();
                match (atomic, &values[1..]) {
                    (Atomic::Load, [_]) => self.cast(object, ty, span),
                    (Atomic::Store, &[value, _]) => self.assign(object, value),
                    (Atomic::Clear, []) => self.assign(object, zero),
                    (Atomic::Exchange, &[value] | &[value, _]) => {
                        let old = self.held(object, &mut effects);
                        effects.push(self.assign(object, value));
                        old
                    }
                    (Atomic::CompareExchange, &[expected, value, _, _, _]) => {
                        let expected = self.prefix_operation(mark(Kind::Star), expected);
                        let (old, swapped) = self.swap_if_equal(object, expected, value, &mut effects);
                        effects.push(self.assign(expected, old));
                        swapped
                    }
                    (Atomic::CompareSwap { gives_old }, &[expected, value]) => {
                        let expected = self.cast(expected, ty, span);
                        let (old, swapped) = self.swap_if_equal(object, expected, value, &mut effects);
                        if gives_old { old } else { swapped }
                    }
                    (Atomic::Update { op, gives_old, takes_pointers }, &[operand] | &[operand, _])
                        if ty.is_integer() || takes_pointers =>
                    {
                        // Atomic arithmetic wraps around.
                        let operand =
                            if ty.is_integer() { self.cast(operand, ty.to_unsigned(), span) } else { operand };
                        self.update(op, mark(Kind::PlusEqual), object, operand, gives_old)
                    }
                    _ => return None,
                }
            }
        };
        let result = self.cast(result, self.type_of(result), span);
        Some(self.sequence(effects, result))
    }

    /// Gives the object's old value, and whether it was replaced.
    fn swap_if_equal(
        &mut self,
        object: ExprId,
        expected: ExprId,
        value: ExprId,
        effects: &mut Vec<ExprId>,
    ) -> (ExprId, ExprId) {
        let old = self.held(object, effects);
        let equal = self.binary_operation(Token::mark(Kind::EqualEqual, self.span_of(object)), old, expected);
        let equal = self.convert(equal, Type::BOOL);
        let (equal, store) = (self.held(equal, effects), self.assign(object, value));
        effects.push(self.choice(equal, store, old));
        (old, equal)
    }
}
