//! A function that is cut into parts computes what it did whole, whatever crosses the cuts.

mod common;

use common::{Scratch, TARGETS, run_on};

#[test]
fn values_of_every_type_cross_between_parts() {
    let step = |n: usize| {
        let jump = if n.is_multiple_of(40) {
            "if (total % 7 == 0) { total += *(place = seen + round); goto again; }"
        } else {
            ""
        };
        format!(
            "if (seen[{n} % 8]++ & 1) wide = wide * 3 + narrow++; else real = real / 2 + (single += flag);
             for (int i = 0; i < round; i++) total += i + (flag = !flag);
             {jump}
             switch (total & 3) {{ case 0: total += {n}; break; case 2: if (round > 99) return 1; }}\n"
        )
    };
    let program = format!(
        "int printf(const char *, ...);
         int main(void) {{
           unsigned __int128 wide = 1; unsigned char narrow = 0; double real = 0; float single = 0; _Bool flag = 0;
           unsigned seen[8] = {{0}}, *place = seen, total = 1, round = 0;
           again: if (++round < 8) {{ {} goto again; }}
           printf(\"%llu %d %.17g %g %u\\n\", (unsigned long long)(wide >> 64), narrow, real, single, total);
         }}",
        String::from_iter((0..400).map(step))
    );
    let scratch = Scratch::new();
    scratch.write("huge.c", &program);
    assert!(
        scratch.terrace(&["emit", "clif", "huge.c", "--target", "x86_64-linux"]).contains("function %main.part.2(")
    );
    scratch.run("gcc", &["huge.c", "-o", "theirs"]);
    for target in TARGETS {
        scratch.terrace(&["build", "huge.c", "--target", target, "-o", "ours"]);
        assert_eq!(run_on(&scratch, target, "ours"), scratch.run("./theirs", &[]), "{target}");
    }
}
