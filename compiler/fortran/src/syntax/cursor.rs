//! The parser's position in the statements, and the matching of words and punctuation.

use super::ast::{Decl, Ident, Name, Stmt};
use super::reader::{Form, Statements};
use rustc_hash::FxHashMap;
use terrace_source::{Diagnostics, Span};

/// The error has been reported; the caller resumes at the next statement.
pub struct Reported;
pub type Parsed<T> = Result<T, Reported>;

/// How deeply constructs and parentheses may nest. Later stages recurse over the tree.
const MAX_NESTING: usize = 200;

pub struct Parser<'a> {
    statements: &'a Statements,
    form: Form,
    diagnostics: &'a mut Diagnostics,
    names: FxHashMap<&'a [u8], Name>,
    line: usize,
    /// The cursor, and the end of the current statement.
    pub at: usize,
    end: usize,
    nesting: usize,
    /// The most operators on any path down the expressions parsed since this was last reset.
    pub height: usize,
    /// Declarations of the innermost unit or `BLOCK`, some of which may stand among executable statements.
    pub declarations: Vec<Decl>,
    /// The statements so far of each sequence that is open. A finished one takes just the room that it needs.
    pub open_statements: Vec<Stmt>,
    /// The label of the statement just finished, which may end several `DO` loops.
    pub finished_label: Option<u32>,
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$'
}

