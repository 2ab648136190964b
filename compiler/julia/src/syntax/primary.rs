//! Literals, names, and what brackets hold.

use super::expression::{Level, function_name, is_operator};
use super::lexer::{Kind, Token, word_length};
use super::{Head, Mode, Node, Parser};
use crate::{Checked, unsupported};
use terrace_source::{Diagnostic, Span};

impl Parser<'_> {
    pub(super) fn primary(&mut self) -> Checked<Node> {
        let token = self.peek();
        let start = self.span_of(token);
        if token.kind == Kind::Word && !(self.mode.in_index && matches!(token.text, "begin" | "end")) {
            if let Some(statement) = self.keyword()? {
                return Ok(statement);
            }
            if self.file.text[token.end()..].starts_with('"') {
                return unsupported(start, "string macros");
            }
        }
        let touches_word = self.file.text[token.end()..].starts_with(char::is_alphabetic);
        let head = match (token.kind, token.text) {
            (Kind::Word, "true" | "false") => Head::Bool(token.text == "true"),
            (Kind::Word, "π") => Head::Name("pi".to_owned()),
            (Kind::Word, name) => Head::Name(name.to_owned()),
            (Kind::Number, _) => self.number(token)?,
            (_, "(") => return self.parentheses(),
            (_, "[") => {
                self.bump();
                return self.brackets(start, false);
            }
            (_, "\"" | "\"\"\"") => return self.string(),
            (_, "@") => return self.macro_call(),
            (_, "::") => {
                self.bump();
                let ty = self.within(self.mode, Self::postfix)?;
                return self.node(Head::Typed, vec![Node::named("_", start), ty], start);
            }
            (_, "<:") => {
                self.bump();
                let bound = self.within(self.mode, Self::postfix)?;
                return self.node(Head::Call, vec![Node::named("<:", start), bound], start);
            }
            (_, ":") if touches_word => return unsupported(start, "symbols"),
            (_, "'") => return unsupported(start, "characters"),
            (_, "#") => return Err(Diagnostic::error(start, "this comment has no '=#' to end it")),
            (_, operator) if is_operator(token) && matches!(self.after(token), "," | ")" | "]") => {
                Head::Name(function_name(operator).to_owned())
            }
            _ => return self.expected("an expression"),
        };
        self.bump();
        self.node(head, Vec::new(), start)
    }

    fn after(&self, token: Token) -> &str {
        super::lexer::next(&self.file.text, token.end(), true).text
    }

    fn number(&self, token: Token) -> Checked<Head> {
        let text = token.text.replace('_', "");
        let radix = [("0x", 16u32), ("0o", 8), ("0b", 2)]
            .into_iter()
            .find_map(|(mark, radix)| Some((text.strip_prefix(mark)?, radix)));
        let head = match radix {
            Some((digits, radix)) => {
                let bits = (digits.len() as u32 * radix.ilog2()).next_power_of_two().max(8);
                u64::from_str_radix(digits, radix).ok().filter(|_| bits <= 64).map(|value| Head::Unsigned(value, bits))
            }
            None if text.contains('f') => {
                text.replace('f', "e").parse().ok().filter(|real: &f32| real.is_finite()).map(Head::Float32)
            }
            None if text.contains(['.', 'e', 'E']) => {
                text.parse().ok().filter(|real: &f64| real.is_finite()).map(Head::Float)
            }
            None => text.parse().ok().map(Head::Int),
        };
        head.ok_or_else(|| {
            Diagnostic::error(self.span_of(token), "this number does not fit its type: the widest have 64 bits")
        })
    }

    fn in_brackets(&self, in_index: bool) -> Mode {
        Mode { skips_newlines: true, minds_spaces: false, in_index: in_index || self.mode.in_index, in_choice: false }
    }

    /// Items with commas between them, up to `close`. With `keywords`, those of a call.
    pub(super) fn list(&mut self, close: &str, keywords: bool) -> Checked<Vec<Node>> {
        self.within(self.in_brackets(false), |parser| {
            let (mut items, mut only_keywords) = (Vec::new(), false);
            loop {
                only_keywords |= keywords && parser.eat(";");
                if parser.eat(close) {
                    return Ok(items);
                }
                let item = parser.item()?;
                items.push(if only_keywords { Node::new(Head::Keyword, vec![item.clone()], item.span) } else { item });
                if !(parser.eat(",") || (keywords && parser.peek().text == ";")) {
                    return parser.expect(close).map(|()| items);
                }
            }
        })
    }

    pub(super) fn arguments(&mut self) -> Checked<Vec<Node>> {
        self.list(")", true)
    }

    /// item: assignment ["for" bindings]
    fn item(&mut self) -> Checked<Node> {
        let element = self.assignment(false)?;
        if !self.eat("for") {
            return Ok(element);
        }
        let (start, mut args) = (element.span, vec![element]);
        args.extend(self.within(self.in_brackets(false), Self::bindings)?);
        match self.peek() {
            token if matches!(token.text, "if" | "for") => {
                unsupported(self.span_of(token), "filtered and flattened generators")
            }
            _ => self.node(Head::Generator, args, start),
        }
    }

    /// bindings: (postfix ("in" | "=" | "∈") expression),+
    pub(super) fn bindings(&mut self) -> Checked<Vec<Node>> {
        let mut bindings = Vec::new();
        while bindings.is_empty() || self.eat(",") {
            self.skip_newlines();
            let variable = self.infix(Level::Pipe)?;
            if !(self.eat("in") || self.eat("=") || self.eat("∈")) {
                return self.expected("'in'");
            }
            let (start, source) = (variable.span, self.expression()?);
            bindings.push(self.node(Head::In, vec![variable, source], start)?);
        }
        Ok(bindings)
    }

    /// A value, a tuple, or statements with `;` between them.
    fn parentheses(&mut self) -> Checked<Node> {
        let start = self.bump();
        let start = self.span_of(start);
        self.within(self.in_brackets(false), |parser| {
            if parser.eat(")") {
                return parser.node(Head::Tuple, Vec::new(), start);
            }
            let mut items = vec![parser.item()?];
            if parser.eat(",") {
                items.extend(parser.list(")", false)?);
                return match items.iter().find(|item| item.head == Head::Assign) {
                    Some(field) => unsupported(field.span, "named tuples"),
                    None => parser.node(Head::Tuple, items, start),
                };
            }
            while parser.eat(";") && parser.peek().text != ")" {
                items.push(parser.assignment(true)?);
            }
            parser.expect(")")?;
            if items.len() > 1 {
                return parser.node(Head::Block, items, start);
            }
            let only = items.remove(0);
            parser.node(only.head, only.args, start)
        })
    }

    /// What follows a `[`: a `Vector`, or a `Matrix` if spaces, line feeds or `;` part its elements.
    pub(super) fn brackets(&mut self, start: Span, is_index: bool) -> Checked<Node> {
        let mode = Mode { skips_newlines: false, minds_spaces: true, ..self.in_brackets(is_index) };
        self.within(mode, |parser| {
            let (mut rows, mut row) = (Vec::new(), Vec::new());
            parser.skip_newlines();
            while !parser.eat("]") {
                row.push(parser.item()?);
                if rows.is_empty() && row.len() == 1 && parser.eat(",") {
                    row.extend(parser.list("]", false)?);
                    return parser.node(Head::Vector, row, start);
                }
                if parser.file.text[parser.peek().start..].starts_with(";;") {
                    return unsupported(parser.span_of(parser.peek()), "array literals with ';;'");
                }
                if matches!(parser.peek().text, ";" | "\n" | "]") {
                    rows.push(Node::new(Head::Vector, std::mem::take(&mut row), start));
                    parser.skip_separators();
                }
            }
            match rows.as_mut_slice() {
                [] => parser.node(Head::Vector, Vec::new(), start),
                [only] if only.args.len() == 1 => parser.node(Head::Vector, std::mem::take(&mut only.args), start),
                _ => parser.node(Head::Matrix, rows, start),
            }
        })
    }

    fn string(&mut self) -> Checked<Node> {
        let quote = self.bump();
        let (start, mut parts, mut text) = (self.span_of(quote), Vec::new(), String::new());
        while !self.file.text[self.at..].starts_with(quote.text) {
            let Some(character) = self.file.text[self.at..].chars().next() else {
                return Err(Diagnostic::error(start, "this string has no end"));
            };
            self.at += character.len_utf8();
            match character {
                // Only a docstring, which is never looked at, has these quotes.
                _ if quote.text.len() == 3 => {}
                '\\' => text.push(self.escape()?),
                char::REPLACEMENT_CHARACTER => {
                    let span = self.file.span(self.at - character.len_utf8(), self.at);
                    return Err(Diagnostic::error(span, "this string is not valid UTF-8"));
                }
                '$' => parts
                    .extend([Node::new(Head::Str(std::mem::take(&mut text)), Vec::new(), start), self.interpolated()?]),
                _ => text.push(character),
            }
        }
        self.at += quote.text.len();
        if quote.text.len() == 3 && (self.nesting > 1 || self.peek().kind != Kind::Newline) {
            return unsupported(start, "triple-quoted strings, other than docstrings,");
        }
        let last = self.node(Head::Str(text), Vec::new(), start)?;
        if parts.is_empty() {
            return Ok(last);
        }
        parts.push(last);
        parts.retain(|part| part.head != Head::Str(String::new()));
        self.node(Head::Text, parts, start)
    }

    fn escape(&mut self) -> Checked<char> {
        let place = self.file.span(self.at - 1, self.at + 1);
        let character = match self.file.text[self.at..].chars().next() {
            Some('n') => '\n',
            Some('t') => '\t',
            Some('r') => '\r',
            Some('e') => '\x1b',
            Some(same @ ('\\' | '"' | '$' | '\'')) => same,
            _ => return unsupported(place, "escapes other than \\n, \\t, \\r, \\e, \\\\, \\\" and \\$"),
        };
        self.at += 1;
        Ok(character)
    }

    /// What follows a `$`.
    fn interpolated(&mut self) -> Checked<Node> {
        let (from, length) = (self.at, word_length(&self.file.text[self.at..]));
        match self.file.text[from..].starts_with('(') {
            true => self.parentheses(),
            false if length == 0 => self.expected("a name or '(' after '$'"),
            false => {
                self.at += length;
                Ok(Node::named(&self.file.text[from..self.at], self.file.span(from, self.at)))
            }
        }
    }

    /// macro-call: "@" name ("(" arguments ")" | statement*)
    fn macro_call(&mut self) -> Checked<Node> {
        let mark = self.bump();
        let (start, name) = (self.span_of(mark), self.bump().text.to_owned());
        if self.file.text[self.at..].starts_with('(') {
            self.bump();
            let arguments = self.arguments()?;
            return self.node(Head::Macro(name), arguments, start);
        }
        // These are hints, and stand for their statement.
        if matches!(name.as_str(), "inbounds" | "simd" | "fastmath" | "inline" | "noinline" | "threads") {
            let _ = self.eat("ivdep") || (self.eat(":") && self.bump().kind == Kind::Word);
            return self.assignment(!self.mode.skips_newlines);
        }
        let arguments = self.within(Mode { minds_spaces: true, skips_newlines: false, ..self.mode }, |parser| {
            let mut arguments = Vec::new();
            while !matches!(parser.peek().text, "" | "\n" | ";" | ")" | "]" | "," | "end") {
                arguments.push(parser.assignment(false)?);
            }
            Ok(arguments)
        })?;
        self.node(Head::Macro(name), arguments, start)
    }
}
