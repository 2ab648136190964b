//! WebAssembly with structured control flow and SSA values.

pub const ID: u8 = 11;
pub static DIALECT: terrace_ir::Dialect = terrace_ir::Dialect { id: ID, name: "wasmssa", ops: &[] };
