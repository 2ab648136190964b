//! Follows a format through the items of a statement.

use super::format::{Data, Edit, Format, Letter};
use super::item::Item;
use super::transfer::{ChildArguments, Transfer};
use super::{Outcome, code, edit_in, edit_out, error};
use crate::fortran::abi::Category;
use alloc::format;
use alloc::rc::Rc;
use alloc::vec::Vec;

pub struct Interpreter {
    format: Option<Rc<Format>>,
    next: usize,
    /// How often the next edit has been used.
    used: u32,
    /// The trips left in each open group.
    groups: Vec<u32>,
    /// After a `$`, output stays in its record.
    stays: bool,
}

impl Interpreter {
    pub fn new(format: Option<Rc<Format>>) -> Interpreter {
        Interpreter { format, next: 0, used: 0, groups: Vec::new(), stays: false }
    }
}

/// Carries out edits up to the next that takes an item, and gives that. With no item left, stops there instead.
unsafe fn advance<'a>(transfer: &mut Transfer, has_item: bool) -> Outcome<Option<&'a Edit>> {
    let format: &Format = &*transfer.format.format.as_ref().map(Rc::as_ptr).expect("the statement has a format");
    let takes_item = |edit: &(Edit, u32)| matches!(edit.0, Edit::Data(_) | Edit::Derived(_));
    loop {
        let state = &mut transfer.format;
        let Some((edit, count)) = format.edits.get(state.next) else {
            if !has_item {
                return Ok(None);
            }
            if !format.edits[format.reversion..].iter().any(takes_item) {
                return error(code::FORMAT, "Insufficient data descriptors in format after reversion");
            }
            state.next = format.reversion;
            new_record(transfer)?;
            continue;
        };
        state.used += 1;
        if state.used >= *count || matches!(edit, Edit::Open) {
            (state.next, state.used) = (state.next + 1, 0);
        }
        let column = transfer.unit().record.column;
        match edit {
            Edit::Data(_) | Edit::Derived(_) => return Ok(has_item.then_some(edit)),
            Edit::Colon if !has_item => return Ok(None),
            Edit::Colon => {}
            Edit::Open => transfer.format.groups.push(*count),
            Edit::Close(start) => {
                let state = &mut transfer.format;
                let left = state.groups.pop().unwrap_or(1) - 1;
                // An unlimited group that takes no item would never end.
                if left > 0 && (left < 1 << 30 || format.edits[*start..state.next].iter().any(takes_item)) {
                    state.groups.push(left);
                    state.next = start + 1;
                }
            }
            Edit::Text(text) if transfer.is_reading => transfer.unit().record.column += text.len(),
            Edit::Text(text) => transfer.unit().put(text)?,
            Edit::Skip(distance) => {
                transfer.unit().record.column = column.saturating_add_signed(*distance).max(transfer.left_limit)
            }
            Edit::Tab(offset) => transfer.unit().record.column = transfer.left_limit + offset,
            Edit::NewRecord => new_record(transfer)?,
            Edit::Stay => (transfer.advances, transfer.format.stays) = (transfer.is_reading, !transfer.is_reading),
            Edit::Scale(scale) => transfer.modes.scale = *scale,
            Edit::Mode(index, value) => transfer.modes.chosen[*index] = *value,
        }
    }
}

unsafe fn new_record(transfer: &mut Transfer) -> Outcome {
    if transfer.format.stays { Ok(()) } else { transfer.next_record() }
}

pub unsafe fn finish(transfer: &mut Transfer) -> Outcome {
    advance(transfer, false).map(drop)
}

pub unsafe fn child_arguments(transfer: &mut Transfer) -> Outcome<ChildArguments> {
    match advance(transfer, true)? {
        Some(Edit::Derived(arguments)) => Ok((**arguments).clone()),
        _ => error(code::FORMAT, "Expected a DT edit descriptor for an item with defined input or output"),
    }
}

pub unsafe fn read(transfer: &mut Transfer, item: Item) -> Outcome {
    if item.category == Category::Complex {
        return item.parts().into_iter().try_for_each(|part| read(transfer, part));
    }
    let data = edit_for(transfer, item)?;
    edit_in::read(transfer, data, item)
}

pub unsafe fn write(transfer: &mut Transfer, item: Item) -> Outcome {
    if item.category == Category::Complex {
        return item.parts().into_iter().try_for_each(|part| write(transfer, part));
    }
    let data = edit_for(transfer, item)?;
    edit_out::write(transfer.unit(), &transfer.modes, data, item)
}

/// Goes on to the next data edit, which must suit `item`.
unsafe fn edit_for(transfer: &mut Transfer, item: Item) -> Outcome<Data> {
    let mismatch = |count: usize, expected: &str| {
        error(
            code::FORMAT,
            format!("Expected {expected} for item {count} in formatted transfer, got {}", item.type_name()),
        )
    };
    let Some(&Edit::Data(mut data)) = advance(transfer, true)? else {
        return mismatch(transfer.count, "a derived type");
    };
    match (data.letter, item.category) {
        (Letter::G, Category::Integer) => data = Data { letter: Letter::I, digits: None, ..data },
        (Letter::G, Category::Logical) => data.letter = Letter::L,
        (Letter::G, Category::Character) => {
            data = Data { letter: Letter::A, width: data.width.filter(|&width| width > 0), ..data }
        }
        (Letter::A | Letter::B | Letter::O | Letter::Z, _)
        | (Letter::I | Letter::L, Category::Integer | Category::Logical) => {}
        (Letter::I, _) => return mismatch(transfer.count, "INTEGER"),
        (Letter::L, _) => return mismatch(transfer.count, "LOGICAL"),
        (_, Category::Real) => {}
        _ => return mismatch(transfer.count, "REAL"),
    }
    Ok(data)
}
