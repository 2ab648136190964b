//! Expressions, as calls.

use super::Function;
use crate::syntax::{Head, Node};
use crate::{Checked, unsupported};
use terrace_dialects::jl;
use terrace_ir::{Type, Value};
use terrace_source::Diagnostic;

/// The functions that take a generator. Each also takes a function and a collection.
const REDUCTIONS: [&str; 8] = ["sum", "prod", "maximum", "minimum", "any", "all", "count", "mean"];

impl Function<'_, '_> {
    /// Afterwards the builder has the location of the node's parent again.
    pub fn value(&mut self, node: &Node) -> Checked<Value> {
        let outer = std::mem::replace(&mut self.b.span, node.span);
        let value = self.evaluate(node);
        self.b.span = outer;
        value
    }

    fn values(&mut self, nodes: &[Node]) -> Checked<Vec<Value>> {
        nodes.iter().map(|node| self.value(node)).collect()
    }

    fn call_on(&mut self, name: &str, nodes: &[Node]) -> Checked<Value> {
        self.values(nodes).map(|values| self.call(name, &values))
    }

    fn text(&mut self, text: &str) -> Value {
        self.constant(self.b.ctx.str_attr(text))
    }

    fn evaluate(&mut self, node: &Node) -> Checked<Value> {
        let (ctx, args) = (self.b.ctx, node.args.as_slice());
        match &node.head {
            &Head::Int(value) => Ok(self.int(value)),
            &Head::Unsigned(value, bits) => {
                let arguments = [self.int(value as i64), self.global(&format!("UInt{bits}"))];
                Ok(self.call("_rem", &arguments))
            }
            &Head::Float(value) => Ok(self.constant(ctx.float_attr(Type::F64, value))),
            &Head::Float32(value) => Ok(self.constant(ctx.float_attr(Type::F32, value.into()))),
            &Head::Bool(truth) => self.boolean(truth),
            Head::Str(text) => Ok(self.text(text)),
            Head::Name(name) => self.named(name),
            Head::Text => self.call_on("_string", args),
            Head::Call => self.call_node(&args[0], &args[1..]),
            Head::Broadcast if args.iter().any(|argument| argument.as_keyword().is_some()) => {
                self.broadcast_with_keywords(node)
            }
            Head::Broadcast => {
                let arguments = self.arguments(args)?;
                Ok(self.call("_broadcast", &arguments))
            }
            Head::Index => self.index(node),
            Head::Curly => self.call_on("_apply_type", args),
            Head::Tuple => self.call_on("_tuple", args),
            Head::Vector if let [generator @ Node { head: Head::Generator, .. }] = args => {
                self.generator("_map", generator)
            }
            Head::Vector => self.call_on("_vector", args),
            Head::Matrix => self.matrix(args),
            Head::Comparison => self.value(&args[0]).and_then(|first| self.comparison(first, &args[1..])),
            Head::And | Head::Or => {
                let (left, goes_on) = (self.value(&args[0])?, node.head == Head::And);
                self.choose(left, goes_on, |this| this.value(&args[1]), |this| this.boolean(!goes_on))
            }
            Head::If => {
                let otherwise =
                    |this: &mut Self| args.get(2).map_or(Ok(this.global("nothing")), |other| this.value(other));
                self.value(&args[0])
                    .and_then(|condition| self.choose(condition, true, |this| this.value(&args[1]), otherwise))
            }
            Head::Typed => self.call_on("_typeassert", args),
            Head::Assign => self.assignment(&args[0], &args[1]),
            Head::Update { operator, dotted } => self.update(operator, *dotted, &args[0], &args[1]),
            Head::Block if let Some((last, before)) = args.split_last() => {
                self.values(before).and_then(|_| self.value(last))
            }
            Head::Block => Ok(self.global("nothing")),
            Head::While => self.while_loop(&args[0], &args[1]).map(|()| self.global("nothing")),
            Head::For => self.for_loop(args, node.span, None).map(|()| self.global("nothing")),
            Head::Let => self.let_block(args),
            Head::Return if self.is_top_level => {
                Err(Diagnostic::error(node.span, "'return' belongs inside a function"))
            }
            Head::Return => match args.first() {
                Some(value) => self.value(value),
                None => Ok(self.global("nothing")),
            }
            .and_then(|value| self.leave(value)),
            Head::Break | Head::Continue => self.break_or_continue(node),
            Head::Const if !self.is_top_level || self.scopes.len() > 1 => {
                Err(Diagnostic::error(node.span, "'const' belongs at the top level"))
            }
            Head::Global | Head::Local | Head::Const => match args[0].head {
                Head::Assign | Head::Update { .. } => self.value(&args[0]),
                _ => self.declare_types(&args[0]).map(|()| self.global("nothing")),
            },
            Head::Macro(name) => self.macro_call(name, node),
            Head::Function => self.inner_function(&args[0], &args[1]),
            Head::Lambda => self.lasting_closure(&args[0].args, &args[1]),
            Head::Generator => {
                unsupported(node.span, "generators, except in [...], 'collect' and reductions such as 'sum',")
            }
            Head::Splat => unsupported(node.span, "splatted arguments"),
            Head::Where => unsupported(node.span, "types with 'where'"),
            Head::Keyword | Head::In => Err(Diagnostic::error(node.span, "expected a value")),
        }
    }

