//! The cost of compiling generated programs, and the size of what comes out.

use super::measure::{measure, medians, words};
use super::{WASM, WORK, heading, ours, peer, row};
use crate::tools::{Outcome, command, output};
use std::fs;

const LANGUAGES: [&str; 3] = ["c", "fortran", "mlir"];
const SIZES: [u32; 2] = [1000, 20000];

pub fn generate(language: &str, shape: &str, lines: u32) -> Outcome<String> {
    let path = format!("{WORK}/{shape}_{lines}.{}", if language == "fortran" { "f90" } else { language });
    let arguments = format!("benches/generate.py --lang {language} --shape {shape} --lines {lines} --seed 1");
    fs::write(&path, output(command("python3")?.args(words(&arguments)))?)?;
    Ok(path)
}

fn check_outputs(source: &str) -> Outcome {
    let printed = |program: &str| measure(&vec![words(&format!("{WORK}/{program}"))], ".").map(|cost| cost.printed);
    if printed("ours")? == printed("peer")? { Ok(()) } else { Err(format!("the builds of {source} disagree").into()) }
}

pub fn times() -> Outcome {
    heading("`many`, source to executable");
    for (level, lines) in ["-O0", "-O2"].into_iter().flat_map(|level| SIZES.map(|lines| (level, lines))) {
        for language in LANGUAGES {
            let source = generate(language, "many", lines)?;
            let (name, theirs) = peer(&source, level);
            let times = medians([&ours(&source, level), &theirs], ".")?.map(|cost| cost.milliseconds);
            check_outputs(&source)?;
            let goal = match (level, language) {
                ("-O2", _) => 0.1,
                (_, "fortran") => 0.2,
                _ => 0.5,
            };
            row(&format!("{language}, {lines} lines, {level}"), name, times, "ms", Some(goal));
            if level == "-O0" {
                let (name, theirs) = peer(&generate("c", "many", lines)?, level);
                let times = medians([&ours(&source, WASM), &theirs], ".")?.map(|cost| cost.milliseconds);
                row("the same, to Wasm", &format!("{name} on the C"), times, "ms", Some(1.0 / 6.0));
            }
        }
    }
    Ok(())
}

pub fn scaling() -> Outcome {
    heading("20000 lines, -O0");
    for shape in ["many", "huge", "deep"] {
        let clang = measure(&peer(&generate("c", shape, 20000)?, "-O0").1, ".")?;
        for language in LANGUAGES {
            let (small, large) = (generate(language, shape, 2000)?, generate(language, shape, 20000)?);
            let costs = medians([&ours(&large, "-O0"), &ours(&small, "-O0")], ".")?;
            let (what, memory) = (format!("{language}, {shape}"), costs.each_ref().map(|cost| cost.megabytes));
            row(&what, "2000 lines", costs.map(|cost| cost.milliseconds), "ms", Some(12.0));
            row("", "2000 lines", memory, "MB", Some(12.0));
            row("", "clang-19 on the C", [memory[0], clang.megabytes], "MB", Some(1.0));
        }
    }
    Ok(())
}

/// The page's time is elapsed time, since a browser tells no other.
pub fn in_browser() -> Outcome {
    crate::tools::run(&mut crate::web::builder()?)?;
    heading("`many` to Wasm in Chromium, warm");
    for (lines, language) in SIZES.into_iter().flat_map(|lines| LANGUAGES.map(|language| (lines, language))) {
        let source = generate(language, "many", lines)?;
        let report = output(command("node")?.arg("tests/browser/compiling.bench.js").env("SOURCE", &source))?;
        let browser: f64 =
            report.split("median ").nth(1).and_then(|rest| rest.split(' ').next()).ok_or(&*report)?.parse()?;
        let [native] = medians([&ours(&source, WASM)], ".")?;
        row(&format!("{language}, {lines} lines"), "the command line", [browser, native.milliseconds], "ms", Some(2.0));
    }
    Ok(())
}

pub fn sizes() -> Outcome {
    heading("a Fortran hello");
    let source = format!("{WORK}/hello.f90");
    fs::write(&source, "print *, 'Hello, World!'\nend\n")?;
    let kilobytes = |steps, file: &str| {
        measure(&steps, ".")?;
        Outcome::Ok(fs::metadata(format!("{WORK}/{file}"))?.len() as f64 / 1000.0)
    };
    let theirs = kilobytes(peer(&source, "-O2 -static").1, "peer")?;
    for (what, flags, goal) in [("static ELF", "", 100.0), ("Wasm", WASM, 60.0)] {
        row(what, "gfortran -static", [kilobytes(ours(&source, flags), "ours")?, theirs], "KB", Some(goal / theirs));
    }
    Ok(())
}
