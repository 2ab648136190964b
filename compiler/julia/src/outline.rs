//! The `julia` stage: the source again, with each loop that the kernel pass has taken moved into a function.
//!
//! ```text
//! for i in 1:n            s, = parallel_reduce(norm_kernel_1, 1:n, (+,), (s,), (), x)
//!     s += x[i]^2    =>   function norm_kernel_1(chunk, s, x)
//! end                         for i in chunk; s += x[i]^2; end; return (s,)
//! ```
//!
//! Which loops are independent is decided on the shared IR. This only finds their free variables and reductions.

use crate::syntax::{Head, Node};
use crate::untyped::scope::{Declarations, mentioned, targets};
use crate::untyped::signature::{Signature, type_variable};
use rustc_hash::FxHashSet;
use terrace_ir::print::Listing;
use terrace_source::{SourceFile, Span};

/// What the kernels of top-level loops are named after.
const TOP_LEVEL: &str = "top_level";
const LAUNCHERS: &str = include_str!("launchers.jl");

#[derive(Clone, Copy)]
pub struct ParallelLoop {
    pub span: Span,
    /// Whether it is only known to be independent for some values or calls.
    pub is_conditional: bool,
}

/// Replaces a range of the source.
struct Edit {
    span: Span,
    text: String,
}

struct Outliner<'a> {
    file: &'a SourceFile,
    loops: &'a [ParallelLoop],
    /// The names and bodies of the program's methods.
    functions: Vec<(&'a str, &'a Node)>,
    edits: Vec<Edit>,
    /// The definitions of the kernels, each with its loop's location.
    kernels: Vec<(Span, String)>,
    /// The function that is being visited, and the variables that are in scope.
    owner: &'a str,
    variables: Vec<&'a str>,
    type_variables: Vec<&'a str>,
}

pub fn outline(file: &SourceFile, program: &Node, loops: &[ParallelLoop]) -> Listing {
    let functions = program.args.iter().filter(|node| node.head == Head::Function);
    let functions =
        functions.filter_map(|node| Some((Signature::of(&node.args[0]).ok()?.name, &node.args[1]))).collect();
    let mut outliner = Outliner {
        file,
        loops,
        functions,
        edits: Vec::new(),
        kernels: Vec::new(),
        owner: TOP_LEVEL,
        variables: Vec::new(),
        type_variables: Vec::new(),
    };
    outliner.scope(Vec::new(), program);
    let mut listing = Listing::default();
    if !outliner.kernels.is_empty() {
        let definitions = [(Span::NONE, LAUNCHERS.to_owned())].into_iter().chain(outliner.kernels);
        definitions.for_each(|(span, text)| text.lines().chain([""]).for_each(|line| listing.push_line(span, line)));
    }
    let (mut at, mut line) = (0, String::new());
    for Edit { span, text } in outliner
        .edits
        .into_iter()
        .chain([Edit { span: file.span(file.text.len(), file.text.len()), text: String::new() }])
    {
        for piece in file.text[at..file.offset(span.start)].split_inclusive('\n') {
            line += piece.trim_end_matches('\n');
            if piece.ends_with('\n') {
                listing.push_line(file.span(at, at + piece.len() - 1), &std::mem::take(&mut line));
            }
            at += piece.len();
        }
        line += &text;
        at = file.offset(span.end);
    }
    if !line.is_empty() {
        listing.push_line(Span::NONE, &line);
    }
    listing
}

