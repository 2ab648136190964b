//! Turns the compiler's spans into places in the files of a request.

use terrace_driver::{Diagnostic, Graph, Listing, Severity, SourceMap, Span};
use terrace_web_protocol::{self as protocol, Place, Problem};

pub struct Places<'a> {
    pub sources: &'a SourceMap,
    pub files: &'a [protocol::File],
}

impl Places<'_> {
    fn index_of(&self, name: &str) -> Option<usize> {
        self.files.iter().position(|file| file.name == name.trim_start_matches("./"))
    }

    pub fn listing(&self, Listing { text, lines }: Listing) -> protocol::Listing {
        let origin = |span: &Span| {
            let file = self.sources.file(span.start)?;
            Some((self.index_of(&file.name)? as u32) << protocol::Listing::LINE_BITS | file.line(span.start))
        };
        protocol::Listing {
            text,
            origins: lines.iter().flat_map(|span| origin(span).unwrap_or(0).to_le_bytes()).collect(),
        }
    }

    pub fn graph(&self, Graph { function, blocks }: Graph) -> protocol::Graph {
        let blocks = blocks.into_iter().map(|block| protocol::Block {
            listing: self.listing(block.text),
            successors: block.successors.iter().map(|&index| index as u32).collect(),
        });
        protocol::Graph { function, blocks: blocks.collect() }
    }

    fn place(&self, span: Span) -> Option<Place> {
        let (file, start) = (self.sources.file(span.start)?, self.sources.place(span.start)?);
        let index = self.index_of(&file.name)?;
        // The compiler has dropped a byte-order mark that the editor still counts.
        let mark = usize::from(self.files[index].text.starts_with('\u{feff}'));
        let units = |position| (file.text[..file.offset(position)].encode_utf16().count() + mark) as u32;
        Some(Place {
            file: index as u32,
            line: start.line,
            column: start.column,
            from: units(span.start),
            to: units(span.end.max(span.start)),
        })
    }

    pub fn problem(&self, diagnostic: &Diagnostic) -> Problem {
        let notes = diagnostic.notes.iter().map(|(span, note)| match self.sources.file(span.start) {
            Some(_) => format!("{note} ({})", self.sources.file_and_line(*span)),
            None => note.clone(),
        });
        Problem {
            is_error: diagnostic.severity == Severity::Error,
            is_remark: diagnostic.severity == Severity::Remark,
            message: diagnostic.message.clone(),
            notes: notes.collect(),
            rendered: diagnostic.render(self.sources, false),
            place: self.place(diagnostic.span),
        }
    }
}
