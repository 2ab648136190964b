//! The page: installing its tools, then serving, linting or building it.
//!
//! A tool of the right version on the `PATH` is used as it is; any other is built into `target/tools`.

use crate::tools::{Outcome, command, install_crate, install_system_packages, is_installed, run};
use std::process::Command;
use std::{env, fs};

const TRUNK_VERSION: &str = "0.22.1";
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

pub fn install_browsers() -> Outcome {
    if env::var_os("CHROMIUM").is_none() && !BROWSERS.into_iter().any(is_installed) {
        install_system_packages(&[("chromium", "chromium")])?;
    }
    if env::var_os("FIREFOX").is_none() && !is_installed("firefox") {
        install_system_packages(&[("firefox-esr", "firefox-esr")])?;
    }
    Ok(())
}

/// The command that builds the site.
pub fn builder() -> Outcome<Command> {
    install_build_tools()?;
    let mut trunk = command("trunk")?;
    trunk.args(["build", "--release"]);
    Ok(trunk)
}

fn install_build_tools() -> Outcome {
    install_packages()?;
    install_crate("trunk", "trunk", TRUNK_VERSION)?;
    install_crate("wasm-bindgen-cli", "wasm-bindgen", &locked_version("wasm-bindgen")?)
}

fn install_packages() -> Outcome {
    let modified = |path: &str| fs::metadata(path).and_then(|file| file.modified()).ok();
    if modified("node_modules/.package-lock.json") < modified("package-lock.json") {
        run(command("npm")?.args(["ci", "--no-audit", "--no-fund"]))?;
    }
    Ok(())
}

/// wasm-bindgen's tool must have exactly the version of its crate.
fn locked_version(package: &str) -> Outcome<String> {
    let (lock, name) = (fs::read_to_string("Cargo.lock")?, format!("name = \"{package}\""));
    let version = lock.lines().skip_while(|line| *line != name).nth(1).and_then(|line| line.split('"').nth(1));
    Ok(version.ok_or(format!("Cargo.lock has no {package}"))?.to_owned())
}