impl<'a> Outliner<'a> {
    fn text(&self, span: Span) -> &'a str {
        &self.file.text[self.file.offset(span.start)..self.file.offset(span.end)]
    }

    fn scope(&mut self, bound: Vec<&'a str>, body: &'a Node) {
        let (outer, Declarations { assigned, local, functions, .. }) = (self.variables.len(), Declarations::of(body));
        self.variables.extend(
            bound.into_iter().chain(
                assigned
                    .into_iter()
                    .chain(local)
                    .chain(functions.into_iter().filter(|_| self.owner != TOP_LEVEL))
                    .filter_map(Node::name),
            ),
        );
        body.walk(&mut |node| self.visit(node));
        self.variables.truncate(outer);
    }

    /// Gives whether to look below the node.
    fn visit(&mut self, node: &'a Node) -> bool {
        match (&node.head, node.args.split_last()) {
            (Head::Function, _) if self.owner != TOP_LEVEL => {}
            (Head::Function, Some((body, [signature]))) if let Ok(signature) = Signature::of(signature) => {
                let outer = (std::mem::replace(&mut self.owner, signature.name), std::mem::take(&mut self.variables));
                self.type_variables = signature.variables.iter().map(|&variable| type_variable(variable).0).collect();
                self.scope(signature.names().collect(), body);
                (self.owner, self.variables) = outer;
                self.type_variables.clear();
            }
            (Head::For, _) if self.kernel(node).is_some() => {}
            (Head::For | Head::Let, Some((body, bindings))) => {
                self.scope(bindings.iter().flat_map(targets).filter_map(Node::name).collect(), body)
            }
            (Head::While, Some((body, _))) => self.scope(Vec::new(), body),
            (Head::Lambda | Head::Generator, _) => {}
            _ => return true,
        }
        false
    }

    /// Outlines a loop, if it was taken and its variables can be told apart.
    fn kernel(&mut self, node: &'a Node) -> Option<()> {
        let taken = self.loops.iter().find(|taken| taken.span.start == node.span.start)?;
        let (source, inside) = (&node.args[0].args[1], &node.args[1..]);
        let own: Vec<&str> =
            node.args.iter().filter(|part| part.head == Head::In).flat_map(targets).filter_map(Node::name).collect();
        let mut seen = FxHashSet::default();
        let mut free: Vec<&str> = inside.iter().flat_map(mentioned).collect();
        free.retain(|name| self.variables.contains(name) && !own.contains(name) && seen.insert(*name));
        let effects = Effects::of(
            inside,
            &Vec::from_iter(free.iter().copied().filter(|name| !self.type_variables.contains(name))),
        )?;
        source.as_call().is_none_or(|(name, _)| !matches!(name, "zip" | "enumerate")).then_some(())?;

        let (reduced, operators): (Vec<&str>, Vec<&str>) = effects.reductions.iter().copied().unzip();
        free.retain(|name| !reduced.contains(name));
        let name = format!("{}_kernel_{}", self.owner.trim_end_matches('!'), self.kernels.len() + 1);
        let chunk = (0..)
            .map(|count| format!("chunk{}", "_".repeat(count)))
            .find(|name| !mentioned(node).contains(&name.as_str()))?;
        let (whole, hints, indent) = self.with_hints(node.span);
        let head = self.text(Span::new(node.span.start, source.span.start));
        let body = self.text(Span::new(source.span.end, node.span.end)).replace(&format!("\n{indent}"), "\n    ");
        let result = if reduced.is_empty() { String::new() } else { format!("    return {}\n", tuple(&reduced)) };
        let parameters = [&[chunk.as_str()], &reduced[..], &free].concat().join(", ");
        self.kernels
            .push((node.span, format!("function {name}({parameters})\n    {hints}{head}{chunk}{body}\n{result}end")));

        // A test of overlap may be about places in one array, which Julia cannot repeat: such a kernel gets one thread.
        let is_safe =
            !taken.is_conditional || (effects.has_one_subscript(inside, &own) && !self.calls_reach_arrays(node));
        let (source, written) = (self.text(source.span), tuple(&effects.written));
        let rest = [&[written.as_str()], &free[..]].concat().join(", ") + if is_safe { "" } else { "; serial=true" };
        let text = match reduced.is_empty() {
            true => format!("parallel_for({name}, {source}, {rest})"),
            false => {
                format!("{0} = parallel_reduce({name}, {source}, {1}, {0}, {rest})", tuple(&reduced), tuple(&operators))
            }
        };
        self.edits.push(Edit { span: whole, text });
        Some(())
    }

    /// Whether a loop names a function of the program that indexes an array, itself or through others.
    fn calls_reach_arrays(&self, node: &'a Node) -> bool {
        let (mut pending, mut seen, mut indexes) = (mentioned(node), FxHashSet::default(), false);
        while let Some(name) = pending.pop() {
            let is_new = seen.insert(name);
            for (_, body) in self.functions.iter().filter(|function| is_new && function.0 == name) {
                pending.extend(mentioned(body));
                body.walk(&mut |node| {
                    indexes |= node.head == Head::Index || node.name().is_some_and(|name| name.ends_with('!'));
                    true
                });
            }
        }
        indexes
    }

    /// A loop with the macros before it, those of them that stay with the loop, and the indentation of its line.
    fn with_hints(&self, span: Span) -> (Span, String, &'a str) {
        let before = &self.file.text[..self.file.offset(span.start)];
        let line = before.rsplit('\n').next().unwrap_or_default();
        let is_hint = |word: &&str| word.contains('@') || word.starts_with(':') || matches!(word.trim(), "ivdep" | "");
        let length: usize = line.trim_start().split_inclusive(' ').rev().take_while(is_hint).map(str::len).sum();
        let hints = line[line.len() - length..]
            .split_inclusive(' ')
            .filter(|word| !word.contains("@threads") && !word.starts_with(':'));
        (
            Span::new(span.start - length as u32, span.end),
            hints.collect(),
            &line[..line.len() - line.trim_start().len()],
        )
    }
}

