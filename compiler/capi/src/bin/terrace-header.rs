//! Prints `terrace.h`: cbindgen's declarations of this crate, after an opcode for each row of the op tables.

use cbindgen::{Builder, Config, EnumConfig, Language, RenameRule, Style};
use terrace_driver::{Target, Workspace};

const PREAMBLE: &str = "\
// The C API of the Terrace compiler.
//
// A function that fails gives zero, and terrace_error has its message. Until terrace_clear_error, every other call on
// that module does nothing and gives zero too. Handles and NULL pointers are checked; any other pointer must be valid.
// Strings are UTF-8, and end in a zero.";

fn main() -> Result<(), cbindgen::Error> {
    let config = Config {
        language: Language::C,
        style: Style::Type,
        cpp_compat: true,
        usize_is_size_t: true,
        line_length: 120,
        documentation_style: cbindgen::DocumentationStyle::C99,
        header: Some(PREAMBLE.into()),
        include_guard: Some("TERRACE_H".into()),
        after_includes: Some(opcodes()),
        enumeration: EnumConfig { rename_variants: RenameRule::QualifiedScreamingSnakeCase, ..EnumConfig::default() },
        ..Config::default()
    };
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/src/lib.rs");
    Builder::new().with_config(config).with_src(source).generate()?.write(std::io::stdout());
    Ok(())
}

fn opcodes() -> String {
    let ctx = Workspace::new(Target::Wasm32Wasi).ctx;
    let row = |opcode| {
        let terrace_ir::OpDef { name, help, .. } = ctx.def(opcode);
        let constant = name.replace('.', "_").to_uppercase();
        format!("  TERRACE_{constant} = 0x{:02x}{:02x}, // {help}\n", opcode.dialect(), opcode.index())
    };
    let rows: String = ctx.opcodes().map(row).collect();
    format!(
        "\n// The numbers change between releases: use the header that came with the library.\ntypedef enum {{\n{rows}}} TerraceOpcode;"
    )
}
