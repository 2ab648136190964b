//! The `scanf` family.

use super::file::File;
use super::{EOF, STDIN};
use crate::number::{strtod, strtof, strtoll, strtoull};
use crate::string::bytes;
use crate::variadic::Arguments;
use core::ffi::{c_char, c_int, c_long};
use core::ptr::{copy_nonoverlapping, null_mut};

/// A number with more characters than this fails to match.
const MAX_NUMBER_LENGTH: usize = 1100;

enum Source {
    File(*mut File),
    Text(*const u8),
}

struct Scanner {
    source: Source,
    consumed: usize,
    /// How many more characters the present field may take.
    width: usize,
    /// The present field, if it is a number.
    number: [u8; MAX_NUMBER_LENGTH + 1],
    length: usize,
}

enum Failure {
    EndOfInput,
    Mismatch,
}

fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

impl Scanner {
    unsafe fn peek(&mut self) -> Option<u8> {
        match self.source {
            Source::File(file) => (*file).available().first().copied(),
            Source::Text(text) => Some(*text.add(self.consumed)).filter(|&byte| byte != 0),
        }
    }

    /// Takes the next character, if the field has room for it and `wanted` accepts it.
    unsafe fn take(&mut self, wanted: impl Fn(u8) -> bool) -> Option<u8> {
        let byte = if self.width == 0 { None } else { self.peek() }.filter(|&byte| wanted(byte))?;
        if let Source::File(file) = self.source {
            (*file).consume(1);
        }
        (self.consumed, self.width) = (self.consumed + 1, self.width - 1);
        Some(byte)
    }

    unsafe fn skip_space(&mut self) {
        self.width = usize::MAX;
        while self.take(is_space).is_some() {}
    }

    /// Adds the next character to the number, if `wanted` accepts it in lower case.
    unsafe fn keep(&mut self, wanted: impl Fn(u8) -> bool) -> bool {
        let Some(byte) = self.take(|byte| wanted(byte.to_ascii_lowercase())) else { return false };
        self.number[self.length.min(MAX_NUMBER_LENGTH)] = byte;
        self.length += 1;
        true
    }

    unsafe fn keep_digits(&mut self, base: u32) -> bool {
        let start = self.length;
        while self.keep(|byte| char::from(byte).is_digit(base)) {}
        self.length > start
    }

    unsafe fn keep_word(&mut self, word: &[u8]) -> bool {
        word.iter().all(|&letter| self.keep(|byte| byte == letter))
    }

    unsafe fn keep_sign(&mut self) {
        self.keep(|byte| byte == b'+' || byte == b'-');
    }

    /// The number as a C string, if it is `complete`.
    fn finish_number(&mut self, complete: bool) -> Result<*const u8, Failure> {
        *self.number.get_mut(core::mem::take(&mut self.length)).filter(|_| complete).ok_or(Failure::Mismatch)? = 0;
        Ok(self.number.as_ptr())
    }

    /// With `base` 0, the prefix decides.
    unsafe fn integer(&mut self, mut base: u32, signed: bool) -> Result<u64, Failure> {
        self.keep_sign();
        let has_zero = self.keep_word(b"0");
        if has_zero && matches!(base, 0 | 16) && self.keep_word(b"x") {
            base = 16;
        } else if base == 0 {
            base = if has_zero { 8 } else { 10 };
        }
        let has_digits = self.keep_digits(base) || has_zero;
        let text = self.finish_number(has_digits)?;
        Ok(if signed {
            strtoll(text, null_mut(), base as c_int) as u64
        } else {
            strtoull(text, null_mut(), base as c_int)
        })
    }

    unsafe fn real(&mut self) -> Result<*const u8, Failure> {
        self.keep_sign();
        let complete = if self.keep_word(b"i") {
            self.keep_word(b"nf") && (!self.keep_word(b"i") || self.keep_word(b"nity"))
        } else if self.keep_word(b"n") {
            self.keep_word(b"an")
        } else {
            let has_zero = self.keep_word(b"0");
            let (base, exponent) = if has_zero && self.keep_word(b"x") { (16, b"p") } else { (10, b"e") };
            let has_digits = (self.keep_digits(base) | (self.keep_word(b".") && self.keep_digits(base))) || has_zero;
            if has_digits && self.keep_word(exponent) {
                self.keep_sign();
                self.keep_digits(10);
            }
            has_digits
        };
        self.finish_number(complete)
    }

    /// Copies a run of characters to `target`, unless that is null, and gives the address after them.
    unsafe fn run(&mut self, target: *mut u8, wanted: impl Fn(u8) -> bool + Copy) -> Result<*mut u8, Failure> {
        let mut length = 0;
        while let Some(byte) = self.take(wanted) {
            if !target.is_null() {
                *target.add(length) = byte;
            }
            length += 1;
        }
        if length == 0 {
            Err(Failure::Mismatch)
        } else {
            Ok(if target.is_null() { target } else { target.add(length) })
        }
    }

