//! The time that compiled programs take.

#[path = "../../../compiler/cli/tests/common/libraries.rs"]
mod libraries;

use super::measure::{Cost, Steps, measure, medians, words};
use super::{WASM, WORK, goal_cell, heading, ours, peer, row};
use crate::tools::{Outcome, command, output};
use std::fs;
use std::path::{Path, absolute};

pub struct Program {
    pub name: String,
    /// Its files and macros.
    pub arguments: String,
    expected: Vec<u8>,
}

impl Program {
    fn read(path: &Path, more: &str) -> Outcome<Program> {
        let name = path.file_name().unwrap_or_default().display().to_string();
        let arguments = format!("{} {more}", path.display());
        Ok(Program { name, arguments, expected: fs::read(path.with_extension("expected"))? })
    }

    pub fn check(&self, runs: &[Cost]) -> Outcome {
        if runs.iter().any(|run| run.printed != self.expected) {
            return Err(format!("a build of {} prints the wrong output", self.name).into());
        }
        Ok(())
    }
}

/// One table: a language, and how it is built.
struct Race {
    name: &'static str,
    title: &'static str,
    extensions: &'static [&'static str],
    ours: &'static str,
    theirs: &'static str,
    goal_of_mean: f64,
    goal_of_each: Option<f64>,
}

const FORTRAN: &[&str] = &["f90", "F90"];
#[rustfmt::skip]
const RACES: [Race; 5] = [
    Race { name: "fortran", title: "Fortran, -O2", extensions: FORTRAN, ours: "-O2", theirs: "-O2", goal_of_mean: 0.8, goal_of_each: Some(1.3) },
    Race { name: "c", title: "C, -O2", extensions: &["c"], ours: "-O2", theirs: "-O2", goal_of_mean: 1.1, goal_of_each: Some(1.4) },
    Race { name: "mlir", title: "MLIR, -O2", extensions: &["mlir"], ours: "-O2", theirs: "-O2", goal_of_mean: 1.0, goal_of_each: None },
    Race { name: "wasm", title: "C on Wasm in Node, -O2", extensions: &["c"], ours: "-O2 --target wasm32-wasi", theirs: "-O2 --target=wasm32-wasi", goal_of_mean: 1.05, goal_of_each: None },
    Race { name: "checks", title: "Fortran, -O0, ours with checks", extensions: FORTRAN, ours: "-O0", theirs: "-O0", goal_of_mean: 1.0, goal_of_each: None },
];

/// These have a stricter goal at `-O2`.
const TWICE_AS_FAST: [&str; 3] = ["gemm.f90", "matmul.F90", "formatted_io.f90"];

pub fn times(is_named: impl Fn(&str) -> bool) -> Outcome {
    let programs = programs()?;
    for race in &RACES {
        let is_entered = |program: &&Program| {
            let (stem, extension) = program.name.rsplit_once('.').unwrap_or_default();
            // Debian's C library for Wasm lacks what Lua and SQLite need.
            let can_build = !race.ours.contains(WASM) || !matches!(stem, "lua" | "sqlite");
            race.extensions.contains(&extension) && can_build && (is_named(race.name) || is_named(stem))
        };
        let entered: Vec<&Program> = programs.iter().filter(is_entered).collect();
        if entered.is_empty() {
            continue;
        }
        heading(race.title);
        let logarithms = entered.iter().map(|program| Ok(ratio(race, program)?.ln())).sum::<Outcome<f64>>()?;
        let mean = (logarithms / entered.len() as f64).exp();
        println!("| geometric mean | | | | {mean:.3} | {} |", goal_cell(mean, Some(race.goal_of_mean)));
    }
    Ok(())
}

fn ratio(race: &Race, program: &Program) -> Outcome<f64> {
    let (name, theirs) = peer(&program.arguments, race.theirs);
    measure(&theirs, ".")?;
    measure(&ours(&program.arguments, race.ours), ".")?;
    let runner = absolute("tests/run-wasi.cjs")?.display().to_string();
    let launch = |file: &str| -> Steps {
        let node = ["node", "--no-warnings", &runner, file];
        vec![if race.ours.contains(WASM) { node.map(String::from).into() } else { words(&format!("./{file}")) }]
    };
    let costs = medians([&launch("ours"), &launch("peer")], WORK)?;
    program.check(&costs)?;
    let times = costs.map(|cost| cost.milliseconds);
    let goal = race.goal_of_each.map(|goal| if TWICE_AS_FAST.contains(&&*program.name) { 0.5 } else { goal });
    row(&program.name, name, times, "ms", goal);
    Ok(times[0] / times[1])
}

pub fn own_programs() -> Outcome<Vec<Program>> {
    let mut paths = fs::read_dir("benches/run")?.map(|entry| Ok(entry?.path())).collect::<Outcome<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension != "expected"));
    paths.sort();
    paths.iter().map(|path| Program::read(path, "")).collect()
}

/// Those of `benches/run`, then those of `benches/libraries` with their libraries.
fn programs() -> Outcome<Vec<Program>> {
    let mut programs = own_programs()?;
    output(command("cargo")?.args(libraries::vendoring(".")))?;
    for library in &libraries::LIBRARIES {
        let driver = format!("benches/libraries/{}.c", library.name);
        programs.push(Program::read(Path::new(&driver), &library.arguments(".").join(" "))?);
    }
    Ok(programs)
}
