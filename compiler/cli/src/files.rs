//! Reading the command's inputs, and writing its output.

use crate::Failure;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use terrace_driver::{Input, Language, SourceMap};

/// Stops once there is more than the compiler takes, since a device may have no end.
pub fn read_source(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(SourceMap::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn read_input(path: &Path, language: Option<Language>) -> Result<Input, Failure> {
    let name = path.to_string_lossy().into_owned();
    let bytes = if name == "-" { read_source(io::stdin()) } else { File::open(path).and_then(read_source) };
    let bytes = bytes.map_err(|error| format!("cannot read {name}: {error}"))?;
    let language = language
        .or(Language::of_file(&name))
        .ok_or_else(|| format!("cannot tell the language of {name} from its extension: name it with -x"))?;
    let text = match language {
        Language::Wasm => bytes.into_iter().map(char::from).collect(),
        _ => String::from_utf8_lossy_owned(bytes),
    };
    Ok(Input { name, text, language })
}

pub fn protect(inputs: &[PathBuf], output: &Path) -> Result<(), Failure> {
    let is_output = |input: &PathBuf| {
        input.canonicalize().is_ok_and(|input| output.canonicalize().is_ok_and(|output| output == input))
    };
    if inputs.iter().any(is_output) {
        return Err(format!("{} is an input, and will not be overwritten", output.display()).into());
    }
    Ok(())
}

/// Replaces a file by renaming, so that a failure leaves it whole, and macOS does not kill it as changed.
#[cfg_attr(not(unix), expect(unused_mut, unused_variables, reason = "only Unix has modes"))]
pub fn write_file(path: &Path, bytes: &[u8], executable: bool) -> Result<(), Failure> {
    let write = || {
        // Renaming over a device, such as /dev/null, would destroy it.
        if path.metadata().is_ok_and(|existing| !existing.is_file()) {
            return std::fs::write(path, bytes);
        }
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(if executable { 0o777 } else { 0o666 }));
        let mut file = builder
            .tempfile_in(path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new(".")))?;
        file.write_all(bytes)?;
        file.persist(path).map(drop).map_err(|error| error.error)
    };
    write().map_err(|error| format!("cannot write {}: {error}", path.display()).into())
}

pub fn print_bytes(bytes: &[u8]) -> Result<(), Failure> {
    match io::stdout().write_all(bytes) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(format!("cannot write the output: {error}").into()),
        _ => Ok(()),
    }
}
