//! The page: installing its tools, then serving, linting or building it.
//!
//! A tool of the right version on the `PATH` is used as it is; any other is built into `target/tools`.

use crate::tools::{Outcome, TOOLS, command, install_system_packages, is_installed, output, run};
use std::process::Command;
use std::{env, fs};

const TRUNK_VERSION: &str = "0.21.14";
const BROWSERS: [&str; 3] = ["chromium", "chromium-browser", "google-chrome"];

/// Builds the site, serves it, and builds it again after each change. `arguments` go to `trunk serve`.
pub fn serve(arguments: &[String]) -> Outcome {
    install_build_tools()?;
    run(command("trunk")?.args(["serve", "--release"]).args(arguments))
}

pub fn lint() -> Outcome {
    install_packages()?;
    run(command("npm")?.args(["run", "--silent", "lint"]))
}

/// The command that builds the site. It first makes sure that there is a browser to open it in.
pub fn builder() -> Outcome<Command> {
    install_build_tools()?;
    if env::var_os("CHROMIUM").is_none() && !BROWSERS.into_iter().any(is_installed) {
        install_system_packages(&[("chromium", "chromium")])?;
    }
    let mut trunk = command("trunk")?;
    trunk.args(["build", "--release"]);
    Ok(trunk)
}

fn install_build_tools() -> Outcome {
    install_packages()?;
    install("trunk", "trunk", TRUNK_VERSION)?;
    install("wasm-bindgen-cli", "wasm-bindgen", &locked_version("wasm-bindgen")?)
}

fn install_packages() -> Outcome {
    let modified = |path: &str| fs::metadata(path).and_then(|file| file.modified()).ok();
    if modified("node_modules/.package-lock.json") < modified("package-lock.json") {
        run(command("npm")?.args(["ci", "--no-audit", "--no-fund"]))?;
    }
    Ok(())
}

/// An unoptimised build takes a fraction of the time, and these tools do little work.
fn install(package: &str, program: &str, version: &str) -> Outcome {
    if output(command(program)?.arg("--version"))
        .is_ok_and(|found| found.split_whitespace().any(|word| word == version))
    {
        return Ok(());
    }
    let install = ["install", package, "--version", version, "--bin", program, "--locked", "--debug", "--root", TOOLS];
    run(command("cargo")?.args(install).env("CARGO_PROFILE_DEV_DEBUG", "false"))
}

/// wasm-bindgen's tool must have exactly the version of its crate.
fn locked_version(package: &str) -> Outcome<String> {
    let (lock, name) = (fs::read_to_string("Cargo.lock")?, format!("name = \"{package}\""));
    let version = lock.lines().skip_while(|line| *line != name).nth(1).and_then(|line| line.split('"').nth(1));
    Ok(version.ok_or(format!("Cargo.lock has no {package}"))?.to_owned())
}
