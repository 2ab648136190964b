//! Sequences of statements, and the constructs that hold them.

use super::ast::*;
use super::cursor::{Parsed, Parser};
use terrace_source::Span;

/// Which statements a sequence may hold.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Specification,
    Execution,
}

/// Whether the statement could be a statement function, which declarations may follow.
fn may_be_statement_function(kind: &StmtKind) -> bool {
    matches!(kind, StmtKind::Assign { target: Expr { kind: ExprKind::Apply { .. }, .. }, .. })
}

impl Parser<'_> {
    /// The declarations and statements of a unit or `BLOCK`.
    pub fn scope_body(&mut self) -> Vec<Stmt> {
        self.sequence(Part::Specification, None)
    }

    fn block(&mut self) -> Vec<Stmt> {
        self.sequence(Part::Execution, None)
    }

    /// Statements up to one that continues or ends a construct, or through the one labelled `last`.
    fn sequence(&mut self, mut part: Part, last: Option<u32>) -> Vec<Stmt> {
        let start = self.open_statements.len();
        while !self.at_end_of_file() {
            let span = self.statement_span();
            let is_assignment = self.at_assignment();
            if !is_assignment && self.format_statement(span) {
                continue;
            }
            self.open_statements.extend(self.label().map(|label| Stmt {
                name: None,
                kind: StmtKind::Label { label },
                span,
            }));
            let name = self.attempt(|p| p.eat_name().filter(|_| !is_assignment && !p.eat("::") && p.eat(":")));
            let is_plain = !is_assignment && name.is_none();
            if is_plain && self.at_sequence_end() {
                break;
            }
            let is_data = is_plain && self.looking_at(|p| p.keyword("data"));
            if is_plain && self.declaration() {
                if part == Part::Execution && !is_data {
                    self.error(span, "declarations must come before the first executable statement");
                }
                continue;
            }
            let kind = match is_assignment {
                true => self.finish(Self::assignment),
                false => self
                    .nested(|p| Ok(p.executable(name.as_ref(), span)))
                    .unwrap_or_else(|_| self.finish(|_| Ok(StmtKind::Continue))),
            };
            if let Some(kind) = kind {
                if !may_be_statement_function(&kind) && !matches!(kind, StmtKind::Entry { .. }) {
                    part = Part::Execution;
                }
                self.open_statements.push(Stmt { name, kind, span });
            }
            if last.is_some() && self.finished_label == last {
                break;
            }
        }
        self.open_statements.drain(start..).collect()
    }

    fn at_sequence_end(&mut self) -> bool {
        let words = ["else", "case", "contains", "type is (", "class is (", "class default", "rank (", "rank default"];
        let rest = self.rest();
        (rest.starts_with(b"end") && !self.looking_at(|p| p.keyword("end file")))
            || rest.starts_with(b"else")
            || self.looking_at(|p| words.iter().any(|word| p.keyword(word)))
            || self.looking_at(|p| p.keyword("subroutine") || p.keyword("function"))
            || (rest.contains(&b' ') && self.at_subprogram())
    }

    fn format_statement(&mut self, span: Span) -> bool {
        if !self.looking_at(|p| p.keyword("format (")) {
            return false;
        }
        self.keyword("format");
        match self.label() {
            Some(label) => {
                let text = self.rest().into();
                self.declare(DeclKind::Format { label, text }, span);
            }
            None => drop(self.error(span, "a FORMAT statement needs a label")),
        }
        self.next_statement();
        true
    }

    /// A construct or an action statement, through its last line.
    fn executable(&mut self, name: Option<&Ident>, span: Span) -> Option<StmtKind> {
        let opens = |p: &mut Self, keyword: &str, tail: &str| {
            p.looking_at(|p| p.keyword(keyword) && p.skip_group() && p.eat(tail) && p.at_end()) && p.keyword(keyword)
        };
        if opens(self, "if", "then") {
            Some(StmtKind::If { branches: self.branches(["if", "else if", "else", "then"], name, span) })
        } else if opens(self, "where", "") {
            Some(StmtKind::Where { branches: self.branches(["where", "else where", "else where", ""], name, span) })
        } else if opens(self, "forall", "") {
            let (header, body) = (self.finish(Self::concurrent_header), self.block_until("forall", name, span));
            Some(StmtKind::Forall { header: header?, body })
        } else if self.keyword("do") {
            self.do_construct(name, span)
        } else if self.keyword("select case") {
            let (selector, cases) = (self.finish(Self::condition), self.cases("case", name, span));
            Some(StmtKind::SelectCase { selector: selector?, cases })
        } else if self.keyword("select rank") {
            let (selector, cases) = (self.finish(|p| p.parenthesized(Self::argument)), self.cases("rank", name, span));
            Some(StmtKind::SelectRank { selector: selector?, cases })
        } else if self.keyword("select type") {
            let (selector, guards) = (self.finish(|p| p.parenthesized(Self::argument)), self.guards(name, span));
            Some(StmtKind::SelectType { selector: selector?, guards })
        } else if self.keyword("associate") {
            let (associations, body) = (self.finish(Self::arguments), self.block_until("associate", name, span));
            Some(StmtKind::Associate { associations: associations?, body })
        } else if let Some(keyword) = self.one_of(&[("block", "block"), ("critical", "critical")]) {
            self.skip_group();
            self.finish(|_| Ok(()));
            let outer = std::mem::take(&mut self.declarations);
            let body = self.scope_body();
            let declarations = std::mem::replace(&mut self.declarations, outer);
            self.end_construct(keyword, name, span);
            Some(StmtKind::Block { declarations, body })
        } else {
            self.finish(Self::action)
        }
    }

    fn block_until(&mut self, keyword: &str, name: Option<&Ident>, opening: Span) -> Vec<Stmt> {
        let body = self.block();
        self.end_construct(keyword, name, opening);
        body
    }

    /// END keyword [name]. Any other statement is left for an outer construct.
    pub fn end_construct(&mut self, keyword: &str, name: Option<&Ident>, opening: Span) {
        let upper = || keyword.to_uppercase();
        if self.attempt(|p| (p.eat("end") && p.keyword(keyword)).then_some(())).is_none() {
            let message = format!("this {0} has no matching END {0}", upper());
            self.error(opening, message);
            if self.at_unit_end() && ["subroutine", "function", "procedure"].contains(&keyword) {
                self.next_statement();
            }
            return;
        }
        self.finish(|p| match ((!p.at_end()).then(|| p.generic_name()).transpose()?, name) {
            (Some(found), Some(name)) if found.name != name.name && !name.name.is_empty() => {
                Err(p.error(found.span, format!("expected 'END {} {}', found '{}'", upper(), name.name, found.name)))
            }
            _ => Ok(()),
        });
    }

    /// The branches of `IF` or `WHERE`, from the first condition on.
    fn branches(&mut self, [keyword, other, last, tail]: [&str; 4], name: Option<&Ident>, span: Span) -> Vec<Branch> {
        let mut branches = Vec::with_capacity(2);
        loop {
            let has_condition =
                branches.is_empty() || self.looking_at(|p| p.keyword(other) && p.peek() == b'(') && self.keyword(other);
            if !has_condition && !self.keyword(last) {
                break;
            }
            let condition = self.finish(|p| {
                let condition = has_condition.then(|| p.condition()).transpose()?;
                if has_condition {
                    p.expect(tail)?;
                }
                p.eat_name();
                Ok(condition)
            });
            branches.push(Branch { condition: condition.flatten(), body: self.block() });
            if !has_condition {
                break;
            }
        }
        self.end_construct(keyword, name, span);
        branches
    }

    /// DO [label] [,] [control | WHILE (condition) | CONCURRENT header locality]
    fn do_construct(&mut self, name: Option<&Ident>, span: Span) -> Option<StmtKind> {
        let last = self.eat_label();
        self.eat(",");
        let mut kind = self.finish(|p| {
            let body = Vec::new();
            Ok(if p.looking_at(|p| p.keyword("while (")) && p.keyword("while") {
                StmtKind::DoWhile { condition: p.condition()?, body }
            } else if p.looking_at(|p| p.keyword("concurrent (")) && p.keyword("concurrent") {
                let (header, mut locals, mut initialized) = (p.concurrent_header()?, Vec::new(), Vec::new());
                while let Some(locality) = p.eat_name() {
                    match &*locality.name {
                        "local" => locals.extend(p.parenthesized_list(Self::name)?),
                        "local_init" => initialized.extend(p.parenthesized_list(Self::name)?),
                        "shared" | "default" | "reduce" if p.skip_group() => {}
                        _ => {
                            return Err(p.error(locality.span, "expected LOCAL, LOCAL_INIT, SHARED, REDUCE or DEFAULT"));
                        }
                    }
                }
                StmtKind::DoConcurrent { header, locals, initialized, body }
            } else {
                StmtKind::Do { control: (!p.at_end()).then(|| p.loop_control(",")).transpose()?.map(Box::new), body }
            })
        });
        let statements = self.sequence(Part::Execution, last);
        if last.is_none() || self.finished_label != last {
            self.end_construct("do", name, span);
        }
        if let Some(StmtKind::Do { body, .. } | StmtKind::DoWhile { body, .. } | StmtKind::DoConcurrent { body, .. }) =
            &mut kind
        {
            *body = statements;
        }
        kind
    }

    /// ([type ::] name = start:end[:step], ... [, mask])
    pub fn concurrent_header(&mut self) -> Parsed<Box<Concurrent>> {
        self.parenthesized(|p| {
            let mut header =
                Concurrent { type_spec: p.type_prefix()?, controls: vec![p.loop_control(":")?], mask: None };
            while header.mask.is_none() && p.eat(",") {
                match p.looking_at(|p| p.skip_name() && !p.eat("==") && p.eat("=")) {
                    true => header.controls.push(p.loop_control(":")?),
                    false => header.mask = Some(p.expression()?),
                }
            }
            Ok(Box::new(header))
        })
    }

    /// [keyword (values) block | keyword DEFAULT block]... END SELECT
    fn cases(&mut self, keyword: &str, name: Option<&Ident>, span: Span) -> Vec<Case> {
        let mut cases = Vec::new();
        while self.keyword(keyword) {
            let values = self.finish(|p| {
                let values =
                    if p.keyword("default") { Vec::new() } else { p.parenthesized(|p| p.list(Self::argument))? };
                p.eat_name();
                Ok(values)
            });
            cases.push(Case { values: values.unwrap_or_default(), body: self.block() });
        }
        self.end_construct("select", name, span);
        cases
    }

    /// [TYPE IS (type) block | CLASS IS (type) block | CLASS DEFAULT block]... END SELECT
    fn guards(&mut self, name: Option<&Ident>, span: Span) -> Vec<Guard> {
        let mut guards = Vec::new();
        while let Some(exact) =
            self.one_of(&[("type is", Some(true)), ("class is", Some(false)), ("class default", None)])
        {
            let type_spec = self.finish(|p| {
                let type_spec = exact.map(|exact| p.parenthesized(|p| p.named_type(!exact))).transpose()?;
                p.eat_name();
                Ok(type_spec)
            });
            guards.push(Guard { type_spec: type_spec.flatten(), exact: exact == Some(true), body: self.block() });
        }
        self.end_construct("select", name, span);
        guards
    }
}
