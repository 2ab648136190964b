//! Development tasks: `cargo xtask serve | test | bench`. Each installs what it needs, and says so.

mod bench;
mod tools;
mod web;

use std::process::ExitCode;
use tools::{Outcome, command, run};

const USAGE: &str = "usage: cargo xtask serve [TRUNK-ARGUMENT...]   build the page and serve it
       cargo xtask test                        run every lint and test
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
    run(command("cargo")?.args(["clippy", "--workspace", "--all-targets", "--all-features", "--", "-D", "warnings"]))?;
    // The host's run sees only one of the runtime's system layers.
    for target in tools::RUST_TARGETS {
        let lint = ["clippy", "--package", "terrace-libc", "--target", target, "--", "-D", "warnings"];
        run(command("cargo")?.args(lint))?;
    }
    web::lint()?;
    run(command("cargo")?.args(["test", "--workspace", "--no-fail-fast"]))?;
    web::test()
}
