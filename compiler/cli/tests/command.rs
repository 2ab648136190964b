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

#[test]
fn a_closed_pipe_ends_quietly() {
    let scratch = Scratch::new();
    scratch.write("a.c", "#include <stdio.h>\nint main(void) { for (;;) puts(\"y\"); }");
    scratch.write("a.f90", "do\nprint *, 'y'\nend do\nend");
    for words in ["emit wat --target wasm32-wasi a.c", "run a.c", "run a.f90", "completions zsh", "opt --help"] {
        let outcome =
            scratch.attempt("sh", &["-c", &format!("\"$0\" {words} | head -c 1"), env!("CARGO_BIN_EXE_terrace")]);
        assert_eq!((outcome.stdout.len(), &*String::from_utf8_lossy(&outcome.stderr)), (1, ""), "{words}");
    }
}

#[test]
fn paths_may_have_spaces_accents_and_capitals() {
    let scratch = Scratch::new();
    scratch.run("mkdir", &["mes données"]);
    scratch.write("mes données/été.h", "#define N 3");
    scratch.write("mes données/É t.C", "#include \"été.h\"\nint main(int n, char **w) { return N / (n - 1); }");
    scratch.terrace(&["build", "mes données/É t.C"]);
    assert!(scratch.refusal("./É t", &[]).starts_with("mes données/É t.C:2: error: "));
}
