//! The parts of the compiler that are fetched on first need.
//!
//! A part holds the functions whose Rust paths start with one of its patterns, and all the code and data that only
//! they reach. In a pattern, `*` stands for any text. No choice here can break the compiler, since a call into an
//! absent part fetches it; a poor one only costs a needless fetch. `www/src/compiler.ts` fetches the likely ones ahead.

pub struct Part {
    pub name: &'static str,
    patterns: &'static [&'static str],
}

/// The first that matches takes a function.
pub const PARTS: &[Part] = &[
    Part { name: "c", patterns: &["terrace_c::", "terrace_driver::c::"] },
    Part { name: "fortran", patterns: &["terrace_fortran::", "terrace_driver::fortran::"] },
    Part { name: "julia", patterns: &["terrace_julia::", "terrace_driver::julia::"] },
    Part { name: "bril", patterns: &["terrace_bril::", "terrace_driver::bril::", "terrace_dialects::bril::"] },
    Part {
        name: "mlir",
        patterns: &[
            "terrace_mlir::",
            "terrace_driver::mlir::",
            "terrace_web_worker::mlir::",
            "terrace_ir::parse::",
            "terrace_ir::verify::",
            "terrace_dialects::*parse",
            "terrace_dialects::*verify",
        ],
    },
    Part {
        name: "optimizer",
        patterns: &[
            "terrace_passes::loops::",
            "terrace_passes::machine::outline::",
            "terrace_passes::machine::resumable::",
            "terrace_passes::opt::canonicalize::",
            "terrace_passes::opt::cse::",
            "terrace_passes::opt::duplicate::",
            "terrace_passes::opt::globals::",
            "terrace_passes::opt::inline::",
            "terrace_passes::opt::licm::",
            "terrace_passes::opt::loads::",
            "terrace_passes::opt::recursion::",
            "terrace_passes::opt::simplify_cfg::",
            "terrace_passes::opt::sroa::",
        ],
    },
    Part { name: "native", patterns: &["terrace_native::", "terrace_driver::native::"] },
    Part { name: "wat", patterns: &["terrace_lift::text::assemble", "wast::"] },
    Part {
        name: "wasm",
        patterns: &[
            "terrace_lift::",
            "terrace_driver::lift::",
            "terrace_wasm::link_checked",
            "wasmparser::validator::",
        ],
    },
    Part { name: "printer", patterns: &["terrace_wasm::wat", "wasmprinter::", "wasmparser::arity::"] },
    Part {
        name: "reports",
        patterns: &[
            "annotate_snippets::",
            "similar::",
            "rustc_demangle::",
            "terrace_web_worker::layout",
            "terrace_web_worker::tour::diff",
        ],
    },
];

impl Part {
    pub fn matches(&self, path: &str) -> bool {
        let path = path.trim_start_matches('<');
        self.patterns.iter().any(|pattern| {
            let (start, later) = pattern.split_once('*').unwrap_or((pattern, ""));
            path.strip_prefix(start).is_some_and(|rest| rest.contains(later))
        })
    }
}
