//! GNU and C23 attributes.

use super::declarator::Declarator;
use super::{Parse, Parser};
use crate::ast::{Attributes, Format};
use crate::names::Name;
use crate::token::Kind;
use crate::types::Type;

const MAX_ALIGNMENT: i128 = 1 << 12;

const HONOURED: &str = "alias aligned cleanup constructor destructor import_module import_name may_alias mode \
    noinline noreturn packed vector_size weak";

/// Hints and promises that a program means the same without.
const HINTS: &str = "access alloc_align alloc_size always_inline artificial cdecl cold const deprecated \
    designated_init error externally_visible fallthrough flatten format format_arg gnu_inline hot leaf malloc \
    maybe_unused no_instrument_function no_sanitize noclone nodiscard noipa nonnull nonstring nothrow optimize pure \
    reproducible returns_nonnull sentinel stdcall target unsequenced unused used visibility \
    warn_unused_result warning";

/// Ignoring these would change what a program does.
const REFUSED: &str = "export_name ext_vector_type ifunc ms_abi ms_struct naked overloadable returns_twice \
    scalar_storage_order section transparent_union weakref";

fn plain(name: &str) -> &str {
    name.strip_circumfix("__", "__").unwrap_or(name)
}

pub fn is_supported_attribute(name: &str) -> bool {
    HONOURED.split(' ').chain(HINTS.split(' ')).any(|known| known == plain(name))
}

