//! Compares calls that have no interface with the external procedures that this program defines.
//!
//! Old programs pass one type for another on purpose, so that is only a warning.

use super::scope::{ScopeId, ScopeKind};
use super::{Analyzer, Checked, Reported};
use crate::asr::{Base, Expr, Flags, Name, Op, ProcId};
use crate::syntax::ast;
use terrace_source::Diagnostic;

pub struct External<'a> {
    pub unit: &'a ast::Unit,
    /// Made when it is first needed.
    pub procedure: Option<ProcId>,
}

impl<'a> Analyzer<'a> {
    pub fn external_procedure(&mut self, name: &Name) -> Option<ProcId> {
        let External { unit, procedure } = *self.externals.get(name)?;
        procedure.or_else(|| {
            let id = self
                .deeper(unit.name.span, |this| {
                    this.in_scope(ScopeId::GLOBAL, |this| this.subprogram(unit, None, ScopeKind::Unit))
                })
                .ok()?;
            Some(*self.externals.get_mut(name)?.procedure.get_or_insert(id))
        })
    }

    pub fn check_external_call(&mut self, call: &Expr) -> Checked<()> {
        let Op::Procedure(callee) = call.args[0].op else { return Ok(()) };
        let name = self.program[callee].name.clone();
        // Reading a procedure's declarations reads the modules that it uses, and this call may be in one.
        let is_in_module =
            self.enclosing(self.scope).any(|scope| matches!(self.scopes[scope].owner, crate::asr::Owner::Module(_)));
        let uses_modules = |unit: &ast::Unit| {
            unit.declarations
                .iter()
                .any(|each| matches!(each.kind, ast::DeclKind::Use { .. } | ast::DeclKind::Interface { .. }))
        };
        if self
            .externals
            .get(&name)
            .is_none_or(|external| external.procedure.is_none() && is_in_module && uses_modules(external.unit))
        {
            return Ok(());
        }
        let Some(id) = self.external_procedure(&name).filter(|&id| !self.program[id].is(Flags::IMPLICIT)) else {
            return Ok(());
        };
        let (program, procedure) = (&self.program, &self.program[id]);
        let result =
            procedure.result.filter(|_| !procedure.is(Flags::ALTERNATE_RETURNS)).map(|result| &program[result]);
        let dummies = || procedure.dummies.iter().map(|&dummy| &program[dummy]);
        let needs_interface = dummies().any(|dummy| {
            dummy.has_open_shape() || dummy.is_indirect() || dummy.ty.base.is_polymorphic() || dummy.is(Flags::VALUE)
        }) || result.is_some_and(|result| result.ty.rank > 0 || result.is_indirect());
        let problem = match (result.map(|result| result.ty.base), call.ty.base) {
            _ if needs_interface => {
                Some(format!("'{name}' is declared so that calling it needs an explicit interface; put it in a module"))
            }
            (None, Base::None) => None,
            (None, _) => Some(format!("'{name}' is a subroutine: use CALL")),
            (Some(_), Base::None) => Some(format!("'{name}' is a function: use its result, not CALL")),
            (Some(defined), assumed) if !self.accepts(defined, assumed) => Some(format!(
                "'{name}' returns {}, but here its type is {}",
                program.describe(defined),
                program.describe(assumed)
            )),
            _ => None,
        };
        let with_note = |diagnostic: Diagnostic| diagnostic.note(procedure.span, format!("'{name}' is defined here"));
        if let Some(problem) = problem {
            self.diagnostics.push(with_note(Diagnostic::error(call.span, problem)));
            return Err(Reported);
        }
        let (wanted, given) = (procedure.dummies.len(), call.args.len() - 1);
        let differs = |(dummy, actual): &(&crate::asr::Variable, &Expr)| {
            dummy.ty.base.kind().is_some() && actual.ty.base.kind().is_some() && dummy.ty.base != actual.ty.base
        };
        let warning = match dummies().zip(&call.args[1..]).find(differs) {
            _ if wanted != given => {
                Diagnostic::warning(call.span, format!("'{name}' takes {wanted} argument(s), but gets {given} here"))
            }
            Some((dummy, actual)) => {
                let (wanted, given) = (program.describe(dummy.ty.base), program.describe(actual.ty.base));
                Diagnostic::warning(
                    actual.span,
                    format!("the argument '{}' of '{name}' is {wanted}, but gets {given} here", dummy.name),
                )
            }
            None => return Ok(()),
        };
        self.diagnostics.push(with_note(warning));
        Ok(())
    }
}
