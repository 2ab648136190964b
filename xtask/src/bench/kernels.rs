//! What `--parallel` gains, in elapsed time.

use super::measure::{measure, medians, words};
use super::run::own_programs;
use super::{TERRACE, WORK, goal_cell, heading, ours, peer, row};
use crate::tools::Outcome;

const KERNELS: [&str; 4] = ["black_scholes.f90", "gemm.f90", "jacobi.f90", "llama_kernels.f90"];
/// This one waits for memory, and so has only the goal of any other program.
const MEMORY_BOUND: &str = "jacobi.f90";

pub fn times() -> Outcome {
    heading("`--parallel`, elapsed");
    let mut product = 1.0;
    for program in own_programs()? {
        let (name, source) = (&*program.name, &program.arguments);
        measure(&ours(source, "--parallel"), ".")?;
        measure(&vec![words(&format!("{TERRACE} build {source} -O2 -o {WORK}/serial"))], ".")?;
        let race = |other: &str| {
            let costs = medians([&vec![words("./ours")], &vec![words(other)]], WORK)?;
            program.check(&costs)?;
            Outcome::Ok(costs.map(|cost| cost.elapsed))
        };
        let goal = if KERNELS.contains(&name) && name != MEMORY_BOUND { 0.6 } else { 1.05 };
        row(name, "our -O2", race("./serial")?, "ms", Some(goal));
        if KERNELS.contains(&name) {
            let (compiler, build) = peer(source, "-O2");
            measure(&build, ".")?;
            let times = race("./peer")?;
            row("", compiler, times, "ms", None);
            product *= times[0] / times[1];
        }
    }
    let mean = f64::powf(product, 1.0 / KERNELS.len() as f64);
    println!("| geometric mean | | gfortran | | {mean:.3} | {} |", goal_cell(mean, Some(0.5)));
    Ok(())
}
