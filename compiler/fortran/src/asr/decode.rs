//! Reads ops of the `asr` dialect into a [`Program`]: first every name, then what refers to names.

use super::names::{IO_WORDS, plain_action, plain_op};
use super::{Action, Base, DerivedType, Expr, Flags, Intrinsic, Name, Op, Owner, ProcId, Procedure, Program, Stmt};
use super::{Table, Type, TypeId, VarId, Variable};
use crate::abi::{ENTRIES, Specifier};
use rustc_hash::FxHashMap;
use terrace_dialects::{Inspect, asr, key};
use terrace_ir::{self as ir, Attr, AttrKind, Body, Context, EntitySet, Module, Symbol, TypeKind, Value};
use terrace_source::{Diagnostic, Span};

type Decoded<T> = Result<T, Diagnostic>;

/// Deeper than the parser lets any source be.
const MAX_DEPTH: usize = 5000;

/// What an op declares or holds.
#[derive(Clone, Copy)]
enum Item {
    Variable(VarId),
    Procedure(ProcId),
    Type(TypeId),
    Initial,
    Body(ProcId),
}

struct Decoder<'a> {
    ctx: &'a Context,
    program: Program,
    variables: FxHashMap<(Option<ProcId>, Symbol), VarId>,
    procedures: FxHashMap<Symbol, ProcId>,
    types: FxHashMap<Symbol, TypeId>,
    type_cache: FxHashMap<ir::Type, Type>,
    flags_cache: FxHashMap<Attr, Flags>,
    /// Where the op being read is.
    family: Option<ProcId>,
    span: Span,
    depth: usize,
    used: EntitySet<Value>,
}

pub fn decode(ctx: &Context, module: &Module) -> Decoded<Program> {
    let program = Program { pointer_bytes: ctx.target.pointer_bytes() as u8, ..Program::default() };
    let (variables, procedures, types, type_cache, flags_cache, family, span, depth, used) = Default::default();
    let mut decoder =
        Decoder { ctx, program, variables, procedures, types, type_cache, flags_cache, family, span, depth, used };
    let mut all = Vec::new();
    for body in &module.items {
        let mut items = Vec::new();
        decoder.declare(body, body.root(), Owner::Global, &mut items)?;
        all.push((body, items));
    }
    for step in [Decoder::signature, Decoder::shape, Decoder::contents] {
        for (body, items) in &all {
            decoder.used.clear();
            for &(op, family, item) in items {
                (decoder.family, decoder.span) = (family, body.span(op));
                step(&mut decoder, body, op, item)?;
            }
        }
    }
    Ok(decoder.program)
}

/// The name in the source: the last part of a symbol that is not a number.
fn source_name(symbol: &str) -> Name {
    symbol.rsplit('.').find(|part| !part.starts_with(|first: char| first.is_ascii_digit())).unwrap_or(symbol).into()
}

fn inner_ops(body: &Body, op: ir::Op, region: usize) -> impl Iterator<Item = ir::Op> {
    body.entry(op, region).into_iter().flat_map(|block| body.ops(block)).filter(|&op| body.results(op).len() == 0)
}

