//! Checks what lowering relies on, since `asr` may have been written by hand.
//!
//! - Each declaration has a range for each dimension, and a length if it is of characters. No type contains itself.
//! - Each op has the operands and bodies that [`Op`] and [`Action`] list, of types and ranks that fit.
//! - Each label is defined once, and a jump does not enter a construct that binds variables.

use super::{
    Action, Base, Class, Expr, Flags, Holding, Intrinsic, Op, Operator, Owner, Program, ResultRule, Stmt, Type, TypeId,
    Variable,
};
use rustc_hash::{FxHashMap, FxHashSet};
use terrace_source::{Diagnostic, Span};

type Verified = Result<(), Diagnostic>;

fn require(holds: bool, span: Span, what: &str) -> Verified {
    if holds { Ok(()) } else { Err(Diagnostic::error(span, format!("this asr op needs {what}"))) }
}

fn is_integer(expr: &Expr) -> bool {
    expr.ty.rank == 0 && expr.ty.base.is_integer()
}

fn is_optional_integer(expr: &Expr) -> bool {
    expr.is_absent() || is_integer(expr)
}

fn is_condition(expr: &Expr) -> bool {
    expr.ty.rank == 0 && expr.ty.base.is_logical()
}

/// Whether it has a type and gives data.
fn is_value(expr: &Expr) -> bool {
    !matches!(expr.ty.base, Base::None | Base::Procedure(_))
        && !matches!(expr.op, Op::Null | Op::TypeSpec | Op::ImpliedDo)
        && expr.ty.rank != Type::ASSUMED_RANK
}

/// Whether a value of one type can be stored in the other without conversion.
fn fits(to: Base, from: Base) -> bool {
    to == from
        || matches!(to, Base::Unlimited | Base::Assumed)
        || (to.kind().is_none() && from.kind().is_none() && to.is_procedure() == from.is_procedure())
}

fn is_loop_control(args: &[Expr]) -> bool {
    let is_ordered = |expr: &Expr| {
        expr.ty.rank == 0 && (expr.ty.base.is_integer() && args[0].ty.base.is_integer() || expr.ty == args[0].ty)
    };
    matches!(args[0].ty.base, Base::Integer(_) | Base::Real(_))
        && args[..3].iter().all(is_ordered)
        && args[3].present().is_none_or(is_ordered)
}

pub fn verify_declarations(program: &Program) -> Verified {
    for (id, derived) in program.types.iter() {
        require(!program.holds_type(id, id, &mut FxHashSet::default()), derived.span, "not to contain itself")?;
        let first = derived.components.first().map(|&first| program[first].ty.base);
        let has_parent = derived
            .parent
            .is_none_or(|parent| first == Some(Base::Derived(parent)) && !program[derived.components[0]].is_indirect());
        require(has_parent, derived.span, "its parent as its first component")?;
        require(
            derived.finals.iter().all(|&each| program[each].dummies.len() == 1),
            derived.span,
            "final procedures of one argument",
        )?;
    }
    program.variables.values().try_for_each(|variable| program.verify_variable(variable))?;
    for procedure in program.procedures.values() {
        let holder = procedure.entry.map_or(procedure, |(parent, _)| &program[parent]);
        let has_start =
            procedure.entry.is_none_or(|(_, label)| holder.body.iter().any(|stmt| stmt.action == Action::Label(label)));
        require(has_start, procedure.span, "an entry label that exists")?;
        let owns = |id, flag| holder.variables.contains(id) && program[*id].is(flag);
        let is_sound = procedure.dummies.iter().all(|id| owns(id, Flags::DUMMY))
            && procedure.result.iter().all(|id| owns(id, Flags::RESULT));
        require(is_sound, procedure.span, "its own dummies and result, flagged as such")?;
    }
    Ok(())
}

/// Checks the body of a procedure, once the declarations are known to be sound.
pub fn verify_statements(program: &Program, body: &[Stmt]) -> Verified {
    let mut labels = Labels::default();
    program.verify_body(body, &mut labels)?;
    labels.check()
}

#[derive(Default)]
struct Labels {
    /// The binding constructs that are open, by number.
    path: Vec<usize>,
    constructs: usize,
    defined: FxHashMap<u32, Option<usize>>,
    jumps: Vec<(u32, Vec<usize>, Span)>,
}

impl Labels {
    fn check(&self) -> Verified {
        self.jumps.iter().try_for_each(|(label, path, span)| {
            let is_reachable =
                self.defined.get(label).is_some_and(|inside| inside.is_none_or(|inside| path.contains(&inside)));
            require(is_reachable, *span, "a label that it can reach")
        })
    }
}

