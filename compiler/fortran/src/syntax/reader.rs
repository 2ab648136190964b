//! Turns lines into statements: no comments, continuations, labels or `INCLUDE` lines, and lower case outside
//! quotes. Fixed form loses its blanks. A Hollerith constant becomes quoted text, after a `#` outside `FORMAT`.

use super::preprocess::Preprocessor;
use std::borrow::Cow;
use terrace_source::{Diagnostic, Diagnostics, Files, SourceFile, SourceMap, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Free,
    Fixed,
}

/// How to read a file.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub form: Form,
    /// Where `INCLUDE` and `#include` look, after the folder of the file that holds them.
    pub include_dirs: &'a [String],
    /// Macros, each `NAME` or `NAME=VALUE`, for a file that is preprocessed.
    pub defines: &'a [String],
}

/// Whether a file goes through the preprocessor: its extension starts with a capital, as in `.F90`.
fn is_preprocessed(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, extension)| extension.starts_with('F'))
}

/// One statement's range in [`Statements::text`].
#[derive(Clone, Copy)]
pub struct Line {
    pub label: Option<u32>,
    pub start: usize,
    pub end: usize,
}

#[derive(Default)]
pub struct Statements {
    pub text: Vec<u8>,
    /// The source position of each byte of `text`.
    pub positions: Vec<u32>,
    pub lines: Vec<Line>,
}

const FIXED_COLUMNS: usize = 72;
const MAX_INCLUDE_DEPTH: usize = 16;
const MAX_INCLUDES: usize = 10_000;

/// What the next character continues.
#[derive(Clone, Copy, PartialEq)]
enum Within {
    Code,
    Quotes(u8),
    Hollerith { remaining: usize },
}

struct Reader<'a> {
    out: Statements,
    form: Form,
    within: Within,
    start: usize,
    label: Option<u32>,
    includes: usize,
    /// Whether the last line of free form ended in `&`. A statement may run on into and out of an `#include`.
    continued: bool,
    /// A line that macros have lengthened has no positions past this one.
    line_end: u32,
    preprocessor: Option<Preprocessor>,
    sources: &'a mut SourceMap,
    files: &'a dyn Files,
    include_dirs: &'a [String],
    diagnostics: &'a mut Diagnostics,
}

pub fn read(
    file: &SourceFile,
    options: Options,
    sources: &mut SourceMap,
    files: &dyn Files,
    diagnostics: &mut Diagnostics,
) -> Statements {
    let Options { form, include_dirs, defines } = options;
    let (out, within, preprocessor) =
        (Statements::default(), Within::Code, is_preprocessed(&file.name).then(|| Preprocessor::new(defines)));
    let (start, label, includes, continued, line_end) = Default::default();
    let mut reader = Reader {
        out,
        form,
        within,
        start,
        label,
        includes,
        continued,
        line_end,
        preprocessor,
        sources,
        files,
        include_dirs,
        diagnostics,
    };
    reader.out.text.reserve(file.text.len());
    reader.out.positions.reserve(file.text.len());
    reader.file(file, 0);
    reader.finish_statement();
    if reader.preprocessor.is_some_and(|preprocessor| preprocessor.has_open_condition()) {
        reader.diagnostics.error(file.span(file.text.len(), file.text.len()), "an #if has no #endif");
    }
    reader.out
}

