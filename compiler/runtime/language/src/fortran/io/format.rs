//! Parses a format into a flat list of edits.

use super::transfer::ChildArguments;
use super::unit::Modes;
use super::{Outcome, code, error};
use crate::fortran::{Global, shown, strings};
use alloc::boxed::Box;
use alloc::format;
use alloc::rc::Rc;
use alloc::vec::Vec;

/// Wider fields and larger counts than this are refused.
const MAX_NUMBER: i32 = 1 << 28;
const CACHED_FORMATS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Letter {
    I,
    B,
    O,
    Z,
    F,
    E,
    En,
    Es,
    D,
    G,
    L,
    A,
}

/// A data edit descriptor, such as `ES12.4E3`.
#[derive(Clone, Copy)]
pub struct Data {
    pub letter: Letter,
    pub width: Option<usize>,
    pub digits: Option<usize>,
    pub exponent: Option<usize>,
}

pub enum Edit {
    Data(Data),
    Derived(Box<ChildArguments>),
    /// Opens a group.
    Open,
    /// Closes the group that opens at this index.
    Close(usize),
    Text(Vec<u8>),
    Skip(isize),
    Tab(usize),
    NewRecord,
    Colon,
    /// `$`: the statement does not end its record.
    Stay,
    Scale(i32),
    /// Sets the mode at an index of [`Modes::chosen`].
    Mode(usize, u8),
}

pub struct Format {
    text: Vec<u8>,
    /// Each edit and its repeat count, without the outer parentheses.
    pub edits: Vec<(Edit, u32)>,
    /// Where to go on when the edits run out before the items do.
    pub reversion: usize,
}

/// Programs use a few formats over and over.
pub unsafe fn parse_cached(text: &[u8]) -> Outcome<Rc<Format>> {
    static CACHE: Global<Vec<Rc<Format>>> = Global::new(Vec::new());
    let cache = CACHE.get();
    if let Some(known) = cache.iter().rev().find(|format| format.text == text) {
        return Ok(known.clone());
    }
    let format = Rc::new(Parser { text, at: 0 }.format()?);
    cache.drain(..usize::from(cache.len() == CACHED_FORMATS));
    cache.push(format.clone());
    Ok(format)
}

struct Parser<'a> {
    text: &'a [u8],
    at: usize,
}