fn tuple(items: &[&str]) -> String {
    format!("({}{})", items.join(", "), if items.len() == 1 { "," } else { "" })
}

/// What a loop's body does to the variables outside it.
#[derive(Default)]
struct Effects<'a> {
    /// Variables, with their operators.
    reductions: Vec<(&'a str, &'a str)>,
    /// The arrays that it may write to.
    written: Vec<&'a str>,
    has_hidden_writes: bool,
}

impl<'a> Effects<'a> {
    /// Gives nothing if it assigns one of `free` in any way but as a reduction, or declares a global or a function.
    fn of(body: &'a [Node], free: &[&str]) -> Option<Effects<'a>> {
        let (mut effects, mut is_clear) = (Effects::default(), true);
        let mut visit = |node: &'a Node| {
            match (&node.head, node.args.as_slice()) {
                (Head::Global | Head::Function | Head::Lambda, _) => is_clear = false,
                (Head::Assign | Head::Update { .. }, [target, value]) => {
                    for name in targets(target).into_iter().filter_map(Node::name).filter(|name| free.contains(name)) {
                        let found = reduction(&node.head, name, value).map(|operator| (name, operator));
                        let known = effects.reductions.iter().find(|known| known.0 == name).copied();
                        is_clear &= found.is_some() && (known.is_none() || known == found);
                        effects.reductions.extend(found.filter(|_| known.is_none()));
                    }
                    let parts =
                        if target.head == Head::Tuple { &target.args[..] } else { std::slice::from_ref(target) };
                    for array in parts.iter().filter(|part| part.head == Head::Index).map(|part| part.args[0].name()) {
                        match array.filter(|name| free.contains(name)) {
                            Some(name) => effects.written.extend((!effects.written.contains(&name)).then_some(name)),
                            None => effects.has_hidden_writes = true,
                        }
                    }
                }
                (Head::Call, _) => {
                    effects.has_hidden_writes |=
                        node.as_call().is_none_or(|(name, _)| name.ends_with('!') || free.contains(&name))
                }
                _ => {}
            }
            true
        };
        body.iter().for_each(|part| part.walk(&mut visit));
        is_clear.then_some(effects)
    }

    /// Whether each written array is only ever used with one list of subscripts, which has the loop's own variable.
    fn has_one_subscript(&self, body: &[Node], own: &[&str]) -> bool {
        let is_simple = |array: &str| {
            let (mut subscripts, mut mentions) = (Vec::new(), 0);
            body.iter().for_each(|part| {
                part.walk(&mut |node| {
                    if let Some(("size" | "length" | "eltype" | "axes" | "eachindex", [whole, ..])) = node.as_call() {
                        return whole.name().is_none();
                    }
                    mentions += usize::from(node.name() == Some(array));
                    subscripts.extend(
                        (node.head == Head::Index && node.args[0].name() == Some(array)).then(|| &node.args[1..]),
                    );
                    true
                })
            });
            let position = |list: &[Node]| list.iter().position(|index| index.name() == own.first().copied());
            subscripts.len() == mentions
                && subscripts.iter().all(|list| {
                    position(list).is_some()
                        && position(list) == position(subscripts[0])
                        && list.len() == subscripts[0].len()
                })
        };
        !self.has_hidden_writes && self.written.iter().all(|array| is_simple(array))
    }
}

/// The operator that combines partial results, if assigning `value` to `name` is a step of a reduction.
fn reduction<'a>(head: &'a Head, name: &str, mut value: &'a Node) -> Option<&'a str> {
    let combining = |operator: &'a str| {
        if operator == "-" { Some("+") } else { ["+", "*", "min", "max"].into_iter().find(|&known| known == operator) }
    };
    if let Head::Update { operator, dotted: false } = head {
        return combining(operator);
    }
    let operator = combining(value.as_call()?.0)?;
    loop {
        let (called, operands) = value.as_call().filter(|call| combining(call.0) == Some(operator))?;
        if operands
            .iter()
            .take(if called == "-" { operands.len() - 1 } else { operands.len() })
            .any(|operand| operand.name() == Some(name))
        {
            return Some(operator);
        }
        value = operands.first()?;
    }
}
