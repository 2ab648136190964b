//! Attributes and types that are kept as text, so that they print as they were written.

use super::{Parsed, Parser, TokenKind, error, lexer};
use crate::print::{attr_text, type_text};
use crate::{Attr, AttrKind, Type};
use terrace_source::Span;

/// Aliases can name each other, so a short file could stand for text of any length.
const MAX_BYTES: usize = 1 << 20;
/// The dialects whose types and attributes have a structure that we read.
const STRUCTURED: [&str; 8] = ["asr.", "bril.", "jl.", "arith.", "vector.", "linalg.", "wasmssa.", "wasmstack."];
const STRUCTURED_LLVM: [&str; 3] = ["llvm.fastmath", "llvm.overflow", "llvm.linkage"];

impl Parser<'_> {
    /// The `<...>` after the name of a dialect's type or attribute.
    pub(super) fn dialect_params(&mut self, name: &str) -> Parsed<Box<[Attr]>> {
        Ok(if !self.at("<") {
            Box::default()
        } else if STRUCTURED.iter().any(|prefix| name.starts_with(prefix)) || STRUCTURED_LLVM.contains(&name) {
            self.list("<>", Self::dialect_param)?.into()
        } else {
            let text = self.bracketed_text(false)?;
            Box::new([self.ctx.keyword_attr(&text[1..text.len() - 1])])
        })
    }

    /// The next token, and the bracketed text that follows it.
    pub(super) fn verbatim(&mut self) -> Parsed<Attr> {
        let mut text = self.bump().text.to_owned();
        let is_adjacent = |parser: &Self| parser.token.start == parser.previous_end;
        while matches!(self.token.text, "(" | "[" | "<") && is_adjacent(self) {
            text += &self.bracketed_text(text == "loc")?;
        }
        Ok(self.ctx.keyword_attr(&text))
    }

    /// From an opening bracket to its partner, on one line, with each alias replaced by what it stands for.
    fn bracketed_text(&mut self, is_location: bool) -> Parsed<String> {
        let (start, mut text, mut open) = (self.span(), String::new(), 0);
        loop {
            let gap = &self.text[self.previous_end..self.token.start];
            text += if text.is_empty() {
                ""
            } else if gap.contains('\n') {
                " "
            } else {
                gap
            };
            match self.token.text {
                "(" | "[" | "<" | "{" => open += 1,
                ")" | "]" | ">" | "}" => open -= 1,
                "" => return error(start, "this bracket is not closed"),
                _ => {}
            }
            let token = self.bump().text;
            match (self.aliases.attrs.get(token), self.aliases.types.get(token)) {
                (Some(&attr), _) => {
                    // Inside a location, another is written without its `loc(...)`.
                    let (aliased, is_inner) =
                        (attr_text(self.ctx, attr), is_location && !text.trim_end().ends_with('='));
                    text += aliased
                        .strip_prefix("loc(")
                        .and_then(|inner| inner.strip_suffix(')'))
                        .filter(|_| is_inner)
                        .unwrap_or(&aliased);
                }
                (_, Some(&ty)) => text += &type_text(self.ctx, ty),
                _ => text += token,
            }
            if text.len() > MAX_BYTES {
                return error(start, format!("this stands for more than {} MiB of text", MAX_BYTES >> 20));
            }
            if open == 0 {
                return Ok(text);
            }
        }
    }

    /// `<name> : type` after `dense_resource`. The bytes are in the `{-# ... #-}` section at the end of the file.
    pub(super) fn dense_resource(&mut self, start: Span) -> Parsed<Attr> {
        let name = self.ctx.name(self.within("<>", Self::name)?);
        let ty: Type = self.colon_type()?;
        let section = self.text.rfind("{-#").unwrap_or(self.text.len());
        let next = |token: &lexer::Token| Some(lexer::token_at(self.text, token.start + token.text.len()));
        let mut tokens = std::iter::successors(Some(lexer::token_at(self.text, section)), next)
            .take_while(|token| token.kind != TokenKind::End)
            .map(|token| token.text.trim_matches('"'));
        // A blob starts with its alignment, in four bytes.
        let blob = tokens.find(|&text| text == name).and_then(|_| tokens.nth(1)).and_then(|text| text.get(10..));
        let data: Option<Vec<u8>> = blob.and_then(|digits| digits.as_bytes().chunks(2).map(lexer::hex_byte).collect());
        match data.filter(|data| data.len() as u64 == self.ctx.size_of(ty) && self.holds_elements(ty)) {
            Some(data) => Ok(self.ctx.dense_attr(ty, &data)),
            None => error(self.span_from(start), format!("this file has no resource '{name}' that fits this type")),
        }
    }

    /// `@outer::@inner` once `@outer` has been read.
    pub(super) fn nested_symbol(&mut self, outer: crate::Symbol) -> Parsed<AttrKind> {
        let mut text = crate::print::symbol_text(self.ctx, outer);
        while self.at(":") && self.peek().text == ":" {
            self.restart_at(self.token.start + 2);
            text = format!("{text}::{}", crate::print::symbol_text(self.ctx, self.symbol()?));
        }
        Ok(AttrKind::Keyword(self.ctx.symbol(&text)))
    }
}
