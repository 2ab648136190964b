//! Writes a [`Program`] as ops of the `asr` dialect.
//!
//! What a module declares is named `@module.name`. The variables of a procedure and of those inside it go by their
//! own names, with a number added where two are the same.

use super::names::{IO_WORDS, action_opcode, op_opcode};
use super::{Action, Base, Expr, Flags, Op, Owner, ProcId, Program, Stmt, Type, TypeId, VarId};
use crate::abi::Specifier;
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use terrace_dialects::{asr, key};
use terrace_ir::{self as ir, Attr, AttrKind, Builder, Context, Module, Opcode, Symbol, Value, Values};
use terrace_source::Span;

#[derive(Default)]
struct Members {
    variables: Vec<VarId>,
    types: Vec<TypeId>,
    procedures: Vec<ProcId>,
}

struct Encoder<'a> {
    ctx: &'a Context,
    program: &'a Program,
    members: &'a FxHashMap<Owner, Members>,
    variables: PrimaryMap<VarId, Symbol>,
    procedures: PrimaryMap<ProcId, Symbol>,
    types: PrimaryMap<TypeId, Symbol>,
    type_cache: FxHashMap<Type, ir::Type>,
    flags_cache: FxHashMap<u32, Attr>,
}

pub fn encode(ctx: &Context, program: &Program) -> Module {
    let mut members = FxHashMap::<Owner, Members>::default();
    for (id, variable) in program.variables.iter() {
        // The scalar constants of intrinsic modules have been folded away, and would only be noise.
        let is_noise = variable.span.start == 0
            && variable.is(Flags::PARAMETER)
            && variable.ty.rank == 0
            && variable.ty.base.kind().is_some();
        members.entry(variable.owner).or_default().variables.extend((!is_noise).then_some(id));
    }
    program.types.iter().for_each(|(id, derived)| members.entry(derived.owner).or_default().types.push(id));
    program
        .procedures
        .iter()
        .for_each(|(id, procedure)| members.entry(procedure.owner).or_default().procedures.push(id));
    let (variables, procedures, types, type_cache, flags_cache) = Default::default();
    let mut encoder =
        Encoder { ctx, program, members: &members, variables, procedures, types, type_cache, flags_cache };
    encoder.name_everything();

    let mut module = Module::default();
    let globals = members.get(&Owner::Global);
    if let Some(globals) = globals.filter(|globals| !globals.variables.is_empty()) {
        let only_variables = Members { variables: globals.variables.clone(), ..Members::default() };
        module.items.push(encoder.item(asr::GLOBALS, Span::NONE, &[], Some(&only_variables), &[]));
    }
    for (id, (name, span)) in program.modules.iter() {
        module.items.push(encoder.item(
            asr::MODULE,
            *span,
            &[(key::SYM_NAME, ctx.str_attr(name))],
            members.get(&Owner::Module(id)),
            &[],
        ));
    }
    for &id in globals.iter().flat_map(|globals| &globals.procedures) {
        let (opcode, attrs) = encoder.procedure_header(id);
        module.items.push(encoder.item(
            opcode,
            program[id].span,
            &attrs,
            members.get(&Owner::Procedure(id)),
            &program[id].body,
        ));
    }
    module
}

/// A region that has no block if it would be empty, and so prints as `{}`.
fn region(b: &mut Builder, fill: impl FnOnce(&mut Builder)) -> ir::Region {
    let region = b.region(&[], |b, _| fill(b));
    if b.first_op(b.blocks(region)[0]).is_none() {
        b.set_blocks(region, &[]);
    }
    region
}

impl Program {
    /// The outermost procedure around a scope. All variables inside it share one set of names.
    pub fn family(&self, owner: Owner) -> Option<ProcId> {
        let Owner::Procedure(id) = owner else { return None };
        self.family(self[id].owner).or(Some(id))
    }
}

