//! Fortran to Wasm.

fn main() {
    terrace_web_worker::start();
}