    fn named(&mut self, name: &str) -> Checked<Value> {
        match (name, self.indexed.last().copied()) {
            ("begin", _) => Ok(self.int(1)),
            ("end", Some((array, None))) => Ok(self.call("_length", &[array])),
            ("end", Some((array, Some(dimension)))) => {
                let dimension = self.int(dimension);
                Ok(self.call("_size", &[array, dimension]))
            }
            _ => self.read(name),
        }
    }

    fn arguments(&mut self, nodes: &[Node]) -> Checked<Vec<Value>> {
        let argument = |node: &Node| match node.head {
            Head::Lambda => self.closure(&node.args[0].args.iter().collect::<Vec<_>>(), &node.args[1]),
            _ => self.value(node),
        };
        nodes.iter().map(argument).collect()
    }

    /// Keywords become part of the function's name, and their values its last arguments.
    fn call_node(&mut self, callee: &Node, arguments: &[Node]) -> Checked<Value> {
        let name = callee.name().filter(|name| !self.is_value(name));
        let mut keywords: Vec<(&str, &Node)> = arguments.iter().filter_map(Node::as_keyword).collect();
        match (name, arguments) {
            (Some(name), _) if !keywords.is_empty() => {
                keywords.sort_by_key(|keyword| keyword.0);
                let name = keywords.iter().fold(name.to_owned(), |name, (keyword, _)| format!("{name};{keyword}"));
                let plain = arguments.iter().filter(|node| node.as_keyword().is_none()).cloned();
                let values = self
                    .arguments(&plain.chain(keywords.into_iter().map(|entry| entry.1.clone())).collect::<Vec<_>>())?;
                Ok(self.call(&name, &values))
            }
            (None, _) if let Some((_, value)) = keywords.first() => {
                unsupported(value.span, "keyword arguments of function values")
            }
            (Some("collect"), [generator]) if generator.head == Head::Generator => self.generator("_map", generator),
            (Some(name), [generator]) if generator.head == Head::Generator && REDUCTIONS.contains(&name) => {
                self.generator(name, generator)
            }
            (Some(name @ ("print" | "println")), _) => self.print(name, arguments),
            (Some("^"), [_, Node { head: Head::Int(_), .. }]) => self.call_on("_literal_pow", arguments),
            (Some(name), _) => self.arguments(arguments).map(|values| self.call(name, &values)),
            (None, _) => {
                let operands = [vec![self.value(callee)?], self.arguments(arguments)?].concat();
                Ok(self.op(jl::APPLY, &operands, &[]))
            }
        }
    }

    /// `f.(a; k=1)` is `(x -> f(x; k=1)).(a)`.
    fn broadcast_with_keywords(&mut self, node: &Node) -> Checked<Value> {
        let (keywords, arrays): (Vec<Node>, Vec<Node>) =
            node.args[1..].iter().cloned().partition(|node| node.as_keyword().is_some());
        let elements: Vec<Node> =
            (0..arrays.len()).map(|at| Node::named(&format!("element.{at}"), node.span)).collect();
        let call = Node::new(Head::Call, [&node.args[..1], &elements, &keywords].concat(), node.span);
        let arguments = [vec![self.closure(&Vec::from_iter(&elements), &call)?], self.values(&arrays)?].concat();
        Ok(self.call("_broadcast", &arguments))
    }

    /// Each part is printed by a call of its own, so that those with several possible types do not multiply.
    fn print(&mut self, name: &str, arguments: &[Node]) -> Checked<Value> {
        let parts = arguments
            .iter()
            .flat_map(|node| if node.head == Head::Text { &node.args[..] } else { std::slice::from_ref(node) });
        let mut values = parts.map(|part| self.value(part)).collect::<Checked<Vec<_>>>()?;
        let last = values.pop();
        values.into_iter().for_each(|value| _ = self.call("print", &[value]));
        Ok(self.call(name, last.as_slice()))
    }

    /// Calls `name` with a closure for the element, and each source. A reduction over several gets an array.
    fn generator(&mut self, name: &str, generator: &Node) -> Checked<Value> {
        let (element, bindings) = generator.args.split_first().expect("it has an element");
        let mut arguments =
            vec![self.closure(&bindings.iter().map(|binding| &binding.args[0]).collect::<Vec<_>>(), element)?];
        for binding in bindings {
            arguments.push(self.value(&binding.args[1])?);
        }
        if bindings.len() == 1 {
            return Ok(self.call(name, &arguments));
        }
        let table = self.call("_tabulate", &arguments);
        Ok(if name == "_map" { table } else { self.call(name, &[table]) })
    }

    /// The array, then its indices.
    pub fn subscripted(&mut self, node: &Node) -> Checked<Vec<Value>> {
        let mut values = vec![self.value(&node.args[0])?];
        for (dimension, index) in (1..).zip(&node.args[1..]) {
            self.indexed.push((values[0], (node.args.len() > 2).then_some(dimension)));
            let index = self.value(index);
            self.indexed.pop();
            values.push(index?);
        }
        Ok(values)
    }

