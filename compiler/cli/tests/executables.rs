//! The files that the native back end writes, as independent tools see them.

mod common;

use common::{Scratch, project_file, run_on};

const LINUX: [&str; 2] = ["x86_64-linux", "aarch64-linux"];
const MACOS: [&str; 2] = ["x86_64-macos", "aarch64-macos"];

fn expected(source: &str) -> String {
    std::fs::read_to_string(std::path::Path::new(source).with_extension("expected")).unwrap()
}

#[test]
fn elf_files_are_static_with_separate_segments_and_symbols() {
    for (target, page) in LINUX.into_iter().zip(["0x1000", "0x10000"]) {
        let scratch = Scratch::new();
        scratch.terrace(&["build", &project_file("examples/primes.c"), "--target", target, "-o", "program"]);
        let report = scratch.attempt("llvm-readelf-19", &["--all", "program"]);
        assert_eq!(String::from_utf8_lossy(&report.stderr), "");
        let report = String::from_utf8(report.stdout).unwrap();
        let headers = report
            .lines()
            .skip_while(|line| !line.starts_with("Program Headers"))
            .skip(2)
            .take_while(|line| !line.is_empty());
        let headers = headers.map(|line| line.split_whitespace().collect::<Vec<_>>());
        let headers: Vec<String> = headers.map(|fields| [&fields[..1], &fields[6..]].concat().join(" ")).collect();
        assert_eq!(
            headers,
            [
                format!("LOAD R {page}"),
                format!("LOAD R E {page}"),
                format!("LOAD RW {page}"),
                "GNU_STACK RW 0x10".into()
            ]
        );
        assert!(report.lines().any(|line| line.contains("FUNC") && line.ends_with(" main")));
        assert!(!report.contains("qsort"), "unused parts of the runtime are left out");
    }
}

#[test]
fn mach_o_files_follow_the_rules_and_run() {
    let programs = ["tests/programs/c/files.c", "tests/programs/c/records.c", "tests/programs/mlir/vector_ops.mlir"];
    for target in MACOS {
        for (source, level) in programs.map(project_file).into_iter().zip(["-O0", "-O2", "-O0"]) {
            let scratch = Scratch::new();
            scratch.terrace(&["build", &source, level, "--target", target, "-o", "program"]);
            scratch.run("python3", &[&project_file("tests/macho/rules.py"), "program"]);
            assert_eq!(run_on(&scratch, target, "program"), expected(&source), "{source} on {target}");
        }
    }
}

#[test]
fn mach_o_programs_report_stack_overflow() {
    for target in MACOS {
        let scratch = Scratch::new();
        scratch.terrace(&[
            "build",
            &project_file("tests/errors/c/stack_overflow.c"),
            "--target",
            target,
            "-o",
            "program",
        ]);
        let message = scratch.refusal("python3", &[&project_file("tests/macho/emulate.py"), "program"]);
        assert!(message.starts_with("error: stack overflow"), "{target}: {message}");
    }
}

#[test]
fn the_mach_o_rules_catch_damage() {
    let scratch = Scratch::new();
    scratch.terrace(&["build", &project_file("examples/primes.c"), "--target", "aarch64-macos", "-o", "program"]);
    let sound = scratch.read("program");
    let find = |pattern: &[u8]| sound.windows(pattern.len()).position(|window| window == pattern).unwrap();
    let (uuid_command, pie_flag) = (find(&[0x1b, 0, 0, 0, 24, 0, 0, 0]), 26);
    for (offset, byte, complaint) in
        [(5000, !sound[5000], "page hashes"), (uuid_command, 0x2a, "LC_UUID"), (pie_flag, 0, "position-independent")]
    {
        let mut damaged = sound.clone();
        damaged[offset] = byte;
        scratch.write("damaged", &damaged);
        assert!(scratch.refusal("python3", &[&project_file("tests/macho/rules.py"), "damaged"]).contains(complaint));
    }
}

