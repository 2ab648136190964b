//! What the loop passes did to each loop, or why they did not.

use std::sync::{Mutex, MutexGuard, PoisonError};
use terrace_source::{Diagnostic, Span};

#[derive(Default)]
pub struct Remarks {
    are_wanted: bool,
    list: Mutex<Vec<Remark>>,
}

/// One loop of the source may become several. Of the remarks on them that have the same subject, only those with the
/// first verdict are kept.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Remark {
    place: (u32, u32),
    subject: Subject,
    verdict: Verdict,
    text: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    Threads,
    Device,
    Vectors,
    Resources,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    DoneIfTestPasses,
    Done,
    Missed,
}

impl Remarks {
    /// Estimates and kernels are always collected; the rest only if they are wanted.
    pub fn new(are_wanted: bool) -> Remarks {
        Remarks { are_wanted, ..Remarks::default() }
    }

    pub(crate) fn are_wanted(&self) -> bool {
        self.are_wanted
    }

    pub(crate) fn vectors(&self, span: Span, outcome: Result<String, String>) {
        match outcome {
            _ if !self.are_wanted => {}
            Ok(text) => self.add(span, Subject::Vectors, Verdict::Done, text),
            Err(text) => self.add(span, Subject::Vectors, Verdict::Missed, text),
        }
    }

    pub(crate) fn kernel(&self, span: Span, is_tested: bool) {
        let (verdict, condition) =
            if is_tested { (Verdict::DoneIfTestPasses, " and a test of overlap passes") } else { (Verdict::Done, "") };
        self.add(span, Subject::Threads, verdict, format!("a parallel kernel, if it has enough work{condition}"));
    }

    pub(crate) fn serial(&self, span: Span, obstacle: &str) {
        self.add(span, Subject::Threads, Verdict::Missed, format!("serial, because {obstacle}"));
    }

    pub(crate) fn device(&self, span: Span, obstacle: Option<&str>) {
        match obstacle {
            Some(obstacle) => {
                self.add(span, Subject::Device, Verdict::Missed, format!("stays on the CPU, because {obstacle}"))
            }
            None => {
                self.add(span, Subject::Device, Verdict::Done, "runs on WebGPU, where the browser has that".to_owned())
            }
        }
    }

    pub(crate) fn estimate(&self, span: Span, text: String) {
        self.add(span, Subject::Resources, Verdict::Done, text);
    }

    fn add(&self, span: Span, subject: Subject, verdict: Verdict, text: String) {
        if span != Span::NONE {
            self.list().push(Remark { place: (span.start, span.end), subject, verdict, text });
        }
    }

    fn list(&self) -> MutexGuard<'_, Vec<Remark>> {
        self.list.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// In the order of the source.
    fn settled(&self) -> MutexGuard<'_, Vec<Remark>> {
        let mut list = self.list();
        list.sort();
        list.dedup_by(|later, earlier| {
            (later.place, later.subject) == (earlier.place, earlier.subject)
                && (later.subject != Subject::Vectors || later.verdict == Verdict::Missed || later.text == earlier.text)
        });
        list
    }

    /// The loops that became kernels, each with whether that rests on a test of overlap, or holds for only some copies.
    pub fn kernels(&self) -> Vec<(Span, bool)> {
        let mut list = self.list();
        list.sort();
        let loops = list.chunk_by(|left, right| (left.place, left.subject) == (right.place, right.subject));
        let taken =
            loops.filter(|copies| copies[0].subject == Subject::Threads && copies[0].verdict != Verdict::Missed);
        taken.map(|copies| (copies[0].span(), copies.iter().any(|copy| copy.verdict != Verdict::Done))).collect()
    }

    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let list = self.settled();
        let shown = list.iter().filter(|remark| self.are_wanted || remark.subject == Subject::Resources);
        shown.map(|remark| Diagnostic::remark(remark.span(), &remark.text)).collect()
    }
}

impl Remark {
    fn span(&self) -> Span {
        Span::new(self.place.0, self.place.1)
    }
}
