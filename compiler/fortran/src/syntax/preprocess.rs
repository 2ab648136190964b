//! The C preprocessor in its traditional, line-based manner, for `.F` and `.F90` files.
//!
//! Fortran cannot go through C's tokens: `//` is an operator, `'` may stand alone in a comment, and columns matter.

use rustc_hash::FxHashMap;

/// The most text that the macros of one line may produce, and how deeply they or a condition may nest.
const MAX_EXPANSION: usize = 1 << 20;
const MAX_DEPTH: usize = 100;

struct Macro {
    parameters: Option<Vec<String>>,
    body: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Branch {
    Taking,
    /// No branch has been taken yet.
    Seeking,
    Finished,
}

#[derive(Default)]
pub struct Preprocessor {
    macros: FxHashMap<String, Macro>,
    open: Vec<Branch>,
}

fn is_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|letter| !is_word(letter)).unwrap_or(text.len()))
}

/// The first word, quoted string or other character.
fn split_token(text: &str) -> Option<(&str, &str)> {
    let first = text.chars().next()?;
    Some(match first {
        '\'' | '"' => text.split_at(text[1..].find(first).map_or(text.len(), |end| end + 2)),
        _ if is_word(first) => split_word(text),
        _ => text.split_at(first.len_utf8()),
    })
}

/// The arguments in the parentheses that start `text`, and what follows them.
fn split_arguments(text: &str) -> Option<(Vec<String>, &str)> {
    let (mut rest, mut arguments, mut depth) = (text.trim_start().strip_prefix('(')?, vec![String::new()], 0);
    loop {
        let token;
        (token, rest) = split_token(rest)?;
        depth += i32::from(token == "(") - i32::from(token == ")");
        match (token, depth) {
            (_, -1) => return Some((arguments, rest)),
            (",", 0) => arguments.push(String::new()),
            _ => arguments.last_mut()?.push_str(token),
        }
    }
}

impl Preprocessor {
    /// Each definition is `NAME` or `NAME=VALUE`.
    pub fn new(definitions: &[String]) -> Preprocessor {
        let mut preprocessor = Preprocessor::default();
        for definition in definitions.iter().map(String::as_str).chain(["__TERRACE__"]) {
            let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
            preprocessor.define(&format!("{name} {value}"));
        }
        preprocessor
    }

    pub fn is_skipping(&self) -> bool {
        self.open.iter().any(|&branch| branch != Branch::Taking)
    }

    pub fn has_open_condition(&self) -> bool {
        !self.open.is_empty()
    }

    pub fn set_place(&mut self, file: &str, line: usize) {
        self.define(&format!("__FILE__ \"{}\"", file.replace('"', "\"\"")));
        self.define(&format!("__LINE__ {line}"));
    }

    fn define(&mut self, text: &str) {
        let (name, rest) = split_word(text);
        let (parameters, body) = match split_arguments(rest).filter(|_| rest.starts_with('(')) {
            Some((parameters, body)) => (Some(parameters.iter().map(|name| name.trim().to_owned()).collect()), body),
            None => (None, rest),
        };
        self.macros.insert(name.to_owned(), Macro { parameters, body: body.trim().to_owned() });
    }

    /// Obeys what follows a `#`. Gives the name of a file to include, if it asks for one.
    pub fn directive(&mut self, line: &str) -> Result<Option<String>, String> {
        let (keyword, rest) = split_word(line.trim_start());
        let rest = rest.trim();
        let plain = rest.split_once("/*").map_or(rest, |(before, _)| before.trim_end());
        match keyword {
            "if" | "ifdef" | "ifndef" => {
                let is_skipping = self.is_skipping();
                self.open.push(if is_skipping { Branch::Finished } else { Branch::Seeking });
                self.next_branch(keyword, plain)?;
            }
            "elif" | "else" => self.next_branch(keyword, plain)?,
            "endif" => _ = self.open.pop().ok_or("this #endif has no #if")?,
            _ if self.is_skipping() => {}
            "define" => self.define(rest),
            "undef" => _ = self.macros.remove(plain),
            "include" => return Ok(Some(plain.trim_matches(['"', '\'', '<', '>']).to_owned())),
            "error" => return Err(format!("#error {rest}")),
            "" | "pragma" | "line" | "warning" => {}
            _ if keyword.parse::<u32>().is_ok() => {}
            _ => return Err(format!("there is no directive #{keyword}")),
        }
        Ok(None)
    }

    fn next_branch(&mut self, keyword: &str, condition: &str) -> Result<(), String> {
        let last = self.open.len().checked_sub(1).ok_or_else(|| format!("this #{keyword} has no #if"))?;
        if self.open[last] != Branch::Seeking {
            self.open[last] = Branch::Finished;
            return Ok(());
        }
        let holds = match keyword {
            "else" => true,
            "ifdef" | "ifndef" => self.macros.contains_key(split_word(condition).0) == (keyword == "ifdef"),
            _ => {
                let text = self.expand(condition, true)?;
                let mut condition = Condition { rest: &text, depth: 0 };
                condition
                    .binary(0)
                    .filter(|_| condition.rest.trim().is_empty())
                    .ok_or_else(|| format!("this must be an integer expression, nested at most {MAX_DEPTH} deep"))?
                    != 0
            }
        };
        self.open[last] = if holds { Branch::Taking } else { Branch::Seeking };
        Ok(())
    }

