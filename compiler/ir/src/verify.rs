//! Checks a module, so that passes need not. The rules:
//!
//! - Top-level names are unique.
//! - Operands, results, attributes, regions and edges fit the op's table entry, and its own check passes.
//! - A block ends in a terminator, and has no other, unless its op says that it needs none.
//! - An edge stays in its region, avoids the entry block, and gives its target the right arguments.
//! - A definition dominates its uses, and no use reaches out of an isolated op.

use crate::print::type_text;
use crate::*;
use rustc_hash::FxHashMap;
use terrace_source::Diagnostic;

pub fn verify(ctx: &Context, module: &Module) -> Result<(), Diagnostic> {
    let mut symbols = FxHashMap::default();
    for body in &module.items {
        if let Some(name) = body.name(ctx)
            && let Some(first) = symbols.insert(name, body)
        {
            let message = format!("the symbol @{} is defined twice", ctx.name(name));
            return Err(Diagnostic::error(body.span(body.root()), message).note(first.span(first.root()), "first here"));
        }
    }
    // An op's own check may read the attributes of any top-level op, so those are checked first.
    for deep in [false, true] {
        for body in &module.items {
            let mut verifier = Verifier { ctx, body, symbols: &symbols, defined: EntitySet::new(), floor: Vec::new() };
            let root = body.root();
            if deep {
                verifier.op(root)?
            } else {
                verifier.fits_table(root).map_err(|problem| verifier.error(root, problem))?
            }
        }
    }
    module.nested.iter().try_for_each(|(_, inner)| verify(ctx, inner))
}

/// Checks a top-level op that is in no module, but may refer to the symbols of a verified one.
pub fn verify_beside(ctx: &Context, module: &Module, body: &Body) -> Result<(), Diagnostic> {
    let symbols = &module.items.iter().filter_map(|item| Some((item.name(ctx)?, item))).collect();
    Verifier { ctx, body, symbols, defined: EntitySet::new(), floor: Vec::new() }.op(body.root())
}

/// What an op's own check can see.
pub struct Verifier<'a> {
    pub ctx: &'a Context,
    pub body: &'a Body,
    symbols: &'a FxHashMap<Symbol, &'a Body>,
    /// The values in scope, as a set and in the order of their definitions.
    defined: EntitySet<Value>,
    floor: Vec<Value>,
}

