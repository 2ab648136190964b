//! Function definitions, and the labels inside them.

use super::cleanup::Guarded;
use super::declarator::{Declarator, Parameters};
use super::scope::{Entity, Namespace};
use super::specifier::{Specifiers, Storage};
use super::statement::Switch;
use super::{Parse, Parser};
use crate::Dialect;
use crate::ast::{Definition, Function, Global, GlobalId, Label, LabelId, Local, StmtId, StmtKind};
use crate::names::Name;
use crate::token::{Kind, Token};
use crate::types::{Signature, Type};
use rustc_hash::FxHashMap;
use std::rc::Rc;
use terrace_source::Span;

/// A definition whose header has been parsed.
pub struct Body {
    global: GlobalId,
    span: Span,
    signature: Rc<Signature>,
    parameters: Parameters,
    /// The index of the opening brace.
    start: usize,
}

pub struct FunctionState {
    pub name: Name,
    pub result: Type,
    pub variadic: bool,
    pub minds_errno: bool,
    /// The length of `guarded` at the start of the innermost loop, and of the innermost loop or `switch`.
    pub continue_depth: Option<usize>,
    pub break_depth: Option<usize>,
    pub defined_labels: usize,
    pub switches: Vec<Switch>,
    /// Those now in scope.
    pub guarded: Vec<Guarded>,
    labels: FxHashMap<Name, NamedLabel>,
    /// Each use of a label, with its key in `labels`, and its `goto` if it has one.
    uses: Vec<(Token, Name, Option<Goto>)>,
    addressed_labels: Vec<LabelId>,
}

struct Goto {
    stmt: StmtId,
    guarded: Vec<Guarded>,
}

struct NamedLabel {
    id: LabelId,
    /// Where it is defined, and the innermost guarded variable in scope there.
    place: Option<(Span, Option<Guarded>)>,
    address: Option<u32>,
}

