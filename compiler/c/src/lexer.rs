//! Splits a file into preprocessing tokens: translation phases 2 and 3.

use crate::names::{Name, Names};
use crate::token::{Kind, Token};
use std::borrow::Cow;
use std::sync::Arc;
use terrace_source::{SourceFile, Span};

pub struct Lexer {
    pub file: Arc<SourceFile>,
    at: usize,
    starts_line: bool,
    has_splices: bool,
    /// The start of a comment that runs to the end of the file.
    pub open_comment: Option<Span>,
}

impl Lexer {
    pub fn new(file: Arc<SourceFile>) -> Lexer {
        let has_splices = file.text.match_indices('\\').any(|(at, _)| splice_length(&file.text.as_bytes()[at..]) > 0);
        Lexer { has_splices, file, at: 0, starts_line: true, open_comment: None }
    }

    #[inline]
    pub fn next(&mut self, names: &mut Names) -> Token {
        let before = self.at;
        self.skip_space(true);
        self.token(before, names)
    }

    /// The next token of a directive, or `End` at the end of its line.
    pub fn next_on_line(&mut self, names: &mut Names) -> Token {
        let before = self.at;
        self.skip_space(false);
        if self.rest().first() == Some(&b'\n') {
            return Token::mark(Kind::End, self.file.span(self.at, self.at));
        }
        self.token(before, names)
    }

    /// A `<header>` name, whose text is not made of tokens.
    pub fn angled_name(&mut self) -> Option<(String, Span)> {
        self.skip_space(false);
        let line = self.file.text[self.at..].lines().next()?;
        let (name, _) = line.strip_prefix('<')?.split_once('>')?;
        let start = self.at;
        self.at += name.len() + 2;
        Some((name.to_owned(), self.file.span(start, self.at)))
    }

    /// Moves past the `#` of the next directive; false if the file ends first.
    pub fn skip_to_directive(&mut self) -> bool {
        loop {
            self.skip_space(true);
            if self.rest().is_empty() {
                return false;
            }
            let (kind, length) = scan(self.rest());
            self.at += length;
            if std::mem::take(&mut self.starts_line) && kind == Kind::Hash {
                return true;
            }
        }
    }

    fn rest(&self) -> &[u8] {
        &self.file.text.as_bytes()[self.at..]
    }

    #[inline]
    fn token(&mut self, space_start: usize, names: &mut Names) -> Token {
        let start = self.at;
        if self.rest().is_empty() {
            return Token::mark(Kind::End, self.file.span(start, start));
        }
        let (mut kind, length) = scan(self.rest());
        let mut name = Name::default();
        let mut after_space = start > space_start;
        if self.has_splices {
            after_space = !without_splices(&self.file.text[space_start..start]).is_empty() || self.starts_line;
        }
        if self.has_splices && self.rest()[..self.rest().len().min(length + 2)].contains(&b'\\') {
            (kind, name) = self.spliced_token(names);
        } else {
            self.at += length;
            if has_spelling(kind) {
                name = names.intern(&self.file.text[start..self.at]);
            }
        }
        let starts_line = std::mem::take(&mut self.starts_line);
        Token { kind, after_space, starts_line, painted: false, name, span: self.file.span(start, self.at) }
    }

    /// A token that backslash-newline pairs may cut in pieces.
    #[cold]
    fn spliced_token(&mut self, names: &mut Names) -> (Kind, Name) {
        let mut window = 64;
        let (kind, length, joined) = loop {
            let end = self.file.text.ceil_char_boundary(self.at + window);
            let joined = without_splices(&self.file.text[self.at..end]);
            let (kind, length) = scan(joined.as_bytes());
            if length + 4 < joined.len() || end == self.file.text.len() {
                break (kind, length, joined);
            }
            window *= 2;
        };
        for _ in 0..length {
            while let splice @ 1.. = splice_length(self.rest()) {
                self.at += splice;
            }
            self.at += 1;
        }
        (kind, names.intern(&joined[..length]))
    }

