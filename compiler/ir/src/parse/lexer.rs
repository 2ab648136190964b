//! Tokens of MLIR text, made one at a time.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Word,
    /// `%name`, with any `#index`.
    Value,
    /// `^name`
    Block,
    /// `@name` or `@"name"`
    Symbol,
    /// `#name`
    Hash,
    /// `!name`
    Bang,
    Int,
    Float,
    /// With its quotes; the last is missing if the line ended first.
    Str,
    Punctuation,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub start: usize,
}

pub(crate) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.')
}

/// The first token at or after the byte `start`.
pub(super) fn token_at(text: &str, mut start: usize) -> Token<'_> {
    let bytes = text.as_bytes();
    let at = |index: usize| bytes.get(index).copied().unwrap_or(0);
    let skip = |from: usize, test: fn(u8) -> bool| from + bytes[from..].iter().take_while(|&&byte| test(byte)).count();
    let digits = |from: usize| skip(from, |byte| byte.is_ascii_digit());
    let suffix = |from: usize| {
        if at(from).is_ascii_digit() { digits(from) } else { skip(from, |byte| is_word_byte(byte) || byte == b'-') }
    };
    let string = |mut end: usize| {
        while end < bytes.len() && !matches!(bytes[end], b'"' | b'\n') {
            end += if bytes[end] == b'\\' && matches!(at(end + 1), b'"' | b'\\') { 2 } else { 1 };
        }
        end + usize::from(at(end) == b'"')
    };
    loop {
        start = skip(start, |byte| byte.is_ascii_whitespace());
        if !bytes[start..].starts_with(b"//") {
            break;
        }
        start = skip(start, |byte| byte != b'\n');
    }
    let (kind, end) = match at(start) {
        _ if start == bytes.len() => (TokenKind::End, start),
        b'a'..=b'z' | b'A'..=b'Z' | b'_' => (TokenKind::Word, skip(start, is_word_byte)),
        b'%' => {
            let end = suffix(start + 1);
            (TokenKind::Value, if at(end) == b'#' { digits(end + 1) } else { end })
        }
        b'^' => (TokenKind::Block, suffix(start + 1)),
        b'@' if at(start + 1) == b'"' => (TokenKind::Symbol, string(start + 2)),
        b'@' => (TokenKind::Symbol, skip(start + 1, is_word_byte)),
        b'#' => (TokenKind::Hash, suffix(start + 1)),
        b'!' => (TokenKind::Bang, suffix(start + 1)),
        b'"' => (TokenKind::Str, string(start + 1)),
        b'0' if at(start + 1) == b'x' && at(start + 2).is_ascii_hexdigit() => {
            (TokenKind::Int, skip(start + 2, |byte| byte.is_ascii_hexdigit()))
        }
        b'0'..=b'9' if at(digits(start)) == b'.' => {
            let end = digits(digits(start) + 1);
            let exponent = end + 1 + usize::from(matches!(at(end + 1), b'+' | b'-'));
            let has_exponent = matches!(at(end), b'e' | b'E') && at(exponent).is_ascii_digit();
            (TokenKind::Float, if has_exponent { digits(exponent) } else { end })
        }
        b'0'..=b'9' => (TokenKind::Int, digits(start)),
        b'-' if at(start + 1) == b'>' => (TokenKind::Punctuation, start + 2),
        b'.' if bytes[start..].starts_with(b"...") => (TokenKind::Punctuation, start + 3),
        _ => (TokenKind::Punctuation, text.ceil_char_boundary(start + 1)),
    };
    Token { kind, text: &text[start..end], start }
}

/// The bytes that a string token stands for, if it is closed and its escapes are valid.
pub(super) fn unescape(token: &str) -> Option<Vec<u8>> {
    let mut rest = token.as_bytes().strip_circumfix(b"\"", b"\"")?;
    let mut bytes = Vec::with_capacity(rest.len());
    while !rest.is_empty() {
        let (byte, length) = match *rest {
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', plain @ (b'"' | b'\\'), ..] => (plain, 2),
            [b'\\', ..] => (hex_byte(rest.get(1..3)?)?, 3),
            _ => (rest[0], 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    Some(bytes)
}

pub(super) fn hex_byte(digits: &[u8]) -> Option<u8> {
    u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}
