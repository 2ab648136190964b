//! Declaration specifiers: the words before a declarator.

use super::scope::Entity;
use super::{Parse, Parser};
use crate::ast::Attributes;
use crate::token::{Kind, Token};
use crate::types::{Qualifiers, Type};
use smallvec::SmallVec;
use terrace_source::Diagnostic;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    None,
    Typedef,
    Extern,
    Static,
    /// `auto` or `register`.
    Automatic,
}

#[derive(Clone, Copy)]
pub struct Specifiers {
    pub ty: Type,
    pub storage: Storage,
    pub inline: bool,
    /// Whether `__auto_type` leaves the type to the initializer.
    pub infers: bool,
    pub attributes: Attributes,
}

pub fn qualifier(kind: Kind) -> Option<Qualifiers> {
    match kind {
        Kind::Const => Some(Qualifiers::CONST),
        Kind::Volatile => Some(Qualifiers::VOLATILE),
        Kind::Restrict => Some(Qualifiers::RESTRICT),
        Kind::Atomic => Some(Qualifiers::ATOMIC),
        _ => None,
    }
}

fn storage(kind: Kind) -> Option<Storage> {
    match kind {
        Kind::Typedef => Some(Storage::Typedef),
        Kind::Extern => Some(Storage::Extern),
        Kind::Static => Some(Storage::Static),
        Kind::Auto | Kind::Register => Some(Storage::Automatic),
        _ => None,
    }
}

fn is_basic_word(kind: Kind) -> bool {
    use Kind::*;
    matches!(kind, Void | Bool | Char | Short | Int | Long | Int128 | Float | Double | Signed | Unsigned)
}

/// The type that words like `unsigned long` name, in any order.
fn basic_type(words: &mut SmallVec<Kind, 4>) -> Option<Type> {
    use Kind::*;
    let sign = words.iter().position(|word| matches!(word, Signed | Unsigned)).map(|at| words.remove(at));
    let ty = match words.as_slice() {
        [] | [Int] => Type::INT,
        [Char] if sign.is_some() => Type::SIGNED_CHAR,
        [Char] => Type::CHAR,
        [Short] | [Short, Int] | [Int, Short] => Type::SHORT,
        [Long] | [Long, Int] | [Int, Long] => Type::LONG,
        [Long, Long] | [Long, Long, Int] | [Long, Int, Long] | [Int, Long, Long] => Type::LONG_LONG,
        [Int128] => Type::INT128,
        _ if sign.is_some() => return None,
        [Void] => Type::VOID,
        [Bool] => Type::BOOL,
        [Float] => Type::FLOAT,
        [Double] => Type::DOUBLE,
        [Long, Double] | [Double, Long] => Type::LONG_DOUBLE,
        _ => return None,
    };
    Some(if sign == Some(Unsigned) { ty.to_unsigned() } else { ty })
}

