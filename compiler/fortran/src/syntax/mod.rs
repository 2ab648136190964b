//! From source text to the syntax tree.
//!
//! Fortran has no reserved words, and fixed form has no meaningful blanks, so there is no token stream: the
//! reader gives clean statements, and the parser matches characters where the grammar expects a keyword.

pub mod ast;
mod constructs;
mod cursor;
mod declarations;
mod dump;
mod expressions;
mod preprocess;
mod reader;
mod statements;
mod units;

pub use ast::Ast;
pub use reader::{Form, Options};

use terrace_source::{Diagnostics, Files, NoFiles, SourceFile, SourceMap};

/// Parses one file and those that it includes. The tree holds what could be read, even after errors.
pub fn parse(
    file: &SourceFile,
    options: Options,
    sources: &mut SourceMap,
    files: &dyn Files,
    diagnostics: &mut Diagnostics,
) -> Ast {
    let statements = reader::read(file, options, sources, files, diagnostics);
    cursor::Parser::new(&statements, options.form, diagnostics).file()
}

/// Parses free-form text that is part of the compiler, placing all of it at `position`.
pub fn parse_builtin(text: &str, position: u32, diagnostics: &mut Diagnostics) -> Ast {
    let (mut sources, options) = (SourceMap::default(), Options { form: Form::Free, include_dirs: &[], defines: &[] });
    let mut statements = reader::read(&sources.add("", text), options, &mut sources, &NoFiles, diagnostics);
    statements.positions.fill(position);
    cursor::Parser::new(&statements, Form::Free, diagnostics).file()
}