impl Parser<'_> {
    pub(super) fn at_attribute(&self) -> bool {
        self.at(Kind::Attribute) || (self.at(Kind::LeftBracket) && self.ahead(1).kind == Kind::LeftBracket)
    }

    /// attributes: ("__attribute__" "((" attribute,* "))" | "[[" attribute,* "]]")*
    pub(super) fn attributes(&mut self, attributes: &mut Attributes) -> Parse<()> {
        while self.at_attribute() {
            let (open, close) = match self.eat(Kind::Attribute) {
                true => (Kind::LeftParen, Kind::RightParen),
                false => (Kind::LeftBracket, Kind::RightBracket),
            };
            self.expect(open)?;
            self.expect(open)?;
            while !self.eat(close) {
                if !self.eat(Kind::Comma) {
                    self.attribute(attributes)?;
                }
            }
            self.expect(close)?;
        }
        Ok(())
    }

    pub(super) fn skip_attributes(&mut self) -> Parse<()> {
        self.attributes(&mut Attributes::default())
    }

    /// attribute: [vendor "::"] name ["(" arguments ")"]
    fn attribute(&mut self, attributes: &mut Attributes) -> Parse<()> {
        if self.ahead(1).kind == Kind::Colon && self.ahead(2).kind == Kind::Colon {
            self.at += 3;
        }
        let token = if self.at(Kind::Const) { self.bump() } else { self.identifier("an attribute")? };
        let name = plain(self.spelling(token)).to_owned();
        match name.as_str() {
            "aligned" if self.at(Kind::LeftParen) => {
                attributes.align = attributes.align.max(self.parenthesized(Self::alignment)?)
            }
            "aligned" => attributes.align = attributes.align.max(16),
            "alias" => attributes.alias = Some(self.parenthesized(Self::string_as_name)?),
            "cleanup" => attributes.cleanup = Some(self.parenthesized(|parser| parser.nested(Self::primary))?),
            "constructor" => attributes.constructor = Some(self.priority()?),
            "destructor" => attributes.destructor = Some(self.priority()?),
            "format" => attributes.format = self.parenthesized(Self::format_attribute)?,
            "mode" => attributes.mode = Some(self.parenthesized(Self::mode)?),
            "vector_size" => {
                let bytes = self.parenthesized(|parser| parser.nested(Self::integer_constant))?;
                attributes.vector_size = Some(bytes.try_into().unwrap_or(0));
            }
            "weak" => attributes.weak = true,
            "import_module" => attributes.import_module = Some(self.parenthesized(Self::string_as_name)?),
            "import_name" => attributes.import_name = Some(self.parenthesized(Self::string_as_name)?),
            "may_alias" => self.unit.strict_aliasing = false,
            "noinline" => attributes.no_inline = true,
            "noreturn" => attributes.no_return = true,
            "packed" => attributes.packed = true,
            _ if is_supported_attribute(&name) => {}
            _ if REFUSED.split(' ').any(|refused| refused == name) => {
                self.error(token.span, format!("the '{name}' attribute is not supported yet"));
            }
            _ => self.warn(token.span, format!("the attribute '{name}' is unknown, and is ignored")),
        }
        if self.at(Kind::LeftParen) {
            self.skip_to_matching(Kind::RightParen);
        }
        Ok(())
    }

    fn priority(&mut self) -> Parse<u16> {
        if !self.at(Kind::LeftParen) {
            return Ok(u16::MAX);
        }
        let start = self.peek().span;
        let priority = self.parenthesized(|parser| parser.nested(Self::integer_constant))?;
        priority.try_into().or_else(|_| self.fail(self.span_from(start), "a priority must be from 0 to 65535"))
    }

    /// format: family "," template-position "," first-argument-position
    fn format_attribute(&mut self) -> Parse<Option<Format>> {
        let family = self.identifier("'printf' or 'scanf'")?;
        let mut index = || {
            self.expect(Kind::Comma)?;
            Ok(u8::try_from(self.nested(Self::integer_constant)?).ok().and_then(|position| position.checked_sub(1)))
        };
        Ok(match (index()?, index()?, plain(self.spelling(family))) {
            (Some(template), Some(first), family @ ("printf" | "scanf")) => {
                Some(Format { scans: family == "scanf", template, first })
            }
            _ => None,
        })
    }

    fn mode(&mut self) -> Parse<Type> {
        let token = self.identifier("a mode")?;
        Ok(match plain(self.spelling(token)) {
            "QI" | "byte" => Type::SIGNED_CHAR,
            "HI" => Type::SHORT,
            "SI" => Type::INT,
            "DI" if self.unit.types.size(Type::LONG) == 4 => Type::LONG_LONG,
            "DI" | "word" | "pointer" => Type::LONG,
            "TI" => Type::INT128,
            "SF" => Type::FLOAT,
            "DF" => Type::DOUBLE,
            other => return self.fail(token.span, format!("the mode '{other}' is not supported yet")),
        })
    }

    /// Gives a declarator the attributes of its specifiers, and applies those that change its type.
    pub(super) fn add_attributes(&mut self, declarator: &mut Declarator, shared: Attributes) {
        declarator.attributes.merge(shared);
        self.apply_mode(declarator);
        if let Some(bytes) = declarator.attributes.vector_size {
            declarator.ty = self.vector_type(declarator.ty, bytes, declarator.span);
        }
    }

    fn apply_mode(&mut self, declarator: &mut Declarator) {
        let (Some(mode), ty) = (declarator.attributes.mode, declarator.ty) else { return };
        if !ty.is_arithmetic() || ty.is_float() != mode.is_float() {
            return self.error(declarator.span, format!("this mode does not suit '{}'", self.unit.describe(ty)));
        }
        declarator.ty =
            self.unit.types.qualified(if ty.is_signed() { mode } else { mode.to_unsigned() }, ty.qualifiers());
    }

    /// The operand of `_Alignas` or `aligned`.
    pub(super) fn alignment(&mut self) -> Parse<u64> {
        if self.starts_type(self.peek()) {
            return self.type_name().map(|ty| self.unit.types.align(ty));
        }
        let start = self.peek().span;
        match self.nested(Self::integer_constant)? {
            align @ 0..=MAX_ALIGNMENT if align.count_ones() <= 1 => Ok(align as u64),
            _ => self
                .fail(self.span_from(start), format!("an alignment must be a power of two, at most {MAX_ALIGNMENT}")),
        }
    }

    pub(super) fn string_as_name(&mut self) -> Parse<Name> {
        let text = self.string_as_text()?;
        Ok(self.unit.names.intern(&text))
    }
}
