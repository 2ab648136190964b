//! Parses tokens straight into the typed tree: C cannot be parsed without knowing which names are types.
//!
//! A syntax error abandons the statement or declaration that holds it, and parsing resumes at the next one. A type
//! error gives an expression of [`Type::ERROR`], which later checks accept silently.

mod atomic;
mod attribute;
mod bit_field;
mod builtin;
mod call;
mod cleanup;
mod complex;
mod conversion;
mod declaration;
mod declarator;
mod expression;
mod format;
mod function;
mod initializer;
mod linking;
mod operator;
mod primary;
mod record;
mod scope;
mod specifier;
mod statement;
mod vector;

pub use attribute::is_supported_attribute;
pub use builtin::is_builtin;

use crate::ast::{
    Changes, Expr, ExprId, ExprKind, GlobalId, InitializerItem, Local, LocalId, Stmt, StmtId, StmtKind, Unit,
};
use crate::names::Name;
use crate::preprocess::Preprocessed;
use crate::token::{Kind, Token};
use crate::types::{Type, Types};
use crate::{Dialect, MAX_NESTING};
use rustc_hash::{FxHashMap, FxHashSet};
use terrace_dialects::InitialData;
use terrace_ir::Target;
use terrace_source::{Diagnostic, Diagnostics, SourceMap, Span};

pub fn parse(
    input: Preprocessed,
    target: Target,
    dialect: Dialect,
    sources: &mut SourceMap,
    diagnostics: &mut Diagnostics,
) -> Option<Unit> {
    let reported = diagnostics.as_slice().len();
    let mut parser = Parser {
        unit: Unit::new(input.names, Types::new(target), dialect, input.tokens.len() / 2),
        tokens: input.tokens,
        at: 0,
        packing: input.packing,
        dialect,
        sources,
        diagnostics,
        scopes: scope::Scopes::default(),
        linked: FxHashMap::default(),
        implicit: FxHashSet::default(),
        function: None,
        deferred: Vec::new(),
        sizes: Vec::new(),
        odd_widths: FxHashMap::default(),
        in_static_initializer: false,
        initial_data: InitialData::default(),
        depth: 0,
    };
    parser.translation_unit();
    input.origins.explain(parser.diagnostics, reported, parser.sources);
    (!parser.diagnostics.has_errors()).then_some(parser.unit)
}

/// A syntax error was reported, and the construct being parsed is given up.
struct Abandoned;

type Parse<T> = Result<T, Abandoned>;

struct Parser<'a> {
    unit: Unit,
    tokens: Vec<Token>,
    at: usize,
    packing: Vec<(usize, Option<u64>)>,
    dialect: Dialect,
    sources: &'a mut SourceMap,
    diagnostics: &'a mut Diagnostics,
    scopes: scope::Scopes,
    /// Everything with linkage, whether or not a declaration of it is in scope.
    linked: FxHashMap<Name, GlobalId>,
    /// Library functions that were used with no prototype, which the program may still declare in its own way.
    implicit: FxHashSet<GlobalId>,
    function: Option<function::FunctionState>,
    /// In tinyC, bodies wait for the end of the file, so that they see every declaration in it.
    deferred: Vec<function::Body>,
    /// Assignments of the lengths of variable-length arrays, which whoever parsed the type must place in the tree.
    sizes: Vec<ExprId>,
    /// The values that have fewer bits than their types; see [`bit_field`].
    odd_widths: FxHashMap<ExprId, u32>,
    /// Whether compound literals are static objects, even inside a function.
    in_static_initializer: bool,
    initial_data: InitialData,
    depth: u32,
}