impl<'a> Encoder<'a> {
    fn name_everything(&mut self) {
        let (ctx, program) = (self.ctx, self.program);
        let mut taken = FxHashMap::<(Option<ProcId>, Symbol), u32>::default();
        let mut unique = |this: &Self, family, owner, name: &str| {
            let prefix = match owner {
                Owner::Module(id) => Some(&*program.modules[id].0),
                Owner::Procedure(id) => Some(ctx.name(this.procedures[id])),
                Owner::Type(id) => Some(ctx.name(this.types[id])),
                Owner::Global => None,
            };
            let symbol = prefix.map_or_else(|| ctx.symbol(name), |prefix| ctx.symbol(&format!("{prefix}.{name}")));
            let count = taken.entry((family, symbol)).and_modify(|count| *count += 1).or_default();
            if *count == 0 { symbol } else { ctx.symbol(&format!("{}.{count}", ctx.name(symbol))) }
        };
        for procedure in program.procedures.values() {
            let symbol = unique(self, None, procedure.owner, &procedure.name);
            self.procedures.push(symbol);
        }
        for derived in program.types.values() {
            let symbol = unique(self, None, derived.owner, &derived.name);
            self.types.push(symbol);
        }
        for variable in program.variables.values() {
            let symbol = match variable.owner {
                Owner::Procedure(_) => unique(self, program.family(variable.owner), Owner::Global, &variable.name),
                Owner::Global => unique(self, None, Owner::Global, &format!("common.{}", variable.name)),
                owner => unique(self, None, owner, &variable.name),
            };
            self.variables.push(symbol);
        }
    }

    fn item(
        &mut self,
        opcode: Opcode,
        span: Span,
        attrs: &[(Symbol, Attr)],
        members: Option<&Members>,
        body: &[Stmt],
    ) -> ir::Body {
        let mut b = Builder::new(self.ctx, opcode, span, attrs);
        b.enter(b.regions(b.root())[0], &[]);
        self.sections(&mut b, members.unwrap_or(&Members::default()), body);
        b.finish()
    }

    /// An op with one region, which `fill` fills.
    fn holder(
        &mut self,
        b: &mut Builder,
        opcode: Opcode,
        attrs: &[(Symbol, Attr)],
        fill: impl FnOnce(&mut Self, &mut Builder),
    ) {
        let op = b.op(opcode, &[], &[], attrs);
        let region = region(b, |b| fill(self, b));
        b.set_regions(op, &[region]);
    }

    fn sections(&mut self, b: &mut Builder, members: &Members, body: &[Stmt]) {
        let (program, all) = (self.program, self.members);
        self.holder(b, asr::SYMTAB, &[], |this, b| {
            members.types.iter().for_each(|&id| this.derived_type(b, id));
            members.variables.iter().for_each(|&id| this.variable(b, id));
            for &id in &members.procedures {
                let ((opcode, attrs), none) = (this.procedure_header(id), Members::default());
                b.span = program[id].span;
                this.holder(b, opcode, &attrs, |this, b| {
                    this.sections(b, all.get(&Owner::Procedure(id)).unwrap_or(&none), &program[id].body)
                });
            }
        });
        self.holder(b, asr::METADATA, &[], |this, b| {
            for &id in members.types.iter().flat_map(|&id| &program[id].components).chain(&members.variables) {
                let variable = &program[id];
                if !variable.initial.is_absent() || !variable.data.is_empty() {
                    let operands: Values = [&variable.initial]
                        .into_iter()
                        .chain(&variable.data)
                        .map(|value| this.expr(b, value))
                        .collect();
                    b.span = variable.span;
                    b.op(asr::INITIAL, &operands, &[], &[(key::SYMBOL, this.ctx.symbol_attr(this.variables[id]))]);
                }
            }
        });
        self.holder(b, asr::BODY, &[], |this, b| this.statements(b, body));
    }

