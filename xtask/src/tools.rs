//! Finding, installing and running other programs. What is not a system package goes into `target/tools`.

use std::env;
use std::error::Error;
use std::path::{Path, absolute};
use std::process::Command;

pub type Outcome<T = ()> = Result<T, Box<dyn Error>>;

pub const TOOLS: &str = "target/tools";

/// Programs, or the full paths of other files, each with the Debian or Ubuntu package that has it.
pub const FOR_TESTS: &[(&str, &str)] = &[
    ("gcc", "gcc"),
    ("gfortran", "gfortran"),
    ("clang-19", "clang-19"),
    ("ld64.lld-19", "lld-19"),
    ("llvm-readelf-19", "llvm-19"),
    ("mlir-opt-19", "mlir-19-tools"),
    ("qemu-aarch64", "qemu-user"),
    ("csmith", "csmith"),
    ("/usr/include/csmith/csmith.h", "libcsmith-dev"),
    ("/usr/lib/wasm32-wasi/libc.a", "wasi-libc"),
    ("/usr/lib/llvm-19/lib/clang/19/lib/wasi/libclang_rt.builtins-wasm32.a", "libclang-rt-19-dev-wasm32"),
    ("pip3", "python3-pip"),
];
/// Besides those.
pub const FOR_BENCHMARKS: &[(&str, &str)] = &[("/usr/lib/llvm-19/lib/libmlir_c_runner_utils.so.19.1", "libmlir-19")];

/// The runtime is built for each of these, whatever the host.
pub const RUST_TARGETS: [&str; 3] = ["wasm32-unknown-unknown", "x86_64-unknown-linux-gnu", "aarch64-linux-android"];

/// For the programs that the tests lift, and for self-hosting.
pub const WASI: &str = "wasm32-wasip1";

pub fn install_rust_targets() -> Outcome {
    let installed = output(command("rustup")?.args(["target", "list", "--installed"]))?;
    let missing: Vec<&str> = RUST_TARGETS
        .into_iter()
        .chain([WASI])
        .filter(|&target| !installed.lines().any(|line| line == target))
        .collect();
    if missing.is_empty() { Ok(()) } else { run(command("rustup")?.args(["target", "add"]).args(missing)) }
}

pub fn is_installed(program: &str) -> bool {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(program).is_file())
}

pub fn install_system_packages(wanted: &[(&str, &str)]) -> Outcome {
    let (programs, packages): (Vec<&str>, Vec<&str>) =
        wanted.iter().copied().filter(|(program, _)| !is_installed(program)).unzip();
    if packages.is_empty() {
        return Ok(());
    }
    if !is_installed("apt-get") {
        return Err(format!("install these programs, then try again: {}", programs.join(", ")).into());
    }
    eprintln!("Installing with apt-get: {}", packages.join(", "));
    let is_root = unsafe { libc::geteuid() } == 0;
    let apt = || command(if is_root { "env" } else { "sudo" });
    run(apt()?.args(["apt-get", "update", "-qq"]))?;
    run(apt()?
        .args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "install", "-qq", "--no-install-recommends"])
        .args(packages))
}

/// An unoptimised build takes a fraction of the time, and these tools do little work.
pub fn install_crate(package: &str, program: &str, version: &str) -> Outcome {
    if output(command(program)?.arg("--version"))
        .is_ok_and(|found| found.split_whitespace().any(|word| word == version))
    {
        return Ok(());
    }
    let install = ["install", package, "--version", version, "--bin", program, "--locked", "--debug", "--root", TOOLS];
    run(command("cargo")?.args(install).env("CARGO_PROFILE_DEV_DEBUG", "false"))
}

/// Unless the `modules` can be imported, gives pip the `requirements`.
pub fn install_python_packages(modules: &str, requirements: &[&str]) -> Outcome {
    if output(command("python3")?.args(["-c", &format!("import {modules}")])).is_ok() {
        return Ok(());
    }
    let install = ["-m", "pip", "install", "--quiet", "--upgrade", "--target"];
    run(command("python3")?.args(install).arg(Path::new(TOOLS).join("python")).args(requirements))
}

/// A command that finds the installed tools first.
pub fn command(program: &str) -> Outcome<Command> {
    let (tools, path) = (absolute(TOOLS)?, env::var_os("PATH").unwrap_or_default());
    let mut command = Command::new(program);
    command.env("PATH", env::join_paths([tools.join("bin")].into_iter().chain(env::split_paths(&path)))?);
    command.env("PYTHONPATH", tools.join("python"));
    Ok(command)
}

pub fn run(command: &mut Command) -> Outcome {
    let program = command.get_program().display().to_string();
    let status = command.status().map_err(|error| format!("cannot run {program}: {error}"))?;
    if status.success() { Ok(()) } else { Err(format!("{program} failed: {status}").into()) }
}

/// What a command that must succeed prints.
pub fn output(command: &mut Command) -> Outcome<String> {
    let program = command.get_program().display().to_string();
    let done = command.output().map_err(|error| format!("cannot run {program}: {error}"))?;
    if !done.status.success() {
        return Err(format!("{program} failed: {}\n{}", done.status, String::from_utf8_lossy(&done.stderr)).into());
    }
    Ok(String::from_utf8(done.stdout)?)
}
