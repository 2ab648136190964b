//! Seeded random Fortran loop nests and array expressions must give what they give under gfortran: at both levels,
//! and as parallel kernels.
//! Their arrays overlap, run backwards and have gaps, and their loops take no trips, a few, or some rounds and a rest.

mod common;

use common::{Scratch, run_on};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

const TYPES: [&str; 4] = ["real(8)", "real(8)", "real", "integer"];

/// How a kernel declares its arrays. Only pointers may overlap.
const DUMMIES: [&str; 4] = [
    ", pointer :: a(:, :), b(:, :), c(:, :)",
    " :: a(:, :), b(:, :), c(:, :)",
    " :: a(ld, *), b(ld, *), c(ld, *)",
    " :: a(24, 24), b(24, 24), c(24, 24)",
];

/// A loop whose `counter` stays from 2 to 22.
fn head(counter: &'static str, outer: &'static str) -> impl Strategy<Value = String> {
    let ranges = ["2, n", "2, n", "2, n", "2, m", "2, m", "n, 2, -1", "2, m, 2", "3, 20", "2, OUTER", "OUTER, n"];
    select([&ranges[..], &["3, 5", "9, 2, -2"]].concat())
        .prop_map(move |range| format!("do {counter} = {}\n", range.replace("OUTER", outer)))
}

fn element(counters: &'static [&'static str]) -> impl Strategy<Value = String> {
    let forms = vec!["@", "@", "@", "@", "@", "@", "@ + 1", "@ - 1", "24 - @", "2", "m + 1"];
    let subscript = (select(counters), select(forms)).prop_map(|(counter, form)| form.replace('@', counter));
    (select(vec!["a", "b", "c"]), [subscript.clone(), subscript])
        .prop_map(|(array, [row, column])| format!("{array}({row}, {column})"))
}

fn section() -> impl Strategy<Value = String> {
    let rows = select(vec!["2:n", "2:n", "3:n + 1", "1:n - 1", "n:2:-1"]);
    let columns = select(vec!["2:m", "2:m", "3:m + 1", "m:2:-1"]);
    (select(vec!["a", "b", "c"]), rows, columns)
        .prop_map(|(array, rows, columns)| format!("{array}({rows}, {columns})"))
}

/// Its value is never negative, and no more than 50 or that of its largest operand.
fn expression(leaf: impl Strategy<Value = String> + 'static) -> impl Strategy<Value = String> {
    leaf.prop_recursive(2, 4, 2, |inner| {
        (inner.clone(), inner, 0..5).prop_map(|(x, y, shape)| match shape {
            0 => format!("(({x} + {y})/2)"),
            1 => format!("min({x}, {y})"),
            2 => format!("merge(factor, {y}, {x} > 20)"),
            _ => format!("((3*{x} + {y})/4)"),
        })
    })
}

fn value(counters: &'static [&'static str]) -> impl Strategy<Value = String> {
    let counter = select(counters).prop_map(|counter| format!("({counter} + zero)"));
    expression(prop_oneof![8 => element(counters), 1 => counter, 1 => Just("factor".to_owned())])
}

/// An element that is mostly the one of the present trips, so that many nests may be reordered.
fn target() -> impl Strategy<Value = String> {
    prop_oneof![3 => Just("c(i, j)".to_owned()), 1 => Just("c(j, i)".to_owned()), 2 => element(&["i", "j"])]
}

fn body() -> impl Strategy<Value = String> {
    let values = (value(&["i", "j"]), value(&["i", "j", "k", "k"]));
    (target(), values, head("k", "i"), 0..9).prop_map(|(target, (value, term), inner, shape)| match shape {
        0 | 1 => format!("sum = 0\n{inner}sum = sum + {term}\nend do\n{target} = (sum/32 + {value})/2\n"),
        2 | 3 => format!("{inner}{target} = {target} + min({term}, zero + 9)\nend do\n"),
        4 => format!("{inner}c(k, j) = {term}\nend do\n"),
        5 => format!("total = total + int({value})\n"),
        6 => format!("if ({target} > 30) {target} = {value}\n"),
        7 => format!("if ({value} > 30) then\n{target} = factor\nelse\n{target} = {value}\nend if\n"),
        _ => format!("{target} = {value}\n"),
    })
}

