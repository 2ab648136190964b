//! Joins the modules of several files into one, and gives a program its entry point.
//!
//! Old C and Fortran call functions with other types than they were defined with, and Wasm traps on such a call. So
//! once a definition is known, every direct call is fitted to it.

use crate::Outcome;
use rustc_hash::{FxHashMap, FxHashSet};
use terrace_dialects::{Build, Function, Inspect, Linkage, arith, builtin, func, key, llvm};
use terrace_ir::*;
use terrace_source::{Diagnostic, Span};

pub fn merge(ctx: &Context, mut modules: Vec<Module>) -> Result<Module, Diagnostic> {
    if modules.len() == 1 {
        return Ok(modules.remove(0));
    }
    let is_private = |body: &&Body| body.linkage(ctx) == Linkage::Private;
    let all = modules.iter().flat_map(|module| &module.items);
    let mut taken: FxHashSet<Symbol> = all.filter(|body| !is_private(body)).filter_map(|body| body.name(ctx)).collect();
    let mut merged = Module::default();
    let mut places: FxHashMap<Symbol, usize> = FxHashMap::default();
    for (number, mut module) in modules.into_iter().enumerate() {
        let mut renamed = FxHashMap::default();
        for name in module.items.iter().filter(is_private).filter_map(|body| body.name(ctx)) {
            let mut fresh = name;
            while !taken.insert(fresh) {
                fresh = ctx.symbol(&format!("{}.{number}", ctx.name(fresh)));
            }
            renamed.insert(name, fresh);
        }
        rename(ctx, &mut module, &renamed);
        for body in module.items {
            let place =
                body.name(ctx).map_or(merged.items.len(), |name| *places.entry(name).or_insert(merged.items.len()));
            match merged.items.get_mut(place) {
                None => merged.items.push(body),
                Some(earlier) if outranks(ctx, &body, earlier)? => *earlier = body,
                Some(_) => {}
            }
        }
    }
    refit_references(ctx, &mut merged, |_| true)?;
    Ok(merged)
}

/// Whether `later` replaces the `earlier` op of the same name.
fn outranks(ctx: &Context, later: &Body, earlier: &Body) -> Result<bool, Diagnostic> {
    let strength = |body: &Body| match body.linkage(ctx) {
        _ if body.is_declaration() => (0, 0),
        Linkage::Weak => {
            (1, body.attr(body.root(), key::GLOBAL_TYPE).and_then(|ty| ctx.as_type(ty)).map_or(0, |ty| ctx.size_of(ty)))
        }
        _ => (2, 0),
    };
    if strength(later).0 == 2 && strength(earlier).0 == 2 {
        let message = format!("'{}' is defined twice", later.name(ctx).map_or("", |name| ctx.name(name)));
        return Err(
            Diagnostic::error(later.span(later.root()), message).note(earlier.span(earlier.root()), "first here")
        );
    }
    Ok(strength(later) > strength(earlier))
}

/// Gives symbols new names, where they are defined and where they are used.
pub fn rename(ctx: &Context, module: &mut Module, names: &FxHashMap<Symbol, Symbol>) {
    for body in &mut module.items {
        body.map_attrs(|key, attr| match *ctx.attr_kind(attr) {
            AttrKind::SymbolRef(name) => names.get(&name).map_or(attr, |&new| ctx.symbol_attr(new)),
            AttrKind::Str(name) if key == key::SYM_NAME => names.get(&name).map_or(attr, |&new| ctx.name_attr(new)),
            _ => attr,
        });
    }
}

/// Makes calls and addresses of the `chosen` symbols agree with what those symbols now are.
fn refit_references(ctx: &Context, module: &mut Module, chosen: impl Fn(Symbol) -> bool) -> Outcome {
    let entry = |body: &Body| {
        Some((body.name(ctx).filter(|&name| chosen(name))?, body.is_function().then(|| body.function_type(ctx))))
    };
    let types: FxHashMap<Symbol, Option<Type>> = module.items.iter().filter_map(entry).collect();
    let references: FxHashSet<Attr> = types.keys().map(|&name| ctx.symbol_attr(name)).collect();
    module.items.iter_mut().filter(|body| body.any_attr(|_, attr| references.contains(&attr))).try_for_each(|body| {
        Builder::edit(ctx, body, |b| {
            for op in b.all_ops() {
                let key = match b.opcode(op) {
                    func::CALL | llvm::CALL => key::CALLEE,
                    func::CONSTANT => key::VALUE,
                    llvm::ADDRESSOF => key::GLOBAL_NAME,
                    _ => continue,
                };
                if let Some((&name, &ty)) = b.symbol_attr(ctx, op, key).and_then(|name| types.get_key_value(&name)) {
                    refit(b, op, name, ty)?;
                }
            }
            Ok(())
        })
    })
}

fn refit(b: &mut Builder, op: Op, name: Symbol, function: Option<Type>) -> Outcome {
    let (ctx, opcode) = (b.ctx, b.opcode(op));
    let is_func = function.is_some_and(|ty| matches!(ctx.kind(ty), TypeKind::Function { .. }));
    b.before(op);
    let values = match (opcode, function) {
        (llvm::ADDRESSOF, _) if !is_func => return Ok(()),
        (_, None) => {
            return Err(Diagnostic::error(
                b.span,
                format!("'{}' is used as a function here, but is defined as data", ctx.name(name)),
            ));
        }
        (func::CONSTANT, Some(ty)) if b.ty(b.result(op)) == ty => return Ok(()),
        (llvm::ADDRESSOF | func::CONSTANT, Some(ty)) => {
            let (address, wanted) = (b.function_address(name, ty), b.ty(b.result(op)));
            Values::from([b.cast(builtin::CAST, address, wanted)])
        }
        (_, Some(ty)) => {
            b.resolve_operands(op);
            let (args, results) = (Values::from(b.operands(op)), b.types(b.results(op)));
            if opcode == func::CALL && is_func && ctx.signature(ty) == (&b.types(&args), &results) {
                return Ok(());
            }
            call_adapted(b, name, ty, &args, &results).1
        }
    };
    b.replace(op, &values);
    Ok(())
}

