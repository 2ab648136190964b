//! Fortran after semantic analysis.

pub const ID: u8 = 10;
pub static DIALECT: terrace_ir::Dialect = terrace_ir::Dialect { id: ID, name: "asr", ops: &[] };