    #[inline]
    fn skip_space(&mut self, cross_lines: bool) {
        let text = self.file.text.as_bytes();
        let mut at = self.at;
        loop {
            match &text[at..] {
                [b' ' | b'\t' | 0x0b | 0x0c, ..] => at += 1,
                [b'\n', ..] if cross_lines => (at, self.starts_line) = (at + 1, true),
                rest @ [b'\\', ..] if splice_length(rest) > 0 => at += splice_length(rest),
                // Code copied from web pages is often indented with no-break spaces.
                [0xc2, 0xa0, ..] => at += 2,
                [b'/', b'/', ..] => at = line_end(&self.file.text, at),
                [b'/', b'*', ..] => match self.file.text[at + 2..].find("*/") {
                    Some(length) => at += length + 4,
                    None => (self.open_comment, at) = (Some(self.file.span(at, at + 2)), text.len()),
                },
                _ => break,
            }
        }
        self.at = at;
    }
}

/// The length of the backslash and newline that start `text`, or 0. Pasted code often has spaces between them.
fn splice_length(text: &[u8]) -> usize {
    let [b'\\', rest @ ..] = text else { return 0 };
    let spaces = rest.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    if rest.get(spaces) == Some(&b'\n') { spaces + 2 } else { 0 }
}

fn without_splices(text: &str) -> Cow<'_, str> {
    if !text.contains('\\') {
        return text.into();
    }
    let lines = text.split_inclusive('\n').map(|line| match line.rfind('\\') {
        Some(at) if splice_length(&line.as_bytes()[at..]) > 0 => &line[..at],
        _ => line,
    });
    lines.collect::<String>().into()
}

/// The first newline from `at` that no backslash cancels.
fn line_end(text: &str, at: usize) -> usize {
    let mut newlines = text[at..].match_indices('\n').map(|(offset, _)| at + offset);
    newlines.find(|&end| !text[..end].trim_end_matches([' ', '\t']).ends_with('\\')).unwrap_or(text.len())
}

fn has_spelling(kind: Kind) -> bool {
    matches!(kind, Kind::Identifier | Kind::Number | Kind::Character | Kind::String | Kind::Stray)
}

/// The kind and length of the token that starts `text`, which is not empty.
#[inline]
pub fn scan(text: &[u8]) -> (Kind, usize) {
    match text {
        [b'"' | b'\'', ..] => quoted(text, 0),
        [b'L' | b'u' | b'U', b'"' | b'\'', ..] => quoted(text, 1),
        [b'u', b'8', b'"' | b'\'', ..] => quoted(text, 2),
        [b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$', ..] => (Kind::Identifier, identifier_length(text)),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Number, number_length(text)),
        [first @ 0x80..=0xff, ..] => match identifier_length(text) {
            0 => (Kind::Stray, first.leading_ones() as usize),
            length => (Kind::Identifier, length),
        },
        _ => punctuator(text),
    }
}

#[inline]
fn identifier_length(text: &[u8]) -> usize {
    let mut length = 0;
    while let Some(&byte) = text.get(length) {
        if byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' {
            length += 1;
        } else if byte >= 0x80 && starts_with_letter(&text[length..]) {
            length += byte.leading_ones() as usize;
        } else {
            break;
        }
    }
    length
}

#[cold]
fn starts_with_letter(text: &[u8]) -> bool {
    let encoded = &text[..text[0].leading_ones() as usize];
    std::str::from_utf8(encoded).is_ok_and(|letter| letter.chars().all(char::is_alphanumeric))
}

/// A preprocessing number is any run of digits, letters, dots and exponent signs; the parser gives it meaning.
fn number_length(text: &[u8]) -> usize {
    let mut length = 1;
    loop {
        length += match &text[length..] {
            [b'e' | b'E' | b'p' | b'P', b'+' | b'-', ..] => 2,
            [b'\'', digit, ..] if digit.is_ascii_hexdigit() => 1,
            [byte, ..] if byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_') => 1,
            _ => return length,
        };
    }
}

