//! Every pass, and the order in which they run.

use crate::{Pass, Work, lower, opt};

macro_rules! passes {
    ($($constant:ident $name:literal $work:expr, $help:literal;)*) => {
        $(pub const $constant: Pass = Pass { name: $name, help: $help, work: $work };)*
        pub const ALL: &[Pass] = &[$($constant),*];
    };
}

passes! {
    LOWER_AFFINE "lower-affine" Work::Function(lower::affine::run), "Turns affine ops into scf, memref and arith ops.";
    INSERT_CHECKS "insert-checks" Work::Module(lower::checks::run), "Checks memref bounds and integer division at run time.";
    EXPAND "expand-ops" Work::Module(lower::expand::run), "Writes powers, rounded division, copies, assertions and printing as simpler ops.";
    SCF_TO_CF "convert-scf-to-cf" Work::Function(lower::scf::run), "Turns structured loops and conditionals into branches.";
    LOWER_SETJMP "lower-setjmp" Work::Module(lower::setjmp::run), "Turns setjmp and longjmp into a flag that is tested after calls.";
    MEMREF_TO_LLVM "finalize-memref-to-llvm" Work::Module(lower::memref::run), "Turns memrefs into pointers, and index into i64.";
    TO_LLVM "convert-to-llvm" Work::Module(lower::to_llvm::run), "Turns func, arith, math, cf and vector ops into llvm ops.";
    MEM2REG "mem2reg" Work::Function(opt::mem2reg::run), "Turns stack variables, and their fields, into SSA values.";
    DCE "dce" Work::Function(opt::dce::run), "Removes ops and block arguments whose values are never needed.";
    SYMBOL_DCE "symbol-dce" Work::Module(opt::symbols::run), "Removes private functions and data that nothing uses.";
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Level {
    #[default]
    O0,
    O2,
}

/// From `mlir` to `optimized`. `insert_checks` is for input whose front end has made none.
pub fn optimize(level: Level, insert_checks: bool) -> Vec<Pass> {
    let mut passes = vec![SYMBOL_DCE, LOWER_AFFINE];
    passes.extend(insert_checks.then_some(INSERT_CHECKS));
    passes.extend([EXPAND, SCF_TO_CF, MEMREF_TO_LLVM, LOWER_SETJMP, MEM2REG]);
    if level == Level::O2 {
        passes.extend([DCE]);
    }
    passes
}

/// From `optimized` to `llvm-dialect`.
pub const LOWER: &[Pass] = &[SCF_TO_CF, TO_LLVM];
