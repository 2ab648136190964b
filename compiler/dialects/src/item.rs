//! Makes the top-level ops of the `mlir` stage: functions and globals.

use crate::{Build, func, key, llvm};
use terrace_ir::*;
use terrace_source::{Diagnostic, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    Public,
    /// Seen only in its own module.
    Private,
    /// Public, unless another module has a definition that is not weak. Of weak globals, the largest is kept.
    Weak,
}

impl Linkage {
    /// The value of an `llvm` op's `linkage`.
    pub fn attr(self) -> Attr {
        Attr::small(match self {
            Linkage::Public => 0,
            Linkage::Private => 1,
            Linkage::Weak => 3,
        })
    }
}

/// A function to be: `Function::new(ctx, name, ty, span).flag(key::NO_RETURN).declare()`.
pub struct Function<'c> {
    builder: Builder<'c>,
    ty: Type,
    param_attrs: Vec<Vec<(Symbol, Attr)>>,
}

impl<'c> Function<'c> {
    /// A `func.func`, or an `llvm.func` if `ty` is an `!llvm.func` type, as a variadic function's must be.
    pub fn new(ctx: &'c Context, name: Symbol, ty: Type, span: Span) -> Self {
        let opcode = if matches!(ctx.kind(ty), TypeKind::Function { .. }) { func::FUNC } else { llvm::FUNC };
        let attrs = [(key::SYM_NAME, ctx.name_attr(name)), (key::FUNCTION_TYPE, ctx.type_attr(ty))];
        Function { builder: Builder::new(ctx, opcode, span, &attrs), ty, param_attrs: Vec::new() }
    }

    pub fn attr(mut self, key: Symbol, value: Attr) -> Self {
        let root = self.builder.root();
        self.builder.set_attr(root, key, value);
        self
    }

    pub fn flag(self, key: Symbol) -> Self {
        self.attr(key, Attr::UNIT)
    }

    pub fn param_attr(mut self, index: usize, key: Symbol, value: Attr) -> Self {
        self.param_attrs.resize(self.builder.ctx.signature(self.ty).0.len(), Vec::new());
        self.param_attrs[index].push((key, value));
        self
    }

    pub fn declare(self) -> Body {
        // Upstream wants a `func.func` with no body to be private.
        let linkage = if self.is_llvm() { Linkage::Public } else { Linkage::Private };
        self.with_linkage(linkage).finish()
    }

    /// A builder at the end of the entry block, whose arguments are the parameters.
    pub fn define(self, linkage: Linkage) -> Builder<'c> {
        let params = self.builder.ctx.signature(self.ty).0;
        let mut builder = self.with_linkage(linkage);
        let region = builder.regions(builder.root())[0];
        builder.enter(region, params);
        builder
    }

    fn is_llvm(&self) -> bool {
        self.builder.opcode(self.builder.root()) == llvm::FUNC
    }

    fn with_linkage(mut self, linkage: Linkage) -> Builder<'c> {
        let ctx = self.builder.ctx;
        if !self.param_attrs.is_empty() {
            let dicts: Vec<Attr> = self.param_attrs.iter().map(|attrs| ctx.dict_attr(attrs)).collect();
            self = self.attr(key::ARG_ATTRS, ctx.array_attr(&dicts));
        }
        match linkage {
            _ if self.is_llvm() => self.attr(key::LINKAGE, linkage.attr()),
            Linkage::Public => self,
            Linkage::Private => self.attr(key::SYM_VISIBILITY, ctx.str_attr("private")),
            Linkage::Weak => self.flag(key::WEAK),
        }
        .builder
    }
}

/// A pointer inside static data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u64,
    pub target: Symbol,
    /// The target's type, if it is a `func.func`.
    pub function: Option<Type>,
    pub addend: i64,
}

/// Counts the static data that a file must hold: in the end, the whole of each object that is not all zeros. Whoever
/// is about to make such bytes asks first.
#[derive(Default)]
pub struct InitialData(u64);

impl InitialData {
    const MAX_BYTES: u64 = 256 << 20;

    pub fn add(&mut self, bytes: u64, span: Span) -> Result<(), Diagnostic> {
        if bytes > Self::MAX_BYTES - self.0 {
            let message = format!("with this, the program has more than {} MiB of initial data", Self::MAX_BYTES >> 20);
            return Err(Diagnostic::error(span, message).help("give it its values when the program runs"));
        }
        self.0 += bytes;
        Ok(())
    }
}

/// Static data as it lies in memory.
#[derive(Clone, Debug)]
pub struct Global {
    pub name: Symbol,
    pub linkage: Linkage,
    pub constant: bool,
    pub size: u64,
    pub align: u64,
    /// The first bytes. The rest, up to `size`, are zero and cost nothing.
    pub bytes: Vec<u8>,
    /// In the order of their offsets, and not overlapping. The bytes under them are ignored.
    pub relocations: Vec<Relocation>,
}

impl Global {
    /// Private, read-only bytes.
    pub fn constant(name: Symbol, bytes: Vec<u8>, align: u64) -> Global {
        Global {
            name,
            linkage: Linkage::Private,
            constant: true,
            size: bytes.len() as u64,
            align,
            bytes,
            relocations: Vec::new(),
        }
    }

