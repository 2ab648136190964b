//! Calls, and the functions that a call declares by itself.

use super::conversion::Purpose;
use super::scope::Entity;
use super::{Parse, Parser};
use crate::ast::{Attributes, ExprId, ExprKind, GlobalId, Linkage};
use crate::lexer::Lexer;
use crate::names::Name;
use crate::token::{Kind, Token};
use crate::types::{Signature, Type};
use crate::{Dialect, headers};
use terrace_source::{Diagnostic, Span};

impl Parser<'_> {
    pub(super) fn global(&mut self, global: GlobalId, span: Span) -> ExprId {
        if let Some(function) = &mut self.function {
            function.minds_errno |=
                matches!(&self.unit.names[self.unit.globals[global].name], "__errno_location" | "perror");
        }
        self.expr(ExprKind::Global(global), self.unit.globals[global].ty, span)
    }

    pub(super) fn call(&mut self, callee: ExprId, mut arguments: Vec<ExprId>) -> ExprId {
        let span = self.span_from(self.span_of(callee));
        let callee = self.value(callee);
        let function = self.unit.types.pointee(self.type_of(callee));
        let Some(signature) = function.and_then(|function| self.unit.types.signature(function)).cloned() else {
            return self.unfit(callee, "a call needs a function");
        };
        let parameters = if signature.has_prototype { signature.parameters.as_slice() } else { &[] };
        let takes_more = signature.variadic || !signature.has_prototype;
        if arguments.len() < parameters.len() || (arguments.len() > parameters.len() && !takes_more) {
            self.wrong_argument_count(callee, &signature, arguments.len(), span);
            return self.poisoned(span);
        }
        for (index, argument) in arguments.iter_mut().enumerate() {
            *argument = match parameters.get(index) {
                Some(&parameter) => self.assignable(*argument, parameter, Purpose::Argument(index)),
                None => self.extra_argument(*argument),
            };
        }
        if signature.variadic {
            self.check_format(callee, &arguments);
        }
        let result =
            if signature.result == Type::VOID { Type::VOID } else { self.require_complete(signature.result, span) };
        let arguments = self.unit.add_list(&arguments);
        self.expr(ExprKind::Call(callee, arguments), result, span)
    }

    fn wrong_argument_count(&mut self, callee: ExprId, signature: &Signature, given: usize, span: Span) {
        let takes = crate::count_of_arguments(signature.parameters.len(), signature.variadic);
        let function = self.unit.called_function(callee).map(|global| &self.unit.globals[global]);
        let subject = function.map_or("this function".to_owned(), |function| format!("'{}'", self.name(function.name)));
        let mut error = Diagnostic::error(span, format!("{subject} takes {takes}, but is given {given}"));
        error.notes.extend(function.map(|function| (function.span, "it is declared here".to_owned())));
        self.diagnostics.push(error);
    }

    /// An argument that no parameter gives a type to.
    fn extra_argument(&mut self, argument: ExprId) -> ExprId {
        let value = self.promoted(argument);
        match self.type_of(value) {
            Type::VOID => self.unfit(value, "an argument must be a value"),
            ty => self.convert(value, ty.promoted_as_argument()),
        }
    }

    /// A function that is called with no declaration in scope has its library prototype, or else returns `int`.
    pub(super) fn implicit_function(&mut self, token: Token) -> ExprId {
        let Token { name, span, .. } = token;
        let known = self.library_function(name);
        let message = format!("the function '{}' is not declared", self.name(name));
        if known.is_none() && headers::defining(self.name(name)).is_some() {
            self.undeclared(token, Diagnostic::error(span, message));
            return self.poisoned(span);
        }
        if self.dialect == Dialect::C {
            self.undeclared(token, Diagnostic::warning(span, message));
        }
        let global = known.unwrap_or_else(|| {
            let unknown =
                Signature { result: Type::INT, parameters: Vec::new(), variadic: false, has_prototype: false };
            let ty = self.unit.types.function(unknown);
            self.link(name, ty, span, Linkage::External, Attributes::default())
        });
        self.scopes.bind(name, Entity::Global(global), span);
        self.global(global, span)
    }

    /// Declares a function from its line in a built-in header, without the rest of that header.
    pub(super) fn library_function(&mut self, name: Name) -> Option<GlobalId> {
        if let Some(&known) = self.linked.get(&name) {
            return Some(known);
        }
        let (ty, attributes, span) = self.library_prototype(name)?;
        let global = self.link(name, ty, span, Linkage::External, attributes);
        self.implicit.insert(global);
        Some(global)
    }

    /// Gives nothing for a prototype that needs other types from its header.
    fn library_prototype(&mut self, name: Name) -> Option<(Type, Attributes, Span)> {
        let (header, line) = headers::prototype(self.name(name))?;
        self.parse_built_in(header, line, |parser| {
            let va_list = parser.unit.types.pointer_to(Type::CHAR);
            for (name, ty) in [
                ("size_t", Type::SIZE),
                ("__builtin_va_list", va_list),
                ("FILE", Type::VOID),
                ("wchar_t", Type::INT),
                ("wint_t", Type::UNSIGNED),
                ("time_t", Type::LONG_LONG),
            ] {
                parser.scopes.bind(parser.unit.names.intern(name), Entity::Typedef(ty), Span::NONE);
            }
            let specifiers = parser.specifiers()?;
            let declarator = parser.declarator(specifiers.ty)?;
            Ok((declarator.ty, specifiers.attributes, declarator.span))
        })
    }

    /// Runs `parse` on a text of the compiler's own, in a new scope. Gives nothing if it has anything to report.
    pub(super) fn parse_built_in<T>(
        &mut self,
        file: &str,
        text: &str,
        parse: impl FnOnce(&mut Self) -> Parse<T>,
    ) -> Option<T> {
        let mut lexer = Lexer::new(self.sources.add(&format!("<{file}>"), text));
        let mut tokens = Vec::new();
        while tokens.last().is_none_or(|last: &Token| last.kind != Kind::End) {
            tokens.push(lexer.next(&mut self.unit.names).as_keyword());
        }
        let tokens = std::mem::replace(&mut self.tokens, tokens);
        let (at, depth, scopes) = (std::mem::take(&mut self.at), std::mem::take(&mut self.depth), self.scopes.depth());
        let reported = std::mem::take(self.diagnostics);
        self.scopes.enter();
        let parsed = parse(self);
        let is_clean = std::mem::replace(self.diagnostics, reported).as_slice().is_empty();
        (self.tokens, self.at, self.depth) = (tokens, at, depth);
        self.scopes.leave_to(scopes);
        parsed.ok().filter(|_| is_clean)
    }
}