    fn words<'w>(&self, name: &str, words: impl Iterator<Item = &'w str>) -> Attr {
        let params = words.map(|word| self.ctx.attr(AttrKind::Keyword(self.ctx.symbol(&word.to_ascii_lowercase()))));
        self.ctx.attr(AttrKind::Dialect { name: self.ctx.symbol(name), params: params.collect() })
    }

    fn flags(&mut self, flags: Flags) -> Option<(Symbol, Attr)> {
        if !self.flags_cache.contains_key(&flags.bits()) {
            self.flags_cache.insert(flags.bits(), self.words("asr.flags", flags.iter_names().map(|named| named.0)));
        }
        (!flags.is_empty()).then(|| (key::FLAGS, self.flags_cache[&flags.bits()]))
    }

    fn references(&self, key: Symbol, symbols: impl Iterator<Item = Symbol>) -> Option<(Symbol, Attr)> {
        let references: Vec<Attr> = symbols.map(|symbol| self.ctx.symbol_attr(symbol)).collect();
        (!references.is_empty()).then(|| (key, self.ctx.array_attr(&references)))
    }

    /// `[@symbol, number]`
    fn located(&self, symbol: Symbol, number: u64) -> Attr {
        self.ctx.array_attr(&[self.ctx.symbol_attr(symbol), self.ctx.int_attr(ir::Type::I64, number)])
    }

    fn procedure_header(&mut self, id: ProcId) -> (Opcode, Vec<(Symbol, Attr)>) {
        let (ctx, procedure) = (self.ctx, &self.program[id]);
        let mut attrs = vec![(key::SYM_NAME, ctx.name_attr(self.procedures[id]))];
        attrs.extend(self.references(key::DUMMIES, procedure.dummies.iter().map(|&dummy| self.variables[dummy])));
        attrs.extend(procedure.result.map(|result| (key::RESULT, ctx.symbol_attr(self.variables[result]))));
        attrs.extend(
            procedure.entry.map(|(parent, label)| (key::ENTRY, self.located(self.procedures[parent], label.into()))),
        );
        attrs.extend(self.flags(procedure.flags - Flags::MAIN));
        attrs.push((key::LINK_NAME, ctx.str_attr(&procedure.link_name)));
        (if procedure.is(Flags::MAIN) { asr::PROGRAM } else { asr::PROCEDURE }, attrs)
    }

    fn derived_type(&mut self, b: &mut Builder, id: TypeId) {
        let derived = &self.program[id];
        let mut attrs = vec![(key::SYM_NAME, self.ctx.name_attr(self.types[id]))];
        attrs.extend(derived.parent.map(|parent| (key::PARENT, self.ctx.symbol_attr(self.types[parent]))));
        attrs.extend(self.references(key::BINDINGS, derived.bindings.iter().map(|&id| self.procedures[id])));
        attrs.extend(self.references(key::FINALS, derived.finals.iter().map(|&id| self.procedures[id])));
        b.span = derived.span;
        self.holder(b, asr::DERIVED_TYPE, &attrs, |this, b| {
            derived.components.iter().for_each(|&component| this.variable(b, component))
        });
    }

    fn variable(&mut self, b: &mut Builder, id: VarId) {
        let (ctx, variable) = (self.ctx, &self.program[id]);
        b.span = variable.span;
        let length = variable.ty.base.is_character().then_some(&variable.length);
        let operands: Values =
            length.into_iter().chain(&variable.bounds).map(|operand| self.expr(b, operand)).collect();
        let mut attrs =
            vec![(key::SYM_NAME, ctx.name_attr(self.variables[id])), (key::TYPE, ctx.type_attr(self.ty(variable.ty)))];
        attrs.extend(self.flags(variable.flags));
        attrs.extend(
            variable.overlay.map(|(block, offset)| (key::OVERLAY, self.located(self.variables[block], offset))),
        );
        attrs.extend(variable.link_name.as_ref().map(|name| (key::LINK_NAME, ctx.str_attr(name))));
        b.span = variable.span;
        b.op(asr::VARIABLE, &operands, &[], &attrs);
    }

    fn ty(&mut self, ty: Type) -> ir::Type {
        if let Some(&known) = self.type_cache.get(&ty) {
            return known;
        }
        let ctx = self.ctx;
        let (name, parameter) = match ty.base {
            Base::Integer(kind) => ("asr.integer", Some(Attr::small(kind))),
            Base::Real(kind) => ("asr.real", Some(Attr::small(kind))),
            Base::Complex(kind) => ("asr.complex", Some(Attr::small(kind))),
            Base::Logical(kind) => ("asr.logical", Some(Attr::small(kind))),
            Base::Character(kind) => ("asr.character", Some(Attr::small(kind))),
            Base::Derived(id) => ("asr.type", Some(ctx.symbol_attr(self.types[id]))),
            Base::Class(id) => ("asr.class", Some(ctx.symbol_attr(self.types[id]))),
            Base::Procedure(id) => ("asr.procedure", Some(ctx.symbol_attr(self.procedures[id]))),
            Base::Assumed => ("asr.type", None),
            Base::Unlimited => ("asr.class", None),
            Base::None => ("", None),
        };
        let element = if ty.base == Base::None { ir::Type::NONE } else { ctx.dialect_type(name, parameter.as_slice()) };
        let encoded = match ty.rank {
            0 => element,
            Type::ASSUMED_RANK => ctx.dialect_type("asr.array", &[ctx.type_attr(element)]),
            rank => ctx.dialect_type("asr.array", &[ctx.type_attr(element), Attr::small(rank)]),
        };
        self.type_cache.insert(ty, encoded);
        encoded
    }

    fn constant(&self, value: &Expr) -> Attr {
        let ctx = self.ctx;
        let real = |number| {
            ctx.float_attr(if value.ty.base.kind() == Some(4) { ir::Type::F32 } else { ir::Type::F64 }, number)
        };
        let list = |items: &[Expr]| ctx.array_attr(&items.iter().map(|item| self.constant(item)).collect::<Vec<_>>());
        match &value.op {
            Op::Integer(number) => {
                ctx.int_attr(if value.as_integer().is_some() { ir::Type::I64 } else { ir::Type::I128 }, *number)
            }
            Op::Real(number) => real(*number),
            Op::Complex(re, im) => ctx.array_attr(&[real(*re), real(*im)]),
            Op::Quad(number) => ctx.int_attr(ir::Type::I128, number.0 as i128),
            Op::ComplexQuad(parts) => {
                let [re, im] = &**parts;
                ctx.array_attr(&[re, im].map(|part| ctx.int_attr(ir::Type::I128, part.0 as i128)))
            }
            Op::Logical(truth) => ctx.int_attr(ir::Type::I1, *truth),
            Op::Text(bytes) => ctx.bytes_attr(bytes),
            Op::Table(table) => list(&table.elements),
            Op::Structure => list(&value.args),
            _ => Attr::UNIT,
        }
    }

    fn operands(&mut self, b: &mut Builder, args: &[Expr]) -> Values {
        let count = args.iter().rposition(|arg| !arg.is_absent()).map_or(0, |last| last + 1);
        args[..count].iter().map(|arg| self.expr(b, arg)).collect()
    }

    fn expr(&mut self, b: &mut Builder, expr: &Expr) -> Value {
        let (ctx, operands) = (self.ctx, self.operands(b, &expr.args));
        let number = |number: u64| ctx.int_attr(ir::Type::I64, number);
        let reference = |symbol| (key::SYMBOL, ctx.symbol_attr(symbol));
        let (opcode, attrs): (_, &[_]) = match &expr.op {
            Op::Variable(id) => (asr::VAR, &[reference(self.variables[*id])]),
            Op::Integer(_) if expr.as_integer().is_some() => (asr::INTEGER, &[(key::VALUE, self.constant(expr))]),
            Op::Procedure(id) => (asr::PROC, &[reference(self.procedures[*id])]),
            Op::Component(id) => (asr::COMPONENT, &[reference(self.variables[*id])]),
            Op::Binding(slot) => (asr::BINDING, &[(key::POSITION, number((*slot).into()))]),
            Op::Intrinsic(intrinsic) => (asr::INTRINSIC, &[(key::NAME, ctx.str_attr(intrinsic.name()))]),
            Op::Runtime(entry) => (asr::RUNTIME, &[(key::NAME, ctx.str_attr(entry.symbol))]),
            Op::Specifier(which) => {
                (asr::SPECIFIER, &[(key::NAME, ctx.str_attr(&Specifier::ALL[*which as usize].1.to_lowercase()))])
            }
            Op::Fill { offset, count } => (asr::FILL, &[(key::OFFSET, number(*offset)), (key::COUNT, number(*count))]),
            Op::Table(table) => (
                asr::TABLE,
                &[
                    (key::SHAPE, ctx.ints_attr(ir::Type::I64, &table.shape)),
                    (key::VALUE, self.constant(expr)),
                    (key::LENGTH, number(table.length as u64)),
                ][..2 + usize::from(expr.ty.base.is_character())],
            ),
            op => match op_opcode(op) {
                Some(opcode) => (opcode, &[]),
                None => (asr::CONSTANT, &[(key::VALUE, self.constant(expr))]),
            },
        };
        if expr.span != Span::NONE {
            b.span = expr.span;
        }
        b.value(opcode, &operands, self.ty(expr.ty), attrs)
    }

    fn statements(&mut self, b: &mut Builder, body: &[Stmt]) {
        for stmt in body {
            let operands = self.operands(b, &stmt.args);
            let label = |label: u32| Some((key::LABEL, self.ctx.int_attr(ir::Type::I64, label)));
            let (opcode, attr) = match stmt.action {
                Action::Label(number) => (asr::LABEL, label(number)),
                Action::Goto(number) => (asr::GOTO, label(number)),
                Action::Io(bits) => {
                    let words = IO_WORDS.iter().filter(|(_, mask, value)| bits & mask == *value).map(|word| word.0);
                    (asr::IO, Some((key::FLAGS, self.words("asr.io", words))))
                }
                action => (action_opcode(&action).expect("every other action is in the table"), None),
            };
            b.span = stmt.span;
            let op = b.op(opcode, &operands, &[], attr.as_slice());
            if !stmt.bodies.is_empty() {
                let regions: Vec<_> = stmt.bodies.iter().map(|body| region(b, |b| self.statements(b, body))).collect();
                b.set_regions(op, &regions);
            }
        }
    }
}
