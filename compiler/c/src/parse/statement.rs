//! Statements.

use super::conversion::Purpose;
use super::{Parse, Parser};
use crate::ast::{ExprId, ExprKind, Label, LabelId, StmtId, StmtKind};
use crate::token::Kind;
use crate::types::Type;
use std::collections::BTreeMap;
use terrace_source::Span;

/// A `switch` whose body is being parsed.
pub struct Switch {
    ty: Type,
    labels: Vec<LabelId>,
    /// The highest value and the place of each case, by its lowest value.
    cases: BTreeMap<i128, (i128, Span)>,
    default: Option<Span>,
    guarded: usize,
}

impl Parser<'_> {
    /// block: "{" (label | declaration | statement)* "}"
    pub(super) fn block_items(&mut self, items: &mut Vec<StmtId>) -> Parse<()> {
        self.expect(Kind::LeftBrace)?;
        while !self.at(Kind::RightBrace) && !self.at(Kind::End) && !self.diagnostics.is_full() {
            self.recovering(|parser| parser.block_item(items));
        }
        self.expect(Kind::RightBrace)
    }

    fn block_item(&mut self, items: &mut Vec<StmtId>) -> Parse<()> {
        while self.eat(Kind::Extension) {}
        if self.at_label() {
            items.push(self.label()?);
        } else if self.at(Kind::LocalLabel) {
            self.local_labels()?;
        } else if self.at_declaration() {
            self.declaration(items)?;
        } else {
            items.push(self.statement()?);
        }
        Ok(())
    }

    /// Runs `rule` in a new scope, and gives the statements that it adds.
    pub(super) fn scoped(&mut self, rule: impl FnOnce(&mut Self, &mut Vec<StmtId>) -> Parse<()>) -> Parse<Vec<StmtId>> {
        let (mut items, cleanups) = self.scoped_apart(rule)?;
        items.extend(cleanups);
        Ok(items)
    }

    /// Likewise, but gives the cleanups that end the scope separately.
    pub(super) fn scoped_apart(
        &mut self,
        rule: impl FnOnce(&mut Self, &mut Vec<StmtId>) -> Parse<()>,
    ) -> Parse<(Vec<StmtId>, Vec<StmtId>)> {
        let (mut items, guarded) = (Vec::new(), self.state().guarded.len());
        self.scopes.enter();
        rule(self, &mut items)?;
        self.scopes.leave();
        let ended = self.state().guarded.split_off(guarded);
        Ok((items, self.cleanups(&ended)))
    }

    fn statement(&mut self) -> Parse<StmtId> {
        let start = self.peek().span;
        let kind = self.nested(Self::statement_kind)?;
        Ok(self.stmt(kind, self.span_from(start)))
    }

    /// The statement that `if`, a loop or `switch` controls. Its braces do not count as more nesting.
    fn body(&mut self) -> Parse<StmtId> {
        let start = self.peek().span;
        if !self.at(Kind::LeftBrace) {
            return self.statement();
        }
        let items = self.scoped(Self::block_items)?;
        Ok(self.stmt(StmtKind::Block(items.into()), self.span_from(start)))
    }

    fn statement_kind(&mut self) -> Parse<StmtKind> {
        match self.peek().kind {
            Kind::LeftBrace => Ok(StmtKind::Block(self.scoped(Self::block_items)?.into())),
            Kind::If => self.if_statement(),
            Kind::Switch => self.switch_statement(),
            Kind::While => self.while_statement(),
            Kind::For => Ok(StmtKind::Block(self.scoped(Self::for_statement)?.into())),
            _ if self.at_label() => self.labelled_statement(),
            _ => {
                let kind = self.simple_statement()?;
                self.expect(Kind::Semicolon).map(|()| kind)
            }
        }
    }

    /// A statement that ends with a semicolon.
    fn simple_statement(&mut self) -> Parse<StmtKind> {
        self.skip_attributes()?;
        let token = self.peek();
        match token.kind {
            Kind::Semicolon => Ok(StmtKind::Block(Box::default())),
            Kind::Do => self.do_statement(),
            Kind::Goto => self.goto_statement(),
            Kind::Return => {
                let (jump, cleanups) = (self.return_statement()?, self.cleanups_after(0));
                Ok(self.leave_by(jump, cleanups, token.span))
            }
            Kind::Asm => self.asm_statement(),
            Kind::Break | Kind::Continue => {
                self.bump();
                let (is_break, state) = (token.kind == Kind::Break, self.state());
                let Some(kept) = (if is_break { state.break_depth } else { state.continue_depth }) else {
                    let message = if is_break {
                        "'break' is not inside a loop or switch"
                    } else {
                        "'continue' is not inside a loop"
                    };
                    return self.fail(token.span, message);
                };
                let cleanups = self.cleanups_after(kept);
                Ok(self.leave_by(if is_break { StmtKind::Break } else { StmtKind::Continue }, cleanups, token.span))
            }
            Kind::Else => self.fail(token.span, "this 'else' has no 'if'"),
            _ => self.expression_value().map(StmtKind::Expr),
        }
    }

    fn expression_value(&mut self) -> Parse<ExprId> {
        self.expression().map(|expr| self.value(expr))
    }

    fn parenthesized_condition(&mut self) -> Parse<ExprId> {
        self.parenthesized(Self::expression).map(|expr| self.condition(expr))
    }

    /// if-statement: "if" "(" expression ")" statement ["else" statement]
    fn if_statement(&mut self) -> Parse<StmtKind> {
        let mut arms = Vec::new();
        while self.eat(Kind::If) {
            arms.push((self.parenthesized_condition()?, self.body()?));
            if !self.eat(Kind::Else) {
                return Ok(StmtKind::If(arms.into(), None));
            }
        }
        Ok(StmtKind::If(arms.into(), Some(self.body()?)))
    }

    fn loop_body(&mut self) -> Parse<StmtId> {
        let (entries, depth) = (self.entries(), self.state().guarded.len());
        let outer = self.state().continue_depth.replace(depth);
        let body = self.breakable_body();
        self.state().continue_depth = outer;
        if self.entries() != entries {
            self.unit.entered_loops.extend(body.as_ref().ok());
        }
        body
    }

    /// How many labels so far can be jumped to from outside the present statement.
    fn entries(&mut self) -> usize {
        let state = self.state();
        state.defined_labels + state.switches.last().map_or(0, |switch| switch.labels.len())
    }

    fn breakable_body(&mut self) -> Parse<StmtId> {
        let depth = self.state().guarded.len();
        let outer = self.state().break_depth.replace(depth);
        let body = self.body();
        self.state().break_depth = outer;
        body
    }

    /// while-statement: "while" "(" expression ")" statement
    fn while_statement(&mut self) -> Parse<StmtKind> {
        self.bump();
        Ok(StmtKind::Loop { condition: Some(self.parenthesized_condition()?), step: None, body: self.loop_body()? })
    }

    /// do-statement: "do" statement "while" "(" expression ")"
    fn do_statement(&mut self) -> Parse<StmtKind> {
        self.bump();
        let body = self.loop_body()?;
        self.expect(Kind::While)?;
        Ok(StmtKind::DoWhile(body, self.parenthesized_condition()?))
    }

    /// for-statement: "for" "(" (declaration | [expression] ";") [expression] ";" [expression] ")" statement
    fn for_statement(&mut self, items: &mut Vec<StmtId>) -> Parse<()> {
        let start = self.bump().span;
        self.expect(Kind::LeftParen)?;
        if self.at_declaration() {
            self.declaration(items)?;
        } else if let Some(first) = self.expression_until(Kind::Semicolon)? {
            items.push(self.stmt(StmtKind::Expr(first), self.span_of(first)));
        }
        let condition = self.expression_until(Kind::Semicolon)?.map(|expr| self.condition(expr));
        let step = self.expression_until(Kind::RightParen)?;
        let body = self.loop_body()?;
        items.push(self.stmt(StmtKind::Loop { condition, step, body }, self.span_from(start)));
        Ok(())
    }

    fn expression_until(&mut self, end: Kind) -> Parse<Option<ExprId>> {
        let expr = if self.at(end) { None } else { Some(self.expression_value()?) };
        self.expect(end).map(|()| expr)
    }

    /// switch-statement: "switch" "(" expression ")" statement
    fn switch_statement(&mut self) -> Parse<StmtKind> {
        self.bump();
        let value = self.parenthesized(Self::expression)?;
        let value = self.integer(value, "'switch' needs an integer");
        let (ty, guarded) = (self.type_of(value), self.state().guarded.len());
        self.state().switches.push(Switch { ty, labels: Vec::new(), cases: BTreeMap::new(), default: None, guarded });
        let body = self.breakable_body();
        let labels = self.state().switches.pop().expect("it was pushed above").labels.into();
        Ok(StmtKind::Switch { value, body: body?, labels })
    }

    fn at_label(&self) -> bool {
        self.at(Kind::Case)
            || self.at(Kind::Default)
            || (self.at(Kind::Identifier) && self.ahead(1).kind == Kind::Colon)
    }

    fn labelled_statement(&mut self) -> Parse<StmtKind> {
        let mut items = Vec::new();
        while self.at_label() {
            items.push(self.label()?);
        }
        items.push(self.statement()?);
        Ok(StmtKind::Block(items.into()))
    }

    /// label: (name | "case" constant ["..." constant] | "default") ":"
    fn label(&mut self) -> Parse<StmtId> {
        let token = self.bump();
        let label = match token.kind {
            Kind::Identifier => self.define_label(token),
            Kind::Case => {
                let low = self.integer_constant()?;
                let high = if self.eat(Kind::Ellipsis) { self.integer_constant()? } else { low };
                self.switch_label(Some((low, high)), self.span_from(token.span))?
            }
            _ => self.switch_label(None, token.span)?,
        };
        self.expect(Kind::Colon)?;
        Ok(self.stmt(StmtKind::Label(label), self.span_from(token.span)))
    }

    fn switch_label(&mut self, range: Option<(i128, i128)>, span: Span) -> Parse<LabelId> {
        let Some(mut switch) = self.state().switches.pop() else {
            return self.fail(span, "this label is not inside a switch");
        };
        let range = range.map(|(low, high)| (self.unit.wrap(low, switch.ty), self.unit.wrap(high, switch.ty)));
        let earlier = match range {
            Some((low, high)) => {
                let overlapping = switch.cases.range(..=high).next_back().filter(|(_, case)| case.0 >= low);
                let earlier = overlapping.map(|(_, case)| case.1);
                switch.cases.insert(low, (high, span));
                earlier
            }
            None => switch.default.replace(span),
        };
        if let Some(earlier) = earlier.filter(|_| switch.ty != Type::ERROR) {
            self.clash(span, "this switch already has that label".to_owned(), earlier);
        }
        if let Some(variable) = self.state().guarded.get(switch.guarded).copied() {
            self.error(span, format!("this label is in the scope of {}, but its switch is not", variable.describe()));
        }
        let label = self.unit.labels.push(range.map_or(Label::Default, |(low, high)| Label::Case(low, high)));
        switch.labels.push(label);
        self.state().switches.push(switch);
        Ok(label)
    }

    /// goto-statement: "goto" (name | "*" expression)
    fn goto_statement(&mut self) -> Parse<StmtKind> {
        self.bump();
        if !self.eat(Kind::Star) {
            return self.identifier("a label").map(|name| self.goto_label(name));
        }
        let address = self.expression_value()?;
        if !self.unit.types.is_pointer(self.type_of(address)) {
            self.unfit(address, "'goto *' needs a pointer");
        }
        if !self.cleanups_after(0).is_empty() {
            self.error(self.span_of(address), "'goto *' cannot run the cleanups of the variables in scope");
        }
        Ok(StmtKind::GotoAddress(address))
    }

    /// return-statement: "return" [expression]
    fn return_statement(&mut self) -> Parse<StmtKind> {
        let (span, result) = (self.bump().span, self.state().result);
        if self.at(Kind::Semicolon) {
            if result != Type::VOID && result != Type::ERROR {
                self.warn(span, format!("this function should return '{}'", self.unit.describe(result)));
            }
            return Ok(StmtKind::Return(None));
        }
        let value = self.expression_value()?;
        if result != Type::VOID {
            return Ok(StmtKind::Return(Some(self.assignable(value, result, Purpose::Return))));
        }
        if !matches!(self.type_of(value), Type::VOID | Type::ERROR) {
            self.error(self.span_of(value), "a void function cannot return a value");
        }
        Ok(StmtKind::Return(Some(value)))
    }

    /// asm-statement: "asm" qualifier* "(" string (":" (["[" name "]"] string ["(" expression ")"]),*)* ")"
    ///
    /// With an empty template, all that is left to do is to evaluate the operands, and to copy
    /// each input whose constraint is a number to the output that it matches.
    fn asm_statement(&mut self) -> Parse<StmtKind> {
        let span = self.bump().span;
        while self.eat(Kind::Volatile) || self.eat(Kind::Inline) {}
        if !self.eat(Kind::LeftParen) || !self.string_as_text()?.trim().is_empty() {
            return self.fail(span, "inline assembly is not supported");
        }
        let (mut operands, mut unmatched, mut copies, mut effects) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        while !self.eat(Kind::RightParen) {
            if self.eat(Kind::Colon) || self.eat(Kind::Comma) {
                continue;
            }
            if self.at(Kind::LeftBracket) {
                self.skip_to_matching(Kind::RightBracket);
            }
            let constraint = self.string_as_text()?;
            if !self.at(Kind::LeftParen) {
                continue;
            }
            let operand = self.parenthesized(Self::expression)?;
            match constraint.parse().ok().and_then(|index: usize| operands.get(index).copied()) {
                Some(output) => copies.push((output, self.held(operand, &mut effects))),
                None if constraint.contains(|c: char| c.is_ascii_digit() || c == '[') => {
                    return self.fail(span, format!("the constraint '{constraint}' is not supported"));
                }
                None => unmatched.push(operand),
            }
            operands.push(operand);
        }
        for operand in unmatched.into_iter().filter(|&operand| copies.iter().all(|copy| copy.0 != operand)) {
            effects.push(self.value(operand));
        }
        for (output, input) in copies {
            let input = self.cast(input, self.type_of(output), span);
            effects.push(self.assign(output, input));
        }
        let effects = self.unit.add_list(&effects);
        Ok(StmtKind::Expr(self.expr(ExprKind::Comma(effects), Type::VOID, span)))
    }
}
