//! `ALLOCATE` and `DEALLOCATE`, which become one statement for each object.

use super::{Analyzer, Checked};
use crate::asr::{Action, Base, Expr, Flags, Op, Stmt};
use crate::syntax::ast::{self, ExprKind, Ident};
use terrace_source::Span;

impl Analyzer<'_> {
    /// The `STAT=` and `ERRMSG=` variables. The status is set to zero here.
    pub fn status_options(
        &mut self,
        arguments: &[ast::Argument],
        span: Span,
        out: &mut Vec<Stmt>,
    ) -> Checked<[Expr; 2]> {
        let mut options = [Expr::absent(), Expr::absent()];
        for argument in arguments {
            if argument.has_keyword("stat") {
                options[0] = self.definable_scalar(&argument.value, Base::is_integer, "integer")?;
                self.assignment(options[0].clone(), Expr::integer(0, span), span, out)?;
            } else if argument.has_keyword("errmsg") {
                options[1] = self.definable_scalar(&argument.value, Base::is_character, "string")?;
            } else if let Some(keyword) =
                argument.keyword.as_ref().filter(|keyword| !matches!(&*keyword.name, "source" | "mold"))
            {
                return self.fail(keyword.span, format!("'{}' is not an option of this statement", keyword.name));
            }
        }
        Ok(options)
    }

    fn allocation_object(&mut self, object: &ast::Expr) -> Checked<Expr> {
        let object = self.actual(object)?;
        if object.whole().is_none()
            || !self.program.has(&object, Flags::ALLOCATABLE | Flags::POINTER)
            || object.ty.base.is_procedure()
        {
            return self.fail(
                object.span,
                format!("'{}' is not ALLOCATABLE or a POINTER", self.program.designator_name(&object)),
            );
        }
        self.check_definable(&object, true).map(|()| object)
    }

    pub fn deallocate(&mut self, arguments: &[ast::Argument], span: Span, out: &mut Vec<Stmt>) -> Checked<()> {
        let [stat, errmsg] = self.status_options(arguments, span, out)?;
        for argument in arguments.iter().filter(|argument| argument.keyword.is_none()) {
            out.push(Stmt::new(
                Action::Deallocate,
                span,
                vec![self.allocation_object(&argument.value)?, stat.clone(), errmsg.clone()],
            ));
        }
        Ok(())
    }

    pub fn allocate(
        &mut self,
        type_spec: Option<&ast::TypeSpec>,
        arguments: &[ast::Argument],
        span: Span,
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        let [stat, errmsg] = self.status_options(arguments, span, out)?;
        let mut option = |keyword| {
            arguments
                .iter()
                .find(|argument| argument.has_keyword(keyword))
                .map(|argument| self.value(&argument.value))
                .transpose()
        };
        let (source, mut mold) = (option("source")?, option("mold")?);
        if usize::from(source.is_some()) + usize::from(mold.is_some()) + usize::from(type_spec.is_some()) > 1 {
            return self.fail(span, "ALLOCATE takes at most one of a type, SOURCE= and MOLD=");
        }
        if let Some(type_spec) = type_spec {
            let (base, length) = self.type_spec(type_spec)?;
            base.derived().inspect(|&id| self.complete_type(id));
            mold = Some(Expr::new(
                Op::TypeSpec,
                base.scalar(),
                type_spec.span,
                vec![if length.op == Op::Star { Expr::absent() } else { length }],
            ));
        }
        let objects: Vec<_> = arguments.iter().filter(|argument| argument.keyword.is_none()).collect();
        // Several objects share one evaluation of the source.
        let shared = source.as_ref().filter(|source| objects.len() > 1 && !source.is_constant());
        let alias = shared.map(|source| {
            self.in_construct(|this| this.associate_name(&Ident { name: "source".into(), span }, source, source.ty))
        });
        let mut statements = Vec::new();
        for object in objects {
            let (designator, bounds) = match &object.value.kind {
                ExprKind::Apply { base, arguments } => (&**base, &arguments[..]),
                _ => (&object.value, &[][..]),
            };
            let object = self.allocation_object(designator)?;
            self.check_allocation(&object, source.as_ref().or(mold.as_ref()), bounds.len())?;
            let source = alias
                .clone()
                .or(source.clone())
                .map_or(Ok(Expr::absent()), |source| self.convert(source, object.ty.base))?;
            let mut args = vec![object, source, mold.clone().unwrap_or(Expr::absent()), stat.clone(), errmsg.clone()];
            for bound in bounds {
                args.push(match self.range(&bound.value)? {
                    Some(range)
                        if range.args[0].is_absent() || range.args[1].is_absent() || !range.args[2].is_absent() =>
                    {
                        return self.fail(range.span, "each dimension needs 'upper' or 'lower:upper'");
                    }
                    Some(range) => range,
                    None => Expr::range(
                        Expr::integer(1, span),
                        self.integer(&bound.value)?,
                        Expr::absent(),
                        bound.value.span,
                    ),
                });
            }
            statements.push(Stmt::new(Action::Allocate, span, args));
        }
        match alias.zip(source) {
            Some((alias, source)) => {
                out.push(Stmt::with_body(Action::Associate, span, vec![alias, source], statements))
            }
            None => out.extend(statements),
        }
        Ok(())
    }

    fn check_allocation(&mut self, object: &Expr, model: Option<&Expr>, bounds: usize) -> Checked<()> {
        let (name, base, rank) = (self.program.designator_name(object), object.ty.base, object.ty.rank);
        let model_rank = model.map_or(0, |model| model.ty.rank);
        let has_deferred_length =
            base.is_character() && self.program.declaration(object).is_some_and(|variable| variable.length.is_absent());
        let problem = match model {
            _ if bounds != usize::from(rank) && (bounds > 0 || model_rank == 0) => {
                format!("has rank {rank}, so it needs {rank} bound(s)")
            }
            Some(model) if (model_rank > 0 && model_rank != rank) || !self.accepts(base, model.ty.base) => {
                format!("is {}, which does not match {}", self.describe(object.ty), self.describe(model.ty))
            }
            None if has_deferred_length
                || base == Base::Unlimited
                || base.derived().is_some_and(|id| self.types[&id].is_abstract) =>
            {
                "needs a type, SOURCE= or MOLD= to be allocated".to_owned()
            }
            _ => return Ok(()),
        };
        self.fail(object.span, format!("'{name}' {problem}"))
    }
}
