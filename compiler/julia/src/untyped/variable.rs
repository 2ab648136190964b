//! Reading and assigning names, and capturing them in closures.

use super::Function;
use super::scope::{Declarations, mentioned, targets};
use super::signature::Signature;
use crate::syntax::{Head, Node};
use crate::{Checked, unsupported};
use rustc_hash::{FxHashMap, FxHashSet};
use terrace_dialects::{Build, jl, key};
use terrace_ir::{Attr, Value};
use terrace_source::Diagnostic;

#[derive(Default)]
pub struct Scope {
    variables: FxHashMap<String, Variable>,
    /// The names that are declared `global` here.
    globals: FxHashSet<String>,
}

struct Variable {
    slot: Value,
    /// What `name::Type` converts its values to.
    ty: Option<Node>,
    /// How many loops lie around its scope, and whether a deeper one assigns it.
    loop_depth: usize,
    changes_in_loop: bool,
    /// Whether a closure has a copy of it, or it is a function.
    is_fixed: bool,
}

impl Function<'_, '_> {
    /// Opens the scope of `body`, which also has the variables `bound`.
    pub fn enter_scope(&mut self, bound: Vec<&Node>, body: &Node) -> Checked {
        let Declarations { assigned, functions, local, global } = Declarations::of(body);
        let globals = global.into_iter().filter_map(Node::name).map(str::to_owned).collect();
        self.scopes.push(Scope { globals, ..Scope::default() });
        bound.into_iter().chain(local).chain(functions).filter_map(Node::name).for_each(|name| self.declare(name));
        for (node, name) in assigned.into_iter().filter_map(|node| Some((node, node.name()?))) {
            let mut local_scopes = self.scopes[usize::from(self.is_top_level)..].iter();
            if local_scopes.any(|scope| scope.variables.contains_key(name) || scope.globals.contains(name)) {
                continue;
            }
            if self.is_top_level && !self.loops.is_empty() && self.unit.globals.contains(name) {
                let message = format!("in a file, this makes a new local '{name}' that hides the global one");
                self.unit.diagnostics.push(
                    Diagnostic::warning(node.span, message)
                        .help(format!("to assign the global one, write 'global {name}'")),
                );
            }
            self.declare(name);
        }
        Ok(())
    }

    /// A variable of the innermost scope, which has no value each time that the scope is entered.
    pub fn declare(&mut self, name: &str) {
        let slot = self.b.alloca(self.any, 0);
        self.name_value(slot, Some(name));
        let undefined = self.op(jl::UNDEF, &[], &[]);
        self.name_value(undefined, Some(name));
        self.b.store(undefined, slot);
        self.scopes.last_mut().expect("a scope is open").variables.insert(
            name.to_owned(),
            Variable { slot, ty: None, loop_depth: self.loops.len(), changes_in_loop: false, is_fixed: false },
        );
    }

    fn variable(&mut self, name: &str) -> Option<&mut Variable> {
        let (is_top_level, scopes) = (self.is_top_level, &mut self.scopes);
        let found =
            scopes.iter().rposition(|scope| scope.variables.contains_key(name) || scope.globals.contains(name))?;
        let home = if is_top_level && scopes[found].globals.contains(name) { 0 } else { found };
        scopes[home].variables.get_mut(name)
    }

    /// Whether a call of `name` calls a value, not the function of that name.
    pub fn is_value(&mut self, name: &str) -> bool {
        self.variable(name).is_some()
            || self.unit.globals.contains(name)
            || self.type_variables.iter().any(|known| known == name)
    }

    pub fn read(&mut self, name: &str) -> Checked<Value> {
        if let Some(slot) = self.variable(name).map(|variable| variable.slot) {
            return Ok(self.b.load(self.any, slot));
        }
        if !self.type_variables.iter().any(|known| known == name) {
            if let Some(&(constant, _)) = self.unit.constants.get(name) {
                let (scopes, variables) = (std::mem::take(&mut self.scopes), std::mem::take(&mut self.type_variables));
                let value = self.value(constant);
                (self.scopes, self.type_variables) = (scopes, variables);
                return value;
            }
            self.unit.shared.extend(self.unit.globals.get(name).map(|&name| name.to_owned()));
        }
        Ok(self.global(name))
    }

    fn write(&mut self, name: &str, mut value: Value) -> Checked {
        let (loop_depth, is_constant, is_global) =
            (self.loops.len(), self.unit.constants.contains_key(name), self.unit.globals.contains(name));
        match self.variable(name) {
            Some(Variable { is_fixed: true, .. }) => {
                return unsupported(
                    self.b.span,
                    format_args!("changes to inner functions, or to variables that closures use, such as '{name}',"),
                );
            }
            Some(variable) => {
                variable.changes_in_loop |= loop_depth > variable.loop_depth;
                let (slot, ty) = (variable.slot, variable.ty.clone());
                if let Some(ty) = ty {
                    value = self.converted(value, &ty)?;
                }
                self.name_value(value, Some(name));
                self.b.store(value, slot);
            }
            None if is_constant => {}
            None if !is_global => {
                return unsupported(self.b.span, "assignments to new variables in the heads of 'for' and 'let'");
            }
            None => {
                self.unit.shared.insert(name.to_owned());
                let attrs = [(key::NAME, self.b.ctx.str_attr(name)), (key::CONSTANT, Attr::UNIT)];
                let runs_once = self.is_top_level && self.loops.is_empty();
                self.b.op(jl::SET_GLOBAL, &[value], &[], &attrs[..if runs_once { 2 } else { 1 }]);
            }
        }
        Ok(())
    }

