//! Code arrives in an editor half-typed. Seeded edits of every example and test program must never make the compiler
//! panic, which in a debug build also means that it never makes invalid IR. `EDITS` sets how many each file gets.

mod common;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use std::path::Path;
use terrace_driver::{Cpu, Files, Goal, Host, Input, Language, Level, Options, Target, compile};

struct Bare;

impl Files for Bare {
    fn read(&self, _: &str) -> Option<String> {
        None
    }
}

impl Host for Bare {
    fn runtime(&self, _: Cpu) -> [&[u8]; 2] {
        terrace_runtime::objects("wasm32")
    }
}

/// Words, and each other character on its own.
fn tokens(text: &str) -> Vec<&str> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_%".contains(byte) || !byte.is_ascii();
    text.as_bytes()
        .chunk_by(|a, b| is_word(a) && is_word(b) || a == b)
        .map(|bytes| str::from_utf8(bytes).unwrap())
        .collect()
}

fn edited(text: &str, random: &mut TestRng) -> String {
    let mut below = |limit: usize| random.next_u32() as usize % limit;
    let mut parts = if below(4) == 0 { text.split_inclusive('\n').collect() } else { tokens(text) };
    let solid: Vec<usize> = (0..parts.len()).filter(|&index| !parts[index].trim().is_empty()).collect();
    let place = solid[below(solid.len())];
    // Something of the same sort is likelier to get past the parser.
    let sort = |part: &str| {
        part.bytes().next().map(|first| (first.is_ascii_alphabetic(), first.is_ascii_digit(), first == b'%'))
    };
    let alike: Vec<&str> = parts.iter().copied().filter(|part| sort(part) == sort(parts[place])).collect();
    match below(8) {
        0 => parts.truncate(place),
        1 => _ = parts.remove(place),
        2 => parts.insert(place, parts[below(parts.len())]),
        3 => parts[place] = ["0", "-1", "2147483647", "99999999999", "*", ":", "()", "''"][below(8)],
        _ => parts[place] = alike[below(alike.len())],
    }
    parts.concat()
}

#[test]
fn edited_programs_never_panic() {
    let edits = std::env::var("EDITS").map_or(12, |count| count.parse().unwrap());
    let mut failures = Vec::new();
    for path in ["examples", "tests/programs"]
        .iter()
        .flat_map(|folder| common::sources(Path::new(&common::project_file(folder))))
    {
        let (name, text) = (
            path.file_name().unwrap().to_str().unwrap(),
            String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned(),
        );
        let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[edits as u8; 32]);
        for number in 0..edits {
            let input = Input {
                name: name.into(),
                text: edited(&text, &mut random),
                language: Language::of_file(name).unwrap(),
            };
            let options = Options {
                level: if number % 4 == 0 { Level::O2 } else { Level::O0 },
                ..Options::new(Target::Wasm32Wasi)
            };
            let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("edit-{number}-{name}"));
            std::fs::write(&kept, &input.text).unwrap();
            let attempt =
                std::thread::Builder::new().name(kept.display().to_string()).stack_size(256 << 20).spawn(move || {
                    let compilation = compile(&[input], &options, Goal::Executable, &Bare);
                    let messages = compilation
                        .diagnostics
                        .iter()
                        .map(|diagnostic| diagnostic.render(&compilation.sources, false))
                        .collect::<String>();
                    assert!(compilation.product.is_some() || !messages.is_empty(), "it failed without a word");
                    assert!(!messages.contains("internal error"), "{messages}");
                });
            match attempt.unwrap().join() {
                Ok(()) => std::fs::remove_file(kept).unwrap(),
                Err(_) => failures.push(kept),
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}
