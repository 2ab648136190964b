//! Where an MLIR program starts: its constructors, then a chosen function, whose results are printed.

use crate::dialects::{bufferization, complex, integers, llvm, memref, tensor, vector, volume};
use crate::lower::vector::print;
use crate::shapes::Shapes;
use terrace_dialects::{Build, Function, Inspect, IntPredicate, Linkage, key};
use terrace_ir::print::type_text;
use terrace_ir::*;
use terrace_passes::{Outcome, Support, link};
use terrace_source::{Diagnostic, Span};

/// A function that could be the entry.
pub struct Signature {
    pub name: String,
    /// Each is `%name: type`, or only the type.
    pub params: Vec<String>,
}

pub fn signatures(ctx: &Context, module: &Module) -> Vec<Signature> {
    let signature = |body: &Body| {
        let param = |&arg: &Value| {
            body.names.get(&arg).map_or(String::new(), |&name| format!("%{}: ", ctx.name(name)))
                + &type_text(ctx, body.ty(arg))
        };
        Some(Signature {
            name: ctx.name(body.name(ctx)?).to_owned(),
            params: body.args(*body.top_blocks().first()?).iter().map(param).collect(),
        })
    };
    module.items.iter().filter(|body| body.is_function()).filter_map(signature).collect()
}

/// Makes `main` call `entry`, or the module's own `main`, with `arguments`. Gives whether the module defines that
/// function. If it takes arguments and has none, that is an error only where it `must_run`.
pub fn prepare_entry(
    ctx: &Context,
    module: &mut Module,
    entry: Option<&str>,
    arguments: &[String],
    must_run: bool,
) -> Result<bool, Diagnostic> {
    let name = entry.unwrap_or("main");
    let is_entry =
        |body: &&Body| body.name(ctx) == Some(ctx.symbol(name)) && body.is_function() && !body.is_declaration();
    let Some(body) = module.items.iter().find(is_entry) else { return Ok(false) };
    let (ty, span) = (body.function_type(ctx), body.span(body.root()));
    let (params, results) = ctx.signature(ty);
    let has_status = results.len() <= 1 && results.iter().all(|&ty| ctx.int_bits(ty).is_some());
    let is_like_c =
        [Type::I32, Type::PTR, Type::PTR].starts_with(params) && has_status && (name == "main" || params.len() > 1);
    if is_like_c && (arguments.is_empty() || params.len() != 1) {
        link::prepare_entry(ctx, module, entry)?;
    } else if params.len() == arguments.len() {
        module.items.push(caller(ctx, ctx.symbol(name), ty, arguments, span)?);
        link::prepare_entry(ctx, module, Some(CALLER))?;
    } else if must_run || !arguments.is_empty() {
        let types = params.iter().map(|&ty| type_text(ctx, ty)).collect::<Vec<String>>().join(", ");
        let message =
            format!("the entry function @{name} takes ({types}), but was given {} arguments", arguments.len());
        return Err(
            Diagnostic::error(span, message).help("an argument is a number, or nested lists such as [[1, 2], [3, 4]]")
        );
    } else {
        return Ok(true);
    }
    run_constructors(ctx, module).map(|()| true)
}

const CALLER: &str = "main.call";

/// Calls `name`, and prints what it gives; if that is nothing, the memrefs that it was given.
fn caller(ctx: &Context, name: Symbol, ty: Type, arguments: &[String], span: Span) -> Result<Body, Diagnostic> {
    let mut b = Function::new(ctx, ctx.symbol(CALLER), ctx.function_type(&[], &[]), span).define(Linkage::Private);
    let mut args = Values::new();
    for (number, (&ty, text)) in (1..).zip(ctx.signature(ty).0.iter().zip(arguments)) {
        let unfit = || {
            Diagnostic::error(
                span,
                format!("argument {number}, '{text}', is not a value of type {}", type_text(ctx, ty)),
            )
        };
        args.push(argument(&mut b, ty, text).ok_or_else(unfit)?);
    }
    let call = b.call(name, ty, &args);
    args.retain(|arg| ctx.is_memref(b.ty(*arg)) && b.results(call).len() == 0);
    for value in b.results(call).chain(args) {
        if ctx.is_unranked(b.ty(value)) {
            return Err(Diagnostic::error(span, "an entry function cannot give a tensor or memref with no rank"));
        }
        print_value(&mut b, value, &[]);
        print(&mut b, None, "newline");
    }
    b.ret(&[]);
    Ok(b.finish())
}

