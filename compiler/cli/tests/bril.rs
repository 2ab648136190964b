//! The arguments of Bril's `@main`, which the file tests cannot give.

mod common;

use common::Scratch;

#[test]
fn main_reads_its_arguments_from_the_command_line() {
    let scratch = Scratch::new();
    scratch.write("echo.bril", "@main(i: int, f: float, b: bool, c: char) { print i f b c; }");
    scratch.write("echo.json", &scratch.terrace(&["emit", "bril-json", "echo.bril"]));
    scratch.terrace(&["build", "echo.json", "-o", "echo"]);
    assert_eq!(
        scratch.run("./echo", &["-9007199254740993", "2.5e1", "false", "é"]),
        "-9007199254740993 25.00000000000000000 false é\n"
    );
    assert!(scratch.refusal("./echo", &["1"]).contains("@main takes these arguments: int, float, bool, char"));
    assert!(scratch.refusal("./echo", &["1", "2x", "true", "c"]).contains("@main needs a float, not '2x'"));
}
