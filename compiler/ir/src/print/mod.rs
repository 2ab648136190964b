//! Writes MLIR text that parses back, here and upstream.

mod attrs;
mod formatted;

pub use attrs::{attr_text, symbol_text, type_text};

use crate::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::fmt::{Display, Write};
use terrace_source::Span;

/// The attribute that divides a generic switch's operands among its cases.
pub(crate) const CASE_SEGMENTS: &str = "case_operand_segments";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Custom,
    Generic,
    /// Custom, with values and blocks numbered by their ids, so that a pass changes only the lines that it touches.
    Stable,
}

/// Text, and the source location behind each of its lines.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    pub text: String,
    /// May be shorter than the text, or empty.
    pub lines: Vec<Span>,
}

impl Listing {
    /// Adds a line, which stands for `span`, to text that is empty or ends one.
    pub fn push_line(&mut self, span: Span, text: &str) {
        self.text.extend([text, "\n"]);
        self.lines.push(span);
    }
}

/// One listing after another.
impl FromIterator<Listing> for Listing {
    fn from_iter<I: IntoIterator<Item = Listing>>(parts: I) -> Listing {
        let mut whole = Listing::default();
        for mut part in parts {
            part.lines.resize(part.text.lines().count(), Span::NONE);
            whole.text += &part.text;
            whole.lines.append(&mut part.lines);
        }
        whole
    }
}

impl From<String> for Listing {
    fn from(text: String) -> Listing {
        Listing { text, lines: Vec::new() }
    }
}

pub fn print(ctx: &Context, module: &Module, style: Style) -> Listing {
    let nothing = Body::default();
    let mut printer = Printer::new(ctx, &nothing, style);
    printer.module(module);
    printer.text("\n");
    printer.out
}

/// Each block of a function on its own, its label first, numbered as [`print`] numbers them.
pub fn print_blocks(ctx: &Context, body: &Body) -> Vec<Listing> {
    let mut printer = Printer::new(ctx, body, Style::Custom);
    body.top_blocks().iter().zip(0..).for_each(|(&block, number)| printer.block_numbers[block] = number);
    let print = |&block: &Block| {
        printer.out.lines = vec![Span::NONE];
        printer.label(block);
        body.ops(block).for_each(|op| printer.op(op));
        std::mem::take(&mut printer.out)
    };
    body.top_blocks().iter().map(print).collect()
}

pub fn op_name<'a>(ctx: &'a Context, body: &Body, op: Op) -> &'a str {
    let own = body.attr(op, Symbol::OP_NAME).and_then(|name| ctx.as_symbol(name));
    own.map_or(ctx.def(body.opcode(op)).name, |name| ctx.name(name))
}

#[derive(Clone, Copy)]
enum Label {
    Number(u32),
    /// A name, and a suffix that makes it unique if it is not 0.
    Name(Symbol, u32),
}

/// What an op's own syntax is written with. It starts just after the op's name. The methods chain.
pub struct Printer<'a> {
    pub ctx: &'a Context,
    pub body: &'a Body,
    style: Style,
    out: Listing,
    indent: usize,
    labels: SecondaryMap<Value, Option<Label>>,
    next_label: u32,
    taken: FxHashSet<String>,
    suffixes: FxHashMap<Symbol, u32>,
    block_numbers: SecondaryMap<Block, u32>,
}

impl<'a> Printer<'a> {
    fn new(ctx: &'a Context, body: &'a Body, style: Style) -> Self {
        Printer {
            ctx,
            body,
            style,
            out: Listing { text: String::new(), lines: vec![Span::NONE] },
            indent: 0,
            labels: SecondaryMap::new(),
            next_label: 0,
            taken: FxHashSet::default(),
            suffixes: FxHashMap::default(),
            block_numbers: SecondaryMap::new(),
        }
    }

    fn module(&mut self, module: &'a Module) {
        let is_name = |entry: &&(Symbol, Attr)| entry.0 == Symbol::SYM_NAME;
        self.text("module");
        if let Some(name) = module.attrs.iter().find(is_name).and_then(|entry| self.ctx.as_symbol(entry.1)) {
            self.text(" ").symbol(name);
        }
        self.entries(" attributes ", module.attrs.iter().filter(|entry| !is_name(entry)).copied(), None).text(" {");
        self.indent += 1;
        let mut nested = module.nested.iter().peekable();
        for (place, body) in module.items.iter().map(Some).chain([None]).enumerate() {
            while let Some((_, inner)) = nested.next_if(|(before, _)| *before <= place || body.is_none()) {
                self.newline(Span::NONE).module(inner);
            }
            if let Some(body) = body {
                self.start(body);
                self.op(body.root());
            }
        }
        self.indent -= 1;
        self.newline(Span::NONE).text("}");
    }

