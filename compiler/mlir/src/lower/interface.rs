//! How memrefs cross into and out of a module: as upstream passes them, which C can follow.
//!
//! Inside a module a memref carries only what its type leaves open. So a function that is public, or only declared,
//! and that takes or gives one, is split into a private half that the module calls and a half with the C form.

use super::unranked::{field_types, fields_of, layout_of, load_fields, store_fields, unranked_type};
use crate::shapes::Shapes;
use rustc_hash::FxHashMap;
use terrace_dialects::{Build, Function, Inspect, Linkage, func, key};
use terrace_ir::*;
use terrace_passes::link::rename;
use terrace_passes::lower::to_llvm::library_name;
use terrace_passes::{Env, Outcome};

/// The two forms that a function has in C.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// `NAME`: a memref argument is the fields of its descriptor, and a memref result is that struct.
    Unpacked,
    /// `_mlir_ciface_NAME`: a memref argument is the address of its descriptor, and a result that is no scalar is
    /// written through a first parameter.
    Pointers,
}

pub fn imports(env: &Env, module: &mut Module) -> Outcome {
    split_functions(env.ctx, module, true);
    Ok(())
}

/// Lowering `math.exp` calls the C library's `exp`, and so on. A private function of such a name must not be taken
/// for that, so it gives the name up; so does a public one, in a module that has the program's `main`.
pub fn vacate_library_names(env: &Env, module: &mut Module) -> Outcome {
    let ctx = env.ctx;
    let defined = || module.items.iter().filter(|body| body.is_function() && !body.is_declaration());
    let is_program = defined().any(|body| body.name(ctx) == Some(ctx.symbol("main")));
    let names =
        defined().filter(|body| is_program || body.linkage(ctx) == Linkage::Private).filter_map(|body| body.name(ctx));
    let library = Vec::from_iter(ctx.opcodes().filter_map(|opcode| Some((library_name(opcode)?, opcode))));
    let is_called = |name: &Symbol| {
        let is_used = |opcode: Opcode| module.items.iter().any(|body| body.any_opcode(|used| used == opcode));
        library
            .iter()
            .any(|&(stem, opcode)| matches!(ctx.name(*name).strip_prefix(stem), Some("" | "f")) && is_used(opcode))
    };
    let renamed: FxHashMap<Symbol, Symbol> =
        names.filter(is_called).map(|name| (name, ctx.symbol(&format!("{}.own", ctx.name(name))))).collect();
    if !renamed.is_empty() {
        rename(ctx, module, &renamed);
    }
    Ok(())
}

pub fn exports(env: &Env, module: &mut Module) -> Outcome {
    split_functions(env.ctx, module, false);
    Ok(())
}

fn split_functions(ctx: &Context, module: &mut Module, declarations: bool) {
    let (mut renamed, mut added, mut replaced) = (FxHashMap::default(), Vec::new(), Vec::new());
    for body in module
        .items
        .iter_mut()
        .filter(|body| body.opcode(body.root()) == func::FUNC && body.is_declaration() == declarations)
    {
        let (name, ty, root) = (body.name(ctx).expect("a function has a name"), body.function_type(ctx), body.root());
        let (params, results) = ctx.signature(ty);
        if params.iter().chain(results).any(|&ty| ctx.is_tensor(ty) || ctx.is_memref(ty) && ctx.strides(ty).is_none()) {
            continue;
        }
        let wants_pointers = body.remove_attr(root, key::EMIT_C_INTERFACE).is_some();
        let has_memref =
            params.iter().chain(results).any(|&ty| ctx.is_memref(ty)) && body.linkage(ctx) == Linkage::Public;
        let (inner, span) =
            (if has_memref { ctx.symbol(&format!("{}.inner", ctx.name(name))) } else { name }, body.span(root));
        let outer = |form: Form| Border {
            ctx,
            ty,
            form,
            name: if form == Form::Unpacked { name } else { ctx.symbol(&format!("_mlir_ciface_{}", ctx.name(name))) },
        };
        if declarations && (wants_pointers || has_memref) {
            let (border, inner) = (
                outer(if wants_pointers { Form::Pointers } else { Form::Unpacked }),
                if wants_pointers { name } else { inner },
            );
            renamed.insert(name, inner);
            replaced.push(inner);
            added.extend([
                border.import(Function::new(ctx, inner, ty, span).define(Linkage::Private)),
                border.function(span).declare(),
            ]);
        } else if !declarations {
            added.extend(wants_pointers.then(|| outer(Form::Pointers).export(inner, span)));
            if has_memref {
                body.set_attr(root, key::SYM_VISIBILITY, ctx.str_attr("private"));
                renamed.insert(name, inner);
                added.push(outer(Form::Unpacked).export(inner, span));
            }
        }
    }
    if !renamed.is_empty() {
        rename(ctx, module, &renamed);
    }
    module.items.retain(|body| body.name(ctx).is_none_or(|name| !replaced.contains(&name)));
    module.items.append(&mut added);
}

