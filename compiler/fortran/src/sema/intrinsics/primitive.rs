//! Checks a reference to a primitive intrinsic, and gives it its type and rank.

use crate::asr::{Base, Class, Expr, Flags, Intrinsic, Op, ResultRule, Type};
use crate::sema::calls::Actual;
use crate::sema::{Analyzer, Checked};
use terrace_source::Span;

impl Analyzer<'_> {
    pub(super) fn result_kind(&mut self, default: Base, kind: &Expr) -> Checked<Base> {
        let Some(kind) = kind.present() else { return Ok(default) };
        let value = self.require_integer(kind)?;
        self.with_kind(default, value, kind.span)
    }

    pub(super) fn primitive(&mut self, intrinsic: Intrinsic, mut actuals: Vec<Actual>, span: Span) -> Checked<Expr> {
        if let (Intrinsic::Allocated, Some(only)) = (intrinsic, actuals.first_mut()) {
            only.keyword = None;
        }
        let parameters = intrinsic.parameters();
        let mut args = self.arguments_of(intrinsic.name(), parameters, actuals, span)?;
        let kind = parameters
            .iter()
            .position(|parameter| parameter.name == "kind")
            .map_or(Expr::absent(), |at| args.remove(at));
        if matches!(intrinsic.class(), Class::Elemental | Class::Transformational) {
            for arg in args.iter_mut().filter(|arg| !arg.is_absent()) {
                self.check_value(arg)?;
                self.give_type(arg)?;
            }
        }
        let first = args[0].ty.base;
        if first == Base::Complex(16) && intrinsic.complex_function().is_some() {
            return self.intrinsic_function(
                &format!("quad${}", intrinsic.name()),
                args.into_iter().map(Actual::positional).collect(),
                span,
            );
        }
        if matches!(intrinsic, Intrinsic::BesselJ | Intrinsic::BesselY) && args[1].ty.base.is_quad() {
            return self.fail(span, "Bessel functions of real(16) are not supported");
        }
        let base = match (intrinsic.result_rule(), first) {
            (ResultRule::Magnitude, Base::Complex(kind)) => Base::Real(kind),
            (ResultRule::Same | ResultRule::Magnitude, _) => first,
            (ResultRule::Complex, _) => Base::Complex(first.kind().unwrap_or(4)),
            (ResultRule::Integer, _) => self.result_kind(Base::INTEGER, &kind)?,
            (ResultRule::Address, _) => self.program.size_type(),
            (ResultRule::Logical, _) => Base::LOGICAL,
            (ResultRule::Character, _) => self.result_kind(Base::CHARACTER, &kind)?,
            (ResultRule::Second, _) => args[1].ty.base,
            (ResultRule::Nothing, _) => Base::None,
        };
        let rank = if intrinsic.class() == Class::Elemental {
            self.conform(&args, span)?
        } else {
            self.checked_rank(intrinsic, &args, span)?
        };
        Ok(self.node(Op::Intrinsic(intrinsic), base.ranked(rank), span, args))
    }

    /// The rank of an inquiry or transformation, once its arguments' own rules are checked.
    fn checked_rank(&mut self, intrinsic: Intrinsic, args: &[Expr], span: Span) -> Checked<u8> {
        use Intrinsic::*;
        let (first, rank, name) = (&args[0], args[0].ty.rank, intrinsic.name());
        let dim = intrinsic
            .parameters()
            .iter()
            .position(|parameter| parameter.name == "dim")
            .and_then(|at| args[at].present());
        let limit = i64::from(rank) + i64::from(intrinsic == Spread);
        if let Some(dim) = dim.filter(|dim| dim.as_integer().is_some_and(|dim| !(1..=limit).contains(&dim))) {
            return self.fail(dim.span, format!("DIM must be from 1 to {limit} here"));
        }
        match intrinsic {
            MoveAlloc => args.iter().try_for_each(|arg| self.check_definable(arg, true))?,
            PointAt => self.check_definable(&args[1], true)?,
            Size | Ubound | Shape if dim.is_none() && rank != Type::ASSUMED_RANK => self.check_value(first)?,
            _ if intrinsic.is_reduction() || intrinsic.is_location() => {
                _ = self.conform([first].into_iter().chain(args.get(2)), span)?
            }
            Pack => _ = self.conform(&args[..2], span)?,
            Unpack => _ = self.conform(&args[1..], span)?,
            Loc => self.note_may_be_set(first),
            _ => {}
        }
        match (self.unmet_need(intrinsic, args), self.program.result_rank(intrinsic, args)) {
            (None, Some(rank)) => Ok(rank),
            (Some(need), _) => self.fail(span, format!("'{name}' needs {need}")),
            (None, None) => self.fail(span, format!("the ranks of the arguments of '{name}' do not fit it")),
        }
    }

    fn unmet_need(&self, intrinsic: Intrinsic, args: &[Expr]) -> Option<&'static str> {
        let (program, first) = (&self.program, &args[0]);
        let (is_met, need) = match intrinsic {
            Intrinsic::Allocated => (program.has(first, Flags::ALLOCATABLE), "an ALLOCATABLE variable"),
            Intrinsic::Associated => (program.has(first, Flags::POINTER) || first.op == Op::Null, "a POINTER"),
            Intrinsic::Present => (self.presence(first).is_some(), "an OPTIONAL dummy argument"),
            Intrinsic::PointAt => (program.has(&args[1], Flags::POINTER), "a POINTER"),
            Intrinsic::MoveAlloc => {
                let are_allocatable = args.iter().all(|arg| program.has(arg, Flags::ALLOCATABLE));
                (
                    are_allocatable && self.accepts(args[1].ty.base, first.ty.base),
                    "two ALLOCATABLE variables of one type",
                )
            }
            Intrinsic::Matmul => {
                let inner = program.known_shape(first).pop()?.zip(program.known_shape(&args[1])[0]);
                (
                    inner.is_none_or(|(a, b)| a == b),
                    "the last extent of its first argument to equal the first of its second",
                )
            }
            Intrinsic::Reshape if program.known_size(&args[1]).is_none() => (false, "a SHAPE vector of constant size"),
            Intrinsic::Reshape => {
                let wanted = crate::fold::elements(&args[1])
                    .iter()
                    .try_fold(1i64, |size, extent| size.checked_mul(extent.as_integer()?))?;
                (
                    program.known_size(first)? >= wanted || !args[2].is_absent(),
                    "as many elements as SHAPE asks for, or PAD",
                )
            }
            _ => return None,
        };
        (!is_met).then_some(need)
    }
}