impl Parser<'_> {
    /// translation-unit: (declaration | function-definition)*
    fn translation_unit(&mut self) {
        self.predeclare();
        self.scopes.enter();
        while !self.at(Kind::End) && !self.diagnostics.is_full() {
            let start = self.at;
            self.recovering(Self::external_declaration);
            self.at += usize::from(self.at == start);
        }
        for body in std::mem::take(&mut self.deferred) {
            self.recovering(|parser| parser.function_body(body));
        }
        self.finish_tentative_definitions();
        if !self.diagnostics.has_errors() {
            self.apply_link_attributes();
        }
    }

    fn peek(&self) -> Token {
        self.tokens[self.at]
    }

    fn ahead(&self, distance: usize) -> Token {
        self.tokens[(self.at + distance).min(self.tokens.len() - 1)]
    }

    fn at(&self, kind: Kind) -> bool {
        self.tokens[self.at].kind == kind
    }

    fn bump(&mut self) -> Token {
        let token = self.peek();
        self.at += usize::from(token.kind != Kind::End);
        token
    }

    fn eat(&mut self, kind: Kind) -> bool {
        let found = self.at(kind);
        self.at += usize::from(found);
        found
    }

    fn expect(&mut self, kind: Kind) -> Parse<()> {
        if self.eat(kind) { Ok(()) } else { self.missing(kind) }
    }

    #[cold]
    fn missing(&mut self, kind: Kind) -> Parse<()> {
        let wanted = format!("'{}'", kind.punctuator().unwrap_or("while"));
        let next = self.peek();
        if next.kind == Kind::Stray || !(next.starts_line || matches!(next.kind, Kind::RightBrace | Kind::End)) {
            return self.expected(&wanted);
        }
        let end = self.previous_span().end;
        self.error(Span::new(end, end), format!("expected {wanted}"));
        // What follows a semicolon forgotten at the end of a line is very likely sound.
        if kind == Kind::Semicolon { Ok(()) } else { Err(Abandoned) }
    }

    #[cold]
    fn expected<T>(&mut self, wanted: &str) -> Parse<T> {
        let token = self.peek();
        let spelling = self.spelling(token);
        let message = match token.kind {
            Kind::End => return self.fail(self.previous_span(), format!("expected {wanted}, but the file ends here")),
            Kind::Unsupported => format!("'{spelling}' is not supported yet"),
            Kind::Stray if spelling.contains(['"', '\'']) => "this quote is not closed on its line".to_owned(),
            Kind::Stray => format!("the character '{}' cannot appear here", spelling.escape_debug()),
            _ => format!("expected {wanted}, found '{spelling}'"),
        };
        self.fail(token.span, message)
    }

    fn identifier(&mut self, wanted: &str) -> Parse<Token> {
        if self.at(Kind::Identifier) { Ok(self.bump()) } else { self.expected(wanted) }
    }

    fn parenthesized<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        self.expect(Kind::LeftParen)?;
        let inside = rule(self)?;
        self.expect(Kind::RightParen)?;
        Ok(inside)
    }

    /// Skips from an opening bracket to just after its `close`, whatever other brackets are unbalanced inside.
    fn skip_to_matching(&mut self, close: Kind) {
        let (open, mut depth) = (self.peek().kind, 0);
        loop {
            let kind = self.bump().kind;
            depth += i32::from(kind == open) - i32::from(kind == close);
            if depth == 0 || kind == Kind::End {
                return;
            }
        }
    }

    /// Parses a statement or declaration; if that is abandoned, skips the rest of it.
    fn recovering(&mut self, rule: impl FnOnce(&mut Self) -> Parse<()>) {
        let (start, depth, scopes) = (self.at, self.depth, self.scopes.depth());
        if rule(self).is_err() {
            self.depth = depth;
            self.scopes.leave_to(scopes);
            self.skip_rest(start);
        }
    }

    #[cold]
    fn skip_rest(&mut self, start: usize) {
        let failed_at = std::mem::replace(&mut self.at, start);
        // The semicolons in the header of a `for` do not end the statement.
        let mut semicolons = if self.at(Kind::For) { 2 } else { 0 };
        loop {
            let kind = self.peek().kind;
            match kind {
                Kind::End => return,
                Kind::RightBrace if self.at >= failed_at => return,
                Kind::LeftBrace => self.skip_to_matching(Kind::RightBrace),
                _ => self.at += 1,
            }
            semicolons -= i32::from(kind == Kind::Semicolon);
            let ends =
                (kind == Kind::Semicolon && semicolons < 0) || (kind == Kind::LeftBrace && self.peek().starts_line);
            if ends && self.at > failed_at && !(self.at(Kind::Else) && self.tokens[start].kind == Kind::If) {
                return;
            }
        }
    }

    /// Goes one level deeper into the tree, whose height is capped because later walks are recursive.
    fn descend(&mut self) -> Parse<()> {
        self.depth += 1;
        if self.depth <= MAX_NESTING {
            return Ok(());
        }
        self.fail(self.peek().span, format!("this is nested more than {MAX_NESTING} deep"))
    }

    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        self.descend()?;
        let result = rule(self);
        self.depth -= 1;
        result
    }

    fn previous_span(&self) -> Span {
        self.tokens[self.at.saturating_sub(1)].span
    }

    fn span_from(&self, start: Span) -> Span {
        start.to(self.previous_span())
    }

    fn spelling(&self, token: Token) -> &str {
        token.spelling(&self.unit.names)
    }

    fn name(&self, name: Name) -> &str {
        &self.unit.names[name]
    }

    fn error(&mut self, span: Span, message: impl Into<String>) {
        self.diagnostics.error(span, message);
    }

    fn warn(&mut self, span: Span, message: impl Into<String>) {
        self.diagnostics.push(Diagnostic::warning(span, message));
    }

    fn fail<T>(&mut self, span: Span, message: impl Into<String>) -> Parse<T> {
        self.error(span, message);
        Err(Abandoned)
    }

    fn expr(&mut self, kind: ExprKind, ty: Type, span: Span) -> ExprId {
        self.unit.exprs.push(Expr { kind, ty, span })
    }

    fn int(&mut self, value: i64, ty: Type, span: Span) -> ExprId {
        self.expr(ExprKind::Int(value), ty, span)
    }

    fn poisoned(&mut self, span: Span) -> ExprId {
        self.expr(ExprKind::Error, Type::ERROR, span)
    }

    fn invalid(&mut self, span: Span, message: impl Into<String>) -> ExprId {
        self.error(span, message);
        self.poisoned(span)
    }

    /// Reports that `expr` has an unfit type, unless it is already known to be wrong.
    fn unfit(&mut self, expr: ExprId, needed: &str) -> ExprId {
        let Expr { ty, span, .. } = self.unit.exprs[expr];
        if ty == Type::ERROR { expr } else { self.invalid(span, format!("{needed}, not '{}'", self.unit.describe(ty))) }
    }

    fn type_of(&self, expr: ExprId) -> Type {
        self.unit.type_of(expr)
    }

    fn span_of(&self, expr: ExprId) -> Span {
        self.unit.exprs[expr].span
    }

    fn stmt(&mut self, kind: StmtKind, span: Span) -> StmtId {
        self.unit.stmts.push(Stmt { kind, span })
    }

    fn new_local(&mut self, name: Option<Name>, ty: Type, span: Span) -> LocalId {
        self.unit.locals.push(Local { name, ty, span, align: 0, constant: None, changes: Changes::Never })
    }

    /// A new hidden variable, and an expression that stores `value` in it.
    fn save(&mut self, value: ExprId) -> (LocalId, ExprId) {
        let Expr { ty, span, .. } = self.unit.exprs[value];
        let local = self.new_local(None, ty, span);
        let variable = self.expr(ExprKind::Local(local), ty, span);
        self.note_change(variable, Changes::ByAssignment);
        (local, self.expr(ExprKind::Assign(variable, value), ty, span))
    }

    /// A hidden variable that holds the value of `expr` once `effects` have run.
    fn held(&mut self, expr: ExprId, effects: &mut Vec<ExprId>) -> ExprId {
        let value = self.value(expr);
        let Expr { kind, ty, span } = self.unit.exprs[value];
        match kind {
            ExprKind::Error | ExprKind::Int(_) | ExprKind::Float(_) => return value,
            _ if ty == Type::VOID => return self.unfit(value, "a value is needed here"),
            _ => {}
        }
        let (local, store) = self.save(value);
        effects.push(store);
        self.expr(ExprKind::Local(local), ty, span)
    }

    /// A value that is made of these items.
    fn composed(&mut self, ty: Type, items: Vec<InitializerItem>, span: Span) -> ExprId {
        let literal = ExprKind::CompoundLiteral(self.new_local(None, ty, span), self.unit.initializers.push(items));
        let literal = self.expr(literal, ty, span);
        self.expr(ExprKind::Convert(literal), ty, span)
    }

    fn note_change(&mut self, target: ExprId, changes: Changes) {
        if let ExprKind::Local(local) = self.unit.exprs[target].kind {
            self.unit.locals[local].changes = changes.max(self.unit.locals[local].changes);
        }
    }

    /// `effects..., value`.
    fn sequence(&mut self, mut effects: Vec<ExprId>, value: ExprId) -> ExprId {
        let Some(&first) = effects.first() else { return value };
        effects.push(value);
        let list = self.unit.add_list(&effects);
        self.expr(ExprKind::Comma(list), self.type_of(value), self.span_of(first).to(self.span_of(value)))
    }
}