    /// Obeys the conversion that starts `template`, after its `%`. Says whether it counts as an assignment.
    unsafe fn convert(&mut self, template: &mut &[u8], arguments: &mut Arguments) -> Result<bool, Failure> {
        let mut eat = |wanted: fn(&u8) -> bool| {
            let count = template.iter().take_while(|&byte| wanted(byte)).count();
            template.split_off(..count).unwrap_or_default()
        };
        let is_assigned = eat(|&byte| byte == b'*').is_empty();
        let width = eat(u8::is_ascii_digit)
            .iter()
            .fold(0usize, |all, digit| all.saturating_mul(10).saturating_add(usize::from(digit - b'0')));
        let modifier = eat(|byte| b"hljztL".contains(byte));
        let letter = *template.split_off_first().ok_or(Failure::Mismatch)?;
        let target: *mut u8 = if is_assigned && letter != b'%' { arguments.next() } else { null_mut() };
        let size = match modifier {
            b"" => 4,
            b"hh" => 1,
            b"h" => 2,
            b"l" | b"z" | b"t" => size_of::<c_long>(),
            _ => 8,
        };
        let store = |address: *mut u8, bits: u64, size: usize| {
            if !address.is_null() {
                copy_nonoverlapping(bits.to_le_bytes().as_ptr(), address, size);
            }
        };
        if letter == b'n' {
            store(target, self.consumed as u64, size);
            return Ok(false);
        }
        if !matches!(letter, b'c' | b'[') {
            self.skip_space();
        }
        self.peek().ok_or(Failure::EndOfInput)?;
        self.width = if width > 0 {
            width
        } else if letter == b'c' {
            1
        } else {
            usize::MAX
        };
        match letter.to_ascii_lowercase() {
            b'%' => _ = self.take(|byte| byte == b'%').ok_or(Failure::Mismatch)?,
            b'd' => store(target, self.integer(10, true)?, size),
            b'i' => store(target, self.integer(0, true)?, size),
            b'u' => store(target, self.integer(10, false)?, size),
            b'o' => store(target, self.integer(8, false)?, size),
            b'x' => store(target, self.integer(16, false)?, size),
            b'p' => store(target, self.integer(16, false)?, size_of::<usize>()),
            b'a' | b'e' | b'f' | b'g' if modifier.is_empty() => {
                store(target, strtof(self.real()?, null_mut()).to_bits().into(), 4)
            }
            b'a' | b'e' | b'f' | b'g' => store(target, strtod(self.real()?, null_mut()).to_bits(), 8),
            _ if !modifier.is_empty() => return Err(Failure::Mismatch),
            b'c' => _ = self.run(target, |_| true)?,
            b's' => store(self.run(target, |byte| !is_space(byte))?, 0, 1),
            b'[' => {
                let set = character_set(template).ok_or(Failure::Mismatch)?;
                store(self.run(target, |byte| set[usize::from(byte)])?, 0, 1);
            }
            _ => return Err(Failure::Mismatch),
        }
        Ok(!target.is_null())
    }
}

/// Takes the rest of `%[...]` from `template`, and says which bytes it matches.
fn character_set(template: &mut &[u8]) -> Option<[bool; 256]> {
    let is_negated = template.first() == Some(&b'^');
    let end =
        template.iter().skip(usize::from(is_negated) + 1).position(|&byte| byte == b']')? + usize::from(is_negated) + 1;
    let (mut listed, mut set) = (&template.split_off(..=end)?[usize::from(is_negated)..end], [is_negated; 256]);
    loop {
        let (low, high);
        (low, high, listed) = match listed {
            [low, b'-', high, rest @ ..] if low <= high => (low, high, rest),
            [only, rest @ ..] => (only, only, rest),
            [] => return Some(set),
        };
        set[usize::from(*low)..=usize::from(*high)].fill(!is_negated);
    }
}

unsafe fn scan(source: Source, template: *const c_char, mut arguments: Arguments) -> c_int {
    let mut scanner = Scanner { source, consumed: 0, width: 0, number: [0; _], length: 0 };
    let (mut template, mut assigned) = (bytes(template), 0);
    while let Some(&byte) = template.split_off_first() {
        scanner.width = usize::MAX;
        let outcome = match byte {
            b'%' => scanner.convert(&mut template, &mut arguments),
            _ if is_space(byte) => {
                scanner.skip_space();
                Ok(false)
            }
            _ if scanner.peek().is_none() => Err(Failure::EndOfInput),
            _ => scanner.take(|next| next == byte).map(|_| false).ok_or(Failure::Mismatch),
        };
        match outcome {
            Ok(counts) => assigned += c_int::from(counts),
            Err(Failure::EndOfInput) if assigned == 0 => return EOF,
            Err(_) => break,
        }
    }
    assigned
}

/// A variadic function receives its arguments as a `va_list`, so it is the same as its `v` form.
macro_rules! scanners {
    ($($($name:ident)|+: $parameters:tt => $source:expr, $template:ident, $arguments:ident;)*) => {
        $($(
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name $parameters -> c_int {
                scan($source, $template, $arguments)
            }
        )+)*
    };
}

scanners! {
    scanf | vscanf: (template: *const c_char, rest: Arguments) => Source::File(*STDIN.get()), template, rest;
    fscanf | vfscanf: (file: *mut File, template: *const c_char, rest: Arguments) => Source::File(file), template, rest;
    sscanf | vsscanf: (text: *const u8, template: *const c_char, rest: Arguments) => Source::Text(text), template, rest;
}
