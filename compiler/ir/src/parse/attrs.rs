//! The text of attributes.

use super::{Parsed, Parser, TokenKind, error, lexer};
use crate::{Attr, AttrKind, DYNAMIC, Symbol, Type, TypeKind};
use terrace_source::Span;

/// A number whose type is not known yet.
#[derive(Clone, Copy)]
struct Literal<'a> {
    negative: bool,
    text: &'a str,
    /// None for a number with a decimal point.
    magnitude: Option<u128>,
    span: Span,
}

impl<'a> Parser<'a> {
    pub fn attr(&mut self) -> Parsed<Attr> {
        let span = self.span();
        let kind = match (self.token.kind, self.token.text) {
            (TokenKind::Int | TokenKind::Float, _) | (_, "-") => {
                let literal = self.literal()?;
                let default = if literal.magnitude.is_some() { Type::I64 } else { Type::F64 };
                let ty = if self.eat(":") { self.ty()? } else { default };
                self.number(literal, ty)?
            }
            (_, "true" | "false") => AttrKind::Int(-i128::from(self.bump().text == "true"), Type::I1),
            (TokenKind::Str, _) => return Ok(self.ctx.bytes_attr(&self.string()?)),
            (TokenKind::Symbol, _) => match self.symbol()? {
                outer if self.at(":") && self.peek().text == ":" => self.nested_symbol(outer)?,
                name => AttrKind::SymbolRef(name),
            },
            (TokenKind::Hash, name)
                if !self.aliases.attrs.contains_key(name) && (name.contains('.') || self.peek().text == "<") =>
            {
                self.bump();
                AttrKind::Dialect { name: self.ctx.symbol(&name[1..]), params: self.dialect_params(&name[1..])? }
            }
            (TokenKind::Hash, name) => {
                self.bump();
                self.use_alias(name, span)?;
                return self
                    .aliases
                    .attrs
                    .get(name)
                    .map_or_else(|| error(span, format!("the alias {name} is not defined")), |&attr| Ok(attr));
            }
            (_, "[") => AttrKind::Array(self.list("[]", Self::attr)?.into()),
            (_, "{") => AttrKind::Dict(self.dict()?.into()),
            _ if self.at_type() => AttrKind::Type(self.ty()?),
            _ if self.eat("unit") => AttrKind::Unit,
            (_, "dense" | "sparse") => return self.dense_of(Self::colon_type),
            _ if self.eat("dense_resource") => return self.dense_resource(span),
            (_, "loc" | "distinct") => return self.verbatim(),
            (_, "array") if self.text[self.token.start..].starts_with("array<f") => return self.verbatim(),

            _ if self.eat("array") => self.within("<>", Self::int_array)?,
            _ if self.eat("affine_map") => AttrKind::AffineMap(self.within("<>", Self::affine_map)?),
            _ if self.eat("affine_set") => self.within("<>", Self::affine_set)?,
            _ if self.eat("strided") => self.within("<>", Self::strided)?,
            _ => return self.expected("an attribute"),
        };
        Ok(self.ctx.attr(kind))
    }

    /// `{name = value, flag}`, or nothing.
    pub fn dict(&mut self) -> Parsed<Vec<(Symbol, Attr)>> {
        if !self.at("{") {
            return Ok(Vec::new());
        }
        self.list("{}", |parser| Ok((parser.name()?, if parser.eat("=") { parser.attr()? } else { Attr::UNIT })))
    }

    /// `attributes {...}`, or nothing.
    pub fn keyword_dict(&mut self) -> Parsed<Vec<(Symbol, Attr)>> {
        if self.eat("attributes") { self.dict() } else { Ok(Vec::new()) }
    }

    /// A number of a type that the syntax gave elsewhere.
    pub fn number_of(&mut self, ty: Type) -> Parsed<AttrKind> {
        let literal = self.literal()?;
        self.number(literal, ty)
    }

