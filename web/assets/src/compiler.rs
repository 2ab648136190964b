//! Builds `web/worker` as one module, and cuts it into a core and parts.

use crate::parts::PARTS;
use crate::{Outcome, run, split};
use std::fs;
use std::path::Path;
use std::process::Command;

const TARGET: &str = "wasm32-unknown-unknown";
/// As much stack in linear memory as a main thread has on the command line.
const STACK_BYTES: u32 = 8 << 20;

pub fn build(site: &Path) -> Outcome {
    let (built, folder) = (Path::new("target").join(TARGET).join("web"), site.join("compiler"));
    run(Command::new("cargo")
        .args(["rustc", "--package=terrace-web-worker", "--crate-type=cdylib", "--profile=web", "--target-dir=target"])
        .args(["--target", TARGET, "--", "-Cstrip=debuginfo", "-Clink-arg=--emit-relocs"])
        .arg(format!("-Clink-arg=-zstack-size={STACK_BYTES}")))?;
    let (core, parts) = split::split(&fs::read(built.join("terrace_web_worker.wasm"))?, PARTS)?;
    fs::create_dir_all(&folder)?;
    for (part, bytes) in PARTS.iter().zip(parts) {
        fs::write(folder.join(format!("{}.wasm", part.name)), bytes)?;
    }
    fs::write(built.join("core.wasm"), core)?;
    run(Command::new("wasm-bindgen")
        .args(["--target=web", "--no-typescript", "--remove-name-section", "--remove-producers-section", "--out-dir"])
        .args([folder, built.join("core.wasm")]))
}
