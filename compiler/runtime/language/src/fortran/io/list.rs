//! List-directed input, and output laid out as gfortran's is.

use super::edit_out::{self, full_precision, integer_width, justify};
use super::format::{Data, Letter};
use super::item::Item;
use super::transfer::Transfer;
use super::unit::Modes;
use super::{Outcome, code, edit_in, error};
use crate::fortran::abi::Category;
use crate::fortran::decimal::Class;
use alloc::format;
use alloc::vec::Vec;

#[derive(Default)]
pub struct List {
    /// Writing: whether the last item was text with no delimiters, which the next such item joins.
    after_text: bool,
    /// Reading: whether a value has been read and no separator since.
    pub after_value: bool,
    /// Whether a slash has ended the input.
    pub is_over: bool,
    pub in_namelist: bool,
    /// The latest value, none if it is null, and how many more items it serves.
    value: Option<Vec<u8>>,
    pub repeats: usize,
}

pub unsafe fn write(transfer: &mut Transfer, item: Item) -> Outcome {
    if item.category == Category::Character {
        return write_text(transfer, item);
    }
    transfer.list.after_text = false;
    transfer.unit().put(b" ")?;
    let (text, width) = text_of(item, &transfer.modes, None);
    justify(transfer.unit(), width, &text)
}

pub unsafe fn write_text(transfer: &mut Transfer, item: Item) -> Outcome {
    let (unit, modes) = (transfer.unit(), &transfer.modes);
    let is_bare = modes.delimiter().is_none();
    if !(core::mem::replace(&mut transfer.list.after_text, is_bare) && is_bare) {
        unit.put(b" ")?;
    }
    let text = item.text(usize::MAX, modes.is_utf8());
    if is_bare { unit.put(&text) } else { unit.put(&delimited(&text, modes.delimiter())) }
}

fn delimited(text: &[u8], delimiter: Option<u8>) -> Vec<u8> {
    let mut result = Vec::from_iter(delimiter);
    for &byte in text {
        result.push(byte);
        result.extend(delimiter.filter(|&quote| quote == byte));
    }
    result.extend(delimiter);
    result
}

/// A value's text, and the width of its field.
pub unsafe fn text_of(item: Item, modes: &Modes, delimiter: Option<u8>) -> (Vec<u8>, usize) {
    match item.category {
        Category::Integer => (edit_out::integer(item.integer(), 1, modes), integer_width(item.bytes)),
        Category::Logical => (edit_out::logical(item).to_vec(), 1),
        Category::Real => (real(item, modes, false), full_precision(item.kind)[0]),
        Category::Complex => {
            let [re, im] = item.parts().map(|part| real(part, modes, true));
            (
                [b"(", re.trim_ascii(), &[modes.separator()], im.trim_ascii(), b")"].concat(),
                2 * full_precision(item.kind)[0] + 3,
            )
        }
        Category::Character | Category::Derived => (delimited(&item.text(usize::MAX, modes.is_utf8()), delimiter), 0),
    }
}

/// A part of a complex number has one more digit when it has an exponent, and a shorter infinity.
unsafe fn real(item: Item, modes: &Modes, is_part: bool) -> Vec<u8> {
    let ([width, digits, exponent], value) = (full_precision(item.kind), item.real());
    let data = Data { letter: Letter::G, width: Some(width), digits: Some(digits), exponent: Some(exponent) };
    match value.class {
        Class::Infinite => [modes.sign(value.negative), if is_part { b"Inf" } else { b"Infinity" }].concat(),
        Class::Finite if let Some(text) = edit_out::general(value, data, modes) => text,
        _ => edit_out::real(
            value,
            Data { letter: Letter::Es, digits: Some(digits - usize::from(!is_part)), ..data },
            modes,
        ),
    }
}

pub unsafe fn before_child(transfer: &mut Transfer) -> Outcome {
    if !transfer.is_reading {
        return transfer.unit().put(b" ");
    }
    skip_separator(transfer)?;
    transfer.list.after_value = true;
    Ok(())
}

/// What is left of the current record.
pub fn rest<'a>(transfer: &Transfer) -> &'a [u8] {
    let record = &transfer.unit().record;
    record.bytes.get(record.column..).unwrap_or_default()
}

pub fn skip(transfer: &mut Transfer, count: usize) {
    transfer.unit().record.column += count;
}

