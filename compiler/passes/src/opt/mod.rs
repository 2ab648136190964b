//! Optimisations. They work on a flat control-flow graph, and treat an op with regions as opaque unless they say so.

pub mod dce;
pub mod mem2reg;
pub mod symbols;
