//! Input and output statements. `ERR=`, `END=` and `EOR=` become tests of the statement's status.

use super::calls::Actual;
use super::scope::Definition;
use super::{Analyzer, Checked};
use crate::abi::{Specifier, Statement, flags};
use crate::asr::{Action, Base, Expr, Flags, Holding, Intrinsic, Op, Operator, Owner, Stmt, Type, TypeId};
use crate::syntax::ast::{self, ExprKind, Ident, IoKind};
use terrace_source::Span;

/// A statement being put together.
struct Io {
    kind: IoKind,
    flags: i32,
    unit: Option<Expr>,
    specifiers: Vec<Expr>,
    /// How the status must compare with a number for the jump to be taken.
    jumps: Vec<(Operator, i64, u32)>,
    is_formatted: bool,
}

impl Specifier {
    /// Whether the statement defines the specifier's variable, rather than reading its value.
    pub(crate) fn is_result(self, is_inquiry: bool) -> bool {
        use Specifier::*;
        matches!(self, Iostat | Iomsg | Size | Newunit | Iolength) || (is_inquiry && !matches!(self, File | Id))
    }

    fn value_type(self) -> (fn(Base) -> bool, &'static str) {
        use Specifier::*;
        match self {
            Iostat | Rec | Pos | Size | Recl | Newunit | Number | Nextrec | Id | Iolength => {
                (Base::is_integer, "integer")
            }
            Exist | Opened | Named | Pending => (Base::is_logical, "logical"),
            _ => (|base| base == Base::CHARACTER, "string"),
        }
    }

    fn belongs_to(self, kind: IoKind) -> bool {
        use Specifier::*;
        let is_mode = matches!(self, Blank | Delim | Pad | Decimal | Round | Sign | Asynchronous);
        let is_connection = matches!(self, File | Access | Form | Recl | Position | Action | Encoding | Convert);
        matches!(self, Iostat | Iomsg)
            || match kind {
                IoKind::Read | IoKind::Write => is_mode || matches!(self, Fmt | Nml | Advance | Rec | Pos | Size | Id),
                IoKind::Open => is_mode || is_connection || matches!(self, Status | Newunit),
                IoKind::Close => self == Status,
                IoKind::Inquire => !matches!(self, Fmt | Nml | Advance | Rec | Status | Newunit),
                IoKind::Wait => self == Id,
                _ => false,
            }
    }
}

fn specifier(which: Specifier, span: Span, args: Vec<Expr>) -> Expr {
    Expr::new(Op::Specifier(which), Type::NONE, span, args)
}

impl<'a> Analyzer<'a> {
    pub fn io_statement(
        &mut self,
        kind: IoKind,
        specifiers: &[ast::Argument],
        items: &[ast::Expr],
        span: Span,
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        let statement = match kind {
            IoKind::Read => Statement::Read,
            IoKind::Write => Statement::Write,
            IoKind::Open => Statement::Open,
            IoKind::Close => Statement::Close,
            IoKind::Inquire => Statement::Inquire,
            IoKind::Rewind => Statement::Rewind,
            IoKind::Backspace => Statement::Backspace,
            IoKind::Endfile => Statement::Endfile,
            IoKind::Flush => Statement::Flush,
            IoKind::Wait => Statement::Wait,
        };
        let mut io = Io {
            kind,
            flags: statement as i32,
            unit: None,
            specifiers: Vec::new(),
            jumps: Vec::new(),
            is_formatted: false,
        };
        for (position, argument) in specifiers.iter().enumerate() {
            let keyword =
                argument.keyword.as_ref().map_or(if position == 0 { "unit" } else { "fmt" }, |keyword| &*keyword.name);
            self.io_specifier(&mut io, keyword, &argument.value)?;
        }
        let has = |wanted: Specifier| io.specifiers.iter().any(|given| given.op == Op::Specifier(wanted));
        if io.unit.is_none()
            && !has(Specifier::Newunit)
            && !(kind == IoKind::Inquire && (has(Specifier::File) || has(Specifier::Iolength)))
        {
            return self.fail(span, "this statement needs a unit");
        }
        let unit = io.unit.take().unwrap_or(Expr::absent());
        if !unit.ty.base.is_integer() {
            io.flags |= flags::NO_UNIT;
        }
        if !unit.ty.base.is_character()
            && matches!(self.owner(), Owner::Procedure(id) if self.program[id].is(Flags::PURE))
        {
            return self.fail(span, "a PURE procedure cannot do input or output, except to a string");
        }
        let name = Ident { name: "status".into(), span };
        let status = if io.jumps.is_empty() {
            Expr::absent()
        } else {
            self.temporary(&name, Base::INTEGER.scalar(), Flags::empty())
        };
        let mut args = vec![status.clone(), unit];
        args.append(&mut io.specifiers);
        for item in items {
            self.io_item(&io, item, &mut args)?;
        }
        out.push(Stmt::new(Action::Io(io.flags), span, args));
        for (operator, number, label) in io.jumps {
            let test = self.operation(operator, status.clone(), Expr::integer(number, span), span)?;
            out.push(Stmt::with_body(Action::If, span, vec![test], vec![self.goto(label, span)]));
        }
        Ok(())
    }