/// Reads a number or nested lists of them, into `numbers`. Gives the shape, innermost extent first.
fn rows<'t>(
    tokens: &mut std::iter::Peekable<impl Iterator<Item = &'t str>>,
    numbers: &mut Vec<&'t str>,
    depth: u32,
) -> Option<Vec<i64>> {
    if tokens.next_if_eq(&"[").is_none() {
        numbers.push(tokens.next()?);
        return Some(Vec::new());
    }
    let mut shapes = Vec::new();
    while tokens.next_if_eq(&"]").is_none() {
        shapes.push(rows(tokens, numbers, depth.checked_sub(1)?)?);
    }
    let (count, inner) = (shapes.len() as i64, shapes.pop().unwrap_or_default());
    shapes.iter().all(|shape| *shape == inner).then(|| [inner, vec![count]].concat())
}

/// A number of a scalar type from its text, in which a float needs no decimal point.
pub(crate) fn number(ctx: &Context, ty: Type, text: &str) -> Option<Attr> {
    if ctx.float_format(ty).is_some() {
        return Some(ctx.float_attr(ty, text.parse().ok()?));
    }
    let (value, bits) = (text.parse::<bool>().map(i128::from).or(text.parse()).ok()?, ctx.int_bits(ty)?);
    (bits == 128 || value >> bits == 0 || value >> (bits - 1) == -1).then(|| ctx.int_attr(ty, value))
}

/// One number stands for every element of a fixed shape, and a complex number is a list of its two parts.
fn argument(b: &mut Builder, ty: Type, text: &str) -> Option<Value> {
    let (ctx, element) = (b.ctx, b.ctx.element(ty));
    let bare = text.split(':').next()?.trim().trim_start_matches("dense<").trim_end_matches('>');
    let spaced = bare.replace(['[', '('], " [ ").replace([']', ')'], " ] ").replace(',', " ");
    let (mut tokens, mut numbers) = (spaced.split_whitespace().peekable(), Vec::new());
    let mut shape = rows(&mut tokens, &mut numbers, 64).filter(|_| tokens.next().is_none())?;
    shape.reverse();
    let numbers: Vec<Attr> =
        numbers.into_iter().map(|text| number(ctx, ctx.part(element), text)).collect::<Option<_>>()?;
    if ctx.part(element) != element && shape.pop() != Some(2) {
        return None;
    }
    if element == ty {
        return match numbers[..] {
            _ if !shape.is_empty() => None,
            [only] => Some(b.constant_of(ty, only)),
            _ => Some(b.value(complex::CONSTANT, &[], ty, &[(key::VALUE, ctx.array_attr(&numbers))])),
        };
    }
    let shape = if shape.is_empty() && volume(ctx.shape(ty)) != DYNAMIC { ctx.shape(ty) } else { &shape };
    if !ctx.is_unranked(ty) && !memref::can_agree(shape, ctx.shape(ty)) || ctx.is_aggregate(ty) {
        return None;
    }
    let (written, mut data) = (if ctx.lanes(ty).is_some() { ty } else { ctx.tensor_type(shape, element) }, Vec::new());
    numbers.into_iter().for_each(|number| ctx.write_number(ctx.attr_kind(number), &mut data));
    let constant = b.constant_of(written, ctx.dense_attr(written, &data));
    if !ctx.is_memref(ty) {
        return Some(b.cast(tensor::CAST, constant, ty));
    }
    let fits = |(strides, offset): (Vec<i64>, i64)| {
        memref::can_agree(&[&strides[..], &[offset]].concat(), &[row_major_strides(shape), vec![0]].concat())
    };
    (ctx.is_unranked(ty) || ctx.strides(ty).is_some_and(fits)).then(|| {
        let buffer = b.cast(bufferization::TO_MEMREF, constant, ctx.memref_type(shape, element));
        b.cast(memref::CAST, buffer, ty)
    })
}

