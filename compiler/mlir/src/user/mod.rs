//! Dialects that users define in `.dialect` files; docs/dialect-files.md has the format.
//!
//! Their ops join the same tables as the built-in ones. What is left to keep here is how each is lowered, and the
//! rewrite patterns.

mod expression;
mod lower;
mod patterns;
mod read;
mod tables;

use expression::Expression;
use std::ops::Range;
use std::sync::Arc;
use terrace_ir::parse::Use;
use terrace_ir::{Context, Opcode};
use terrace_source::{Diagnostic, SourceFile, Span};

/// The id of the first such dialect.
const FIRST_ID: u8 = 64;

/// What the files of a compilation define, beyond the tables.
#[derive(Default)]
pub struct UserDialects {
    ops: Vec<UserOp>,
    patterns: Vec<Pattern>,
}

struct UserOp {
    opcode: Opcode,
    span: Span,
    operands: Vec<Use<'static>>,
    lowering: Option<Lowering>,
}

enum Lowering {
    Expression(Expression),
    /// A function's body, which is read anew for each choice of types.
    Body(Arc<SourceFile>, Range<usize>),
}

struct Pattern {
    span: Span,
    from: Expression,
    to: Expression,
}

impl UserDialects {
    /// Reads `files`, and adds their ops to `ctx`. Each may use the ops of the others.
    pub fn load(ctx: &mut Context, files: &[Arc<SourceFile>]) -> Result<UserDialects, Diagnostic> {
        let mut loaded = UserDialects::default();
        for (number, file) in files.iter().enumerate() {
            let id = u8::try_from(usize::from(FIRST_ID) + number);
            let id = id.map_err(|_| Diagnostic::error(file.span(0, 0), "there are too many dialect files"))?;
            let table = read::dialect(ctx, file, id, &mut loaded)?;
            ctx.add_dialect(table);
        }
        for op in &mut loaded.ops {
            if let Some(Lowering::Expression(expression)) = &mut op.lowering {
                expression.resolve(ctx)?;
                expression.check_bound(&Vec::from_iter(op.operands.iter().map(|operand| operand.name.0)))?;
            }
        }
        loaded.patterns.iter_mut().try_for_each(|pattern| pattern.resolve(ctx))?;
        Ok(loaded)
    }

    pub fn is_empty(&self) -> bool {
        self.ops.is_empty() && self.patterns.is_empty()
    }
}