    /// This is also how an array literal is given its element type.
    fn index(&mut self, node: &Node) -> Checked<Value> {
        let literal = match &node.args[1..] {
            [generator] if generator.head == Head::Generator => self.generator("_map", generator)?,
            [matrix] if matrix.head == Head::Matrix => self.value(matrix)?,
            _ => return self.subscripted(node).map(|arguments| self.call("_getindex", &arguments)),
        };
        let ty = self.value(&node.args[0])?;
        Ok(self.call("_map", &[ty, literal]))
    }

    fn matrix(&mut self, rows: &[Node]) -> Checked<Value> {
        let width = rows[0].args.len();
        if let Some(row) = rows.iter().find(|row| row.args.len() != width) {
            return Err(Diagnostic::error(row.args[0].span, "the rows of a matrix must have the same length"));
        }
        let elements = rows.iter().map(|row| self.values(&row.args)).collect::<Checked<Vec<_>>>()?.concat();
        let elements = self.call("_vector", &elements);
        let arguments = [elements, self.int(rows.len() as i64), self.int(width as i64)];
        Ok(if width == 1 { elements } else { self.call("_from_rows", &arguments) })
    }

    /// `a, b = b, a` makes no tuple.
    fn assignment(&mut self, target: &Node, value: &Node) -> Checked<Value> {
        if (&target.head, &value.head) == (&Head::Tuple, &Head::Tuple) && target.args.len() == value.args.len() {
            let values = self.values(&value.args)?;
            target.args.iter().zip(&values).try_for_each(|(target, &value)| self.assign(target, value))?;
            return Ok(self.call("_tuple", &values));
        }
        let value = self.value(value)?;
        self.assign(target, value).map(|()| value)
    }

    fn update(&mut self, operator: &str, dotted: bool, target: &Node, operand: &Node) -> Checked<Value> {
        let place = (target.head == Head::Index).then(|| self.subscripted(target)).transpose()?;
        let old = |this: &mut Self| match &place {
            Some(place) => Ok(this.call("_getindex", place)),
            None => this.value(target),
        };
        let new = match operator {
            "" => self.value(operand)?,
            _ => {
                let operands = [old(self)?, self.value(operand)?];
                let function = dotted.then(|| self.global(operator));
                self.call(if dotted { "_broadcast" } else { operator }, &[function.as_slice(), &operands].concat())
            }
        };
        match (place, dotted) {
            (Some(mut place), _) => {
                place.insert(1, new);
                self.call(if dotted { "_assign!" } else { "_setindex!" }, &place);
            }
            (None, true) => {
                let array = self.value(target)?;
                return Ok(self.call("_assign!", &[array, new]));
            }
            (None, false) => self.assign(target, new)?,
        }
        Ok(new)
    }

    fn macro_call(&mut self, name: &str, node: &Node) -> Checked<Value> {
        match (name, node.args.as_slice()) {
            ("printf", arguments) => self.call_on("_printf", arguments),
            ("inbounds" | "fastmath" | "inline", [value]) => self.value(value),
            ("assert", [condition, message @ ..]) if message.len() < 2 => {
                let holds = self.value(condition)?;
                let fail = |this: &mut Self| {
                    let parts = [
                        vec![this.text(if message.is_empty() { "AssertionError" } else { "AssertionError: " })],
                        this.values(message)?,
                    ];
                    Ok(this.call("_error", &parts.concat()))
                };
                self.choose(holds, false, fail, |this| Ok(this.global("nothing")))
            }
            ("show", shown @ [_, ..]) if let Some(labels) = shown.iter().map(label).collect::<Option<Vec<_>>>() => {
                let mut value = self.global("nothing");
                for (node, label) in shown.iter().zip(labels) {
                    value = self.value(node)?;
                    let arguments = [self.text(&label), value];
                    self.call("_show_named", &arguments);
                }
                Ok(value)
            }
            ("elapsed", [work]) => {
                let start = self.call("_time", &[]);
                self.value(work)?;
                let end = self.call("_time", &[]);
                Ok(self.call("-", &[end, start]))
            }
            _ => unsupported(node.span, format_args!("macro calls such as this '@{name}'")),
        }
    }
}

/// How `@show` writes an expression, if it has only names, integers, calls and indices.
fn label(node: &Node) -> Option<String> {
    let parts = node.args.iter().map(label).collect::<Option<Vec<_>>>()?;
    match &node.head {
        Head::Name(name)
            if name.starts_with(char::is_alphabetic)
                && !["div", "rem", "isapprox", "dot", "xor", "in", "isa", "pi"].contains(&name.as_str()) =>
        {
            Some(name.clone())
        }
        Head::Int(value) => Some(value.to_string()),
        Head::Call => Some(format!("{}({})", parts[0], parts[1..].join(", "))),
        Head::Index => Some(format!("{}[{}]", parts[0], parts[1..].join(", "))),
        _ => None,
    }
}
