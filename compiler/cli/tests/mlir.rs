//! MLIR programs with more to them than one file: harnesses, entry arguments, pipelines and dialect files.

mod common;

use common::{LEVELS, Scratch, TARGETS, project_file, run_on};

fn read(path: &str) -> String {
    std::fs::read_to_string(project_file(path)).unwrap()
}

#[test]
fn c_calls_mlir_whoever_links() {
    let scratch = Scratch::new();
    let [library, harness] = ["mlir", "c"].map(|extension| project_file(&format!("tests/harness/add.{extension}")));
    let expected = read("tests/harness/add.expected");
    for level in LEVELS {
        for target in TARGETS {
            scratch.terrace(&["build", &library, &harness, level, "--target", target, "-o", "ours"]);
            assert_eq!(run_on(&scratch, target, "ours"), expected, "{target} {level}");
        }
        scratch.terrace(&["build", "-c", &library, level, "-o", "add.o"]);
        scratch.run("gcc", &[&harness, "add.o", "-o", "linked"]);
        assert_eq!(scratch.run("./linked", &[]), expected, "gcc {level}");
    }
}

#[test]
fn each_buffer_is_freed_once_after_its_last_use() {
    let scratch = Scratch::new();
    scratch.write("run.mlir", &read("tests/programs/mlir/tensors.mlir").replace("@main", "@run"));
    let printed = scratch.terrace(&["run", "run.mlir", &project_file("tests/harness/count_blocks.c")]);
    assert_eq!(printed, format!("start\n{}0 blocks left\n", read("tests/programs/mlir/tensors.expected")));
}

#[test]
fn passes_keep_what_a_program_prints() {
    let scratch = Scratch::new();
    for (program, pipeline) in [
        ("affine_nests", "--affine-loop-fusion --affine-loop-tile=tile-size=4"),
        ("affine_nests", "--affine-loop-unroll --inline --sccp --cse"),
        ("affine_nests", "--affine-loop-unroll=unroll-full --canonicalize"),
        ("affine_nests", "--lower-affine --convert-scf-to-cf --lift-cf-to-scf --loop-invariant-code-motion"),
        ("tensors", "--inline --canonicalize --linalg-generalize-named-ops --cse"),
        ("tensors", "--one-shot-bufferize --convert-linalg-to-parallel-loops --mem2reg"),
        (
            "views_and_numbers",
            "--convert-arith-to-llvm --finalize-memref-to-llvm --convert-func-to-llvm --reconcile-unrealized-casts",
        ),
    ] {
        let source = project_file(&format!("tests/programs/mlir/{program}.mlir"));
        scratch.terrace(&[&["opt", &source, "-o", "changed.mlir"], &Vec::from_iter(pipeline.split(' '))[..]].concat());
        scratch.run("mlir-opt-19", &["changed.mlir", "-o", "upstream.mlir"]);
        assert_eq!(
            scratch.terrace(&["run", "changed.mlir"]),
            read(&format!("tests/programs/mlir/{program}.expected")),
            "{pipeline}"
        );
    }
    let message = scratch.refusal("terrace", &["opt", "changed.mlir", "--no-such-pass"]);
    assert!(message.contains("no pass 'no-such-pass'") && message.contains("affine-loop-tile"), "{message}");
}

#[test]
fn a_run_line_gives_the_passes_that_exist() {
    let source = "// RUN: mlir-opt %s -split-input-file -cse \\\n// RUN: -test-other -affine-loop-tile=\"tile-size=2\" | FileCheck %s -x\n";
    let line = terrace_driver::run_line(source).unwrap();
    assert_eq!(line.pipeline, "--cse --affine-loop-tile=\"tile-size=2\"");
    assert_eq!((line.missing, line.split_input_file), (vec!["test-other".to_owned()], true));
}

