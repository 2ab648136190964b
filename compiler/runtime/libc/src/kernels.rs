//! Runs the chunks of a kernel, on several threads where the system has them. A kernel touches nothing of this library
//! but its pure mathematics.

/// Does one chunk, given the kernel's values.
pub type Task = unsafe extern "C" fn(context: *mut u8, chunk: usize);

#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_run_chunks(task: Task, context: *mut u8, chunks: usize) {
    #[cfg(not(target_arch = "wasm32"))]
    crate::os::run_chunks(task, context, chunks);
    // Any order will do, and backwards lets a test show, without threads, that chunks do not depend on each other.
    #[cfg(target_arch = "wasm32")]
    (0..chunks).rev().for_each(|chunk| task(context, chunk));
}