    /// The declaration of data that another module defines.
    pub fn declare(ctx: &Context, name: Symbol, span: Span) -> Body {
        let ty = ctx.type_attr(ctx.array_type(0, Type::I8));
        Builder::new(
            ctx,
            llvm::GLOBAL,
            span,
            &[(key::SYM_NAME, ctx.name_attr(name)), (key::LINKAGE, Linkage::Public.attr()), (key::GLOBAL_TYPE, ty)],
        )
        .finish()
    }

    /// The `llvm.mlir.global`. Where the data is one number or an array of them, `element` is their type, so that they
    /// print as numbers; else it is `i8`.
    pub fn define(&self, ctx: &Context, element: Type, span: Span) -> Body {
        let mut attrs = vec![
            (key::SYM_NAME, ctx.name_attr(self.name)),
            (key::LINKAGE, self.linkage.attr()),
            (key::ALIGNMENT, ctx.int_attr(Type::I64, self.align)),
        ];
        attrs.extend(self.constant.then_some((key::CONSTANT, Attr::UNIT)));
        let mut builder = Builder::new(ctx, llvm::GLOBAL, span, &attrs);
        let root = builder.root();
        let is_plain = self.relocations.is_empty() && self.size > 0 && self.size <= self.bytes.len() as u64 * 2 + 16;
        let ty = if is_plain {
            let (ty, value) = self.plain_value(ctx, element);
            builder.set_attr(root, key::VALUE, value);
            ty
        } else {
            builder.enter(builder.regions(root)[0], &[]);
            let value = self.build_pieces(&mut builder);
            builder.op(llvm::RETURN, &[value], &[], &[]);
            builder.ty(value)
        };
        builder.set_attr(root, key::GLOBAL_TYPE, ctx.type_attr(ty));
        builder.finish()
    }

    /// The bytes of a range, up to the last that is not zero, and the number of zeros after them.
    pub fn bytes_between(&self, start: u64, end: u64) -> (&[u8], u64) {
        let [first, last] = [start, end].map(|offset| offset.min(self.bytes.len() as u64) as usize);
        let length = self.bytes[first..last].iter().rposition(|&byte| byte != 0).map_or(0, |index| index + 1);
        (&self.bytes[first..][..length], end - start - length as u64)
    }

    fn plain_value(&self, ctx: &Context, element: Type) -> (Type, Attr) {
        let mut bytes = self.bytes.clone();
        bytes.resize(self.size as usize, 0);
        let is_number = matches!(element, Type::I16 | Type::I32 | Type::I64 | Type::F32 | Type::F64);
        if !is_number || !self.size.is_multiple_of(ctx.size_of(element)) || self.align < ctx.align_of(element) {
            return (ctx.array_type(self.size, Type::I8), ctx.bytes_attr(&bytes));
        }
        let count = self.size / ctx.size_of(element);
        let dense = ctx.dense_attr(ctx.ty(TypeKind::Tensor { shape: Box::new([count as i64]), element }), &bytes);
        match ctx.dense_elements(dense).next() {
            Some(only) if count == 1 => (element, ctx.attr(only)),
            _ => (ctx.array_type(count, element), dense),
        }
    }

    /// A packed struct of runs of bytes, runs of zeros and pointers.
    fn build_pieces(&self, builder: &mut Builder) -> Value {
        let ctx = builder.ctx;
        let mut pieces: Vec<(Type, Option<Value>)> = Vec::new();
        let mut start = 0;
        for relocation in self.relocations.iter().map(Some).chain([None]) {
            let end = relocation.map_or(self.size, |relocation| relocation.offset);
            let (given, zeros) = self.bytes_between(start, end);
            if !given.is_empty() {
                let ty = ctx.array_type(given.len() as u64, Type::I8);
                pieces.push((ty, Some(builder.value(llvm::CONSTANT, &[], ty, &[(key::VALUE, ctx.bytes_attr(given))]))));
            }
            if zeros > 0 {
                pieces.push((ctx.array_type(zeros, Type::I8), None));
            }
            if let Some(&Relocation { target, function, addend, .. }) = relocation {
                let base = match function {
                    Some(ty) => builder.function_address(target, ty),
                    None => builder.address_of(target),
                };
                pieces.push((Type::PTR, Some(builder.offset(base, addend))));
                start = end + ctx.target.pointer_bytes();
            }
        }
        match *pieces {
            [] => builder.zero(ctx.array_type(0, Type::I8)),
            [(ty, value)] => value.unwrap_or_else(|| builder.zero(ty)),
            _ => {
                let ty =
                    ctx.ty(TypeKind::Struct { fields: pieces.iter().map(|piece| piece.0).collect(), packed: true });
                let given = pieces.iter().enumerate().filter_map(|(index, piece)| Some((index, piece.1?)));
                given.fold(builder.zero(ty), |whole, (index, value)| builder.insert_value(whole, value, index))
            }
        }
    }
}
