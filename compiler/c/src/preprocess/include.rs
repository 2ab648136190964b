//! `#include`: finding headers beside the including file, in `-I` folders, and in the built-in library.

use super::{OpenFile, Preprocessor};
use crate::headers;
use crate::token::{Kind, Token};
use std::sync::Arc;
use terrace_source::{SourceFile, Span};

const MAX_INCLUDE_DEPTH: usize = 200;

pub struct Header {
    file: Arc<SourceFile>,
    /// Whether it said `#pragma once`.
    once: bool,
}

impl Preprocessor<'_> {
    pub(super) fn include(&mut self, directive: Span) {
        let angled = self.current.lexer.angled_name();
        let line = self.rest_of_line();
        let span = angled.as_ref().map(|angled| angled.1).or(line.first().map(|token| token.span)).unwrap_or(directive);
        let named = angled.map(|(name, _)| (name, true)).or_else(|| self.header_name(&line, span));
        let Some((name, angled)) = named else { return };
        let Some(path) = self.find_header(&name, angled, span) else {
            let message = match headers::is_planned(&name) {
                true => format!("the header <{name}> is not supported yet"),
                false => format!("the header '{name}' was not found"),
            };
            return self.give_up(span, message);
        };
        if self.includers.len() == MAX_INCLUDE_DEPTH {
            return self.give_up(span, format!("includes are nested more than {MAX_INCLUDE_DEPTH} deep"));
        }
        if let Header { file, once: false } = &self.loaded[&path] {
            let file = file.clone();
            if file.base > span.start {
                self.output.origins.include(file.base, span);
            }
            self.account_for(file.text.len() / 16 + 16, span);
            self.includers.push(std::mem::replace(&mut self.current, OpenFile::new(file)));
        }
    }

    pub(super) fn include_only_once(&mut self) {
        let file = self.current.lexer.file.clone();
        self.loaded.insert(normalize(&file.name), Header { file, once: true });
    }

    /// The header that `tokens` name, perhaps through macros, and whether they use angle brackets.
    pub(super) fn header_name(&mut self, tokens: &[Token], span: Span) -> Option<(String, bool)> {
        let is_literal = tokens.first().is_some_and(|token| token.kind == Kind::Less);
        let tokens = if is_literal { tokens.to_vec() } else { self.expand_all(tokens) };
        let text = self.text_of(&tokens);
        let between = |open, close| Some(text.strip_prefix(open)?.split_once(close)?.0.to_owned());
        let name = between('"', '"').map(|name| (name, false)).or(between('<', '>').map(|name| (name, true)));
        if name.is_none() {
            self.give_up(span, "expected a header name, as \"name.h\" or <name.h>");
        }
        name
    }

    /// Loads a header, and gives its key in `loaded`.
    pub(super) fn find_header(&mut self, name: &str, angled: bool, span: Span) -> Option<String> {
        let includer = self.current.lexer.file.clone();
        let beside = includer.name.rfind('/').map_or(".", |slash| &includer.name[..slash]);
        let folders =
            (!angled).then_some(beside).into_iter().chain(self.options.include_dirs.iter().map(String::as_str));
        // The library's headers mean one another, whatever the program's folders hold.
        for folder in folders.filter(|_| !headers::is_built_in(&includer)) {
            let path = normalize(&if name.starts_with('/') { name.to_owned() } else { format!("{folder}/{name}") });
            if self.loaded.contains_key(&path) {
                return Some(path);
            }
            if let Some(text) = self.files.read(&path) {
                let room = self.sources.check_room(&path, text.len(), span);
                let text = room.map_err(|excess| self.give_up(span, excess.message)).map_or("", |()| &text);
                return Some(self.load(path, text));
            }
        }
        let (text, path) = (headers::text(name)?, format!("<{name}>"));
        Some(if self.loaded.contains_key(&path) { path } else { self.load(path, text) })
    }

    fn load(&mut self, path: String, text: &str) -> String {
        self.loaded.insert(path.clone(), Header { file: self.sources.add(&path, text), once: false });
        path
    }
}

/// Removes `.` and `folder/..`, so that one file has one name.
fn normalize(path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split('/') {
        match part {
            "." => {}
            "" if !parts.is_empty() => {}
            ".." if parts.last().is_some_and(|last| !matches!(*last, "" | "..")) => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
