//! The ops that are not calls or branches, and the functions that work on values of any type.

use super::calls::Primitives;
use super::flow::Emitter;
use super::pattern::{Bindings, Parameter, Pattern};
use super::types::{Number, Type, Typed};
use crate::Checked;
use terrace_dialects::{Build, Function, Inspect, IntPredicate, Linkage, arith, jl, key};
use terrace_ir::{self as ir, AttrKind, Body, Op, Symbol};

/// The alias class of global variables. Those of array elements are below it.
const GLOBAL_CLASS: u8 = 20;

pub const PRIMITIVES: Primitives = &[
    ("tuple", |_, _, members| Ok(Some(Typed::compound(Type::Tuple, members)))),
    ("typeof eltype", type_of),
    ("isa <: typeassert", test_type),
    ("=== !==", identical),
    ("_apply_type", apply_type),
    ("_result_type", result_type),
    ("_condition", |this, _, arguments| match arguments {
        [condition] if condition.ty != Type::BOOL => {
            this.error(format!("a condition must be a Bool, not of the type {}", condition.ty))
        }
        _ => Ok(arguments.first().cloned()),
    }),
    // A function of the runtime whose parameters and result are doubles.
    ("_ccall", |this, _, arguments| {
        let Some((Typed { ty: Type::Str(name), .. }, reals)) =
            arguments.split_first().filter(|_| this.code.is_library())
        else {
            return Ok(None);
        };
        let reals: ir::Values = reals.iter().map(|real| real.parts[0]).collect();
        let flags = if reals.is_empty() { &[][..] } else { &[key::PURE] };
        Ok(Some(Typed::number(
            Number::FLOAT,
            this.program.support.call(&mut this.b, name, &reals, &[ir::Type::F64], flags)[0],
        )))
    }),
];

impl Emitter<'_, '_> {
    pub fn operation(&mut self, source: &Body, op: Op, mut operands: Vec<Typed>) -> Checked<Typed> {
        let (ctx, name) = (self.b.ctx, source.symbol_attr(self.b.ctx, op, key::NAME));
        match (source.opcode(op), name) {
            (jl::CONSTANT, _) => self.constant(source.attr(op, key::VALUE).expect("it is required")),
            (jl::UNDEF, _) => Ok(Typed::known(Type::Undefined)),
            (jl::WIDEN, _) => Ok(operands.remove(0)),
            (jl::GLOBAL, Some(name)) => self.global(name),
            (jl::SET_GLOBAL, Some(name)) => self.set_global(name, &operands[0]),
            (jl::CALL, Some(name)) => self.call(ctx.name(name), false, &operands),
            (jl::APPLY, _) => self.apply(&operands),
            (jl::CLOSURE, _) => {
                match source.callee(ctx, op).and_then(|symbol| self.program.methods.by_symbol(Some(self.code), symbol))
                {
                    Some(code) => Ok(Typed::compound(|captured| Type::Closure(code, captured), &operands)),
                    None => self.error("a closure must name a function of its module"),
                }
            }
            _ => self.error("a jl.func can hold only ops of its own dialect"),
        }
    }

    fn constant(&mut self, value: ir::Attr) -> Checked<Typed> {
        let (ctx, numbers) = (self.b.ctx, [Number::Bool, Number::INT, Number::Float(32), Number::FLOAT]);
        match (
            ctx.attr_kind(value),
            numbers.into_iter().find(|number| ctx.attr_type(value) == Some(number.machine(ctx))),
        ) {
            (&AttrKind::Str(text), _) => Ok(Typed::known(Type::Str(ctx.name(text).into()))),
            (_, Some(number)) => Ok(Typed::number(number, self.b.constant_of(number.machine(ctx), value))),
            _ => self.error("a constant must be a string, or of the type i1, i64, f32 or f64"),
        }
    }

    pub fn boolean(&mut self, truth: bool) -> Typed {
        Typed::number(Number::Bool, self.b.bool(truth))
    }

