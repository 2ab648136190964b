//! Operators, by precedence climbing.

use super::lexer::{Kind, Token};
use super::{Head, Mode, Node, Parser};
use crate::{Checked, unsupported};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Choice,
    Or,
    And,
    Comparison,
    Pipe,
    Range,
    Sum,
    Product,
    Shift,
    Prefix,
}

/// The level of an infix operator, and that of its right operand.
fn levels(operator: &str) -> Option<(Level, Level)> {
    use Level::*;
    Some(match operator.trim_prefix('.') {
        "?" | "->" => (Choice, Choice),
        "||" => (Or, Or),
        "&&" => (And, And),
        "==" | "!=" | "≠" | "<" | "<=" | "≤" | ">" | ">=" | "≥" | "===" | "!==" | "≈" | "<:" | "isa" | "in" | "∈" => {
            (Comparison, Pipe)
        }
        "|>" => (Pipe, Range),
        ":" => (Range, Sum),
        "+" | "-" | "|" | "⊻" => (Sum, Product),
        "*" | "/" | "÷" | "%" | "&" | "⋅" | "\\" | "//" => (Product, Shift),
        "<<" | ">>" | ">>>" => (Shift, Prefix),
        _ => return None,
    })
}

pub fn is_operator(token: Token) -> bool {
    token.kind == Kind::Mark
        && (levels(token.text).is_some_and(|level| level.0 > Level::And) || matches!(token.text, "^" | "!" | "√"))
}

/// The one name of an operator that has several.
pub fn function_name(operator: &str) -> &str {
    match operator.trim_prefix('.') {
        "≠" => "!=",
        "≤" => "<=",
        "≥" => ">=",
        "≈" => "isapprox",
        "∈" => "in",
        "⊻" => "xor",
        "÷" => "div",
        "%" => "rem",
        "⋅" => "dot",
        "√" => "sqrt",
        name => name,
    }
}

