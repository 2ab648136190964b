//! Characters from web pages, PDFs and older encodings get a message that names the cause, in every language.

mod common;

use common::Scratch;

fn refusal(name: &str, text: &[u8]) -> String {
    let scratch = Scratch::new();
    scratch.write(name, text);
    scratch.refusal("terrace", &["check", name])
}

#[test]
fn typographic_characters_are_named_with_their_replacements() {
    let (quote, minus, space) = ("curly quote: write \" instead", "minus sign: write - instead", "no-break space");
    for (name, text, advice) in [
        ("a.f90", "print *, “hi”\nend", quote),
        ("a.f90", "x = 1 − 2\nend", minus),
        ("a.f", "\u{a0}     x = 1\n      end", space),
        ("a.c", "int puts(const char *); int main() { puts(“hi”); }", quote),
        ("a.c", "int main() { return 1 − 2; }", minus),
        ("a.mlir", "func.func @main() {\n\u{a0} return\n}", space),
        ("a.bril", "@main { x: int = const −1; }", minus),
        ("a.jl", "println(“hi”)", quote),
        ("a.wat", "(module\u{a0}(func))", space),
    ] {
        let message = refusal(name, text.as_bytes());
        assert!(message.contains(advice), "{message}");
    }
}

#[test]
fn latin_1_is_refused_in_strings_and_harmless_in_comments() {
    let cases: [(&str, &[u8]); 3] = [
        ("a.f90", b"! \xe9\nprint *, len('caf\xe9')\nend"),
        ("a.c", b"// \xe9\nint main() { return sizeof \"caf\xe9\"; }"),
        ("a.jl", b"# \xe9\nprintln(\"caf\xe9\")"),
    ];
    for (name, text) in cases {
        let message = refusal(name, text);
        assert!(message.contains(":2:") && !message.contains(":1:") && message.contains("Latin-1"), "{message}");
    }
}
