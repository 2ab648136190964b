//! Links the fuzzer of formats with `targets/formats.f90`, which `cargo xtask fuzz` has compiled.

fn main() {
    println!("cargo::rerun-if-env-changed=FORMATS_OBJECT");
    if let Ok(object) = std::env::var("FORMATS_OBJECT") {
        println!("cargo::rustc-link-arg-bin=formats={object}");
    }
}