    pub fn integer(&mut self, value: i64) -> Typed {
        Typed::number(Number::INT, self.b.int(ir::Type::I64, value))
    }

    pub fn known_integer(&self, value: &Typed) -> Option<i128> {
        (value.ty == Type::INT).then(|| self.b.constant_int(self.b.ctx, value.parts[0])).flatten()
    }

    fn global(&mut self, symbol: Symbol) -> Checked<Typed> {
        let name = self.b.ctx.name(symbol);
        let special = if name.starts_with("Inf") { f64::INFINITY } else { f64::NAN };
        Ok(Typed::known(match name {
            _ if let Some((_, ty)) = self.bindings.iter().find(|binding| *binding.0 == *name) => ty.singleton(),
            _ if self.program.globals.contains_key(&symbol) && !self.code.is_library() => {
                return Ok(self.load_global(symbol));
            }
            _ if let Some(function) = self.function_named(name, false) => function,
            "nothing" => Type::Nothing,
            "undef" => Type::Uninitialized,
            "pi" => Type::Pi,
            "Inf" | "NaN" => return Ok(Typed::number(Number::FLOAT, self.b.float(ir::Type::F64, special))),
            "Inf32" | "NaN32" => return Ok(Typed::number(Number::Float(32), self.b.float(ir::Type::F32, special))),
            _ => return self.unknown(name),
        }))
    }

    fn load_global(&mut self, name: Symbol) -> Typed {
        let variable = self.program.globals.get_mut(&name).expect("it is assigned somewhere");
        variable.was_used = true;
        let (ty, is_constant) = (variable.ty.clone(), variable.is_constant);
        if ty == Type::Never {
            return self.fail(&format!("'{}' is used before it is assigned", self.b.ctx.name(name)));
        }
        let load = |(position, ty): (usize, ir::Type)| {
            let address = self.b.address_of(self.program.global_part(name, position));
            self.b.load_in(GLOBAL_CLASS, ty, address)
        };
        let parts: ir::Values =
            ty.machine(self.program.ctx).into_iter().enumerate().collect::<Vec<_>>().into_iter().map(load).collect();
        if !is_constant {
            self.retain(&parts);
            self.own(&parts);
        }
        Typed { ty, parts }
    }

    fn set_global(&mut self, name: Symbol, value: &Typed) -> Checked<Typed> {
        let variable = self.program.globals.get_mut(&name).expect("it is assigned here");
        let ty = variable.ty.join(&value.ty);
        self.program.stored.push(value.ty.clone());
        self.program.is_stale |= variable.was_used && ty != variable.ty;
        (variable.ty, variable.was_used) = (ty.clone(), true);
        self.program.check_size(&ty, self.b.span)?;
        let parts = self.widened(value, &ty);
        self.retain(&parts);
        for (position, part) in parts.into_iter().enumerate() {
            let address = self.b.address_of(self.program.global_part(name, position));
            if self.b.ty(part) == ir::Type::PTR {
                self.replace_owned(address, part)
            } else {
                _ = self.b.store_in(GLOBAL_CLASS, part, address)
            }
        }
        Ok(Typed::known(Type::Nothing))
    }
}

fn type_of(_: &mut Emitter, name: &str, arguments: &[Typed]) -> Checked<Option<Typed>> {
    let [Typed { ty, .. }] = arguments else { return Ok(None) };
    let found = match ty.instance().as_ref().unwrap_or(ty) {
        _ if name == "typeof" => ty.clone(),
        &(Type::Array(number, _) | Type::Number(number)) => Type::Number(number),
        Type::Range { .. } => Type::INT,
        Type::Pi => Type::Pi,
        Type::Tuple(members) if !members.is_empty() => members.iter().fold(Type::Never, |all, member| all.join(member)),
        _ => return Ok(None),
    };
    Ok(Some(Typed::known(found.singleton())))
}

