//! Compiles a module to a [`Unit`]: its functions through Cranelift, each on its own, and its globals as they are.

use crate::translate::{self, Callee, Symbols};
use crate::unit::{Atom, Export, Referent, Relocation, RelocationKind, Section, Unit};
use crate::{Options, Output};
use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::ir::{ExternalName, LibCall};
use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{CodegenError, RelocTarget};
use rustc_hash::FxHashMap;
use terrace_dialects::{Inspect, Linkage};
use terrace_ir::print::Listing;
use terrace_ir::{Body, Context, Cpu, EntityRef, Op};
use terrace_passes::{LlvmModule, global_data, parallel};
use terrace_source::{Diagnostic, Span};

/// The stack of a program is this large, plus all of its frames: so a large local array always fits.
const BASE_STACK_SIZE: u64 = 256 << 20;
const LARGE_ARRAY: u64 = 256 << 10;
const FUNCTION_ALIGNMENT: u64 = 16;
const X86_CALL: u8 = 0xe8;

pub struct Compiler<'a> {
    symbols: Symbols<'a>,
    isa: OwnedTargetIsa,
    unit: Unit<'a>,
    /// What each name that code has referred to has become.
    referents: FxHashMap<Callee, Referent>,
}

/// Where the code of a function came from.
pub struct CodeSource {
    pub atom: usize,
    pub span: Span,
    /// Ranges of the code, in order.
    pub ranges: Vec<(std::ops::Range<u32>, Span)>,
}

/// A function's code, whose relocations still hold names.
struct Compiled {
    code: Vec<u8>,
    alignment: u64,
    relocations: Vec<(u32, RelocationKind, Callee, i64)>,
    frame_size: u64,
    /// As in [`CodeSource`], if the code is traced.
    ranges: Vec<(std::ops::Range<u32>, Span)>,
}

fn cranelift_isa(cpu: Cpu, options: Options) -> Result<OwnedTargetIsa, Diagnostic> {
    let switch = |on: bool| if on { "true" } else { "false" };
    let mut flags = settings::builder();
    for (name, value) in [
        // Cranelift's optimiser puts a block's loads first and its arithmetic last, which spills, and it would add a
        // third to the time of a compile. Our own passes and `translate` do what else it does.
        ("opt_level", if options.simplify { "speed" } else { "none" }),
        ("enable_verifier", switch(cfg!(debug_assertions))),
        ("is_pic", switch(options.output == Output::Object)),
        ("use_colocated_libcalls", "true"),
        ("enable_llvm_abi_extensions", "true"),
        ("enable_multi_ret_implicit_sret", "true"),
        ("unwind_info", "false"),
        ("preserve_frame_pointers", switch(cpu == Cpu::Aarch64)),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
        // Our runtime's guard is wide; the system's may be one page.
        ("probestack_size_log2", if options.output == Output::Object { "12" } else { "16" }),
    ] {
        flags.set(name, value).expect("Cranelift has the setting");
    }
    let name = if cpu == Cpu::X86_64 { "x86_64-unknown-linux-gnu" } else { "aarch64-unknown-linux-gnu" };
    let mut builder = isa::lookup_by_name(name).expect("Cranelift is built with both CPUs");
    // Before x86-64-v2, rounding a float would be a call.
    let known: &[&str] = if cpu == Cpu::X86_64 { &["x86-64-v2", "x86-64-v3", "x86-64-v4"] } else { &["armv8-a"] };
    let model = options.cpu.unwrap_or(known[0]);
    if !known.contains(&model) {
        let error = Diagnostic::error(Span::NONE, format!("'{model}' is not a CPU that Terrace knows for this target"));
        return Err(error.help(format!("it knows {}", known.join(", "))));
    }
    if cpu == Cpu::X86_64 {
        builder.enable(model).expect("Cranelift has the preset");
    }
    Ok(builder.finish(settings::Flags::new(flags)).expect("the settings are consistent"))
}

/// To copy a struct argument on x86, Cranelift calls `memcpy` through `movabs reg, address`, which would tie the code
/// to one place. This makes those ten bytes `nop; mov reg, [rip + slot]`, with the distance last.
fn load_from_slot(instruction: &mut [u8]) {
    let (high_bit, low_bits) = (instruction[0] & 1, instruction[1] & 7);
    instruction[..6].copy_from_slice(&[0x0f, 0x1f, 0x00, 0x48 | high_bit << 2, 0x8b, low_bits << 3 | 5]);
}

impl<'a> Compiler<'a> {
    pub fn new(ctx: &'a Context, module: &'a LlvmModule, options: Options<'a>) -> Result<Self, Diagnostic> {
        let isa = cranelift_isa(ctx.target.cpu(), options)?;
        Ok(Compiler {
            symbols: Symbols::new(ctx, module, options),
            isa,
            unit: Unit::default(),
            referents: FxHashMap::default(),
        })
    }

