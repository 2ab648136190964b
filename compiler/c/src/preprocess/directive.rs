//! Lines that start with `#`.

use super::Preprocessor;
use super::expand::{Form, Macro};
use crate::lexer::Lexer;
use crate::names::Name;
use crate::token::{Kind, Token};
use std::rc::Rc;
use terrace_source::{Diagnostic, Span};

/// An `#if` whose `#endif` has not come yet.
pub struct Conditional {
    pub span: Span,
    taken: bool,
    seen_else: bool,
}

impl Preprocessor<'_> {
    /// Obeys the directive whose `#` was just read.
    pub(super) fn directive(&mut self) {
        let word = self.next_on_line();
        let (name, span) = (self.spelling(word).to_owned(), word.span);
        if name == "include" {
            return self.include(span);
        }
        let line = self.rest_of_line();
        match name.as_str() {
            "" | "ident" | "sccs" => {}
            "define" => self.define(&line, span),
            "undef" => {
                if let Some(name) = self.macro_name(&line, span) {
                    self.macros[name] = None;
                }
            }
            "if" | "ifdef" | "ifndef" => {
                let taken = self.test(&name, &line, span);
                self.current.conditionals.push(Conditional { span, taken, seen_else: false });
                if !taken {
                    self.skip_groups();
                }
            }
            "elif" | "elifdef" | "elifndef" | "else" | "endif" => {
                if !self.next_group(&name, &line, span) {
                    self.skip_groups();
                }
            }
            "line" => self.set_line(&line, span),
            _ if word.kind == Kind::Number => self.set_line(&[&[word], line.as_slice()].concat(), span),
            "error" => self.give_up(span, format!("#error {}", self.text_of(&line))),
            "warning" => self.diagnostics.push(Diagnostic::warning(span, format!("#warning {}", self.text_of(&line)))),
            "pragma" => self.pragma(&line, span),
            "include_next" | "embed" | "import" => self.give_up(span, format!("'#{name}' is not supported yet")),
            _ => self.diagnostics.error(span, format!("'#{name}' is not a preprocessor directive")),
        }
    }

    fn next_on_line(&mut self) -> Token {
        self.current.lexer.next_on_line(&mut self.output.names)
    }

    pub(super) fn rest_of_line(&mut self) -> Vec<Token> {
        std::iter::repeat_with(|| self.next_on_line()).take_while(|token| token.kind != Kind::End).collect()
    }

    fn macro_name(&mut self, line: &[Token], directive: Span) -> Option<Name> {
        match line.first() {
            Some(&token) if token.kind == Kind::Identifier && self.spelling(token) != "defined" => Some(token.name),
            other => {
                self.diagnostics.error(other.map_or(directive, |token| token.span), "expected the name of a macro");
                None
            }
        }
    }

    fn define(&mut self, line: &[Token], directive: Span) {
        let Some(name) = self.macro_name(line, directive) else { return };
        let definition = match self.definition(line[0].span, &line[1..]) {
            Ok(definition) => Rc::new(definition),
            Err((span, message)) => return self.diagnostics.error(span, message),
        };
        if let Some(old) = self.macros[name].replace(definition.clone())
            && (old.parameters != definition.parameters || self.text_of(&old.body) != self.text_of(&definition.body))
            && !crate::headers::contain(self.sources, old.span)
            && !crate::headers::contain(self.sources, definition.span)
        {
            let warning =
                Diagnostic::warning(definition.span, format!("macro '{}' is redefined", &self.output.names[name]));
            self.diagnostics.push(warning.note(old.span, "the earlier definition is here"));
        }
    }

    /// What follows the name in a `#define`.
    fn definition(&self, span: Span, mut rest: &[Token]) -> Result<Macro, (Span, &'static str)> {
        let (mut form, mut parameters) = (Form::Object, Vec::new());
        if rest.first().is_some_and(|open| open.kind == Kind::LeftParen && !open.after_space) {
            let close = rest.iter().position(|token| token.kind == Kind::RightParen);
            let close = close.ok_or((rest[0].span, "this list of macro parameters has no closing ')'"))?;
            form = Form::Function;
            for parameter in rest[1..close].split(|token| token.kind == Kind::Comma).filter(|_| close > 1) {
                let kinds: Vec<Kind> = parameter.iter().map(|token| token.kind).collect();
                let name;
                (name, form) = match (form, kinds.as_slice()) {
                    (Form::Function, [Kind::Identifier]) => (parameter[0].name, form),
                    (Form::Function, [Kind::Identifier, Kind::Ellipsis]) => (parameter[0].name, Form::Variadic),
                    (Form::Function, [Kind::Ellipsis]) => (self.variadic_arguments, Form::Variadic),
                    _ => return Err((parameter.first().unwrap_or(&rest[0]).span, "expected a macro parameter name")),
                };
                if parameters.contains(&name) {
                    return Err((parameter[0].span, "this macro parameter is named twice"));
                }
                parameters.push(name);
            }
            rest = &rest[close + 1..];
            let can_quote = |token: &Token| parameters.contains(&token.name) || token.name == self.variadic_option;
            let is_stray = |&at: &usize| rest[at].kind == Kind::Hash && !rest.get(at + 1).is_some_and(can_quote);
            if let Some(at) = (0..rest.len()).find(is_stray) {
                return Err((rest[at].span, "'#' must be followed by a macro parameter"));
            }
        }
        match [rest.first(), rest.last()].into_iter().flatten().find(|token| token.kind == Kind::HashHash) {
            Some(paste) => Err((paste.span, "'##' cannot start or end a macro")),
            None => Ok(Macro { span, form, parameters, body: rest.to_vec() }),
        }
    }

    fn test(&mut self, directive: &str, line: &[Token], span: Span) -> bool {
        match directive {
            "if" | "elif" => self.condition(line, span),
            "else" => true,
            _ => {
                let defined = self.macro_name(line, span).is_some_and(|name| self.macros[name].is_some());
                defined != directive.ends_with("ndef")
            }
        }
    }

    /// Obeys `#elif`, `#else` or `#endif`, and says whether the lines after it count.
    fn next_group(&mut self, directive: &str, line: &[Token], span: Span) -> bool {
        let Some(mut conditional) = self.current.conditionals.pop() else {
            self.diagnostics.error(span, format!("'#{directive}' has no matching '#if'"));
            return true;
        };
        if directive == "endif" {
            return true;
        }
        if conditional.seen_else {
            self.diagnostics.error(span, format!("'#{directive}' cannot follow '#else'"));
        }
        let active = !conditional.taken && self.test(directive, line, span);
        conditional.seen_else = directive == "else";
        conditional.taken |= active;
        self.current.conditionals.push(conditional);
        active
    }

    /// Skips lines until the innermost conditional ends or takes a branch.
    fn skip_groups(&mut self) {
        let mut depth = 0;
        while self.current.lexer.skip_to_directive() {
            let word = self.next_on_line();
            match self.spelling(word) {
                "if" | "ifdef" | "ifndef" => depth += 1,
                "endif" if depth > 0 => depth -= 1,
                name @ ("elif" | "elifdef" | "elifndef" | "else" | "endif") if depth == 0 => {
                    let (name, line) = (name.to_owned(), self.rest_of_line());
                    if self.next_group(&name, &line, word.span) {
                        return;
                    }
                }
                _ => {}
            }
        }
    }

    fn set_line(&mut self, line: &[Token], span: Span) {
        let line = self.expand_all(line);
        let Some(number) = line.first().and_then(|&token| self.spelling(token).parse::<u32>().ok()) else {
            return self.diagnostics.error(span, "'#line' needs a line number");
        };
        self.current.line_shift = i64::from(number) - i64::from(self.current.lexer.file.line(span.start)) - 1;
        if let Some(name) = line.get(1).and_then(|&token| self.unquoted(token)) {
            self.current.presumed_name = Some(name);
        }
    }

    fn unquoted(&self, token: Token) -> Option<String> {
        let text = self.spelling(token).split_once('"')?.1.strip_suffix('"')?;
        Some(text.replace("\\\"", "\"").replace("\\\\", "\\"))
    }

    /// `_Pragma("...")`.
    pub(super) fn pragma_operator(&mut self, operand: &[Token], span: Span) {
        let Some(text) = self.expand_all(operand).first().and_then(|&token| self.unquoted(token)) else {
            return self.diagnostics.error(span, "'_Pragma' needs a string literal");
        };
        let mut lexer = Lexer::new(self.sources.add("<_Pragma>", &text));
        let tokens = std::iter::repeat_with(|| lexer.next(&mut self.output.names));
        let line: Vec<Token> = tokens.take_while(|token| token.kind != Kind::End).collect();
        self.pragma(&line, span);
    }

    /// Pragmas that are not known here are hints to other compilers, and the standard has them ignored.
    fn pragma(&mut self, line: &[Token], span: Span) {
        let Some((&word, operands)) = line.split_first() else { return };
        let macro_name = operands.get(1).and_then(|&token| self.unquoted(token));
        match (macro_name.map(|name| self.output.names.intern(&name)), self.spelling(word)) {
            (_, "once") => self.include_only_once(),
            (_, "pack") => self.pack(operands, span),
            (Some(name), "push_macro") => self.saved_macros.push((name, self.macros[name].clone())),
            (Some(name), "pop_macro") => {
                if let Some(index) = self.saved_macros.iter().rposition(|saved| saved.0 == name) {
                    self.macros[name] = self.saved_macros.remove(index).1;
                }
            }
            (_, "weak") => self.diagnostics.error(span, "'#pragma weak' is not supported yet"),
            _ => {}
        }
    }

    /// `#pragma pack([push | pop][, N])`.
    fn pack(&mut self, operands: &[Token], span: Span) {
        let (current, mut packing) = (self.output.packing.last().and_then(|last| last.1), None);
        for token in self.expand_all(operands) {
            match self.spelling(token) {
                "(" | ")" | "," => {}
                "push" => {
                    self.saved_packing.push(current);
                    packing = current;
                }
                "pop" => packing = self.saved_packing.pop().flatten(),
                number @ ("1" | "2" | "4" | "8" | "16") => packing = number.parse().ok(),
                _ => self.diagnostics.error(span, "'#pragma pack' takes 'push', 'pop', or 1, 2, 4, 8 or 16"),
            }
        }
        self.output.packing.push((self.output.tokens.len(), packing));
    }
}
