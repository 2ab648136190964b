//! Where text came from: the notes that lead from a diagnostic back through macros and includes.

use crate::headers;
use terrace_source::{Diagnostics, SourceMap, Span};

#[derive(Default)]
pub struct Origins {
    /// Each outermost use of a macro, and the name in its definition.
    expansions: Vec<(Span, Span)>,
    /// The first position of each header, and the `#include` that first read it.
    includes: Vec<(u32, Span)>,
}

impl Origins {
    /// Macros inside a macro's body share its place, and come later.
    pub fn expand(&mut self, place: Span, definition: Span) {
        if self.expansions.last().is_none_or(|last| last.0 != place) {
            self.expansions.push((place, definition));
        }
    }

    pub fn include(&mut self, header: u32, directive: Span) {
        if self.includer(header).is_none() {
            self.includes.push((header, directive));
        }
    }

    fn includer(&self, header: u32) -> Option<Span> {
        self.includes.iter().find(|include| include.0 == header).map(|include| include.1)
    }

    /// Adds notes to the diagnostics from index `first` on.
    pub fn explain(&self, diagnostics: &mut Diagnostics, first: usize, sources: &SourceMap) {
        for (index, mut diagnostic) in std::mem::take(diagnostics).as_slice().iter().cloned().enumerate() {
            if index >= first {
                self.add_notes(diagnostic.span, &mut diagnostic.notes, sources);
            }
            diagnostics.push(diagnostic);
        }
    }

    fn add_notes(&self, mut span: Span, notes: &mut Vec<(Span, String)>, sources: &SourceMap) {
        if let Some(&(_, definition)) = self.expansions.iter().find(|expansion| expansion.0 == span)
            && !headers::contain(sources, definition)
            && notes.iter().all(|note| note.0 != definition)
        {
            notes.push((definition, "it comes from this macro".to_owned()));
        }
        // A header is first included from an earlier file, so the walk ends.
        while let Some(directive) = sources.file(span.start).and_then(|file| self.includer(file.base)) {
            span = directive;
            if !headers::contain(sources, span) {
                notes.push((span, "in the header that is included here".to_owned()));
            }
        }
    }
}
