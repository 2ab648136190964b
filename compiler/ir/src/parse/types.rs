//! The text of types.

use super::{Parsed, Parser, TokenKind, error};
use crate::{AffineMap, Attr, AttrKind, DYNAMIC, Type, TypeKind};

/// Vectors are values, so a larger one would only exhaust the compiler.
const MAX_LANES: i64 = 1 << 16;

const OTHER_FLOATS: [(&str, u32); 8] = [
    ("f80", 80),
    ("tf32", 19),
    ("f8E5M2", 8),
    ("f8E4M3", 8),
    ("f8E4M3FN", 8),
    ("f8E5M2FNUZ", 8),
    ("f8E4M3FNUZ", 8),
    ("f8E4M3B11FNUZ", 8),
];

fn scalar(word: &str) -> Option<TypeKind> {
    let width = |prefix: &str| word.strip_prefix(prefix)?.parse::<u32>().ok().filter(|bits| (1..=128).contains(bits));
    match word {
        "index" => Some(TypeKind::Index),
        "none" => Some(TypeKind::None),
        "bf16" => Some(TypeKind::BFloat16),
        "f16" | "f32" | "f64" | "f128" => width("f").map(TypeKind::Float),
        _ => width("i")
            .map(TypeKind::Int)
            .or(width("si").map(TypeKind::SignedInt))
            .or(width("ui").map(TypeKind::UnsignedInt))
            .or_else(|| {
                word.strip_prefix('i')?.parse().ok().filter(|bits| (129..1 << 24).contains(bits)).map(TypeKind::WideInt)
            })
            .or_else(|| {
                OTHER_FLOATS.iter().find(|other| other.0 == word).map(|&(name, bits)| TypeKind::OtherFloat(name, bits))
            }),
    }
}