#[test]
fn the_uuid_depends_on_the_contents_alone() {
    let scratch = Scratch::new();
    let uuid = |status: u8, output: &str| {
        scratch.write("main.c", &format!("int main(void) {{ return {status}; }}"));
        scratch.terrace(&["build", "main.c", "--target", "aarch64-macos", "-o", output]);
        let headers = scratch.run("llvm-objdump-19", &["--macho", "--private-headers", output]);
        headers.lines().find(|line| line.contains(" uuid ")).unwrap().to_owned()
    };
    assert_eq!(uuid(1, "first"), uuid(1, "second"));
    assert_ne!(uuid(1, "first"), uuid(2, "first"));
}

/// Links objects as the platform's own tools would, with no C library on Linux and a stub of libSystem on macOS.
fn link(scratch: &Scratch, target: &str, objects: &[&str]) {
    match target.strip_suffix("-macos") {
        Some(cpu) => {
            let (cpu, stub) = (cpu.replace("aarch64", "arm64"), project_file("tests/macho/libSystem.tbd"));
            let options = [
                "-arch",
                &cpu,
                "-platform_version",
                "macos",
                "11.0",
                "11.0",
                "-fatal_warnings",
                &stub,
                "-o",
                "program",
            ];
            scratch.run("ld64.lld-19", &[&options, objects].concat())
        }
        None => scratch.run("ld.lld-19", &[&["--fatal-warnings", "-o", "program"], objects].concat()),
    };
}

#[test]
fn objects_call_and_are_called_by_clang() {
    let (ours, theirs) = (project_file("tests/objects/ours.c"), project_file("tests/objects/theirs.c"));
    for target in LINUX.into_iter().chain(MACOS) {
        let scratch = Scratch::new();
        let triple = format!("--target={}", target.replace("-macos", "-apple-macos11"));
        scratch.run(
            "clang-19",
            &[&triple, "-O1", "-ffreestanding", "-fno-stack-protector", "-c", &theirs, "-o", "theirs.o"],
        );
        for level in ["-O0", "-O2"] {
            scratch.terrace(&["build", "-c", &ours, level, "--no-check", "--target", target, "-o", "ours.o"]);
            link(&scratch, target, &["ours.o", "theirs.o"]);
            assert_eq!(run_on(&scratch, target, "program"), expected(&ours), "{target} {level}");
        }
    }
}

#[test]
fn the_language_runtime_works_on_the_systems_c_library() {
    let source = project_file("tests/programs/mlir/vector_ops.mlir");
    let host = format!("{}-linux", std::env::consts::ARCH);
    for target in [host.as_str()].into_iter().chain(MACOS) {
        let scratch = Scratch::new();
        scratch.terrace(&["build", "-c", &source, "--target", target, "-o", "program.o"]);
        scratch.terrace(&["runtime", "--target", target, "-o", "runtime.o"]);
        if target == host {
            scratch
                .run("clang-19", &["-pie", "-Wl,--fatal-warnings", "program.o", "runtime.o", "-lm", "-o", "program"]);
        } else {
            // The emulator has only the few functions that this program calls.
            link(&scratch, target, &["-undefined", "dynamic_lookup", "program.o", "runtime.o"]);
        }
        assert_eq!(run_on(&scratch, target, "program"), expected(&source), "{target}");
    }
}

#[test]
fn what_a_target_lacks_is_refused_by_name() {
    let scratch = Scratch::new();
    scratch.write(
        "call.mlir",
        "func.func private @__builtin_syscall6()\nfunc.func @main() { call @__builtin_syscall6() : () -> ()\n return }",
    );
    scratch.write("missing.c", "int absent(void);\nint main(void) {\n  return absent();\n}");
    for (arguments, complaint) in [
        (["call.mlir", "--target", "aarch64-macos"], "needs a Linux target"),
        (["call.mlir", "--target", "wasm32-wasi"], "needs a Linux target"),
        (["missing.c", "--target", "x86_64-linux"], "missing.c:3:10"),
        (["missing.c", "--target", "wasm32-wasi"], "missing.c:3:10"),
        (["missing.c", "-c", "--target=wasm32-wasi"], "object files are not supported"),
        (["missing.c", "--cpu", "z80"], "'z80' is not a CPU"),
    ] {
        let message = scratch.refusal("terrace", &[&["build"], &arguments[..]].concat());
        assert!(message.contains(complaint), "{arguments:?}: {message}");
    }
}