impl Reader<'_> {
    fn file(&mut self, file: &SourceFile, depth: usize) {
        let (mut position, mut directive) = (file.base, String::new());
        for (number, line) in (1..).zip(file.text.split('\n')) {
            let span = Span::new(position, position + line.len() as u32);
            (position, self.line_end) = (span.end + 1, span.end);
            let mut line = Cow::Borrowed(line);
            if let Some(preprocessor) = &mut self.preprocessor {
                if line.starts_with('#') || !directive.is_empty() {
                    directive.push_str(line.trim_suffix('\\'));
                    match (!line.ends_with('\\')).then(|| preprocessor.directive(&std::mem::take(&mut directive)[1..]))
                    {
                        Some(Ok(Some(name))) => self.include(file, &name, span, depth),
                        Some(Err(message)) => self.diagnostics.error(span, message),
                        _ => {}
                    }
                    continue;
                }
                preprocessor.set_place(&file.name, number);
                let expanded =
                    if preprocessor.is_skipping() { Ok(String::new()) } else { preprocessor.expand(&line, false) };
                line = expanded.inspect_err(|message| self.diagnostics.error(span, message)).unwrap_or_default().into();
            }
            if line.starts_with('#') {
                let warning = Diagnostic::warning(span, "this preprocessor line is ignored");
                self.diagnostics.push(warning.help("only files named .F90 or .F are preprocessed"));
            } else if let Some(name) = included_name(&line).filter(|_| !self.continued) {
                self.finish_statement();
                self.include(file, name, span, depth);
            } else if self.form == Form::Free {
                self.continued = self.free_line(line.as_bytes(), span.start, self.continued);
            } else {
                self.fixed_line(line.as_bytes(), span.start);
            }
        }
    }

    fn include(&mut self, from: &SourceFile, name: &str, span: Span, depth: usize) {
        self.includes += 1;
        if depth == MAX_INCLUDE_DEPTH || self.includes > MAX_INCLUDES {
            return self
                .diagnostics
                .error(span, format!("too many nested INCLUDE lines: does '{name}' include itself?"));
        }
        let beside = from.name.rsplit_once('/').map(|(folder, _)| folder);
        let folders = beside.into_iter().chain(self.include_dirs.iter().map(String::as_str));
        let mut paths = folders.map(|folder| format!("{folder}/{name}")).chain([name.to_owned()]);
        match paths.find_map(|path| Some((self.files.read(&path)?, path))) {
            Some((text, path)) if let Err(excess) = self.sources.check_room(&path, text.len(), span) => {
                self.includes = MAX_INCLUDES;
                self.diagnostics.push(excess)
            }
            Some((text, path)) => {
                let file = self.sources.add(&path, &text);
                self.file(&file, depth + 1);
            }
            None => self.diagnostics.error(span, format!("cannot find the included file '{name}'")),
        }
    }

    /// Returns whether the statement continues on the next line.
    fn free_line(&mut self, line: &[u8], position: u32, continued: bool) -> bool {
        let mut at = line.len() - line.trim_ascii_start().len();
        match line.get(at) {
            None | Some(b'!') => return continued,
            Some(b'&') if continued => at += 1,
            _ if continued && self.within == Within::Code => self.character(b' ', position),
            _ => {}
        }
        while let Some(&byte) = line.get(at) {
            let in_code = self.within == Within::Code;
            if in_code && is_plain(byte) {
                at += self.plain_run(&line[at..], position + at as u32);
                continue;
            } else if byte == b'&' {
                let next = line[at + 1..].trim_ascii_start().first();
                if next.is_none() || (in_code && next == Some(&b'!')) {
                    return true;
                }
            } else if byte == b'!' && in_code {
                break;
            } else if in_code && line[at..].starts_with(NO_BREAK_SPACE) {
                self.character(b' ', position + at as u32);
                at += NO_BREAK_SPACE.len();
                continue;
            }
            self.character(byte, position + at as u32);
            at += 1;
        }
        self.finish_statement();
        false
    }

    fn fixed_line(&mut self, line: &[u8], position: u32) {
        let tab = line.iter().take(6).position(|&byte| byte == b'\t');
        let (label, continues, body) = match tab {
            Some(tab) if matches!(line.get(tab + 1), Some(b'1'..=b'9')) => (&line[..tab], true, tab + 2),
            Some(tab) => (&line[..tab], false, tab + 1),
            None => (&line[..line.len().min(5)], !matches!(line.get(5), None | Some(b' ' | b'0')), 6),
        };
        let end = body + FIXED_COLUMNS - 6;
        let line = &line[..line.len().min(end)];
        let first = line.iter().position(|byte| !byte.is_ascii_whitespace());
        let Some(first) = first else { return };
        if matches!(line[0], b'c' | b'C' | b'*' | b'd' | b'D') || (line[first] == b'!' && first != 5) {
            return;
        }
        if let Some(bad) = label.iter().position(|byte| !byte.is_ascii_digit() && *byte != b' ') {
            let span = Span::new(position + bad as u32, position + bad as u32 + 1);
            let error = Diagnostic::error(span, "in fixed form, columns 1 to 5 hold only a statement label");
            return self.diagnostics.push(error.help("start statements in column 7, or use free form (.f90)"));
        }
        if !continues {
            self.finish_statement();
            let digits = label.iter().filter(|byte| byte.is_ascii_digit());
            self.label = digits.fold(None, |label, digit| Some(label.unwrap_or(0) * 10 + u32::from(digit - b'0')));
        }
        for (at, &byte) in line.iter().enumerate().skip(body) {
            if byte == b'!' && self.within == Within::Code {
                return;
            }
            self.character(byte, position + at as u32);
        }
        // Text that runs on to the next line includes the blanks up to the last column.
        for _ in line.len().max(body)..end {
            if self.within == Within::Code {
                break;
            }
            self.character(b' ', position + line.len() as u32);
        }
    }

    /// Copies the code at the start of `text` that needs only to be put in lower case, and gives its length.
    fn plain_run(&mut self, text: &[u8], position: u32) -> usize {
        // Once it is too long for a label, a statement keeps each single blank.
        let keeps_blanks = self.current().len() > 5;
        let goes_on = |at: usize| is_plain(text[at]) || (keeps_blanks && text[at] == b' ' && text[at - 1] != b' ');
        let (length, last) = ((1..text.len()).find(|&at| !goes_on(at)).unwrap_or(text.len()), self.line_end);
        self.out.text.extend(text[..length].iter().map(u8::to_ascii_lowercase));
        self.out.positions.extend((position..position + length as u32).map(|position| position.min(last)));
        length
    }

    fn character(&mut self, byte: u8, position: u32) {
        match (self.within, byte) {
            (Within::Quotes(quote), _) => {
                self.push(byte, position);
                if byte == quote {
                    self.within = Within::Code;
                }
            }
            (Within::Hollerith { remaining }, _) => {
                self.push(byte, position);
                if byte == b'\'' {
                    self.push(byte, position);
                }
                self.within = Within::Hollerith { remaining: remaining - 1 };
                if remaining == 1 {
                    self.push(b'\'', position);
                    self.within = Within::Code;
                }
            }
            (Within::Code, b' ' | b'\t' | b'\x0c') => {
                if self.form == Form::Free && !self.take_label() && !matches!(self.current().last(), None | Some(b' '))
                {
                    self.push(b' ', position);
                }
            }
            (Within::Code, b';') => self.finish_statement(),
            (Within::Code, b'\'' | b'"') => {
                self.within = Within::Quotes(byte);
                self.push(byte, position);
            }
            (Within::Code, b'h' | b'H') if self.start_hollerith(position) => {}
            (Within::Code, _) => self.push(byte.to_ascii_lowercase(), position),
        }
    }

    fn current(&self) -> &[u8] {
        &self.out.text[self.start..]
    }

    fn push(&mut self, byte: u8, position: u32) {
        self.out.text.push(byte);
        self.out.positions.push(position.min(self.line_end));
    }

    fn truncate(&mut self, length: usize) {
        self.out.text.truncate(length);
        self.out.positions.truncate(length);
    }

    /// In free form, digits that start a statement and end at a blank are its label.
    fn take_label(&mut self) -> bool {
        let text = self.current();
        if self.label.is_some() || !(1..=5).contains(&text.len()) || !text.iter().all(u8::is_ascii_digit) {
            return false;
        }
        self.label = Some(number(text) as u32);
        self.truncate(self.start);
        true
    }

    /// At an `H`: if a count stands before it where a constant may start, replaces the count by an opening quote.
    fn start_hollerith(&mut self, position: u32) -> bool {
        let text = self.current();
        let digits = text.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        if !(1..=4).contains(&digits) {
            return false;
        }
        let (before, count) = text.split_at(text.len() - digits);
        let in_format = self.label.is_some() && (text.starts_with(b"format(") || text.starts_with(b"format ("));
        let may_start = match before.trim_ascii_end().last() {
            Some(b'(' | b')' | b'[' | b',' | b'/' | b'=') => true,
            Some(b'.') => {
                self.form == Form::Fixed && before.len() > 1 && before[before.len() - 2].is_ascii_alphabetic()
            }
            Some(b'*') => text.starts_with(b"data"),
            _ => in_format,
        };
        let remaining = number(count);
        if !may_start || remaining == 0 {
            return false;
        }
        self.truncate(self.out.text.len() - digits);
        self.push(if in_format { b' ' } else { b'#' }, position);
        self.push(b'\'', position);
        self.within = Within::Hollerith { remaining };
        true
    }

    fn finish_statement(&mut self) {
        if self.within == Within::Code && self.current().last() == Some(&b' ') {
            self.truncate(self.out.text.len() - 1);
        }
        let (start, end) = (self.start, self.out.text.len());
        if start < end {
            self.out.lines.push(Line { label: self.label, start, end });
        }
        (self.start, self.label, self.within) = (end, None, Within::Code);
    }
}

/// Web pages indent code with it.
const NO_BREAK_SPACE: &[u8] = "\u{a0}".as_bytes();

/// Whether a byte of code starts nothing that the reader must follow.
fn is_plain(byte: u8) -> bool {
    !matches!(byte, 0..=b'"' | b'&' | b'\'' | b';' | b'h' | b'H' | 0x7f..)
}

fn number(digits: &[u8]) -> usize {
    digits.iter().fold(0, |number, digit| number * 10 + usize::from(digit - b'0'))
}

/// The file named by an `INCLUDE 'name'` line.
fn included_name(line: &str) -> Option<&str> {
    let (keyword, rest) = line.trim_start().split_at_checked("include".len())?;
    if !keyword.eq_ignore_ascii_case("include") {
        return None;
    }
    let rest = rest.trim_start();
    let quote = rest.chars().next().filter(|quote| matches!(quote, '\'' | '"'))?;
    Some(rest[1..].split_once(quote)?.0)
}
