//! Input as people really paste it, half typed, or built to run away.

use terrace_c::{Dialect, Options};
use terrace_ir::Target;
use terrace_source::{Diagnostics, Files, NoFiles, SourceMap};

/// The `mlir` stage, or the first error.
fn compile(text: &str) -> Result<String, String> {
    let (target, mut sources, mut diagnostics) = (Target::Wasm32Wasi, SourceMap::default(), Diagnostics::default());
    let (file, ctx) = (sources.add("test.c", text), terrace_dialects::context(target));
    let module = terrace_c::preprocess(&file, target, &Options::default(), &NoFiles, &mut sources, &mut diagnostics)
        .and_then(|tokens| terrace_c::parse(tokens, target, Dialect::C, &mut sources, &mut diagnostics))
        .and_then(|unit| terrace_c::lower(&unit, &ctx, true, &sources, &mut diagnostics));
    let module = module.ok_or_else(|| diagnostics.as_slice()[0].message.clone())?;
    terrace_ir::verify(&ctx, &module).unwrap();
    Ok(terrace_ir::print::print(&ctx, &module, terrace_ir::print::Style::Custom).text)
}

#[test]
fn pasted_variants_mean_the_same() {
    let clean = "#define ADD(a, b) \\\n  a +\\\n= b\n// note \\\nint hidden;\nchar *text = \"con\\\ntinued\";\n\
                 int f(int x) { return ADD(x, 2); }\n";
    let expected = compile(clean).unwrap();
    assert!(expected.contains("continued") && !expected.contains("hidden"));
    let variants = [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        clean.replace('\n', " \t\n"),
        clean.replace("  ", "\u{a0}\t").replace("note", "café ✓"),
    ];
    for variant in variants {
        assert_eq!(compile(&variant).as_ref(), Ok(&expected), "{variant:?}");
    }
}

#[test]
fn a_program_cut_off_anywhere_is_an_error_and_no_panic() {
    let program = include_str!("../../../tests/programs/c/control.c");
    let program = program.replace("#include <stdio.h>", "").replace("#include <stdlib.h>", "#include <alloca.h>");
    let (main, end) = (program.find("int main").unwrap(), program.trim_end().len());
    for cut in (0..end).step_by(3) {
        let outcome = compile(&program[..cut]);
        assert!(cut < main + "int main".len() || outcome.is_err(), "cut at {cut}");
    }
    compile(&program).unwrap();
}

#[test]
fn notes_lead_through_macros_and_includes() {
    struct Header;
    impl Files for Header {
        fn read(&self, _: &str) -> Option<String> {
            Some("#define HALF (1 % 2.0)\n\nint half = HALF;\n".to_owned())
        }
    }
    let (target, mut sources, mut diagnostics) = (Target::Wasm32Wasi, SourceMap::default(), Diagnostics::default());
    let file = sources.add("test.c", "\n#include \"half.h\"\n");
    let tokens = terrace_c::preprocess(&file, target, &Options::default(), &Header, &mut sources, &mut diagnostics);
    terrace_c::parse(tokens.unwrap(), target, Dialect::C, &mut sources, &mut diagnostics);
    let error = &diagnostics.as_slice()[0];
    let places = [error.span, error.notes[0].0, error.notes[1].0].map(|span| sources.file_and_line(span));
    assert_eq!(places, ["half.h:3", "half.h:1", "test.c:2"]);
}

#[test]
fn runaway_macros_are_refused() {
    let doubling: String = (0..60).map(|n| format!("#define a{} a{n} a{n}\n", n + 1)).collect();
    let error = compile(&format!("#define a0 {}\n{doubling}int x = a60 1;", "1+".repeat(500))).unwrap_err();
    assert!(error.contains("produce more than"), "{error}");
}

#[test]
fn unions_that_double_at_each_level_are_passed_quickly() {
    let unions: String = (0..100).map(|n| format!("typedef union {{ U{n} a, b; }} U{};\n", n + 1)).collect();
    let text = compile(&format!("typedef float U0;\n{unions}void f(U100 value) {{}}")).unwrap();
    assert!(text.contains("@f(%0: f32)"), "{text}");
}
