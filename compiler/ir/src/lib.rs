mod target;

pub use target::{Cpu, Os, Target};