/// Passes blanks, ends of records and a namelist's comments, and gives the character after them.
pub unsafe fn skip_blanks(transfer: &mut Transfer) -> Outcome<u8> {
    loop {
        let text = rest(transfer).trim_ascii_start();
        match text.first() {
            Some(&next) if next != b'!' || !transfer.list.in_namelist => {
                skip(transfer, rest(transfer).len() - text.len());
                return Ok(next);
            }
            _ => transfer.next_record()?,
        }
    }
}

/// Goes to where the next value would start, and gives the character there.
pub unsafe fn skip_separator(transfer: &mut Transfer) -> Outcome<u8> {
    let next = skip_blanks(transfer)?;
    if !(core::mem::take(&mut transfer.list.after_value) && is_separator(transfer, next)) {
        return Ok(next);
    }
    skip(transfer, 1);
    skip_blanks(transfer)
}

fn is_separator(transfer: &Transfer, byte: u8) -> bool {
    byte == transfer.modes.separator() || byte == b';'
}

fn ends_value(transfer: &Transfer, byte: u8) -> bool {
    byte.is_ascii_whitespace()
        || is_separator(transfer, byte)
        || byte == b'/'
        || transfer.list.in_namelist && b"!$&".contains(&byte)
}

/// Reads the next value and its repeat count, for an item of this category.
unsafe fn next_value(transfer: &mut Transfer, category: Category) -> Outcome {
    transfer.list.is_over = skip_separator(transfer)? == b'/';
    let digits = rest(transfer).iter().take_while(|byte| byte.is_ascii_digit()).count();
    (transfer.list.repeats, transfer.list.after_value) = (1, true);
    if digits > 0 && rest(transfer).get(digits) == Some(&b'*') {
        transfer.list.repeats = rest(transfer)[..digits]
            .iter()
            .fold(0, |count: usize, digit| count.saturating_mul(10).saturating_add((digit - b'0').into()));
        skip(transfer, digits + 1);
    }
    if transfer.list.repeats == 0 {
        return error(code::BAD_VALUE, format!("Zero repeat count in item {} of list input", transfer.count));
    }
    let text = rest(transfer);
    transfer.list.value = match text.first() {
        Some(&quote @ (b'\'' | b'"')) if category == Category::Character => Some(enclosed(transfer, quote)?),
        Some(b'(') if category == Category::Complex => Some([b"(", &enclosed(transfer, b')')?[..]].concat()),
        _ => {
            let length = text.iter().take_while(|&&byte| !ends_value(transfer, byte)).count();
            skip(transfer, length);
            (length > 0).then(|| text[..length].to_vec())
        }
    };
    Ok(())
}

/// What lies between the next character and `closer`, over any number of records. A doubled quote stands for one.
unsafe fn enclosed(transfer: &mut Transfer, closer: u8) -> Outcome<Vec<u8>> {
    let mut text = Vec::new();
    skip(transfer, 1);
    loop {
        match *rest(transfer) {
            [] => transfer.next_record()?,
            [byte, ref after @ ..] => {
                let is_doubled = byte == closer && after.first() == Some(&closer);
                skip(transfer, 1 + usize::from(is_doubled));
                if byte == closer && !is_doubled {
                    return Ok(text);
                }
                text.push(byte);
            }
        }
    }
}

pub unsafe fn read(transfer: &mut Transfer, item: Item) -> Outcome {
    if transfer.list.is_over {
        return Ok(());
    }
    if transfer.list.repeats == 0 {
        next_value(transfer, item.category)?;
    }
    transfer.list.repeats -= 1;
    let (Some(text), modes) = (&transfer.list.value, &transfer.modes) else { return Ok(()) };
    let real = |text: &[u8], item: Item| {
        text.iter().any(u8::is_ascii_alphanumeric) && edit_in::real(text.trim_ascii(), 0, modes, item)
    };
    let (is_good, problem) = match item.category {
        Category::Integer => (edit_in::integer(text, 10, item), "Bad integer for item"),
        Category::Logical => (edit_in::logical(text, item), "Bad logical value while reading item"),
        Category::Real => (real(text, item), "Bad real number in item"),
        Category::Complex => {
            let mut parts = text.strip_prefix(b"(").unwrap_or_default().splitn(2, |&byte| byte == modes.separator());
            (
                item.parts().into_iter().all(|part| parts.next().is_some_and(|text| real(text, part))),
                "Bad complex value in item",
            )
        }
        Category::Character | Category::Derived => {
            item.set_text(text);
            return Ok(());
        }
    };
    if is_good { Ok(()) } else { error(code::BAD_VALUE, format!("{problem} {} of list input", transfer.count)) }
}
