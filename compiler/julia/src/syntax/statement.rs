//! The forms that start with a keyword. In Julia they are expressions too.

use super::lexer::Kind;
use super::{Head, Mode, Node, Parser};
use crate::{Checked, unsupported};
use terrace_source::Span;

/// Those whose functions the prelude has, as far as it has them.
const PACKAGES: [&str; 7] = ["Base", "Threads", "LinearAlgebra", "Printf", "Random", "SpecialFunctions", "Statistics"];

impl Parser<'_> {
    pub(super) fn statement_and_end(&mut self) -> Checked<Node> {
        let statement = self.assignment(true)?;
        match self.peek().text {
            "" | "\n" | ";" | "end" | "else" | "elseif" => Ok(statement),
            _ => self.expected("the end of the statement"),
        }
    }

    /// Statements, up to an `end`, `else` or `elseif`.
    fn block(&mut self, opening: Span) -> Checked<Node> {
        let (start, mut statements) = (self.file.span(self.at, self.at), Vec::new());
        loop {
            match self.skip_separators().text {
                "end" | "else" | "elseif" => return self.node(Head::Block, statements, start),
                "" => return self.expected("'end'").map_err(|error| error.note(opening, "to close this")),
                _ => statements.push(self.statement_and_end()?),
            }
        }
    }

    /// Gives nothing if the next word is no keyword.
    pub(super) fn keyword(&mut self) -> Checked<Option<Node>> {
        let token = self.peek();
        let start = self.span_of(token);
        let head = match token.text {
            "begin" => Head::Block,
            "function" => Head::Function,
            "if" => Head::If,
            "while" => Head::While,
            "for" => Head::For,
            "let" => Head::Let,
            "return" => Head::Return,
            "break" => Head::Break,
            "continue" => Head::Continue,
            "global" => Head::Global,
            "local" => Head::Local,
            "const" => Head::Const,
            "using" | "import" => return self.using().map(Some),
            "struct" | "mutable" | "abstract" | "primitive" => return unsupported(start, "type definitions"),
            "module" | "baremodule" | "export" => return unsupported(start, "modules"),
            "macro" | "quote" => return unsupported(start, "macro definitions and quoted code"),
            "try" | "catch" | "finally" => return unsupported(start, "'try' blocks"),
            "end" | "else" | "elseif" | "do" => return self.expected("an expression"),
            _ => return Ok(None),
        };
        self.bump();
        let args = match head {
            Head::Break | Head::Continue => Vec::new(),
            Head::Return if matches!(self.peek().text, "" | "\n" | ";" | ")" | ":" | "end") => Vec::new(),
            Head::Return | Head::Global | Head::Local | Head::Const => vec![self.assignment(true)?],
            _ => self.within(Mode::default(), |parser| {
                let args = parser.compound(&head, start)?;
                parser.expect("end").map(|()| args)
            })?,
        };
        self.node(head, args, start).map(Some)
    }

    /// What lies between a keyword and its `end`.
    fn compound(&mut self, head: &Head, start: Span) -> Checked<Vec<Node>> {
        let mut args = match head {
            Head::Block => return Ok(self.block(start)?.args),
            Head::For => self.bindings()?,
            Head::Let => {
                let mut bindings = Vec::new();
                while !matches!(self.peek().text, "\n" | ";") && (bindings.is_empty() || self.eat(",")) {
                    bindings.push(self.assignment(false)?);
                }
                bindings
            }
            _ => vec![self.expression()?],
        };
        args.push(self.block(start)?);
        let next = self.span_of(self.peek());
        if *head == Head::If && self.eat("else") {
            args.push(self.block(next)?);
        } else if *head == Head::If && self.eat("elseif") {
            let rest = self.within(self.mode, |parser| parser.compound(head, next))?;
            args.push(self.node(Head::If, rest, next)?);
        }
        Ok(args)
    }

    /// The library needs no importing, so this only checks the names of the packages.
    fn using(&mut self) -> Checked<Node> {
        let (keyword, mut names_packages) = (self.bump(), true);
        while !matches!(self.peek().text, "" | "\n" | ";") {
            let token = self.bump();
            names_packages &= token.text != ":";
            if names_packages && token.kind == Kind::Word && !PACKAGES.contains(&token.text) {
                return unsupported(self.span_of(token), format_args!("packages such as {}", token.text));
            }
        }
        self.node(Head::Block, Vec::new(), self.span_of(keyword))
    }
}
