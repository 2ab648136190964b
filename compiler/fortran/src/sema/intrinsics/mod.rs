//! References to intrinsic procedures: checks the arguments of a primitive, or expands a formula.

mod arguments;
mod primitive;

use super::calls::Actual;
use super::formulas::{self};
use super::{Analyzer, Checked};
use crate::abi::ENTRIES;
use crate::asr::{Action, Base, Class, Expr, Flags, Intrinsic, Op, Parameters, Stmt, Type};
use crate::syntax::ast::Ident;
use terrace_source::Span;

/// Intrinsics that need neither folding nor lowering of their own, with their parameters.
static SPECIAL: [(&str, Parameters); 9] = [
    ("int", Parameters::new("a:irclb kind?:i.")),
    ("real", Parameters::new("a:ircb kind?:i.")),
    ("logical", Parameters::new("l:l kind?:i.")),
    ("aimag", Parameters::new("z:c")),
    ("kind", Parameters::new("x:ircls")),
    ("huge", Parameters::new("x:ir")),
    ("null", Parameters::new("mold?:*")),
    ("c_loc", Parameters::new("x:*")),
    ("c_funloc", Parameters::new("x:*")),
];

/// The public names of `gnu_extensions.f90`.
const GNU_PROCEDURES: &[&str] =
    &["etime", "dtime", "secnds", "time", "time8", "mclock", "idate", "itime", "fdate", "unlink"];

/// Standard intrinsics that are refused by name.
const UNSUPPORTED: &[&str] = &[
    "lcobound",
    "ucobound",
    "coshape",
    "image_index",
    "co_reduce",
    "event_query",
    "get_team",
    "team_number",
    "failed_images",
    "stopped_images",
];

/// In a formula, this prefix and a name call that function of the run-time library.
const RUNTIME_PREFIX: &str = "runtime$";

pub fn exists(name: &str) -> bool {
    let name = formulas::generic_of(name).map_or(name, |specific| specific.0);
    Intrinsic::named(name).is_some()
        || SPECIAL.iter().any(|special| special.0 == name)
        || formulas::named(name).next().is_some()
        || name.starts_with(RUNTIME_PREFIX)
        || name == "reduce"
        || GNU_PROCEDURES.contains(&name)
        || UNSUPPORTED.contains(&name)
}

/// Whether it is visible without a `USE`.
pub fn is_global(name: &str) -> bool {
    exists(name) && !name.contains('$') && !["c_", "ieee_", "compiler_"].iter().any(|prefix| name.starts_with(prefix))
}

/// Whether it is outside the standard, so that a program's own external procedure of that name comes first.
pub fn is_extension(name: &str) -> bool {
    formulas::named(name).any(|formula| formula.is_extension) || GNU_PROCEDURES.contains(&name)
}

pub fn can_be(name: &str, is_subroutine: bool) -> bool {
    let mut classes = formulas::named(name)
        .map(|formula| formula.class)
        .chain(Intrinsic::named(name).map(Intrinsic::class))
        .peekable();
    name.starts_with(RUNTIME_PREFIX)
        || GNU_PROCEDURES.contains(&name)
        || UNSUPPORTED.contains(&name)
        || if classes.peek().is_none() {
            !is_subroutine
        } else {
            classes.any(|class| (class == Class::Subroutine) == is_subroutine)
        }
}

