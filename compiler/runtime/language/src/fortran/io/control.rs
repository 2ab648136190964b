//! `OPEN`, `CLOSE`, and the statements that position a file.

use super::unit::{self, Access, Unit, system_error, units};
use super::{Outcome, Request, code, error};
use crate::c::{self, File};
use crate::fortran::abi::{Specifier, Statement, flags};
use crate::fortran::{shown, strings};
use alloc::boxed::Box;
use alloc::format;
use alloc::vec::Vec;
use core::ffi::CStr;
use core::ptr::null_mut;

const FIRST_NEW_UNIT: i32 = -10;
const FILE_EXISTS: i32 = 17;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Unknown,
    Old,
    New,
    Replace,
    Scratch,
}

pub unsafe fn open_file(name: &[u8], mode: &CStr) -> *mut File {
    c::fopen([name, &[0]].concat().as_ptr(), mode.as_ptr())
}

/// Opens the file of a new unit, and notes what can be done with it.
unsafe fn connect(unit: &mut Unit, status: Status) -> Outcome {
    let name = &unit.name;
    let problem = || format!("Cannot open file '{}'", shown(name));
    unit.file = match status {
        Status::Scratch => c::tmpfile(),
        Status::Replace => null_mut(),
        _ => open_file(name, if unit.can_write { c"r+b" } else { c"rb" }),
    };
    if unit.file.is_null() && unit.can_read && matches!(status, Status::Unknown | Status::Old) {
        unit.file = open_file(name, c"rb");
        unit.can_write &= unit.file.is_null();
    }
    if status == Status::New && !unit.file.is_null() {
        c::fclose(unit.file);
        return error(FILE_EXISTS, format!("{}: File exists", problem()));
    }
    if unit.file.is_null()
        && !matches!(status, Status::Old | Status::Scratch)
        && (unit.can_write || status != Status::Unknown)
    {
        unit.file = open_file(name, c"w+b");
    }
    if unit.file.is_null() { system_error(&problem()) } else { Ok(()) }
}

fn default_name(number: i32) -> Vec<u8> {
    format!("fort.{number}").into_bytes()
}

/// A unit that is used without being opened is the file `fort.N`.
pub unsafe fn find_or_connect<'a>(number: i32) -> Outcome<&'a mut Unit> {
    if unit::find(number).is_none() {
        if number < 0 {
            return error(
                code::BAD_UNIT,
                "Unit number is negative and unit was not already opened with OPEN(NEWUNIT=...)",
            );
        }
        let mut unit = Unit::new(number, null_mut());
        unit.name = default_name(number);
        connect(&mut unit, Status::Unknown)?;
        units().push(Box::new(unit));
    }
    Ok(unit::find(number).expect("it is connected"))
}

