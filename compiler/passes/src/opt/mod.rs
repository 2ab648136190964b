//! Scalar optimisations. They work on a flat control-flow graph, and keep clear of what is in nested regions unless
//! they say otherwise.

pub mod arguments;
pub mod canonicalize;
pub mod cse;
pub mod dce;
pub mod duplicate;
pub mod fold;
pub mod globals;
pub mod inline;
pub mod licm;
pub mod loads;
pub mod mem2reg;
pub mod recursion;
pub mod simplify_cfg;
pub mod sroa;
pub mod symbols;
