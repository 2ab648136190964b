//! Seeded random loops over arrays that overlap, with odd strides, bounds and trip counts, must give at `-O2` what
//! they give under gcc.

mod common;

use common::{Scratch, run_on};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const TYPES: [&str; 6] = ["unsigned", "float", "double", "unsigned char", "unsigned short", "unsigned long long"];

/// Each counts `i` through values from 0 to `n`.
const HEADS: [&str; 9] = [
    "for (int i = 0; i < n; i++)",
    "for (int i = 0; i < n; i++)",
    "for (long i = 1; i <= n; i++)",
    "for (int i = n; i > 0; i--)",
    "for (int i = n - 1; i >= 0; i -= 3)",
    "for (unsigned long i = 0; i != n; i++)",
    "for (unsigned i = 2; i < n; i++)",
    "for (int i = 0; i < n; i += 2)",
    "for (int i = 0; i < n && total < 900; i++, a++)",
];

fn element() -> impl Strategy<Value = String> {
    let subscripts =
        vec!["i", "i", "i", "i + 1", "i + 3", "i + 17", "i - 1 + 4", "2 * i", "i * step", "n - i", "n", "i + step"];
    (prop::sample::select(vec!["a", "b", "c", "fixed"]), prop::sample::select(subscripts))
        .prop_map(|(array, index)| format!("{array}[{index}]"))
}

/// Its value is never negative, and no more than that of its largest operand.
fn expression() -> impl Strategy<Value = String> {
    let leaf = prop_oneof![5 => element(), 1 => Just("(T)i".to_owned()), 1 => Just("k".to_owned()), 1 => Just("last".to_owned())];
    leaf.prop_recursive(2, 6, 2, |inner| {
        (inner.clone(), inner, 0..4).prop_map(|(x, y, shape)| match shape {
            0 => format!("({x} + {y}) / 2"),
            1 => format!("({x} < {y} ? {x} : {y})"),
            2 => format!("({x} > 20 ? k : {y})"),
            _ => format!("({x} * 3 + {y}) / 4"),
        })
    })
}

fn statement() -> impl Strategy<Value = String> {
    (element(), expression(), 0..8).prop_map(|(target, value, shape)| match shape {
        0 => format!("total += {value};"),
        1 => format!("last = {value};"),
        2 => format!("if ({target} > 30) {target} = {value};"),
        _ => format!("{target} = {value};"),
    })
}

fn program(kernels: &[(usize, usize, Vec<String>)]) -> String {
    let (mut text, mut calls) = ("#include <stdio.h>\n".to_owned(), String::new());
    for (number, (ty, head, body)) in kernels.iter().enumerate() {
        let (ty, head, body) = (TYPES[*ty], HEADS[*head], body.join(" "));
        text += &format!(
            "#define T {ty}
            #define fixed fixed{number}
            static T fixed[300];
            __attribute__((noinline)) T kernel{number}(T *a, T *b, T *c, T k, int n, int step) {{
                T total = 0, last = 1;
                {head} {{ {body} }}
                return total + last;
            }}
            void check{number}(void) {{
                unsigned sum = 0;
                for (int run = 0; run < 60; run++) {{
                    T memory[600];
                    for (int i = 0; i < 600; i++) fixed[i / 2] = memory[i] = (i * 37 + run) % 61;
                    int apart = run % 3 ? 200 : run % 7;
                    sum += (unsigned)kernel{number}(memory + 9, memory + 9 + apart, memory + (run % 5 ? 400 : run % 11), 5, run * 7 % 71, 1 + run % 4 / 3);
                    for (int i = 0; i < 600; i++) sum = sum * 31 + (unsigned)(memory[i] * 2) + (unsigned)fixed[i / 2];
                }}
                printf(\"{number} %u\\n\", sum);
            }}
            #undef T
            #undef fixed\n"
        );
        calls += &format!("check{number}();");
    }
    text + &format!("int main(void) {{ {calls} }}\n")
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), max_shrink_iters: 40, failure_persistence: None, cases: Config::default().cases / 64, ..Config::default() })]

    #[test]
    fn optimised_loops_agree_with_gcc(kernels in prop::collection::vec((0..TYPES.len(), 0..HEADS.len(), prop::collection::vec(statement(), 1..3)), 1..120)) {
        let scratch = Scratch::new();
        scratch.write("loops.c", &program(&kernels));
        scratch.run("gcc", &["-w", "-ffp-contract=off", "loops.c", "-o", "reference"]);
        let expected = scratch.run("./reference", &[]);
        for target in ["x86_64-linux", "aarch64-linux", "wasm32-wasi"] {
            scratch.terrace(&["build", "loops.c", "-O2", "--target", target, "-o", "program"]);
            prop_assert_eq!(&run_on(&scratch, target, "program"), &expected, "on {}", target);
        }
    }
}
