//! The gallery.

use terrace_stages::Language;

/// File names and texts.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/examples.rs"));

#[derive(Clone, Copy, PartialEq)]
pub struct Example {
    pub name: &'static str,
    pub language: Language,
    pub text: &'static str,
}

impl Example {
    /// The name and the text of the dialect file that comes with it.
    pub fn dialect(self) -> Option<(&'static str, &'static str)> {
        FILES.iter().copied().find(|file| {
            file.0.strip_suffix(".dialect").is_some_and(|stem| self.name.strip_suffix(".mlir") == Some(stem))
        })
    }

    /// The comment on its first line.
    pub fn title(self) -> &'static str {
        let comment = self.text.lines().next().and_then(|line| line.split_once(' '));
        comment.map_or(self.name, |(_, title)| title.trim())
    }
}

pub fn all() -> impl Iterator<Item = Example> {
    FILES
        .iter()
        .filter_map(|&(name, text)| Some(Example { name, language: Language::of_file(name)?, text }))
        .filter(|example| example.language != Language::Dialect)
}

/// What a language starts with: its greeting if it has one.
pub fn first(language: Language) -> Option<Example> {
    all().filter(|example| example.language == language).min_by_key(|example| !example.name.starts_with("hello"))
}

/// The example that `text` still is, if it has not been edited.
pub fn matching(text: &str) -> Option<Example> {
    all().find(|example| example.text == text)
}