type NamedArguments = Vec<(&'static str, Expr)>;

fn describe_types(letters: &str) -> String {
    let words = [
        ('i', "integer"),
        ('r', "real"),
        ('c', "complex"),
        ('l', "logical"),
        ('s', "character"),
        ('d', "of derived type"),
    ];
    words.iter().filter(|word| letters.contains(word.0)).map(|word| word.1).collect::<Vec<_>>().join(" or ")
}

impl Analyzer<'_> {
    pub fn intrinsic_function(&mut self, name: &str, mut actuals: Vec<Actual>, span: Span) -> Checked<Expr> {
        let name = formulas::generic_of(name).map_or(name, |specific| specific.0);
        if let Some((formula, arguments)) = self.choose_formula(name, false, &mut actuals, span)? {
            return self.expand(formula, arguments, span);
        }
        if let Some((_, parameters)) = SPECIAL.iter().find(|special| special.0 == name) {
            let args = self.arguments_of(name, parameters.get(), actuals, span)?;
            return self.special(name, args, span);
        }
        match Intrinsic::named(name) {
            Some(intrinsic @ (Intrinsic::Max | Intrinsic::Min)) if actuals.len() > 2 => {
                self.extremum(intrinsic, actuals, span)
            }
            Some(intrinsic) if intrinsic.class() != Class::Subroutine => self.primitive(intrinsic, actuals, span),
            _ if name == "reduce" => self.reduce(actuals, span),
            _ if GNU_PROCEDURES.contains(&name) => {
                let callee = self.gnu_procedure(name, &actuals, span)?;
                self.function_call(callee, actuals, span)
            }
            _ => self.runtime_call(name, actuals, span),
        }
    }

    fn gnu_procedure(&mut self, name: &str, actuals: &[Actual], span: Span) -> Checked<Expr> {
        let module = self.module_scope(&Ident { name: super::units::GNU_MODULE.into(), span }, true)?;
        let name = Ident { name: name.into(), span };
        self.in_scope(module, |this| match this.generics(&name.name) {
            generics if generics.is_empty() => this.procedure_name(&name),
            generics => this.find_specific(&generics, actuals).ok_or_else(|| this.no_specific(&name, actuals)),
        })
    }

    /// The operation becomes a call whose two arguments only stand for their type.
    fn reduce(&mut self, actuals: Vec<Actual>, span: Span) -> Checked<Expr> {
        let parameters = Parameters::new("array:*[] operation:* dim?:i. mask?:l identity?:=. ordered?:l.");
        let mut args = self.arguments_of("reduce", parameters.get(), actuals, span)?;
        let base = args[0].ty.base;
        let operand = Actual::positional(Expr::new(Op::TypeSpec, base.scalar(), span, vec![Expr::absent()]));
        let call = self.function_call(args.remove(1), vec![operand.clone(), operand], span)?;
        if call.ty != base.scalar()
            || self.program.callee(&call).is_none_or(|callee| self.program[callee].dummies.len() != 2)
        {
            return self.fail(
                span,
                "'reduce' needs a function of two scalars of the array's type, with a result of that type",
            );
        }
        args[4] = call;
        self.primitive(Intrinsic::Reduce, args.into_iter().map(Actual::positional).collect(), span)
    }

    fn runtime_call(&mut self, name: &str, actuals: Vec<Actual>, span: Span) -> Checked<Expr> {
        use crate::abi::Scalar;
        if UNSUPPORTED.contains(&name) {
            return self.fail(span, format!("the intrinsic '{name}' is not supported"));
        }
        let wanted = name.strip_prefix(RUNTIME_PREFIX);
        let Some(entry) =
            ENTRIES.iter().find(|entry| wanted.is_some() && entry.symbol.strip_prefix("_fortran_") == wanted)
        else {
            return self.fail(
                span,
                format!(
                    "'{name}' is not this kind of procedure: a subroutine needs CALL, and a function cannot have it"
                ),
            );
        };
        let base = match entry.result {
            Scalar::I32 => Base::Integer(4),
            Scalar::I64 => Base::Integer(8),
            Scalar::F32 => Base::Real(4),
            Scalar::F64 => Base::Real(8),
            Scalar::Size | Scalar::Ptr => self.program.size_type(),
            Scalar::Void | Scalar::Never => Base::None,
        };
        actuals.iter().for_each(|actual| self.note_may_be_set(&actual.value));
        Ok(Expr::new(Op::Runtime(entry), base.scalar(), span, actuals.into_iter().map(|actual| actual.value).collect()))
    }

    fn special(&mut self, name: &str, mut args: Vec<Expr>, span: Span) -> Checked<Expr> {
        let value = args.remove(0);
        let Type { base, rank } = value.ty;
        let default = match (name, base) {
            ("kind", _) => return Ok(Expr::integer(base.kind().unwrap_or(4).into(), span)),
            ("huge", _) => return Ok(Expr::leaf(base.largest().unwrap_or(Op::Absent), base, span)),
            ("null", _) => return Ok(Expr::new(Op::Null, value.ty, span, Vec::new())),
            ("c_loc" | "c_funloc", _) => return self.c_address(name, value, span),
            ("aimag", Base::Complex(kind)) => {
                let part = self.node(Op::ImaginaryPart, Base::Real(kind).ranked(rank), span, vec![value]);
                return Ok(self.node(Op::Parentheses, part.ty, span, vec![part]));
            }
            ("real", Base::Complex(kind)) => Base::Real(kind),
            ("real", _) => Base::Real(4),
            ("int", _) => Base::INTEGER,
            _ => Base::LOGICAL,
        };
        self.check_value(&value)?;
        let wanted = self.result_kind(default, &args[0])?;
        // The result is no variable, and unlike the conversion in an assignment it does not keep an array's bounds.
        let converted = Expr { span, ..self.convert(value, wanted)? };
        Ok(if wanted == base || rank > 0 {
            self.node(Op::Parentheses, converted.ty, span, vec![converted])
        } else {
            converted
        })
    }

    fn c_address(&mut self, name: &str, value: Expr, span: Span) -> Checked<Expr> {
        let module = self.module_scope(&Ident { name: "iso_c_binding".into(), span }, true)?;
        let type_name = Ident { name: if name == "c_loc" { "c_ptr" } else { "c_funptr" }.into(), span };
        let id = self.in_scope(module, |this| this.named_type(&type_name))?;
        let address = self.primitive(Intrinsic::Loc, vec![Actual::positional(value)], span)?;
        self.structure_constructor(id, vec![Actual::positional(address)], span)
    }

    /// `MAX` or `MIN` of more than two arguments, of which the later ones may be absent.
    fn extremum(&mut self, intrinsic: Intrinsic, mut actuals: Vec<Actual>, span: Span) -> Checked<Expr> {
        actuals.retain(|actual| !actual.value.is_absent());
        let first = actuals.remove(0).value;
        let (optional, mut values): (Vec<Expr>, Vec<Expr>) =
            actuals.into_iter().map(|actual| actual.value).partition(|value| self.presence(value).is_some());
        values.insert(0, first);
        // Pairing neighbours keeps the tree shallow.
        while values.len() > 1 {
            let mut rest = std::mem::take(&mut values).into_iter();
            while let Some(first) = rest.next() {
                values.push(match rest.next() {
                    Some(second) => self.primitive(intrinsic, [first, second].map(Actual::positional).into(), span)?,
                    None => first,
                });
            }
        }
        let mut result = values.pop().unwrap_or(Expr::absent());
        for value in optional {
            let test = self.presence(&value).filter(|_| value.ty.rank == 0 && result.ty.rank == 0);
            result = self.in_new_scope(None, |this| {
                let (name, mut bindings) = (Ident { name: "so_far".into(), span }, Vec::new());
                let so_far = if test.is_some() {
                    this.bind_operand(&name, result, &mut bindings);
                    this.name(&name)?
                } else {
                    result
                };
                let mut next =
                    this.primitive(intrinsic, [so_far.clone(), value].map(Actual::positional).into(), span)?;
                if let Some(test) = test {
                    let choices = vec![test, next.clone(), this.convert(so_far, next.ty.base)?];
                    next = Expr::new(Op::Conditional, next.ty, span, choices);
                }
                this.let_expression(next, bindings, span)
            })?;
        }
        Ok(result)
    }

    /// `PRESENT(value)`, if it is an optional dummy argument.
    pub fn presence(&self, value: &Expr) -> Option<Expr> {
        let is_optional = matches!(value.op, Op::Variable(id) if self.program[id].is(Flags::OPTIONAL));
        is_optional.then(|| {
            Expr::new(Op::Intrinsic(Intrinsic::Present), Base::LOGICAL.scalar(), value.span, vec![value.clone()])
        })
    }

    pub fn intrinsic_subroutine(
        &mut self,
        name: &str,
        mut actuals: Vec<Actual>,
        span: Span,
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        if let Some((formula, arguments)) = self.choose_formula(name, true, &mut actuals, span)? {
            self.expand_statements(formula.text, arguments, span, out);
            return Ok(());
        }
        let call = match Intrinsic::named(name).filter(|intrinsic| intrinsic.class() == Class::Subroutine) {
            Some(intrinsic) => self.primitive(intrinsic, actuals, span)?,
            None if GNU_PROCEDURES.contains(&name) => {
                let callee = self.gnu_procedure(name, &actuals, span)?;
                self.subroutine_call(callee, actuals, span)?.args.remove(0)
            }
            None => self.runtime_call(name, actuals, span)?,
        };
        out.push(Stmt::new(Action::Evaluate, span, vec![call]));
        Ok(())
    }
}