impl<'a> Parser<'a> {
    pub fn new(statements: &'a Statements, form: Form, diagnostics: &'a mut Diagnostics) -> Parser<'a> {
        let (at, end) = statements.lines.first().map_or((0, 0), |line| (line.start, line.end));
        let (names, declarations, open_statements) = Default::default();
        Parser {
            statements,
            form,
            diagnostics,
            names,
            line: 0,
            at,
            end,
            nesting: 0,
            height: 0,
            declarations,
            open_statements,
            finished_label: None,
        }
    }

    pub fn at_end_of_file(&self) -> bool {
        self.line >= self.statements.lines.len()
    }

    pub fn label(&self) -> Option<u32> {
        self.statements.lines.get(self.line)?.label
    }

    pub fn next_statement(&mut self) {
        (self.finished_label, self.height) = (self.label(), 0);
        self.line = if self.diagnostics.is_full() { self.statements.lines.len() } else { self.line + 1 };
        let end = self.statements.text.len();
        (self.at, self.end) = self.statements.lines.get(self.line).map_or((end, end), |line| (line.start, line.end));
    }

    /// Parses the rest of a statement with `rule`, reports what is left over, and moves to the next statement.
    pub fn finish<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Option<T> {
        let parsed = rule(self).ok();
        if parsed.is_some() && !self.at_end() {
            self.expected("the end of the statement");
        }
        self.next_statement();
        parsed
    }

    /// What remains of the statement, after any blank.
    pub fn rest(&mut self) -> &'a [u8] {
        let text = &self.statements.text[..self.end];
        if text.get(self.at) == Some(&b' ') {
            self.at += 1;
        }
        &text[self.at..]
    }

    pub fn peek(&mut self) -> u8 {
        self.rest().first().copied().unwrap_or(0)
    }

    pub fn at_end(&mut self) -> bool {
        self.rest().is_empty()
    }

    pub fn eat(&mut self, punctuation: &str) -> bool {
        let found = self.rest().starts_with(punctuation.as_bytes());
        self.at += if found { punctuation.len() } else { 0 };
        found
    }

    pub fn expect(&mut self, punctuation: &str) -> Parsed<()> {
        if self.eat(punctuation) { Ok(()) } else { Err(self.expected(&format!("'{punctuation}'"))) }
    }

    /// Matches `words`, in which a blank is optional. In free form the last word must end there.
    #[inline(always)]
    pub fn keyword(&mut self, words: &str) -> bool {
        self.peek() == words.as_bytes()[0] && self.whole_keyword(words)
    }

    #[inline(never)]
    fn whole_keyword(&mut self, words: &str) -> bool {
        let rest = self.rest();
        let mut length = 0;
        for byte in words.bytes() {
            match rest.get(length) {
                Some(&found) if found == byte => length += 1,
                _ if byte == b' ' => {}
                _ => return false,
            }
        }
        let runs_on = is_name_byte(rest[length - 1]) && rest.get(length).is_some_and(|&next| is_name_byte(next));
        let found = self.form == Form::Fixed || !runs_on;
        self.at += if found { length } else { 0 };
        found
    }

    /// The value paired with the first of the keywords that matches.
    pub fn one_of<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(words, _)| self.keyword(words)).map(|choice| choice.1)
    }

    /// Runs a test without moving.
    pub fn looking_at(&mut self, test: impl FnOnce(&mut Self) -> bool) -> bool {
        let start = self.at;
        let found = test(self);
        self.at = start;
        found
    }

    /// Runs a rule that reports nothing, and moves back if it does not match.
    pub fn attempt<T>(&mut self, rule: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let start = self.at;
        let found = rule(self);
        if found.is_none() {
            self.at = start;
        }
        found
    }

    pub fn take_while(&mut self, test: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = self.rest();
        let length = rest.iter().take_while(|&&byte| test(byte)).count();
        self.at += length;
        &rest[..length]
    }

    pub fn skip_name(&mut self) -> bool {
        self.peek().is_ascii_alphabetic() && !self.take_while(is_name_byte).is_empty()
    }

    pub fn eat_name(&mut self) -> Option<Ident> {
        let start = self.mark();
        self.skip_name().then(|| Ident { name: self.intern(self.text_from(start)), span: self.span_from(start) })
    }

    pub fn name(&mut self) -> Parsed<Ident> {
        self.eat_name().ok_or_else(|| self.expected("a name"))
    }

    pub fn eat_label(&mut self) -> Option<u32> {
        self.attempt(|p| str::from_utf8(p.take_while(|byte| byte.is_ascii_digit())).ok()?.parse().ok())
            .map(|label: u32| label.min(99_999))
    }

    pub fn expect_label(&mut self) -> Parsed<u32> {
        self.eat_label().ok_or_else(|| self.expected("a statement label"))
    }

    pub fn intern(&mut self, text: &'a [u8]) -> Name {
        self.names.entry(text).or_insert_with(|| String::from_utf8_lossy(text).into()).clone()
    }

    /// Moves to the first of `stops` that is outside quotes and brackets, or to an unmatched closing bracket.
    pub fn skip_to(&mut self, stops: &[u8]) -> u8 {
        let (mut depth, mut quote) = (0, 0);
        for &byte in self.rest() {
            match byte {
                _ if quote != 0 => quote = if byte == quote { 0 } else { quote },
                _ if depth == 0 && stops.contains(&byte) => return byte,
                b'\'' | b'"' => quote = byte,
                b'(' | b'[' => depth += 1,
                b')' | b']' if depth == 0 => return byte,
                b')' | b']' => depth -= 1,
                _ => {}
            }
            self.at += 1;
        }
        0
    }

    /// Moves past a group in parentheses or brackets, if one starts here.
    pub fn skip_group(&mut self) -> bool {
        (self.eat("(") || self.eat("[")) && self.skip_to(b"") != 0 && (self.eat(")") || self.eat("]"))
    }

    /// item [, item]...
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::with_capacity(2);
        items.push(item(self)?);
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// ( [item [, item]...] )
    pub fn parenthesized_list<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.parenthesized(|p| if p.peek() == b')' { Ok(Vec::new()) } else { p.list(item) })
    }

    pub fn parenthesized<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect("(")?;
        let inner = rule(self)?;
        self.expect(")").map(|()| inner)
    }

    /// Runs a rule that may recurse.
    pub fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting == MAX_NESTING {
            let span = self.here();
            return Err(self.error(span, format!("this is nested more than {MAX_NESTING} levels deep")));
        }
        self.nesting += 1;
        let parsed = rule(self);
        self.nesting -= 1;
        parsed
    }

    /// Where the next thing starts, for `span_from` and `text_from`.
    pub fn mark(&mut self) -> usize {
        self.rest();
        self.at
    }

    pub fn text_from(&self, start: usize) -> &'a [u8] {
        &self.statements.text[start..self.at]
    }

    pub fn span_from(&self, start: usize) -> Span {
        let end = start + self.text_from(start).trim_ascii_end().len();
        self.span_of(start, end)
    }

    fn span_of(&self, start: usize, end: usize) -> Span {
        let positions = &self.statements.positions;
        let after = end.checked_sub(1).map_or(0, |last| positions[last] + 1);
        if start < end { Span::new(positions[start], after) } else { Span::new(after, after) }
    }

    /// From the cursor to the end of the statement.
    pub fn statement_span(&mut self) -> Span {
        let start = self.mark();
        self.span_of(start, self.end)
    }

    /// The word or character at the cursor.
    pub fn here(&mut self) -> Span {
        let length = self.next_word().len();
        self.span_of(self.at, self.at + length)
    }

    fn next_word(&mut self) -> &'a [u8] {
        let rest = self.rest();
        let length = rest.iter().take_while(|&&byte| is_name_byte(byte) || !byte.is_ascii()).count();
        &rest[..length.max(1).min(rest.len())]
    }

    pub fn error(&mut self, span: Span, message: impl Into<String>) -> Reported {
        self.diagnostics.error(span, message);
        Reported
    }

    pub fn expected(&mut self, what: &str) -> Reported {
        let message = match self.next_word() {
            [] if self.at_end_of_file() => format!("expected {what}, but the file ends here"),
            [] => format!("expected {what}, but the statement ends here"),
            word => format!("expected {what}, found '{}'", String::from_utf8_lossy(word)),
        };
        let span = self.here();
        self.error(span, message)
    }
}
