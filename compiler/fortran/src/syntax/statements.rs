//! Action statements: those that fit on one line.

use super::ast::*;
use super::cursor::{Parsed, Parser};

const IO_STATEMENTS: &[(&str, IoKind)] = &[
    ("write", IoKind::Write),
    ("read", IoKind::Read),
    ("open", IoKind::Open),
    ("close", IoKind::Close),
    ("inquire", IoKind::Inquire),
    ("rewind", IoKind::Rewind),
    ("backspace", IoKind::Backspace),
    ("end file", IoKind::Endfile),
    ("flush", IoKind::Flush),
    ("wait", IoKind::Wait),
];

const UNSUPPORTED: &[&str] =
    &["change team", "form team", "sync team", "event post", "event wait", "structure", "record", "encode", "decode"];

impl Parser<'_> {
    /// Whether the statement is a designator, `=` or `=>`, and one expression. This is what tells the
    /// fixed-form assignment `DO10I=1.5` from the loop `DO10I=1,5`.
    pub fn at_assignment(&mut self) -> bool {
        self.looking_at(|p| {
            if !p.skip_name() {
                return false;
            }
            while p.skip_group() || (p.eat("%") && p.skip_name()) {}
            p.eat("=") && p.skip_to(b",") != b','
        })
    }

    pub fn assignment(&mut self) -> Parsed<StmtKind> {
        let target = self.designator()?;
        if self.eat("=>") {
            return Ok(StmtKind::PointerAssign { pointer: target, target: self.expression()? });
        }
        self.expect("=")?;
        Ok(StmtKind::Assign { target, value: self.expression()? })
    }

    /// The statement that a logical `IF`, `WHERE` or `FORALL` controls.
    fn controlled(&mut self) -> Parsed<Vec<Stmt>> {
        let span = self.statement_span();
        let kind = if self.at_assignment() { self.assignment()? } else { self.nested(Self::action)? };
        Ok(vec![Stmt { name: None, kind, span }])
    }

    fn optional_expression(&mut self) -> Parsed<Option<Expr>> {
        (!self.at_end() && self.peek() != b',').then(|| self.expression()).transpose()
    }

    pub fn action(&mut self) -> Parsed<StmtKind> {
        let span = self.statement_span();
        Ok(if self.keyword("call") {
            StmtKind::Call { call: self.designator()? }
        } else if self.keyword("if") {
            self.if_statement()?
        } else if self.keyword("print") {
            self.short_io(IoKind::Write)?
        } else if let Some(statement) = self.one_of(IO_STATEMENTS) {
            self.io(statement)?
        } else if self.keyword("continue") {
            StmtKind::Continue
        } else if self.keyword("go to") {
            self.goto()?
        } else if self.keyword("exit") {
            StmtKind::Exit { construct: self.eat_name() }
        } else if self.keyword("cycle") {
            StmtKind::Cycle { construct: self.eat_name() }
        } else if self.keyword("return") {
            StmtKind::Return { alternate: self.optional_expression()? }
        } else if let Some(is_error) = self.one_of(&[("stop", false), ("error stop", true), ("fail image", true)]) {
            let code = self.optional_expression()?;
            let quiet = self.eat(",").then(|| self.argument()).transpose()?.map(|quiet| quiet.value);
            StmtKind::Stop { is_error, code, quiet }
        } else if self.keyword("allocate") {
            self.parenthesized(|p| {
                Ok(StmtKind::Allocate { type_spec: p.type_prefix()?, arguments: p.list(Self::argument)? })
            })?
        } else if self.keyword("deallocate") {
            StmtKind::Deallocate { arguments: self.arguments()? }
        } else if self.keyword("nullify") {
            StmtKind::Nullify { pointers: self.arguments()? }
        } else if self.keyword("where") {
            StmtKind::Where { branches: vec![Branch { condition: Some(self.condition()?), body: self.controlled()? }] }
        } else if self.keyword("forall") {
            StmtKind::Forall { header: self.concurrent_header()?, body: self.controlled()? }
        } else if self.keyword("assign") {
            let label = self.expect_label()?;
            self.expect("to")?;
            StmtKind::AssignLabel { label, variable: self.named()? }
        } else if self.keyword("entry") {
            let (name, signature) = (self.name()?, self.signature()?);
            self.declare(DeclKind::Entry { name: name.clone(), signature }, span);
            StmtKind::Entry { name }
        } else if ["sync all", "sync images", "sync memory", "lock", "unlock"].iter().any(|words| self.keyword(words)) {
            StmtKind::Synchronize { arguments: if self.at_end() { Vec::new() } else { self.arguments()? } }
        } else if let Some(words) = UNSUPPORTED.iter().find(|words| self.keyword(words)) {
            return Err(self.error(span, format!("the {} statement is not supported", words.to_uppercase())));
        } else if self.keyword("pause") {
            StmtKind::Pause { code: self.optional_expression()? }
        } else if self.looking_at(|p| p.skip_to(b"=") == b'=') && self.looking_at(|p| p.skip_name() && !p.skip_name()) {
            // A faulty assignment: parsing it finds the place.
            self.assignment()?
        } else {
            return Err(self.expected("a statement"));
        })
    }

    /// IF (condition) action | IF (value) label, label, label
    fn if_statement(&mut self) -> Parsed<StmtKind> {
        let value = self.condition()?;
        if self.at_end() {
            return Err(self.expected("THEN or a statement"));
        }
        if !self.peek().is_ascii_digit() {
            return Ok(StmtKind::If { branches: vec![Branch { condition: Some(value), body: self.controlled()? }] });
        }
        match self.list(Self::expect_label)? {
            labels if labels.len() == 3 => Ok(StmtKind::ArithmeticIf { value, labels }),
            _ => Err(self.error(value.span, "an arithmetic IF needs three labels")),
        }
    }

    /// GO TO label | GO TO (labels) [,] expr | GO TO variable [[,] (labels)]
    fn goto(&mut self) -> Parsed<StmtKind> {
        if let Some(label) = self.eat_label() {
            return Ok(StmtKind::Goto { label });
        }
        if self.peek() == b'(' {
            let labels = self.parenthesized_list(Self::expect_label)?;
            self.eat(",");
            return Ok(StmtKind::ComputedGoto { labels, selector: self.expression()? });
        }
        let variable = self.named()?;
        self.eat(",");
        self.skip_group();
        Ok(StmtKind::AssignedGoto { variable })
    }

    /// keyword (specifiers) [items] | READ format [, items] | keyword unit
    fn io(&mut self, statement: IoKind) -> Parsed<StmtKind> {
        let is_transfer = matches!(statement, IoKind::Read | IoKind::Write | IoKind::Inquire);
        if self.peek() != b'(' && statement == IoKind::Read {
            return self.short_io(statement);
        }
        if !is_transfer && !self.looking_at(|p| p.skip_group() && p.at_end()) {
            let specifiers = vec![Argument { keyword: None, value: self.expression()? }];
            return Ok(StmtKind::Io { statement, specifiers, items: Vec::new() });
        }
        let specifiers = self.arguments()?;
        self.eat(",");
        let items = if is_transfer && !self.at_end() { self.list(Self::expression)? } else { Vec::new() };
        Ok(StmtKind::Io { statement, specifiers, items })
    }

    /// format [, items], on the default unit
    fn short_io(&mut self, statement: IoKind) -> Parsed<StmtKind> {
        let star = |span| Argument { keyword: None, value: Expr { kind: ExprKind::Star, span } };
        let span = self.here();
        let format = if self.eat("*") { star(span) } else { Argument { keyword: None, value: self.expression()? } };
        let mut items = Vec::new();
        if !self.at_end() {
            self.expect(",")?;
            items = self.list(Self::expression)?;
        }
        Ok(StmtKind::Io { statement, specifiers: vec![star(span), format], items })
    }
}
