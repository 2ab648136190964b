use super::respond;
use terrace_web_protocol::{File, Goal, Listing, Place, Request, Response};

const MAIN: &str =
    "#include \"twice.h\"\nint main(int n, char **words) {\n  if (n > 1) return twice(n);\n  return 2 + 3;\n}\n";

fn ask(text: &str, target: &str, goal: Goal) -> Response {
    let files = vec![
        File { name: "main.c".into(), text: text.into(), language: Some("c".into()) },
        File { name: "twice.h".into(), text: "int twice(int n) {\n  return n * 2;\n}\n".into(), language: None },
    ];
    let runtime = terrace_runtime::objects(target.split('-').next().unwrap());
    respond(
        &Request {
            files,
            target: target.into(),
            optimize: false,
            checks: None,
            kernels: None,
            goal,
            pipeline: String::new(),
            entry: None,
            folders: Vec::new(),
        },
        &|name| runtime[usize::from(name.contains("language"))].to_vec(),
        || 0.0,
    )
    .unwrap()
}

/// The file and line of each line.
fn origins(listing: &Listing) -> Vec<(u32, u32)> {
    listing
        .origins
        .as_chunks()
        .0
        .iter()
        .map(|&bytes| u32::from_le_bytes(bytes))
        .map(|origin| (origin >> 24, origin & 0xff_ffff))
        .collect()
}

#[test]
fn places_count_as_the_editor_does() {
    let response = ask("\u{feff}// é😀\nint x = y;", "wasm32-wasi", Goal::Check);
    assert_eq!(response.problems[0].place, Some(Place { file: 0, line: 2, column: 9, from: 16, to: 17 }));
}

#[test]
fn every_stage_points_back_to_both_files() {
    for target in ["wasm32-wasi", "x86_64-linux"] {
        let stages = ask(MAIN, target, Goal::Overview).stages;
        assert_eq!(stages.len(), if target == "wasm32-wasi" { 9 } else { 8 });
        for cost in stages {
            let goal = if cost.stage == "wat" { Goal::WholeStage } else { Goal::Stage };
            let listing = ask(MAIN, target, goal(cost.stage.clone())).listing.unwrap();
            assert_eq!(listing.text.lines().count(), cost.lines as usize);
            assert!(origins(&listing).contains(&(0, 3)) && origins(&listing).contains(&(1, 2)), "{}", cost.stage);
        }
    }
}

#[test]
fn the_runtime_is_hidden_unless_asked_for() {
    let [hidden, whole] =
        [Goal::Stage, Goal::WholeStage].map(|goal| ask(MAIN, "wasm32-wasi", goal("wat".into())).listing.unwrap().text);
    assert!(hidden.contains("(func $twice") && !hidden.contains("$_start") && whole.contains("(func $_start"));
}

#[test]
fn a_pass_has_a_diff() {
    let response = ask(MAIN, "wasm32-wasi", Goal::Passes(None));
    let index = response.passes.iter().position(|pass| pass.name == "mem2reg" && pass.changed).unwrap();
    let diff = ask(MAIN, "wasm32-wasi", Goal::Passes(Some(index as u32))).listing.unwrap().text;
    assert!(diff.lines().any(|line| line.starts_with('-') && line.contains("llvm.alloca")), "{diff}");
    assert!(!diff.lines().any(|line| line.starts_with('-') && line.contains("arith.constant")), "{diff}");
}

#[test]
fn graphs_have_blocks_and_edges() {
    let graphs = ask(MAIN, "wasm32-wasi", Goal::Graphs).graphs;
    let entry = &graphs.iter().find(|graph| graph.function == "main").unwrap().blocks[0];
    assert_eq!(entry.successors.len(), 2);
    assert!(entry.listing.text.starts_with("^bb0(") && entry.listing.text.contains("llvm.cond_br"));
}

#[test]
fn layouts_name_sections_and_functions() {
    for (target, code) in [("wasm32-wasi", "code"), ("x86_64-linux", ".text"), ("x86_64-macos", "__text")] {
        let layout = ask(MAIN, target, Goal::Layout).layout.unwrap();
        let code = layout.sections.iter().find(|section| section.name == code).unwrap();
        let twice = layout.functions.iter().find(|function| function.name.ends_with("twice")).unwrap();
        assert!(
            (1..100).contains(&twice.size) && (code.start..code.start + code.size).contains(&twice.start),
            "{target}"
        );
    }
}
