//! Branches and loops. Every `for` counts an integer upwards:
//!
//! ```text
//! ^test(%i): cond_br %i <= %last, ^body, ^exit     ^body: ...; br ^step     ^step: br ^test(_next(%i))
//! ```

use super::Function;
use super::scope::targets;
use crate::Checked;
use crate::syntax::{Head, Node};
use terrace_dialects::{Build, jl};
use terrace_ir::{Block, Type, Value};
use terrace_source::{Diagnostic, Span};

/// What a loop runs through.
enum Source {
    Values(Value),
    Enumerate(Box<Source>),
    Zip(Vec<Source>),
}

impl Function<'_, '_> {
    fn jump(&mut self, target: Block) {
        self.b.branch(jl::BR, &[], &[(target, [])]);
    }

    /// Goes to a new block, which is reached if `condition` has the value `wanted`.
    fn branch(&mut self, condition: Value, wanted: bool, otherwise: Block) {
        let next = self.b.new_block(&[]);
        let targets = if wanted { [next, otherwise] } else { [otherwise, next] };
        self.b.branch(jl::COND_BR, &[condition], &targets.map(|target| (target, [])));
        self.b.switch_to(next);
    }

    /// Code after a jump still needs a block, and the jump a value.
    fn unreachable(&mut self) -> Value {
        let block = self.b.new_block(&[]);
        self.b.switch_to(block);
        self.op(jl::UNDEF, &[], &[])
    }

    /// The value of `then` if `condition` has the value `wanted`, or else that of `otherwise`.
    pub fn choose(
        &mut self,
        condition: Value,
        wanted: bool,
        then: impl FnOnce(&mut Self) -> Checked<Value>,
        otherwise: impl FnOnce(&mut Self) -> Checked<Value>,
    ) -> Checked<Value> {
        let (slot, other, join, span) =
            (self.b.alloca(self.any, 0), self.b.new_block(&[]), self.b.new_block(&[]), self.b.span);
        let end = |this: &mut Self, value: Value, next: Block| {
            this.b.span = span;
            this.b.store(value, slot);
            this.jump(join);
            this.b.switch_to(next);
        };
        self.branch(condition, wanted, other);
        then(self).map(|value| end(self, value, other))?;
        otherwise(self).map(|value| end(self, value, join))?;
        Ok(self.b.load(self.any, slot))
    }

    pub fn boolean(&mut self, truth: bool) -> Checked<Value> {
        Ok(self.constant(self.b.ctx.int_attr(Type::I1, truth)))
    }

    /// `a < b < c` finds `b` once, and `c` only if it must.
    pub fn comparison(&mut self, left: Value, rest: &[Node]) -> Checked<Value> {
        let right = self.value(&rest[1])?;
        let holds = self.call(rest[0].name().expect("an operator has a name"), &[left, right]);
        match &rest[2..] {
            [] => Ok(holds),
            rest => self.choose(holds, true, |this| this.comparison(right, rest), |this| this.boolean(false)),
        }
    }

    pub fn leave(&mut self, mut value: Value) -> Checked<Value> {
        if let Some(ty) = self.result.clone() {
            value = self.converted(value, &ty)?;
        }
        self.b.op(jl::RETURN, &[value], &[], &[]);
        Ok(self.unreachable())
    }

    pub fn break_or_continue(&mut self, node: &Node) -> Checked<Value> {
        let &(next, exit) =
            self.loops.last().ok_or_else(|| Diagnostic::error(node.span, "this belongs inside a loop"))?;
        self.jump(if node.head == Head::Break { exit } else { next });
        Ok(self.unreachable())
    }

    pub fn while_loop(&mut self, condition: &Node, body: &Node) -> Checked {
        let (test, exit, span) = (self.b.new_block(&[]), self.b.new_block(&[]), self.b.span);
        self.jump(test);
        self.b.switch_to(test);
        let condition = self.value(condition)?;
        self.branch(condition, true, exit);
        self.loops.push((test, exit));
        self.enter_scope(Vec::new(), body)?;
        self.value(body)?;
        self.end_loop(test, exit, span);
        Ok(())
    }

