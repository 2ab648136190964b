//! Code arrives in an editor half-typed, and must never make the compiler panic or hang.

use std::path::{Path, PathBuf};
use terrace_driver::Language;
use terrace_fuzz::{edited, survive};

/// The name and text of each source file in a folder of the project, and below it.
fn sources(folder: &Path) -> Vec<(String, String)> {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder).read_dir().unwrap();
    let read = |path: PathBuf| {
        let name = path.file_name().unwrap().to_str().unwrap().to_owned();
        match Language::of_file(&name) {
            _ if path.is_dir() => sources(&path),
            Some(_) => vec![(name, String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned())],
            None => Vec::new(),
        }
    };
    entries.flat_map(|entry| read(entry.unwrap().path())).collect()
}

/// Keeps each text that fails, and names it.
fn all_survive(cases: impl Iterator<Item = (String, String)>) {
    let failures =
        cases.enumerate().filter(|(_, (name, text))| std::panic::catch_unwind(|| survive(name, text)).is_err());
    let keep = |(number, (name, text)): (usize, (String, String))| {
        let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{number}-{name}"));
        std::fs::write(&kept, text).unwrap();
        kept
    };
    assert_eq!(Vec::from_iter(failures.map(keep)), Vec::<PathBuf>::new());
}

#[test]
fn every_prefix_of_the_examples() {
    let examples = sources(Path::new("examples"));
    all_survive(
        examples.iter().flat_map(|(name, text)| text.char_indices().map(|(end, _)| (name.clone(), text[..end].into()))),
    );
}

#[test]
fn random_edits_of_every_program() {
    for (name, text) in [sources(Path::new("examples")), sources(Path::new("tests/programs"))].concat() {
        let mut random = fastrand::Rng::with_seed(text.len() as u64);
        all_survive((0..12).map(|_| (name.clone(), edited(&text, &mut random))));
    }
}

/// Each is a small program of the kind that once went wrong. Blank lines take it through every choice of options.
#[test]
fn what_fuzzing_has_found() {
    let found = sources(Path::new("fuzz/found"));
    let cases = found.iter().flat_map(|(name, text)| text.split("// =====\n").map(move |case| (name, case)));
    all_survive(
        cases.flat_map(|(name, case)| (0..8).map(move |lines| (name.clone(), case.to_owned() + &"\n".repeat(lines)))),
    );
}
