//! Input past a limit of docs/limits.md is refused by name, within 1 GB of address space.

mod common;

use common::Scratch;

const CAPPED: &str = r#"ulimit -v 1048576 && exec "$0" build -o built "$@""#;

/// `first`, then `next` for each level, with `#N` for its number and `#M` for the one before.
fn levels(first: &str, next: &str, count: usize) -> String {
    let level = |number: usize| next.replace("#N", &number.to_string()).replace("#M", &(number - 1).to_string());
    first.to_owned() + &String::from_iter((1..=count).map(level))
}

fn refuses(name: &str, text: &str, message: &str) {
    let scratch = Scratch::new();
    scratch.write(name, text);
    let said = scratch.refusal("sh", &["-c", CAPPED, env!("CARGO_BIN_EXE_terrace"), name]);
    assert!(said.starts_with("error: ") && said.contains(message), "{name}: {}", &said[..said.len().min(300)]);
}

#[test]
fn endless_source() {
    let too_much = "there is more than 64 MiB of source";
    refuses("a.c", "#include \"/dev/zero\"\n", too_much);
    refuses("a.f90", "include '/dev/zero'\nend\n", too_much);
    assert!(Scratch::new().refusal("terrace", &["check", "-x", "c", "/dev/zero"]).contains(too_much));
}

#[test]
fn text_that_doubles() {
    let doubled = format!("{}a{}", "D(".repeat(40), ")".repeat(40));
    refuses("paste.c", &format!("#define P(a, b) a##b\n#define D(a) P(a, a)\n{doubled}"), "more than 10000000 tokens");
    refuses("a.F90", &(levels("#define A0 1\n", "#define A#N A#M A#M\n", 40) + "print *, A40\nend"), "1 MiB");
    refuses("a.f90", "include 'a.f90'\ninclude 'a.f90'\n", "too many nested INCLUDE");
    refuses("a.f90", "character(*), parameter :: s = repeat('ab', 10**9)\nend", "more than 16777216");
}

#[test]
fn types_that_double_or_deepen() {
    let integer = "type t0\ninteger k\nend type\n";
    refuses("a.f90", &(levels(integer, "type t#N\ntype(t#M) a, b\nend type\n", 30) + "end"), "100000 components");
    refuses("a.f90", &(levels(integer, "type, extends(t#M) :: t#N\nend type\n", 300) + "end"), "at most 200 deep");
    refuses("a.mlir", &levels("!t0 = i32\n", "!t#N = !llvm.struct<(!t#M, !t#M)>\n", 60), "10000 other aliases");
    refuses("a.mlir", &levels("#a0 = 1\n", "#a#N = [[#a#M]]\n", 600), "more than 1000 levels");
}

#[test]
fn long_vectors() {
    let sine = "func.func @f(%a: !v) -> !v {\n%b = math.sin %a : !v\nreturn %b : !v\n}";
    refuses("a.mlir", &format!("!v = vector<32x32x32xf16>\n{sine}"), "more than 4096 numbers");
}

#[test]
fn initial_data() {
    let too_much = "more than 256 MiB of initial data";
    refuses("a.c", "char a[1000000000] = {1};\nint main(void) { return a[1]; }", too_much);
    refuses("a.c", "char a[200000000] = {1}, b[200000000] = {2};\nint main(void) { return a[1] + b[1]; }", too_much);
    refuses("a.f90", "real :: a(100000000) = 1\nread *, i\nprint *, a(i)\nend", too_much);
    refuses("a.f90", "character(20000000) s\ndata s /'x'/\nprint *, s\nend", "at most 16777216 characters");
}

#[test]
fn zeroed_arrays_take_no_room_in_the_file() {
    let scratch = Scratch::new();
    scratch.write("a.f90", "real :: a(100000000), b(100000000) = 0\nread *, i\nprint *, a(i), b(i)\nend");
    scratch.write("a.c", "double a[100000000] = {0.0};\nint main(int n, char **words) { return a[n]; }");
    for name in ["a.f90", "a.c"] {
        scratch.run("sh", &["-c", CAPPED, env!("CARGO_BIN_EXE_terrace"), name]);
        assert!(scratch.read("built").len() < 200_000, "{name}");
    }
}