    pub fn converted(&mut self, value: Value, ty: &Node) -> Checked<Value> {
        let ty = self.value(ty)?;
        Ok(self.call("_convert", &[ty, value]))
    }

    /// Notes the types in a declaration such as `local a::Int, b`.
    pub fn declare_types(&mut self, target: &Node) -> Checked {
        match (&target.head, target.args.as_slice()) {
            (Head::Tuple, parts) => parts.iter().try_for_each(|part| self.declare_types(part)),
            (Head::Typed, [name, ty]) => match name.name().and_then(|name| self.variable(name)) {
                Some(variable) => {
                    variable.ty = Some(ty.clone());
                    Ok(())
                }
                None => unsupported(target.span, "types on global variables that functions use"),
            },
            _ => Ok(()),
        }
    }

    pub fn assign(&mut self, target: &Node, value: Value) -> Checked {
        match &target.head {
            Head::Name(name) => self.write(name, value),
            Head::Typed if target.args[0].name().is_some() => {
                self.declare_types(target)?;
                self.assign(&target.args[0], value)
            }
            Head::Tuple => {
                let parts: Vec<Value> = (1..=target.args.len() as i64)
                    .map(|position| {
                        let position = self.int(position);
                        self.call("_getindex", &[value, position])
                    })
                    .collect();
                target.args.iter().zip(parts).try_for_each(|(target, part)| self.assign(target, part))
            }
            Head::Index => {
                let mut arguments = self.subscripted(target)?;
                arguments.insert(1, value);
                self.call("_setindex!", &arguments);
                Ok(())
            }
            _ => Err(Diagnostic::error(
                target.span,
                "only a variable, an element or a tuple of those can be assigned to",
            )),
        }
    }

    pub fn inner_function(&mut self, signature: &Node, body: &Node) -> Checked<Value> {
        let Signature { name, parameters, result, variables } = Signature::of(signature)?;
        let is_plain = result.is_none()
            && variables.is_empty()
            && parameters.iter().all(|parameter| !matches!(parameter.head, Head::Assign | Head::Keyword));
        if !is_plain || self.variable(name).is_none() {
            return unsupported(
                signature.span,
                "functions in top-level blocks, and inner ones with defaults, 'where' or a result type,",
            );
        }
        let closure = self.lasting_closure(parameters, body)?;
        self.write(name, closure)?;
        self.variable(name).expect("it was found").is_fixed = true;
        Ok(closure)
    }

    /// A closure that outlives its expression: the variables that it copies may not change afterwards.
    pub fn lasting_closure(&mut self, parameters: &[Node], body: &Node) -> Checked<Value> {
        let (parameters, loop_depth) = (Vec::from_iter(parameters), self.loops.len());
        for name in self.captured(&parameters, body) {
            let Some(variable) = self.variable(name) else { continue };
            variable.is_fixed = true;
            if variable.changes_in_loop && loop_depth > variable.loop_depth {
                return unsupported(
                    body.span,
                    format_args!("closures over variables that a loop changes, such as '{name}',"),
                );
            }
        }
        self.closure(&parameters, body)
    }

    fn captured<'n>(&mut self, parameters: &[&Node], body: &'n Node) -> Vec<&'n str> {
        let own: Vec<&str> =
            parameters.iter().flat_map(|parameter| targets(parameter)).filter_map(Node::name).collect();
        let (mut names, mut seen) = (mentioned(body), FxHashSet::default());
        names.retain(|name| seen.insert(*name) && !own.contains(name));
        names.retain(|name| self.variable(name).is_some() || self.type_variables.iter().any(|known| known == name));
        names
    }

    /// A closure copies the variables that it uses, which is the same as sharing them while neither side assigns one.
    pub fn closure(&mut self, parameters: &[&Node], body: &Node) -> Checked<Value> {
        let captured = self.captured(parameters, body);
        let mut assigned = None;
        body.walk(&mut |node| {
            if matches!(node.head, Head::Assign | Head::Update { dotted: false, .. } | Head::Global) {
                assigned = assigned.or(targets(&node.args[0])
                    .into_iter()
                    .find(|target| target.name().is_some_and(|name| captured.contains(&name))));
            }
            true
        });
        if let Some(target) = assigned {
            return unsupported(target.span, "closures that assign an outer variable");
        }
        let values = captured.iter().map(|name| self.read(name)).collect::<Checked<Vec<_>>>()?;
        let captured: Vec<Node> = captured.iter().map(|name| Node::named(name, body.span)).collect();
        let parameters: Vec<&Node> = captured.iter().chain(parameters.iter().copied()).collect();
        let symbol = self.unit.function(None, &parameters, &[], None, body, body.span)?;
        Ok(self.op(jl::CLOSURE, &values, &[(key::CALLEE, self.b.ctx.symbol_attr(symbol))]))
    }
}
