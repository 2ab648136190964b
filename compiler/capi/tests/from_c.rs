//! Compiles the C programs beside this file with the header, and runs them with each kind of library.

use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Only Cargo knows where it put a library that it built for a test. With `--workspace`, it has nothing more to build.
fn built_file(name: &str) -> PathBuf {
    let listing = ["test", "--workspace", "--test", "from_c", "--no-run", "--message-format", "json"];
    run(Command::new(env!("CARGO")).args(listing))
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).unwrap()["filenames"].as_array().cloned())
        .flatten()
        .map(|file| PathBuf::from(file.as_str().unwrap()))
        .find(|file| file.ends_with(name))
        .unwrap()
}

fn build_and_run(name: &str, library: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("terrace.h"), run(&mut Command::new(env!("CARGO_BIN_EXE_terrace-header"))))
        .unwrap();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(name);
    let flags = ["-I.", "-Wall", "-Wextra", "-Werror", "-lm", "-fuse-ld=lld", "-Wl,--strip-debug", "-o", "program"];
    run(Command::new("clang-19").current_dir(&folder).args([source, built_file(library)]).args(flags));
    run(Command::new(folder.path().join("program")).current_dir(&folder))
}

#[test]
fn the_example_of_the_manual_runs_what_it_builds() {
    assert!(include_str!("../../../docs/c-api.md").contains(include_str!("example.c")));
    assert_eq!(build_and_run("example.c", "libterrace.a"), "144\n");
}

#[test]
fn a_module_is_built_walked_and_changed() {
    build_and_run("tour.c", "libterrace.so");
}
