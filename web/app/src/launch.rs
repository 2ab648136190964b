//! What a run is given, and what it tells: see `www/src/program.ts`.

use crate::glue::NamedBytes;
use crate::program::{File, Program};
use crate::project::Project;
use serde::{Deserialize, Serialize};
use terrace_web_protocol::{Place, Problem};

const PAGE_BYTES: u32 = 1 << 16;
/// Without a limit, a program could take 4 GiB, and the browser might end the whole tab.
const MEMORY_BYTES: u32 = 1 << 30;

#[derive(Serialize)]
pub struct Launch {
    #[serde(with = "serde_bytes")]
    executable: Vec<u8>,
    words: Vec<String>,
    input: Option<String>,
    files: Vec<NamedBytes>,
    heap_pages: u32,
}

#[derive(Deserialize)]
pub enum Event {
    Wrote {
        text: String,
        is_error: bool,
    },
    /// The program is reading, and there is nothing to read.
    Waits,
    /// The same, in a browser that cannot pause a program.
    CannotWait,
    Ended(Ending),
}

#[derive(Default, Deserialize)]
pub struct Ending {
    /// None if the program did not exit by itself; then there is a reason.
    pub status: Option<i32>,
    pub reason: String,
    pub milliseconds: f64,
    pub memory: f64,
    /// Those that it made or changed.
    pub files: Vec<NamedBytes>,
    pub kernels: Option<KernelCounts>,
}

#[derive(Deserialize)]
pub struct KernelCounts {
    threads: u32,
    on_cpu: u32,
    on_gpu: u32,
    /// Copies to and from the GPU.
    transfers: u32,
}

impl std::fmt::Display for KernelCounts {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let KernelCounts { threads, on_cpu, on_gpu, transfers } = *self;
        write!(out, "; kernels run: {on_cpu} on {threads} thread{}", if threads == 1 { "" } else { "s" })?;
        if on_gpu > 0 { write!(out, ", {on_gpu} on WebGPU with {transfers} copies to or from it") } else { Ok(()) }
    }
}

impl Ending {
    /// Whether it failed with most of its memory taken, which is then the likely cause.
    pub fn lacked_memory(&self) -> bool {
        self.status != Some(0) && self.memory > 0.9 * f64::from(MEMORY_BYTES)
    }
}

impl Launch {
    pub fn new(executable: Vec<u8>, project: &Project) -> Launch {
        let file = |file: &File| NamedBytes { name: file.name.to_string(), bytes: Some(file.bytes()) };
        Launch {
            executable: with_memory_limit(&executable).unwrap_or(executable),
            words: words(&project.arguments),
            input: Some(project.input.to_string()).filter(|input| !input.is_empty()),
            files: project.program.files.iter().map(file).collect(),
            heap_pages: MEMORY_BYTES / PAGE_BYTES,
        }
    }
}

/// Splits at spaces, except between quotes.
fn words(line: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    for character in line.chars() {
        match character {
            _ if quote == Some(character) => quote = None,
            '"' | '\'' if quote.is_none() => (quote, word) = (Some(character), word.or(Some(String::new()))),
            ' ' | '\t' if quote.is_none() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    words
}

/// Gives a module's one memory a maximum. See "Memory Section" in the WebAssembly specification.
fn with_memory_limit(module: &[u8]) -> Option<Vec<u8>> {
    const HEADER_BYTES: usize = 8;
    const MEMORY_SECTION: u8 = 5;
    const HAS_MAXIMUM: u8 = 1;
    let read = |bytes: &mut &[u8]| {
        let digits = bytes.split_off(..=bytes.iter().position(|byte| byte & 0x80 == 0)?)?;
        Some(digits.iter().rev().fold(0, |value, digit| value << 7 | u32::from(digit & 0x7f)))
    };
    let written = |pages: u32| [pages as u8 | 0x80, (pages >> 7) as u8 | 0x80, (pages >> 14) as u8];
    let mut rest = module.get(HEADER_BYTES..)?;
    loop {
        let (before, id) = (&module[..module.len() - rest.len()], *rest.split_off_first()?);
        let size = read(&mut rest)?;
        let body = rest.split_off(..size as usize)?;
        if id == MEMORY_SECTION {
            let minimum = read(&mut body.strip_prefix(&[1, 0])?)?;
            // A program whose static data is larger still gets a heap.
            let maximum = (minimum + MEMORY_BYTES / PAGE_BYTES).min(1 << 16);
            let body = [&[1, HAS_MAXIMUM][..], &written(minimum), &written(maximum)].concat();
            return Some([before, &[MEMORY_SECTION, body.len() as u8], &body, rest].concat());
        }
    }
}

/// The problem in a line of standard error such as `main.c:3: error: null pointer`.
pub fn run_time_error(line: &str, program: &Program) -> Option<Problem> {
    let (place, message) = line.split_once(": error: ")?;
    let (name, number) = place.rsplit_once(':')?;
    let (file, number) = (program.files.iter().position(|file| file.name == name)?, number.parse::<u32>().ok()?);
    let units = |text: &str| text.encode_utf16().count() as u32;
    let mut lines = program.files[file].text.split('\n');
    let start: u32 = lines.by_ref().take(number.checked_sub(1)? as usize).map(|line| units(line) + 1).sum();
    let text = lines.next()?;
    let indent = units(text) - units(text.trim_start());
    Some(Problem {
        is_error: true,
        is_remark: false,
        message: message.to_owned(),
        notes: vec!["This happened as the program ran.".to_owned()],
        rendered: line.to_owned(),
        place: Some(Place {
            file: file as u32,
            line: number,
            column: indent + 1,
            from: start + indent,
            to: start + units(text),
        }),
    })
}