impl Program {
    fn holds_type(&self, outer: TypeId, wanted: TypeId, seen: &mut FxHashSet<TypeId>) -> bool {
        let held = self[outer]
            .components
            .iter()
            .map(|&id| &self[id])
            .filter(|component| component.holding() == Holding::Value);
        held.filter_map(|component| component.ty.base.derived())
            .any(|inner| inner == wanted || (seen.insert(inner) && self.holds_type(inner, wanted, seen)))
    }

    fn verify_variable(&self, variable: &Variable) -> Verified {
        let (span, is_given) = (variable.span, variable.is(Flags::DUMMY | Flags::ASSOCIATE) || variable.is_indirect());
        let is_bound = |expr: &Expr| is_integer(expr) || (is_given && matches!(expr.op, Op::Star | Op::Absent));
        let has_bounds =
            variable.bounds.len() == usize::from(variable.ty.rank) || (variable.bounds.is_empty() && is_given);
        let are_ranges =
            variable.bounds.iter().all(|range| range.op == Op::Range && range.args[..2].iter().all(is_bound));
        require(has_bounds && are_ranges, span, "a range for each dimension")?;
        let has_length = !variable.ty.base.is_character()
            || is_bound(&variable.length)
            || (variable.length.op == Op::Star && variable.is(Flags::RESULT));
        require(has_length, span, "a length")?;
        let is_block = |(block, _): (super::VarId, u64)| self[block].overlay.is_none();
        require(variable.overlay.is_none_or(is_block), span, "an overlay on a block")?;
        let is_fixed = matches!(variable.owner, Owner::Type(_)) || variable.is(Flags::SAVE | Flags::PARAMETER);
        require(!is_fixed || !self.has_dynamic_size(variable), span, "a constant size")?;
        let fits_initial = variable.initial.present().is_none_or(|initial| fits(variable.ty.base, initial.ty.base));
        require(
            fits_initial && variable.data.iter().all(|fill| matches!(fill.op, Op::Fill { .. })),
            span,
            "initial values of its type",
        )?;
        variable
            .bounds
            .iter()
            .chain([&variable.length, &variable.initial])
            .chain(&variable.data)
            .try_for_each(|expr| self.verify_expr(expr))
    }

    fn verify_expr(&self, expr: &Expr) -> Verified {
        expr.args.iter().try_for_each(|arg| self.verify_expr(arg))?;
        require(self.is_well_typed(expr), expr.span, "operands and a result of types that fit it")
    }

