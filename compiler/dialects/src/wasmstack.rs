//! WebAssembly as a stack machine.

pub const ID: u8 = 12;
pub static DIALECT: terrace_ir::Dialect = terrace_ir::Dialect { id: ID, name: "wasmstack", ops: &[] };