    pub(super) fn dialect_param(&mut self) -> Parsed<Attr> {
        let next = self.peek().text;
        let is_bare = self.at_kind(TokenKind::Word) && next != "<" && !self.at("true") && !self.at("false");
        let kind = if is_bare && next == "=" {
            let name = self.name()?;
            self.bump();
            AttrKind::Named(name, self.nested(Self::dialect_param)?)
        } else if self.at("?")
            || is_bare && (!self.at_type() || matches!(self.token.text, "none" | "complex" | "vector"))
        {
            AttrKind::Keyword(self.ctx.symbol(self.bump().text))
        } else if self.at("[") {
            AttrKind::Array(self.list("[]", Self::dialect_param)?.into())
        } else {
            return self.attr();
        };
        Ok(self.ctx.attr(kind))
    }

    fn literal(&mut self) -> Parsed<Literal<'a>> {
        let start = self.span();
        let negative = self.eat("-");
        let text = self.token.text;
        let magnitude = match self.token.kind {
            TokenKind::Int => Some(self.magnitude()?),
            TokenKind::Float => self.eat(text).then_some(None).flatten(),
            _ => Some(self.eat_any(&["false", "true"]).map_or_else(|| self.expected("a number"), Ok)?.into()),
        };
        Ok(Literal { negative, text, magnitude, span: self.span_from(start) })
    }

    fn number(&self, literal: Literal, ty: Type) -> Parsed<AttrKind> {
        let Literal { negative, text, magnitude, span } = literal;
        let name = || crate::print::type_text(self.ctx, ty);
        let fits = |bits: u32, value: u128| bits == 128 || value >> bits == 0;
        match (self.ctx.int_bits(ty), self.ctx.float_bits(ty), magnitude) {
            (Some(bits), _, Some(value)) if fits(bits, value) && (!negative || value <= 1 << (bits - 1)) => {
                let value = if negative { value.wrapping_neg() } else { value };
                Ok(AttrKind::Int((value << (128 - bits)) as i128 >> (128 - bits), ty))
            }
            (Some(_), _, Some(_)) => error(span, format!("this integer does not fit in {}", name())),
            (_, Some(bits), Some(value)) if text.starts_with("0x") && !negative && fits(bits, value) => {
                Ok(AttrKind::Float(value, ty))
            }
            (_, Some(_), Some(_)) => error(span, format!("a value of type {} needs a decimal point", name())),
            (_, Some(_), None) => {
                let value: f64 = text.parse().or_else(|_| error(span, "this is not a number"))?;
                Ok(self.ctx.attr_kind(self.ctx.float_attr(ty, if negative { -value } else { value })).clone())
            }
            _ if self.ctx.number_bits(ty).is_some() => {
                error(span, format!("constants of type {} are not supported", name()))
            }
            _ => error(span, format!("this number cannot have the type {}", name())),
        }
    }

    /// `dense<[[1, 2], [3, 4]]>`, `dense<7>`, `dense<"0x0700">` or `sparse<...>`, where `ty` says how the type is found.
    pub fn dense_of(&mut self, ty: impl FnOnce(&mut Self) -> Parsed<Type>) -> Parsed<Attr> {
        let start = self.span();
        if self.eat("sparse") {
            return self.sparse(start, ty);
        }
        self.expect("dense")?;
        let (mut literals, mut data, mut shape) = (Vec::new(), Vec::new(), Vec::new());
        self.expect("<")?;
        if self.at_kind(TokenKind::Str) {
            let text = self.string()?;
            let bytes = text.strip_prefix(b"0x").and_then(|digits| digits.chunks(2).map(lexer::hex_byte).collect());
            data = bytes.map_or_else(|| error(self.span_from(start), "expected hexadecimal digits after 0x"), Ok)?;
        } else if !self.at(">") {
            shape = self.dense_rows(&mut literals)?;
        }
        self.expect(">")?;
        let ty = ty(self)?;
        let element = self.ctx.element(ty);
        if !self.holds_elements(ty) {
            return error(
                self.span_from(start),
                "dense elements need a vector or tensor of numbers, with fixed extents",
            );
        }
        for literal in literals {
            self.ctx.write_number(&self.number(literal, self.ctx.part(element))?, &mut data);
        }
        let sizes = [self.ctx.size_of(element), self.ctx.size_of(ty)];
        if !sizes.contains(&(data.len() as u64)) || !shape.is_empty() && !shape.iter().rev().eq(self.ctx.shape(ty)) {
            return error(
                self.span_from(start),
                format!("these elements do not have the shape of {}", crate::print::type_text(self.ctx, ty)),
            );
        }
        Ok(self.ctx.dense_attr(ty, &data))
    }

    /// `<[[0, 1], [2, 0]], [5, 6]>`: the places of some elements, and their values. It is kept as dense elements.
    fn sparse(&mut self, start: Span, ty: impl FnOnce(&mut Self) -> Parsed<Type>) -> Parsed<Attr> {
        const MAX_BYTES: u64 = 64 << 20;
        let (mut places, mut literals, mut values) = (Vec::new(), Vec::new(), Vec::new());
        self.within("<>", |parser| match parser.at(">") {
            true => Ok(Vec::new()),
            false => parser
                .dense_rows(&mut places)
                .and_then(|_| parser.expect(","))
                .and_then(|()| parser.dense_rows(&mut literals)),
        })?;
        let (ctx, ty) = (self.ctx, ty(self)?);
        let unfit = || {
            error(
                self.span_from(start),
                "these are not the places and values of elements of this type, of at most 64 MiB",
            )
        };
        let (shape, size) = (ctx.shape(ty), ctx.size_of(ctx.element(ty)) as usize);
        if !self.holds_elements(ty)
            || ctx.size_of(ty) > MAX_BYTES
            || shape.is_empty()
            || places.len() % shape.len() != 0
        {
            return unfit();
        }
        for literal in literals {
            ctx.write_number(&self.number(literal, ctx.part(ctx.element(ty)))?, &mut values);
        }
        let mut data = vec![0; ctx.size_of(ty) as usize];
        for (place, value) in places.chunks(shape.len()).zip(values.chunks_exact(size).cycle()) {
            let step = |before: u128, (at, &extent): (&Literal, &i64)| {
                Some(before * extent as u128 + at.magnitude.filter(|&index| index < extent as u128 && !at.negative)?)
            };
            let Some(position) = place.iter().zip(shape).try_fold(0, step) else { return unfit() };
            data[position as usize * size..][..size].copy_from_slice(value);
        }
        if [size, places.len() / shape.len() * size].contains(&values.len()) {
            Ok(ctx.dense_attr(ty, &data))
        } else {
            unfit()
        }
    }

    pub(super) fn holds_elements(&self, ty: Type) -> bool {
        let number = self.ctx.part(self.ctx.element(ty));
        matches!(self.ctx.kind(ty), TypeKind::Vector { .. } | TypeKind::Tensor { .. })
            && !self.ctx.shape(ty).contains(&DYNAMIC)
            && self.ctx.int_bits(number).or(self.ctx.float_bits(number)).is_some()
    }

    /// Gives the shape read, innermost extent first.
    fn dense_rows(&mut self, literals: &mut Vec<Literal<'a>>) -> Parsed<Vec<i64>> {
        if !self.at("[") {
            match self.at("(") {
                true => literals.extend(self.list("()", Self::literal)?),
                false => literals.push(self.literal()?),
            }
            return Ok(Vec::new());
        }
        let start = self.span();
        let mut rows = self.list("[]", |parser| parser.dense_rows(literals))?;
        if rows.windows(2).any(|pair| pair[0] != pair[1]) {
            return error(self.span_from(start), "these rows differ in length");
        }
        let count = rows.len() as i64;
        Ok(rows.pop().unwrap_or_default().into_iter().chain([count]).collect())
    }

    fn int_array(&mut self) -> Parsed<AttrKind> {
        let element = self.ty()?;
        let entry = |parser: &mut Self| {
            parser.eat_any(&["false", "true"]).map_or_else(|| parser.integer(), |truth| Ok(truth.into()))
        };
        let values = if self.eat(":") { self.separated(entry)? } else { Vec::new() };
        Ok(AttrKind::IntArray { element, values: values.into() })
    }

    fn strided(&mut self) -> Parsed<AttrKind> {
        let entry = |parser: &mut Self| if parser.eat("?") { Ok(DYNAMIC) } else { parser.integer() };
        let strides = self.list("[]", entry)?.into();
        let mut offset = 0;
        if self.eat(",") {
            self.expect("offset")?;
            self.expect(":")?;
            offset = entry(self)?;
        }
        Ok(AttrKind::Strided { strides, offset })
    }
}
