use super::{Parsed, Parser, TokenKind, error};
use crate::{AttrKind, DYNAMIC, Type, TypeKind};

/// Vectors are values, so a larger one would only exhaust the compiler.
const MAX_LANES: i64 = 1 << 16;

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
            .or(width("ui").map(TypeKind::UnsignedInt)),
    }
}

impl Parser<'_> {
    pub fn at_type(&self) -> bool {
        let word = self.token.text;
        self.at_kind(TokenKind::Bang)
            || scalar(word).is_some()
            || matches!(word, "(" | "complex" | "vector" | "tensor" | "memref")
    }

    pub fn ty(&mut self) -> Parsed<Type> {
        if !self.at_type() {
            let is_wide = self.token.text.strip_prefix('i').is_some_and(|bits| bits.parse::<u32>().is_ok());
            return if is_wide {
                error(self.span(), "integer types have 1 to 128 bits")
            } else {
                self.expected("a type")
            };
        }
        if self.at("(") {
            let (inputs, results) = self.function_type()?;
            return Ok(self.ctx.function_type(&inputs, &results));
        }
        let span = self.span();
        let kind = match self.bump().text {
            "complex" => TypeKind::Complex(self.within("<>", Self::ty)?),
            "vector" => {
                let (shape, element) = self.within("<>", Self::shaped)?;
                let lanes =
                    shape.iter().try_fold(1i64, |lanes, &extent| lanes.checked_mul(extent).filter(|_| extent > 0));
                if lanes.is_none_or(|lanes| lanes > MAX_LANES) {
                    return error(
                        self.span_from(span),
                        format!("a vector has fixed extents, and 1 to {MAX_LANES} elements"),
                    );
                }
                TypeKind::Vector { shape, element }
            }
            "tensor" => self.within("<>", Self::shaped).map(|(shape, element)| TypeKind::Tensor { shape, element })?,
            "memref" => self.within("<>", Self::memref)?,
            word => match word.strip_prefix('!') {
                Some(name) if name.starts_with("llvm.") => self.llvm_kind(&name["llvm.".len()..])?,
                Some(name) if name.contains('.') => {
                    TypeKind::Dialect { name: self.ctx.symbol(name), params: self.dialect_params()? }
                }
                Some(_) => {
                    return self
                        .type_aliases
                        .get(word)
                        .map_or_else(|| error(span, format!("the type alias {word} is not defined")), |&ty| Ok(ty));
                }
                None => scalar(word).expect("at_type saw a type"),
            },
        };
        Ok(self.ctx.ty(kind))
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

    fn shaped(&mut self) -> Parsed<(Box<[i64]>, Type)> {
        Ok((self.extents()?, self.ty()?))
    }

    fn memref(&mut self) -> Parsed<TypeKind> {
        if self.eat("*") {
            self.times()?;
            return Ok(TypeKind::UnrankedMemRef(self.ty()?));
        }
        let (shape, element) = self.shaped()?;
        let span = self.span();
        let layout = if self.eat(",") { Some(self.attr()?) } else { None };
        match layout.map(|layout| self.ctx.attr_kind(layout)) {
            Some(AttrKind::Strided { strides, .. }) if strides.len() != shape.len() => {
                error(self.span_from(span), "a layout needs one stride for each dimension")
            }
            None | Some(AttrKind::Strided { .. } | AttrKind::AffineMap(_)) => {
                Ok(TypeKind::MemRef { shape, element, layout })
            }
            Some(_) => error(self.span_from(span), "memory spaces are not supported"),
        }
    }

    /// Inside an `!llvm` type, other such types may leave out that prefix.
    fn llvm_member(&mut self) -> Parsed<Type> {
        if !matches!(self.token.text, "ptr" | "void" | "array" | "struct" | "func") {
            return self.ty();
        }
        let name = self.bump().text;
        Ok(self.ctx.ty(self.llvm_kind(name)?))
    }

    fn llvm_kind(&mut self, name: &str) -> Parsed<TypeKind> {
        match name {
            "ptr" if self.at("<") => {
                error(self.span(), "typed pointers and address spaces are not supported: write !llvm.ptr")
            }
            "ptr" => Ok(TypeKind::Ptr),
            "void" => Ok(TypeKind::Void),
            "array" => self.within("<>", |parser| match *parser.extents()? {
                [len] if len >= 0 => Ok(TypeKind::Array { len: len as u64, element: parser.llvm_member()? }),
                _ => parser.expected("one length, as in !llvm.array<4 x i32>"),
            }),
            "struct" => self.within("<>", |parser| {
                // A struct's name does not affect its layout.
                if parser.at_kind(TokenKind::Str) {
                    parser.bump();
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
            _ => error(self.span(), format!("the type !llvm.{name} is not supported")),
        }
    }
}