    fn start(&mut self, body: &'a Body) {
        (self.body, self.next_label) = (body, 0);
        (self.taken, self.suffixes) = Default::default();
        self.labels.clear();
    }

    pub fn text(&mut self, text: &str) -> &mut Self {
        self.out.text.push_str(text);
        self
    }

    pub fn display(&mut self, value: impl Display) -> &mut Self {
        write!(self.out.text, "{value}").expect("a string takes any text");
        self
    }

    /// Starts a line that stands for `span`.
    pub fn newline(&mut self, span: Span) -> &mut Self {
        self.out.lines.push(span);
        self.out.text.push('\n');
        self.out.text.extend(std::iter::repeat_n("  ", self.indent.min(64)));
        self
    }

    /// Items with commas between them.
    pub fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut each: impl FnMut(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        for (index, item) in items.into_iter().enumerate() {
            each(if index > 0 { self.text(", ") } else { self }, item);
        }
        self
    }

    pub fn value(&mut self, value: Value) -> &mut Self {
        let label = self.labels[value].unwrap_or_else(|| self.new_label(value));
        self.labels[value] = Some(label);
        let ctx = self.ctx;
        match label {
            Label::Number(number) => self.text("%").display(number),
            Label::Name(name, 0) => self.text("%").text(ctx.name(name)),
            Label::Name(name, suffix) => self.text("%").text(ctx.name(name)).text("_").display(suffix),
        }
    }

    fn new_label(&mut self, value: Value) -> Label {
        let is_valid = |name: &str| {
            name.bytes().all(|byte| parse::is_word_byte(byte) || byte == b'-')
                && name.starts_with(|first: char| !first.is_ascii_digit())
        };
        let Some(&name) = self.body.names.get(&value).filter(|&&name| is_valid(self.ctx.name(name))) else {
            self.next_label += 1;
            return Label::Number(if self.style == Style::Stable { value.as_u32() } else { self.next_label - 1 });
        };
        if self.style == Style::Stable {
            return Label::Name(name, value.as_u32());
        }
        let (text, suffix) = (self.ctx.name(name), self.suffixes.entry(name).or_insert(0));
        while !self.taken.insert(if *suffix == 0 { text.to_owned() } else { format!("{text}_{suffix}") }) {
            *suffix += 1;
        }
        Label::Name(name, *suffix)
    }

    pub fn values(&mut self, values: &[Value]) -> &mut Self {
        self.list(values, |printer, &value| printer.value(value))
    }

    pub fn type_of(&mut self, value: Value) -> &mut Self {
        self.ty(self.body.ty(value))
    }

    /// `%a: i32`
    pub fn argument(&mut self, value: Value) -> &mut Self {
        self.value(value).text(": ").type_of(value)
    }

    /// `%a, %b : i32, i32`
    pub fn typed_values(&mut self, values: &[Value]) -> &mut Self {
        let types = self.body.types(values);
        self.values(values).text(" : ").types(&types)
    }

    fn block_name(&mut self, block: Block) -> &mut Self {
        let number = self.block_numbers[block];
        self.text("^bb").display(number)
    }

    fn label(&mut self, block: Block) {
        let args = self.body.args(block);
        self.block_name(block);
        if !args.is_empty() {
            self.text("(").list(args, |printer, &arg| printer.argument(arg)).text(")");
        }
        self.text(":");
    }

    pub fn edge(&mut self, op: Op, edge: Edge) -> &mut Self {
        self.block_name(edge.target);
        match self.body.edge_args(op, edge) {
            [] => self,
            args => self.text("(").typed_values(args).text(")"),
        }
    }

    /// ` {...}` with the attributes of `op` that are not in `except`, if there are any.
    pub fn dict(&mut self, op: Op, except: &[Symbol]) -> &mut Self {
        self.dict_after(" ", op, except)
    }

    /// Likewise, after the word `attributes`.
    pub fn keyword_dict(&mut self, op: Op, except: &[Symbol]) -> &mut Self {
        self.dict_after(" attributes ", op, except)
    }

    fn dict_after(&mut self, prefix: &str, op: Op, except: &[Symbol]) -> &mut Self {
        let is_shown = |entry: &(Symbol, Attr)| entry.0 != Symbol::SEGMENTS && !except.contains(&entry.0);
        let entries = self.body.attrs(op).iter().copied().filter(is_shown);
        self.entries(prefix, entries, Some(self.ctx.def(self.body.opcode(op))))
    }

