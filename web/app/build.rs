//! Lists the programs in `examples/`, so that a new file there joins the page's gallery.

use std::path::Path;
use std::{env, fs};

fn main() -> std::io::Result<()> {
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
