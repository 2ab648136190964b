//! Runs `terrace` and other tools in a temporary folder.

#![allow(dead_code, reason = "each test program uses a part of this")]

pub mod libraries;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use terrace_driver::Language;

pub const TARGETS: [&str; 3] = ["wasm32-wasi", "x86_64-linux", "aarch64-linux"];
pub const LEVELS: [&str; 2] = ["-O0", "-O2"];

/// The path of a file in the repository.
pub fn project_file(path: &str) -> String {
    format!("{}/../../{path}", env!("CARGO_MANIFEST_DIR"))
}

/// The source files in a folder and below it.
pub fn sources(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let is_source =
        |path: &PathBuf| Language::of_file(path.to_str().unwrap()).is_some_and(|it| it != Language::Dialect);
    paths
        .into_iter()
        .flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] })
        .filter(is_source)
        .collect()
}

pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Scratch {
        Scratch(tempfile::tempdir().unwrap())
    }

    pub fn write(&self, name: &str, contents: &(impl AsRef<[u8]> + ?Sized)) {
        std::fs::write(self.0.path().join(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.0.path().join(name)).unwrap()
    }

    /// Runs a tool, which may fail. `terrace` is the one under test.
    pub fn attempt(&self, tool: &str, arguments: &[&str]) -> Output {
        let path = match tool {
            "terrace" => env!("CARGO_BIN_EXE_terrace").into(),
            _ if tool.starts_with("./") => self.0.path().join(tool),
            _ => tool.into(),
        };
        let output = Command::new(path).args(arguments).current_dir(self.0.path()).output();
        output.unwrap_or_else(|error| panic!("cannot start {tool}: {error}"))
    }

    /// Runs a tool that must succeed, and gives what it printed.
    pub fn run(&self, tool: &str, arguments: &[&str]) -> String {
        let output = self.attempt(tool, arguments);
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{tool} {} ended with {}:\n{errors}", arguments.join(" "), output.status);
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    /// Runs a tool that must fail, and gives its messages.
    pub fn refusal(&self, tool: &str, arguments: &[&str]) -> String {
        let output = self.attempt(tool, arguments);
        assert!(!output.status.success(), "{tool} {} succeeded", arguments.join(" "));
        String::from_utf8_lossy(&output.stderr).into_owned()
    }

    pub fn terrace(&self, arguments: &[&str]) -> String {
        self.run("terrace", arguments)
    }
}

/// The tool and arguments that run an executable for any target.
pub fn launcher(target: &str, file: &str) -> (String, Vec<String>) {
    let (tool, before): (String, &[&str]) = match target.split_once('-').unwrap() {
        (_, "wasi") => ("node".into(), &["--no-warnings", &project_file("tests/run-wasi.cjs")]),
        (_, "macos") => ("python3".into(), &[&project_file("tests/macho/emulate.py")]),
        (std::env::consts::ARCH, _) => return (format!("./{file}"), Vec::new()),
        (cpu, _) => (format!("qemu-{cpu}"), &[]),
    };
    (tool, before.iter().chain([&file]).map(|word| word.to_string()).collect())
}

/// Runs an executable for any target, and gives what it printed.
pub fn run_on(scratch: &Scratch, target: &str, file: &str) -> String {
    let (tool, arguments) = launcher(target, file);
    scratch.run(&tool, &arguments.iter().map(String::as_str).collect::<Vec<_>>())
}