    fn definitions(&self) -> impl Iterator<Item = (usize, &'a Body)> + use<'a> {
        self.symbols.items.iter().enumerate().filter(|(_, body)| !body.is_declaration())
    }

    pub fn clif(&self) -> Result<Listing, Diagnostic> {
        let mut listing = Listing::default();
        for (_, body) in self.definitions().filter(|(_, body)| body.is_function()) {
            let mut function = cranelift_codegen::ir::Function::new();
            translate::function(&self.symbols, body, &mut function, translate::Purpose::Listing)?;
            for line in function.display().to_string().lines() {
                // An instruction's line starts with `@` and its source location: the index of its op.
                let (span, text) = match line.strip_prefix('@').and_then(|rest| rest.split_once(' ')) {
                    Some((op, text)) => {
                        (usize::from_str_radix(op, 16).map_or(Span::NONE, |op| body.span(Op::new(op))), text)
                    }
                    None => (body.span(body.root()), line),
                };
                let is_flush = text.trim_start().starts_with("block") || !text.starts_with(' ');
                listing.push_line(span, &format!("{}{}", if is_flush { "" } else { "    " }, text.trim_start()));
            }
            listing.push_line(Span::NONE, "");
        }
        Ok(listing)
    }

    pub fn compile(mut self, mut sources: Option<&mut Vec<CodeSource>>) -> Result<Unit<'a>, Diagnostic> {
        let ctx = self.symbols.ctx;
        for (item, body) in self.definitions() {
            let name = self.symbols.name(item);
            let atom = self.unit.add(Atom::new(name, Section::Text, FUNCTION_ALIGNMENT, Vec::new()));
            self.referents.insert(Callee::Item(item), Referent::Atom(atom, 0));
            if let linkage @ (Linkage::Public | Linkage::Weak) = body.linkage(ctx) {
                self.unit.exports.push(Export { name, atom, offset: 0, weak: linkage == Linkage::Weak });
            }
        }
        let purpose = if sources.is_some() { translate::Purpose::TracedCode } else { translate::Purpose::Code };
        let functions: Vec<&Body> = self.definitions().map(|item| item.1).filter(|body| body.is_function()).collect();
        let ops = functions.iter().map(|body| body.op_count()).sum();
        let compile = |context: &mut _, body| self.compile_function(body, context, purpose);
        let mut compiled = parallel::map(functions, ops, cranelift_codegen::Context::new, compile).into_iter();
        let mut stack_size = BASE_STACK_SIZE;
        for (atom, (_, body)) in self.definitions().enumerate() {
            if !body.is_function() {
                self.define_global(atom, body);
                continue;
            }
            let mut compiled = compiled.next().expect("each function was compiled")?;
            if let Some(sources) = &mut sources {
                let ranges = std::mem::take(&mut compiled.ranges);
                sources.push(CodeSource { atom, span: body.span(body.root()), ranges });
            }
            stack_size += compiled.frame_size;
            self.define_function(atom, compiled);
        }
        if self.symbols.options.output == Output::Executable {
            self.describe_memory(stack_size);
        }
        Ok(self.unit)
    }

    /// Defines what the start code reads: the size of the stack, and where the large arrays start and end.
    fn describe_memory(&mut self, stack_size: u64) {
        // The linker puts zeroed data in this same order.
        let atoms = self.unit.atoms.iter().enumerate();
        let large = atoms
            .filter(|(_, atom)| atom.section == Section::Zero && atom.size >= LARGE_ARRAY)
            .map(|(index, atom)| (atom.size, index));
        let ends = large
            .clone()
            .min()
            .zip(large.max())
            .map(|((_, first), (size, last))| [(0, Referent::Atom(first, 0)), (8, Referent::Atom(last, size))]);
        let pointer = |(offset, referent)| Relocation { offset, kind: RelocationKind::Absolute64, referent, addend: 0 };
        for (name, bytes, relocations) in [
            ("_terrace_stack_size", stack_size.next_multiple_of(1 << 16).to_le_bytes().to_vec(), Vec::new()),
            ("_terrace_large_arrays", vec![0; 16], ends.into_iter().flatten().map(pointer).collect()),
        ] {
            let atom = self.unit.add(Atom { relocations, ..Atom::new(name, Section::Pointers, 8, bytes) });
            self.unit.exports.push(Export { name, atom, offset: 0, weak: false });
        }
    }