pub unsafe fn open(request: &Request) -> Outcome {
    use Status::*;
    let status = [Unknown, Old, New, Replace, Scratch]
        [request.choice(Specifier::Status, &["UNKNOWN", "OLD", "NEW", "REPLACE", "SCRATCH"])?.unwrap_or(0)];
    let access = request.choice(Specifier::Access, &["SEQUENTIAL", "DIRECT", "STREAM", "APPEND"])?.unwrap_or(0);
    let position = request.choice(Specifier::Position, &["ASIS", "REWIND", "APPEND"])?;
    let action = request.choice(Specifier::Action, &["READWRITE", "READ", "WRITE"])?;
    let form = request.choice(Specifier::Form, &["UNFORMATTED", "FORMATTED"])?;
    let is_big_endian =
        request.choice(Specifier::Convert, &["NATIVE", "LITTLE_ENDIAN", "BIG_ENDIAN", "SWAP"])? > Some(1);
    let name = request.text(Specifier::File).map(strings::trimmed);
    let is_new = request.flags & flags::NO_UNIT != 0;
    let number = if is_new {
        (i32::MIN..=FIRST_NEW_UNIT).rev().find(|&number| unit::find(number).is_none()).unwrap_or(i32::MIN)
    } else {
        request.unit
    };
    let record_length = match request.integer(Specifier::Recl) {
        Some(..=0) => return error(code::BAD_OPTION, "RECL parameter is non-positive in OPEN statement"),
        None if access == 1 => return error(code::MISSING_OPTION, "Missing RECL parameter in OPEN statement"),
        length => length.map(|length| length as usize),
    };
    match unit::find(number) {
        Some(unit) if status != Scratch && name.is_none_or(|name| name == unit.name) => {
            unit.modes.update(request)?;
            return if position > Some(0) {
                unit.seek(if position == Some(1) { 0 } else { unit.size() })
            } else {
                Ok(())
            };
        }
        None if number < 0 && !is_new => return error(code::BAD_OPTION, "Bad unit number in OPEN statement"),
        _ => disconnect(number).into_iter().for_each(|unit| unit.close()),
    }
    let mut unit = Unit::new(number, null_mut());
    unit.name = match (name, status) {
        (Some(_), Scratch) => return error(code::CONFLICT, "FILE parameter must not be present in OPEN statement"),
        (None, Scratch) => Vec::new(),
        _ => name.map_or_else(|| default_name(number), <[u8]>::to_vec),
    };
    (unit.can_read, unit.can_write, unit.record_length) = (action != Some(2), action != Some(1), record_length);
    if status != Scratch && units().iter().any(|other| other.name == unit.name && (other.can_write || unit.can_write)) {
        return error(code::ALREADY_OPEN, "File already opened in another unit");
    }
    unit.access = [Access::Sequential, Access::Direct, Access::Stream][access % 3];
    unit.is_formatted = Some(form.map_or(unit.access == Access::Sequential, |form| form == 1));
    unit.is_big_endian = is_big_endian;
    unit.modes.update(request)?;
    connect(&mut unit, status)?;
    unit.was_appended = position == Some(2) || access == 3;
    if unit.was_appended {
        c::fseeko(unit.file, 0, c::SEEK_END);
    }
    units().push(Box::new(unit));
    request.answer(Specifier::Newunit, number.into());
    Ok(())
}

unsafe fn disconnect(number: i32) -> Option<Box<Unit>> {
    Some(units().remove(units().iter().position(|unit| unit.number == number)?))
}

pub unsafe fn close(request: &Request) -> Outcome {
    let deletes = request.choice(Specifier::Status, &["KEEP", "DELETE"])? == Some(1);
    let Some(unit) = disconnect(request.unit) else { return Ok(()) };
    let path = [&unit.name[..], &[0]].concat();
    unit.close();
    if deletes && path.len() > 1 && c::remove(path.as_ptr()) != 0 {
        system_error("File cannot be deleted")
    } else {
        Ok(())
    }
}

pub unsafe fn position(request: &Request) -> Outcome {
    let unit = match unit::find(request.unit) {
        Some(unit) => unit,
        None if request.kind == Statement::Flush => {
            return error(code::BAD_OPTION, "Specified UNIT in FLUSH is not connected");
        }
        None if request.kind == Statement::Endfile => find_or_connect(request.unit)?,
        None => return Ok(()),
    };
    match request.kind {
        Statement::Flush => _ = c::fflush(unit.file),
        Statement::Wait => {}
        _ if unit.is_standard() => {}
        _ if unit.access == Access::Direct => {
            return error(code::CONFLICT, "Cannot position a file opened for DIRECT access");
        }
        Statement::Rewind => unit.seek(0)?,
        Statement::Endfile => {
            unit.settle()?;
            unit.truncate();
            unit.is_after_end = unit.access == Access::Sequential;
        }
        _ if unit.is_after_end => unit.seek(c::ftello(unit.file))?,
        _ => backspace(unit)?,
    }
    Ok(())
}

unsafe fn backspace(unit: &mut Unit) -> Outcome {
    unit.settle()?;
    let (mut end, mut window) = (c::ftello(unit.file), [0; 256]);
    if end >= 8 && unit.is_formatted == Some(false) {
        let mut length = [0; 4];
        unit.seek(end - 4)?;
        unit.read_exactly(&mut length);
        return unit.seek(end - 8 - i64::from(unit.in_file_order(u32::from_le_bytes(length))));
    }
    // Look for the line feed before the one that ends the previous record.
    end -= 1;
    while end > 0 {
        let bytes = &mut window[..end.min(256) as usize];
        end -= bytes.len() as i64;
        unit.seek(end)?;
        unit.read_exactly(bytes);
        if let Some(feed) = bytes.iter().rposition(|&byte| byte == b'\n') {
            return unit.seek(end + feed as i64 + 1);
        }
    }
    unit.seek(0)
}