fn quoted(text: &[u8], prefix: usize) -> (Kind, usize) {
    let quote = text[prefix];
    let mut at = prefix + 1;
    while at < text.len() && text[at] != b'\n' {
        if text[at] == quote {
            return (if quote == b'"' { Kind::String } else { Kind::Character }, at + 1);
        }
        at += if text[at] == b'\\' { splice_length(&text[at..]).max(2) } else { 1 };
    }
    (Kind::Stray, at.min(text.len()))
}

#[inline]
fn punctuator(text: &[u8]) -> (Kind, usize) {
    match text {
        [b'(', ..] => (Kind::LeftParen, 1),
        [b')', ..] => (Kind::RightParen, 1),
        [b'[', ..] => (Kind::LeftBracket, 1),
        [b']', ..] => (Kind::RightBracket, 1),
        [b'{', ..] => (Kind::LeftBrace, 1),
        [b'}', ..] => (Kind::RightBrace, 1),
        [b';', ..] => (Kind::Semicolon, 1),
        [b',', ..] => (Kind::Comma, 1),
        [b'?', ..] => (Kind::Question, 1),
        [b'~', ..] => (Kind::Tilde, 1),
        [b'.', b'.', b'.', ..] => (Kind::Ellipsis, 3),
        [b'.', ..] => (Kind::Dot, 1),
        [b'-', b'>', ..] => (Kind::Arrow, 2),
        [b'-', b'-', ..] => (Kind::MinusMinus, 2),
        [b'-', b'=', ..] => (Kind::MinusEqual, 2),
        [b'-', ..] => (Kind::Minus, 1),
        [b'+', b'+', ..] => (Kind::PlusPlus, 2),
        [b'+', b'=', ..] => (Kind::PlusEqual, 2),
        [b'+', ..] => (Kind::Plus, 1),
        [b'&', b'&', ..] => (Kind::AmpAmp, 2),
        [b'&', b'=', ..] => (Kind::AmpEqual, 2),
        [b'&', ..] => (Kind::Amp, 1),
        [b'|', b'|', ..] => (Kind::PipePipe, 2),
        [b'|', b'=', ..] => (Kind::PipeEqual, 2),
        [b'|', ..] => (Kind::Pipe, 1),
        [b'*', b'=', ..] => (Kind::StarEqual, 2),
        [b'*', ..] => (Kind::Star, 1),
        [b'/', b'=', ..] => (Kind::SlashEqual, 2),
        [b'/', ..] => (Kind::Slash, 1),
        [b'^', b'=', ..] => (Kind::CaretEqual, 2),
        [b'^', ..] => (Kind::Caret, 1),
        [b'!', b'=', ..] => (Kind::BangEqual, 2),
        [b'!', ..] => (Kind::Bang, 1),
        [b'=', b'=', ..] => (Kind::EqualEqual, 2),
        [b'=', ..] => (Kind::Equal, 1),
        [b'<', b'<', b'=', ..] => (Kind::ShiftLeftEqual, 3),
        [b'<', b'<', ..] => (Kind::ShiftLeft, 2),
        [b'<', b'=', ..] => (Kind::LessEqual, 2),
        [b'<', b':', ..] => (Kind::LeftBracket, 2),
        [b'<', b'%', ..] => (Kind::LeftBrace, 2),
        [b'<', ..] => (Kind::Less, 1),
        [b'>', b'>', b'=', ..] => (Kind::ShiftRightEqual, 3),
        [b'>', b'>', ..] => (Kind::ShiftRight, 2),
        [b'>', b'=', ..] => (Kind::GreaterEqual, 2),
        [b'>', ..] => (Kind::Greater, 1),
        [b':', b'>', ..] => (Kind::RightBracket, 2),
        [b':', ..] => (Kind::Colon, 1),
        [b'%', b':', b'%', b':', ..] => (Kind::HashHash, 4),
        [b'%', b':', ..] => (Kind::Hash, 2),
        [b'%', b'>', ..] => (Kind::RightBrace, 2),
        [b'%', b'=', ..] => (Kind::PercentEqual, 2),
        [b'%', ..] => (Kind::Percent, 1),
        [b'#', b'#', ..] => (Kind::HashHash, 2),
        [b'#', ..] => (Kind::Hash, 1),
        _ => (Kind::Stray, 1),
    }
}
