//! Trunk's last step: adds the compiler, the bundled TypeScript and the runtime's objects to the site, and seals it.

mod compiler;
mod parts;
mod release;
mod split;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

fn main() -> Outcome {
    let site = PathBuf::from(env::var_os("TRUNK_STAGING_DIR").ok_or("run this through 'trunk build'")?);
    compiler::build(&site)?;
    if !Path::new("node_modules").is_dir() {
        npm(&["ci"])?;
    }
    npm(&["run", "--silent", "bundle", "--", &format!("--outdir={}", site.display())])?;

    fs::create_dir_all(site.join("runtime"))?;
    for (cpu, [libc, language]) in terrace_runtime::ALL {
        fs::write(site.join(format!("runtime/libc-{cpu}.o")), libc)?;
        fs::write(site.join(format!("runtime/language-{cpu}.o")), language)?;
    }
    release::seal(&site)?;
    // The embed and the package come afterwards, since the page itself never fetches them.
    npm(&["exec", "--no", "--", "node", "www/package/build.mjs", &site.to_string_lossy()])
}

fn npm(arguments: &[&str]) -> Outcome {
    run(Command::new("npm").args(arguments))
}

fn run(command: &mut Command) -> Outcome {
    let status = command.status().map_err(|error| format!("cannot run {command:?}: {error}"))?;
    if status.success() { Ok(()) } else { Err(format!("{command:?} failed").into()) }
}