impl<'a> Verifier<'a> {
    /// The top-level op that the attribute `key` of `op` names.
    pub fn referent(&self, op: Op, key: Symbol) -> Result<&'a Body, String> {
        let name = self.body.attr(op, key).and_then(|attr| self.ctx.as_symbol(attr)).ok_or("names no symbol")?;
        self.symbols
            .get(&name)
            .copied()
            .ok_or_else(|| format!("refers to @{}, which is not declared", self.ctx.name(name)))
    }

    /// Checks two lists of types against each other; `what` is a plural noun.
    pub fn same_types(&self, what: &str, found: &[Type], expected: &[Type]) -> Result<(), String> {
        let list = |types: &[Type]| types.iter().map(|&ty| type_text(self.ctx, ty)).collect::<Vec<_>>().join(", ");
        if found == expected {
            Ok(())
        } else {
            Err(format!("has {what} ({}), but needs ({})", list(found), list(expected)))
        }
    }

    fn error(&self, op: Op, problem: String) -> Diagnostic {
        Diagnostic::error(self.body.span(op), format!("'{}' {problem}", print::op_name(self.ctx, self.body, op)))
    }

    fn op(&mut self, op: Op) -> Result<(), Diagnostic> {
        let (body, def) = (self.body, self.ctx.def(self.body.opcode(op)));
        self.fits_table(op).and_then(|()| self.edges(op)).map_err(|problem| self.error(op, problem))?;
        let hides = def.traits.contains(Traits::ISOLATED) && !self.floor.is_empty();
        let outer = hides.then(|| std::mem::take(&mut self.defined));
        for &region in body.regions(op) {
            self.region(op, region)?;
        }
        if let Some(outer) = outer {
            self.defined = outer;
        }
        def.verify.map_or(Ok(()), |check| check(self, op)).map_err(|problem| self.error(op, problem))
    }

    fn region(&mut self, owner: Op, region: Region) -> Result<(), Diagnostic> {
        let (body, start) = (self.body, self.floor.len());
        for &block in body.blocks(region) {
            self.terminator(owner, block)?;
        }
        if let [only] = *body.blocks(region) {
            self.block(only, true)?;
        } else {
            let cfg = Cfg::new(body, region);
            let mut path: Vec<(Block, usize)> = Vec::new();
            for block in cfg.dominator_preorder() {
                while let Some((_, size)) = path.pop_if(|(above, _)| !cfg.dominates(*above, block)) {
                    self.forget(size);
                }
                path.push((block, self.floor.len()));
                self.block(block, true)?;
            }
            for &block in body.blocks(region).iter().filter(|&&block| !cfg.is_reachable(block)) {
                self.block(block, false)?;
            }
        }
        self.forget(start);
        Ok(())
    }

    fn block(&mut self, block: Block, reachable: bool) -> Result<(), Diagnostic> {
        let body = self.body;
        body.args(block).iter().for_each(|&arg| self.define(arg));
        for op in body.ops(block) {
            if !reachable {
                // Dominance means nothing here, so whatever the op uses counts as defined.
                body.operands(op).iter().for_each(|&value| self.define(value));
                body.walk(op, &mut |inner| body.operands(inner).iter().for_each(|&value| self.define(value)));
            }
            if let Some(index) = body.operands(op).iter().position(|&value| !self.defined.contains(value)) {
                return Err(self.error(op, format!("uses operand #{index} where its definition does not dominate it")));
            }
            self.op(op)?;
            body.results(op).for_each(|result| self.define(result));
        }
        Ok(())
    }

    fn define(&mut self, value: Value) {
        if self.defined.insert(value) {
            self.floor.push(value);
        }
    }

    fn forget(&mut self, size: usize) {
        for value in self.floor.drain(size..) {
            self.defined.remove(value);
        }
    }

    fn terminator(&self, owner: Op, block: Block) -> Result<(), Diagnostic> {
        let body = self.body;
        let ends = |op: Op| self.ctx.has(body.opcode(op), Traits::TERMINATOR);
        if let Some(early) = body.ops(block).find(|&op| ends(op) && body.next_op(op).is_some()) {
            return Err(self.error(early, "must be the last op of its block".into()));
        }
        match body.last_op(block) {
            _ if self.ctx.has(body.opcode(owner), Traits::NO_TERMINATOR) => Ok(()),
            Some(last) if ends(last) || body.opcode(last) == Opcode::UNKNOWN => Ok(()),
            Some(last) => {
                Err(self.error(last, "ends a block, but is not a terminator such as a return or a branch".into()))
            }
            None => Err(self.error(owner, "has an empty block, which needs a terminator".into())),
        }
    }

    fn edges(&self, op: Op) -> Result<(), String> {
        let body = self.body;
        for &edge in body.edges(op) {
            let region = body.block_of(op).and_then(|block| body.region_of(block));
            let Some(region) = region.filter(|_| body.region_of(edge.target) == region) else {
                return Err("branches out of its region".into());
            };
            if body.blocks(region)[0] == edge.target {
                return Err("branches to the entry block".into());
            }
            if body.opcode(op) != Opcode::UNKNOWN {
                self.same_types(
                    "branch arguments",
                    &body.types(body.edge_args(op, edge)),
                    &body.types(body.args(edge.target)),
                )?;
            }
        }
        Ok(())
    }

    fn fits_table(&self, op: Op) -> Result<(), String> {
        let (ctx, body) = (self.ctx, self.body);
        let def = ctx.def(body.opcode(op));
        for (what, needed, found) in
            [("regions", def.regions, body.regions(op).len()), ("successors", def.edges, body.edges(op).len())]
        {
            if let Some(needed) = needed.filter(|&needed| usize::from(needed) != found) {
                return Err(format!("has {found} {what}, but needs {needed}"));
            }
        }
        for attr in def.attrs {
            match body.attr(op, attr.key) {
                None if attr.required => return Err(format!("needs the attribute '{}'", ctx.name(attr.key))),
                Some(value) if !has_form(ctx, value, attr.form) => {
                    return Err(format!("has the wrong kind of value for '{}'", ctx.name(attr.key)));
                }
                _ => {}
            }
        }
        let (operands, results) = (body.types(body.own_operands(op)), body.types(body.results(op)));
        let mut typed = smallvec::SmallVec::<(&Slot, Type), 8>::new();
        for (what, slots, types, ranges) in [
            ("operands", def.operands, &operands, ctx.operand_ranges(body, op)),
            ("results", def.results, &results, slot_ranges(def.results, results.len())),
        ] {
            let ranges = ranges.ok_or_else(|| format!("cannot have {} {what}", types.len()))?;
            typed.extend(
                slots.iter().zip(ranges).flat_map(|(slot, range)| types[range].iter().map(move |&ty| (slot, ty))),
            );
        }
        let t = typed.iter().find(|(slot, _)| matches!(slot.rule, Rule::T)).map(|entry| entry.1);
        let u = typed.iter().find(|(slot, _)| matches!(slot.rule, Rule::U)).map(|entry| entry.1);
        for (slot, ty) in typed {
            let class = match slot.rule {
                Rule::T => def.classes[0],
                Rule::U => def.classes[1],
                Rule::In(class) => class,
                _ => Class::ANY,
            };
            let needed = match slot.rule.infer(ctx, [t, u]) {
                Some(expected) if expected != ty => type_text(ctx, expected),
                _ if !(class.test)(ctx, ty) => class.name.to_owned(),
                _ => continue,
            };
            return Err(format!("needs {needed} for '{}', not {}", slot.name, type_text(ctx, ty)));
        }
        Ok(())
    }
}

