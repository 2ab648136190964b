//! What the Output pane holds: a program's writing, or the compiler's, and a line that says how things stand.

use crate::preview::Preview;
use std::collections::VecDeque;
use std::rc::Rc;
use yew::AttrValue;

/// Only about this much of the end of the output is kept, so that drawing it stays quick.
const SHOWN_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Stream {
    Out,
    Error,
    /// What the user typed for the program to read.
    Typed,
    /// Words of the page's own.
    Note,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Tone {
    #[default]
    Plain,
    Busy,
    Good,
    Bad,
    /// The program did not compile.
    Rejected,
}

#[derive(Clone, Default, PartialEq)]
pub struct Output {
    pub pieces: VecDeque<(Stream, AttrValue)>,
    /// Whether the start has been dropped.
    pub is_cut: bool,
    pub status: AttrValue,
    pub tone: Tone,
    pub files: Vec<Rc<WrittenFile>>,
    length: usize,
}

pub struct WrittenFile {
    pub name: String,
    pub bytes: Vec<u8>,
    pub preview: Option<Preview>,
}

/// Each is itself alone, so that redrawing never compares megabytes.
impl PartialEq for WrittenFile {
    fn eq(&self, other: &WrittenFile) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Output {
    pub fn write(&mut self, stream: Stream, text: &str) {
        let kept = &text[text.ceil_char_boundary(text.len().saturating_sub(SHOWN_BYTES))..];
        self.is_cut |= kept.len() < text.len();
        self.length += kept.len();
        self.pieces.push_back((stream, kept.to_owned().into()));
        while let Some((_, first)) = self.pieces.pop_front_if(|first| self.length - first.1.len() >= SHOWN_BYTES) {
            (self.length, self.is_cut) = (self.length - first.len(), true);
        }
    }

    /// Writes a line of its own, even if the program stopped in the middle of one.
    pub fn write_line(&mut self, stream: Stream, line: &str) {
        let is_mid_line = self.pieces.back().is_some_and(|(_, text)| !text.ends_with('\n'));
        self.write(stream, &format!("{}{line}\n", if is_mid_line { "\n" } else { "" }));
    }

    pub fn report(&mut self, tone: Tone, status: impl Into<AttrValue>) {
        (self.tone, self.status) = (tone, status.into());
    }
}

/// A duration as people say it.
pub fn duration(milliseconds: f64) -> String {
    let tenths = (milliseconds * 10.0).round() as u64;
    match tenths {
        ..100 => format!("{}.{} ms", tenths / 10, tenths % 10),
        100..10_000 => format!("{} ms", tenths / 10),
        _ => format!("{}.{} s", tenths / 10_000, tenths / 1000 % 10),
    }
}

/// A number of bytes as people say it.
pub fn size(bytes: u64) -> String {
    match bytes {
        ..1000 => format!("{bytes} B"),
        1000..1_000_000 => format!("{}.{} KB", bytes / 1000, bytes / 100 % 10),
        _ => format!("{}.{} MB", bytes / 1_000_000, bytes / 100_000 % 10),
    }
}
