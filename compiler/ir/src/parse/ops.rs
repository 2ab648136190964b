//! Modules, ops, regions and blocks, and the names of values.

use super::{Parsed, Parser, TokenKind, error};
use crate::print::type_text;
use crate::*;
use rustc_hash::FxHashMap;
use terrace_source::{Diagnostic, Span};

/// A value's name in the text, not yet looked up: its type comes later on the line.
#[derive(Clone, Copy)]
pub struct Use<'a> {
    /// `%name`, and the number after any `#`.
    pub name: (&'a str, u32),
    pub span: Span,
}

#[derive(Default)]
pub(super) struct Scopes<'a> {
    values: FxHashMap<(&'a str, u32), (Value, Span)>,
    /// The keys of `values`, in the order of their definitions.
    defined: Vec<(&'a str, u32)>,
    /// Values used before their definitions.
    pending: FxHashMap<(&'a str, u32), (Value, Span)>,
    /// The blocks of the innermost region, and where each was first named.
    blocks: FxHashMap<&'a str, (Block, Span)>,
    /// Generic ops with successors. Their operands are divided among their edges once the targets are known.
    unsplit: Vec<Op>,
}

impl<'a> Parser<'a> {
    /// A file is a module, unless all that it holds is one.
    pub(super) fn file(&mut self) -> Parsed<Module> {
        let mut module = Module::default();
        self.items(&mut module)?;
        if !self.at_kind(TokenKind::End) && !self.at_resources() {
            return self.expected("the end of the file");
        }
        Ok(if module.items.is_empty() && module.nested.len() == 1 { module.nested.remove(0).1 } else { module })
    }

    fn at_resources(&self) -> bool {
        self.text[self.token.start..].starts_with("{-#")
    }

    fn module(&mut self) -> Parsed<Module> {
        let mut module = Module::default();
        if self.bump().kind == TokenKind::Word {
            if self.at_kind(TokenKind::Symbol) {
                module.attrs.push((Symbol::SYM_NAME, self.ctx.name_attr(self.symbol()?)));
            }
            module.attrs.extend(self.keyword_dict()?);
            self.within("{}", |parser| parser.items(&mut module))?;
        } else {
            self.within("()", |_| Ok(()))?;
            module.attrs = self.properties()?;
            self.within("()", |parser| parser.within("{}", |parser| parser.items(&mut module)))?;
            module.attrs.extend(self.dict()?);
            self.colon_type()?;
        }
        self.skip_location()?;
        Ok(module)
    }

    fn items(&mut self, module: &mut Module) -> Parsed<()> {
        if self.at_kind(TokenKind::Block) {
            self.bump();
            self.expect(":")?;
        }
        loop {
            self.alias_definitions()?;
            if self.at("}") || self.at_kind(TokenKind::End) || self.at_resources() {
                return Ok(());
            }
            if matches!(self.token.text, "module" | "builtin.module" | "\"builtin.module\"") {
                module.nested.push((module.items.len(), self.module()?));
                continue;
            }
            let root = self.operation()?;
            module.items.push(self.finish_item(root)?);
        }
    }

    /// Ends the top-level op `root`, and starts afresh for the next.
    pub fn finish_item(&mut self, root: Op) -> Parsed<Body> {
        if let Some(((name, _), (_, span))) = self.scopes.pending.iter().min_by_key(|(_, (_, span))| *span) {
            return error(*span, format!("the value {name} is not defined here"));
        }
        self.forget_values(0);
        self.body.set_root(root);
        self.body.resolve_all();
        Ok(std::mem::take(&mut self.body))
    }

    fn operation(&mut self) -> Parsed<Op> {
        let start = self.span();
        let mut names = Vec::new();
        if self.at_kind(TokenKind::Value) {
            names =
                self.separated(|parser| Ok((parser.operand()?, if parser.eat(":") { parser.integer()? } else { 1 })))?;
            self.expect("=")?;
        }
        let (mut state, name_span) = (OpState::default(), self.span());
        state.named_results = names.len();
        let is_generic = self.at_kind(TokenKind::Str);
        let opcode = if is_generic { self.generic(&mut state)? } else { self.custom(&mut state)? };
        let span = if state.regions.is_empty() { self.span_from(start) } else { start.to(name_span) };
        self.normalize_attrs(self.ctx.def(opcode), &mut state);
        self.skip_location()?;
        let op = self.body.new_op_from(opcode, span, &state);
        if is_generic && !state.edges.is_empty() && opcode != Opcode::UNKNOWN {
            self.scopes.unsplit.push(op);
        }
        let named: i128 = names.iter().map(|&(_, count)| i128::from(count.max(1))).sum();
        if !names.is_empty() && named != state.results.len() as i128 {
            return error(span, format!("this op has {} results, but {named} are named", state.results.len()));
        }
        let uses = names.iter().flat_map(|&(name, count)| {
            (0..count.max(1) as u32).map(move |index| Use { name: (name.name.0, index), ..name })
        });
        for (name, result) in uses.zip(self.body.results(op)) {
            self.define(name, result)?;
        }
        Ok(op)
    }

    fn custom(&mut self, state: &mut OpState) -> Parsed<Opcode> {
        let span = self.span();
        let name = self.expect_kind(TokenKind::Word, "an op")?;
        let qualified = |dialect: &str| self.opcodes.get(format!("{dialect}.{name}").as_str());
        let Some(&opcode) = self.opcodes.get(name).or_else(|| qualified("func")).or_else(|| qualified("builtin"))
        else {
            let dialect = name.split('.').next().unwrap_or_default();
            let is_known = dialect == name || self.ctx.dialects().iter().any(|known| known.name == dialect);
            let reason = if is_known { String::new() } else { format!(": the '{dialect}' dialect is not supported") };
            return error(span, format!("unknown or unsupported op '{name}'{reason}"));
        };
        state.opcode = opcode;
        match self.ctx.def(opcode).syntax {
            Syntax::Generic => {
                return error(span, format!("'{name}' has only the generic syntax: put its name in quotes"));
            }
            Syntax::Format(format) | Syntax::Newer(format) => self.formatted(self.ctx.def(opcode), format, state)?,
            Syntax::Custom(parse, _) => parse(self, state)?,
        }
        Ok(opcode)
    }

    /// `"name"(operands)[successors] <{properties}> (regions) {attributes} : type`
    fn generic(&mut self, state: &mut OpState) -> Parsed<Opcode> {
        let name = self.name()?;
        let opcode = self.opcodes.get(self.ctx.name(name)).copied().unwrap_or(Opcode::UNKNOWN);
        if opcode == Opcode::UNKNOWN {
            state.attrs.push((Symbol::OP_NAME, self.ctx.name_attr(name)));
        }
        let operands = self.list("()", Self::operand)?;
        if self.at("[") {
            state.edges = self.list("[]", |parser| Ok((parser.block_name()?, Values::new())))?;
        }
        match self.properties()? {
            properties if opcode != Opcode::UNKNOWN || properties.is_empty() => state.attrs.extend(properties),
            properties => state.attrs.push((Symbol::PROPERTIES, self.ctx.dict_attr(&properties))),
        }
        if self.at("(") {
            state.regions = self.list("()", |parser| parser.region(&[]))?.into();
        }
        state.attrs.extend(self.dict()?);
        self.expect(":")?;
        let (inputs, results) = self.function_type()?;
        state.operands = self.resolve_all(&operands, &inputs)?;
        state.results = results.into();
        Ok(opcode)
    }

    fn properties(&mut self) -> Parsed<Vec<(Symbol, Attr)>> {
        if self.at("<") { self.within("<>", Self::dict) } else { Ok(Vec::new()) }
    }

    /// Turns `#arith.overflow<nsw>` and its like into the small integers that ops hold, and drops defaults.
    fn normalize_attrs(&self, def: &OpDef, state: &mut OpState) {
        state.attrs.retain_mut(|(key, value)| {
            let Some(form) = def.attr(*key).map(|attr| attr.form) else { return true };
            if let AttrKind::Dialect { params, .. } = self.ctx.attr_kind(*value) {
                let words: Vec<&str> = params
                    .iter()
                    .filter_map(|&param| self.ctx.name(self.ctx.as_symbol(param)?).rsplit(' ').next())
                    .collect();
                *value = form.value_of(&words).unwrap_or(*value);
            }
            match form {
                AttrForm::Bits { .. } => *value != Attr::small(0),
                AttrForm::Default(text) => print::attr_text(self.ctx, *value) != text,
                AttrForm::Word { name, words } => {
                    print::attr_text(self.ctx, *value) != format!("#{name}<{}>", words[0])
                }
                _ => true,
            }
        });
    }

    /// `{ blocks }`. If the op's syntax has named the entry block's arguments, they are `args`.
    pub fn region(&mut self, args: &[(Use<'a>, Type)]) -> Parsed<Region> {
        let region = self.body.new_region();
        let outer_blocks = std::mem::take(&mut self.scopes.blocks);
        let (outer_values, outer_unsplit) = (self.scopes.defined.len(), self.scopes.unsplit.len());
        self.within("{}", |parser| {
            if !args.is_empty() || !(parser.at("}") || parser.at_kind(TokenKind::Block)) {
                let entry = parser.body.new_block(&[]);
                parser.block(region, entry, args)?;
            }
            while parser.at_kind(TokenKind::Block) {
                let span = parser.span();
                let block = parser.block_name()?;
                if parser.body.region_of(block).is_some() {
                    return error(span, "this block is defined twice");
                }
                let args = if parser.at("(") { parser.list("()", Self::argument)? } else { Vec::new() };
                parser.expect(":")?;
                parser.block(region, block, &args)?;
            }
            Ok(())
        })?;
        let blocks = std::mem::replace(&mut self.scopes.blocks, outer_blocks);
        let missing = blocks.iter().filter(|(_, (block, _))| self.body.region_of(*block).is_none());
        if let Some((name, (_, span))) = missing.min_by_key(|(_, (_, span))| *span) {
            return error(*span, format!("the block {name} is not defined in this region"));
        }
        for op in self.scopes.unsplit.split_off(outer_unsplit) {
            self.split_operands(op)?;
        }
        self.forget_values(outer_values);
        Ok(region)
    }

    /// A region of one block, whose terminator, an op with no operands, may be left out.
    pub fn region_ending_in(&mut self, args: &[(Use<'a>, Type)], terminator: Opcode) -> Parsed<Region> {
        let region = self.region(args)?;
        let block = self.body.blocks(region).last().copied().unwrap_or_else(|| {
            let block = self.body.new_block(&[]);
            self.body.append_block(region, block);
            block
        });
        if !self.body.last_op(block).is_some_and(|op| self.ctx.has(self.body.opcode(op), Traits::TERMINATOR)) {
            let end = self.base + self.previous_end as u32;
            let op = self.body.new_op(terminator, Span::new(end - 1, end), &[], &[], &[]);
            self.body.place(op, block, None);
        }
        Ok(region)
    }

    fn block(&mut self, region: Region, block: Block, args: &[(Use<'a>, Type)]) -> Parsed<()> {
        self.body.append_block(region, block);
        for &(name, ty) in args {
            let arg = self.body.add_arg(block, ty);
            self.define(name, arg)?;
        }
        while !matches!(self.token.kind, TokenKind::Block | TokenKind::End) && !self.at("}") {
            let op = self.operation()?;
            self.body.place(op, block, None);
        }
        Ok(())
    }

    fn split_operands(&mut self, op: Op) -> Parsed<()> {
        let mut own = Values::from(self.body.operands(op));
        let mut edges = self.body.edge_list(op);
        for (target, args) in edges.iter_mut().rev() {
            let Some(start) = own.len().checked_sub(self.body.args(*target).len()) else {
                return error(self.body.span(op), "this op has too few operands for its successors");
            };
            *args = own.drain(start..).collect();
        }
        self.body.set_operands(op, &own);
        self.body.set_edges(op, &edges);
        self.body.remove_attr(op, Symbol::SEGMENTS);
        self.body.remove_attr(op, self.ctx.symbol(print::CASE_SEGMENTS));
        Ok(())
    }

    /// `%name: type`
    pub fn argument(&mut self) -> Parsed<(Use<'a>, Type)> {
        let argument = (self.operand()?, self.colon_type()?);
        self.skip_location()?;
        Ok(argument)
    }

    fn block_name(&mut self) -> Parsed<Block> {
        let span = self.span();
        let name = self.expect_kind(TokenKind::Block, "a block such as ^next")?;
        Ok(self.scopes.blocks.entry(name).or_insert_with(|| (self.body.new_block(&[]), span)).0)
    }

    /// `^name` or `^name(%a, %b : i32, i32)`
    pub fn edge(&mut self) -> Parsed<(Block, Values)> {
        let target = self.block_name()?;
        Ok((target, if self.at("(") { self.within("()", Self::typed_operands)? } else { Values::new() }))
    }

    /// `%a, %b : i32, i32`, or nothing.
    pub fn typed_operands(&mut self) -> Parsed<Values> {
        let operands = self.operands()?;
        if operands.is_empty() {
            return Ok(Values::new());
        }
        self.expect(":")?;
        let types = self.types()?;
        self.resolve_all(&operands, &types)
    }

    pub fn operand(&mut self) -> Parsed<Use<'a>> {
        let span = self.span();
        let text = self.expect_kind(TokenKind::Value, "a value such as %x")?;
        match text.split_once('#').map_or(Ok((text, 0)), |(name, index)| index.parse().map(|index| (name, index))) {
            Ok(name) if name.0.len() > 1 => Ok(Use { name, span }),
            _ => error(span, "this is not a valid name for a value"),
        }
    }

    /// Any number of values with commas between them.
    pub fn operands(&mut self) -> Parsed<Vec<Use<'a>>> {
        let mut operands = Vec::new();
        while self.at_kind(TokenKind::Value) {
            operands.push(self.operand()?);
            if !(self.at(",") && self.peek().kind == TokenKind::Value && self.eat(",")) {
                break;
            }
        }
        Ok(operands)
    }

    pub fn resolve(&mut self, name: Use<'a>, ty: Type) -> Parsed<Value> {
        let (value, first) = match self.scopes.values.get(&name.name) {
            Some(&known) => known,
            None => *self.scopes.pending.entry(name.name).or_insert_with(|| (self.body.placeholder(ty), name.span)),
        };
        self.check_type(name, self.body.ty(value), ty, first)?;
        Ok(value)
    }

    /// Looks up a value whose type is not written, and so must be defined already.
    pub fn resolve_defined(&mut self, name: Use<'a>) -> Parsed<Value> {
        match self.scopes.values.get(&name.name) {
            Some(&(value, _)) => Ok(value),
            None => error(name.span, format!("{} is not defined before this use", name.name.0)),
        }
    }

    pub fn resolve_all(&mut self, names: &[Use<'a>], types: &[Type]) -> Parsed<Values> {
        if names.len() != types.len() {
            let span = self.span_from(names.first().map_or(self.span(), |name| name.span));
            return error(span, format!("there are {} values here, but {} types", names.len(), types.len()));
        }
        names.iter().zip(types).map(|(&name, &ty)| self.resolve(name, ty)).collect()
    }

    /// Looks up values that all have one type.
    pub fn resolve_as(&mut self, names: &[Use<'a>], ty: Type) -> Parsed<Values> {
        names.iter().map(|&name| self.resolve(name, ty)).collect()
    }

    fn check_type(&self, name: Use, actual: Type, used: Type, definition: Span) -> Parsed<()> {
        if actual == used {
            return Ok(());
        }
        let (actual, used) = (type_text(self.ctx, actual), type_text(self.ctx, used));
        let message = format!("{} has type {actual}, but is used as {used}", name.name.0);
        Err(Box::new(Diagnostic::error(name.span, message).note(definition, "its type comes from here")))
    }

    fn define(&mut self, name: Use<'a>, value: Value) -> Parsed<()> {
        if let Some((_, first)) = self.scopes.values.insert(name.name, (value, name.span)) {
            return Err(Box::new(
                Diagnostic::error(name.span, format!("{} is defined twice", name.name.0)).note(first, "first here"),
            ));
        }
        self.scopes.defined.push(name.name);
        if let Some((placeholder, span)) = self.scopes.pending.remove(&name.name) {
            self.check_type(Use { span, ..name }, self.body.ty(value), self.body.ty(placeholder), name.span)?;
            self.body.replace_uses(placeholder, value);
        }
        if !name.name.0.as_bytes()[1].is_ascii_digit() {
            self.body.names.insert(value, self.ctx.symbol(&name.name.0[1..]));
        }
        Ok(())
    }

    fn forget_values(&mut self, keep: usize) {
        for name in self.scopes.defined.drain(keep..) {
            self.scopes.values.remove(&name);
        }
    }
}
