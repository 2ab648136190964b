//! The op tables, one module for each dialect, with the shorthands that build and read those ops.
//!
//! `terrace_ir::def` explains the tables. [`Build`] makes the common ops, [`Function`] and [`Global`] the top-level
//! ones, and [`Inspect`] reads them back.

pub mod affine;
pub mod arith;
pub mod asr;
pub mod bril;
mod build;
pub mod builtin;
pub mod cf;
pub mod func;
mod inspect;
mod item;
pub mod jl;
pub mod key;
pub mod llvm;
pub mod math;
pub mod memref;
pub mod scf;
pub mod vector;
mod wasm;
pub mod wasmssa;
pub mod wasmstack;

pub use arith::{FloatPredicate, IntPredicate};
pub use build::Build;
pub use inspect::{Inspect, PointerOffset};
pub use item::{Function, Global, InitialData, Linkage, Relocation};

use terrace_ir::{Context, Dialect, Target};

static DIALECTS: [&Dialect; 15] = [
    &builtin::DIALECT,
    &func::DIALECT,
    &arith::DIALECT,
    &math::DIALECT,
    &cf::DIALECT,
    &scf::DIALECT,
    &memref::DIALECT,
    &affine::DIALECT,
    &vector::DIALECT,
    &llvm::DIALECT,
    &asr::DIALECT,
    &wasmssa::DIALECT,
    &wasmstack::DIALECT,
    &bril::DIALECT,
    &jl::DIALECT,
];

/// A context that knows every dialect.
pub fn context(target: Target) -> Context {
    Context::new(target, &DIALECTS, key::NAMES)
}