    /// A region with all its block labels, but for an entry block's that nothing needs.
    pub fn region(&mut self, region: Region) -> &mut Self {
        self.blocks(region, true, true)
    }

    /// A region whose entry arguments the op's syntax has named. A last op with no operands is left out unless
    /// `with_terminator`.
    pub fn region_body(&mut self, region: Region, with_terminator: bool) -> &mut Self {
        self.blocks(region, false, with_terminator)
    }

    fn blocks(&mut self, region: Region, with_entry_args: bool, with_terminator: bool) -> &mut Self {
        let body = self.body;
        let span = body.owner(region).map_or(Span::NONE, |owner| body.span(owner));
        for (number, &block) in body.blocks(region).iter().enumerate() {
            self.block_numbers[block] = if self.style == Style::Stable { block.as_u32() } else { number as u32 };
        }
        self.text("{");
        for (number, &block) in body.blocks(region).iter().enumerate() {
            if number > 0 || with_entry_args && (!body.args(block).is_empty() || body.first_op(block).is_none()) {
                self.newline(Span::NONE).label(block);
            }
            self.indent += 1;
            for op in body.ops(block) {
                if with_terminator
                    || body.next_op(op).is_some()
                    || !body.operands(op).is_empty()
                    || !body.attrs(op).is_empty()
                {
                    self.op(op);
                }
            }
            self.indent -= 1;
        }
        self.newline(span).text("}")
    }

    fn op(&mut self, op: Op) {
        let (body, def) = (self.body, self.ctx.def(self.body.opcode(op)));
        self.newline(body.span(op));
        if body.results(op).len() > 0 {
            self.list(body.results(op), Self::value).text(" = ");
        }
        match (self.style, def.syntax) {
            (Style::Generic, _) | (_, Syntax::Generic | Syntax::Newer(_)) => self.generic(op),
            (_, Syntax::Format(format)) => self.text(def.name).formatted(op, format),
            (_, Syntax::Custom(_, print)) => print(self.text(def.name), op),
        }
    }

    fn generic(&mut self, op: Op) {
        let (ctx, body) = (self.ctx, self.body);
        let def = ctx.def(body.opcode(op));
        self.string(op_name(ctx, body, op).as_bytes()).text("(").values(body.operands(op)).text(")");
        if !body.edges(op).is_empty() {
            self.text("[").list(body.edges(op), |printer, edge| printer.block_name(edge.target)).text("]");
        }
        let named =
            body.attrs(op).iter().copied().filter(|entry| !matches!(entry.0, Symbol::OP_NAME | Symbol::PROPERTIES));
        let is_property =
            |entry: &(Symbol, Attr)| def.attr(entry.0).is_some() || entry.0 == Symbol::SEGMENTS && def.has_segments();
        let (mut properties, others): (Vec<_>, Vec<_>) = named.partition(is_property);
        properties.extend(body.attr(op, Symbol::PROPERTIES).and_then(|kept| ctx.as_dict(kept)).unwrap_or_default());
        properties.extend(self.segments(op, def));
        if !properties.is_empty() {
            self.entries(" <", properties.into_iter(), Some(def)).text(">");
        }
        if !body.regions(op).is_empty() {
            self.text(" (").list(body.regions(op), |printer, &region| printer.region(region)).text(")");
        }
        self.entries(" ", others.into_iter(), None).text(" : ");
        self.function_type(&body.types(body.operands(op)), &body.types(body.results(op)));
    }

    /// How a branch's operands divide among its edges, which the generic syntax spells out.
    fn segments(&self, op: Op, def: &OpDef) -> Vec<(Symbol, Attr)> {
        let (ctx, body) = (self.ctx, self.body);
        if body.opcode(op) == Opcode::UNKNOWN || matches!(def.edges, Some(0 | 1)) {
            return Vec::new();
        }
        let sizes: Vec<i64> = body.edges(op).iter().map(|&edge| body.edge_args(op, edge).len() as i64).collect();
        let Some((&first, rest)) = sizes.split_first() else { return Vec::new() };
        let groups = [body.own_operands(op).len() as i64, first, rest.iter().sum()];
        let cases = def.edges.is_none().then(|| (ctx.symbol(CASE_SEGMENTS), ctx.ints_attr(Type::I32, rest)));
        cases.into_iter().chain([(Symbol::SEGMENTS, ctx.ints_attr(Type::I32, &groups))]).collect()
    }
}
