//! The Fortran front end.

pub mod abi;