    fn end_loop(&mut self, next: Block, after: Block, span: Span) {
        self.scopes.pop();
        self.loops.pop();
        self.b.span = span;
        self.jump(next);
        self.b.switch_to(after);
    }

    /// `parts` are bindings, then the body. The loops of one `for` share a `break`, which goes to `shared_exit`.
    pub fn for_loop(&mut self, parts: &[Node], span: Span, shared_exit: Option<Block>) -> Checked {
        let (variable, source) = (&parts[0].args[0], &parts[0].args[1]);
        let (source, first, last) = match source.as_call() {
            Some((":", [_, _])) => {
                let range = self.value(source)?;
                (None, self.call("_start", &[range]), self.call("_stop", &[range]))
            }
            _ => {
                let source = self.source(source)?;
                let (first, last) = (self.int(1), self.count(&source));
                (Some(source), first, last)
            }
        };
        self.b.span = span;
        let (counter, [test, step, exit]) = (self.b.alloca(self.any, 0), [(); 3].map(|()| self.b.new_block(&[])));
        self.name_value(counter, variable.name().filter(|_| source.is_none()));
        self.b.store(first, counter);
        self.jump(test);
        self.b.switch_to(test);
        let position = self.b.load(self.any, counter);
        let goes_on = self.call("<=", &[position, last]);
        self.branch(goes_on, true, exit);
        let element = source.map_or(position, |source| self.element(&source, position));
        self.loops.push((step, shared_exit.unwrap_or(exit)));
        self.enter_scope(targets(variable), if parts.len() == 2 { &parts[1] } else { variable })?;
        self.assign(variable, element)?;
        match &parts[1..] {
            [body] => _ = self.value(body)?,
            inner => self.for_loop(inner, inner[0].span, shared_exit.or(Some(exit)))?,
        }
        self.end_loop(step, step, span);
        let next = self.call("_next", &[position]);
        self.b.store(next, counter);
        self.jump(test);
        self.b.switch_to(exit);
        Ok(())
    }

    fn source(&mut self, node: &Node) -> Checked<Source> {
        Ok(match node.as_call() {
            Some(("enumerate", [inner])) => Source::Enumerate(Box::new(self.source(inner)?)),
            Some(("zip", parts @ [_, ..])) => {
                Source::Zip(parts.iter().map(|part| self.source(part)).collect::<Checked<_>>()?)
            }
            _ => Source::Values(self.value(node)?),
        })
    }

    fn count(&mut self, source: &Source) -> Value {
        match source {
            Source::Values(values) => self.call("_length", &[*values]),
            Source::Enumerate(inner) => self.count(inner),
            Source::Zip(parts) => {
                let counts: Vec<Value> = parts.iter().map(|part| self.count(part)).collect();
                self.call("_min", &counts)
            }
        }
    }

    fn element(&mut self, source: &Source, position: Value) -> Value {
        let parts = match source {
            Source::Values(values) => return self.call("_getindex", &[*values, position]),
            Source::Enumerate(inner) => vec![position, self.element(inner, position)],
            Source::Zip(parts) => parts.iter().map(|part| self.element(part, position)).collect(),
        };
        self.call("_tuple", &parts)
    }

    pub fn let_block(&mut self, parts: &[Node]) -> Checked<Value> {
        let (body, bindings) = parts.split_last().expect("it has a body");
        let depth = self.scopes.len();
        for binding in bindings {
            let value = (binding.head == Head::Assign).then(|| self.value(&binding.args[1])).transpose()?;
            self.enter_scope(targets(binding), &Node::named("", binding.span))?;
            value.map_or(Ok(()), |value| self.assign(&binding.args[0], value))?;
        }
        self.enter_scope(Vec::new(), body)?;
        let value = self.value(body)?;
        self.scopes.truncate(depth);
        Ok(value)
    }
}
