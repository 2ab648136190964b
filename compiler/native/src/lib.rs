//! The native back end, for x86-64 and AArch64 on Linux and macOS.
//!
//! Each function is translated to Cranelift's IR, which selects instructions and allocates registers. The linker and
//! the file formats are our own, so nothing here needs a toolchain. `runtime` is always the `[libc, language]` pair
//! of objects for the target's CPU.

mod compile;
mod disassemble;
mod link;
mod translate;
mod unit;

use compile::Compiler;
use terrace_ir::print::Listing;
use terrace_ir::{Context, Target};
use terrace_passes::LlvmModule;
use terrace_source::{Diagnostic, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options<'a> {
    /// Spend time on better code.
    pub optimize: bool,
    /// Run Cranelift's own optimiser, for code that has been through none of our passes.
    pub simplify: bool,
    pub output: Output,
    /// The oldest CPU to run on, if not the default.
    pub cpu: Option<&'a str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// Linked with the runtime.
    Executable,
    /// Position-independent, with the platform's C ABI, for the system's linker.
    Object,
}

/// The bytes of the output file.
pub fn build(ctx: &Context, module: &LlvmModule, options: Options, runtime: [&[u8]; 2]) -> Result<Vec<u8>, Diagnostic> {
    let unit = Compiler::new(ctx, module, options)?.compile(None)?;
    match options.output {
        Output::Executable => Ok(link::link(ctx, module, unit, runtime)?.bytes),
        Output::Object => link::write_object(&unit, ctx.target),
    }
}

/// The language layer of the runtime as an object file, for programs that the system's linker links.
pub fn runtime_object(target: Target, runtime: [&[u8]; 2]) -> Result<Vec<u8>, Diagnostic> {
    link::write_object(&link::language_layer(runtime[1], target)?, target)
}

/// The `clif` stage: what Cranelift is given.
pub fn clif(ctx: &Context, module: &LlvmModule, options: Options) -> Result<Listing, Diagnostic> {
    Compiler::new(ctx, module, options)?.clif()
}

/// The `asm` stage: the program's functions, disassembled from the executable. Code that does not link on its own,
/// such as a library, is shown as it is before linking. `with_runtime` adds the functions that were linked in.
pub fn asm(
    ctx: &Context,
    module: &LlvmModule,
    options: Options,
    runtime: [&[u8]; 2],
    with_runtime: bool,
) -> Result<Listing, Diagnostic> {
    let mut sources = Vec::new();
    let unit = Compiler::new(ctx, module, options)?.compile(Some(&mut sources))?;
    let linked =
        (options.output == Output::Executable).then(|| link::link(ctx, module, unit.clone(), runtime).ok()).flatten();
    let own_atoms = unit.atoms.len();
    let unit = linked.as_ref().filter(|_| with_runtime).map_or(&unit, |linked| &linked.unit);
    let added = (own_atoms..unit.atoms.len()).filter(|&atom| unit.atoms[atom].section == unit::Section::Text);
    sources.extend(added.map(|atom| compile::CodeSource { atom, span: Span::NONE, ranges: Vec::new() }));
    let mut listing = Listing::default();
    for source in &sources {
        let atom = &unit.atoms[source.atom];
        let address = linked.as_ref().map_or(0, |linked| linked.addresses[source.atom]);
        let code = match &linked {
            Some(linked) => &linked.bytes[(address - linked.text_bias) as usize..][..atom.bytes.len()],
            None => &atom.bytes[..],
        };
        disassemble::function(&mut listing, ctx.target.cpu(), unit, source, code, address);
    }
    Ok(listing)
}
