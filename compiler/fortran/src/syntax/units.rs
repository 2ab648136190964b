//! Program units and subprograms.

use super::ast::*;
use super::cursor::{Parsed, Parser};

const PREFIXES: &[(&str, Flag)] = &[
    ("pure", Flag::Pure),
    ("simple", Flag::Pure),
    ("impure", Flag::Impure),
    ("elemental", Flag::Elemental),
    ("recursive", Flag::Recursive),
    ("non_recursive", Flag::NonRecursive),
    ("module", Flag::Module),
];

impl Unit {
    fn new(kind: UnitKind, name: Ident) -> Unit {
        let (ancestors, prefixes, signature, declarations, body, contains) = Default::default();
        Unit { kind, name, ancestors, prefixes, result_type: None, signature, declarations, body, contains }
    }
}

impl UnitKind {
    pub fn keyword(self) -> &'static str {
        match self {
            UnitKind::Program => "program",
            UnitKind::Module => "module",
            UnitKind::Submodule => "submodule",
            UnitKind::BlockData => "block data",
            UnitKind::Subroutine => "subroutine",
            UnitKind::Function => "function",
            UnitKind::ModuleProcedure => "procedure",
        }
    }
}

impl Parser<'_> {
    pub fn file(mut self) -> Ast {
        let mut units = Vec::new();
        while !self.at_end_of_file() {
            if self.at_unit_end() && !self.looking_at(|p| p.eat("end") && (p.at_end() || p.keyword("program"))) {
                let span = self.statement_span();
                self.error(span, "this END has nothing to close");
                self.next_statement();
                continue;
            }
            let start = self.mark();
            units.extend(self.program_unit());
            if self.at == start {
                self.next_statement();
            }
        }
        Ast { units }
    }

    fn program_unit(&mut self) -> Option<Unit> {
        let unnamed = |p: &mut Self, name: &str| Ident { name: name.into(), span: p.statement_span() };
        let kinds = [
            ("program", UnitKind::Program),
            ("module", UnitKind::Module),
            ("submodule", UnitKind::Submodule),
            ("block data", UnitKind::BlockData),
        ];
        let Some(kind) = (!self.at_assignment()).then(|| self.one_of(&kinds)).flatten() else {
            if self.at_subprogram() {
                return self.subprogram();
            }
            let name = unnamed(self, "");
            return Some(self.unit_contents(Unit::new(UnitKind::Program, name)));
        };
        let mut unit = Unit::new(kind, unnamed(self, ""));
        self.finish(|p| {
            if kind == UnitKind::Submodule {
                p.expect("(")?;
                unit.ancestors.push(p.name()?);
                unit.ancestors.extend(p.eat(":").then(|| p.name()).transpose()?);
                p.expect(")")?;
            }
            if kind != UnitKind::BlockData || !p.at_end() {
                unit.name = p.name()?;
            }
            Ok(())
        });
        Some(self.unit_contents(unit))
    }

    /// Whether a `SUBROUTINE` or `FUNCTION` statement starts here.
    pub fn at_subprogram(&mut self) -> bool {
        !self.at_assignment()
            && self.looking_at(|p| {
                loop {
                    if p.keyword("subroutine") {
                        return p.skip_name();
                    } else if p.keyword("function") {
                        return p.skip_name() && (p.eat("*") || p.eat("(") && !p.peek().is_ascii_digit());
                    } else if p.one_of(PREFIXES).is_none() {
                        if !p.skip_type_keyword() {
                            return false;
                        }
                        p.eat("*");
                        p.eat_label();
                        p.skip_group();
                    }
                }
            })
    }

    /// A subroutine, function or separate module procedure, from its first statement to its `END`.
    pub fn subprogram(&mut self) -> Option<Unit> {
        let mut unit = Unit::new(UnitKind::Subroutine, Ident { name: "".into(), span: self.statement_span() });
        if self.keyword("module procedure") {
            unit.kind = UnitKind::ModuleProcedure;
            unit.name = self.finish(Self::name)?;
        } else if self.at_subprogram() {
            self.finish(|p| p.subprogram_header(&mut unit));
        } else {
            return self.finish(|p| Err(p.expected("a subroutine, a function or END")));
        }
        self.nested(|p| Ok(p.unit_contents(unit))).ok()
    }

    fn subprogram_header(&mut self, unit: &mut Unit) -> Parsed<()> {
        unit.kind = loop {
            if let Some(kind) = self.one_of(&[("subroutine", UnitKind::Subroutine), ("function", UnitKind::Function)]) {
                break kind;
            }
            match self.one_of(PREFIXES) {
                Some(prefix) => unit.prefixes.push(prefix),
                None => unit.result_type = Some(self.type_spec()?),
            }
        };
        unit.name = self.name()?;
        unit.signature = self.signature()?;
        Ok(())
    }

    /// [(dummies)] [RESULT(name)] [BIND(C [, NAME=text])]
    pub fn signature(&mut self) -> Parsed<Signature> {
        let mut signature = Signature::default();
        if self.peek() == b'(' {
            signature.dummies = self.parenthesized_list(|p| {
                let span = p.here();
                if p.eat("*") { Ok(Ident { name: "*".into(), span }) } else { p.name() }
            })?;
        }
        loop {
            if self.keyword("result") {
                signature.result = Some(self.parenthesized(Self::name)?);
            } else if self.looking_at(|p| p.keyword("bind")) {
                signature.bind = Some(self.attribute()?);
            } else {
                return Ok(signature);
            }
        }
    }

    fn unit_contents(&mut self, mut unit: Unit) -> Unit {
        let outer = std::mem::take(&mut self.declarations);
        // A snippet has no PROGRAM statement and needs no END; procedures may follow it directly.
        let is_snippet = unit.kind == UnitKind::Program && unit.name.name.is_empty();
        unit.body = self.scope_body();
        while !self.at_end_of_file() && !self.at_unit_end() && !self.looking_at(|p| p.keyword("contains")) {
            if self.at_subprogram() {
                break;
            }
            let span = self.statement_span();
            self.error(span, "this statement does not belong to any open construct");
            self.next_statement();
            unit.body.extend(self.scope_body());
        }
        unit.declarations = std::mem::replace(&mut self.declarations, outer);
        if self.keyword("contains") {
            self.finish(|_| Ok(()));
            while !self.at_end_of_file() && !self.at_unit_end() {
                unit.contains.extend(self.subprogram());
            }
        }
        if self.at_unit_end() && self.looking_at(|p| p.keyword("end") && p.at_end()) {
            self.next_statement();
        } else if self.at_unit_end() || !is_snippet {
            let name = (!is_snippet).then_some(&unit.name);
            self.end_construct(unit.kind.keyword(), name, unit.name.span);
        }
        unit
    }

    pub fn at_unit_end(&mut self) -> bool {
        let ends = ["program", "module", "submodule", "block data", "subroutine", "function", "procedure"];
        self.looking_at(|p| p.eat("end") && (p.at_end() || ends.iter().any(|kind| p.keyword(kind))))
    }
}
