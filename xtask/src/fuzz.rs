//! Runs one of the fuzzers in `fuzz/`. Its corpus, and any input that fails, stay in `target/fuzz`.

use crate::tools::{Outcome, command, install_crate, run};
use std::fs;
use std::path::{Path, absolute};

const CARGO_FUZZ_VERSION: &str = "0.13.2";
/// Those that are named for the extension of a language's files. `.F90` files are preprocessed.
const LANGUAGES: [&str; 8] = ["f90", "F90", "f", "c", "mlir", "bril", "jl", "dialect"];
const OTHERS: [&str; 2] = ["formats", "links"];

pub fn fuzz(arguments: &[String]) -> Outcome {
    let names = [&LANGUAGES[..], &OTHERS].concat();
    let Some((name, options)) = arguments.split_first().filter(|(name, _)| names.contains(&name.as_str())) else {
        return Err(format!("name one of these fuzzers: {}", names.join(", ")).into());
    };
    install_crate("cargo-fuzz", "cargo-fuzz", CARGO_FUZZ_VERSION)?;
    let corpus = format!("target/fuzz/corpus/{name}");
    fs::create_dir_all(&corpus)?;
    for folder in ["examples", "tests", "fuzz/seeds"] {
        copy_seeds(Path::new(folder), name, Path::new(&corpus))?;
    }
    let mut cargo = command("cargo")?;
    if name == "formats" {
        let object = absolute("target/fuzz/formats.o")?;
        run(command("cargo")?
            .args(["run", "--", "build", "-c", "-O2", "fuzz/targets/formats.f90", "-o"])
            .arg(&object))?;
        cargo.env("FORMATS_OBJECT", object);
    }
    let (target, feature) = if OTHERS.contains(&name.as_str()) { (&**name, &**name) } else { ("source", "engine") };
    // Debug assertions verify the IR after each step. With no sanitizer, the stable toolchain serves.
    cargo.args(["fuzz", "run", "--release", "--debug-assertions", "--sanitizer=none", "--codegen-units=16"]);
    cargo.args(["--target-dir=target/fuzz", "--features", feature, target, &corpus, "--"]);
    cargo.args(["-max_total_time=1200", "-max_len=4000", "-timeout=20", "-artifact_prefix=target/fuzz/"]).args(options);
    run(cargo.env("CARGO_PROFILE_RELEASE_LTO", "off").env("FUZZED_FILE", format!("fuzzed.{name}")))
}

fn copy_seeds(folder: &Path, extension: &str, corpus: &Path) -> Outcome {
    for entry in folder.read_dir()? {
        let (entry, path) = entry.map(|entry| (entry.file_name(), entry.path()))?;
        if path.is_dir() {
            copy_seeds(&path, extension, corpus)?;
        } else if path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension)) {
            fs::copy(path, corpus.join(entry))?;
        }
    }
    Ok(())
}
