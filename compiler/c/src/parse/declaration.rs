//! Declarations of objects, functions and typedefs, and how repeated ones link up.

use super::cleanup::Guarded;
use super::declarator::Declarator;
use super::scope::Entity;
use super::specifier::{Specifiers, Storage};
use super::{Parse, Parser};
use crate::ast::{
    Attributes, Definition, ExprId, ExprKind, Global, GlobalId, InitializerId, InitializerItem, Linkage, LocalId,
    StmtId, StmtKind,
};
use crate::constant::{Constant, Data};
use crate::names::Name;
use crate::token::Kind;
use crate::types::{Length, Qualifiers, Type};
use terrace_source::{Diagnostic, Span};

impl Parser<'_> {
    pub(super) fn external_declaration(&mut self) -> Parse<()> {
        while self.eat(Kind::Extension) {}
        match self.peek().kind {
            Kind::Semicolon => self.expect(Kind::Semicolon),
            Kind::Asm => self.fail(self.peek().span, "assembly outside a function is not supported"),
            // Old programs leave out `int`.
            _ if self.at(Kind::Identifier) || self.at_declaration() => self.declaration(&mut Vec::new()),
            _ => self.expected("a declaration"),
        }
    }

    /// declaration: specifiers (declarator ["=" initializer]),* ";" | function-definition | static-assertion
    ///
    /// Adds what must happen at run time to `block`.
    pub(super) fn declaration(&mut self, block: &mut Vec<StmtId>) -> Parse<()> {
        if self.at(Kind::StaticAssert) {
            return self.static_assertion();
        }
        let outer_sizes = std::mem::take(&mut self.sizes);
        let specifiers = self.specifiers()?;
        let mut more = !self.at(Kind::Semicolon);
        while more {
            let mut declarator = self.declarator(specifiers.ty)?;
            let Some(name) = declarator.name else { return self.expected("a name to declare") };
            if self.eat(Kind::Asm) {
                declarator.attributes.symbol = Some(self.parenthesized(Self::string_as_name)?);
                self.attributes(&mut declarator.attributes)?;
            }
            self.add_attributes(&mut declarator, specifiers.attributes);
            let is_old_style =
                declarator.parameters.as_ref().is_some_and(|list| !list.has_prototype && !list.locals.is_empty());
            if (declarator.parameters.is_some() && self.at(Kind::LeftBrace)) || (is_old_style && self.at_declaration())
            {
                return self.function_definition(name, specifiers, declarator);
            }
            for size in std::mem::take(&mut self.sizes) {
                block.push(self.stmt(StmtKind::Expr(size), self.span_of(size)));
            }
            block.extend(self.init_declarator(name, specifiers, &declarator)?);
            more = self.eat(Kind::Comma);
        }
        self.sizes = outer_sizes;
        self.expect(Kind::Semicolon)
    }

    fn init_declarator(
        &mut self,
        name: Name,
        specifiers: Specifiers,
        declarator: &Declarator,
    ) -> Parse<Option<StmtId>> {
        let &Declarator { ty, span, attributes, .. } = declarator;
        let (in_function, types) = (self.function.is_some(), &self.unit.types);
        match specifiers.storage {
            Storage::None | Storage::Automatic if specifiers.infers => {
                return self.inferred_variable(name, declarator).map(Some);
            }
            _ if specifiers.infers => {
                return self.fail(span, "'__auto_type' is only supported for automatic variables");
            }
            Storage::Typedef => {
                let ty = if attributes.align == 0 || ty == Type::ERROR { ty } else { ty.aligned(attributes.align) };
                self.declare(name, Entity::Typedef(ty), span);
            }
            _ if let Some(signature) = types.signature(ty) => {
                // `int printf();` must still be called as the variadic function that it is.
                if !signature.has_prototype {
                    self.library_function(name);
                }
                self.declare_linked(name, specifiers, declarator);
            }
            Storage::None | Storage::Automatic if in_function => {
                return self.automatic_variable(name, declarator).map(Some);
            }
            _ if types.is_variable(ty) => return self.fail(span, "a variable-length array cannot be static or extern"),
            Storage::Automatic => return self.fail(span, "'auto' and 'register' belong inside a function"),
            Storage::Static if in_function => {
                let global = self.unlinked_global(name, ty, span, attributes);
                self.declare(name, Entity::Global(global), span);
                self.static_variable(global, span)?;
            }
            Storage::None | Storage::Static | Storage::Extern => {
                let global = self.declare_linked(name, specifiers, declarator);
                if specifiers.storage != Storage::Extern || (self.at(Kind::Equal) && !in_function) {
                    self.static_variable(global, span)?;
                }
            }
        }
        Ok(None)
    }

    fn automatic_variable(&mut self, name: Name, declarator: &Declarator) -> Parse<StmtId> {
        let &Declarator { mut ty, span, .. } = declarator;
        let local = self.new_local(Some(name), ty, span);
        self.unit.locals[local].align = declarator.attributes.align;
        self.declare(name, Entity::Local(local), span);
        let mut initializer = None;
        if self.eat(Kind::Equal) {
            let items;
            (ty, items) = self.initializer(ty, span)?;
            self.refuse_flexible_items(ty, items, span);
            self.unit.locals[local].constant = self.known_constant(ty, items);
            initializer = Some(items);
        }
        self.unit.locals[local].ty = self.require_complete(ty, span);
        Ok(self.begin_lifetime(local, initializer, declarator))
    }

    /// `__auto_type name = value`.
    fn inferred_variable(&mut self, name: Name, declarator: &Declarator) -> Parse<StmtId> {
        self.expect(Kind::Equal)?;
        let value = self.assignment().map(|value| self.value(value))?;
        let ty = self.require_complete(self.type_of(value), declarator.span);
        let items =
            self.unit.initializers.push(vec![InitializerItem { offset: 0, ty, bits: None, value: Some(value) }]);
        let ty = self.unit.types.qualified(ty, declarator.ty.qualifiers());
        let local = self.new_local(Some(name), ty, declarator.span);
        self.declare(name, Entity::Local(local), declarator.span);
        Ok(self.begin_lifetime(local, Some(items), declarator))
    }

    fn begin_lifetime(
        &mut self,
        local: LocalId,
        initializer: Option<InitializerId>,
        declarator: &Declarator,
    ) -> StmtId {
        let (ty, span) = (self.unit.locals[local].ty, declarator.span);
        self.unit.locals[local].align = declarator.attributes.align;
        let cleanup = declarator.attributes.cleanup.map(|function| self.cleanup_call(function, local, span));
        if self.unit.types.is_variable(ty) || cleanup.is_some() {
            self.state().guarded.push(Guarded { local, cleanup });
        }
        self.stmt(StmtKind::Declare(local, initializer), self.span_from(span))
    }

    /// Only a static object can grow to hold the elements of its flexible array member.
    pub(super) fn refuse_flexible_items(&mut self, ty: Type, items: InitializerId, span: Span) {
        if self.initializer_end(items) > self.unit.types.size(ty) && ty != Type::ERROR {
            self.error(span, "only a static object may initialize a flexible array member");
        }
    }

    fn initializer_end(&self, items: InitializerId) -> u64 {
        let stores = self.unit.initializers[items].iter().filter(|item| item.bits.is_none());
        stores.map(|item| item.offset + self.unit.types.size(item.ty)).max().unwrap_or(0)
    }

    pub(super) fn require_complete(&mut self, ty: Type, span: Span) -> Type {
        if self.unit.types.is_complete(ty) {
            return ty;
        }
        self.error(span, format!("the type '{}' is incomplete, so its size is unknown", self.unit.describe(ty)));
        Type::ERROR
    }

    fn known_constant(&mut self, ty: Type, items: InitializerId) -> Option<ExprId> {
        if ty.qualifiers() != Qualifiers::CONST || !ty.is_arithmetic() || !self.unit.enforces_const {
            return None;
        }
        let value = self.unit.initializers[items].last()?.value?;
        let literal = match self.unit.constant(value)? {
            Constant::Int(number) if self.unit.types.size(ty) <= 8 => ExprKind::Int(number as i64),
            Constant::Float(number) => ExprKind::Float(number),
            Constant::Int(_) | Constant::Address(_) => return None,
        };
        Some(self.expr(literal, ty.unqualified(), self.span_of(value)))
    }

    fn static_variable(&mut self, global: GlobalId, span: Span) -> Parse<()> {
        let Global { name, ty, span: earlier, ref definition, .. } = self.unit.globals[global];
        let (declared_only, defined) =
            (matches!(definition, Definition::Elsewhere), matches!(definition, Definition::Object(..)));
        if self.eat(Kind::Equal) {
            if defined {
                self.clash(span, format!("'{}' is defined twice", self.name(name)), earlier);
            }
            let outer = std::mem::replace(&mut self.in_static_initializer, true);
            let initializer = self.initializer(ty, span);
            self.in_static_initializer = outer;
            let (ty, items) = initializer?;
            self.define_static(global, ty, items);
        } else if declared_only {
            self.unit.globals[global].definition = Definition::Tentative;
        }
        Ok(())
    }

    pub(super) fn define_static(&mut self, global: GlobalId, ty: Type, items: InitializerId) {
        let (stores, size) =
            (&self.unit.initializers[items], self.unit.types.size(ty).max(self.initializer_end(items)));
        let last = stores.iter().filter_map(|item| Some((item.offset, item.value?))).max_by_key(|store| store.0);
        let (reach, span) = last.map_or((0, Span::NONE), |(offset, value)| (offset, self.span_of(value)));
        let data = self.initial_data.add(reach, span).and_then(|()| {
            let unknown =
                |value| Diagnostic::error(self.span_of(value), "a static object's initializer must be constant");
            self.unit.static_data(stores).map_err(unknown)
        });
        let data = Data { size, ..data.map_err(|error| self.diagnostics.push(error)).unwrap_or_default() };
        let constant = self.known_constant(ty, items).filter(|_| !self.unit.globals[global].attributes.weak);
        let global = &mut self.unit.globals[global];
        (global.ty, global.constant, global.definition) = (ty, constant, Definition::Object(items, data));
    }

    /// A static object that other declarations cannot refer to.
    pub(super) fn unlinked_global(&mut self, name: Name, ty: Type, span: Span, attributes: Attributes) -> GlobalId {
        let symbol = self.unit.names.intern(&format!("{}.{}", self.name(name), self.unit.globals.len()));
        let (linkage, definition) = (Linkage::Internal, Definition::Elsewhere);
        self.unit.globals.push(Global { name, symbol, ty, span, linkage, definition, attributes, constant: None })
    }

    pub(super) fn declare_linked(&mut self, name: Name, specifiers: Specifiers, declarator: &Declarator) -> GlobalId {
        let linkage = match specifiers.storage {
            Storage::Static => Linkage::Internal,
            Storage::None if specifiers.inline && self.name(name) != "main" => Linkage::Inline,
            _ => Linkage::External,
        };
        let global = self.link(name, declarator.ty, declarator.span, linkage, declarator.attributes);
        self.declare(name, Entity::Global(global), declarator.span);
        global
    }

    /// The global that this declaration names, with what the declaration adds to earlier ones.
    pub(super) fn link(
        &mut self,
        name: Name,
        ty: Type,
        span: Span,
        linkage: Linkage,
        attributes: Attributes,
    ) -> GlobalId {
        let id = *self.linked.entry(name).or_insert_with(|| {
            let definition = Definition::Elsewhere;
            self.unit.globals.push(Global {
                name,
                symbol: name,
                ty,
                span,
                linkage,
                definition,
                attributes,
                constant: None,
            })
        });
        let Global { ty: old, span: earlier, ref definition, .. } = self.unit.globals[id];
        if self.unit.types.compatible(old, ty) {
            self.unit.globals[id].ty = self.unit.types.composite(old, ty);
        } else if matches!(definition, Definition::Elsewhere)
            && self.unit.types.is_function(old) == self.unit.types.is_function(ty)
            && (self.overrides_library(earlier, span) || self.implicit.contains(&id))
        {
            self.unit.globals[id].ty = ty;
        } else {
            let (new, old) = (self.unit.describe(ty), self.unit.describe(old));
            self.clash(span, format!("'{}' is declared as '{new}', but was '{old}' before", self.name(name)), earlier);
        }
        let global = &mut self.unit.globals[id];
        global.attributes.merge(attributes);
        global.symbol = global.attributes.symbol.unwrap_or(name);
        if linkage == Linkage::Internal || (global.linkage, linkage) == (Linkage::Inline, Linkage::External) {
            global.linkage = linkage;
        }
        id
    }

    /// An object declared with no initializer must have a size by the end of the file.
    pub(super) fn finish_tentative_definitions(&mut self) {
        for id in self.unit.globals.keys() {
            let Global { ty, span, definition: Definition::Tentative, .. } = self.unit.globals[id] else { continue };
            self.unit.globals[id].ty = match self.unit.types.array(ty) {
                Some((element, Length::Unknown)) => self.unit.types.array_of(element, Length::Fixed(1)),
                _ => self.require_complete(ty, span),
            };
        }
    }

    /// static-assertion: "_Static_assert" "(" constant ["," string] ")" ";"
    pub(super) fn static_assertion(&mut self) -> Parse<()> {
        let start = self.bump().span;
        self.expect(Kind::LeftParen)?;
        let holds = self.integer_constant()? != 0;
        let reason = if self.eat(Kind::Comma) { format!(": {}", self.string_as_text()?) } else { String::new() };
        self.expect(Kind::RightParen)?;
        if !holds {
            self.error(self.span_from(start), format!("static assertion failed{reason}"));
        }
        self.expect(Kind::Semicolon)
    }
}
