//! Structures, unions and enumerations, and the System V layout of the first two.

use super::scope::{Entity, Namespace};
use super::{Parse, Parser};
use crate::MAX_NESTING;
use crate::ast::Attributes;
use crate::names::Name;
use crate::token::{Kind, Token};
use crate::types::{BitField, Length, Member, Record, Type};
use rustc_hash::FxHashMap;
use terrace_ir::Target;
use terrace_source::Span;

/// A member as declared.
struct Field {
    name: Option<Name>,
    span: Span,
    ty: Type,
    width: Option<u64>,
    attributes: Attributes,
}

impl Parser<'_> {
    /// The keyword, attributes and optional tag that start a specifier, and the type that the tag already names.
    fn tag(&mut self, attributes: &mut Attributes) -> Parse<(Option<Token>, Option<Type>)> {
        let keyword = self.bump();
        self.attributes(attributes)?;
        if self.at(Kind::LeftBrace) || self.at(Kind::Colon) {
            return Ok((None, None));
        }
        let tag = self.identifier("a tag or '{'")?;
        let binding = match self.peek().kind {
            Kind::LeftBrace | Kind::Semicolon => self.scopes.find_innermost(Namespace::Tag, tag.name),
            _ => self.scopes.find(Namespace::Tag, tag.name),
        };
        match binding.map(|binding| (binding.entity, binding.span)) {
            Some((Entity::Tag(kind, ty), _)) if kind == keyword.kind => return Ok((Some(tag), Some(ty))),
            Some((_, earlier)) => {
                self.clash(tag.span, format!("'{}' is the tag of another kind of type", self.spelling(tag)), earlier);
            }
            None => {}
        }
        Ok((Some(tag), None))
    }

    /// record-specifier: ("struct" | "union") [tag] ["{" member-declaration* "}"]
    pub(super) fn record_specifier(&mut self) -> Parse<Type> {
        let (keyword, mut attributes) = (self.peek(), Attributes::default());
        let (tag, known) = self.tag(&mut attributes)?;
        let (name, is_union) = (tag.map(|tag| tag.name), keyword.kind == Kind::Union);
        let ty = known.unwrap_or_else(|| self.unit.types.new_record(name, is_union));
        if let (Some(tag), None) = (tag, known) {
            self.scopes.bind(tag.name, Entity::Tag(keyword.kind, ty), tag.span);
        }
        if !self.eat(Kind::LeftBrace) {
            return Ok(ty);
        }
        let mut fields = Vec::new();
        while !self.at(Kind::RightBrace) && !self.at(Kind::End) {
            self.recovering(|parser| parser.member_declaration(&mut fields));
        }
        let packing = self.packing[..self.packing.partition_point(|change| change.0 <= self.at)].last();
        let packing = packing.and_then(|change| change.1);
        self.expect(Kind::RightBrace)?;
        self.attributes(&mut attributes)?;
        let span = tag.unwrap_or(keyword).span;
        if self.unit.types.is_complete(ty) {
            return self.fail(span, format!("'{}' is defined twice", self.unit.describe(ty)));
        }
        self.check_fields(&mut fields, is_union);
        let mut record = self.lay_out(&fields, name, is_union, attributes, packing);
        if record.size > self.unit.types.size_limit() {
            return self.fail(span, "this type is too large");
        }
        record.by_name = self.index_members(&record.members);
        let id = self.unit.types.record_id(ty).expect("a record's tag names a record");
        self.unit.types.complete_record(id, record);
        Ok(ty)
    }

    /// member-declaration: specifiers (declarator [":" width]),* ";" | static-assertion
    fn member_declaration(&mut self, fields: &mut Vec<Field>) -> Parse<()> {
        while self.eat(Kind::Extension) {}
        match self.peek().kind {
            Kind::Semicolon => return self.expect(Kind::Semicolon),
            Kind::StaticAssert => return self.static_assertion(),
            _ if !self.at_declaration() => return self.expected("the type of a member"),
            _ => {}
        }
        let span = self.peek().span;
        let specifiers = self.specifiers()?;
        if self.eat(Kind::Semicolon) {
            if self.unit.types.record(specifiers.ty).is_some_and(|record| record.tag.is_none()) {
                fields.push(Field {
                    name: None,
                    span,
                    ty: specifiers.ty,
                    width: None,
                    attributes: specifiers.attributes,
                });
            }
            return Ok(());
        }
        loop {
            let mut declarator = self.declarator(specifiers.ty)?;
            let width =
                if self.eat(Kind::Colon) { Some(self.bit_width(declarator.ty, declarator.name)?) } else { None };
            if width.is_none() && declarator.name.is_none() {
                return self.expected("the name of a member");
            }
            self.attributes(&mut declarator.attributes)?;
            self.add_attributes(&mut declarator, specifiers.attributes);
            let (name, span, ty, attributes) = (declarator.name, declarator.span, declarator.ty, declarator.attributes);
            fields.push(Field { name, span, ty, width, attributes });
            if !self.eat(Kind::Comma) {
                return self.expect(Kind::Semicolon);
            }
        }
    }

    fn bit_width(&mut self, ty: Type, name: Option<Name>) -> Parse<u64> {
        let span = self.peek().span;
        let width = self.integer_constant()?;
        if !ty.is_integer() || self.unit.types.size(ty) > 8 {
            return self.fail(span, "a bit-field must have an integer type of at most 64 bits");
        }
        let widths = i128::from(name.is_some())..=if ty.is(Type::BOOL) { 1 } else { self.unit.types.bits(ty).into() };
        if !widths.contains(&width) {
            return self
                .fail(span, format!("this bit-field's width must be from {} to {}", widths.start(), widths.end()));
        }
        Ok(width as u64)
    }

    fn check_fields(&mut self, fields: &mut [Field], is_union: bool) {
        let count = fields.len();
        for (index, field) in fields.iter_mut().enumerate() {
            let types = &self.unit.types;
            let is_flexible =
                matches!(types.array(field.ty), Some((_, Length::Unknown))) && (is_union || index + 1 == count);
            let problem = match () {
                _ if types.is_variable(field.ty) => "a member cannot be a variable-length array".to_owned(),
                _ if types.depth(field.ty) >= MAX_NESTING => {
                    format!("this type is nested more than {MAX_NESTING} deep")
                }
                _ if types.is_complete(field.ty) || is_flexible => continue,
                _ => format!("a member cannot have the incomplete type '{}'", self.unit.describe(field.ty)),
            };
            self.error(field.span, problem);
            field.ty = Type::ERROR;
        }
    }

    fn lay_out(
        &self,
        fields: &[Field],
        tag: Option<Name>,
        is_union: bool,
        whole: Attributes,
        packing: Option<u64>,
    ) -> Record {
        let types = &self.unit.types;
        let (mut members, mut record_align, mut end_bit) =
            (Vec::with_capacity(fields.len()), whole.align.max(1), 0u128);
        for &Field { name, span, ty, width, attributes } in fields {
            let packed = whole.packed || attributes.packed;
            let align =
                (if packed { 1 } else { types.align(ty) }).max(attributes.align).min(packing.unwrap_or(u64::MAX));
            let (size, width) = (u128::from(types.size(ty)), width.map(u128::from));
            let (next, packed) = (if is_union { 0 } else { end_bit }, packed || packing.is_some());
            let start = match width {
                None => next.next_multiple_of(u128::from(align) * 8),
                Some(0) => next.next_multiple_of(size * 8),
                Some(_) if attributes.align != 0 => next.next_multiple_of(u128::from(align) * 8),
                Some(width) if packed || next % (size * 8) + width <= size * 8 => next,
                Some(_) => next.next_multiple_of(size * 8),
            };
            end_bit = end_bit.max(start + width.unwrap_or(size * 8));
            let is_padding = name.is_none() && width.is_some();
            if !is_padding || types.target == Target::Aarch64Linux {
                record_align = record_align.max(align);
            }
            // A packed bit-field may not touch a byte beyond its own: that could lie outside the record.
            let shift = start % if packed || width.is_none() { 8 } else { size * 8 };
            let bits = width.map(|width| {
                let bytes = if packed { (shift + width).div_ceil(8) } else { size };
                BitField { shift: shift as u8, width: width as u8, bytes: bytes as u8 }
            });
            if !is_padding {
                members.push(Member { name, span, ty, offset: ((start - shift) / 8) as u64, align, bits });
            }
        }
        let size = end_bit.div_ceil(8).next_multiple_of(record_align.into()).try_into().unwrap_or(u64::MAX);
        let has_const = fields.iter().any(|field| types.has_const(field.ty));
        Record {
            tag,
            is_union,
            is_complete: true,
            has_const,
            members,
            by_name: FxHashMap::default(),
            size,
            align: record_align,
        }
    }

    fn index_members(&mut self, members: &[Member]) -> FxHashMap<Name, u32> {
        let mut by_name = FxHashMap::default();
        for (index, member) in members.iter().enumerate() {
            let anonymous = self.unit.types.record(member.ty).filter(|_| member.name.is_none());
            let names = anonymous.into_iter().flat_map(|record| record.by_name.keys().copied()).chain(member.name);
            let repeated =
                names.filter_map(|name| Some((by_name.insert(name, index as u32)?, &self.unit.names[name]))).min();
            if let Some((earlier, name)) = repeated {
                self.clash(
                    member.span,
                    format!("there is already a member named '{name}'"),
                    members[earlier as usize].span,
                );
            }
        }
        by_name
    }

    /// enum-specifier: "enum" [tag] [":" type] ["{" (name ["=" constant]),* "}"]
    pub(super) fn enum_specifier(&mut self) -> Parse<Type> {
        let (start, mut attributes) = (self.peek().span, Attributes::default());
        let (tag, known) = self.tag(&mut attributes)?;
        let fixed = match self.starts_type(self.ahead(1)) && self.eat(Kind::Colon) {
            true => Some(self.specifiers()?.ty.unqualified()),
            false => None,
        };
        if fixed.is_some_and(|ty| !ty.is_integer() || self.unit.types.size(ty) > 8) {
            return self
                .fail(self.span_from(start), "an enumeration's type must be an integer type of at most 64 bits");
        }
        if !self.eat(Kind::LeftBrace) {
            return Ok(known.or(fixed).unwrap_or(Type::UNSIGNED));
        }
        let candidates =
            fixed.map_or([Type::INT, Type::UNSIGNED, Type::LONG_LONG, Type::UNSIGNED_LONG_LONG], |ty| [ty; 4]);
        let (mut next, mut least, mut greatest) = (0, 0, 0);
        while !self.at(Kind::RightBrace) {
            let name = self.identifier("the name of an enumerator")?;
            self.skip_attributes()?;
            let value = if self.eat(Kind::Equal) { self.integer_constant()? } else { next };
            let Some(ty) = candidates.into_iter().find(|&ty| self.unit.wrap(value, ty) == value) else {
                return self.fail(name.span, "this enumerator's value is too large");
            };
            self.declare(name.name, Entity::Constant(value as i64, ty), name.span);
            (next, least, greatest) = (value + 1, least.min(value), greatest.max(value));
            if !self.eat(Kind::Comma) {
                break;
            }
        }
        self.expect(Kind::RightBrace)?;
        self.attributes(&mut attributes)?;
        let sizes = [Type::SIGNED_CHAR, Type::SHORT, Type::INT, Type::LONG_LONG];
        let holds = |&ty: &Type| [least, greatest].iter().all(|&value| self.unit.wrap(value, ty) == value);
        let allowed = sizes[if attributes.packed { 0 } else { 2 }..].iter();
        let smallest = allowed.map(|&ty| if least < 0 { ty } else { ty.to_unsigned() }).find(holds);
        let ty = fixed.or(smallest).unwrap_or(Type::LONG_LONG);
        match (tag, known) {
            (Some(tag), Some(_)) => self.error(tag.span, format!("'enum {}' is defined twice", self.spelling(tag))),
            (Some(tag), None) => self.scopes.bind(tag.name, Entity::Tag(Kind::Enum, ty), tag.span),
            (None, _) => {}
        }
        Ok(ty)
    }
}
