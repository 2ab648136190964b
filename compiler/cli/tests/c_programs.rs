//! C that others wrote or generated, against gcc and clang: Lua, zlib, SQLite and seeded csmith programs.
//!
//! A debug build takes minutes over every target and level, so most combinations are ignored by default:
//! `cargo test --release --test c_programs -- --include-ignored` runs them all.

mod common;

use common::libraries::{LIBRARIES, Library, vendoring};
use common::{LEVELS, Scratch, TARGETS, project_file, run_on};
use libtest_mimic::{Arguments, Trial};
use std::fs;

use std::sync::Once;

/// For each library: its driver in `tests/libraries`, beside that program's output under gcc, and the targets and
/// levels that are always tested. The browser tests build SQLite for Wasm, at -O2.
const DRIVERS: [(&str, &[(&str, &str)]); 3] = [
    ("lua_host", &[("wasm32-wasi", "-O0"), ("x86_64-linux", "-O2")]),
    ("zlib_round_trip", &[("aarch64-linux", "-O2")]),
    ("sqlite_session", &[("x86_64-linux", "-O0")]),
];

/// The first seeds, less those whose programs run for long.
const CSMITH_COUNT: usize = 50;
const SLOW_SEEDS: &[u32] = &[11, 32, 38, 40];

fn main() {
    let mut trials = Vec::new();
    let mut add = |name: String, is_ignored: bool, test: Box<dyn FnOnce() + Send>| {
        let run = move || {
            test();
            Ok(())
        };
        trials.push(Trial::test(name, run).with_ignored_flag(is_ignored));
    };
    for (library, (driver, always)) in LIBRARIES.iter().zip(DRIVERS) {
        for (target, level) in TARGETS.into_iter().flat_map(|target| LEVELS.map(|level| (target, level))) {
            let test = Box::new(move || library_runs(library, driver, target, level));
            add(format!("{}::{target}{level}", library.name), !always.contains(&(target, level)), test);
        }
    }
    for (number, seed) in (1..).filter(|seed| !SLOW_SEEDS.contains(seed)).take(CSMITH_COUNT).enumerate() {
        let (target, level) = (TARGETS[number % 2], LEVELS[usize::from(number % 5 != 0)]);
        add(format!("csmith::{seed}::{target}{level}"), false, Box::new(move || csmith_agrees(seed, target, level)));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn library_runs(library: &Library, driver: &str, target: &str, level: &str) {
    static VENDORED: Once = Once::new();
    let (scratch, root) = (Scratch::new(), project_file("."));
    let own = |name: &str| project_file(&format!("tests/libraries/{name}"));
    VENDORED
        .call_once(|| _ = scratch.run(env!("CARGO"), &vendoring(&root).iter().map(String::as_str).collect::<Vec<_>>()));
    let (source, more) = (own(&format!("{driver}.c")), library.arguments(&root));
    let mut arguments = vec!["build", level, "--target", target, "-o", "program", &source];
    arguments.extend(more.iter().map(String::as_str));
    scratch.terrace(&arguments);
    scratch.write("script.lua", &fs::read(own("script.lua")).unwrap());
    assert_eq!(run_on(&scratch, target, "program"), fs::read_to_string(own(&format!("{driver}.expected"))).unwrap());
}

/// Wasm has 32-bit `long` and pointers, so its peer is clang.
fn csmith_agrees(seed: u32, target: &str, level: &str) {
    let (scratch, common) = (Scratch::new(), ["-I/usr/include/csmith", "random.c", "-o"]);
    scratch.run("csmith", &["--seed", &seed.to_string(), "--max-funcs", "3", "-o", "random.c"]);
    let (peer, flag) = if target == "wasm32-wasi" { ("clang-19", "--target=wasm32-wasi") } else { ("gcc", "-pipe") };
    scratch.run(peer, &[&["-w", flag], &common[..], &["theirs"]].concat());
    scratch.terrace(&[&["build", level, "--target", target], &common[..], &["ours"]].concat());
    assert_eq!(run_on(&scratch, target, "ours"), run_on(&scratch, target, "theirs"));
}