    fn is_well_typed(&self, expr: &Expr) -> bool {
        let (Type { base, rank }, args) = (expr.ty, &expr.args[..]);
        if self.is_elemental(expr) {
            let operands = args.iter().filter(|arg| arg.ty.rank > 0);
            if operands.clone().any(|arg| arg.ty.rank != rank) || (rank > 0 && operands.count() == 0) {
                return false;
            }
        }
        match (&expr.op, args) {
            (Op::Variable(id), []) => self[*id].ty == expr.ty && !matches!(self[*id].owner, Owner::Type(_)),
            (Op::Procedure(_), []) => base.is_procedure() && rank == 0,
            (Op::Table(table), []) => {
                let count = table
                    .shape
                    .iter()
                    .try_fold(1i64, |count, &extent| count.checked_mul(extent).filter(|_| extent >= 0));
                table.shape.len() == usize::from(rank) && count == Some(table.elements.len() as i64)
            }
            (Op::Absent | Op::Star, []) => expr.ty == Type::NONE,
            (Op::Null, []) => true,
            (Op::Component(id), [object]) => {
                let Owner::Type(owner) = self[*id].owner else { return false };
                let is_member = object.ty.base.derived().is_some_and(|own| self.extends(own, owner));
                is_member
                    && is_value(object)
                    && base == self[*id].ty.base
                    && rank == if object.ty.rank > 0 { object.ty.rank } else { self[*id].ty.rank }
            }
            (Op::Element, [array, subscripts @ ..]) => {
                let own = array.whole().map_or(array.ty.rank, |id| self[id].ty.rank);
                let outer = if matches!(array.op, Op::Component(_)) { array.args[0].ty.rank } else { 0 };
                let sections = subscripts.iter().filter(|each| each.op == Op::Range || each.ty.rank > 0).count();
                let are_subscripts = subscripts.iter().all(|each| {
                    if each.op == Op::Range {
                        each.args.iter().all(is_optional_integer)
                    } else {
                        each.ty.base.is_integer() && each.ty.rank <= 1
                    }
                });
                base == array.ty.base
                    && subscripts.len() == usize::from(own)
                    && are_subscripts
                    && usize::from(rank) == sections + usize::from(outer)
            }
            (Op::Range, [_, _, _]) | (Op::Case | Op::Specifier(_) | Op::DefinedIo, _) | (Op::Fill { .. }, [_]) => {
                expr.ty == Type::NONE
            }
            (Op::Substring, [string, start, end]) => {
                base.is_character() && string.ty == expr.ty && is_optional_integer(start) && is_optional_integer(end)
            }
            (Op::RealPart | Op::ImaginaryPart, [complex]) => {
                matches!((complex.ty.base, base), (Base::Complex(a), Base::Real(b)) if a == b)
                    && complex.ty.rank == rank
            }
            (Op::Binding(slot), [object]) => {
                base.is_procedure()
                    && object.ty.base.derived().is_some_and(|id| (*slot as usize) < self[id].bindings.len())
            }
            (Op::Call, _) => self.is_sound_call(expr),
            (Op::Intrinsic(intrinsic), _) => {
                args.len() == expr.op.least_operands() && self.is_sound_intrinsic(*intrinsic, expr)
            }
            (Op::Runtime(_), _) => rank == 0 && args.iter().all(|arg| is_value(arg) && arg.ty.rank == 0),
            (Op::Binary(operator), [left, right]) => {
                is_value(left) && is_value(right) && is_sound_operation(*operator, left.ty.base, right.ty.base, base)
            }
            (Op::Negate, [operand]) => base.is_numeric() && operand.ty == expr.ty,
            (Op::Not, [operand]) => base.is_logical() && operand.ty == expr.ty,
            (Op::Parentheses, [operand]) => is_value(operand) && operand.ty == expr.ty,
            (Op::Convert, [operand]) => {
                let is_whole = |base: Base| base.is_integer() || base.is_logical();
                [&Base::is_numeric as &dyn Fn(Base) -> bool, &is_whole, &Base::is_character]
                    .iter()
                    .any(|test| test(base) && test(operand.ty.base))
            }
            (Op::Conditional, [condition, then, otherwise]) => {
                is_condition(condition) && is_value(then) && then.ty == expr.ty && otherwise.ty == expr.ty
            }
            (Op::Let, [body, pairs @ ..]) => body.ty == base.scalar()
                && pairs.chunks(2).all(
                    |pair| matches!(pair, [name, value] if name.whole().is_some() && name.ty == value.ty.base.scalar()),
                ),
            (Op::Array, [length, items @ ..]) => {
                rank == 1 && is_optional_integer(length) && items.iter().all(|item| is_item(base, item))
            }
            (Op::ImpliedDo, _) => is_loop_control(args),
            (Op::Structure, _) => {
                let (Base::Derived(id), 0) = (base, rank) else { return false };
                let types = self[id].components.iter().map(|&component| self[component].ty);
                types.zip(args).all(|(ty, value)| {
                    value.is_absent() || (fits(ty.base, value.ty.base) && [0, ty.rank].contains(&value.ty.rank))
                })
            }
            (Op::TypeSpec, [length]) => is_optional_integer(length),
            _ => expr.is_constant() && args.is_empty() && rank == 0,
        }
    }

    fn is_sound_call(&self, call: &Expr) -> bool {
        let Some(interface) = self.callee(call).map(|id| &self[id]) else { return false };
        let has_result = match interface.result.map(|result| self[result].ty) {
            Some(result) if call.ty.base != Base::None => {
                result.base == call.ty.base && (result == call.ty || interface.is(Flags::ELEMENTAL))
            }
            _ => matches!(call.ty.base, Base::None | Base::INTEGER),
        };
        let fits_dummy = |(dummy, actual): (&Variable, &Expr)| match actual.op {
            Op::Absent => dummy.is(Flags::OPTIONAL),
            _ if actual.ty.base.is_procedure() || dummy.ty.base.is_procedure() => true,
            _ => {
                fits(dummy.ty.base, actual.ty.base)
                    && (dummy.ty.rank > 0 || actual.ty.rank == 0 || interface.is(Flags::ELEMENTAL))
            }
        };
        let has_arguments = match interface.is(Flags::IMPLICIT) {
            true => call.args[1..].iter().all(|actual| actual.ty.base != Base::None),
            false => {
                call.args.len() == 1 + interface.dummies.len()
                    && interface.dummies.iter().map(|&id| &self[id]).zip(&call.args[1..]).all(fits_dummy)
            }
        };
        has_result && has_arguments
    }

