//! The language layer of the runtime: run-time checks, and the libraries of Fortran and MLIR.
//!
//! It reaches the outside only through the C functions in [`c`], so it runs on Terrace's libc and on the system's.

#![cfg_attr(not(any(test, feature = "std")), no_std)]
#![allow(unsafe_op_in_unsafe_fn, reason = "nearly every function here takes raw pointers from generated code")]

extern crate alloc;

mod blocks;
mod bril;
mod c;
mod check;
mod fortran;
mod julia;
mod mlir;
#[cfg(not(any(test, feature = "std")))]
mod rust_support;
