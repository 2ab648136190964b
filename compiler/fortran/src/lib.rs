//! The Fortran front end.

pub mod abi;
mod syntax;

pub use syntax::{Ast, Form, parse};
