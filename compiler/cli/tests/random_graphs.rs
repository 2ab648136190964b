//! Random control-flow graphs, irreducible ones included, must compute on Wasm what an interpreter of the graph does.
//!
//! Each graph becomes a C function of labels and `goto`s over a few variables, so that SSA construction gives it block
//! arguments and values that outlive loops. The seed is fixed.

mod common;

use common::{Scratch, run_on};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use std::fmt::Write;

const VARIABLES: usize = 6;
const GRAPHS_PER_PROGRAM: usize = 60;
/// After this many choices, every branch takes its first target, which lies further on.
const FUEL: u32 = 150;

#[derive(Clone, Debug)]
enum Statement {
    /// `v[a] = v[b] * 31 + v[c] + constant`
    Mix([usize; 3], u32),
    Swap(usize, usize),
}

#[derive(Clone, Debug)]
struct Block {
    statements: Vec<Statement>,
    /// The variable that takes part in choosing a target.
    chooser: usize,
    /// A target past the last block is a return.
    targets: Vec<usize>,
}

fn graph() -> impl Strategy<Value = Vec<Block>> {
    let variable = || 0..VARIABLES;
    let statement = prop_oneof![
        4 => ([variable(), variable(), variable()], 0..100u32).prop_map(|(used, constant)| Statement::Mix(used, constant)),
        1 => (variable(), variable()).prop_map(|(a, b)| Statement::Swap(a, b)),
    ];
    // Near targets make nests of natural loops; far ones make cycles with several entries.
    let distance = prop_oneof![6 => 1..4isize, 3 => -3..1isize, 1 => -20..20isize];
    let others =
        prop_oneof![6 => prop::collection::vec(distance.clone(), 0..2), 1 => prop::collection::vec(distance, 2..7)];
    let block = (prop::collection::vec(statement, 0..3), variable(), prop_oneof![4 => Just(1), 1 => 2..5isize], others);
    prop::collection::vec(block, 1..24).prop_map(|blocks| {
        let count = blocks.len();
        let place = |(index, (statements, chooser, first, others)): (usize, (_, _, isize, Vec<isize>))| {
            let targets =
                [first].into_iter().chain(others).map(|distance| index.saturating_add_signed(distance).min(count));
            Block { statements, chooser, targets: targets.collect() }
        };
        blocks.into_iter().enumerate().map(place).collect()
    })
}

fn interpret(graph: &[Block]) -> u32 {
    let mut v: [u32; VARIABLES] = std::array::from_fn(|index| index as u32);
    let (mut at, mut choices, mut path) = (0, 0, 0u32);
    while let Some(block) = graph.get(at) {
        for statement in &block.statements {
            match *statement {
                Statement::Mix([a, b, c], constant) => {
                    v[a] = v[b].wrapping_mul(31).wrapping_add(v[c]).wrapping_add(constant)
                }
                Statement::Swap(a, b) => v.swap(a, b),
            }
        }
        let mut choice = 0;
        if block.targets.len() > 1 {
            choices += 1;
            path = path.wrapping_mul(1_664_525).wrapping_add(v[block.chooser]).wrapping_add(1_013_904_223);
            choice = if choices > FUEL { 0 } else { (path >> 16) as usize % block.targets.len() };
        }
        at = block.targets[choice];
    }
    v.iter().fold(path, |sum, &value| sum.wrapping_mul(7).wrapping_add(value))
}

fn program(graphs: &[Vec<Block>]) -> Result<String, std::fmt::Error> {
    let mut text = format!(
        "#include <stdio.h>
        unsigned choices, path;
        __attribute__((noinline)) unsigned choose(unsigned value, unsigned count) {{
            path = path * 1664525 + value + 1013904223;
            return ++choices > {FUEL} ? 0 : (path >> 16) % count;
        }}\n"
    );
    for (number, graph) in graphs.iter().enumerate() {
        writeln!(text, "unsigned graph{number}(void) {{\nchoices = path = 0;\nunsigned held;")?;
        for index in 0..VARIABLES {
            // Two widths, so that locals of different types are in play.
            writeln!(text, "unsigned {} v{index} = {index};", if index % 3 == 0 { "long long" } else { "int" })?;
        }
        for (index, Block { statements, chooser, targets }) in graph.iter().enumerate() {
            write!(text, "b{index}: ")?;
            for statement in statements {
                match statement {
                    Statement::Mix([a, b, c], constant) => write!(text, "v{a} = v{b} * 31 + v{c} + {constant}; ")?,
                    Statement::Swap(a, b) => write!(text, "held = v{a}; v{a} = v{b}; v{b} = held; ")?,
                }
            }
            match targets[..] {
                [_] => {}
                [_, second] => write!(text, "if (choose(v{chooser}, 2)) goto b{second}; ")?,
                _ => {
                    write!(text, "switch (choose(v{chooser}, {})) {{ ", targets.len())?;
                    targets
                        .iter()
                        .enumerate()
                        .skip(1)
                        .try_for_each(|(case, target)| write!(text, "case {case}: goto b{target}; "))?;
                    write!(text, "}} ")?;
                }
            }
            writeln!(text, "goto b{};", targets[0])?;
        }
        let sum = (0..VARIABLES).fold("path".to_owned(), |sum, index| format!("({sum}) * 7 + v{index}"));
        writeln!(text, "b{}: return {sum};\n}}", graph.len())?;
    }
    text += "int main(void) {\n";
    (0..graphs.len()).try_for_each(|number| writeln!(text, "printf(\"%u\\n\", graph{number}());"))?;
    Ok(text + "}\n")
}

#[test]
fn random_graphs_compute_what_an_interpreter_does() {
    let config = Config { cases: 5, max_shrink_iters: 300, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let check = |graphs: Vec<Vec<Block>>| {
        let scratch = Scratch::new();
        scratch.write("graphs.c", &program(&graphs)?);
        let expected: String = graphs.iter().map(|graph| format!("{}\n", interpret(graph))).collect();
        for level in ["-O0", "-O2"] {
            scratch.terrace(&["build", "graphs.c", level, "--target", "wasm32-wasi", "-o", "direct"]);
            prop_assert_eq!(&run_on(&scratch, "wasm32-wasi", "direct"), &expected, "at {}", level);
        }
        for stage in ["wasmssa", "wasmstack"] {
            scratch
                .write("stage.mlir", &scratch.terrace(&["emit", stage, "graphs.c", "-O2", "--target", "wasm32-wasi"]));
            scratch.terrace(&["build", "stage.mlir", "--target", "wasm32-wasi", "-o", "resumed"]);
            prop_assert!(scratch.read("resumed") == scratch.read("direct"), "{} compiles to other bytes", stage);
        }
        Ok(())
    };
    runner.run(&prop::collection::vec(graph(), 1..2 * GRAPHS_PER_PROGRAM), check).unwrap();
}