impl Parser<'_> {
    pub fn at_type(&self) -> bool {
        let word = self.token.text;
        self.at_kind(TokenKind::Bang)
            || scalar(word).is_some()
            || matches!(word, "(" | "tuple" | "complex" | "vector" | "tensor" | "memref")
    }

    pub fn ty(&mut self) -> Parsed<Type> {
        if let Some(common) = self.eat_any(&["i32", "i64", "index", "f32", "f64", "i1"]) {
            return Ok([Type::I32, Type::I64, Type::INDEX, Type::F32, Type::F64, Type::I1][usize::from(common)]);
        }
        if !self.at_type() {
            return self.expected("a type");
        }
        if self.at("(") {
            let (inputs, results) = self.function_type()?;
            return Ok(self.ctx.function_type(&inputs, &results));
        }
        let span = self.span();
        let kind = match self.bump().text {
            "complex" => TypeKind::Complex(self.within("<>", Self::ty)?),
            "tuple" => TypeKind::Tuple(self.list("<>", Self::ty)?.into()),
            "vector" | "!llvm.vec" => return self.within("<>", Self::vector),
            "tensor" => return self.within("<>", Self::tensor),
            "memref" => return self.within("<>", Self::memref),
            word if let Some(&aliased) = self.aliases.types.get(word) => {
                return self.use_alias(word, span).map(|()| aliased);
            }
            word => match word.strip_prefix('!') {
                Some(name) if let Some(name) = name.strip_prefix("llvm.") => return self.llvm_type(name),
                Some(name) if name.contains('.') || self.at("<") => self.dialect_kind(name)?,
                Some(_) => return error(span, format!("the type alias {word} is not defined")),
                None => scalar(word).expect("at_type saw a type"),
            },
        };
        Ok(self.ctx.ty(kind))
    }

    fn dialect_kind(&mut self, name: &str) -> Parsed<TypeKind> {
        Ok(TypeKind::Dialect { name: self.ctx.symbol(name), params: self.dialect_params(name)? })
    }

    pub fn types(&mut self) -> Parsed<Vec<Type>> {
        self.separated(Self::ty)
    }

    /// `: type`
    pub fn colon_type(&mut self) -> Parsed<Type> {
        self.expect(":")?;
        self.ty()
    }

    /// `(types) -> type` or `(types) -> (types)`
    pub fn function_type(&mut self) -> Parsed<(Vec<Type>, Vec<Type>)> {
        let inputs = self.list("()", Self::ty)?;
        if !self.at("->") {
            return self.expected("'->'");
        }
        Ok((inputs, self.arrow_types()?))
    }

    /// `-> type`, `-> (types)`, or nothing.
    pub fn arrow_types(&mut self) -> Parsed<Vec<Type>> {
        match self.eat("->") {
            false => Ok(Vec::new()),
            true if self.at("(") => self.list("()", Self::ty),
            true => Ok(vec![self.ty()?]),
        }
    }

    /// `4x?x` before an element type. The `x` would lex as the start of a word, so this goes by bytes.
    fn extents(&mut self) -> Parsed<Box<[i64]>> {
        let mut shape = Vec::new();
        while self.at("?") || self.at_kind(TokenKind::Int) {
            let digits = self.token.text.split('x').next().unwrap_or_default();
            shape.push(if digits == "?" {
                DYNAMIC
            } else {
                digits.parse().or_else(|_| self.expected("an extent below 2^63"))?
            });
            self.restart_at(self.token.start + digits.len());
            self.times()?;
        }
        Ok(shape.into())
    }

    fn times(&mut self) -> Parsed<()> {
        if !self.token.text.starts_with('x') {
            return self.expected("'x'");
        }
        self.restart_at(self.token.start + 1);
        Ok(())
    }

    fn vector(&mut self) -> Parsed<Type> {
        let (start, mut shape, mut scalable) = (self.span(), self.extents()?.into_vec(), Vec::new());
        while self.at("[") {
            scalable.push(shape.len() as i64);
            shape.push(self.within("[]", Self::integer)?);
            self.times()?;
            shape.extend(self.extents()?);
        }
        let lanes = shape.iter().try_fold(1i64, |lanes, &extent| lanes.checked_mul(extent).filter(|_| extent > 0));
        let element = self.llvm_member()?;
        if lanes.is_none_or(|lanes| lanes > MAX_LANES) {
            return error(self.span_from(start), format!("a vector has fixed extents, and 1 to {MAX_LANES} elements"));
        }
        if self.ctx.number_bits(element).is_none() && *self.ctx.kind(element) != TypeKind::Ptr {
            return error(self.span_from(start), "a vector holds integers, floats or pointers");
        }
        let note = (!scalable.is_empty()).then(|| self.ctx.ints_attr(Type::I64, &scalable));
        Ok(self.ctx.noted(TypeKind::Vector { shape: shape.into(), element }, note))
    }

    /// The extents, if there is a rank, and the element type.
    fn shaped(&mut self) -> Parsed<(Option<Box<[i64]>>, Type)> {
        let shape = if self.eat("*") { self.times().map(|()| None)? } else { Some(self.extents()?) };
        Ok((shape, self.ty()?))
    }

    fn comma_attr(&mut self) -> Parsed<Option<Attr>> {
        if self.eat(",") { self.attr().map(Some) } else { Ok(None) }
    }

    fn tensor(&mut self) -> Parsed<Type> {
        Ok(match self.shaped()? {
            (Some(shape), element) => self.ctx.noted(TypeKind::Tensor { shape, element }, self.comma_attr()?),
            (None, element) => self.ctx.ty(TypeKind::UnrankedTensor(element)),
        })
    }

    fn memref(&mut self) -> Parsed<Type> {
        let (ctx, (shape, element), span) = (self.ctx, self.shaped()?, self.span());
        let first = self.comma_attr()?;
        let (rank, is_identity) = match first.map(|attr| ctx.attr_kind(attr)) {
            Some(AttrKind::Strided { strides, .. }) => (Some(strides.len()), false),
            Some(AttrKind::AffineMap(map)) => (Some(map.dims as usize), *map == AffineMap::identity(map.dims as usize)),
            _ => (None, true),
        };
        if rank.is_some() && rank != shape.as_ref().map(|shape| shape.len()) {
            return error(self.span_from(span), "a layout needs one stride for each dimension");
        }
        let space = if rank.is_some() { self.comma_attr()? } else { first };
        let kind = match shape {
            Some(shape) => TypeKind::MemRef { shape, element, layout: first.filter(|_| !is_identity) },
            None => TypeKind::UnrankedMemRef(element),
        };
        Ok(ctx.noted(kind, space.filter(|&space| ctx.as_int(space) != Some(0))))
    }

    /// Inside an `!llvm` type, other such types may leave out that prefix.
    fn llvm_member(&mut self) -> Parsed<Type> {
        if !matches!(self.token.text, "ptr" | "void" | "array" | "struct" | "func" | "vec") {
            return self.ty();
        }
        let name = self.bump().text;
        self.llvm_type(name)
    }

    fn llvm_type(&mut self, name: &str) -> Parsed<Type> {
        let mut note = None;
        let kind = match name {
            "ptr" if self.at("<") && self.peek().kind != TokenKind::Int => {
                error(self.span(), "typed pointers are not supported: write !llvm.ptr")
            }
            "ptr" => {
                note = if self.at("<") { Some(self.within("<>", Self::attr)?) } else { None };
                Ok(TypeKind::Ptr)
            }
            "vec" => return self.within("<>", Self::vector),
            "void" => Ok(TypeKind::Void),
            "array" => self.within("<>", |parser| match *parser.extents()? {
                [len] if len >= 0 => Ok(TypeKind::Array { len: len as u64, element: parser.llvm_member()? }),
                _ => parser.expected("one length, as in !llvm.array<4 x i32>"),
            }),
            "struct"
                if self.text[self.token.start..].split('>').next().is_some_and(|head| head.ends_with("opaque")) =>
            {
                self.dialect_kind("llvm.struct")
            }
            "struct" => self.within("<>", |parser| {
                if parser.at_kind(TokenKind::Str) {
                    note = Some(parser.attr()?);
                    parser.expect(",")?;
                }
                let packed = parser.eat("packed");
                Ok(TypeKind::Struct { fields: parser.list("()", Self::llvm_member)?.into(), packed })
            }),
            "func" => self.within("<>", |parser| {
                let result = parser.llvm_member()?;
                let params = parser
                    .list("()", |parser| if parser.eat("...") { Ok(None) } else { parser.llvm_member().map(Some) })?;
                let variadic = params.last() == Some(&None);
                Ok(TypeKind::LlvmFunction { params: params.into_iter().flatten().collect(), result, variadic })
            }),
            _ => self.dialect_kind(&format!("llvm.{name}")),
        }?;
        Ok(self.ctx.noted(kind, note.filter(|&space| space != Attr::small(0))))
    }
}
