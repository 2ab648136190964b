//! The driver behind wasm-bindgen. `www/src/compiler.worker.ts` loads it, and passes it requests.

mod mlir;
mod places;
mod tour;

use places::Places;
use std::cell::OnceCell;
use std::ops::ControlFlow;
use terrace_driver::{
    Cpu, Files, Goal, Host, Input, Kernels, Language, Level, Listing, Options, Product, Sight, Span, Stage, Target,
};
use terrace_web_protocol::{self as protocol, Request, Response};
use tour::Tour;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = performance)]
    fn now() -> f64;

    /// The files that the worker has been given.
    pub type Assets;

    /// Throws for a file that it lacks. The request is then repeated in a new worker that has it.
    #[wasm_bindgen(method)]
    fn read(this: &Assets, name: &str) -> Vec<u8>;
}

#[wasm_bindgen(start)]
fn start() {
    console_error_panic_hook::set_once();
}

#[wasm_bindgen]
pub fn compile(request: JsValue, assets: &Assets) -> Result<JsValue, JsError> {
    let start = now();
    let response = respond(&serde_wasm_bindgen::from_value(request)?, &|name| assets.read(name), now);
    let response = response.ok_or_else(|| JsError::new("unknown language, target or stage"))?;
    Ok(serde_wasm_bindgen::to_value(&Response { milliseconds: now() - start, ..response })?)
}

struct Page<'a> {
    files: &'a [protocol::File],
    read_asset: &'a dyn Fn(&str) -> Vec<u8>,
    runtime: OnceCell<[Vec<u8>; 2]>,
    tour: Tour,
}

impl Files for Page<'_> {
    fn read(&self, path: &str) -> Option<String> {
        self.files.iter().find(|file| file.name == path.trim_start_matches("./")).map(|file| file.text.clone())
    }
}

impl Host for Page<'_> {
    fn runtime(&self, cpu: Cpu) -> [&[u8]; 2] {
        let read = |layer| (self.read_asset)(&format!("runtime/{layer}-{}.o", cpu.name()));
        self.runtime.get_or_init(|| ["libc", "language"].map(read)).each_ref().map(Vec::as_slice)
    }

    fn see(&self, sight: Sight, text: &dyn Fn() -> Option<Listing>) -> ControlFlow<()> {
        self.tour.see(sight, text)
    }
}

/// None if the request names an unknown language, target or stage.
pub fn respond(request: &Request, read_asset: &dyn Fn(&str) -> Vec<u8>, clock: fn() -> f64) -> Option<Response> {
    use protocol::Goal as Asked;
    let level = if request.optimize { Level::O2 } else { Level::O0 };
    let kernels = request.kernels.as_deref().map_or(Some(Kernels::Serial), Kernels::from_name)?;
    let options = Options {
        level,
        parallel: kernels != Kernels::Serial,
        hosted: !matches!(request.goal, Asked::Executable | Asked::Layout),
        webgpu: kernels == Kernels::WebGpu,
        checks: request.checks,
        remarks: request.goal == Asked::Check,
        runtime_asm: matches!(request.goal, Asked::WholeStage(_)),
        pipeline: request.pipeline.clone(),
        entry: request.entry.as_ref().map(|entry| entry.name.clone()),
        entry_arguments: request.entry.as_ref().map_or(Vec::new(), |entry| entry.arguments.clone()),
        folders: request.folders.clone(),
        ..Options::new(Target::from_name(&request.target)?)
    };
    let sources = request.files.iter().filter_map(|file| Some((file, file.language.as_ref()?)));
    let input = |(file, language): (&protocol::File, &String)| {
        Some(Input { name: file.name.clone(), text: file.text.clone(), language: Language::from_name(language)? })
    };
    let inputs = sources.map(input).collect::<Option<Vec<Input>>>()?;
    let goal = match &request.goal {
        Asked::Check => Goal::Check,
        Asked::Stage(name) | Asked::WholeStage(name) => Goal::Stage(Stage::from_name(name)?),
        Asked::Overview | Asked::OverviewTo(_) | Asked::Passes(_) => Goal::Tour,
        Asked::Graphs => Goal::Graphs,
        Asked::Executable | Asked::Hosted | Asked::Layout => Goal::Executable,
        Asked::Object => Goal::Object,
        Asked::Outline => {
            return Some(Response { outline: Some(mlir::outline(&inputs)), ..Response::default() });
        }
        Asked::Help => {
            let help =
                terrace_driver::op_help(&inputs).into_iter().map(|(name, help)| (name.into(), help.into())).collect();
            return Some(Response { help, ..Response::default() });
        }
    };
    let page =
        Page { files: &request.files, read_asset, runtime: OnceCell::new(), tour: Tour::new(&request.goal, clock) };
    let compilation = match &inputs[..] {
        [only] if only.language == Language::Mlir => mlir::compile(only, &options, goal, &page),
        _ => terrace_driver::compile(&inputs, &options, goal, &page),
    };
    let places = Places { sources: &compilation.sources, files: &request.files };
    let mut response = page.tour.finish(&places);
    response.problems = compilation.diagnostics.iter().map(|diagnostic| places.problem(diagnostic)).collect();
    match (compilation.product, &request.goal) {
        (Some(Product::Text(listing)), Asked::Stage(_))
            if goal == Goal::Stage(Stage::Wat) && !inputs.iter().any(Input::is_lifted) =>
        {
            response.listing = Some(places.listing(without_runtime(&listing)))
        }
        (Some(Product::Text(listing)), _) => response.listing = Some(places.listing(listing)),
        (Some(Product::Bytes(bytes)), Asked::Layout) => response.layout = layout(&bytes),
        (Some(Product::Bytes(bytes)), _) => response.bytes = Some(bytes),
        (Some(Product::Graphs(graphs)), _) => {
            response.graphs = graphs.into_iter().map(|graph| places.graph(graph)).collect()
        }
        (Some(Product::Nothing) | None, _) => {}
    }
    Some(response)
}

/// The functions of a `wat` listing that come from a source file.
fn without_runtime(wat: &Listing) -> Listing {
    let lines: Vec<(&str, Span)> =
        wat.text.lines().zip(wat.lines.iter().copied().chain(std::iter::repeat(Span::NONE))).collect();
    let fields = lines.chunk_by(|_, (next, _)| !next.starts_with("  (") && *next != ")");
    let mut listing = Listing::default();
    listing.push_line(Span::NONE, "(module");
    for (line, span) in fields.filter(|field| field.iter().any(|line| line.1 != Span::NONE)).flatten() {
        listing.push_line(*span, line);
    }
    listing.push_line(Span::NONE, "  ;; The runtime's functions, and all types, imports and data, are left out.");
    listing.push_line(Span::NONE, ")");
    listing
}

#[inline(never)]
fn layout(executable: &[u8]) -> Option<protocol::Layout> {
    let layout = terrace_driver::layout(executable)?;
    let part = |part: terrace_driver::Part| protocol::Part {
        name: format!("{:#}", rustc_demangle::demangle(&part.name)),
        start: part.start,
        size: part.size,
    };
    let [segments, sections, functions] =
        [layout.segments, layout.sections, layout.functions].map(|parts| parts.into_iter().map(part).collect());
    Some(protocol::Layout { file_size: executable.len() as u32, segments, sections, functions })
}

#[cfg(test)]
mod tests;
