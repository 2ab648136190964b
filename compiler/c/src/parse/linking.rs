//! The attributes that act once the whole file is known: `weak`, `alias`, `constructor` and `destructor`.

use super::Parser;
use crate::ast::{Attributes, Definition, ExprKind, Function, Global, GlobalId, StmtKind};
use crate::constant::Base;
use crate::types::{Signature, Type};
use rustc_hash::FxHashMap;

impl Parser<'_> {
    pub(super) fn apply_link_attributes(&mut self) {
        self.resolve_aliases();
        self.refuse_weak_references();
        self.call_constructors();
    }

    fn is_defined(&self, global: GlobalId) -> bool {
        !matches!(self.unit.globals[global].definition, Definition::Elsewhere)
    }

    /// In this file an alias is its target, unless it is weak. For other files, it is a function that calls it.
    fn resolve_aliases(&mut self) {
        let mut targets = FxHashMap::default();
        for id in self.unit.globals.keys() {
            let Global { span, attributes: Attributes { alias: Some(name), weak, .. }, .. } = self.unit.globals[id]
            else {
                continue;
            };
            let Some(&target) = self.linked.get(&name).filter(|&&target| self.is_defined(target)) else {
                self.error(span, format!("an alias needs '{}' to be defined in this file", self.name(name)));
                continue;
            };
            let types = &self.unit.types;
            match [id, target].map(|global| types.signature(self.unit.globals[global].ty).cloned()) {
                [Some(_), Some(signature)] if !signature.variadic => self.forward(id, target, &signature),
                [Some(_), None] | [None, Some(_)] => self.error(span, "an alias cannot mix a function and a variable"),
                _ if weak => self.error(span, "a weak alias of a variable or a variadic function is not supported yet"),
                _ => self.unit.globals[id].definition = Definition::Elsewhere,
            }
            targets.extend((!weak).then_some((id, target)));
        }
        if targets.is_empty() {
            return;
        }
        let resolve = |id: &mut GlobalId| *id = *targets.get(id).unwrap_or(id);
        for expr in self.unit.exprs.values_mut() {
            if let ExprKind::Global(id) = &mut expr.kind {
                resolve(id);
            }
        }
        for global in self.unit.globals.values_mut() {
            let Definition::Object(_, data) = &mut global.definition else { continue };
            for address in data.pointers.values_mut() {
                if let Base::Global(id) = &mut address.base {
                    resolve(id);
                }
            }
        }
    }

    fn forward(&mut self, alias: GlobalId, target: GlobalId, signature: &Signature) {
        let span = self.unit.globals[alias].span;
        let parameters: Vec<_> = signature.parameters.iter().map(|&ty| self.new_local(None, ty, span)).collect();
        let arguments = parameters
            .iter()
            .map(|&local| self.expr(ExprKind::Local(local), self.unit.locals[local].ty, span))
            .collect();
        let callee = self.global(target, span);
        let call = self.call(callee, arguments);
        self.unit.exprs[call].span = span;
        let body = self.stmt(StmtKind::Return(Some(call)), span);
        self.unit.globals[alias].ty = self.unit.globals[target].ty;
        self.unit.globals[alias].definition =
            Definition::Function(Function { parameters, body, addressed_labels: Vec::new(), minds_errno: false });
    }

    /// The address of a weak name that nothing defines would have to be null.
    fn refuse_weak_references(&mut self) {
        for id in self.unit.globals.keys() {
            let Global { span, attributes, .. } = self.unit.globals[id];
            let mut kinds = self.unit.exprs.values().map(|expr| expr.kind);
            if attributes.weak
                && !self.is_defined(id)
                && kinds.any(|kind| matches!(kind, ExprKind::Global(used) if used == id))
            {
                self.error(span, "using a weak name that this file does not define is not supported yet");
            }
        }
    }

    /// The definitions that have a priority, lowest first.
    fn by_priority(&self, priority: fn(&Attributes) -> Option<u16>) -> Vec<GlobalId> {
        let defined = self.unit.globals.iter().filter(|&(id, _)| self.is_defined(id));
        let mut found: Vec<_> =
            defined.filter_map(|(id, global)| Some((priority(&global.attributes)?, global.span, id))).collect();
        found.sort_by_key(|&(priority, span, _)| (priority, span));
        found.into_iter().map(|(_, _, id)| id).collect()
    }

    /// Starts `main` with `if (!started) { started = 1; atexit(destructor); ...; constructor(); ... }`.
    fn call_constructors(&mut self) {
        let (constructors, destructors) =
            (self.by_priority(|said| said.constructor), self.by_priority(|said| said.destructor));
        let Some(&first) = constructors.first().or(destructors.first()) else { return };
        let span = self.unit.globals[first].span;
        let [main, atexit, started] = ["main", "atexit", "started"].map(|name| self.unit.names.intern(name));
        let main = self.linked.get(&main).copied();
        let Some((main, Definition::Function(function))) = main.map(|main| (main, &self.unit.globals[main].definition))
        else {
            return self.error(span, "constructors and destructors are only supported in the file that defines 'main'");
        };
        let body = function.body;
        let started = self.unlinked_global(started, Type::BOOL, span, Attributes::default());
        self.unit.globals[started].definition = Definition::Tentative;
        let (started, yes) = (self.global(started, span), self.int(1, Type::BOOL, span));
        let mut effects = vec![self.assign(started, yes)];
        for destructor in destructors {
            let atexit = self.library_function(atexit).expect("<stdlib.h> has it");
            let [atexit, destructor] = [atexit, destructor].map(|function| self.global(function, span));
            effects.push(self.call(atexit, vec![destructor]));
        }
        for constructor in constructors {
            let constructor = self.global(constructor, self.unit.globals[constructor].span);
            effects.push(self.call(constructor, Vec::new()));
        }
        let (effects, is_first) = (self.sequence(effects, yes), self.expr(ExprKind::Not(started), Type::INT, span));
        let effects = self.stmt(StmtKind::Expr(effects), span);
        let start = self.stmt(StmtKind::If([(is_first, effects)].into(), None), span);
        let whole = self.stmt(StmtKind::Block([start, body].into()), self.unit.stmts[body].span);
        if let Definition::Function(function) = &mut self.unit.globals[main].definition {
            function.body = whole;
        }
    }
}
