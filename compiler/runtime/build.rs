//! Builds each layer of the runtime into one relocatable object per CPU, with a nested Cargo and Rust's own linker.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, exit};

/// Rust's target, and the flags it needs. Android's is the one AArch64 ELF target that leaves x18 to Apple.
const TARGETS: [(&str, &str); 3] = [
    ("wasm32-unknown-unknown", "-Ctarget-feature=+simd128"),
    ("x86_64-unknown-linux-gnu", "-Ctarget-cpu=x86-64-v2 -Cforce-unwind-tables=no"),
    ("aarch64-linux-android", "-Cforce-frame-pointers=yes -Cforce-unwind-tables=no"),
];

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    // OUT_DIR is TARGET/PROFILE/build/PACKAGE/HASH/out. Every outer profile shares one nested build.
    let nested = out.ancestors().nth(5).unwrap_or(&out).join("runtime");
    require_targets();
    println!("cargo::rerun-if-changed=libc");
    println!("cargo::rerun-if-changed=language");
    println!("cargo::rerun-if-changed=../ir/src/float.rs");
    for shared in ["abi.rs", "complex.rs", "decimal.rs", "quad"] {
        println!("cargo::rerun-if-changed=../fortran/src/{shared}");
    }
    let build = |(target, flags): (&str, &str)| {
        for layer in ["libc", "language"] {
            let inputs = compile(layer, target, flags, &nested.join(target));
            join(target, &inputs, &out.join(format!("{layer}-{target}.o")));
        }
    };
    std::thread::scope(|scope| _ = TARGETS.map(|target| scope.spawn(move || build(target))));
}

fn require_targets() {
    let missing: Vec<&str> =
        TARGETS.iter().map(|(target, _)| *target).filter(|target| !target_libraries(target).is_dir()).collect();
    if !missing.is_empty() {
        eprintln!(
            "error: Terrace's runtime needs more Rust targets. Run:\n    rustup target add {}",
            missing.join(" ")
        );
        exit(1);
    }
}

fn target_libraries(target: &str) -> PathBuf {
    let rustc = env::var_os("RUSTC").expect("Cargo sets RUSTC");
    let printed = run(Command::new(rustc).args(["--print", "target-libdir", "--target", target]));
    PathBuf::from(printed.trim())
}

/// Gives the layer's own object, and an archive with the compiler support routines that it may call.
fn compile(layer: &str, target: &str, flags: &str, folder: &Path) -> [PathBuf; 2] {
    let object = folder.join(format!("{layer}.o"));
    let mut cargo = Command::new(env::var_os("CARGO").expect("Cargo sets CARGO"));
    cargo.args([
        "rustc",
        "--lib",
        "--profile",
        "runtime",
        "--crate-type",
        "staticlib",
        "--package",
        &format!("terrace-{layer}"),
    ]);
    cargo.args(["--target", target, "--target-dir"]).arg(folder);
    cargo.args(["--", &format!("--emit=obj={}", object.display())]);
    // Programs get the same runtime whatever flags, or lints, the compiler itself is built with.
    run(cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.replace(' ', "\x1f")).env_remove("RUSTC_WORKSPACE_WRAPPER"));
    [object, folder.join(target).join(format!("runtime/libterrace_{layer}.a"))]
}

fn join(target: &str, inputs: &[PathBuf], object: &Path) {
    let tools = target_libraries(&env::var("HOST").expect("Cargo sets HOST")).with_file_name("bin");
    let is_wasm = target.starts_with("wasm");
    let flavor = if is_wasm { ["wasm", "--no-merge-data-segments"] } else { ["gnu", "--unique"] };
    let mut linker = Command::new(tools.join("rust-lld"));
    run(linker.arg("-flavor").args(flavor).args(["-r", "--strip-debug"]).args(inputs).arg("-o").arg(object));
    if !is_wasm {
        let unused = [".eh_frame", ".gcc_except_table*", ".llvmbc", ".llvmcmd", ".comment"];
        let removals = unused.map(|section| format!("--remove-section={section}"));
        // The prebuilt `alloc` has landing pads, which nothing reaches since a panic aborts.
        let edits = ["--strip-debug", "--redefine-sym=_Unwind_Resume=abort"];
        run(Command::new(tools.join("rust-objcopy")).args(edits).args(removals).arg(object));
    }
}

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    if !output.status.success() {
        eprintln!("{}", String::from_utf8_lossy(&output.stderr));
        exit(1);
    }
    String::from_utf8_lossy_owned(output.stdout)
}
