//! Errors, warnings and remarks, and how they are shown.

use crate::{SourceMap, Span};
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
    /// What an optimisation did, or why it did not.
    Remark,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    pub span: Span,
    /// Related places, or plain advice where the span is [`Span::NONE`].
    pub notes: Vec<(Span, String)>,
}

impl Diagnostic {
    pub fn error(span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Error, message: message.into(), span, notes: Vec::new() }
    }

    pub fn warning(span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, ..Diagnostic::error(span, message) }
    }

    pub fn remark(span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Remark, ..Diagnostic::error(span, message) }
    }

    pub fn note(mut self, span: Span, message: impl Into<String>) -> Diagnostic {
        self.notes.push((span, message.into()));
        self
    }

    pub fn help(self, message: impl Into<String>) -> Diagnostic {
        self.note(Span::NONE, message)
    }

    /// The message with its source line and a caret, in terminal colours if asked.
    pub fn render(&self, sources: &SourceMap, colored: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Remark => Level::INFO.with_name("remark"),
        };
        let mut groups = vec![with_snippet(Group::with_title(level.primary_title(&self.message)), sources, self.span)];
        for (span, message) in &self.notes {
            let level = if *span == Span::NONE { Level::HELP } else { Level::NOTE };
            groups.push(with_snippet(Group::with_title(level.primary_title(message)), sources, *span));
        }
        if colored { Renderer::styled() } else { Renderer::plain() }.render(&groups)
    }
}

fn with_snippet<'a>(group: Group<'a>, sources: &'a SourceMap, span: Span) -> Group<'a> {
    let Some(file) = sources.file(span.start) else { return group };
    let start = file.offset(span.start);
    let line_start = file.text[..start].rfind('\n').map_or(0, |at| at + 1);
    let line_end = file.text[start..].find('\n').map_or(file.text.len(), |at| start + at);
    let marked = start - line_start..file.offset(span.end).clamp(start, line_end) - line_start;
    let line = Snippet::source(&file.text[line_start..line_end]).line_start(file.line(span.start) as usize);
    group.element(line.path(&file.name).annotation(AnnotationKind::Primary.span(marked)))
}

/// The diagnostics of one compilation, in the order found.
#[derive(Debug, Default)]
pub struct Diagnostics {
    list: Vec<Diagnostic>,
    errors: usize,
}

impl Diagnostics {
    /// Errors past this many are mostly echoes of the first ones, and are dropped; so are warnings.
    pub const LIMIT: usize = 50;

    pub fn push(&mut self, diagnostic: Diagnostic) {
        let is_error = diagnostic.severity == Severity::Error;
        let alike = if is_error { self.errors } else { self.list.len() - self.errors };
        if alike < Self::LIMIT && self.list.last() != Some(&diagnostic) {
            self.errors += usize::from(is_error);
            self.list.push(diagnostic);
        }
    }

    pub fn error(&mut self, span: Span, message: impl Into<String>) {
        self.push(Diagnostic::error(span, message));
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    /// Whether further errors would be dropped, so that a parser may stop.
    pub fn is_full(&self) -> bool {
        self.errors == Self::LIMIT
    }

    pub fn as_slice(&self) -> &[Diagnostic] {
        &self.list
    }
}