/// The C form of a function of type `ty`.
struct Border<'c> {
    ctx: &'c Context,
    name: Symbol,
    ty: Type,
    form: Form,
}

impl<'c> Border<'c> {
    /// The values that stand for one of type `ty`, in arguments or in memory.
    fn fields(&self, ty: Type) -> Vec<Type> {
        if self.ctx.is_memref(ty) { field_types(self.ctx.shape(ty).len()) } else { vec![ty] }
    }

    fn stored(&self, types: &[Type]) -> Type {
        let fields =
            types.iter().flat_map(|&ty| self.fields(ty)).map(|ty| if ty == Type::INDEX { Type::I64 } else { ty });
        self.ctx.struct_type(&Vec::from_iter(fields))
    }

    fn is_by_address(&self, param: Type) -> bool {
        self.form == Form::Pointers && (self.ctx.is_memref(param) || param == unranked_type(self.ctx))
    }

    fn returns_in_memory(&self) -> bool {
        let results = self.ctx.signature(self.ty).1;
        let is_struct = results.len() > 1 || results.iter().any(|&ty| self.ctx.is_aggregate(ty));
        results.iter().any(|&ty| self.ctx.is_memref(ty)) || self.form == Form::Pointers && is_struct
    }

    fn c_type(&self) -> Type {
        let (params, results) = self.ctx.signature(self.ty);
        let passed =
            params.iter().flat_map(|&ty| if self.is_by_address(ty) { vec![Type::PTR] } else { self.fields(ty) });
        let params = Vec::from_iter(self.returns_in_memory().then_some(Type::PTR).into_iter().chain(passed));
        self.ctx.function_type(&params, if self.returns_in_memory() { &[] } else { results })
    }

    fn function(&self, span: terrace_source::Span) -> Function<'c> {
        let (function, results) =
            (Function::new(self.ctx, self.name, self.c_type(), span), self.ctx.signature(self.ty).1);
        match self.form == Form::Unpacked && self.returns_in_memory() {
            true => function.param_attr(0, key::SRET, self.ctx.type_attr(self.stored(results))),
            false => function,
        }
    }

    /// Values of `types`, out of their fields.
    fn assemble(&self, b: &mut Builder, types: &[Type], fields: &mut impl Iterator<Item = Value>) -> Values {
        let value = |&ty: &Type| {
            let own = Values::from_iter(fields.take(self.fields(ty).len()));
            let layout = self.ctx.is_memref(ty).then(|| layout_of(b, &own, self.ctx.element(ty)));
            layout.map_or(own[0], |layout| b.view(ty, &layout))
        };
        types.iter().map(value).collect()
    }

    fn read(&self, b: &mut Builder, types: &[Type], address: Value) -> Values {
        let fields = load_fields(b, address, &Vec::from_iter(types.iter().flat_map(|&ty| self.fields(ty))));
        self.assemble(b, types, &mut fields.into_iter())
    }

    /// A public function of this form, which calls `inner`.
    fn export(&self, inner: Symbol, span: terrace_source::Span) -> Body {
        let mut b = self.function(span).define(Linkage::Public);
        let mut given = Values::from(b.args(b.block())).into_iter();
        let (destination, mut args) = (self.returns_in_memory().then(|| given.next()).flatten(), Values::new());
        for &ty in self.ctx.signature(self.ty).0 {
            args.extend(match self.is_by_address(ty) {
                true => self.read(&mut b, &[ty], given.next().expect("the parameter is there")),
                false => self.assemble(&mut b, &[ty], &mut given),
            });
        }
        let call = b.call(inner, self.ty, &args);
        let mut results = Values::from_iter(b.results(call));
        if let Some(destination) = destination {
            write(&mut b, &std::mem::take(&mut results), destination);
        }
        b.ret(&results);
        b.finish()
    }

    /// Fills `b`, a function of type `ty`, with a call of this form.
    fn import(&self, mut b: Builder) -> Body {
        let results = self.ctx.signature(self.ty).1;
        let destination = self.returns_in_memory().then(|| b.alloca(self.stored(results), 8));
        let mut args = Values::from_iter(destination);
        for param in Values::from(b.args(b.block())) {
            let ty = b.ty(param);
            if self.is_by_address(ty) {
                args.push(b.alloca(self.stored(&[ty]), 8));
                write(&mut b, &[param], args[args.len() - 1]);
            } else {
                args.extend(spread(&mut b, &[param]));
            }
        }
        let call = b.call(self.name, self.c_type(), &args);
        let values = match destination {
            Some(destination) => self.read(&mut b, results, destination),
            None => b.results(call).collect(),
        };
        b.ret(&values);
        b.finish()
    }
}

fn spread(b: &mut Builder, values: &[Value]) -> Values {
    let fields =
        |&value: &Value| if b.ctx.is_memref(b.ty(value)) { fields_of(b, value) } else { Values::from([value]) };
    values.iter().flat_map(fields).collect()
}

fn write(b: &mut Builder, values: &[Value], address: Value) {
    let fields = spread(b, values);
    store_fields(b, address, &fields);
}
