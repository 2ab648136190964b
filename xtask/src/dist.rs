//! A release archive: the command line, the C API and the site.

use crate::tools::{Outcome, command, output, run};
use std::env::consts::{ARCH, DLL_SUFFIX, OS};
use std::fs;

pub fn pack() -> Outcome {
    run(command("cargo")?.args(["build", "--release", "--package", "terrace-cli", "--package", "terrace-capi"]))?;
    run(&mut crate::web::builder()?)?;
    let name = format!("terrace-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let root = format!("target/{name}");
    if fs::exists(&root)? {
        fs::remove_dir_all(&root)?;
    }
    let shared_library = format!("target/release/libterrace{DLL_SUFFIX}");
    let contents: [(&str, &[&str]); 4] = [
        ("bin", &["target/release/terrace"]),
        ("lib", &["target/release/libterrace.a", &shared_library]),
        ("site", &["dist/."]),
        (".", &["README.md", "LICENSE-MIT", "LICENSE-APACHE", "docs", "examples"]),
    ];
    for (folder, sources) in contents {
        fs::create_dir_all(format!("{root}/{folder}"))?;
        run(command("cp")?.arg("-R").args(sources).arg(format!("{root}/{folder}")))?;
    }
    fs::remove_file(format!("{root}/site/.trunk-lock"))?;
    fs::create_dir(format!("{root}/include"))?;
    fs::write(format!("{root}/include/terrace.h"), output(&mut command("target/release/terrace-header")?)?)?;
    run(command("tar")?.args(["-czf", &format!("{root}.tar.gz"), "-C", "target", &name]))?;
    println!("{root}.tar.gz");
    Ok(())
}
