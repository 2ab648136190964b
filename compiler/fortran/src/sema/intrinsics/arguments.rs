//! Matches the arguments of an intrinsic procedure to its parameters, and so chooses among its formulas.

use super::{NamedArguments, describe_types};
use crate::asr::{Base, Class, Expr, Intrinsic, Op, Parameter};
use crate::sema::calls::{Actual, Arrangement, Mismatch, arrange, arranged};
use crate::sema::expressions::common_type;
use crate::sema::formulas::{self, Formula};
use crate::sema::{Analyzer, Checked};
use crate::syntax::ast::Ident;
use terrace_source::Span;

impl Analyzer<'_> {
    /// For each parameter, the position of its argument.
    fn match_parameters(
        &self,
        name: &str,
        parameters: &[Parameter],
        actuals: &mut [Actual],
        span: Span,
    ) -> Result<Arrangement, Mismatch> {
        // A logical in the place of DIM is MASK, and the later arguments move along with it.
        if let Some(dim) = parameters.iter().position(|parameter| parameter.name == "dim")
            && actuals.get(dim).is_some_and(|actual| actual.keyword.is_none() && actual.value.ty.base.is_logical())
        {
            for (actual, parameter) in actuals[dim..].iter_mut().zip(&parameters[dim + 1..]) {
                actual.keyword.get_or_insert(Ident { name: parameter.name.into(), span });
            }
        }
        let chosen = arrange(parameters.iter().map(|parameter| parameter.name), actuals, name)?;
        let first = chosen.first().copied().flatten().map_or(Base::None, |first| actuals[first].value.ty.base);
        for (parameter, index) in parameters.iter().zip(&chosen) {
            let Some(value) = index.and_then(|index| actuals[index].value.present()) else {
                if parameter.is_optional {
                    continue;
                }
                return Err((span, format!("the argument '{}' of '{name}' is missing", parameter.name)));
            };
            let base = value.ty.base;
            let is_boz = matches!((base, &value.op), (Base::None, Op::Integer(_)));
            let is_alike = base.letter() == first.letter()
                && (base.kind().is_some() || self.accepts(first, base) || self.accepts(base, first));
            let is_mixable = base.is_numeric() && first.is_numeric() && matches!(name, "matmul" | "max" | "min");
            let wanted = match () {
                _ if !parameter.takes_rank(value.ty.rank) => {
                    if value.ty.rank == 0 { "an array" } else { "a scalar" }.to_owned()
                }
                _ if parameter.takes_any || (is_boz && (parameter.lists(Base::INTEGER) || first.is_integer())) => {
                    continue;
                }
                _ if parameter.is_like_first && (is_alike || is_mixable || first == Base::None) => continue,
                _ if parameter.is_like_first => self.program.describe(first),
                _ if parameter.lists(base) => continue,
                _ => describe_types(parameter.types),
            };
            return Err((
                value.span,
                format!(
                    "the argument '{}' of '{name}' must be {wanted}, not {}",
                    parameter.name,
                    self.describe(value.ty)
                ),
            ));
        }
        Ok(chosen)
    }

    /// The arguments in order, with those that must share a type converted to it.
    fn ordered(
        &mut self,
        parameters: &[Parameter],
        actuals: Vec<Actual>,
        chosen: &[Option<usize>],
    ) -> Checked<Vec<Expr>> {
        let mut values = arranged(actuals, chosen);
        let shares = |index: usize| index == 0 || parameters[index].is_like_first;
        let shared = (0..values.len())
            .filter(|&index| shares(index))
            .map(|index| values[index].ty.base)
            .filter(|&base| base != Base::None);
        let common = shared.reduce(|a, b| common_type(a, b).unwrap_or(a));
        for (index, (value, parameter)) in values.iter_mut().zip(parameters).enumerate() {
            let is_boz =
                matches!((value.ty.base, &value.op), (Base::None, Op::Integer(_))) && !parameter.lists(Base::None);
            let default = || parameter.default.map(|number| Expr::integer(number, Span::NONE));
            if let Some(default) = default().filter(|_| value.ty.rank == 0)
                && let Some(test) = self.presence(value)
            {
                let choices = vec![test, value.clone(), self.convert(default, value.ty.base)?];
                *value = Expr::new(Op::Conditional, value.ty, value.span, choices);
            }
            let base = match common.filter(|common| shares(index) && common.kind().is_some()) {
                _ if value.is_absent() => {
                    *value = default().unwrap_or(Expr::absent());
                    continue;
                }
                Some(common) if common == value.ty.base => continue,
                Some(common) => common,
                None if is_boz => Base::INTEGER,
                None => continue,
            };
            *value = self.convert(std::mem::replace(value, Expr::absent()), base)?;
        }
        Ok(values)
    }

    pub(super) fn arguments_of(
        &mut self,
        name: &str,
        parameters: &[Parameter],
        mut actuals: Vec<Actual>,
        span: Span,
    ) -> Checked<Vec<Expr>> {
        let chosen = self
            .match_parameters(name, parameters, &mut actuals, span)
            .map_err(|(span, message)| self.error(span, message))?;
        self.ordered(parameters, actuals, &chosen)
    }

    /// The first formula of this name that fits, with its arguments.
    pub(super) fn choose_formula(
        &mut self,
        name: &str,
        is_subroutine: bool,
        actuals: &mut Vec<Actual>,
        span: Span,
    ) -> Checked<Option<(&'static Formula, NamedArguments)>> {
        let mut mismatch = None;
        for formula in formulas::named(name).filter(|formula| (formula.class == Class::Subroutine) == is_subroutine) {
            let parameters = formula.parameters.get();
            match self.match_parameters(name, parameters, actuals, span) {
                Ok(chosen) => {
                    let values = self.ordered(parameters, std::mem::take(actuals), &chosen)?;
                    return Ok(Some((
                        formula,
                        parameters.iter().map(|parameter| parameter.name).zip(values).collect(),
                    )));
                }
                Err(why) => mismatch = Some(why),
            }
        }
        match mismatch.filter(|_| Intrinsic::named(name).is_none()) {
            Some((span, message)) => self.fail(span, message),
            None => Ok(None),
        }
    }
}
