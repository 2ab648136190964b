//! Declarators: a name, inside the pointers, arrays and functions that derive its type.

use super::scope::Entity;
use super::specifier::qualifier;
use super::{Parse, Parser};
use crate::MAX_NESTING;
use crate::ast::{Attributes, ExprId, LocalId};
use crate::names::Name;
use crate::token::Kind;
use crate::types::{Length, Qualifiers, Signature, Type, TypeKind};
use terrace_source::Span;

pub struct Declarator {
    pub name: Option<Name>,
    /// Of the name, or of where it would be.
    pub span: Span,
    pub ty: Type,
    pub attributes: Attributes,
    /// Present if the declarator itself makes the name a function.
    pub parameters: Option<Parameters>,
}

#[derive(Default)]
pub struct Parameters {
    pub locals: Vec<LocalId>,
    /// Array lengths in the parameters' types, to compute on entry.
    pub sizes: Vec<ExprId>,
    pub variadic: bool,
    pub has_prototype: bool,
}

enum Derivation {
    Pointer(Qualifiers),
    Array(Length),
    Function(Parameters),
}

impl Parser<'_> {
    /// A declarator, with or without a name, applied to `base`.
    pub(super) fn declarator(&mut self, base: Type) -> Parse<Declarator> {
        let span = self.peek().span;
        let mut declarator =
            Declarator { name: None, span, ty: base, attributes: Attributes::default(), parameters: None };
        let mut derivations = Vec::new();
        self.derivations(&mut declarator, &mut derivations)?;
        for derivation in derivations.into_iter().rev() {
            declarator.ty = self.derive(declarator.ty, &derivation, declarator.span)?;
            declarator.parameters = if let Derivation::Function(list) = derivation { Some(list) } else { None };
        }
        Ok(declarator)
    }

    /// declarator: ("*" qualifier*)* [name | "(" declarator ")"] ("[" length "]" | "(" parameters ")")*
    ///
    /// Lists the derivations from the name outwards.
    fn derivations(&mut self, declarator: &mut Declarator, list: &mut Vec<Derivation>) -> Parse<()> {
        let mut pointers = Vec::new();
        self.attributes(&mut declarator.attributes)?;
        while self.eat(Kind::Star) {
            pointers.push(Derivation::Pointer(self.qualifiers(&mut declarator.attributes)?));
        }
        if self.at(Kind::Identifier) {
            let token = self.bump();
            (declarator.name, declarator.span) = (Some(token.name), token.span);
        } else if self.at_nested_declarator() {
            self.nested(|parser| parser.parenthesized(|parser| parser.derivations(declarator, list)))?;
        }
        loop {
            self.attributes(&mut declarator.attributes)?;
            list.push(match self.peek().kind {
                Kind::LeftBracket => Derivation::Array(self.nested(Self::array_length)?),
                Kind::LeftParen => Derivation::Function(self.nested(|parser| parser.parenthesized(Self::parameters))?),
                _ => break,
            });
        }
        list.extend(pointers.into_iter().rev());
        Ok(())
    }

    /// Whether a `(` groups a declarator, rather than starting the parameters of an unnamed function.
    fn at_nested_declarator(&self) -> bool {
        let next = self.ahead(1);
        self.at(Kind::LeftParen)
            && match next.kind {
                Kind::Star | Kind::LeftParen | Kind::LeftBracket | Kind::Attribute => true,
                Kind::Identifier => self.typedef(next).is_none(),
                _ => false,
            }
    }

    fn qualifiers(&mut self, attributes: &mut Attributes) -> Parse<Qualifiers> {
        let mut qualifiers = Qualifiers::empty();
        loop {
            self.attributes(attributes)?;
            let Some(next) = qualifier(self.peek().kind) else { return Ok(qualifiers) };
            qualifiers |= next;
            self.bump();
        }
    }

    fn derive(&mut self, from: Type, derivation: &Derivation, span: Span) -> Parse<Type> {
        let types = &mut self.unit.types;
        let ty = match derivation {
            Derivation::Pointer(_) | Derivation::Array(_) if from == Type::ERROR => from,
            Derivation::Pointer(qualifiers) => {
                let pointer = types.pointer_to(from);
                types.qualified(pointer, *qualifiers)
            }
            Derivation::Array(_) if !types.is_complete(from) => {
                return self
                    .fail(span, format!("an array cannot hold the incomplete type '{}'", self.unit.describe(from)));
            }
            Derivation::Array(length) => types.array_of(from, *length),
            Derivation::Function(_) if types.array(from).is_some() || types.is_function(from) => {
                return self.fail(span, "a function cannot return an array or a function");
            }
            Derivation::Function(Parameters { locals, variadic, has_prototype, .. }) => {
                let declared = locals.iter().filter(|_| *has_prototype);
                let parameters = declared.map(|&local| self.unit.locals[local].ty.unqualified()).collect();
                let (variadic, has_prototype) = (*variadic, *has_prototype);
                types.function(Signature { result: from.unqualified(), parameters, variadic, has_prototype })
            }
        };
        if types.depth(ty) > MAX_NESTING {
            return self.fail(span, format!("this type is nested more than {MAX_NESTING} deep"));
        }
        if types.size(ty) > types.size_limit() {
            return self.fail(span, "this array is too large");
        }
        Ok(ty)
    }

    /// array-length: "[" ("static" | qualifier)* [expression | "*"] "]"
    fn array_length(&mut self) -> Parse<Length> {
        self.bump();
        while self.at(Kind::Static) || qualifier(self.peek().kind).is_some() {
            self.bump();
        }
        if self.eat(Kind::RightBracket) {
            return Ok(Length::Unknown);
        }
        if self.at(Kind::Star) && self.ahead(1).kind == Kind::RightBracket {
            self.at += 2;
            return Ok(Length::Variable(self.new_local(None, Type::SIZE, self.previous_span())));
        }
        let length = self.assignment()?;
        self.expect(Kind::RightBracket)?;
        let length = self.integer(length, "an array's length must be an integer");
        match self.unit.integer_constant(length) {
            _ if self.type_of(length) == Type::ERROR => Ok(Length::Fixed(1)),
            Some(..0) => self.fail(self.span_of(length), "an array's length cannot be negative"),
            Some(length) => Ok(Length::Fixed(length.try_into().unwrap_or(u64::MAX))),
            None if self.scopes.depth() == 1 => {
                self.fail(self.span_of(length), "an array outside a function needs a constant length")
            }
            None => {
                let length = self.convert(length, Type::SIZE);
                let (local, assignment) = self.save(length);
                self.sizes.push(assignment);
                Ok(Length::Variable(local))
            }
        }
    }

    /// parameters: "void" | (specifiers declarator),* ["," "..."] | name,*
    fn parameters(&mut self) -> Parse<Parameters> {
        let mut list = Parameters::default();
        if self.at(Kind::RightParen) {
            return Ok(list);
        }
        list.has_prototype = !self.at(Kind::Identifier) || self.at_declaration();
        let outer_sizes = std::mem::take(&mut self.sizes);
        self.scopes.enter();
        loop {
            if list.has_prototype && self.eat(Kind::Ellipsis) {
                list.variadic = true;
                break;
            }
            let (name, span, ty) = if list.has_prototype {
                self.parameter()?
            } else {
                self.identifier("a parameter name").map(|token| (Some(token.name), token.span, Type::INT))?
            };
            if !ty.is(Type::VOID) {
                let local = self.new_local(name, ty, span);
                list.locals.push(local);
                if let Some(name) = name {
                    self.declare(name, Entity::Local(local), span);
                }
            } else if name.is_some() || !list.locals.is_empty() || !self.at(Kind::RightParen) {
                return self.fail(span, "a parameter cannot have type 'void'");
            }
            if !self.eat(Kind::Comma) {
                break;
            }
        }
        self.scopes.leave();
        list.sizes = std::mem::replace(&mut self.sizes, outer_sizes);
        Ok(list)
    }

    fn parameter(&mut self) -> Parse<(Option<Name>, Span, Type)> {
        if !self.at_declaration() {
            return self.expected("the type of a parameter");
        }
        let specifiers = self.specifiers()?;
        let mut declarator = self.declarator(specifiers.ty)?;
        self.add_attributes(&mut declarator, specifiers.attributes);
        Ok((declarator.name, declarator.span, self.parameter_type(declarator.ty)))
    }

    /// A parameter declared as an array or a function is a pointer.
    pub(super) fn parameter_type(&mut self, ty: Type) -> Type {
        match *self.unit.types.kind(ty) {
            TypeKind::Array(element, _) => self.unit.types.pointer_to(element),
            TypeKind::Function(_) => self.unit.types.pointer_to(ty),
            TypeKind::Basic | TypeKind::Pointer(_) | TypeKind::Record(_) => ty,
        }
    }
}
