//! The command's allocator, and its use of huge pages.

/// It asks for huge pages, and a compile is mostly small allocations and first touches of memory.
#[cfg(not(target_family = "wasm"))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs a compile of so many bytes of source. A small one would leave most of each huge page unused, and a virtual machine
/// can take milliseconds to supply one.
#[cfg(target_os = "linux")]
pub fn with_fitting_pages<T>(source_bytes: usize, compile: impl FnOnce() -> T) -> T {
    use libc::{PR_GET_THP_DISABLE, PR_SET_THP_DISABLE, c_int, c_ulong, prctl};
    const SMALL_SOURCE_BYTES: usize = 100_000;
    // These calls take only numbers, and only advise the kernel.
    let control = |option: c_int, value: bool| unsafe { prctl(option, c_ulong::from(value), 0u64, 0u64, 0u64) };
    if source_bytes > SMALL_SOURCE_BYTES || control(PR_GET_THP_DISABLE, false) != 0 {
        return compile();
    }
    control(PR_SET_THP_DISABLE, true);
    let compiled = compile();
    // The program that `run` starts would inherit the setting.
    control(PR_SET_THP_DISABLE, false);
    compiled
}

#[cfg(not(target_os = "linux"))]
pub fn with_fitting_pages<T>(_: usize, compile: impl FnOnce() -> T) -> T {
    compile()
}
