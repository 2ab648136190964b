//! The JSON form. Functions and instructions are read in two steps, so that each keeps its place in the text.

use crate::program::{Function, Instruction, Parameter, Program, Type};
use serde::Deserialize;
use serde_json::value::RawValue;
use terrace_ir::print::Listing;
use terrace_source::{Diagnostics, SourceFile, Span};

#[derive(Deserialize)]
struct RawProgram<'a> {
    #[serde(borrow)]
    functions: Vec<&'a RawValue>,
    imports: Option<Vec<&'a RawValue>>,
}

#[derive(Deserialize)]
struct RawFunction<'a> {
    name: String,
    #[serde(default)]
    args: Vec<Parameter>,
    #[serde(rename = "type")]
    ty: Option<Type>,
    #[serde(borrow)]
    instrs: Vec<&'a RawValue>,
}

pub fn parse(file: &SourceFile, diagnostics: &mut Diagnostics) -> Program {
    let Some(program) = read::<RawProgram>(file, &file.text, diagnostics) else { return Program::default() };
    if let Some(import) = program.imports.iter().flatten().next() {
        diagnostics.error(span_of(file, import.get()), "Bril's import extension is not supported");
    }
    let function = |raw: &RawValue| {
        let RawFunction { name, args, ty, instrs } = read(file, raw.get(), diagnostics)?;
        let instruction = |raw: &RawValue| {
            Some(Instruction { span: span_of(file, raw.get()), ..read(file, raw.get(), diagnostics)? })
        };
        let instrs = instrs.into_iter().filter_map(instruction).collect();
        Some(Function { name, args, ty, instrs, span: span_of(file, &raw.get()[..1]) })
    };
    Program { functions: program.functions.into_iter().filter_map(function).collect() }
}

/// `part` lies inside the file's text.
fn span_of(file: &SourceFile, part: &str) -> Span {
    let start = part.as_ptr().addr() - file.text.as_ptr().addr();
    file.span(start, start + part.len())
}

fn read<'a, T: Deserialize<'a>>(file: &SourceFile, part: &'a str, diagnostics: &mut Diagnostics) -> Option<T> {
    let report = |error: serde_json::Error| {
        let line: usize = part.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        let at = span_of(file, part).start + (line + error.column().saturating_sub(1)) as u32;
        let message = error.to_string();
        let message = message.rsplit_once(" at line ").map_or(message.as_str(), |(problem, _)| problem);
        diagnostics.error(Span::new(at, at + 1), format!("this is not Bril's JSON: {message}"));
    };
    serde_json::from_str(part).map_err(report).ok()
}

pub fn print(program: &Program) -> Listing {
    (serde_json::to_string_pretty(program).expect("a program has only strings for keys") + "\n").into()
}
