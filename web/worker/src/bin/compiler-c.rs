//! C, tinyC and MLIR to Wasm.

fn main() {
    terrace_web_worker::start();
}
