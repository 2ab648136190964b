//! The one IR: operations, regions and blocks with arguments, and their MLIR text form.
//!
//! A [`Context`] interns types, attributes and names. A [`Module`] is a list of [`Body`] arenas, one for each
//! top-level op, so that functions are built and compiled independently. A [`Builder`] edits one body. This crate
//! knows no dialect: what an [`Opcode`] means is in the [`OpDef`] tables that the context is given.

mod affine;
mod attr;
mod body;
mod builder;
mod cfg;
mod context;
mod def;
mod float;
mod format;
mod interner;
mod layout;
pub mod parse;
pub mod print;
mod target;
mod types;
mod verify;

pub use affine::{AffineExpr, AffineMap, AffineOp, Linear};
pub use attr::{Attr, AttrKind};
pub use body::{Block, Body, Edge, Module, Op, OpState, Region, Value, ValueDef, Values};
pub use builder::Builder;
pub use cfg::Cfg;
pub use context::{Context, Symbol};
pub use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
pub use def::*;
pub use float::FloatFormat;
pub use layout::row_major_strides;
pub use target::{Cpu, Os, Target};
pub use types::{DYNAMIC, Type, TypeKind};
pub use verify::{Verifier, verify, verify_beside};