#[test]
fn an_entry_is_given_arguments_and_its_results_are_printed() {
    let scratch = Scratch::new();
    scratch.write(
        "layer.mlir",
        r#"func.func @layer(%x: tensor<?x2xf64>, %w: tensor<2x3xf64>, %n: i8) -> (tensor<?x1xf64>, i8) {
  %turned = mg.transpose %w : tensor<2x3xf64> to tensor<3x2xf64>
  %reshaped = mg.reshape %turned : tensor<3x2xf64> -> tensor<2x3xf64>
  %product = mg.matmul %x, %reshaped : tensor<?x2xf64>, tensor<2x3xf64> -> tensor<?x3xf64>
  %shifted = mg.scalar %product {op = "sub", value = 10.0, reversed = true} : tensor<?x3xf64> -> tensor<?x3xf64>
  %positive = mg.relu %shifted : tensor<?x3xf64> -> tensor<?x3xf64>
  %sums = mg.reduce %positive {axis = 1, kind = "sum"} : tensor<?x3xf64> -> tensor<?x1xf64>
  %row = mg.constant dense<[[1.0, 5.0]]> : tensor<1x2xf64>
  %rows = mg.broadcast %row : tensor<1x2xf64> -> tensor<2x2xf64>
  %test = mg.ge %x, %rows : tensor<?x2xf64>, tensor<2x2xf64> -> tensor<2x2xf64>
  mg.print %test : tensor<2x2xf64>
  return %sums, %n : tensor<?x1xf64>, i8
}"#,
    );
    let call = |x| ["run", "layer.mlir", "--entry", "layer", "--", x, "[[1, 2, 3], [4, 5, 6]]", "-7"];
    let printed = scratch.terrace(&call("[[1, 0], [0, 1.5]]"));
    assert!(printed.ends_with("strides = [2, 1] data = \n[[1,   0], \n [0,   0]]\n[[23],\n [9]]\n-7\n"), "{printed}");
    assert!(scratch.refusal("terrace", &call("[[1, 0]]")).contains("the shapes of mg.ge do not agree"));
    assert!(scratch.refusal("terrace", &call("[1, 0]")).contains("is not a value of type tensor<?x2xf64>"));
    assert!(scratch.terrace(&["emit", "llvm-dialect", "layer.mlir", "--entry", "layer"]).contains("llvm.func @layer("));
}

#[test]
fn a_pattern_saves_a_loop() {
    let scratch = Scratch::new();
    let [program, dialect] =
        ["mlir", "dialect"].map(|extension| project_file(&format!("examples/fused_vectors.{extension}")));
    let loops = |first: &str| {
        let passes = [
            first,
            "--lower-user-dialects",
            "--one-shot-bufferize",
            "--convert-linalg-to-loops",
            "--estimate-resources",
        ];
        let outcome = scratch.attempt("terrace", &[&["opt", &program, &dialect], &passes[..]].concat());
        String::from_utf8_lossy(&outcome.stderr).matches("fused_vectors.mlir:").count()
    };
    assert_eq!((loops("--cse"), loops("--apply-patterns")), (4, 3));
}

#[test]
fn dialect_files_are_checked() {
    let scratch = Scratch::new();
    scratch.write(
        "main.mlir",
        "func.func @main() {\n%x = arith.constant 5 : i32\n%y = d.f %x : i32\nvector.print %y : i32\nreturn\n}",
    );
    let with = |text: &str| {
        scratch.write("d.dialect", &format!("dialect d\nop f(%x: !T) -> !T pure {text}"));
        let outcome = scratch.attempt("terrace", &["run", "main.mlir", "d.dialect"]);
        String::from_utf8_lossy(&[outcome.stdout, outcome.stderr].concat()).into_owned()
    };
    for (text, wanted) in [
        ("= arith.muli(arith.addi(%x, 1), -2)", "-12\n"),
        (
            "{ %zero = arith.constant 0 : !T  cf.br ^next  ^next: %r = arith.subi %zero, %x : !T  return %r : !T }",
            "-5\n",
        ),
        ("\nrewrite f(5) -> 42", "42\n"),
        ("", "'d.f' has no lowering"),
        ("= f(%x)", "has a lowering that never ends"),
        ("\nrewrite f(%x) -> f(f(%x))", "the patterns never settle"),
        ("\nrewrite f(%x) -> %y", "%y has no value here"),
        ("= arith.addf(%x, %x)", "'arith.addf' needs a float"),
        ("where !T: float", "'d.f' needs a float"),
        ("syntax \"%y\"", "this syntax must name %x once"),
        ("{ return }", "'func.return' has operands (), but needs (i32)"),
    ] {
        let said = with(text);
        assert!(said.contains(wanted), "{text}: {said}");
    }
}
