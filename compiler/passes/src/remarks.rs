//! What the loop passes did to each loop, or why they did not.

use std::sync::{Mutex, PoisonError};
use terrace_source::{Diagnostic, Span};

/// Collects nothing unless it is made by [`Remarks::wanted`].
#[derive(Default)]
pub struct Remarks(Option<Mutex<Vec<Remark>>>);

#[derive(PartialEq, Eq)]
struct Remark {
    span: Span,
    is_done: bool,
    text: String,
}

impl Remarks {
    pub fn wanted() -> Remarks {
        Remarks(Some(Mutex::default()))
    }

    pub(crate) fn done(&self, span: Span, text: impl FnOnce() -> String) {
        self.add(span, true, text);
    }

    pub(crate) fn missed(&self, span: Span, text: impl FnOnce() -> String) {
        self.add(span, false, text);
    }

    fn add(&self, span: Span, is_done: bool, text: impl FnOnce() -> String) {
        if let Some(list) = self.0.as_ref().filter(|_| span != Span::NONE) {
            list.lock().unwrap_or_else(PoisonError::into_inner).push(Remark { span, is_done, text: text() });
        }
    }

    /// In the order of the source. One loop of the source may have become several; if anything was done to one of
    /// them, what was not done to the others is left out.
    pub fn into_diagnostics(self) -> Vec<Diagnostic> {
        let mut list = self.0.map(|list| list.into_inner().unwrap_or_else(PoisonError::into_inner)).unwrap_or_default();
        list.sort_by(|first, second| {
            (first.span.start, !first.is_done, &first.text).cmp(&(second.span.start, !second.is_done, &second.text))
        });
        list.dedup_by(|later, earlier| {
            later.span.start == earlier.span.start && (!later.is_done || later.text == earlier.text)
        });
        list.into_iter().map(|remark| Diagnostic::remark(remark.span, remark.text)).collect()
    }
}
