//! Assignment and pointer assignment.

use super::calls::Actual;
use super::{Analyzer, Checked};
use crate::asr::{Action, Base, Expr, Flags, Holding, Intrinsic, Op, Operator, Stmt, Type, TypeId};
use crate::syntax::ast::{self, ExprKind, Ident};
use terrace_source::Span;

impl Analyzer<'_> {
    pub fn assignment(&mut self, target: Expr, value: Expr, span: Span, out: &mut Vec<Stmt>) -> Checked<()> {
        let (to, from) = (target.ty.base, value.ty.base);
        let is_plain = (to.is_numeric() && from.is_numeric()) || (to.kind().is_some() && to == from);
        let mut operands = [target, value].map(Actual::positional);
        if !(is_plain && [0, operands[0].value.ty.rank].contains(&operands[1].value.ty.rank))
            && let Some(callee) = self.find_operator("=", &operands)
        {
            // The subroutine must see the old value of its right side while it defines its left.
            let [target, value] = &mut operands;
            if self.may_be_same(&target.value, &value.value) {
                value.value = Expr::new(Op::Parentheses, value.value.ty, span, vec![value.value.clone()]);
            }
            out.push(self.subroutine_call(callee, operands.into(), span)?);
            return Ok(());
        }
        let [target, value] = operands.map(|operand| operand.value);
        if to.is_polymorphic() && !self.program.has(&target, Flags::ALLOCATABLE) {
            return self.fail(target.span, "a polymorphic variable must be ALLOCATABLE to be assigned to");
        }
        if value.op == Op::Null {
            return self.fail(value.span, "NULL() needs pointer assignment: write =>");
        }
        self.check_assignable_shape(&target, &value)?;
        let value = self.convert(value, to)?;
        match to {
            Base::Derived(id) if self.assigns_by_component(id) => self.assign_components(id, target, value, span, out),
            _ => {
                out.push(Stmt::new(Action::Assign, span, vec![target, value]));
                Ok(())
            }
        }
    }

    pub fn check_assignable_shape(&mut self, target: &Expr, value: &Expr) -> Checked<()> {
        if target.ty.rank == 0 && value.ty.rank > 0 {
            return self.fail(value.span, format!("cannot assign {} to a scalar", self.describe(value.ty)));
        }
        self.conform([target, value], value.span).map(drop)
    }

    /// Whether some component, at any depth, has a type-bound defined assignment.
    fn assigns_by_component(&mut self, id: TypeId) -> bool {
        self.program[id].components.clone().into_iter().any(|component| {
            let Base::Derived(inner) = self.program[component].ty.base else { return false };
            self.complete_bindings(inner);
            let is_held = self.program[component].holding() == Holding::Value;
            is_held && (self.types[&inner].generics.contains_key("=") || self.assigns_by_component(inner))
        })
    }

    fn assign_components(
        &mut self,
        id: TypeId,
        target: Expr,
        value: Expr,
        span: Span,
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        let name = Ident { name: "operand".into(), span };
        let (to, from) = self.in_construct(|this| {
            (this.associate_name(&name, &target, target.ty), this.associate_name(&name, &value, value.ty))
        });
        let mut body = Vec::new();
        if self.program.has(&target, Flags::ALLOCATABLE) && value.ty.rank == target.ty.rank {
            let allocate = Stmt::new(
                Action::Allocate,
                span,
                vec![target.clone(), Expr::absent(), from.clone(), Expr::absent(), Expr::absent()],
            );
            let reshape = "if (allocated(to)) then; if (any(shape(to) /= shape(from))) deallocate(to); end if";
            self.expand_statements(reshape, vec![("to", target.clone()), ("from", from.clone())], span, &mut body);
            let is_allocated =
                Expr::new(Op::Intrinsic(Intrinsic::Allocated), Base::LOGICAL.scalar(), span, vec![target.clone()]);
            body.push(Stmt {
                action: Action::If,
                span,
                args: vec![is_allocated],
                bodies: vec![Vec::new(), vec![allocate]],
            });
        }
        let indices: Vec<Expr> =
            (0..to.ty.rank).map(|_| self.temporary(&name, Base::INTEGER.scalar(), Flags::empty())).collect();
        let elements = [self.element_at(&to, &indices)?, self.element_at(&from, &indices)?];
        let mut inner = Vec::new();
        for component in self.program[id].components.clone() {
            let (ty, flags) = (self.program[component].ty, self.program[component].flags);
            let [left, right] =
                elements.clone().map(|element| Expr::new(Op::Component(component), ty, span, vec![element]));
            if flags.contains(Flags::POINTER) {
                inner.push(Stmt::new(Action::PointerAssign, span, vec![left, right]));
            } else if flags.contains(Flags::ALLOCATABLE) {
                let copy = "if (allocated(to)) deallocate(to)\nif (allocated(from)) allocate(to, source=from)";
                self.expand_statements(copy, vec![("to", left), ("from", right)], span, &mut inner);
            } else {
                // Only type-bound assignment applies to components, so no interface is in scope.
                self.in_new_scope(None, |this| this.assignment(left, right, span, &mut inner))?;
            }
        }
        for (dimension, index) in (1..).zip(indices) {
            let size = Expr::new(
                Op::Intrinsic(Intrinsic::Size),
                index.ty,
                span,
                vec![to.clone(), Expr::integer(dimension, span)],
            );
            inner = vec![Stmt::with_body(
                Action::Do,
                span,
                vec![index, Expr::integer(1, span), size, Expr::absent()],
                inner,
            )];
        }
        let is_same_variable = self.may_be_same(&target, &value);
        let value = if is_same_variable { Expr::new(Op::Parentheses, value.ty, span, vec![value]) } else { value };
        body.push(Stmt::with_body(Action::Associate, span, vec![to, target], inner));
        out.push(Stmt::with_body(Action::Associate, span, vec![from, value], body));
        Ok(())
    }

    /// The element at positions counted from 1, whatever the bounds; a scalar itself.
    pub fn element_at(&mut self, array: &Expr, positions: &[Expr]) -> Checked<Expr> {
        let (mut args, span) = (vec![array.clone()], array.span);
        if array.ty.rank == 0 {
            return Ok(array.clone());
        }
        for (dimension, position) in (1..).zip(positions) {
            let lower = Expr::new(
                Op::Intrinsic(Intrinsic::Lbound),
                position.ty,
                span,
                vec![array.clone(), Expr::integer(dimension, span)],
            );
            let offset = self.operation(Operator::Subtract, position.clone(), Expr::integer(1, span), span)?;
            args.push(self.operation(Operator::Add, lower, offset, span)?);
        }
        Ok(Expr::new(Op::Element, array.ty.base.scalar(), span, args))
    }

    /// Whether two expressions may be variables that share storage.
    fn may_be_same(&self, a: &Expr, b: &Expr) -> bool {
        let has = |designator: &Expr, flags| designator.parts().any(|part| self.program.has(part, flags));
        let points_into = |a, b| has(a, Flags::POINTER) && self.is_target(b);
        self.program.is_variable(b) && (a.root() == b.root() || points_into(a, b) || points_into(b, a))
    }

    pub fn is_target(&self, designator: &Expr) -> bool {
        designator.parts().any(|part| self.program.has(part, Flags::POINTER | Flags::TARGET))
    }

    pub fn pointer(&mut self, pointer: &ast::Expr) -> Checked<Expr> {
        let pointer = self.actual(pointer)?;
        if pointer.whole().is_none() || !self.program.has(&pointer, Flags::POINTER) {
            return self.fail(pointer.span, format!("'{}' is not a POINTER", self.program.designator_name(&pointer)));
        }
        self.check_definable(&pointer, true).map(|()| pointer)
    }

    pub fn pointer_assignment(&mut self, pointer: &ast::Expr, target: &ast::Expr, span: Span) -> Checked<Stmt> {
        let (pointer, bounds) = match &pointer.kind {
            ExprKind::Apply { base, arguments } => (self.pointer(base)?, &arguments[..]),
            _ => (self.pointer(pointer)?, &[][..]),
        };
        let mut ranges = Vec::new();
        for bound in bounds {
            match self.range(&bound.value)? {
                Some(range) if !range.args[0].is_absent() && bounds.len() == usize::from(pointer.ty.rank) => {
                    ranges.push(range)
                }
                _ => {
                    return self
                        .fail(bound.value.span, "each dimension of the pointer needs 'lower:' or 'lower:upper'");
                }
            }
        }
        let is_remapped = ranges.iter().any(|range| !range.args[1].is_absent());
        if is_remapped && ranges.iter().any(|range| range.args[1].is_absent()) {
            return self.fail(span, "either every dimension of the pointer has an upper bound, or none");
        }
        let target = match (target.as_name(), pointer.ty.base) {
            (Some(name), Base::Procedure(_)) => {
                self.procedure_name(&Ident { name: name.clone(), span: target.span })?
            }
            _ => self.actual(target)?,
        };
        let target = self.pointer_target(&pointer, target, is_remapped)?;
        Ok(Stmt::new(Action::PointerAssign, span, [vec![pointer, target], ranges].concat()))
    }

    /// Checks that `pointer` may point at `target`.
    pub fn pointer_target(&mut self, pointer: &Expr, target: Expr, is_remapped: bool) -> Checked<Expr> {
        if target.op == Op::Null {
            return Ok(Expr { ty: pointer.ty, ..target });
        }
        let Type { base, rank } = pointer.ty;
        let is_sequence_view = target.ty.base == Base::Unlimited && matches!(base, Base::Derived(_));
        let fits_rank = if is_remapped { target.ty.rank > 0 } else { rank == target.ty.rank };
        if !(self.accepts(base, target.ty.base) || is_sequence_view) || !fits_rank {
            return self.fail(
                target.span,
                format!("a pointer to {} cannot point at {}", self.describe(pointer.ty), self.describe(target.ty)),
            );
        }
        self.note_may_be_set(&target);
        match (base, target.ty.base) {
            (Base::Procedure(wanted), Base::Procedure(given)) if !self.interfaces_match(wanted, given) => {
                self.fail(target.span, "this procedure's interface differs from the pointer's")
            }
            (Base::Procedure(_), _) => Ok(target),
            _ if self.is_target(&target) && !target.has_vector_subscript() => Ok(target),
            _ => self.fail(target.span, "a pointer can only point at a TARGET or another POINTER"),
        }
    }

    pub fn nullify(&mut self, pointers: &[ast::Argument], out: &mut Vec<Stmt>) -> Checked<()> {
        for pointer in pointers {
            let pointer = self.pointer(&pointer.value)?;
            let null = Expr::new(Op::Null, pointer.ty, pointer.span, Vec::new());
            out.push(Stmt::new(Action::PointerAssign, null.span, vec![pointer, null]));
        }
        Ok(())
    }
}