    fn is_sound_intrinsic(&self, intrinsic: Intrinsic, expr: &Expr) -> bool {
        let (args, first) = (&expr.args, expr.args[0].ty);
        let are_arguments = intrinsic.operands().zip(args).all(|(parameter, arg)| {
            let has_type = parameter.takes_any
                || parameter.lists(arg.ty.base)
                || (parameter.is_like_first && fits(first.base, arg.ty.base));
            if arg.is_absent() {
                parameter.is_optional
            } else {
                has_type
                    && parameter.takes_rank(arg.ty.rank)
                    && (is_value(arg)
                        || matches!(intrinsic.class(), Class::Inquiry | Class::Subroutine)
                        || arg.op == Op::TypeSpec)
            }
        });
        let has_type = match intrinsic.result_rule() {
            ResultRule::Same => expr.ty.base == first.base,
            ResultRule::Second => expr.ty.base == args[1].ty.base,
            ResultRule::Magnitude => {
                expr.ty.base.kind() == first.base.kind()
                    && expr.ty.base.is_integer() == first.base.is_integer()
                    && expr.ty.base.letter() != 'c'
            }
            ResultRule::Complex => expr.ty.base == Base::Complex(first.base.kind().unwrap_or(0)),
            ResultRule::Integer | ResultRule::Address => expr.ty.base.is_integer(),
            ResultRule::Logical => expr.ty.base.is_logical(),
            ResultRule::Character => expr.ty.base.is_character(),
            ResultRule::Nothing => expr.ty == Type::NONE,
        };
        are_arguments
            && has_type
            && (intrinsic.class() == Class::Elemental || self.result_rank(intrinsic, args) == Some(expr.ty.rank))
    }

    fn verify_body(&self, body: &[Stmt], labels: &mut Labels) -> Verified {
        for stmt in body {
            stmt.args.iter().try_for_each(|arg| self.verify_expr(arg))?;
            require(self.is_sound_statement(stmt), stmt.span, "operands and regions that fit it")?;
            let depth = labels.path.len();
            match stmt.action {
                Action::Label(label) => require(
                    labels.defined.insert(label, labels.path.last().copied()).is_none(),
                    stmt.span,
                    "a label of its own",
                )?,
                Action::Goto(label) => labels.jumps.push((label, labels.path.clone(), stmt.span)),
                Action::Block | Action::Associate => {
                    labels.constructs += 1;
                    labels.path.push(labels.constructs);
                }
                _ => {}
            }
            stmt.bodies.iter().try_for_each(|inner| self.verify_body(inner, labels))?;
            labels.path.truncate(depth);
        }
        Ok(())
    }