impl Decoder<'_> {
    fn require<T>(&self, found: Option<T>, what: &str) -> Decoded<T> {
        found.ok_or_else(|| Diagnostic::error(self.span, format!("this asr op needs {what}")))
    }

    fn declare(
        &mut self,
        body: &Body,
        op: ir::Op,
        owner: Owner,
        items: &mut Vec<(ir::Op, Option<ProcId>, Item)>,
    ) -> Decoded<()> {
        let (ctx, span) = (self.ctx, body.span(op));
        self.span = span;
        let symbol = body.attr(op, key::SYM_NAME).and_then(|name| ctx.as_symbol(name)).unwrap_or(key::SYM_NAME);
        let link_name =
            body.attr(op, key::LINK_NAME).and_then(|name| ctx.as_symbol(name)).map(|name| Name::from(ctx.name(name)));
        let (flags, family) = (self.flags(body.attr(op, key::FLAGS))?, self.program.family(owner));
        let (inner, is_new) = match (body.opcode(op), owner) {
            (asr::GLOBALS | asr::SYMTAB | asr::METADATA, _) => (owner, true),
            (asr::MODULE, Owner::Global) => {
                (Owner::Module(self.program.modules.push((ctx.name(symbol).into(), span))), true)
            }
            (opcode @ (asr::PROCEDURE | asr::PROGRAM), Owner::Global | Owner::Module(_) | Owner::Procedure(_)) => {
                let flags = if opcode == asr::PROGRAM { flags | Flags::MAIN } else { flags };
                let procedure = Procedure::new(
                    source_name(ctx.name(symbol)),
                    span,
                    owner,
                    flags,
                    self.require(link_name, "a link_name")?,
                );
                let id = self.program.procedures.push(procedure);
                items.push((op, family.or(Some(id)), Item::Procedure(id)));
                (Owner::Procedure(id), self.procedures.insert(symbol, id).is_none())
            }
            (asr::DERIVED_TYPE, _) => {
                let id = self.program.types.push(DerivedType::new(source_name(ctx.name(symbol)), span, owner));
                items.push((op, family, Item::Type(id)));
                (Owner::Type(id), self.types.insert(symbol, id).is_none())
            }
            (asr::VARIABLE, _) => {
                let variable = Variable {
                    link_name,
                    ..Variable::new(source_name(ctx.name(symbol)), span, owner, Type::NONE, flags)
                };
                let id = self.program.variables.push(variable);
                match owner {
                    Owner::Procedure(procedure) => self.program[procedure].variables.push(id),
                    Owner::Type(derived) => self.program[derived].components.push(id),
                    Owner::Global | Owner::Module(_) => {}
                }
                items.push((op, family, Item::Variable(id)));
                let is_new = self.variables.insert((family, symbol), id).is_none();
                return self.require(is_new.then_some(()), "a name of its own");
            }
            (asr::INITIAL, _) => {
                items.push((op, family, Item::Initial));
                return Ok(());
            }
            (asr::BODY, Owner::Procedure(id)) => {
                items.push((op, family, Item::Body(id)));
                return Ok(());
            }
            (asr::BODY, _) if inner_ops(body, op, 0).next().is_none() => return Ok(()),
            _ => return Err(Diagnostic::error(span, "this op cannot stand among the declarations of the asr stage")),
        };
        self.require(is_new.then_some(()), "a name of its own")?;
        inner_ops(body, op, 0).try_for_each(|op| self.declare(body, op, inner, items))
    }

    fn words(&self, attr: Attr) -> impl Iterator<Item = &str> {
        let words = if let AttrKind::Dialect { params, .. } = self.ctx.attr_kind(attr) { &params[..] } else { &[] };
        words.iter().map(|&word| self.ctx.as_symbol(word).map_or("", |word| self.ctx.name(word)))
    }

    fn flags(&mut self, attr: Option<Attr>) -> Decoded<Flags> {
        let Some(attr) = attr else { return Ok(Flags::empty()) };
        if !self.flags_cache.contains_key(&attr) {
            let flags =
                self.words(attr).map(|word| Flags::from_name(&word.to_ascii_uppercase())).collect::<Option<Flags>>();
            self.flags_cache.insert(attr, self.require(flags, "flags that exist")?);
        }
        Ok(self.flags_cache[&attr])
    }

    fn variable(&self, reference: Option<Attr>) -> Decoded<VarId> {
        let find = |symbol| {
            self.variables.get(&(self.family, symbol)).or_else(|| self.variables.get(&(None, symbol))).copied()
        };
        self.require(reference.and_then(|attr| self.ctx.as_symbol(attr)).and_then(find), "a variable that is declared")
    }

    fn procedure(&self, reference: Option<Attr>) -> Decoded<ProcId> {
        self.require(
            reference.and_then(|attr| self.procedures.get(&self.ctx.as_symbol(attr)?).copied()),
            "a procedure that is declared",
        )
    }

    fn derived(&self, reference: Option<Attr>) -> Decoded<TypeId> {
        self.require(
            reference.and_then(|attr| self.types.get(&self.ctx.as_symbol(attr)?).copied()),
            "a type that is declared",
        )
    }

    fn list<T>(&self, attr: Option<Attr>, item: impl Fn(&Self, Option<Attr>) -> Decoded<T>) -> Decoded<Vec<T>> {
        attr.and_then(|attr| self.ctx.as_array(attr))
            .unwrap_or_default()
            .iter()
            .map(|&each| item(self, Some(each)))
            .collect()
    }

    fn number<T: TryFrom<i128>>(&self, attr: Option<Attr>) -> Decoded<T> {
        self.require(attr.and_then(|attr| self.ctx.as_int(attr)?.try_into().ok()), "a number in range")
    }

    /// `[@symbol, number]`
    fn located<I, N: TryFrom<i128>>(
        &self,
        attr: Option<Attr>,
        item: impl Fn(&Self, Option<Attr>) -> Decoded<I>,
    ) -> Decoded<Option<(I, N)>> {
        let Some(pair) = attr.and_then(|attr| self.ctx.as_array(attr)) else { return Ok(None) };
        Ok(Some((item(self, pair.first().copied())?, self.number(pair.get(1).copied())?)))
    }

    /// What expressions need to know of a declaration.
    fn signature(&mut self, body: &Body, op: ir::Op, item: Item) -> Decoded<()> {
        let attr = |key| body.attr(op, key);
        match item {
            Item::Variable(id) => {
                self.program[id].ty = self.ty(body.type_attr(self.ctx, op, key::TYPE))?;
                self.program[id].overlay = self.located(attr(key::OVERLAY), Self::variable)?;
            }
            Item::Procedure(id) => {
                self.program[id].entry = self.located(attr(key::ENTRY), Self::procedure)?;
                if let Some((parent, _)) = self.program[id].entry {
                    self.family = self.program.family(Owner::Procedure(parent));
                }
                self.program[id].dummies = self.list(attr(key::DUMMIES), Self::variable)?;
                self.program[id].result = attr(key::RESULT).map(|result| self.variable(Some(result))).transpose()?;
            }
            Item::Type(id) => {
                self.program[id].parent = attr(key::PARENT).map(|parent| self.derived(Some(parent))).transpose()?;
                self.program[id].bindings = self.list(attr(key::BINDINGS), Self::procedure)?;
                self.program[id].finals = self.list(attr(key::FINALS), Self::procedure)?;
            }
            Item::Initial | Item::Body(_) => {}
        }
        Ok(())
    }

    /// Bounds and lengths, which constant structures need.
    fn shape(&mut self, body: &Body, op: ir::Op, item: Item) -> Decoded<()> {
        if let Item::Variable(id) = item {
            let count = usize::from(self.program[id].ty.base.is_character());
            let mut operands = self.operands(body, op, count)?;
            self.program[id].bounds = operands.split_off(count);
            self.program[id].length = operands.pop().unwrap_or(Expr::absent());
        }
        Ok(())
    }

    fn contents(&mut self, body: &Body, op: ir::Op, item: Item) -> Decoded<()> {
        match item {
            Item::Initial => {
                let (id, mut operands) = (self.variable(body.attr(op, key::SYMBOL))?, self.operands(body, op, 1)?);
                self.program[id].data = operands.split_off(1);
                self.program[id].initial = operands.remove(0);
            }
            Item::Body(id) => self.program[id].body = self.statements(body, op, 0)?,
            Item::Variable(_) | Item::Procedure(_) | Item::Type(_) => {}
        }
        Ok(())
    }

    fn ty(&mut self, ty: ir::Type) -> Decoded<Type> {
        if let Some(&known) = self.type_cache.get(&ty) {
            return Ok(known);
        }
        let (name, params) = match self.ctx.kind(ty) {
            TypeKind::Dialect { name, params } => (self.ctx.name(*name), &params[..]),
            _ => return self.require((ty == ir::Type::NONE).then_some(Type::NONE), "a type of the asr dialect"),
        };
        let first = params.first().copied();
        let kind = |kinds: &[u8]| {
            self.require(first.and_then(Attr::as_small).filter(|kind| kinds.contains(kind)), "a kind that exists")
        };
        let decoded = match name {
            "asr.integer" => Base::Integer(kind(&[1, 2, 4, 8, 16])?).scalar(),
            "asr.real" => Base::Real(kind(&[4, 8, 16])?).scalar(),
            "asr.complex" => Base::Complex(kind(&[4, 8, 16])?).scalar(),
            "asr.logical" => Base::Logical(kind(&[1, 2, 4, 8, 16])?).scalar(),
            "asr.character" => Base::Character(kind(&[1, 4])?).scalar(),
            "asr.type" => first.map_or(Ok(Base::Assumed), |_| self.derived(first).map(Base::Derived))?.scalar(),
            "asr.class" => first.map_or(Ok(Base::Unlimited), |_| self.derived(first).map(Base::Class))?.scalar(),
            "asr.procedure" => Base::Procedure(self.procedure(first)?).scalar(),
            _ => {
                let element = self.require(
                    first.and_then(|first| self.ctx.as_type(first)).filter(|_| name == "asr.array"),
                    "a type of the asr dialect",
                )?;
                let rank = params
                    .get(1)
                    .map_or(Some(Type::ASSUMED_RANK), |rank| rank.as_small().filter(|&rank| rank <= Type::MAX_RANK));
                self.ty(element)?.base.ranked(self.require(rank, "a rank in range")?)
            }
        };
        self.type_cache.insert(ty, decoded);
        Ok(decoded)
    }

    /// An op's operands, made up to `count` with absent ones.
    fn operands(&mut self, body: &Body, op: ir::Op, count: usize) -> Decoded<Vec<Expr>> {
        self.depth += 1;
        self.require((self.depth < MAX_DEPTH).then_some(()), "to be nested less deeply")?;
        let mut args = Vec::with_capacity(body.operands(op).len().max(count));
        for &operand in body.operands(op) {
            args.push(self.expr(body, operand)?);
        }
        args.resize(args.len().max(count), Expr::absent());
        (self.depth, self.span) = (self.depth - 1, body.span(op));
        Ok(args)
    }

    fn expr(&mut self, body: &Body, value: Value) -> Decoded<Expr> {
        let op = self.require(body.defining_op(value), "operands that are results of ops")?;
        self.span = body.span(op);
        let (ty, is_shared) = (self.ty(body.ty(value))?, !body.operands(op).is_empty() && !self.used.insert(value));
        self.require((!is_shared).then_some(()), "to be used only once")?;
        let node = plain_op(body.opcode(op)).map_or_else(|| self.op_with_attributes(body, op, ty), Ok)?;
        let mut expr = Expr::new(node, ty, self.span, Vec::new());
        expr.args = self.operands(body, op, expr.op.least_operands())?;
        let count = match (self.program.callee(&expr), &expr.op, ty.base) {
            (Some(callee), ..) => 1 + self.program[callee].dummies.len(),
            (_, Op::Structure, Base::Derived(id)) => self.program[id].components.len(),
            _ => 0,
        };
        expr.args.resize(expr.args.len().max(count), Expr::absent());
        Ok(expr)
    }

    fn op_with_attributes(&self, body: &Body, op: ir::Op, ty: Type) -> Decoded<Op> {
        let attr = |key| body.attr(op, key);
        let name = || body.symbol_attr(self.ctx, op, key::NAME).map_or("", |name| self.ctx.name(name));
        Ok(match body.opcode(op) {
            asr::VAR => Op::Variable(self.variable(attr(key::SYMBOL))?),
            asr::INTEGER | asr::CONSTANT if ty.base.kind().is_some() => self.constant(attr(key::VALUE), ty.base)?.op,
            asr::PROC => Op::Procedure(self.procedure(attr(key::SYMBOL))?),
            asr::COMPONENT => Op::Component(self.variable(attr(key::SYMBOL))?),
            asr::BINDING => Op::Binding(self.number(attr(key::POSITION))?),
            asr::INTRINSIC => {
                Op::Intrinsic(self.require(Intrinsic::named(name()), "the name of a primitive intrinsic")?)
            }
            asr::RUNTIME => Op::Runtime(
                self.require(ENTRIES.iter().find(|entry| entry.symbol == name()), "the name of a run-time function")?,
            ),
            asr::SPECIFIER => Op::Specifier(
                self.require(
                    Specifier::ALL.iter().find(|known| known.1.eq_ignore_ascii_case(name())),
                    "the name of a specifier",
                )?
                .0,
            ),
            asr::FILL => Op::Fill { offset: self.number(attr(key::OFFSET))?, count: self.number(attr(key::COUNT))? },
            asr::TABLE => {
                let length = attr(key::LENGTH).map_or(Ok(0), |length| self.number::<u32>(Some(length)))?;
                self.table(attr(key::VALUE), ty.base, body.ints_attr(self.ctx, op, key::SHAPE).to_vec(), length.into())?
                    .op
            }
            _ => return self.require(None, "to be an expression of the asr dialect"),
        })
    }

    fn table(&self, attr: Option<Attr>, base: Base, shape: Vec<i64>, length: i64) -> Decoded<Expr> {
        let elements = self.list(attr, |this, element| this.constant(element, base))?;
        Ok(Expr::table(base, Table { shape, length, elements }, self.span))
    }

    fn constant(&self, attr: Option<Attr>, base: Base) -> Decoded<Expr> {
        let (ctx, attr) = (self.ctx, self.require(attr, "a value")?);
        let quad = |bits| ctx.as_int(bits).map(|bits| crate::quad::Quad(bits as u128));
        let op = match (base, ctx.as_array(attr)) {
            (Base::Integer(_), _) => ctx.as_int(attr).map(Op::Integer),
            (Base::Real(16), _) => quad(attr).map(Op::Quad),
            (Base::Complex(16), Some(&[re, im])) => quad(re).zip(quad(im)).map(|(re, im)| Op::complex_quad(re, im)),
            (Base::Real(_), _) => ctx.as_float(attr).map(Op::Real),
            (Base::Complex(_), Some(&[re, im])) => {
                ctx.as_float(re).zip(ctx.as_float(im)).map(|(re, im)| Op::Complex(re, im))
            }
            (Base::Logical(_), _) => ctx.as_int(attr).map(|truth| Op::Logical(truth != 0)),
            (Base::Character(_), _) => ctx.as_bytes(attr).map(|bytes| Op::Text(bytes.into())),
            (Base::Derived(id), Some(values)) => {
                let component = |(&id, &value): (&VarId, &Attr)| match self.program[id].ty {
                    ty if value == Attr::UNIT => Ok(Expr::new(Op::Null, ty, self.span, Vec::new())),
                    Type { base, rank: 0 } => self.constant(Some(value), base),
                    Type { base, .. } => {
                        let dimensions =
                            self.require(self.program[id].constant_dimensions(), "components of constant shape")?;
                        let shape = dimensions.into_iter().map(|dimension| dimension.1).collect();
                        self.table(Some(value), base, shape, self.program[id].length.as_integer().unwrap_or(0))
                    }
                };
                let args = self.program[id].components.iter().zip(values).map(component).collect::<Decoded<_>>()?;
                return Ok(Expr::new(Op::Structure, base.scalar(), self.span, args));
            }
            _ => None,
        };
        Ok(Expr::leaf(self.require(op, "a value of its type")?, base, self.span))
    }

    fn statements(&mut self, body: &Body, holder: ir::Op, region: usize) -> Decoded<Vec<Stmt>> {
        let mut statements = Vec::new();
        for op in inner_ops(body, holder, region) {
            self.span = body.span(op);
            let action = match body.opcode(op) {
                asr::LABEL => Action::Label(self.number(body.attr(op, key::LABEL))?),
                asr::GOTO => Action::Goto(self.number(body.attr(op, key::LABEL))?),
                asr::IO => {
                    let words = body.attr(op, key::FLAGS).into_iter().flat_map(|attr| self.words(attr));
                    let bits = words
                        .map(|word| IO_WORDS.iter().find(|known| known.0 == word))
                        .try_fold(0, |bits, word| Some(bits | word?.2));
                    Action::Io(self.require(bits, "flags that exist")?)
                }
                opcode => self.require(plain_action(opcode), "to be a statement of the asr dialect")?,
            };
            let args = self.operands(body, op, action.least_operands())?;
            let bodies =
                (0..body.regions(op).len()).map(|region| self.statements(body, op, region)).collect::<Decoded<_>>()?;
            statements.push(Stmt { action, span: body.span(op), args, bodies });
        }
        Ok(statements)
    }
}
