//! Preprocessed tokens as text that compiles to the same program.

use super::Preprocessed;
use crate::lexer;
use crate::token::Kind;
use std::fmt::Write;
use terrace_ir::print::Listing;
use terrace_source::{SourceMap, Span};

/// Keeps the source's lines and indentation, and puts each file's part under a comment that names it.
pub fn print(preprocessed: &Preprocessed, sources: &SourceMap) -> Listing {
    let (mut text, mut lines, mut counted) = (String::new(), vec![Span::NONE], 0);
    let mut packing = preprocessed.packing.iter().peekable();
    let (mut previous, mut previous_line) = ("", (0, 0));
    for (index, token) in preprocessed
        .tokens
        .iter()
        .enumerate()
        .skip(preprocessed.prelude_length)
        .filter(|(_, token)| token.kind != Kind::End)
    {
        while let Some((_, bytes)) = packing.next_if(|change| change.0 == index) {
            let _ = writeln!(text, "\n#pragma pack({})", bytes.map(|bytes| bytes.to_string()).unwrap_or_default());
        }
        let Some(file) = sources.file(token.span.start) else { continue };
        let (spelling, line) = (token.spelling(&preprocessed.names), (file.base, file.line(token.span.start)));
        if line.0 != previous_line.0 {
            let _ = write!(text, "{}// {}", if text.is_empty() { "" } else { "\n\n" }, file.name.escape_debug());
        }
        if line.0 != previous_line.0 || (line > previous_line && token.after_space) {
            text.push_str(if line.0 == previous_line.0 && line.1 > previous_line.1 + 1 { "\n\n" } else { "\n" });
            let before = file.text[..file.offset(token.span.start)].rsplit('\n').next().unwrap_or_default();
            text.push_str(&before[..before.len() - before.trim_start().len()]);
            previous_line = line;
        } else if token.after_space || would_join(previous, spelling) {
            text.push(' ');
        }
        if text[counted..].contains('\n') {
            lines.extend(text[counted..].matches('\n').skip(1).map(|_| Span::NONE).chain([token.span]));
        }
        text.push_str(spelling);
        counted = text.len();
        previous = spelling;
    }
    Listing { text: text + "\n", lines }
}

/// Whether two tokens side by side would be read back as something else.
fn would_join(left: &str, right: &str) -> bool {
    (left == "/" && right.starts_with(['/', '*']))
        || (left == "." && right == ".")
        || lexer::scan([left, right].concat().as_bytes()).1 != left.len()
}
