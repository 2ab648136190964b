//! The lifter beside wasmtime, and the compiler lifted by itself.

use super::measure::{Steps, measure, medians, words};
use super::{TERRACE, WASM, WORK, heading, ours, row};
use crate::tools::{self, Outcome, WASI, command};
use std::fs;

const COMPILER: &str = "target/wasm32-wasip1/release/terrace.wasm";
const PEER: &str = "python3 benches/wasmtime_peer.py";
const PROGRAMS: [&str; 6] = ["bytecode_vm.c", "checksum.c", "sort_hash.c", "trees.c", "gemm.f90", "nbody.f90"];

fn step(line: &str) -> Steps {
    vec![words(line)]
}

fn build_compiler() -> Outcome {
    tools::run(command("cargo")?.args(["build", "--release", "--target", WASI]))
}

/// Fails unless the lifted compiler lifts itself to the same bytes, and gives the native one's for every example.
pub fn self_hosting() -> Outcome {
    build_compiler()?;
    let lifted = format!("{WORK}/lifted-terrace");
    measure(&step(&format!("{TERRACE} build {COMPILER} --dir . -o {lifted}")), ".")?;
    let mut builds = vec![format!("{COMPILER} --dir . --target {}-{}", std::env::consts::ARCH, std::env::consts::OS)];
    for entry in fs::read_dir("examples")? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "expected" || extension == "dialect") {
            continue;
        }
        let dialect = Some(path.with_extension("dialect")).filter(|dialect| dialect.exists()).unwrap_or_default();
        let files = format!("{} {}", path.display(), dialect.display());
        for target in ["wasm32-wasi", "x86_64-linux", "aarch64-macos"] {
            builds.extend(["-O0", "-O2"].map(|level| format!("{files} {level} --target {target}")));
        }
    }
    for build in &builds {
        let [native, again] = [TERRACE, &lifted].map(|compiler| {
            measure(&step(&format!("{compiler} build {build} -o {WORK}/built")), ".")?;
            Outcome::Ok(fs::read(format!("{WORK}/built"))?)
        });
        if native? != again? {
            return Err(format!("the lifted compiler gives other bytes for: {build}").into());
        }
    }
    println!(
        "\nThe lifted compiler lifts itself, and makes {} builds of the examples, to the same bytes.",
        builds.len() - 1
    );
    Ok(())
}

pub fn times() -> Outcome {
    build_compiler()?;
    tools::install_python_packages("wasmtime", &["wasmtime"])?;
    heading("Lifted WebAssembly");
    let source = super::compile::generate("c", "many", 20_000)? + " -O2 --target x86_64-linux";
    race("the compiler", COMPILER, &format!("build {source} -o {WORK}/built"))?;
    for name in PROGRAMS {
        measure(&ours(&format!("benches/run/{name}"), &format!("-O2 {WASM}")), ".")?;
        race(name, &format!("{WORK}/ours"), "")?;
    }
    Ok(())
}

fn race(name: &str, module: &str, arguments: &str) -> Outcome {
    let compare = |what: &str, ours: &str, theirs: &str, goal| {
        let [ours, theirs, idle] = medians([&step(ours), &step(theirs), &step(PEER)], ".")?;
        if ours.printed != theirs.printed {
            return Err(format!("{name} prints something else when it is lifted").into());
        }
        row(what, "wasmtime", [ours.milliseconds, theirs.milliseconds - idle.milliseconds], "ms", Some(goal));
        Outcome::Ok(())
    };
    let lifting = format!("{TERRACE} build -x wasm {module} --dir . -o {WORK}/lifted");
    compare(&format!("lifting {name}"), &lifting, &format!("{PEER} compile {module} {WORK}/peer"), 1.5)?;
    compare(
        &format!("running {name}"),
        &format!("{WORK}/lifted {arguments}"),
        &format!("{PEER} run {WORK}/peer {arguments}"),
        1.1,
    )
}
