//! The Wasm back end's text stages, and the shapes that would make a careless one slow or deep.

mod common;

use common::{Scratch, project_file, run_on};

const TARGET: &str = "--target=wasm32-wasi";

#[test]
fn mistakes_in_wasm_text_are_reported_at_their_line() {
    let (scratch, cases) = (Scratch::new(), std::fs::read_to_string(project_file("tests/wasm/invalid.mlir")).unwrap());
    for case in cases.split("// -----") {
        let (before, after) = case.split_once("// error: ").unwrap();
        scratch.write("case.mlir", case);
        let report = scratch.refusal("terrace", &["check", "case.mlir", TARGET]);
        assert!(report.lines().next().unwrap().contains(after.lines().next().unwrap()), "{report}");
        assert!(report.contains(&format!("case.mlir:{}:", before.lines().count())), "{report}");
    }
}

#[test]
fn long_functions_are_cut_stay_shallow_and_share_locals() {
    let repeated = |piece: fn(usize) -> String| (0..1500).map(piece).collect::<String>();
    let cases = repeated(|n| format!("case {n}: sum += {n} * step; break;\n"));
    let loops = repeated(|n| format!("for (int i = 0; i < step; i++) sum += i + {n};\n"));
    let guards = repeated(|n| format!("if (sum == -{n}) return 1; if (step == {n}) sum++; else sum += 2;\n"));
    let scratch = Scratch::new();
    scratch.write(
        "long.c",
        &format!(
            "int printf(const char *, ...);
            int main(void) {{
                volatile int two = 2;
                int step = two, sum = 0;
                switch (step * 700) {{ {cases} }}
                {loops} {guards}
                printf(\"%d\\n\", sum);
            }}"
        ),
    );
    let nested = scratch.terrace(&["emit", "wasmssa", "long.c", TARGET]);
    assert!(nested.lines().all(|line| line.len() - line.trim_start().len() < 16));
    assert!(nested.contains("func @main.part.0"));
    scratch.write("nested.mlir", &nested);
    let flat = scratch.terrace(&["emit", "wasmstack", "nested.mlir", TARGET]);
    assert!(flat.contains("local_get 2") && !flat.contains("local_get 10"));
    scratch.terrace(&["build", "nested.mlir", TARGET, "-o", "program"]);
    let expected = 1400 * 2 + (0..1500).map(|n| 2 * n + 1).sum::<i32>() + 2 * 1500 - 1;
    assert_eq!(run_on(&scratch, "wasm32-wasi", "program"), format!("{expected}\n"));
}

#[test]
fn only_loops_that_an_engine_would_miss_become_functions() {
    let scratch = Scratch::new();
    scratch.write(
        "loops.c",
        "volatile int sink;
        __attribute__((noinline)) static void often(void) { for (int i = 0; i < sink; i++) for (int j = 0; j < sink; j++) sink--; }
        int main(void) { while (sink) while (sink > 9) often(); }",
    );
    let listing = |level| scratch.terrace(&["emit", "wasmssa", "loops.c", level, TARGET]);
    assert!(listing("-O2").contains("func @main.loop.0") && !listing("-O2").contains("often.loop"));
    assert!(!listing("-O0").contains(".loop."));
}
