//! C that others wrote or generated, against gcc and clang: Lua, zlib, SQLite and seeded csmith programs.
//!
//! A debug build takes minutes over every target and level, so most combinations are ignored by default:
//! `cargo test --release --test c_programs -- --include-ignored` runs them all.

mod common;

use common::{LEVELS, Scratch, TARGETS, project_file, run_on, sources};
use libtest_mimic::{Arguments, Trial};
use std::fs;
use std::path::Path;
use std::sync::Once;

struct Library {
    /// Its driver and that program's output under gcc are `NAME.c` and `NAME.expected`, in `tests/libraries`.
    name: &'static str,
    /// Where its sources are, among the vendored crates.
    folder: &'static str,
    /// The files of that folder to compile, if not all of them.
    only: Option<&'static str>,
    macros: &'static [&'static str],
    /// The targets and levels that are always tested.
    always: &'static [(&'static str, &'static str)],
}

const LIBRARIES: [Library; 3] = [
    Library {
        name: "lua_host",
        folder: "lua-src/lua-5.4.9",
        only: None,
        macros: &[],
        always: &[("wasm32-wasi", "-O0"), ("x86_64-linux", "-O2")],
    },
    Library {
        name: "zlib_round_trip",
        folder: "libz-sys/src/zlib",
        only: None,
        macros: &["-DZ_HAVE_UNISTD_H"],
        always: &[("aarch64-linux", "-O2")],
    },
    // The browser tests build it for Wasm, at -O2.
    Library {
        name: "sqlite_session",
        folder: "libsqlite3-sys/sqlite3",
        only: Some("sqlite3.c"),
        macros: &["-DSQLITE_THREADSAFE=0", "-DSQLITE_OMIT_LOAD_EXTENSION"],
        always: &[("x86_64-linux", "-O0")],
    },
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
    for library in &LIBRARIES {
        for (target, level) in TARGETS.into_iter().flat_map(|target| LEVELS.map(|level| (target, level))) {
            let is_ignored = !library.always.contains(&(target, level));
            add(format!("{}::{target}{level}", library.name), is_ignored, Box::new(|| library.runs(target, level)));
        }
    }
    for (number, seed) in (1..).filter(|seed| !SLOW_SEEDS.contains(seed)).take(CSMITH_COUNT).enumerate() {
        let (target, level) = (TARGETS[number % 2], LEVELS[usize::from(number % 5 != 0)]);
        add(format!("csmith::{seed}::{target}{level}"), false, Box::new(move || csmith_agrees(seed, target, level)));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

impl Library {
    fn runs(&self, target: &str, level: &str) {
        static VENDORED: Once = Once::new();
        let (scratch, crates) = (Scratch::new(), project_file("target/libraries"));
        let own = |name: &str| project_file(&format!("tests/libraries/{name}"));
        VENDORED.call_once(|| {
            _ = scratch.run(env!("CARGO"), &["vendor", "--locked", "--manifest-path", &own("Cargo.toml"), &crates])
        });
        let (folder, driver) = (format!("{crates}/{}", self.folder), own(&format!("{}.c", self.name)));
        let mut files = sources(Path::new(&folder));
        files.retain(|file| {
            file.parent() == Some(Path::new(&folder)) && self.only.is_none_or(|only| file.ends_with(only))
        });
        let mut arguments = vec!["build", level, "--target", target, "-o", "program", "-I", &folder, &driver];
        arguments.extend(files.iter().map(|file| file.to_str().unwrap()).chain(self.macros.iter().copied()));
        scratch.terrace(&arguments);
        scratch.write("script.lua", &fs::read(own("script.lua")).unwrap());
        assert_eq!(
            run_on(&scratch, target, "program"),
            fs::read_to_string(own(&format!("{}.expected", self.name))).unwrap()
        );
    }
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
