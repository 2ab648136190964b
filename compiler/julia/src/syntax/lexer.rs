//! Tokens, read on demand: what a line feed means depends on the brackets around it, and strings hold expressions.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Word,
    Number,
    /// An operator, a bracket, a quote, or any stray character.
    Mark,
    Newline,
    End,
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
    pub after_space: bool,
}

impl Token<'_> {
    pub fn end(self) -> usize {
        self.start + self.text.len()
    }
}

/// Longer ones come first. Most may follow a dot.
const OPERATORS: [&str; 33] = [
    ">>>=", "===", "!==", ">>>", "<<=", ">>=", "...", "==", "!=", "<=", ">=", "&&", "||", "<<", ">>", "+=", "-=", "*=",
    "/=", "^=", "%=", "÷=", "&=", "|=", "⊻=", "->", "::", "<:", "|>", "//", "=>", "\"\"\"", "..",
];

pub fn next(text: &str, from: usize, skips_newlines: bool) -> Token<'_> {
    let mut rest = &text[from..];
    loop {
        rest = rest.trim_start_matches(|space: char| space.is_whitespace() && (skips_newlines || space != '\n'));
        rest = match rest.as_bytes() {
            [b'#', b'=', ..] if let Some(length) = block_comment(rest) => &rest[length..],
            [b'#', b'=', ..] => break,
            [b'#', ..] => rest.trim_start_matches(|character| character != '\n'),
            _ => break,
        };
    }
    let (kind, length) = match (rest.chars().next(), rest.as_bytes()) {
        (None, _) => (Kind::End, 0),
        (Some('\n'), _) => (Kind::Newline, 1),
        (_, [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..]) => (Kind::Number, number_length(rest.as_bytes())),
        (Some(first), _) if first.is_alphabetic() || matches!(first, '_' | '∂' | '∇') => {
            (Kind::Word, word_length(rest))
        }
        (_, [b'.', after, ..]) if b"+-*/^%=<>!&|".contains(after) || rest.starts_with(".÷") => {
            (Kind::Mark, 1 + mark_length(&rest[1..]))
        }
        _ => (Kind::Mark, mark_length(rest)),
    };
    let start = text.len() - rest.len();
    Token { kind, text: &rest[..length], start, after_space: start > from }
}

/// These nest. Gives nothing for one that never ends.
fn block_comment(text: &str) -> Option<usize> {
    let (mut depth, mut at) = (0, 0);
    loop {
        (depth, at) = match text.as_bytes().get(at..at + 2)? {
            b"#=" => (depth + 1, at + 2),
            b"=#" => (depth - 1, at + 2),
            _ => (depth, at + 1),
        };
        if depth == 0 {
            return Some(at);
        }
    }
}

fn mark_length(text: &str) -> usize {
    let long = OPERATORS.iter().find(|operator| text.starts_with(**operator));
    long.map_or(text.chars().next().map_or(0, char::len_utf8), |operator| operator.len())
}

pub fn word_length(text: &str) -> usize {
    let continues = |&(at, character): &(usize, char)| match character {
        '!' => !text[at..].starts_with("!="),
        '_' | '∂' | '∇' | '′' | '\u{300}'..='\u{36f}' => true,
        _ => character.is_alphanumeric(),
    };
    text.char_indices().find(|entry| !continues(entry)).map_or(text.len(), |(at, _)| at)
}

fn number_length(text: &[u8]) -> usize {
    let run = |from: usize, test: fn(&u8) -> bool| {
        from + text[from..].iter().take_while(|byte| test(byte) || **byte == b'_').count()
    };
    if let [b'0', b'x' | b'b' | b'o', digit, ..] = text
        && digit.is_ascii_hexdigit()
    {
        return run(2, u8::is_ascii_hexdigit);
    }
    let mut end = run(0, u8::is_ascii_digit);
    if text.get(end) == Some(&b'.') && text.get(end + 1) != Some(&b'.') {
        end = run(end + 1, u8::is_ascii_digit);
    }
    match text[end..] {
        [b'e' | b'E' | b'f', b'0'..=b'9', ..] => run(end + 1, u8::is_ascii_digit),
        [b'e' | b'E' | b'f', b'+' | b'-', b'0'..=b'9', ..] => run(end + 2, u8::is_ascii_digit),
        _ => end,
    }
}
