//! Parameterised derived types. With constant values for its parameters, such a type is an ordinary one, which is
//! made once for each set of values.

use super::calls::Actual;
use super::scope::{ScopeId, Symbol};
use super::types::component_declarations;
use super::{Analyzer, Checked};
use crate::asr::{Expr, Name, TypeId};
use crate::syntax::ast::{self, Attribute, ExprKind, Ident};
use std::rc::Rc;
use terrace_source::Span;

/// No type has more ancestors than this, unless it extends itself.
const MAX_ANCESTORS: usize = 100;

impl<'a> Analyzer<'a> {
    /// Each parameter's name, default and scope; inherited ones first.
    fn parameters_of(&mut self, id: TypeId) -> Vec<(&'a Ident, Option<&'a ast::Expr>, ScopeId)> {
        let (mut next, mut parameters) = (Some(id), Vec::new());
        for _ in 0..MAX_ANCESTORS {
            let Some((definition, scope)) = next.map(|id| (self.types[&id].definition, self.types[&id].scope)) else {
                break;
            };
            let default = |name: &Ident| {
                component_declarations(definition)
                    .find(|(.., entity)| entity.name.name == name.name)?
                    .2
                    .initial
                    .as_deref()
            };
            parameters.splice(..0, definition.parameters.iter().map(|name| (name, default(name), scope)));
            let parent = definition
                .attributes
                .iter()
                .find_map(|each| if let Attribute::Extends { parent } = each { Some(parent) } else { None });
            next = parent.and_then(|parent| self.in_scope(scope, |this| this.named_type(parent)).ok());
        }
        parameters
    }

    pub fn is_parameterized(&mut self, id: TypeId) -> bool {
        self.types[&id].parameters.is_empty() && !self.parameters_of(id).is_empty()
    }

    /// `name(arguments)`
    pub fn instantiate(&mut self, id: TypeId, arguments: &[ast::Argument], span: Span) -> Checked<TypeId> {
        if let Some(open) =
            arguments.iter().find(|argument| matches!(argument.value.kind, ExprKind::Star | ExprKind::Range { .. }))
        {
            return self.fail(open.value.span, "assumed and deferred parameters of derived types are not supported");
        }
        let actuals = self.actuals(arguments)?;
        match self.instantiate_from(id, actuals, span)? {
            (instance, rest) if rest.is_empty() => Ok(instance),
            _ => self.fail(span, format!("type '{}' does not have these parameters", self.program[id].name)),
        }
    }

    /// Takes the parameters' values from the front of a list, or by keyword, and gives back the rest.
    pub fn instantiate_from(
        &mut self,
        id: TypeId,
        mut actuals: Vec<Actual>,
        span: Span,
    ) -> Checked<(TypeId, Vec<Actual>)> {
        let names: Vec<&Name> = self.parameters_of(id).into_iter().map(|parameter| &parameter.0.name).collect();
        // A constructor's values are not taken for parameters unless there are enough for both.
        let components = component_declarations(self.types[&id].definition)
            .count()
            .saturating_sub(self.types[&id].definition.parameters.len());
        let has_only_components =
            actuals.len() == components && actuals.iter().any(|actual| !actual.value.ty.base.is_integer());
        let is_named = |position: usize, actual: &Actual, name: &Name, at: usize| {
            actual.keyword.as_ref().map_or(position == at && !has_only_components, |keyword| keyword.name == *name)
        };
        let find = |name: &Name, at| {
            (0..)
                .zip(&actuals)
                .find(|(position, actual)| is_named(*position, actual, name, at))
                .map(|found| found.1.value.clone())
        };
        let instance = self.instance(id, &find, span)?;
        let mut positions = 0..;
        actuals.retain(|actual| {
            positions.next().is_some_and(|position| {
                !names.iter().enumerate().any(|(at, name)| is_named(position, actual, name, at))
            })
        });
        Ok((instance, actuals))
    }

    /// `given` finds the value of a parameter by its name and position.
    pub fn instance(
        &mut self,
        id: TypeId,
        given: &dyn Fn(&Name, usize) -> Option<Expr>,
        span: Span,
    ) -> Checked<TypeId> {
        let (parameters, mut values) = (self.parameters_of(id), Vec::new());
        if parameters.is_empty() {
            return Ok(id);
        }
        self.in_new_scope(Some(self.types[&id].scope), |this| {
            for (position, (name, default, scope)) in parameters.into_iter().enumerate() {
                let value = match (given(&name.name, position), default) {
                    (Some(value), _) => this.require_integer(&value)?,
                    (None, Some(default)) if scope == this.types[&id].scope => this.constant_integer(default)?,
                    (None, Some(default)) => this.in_scope(scope, |this| this.constant_integer(default))?,
                    (None, None) => {
                        return this.fail(span, format!("the type parameter '{}' needs a value", name.name));
                    }
                };
                this.define(name, Symbol::Alias(Rc::new(Expr::integer(value, span))));
                values.push((name.name.clone(), Expr::integer(value, span)));
            }
            if let Some(&known) =
                this.types[&id].instances.iter().find(|instance| this.types[instance].parameters == values)
            {
                return Ok(known);
            }
            let instance = this.new_type(this.types[&id].definition);
            this.program[instance].owner = this.program[id].owner;
            this.info(instance).parameters = values;
            this.info(id).instances.push(instance);
            Ok(instance)
        })
    }
}
