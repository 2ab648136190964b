//! Development tasks: `cargo xtask serve | test | fuzz | bench | dist`. Each installs what it needs, and says so.

mod bench;
mod dist;
mod fuzz;
mod tools;
mod web;

use std::process::ExitCode;
use tools::{Outcome, command, run};

const USAGE: &str = "usage: cargo xtask serve [TRUNK-ARGUMENT...]   build the page and serve it
       cargo xtask test                        run every lint and test
       cargo xtask fuzz NAME [OPTION...]       fuzz a parser for 20 minutes; the options are libFuzzer's
       cargo xtask dist                        pack the command line, the C API and the site
       cargo xtask bench [NAME...]             time Terrace beside its peers; NAME is a table or a program";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match perform(&arguments) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn perform(arguments: &[String]) -> Outcome {
    std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))?;
    let (task, rest) = arguments.split_first().ok_or(USAGE)?;
    let task: fn(&[String]) -> Outcome = match task.as_str() {
        "serve" => web::serve,
        "test" if rest.is_empty() => |_| test(),
        "dist" if rest.is_empty() => |_| dist::pack(),
        "fuzz" => fuzz::fuzz,
        "bench" => bench::bench,
        _ => return Err(USAGE.into()),
    };
    tools::install_rust_targets()?;
    task(rest)
}

fn test() -> Outcome {
    run(command("rustup")?.args(["--quiet", "component", "add", "rustfmt", "clippy"]))?;
    tools::install_system_packages(tools::FOR_TESTS)?;
    tools::install_python_packages("lief, unicorn", &["--requirement", "tests/macho/requirements.txt"])?;
    run(command("cargo")?.args(["fmt", "--all", "--check"]))?;
    web::install_browsers()?;
    web::lint()?;
    // Most of the site's build is one thread of link-time optimisation, so the rest goes on beside it.
    let mut site = web::builder()?.spawn()?;
    let tested = lint_and_test_rust();
    let built = site.wait()?;
    tested?;
    if !built.success() {
        return Err("the site could not be built".into());
    }
    // These compare the page with target/debug/terrace, which the Rust tests have built.
    run(command("npm")?.args(["test", "--silent"]))
}

fn lint_and_test_rust() -> Outcome {
    run(command("cargo")?.args(["clippy", "--workspace", "--all-targets", "--all-features", "--", "-D", "warnings"]))?;
    // The host's run sees only one of the runtime's system layers.
    for target in tools::RUST_TARGETS {
        let lint = ["clippy", "--package", "terrace-libc", "--target", target, "--", "-D", "warnings"];
        run(command("cargo")?.args(lint))?;
    }
    run(command("cargo")?.args(["test", "--workspace", "--no-fail-fast"]))
}