fn print_text(b: &mut Builder, text: &str) -> Values {
    b.op(vector::PRINT, &[], &[], &[(key::STRING_LITERAL, b.ctx.str_attr(text))]);
    Values::new()
}

/// Prints the part of `value` at `indices` as nested lists, a row to a line.
fn print_value(b: &mut Builder, value: Value, indices: &[Value]) {
    let (ctx, ty) = (b.ctx, b.ty(value));
    if ctx.part(ty) != ty {
        for (opening, opcode) in [("(", complex::RE), (", ", complex::IM)] {
            print_text(b, opening);
            let part = b.value(opcode, &[value], ctx.part(ty), &[]);
            print_value(b, part, &[]);
        }
        print_text(b, ")");
    } else if !ctx.is_tensor(ty) && !ctx.is_memref(ty) {
        print(b, Some(value), "no_punctuation");
    } else if indices.len() == ctx.shape(ty).len() {
        let element = b.element_at(value, indices);
        print_value(b, element, &[]);
    } else {
        let (extent, depth) = (b.extent(value, indices.len()), indices.len() + 1);
        let (ranges, separator) =
            (b.ranges(&[extent]), if depth == ctx.shape(ty).len() { ", ".into() } else { format!(",\n{:depth$}", "") });
        print_text(b, "[");
        b.nest(&ranges, &[], &mut |b, index, _| {
            let is_later = b.cmpi_imm(IntPredicate::Ne, index[0], 0);
            let nothing = b.choose(is_later, &[], &mut |b| print_text(b, &separator), &mut |_| Values::new());
            print_value(b, value, &[indices, index].concat());
            nothing
        });
        print_text(b, "]");
    }
}

/// Has `main` start by calling the constructors, and by asking for the destructors to be called at exit.
fn run_constructors(ctx: &Context, module: &mut Module) -> Outcome {
    let mut listed = Vec::new();
    for body in module
        .items
        .extract_if(.., |body| matches!(body.opcode(body.root()), llvm::CTORS | llvm::DTORS))
        .collect::<Vec<Body>>()
    {
        let (attr, is_destructor) =
            (|name| body.attr(body.root(), ctx.symbol(name)), body.opcode(body.root()) == llvm::DTORS);
        let functions = attr("ctors").or(attr("dtors")).and_then(|list| ctx.as_array(list)).unwrap_or_default();
        for (&function, priority) in functions.iter().zip(integers(ctx, attr("priorities"))) {
            let is_named = |item: &&Body| item.is_function() && item.name(ctx) == ctx.as_symbol(function);
            let found =
                module.items.iter().find(is_named).filter(|item| ctx.signature(item.function_type(ctx)).0.is_empty());
            let found = found.and_then(|item| Some((item.name(ctx)?, item.function_type(ctx))));
            let unfit = || Diagnostic::error(body.span(body.root()), "this must list functions that take no arguments");
            listed.push((is_destructor, priority, found.ok_or_else(unfit)?));
        }
    }
    listed.sort_by_key(|entry| (entry.0, entry.1));
    Support::edit(ctx, module, |b, support| {
        if b.name(ctx) == Some(ctx.symbol("main")) {
            b.at_start(b.top_blocks()[0]);
            for &(is_destructor, _, (name, ty)) in &listed {
                if is_destructor {
                    let address = b.function_address(name, ty);
                    support.call(b, "atexit", &[address], &[Type::I32], &[]);
                } else {
                    b.call(name, ty, &[]);
                }
            }
        }
        Ok(())
    })
}