impl Parser<'_> {
    fn fail<T>(&self, problem: &str) -> Outcome<T> {
        error(
            code::FORMAT,
            format!("{problem} at character {} of the format {}", self.at, shown(strings::trimmed(self.text))),
        )
    }

    /// The next character that is not blank, in upper case; 0 at the end.
    fn peek(&mut self) -> u8 {
        self.at += self.text[self.at..].iter().take_while(|byte| byte.is_ascii_whitespace()).count();
        self.text.get(self.at).map_or(0, u8::to_ascii_uppercase)
    }

    fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == byte;
        if is_next {
            self.at += 1;
        }
        is_next
    }

    /// Takes whichever of `letters` is next, and gives its index.
    fn eat_any(&mut self, letters: &[u8]) -> Option<u8> {
        letters.iter().position(|&letter| self.eat(letter)).map(|index| index as u8)
    }

    fn number(&mut self) -> Outcome<Option<i32>> {
        let mut value = None;
        while let digit @ b'0'..=b'9' = self.peek() {
            self.at += 1;
            value = Some(value.unwrap_or(0i32).saturating_mul(10).saturating_add((digit - b'0').into()));
        }
        if value > Some(MAX_NUMBER) { self.fail("Number too large") } else { Ok(value) }
    }

    fn required(&mut self) -> Outcome<i32> {
        self.number()?.map_or_else(|| self.fail("Number required"), Ok)
    }

    fn format(mut self) -> Outcome<Format> {
        if !self.eat(b'(') {
            return self.fail("Missing initial left parenthesis");
        }
        let (mut edits, mut open, mut reversion) = (Vec::new(), Vec::new(), 0);
        loop {
            if self.eat(b',') {
                continue;
            }
            if self.eat(b')') {
                let Some(start) = open.pop() else { return Ok(Format { text: self.text.to_vec(), edits, reversion }) };
                edits.push((Edit::Close(start), 1));
                reversion = start;
                continue;
            }
            let edit = self.edit()?;
            open.extend(matches!(edit.0, Edit::Open).then_some(edits.len()));
            edits.push(edit);
        }
    }

    fn edit(&mut self) -> Outcome<(Edit, u32)> {
        let sign = self.eat_any(b"+-");
        let count = if self.eat(b'*') { Some(i32::MAX) } else { self.number()? };
        let letter = self.peek();
        self.at += usize::from(letter != 0);
        let once = match (letter, count) {
            (0, _) => return self.fail("Unexpected end"),
            (_, Some(i32::MAX)) if letter != b'(' => return self.fail("Left parenthesis required after '*'"),
            (b'P', Some(count)) => Edit::Scale(if sign == Some(1) { -count } else { count }),
            _ if sign.is_some() => return self.fail("Expected P edit descriptor"),
            (b'X', _) => Edit::Skip(count.unwrap_or(1) as isize),
            (b'H', Some(count)) => {
                let Some(text) = self.text.get(self.at..self.at + count as usize) else {
                    return self.fail("Hollerith constant too long");
                };
                self.at += text.len();
                Edit::Text(text.to_vec())
            }
            (_, Some(0)) => return self.fail("Zero is not a repeat count"),
            _ => return Ok((self.repeatable(letter)?, count.unwrap_or(1) as u32)),
        };
        Ok((once, 1))
    }

    fn repeatable(&mut self, letter: u8) -> Outcome<Edit> {
        let letter = match letter {
            b'(' => return Ok(Edit::Open),
            b'/' => return Ok(Edit::NewRecord),
            b':' => return Ok(Edit::Colon),
            b'$' | b'\\' => return Ok(Edit::Stay),
            b'\'' | b'"' => return self.quoted(letter).map(Edit::Text),
            b'T' => {
                return Ok(match (self.eat_any(b"LR"), self.required()? as isize) {
                    (None, column) => Edit::Tab(column.max(1) as usize - 1),
                    (Some(side), distance) => Edit::Skip(if side == 0 { -distance } else { distance }),
                });
            }
            b'S' => return Ok(Edit::Mode(Modes::SIGN, self.eat_any(b"SP").map_or(0, |index| index + 1))),
            b'R' => {
                return self
                    .eat_any(b"PNCUDZ")
                    .map_or_else(|| self.fail("Unknown rounding mode"), |index| Ok(Edit::Mode(Modes::ROUND, index)));
            }
            b'B' if let Some(index) = self.eat_any(b"NZ") => return Ok(Edit::Mode(Modes::BLANK, index)),
            b'D' if let Some(index) = self.eat_any(b"PC") => return Ok(Edit::Mode(Modes::DECIMAL, index)),
            b'D' if self.eat(b'T') => return self.derived(),
            b'E' => self.eat_any(b"NS").map_or(Letter::E, |index| [Letter::En, Letter::Es][usize::from(index)]),
            _ => {
                use Letter::*;
                let Some(index) = b"IBOZFDGLA".iter().position(|&known| known == letter) else {
                    return self.fail("Unexpected element");
                };
                [I, B, O, Z, F, D, G, L, A][index]
            }
        };
        let width = self.number()?;
        let digits = if self.eat(b'.') { Some(self.required()?) } else { None };
        let has_exponent =
            digits.is_some() && matches!(letter, Letter::E | Letter::En | Letter::Es | Letter::G) && self.eat(b'E');
        let exponent = if has_exponent { Some(self.required()?) } else { None };
        let [width, digits, exponent] = [width, digits, exponent].map(|number| number.map(|number| number as usize));
        Ok(Edit::Data(Data { letter, width, digits, exponent }))
    }

    fn quoted(&mut self, quote: u8) -> Outcome<Vec<u8>> {
        let mut text = Vec::new();
        loop {
            let Some(&byte) = self.text.get(self.at) else { return self.fail("Unterminated character constant") };
            self.at += 1;
            if byte == quote && self.text.get(self.at) != Some(&quote) {
                return Ok(text);
            }
            self.at += usize::from(byte == quote);
            text.push(byte);
        }
    }

    /// `DT'name'(1, 2)`
    fn derived(&mut self) -> Outcome<Edit> {
        let (mut iotype, mut values) = (b"DT".to_vec(), Vec::new());
        if let Some(index) = self.eat_any(b"'\"") {
            iotype.extend(self.quoted(b"'\""[usize::from(index)])?);
        }
        if self.eat(b'(') {
            while !self.eat(b')') {
                self.eat(b',');
                values.push(if self.eat_any(b"+-") == Some(1) { -self.required()? } else { self.required()? });
            }
        }
        Ok(Edit::Derived(Box::new((iotype, values))))
    }
}