impl Parser<'_> {
    /// assignment: tuple [("=" | op "=") assignment]; commas make a tuple only if `with_commas`.
    pub(super) fn assignment(&mut self, with_commas: bool) -> Checked<Node> {
        let mut target = self.expression()?;
        if with_commas && self.peek().text == "," {
            let (start, mut items) = (target.span, vec![target]);
            while self.eat(",") && self.peek().text != "=" {
                self.skip_newlines();
                items.push(self.expression()?);
            }
            target = self.node(Head::Tuple, items, start)?;
        }
        let token = self.peek();
        let head =
            match token.text.strip_suffix('=').filter(|_| token.kind == Kind::Mark && levels(token.text).is_none()) {
                None => return Ok(target),
                Some("") if is_signature(&target) => Head::Function,
                Some("") => Head::Assign,
                Some(operator) => {
                    Head::Update { operator: function_name(operator).to_owned(), dotted: operator.starts_with('.') }
                }
            };
        self.bump();
        self.skip_newlines();
        let (start, value) = (target.span, self.within(self.mode, |parser| parser.assignment(with_commas))?);
        self.node(head, vec![target, value], start)
    }

    pub(super) fn expression(&mut self) -> Checked<Node> {
        let mut value = self.infix(Level::Choice)?;
        while self.eat("where") {
            let (start, mut args) = (value.span, vec![value]);
            if self.eat("{") {
                args.extend(self.list("}", false)?)
            } else {
                args.push(self.infix(Level::Comparison)?)
            }
            value = self.node(Head::Where, args, start)?;
        }
        if self.eat("...") { self.node(Head::Splat, vec![value.clone()], value.span) } else { Ok(value) }
    }

    /// The next token, if it is an infix operator here.
    fn infix_operator(&self) -> Option<(Token<'_>, Level, Level)> {
        let token = self.peek();
        let (level, right) = levels(token.text)?;
        let before_space = self.file.text[token.end()..].starts_with(char::is_whitespace);
        let starts_element = self.mode.minds_spaces && matches!(token.text, "+" | "-" | ":") && !before_space;
        let is_other = token.after_space && (starts_element || (self.mode.in_choice && token.text == ":"));
        (!is_other).then_some((token, level, right))
    }

    pub(super) fn infix(&mut self, least: Level) -> Checked<Node> {
        let mut left = self.within(self.mode, Self::prefix)?;
        while let Some((_, level, right)) = self.infix_operator().filter(|operator| operator.1 >= least) {
            let (operator, start) = (self.bump(), left.span);
            self.skip_newlines();
            let operand = |parser: &mut Self| parser.within(parser.mode, |parser| parser.infix(right));
            left = match operator.text {
                "?" => {
                    let then = self.within(Mode { in_choice: true, ..self.mode }, |parser| parser.assignment(false))?;
                    self.skip_newlines();
                    self.expect(":")?;
                    self.skip_newlines();
                    let otherwise = self.within(self.mode, |parser| parser.assignment(false))?;
                    self.node(Head::If, vec![left, then, otherwise], start)?
                }
                "->" => {
                    let parameters =
                        if left.head == Head::Tuple { left } else { Node::new(Head::Tuple, vec![left], start) };
                    let body = self.within(self.mode, |parser| parser.assignment(false))?;
                    self.node(Head::Lambda, vec![parameters, body], start)?
                }
                "&&" | "||" => {
                    let right = operand(self)?;
                    self.node(if level == Level::And { Head::And } else { Head::Or }, vec![left, right], start)?
                }
                "//" => return unsupported(self.span_of(operator), "rational numbers"),
                ".&&" | ".||" => return unsupported(self.span_of(operator), "'.&&' and '.||'"),
                "|>" => operand(self).and_then(|function| self.node(Head::Call, vec![function, left], start))?,
                _ => {
                    let mut operands = vec![left, operand(self)?];
                    let goes_on = |parser: &Self| parser.infix_operator().is_some_and(|next| next.1 == level);
                    if level == Level::Comparison && goes_on(self) {
                        operands.insert(1, Node::named(function_name(operator.text), self.span_of(operator)));
                        left = self.comparison_chain(operands, operator)?;
                        continue;
                    }
                    if level == Level::Range && goes_on(self) {
                        self.bump();
                        operands.push(operand(self)?);
                    }
                    self.operation(operator, operands)?
                }
            };
        }
        Ok(left)
    }

    fn comparison_chain(&mut self, mut parts: Vec<Node>, first: Token) -> Checked<Node> {
        while self.infix_operator().is_some_and(|next| next.1 == Level::Comparison) {
            let operator = self.bump();
            if [first, operator].iter().any(|operator| operator.text.starts_with('.')) {
                return unsupported(self.span_of(operator), "chains of dotted comparisons");
            }
            self.skip_newlines();
            parts.extend([Node::named(function_name(operator.text), self.span_of(operator)), self.infix(Level::Pipe)?]);
        }
        let start = parts[0].span;
        self.node(Head::Comparison, parts, start)
    }

    fn operation(&self, operator: Token, mut operands: Vec<Node>) -> Checked<Node> {
        let (place, head) =
            (self.span_of(operator), if operator.text.starts_with('.') { Head::Broadcast } else { Head::Call });
        let start = operands[0].span.min(place);
        operands.insert(0, Node::named(function_name(operator.text), place));
        self.node(head, operands, start)
    }

    /// prefix: ("-" | "+" | "!" | "~" | "√") prefix | power
    fn prefix(&mut self) -> Checked<Node> {
        let operator = self.peek();
        let is_value = matches!(super::lexer::next(&self.file.text, operator.end(), true).text, "," | ")");
        if is_value || !matches!(operator.text, "-" | "+" | "!" | "~" | "√" | ".-" | ".!") {
            return self.power();
        }
        self.bump();
        let operand = self.within(self.mode, Self::prefix)?;
        match (operator.text, &operand.head) {
            ("-", &Head::Int(value)) => self.node(Head::Int(value.wrapping_neg()), Vec::new(), self.span_of(operator)),
            _ => self.operation(operator, vec![operand]),
        }
    }

    /// power: postfix ["^" prefix]. A number multiplies a power that touches it, as in `2x^2`.
    fn power(&mut self) -> Checked<Node> {
        let first = self.peek();
        let base = self.postfix()?;
        let next = self.peek();
        let is_coefficient =
            (first.kind == Kind::Number && self.at == first.end()) || (first.text == "(" && next.kind == Kind::Word);
        if is_coefficient && !next.after_space && (next.kind == Kind::Word || matches!(next.text, "(" | "√")) {
            let factor = self.within(self.mode, Self::prefix)?;
            return self.operation(Token { text: "*", ..next }, vec![base, factor]);
        }
        if !matches!(next.text, "^" | ".^") {
            return Ok(base);
        }
        self.bump();
        self.skip_newlines();
        let exponent = self.within(self.mode, Self::prefix)?;
        self.operation(next, vec![base, exponent])
    }

    /// postfix: primary ("(" arguments ")" | ".(" arguments ")" | "[" indices "]" | "{" types "}" | "::" postfix)*
    pub(super) fn postfix(&mut self) -> Checked<Node> {
        let is_number = self.peek().kind == Kind::Number;
        let mut value = self.primary()?;
        loop {
            let (token, start) = (self.peek(), value.span);
            let (head, rest) = match token.text {
                "::" => {
                    self.bump();
                    (Head::Typed, vec![self.within(self.mode, Self::postfix)?])
                }
                "do" => return unsupported(self.span_of(token), "'do' blocks"),
                _ if token.after_space || is_number => return Ok(value),
                "(" | "{" => {
                    self.bump();
                    if token.text == "(" {
                        (Head::Call, self.arguments()?)
                    } else {
                        (Head::Curly, self.list("}", false)?)
                    }
                }
                "[" => {
                    self.bump();
                    let inside = self.brackets(start, true)?;
                    (Head::Index, if inside.head == Head::Vector { inside.args } else { vec![inside] })
                }
                "." if self.file.text[token.end()..].starts_with('(') => {
                    self.at = token.end() + 1;
                    (Head::Broadcast, self.arguments()?)
                }
                "." if matches!(
                    value.name(),
                    Some("Base" | "Threads" | "LinearAlgebra" | "Printf" | "SpecialFunctions")
                ) =>
                {
                    self.bump();
                    value = self.primary()?;
                    value.span = start.to(value.span);
                    continue;
                }
                "." => return unsupported(self.span_of(token), "fields and modules"),
                "'" => return unsupported(self.span_of(token), "adjoints"),
                _ => return Ok(value),
            };
            value = self.node(head, [value].into_iter().chain(rest).collect(), start)?;
        }
    }
}

/// Whether `=` after this defines a function.
fn is_signature(node: &Node) -> bool {
    match node.head {
        Head::Where | Head::Typed => is_signature(&node.args[0]),
        _ => node.head == Head::Call,
    }
}
