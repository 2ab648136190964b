//! WebAssembly's text format.

use crate::{Binary, Lifted, fail};
use terrace_source::{Diagnostic, SourceFile, Span};
use wast::Wat;
use wast::core::{FuncKind, Module, ModuleField, ModuleKind};
use wast::parser::{ParseBuffer, parse};

pub fn assemble(file: &SourceFile) -> Lifted<Binary> {
    let word = |span: wast::token::Span| {
        let rest = file.text.get(span.offset()..).unwrap_or_default();
        let length = rest.find(|next: char| next.is_whitespace() || "()".contains(next)).unwrap_or(rest.len());
        file.span(span.offset(), span.offset() + length)
    };
    let report = |error: wast::Error| Diagnostic::error(word(error.span()), error.message());
    let mut buffer = ParseBuffer::new(&file.text).map_err(report)?;
    let mut wat: Wat = parse(buffer.track_instr_spans(true)).map_err(report)?;
    let bytes = wat.encode().map_err(report)?;
    let Wat::Module(Module { kind: ModuleKind::Text(fields), .. }) = &wat else {
        return Ok(Binary { bytes, spans: Vec::new() });
    };
    let spans = fields.iter().filter_map(|field| {
        let ModuleField::Func(function) = field else { return None };
        let FuncKind::Inline { expression, .. } = &function.kind else { return None };
        Some([&function.span].into_iter().chain(expression.instr_spans.iter().flatten()).map(|&at| word(at)).collect())
    });
    Ok(Binary { bytes, spans: spans.collect() })
}

pub fn print(binary: &Binary) -> Lifted<String> {
    wasmprinter::print_bytes(&binary.bytes).or_else(|error| fail(Span::NONE, format!("invalid WebAssembly: {error}")))
}