    fn io_specifier(&mut self, io: &mut Io, keyword: &str, value: &ast::Expr) -> Checked<()> {
        let (span, is_transfer) = (value.span, matches!(io.kind, IoKind::Read | IoKind::Write));
        let jump = match keyword {
            "unit" => return self.unit(io.kind, value).map(|unit| io.unit = Some(unit)),
            "fmt" | "nml" if is_transfer => return self.format(io, value),
            "err" => Some((flags::HANDLES_ERROR, Operator::Greater, 0)),
            "end" => Some((flags::HANDLES_END, Operator::Equal, -1)),
            "eor" => Some((flags::HANDLES_EOR, Operator::Equal, -2)),
            _ => None,
        };
        if let Some((flag, operator, status)) = jump {
            let ExprKind::Integer { value: ast::Bits(label), kind: None } = value.kind else {
                return self.fail(span, "expected a statement label");
            };
            io.flags |= flag;
            io.jumps.push((operator, status, label.min(99_999) as u32));
            return Ok(());
        }
        let known =
            Specifier::ALL.iter().find(|(which, name)| name.eq_ignore_ascii_case(keyword) && which.belongs_to(io.kind));
        let Some(&(which, _)) = known else {
            return self.fail(span, format!("{}= is not a specifier of this statement", keyword.to_uppercase()));
        };
        if which == Specifier::Iostat {
            io.flags |= flags::HANDLES_ERROR | flags::HANDLES_END | flags::HANDLES_EOR;
        }
        let (is_right, wanted) = which.value_type();
        let value = match which.is_result(io.kind == IoKind::Inquire) {
            true => self.definable_scalar(value, is_right, wanted)?,
            false => self.scalar(value, is_right, wanted)?,
        };
        io.specifiers.push(specifier(which, span, vec![value]));
        Ok(())
    }

    fn unit(&mut self, kind: IoKind, unit: &ast::Expr) -> Checked<Expr> {
        if unit.is_star() {
            return Ok(Expr::integer(if kind == IoKind::Read { 5 } else { 6 }, unit.span));
        }
        let unit = self.value(unit)?;
        match (unit.ty.base, kind) {
            (Base::Integer(_), _) if unit.ty.rank == 0 => Ok(unit),
            (Base::CHARACTER, IoKind::Read) => Ok(unit),
            (Base::CHARACTER, IoKind::Write) => self.check_definable(&unit, false).map(|()| unit),
            _ => self.fail(
                unit.span,
                format!("a unit must be an integer or a default character variable, not {}", self.describe(unit.ty)),
            ),
        }
    }

