//! Trunk's last step: adds the bundled TypeScript and the runtime's objects to the site, and seals it.

mod release;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let site = PathBuf::from(env::var_os("TRUNK_STAGING_DIR").ok_or("run this through 'trunk build'")?);
    if !Path::new("node_modules").is_dir() {
        npm(&["ci"])?;
    }
    npm(&["run", "--silent", "bundle", "--", &format!("--outdir={}", site.display())])?;

    fs::create_dir_all(site.join("runtime"))?;
    let cpus = [
        ("wasm32", terrace_runtime::WASM32),
        ("x86_64", terrace_runtime::X86_64),
        ("aarch64", terrace_runtime::AARCH64),
    ];
    for (cpu, [libc, language]) in cpus {
        fs::write(site.join(format!("runtime/libc-{cpu}.o")), libc)?;
        fs::write(site.join(format!("runtime/language-{cpu}.o")), language)?;
    }
    release::seal(&site)?;
    // The embed and the package come afterwards, since the page itself never fetches them.
    npm(&["exec", "--no", "--", "node", "www/package/build.mjs", &site.to_string_lossy()])
}

fn npm(arguments: &[&str]) -> Result<(), Box<dyn Error>> {
    let status = Command::new("npm").args(arguments).status().map_err(|error| format!("cannot run npm: {error}"))?;
    if status.success() { Ok(()) } else { Err(format!("npm {} failed", arguments.join(" ")).into()) }
}