impl Parser<'_> {
    pub(super) fn starts_type(&self, token: Token) -> bool {
        match token.kind {
            Kind::Identifier => self.typedef(token).is_some(),
            Kind::Struct | Kind::Union | Kind::Enum | Kind::Typeof | Kind::Attribute | Kind::Complex => true,
            kind => is_basic_word(kind) || qualifier(kind).is_some(),
        }
    }

    pub(super) fn at_declaration(&self) -> bool {
        let token = self.peek();
        self.starts_type(token)
            || storage(token.kind).is_some()
            || matches!(
                token.kind,
                Kind::AutoType | Kind::Inline | Kind::Noreturn | Kind::Alignas | Kind::ThreadLocal | Kind::StaticAssert
            )
            || self.at_attribute()
            || self.at_unknown_type()
    }

    /// An unknown name before a name or `*` starts a declaration, of a type that is misspelt or not included.
    fn at_unknown_type(&self) -> bool {
        self.at(Kind::Identifier)
            && matches!(self.ahead(1).kind, Kind::Identifier | Kind::Star)
            && self.scopes.entity(self.peek().name).is_none()
    }

    /// specifiers: (storage-class | qualifier | type-specifier | function-specifier | alignas | attribute)*
    pub(super) fn specifiers(&mut self) -> Parse<Specifiers> {
        let start = self.peek().span;
        let mut result = Specifiers {
            ty: Type::INT,
            storage: Storage::None,
            inline: false,
            infers: false,
            attributes: Attributes::default(),
        };
        let (mut qualifiers, mut words, mut named) = (Qualifiers::empty(), SmallVec::new(), None);
        let mut is_complex = false;
        loop {
            let token = self.peek();
            let has_type = named.is_some() || !words.is_empty() || is_complex || result.infers;
            if !has_type && let Some(ty) = self.named_type()? {
                named = Some(ty);
                continue;
            }
            match token.kind {
                kind if matches!(kind, Kind::Struct | Kind::Union | Kind::Enum)
                    || (is_basic_word(kind) && named.is_some()) =>
                {
                    return self.fail(self.previous_span(), "expected ';' or a name after this type");
                }
                kind if is_basic_word(kind) => words.push(kind),
                kind if let Some(qualifier) = qualifier(kind) => qualifiers |= qualifier,
                kind if let Some(storage) = storage(kind) => {
                    if std::mem::replace(&mut result.storage, storage) != Storage::None {
                        self.error(token.span, "a declaration has at most one storage class");
                    }
                }
                Kind::Complex => is_complex = true,
                Kind::AutoType if self.function.is_some() && !has_type && self.ahead(2).kind == Kind::Equal => {
                    result.infers = true
                }
                Kind::AutoType => {
                    return self.fail(token.span, "'__auto_type' needs a local variable's name and its initializer");
                }
                Kind::Inline => result.inline = true,
                Kind::Noreturn => result.attributes.no_return = true,
                // Programs have one thread.
                Kind::ThreadLocal | Kind::Extension => {}
                Kind::Alignas => {
                    self.bump();
                    result.attributes.align = result.attributes.align.max(self.parenthesized(Self::alignment)?);
                    continue;
                }
                Kind::Unsupported => return self.expected("a type"),
                _ if self.at_attribute() => {
                    self.attributes(&mut result.attributes)?;
                    continue;
                }
                _ => break,
            }
            self.bump();
        }
        if is_complex && words.is_empty() {
            words.push(Kind::Double);
        }
        if named.is_none() && words.is_empty() && !result.infers && self.at(Kind::Identifier) {
            self.warn(self.peek().span, "no type is given, so 'int' is assumed");
        }
        let Some(ty) = named.or_else(|| basic_type(&mut words)) else {
            return self.fail(self.span_from(start), "these words do not make a type");
        };
        if is_complex && !ty.is_float() {
            return self.fail(self.span_from(start), "'_Complex' is only supported with floating types");
        }
        let ty = if is_complex { self.unit.types.complex(ty) } else { ty };
        let ty =
            result.attributes.vector_size.take().map_or(ty, |bytes| self.vector_type(ty, bytes, self.span_from(start)));
        result.ty = self.unit.types.qualified(ty, qualifiers);
        Ok(result)
    }

    /// Any type specifier that is not a basic word.
    fn named_type(&mut self) -> Parse<Option<Type>> {
        let token = self.peek();
        Ok(Some(match token.kind {
            Kind::Struct | Kind::Union => self.nested(Self::record_specifier)?,
            Kind::Enum => self.nested(Self::enum_specifier)?,
            Kind::Typeof => {
                self.bump();
                self.nested(|parser| parser.parenthesized(Self::type_or_expression))?
            }
            Kind::Atomic if self.ahead(1).kind == Kind::LeftParen => {
                self.bump();
                let ty = self.parenthesized(Self::type_name)?;
                self.unit.types.qualified(ty, Qualifiers::ATOMIC)
            }
            Kind::Identifier if let Some(ty) = self.typedef(token) => {
                self.bump();
                ty
            }
            Kind::Identifier if self.at_unknown_type() => {
                self.bump();
                self.undeclared(
                    token,
                    Diagnostic::error(token.span, format!("'{}' is not a known type", self.spelling(token))),
                );
                self.scopes.bind(token.name, Entity::Typedef(Type::ERROR), token.span);
                Type::ERROR
            }
            _ => return Ok(None),
        }))
    }

    fn type_or_expression(&mut self) -> Parse<Type> {
        if self.starts_type(self.peek()) { self.type_name() } else { self.expression().map(|expr| self.type_of(expr)) }
    }

    /// type-name: specifiers abstract-declarator
    pub(super) fn type_name(&mut self) -> Parse<Type> {
        if !self.starts_type(self.peek()) {
            return self.expected("a type");
        }
        let specifiers = self.nested(Self::specifiers)?;
        let mut declarator = self.declarator(specifiers.ty)?;
        self.add_attributes(&mut declarator, specifiers.attributes);
        match declarator.name {
            Some(_) => self.fail(declarator.span, "expected only a type here, with no name"),
            None => Ok(declarator.ty),
        }
    }
}
