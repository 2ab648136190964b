//! Parsing, passes and output. Each step verifies the module first, and leaves it as it was if it fails.

use crate::{Outcome, TerraceModule, guarded, text};
use std::ffi::c_char;
use terrace_driver::{Compilation, Cpu, Files, Goal, Host, Input, Language, Level, Product, Severity, Stage};

/// As -O2.
pub const TERRACE_OPTIMIZE: u32 = 1;
/// As --check. Without it, there are no run-time checks at either level.
pub const TERRACE_CHECK: u32 = 2;
/// As --fast-math.
pub const TERRACE_FAST_MATH: u32 = 4;
/// As --parallel.
pub const TERRACE_PARALLEL: u32 = 8;

/// The library reads no files.
struct Library;

impl Files for Library {
    fn read(&self, _path: &str) -> Option<String> {
        None
    }
}

impl Host for Library {
    fn runtime(&self, cpu: Cpu) -> [&[u8]; 2] {
        terrace_runtime::objects(cpu.name())
    }
}

/// Runs `step` on a stack as large as the command line's, whatever the caller's is.
fn perform(step: impl FnOnce() -> Compilation + Send) -> Outcome<Product> {
    let joined = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(terrace_driver::STACK_BYTES).spawn_scoped(scope, step);
        thread.map(|thread| thread.join()).map_err(|error| format!("cannot start a thread: {error}"))
    });
    let Compilation { sources, diagnostics, product } =
        joined?.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
    product.ok_or_else(|| errors.map(|error| error.render(&sources, false)).collect::<Vec<_>>().join("\n\n"))
}

impl TerraceModule {
    fn end_handles(&mut self) -> Outcome<bool> {
        self.edition = self.edition.wrapping_add(1);
        Ok(true)
    }
}

/// `flags` is a sum of the TERRACE_ constants, for the steps that follow. A new module has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_set_options(module: *mut TerraceModule, flags: u32) -> bool {
    guarded(module, |TerraceModule { options, .. }| {
        if flags >= 2 * TERRACE_PARALLEL {
            return Err(format!("the flags {flags:#x} are not all known"));
        }
        options.level = if flags & TERRACE_OPTIMIZE == 0 { Level::O0 } else { Level::O2 };
        options.checks = Some(flags & TERRACE_CHECK != 0);
        (options.fast_math, options.parallel) = (flags & TERRACE_FAST_MATH != 0, flags & TERRACE_PARALLEL != 0);
        Ok(true)
    })
}

/// Takes a file to the `mlir` stage, and links it into the module. The extension of `name` gives its language.
/// It ends the handles of ops, blocks and values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_parse(module: *mut TerraceModule, name: *const c_char, source: *const c_char) -> bool {
    guarded(module, |module| {
        let name = text(name)?;
        let language = Language::of_file(name).ok_or_else(|| format!("the extension of '{name}' names no language"))?;
        let input = Input { name: name.to_owned(), text: text(source)?.to_owned(), language };
        perform(|| module.workspace.add(input, &module.options, &Library))?;
        module.end_handles()
    })
}

/// `passes` has the flags of `terrace opt`, such as "--inline --cse", or a "builtin.module(...)" pipeline. With none,
/// the module is only verified. It ends the handles of ops, blocks and values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_run_passes(module: *mut TerraceModule, passes: *const c_char) -> bool {
    guarded(module, |module| {
        let passes = text(passes)?;
        perform(|| module.workspace.run_passes(passes, &module.options, &Library))?;
        module.end_handles()
    })
}

/// `what` is "executable", "object", or the name of a stage from "mlir" on. The module does not change.
/// The bytes end in a zero, which `*size` does not count, and last until the next call that gives text or bytes.
/// `size` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_emit(
    module: *mut TerraceModule,
    what: *const c_char,
    size: *mut usize,
) -> *const c_char {
    guarded(module, |module| {
        let goal = match text(what)? {
            "executable" => Goal::Executable,
            "object" => Goal::Object,
            name => {
                let stage = Stage::from_name(name).filter(|&it| it >= Stage::Mlir && it.serves(module.options.target));
                Goal::Stage(stage.ok_or_else(|| format!("a module for this target has no stage '{name}'"))?)
            }
        };
        let bytes = match perform(|| module.workspace.compile(&module.options, goal, &Library))? {
            Product::Bytes(bytes) => bytes,
            Product::Text(listing) => listing.text.into_bytes(),
            _ => unreachable!("these goals give text or bytes"),
        };
        size.as_mut().into_iter().for_each(|size| *size = bytes.len());
        Ok(module.hand_out(bytes))
    })
}