    /// Depends on nothing but the function, and on the declarations of what it uses.
    fn compile_function(
        &self,
        body: &Body,
        context: &mut cranelift_codegen::Context,
        purpose: translate::Purpose,
    ) -> Result<Compiled, Diagnostic> {
        context.clear();
        let callees = translate::function(&self.symbols, body, &mut context.func, purpose)?;
        let frame_size = context.func.fixed_stack_size().into();
        let failed = |error: cranelift_codegen::CompileError| {
            let message = match error.inner {
                CodegenError::ImplLimitExceeded | CodegenError::CodeTooLarge => translate::TOO_LARGE.to_owned(),
                CodegenError::Verifier(errors) => format!("internal error: Cranelift rejects this function: {errors}"),
                other => format!("internal error: Cranelift cannot compile this function: {other}"),
            };
            Diagnostic::error(body.span(body.root()), message)
        };

        let buffer = &context.compile(&*self.isa, &mut Default::default()).map_err(failed)?.buffer;
        let mut code = buffer.data().to_vec();
        let relocations = buffer.relocs().iter().map(|relocation| {
            let callee = match relocation.target {
                RelocTarget::ExternalName(ExternalName::User(name)) => callees[name.index()],
                RelocTarget::ExternalName(ExternalName::LibCall(LibCall::Memcpy)) => Callee::Helper("memcpy"),
                ref other => unreachable!("nothing that we emit refers to {other:?}"),
            };
            let kind = match relocation.kind {
                Reloc::Abs8 => {
                    load_from_slot(&mut code[relocation.offset as usize - 2..]);
                    return (relocation.offset + 4, RelocationKind::SlotRelative32, callee, -4);
                }
                Reloc::X86CallPCRel4 if code[relocation.offset as usize - 1] == X86_CALL => RelocationKind::Call32,
                Reloc::X86CallPCRel4 | Reloc::X86PCRel4 => RelocationKind::Relative32,
                Reloc::X86CallPLTRel4 => RelocationKind::Call32,
                Reloc::X86GOTPCRel4 => RelocationKind::SlotRelative32,
                Reloc::Arm64Call => RelocationKind::Branch26,
                Reloc::Aarch64AdrPrelPgHi21 => RelocationKind::Page21,
                Reloc::Aarch64AddAbsLo12Nc => RelocationKind::PageOffset12 { shift: 0 },
                Reloc::Aarch64AdrGotPage21 => RelocationKind::SlotPage21,
                Reloc::Aarch64Ld64GotLo12Nc => RelocationKind::SlotPageOffset12,
                other => unreachable!("position-independent code has no {other} relocation"),
            };
            (relocation.offset, kind, callee, relocation.addend)
        });
        let relocations = relocations.collect();
        let alignment = FUNCTION_ALIGNMENT.max(buffer.min_alignment.into());
        let ranges = buffer.get_srclocs_sorted().iter().filter_map(|range| {
            let place = range.loc.as_abs();
            (!place.is_default()).then(|| (range.start..range.end, body.span(Op::new(place.bits() as usize))))
        });
        Ok(Compiled { code, alignment, relocations, frame_size, ranges: ranges.collect() })
    }

    fn define_function(&mut self, atom: usize, compiled: Compiled) {
        let resolve = |(offset, kind, callee, addend): (u32, _, _, _)| Relocation {
            offset: offset.into(),
            kind,
            referent: self.referent(callee),
            addend,
        };
        let relocations = compiled.relocations.into_iter().map(resolve).collect();
        let name = std::mem::take(&mut self.unit.atoms[atom].name);
        self.unit.atoms[atom] =
            Atom { relocations, ..Atom::new(name, Section::Text, compiled.alignment, compiled.code) };
    }

    fn define_global(&mut self, atom: usize, body: &Body) {
        let global = global_data(self.symbols.ctx, body);
        let resolve = |pointer: &terrace_dialects::Relocation| Relocation {
            offset: pointer.offset,
            kind: RelocationKind::Absolute64,
            referent: self.referent(Callee::Item(self.symbols.item(pointer.target))),
            addend: pointer.addend,
        };
        let relocations: Vec<Relocation> = global.relocations.iter().map(resolve).collect();
        let is_zero = relocations.is_empty() && global.bytes.iter().all(|&byte| byte == 0);
        let section = match (global.constant, relocations.is_empty()) {
            _ if is_zero && (!global.constant || global.size > 4096) => Section::Zero,
            (true, true) => Section::ReadOnly,
            (true, false) => Section::Pointers,
            (false, _) => Section::Data,
        };
        let (name, size) = (std::mem::take(&mut self.unit.atoms[atom].name), global.size.max(1));
        self.unit.atoms[atom] =
            Atom { size, relocations, ..Atom::new(name, section, global.align.max(1), global.bytes) };
    }

    fn referent(&mut self, callee: Callee) -> Referent {
        if let Some(&known) = self.referents.get(&callee) {
            return known;
        }
        let name = match callee {
            Callee::Item(item) => self.symbols.name(item),
            Callee::Helper(name) => name,
            Callee::Variadic(item) => return self.variadic_stub(item),
        };
        let referent = Referent::External(self.unit.externals.len());
        self.unit.externals.push(name);
        self.referents.insert(callee, referent);
        referent
    }

    /// A variadic x86 callee reads in `al` how many vector registers may hold arguments, which Cranelift cannot set.
    fn variadic_stub(&mut self, item: usize) -> Referent {
        const MOV_AL_8_JMP: [u8; 7] = [0xb0, 8, 0xe9, 0, 0, 0, 0];
        let relocation = Relocation {
            offset: 3,
            kind: RelocationKind::Call32,
            referent: self.referent(Callee::Item(item)),
            addend: -4,
        };
        let stub = Atom::new(format!("{}.variadic", self.symbols.name(item)), Section::Text, 1, MOV_AL_8_JMP.into());
        let referent = Referent::Atom(self.unit.add(Atom { relocations: vec![relocation], ..stub }), 0);
        self.referents.insert(Callee::Variadic(item), referent);
        referent
    }
}
