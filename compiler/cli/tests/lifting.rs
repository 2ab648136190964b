//! WebAssembly as an input. `tests/spec` runs the official tests as well.

mod common;

use common::{Scratch, launcher, project_file, run_on};

const NATIVE: [&str; 2] = ["x86_64-linux", "aarch64-linux"];

#[test]
fn a_lifted_module_prints_what_node_does_from_every_stage() {
    let (scratch, source) = (Scratch::new(), project_file("tests/lifting/features.wat"));
    scratch.terrace(&["build", "--target", "wasm32-wasi", &source, "-o", "features.wasm"]);
    let expected = run_on(&scratch, "wasm32-wasi", "features.wasm");
    assert_eq!(expected.lines().count(), 27);
    for target in NATIVE {
        let mut inputs = vec!["features.wasm".to_owned()];
        for stage in ["wasmstack", "wasmssa", "llvm-dialect"] {
            inputs.push(format!("{stage}.mlir"));
            scratch.write(&inputs[inputs.len() - 1], &scratch.terrace(&["emit", stage, "--target", target, &source]));
        }
        for input in inputs {
            scratch.terrace(&["build", "--target", target, &input, "-o", "lifted"]);
            assert_eq!(run_on(&scratch, target, "lifted"), expected, "{input} on {target}");
        }
    }
    scratch.terrace(&["build", "--target", "aarch64-macos", &source, "-o", "lifted"]);
    assert!(scratch.run("llvm-nm-19", &["-u", "lifted"]).contains("_mprotect"));
}

#[test]
fn our_own_output_lifts() {
    let (scratch, source) = (Scratch::new(), project_file("examples/primes.c"));
    scratch.terrace(&["build", "-O2", "--target", "wasm32-wasi", &source, "-o", "primes.wasm"]);
    assert_eq!(scratch.terrace(&["run", "primes.wasm"]), scratch.terrace(&["run", &source]));
}

#[test]
fn each_trap_has_its_message() {
    let scratch = Scratch::new();
    for (code, message) in [
        ("(drop (i32.load (i32.const 65533)))", "out of bounds memory access"),
        ("(i64.store offset=0xffffffff (i32.const -1) (i64.const 0))", "out of bounds memory access"),
        ("(memory.copy (i32.const 0) (i32.const 65537) (i32.const 0))", "out of bounds memory access"),
        ("(drop (i32.div_u (i32.const 1) (i32.const 0)))", "integer divide by zero"),
        ("(drop (i64.div_s (i64.const 0x8000000000000000) (i64.const -1)))", "integer overflow"),
        ("(drop (i32.trunc_f32_s (f32.const nan)))", "invalid conversion to integer"),
        ("(call_indirect (param i64) (i64.const 0) (i32.const 0))", "indirect call type mismatch"),
        ("(call_indirect (i32.const 1))", "uninitialized element"),
        ("(call_indirect (i32.const -1))", "undefined element"),
        ("(unreachable)", "unreachable"),
        ("(call $start)", "call stack exhausted"),
    ] {
        let rest = "(memory 1) (table 2 funcref) (elem (i32.const 0) $other) (func $other (param funcref))";
        scratch.write("trap.wat", &format!("(module {rest} (func $start (export \"_start\") {code}))"));
        for target in NATIVE {
            scratch.terrace(&["build", "--target", target, "trap.wat"]);
            let (tool, arguments) = launcher(target, "trap");
            let errors = scratch.refusal(&tool, &arguments.iter().map(String::as_str).collect::<Vec<_>>());
            assert!(errors.starts_with(&format!("error: trap: {message}")), "{code} on {target}: {errors}");
        }
    }
}

#[test]
fn what_cannot_be_lifted_is_named() {
    let scratch = Scratch::new();
    let lifted = |code: &str| {
        format!("wasmstack.memory @m {{size = 0}}\nwasmstack.start @s\nwasmstack.func @f : () -> () {{\n{code}\n}}")
    };
    for (name, text, message) in [
        ("a.wat", "(module (import \"env\" \"draw\" (func)))".into(), "imports 'draw' from 'env'"),
        (
            "a.wat",
            "(module (import \"wasi_snapshot_preview1\" \"fd_close\" (func)))".into(),
            "must have the type (i32) -> i32",
        ),
        ("a.wat", "(module (func\n  return_call 0))".into(), "tail calls support is not enabled\n --> a.wat:2:3"),
        ("a.wat", "(module (memory i64 1))".into(), "memory64"),
        ("a.wat", "(module (func i32.wrong))".into(), "a.wat:1:15"),
        ("a.wat", "(module)".into(), "exports no function '_start'"),
        ("a.wasm", "\0asm\x01\0\0\0\x01\x7f".into(), "at byte 0xa"),
        ("a.mlir", lifted("wasmstack.add i32"), "too few values"),
        (
            "a.mlir",
            lifted("wasmstack.const 1.0 : f32\nwasmstack.clz f32\nwasmstack.drop"),
            "cannot be lifted with these types",
        ),
    ] {
        scratch.write(name, &text);
        let errors = scratch.refusal("terrace", &["build", "--target", NATIVE[0], name]);
        assert!(errors.contains(message), "{text}: {errors}");
    }
}

#[test]
fn a_rust_program_sees_only_the_folder_that_it_was_granted() {
    let scratch = Scratch::new();
    let flags = ["--target=wasm32-wasip1", "--edition=2024", "-Copt-level=s", "-Cstrip=debuginfo"];
    scratch.run("rustc", &[&flags[..], &[&project_file("tests/lifting/folders.rs")]].concat());
    scratch.write("secret", "unchanged");
    let links =
        "mkdir granted; cd granted; ln -s .. out; ln -s . here; ln -s \"$PWD/../secret\" direct; ln -s circle circle";
    scratch.run("sh", &["-c", links]);
    let output = scratch.attempt("terrace", &["run", "folders.wasm", "--dir", "granted::/box", "--", "é", "two words"]);
    let printed = String::from_utf8_lossy(&output.stdout);
    assert_eq!(output.status.code(), Some(3), "{}", String::from_utf8_lossy(&output.stderr));
    let lines: Vec<&str> = printed.lines().collect();
    assert_eq!(
        lines[..2],
        [r#"["é", "two words"]"#, r#"inside ["circle", "direct", "here", "note", "out"] kept inside"#]
    );
    assert_eq!(lines[2..].iter().filter(|line| line.ends_with(" false false")).count(), 6, "{printed}");
    assert_eq!([scratch.read("secret"), scratch.read("granted/note")], [&b"unchanged"[..], b"kept inside"]);
}

#[test]
fn more_blocks_than_16_bits_count_may_start_at_one_place() {
    let (scratch, depth) = (Scratch::new(), 66_000);
    let body = format!("{} br {} end unreachable {}", "block ".repeat(depth), depth - 1, "end ".repeat(depth - 1));
    scratch.write("deep.wat", &format!("(module (func (export \"_start\") {body}))"));
    assert_eq!(scratch.terrace(&["run", "deep.wat"]), "");
}
