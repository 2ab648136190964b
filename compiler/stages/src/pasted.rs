//! Characters that web pages, PDFs and word processors put in place of plain ones.

/// How every advice that [`mend`] can follow starts.
pub const TYPOGRAPHIC: &str = "pasted text often has typographic characters";

/// The character's name, and what it stands for.
fn plain_form(character: char) -> Option<(&'static str, &'static str)> {
    Some(match character {
        '\u{a0}' | '\u{202f}' => ("a no-break space", " "),
        '\u{2000}'..='\u{200a}' | '\u{3000}' => ("a typographic space", " "),
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => ("an invisible character", ""),
        '“' | '”' | '„' | '″' => ("a curly quote", "\""),
        '‘' | '’' | '′' | '´' => ("a curly quote", "'"),
        '−' => ("a Unicode minus sign", "-"),
        '‐' | '‑' | '–' | '—' => ("a dash", "-"),
        '∗' | '×' => ("a multiplication sign", "*"),
        '…' => ("an ellipsis", "..."),
        'ﬀ' => ("a ligature", "ff"),
        'ﬁ' => ("a ligature", "fi"),
        'ﬂ' => ("a ligature", "fl"),
        _ => return None,
    })
}

/// What to do about the first such character in the text that an error marks.
pub fn advice(marked: &str) -> Option<String> {
    marked.chars().find_map(|character| {
        if character == char::REPLACEMENT_CHARACTER {
            return Some("the file has bytes in another encoding, such as Latin-1: save it as UTF-8".to_owned());
        }
        if character == '\u{1b}' {
            return Some("the text has a terminal's colour codes: copy it from the file, not from a log".to_owned());
        }
        let (name, plain) = plain_form(character)?;
        let cure = match plain {
            "" => "remove it".to_owned(),
            " " => "write a plain space".to_owned(),
            _ => format!("write {plain} instead"),
        };
        Some(format!("{TYPOGRAPHIC}, and U+{:04X} is {name}: {cure}", u32::from(character)))
    })
}

/// Makes one line plain, counted from 1. Elsewhere only spaces are, since a string may mean its quotes and dashes.
pub fn mend(text: &str, line: u32) -> String {
    let mut mended = String::with_capacity(text.len());
    for (number, text) in (1..).zip(text.split_inclusive('\n')) {
        for character in text.chars() {
            match plain_form(character) {
                Some((_, plain)) if number == line || plain == " " => mended.push_str(plain),
                _ => mended.push(character),
            }
        }
    }
    mended
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mending_leaves_the_quotes_of_other_lines() {
        assert_eq!(mend("\u{a0}'don’t'\nx = “a” − ﬁve\u{200b}\n", 2), " 'don’t'\nx = \"a\" - five\n");
    }
}
