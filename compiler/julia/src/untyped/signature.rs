//! The first line of a function: its parameters, their defaults and their annotations.

use super::Unit;
use super::scope::targets;
use crate::syntax::{Head, Node};
use crate::{Checked, unsupported};
use terrace_dialects::jl;
use terrace_ir::Type;
use terrace_source::Diagnostic;

const MAX_KEYWORDS: usize = 8;

/// The parts of a function's first line.
pub struct Signature<'a> {
    pub name: &'a str,
    pub parameters: &'a [Node],
    pub result: Option<&'a Node>,
    /// Each is a name, or a call of `<:` on one.
    pub variables: Vec<&'a Node>,
}

impl<'a> Signature<'a> {
    pub fn of(mut node: &'a Node) -> Checked<Signature<'a>> {
        let (mut result, mut variables) = (None, Vec::new());
        loop {
            match node.head {
                Head::Where => variables.extend(&node.args[1..]),
                Head::Typed => result = node.args.get(1),
                _ => break,
            }
            node = &node.args[0];
        }
        match node.as_call() {
            Some((name, parameters)) => Ok(Signature { name, parameters, result, variables }),
            None => Err(Diagnostic::error(node.span, "expected a function's name and its parameters")),
        }
    }

    /// Its parameters and type variables.
    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        let variables = self.variables.iter().map(|&variable| type_variable(variable).0);
        self.parameters.iter().flat_map(targets).filter_map(Node::name).chain(variables)
    }
}

struct Parameter<'a> {
    /// With its annotation, and without it.
    node: &'a Node,
    name: &'a Node,
    /// An assignment to it.
    default: Option<&'a Node>,
    is_keyword: bool,
}

impl Parameter<'_> {
    fn of(written: &Node) -> Checked<Parameter<'_>> {
        let is_keyword = written.head == Head::Keyword;
        let item = if is_keyword { &written.args[0] } else { written };
        let default = (item.head == Head::Assign).then_some(item);
        let node = default.map_or(item, |default| &default.args[0]);
        match std::iter::successors(Some(node), |node| node.args.first())
            .find(|node| !matches!(node.head, Head::Typed | Head::Splat))
        {
            Some(name) if name.name().is_some() || (name.head == Head::Tuple && !is_keyword) => {
                Ok(Parameter { node, name, default, is_keyword })
            }
            _ => Err(Diagnostic::error(written.span, "expected the name of a parameter")),
        }
    }

    fn passed_on(&self) -> Node {
        if self.is_keyword {
            Node::new(Head::Keyword, vec![self.name.clone()], self.name.span)
        } else {
            self.name.clone()
        }
    }
}

/// Its name, and its bound if it has one.
pub fn type_variable(node: &Node) -> (&str, Option<&Node>) {
    match node.as_call() {
        Some(("<:", [name, bound])) => (name.name().unwrap_or_default(), Some(bound)),
        _ => (node.name().unwrap_or_default(), None),
    }
}

impl Unit<'_> {
    /// Keyword parameters come last, in the order of their names, which also end the method's name: `f;atol;rtol`.
    /// Each way to leave out defaults is one more method, which calls the full one.
    pub fn method(&mut self, function: &Node) -> Checked {
        let (signature, span) = (Signature::of(&function.args[0])?, function.args[0].span);
        if self.globals.contains(signature.name) {
            return Err(Diagnostic::error(span, format!("'{}' is both a function and a variable", signature.name)));
        }
        let all = signature.parameters.iter().map(Parameter::of).collect::<Checked<Vec<_>>>()?;
        let (plain, keywords) = all.split_at(all.iter().take_while(|parameter| !parameter.is_keyword).count());
        if keywords.len() > MAX_KEYWORDS
            || (!keywords.is_empty() && all.iter().any(|parameter| parameter.node.head == Head::Splat))
        {
            return unsupported(
                span,
                format_args!("functions with more than {MAX_KEYWORDS} keywords, or with keywords and '...',"),
            );
        }
        for count in 0..=plain.len() {
            for mask in 0..1usize << keywords.len() {
                let is_given = |at: usize| at < count || (at >= plain.len() && mask >> (at - plain.len()) & 1 == 1);
                let missing = (0..all.len()).filter(|&at| !is_given(at)).map(|at| all[at].default.cloned());
                let Some(mut statements) = missing.collect::<Option<Vec<Node>>>() else { continue };
                let mut given: Vec<&Parameter> = (0..all.len()).filter(|&at| is_given(at)).map(|at| &all[at]).collect();
                given[count..].sort_by_key(|keyword| keyword.name.name());
                let name = given[count..].iter().fold(signature.name.to_owned(), |name, keyword| {
                    name + ";" + keyword.name.name().unwrap_or_default()
                });
                let (nodes, variables) =
                    (Vec::from_iter(given.iter().map(|parameter| parameter.node)), &signature.variables);
                if statements.is_empty() {
                    self.function(Some(&name), &nodes, variables, signature.result, &function.args[1], span)?;
                    continue;
                }
                let call = [Node::named(signature.name, span)].into_iter().chain(all.iter().map(Parameter::passed_on));
                statements.push(Node::new(Head::Call, call.collect(), span));
                self.function(Some(&name), &nodes, variables, None, &Node::new(Head::Block, statements, span), span)?;
            }
        }
        Ok(())
    }

    pub fn parameter_type(&self, parameter: &Node, variables: &[&Node]) -> Checked<Type> {
        match parameter.head {
            Head::Typed => self.annotation(&parameter.args[1], variables),
            Head::Splat => {
                let each = self.parameter_type(&parameter.args[0], variables)?;
                Ok(self.ctx.dialect_type("jl.Vararg", &[self.ctx.type_attr(each)]))
            }
            _ => Ok(jl::any(self.ctx)),
        }
    }

    /// A type as it is written. What it means is settled when methods are chosen.
    fn annotation(&self, node: &Node, variables: &[&Node]) -> Checked<Type> {
        let ctx = self.ctx;
        let variable = |name: &str, bound: Option<&Node>| {
            let others: Vec<&Node> = variables.iter().copied().filter(|other| type_variable(other).0 != name).collect();
            let bound = bound.map_or(Ok(jl::any(ctx)), |bound| self.annotation(bound, &others))?;
            Ok(ctx.dialect_type("jl.var", &[ctx.str_attr(name), ctx.type_attr(bound)]))
        };
        let parameter = |node: &Node| match node.head {
            Head::Int(rank) => Ok(ctx.int_attr(Type::I64, rank)),
            _ => self.annotation(node, variables).map(|ty| ctx.type_attr(ty)),
        };
        let (name, parameters) = match (node.name(), node.as_call()) {
            (Some(name), _)
                if let Some((_, bound)) =
                    variables.iter().map(|node| type_variable(node)).find(|known| known.0 == name) =>
            {
                return variable(name, bound);
            }
            (Some(name), _) if let Some(constant) = self.constants.get(name) => {
                return self.annotation(constant.0, &[]);
            }
            (_, Some(("<:", [bound]))) => return variable("", Some(bound)),
            _ if node.head == Head::Curly => (node.args[0].name(), &node.args[1..]),
            (name, _) => (name, &[][..]),
        };
        match name.filter(|name| name.bytes().all(|byte| byte.is_ascii_alphanumeric())) {
            Some(name) => Ok(ctx
                .dialect_type(&format!("jl.{name}"), &parameters.iter().map(parameter).collect::<Checked<Vec<_>>>()?)),
            None => Err(Diagnostic::error(node.span, "expected the name of a type")),
        }
    }
}