    pub fn format_text(&self, label: u32) -> Option<&'a [u8]> {
        let mut scopes =
            self.enclosing(self.scope).map(|scope| &self.scopes[scope]).take_while(|scope| scope.owner == self.owner());
        scopes.find_map(|scope| scope.formats.get(&label).copied())
    }

    fn format(&mut self, io: &mut Io, format: &ast::Expr) -> Checked<()> {
        let span = format.span;
        io.is_formatted = true;
        let text = match &format.kind {
            ExprKind::Star => {
                io.flags |= flags::LIST_DIRECTED;
                return Ok(());
            }
            &ExprKind::Integer { value: ast::Bits(value), kind: None } => {
                match u32::try_from(value).ok().and_then(|label| self.format_text(label)) {
                    Some(text) => Expr::text(text, span),
                    None => return self.fail(span, format!("there is no FORMAT statement with label {value}")),
                }
            }
            ExprKind::Name { name } if let Some(group) = self.namelist(&Ident { name: name.clone(), span }, io)? => {
                io.specifiers.push(specifier(Specifier::Nml, span, group));
                return Ok(());
            }
            _ => match self.value(format)? {
                text if text.ty.base == Base::CHARACTER || text.ty.rank > 0 => text,
                variable if variable.ty.base.is_integer() && !self.body.assigned_labels.is_empty() => {
                    self.assigned_format(variable)?
                }
                other => {
                    return self.fail(
                        span,
                        format!("a format must be a string, a label or *, not {}", self.describe(other.ty)),
                    );
                }
            },
        };
        io.specifiers.push(specifier(Specifier::Fmt, span, vec![text]));
        Ok(())
    }

    /// The text of the `FORMAT` whose label was assigned to the variable.
    fn assigned_format(&mut self, variable: Expr) -> Checked<Expr> {
        let (span, mut text) = (variable.span, Expr::text(b"", variable.span));
        for label in self.body.assigned_labels.clone() {
            if let Some(format) = self.format_text(label) {
                let is_chosen =
                    self.operation(Operator::Equal, variable.clone(), Expr::integer(label.into(), span), span)?;
                text = Expr::new(Op::Conditional, text.ty, span, vec![is_chosen, Expr::text(format, span), text]);
            }
        }
        Ok(text)
    }

    /// If `name` is a namelist group: its name, then each member's name and variable.
    fn namelist(&mut self, name: &Ident, io: &Io) -> Checked<Option<Vec<Expr>>> {
        let Some(group) = self.lookup(name).map(|group| self.entities[group].clone()) else { return Ok(None) };
        let Definition::Namelist(members) = group.definition else { return Ok(None) };
        let mut args = vec![Expr::text(group.name.name.as_bytes(), name.span)];
        for member in members {
            let variable = self.in_scope(group.scope, |this| this.name(member))?;
            let Some(id) = variable.whole() else {
                return self.fail(member.span, "a namelist can hold only variables");
            };
            self.check_value(&variable)?;
            if self.defined_io(io, &variable).is_some()
                || variable.ty.base.derived().is_some_and(|id| self.has_defined_part(io, id, member.span))
            {
                return self
                    .fail(name.span, format!("defined I/O of the namelist member '{}' is not supported", member.name));
            }
            self.check_transferable(variable.ty.base, member.span)?;
            self.usage[id].may_be_set |= io.kind == IoKind::Read;
            args.extend([Expr::text(member.name.as_bytes(), name.span), self.variable(id, name.span)]);
        }
        Ok(Some(args))
    }

    fn io_item(&mut self, io: &Io, item: &ast::Expr, out: &mut Vec<Expr>) -> Checked<()> {
        if let ExprKind::ImpliedDo { items, control } = &item.kind {
            let mut args = self.loop_control(control)?;
            items.iter().try_for_each(|inner| self.io_item(io, inner, &mut args))?;
            out.push(Expr::new(Op::ImpliedDo, Type::NONE, item.span, args));
            return Ok(());
        }
        let value = if io.kind == IoKind::Read { self.definable(item)? } else { self.value(item)? };
        self.io_value(io, value, out)
    }

    /// A structure is taken apart here if one of its components has a procedure for its I/O.
    fn io_value(&mut self, io: &Io, value: Expr, out: &mut Vec<Expr>) -> Checked<()> {
        let span = value.span;
        if let Some(procedure) = self.defined_io(io, &value) {
            out.push(Expr::new(Op::DefinedIo, Type::NONE, span, vec![value, procedure]));
            return Ok(());
        }
        let Some(id) = value.ty.base.derived().filter(|&id| self.has_defined_part(io, id, span)) else {
            self.check_transferable(value.ty.base, span)?;
            out.push(value);
            return Ok(());
        };
        if value.root().is_none() || value.ty.base.is_polymorphic() {
            return self.fail(
                span,
                "a structure whose components have I/O procedures must be a variable that is not polymorphic",
            );
        }
        let name = Ident { name: "index".into(), span };
        let indices: Vec<Expr> =
            (0..value.ty.rank).map(|_| self.temporary(&name, Base::INTEGER.scalar(), Flags::empty())).collect();
        let (element, mut items) = (self.element_at(&value, &indices)?, Vec::new());
        for component in self.program[id].components.clone() {
            let part = Expr::new(Op::Component(component), self.program[component].ty, span, vec![element.clone()]);
            self.io_value(io, part, &mut items)?;
        }
        for (dimension, index) in (1..).zip(indices) {
            let size = Expr::new(
                Op::Intrinsic(Intrinsic::Size),
                index.ty,
                span,
                vec![value.clone(), Expr::integer(dimension, span)],
            );
            items.splice(..0, [index, Expr::integer(1, span), size, Expr::absent()]);
            items = vec![Expr::new(Op::ImpliedDo, Type::NONE, span, items)];
        }
        out.extend(items);
        Ok(())
    }

    fn has_defined_part(&mut self, io: &Io, id: TypeId, span: Span) -> bool {
        self.program[id].components.clone().into_iter().any(|component| {
            let (base, is_held) =
                (self.program[component].ty.base, self.program[component].holding() == Holding::Value);
            let part = Expr::new(Op::TypeSpec, base.scalar(), span, vec![Expr::absent()]);
            is_held
                && base
                    .derived()
                    .is_some_and(|inner| self.defined_io(io, &part).is_some() || self.has_defined_part(io, inner, span))
        })
    }

    fn defined_io(&mut self, io: &Io, item: &Expr) -> Option<Expr> {
        item.ty.base.derived().filter(|_| io.kind != IoKind::Inquire)?;
        let direction = if io.kind == IoKind::Read { "read" } else { "write" };
        let name = format!("{direction}({}formatted)", if io.is_formatted { "" } else { "un" });
        let stand_in = |ty: Type| Actual::positional(Expr::new(Op::TypeSpec, ty, item.span, vec![Expr::absent()]));
        let (number, text) = (Base::INTEGER.scalar(), Base::CHARACTER.scalar());
        let rest: &[Type] = if io.is_formatted {
            &[number, text, Base::INTEGER.ranked(1), number, text]
        } else {
            &[number, number, text]
        };
        let actuals: Vec<Actual> = [item.ty.base.scalar()].iter().chain(rest).copied().map(stand_in).collect();
        self.find_operator(&name, &actuals)
    }

    fn check_transferable(&mut self, base: Base, span: Span) -> Checked<()> {
        match base {
            Base::Derived(id) if self.has_indirect_component(id) => self.fail(
                span,
                format!(
                    "type '{}' has POINTER or ALLOCATABLE components, so its I/O needs a procedure",
                    self.program[id].name
                ),
            ),
            Base::Class(_) | Base::Unlimited | Base::Assumed => {
                self.fail(span, "the I/O of a polymorphic item needs a defined I/O procedure")
            }
            _ => Ok(()),
        }
    }

    fn has_indirect_component(&self, id: TypeId) -> bool {
        self.program[id].components.iter().map(|&component| &self.program[component]).any(|component| {
            component.holding() != Holding::Value
                || component.ty.base.derived().is_some_and(|inner| self.has_indirect_component(inner))
        })
    }
}