/// Calls `name`, which has the type `ty`, as if it took `args` and gave `results`.
pub(crate) fn call_adapted(b: &mut Builder, name: Symbol, ty: Type, args: &[Value], results: &[Type]) -> (Op, Values) {
    let params = b.ctx.signature(ty).0;
    let mut passed: Values =
        params.iter().enumerate().map(|(index, &param)| coerce(b, args.get(index).copied(), param)).collect();
    if b.ctx.is_variadic(ty) {
        passed.extend(args.iter().skip(params.len()).copied());
    }
    let call = b.call(name, ty, &passed);
    let mut given = b.results(call);
    (call, results.iter().map(|&result| coerce(b, given.next(), result)).collect())
}

/// `value` as a `to`, as passing it in a register would leave it; zero if it is missing or of another kind.
fn coerce(b: &mut Builder, value: Option<Value>, to: Type) -> Value {
    let Some(value) = value else { return b.zero(to) };
    let (ctx, from) = (b.ctx, b.ty(value));
    let is_word = |ty: Type| ty == Type::PTR || ctx.int_bits(ty).is_some();
    if from == to {
        value
    } else if is_word(from) && is_word(to) {
        let integer = if from == Type::PTR { b.cast(llvm::PTRTOINT, value, ctx.intptr()) } else { value };
        let resized = b.resize(
            if from == Type::I1 { arith::EXTUI } else { arith::EXTSI },
            integer,
            if to == Type::PTR { ctx.intptr() } else { to },
        );
        b.cast(llvm::INTTOPTR, resized, to)
    } else if ctx.float_bits(from).is_some() && ctx.float_bits(to).is_some() {
        b.resize(arith::EXTF, value, to)
    } else {
        b.zero(to)
    }
}

/// Makes `main` the public `(i32, ptr) -> i32` that the runtime calls. With an `entry`, `main` is made to call that
/// function. A module with neither is left as it is.
pub fn prepare_entry(ctx: &Context, module: &mut Module, entry: Option<&str>) -> Outcome {
    let main = ctx.symbol("main");
    let find = |module: &Module, name: Symbol| {
        module
            .items
            .iter()
            .position(|body| body.name(ctx) == Some(name) && body.is_function() && !body.is_declaration())
    };
    if let Some(name) = entry.filter(|&name| name != "main") {
        let missing = || Diagnostic::error(Span::NONE, format!("the entry function @{name} is not defined"));
        let body = &module.items[find(module, ctx.symbol(name)).ok_or_else(missing)?];
        let (ty, span) = (body.function_type(ctx), body.span(body.root()));
        let (params, results) = ctx.signature(ty);
        let mut b = Function::new(ctx, main, ctx.function_type(params, results), span).define(Linkage::Public);
        let args = Values::from(b.args(b.block()));
        let call = b.call(ctx.symbol(name), ty, &args);
        let results: Values = b.results(call).collect();
        b.ret(&results);
        rename(ctx, module, &FxHashMap::from_iter([(main, ctx.symbol("main.unused"))]));
        module.items.push(b.finish());
    }
    let Some(index) = find(module, main) else { return Ok(()) };
    let changed = Builder::edit(ctx, &mut module.items[index], widen_main)?;
    if changed { refit_references(ctx, module, |name| name == main) } else { Ok(()) }
}

fn widen_main(b: &mut Builder) -> Result<bool, Diagnostic> {
    const PARAMS: [Type; 3] = [Type::I32, Type::PTR, Type::PTR];
    let (ctx, root, entry) = (b.ctx, b.root(), b.top_blocks()[0]);
    let (params, results) = ctx.signature(b.function_type(ctx));
    b.remove_attr(root, key::SYM_VISIBILITY);
    b.remove_attr(root, key::LINKAGE);
    if (params, results) == (&PARAMS[..2], &[Type::I32]) {
        return Ok(false);
    }
    if !PARAMS.starts_with(params) || results.len() > 1 || results.iter().any(|&ty| ctx.int_bits(ty).is_none()) {
        let message = "the entry function must take no arguments, or argc and argv, and return nothing or an integer";
        return Err(Diagnostic::error(b.span(root), message));
    }
    PARAMS[..2].iter().skip(params.len()).for_each(|&ty| _ = b.add_arg(entry, ty));
    if let [count, vector, environment] = *b.args(entry) {
        // The null pointer that ends argv is an empty environment.
        b.at_start(entry);
        let empty = b.index(vector, Type::PTR, count);
        b.set_args(entry, &[count, vector]);
        b.replace_uses(environment, empty);
    }
    for block in b.top_blocks().to_vec() {
        let Some(last) = b.last_op(block).filter(|&last| matches!(b.opcode(last), func::RETURN | llvm::RETURN)) else {
            continue;
        };
        b.before(last);
        let given = b.operands(last).first().copied();
        let status = coerce(b, given, Type::I32);
        b.set_operands(last, &[status]);
    }
    let ty = match b.opcode(root) {
        func::FUNC => ctx.function_type(&PARAMS[..2], &[Type::I32]),
        _ => ctx.llvm_function_type(&PARAMS[..2], &[Type::I32], false),
    };
    b.set_attr(root, key::FUNCTION_TYPE, ctx.type_attr(ty));
    b.remove_attr(root, key::ARG_ATTRS);
    b.remove_attr(root, key::RES_ATTRS);
    Ok(true)
}
