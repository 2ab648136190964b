//! Facts about a function that several passes need.

pub mod alias;
pub mod locals;
pub mod loops;