/// The same assignment to neighbouring rows, in some order, as in a loop that was unrolled by hand.
fn unrolled() -> impl Strategy<Value = String> {
    let place = || {
        let rows = select(vec!["i + #", "i + #", "i + #", "i + # - 1", "i + 1 + #", "# + 2", "i"]);
        (select(vec!["a", "b", "c"]), rows).prop_map(|(array, row)| format!("{array}({row}, j)"))
    };
    let orders = select(vec!["01", "10", "012", "0123", "0123", "2031", "0110"]);
    (place(), [place(), place()], orders, 0..3).prop_map(|(target, [x, y], order, shape)| {
        let value = [format!("({x} + {y})/2"), format!("abs({x} - {y}/2 - factor*#)"), x][shape as usize].clone();
        let lines = order.chars().map(|lane| format!("{target} = {value}\n").replace('#', &lane.to_string()));
        format!("do j = 2, m\ndo i = 2, n - 2, {}\n{}end do\nend do\n", order.len(), lines.collect::<String>())
    })
}

fn statement() -> impl Strategy<Value = String> {
    let nest = (head("j", "m + 1"), head("i", "j"), prop::collection::vec(body(), 1..3))
        .prop_map(|(outer, inner, body)| format!("{outer}{inner}{}end do\nend do\n", body.concat()));
    let whole = (section(), expression(section()), 0..4).prop_map(|(target, value, shape)| match shape {
        0 => format!("where ({value} > 25) {target} = {value}/2\n"),
        1 => format!("total = total + count(maxval({value}, mask={target} > 9, dim=1) > 20)\n"),
        _ => format!("{target} = {value}\n"),
    });
    prop_oneof![4 => nest, 1 => whole, 1 => unrolled()]
}

fn program(kernels: &[(&str, &str, String)]) -> String {
    let (mut text, mut calls) = ("module kernels\nimplicit none\ncontains\n".to_owned(), String::new());
    for (number, (ty, dummies, body)) in kernels.iter().enumerate() {
        let shift = if dummies.contains("pointer") { "mod(run, 4)" } else { "0" };
        text += &format!(
            "subroutine kernel{number}(a, b, c, ld, factor, total, n, m)
              integer :: ld, n, m, i, j, k
              {ty}{dummies}
              {ty} :: factor, sum
              integer :: total
              {ty}, parameter :: zero = 0
              {body}
            end subroutine
            subroutine check{number}
              {ty}, target :: memory(50, 80)
              {ty}, pointer :: a(:, :), b(:, :), c(:, :)
              {ty} :: factor
              integer(8) :: hash
              integer :: run, i, j, shift, total
              hash = 0
              factor = 5
              do run = 1, 40
                memory = reshape([(mod(i*37 + run, 61), i=1, 4000)], [50, 80])
                a => memory(1:24, 1:24)
                b => memory(2:25, 26:49)
                c => memory(3:26, 51:74)
                if (mod(run, 5) == 0) a => memory(24:1:-1, 1:24)
                if (mod(run, 7) == 0) c => memory(1:48:2, 74:51:-1)
                shift = {shift}
                if (shift == 1) b => memory(1 + mod(run, 5):, 50 + mod(run, 3):)
                total = 0
                call kernel{number}(a, b, c, 24, factor, total, 1 + mod(run*7, 22), 1 + mod(run*5, 21))
                do j = 1, 80
                  do i = 1, 50
                    hash = mod(hash*31 + int(memory(i, j)*4096.0d0, 8), 1000000007_8)
                  end do
                end do
                hash = hash + total
              end do
              print '(i0, 1x, i0)', {number}, hash
            end subroutine\n"
        );
        calls += &format!("call check{number}\n");
    }
    format!("{text}end module\nuse kernels\n{calls}end\n")
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(11), max_shrink_iters: 0, failure_persistence: None, cases: Config::default().cases / 256, ..Config::default() })]

    #[test]
    fn nests_agree_with_gfortran(kernels in prop::collection::vec((select(TYPES.to_vec()), select(DUMMIES.to_vec()), statement()), 100)) {
        let scratch = Scratch::new();
        scratch.write("nests.f90", &program(&kernels));
        scratch.run("gfortran", &["-w", "-ffree-line-length-none", "-ffp-contract=off", "nests.f90", "-o", "reference"]);
        let expected = scratch.run("./reference", &[]);
        let parallel = "--parallel --kernel-threshold 1";
        for (target, level) in [("x86_64-linux", "-O0"), ("x86_64-linux", "-O2"), ("aarch64-linux", "-O2"), ("wasm32-wasi", parallel)] {
            scratch.terrace(&format!("build nests.f90 {level} --target {target} -o program").split(' ').collect::<Vec<_>>());
            let printed = run_on(&scratch, target, "program");
            let wrong = printed.lines().zip(expected.lines()).zip(&kernels).find(|((ours, theirs), _)| ours != theirs);
            prop_assert!(printed == expected, "on {target} at {level}: {:?}", wrong.map(|(_, kernel)| kernel));
        }
    }
}
