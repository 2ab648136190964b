//! Every pass, and the order in which they run.

use crate::{Env, Pass, Work, loops, lower, opt};
use terrace_ir::Builder;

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
    SROA "sroa" Work::Function(opt::sroa::run), "Breaks struct values and small copies into their fields.";
    CANONICALIZE "canonicalize" Work::Function(opt::canonicalize::run), "Folds constants, and simplifies arithmetic and addresses.";
    CSE "cse" Work::Function(opt::cse::run), "Reuses values that have already been computed.";
    SIMPLIFY_CFG "simplify-cfg" Work::Function(opt::simplify_cfg::run), "Takes decided branches, joins blocks, and makes selects of small conditionals.";
    THREAD_JUMPS "thread-jumps" Work::Function(opt::duplicate::thread_jumps), "Skips a test on the paths that decide it.";
    PROMOTE_ARGUMENTS "promote-arguments" Work::Module(opt::arguments::run), "Passes a number in place of its address, to a function that only reads it.";
    TAIL_RECURSION "tail-recursion" Work::Function(opt::recursion::run), "Makes a loop of the calls that a function ends with to itself.";
    INLINE "inline" Work::Module(opt::inline::run), "Copies small functions into their callers.";
    ANALYZE_GLOBALS "analyze-globals" Work::Module(opt::globals::run), "Reads unchanging globals at compile time, and notes which no pointer reaches.";
    FORGET_GLOBALS "forget-globals" Work::Function(opt::globals::forget), "Drops the notes that analyze-globals made.";
    REDUNDANT_LOADS "redundant-loads" Work::Function(opt::loads::run), "Removes loads of known values, and stores that are overwritten unread.";
    ROTATE_LOOPS "rotate-loops" Work::Function(opt::duplicate::rotate_loops), "Moves a loop's test from its top to its bottom.";
    UNROLL_LOOPS "unroll-short-loops" Work::Function(loops::unroll::run), "Writes out every trip of a loop that takes a few.";
    LICM "loop-invariant-code-motion" Work::Function(opt::licm::run), "Moves what does not change out of loops.";
    LIFT_LOOPS "lift-counted-loops" Work::Function(loops::lift::run), "Turns counted loops into scf.for, and the branches in them into scf.if.";
    LIFT_WIDE_LOOPS "lift-wide-loops" Work::Module(loops::lift::run_wide), "Likewise for 64-bit subscripts on a 32-bit target, with a check that the trips fit.";
    ESTIMATE_RESOURCES "estimate-resources" Work::Function(loops::estimate::run), "Counts the arithmetic, loads and stores of each loop, in remarks.";
    FIND_KERNELS "find-kernels" Work::Function(loops::kernels::run), "Cuts loops whose trips are independent into chunks.";
    OUTLINE_KERNELS "outline-kernels" Work::Module(loops::kernels::outline::run), "Makes those chunks functions, which the runtime's threads call.";
    OUTLINE_HOSTED_KERNELS "outline-hosted-kernels" Work::Module(loops::kernels::outline::run_hosted), "Likewise, for the page's workers.";
    OFFLOAD_KERNELS "offload-kernels" Work::Module(loops::kernels::run_with_gpu), "Finds kernels, and writes those on 32-bit values as WebGPU shaders too.";
    FETCH_RESULTS "fetch-device-results" Work::Module(loops::kernels::coherence::run), "Brings arrays back from the GPU before the CPU may touch them.";
    JAM_LOOPS "unroll-and-jam" Work::Function(loops::vectorize::outer), "Runs an inner loop for several trips of the loops around it at once.";
    HOLD_PLACES "promote-updates" Work::Function(loops::vectorize::hold_places), "Keeps a place that a loop updates in a register, behind a test of overlap.";
    VECTORIZE "vectorize" Work::Function(loops::vectorize::innermost), "Runs innermost loops on 128-bit vectors.";
    FORWARD_STORES "forward-stores" Work::Function(loops::forward::run), "Passes what one trip of a loop stores to the next in a register.";
    PACK_LANES "vectorize-within-trips" Work::Function(loops::pack::run), "Does alike work on neighbouring places, in one trip of a loop, on vectors.";
    REDUCE_STRENGTH "reduce-strength" Work::Function(loops::reduce::run), "Steps addresses in loops by adding, not multiplying.";
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Level {
    #[default]
    O0,
    O2,
}

/// From `mlir` to `optimized`, but for [`LOOPS`]. `insert_checks` is for input whose front end has made none.
pub fn optimize(level: Level, insert_checks: bool) -> Vec<Pass> {
    let mut passes = vec![SYMBOL_DCE, LOWER_AFFINE];
    passes.extend(insert_checks.then_some(INSERT_CHECKS));
    passes.extend([EXPAND, SCF_TO_CF, MEMREF_TO_LLVM, LOWER_SETJMP, MEM2REG]);
    if level == Level::O2 {
        passes.extend(CLEAN_UP);
        passes.extend([
            PROMOTE_ARGUMENTS,
            TAIL_RECURSION,
            INLINE,
            SYMBOL_DCE,
            ANALYZE_GLOBALS,
            CANONICALIZE,
            CSE,
            THREAD_JUMPS,
            CANONICALIZE,
            SIMPLIFY_CFG,
            DCE,
        ]);
        passes.extend([ROTATE_LOOPS, CANONICALIZE, CSE, SIMPLIFY_CFG, UNROLL_LOOPS, REDUNDANT_LOADS, LICM]);
        passes.extend([CANONICALIZE, CSE, REDUNDANT_LOADS, CANONICALIZE, DCE, SIMPLIFY_CFG, LICM, CSE]);
        passes.extend([LIFT_LOOPS, CANONICALIZE, DCE]);
    }
    passes
}

/// What follows at `-O2`, on to `optimized`. Kernels are found before these, and outlined after.
pub const LOOPS: [Pass; 11] = [
    JAM_LOOPS,
    HOLD_PLACES,
    VECTORIZE,
    FORWARD_STORES,
    PACK_LANES,
    FORGET_GLOBALS,
    CANONICALIZE,
    REDUCE_STRENGTH,
    CANONICALIZE,
    CSE,
    DCE,
];

/// What a function goes through before it can be inlined, and again after others are inlined into it.
const CLEAN_UP: [Pass; 10] =
    [SIMPLIFY_CFG, SROA, CANONICALIZE, CSE, REDUNDANT_LOADS, CANONICALIZE, DCE, SROA, SIMPLIFY_CFG, DCE];

pub(crate) fn clean_up(env: &Env, b: &mut Builder) {
    for pass in CLEAN_UP {
        let Work::Function(run) = pass.work else { unreachable!("cleaning up needs only the function") };
        b.resolve_all();
        run(env, b);
    }
}

/// From `optimized` to `llvm-dialect`.
pub fn lower(level: Level) -> &'static [Pass] {
    match level {
        Level::O0 => &[TO_LLVM],
        Level::O2 => &[SCF_TO_CF, CANONICALIZE, SIMPLIFY_CFG, LICM, CSE, DCE, SIMPLIFY_CFG, TO_LLVM],
    }
}
