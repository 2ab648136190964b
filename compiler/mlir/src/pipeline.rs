//! This crate's passes, and the order in which they take MLIR input to the start of the common pipeline.

use crate::lower::*;
use crate::transform;
use terrace_passes::Pass;
use terrace_passes::pipeline::EXPAND;

macro_rules! passes {
    ($($constant:ident $name:literal $run:expr, $help:literal;)*) => {
        $(pub const $constant: Pass = Pass::new($name, $run, $help);)*
        pub const ALL: &[Pass] = &[$($constant),*];
    };
}

passes! {
    MG "convert-mg-to-linalg" mg::run, "Turns mg ops into linalg ops on tensors.";
    ELEMENTWISE "convert-elementwise-to-linalg" tensor::elementwise, "Turns arith and math ops on tensors into linalg.generic.";
    DECOMPOSE "convert-tensor-to-linalg" tensor::decompose, "Writes padding, packing and the like as linalg.generic and insertions.";
    BUFFERIZE "bufferize" bufferize::run, "Gives each tensor a buffer, writes in place where that is safe, and frees each after its last use.";
    GENERALIZE "linalg-generalize-named-ops" linalg::generalize, "Writes each structured op as a linalg.generic.";
    LINALG "convert-linalg-to-loops" linalg::to_loops, "Turns linalg ops on memrefs into scf.for.";
    LINALG_TO_AFFINE "convert-linalg-to-affine-loops" linalg::to_affine_loops, "Turns linalg ops on memrefs into affine.for.";
    LINALG_TO_PARALLEL "convert-linalg-to-parallel-loops" linalg::to_parallel_loops, "Turns linalg ops on memrefs into scf.parallel and scf.for.";
    AFFINE "affine-expand-index-ops" loops::affine, "Expands affine.parallel, vector accesses and linearised indices.";
    PARALLEL "scf-forall-to-for" loops::parallel, "Turns scf.forall and scf.parallel into nests of scf.for.";
    SCALARS "convert-index-to-arith" scalars::run, "Turns index ops into arith ops.";
    INTRINSICS "expand-llvm-intrinsics" intrinsics::run, "Writes the llvm ops that no back end has in terms of others.";
    SIGNLESS "drop-signedness" narrow::drop_signedness, "Turns signed and unsigned integer types into signless ones.";
    VECTORS "convert-vector-to-scf" vector::run, "Reduces vector ops to flat vectors, single lanes and conditional accesses.";
    SPLIT "split-long-vectors" vector::split::run, "Turns a vector of several registers into an array of them.";
    VIEWS "expand-strided-metadata" views::run, "Turns views of memrefs into memref.reinterpret_cast.";
    UNRANKED "lower-unranked-memrefs" unranked::run, "Turns a memref with no rank into its rank and a descriptor.";
    COMPLEX "convert-complex-to-standard" complex::run, "Turns complex numbers into structs, and their ops into real arithmetic.";
    VACATE "vacate-library-names" interface::vacate_library_names, "Renames functions that have the name of one that a math op calls.";
    IMPORTS "wrap-imports" interface::imports, "Passes memrefs to declared functions as upstream does.";
    EXPORTS "wrap-exports" interface::exports, "Gives public functions the signatures that upstream does, and their _mlir_ciface_ forms.";
    NARROW "emulate-narrow-types" narrow::emulate, "Holds 16-bit floats and integers of odd widths in types that the back ends have.";
    REPORTS "define-check-reports" reports::define, "Reports failed checks through the C library, in place of the runtime.";
    SCCP "sccp" transform::sccp::run, "Finds the values that are constant on every path that can be taken.";
    LIFT "lift-cf-to-scf" transform::lift::run, "Turns branches into scf.if, and loops with one exit into scf.while.";
    RECONCILE "reconcile-unrealized-casts" transform::casts::reconcile, "Removes conversion casts that undo each other.";
}

/// Takes a verified module to one that the common pipeline takes. `is_library` is for one that foreign code calls.
pub fn lowering(is_library: bool) -> Vec<Pass> {
    let mut passes = vec![MG, ELEMENTWISE, DECOMPOSE, BUFFERIZE, LINALG, AFFINE, PARALLEL, SCALARS, INTRINSICS];
    passes.extend([SIGNLESS, VECTORS, VIEWS, UNRANKED, COMPLEX, VACATE, IMPORTS]);
    passes.extend(is_library.then_some(EXPORTS));
    passes.extend([EXPAND, NARROW, SPLIT]);
    passes
}
