//! Array and structure constructors.

use super::calls::Actual;
use super::scope::{Entity, Symbol};
use super::variables::Declared;
use super::{Analyzer, Checked};
use crate::asr::{Base, Expr, Flags, Op, Type, TypeId, VarId};
use crate::syntax::ast::{self, ExprKind, Ident};
use terrace_source::Span;

impl Analyzer<'_> {
    pub fn array_constructor(
        &mut self,
        type_spec: Option<&ast::TypeSpec>,
        items: &[ast::Expr],
        span: Span,
    ) -> Checked<Expr> {
        let declared = type_spec.map(|type_spec| self.type_spec(type_spec)).transpose()?;
        let items = items.iter().map(|item| self.constructor_item(item)).collect::<Checked<Vec<_>>>()?;
        let (base, length) = match (declared, items.first().map(|first| first.ty.base)) {
            (Some(declared), _) => declared,
            (None, Some(Base::Class(id))) => (Base::Derived(id), Expr::absent()),
            (None, Some(base)) => (base, Expr::absent()),
            (None, None) => return self.fail(span, "an empty array constructor needs a type, as in [integer ::]"),
        };
        if type_spec.is_some() && base.is_character() && !length.ty.base.is_integer() {
            return self.fail(span, "the length in an array constructor cannot be * or :");
        }
        let mut args = Vec::with_capacity(items.len() + 1);
        args.push(length);
        for item in items {
            args.push(self.convert_item(item, base, type_spec.is_some())?);
        }
        if base.is_character() && type_spec.is_none() {
            let mut lengths = args[1..].iter().filter_map(|item| Some((self.program.known_length(item)?, item.span)));
            if let Some((first, _)) = lengths.next()
                && let Some((other, span)) = lengths.find(|other| other.0 != first)
            {
                let message = format!(
                    "these strings differ in length ({first} and {other}); write [character(len={}) :: ...]",
                    first.max(other)
                );
                return self.fail(span, message);
            }
        }
        Ok(self.node(Op::Array, base.ranked(1), span, args))
    }

    fn convert_item(&mut self, mut item: Expr, base: Base, may_convert: bool) -> Checked<Expr> {
        if item.op == Op::ImpliedDo {
            let inner = item.args.split_off(4).into_iter().map(|inner| self.convert_item(inner, base, may_convert));
            let inner = inner.collect::<Checked<Vec<_>>>()?;
            item.args.extend(inner);
            return Ok(Expr { ty: base.ranked(1), ..item });
        }
        if !may_convert && !self.accepts(base, item.ty.base) {
            let (first, other) = (self.program.describe(base), self.program.describe(item.ty.base));
            return self.fail(item.span, format!("this array constructor mixes {first} and {other}"));
        }
        self.convert(item, base)
    }

    /// An item of an array constructor or of `DATA`, where an implied `DO` has a variable of its own.
    pub fn constructor_item(&mut self, item: &ast::Expr) -> Checked<Expr> {
        let ExprKind::ImpliedDo { items, control } = &item.kind else { return self.value(item) };
        let mut args = self.loop_bounds(control)?;
        let (base, _) = self.type_of_name(&control.variable)?;
        self.in_construct(|this| {
            args.insert(0, this.index_variable(&control.variable, base)?);
            for inner in items {
                args.push(this.constructor_item(inner)?);
            }
            Ok(Expr::new(Op::ImpliedDo, args[4].ty.base.ranked(1), item.span, args))
        })
    }

    pub fn loop_bounds(&mut self, control: &ast::LoopControl) -> Checked<Vec<Expr>> {
        let bounds = vec![
            self.integer(&control.start)?,
            self.integer(&control.end)?,
            self.optional_integer(control.step.as_ref())?,
        ];
        if bounds[2].op == Op::Integer(0) {
            return self.fail(bounds[2].span, "the step of a loop cannot be zero");
        }
        Ok(bounds)
    }

    /// The type that a variable of this name has, or would have, in the current scope.
    pub fn type_of_name(&mut self, name: &Ident) -> Checked<Declared> {
        match self.lookup(name).map(|entity| self.resolve(entity)).transpose()? {
            Some(Symbol::Variable(id)) => {
                self.usage[id].is_named = true;
                Ok((self.program[id].ty.base, self.program[id].length.clone()))
            }
            _ => self.entity_type(&Entity::new(name.clone(), self.scope)),
        }
    }

    /// Declares the integer variable of a construct in the current scope.
    pub fn index_variable(&mut self, name: &Ident, base: Base) -> Checked<Expr> {
        if !base.is_integer() {
            return self.fail(name.span, format!("the loop variable '{}' must be an integer", name.name));
        }
        Ok(self.construct_variable(name, base.scalar(), Flags::SCOPED))
    }

    pub fn construct_variable(&mut self, name: &Ident, ty: Type, flags: Flags) -> Expr {
        let variable = self.temporary(name, ty, flags);
        if let Some(id) = variable.whole() {
            self.define(name, Symbol::Variable(id));
        }
        variable
    }

    /// A scalar value as a variable of this type would hold it.
    pub fn fit(&mut self, value: Expr, (base, length): Declared) -> Checked<Expr> {
        let (span, value) = (value.span, self.convert(value, base)?);
        if value.ty.rank > 0 {
            return self.fail(span, "expected a scalar");
        }
        if !base.is_character() {
            return Ok(value);
        }
        let array = self.node(Op::Array, base.ranked(1), span, vec![length, value]);
        Ok(self.node(Op::Element, base.scalar(), span, vec![array, Expr::integer(1, span)]))
    }

    pub fn structure_constructor(&mut self, id: TypeId, mut actuals: Vec<Actual>, span: Span) -> Checked<Expr> {
        if self.types[&id].is_abstract {
            return self.fail(span, format!("the abstract type '{}' has no constructor", self.program[id].name));
        }
        let structure = self.structure(id, &mut actuals, span)?;
        match actuals.first() {
            Some(Actual { keyword: Some(name), .. }) => self.fail(
                name.span,
                format!("type '{}' has no component '{}', or it is given twice", self.program[id].name, name.name),
            ),
            Some(extra) => {
                self.fail(extra.value.span, format!("too many components for type '{}'", self.program[id].name))
            }
            None => Ok(structure),
        }
    }

    /// Takes from `actuals` the values of the type's components, inherited ones first.
    fn structure(&mut self, id: TypeId, actuals: &mut Vec<Actual>, span: Span) -> Checked<Expr> {
        self.complete_type(id);
        let mut args = Vec::new();
        for (index, component) in self.program[id].components.clone().into_iter().enumerate() {
            let (name, parent) = (&self.program[component].name, self.program[id].parent.filter(|_| index == 0));
            let by_keyword =
                actuals.iter().position(|actual| actual.keyword.as_ref().is_some_and(|keyword| keyword.name == *name));
            let is_next = |first: &Actual| {
                first.keyword.is_none()
                    && parent.is_none_or(|parent| {
                        first.value.ty == Base::Derived(parent).scalar() && !self.starts_with(parent, parent)
                    })
            };
            args.push(match (by_keyword.or(actuals.first().is_some_and(is_next).then_some(0)), parent) {
                (Some(position), _) => self.component_value(component, actuals.remove(position).value)?,
                (None, Some(parent)) => self.structure(parent, actuals, span)?,
                (None, None) => self.default_value(component, span)?,
            });
        }
        Ok(self.node(Op::Structure, Base::Derived(id).scalar(), span, args))
    }

    /// Whether the first component of `id` accepts a value of type `other`.
    fn starts_with(&self, id: TypeId, other: TypeId) -> bool {
        let first = self.program[id].components.first();
        first.is_some_and(|&first| {
            self.program[first].is_indirect() && self.accepts(self.program[first].ty.base, Base::Derived(other))
        })
    }

    fn default_value(&mut self, component: VarId, span: Span) -> Checked<Expr> {
        let variable = &self.program[component];
        match variable.ty.base {
            _ if !variable.initial.is_absent() => Ok(variable.initial.clone()),
            _ if variable.is(Flags::ALLOCATABLE) => Ok(Expr::new(Op::Null, variable.ty, span, Vec::new())),
            Base::Derived(inner) if !variable.is_indirect() => self.structure(inner, &mut Vec::new(), span),
            _ => self.fail(span, format!("the component '{}' needs a value", variable.name)),
        }
    }

    fn component_value(&mut self, component: VarId, value: Expr) -> Checked<Expr> {
        let (ty, flags) = (self.program[component].ty, self.program[component].flags);
        let target = Expr::new(Op::Variable(component), ty, value.span, Vec::new());
        if flags.contains(Flags::POINTER) || (flags.contains(Flags::ALLOCATABLE) && value.op == Op::Null) {
            return self.pointer_target(&target, value, false);
        }
        self.check_value(&value)?;
        self.check_assignable_shape(&target, &value)?;
        if flags.contains(Flags::ALLOCATABLE) && value.ty.rank != ty.rank {
            return self.fail(value.span, format!("the component '{}' needs an array", self.program[component].name));
        }
        let value = self.convert(value, ty.base)?;
        // An allocated component is never part of a constant, so its value must not look like one.
        let is_allocated_constant = flags.contains(Flags::ALLOCATABLE) && value.is_constant();
        Ok(if is_allocated_constant { Expr::new(Op::Parentheses, value.ty, value.span, vec![value]) } else { value })
    }
}