fn test_type(this: &mut Emitter, name: &str, arguments: &[Typed]) -> Checked<Option<Typed>> {
    let [value, Typed { ty: Type::Singleton(pattern), .. }] = arguments else { return Ok(None) };
    let Some(ty) = (if name == "<:" { value.ty.instance() } else { Some(value.ty.clone()) }) else { return Ok(None) };
    match (pattern.matches(&ty, &mut Bindings::new()), name) {
        (true, "typeassert") => Ok(Some(value.clone())),
        (false, "typeassert") => this.error(format!("this has the type {ty}, not {pattern}")),
        (holds, _) => Ok(Some(this.boolean(holds))),
    }
}

fn identical(this: &mut Emitter, name: &str, arguments: &[Typed]) -> Checked<Option<Typed>> {
    let [left, right] = arguments else { return Ok(None) };
    if [left, right].iter().any(|value| matches!(value.ty, Type::Text(_))) {
        return this.unsupported("comparisons of strings that were put together");
    }
    let is_alike = left.ty == right.ty || left.ty.instance().is_some_and(|ty| Some(ty) == right.ty.instance());
    if !is_alike || left.parts.is_empty() {
        return Ok(Some(this.boolean(is_alike == (name == "==="))));
    }
    let (b, mut all) = (&mut this.b, None);
    for pair in left.parts.iter().zip(&right.parts) {
        let [left, right] = <[&ir::Value; 2]>::from(pair).map(|&part| match b.ctx.float_bits(b.ty(part)) {
            Some(bits) => b.cast(arith::BITCAST, part, b.ctx.int_type(bits)),
            None => part,
        });
        let same = b.cmpi(IntPredicate::Eq, left, right);
        all = Some(all.map_or(same, |all| b.binary(arith::ANDI, all, same)));
    }
    Ok(all.map(|all| Typed::number(Number::Bool, if name == "===" { all } else { b.not(all) })))
}

fn apply_type(this: &mut Emitter, _: &str, arguments: &[Typed]) -> Checked<Option<Typed>> {
    let Some((Typed { ty: Type::Singleton(base), .. }, parameters)) = arguments.split_first() else { return Ok(None) };
    let parameter = |value: &Typed| match &value.ty {
        Type::Singleton(pattern) => Some(Parameter::Type(Pattern::clone(pattern))),
        _ => this.known_integer(value)?.try_into().ok().map(Parameter::Rank),
    };
    let applied =
        parameters.iter().map(parameter).collect::<Option<_>>().and_then(|parameters| base.applied(parameters));
    Ok(applied.map(|pattern| Typed::known(Type::Singleton(pattern.into()))))
}

/// The type that a function gives for arguments of some types. The call is written into a function that is dropped.
fn result_type(this: &mut Emitter, _: &str, arguments: &[Typed]) -> Checked<Option<Typed>> {
    let Some(mut types) = arguments.iter().skip(1).map(|argument| argument.ty.instance()).collect::<Option<Vec<_>>>()
    else {
        return Ok(None);
    };
    types.splice(..0, arguments.first().map(|function| function.ty.clone()));
    let ctx = this.b.ctx;
    let b = Function::new(ctx, ctx.symbol("trial"), ctx.function_type(&[], &[]), this.b.span).define(Linkage::Private);
    let mut trial = Emitter {
        program: this.program,
        b,
        code: this.code,
        site: this.site,
        bindings: Bindings::new(),
        owners: Vec::new(),
    };
    let operands: Vec<Typed> = types.iter().map(|ty| trial.zeroed(ty)).collect();
    match operands.is_empty() {
        true => Ok(None),
        // While a recursive function has no type yet, neither has this.
        false => trial.apply(&operands).map(|result| {
            Some(Typed::known(if result.ty == Type::Never { Type::Never } else { result.ty.singleton() }))
        }),
    }
}
