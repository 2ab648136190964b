//! A program that is large enough to be compiled on several threads gives the same bytes as on one.

mod common;

use common::{Scratch, TARGETS};

#[test]
fn threads_do_not_change_the_output() {
    let function = |n: u32| {
        format!(
            "double f{n}(double *a, int k) {{ double s = {n}.5; for (int i = 0; i < k; i++) s += a[i] / {n} + i % {n}; return s; }}\n"
        )
    };
    let scratch = Scratch::new();
    let calls: String = (1..500).map(|n| format!("f{n}, ")).collect();
    let main = format!("double (*all[])(double *, int) = {{{calls}}};\nint main(int n) {{ return all[n](0, 0); }}\n");
    scratch.write("many.c", &((1..500).map(function).collect::<String>() + &main));
    for (target, level) in [(TARGETS[0], "-O2"), (TARGETS[1], "-O0")] {
        let built = ["1", "3"].map(|threads| {
            let (setting, terrace) = (format!("RAYON_NUM_THREADS={threads}"), env!("CARGO_BIN_EXE_terrace"));
            scratch.run("env", &[&setting, terrace, "build", "many.c", level, "--target", target, "-o", "program"]);
            scratch.read("program")
        });
        assert!(built[0] == built[1], "for {target}");
    }
}
