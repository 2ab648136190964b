//! Conversions from the higher dialects to the ops that `terrace-passes` takes.

pub mod bufferize;
pub mod complex;
pub mod interface;
pub mod intrinsics;
pub mod linalg;
pub mod loops;
pub mod mg;
pub mod narrow;
pub mod reports;
pub mod scalars;
pub mod tensor;
pub mod unranked;
pub mod vector;
pub mod views;
