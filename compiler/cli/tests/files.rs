//! A test for each file in `examples/` and below `tests/`. docs/testing.md gives their conventions.

mod common;

use common::{LEVELS, Scratch, TARGETS, launcher, project_file, run_on, sources};
use libtest_mimic::{Arguments, Trial};
use std::fs;
use std::path::Path;
use terrace_driver::Stage;

fn main() {
    let kinds = [
        ("runs", "examples", runs_everywhere as fn(&Path)),
        ("stages", "examples", every_stage_compiles_on),
        ("runs", "tests/programs", runs_everywhere),
        ("upstream", "tests/programs", upstream_accepts_the_stages),
        ("errors", "tests/errors", reports_what_it_says),
        ("passes", "tests/passes", matches_its_snapshot),
    ];
    let mut trials = Vec::new();
    for (kind, folder, test) in kinds {
        for path in sources(Path::new(&project_file(folder))) {
            // Only we can read the stages of a program with a dialect of its own.
            if kind != "runs" && path.with_extension("dialect").exists() {
                continue;
            }
            let name = format!("{kind}::{}", path.strip_prefix(project_file("")).unwrap().display());
            trials.push(Trial::test(name, move || {
                test(&path);
                Ok(())
            }));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn expected(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path.with_extension("expected")).unwrap()).into_owned()
}

fn build_and_run(source: &str, level: &str, target: &str) -> String {
    let (scratch, dialect) = (Scratch::new(), Path::new(source).with_extension("dialect"));
    let beside = Vec::from_iter(dialect.to_str().filter(|_| dialect.exists()));
    scratch.terrace(&[&["build", source, level, "--target", target, "-o", "program"], &beside[..]].concat());
    run_on(&scratch, target, "program")
}

fn runs_everywhere(path: &Path) {
    for target in TARGETS {
        for level in LEVELS {
            assert_eq!(build_and_run(path.to_str().unwrap(), level, target), expected(path), "{target} {level}");
        }
    }
}

fn upstream_accepts_the_stages(path: &Path) {
    let (scratch, source) = (Scratch::new(), path.to_str().unwrap());
    for stage in ["mlir", "optimized", "llvm-dialect"] {
        scratch.write("stage.mlir", &scratch.terrace(&["emit", stage, source, "-O2"]));
        scratch.run("mlir-opt-19", &["stage.mlir", "-o", "upstream.mlir"]);
    }
    // Each side reads the other's generic syntax, and loses nothing.
    scratch.write("stage.mlir", &scratch.terrace(&["emit", "mlir", source]));
    // Only upstream's parser of the custom syntax fills in this default.
    let generic =
        |file| scratch.run("mlir-opt-19", &[file, "--mlir-print-op-generic"]).replace("unnamed_addr = 0 : i64, ", "");
    let canonical = generic("stage.mlir");
    scratch.write("generic.mlir", &canonical);
    for (input, flags) in [("stage.mlir", &["--mlir-print-op-generic"][..]), ("generic.mlir", &[])] {
        scratch.write("again.mlir", &scratch.terrace(&[&["opt", input], flags].concat()));
        let again = generic("again.mlir");
        assert_eq!(again.lines().zip(canonical.lines()).find(|(ours, theirs)| ours != theirs), None, "from {input}");
    }
    scratch.write("stage.ll", &scratch.terrace(&["emit", "llvm-ir", source, "-O2"]));
    scratch.run("clang-19", &["-c", "stage.ll"]);
}

fn every_stage_compiles_on(path: &Path) {
    let (scratch, source) = (Scratch::new(), path.to_str().unwrap());
    for (target, level) in TARGETS[..2].iter().flat_map(|target| LEVELS.map(|level| (*target, level))) {
        for stage in scratch.terrace(&["stages", source, "--target", target]).lines() {
            let text = scratch.terrace(&["emit", stage, source, level, "--target", target]);
            assert!(!text.trim().is_empty(), "{stage} is empty");
            if Stage::from_name(stage).unwrap().is_ir() {
                scratch.write("stage.mlir", &text);
                assert_eq!(scratch.terrace(&["opt", "stage.mlir"]), text, "{stage} reads back as something else");
                scratch.terrace(&["build", "stage.mlir", level, "--target", target, "-o", "program"]);
                assert_eq!(run_on(&scratch, target, "program"), expected(path), "from {stage} on {target} {level}");
            }
            if stage.starts_with("bril-") {
                scratch.write("stage.bril", &text);
                scratch.terrace(&["build", "stage.bril", level, "--target", target, "-o", "program"]);
                assert_eq!(run_on(&scratch, target, "program"), expected(path), "from {stage} on {target} {level}");
            }
            if matches!(stage, "mlir" | "optimized" | "llvm-dialect") {
                scratch.run("mlir-opt-19", &["stage.mlir", "-o", "upstream.mlir"]);
            }
        }
    }
    // A lifted module needs our own C library.
    for level in LEVELS.into_iter().filter(|_| !source.ends_with(".wat")) {
        scratch.write("stage.ll", &scratch.terrace(&["emit", "llvm-ir", source, level]));
        scratch.terrace(&["runtime", "-o", "runtime.o"]);
        scratch.run("clang-19", &["stage.ll", "runtime.o", "-lm", "-o", "by-clang"]);
        assert_eq!(scratch.run("./by-clang", &[]), expected(path), "llvm-ir {level}");
    }
}

/// Each diagnostic's first line, and the number of the line that it points to.
fn diagnostics(rendered: &str) -> Vec<(&str, usize)> {
    let lines: Vec<&str> = rendered.lines().collect();
    let line_number = |place: &str| place.rsplit(':').nth(1).and_then(|number| number.parse().ok()).unwrap_or(0);
    let heads = lines.windows(2).filter(|pair| pair[0].starts_with("error: ") || pair[0].starts_with("warning: "));
    heads.map(|pair| (pair[0], line_number(pair[1]))).collect()
}

fn reports_what_it_says(path: &Path) {
    let (scratch, source) = (Scratch::new(), path.to_str().unwrap());
    let text = String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned();
    if let Some((_, rest)) = text.split_once("fails: ") {
        let message = rest.lines().next().unwrap().trim();
        for target in TARGETS {
            scratch.terrace(&["build", source, "--target", target, "-o", "program"]);
            let (tool, arguments) = launcher(target, "program");
            let errors = scratch.refusal(&tool, &arguments.iter().map(String::as_str).collect::<Vec<_>>());
            assert!(errors.contains(message), "on {target}: {errors}");
        }
        return;
    }
    // MLIR stops at its first error, so one file holds many modules.
    let (mut rendered, mut start) = (String::new(), 0);
    for part in text.split("// -----") {
        let name = path.file_name().unwrap().to_str().unwrap();
        scratch.write(name, &("\n".repeat(start) + part));
        let outcome = scratch.attempt("terrace", &["check", if part.len() == text.len() { source } else { name }]);
        rendered += &String::from_utf8_lossy(&outcome.stderr);
        assert_eq!(outcome.status.code(), Some(part.contains("error: ").into()), "{rendered}");
        start += part.matches('\n').count();
    }
    let wanted = text.lines().zip(1..).filter_map(|(line, number)| {
        let (severity, (_, message)) =
            ["error: ", "warning: "].into_iter().find_map(|severity| Some((severity, line.split_once(severity)?)))?;
        Some((severity, message.trim(), number))
    });
    let (wanted, found): (Vec<_>, _) = (wanted.collect(), diagnostics(&rendered));
    assert!(!wanted.is_empty(), "the file expects nothing");
    for &(severity, message, line) in &wanted {
        let is_there =
            found.iter().any(|found| found.1 == line && found.0.starts_with(severity) && found.0.contains(message));
        assert!(is_there, "line {line} lacks {severity}{message}\n{rendered}");
    }
    for (message, line) in found.into_iter().filter(|found| found.0.starts_with("error: ")) {
        assert!(wanted.iter().any(|wanted| wanted.2 == line), "line {line} has an unexpected {message}");
    }
}

/// The first line is `// terrace ARGUMENTS`, and may list several commands with `;` between them.
fn matches_its_snapshot(path: &Path) {
    let (scratch, text) = (Scratch::new(), fs::read_to_string(path).unwrap());
    let (name, commands) =
        (path.file_name().unwrap().to_str().unwrap(), text.lines().next().unwrap().split_once("terrace ").unwrap().1);
    scratch.write(name, &text);
    let printed = commands.split(';').map(|command| {
        let target = if command.contains("--target") { "" } else { "--target x86_64-linux" };
        let line = format!("{command} {name} {target}");
        let output = scratch.attempt("terrace", &line.split_whitespace().collect::<Vec<_>>());
        let printed = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
        assert!(output.status.success(), "{printed}");
        printed
    });
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(path.parent().unwrap());
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(name, printed.collect::<Vec<_>>().join("\n")));
}
