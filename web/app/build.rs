//! Lists the programs in `examples/`, so that a new file there joins the page's gallery.

use std::path::Path;
use std::{env, fs};

fn main() -> std::io::Result<()> {
    // Trunk overrides the profile's `strip`, and the names are a fifth of the download.
    if env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "wasm32")
        && env::var("DEBUG").is_ok_and(|it| it == "false")
    {
        println!("cargo::rustc-link-arg=--strip-all\ncargo::rustc-link-arg=--keep-section=target_features");
    }
    let folder = Path::new(&env::var_os("CARGO_MANIFEST_DIR").expect("Cargo sets it")).join("../../examples");
    println!("cargo::rerun-if-changed={}", folder.display());
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_file() && path.extension().is_some_and(|extension| extension != "expected") {
            entries.push(format!("({:?}, include_str!({path:?}))", path.file_name().unwrap_or_default()));
        }
    }
    entries.sort();
    let list = Path::new(&env::var_os("OUT_DIR").expect("Cargo sets it")).join("examples.rs");
    fs::write(list, format!("&[{}]", entries.join(",")))
}
