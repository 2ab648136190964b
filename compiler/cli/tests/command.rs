//! The command's own promises: about the files that it writes, and about shells.

mod common;

use common::Scratch;

#[test]
fn an_input_is_never_overwritten() {
    let (scratch, text) = (Scratch::new(), "func.func @main() {\n  return // kept\n}\n");
    scratch.write("é a.mlir", text);
    for command in ["build", "opt"] {
        assert!(scratch.refusal("terrace", &[command, "é a.mlir", "-o", "./é a.mlir"]).contains("is an input"));
        assert_eq!(scratch.read("é a.mlir"), text.as_bytes());
    }
}

#[test]
fn a_failed_build_leaves_its_output_whole() {
    let scratch = Scratch::new();
    scratch.write("a.c", "int missing(void); int main() { return missing(); }");
    scratch.write("a", "the last build");
    scratch.refusal("terrace", &["build", "a.c"]);
    assert_eq!(scratch.read("a"), b"the last build");
}

#[test]
fn bash_completes_a_target() {
    let scratch = Scratch::new();
    scratch.write("script", &scratch.terrace(&["completions", "bash"]));
    let typing = ". ./script; COMP_WORDS=(terrace build --target wa); COMP_CWORD=3; _terrace terrace wa --target";
    assert_eq!(scratch.run("bash", &["-c", &format!("{typing}; echo $COMPREPLY")]), "wasm32-wasi\n");
}
