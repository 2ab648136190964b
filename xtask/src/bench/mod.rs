//! Times Terrace beside its peers, in one run, and prints the tables of `docs/performance.md`.

mod compile;
mod kernels;
mod lift;
mod measure;
mod run;

use crate::tools::{self, Outcome, command};
use measure::{Steps, words};
use std::path::Path;

const TERRACE: &str = "target/release/terrace";
const WORK: &str = "target/bench";
const WASM: &str = "--target wasm32-wasi";

/// Each name is that of a table or of a program.
pub fn bench(names: &[String]) -> Outcome {
    tools::install_system_packages(tools::FOR_TESTS)?;
    tools::install_system_packages(tools::FOR_BENCHMARKS)?;
    tools::run(command("cargo")?.args(["build", "--release"]))?;
    std::fs::create_dir_all(WORK)?;
    let is_named = |name: &str| names.is_empty() || names.iter().any(|given| given == name);
    type Table = fn() -> Outcome;
    let tables: [(&str, Table); 7] = [
        ("compile", compile::times),
        ("scaling", compile::scaling),
        ("browser", compile::in_browser),
        ("size", compile::sizes),
        ("kernels", kernels::times),
        ("self-hosting", lift::self_hosting),
        ("lifting", lift::times),
    ];
    for (_, table) in tables.into_iter().filter(|table| is_named(table.0)) {
        table()?;
    }
    run::times(is_named)
}

fn ours(sources: &str, flags: &str) -> Steps {
    vec![words(&format!("{TERRACE} build {sources} {flags} -o {WORK}/ours"))]
}

/// The established way from `source`, with any further arguments after it, to an executable; and its name.
fn peer(source: &str, level: &str) -> (&'static str, Steps) {
    let direct = |compiler: &'static str, flags: &str| {
        (compiler, vec![words(&format!("{compiler} {level} -w {source} {flags} -o {WORK}/peer"))])
    };
    match Path::new(&words(source)[0]).extension().and_then(|extension| extension.to_str()) {
        Some("f90" | "F90") => direct("gfortran", &format!("-DLOOPS -J{WORK}")),
        Some("c") if level.contains("wasm") => direct("clang-19", ""),
        Some("c") => direct(if level == "-O0" { "clang-19" } else { "gcc" }, "-lm"),
        _ => {
            let lowering = "--one-shot-bufferize=bufferize-function-boundaries --convert-linalg-to-loops \
                --expand-strided-metadata --lower-affine --convert-vector-to-scf --convert-scf-to-cf \
                --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts";
            let library = "/usr/lib/llvm-19/lib";
            let runner = format!("{library}/libmlir_c_runner_utils.so.19.1 -Wl,-rpath,{library}");
            let steps = [
                format!("mlir-opt-19 {source} {lowering} -o {WORK}/peer.mlir"),
                format!("mlir-translate-19 --mlir-to-llvmir {WORK}/peer.mlir -o {WORK}/peer.ll"),
                format!("clang-19 {level} -w {WORK}/peer.ll {runner} -lm -o {WORK}/peer"),
            ];
            ("mlir-opt, clang-19", steps.iter().map(|step| words(step)).collect())
        }
    }
}

fn heading(title: &str) {
    println!("\n| {title} | Terrace | peer | its figure | ratio | goal |\n|---|--:|---|--:|--:|--:|");
}

/// A goal in bold is missed.
fn goal_cell(ratio: f64, goal: Option<f64>) -> String {
    goal.map_or(String::new(), |goal| if ratio <= goal { format!("{goal:.3}") } else { format!("**{goal:.3}**") })
}

fn row(what: &str, peer: &str, [ours, theirs]: [f64; 2], unit: &str, goal: Option<f64>) {
    let ratio = ours / theirs;
    println!("| {what} | {ours:.0} {unit} | {peer} | {theirs:.0} {unit} | {ratio:.3} | {} |", goal_cell(ratio, goal));
}
