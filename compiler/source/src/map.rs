//! All files of one compilation share one range of `u32` positions, so a span needs no file id.

use crate::Diagnostic;
use std::sync::{Arc, OnceLock};

/// A half-open range of positions in a [`SourceMap`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// No place in any file: position 0 is never given out.
    pub const NONE: Span = Span { start: 0, end: 0 };

    pub fn new(start: u32, end: u32) -> Span {
        Span { start, end }
    }

    /// From the start of `self` to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end.max(self.end) }
    }
}

/// Where included files come from: the disk on the command line, memory in the page.
pub trait Files {
    fn read(&self, path: &str) -> Option<String>;
}

pub struct NoFiles;

impl Files for NoFiles {
    fn read(&self, _path: &str) -> Option<String> {
        None
    }
}

/// A file's text with no byte-order mark, and with `\n` as its only line ending.
#[derive(Debug)]
pub struct SourceFile {
    pub name: String,
    pub text: String,
    /// The position of the first byte.
    pub base: u32,
    line_starts: OnceLock<Vec<u32>>,
}

impl SourceFile {
    /// The span of the bytes `start..end` of `text`.
    pub fn span(&self, start: usize, end: usize) -> Span {
        Span::new(self.base + start as u32, self.base + end as u32)
    }

    /// The byte offset of a position, moved inside the text and onto a character boundary.
    pub fn offset(&self, position: u32) -> usize {
        self.text.floor_char_boundary(position.saturating_sub(self.base) as usize)
    }

    /// The line of a position, counted from 1.
    pub fn line(&self, position: u32) -> u32 {
        self.line_starts().partition_point(|&start| start <= position.saturating_sub(self.base)) as u32
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            std::iter::once(0).chain(self.text.match_indices('\n').map(|(at, _)| at as u32 + 1)).collect()
        })
    }
}

/// A position as people count it: line and character, both from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place<'a> {
    pub file: &'a str,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    files: Vec<Arc<SourceFile>>,
}

impl SourceMap {
    /// The most text in one compilation. A host need read only one byte more than this of any file.
    pub const MAX_BYTES: usize = 64 << 20;

    /// Refuses, at `span`, a file that would bring the text past the limit.
    pub fn check_room(&self, name: &str, bytes: usize, span: Span) -> Result<(), Diagnostic> {
        if self.files.last().map_or(0, |last| last.base as usize + last.text.len()) + bytes <= Self::MAX_BYTES {
            return Ok(());
        }
        Err(Diagnostic::error(span, format!("with {name}, there is more than {} MiB of source", Self::MAX_BYTES >> 20)))
    }

    pub fn add(&mut self, name: &str, text: &str) -> Arc<SourceFile> {
        let text = text.trim_prefix('\u{feff}');
        let text = if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.to_owned() };
        // The gap leaves room for a span at the end of a file.
        let base = self.files.last().map_or(1, |last| last.base + last.text.len() as u32 + 2);
        let file = Arc::new(SourceFile { name: name.to_owned(), text, base, line_starts: OnceLock::new() });
        self.files.push(file.clone());
        file
    }

    pub fn file(&self, position: u32) -> Option<&Arc<SourceFile>> {
        self.files[..self.files.partition_point(|file| file.base <= position)].last()
    }

    pub fn place(&self, position: u32) -> Option<Place<'_>> {
        let file = self.file(position)?;
        let line = file.line(position);
        let before = &file.text[file.line_starts()[line as usize - 1] as usize..file.offset(position)];
        Some(Place { file: &file.name, line, column: before.chars().count() as u32 + 1 })
    }

    /// `file:line`, as run-time errors name a place.
    pub fn file_and_line(&self, span: Span) -> String {
        match self.file(span.start) {
            Some(file) => format!("{}:{}", file.name, file.line(span.start)),
            None => "<unknown>".to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_ignore_marks_and_line_endings() {
        let mut map = SourceMap::default();
        map.add("first", "x");
        let file = map.add("second", "\u{feff}a\r\né b");
        assert_eq!(file.text, "a\né b");
        assert_eq!(map.place(file.span(5, 6).start), Some(Place { file: "second", line: 2, column: 3 }));
        assert_eq!(map.place(Span::NONE.start), None);
    }
}
