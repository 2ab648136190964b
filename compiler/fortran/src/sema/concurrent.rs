//! `DO CONCURRENT` and `FORALL` become nests of `DO` loops, with the first index innermost.
//!
//! Each assignment of a `FORALL` gets its own nest. Where it would read what it changes, it reads a copy made first.

use super::{Analyzer, Checked};
use crate::asr::{Action, Base, Expr, Flags, Op, Stmt, VarId};
use crate::syntax::ast::{self, Ident, StmtKind};
use terrace_source::Span;

/// The variable, start, end and step of each loop, and the mask.
#[derive(Clone)]
pub struct Header {
    controls: Vec<Vec<Expr>>,
    mask: Option<Expr>,
}

impl Header {
    fn around(self, action: Action, mut body: Vec<Stmt>, span: Span) -> Vec<Stmt> {
        if let Some(mask) = self.mask {
            body = vec![Stmt::with_body(Action::If, span, vec![mask], body)];
        }
        self.controls.into_iter().fold(body, |inner, control| vec![Stmt::with_body(action, span, control, inner)])
    }

    fn expressions(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.controls.iter_mut().flatten().chain(&mut self.mask)
    }
}

/// Makes `expr` read `copy` for `original`, except in `kept`; returns whether it did anywhere.
fn redirect(expr: &mut Expr, original: VarId, copy: Option<VarId>, kept: Option<&Expr>) -> bool {
    if kept.is_some_and(|kept| kept == expr) {
        return false;
    }
    let is_original = expr.op == Op::Variable(original);
    if let (true, Some(copy)) = (is_original, copy) {
        expr.op = Op::Variable(copy);
    }
    expr.args.iter_mut().fold(is_original, |found, arg| redirect(arg, original, copy, kept) | found)
}

/// Likewise for all that a statement reads. An assignment may read the very element that it defines.
fn redirect_reads(stmt: &mut Stmt, original: VarId, copy: Option<VarId>) -> bool {
    let mut found =
        stmt.bodies.iter_mut().flatten().fold(false, |found, inner| redirect_reads(inner, original, copy) | found);
    let (target, reads) = match (stmt.action, &mut stmt.args[..]) {
        (Action::Assign | Action::PointerAssign, [target, reads @ ..]) => (Some(target), reads),
        (Action::Evaluate, [call]) => {
            call.args[1..].split_first_mut().map_or((None, &mut [][..]), |(target, reads)| (Some(target), reads))
        }
        (_, reads) => (None, reads),
    };
    found |= reads.iter_mut().fold(false, |found, read| redirect(read, original, copy, target.as_deref()) | found);
    let mut part = target;
    while let Some((parent, subscripts)) = part.and_then(|part| part.args.split_first_mut()) {
        found |=
            subscripts.iter_mut().fold(false, |found, subscript| redirect(subscript, original, copy, None) | found);
        part = Some(parent);
    }
    found
}

/// The variables that a statement assigns to.
fn assigned(stmt: &Stmt, variables: &mut Vec<VarId>) {
    stmt.any(&mut |inner| {
        let target = match inner.action {
            Action::Assign => inner.args[0].root(),
            Action::Evaluate => inner.args[0].args.get(1).and_then(Expr::root),
            _ => None,
        };
        variables.extend(target.filter(|target| !variables.contains(target)));
        false
    });
}

impl<'a> Analyzer<'a> {
    /// Declares the index variables in the current scope, which must be new.
    fn header(&mut self, header: &ast::Concurrent) -> Checked<Header> {
        let declared = header.type_spec.as_ref().map(|type_spec| self.type_spec(type_spec)).transpose()?;
        let mut controls =
            header.controls.iter().map(|control| self.loop_bounds(control)).collect::<Checked<Vec<_>>>()?;
        for (control, bounds) in header.controls.iter().zip(&mut controls) {
            let base: Base = declared.clone().map_or_else(|| self.type_of_name(&control.variable), Ok)?.0;
            bounds.insert(0, self.index_variable(&control.variable, base)?);
        }
        Ok(Header { controls, mask: header.mask.as_ref().map(|mask| self.condition(mask)).transpose()? })
    }

