//! The C API. `terrace-header` writes `terrace.h` from these sources, and docs/c-api.md shows its use.
//!
//! A function that fails gives zero, and the module keeps the message. Until that is cleared, every other call on the
//! module does nothing and gives zero too, so a caller may build a whole function and look for an error once.

#![allow(unsafe_op_in_unsafe_fn, reason = "every function here takes raw pointers from C")]
#![allow(clippy::missing_safety_doc, reason = "the header's preamble gives the one rule for pointers")]

mod build;
mod compile;
mod handles;
mod types;
mod walk;

use handles::{Interned, TerraceBlock};
use std::ffi::{CStr, CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use terrace_driver::{Options, Target, Workspace};
use terrace_ir::{Attr, Type};
use terrace_source::{SourceFile, Span};

type Outcome<T = ()> = Result<T, String>;

/// Functions and globals for one target. Use one from one thread at a time.
pub struct TerraceModule {
    workspace: Workspace,
    options: Options,
    types: Interned<Type>,
    attributes: Interned<Attr>,
    /// Counts the steps that have rebuilt the module, and so ended its handles.
    edition: u16,
    /// Where new ops go, and their place in the last source that was given.
    block: TerraceBlock,
    source: Option<Arc<SourceFile>>,
    span: Span,
    error: Option<CString>,
    /// The last bytes that were handed out.
    output: Vec<u8>,
}

/// `target` is a name such as "x86_64-linux", or NULL for this machine. Gives NULL if there is no such target.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_module_new(target: *const c_char) -> *mut TerraceModule {
    let target = if target.is_null() {
        Some(terrace_driver::host_target())
    } else {
        text(target).ok().and_then(Target::from_name)
    };
    let module = |target| TerraceModule {
        workspace: Workspace::new(target),
        options: Options { checks: Some(false), ..Options::new(target) },
        types: Interned::default(),
        attributes: Interned::default(),
        edition: 0,
        block: TerraceBlock::default(),
        source: None,
        span: Span::NONE,
        error: None,
        output: Vec::new(),
    };
    target.map_or(std::ptr::null_mut(), |target| Box::into_raw(Box::new(module(target))))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_module_free(module: *mut TerraceModule) {
    if !module.is_null() {
        drop(Box::from_raw(module));
    }
}

/// The message of the first call that failed, or NULL. It lasts until it is cleared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_error(module: *const TerraceModule) -> *const c_char {
    let error = module.as_ref().map_or(Some(c"the module is NULL"), |module| module.error.as_deref());
    error.map_or(std::ptr::null(), CStr::as_ptr)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_clear_error(module: *mut TerraceModule) {
    if let Some(module) = module.as_mut() {
        module.error = None;
    }
}

/// The body of every other function: no error and no panic gets past it.
unsafe fn guarded<T: Default>(module: *mut TerraceModule, call: impl FnOnce(&mut TerraceModule) -> Outcome<T>) -> T {
    let Some(module) = module.as_mut().filter(|module| module.error.is_none()) else { return T::default() };
    let outcome = catch_unwind(AssertUnwindSafe(|| call(module))).unwrap_or_else(|panic| {
        let reason = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(format!("internal error in Terrace: {}", reason.unwrap_or_default()))
    });
    outcome.unwrap_or_else(|message| {
        module.error = CString::new(message.replace('\0', "\\0")).ok();
        T::default()
    })
}

unsafe fn text<'a>(pointer: *const c_char) -> Outcome<&'a str> {
    let string = (!pointer.is_null()).then(|| CStr::from_ptr(pointer)).ok_or("a string is NULL")?;
    string.to_str().map_err(|_| "a string is not UTF-8".into())
}

unsafe fn list<'a, T>(pointer: *const T, count: usize) -> Outcome<&'a [T]> {
    match count {
        0 => Ok(&[]),
        _ if pointer.is_null() => Err("an array is NULL, but its count is not 0".into()),
        _ => Ok(std::slice::from_raw_parts(pointer, count)),
    }
}

impl TerraceModule {
    /// Keeps `bytes`, with a zero after them, until the next are handed out.
    fn hand_out(&mut self, mut bytes: Vec<u8>) -> *const c_char {
        bytes.push(0);
        self.output = bytes;
        self.output.as_ptr().cast()
    }
}