    pub fn expand(&self, text: &str, in_condition: bool) -> Result<String, String> {
        let (mut out, mut fuel) = (String::new(), MAX_EXPANSION);
        self.expand_into(text, in_condition, &mut Vec::new(), &mut fuel, &mut out)
            .ok_or_else(|| format!("the macros on this line expand too far: past 1 MiB, or {MAX_DEPTH} levels"))?;
        Ok(out)
    }

    fn expand_into<'m>(
        &'m self,
        mut text: &str,
        in_condition: bool,
        active: &mut Vec<&'m str>,
        fuel: &mut usize,
        out: &mut String,
    ) -> Option<()> {
        *fuel = fuel.checked_sub(text.len() + 1).filter(|_| active.len() < MAX_DEPTH)?;
        while let Some((token, rest)) = split_token(text) {
            text = rest;
            if token == "/"
                && let Some((_, after)) = rest.strip_prefix('*').and_then(|comment| comment.split_once("*/"))
            {
                text = after;
            } else if token == "defined" && in_condition {
                let (name, after) = split_arguments(rest).map_or_else(
                    || {
                        let (name, after) = split_word(rest.trim_start());
                        (name.to_owned(), after)
                    },
                    |(names, after)| (names.concat(), after),
                );
                out.push(if self.macros.contains_key(name.trim()) { '1' } else { '0' });
                text = after;
            } else if let Some((name, found)) = self.macros.get_key_value(token).filter(|_| !active.contains(&token))
                && let Some((arguments, after)) =
                    if found.parameters.is_some() { split_arguments(rest) } else { Some((Vec::new(), rest)) }
            {
                let mut expanded = Vec::new();
                for argument in arguments {
                    expanded.push(String::new());
                    active.push("");
                    self.expand_into(argument.trim(), in_condition, active, fuel, expanded.last_mut()?)?;
                    active.pop();
                }
                active.push(name);
                self.expand_into(&found.substituted(&expanded), in_condition, active, fuel, out)?;
                active.pop();
                text = after;
            } else {
                out.push_str(token);
            }
        }
        Some(())
    }
}

impl Macro {
    /// Traditionally, parameters are replaced inside quotes too.
    fn substituted(&self, arguments: &[String]) -> String {
        let parameters = self.parameters.as_deref().unwrap_or_default();
        let pieces = self.body.split_inclusive(|letter| !is_word(letter)).map(split_word);
        let replace = |word| {
            parameters.iter().zip(arguments).find(|(name, _)| *name == word).map_or(word, |pair| pair.1.as_str())
        };
        pieces.flat_map(|(word, separator)| [replace(word), separator]).collect()
    }
}

/// The text of an `#if`, with its macros replaced. Any name that is left counts as 0.
struct Condition<'a> {
    rest: &'a str,
    depth: usize,
}

type Operation = fn(i64, i64) -> Option<i64>;

/// Longer spellings come before their prefixes.
const OPERATORS: &[(&str, u8, Operation)] = &[
    ("||", 1, |a, b| Some((a != 0 || b != 0).into())),
    ("&&", 2, |a, b| Some((a != 0 && b != 0).into())),
    ("|", 3, |a, b| Some(a | b)),
    ("^", 4, |a, b| Some(a ^ b)),
    ("&", 5, |a, b| Some(a & b)),
    ("==", 6, |a, b| Some((a == b).into())),
    ("!=", 6, |a, b| Some((a != b).into())),
    ("<<", 8, |a, b| a.checked_shl(b.try_into().ok()?)),
    (">>", 8, |a, b| a.checked_shr(b.try_into().ok()?)),
    ("<=", 7, |a, b| Some((a <= b).into())),
    (">=", 7, |a, b| Some((a >= b).into())),
    ("<", 7, |a, b| Some((a < b).into())),
    (">", 7, |a, b| Some((a > b).into())),
    ("+", 9, i64::checked_add),
    ("-", 9, i64::checked_sub),
    ("*", 10, i64::checked_mul),
    ("/", 10, i64::checked_div),
    ("%", 10, i64::checked_rem),
];

impl Condition<'_> {
    fn binary(&mut self, above: u8) -> Option<i64> {
        self.depth += 1;
        let mut value = (self.depth < MAX_DEPTH).then(|| self.unary())??;
        while let Some(&(spelling, precedence, apply)) =
            OPERATORS.iter().find(|known| self.rest.trim_start().starts_with(known.0))
            && precedence > above
        {
            self.rest = &self.rest.trim_start()[spelling.len()..];
            value = apply(value, self.binary(precedence)?)?;
        }
        self.depth -= 1;
        Some(value)
    }

    fn unary(&mut self) -> Option<i64> {
        let token;
        (token, self.rest) = split_token(self.rest.trim_start())?;
        match token {
            "!" => Some((self.binary(u8::MAX)? == 0).into()),
            "-" => self.binary(u8::MAX)?.checked_neg(),
            "(" => {
                let value = self.binary(0)?;
                self.rest = self.rest.trim_start().strip_prefix(')')?;
                Some(value)
            }
            _ if token.starts_with(|first: char| first.is_ascii_digit()) => {
                token.trim_end_matches(['l', 'L', 'u', 'U']).parse().ok()
            }
            _ => token.starts_with(is_word).then_some(0),
        }
    }
}
