//! Reads MLIR text, in custom and generic syntax. It stops at the first error, and does not verify.
//!
//! This file has the token-level helpers that an op's own syntax is written with.

mod affine;
mod aliases;
mod attrs;
mod formatted;
mod lexer;
mod ops;
mod types;
mod verbatim;

pub(crate) use lexer::is_word_byte;
pub use lexer::{Token, TokenKind};
pub use ops::Use;

use crate::{Body, Context, Module, Opcode, Symbol, Type};
use rustc_hash::FxHashMap;
use terrace_source::{Diagnostic, SourceFile, Span};

pub type Parsed<T> = Result<T, Box<Diagnostic>>;

/// How deeply regions, types, attributes and affine expressions may nest.
/// A browser gives the compiler far less stack than the command line has.
pub const MAX_NESTING: u32 = if cfg!(target_os = "unknown") { 400 } else { 1000 };

pub fn parse(ctx: &Context, file: &SourceFile) -> Result<Module, Diagnostic> {
    parse_range(ctx, file, 0..file.text.len())
}

/// Parses a part of a file as a module of its own.
pub fn parse_range(ctx: &Context, file: &SourceFile, range: std::ops::Range<usize>) -> Result<Module, Diagnostic> {
    with_parser(ctx, file, range, Parser::file)
}

/// Lets `read` go through a part of a file, for text that is built from MLIR's tokens, types and ops.
pub fn with_parser<'a, T>(
    ctx: &'a Context,
    file: &'a SourceFile,
    range: std::ops::Range<usize>,
    read: impl FnOnce(&mut Parser<'a>) -> Parsed<T>,
) -> Result<T, Diagnostic> {
    let text = &file.text[..range.end];
    let names = |opcode| [ctx.def(opcode).name, ctx.def(opcode).newer_name].into_iter().filter(|name| !name.is_empty());
    let mut parser = Parser {
        ctx,
        body: Body::default(),
        token: lexer::token_at(text, range.start),
        text,
        base: file.base,
        previous_end: range.start,
        depth: 0,
        opcodes: ctx.opcodes().flat_map(|opcode| names(opcode).map(move |name| (name, opcode))).collect(),
        aliases: aliases::Aliases::default(),
        scopes: ops::Scopes::default(),
    };
    read(&mut parser).map_err(|error| *error)
}

pub struct Parser<'a> {
    pub ctx: &'a Context,
    /// The top-level op being read.
    pub body: Body,
    /// The next token.
    pub token: Token<'a>,
    text: &'a str,
    base: u32,
    previous_end: usize,
    depth: u32,
    opcodes: FxHashMap<&'static str, Opcode>,
    aliases: aliases::Aliases<'a>,
    scopes: ops::Scopes<'a>,
}

pub fn error<T>(span: Span, message: impl Into<String>) -> Parsed<T> {
    Err(Box::new(Diagnostic::error(span, message)))
}

impl<'a> Parser<'a> {
    /// The span of the next token.
    pub fn span(&self) -> Span {
        let start = self.base + self.token.start as u32;
        Span::new(start, start + self.token.text.len() as u32)
    }

    /// From `start` to the end of the last token read.
    pub fn span_from(&self, start: Span) -> Span {
        start.to(Span::new(0, self.base + self.previous_end as u32))
    }

    pub fn expected<T>(&self, what: &str) -> Parsed<T> {
        let end = self.base + self.previous_end as u32;
        // What is missing at the end of a line belongs there, not on the next line.
        let span = if self.text[self.previous_end..self.token.start].contains('\n') && self.previous_end > 0 {
            Span::new(end, end)
        } else {
            self.span()
        };
        match self.token.text.chars().next() {
            None => error(span, format!("expected {what}, found the end of the file")),
            Some(odd) if !odd.is_ascii() => {
                error(self.span(), format!("expected {what}, found the character '{odd}' (U+{:04X})", u32::from(odd)))
            }
            Some(_) => error(span, format!("expected {what}, found '{}'", self.token.text)),
        }
    }