    pub fn do_concurrent(
        &mut self,
        header: &ast::Concurrent,
        locals: &[Ident],
        initialized: &[Ident],
        body: &'a [ast::Stmt],
        span: Span,
    ) -> Checked<Stmt> {
        self.in_construct(|this| {
            let (header, indices) = (this.header(header)?, this.scoped_variables());
            let iteration = this.in_construct(|this| {
                let mut statements = Vec::new();
                for (index, name) in locals.iter().chain(initialized).enumerate() {
                    let outer = this.name(name)?;
                    let Some(id) = outer.whole() else { return this.fail(name.span, "this must be a variable") };
                    let original = this.program[id].clone();
                    let has_open_length = outer.ty.base.is_character() && !original.length.ty.base.is_integer();
                    let is_open = original.has_open_shape() || original.is_assumed_size() || has_open_length;
                    if !original.is(Flags::POINTER)
                        && (is_open || original.is_indirect() || outer.ty.base.is_polymorphic())
                    {
                        return this
                            .fail(name.span, "LOCAL is supported only where type, bounds and length are declared");
                    }
                    let local = this.construct_variable(
                        name,
                        outer.ty,
                        Flags::SCOPED | (original.flags & (Flags::POINTER | Flags::TARGET)),
                    );
                    if let Some(local) = local.whole() {
                        (this.program[local].bounds, this.program[local].length) =
                            (original.bounds.clone(), original.length.clone());
                    }
                    let action = if original.is(Flags::POINTER) { Action::PointerAssign } else { Action::Assign };
                    statements.extend((index >= locals.len()).then(|| Stmt::new(action, span, vec![local, outer])));
                }
                statements.extend(this.loop_body(body, span));
                let locals = this.scoped_variables();
                Ok(if locals.is_empty() {
                    statements
                } else {
                    vec![Stmt::with_body(Action::Block, span, locals, statements)]
                })
            })?;
            Ok(Stmt::with_body(Action::Block, span, indices, header.around(Action::DoConcurrent, iteration, span)))
        })
    }

    /// `outer` holds the headers of enclosing `FORALL`s.
    pub fn forall(
        &mut self,
        header: &ast::Concurrent,
        body: &'a [ast::Stmt],
        outer: &[Header],
        span: Span,
    ) -> Checked<Stmt> {
        self.in_construct(|this| {
            let mut header = this.header(header)?;
            let mut block = Stmt::with_body(Action::Block, span, this.scoped_variables(), Vec::new());

            let mut changed = Vec::new();
            let mut nests = this.forall_body(body, &[outer, std::slice::from_ref(&header)].concat(), span)?;
            nests.iter().for_each(|nest| assigned(nest, &mut changed));
            let mut is_redirected = false;
            for variable in changed {
                if header.expressions().any(|expr| expr.mentions(variable)) {
                    let copy = this.snapshot(variable, &mut block)?;
                    header.expressions().for_each(|expr| _ = redirect(expr, variable, copy, None));
                    is_redirected = true;
                }
            }
            if is_redirected {
                nests = this.forall_body(body, &[outer, &[header]].concat(), span)?;
            }
            block.bodies[0].extend(nests);
            Ok(block)
        })
    }

    fn forall_body(&mut self, body: &'a [ast::Stmt], headers: &[Header], span: Span) -> Checked<Vec<Stmt>> {
        let mut nests = Vec::new();
        for statement in body {
            match &statement.kind {
                StmtKind::Forall { header, body } => nests.push(self.forall(header, body, headers, statement.span)?),
                StmtKind::Assign { .. } | StmtKind::PointerAssign { .. } | StmtKind::Where { .. } => {
                    for mut stmt in self.block(std::slice::from_ref(statement)) {
                        let mut block = Stmt::with_body(Action::Block, span, Vec::new(), Vec::new());
                        for variable in self.endangered(&stmt) {
                            if redirect_reads(&mut stmt, variable, None) {
                                let copy = self.snapshot(variable, &mut block)?;
                                redirect_reads(&mut stmt, variable, copy);
                            }
                        }
                        block.bodies[0].extend(
                            headers
                                .iter()
                                .rfold(vec![stmt], |inner, header| header.clone().around(Action::Do, inner, span)),
                        );
                        nests.push(block);
                    }
                }
                StmtKind::Label { .. } => {}
                _ => return self.fail(statement.span, "FORALL can hold only assignments, WHERE and FORALL"),
            }
        }
        Ok(nests)
    }

    /// The variables that a statement assigns to, and those in it that may share storage with them.
    fn endangered(&self, stmt: &Stmt) -> Vec<VarId> {
        let mut variables = Vec::new();
        assigned(stmt, &mut variables);
        let is_shared = |id: VarId| {
            self.program[id].is(Flags::POINTER | Flags::TARGET | Flags::ASSOCIATE) || self.program[id].overlay.is_some()
        };
        if variables.iter().any(|&id| is_shared(id)) {
            let mut note = |expr: &Expr| {
                if let Op::Variable(id) = expr.op
                    && is_shared(id)
                    && !variables.contains(&id)
                {
                    variables.push(id);
                }
                false
            };
            stmt.any(&mut |inner| inner.args.iter().any(|arg| arg.any(&mut note)));
        }
        variables
    }

    /// Adds to `block` a copy of a variable with the same bounds.
    fn snapshot(&mut self, id: VarId, block: &mut Stmt) -> Checked<Option<VarId>> {
        let span = block.span;
        let original = self.variable(id, span);
        if self.program[id].is_assumed_size() {
            return self.fail(span, "a FORALL that reads and changes an assumed-size array is not supported");
        }
        let copy = self.temporary(
            &Ident { name: self.program[id].name.clone(), span },
            original.ty,
            Flags::SCOPED | Flags::ALLOCATABLE,
        );
        block.args.push(copy.clone());
        let id = copy.whole();
        block.bodies[0].push(Stmt::new(
            Action::Allocate,
            span,
            vec![copy, original, Expr::absent(), Expr::absent(), Expr::absent()],
        ));
        Ok(id)
    }
}
