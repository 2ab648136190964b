//! Macro expansion.

use super::Preprocessor;
use crate::names::Name;
use crate::token::{Kind, Token};
use crate::{MAX_NESTING, lexer, literal};
use std::rc::Rc;
use terrace_source::{Diagnostic, Span};

pub struct Macro {
    pub span: Span,
    pub form: Form,
    /// The last one collects the variable arguments of a variadic macro.
    pub parameters: Vec<Name>,
    pub body: Vec<Token>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Object,
    Function,
    Variadic,
    Dynamic(Dynamic),
}

/// Names whose replacement is computed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dynamic {
    File,
    Line,
    Counter,
    Pragma,
    Defined,
    HasInclude,
    HasAttribute,
    HasBuiltin,
    HasNothing,
}

struct Argument {
    raw: Vec<Token>,
    expanded: Option<Vec<Token>>,
}

impl Preprocessor<'_> {
    pub(super) fn define_dynamic_macros(&mut self) {
        for (spelling, dynamic) in [
            ("__FILE__", Dynamic::File),
            ("__LINE__", Dynamic::Line),
            ("__COUNTER__", Dynamic::Counter),
            ("_Pragma", Dynamic::Pragma),
            ("defined", Dynamic::Defined),
            ("__has_include", Dynamic::HasInclude),
            ("__has_attribute", Dynamic::HasAttribute),
            ("__has_builtin", Dynamic::HasBuiltin),
            ("__has_c_attribute", Dynamic::HasNothing),
            ("__has_extension", Dynamic::HasNothing),
            ("__has_feature", Dynamic::HasNothing),
        ] {
            let form = Form::Dynamic(dynamic);
            let definition = Macro { span: Span::NONE, form, parameters: Vec::new(), body: Vec::new() };
            self.macros[self.output.names.intern(spelling)] = Some(Rc::new(definition));
        }
    }

    #[inline]
    pub(super) fn next_expanded(&mut self) -> Token {
        loop {
            let mut token = self.next_raw();
            token.after_space |= std::mem::take(&mut self.space_left_over);
            if token.kind != Kind::Identifier || self.macros[token.name].is_none() || !self.expand(&mut token) {
                return token;
            }
        }
    }

    /// Expands `tokens` on their own, as if nothing followed them.
    pub(super) fn expand_all(&mut self, tokens: &[Token]) -> Vec<Token> {
        let Some(last) = tokens.last() else { return Vec::new() };
        if self.depth == MAX_NESTING {
            self.give_up(last.span, format!("macro calls are nested more than {MAX_NESTING} deep"));
            return Vec::new();
        }
        self.depth += 1;
        self.account_for(tokens.len(), last.span);
        self.pending.push(Token::mark(Kind::End, last.span));
        self.pending.extend(tokens.iter().rev());
        let expanded = std::iter::repeat_with(|| self.next_expanded()).take_while(|t| t.kind != Kind::End).collect();
        self.depth -= 1;
        expanded
    }

    /// Pushes the replacement of the macro that `token` names; false if the token stands for itself.
    fn expand(&mut self, token: &mut Token) -> bool {
        token.painted |= self.disabled[token.name];
        let Some(definition) = self.macros[token.name].clone().filter(|_| !token.painted && self.output.complete)
        else {
            return false;
        };
        let mut arguments = match definition.form {
            Form::Object => Vec::new(),
            Form::Dynamic(dynamic) => return self.expand_dynamic(dynamic, *token),
            Form::Function | Form::Variadic if !self.eat_open_paren() => return false,
            Form::Function | Form::Variadic => match self.arguments(&definition, *token) {
                Some(arguments) => arguments,
                None => return true,
            },
        };
        self.output.origins.expand(token.span, definition.span);
        let mut result = self.substitute(&definition, &definition.body, &mut arguments, token.span);
        result.retain(|token| token.kind != Kind::Placemarker);
        self.account_for(result.len() + 1, token.span);
        self.disabled[token.name] = true;
        self.pending.push(Token::new(Kind::MacroEnd, token.name, token.span));
        self.push_replacement(&mut result, *token);
        true
    }

    fn push_replacement(&mut self, replacement: &mut [Token], replaced: Token) {
        if let Some(first) = replacement.first_mut() {
            (first.after_space, first.starts_line) = (replaced.after_space, replaced.starts_line);
        }
        self.space_left_over = replacement.is_empty() && replaced.after_space;
        self.pending.extend(replacement.iter().rev());
    }

    fn eat_open_paren(&mut self) -> bool {
        let next = self.next_raw();
        if next.kind != Kind::LeftParen {
            self.pending.push(next);
        }
        next.kind == Kind::LeftParen
    }

    /// The tokens up to the closing parenthesis, split at commas into at most `most` lists.
    fn parenthesized(&mut self, name: Token, most: usize) -> Option<Vec<Vec<Token>>> {
        let (mut lists, mut list, mut depth) = (Vec::new(), Vec::new(), 0);
        loop {
            let mut token = self.next_raw();
            match token.kind {
                Kind::End => {
                    self.pending.push(token);
                    self.give_up(name.span, format!("the arguments of '{}' have no closing ')'", self.spelling(name)));
                    return None;
                }
                Kind::RightParen if depth == 0 => break,
                Kind::Comma if depth == 0 && lists.len() + 1 < most => {
                    lists.push(std::mem::take(&mut list));
                    continue;
                }
                Kind::LeftParen => depth += 1,
                Kind::RightParen => depth -= 1,
                Kind::Identifier => token.painted |= self.disabled[token.name],
                _ => {}
            }
            list.push(Token { starts_line: false, ..token });
        }
        lists.push(list);
        Some(lists)
    }

    fn arguments(&mut self, definition: &Macro, name: Token) -> Option<Vec<Argument>> {
        let (wanted, variadic) = (definition.parameters.len(), definition.form == Form::Variadic);
        let mut lists = self.parenthesized(name, if variadic { wanted } else { usize::MAX })?;
        if variadic && lists.len() + 1 == wanted {
            lists.push(Vec::new());
        } else if wanted == 0 && lists.len() == 1 && lists[0].is_empty() {
            lists.clear();
        }
        if lists.len() != wanted {
            let takes = crate::count_of_arguments(wanted - usize::from(variadic), variadic);
            let message = format!("macro '{}' takes {takes}, but is given {}", self.spelling(name), lists.len());
            self.diagnostics.push(Diagnostic::error(name.span, message).note(definition.span, "it is defined here"));
            self.output.complete = false;
            return None;
        }
        Some(lists.into_iter().map(|raw| Argument { raw, expanded: None }).collect())
    }

    /// `body` with its parameters replaced and its `#` and `##` operators applied.
    fn substitute(&mut self, definition: &Macro, body: &[Token], arguments: &mut [Argument], span: Span) -> Vec<Token> {
        let mut result: Vec<Token> = Vec::with_capacity(body.len());
        let (mut at, mut pasting) = (0, false);
        while let Some(&first) = body.get(at).filter(|_| self.output.complete) {
            if first.kind == Kind::HashHash {
                (at, pasting) = (at + 1, true);
                continue;
            }
            let quoting = first.kind == Kind::Hash && definition.form != Form::Object && at + 1 < body.len();
            at += usize::from(quoting) + 1;
            let (token, start) = (body[at - 1], result.len());
            let is_named = |name: Name| token.kind == Kind::Identifier && token.name == name;
            if let Some(index) = definition.parameters.iter().position(|&name| is_named(name)) {
                let is_rest = definition.form == Form::Variadic && index + 1 == arguments.len();
                if quoting || pasting || body.get(at).is_some_and(|next| next.kind == Kind::HashHash) {
                    result.extend(&arguments[index].raw);
                } else {
                    result.extend(self.expanded(&mut arguments[index]));
                    self.account_for(result.len() - start, span);
                }
                // GNU's `, ## __VA_ARGS__` pastes nothing, and drops the comma if there are no arguments.
                if is_rest && pasting && result[..start].last().is_some_and(|last| last.kind == Kind::Comma) {
                    result.truncate(result.len() - usize::from(result.len() == start));
                    pasting = false;
                    continue;
                }
            } else if definition.form == Form::Variadic && is_named(self.variadic_option) {
                let length = group_length(&body[at..]);
                if length > 0 && arguments.last_mut().is_some_and(|rest| !self.expanded(rest).is_empty()) {
                    result.extend(self.substitute(definition, &body[at + 1..at + length - 1], arguments, span));
                }
                at += length;
            } else {
                result.push(Token { span, ..token });
            }
            if quoting {
                let quoted = self.stringize(&result.split_off(start), span);
                result.push(quoted);
            } else if result.len() == start {
                result.push(Token::mark(Kind::Placemarker, span));
            }
            result[start].after_space = first.after_space;
            if std::mem::take(&mut pasting) && start > 0 {
                let right = result.remove(start);
                result[start - 1] = self.paste(result[start - 1], right, span);
            }
        }
        result
    }

    fn expanded<'a>(&mut self, argument: &'a mut Argument) -> &'a [Token] {
        if !argument.raw.iter().any(|token| token.kind == Kind::Identifier && self.macros[token.name].is_some()) {
            return &argument.raw;
        }
        argument.expanded.get_or_insert_with(|| self.expand_all(&argument.raw))
    }

    fn stringize(&mut self, tokens: &[Token], span: Span) -> Token {
        let text = self.join(tokens, |text, kind, spelling| match kind {
            Kind::String | Kind::Character => {
                let quoted = literal::quote(spelling);
                text.push_str(&quoted[1..quoted.len() - 1]);
            }
            _ => text.push_str(spelling),
        });
        self.account_for(text.len() / 2, span);
        self.make_token(Kind::String, &format!("\"{text}\""), span)
    }

    fn paste(&mut self, left: Token, right: Token, span: Span) -> Token {
        let pasted = match (left.kind, right.kind) {
            (Kind::Placemarker, _) => right,
            (_, Kind::Placemarker) => left,
            _ => {
                let text = [self.spelling(left), self.spelling(right)].concat();
                let (kind, length) = lexer::scan(text.as_bytes());
                if length != text.len() {
                    self.give_up(span, format!("'##' makes '{text}', which is not one token"));
                }
                self.account_for(length / 2, span);
                self.make_token(kind, &text, span)
            }
        };
        Token { after_space: left.after_space, ..pasted }
    }

    fn expand_dynamic(&mut self, dynamic: Dynamic, token: Token) -> bool {
        let (kind, spelling) = match dynamic {
            Dynamic::File => {
                let name = self.current.presumed_name.as_ref().unwrap_or(&self.current.lexer.file.name);
                (Kind::String, literal::quote(name))
            }
            Dynamic::Line => {
                let line = i64::from(self.current.lexer.file.line(token.span.start)) + self.current.line_shift;
                (Kind::Number, line.to_string())
            }
            Dynamic::Counter => {
                self.counter += 1;
                (Kind::Number, (self.counter - 1).to_string())
            }
            Dynamic::Defined if !self.in_condition => return false,
            Dynamic::Pragma if self.depth > 0 => return false,
            Dynamic::Pragma => {
                let operand = self.operand(token);
                self.pragma_operator(&operand, token.span);
                return true;
            }
            Dynamic::Defined
            | Dynamic::HasInclude
            | Dynamic::HasAttribute
            | Dynamic::HasBuiltin
            | Dynamic::HasNothing => {
                let operand = self.operand(token);
                (Kind::Number, u8::from(self.answer(dynamic, &operand, token.span)).to_string())
            }
        };
        let replacement = self.make_token(kind, &spelling, token.span);
        self.push_replacement(&mut [replacement], token);
        true
    }

    /// The unexpanded operand of `defined` and its kin: one token, or several in parentheses.
    fn operand(&mut self, operator: Token) -> Vec<Token> {
        if self.eat_open_paren() {
            return self.parenthesized(operator, 1).unwrap_or_default().concat();
        }
        let token = self.next_raw();
        if token.kind == Kind::End {
            self.pending.push(token);
        }
        vec![token]
    }

    fn answer(&mut self, question: Dynamic, operand: &[Token], span: Span) -> bool {
        match (question, operand) {
            (Dynamic::HasInclude, _) => self
                .header_name(operand, span)
                .is_some_and(|(name, angled)| self.find_header(&name, angled, span).is_some()),
            (Dynamic::Defined, [name]) if name.kind == Kind::Identifier => self.macros[name.name].is_some(),
            (Dynamic::Defined, _) => {
                self.diagnostics.error(span, "'defined' needs the name of a macro");
                false
            }
            (Dynamic::HasAttribute, &[name]) => crate::parse::is_supported_attribute(self.spelling(name)),
            (Dynamic::HasBuiltin, &[name]) => crate::parse::is_builtin(self.spelling(name)),
            _ => false,
        }
    }
}

/// The number of tokens in the parenthesised group that starts `tokens`; 0 if there is none.
fn group_length(tokens: &[Token]) -> usize {
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate() {
        depth += i32::from(token.kind == Kind::LeftParen) - i32::from(token.kind == Kind::RightParen);
        if depth <= 0 {
            return if index == 0 { 0 } else { index + 1 };
        }
    }
    0
}