    pub fn bump(&mut self) -> Token<'a> {
        let token = self.token;
        self.restart_at(token.start + token.text.len());
        token
    }

    fn restart_at(&mut self, offset: usize) {
        self.previous_end = offset;
        self.token = lexer::token_at(self.text, offset);
    }

    /// The token after the next.
    pub fn peek(&self) -> Token<'a> {
        lexer::token_at(self.text, self.token.start + self.token.text.len())
    }

    /// Whether the next token is this word or punctuation.
    pub fn at(&self, text: &str) -> bool {
        self.token.text == text
    }

    pub fn at_kind(&self, kind: TokenKind) -> bool {
        self.token.kind == kind
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.at(text).then(|| self.bump()).is_some()
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("'{text}'")) }
    }

    fn expect_kind(&mut self, kind: TokenKind, what: &str) -> Parsed<&'a str> {
        if self.at_kind(kind) { Ok(self.bump().text) } else { self.expected(what) }
    }

    pub fn word(&mut self) -> Parsed<&'a str> {
        self.expect_kind(TokenKind::Word, "a name")
    }

    /// Reads one of `words`, if it is next, and gives its index.
    pub fn eat_any(&mut self, words: &[&str]) -> Option<u8> {
        let index = words.iter().position(|word| self.at(word))?;
        self.bump();
        Some(index as u8)
    }

    pub fn integer(&mut self) -> Parsed<i64> {
        let start = self.span();
        let negative = self.eat("-");
        let magnitude = i128::try_from(self.magnitude()?).unwrap_or(i128::MAX);
        i64::try_from(if negative { -magnitude } else { magnitude })
            .or_else(|_| error(self.span_from(start), "this integer does not fit in 64 bits"))
    }

    fn magnitude(&mut self) -> Parsed<u128> {
        let span = self.span();
        let text = self.expect_kind(TokenKind::Int, "an integer")?;
        let value = text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u128::from_str_radix(digits, 16));
        value.or_else(|_| error(span, "this integer does not fit in 128 bits"))
    }

    pub fn string(&mut self) -> Parsed<Vec<u8>> {
        let span = self.span();
        let text = self.expect_kind(TokenKind::Str, "a string")?;
        lexer::unescape(text).map_or_else(|| error(span, "this string is not closed, or has a bad escape"), Ok)
    }

    /// A word, or a string that stands for one.
    fn name(&mut self) -> Parsed<Symbol> {
        if self.at_kind(TokenKind::Str) {
            return Ok(self.ctx.symbol(&String::from_utf8_lossy(&self.string()?)));
        }
        Ok(self.ctx.symbol(self.word()?))
    }

    /// `@name`
    pub fn symbol(&mut self) -> Parsed<Symbol> {
        if !self.at_kind(TokenKind::Symbol) || self.at("@") {
            return self.expected("a symbol such as @name");
        }
        if self.token.text.starts_with("@\"") {
            self.restart_at(self.token.start + 1);
            return self.name();
        }
        Ok(self.ctx.symbol(&self.bump().text[1..]))
    }

    /// One or more items with commas between them.
    pub fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Any number of items with commas between them, in brackets such as `"()"`.
    pub fn list<T>(&mut self, brackets: &str, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.within(brackets, |parser| if parser.at(&brackets[1..]) { Ok(Vec::new()) } else { parser.separated(item) })
    }

    /// One thing in brackets such as `"<>"`.
    pub fn within<T>(&mut self, brackets: &str, inner: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect(&brackets[..1])?;
        let value = self.nested(inner)?;
        self.expect(&brackets[1..])?;
        Ok(value)
    }

    fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_NESTING {
            return error(self.span(), format!("this is nested more than {MAX_NESTING} levels deep"));
        }
        self.depth += 1;
        self.aliases.so_far.depth = self.aliases.so_far.depth.max(self.depth);
        let value = inner(self);
        self.depth -= 1;
        value
    }

    /// Makes `!name` stand for `ty`.
    pub fn alias_type(&mut self, name: &'a str, ty: Type) {
        self.aliases.types.insert(name, ty);
    }

    /// The op of this name.
    pub fn opcode_named(&self, name: &str) -> Option<Opcode> {
        self.opcodes.get(name).copied()
    }

    /// Passes over a `loc(...)`: an op's location is its place in the text being read.
    pub fn skip_location(&mut self) -> Parsed<()> {
        if !(self.at("loc") && self.peek().text == "(") {
            return Ok(());
        }
        self.bump();
        let mut open = 0;
        loop {
            match self.token.text {
                "(" => open += 1,
                ")" => open -= 1,
                "" => return self.expected("')'"),
                _ => {}
            }
            self.bump();
            if open == 0 {
                return Ok(());
            }
        }
    }
}