    fn is_sound_statement(&self, stmt: &Stmt) -> bool {
        let has_bodies = |count: usize| stmt.bodies.len() == count || stmt.bodies.len() == count + 1;
        let is_cell = |object: &Expr| object.whole().is_some() && self.has(object, Flags::ALLOCATABLE | Flags::POINTER);
        let are_bounds = |ranges: &[Expr], of: &Expr| {
            ranges.is_empty()
                || ranges.len() == usize::from(of.ty.rank)
                    && ranges.iter().all(|range| {
                        range.op == Op::Range && is_integer(&range.args[0]) && is_optional_integer(&range.args[1])
                    })
        };
        let are_options = |stat: &Expr, errmsg: &Expr| {
            is_optional_integer(stat) && errmsg.present().is_none_or(|errmsg| errmsg.ty.base.is_character())
        };
        match (stmt.action, &stmt.args[..]) {
            (Action::Assign, [target, value]) => {
                is_value(target)
                    && is_value(value)
                    && fits(target.ty.base, value.ty.base)
                    && [0, target.ty.rank].contains(&value.ty.rank)
            }
            (Action::PointerAssign, [pointer, target, ranges @ ..]) => {
                is_cell(pointer)
                    && fits(pointer.ty.base, target.ty.base)
                    && are_bounds(ranges, pointer)
                    && if ranges.is_empty() { target.ty.rank == pointer.ty.rank } else { target.ty.rank > 0 }
            }
            (Action::Evaluate, [call]) => {
                matches!(call.op, Op::Call | Op::Runtime(_) | Op::Intrinsic(Intrinsic::MoveAlloc | Intrinsic::PointAt))
            }
            (Action::If, conditions) => conditions.iter().all(is_condition) && has_bodies(conditions.len()),
            (Action::Where, masks) => {
                let rank = masks[0].ty.rank;
                let is_masked = |inner: &Stmt| {
                    matches!(inner.action, Action::Assign | Action::Evaluate | Action::Where)
                        && inner.args[0].ty.rank == rank
                };
                rank > 0
                    && masks.iter().all(|mask| mask.ty.base.is_logical() && mask.ty.rank == rank)
                    && has_bodies(masks.len())
                    && stmt.bodies.iter().flatten().all(is_masked)
            }
            (Action::Select, [selector, cases @ ..]) => {
                let is_limit = |limit: &Expr| limit.is_absent() || (limit.ty == selector.ty && limit.is_constant());
                let is_case = |case: &Expr| {
                    case.op == Op::Case
                        && case.args.iter().all(|value| {
                            if value.op == Op::Range { value.args.iter().all(is_limit) } else { is_limit(value) }
                        })
                };
                selector.ty.rank == 0
                    && "ils".contains(selector.ty.base.letter())
                    && cases.iter().all(is_case)
                    && has_bodies(cases.len())
            }
            (Action::Do | Action::DoConcurrent, control @ [_, _, _, _]) => is_loop_control(control),
            (Action::While, [condition]) => is_condition(condition),
            (Action::Block, variables) => variables.iter().all(|variable| matches!(variable.op, Op::Variable(_))),
            (Action::Associate, [name, selector]) => {
                matches!(name.op, Op::Variable(_))
                    && fits(selector.ty.base, name.ty.base)
                    && [name.ty.rank, Type::ASSUMED_RANK].contains(&selector.ty.rank)
            }
            (Action::Label(_) | Action::Goto(_) | Action::Return, []) => true,
            (Action::Stop { .. }, [code, quiet]) => {
                (is_optional_integer(code) || code.ty == Base::CHARACTER.scalar())
                    && quiet.present().is_none_or(is_condition)
            }
            (Action::Allocate, [object, source, mold, stat, errmsg, ranges @ ..]) => {
                let model = source.present().or(mold.present());
                let has_shape = ranges.iter().all(|range| is_integer(&range.args[1]))
                    && (!ranges.is_empty() || model.map_or(0, |model| model.ty.rank) == object.ty.rank);
                is_cell(object)
                    && are_bounds(ranges, object)
                    && has_shape
                    && are_options(stat, errmsg)
                    && model.is_none_or(|model| fits(object.ty.base, model.ty.base))
            }
            (Action::Deallocate, [object, stat, errmsg]) => is_cell(object) && are_options(stat, errmsg),
            (Action::Io(flags), [status, unit, items @ ..]) => {
                let has_unit = is_integer(unit)
                    || (flags & crate::abi::flags::NO_UNIT != 0
                        && (unit.is_absent() || unit.ty.base == Base::CHARACTER));
                has_unit
                    && status.present().is_none_or(|status| status.ty == Base::INTEGER.scalar())
                    && items.iter().all(is_io_item)
            }
            _ => false,
        }
    }
}

fn is_item(base: Base, item: &Expr) -> bool {
    if item.op == Op::ImpliedDo {
        item.args[4..].iter().all(|inner| is_item(base, inner))
    } else {
        is_value(item) && fits(base, item.ty.base)
    }
}

fn is_io_item(item: &Expr) -> bool {
    match (&item.op, &item.args[..]) {
        (Op::ImpliedDo, args) => args[4..].iter().all(is_io_item),
        (Op::Specifier(_), values) => values.iter().all(is_value),
        (Op::DefinedIo, [item, procedure]) => is_value(item) && procedure.ty.base.is_procedure(),
        _ => is_value(item),
    }
}

fn is_sound_operation(operator: Operator, left: Base, right: Base, result: Base) -> bool {
    use Operator::*;
    match operator {
        Power if right.is_integer() && !left.is_integer() => left.is_numeric() && result == left,
        _ if left != right => false,
        Add | Subtract | Multiply | Divide | Power => left.is_numeric() && result == left,
        Concat => left.is_character() && result == left,
        And | Or | Eqv | Neqv | Not => left.is_logical() && result == left,
        Equal | NotEqual => result.is_logical() && "ircs".contains(left.letter()),
        Less | LessEqual | Greater | GreaterEqual => result.is_logical() && "irs".contains(left.letter()),
    }
}
