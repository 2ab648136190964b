//! The driver behind wasm-bindgen. `www/src/compiler.worker.ts` loads one build of it, and passes it requests.

use terrace_driver::{
    Cpu, Diagnostic, Files, Goal, Host, Input, Language, Level, Options, Product, Severity, SourceMap, Stage, Target,
};
use terrace_web_protocol::{self as protocol, Place, Problem, Request, Response};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = performance)]
    fn now() -> f64;
}

pub fn start() {
    console_error_panic_hook::set_once();
}

/// `libc` and `language` are the runtime's objects for the target; a request that links nothing may leave them empty.
#[wasm_bindgen]
pub fn compile(request: JsValue, libc: &[u8], language: &[u8]) -> Result<JsValue, JsError> {
    let start = now();
    let response = respond(serde_wasm_bindgen::from_value(request)?, &Page([libc, language]));
    let response = response.ok_or_else(|| JsError::new("unknown language, target or stage"))?;
    Ok(serde_wasm_bindgen::to_value(&Response { milliseconds: now() - start, ..response })?)
}

struct Page<'a>([&'a [u8]; 2]);

impl Files for Page<'_> {
    fn read(&self, _path: &str) -> Option<String> {
        None
    }
}

impl Host for Page<'_> {
    fn runtime(&self, _cpu: Cpu) -> [&[u8]; 2] {
        self.0
    }
}

fn respond(request: Request, host: &Page) -> Option<Response> {
    let level = if request.optimize { Level::O2 } else { Level::O0 };
    let options = Options { level, ..Options::new(Target::from_name(&request.target)?) };
    let goal = match request.goal {
        protocol::Goal::Check => Goal::Check,
        protocol::Goal::Stage(name) => Goal::Stage(Stage::from_name(&name)?),
        protocol::Goal::Executable => Goal::Executable,
    };
    let inputs =
        [Input { name: request.file_name, text: request.text, language: Language::from_name(&request.language)? }];
    let compilation = terrace_driver::compile(&inputs, &options, goal, host);
    let problems =
        compilation.diagnostics.iter().map(|found| problem(found, &compilation.sources, &inputs[0])).collect();
    let (text, bytes) = match compilation.product {
        Some(Product::Text(listing)) => (Some(listing.text), None),
        Some(Product::Bytes(bytes)) => (None, Some(bytes)),
        Some(Product::Nothing) | None => (None, None),
    };
    Some(Response { problems, text, bytes, milliseconds: 0.0 })
}

fn problem(diagnostic: &Diagnostic, sources: &SourceMap, input: &Input) -> Problem {
    let span = diagnostic.span;
    let file = sources.file(span.start).filter(|file| file.name == input.name);
    let place = file.zip(sources.place(span.start)).map(|(file, start)| {
        // The compiler has dropped a byte-order mark that the editor still counts.
        let mark = usize::from(input.text.starts_with('\u{feff}'));
        let units = |position| (file.text[..file.offset(position)].encode_utf16().count() + mark) as u32;
        Place { line: start.line, column: start.column, from: units(span.start), to: units(span.end.max(span.start)) }
    });
    let notes = diagnostic.notes.iter().map(|(span, note)| match sources.file(span.start) {
        Some(_) => format!("{note} ({})", sources.file_and_line(*span)),
        None => note.clone(),
    });
    Problem {
        is_error: diagnostic.severity == Severity::Error,
        message: diagnostic.message.clone(),
        notes: notes.collect(),
        rendered: diagnostic.render(sources, false),
        place,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_count_as_the_editor_does() {
        let (file_name, language, target) = ("main.c".into(), "c".into(), "wasm32-wasi".into());
        let text = "\u{feff}// é😀\nint x = y;".into();
        let request = Request { file_name, text, language, target, optimize: false, goal: protocol::Goal::Check };
        let response = respond(request, &Page([&[], &[]])).unwrap();
        assert_eq!(response.problems[0].place, Some(Place { line: 2, column: 9, from: 16, to: 17 }));
    }
}