impl Parser<'_> {
    /// function-definition: specifiers declarator old-style-declaration* block
    pub(super) fn function_definition(
        &mut self,
        name: Name,
        specifiers: Specifiers,
        mut declarator: Declarator,
    ) -> Parse<()> {
        if self.function.is_some() {
            return self.fail(declarator.span, "nested functions are not supported; is a '}' missing before this?");
        }
        if specifiers.storage == Storage::Typedef {
            return self.expected("';'");
        }
        let mut parameters = declarator.parameters.take().unwrap_or_default();
        let mut signature = self.unit.types.signature(declarator.ty).expect("it has parameters").clone();
        if !parameters.has_prototype {
            self.old_style_declarations(&mut parameters)?;
            let promoted = parameters.locals.iter().map(|&local| self.unit.locals[local].ty.promoted_as_argument());
            signature = Signature { parameters: promoted.collect(), ..*signature }.into();
            declarator.ty = self.unit.types.function(Signature::clone(&signature));
        }
        let global = self.declare_linked(name, specifiers, &declarator);
        let declared = self.unit.types.signature(self.unit.globals[global].ty);
        if self.implicit.contains(&global) {
            self.unit.globals[global].ty = declarator.ty;
        } else if declared.is_some_and(|declared| declared.parameters.len() != parameters.locals.len())
            && !parameters.has_prototype
        {
            self.error(declarator.span, "this definition's parameters do not match an earlier declaration");
        }
        let body = Body { global, span: declarator.span, signature, parameters, start: self.at };
        if self.dialect == Dialect::TinyC {
            self.skip_to_matching(Kind::RightBrace);
            self.deferred.push(body);
            return Ok(());
        }
        self.function_body(body)
    }

    /// The declarations between `f(a, b)` and `{`.
    fn old_style_declarations(&mut self, parameters: &mut Parameters) -> Parse<()> {
        self.scopes.enter();
        while !self.at(Kind::LeftBrace) {
            let specifiers = self.specifiers()?;
            loop {
                let Declarator { name, span, ty, .. } = self.declarator(specifiers.ty)?;
                let local = parameters.locals.iter().find(|&&local| self.unit.locals[local].name == name);
                let (Some(name), Some(&local)) = (name, local) else {
                    return self.fail(span, "expected '{', or the declaration of a parameter");
                };
                self.unit.locals[local].ty = self.parameter_type(ty);
                self.declare(name, Entity::Local(local), span);
                if !self.eat(Kind::Comma) {
                    break;
                }
            }
            self.expect(Kind::Semicolon)?;
        }
        self.scopes.leave();
        parameters.sizes = std::mem::take(&mut self.sizes);
        Ok(())
    }

    pub(super) fn function_body(&mut self, body: Body) -> Parse<()> {
        let Body { global, span, signature, parameters, start } = body;
        let name = self.unit.globals[global].name;
        if let Global { definition: Definition::Function(_), span: earlier, .. } = self.unit.globals[global] {
            self.clash(span, format!("'{}' is defined twice", self.name(name)), earlier);
        }
        self.unit.globals[global].span = span;
        let result =
            if signature.result == Type::VOID { Type::VOID } else { self.require_complete(signature.result, span) };
        self.at = start;
        self.scopes.enter();
        for &local in &parameters.locals {
            let Local { name, ty, span, .. } = self.unit.locals[local];
            self.unit.locals[local].ty = self.require_complete(ty, span);
            if let Some(name) = name {
                self.scopes.bind(name, Entity::Local(local), span);
            }
        }
        self.function = Some(FunctionState {
            name,
            result,
            variadic: signature.variadic,
            minds_errno: false,
            continue_depth: None,
            break_depth: None,
            defined_labels: 0,
            switches: Vec::new(),
            guarded: Vec::new(),
            labels: FxHashMap::default(),
            uses: Vec::new(),
            addressed_labels: Vec::new(),
        });
        let mut items = parameters.sizes.iter().map(|&size| self.stmt(StmtKind::Expr(size), span)).collect();
        let parsed = self.block_items(&mut items);
        let state = self.function.take().expect("it was set above");
        parsed?;
        self.scopes.leave();
        self.check_label_uses(&state);
        items.extend(self.cleanups(&state.guarded));
        let body = self.stmt(StmtKind::Block(items.into()), self.span_from(self.tokens[start].span));
        let function = Function {
            parameters: parameters.locals,
            body,
            addressed_labels: state.addressed_labels,
            minds_errno: state.minds_errno,
        };
        self.unit.globals[global].definition = Definition::Function(function);
        Ok(())
    }

    /// Statements are parsed only inside a function.
    pub(super) fn state(&mut self) -> &mut FunctionState {
        self.function.as_mut().expect("a function is being parsed")
    }

    /// local-labels: "__label__" name,+ ";"
    pub(super) fn local_labels(&mut self) -> Parse<()> {
        while self.eat(Kind::LocalLabel) || self.eat(Kind::Comma) {
            let token = self.identifier("a label")?;
            let unique = self.unit.names.intern(&format!("{}.{}", self.spelling(token), self.at));
            self.scopes.bind(token.name, Entity::Label(unique), token.span);
        }
        self.expect(Kind::Semicolon)
    }

    fn label_name(&self, name: Name) -> Name {
        match self.scopes.find(Namespace::Label, name).map(|binding| binding.entity) {
            Some(Entity::Label(unique)) => unique,
            _ => name,
        }
    }

    fn note_label_use(&mut self, token: Token, goto: Option<Goto>) {
        let name = self.label_name(token.name);
        self.state().uses.push((token, name, goto));
    }

    fn named_label(&mut self, name: Name) -> &mut NamedLabel {
        let name = self.label_name(name);
        let labels = &mut self.function.as_mut().expect("a function is being parsed").labels;
        let new = || NamedLabel { id: self.unit.labels.push(Label::Named(name)), place: None, address: None };
        labels.entry(name).or_insert_with(new)
    }

    pub(super) fn define_label(&mut self, token: Token) -> LabelId {
        let innermost = self.state().guarded.last().copied();
        self.state().defined_labels += 1;
        if let Some((earlier, _)) = self.named_label(token.name).place.replace((token.span, innermost)) {
            self.clash(token.span, format!("the label '{}' is defined twice", self.spelling(token)), earlier);
        }
        self.named_label(token.name).id
    }

    /// The cleanups that a `goto` needs are put in once its label is known.
    pub(super) fn goto_label(&mut self, token: Token) -> StmtKind {
        let (label, guarded) = (self.named_label(token.name).id, self.state().guarded.clone());
        let (stmt, is_plain) = (self.stmt(StmtKind::Goto(label), token.span), guarded.is_empty());
        self.note_label_use(token, Some(Goto { stmt, guarded }));
        if is_plain { StmtKind::Goto(label) } else { StmtKind::Block([stmt].into()) }
    }

    /// `&&label`: the label, and the number that stands for its address.
    pub(super) fn label_address(&mut self, token: Token) -> (LabelId, u32) {
        self.note_label_use(token, None);
        let next = self.state().addressed_labels.len() as u32 + 1;
        let label = self.named_label(token.name);
        let (id, number) = (label.id, *label.address.get_or_insert(next));
        self.state().addressed_labels.extend((number == next).then_some(id));
        (id, number)
    }

    fn check_label_uses(&mut self, state: &FunctionState) {
        for (token, name, goto) in &state.uses {
            let label = &state.labels[name];
            match (label.place, goto) {
                (None, _) => self.error(token.span, format!("this function has no label '{}'", self.spelling(*token))),
                (Some((_, Some(variable))), Some(goto)) if !goto.guarded.contains(&variable) => {
                    self.error(token.span, format!("this jump enters the scope of {}", variable.describe()));
                }
                (Some((_, innermost)), Some(Goto { stmt, guarded })) => {
                    let kept = guarded.iter().position(|&variable| Some(variable) == innermost).map_or(0, |at| at + 1);
                    let cleanups = self.cleanups(&guarded[kept..]);
                    self.unit.stmts[*stmt].kind = self.leave_by(StmtKind::Goto(label.id), cleanups, token.span);
                }
                (Some(_), None) => {}
            }
        }
    }
}