impl Rule {
    /// Learns what `T` or `U` stands for from something of type `ty`, unless that is known.
    pub fn bind(self, ty: Type, variables: &mut [Option<Type>; 2]) {
        match self {
            Rule::T => _ = variables[0].get_or_insert(ty),
            Rule::U => _ = variables[1].get_or_insert(ty),
            _ => {}
        }
    }

    /// The one type that fits, given what `T` and `U` stand for.
    pub fn infer(self, ctx: &Context, [t, u]: [Option<Type>; 2]) -> Option<Type> {
        match self {
            Rule::T => t,
            Rule::U => u,
            Rule::Is(ty) => Some(ty),
            Rule::BoolLikeT => t.map(|t| ctx.shaped_like(t, Type::I1)),
            Rule::ElementOfT => t.map(|t| ctx.element(t)),
            Rule::OfT(derive) => t.map(|t| derive(ctx, t)),
            Rule::In(_) => None,
        }
    }
}

fn has_form(ctx: &Context, attr: Attr, form: AttrForm) -> bool {
    let kind = ctx.attr_kind(attr);
    match form {
        AttrForm::Any | AttrForm::Default(_) => true,
        AttrForm::Word { .. } => matches!(kind, AttrKind::Dialect { params, .. } if params.len() == 1),
        AttrForm::Flag => attr == Attr::UNIT,
        AttrForm::Int | AttrForm::IntOf(_) => matches!(kind, AttrKind::Int(..)),
        AttrForm::Ints => matches!(kind, AttrKind::IntArray { .. }),
        AttrForm::Str => ctx.as_bytes(attr).is_some(),
        AttrForm::Name => matches!(kind, AttrKind::Str(_)),
        AttrForm::SymbolRef => matches!(kind, AttrKind::SymbolRef(_)),
        AttrForm::Type => matches!(kind, AttrKind::Type(_)),
        AttrForm::Map => ctx.as_map(attr).is_some(),
        AttrForm::Enum { words, .. } | AttrForm::QuotedEnum { words } => {
            attr.as_small().is_some_and(|value| usize::from(value) < words.len())
        }
        AttrForm::Bits { words, .. } => attr.as_small().is_some_and(|value| u32::from(value) >> words.len() == 0),
    }
}
