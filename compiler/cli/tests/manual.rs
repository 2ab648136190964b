//! The manual's commands run, its snippets compile, its excerpts are the project's own code, and its links lead somewhere.

mod common;

use common::{Scratch, project_file};
use std::path::{Path, PathBuf};

fn pages() -> Vec<(PathBuf, String)> {
    let docs = std::fs::read_dir(project_file("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = docs.chain(["README.md", "CHANGELOG.md"].map(|name| project_file(name).into()));
    let is_page = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "md");
    paths.filter(is_page).map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

/// The text of each fenced block in this language.
fn fenced(language: &str) -> Vec<String> {
    let blocks = |(_, text): (_, String)| {
        let blocks = text.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(language));
        Vec::from_iter(blocks.filter_map(|block| block.strip_prefix('\n')).map(str::to_owned))
    };
    let found = Vec::from_iter(pages().into_iter().flat_map(blocks));
    assert!(!found.is_empty(), "there is no {language} block");
    found
}

/// Runs a script as if from the project's root, with `terrace` installed.
fn run_script(script: &str) {
    let scratch = Scratch::new();
    scratch.run("ln", &["-s", &project_file("examples"), &project_file("benches"), &project_file("tests"), "."]);
    let folder = Path::new(env!("CARGO_BIN_EXE_terrace")).parent().unwrap().to_str().unwrap();
    scratch.run("bash", &["-eo", "pipefail", "-c", &format!("PATH=\"$0:$PATH\"\n{script}"), folder]);
}

/// Commands that build Terrace itself are in indented blocks, and are not run.
#[test]
fn commands_run() {
    fenced("sh").iter().for_each(|script| run_script(script));
    run_script(Scratch::new().terrace(&["--help"]).split_once("Examples, in a copy of Terrace's source:").unwrap().1);
}

#[test]
fn snippets_compile() {
    let scratch = Scratch::new();
    scratch.write("empty.mlir", "");
    for (language, name) in [("mlir", "a.mlir"), ("c", "a.c"), ("dialect", "a.dialect")] {
        // The C API's own test runs its example.
        for snippet in fenced(language).iter().filter(|snippet| !snippet.contains("terrace.h")) {
            scratch.write(name, snippet);
            scratch.terrace(&["check", name, "empty.mlir"]);
        }
    }
}

#[test]
fn excerpts_are_current() {
    for excerpt in fenced("rust") {
        let (path, lines) = excerpt.strip_prefix("// ").unwrap().split_once('\n').unwrap();
        let source = std::fs::read_to_string(project_file(path)).unwrap();
        assert!(lines.lines().all(|line| source.contains(line)), "{excerpt}");
    }
    let printed = Scratch::new().terrace(&["emit", "julia", &project_file("examples/kernels.jl")]);
    assert!(fenced("julia").concat().lines().all(|line| line == "..." || printed.contains(line)), "{printed}");
}

#[test]
fn links_lead_somewhere() {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "")
    };
    for (path, text) in pages().into_iter().filter(|(path, _)| !path.ends_with("dialects.md")) {
        let links = text.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0);
        for link in links.filter(|link| !link.starts_with("https:")) {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let target = std::fs::read(if file.is_empty() { path.clone() } else { path.with_file_name(file) });
            let target = String::from_utf8_lossy(&target.unwrap_or_else(|_| panic!("{link} in {path:?}"))).into_owned();
            let has_heading = target.lines().any(|line| line.starts_with('#') && anchor(line) == wanted);
            assert!(wanted.is_empty() || has_heading, "{link} in {path:?}");
        }
    }
}
