//! Times Terrace beside its peers, in one run: user and system CPU time, the median of five, taking turns. Every
//! program's output is checked first.

use crate::tools::{self, Outcome, command, output, run};
use std::fs;
use std::path::Path;

const TERRACE: &str = "target/release/terrace";
const WORK: &str = "target/bench";
const ROUNDS: usize = 5;

/// Commands that run one after another, and are timed as one.
type Steps = Vec<Vec<String>>;

pub fn bench(names: &[String]) -> Outcome {
    tools::install_system_packages(tools::FOR_BENCHMARKS)?;
    run(command("cargo")?.args(["build", "--release"]))?;
    fs::create_dir_all(WORK)?;
    let is_named = |name: &str| names.is_empty() || names.iter().any(|given| given == name);
    if is_named("compile") {
        compile_times()?;
    }
    run_times(|name| is_named("run") || is_named(name))
}

fn words(line: &str) -> Vec<String> {
    line.split_whitespace().map(String::from).collect()
}

fn ours(source: &str, flags: &str) -> Steps {
    vec![words(&format!("{TERRACE} build {source} {flags} -o {WORK}/ours"))]
}

/// The established way from `source` to an executable, and its name.
fn peer(source: &str, level: &str) -> Outcome<(&'static str, Steps)> {
    let direct = |compiler: &'static str, flags: &str| {
        Ok((compiler, vec![words(&format!("{compiler} {level} -w {source} {flags} -o {WORK}/peer"))]))
    };
    match Path::new(source).extension().and_then(|extension| extension.to_str()) {
        Some("f90") => direct("gfortran", &format!("-J{WORK}")),
        Some("c") => direct(if level == "-O0" { "clang-19" } else { "gcc" }, "-lm"),
        _ => {
            let lowering = "--lower-affine --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts";
            output(command(TERRACE)?.args(["runtime", "-o", &format!("{WORK}/runtime.o")]))?;
            let steps = [
                format!("mlir-opt-19 {source} {lowering} -o {WORK}/peer.mlir"),
                format!("mlir-translate-19 --mlir-to-llvmir {WORK}/peer.mlir -o {WORK}/peer.ll"),
                format!("clang-19 {level} -w {WORK}/peer.ll {WORK}/runtime.o -lm -Wl,--gc-sections -o {WORK}/peer"),
            ];
            Ok(("mlir-opt, clang-19", steps.iter().map(|step| words(step)).collect()))
        }
    }
}

fn children_seconds() -> f64 {
    let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
    unsafe { libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage) };
    [usage.ru_utime, usage.ru_stime].iter().map(|time| time.tv_sec as f64 + time.tv_usec as f64 * 1e-6).sum()
}

fn perform(steps: &Steps) -> Outcome {
    steps.iter().try_for_each(|step| output(command(&step[0])?.args(&step[1..])).map(drop))
}

/// What a program in the work folder prints. Upstream's `main` for MLIR has no exit status to check.
fn printed(program: &str) -> Outcome<Vec<u8>> {
    Ok(command(&format!("./{program}"))?.current_dir(WORK).output()?.stdout)
}

fn medians(tasks: [&dyn Fn() -> Outcome; 2]) -> Outcome<[f64; 2]> {
    let mut times = [[0.0; ROUNDS]; 2];
    for round in 0..ROUNDS {
        for (task, times) in tasks.iter().zip(&mut times) {
            let start = children_seconds();
            task()?;
            times[round] = children_seconds() - start;
        }
    }
    Ok(times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[ROUNDS / 2]
    }))
}

fn row(what: &str, peer: &str, [ours, theirs]: [f64; 2]) {
    println!("| {what} | {:.0} ms | {peer} | {:.0} ms | {:.3} |", ours * 1e3, theirs * 1e3, ours / theirs);
}

fn generate(language: &str, shape: &str, lines: u32) -> Outcome<String> {
    let path = format!("{WORK}/{shape}.{}", if language == "fortran" { "f90" } else { language });
    let arguments = format!("benches/generate.py --lang {language} --shape {shape} --lines {lines} --seed 1");
    fs::write(&path, output(command("python3")?.args(words(&arguments)))?)?;
    Ok(path)
}

fn compile_times() -> Outcome {
    println!("\n| source to executable | Terrace | peer | its time | ratio |\n|---|--:|---|--:|--:|");
    for (shape, lines, level) in [
        ("many", 1000, "-O0"),
        ("many", 20000, "-O0"),
        ("huge", 20000, "-O0"),
        ("deep", 20000, "-O0"),
        ("many", 20000, "-O2"),
    ] {
        for language in ["c", "fortran", "mlir"] {
            let source = generate(language, shape, lines)?;
            let ((name, theirs), native) = (peer(&source, level)?, ours(&source, level));
            let times = medians([&|| perform(&native), &|| perform(&theirs)])?;
            if printed("ours")? != printed("peer")? {
                return Err(format!("{source} prints something else than with {name}").into());
            }
            row(&format!("{language}, {shape}, {lines} lines, {level}"), name, times);
            if (shape, level) == ("many", "-O0") {
                let ((name, theirs), wasm) =
                    (peer(&generate("c", shape, lines)?, level)?, ours(&source, "--target wasm32-wasi"));
                row(
                    "the same, to Wasm",
                    &format!("{name} on the C"),
                    medians([&|| perform(&wasm), &|| perform(&theirs)])?,
                );
            }
        }
    }
    Ok(())
}

fn run_times(is_chosen: impl Fn(&str) -> bool) -> Outcome {
    let mut sources = fs::read_dir("benches/run")?.map(|entry| Ok(entry?.path())).collect::<Outcome<Vec<_>>>()?;
    let name_of = |path: &Path| path.file_stem().unwrap_or_default().display().to_string();
    sources
        .retain(|path| path.extension().is_some_and(|extension| extension != "expected") && is_chosen(&name_of(path)));
    sources.sort_by_key(|path| (path.extension().map(ToOwned::to_owned), path.clone()));
    if sources.is_empty() {
        return Ok(());
    }
    println!("\n| run time at -O2 | Terrace | peer | its time | ratio |\n|---|--:|---|--:|--:|");
    let mut logarithms = 0.0;
    for path in &sources {
        let source = path.display().to_string();
        let (name, theirs) = peer(&source, "-O2")?;
        perform(&theirs).and(perform(&ours(&source, "-O2")))?;
        let expected = fs::read(path.with_extension("expected"))?;
        let check = |program: &str| {
            if printed(program)? == expected {
                Ok(())
            } else {
                Err(format!("{program} build of {source} prints the wrong output").into())
            }
        };
        let times = medians([&|| check("ours"), &|| check("peer")])?;
        row(&path.file_name().unwrap_or_default().display().to_string(), name, times);
        logarithms += (times[0] / times[1]).ln();
    }
    println!("| geometric mean | | | | {:.3} |", (logarithms / sources.len() as f64).exp());
    Ok(())
}
