//! Units, and the record that each is reading or writing. A whole record is held in memory, so tabbing is free.
//!
//! Files are the C library's streams, which keeps Fortran's and C's output in order. Unformatted sequential records
//! have a four-byte length before and after, as gfortran's do.

use super::{Outcome, Request, code, end_of_file, error};
use crate::c::{self, File};
use crate::fortran::abi::Specifier;
use crate::fortran::decimal::Rounding;
use crate::fortran::{Global, c_text, shown, slice_mut};
use alloc::boxed::Box;
use alloc::format;
use alloc::vec::Vec;
use core::ptr::null_mut;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Sequential,
    Direct,
    Stream,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Reading,
    Writing,
}

/// The specifiers that a connection remembers and a statement may override, and their values, the default first.
pub const MODES: [(Specifier, &[&str]); 7] = [
    (Specifier::Blank, &["NULL", "ZERO"]),
    (Specifier::Decimal, &["POINT", "COMMA"]),
    (Specifier::Delim, &["NONE", "APOSTROPHE", "QUOTE"]),
    (Specifier::Pad, &["YES", "NO"]),
    (Specifier::Round, &["PROCESSOR_DEFINED", "NEAREST", "COMPATIBLE", "UP", "DOWN", "ZERO"]),
    (Specifier::Sign, &["PROCESSOR_DEFINED", "SUPPRESS", "PLUS"]),
    (Specifier::Encoding, &["UNKNOWN", "DEFAULT", "UTF-8"]),
];

/// An index into each list of [`MODES`], and the scale factor.
#[derive(Clone, Copy, Default)]
pub struct Modes {
    pub chosen: [u8; MODES.len()],
    pub scale: i32,
    /// A namelist quotes its text unless `DELIM=` has said otherwise.
    pub was_given_delim: bool,
}

impl Modes {
    pub const BLANK: usize = 0;
    pub const DECIMAL: usize = 1;
    pub const ROUND: usize = 4;
    pub const SIGN: usize = 5;

    pub fn update(&mut self, request: &Request) -> Outcome {
        self.was_given_delim |= request.text(Specifier::Delim).is_some();
        for (chosen, (specifier, words)) in self.chosen.iter_mut().zip(MODES) {
            *chosen = request.choice(specifier, words)?.map_or(*chosen, |index| index as u8);
        }
        Ok(())
    }

    pub fn blanks_are_zeros(&self) -> bool {
        self.chosen[Modes::BLANK] == 1
    }

    pub fn point(&self) -> u8 {
        b".,"[usize::from(self.chosen[Modes::DECIMAL])]
    }

    /// What goes between values.
    pub fn separator(&self) -> u8 {
        b",;"[usize::from(self.chosen[Modes::DECIMAL])]
    }

    pub fn delimiter(&self) -> Option<u8> {
        [None, Some(b'\''), Some(b'"')][usize::from(self.chosen[2])]
    }

    pub fn pads(&self) -> bool {
        self.chosen[3] == 0
    }

    pub fn rounding(&self) -> Rounding {
        use Rounding::*;
        [Nearest, Nearest, Compatible, Up, Down, Zero][usize::from(self.chosen[Modes::ROUND])]
    }

    pub fn sign(&self, negative: bool) -> &'static [u8] {
        if negative {
            b"-"
        } else if self.chosen[Modes::SIGN] == 2 {
            b"+"
        } else {
            b""
        }
    }

    pub fn is_utf8(&self) -> bool {
        self.chosen[6] == 2
    }
}

/// A character variable or array, as a file.
#[derive(Clone, Copy)]
pub struct Internal {
    pub text: *mut u8,
    pub record_length: isize,
    pub records: isize,
}

#[derive(Default)]
pub struct Record {
    pub bytes: Vec<u8>,
    pub column: usize,
    /// Whether it has been begun and not ended: read from the file, or partly written to it.
    pub is_open: bool,
}

pub struct Unit {
    pub number: i32,
    pub file: *mut File,
    internal: Option<Internal>,
    /// Empty for a scratch file or a standard stream.
    pub name: Vec<u8>,
    pub access: Access,
    /// Unknown until the first transfer, for a unit that was not opened.
    pub is_formatted: Option<bool>,
    pub can_read: bool,
    pub can_write: bool,
    pub record_length: Option<usize>,
    pub modes: Modes,
    pub record: Record,
    /// Counted from 1, for direct access and internal files.
    pub next_record: i64,
    pub is_after_end: bool,
    pub was_appended: bool,
    /// Of unformatted data, by `CONVERT=`.
    pub is_big_endian: bool,
    direction: Option<Direction>,
}

#[allow(clippy::vec_box, reason = "a statement points to its unit while others open more")]
static UNITS: Global<Vec<Box<Unit>>> = Global::new(Vec::new());

/// All connected units. The standard streams are connected on first use.
#[allow(clippy::vec_box)]
pub unsafe fn units<'a>() -> &'a mut Vec<Box<Unit>> {
    let units = UNITS.get();
    if units.capacity() == 0 {
        for (number, file) in [(6, c::stdout), (5, c::stdin), (0, c::stderr)] {
            units.push(Box::new(Unit {
                can_read: number == 5,
                can_write: number != 5,
                is_formatted: Some(true),
                ..Unit::new(number, file)
            }));
        }
        c::atexit(close_all);
    }
    units
}

unsafe extern "C" fn close_all() {
    UNITS.get().drain(..).for_each(|unit| unit.close());
}

pub unsafe fn find<'a>(number: i32) -> Option<&'a mut Unit> {
    units().iter_mut().find(|unit| unit.number == number).map(|unit| &mut **unit)
}

pub unsafe fn system_error<T>(what: &str) -> Outcome<T> {
    let number = *c::__errno_location();
    error(number.max(1), format!("{what}: {}", shown(c_text(c::strerror(number)))))
}

impl Unit {
    pub fn new(number: i32, file: *mut File) -> Unit {
        Unit {
            number,
            file,
            internal: None,
            name: Vec::new(),
            access: Access::Sequential,
            is_formatted: None,
            can_read: true,
            can_write: true,
            record_length: None,
            modes: Modes::default(),
            record: Record::default(),
            next_record: 1,
            is_after_end: false,
            was_appended: false,
            is_big_endian: false,
            direction: None,
        }
    }

    pub fn internal(internal: Internal) -> Unit {
        Unit {
            internal: Some(internal),
            record_length: Some(internal.record_length as usize),
            ..Unit::new(-1, null_mut())
        }
    }

    pub fn is_single_record(&self) -> bool {
        self.internal.is_some_and(|internal| internal.records == 1)
    }

    /// Converts a record's length to or from the file's byte order.
    pub fn in_file_order(&self, length: u32) -> u32 {
        if self.is_big_endian { length.swap_bytes() } else { length }
    }

    pub fn is_standard(&self) -> bool {
        [c::stdin, c::stdout, c::stderr].contains(&self.file)
    }

    pub unsafe fn close(mut self) {
        if self.is_standard() {
            c::fflush(c::stdout);
        } else {
            let _ = self.settle();
            c::fclose(self.file);
        }
    }

    /// Ends any record in progress. A sequential file that was being written ends here.
    pub unsafe fn settle(&mut self) -> Outcome {
        if self.direction == Some(Direction::Writing) && self.access == Access::Sequential {
            if self.record.is_open {
                self.write_record()?;
            }
            self.truncate();
        }
        (self.record.is_open, self.record.column, self.direction) = (false, 0, None);
        self.record.bytes.clear();
        Ok(())
    }

    pub unsafe fn truncate(&mut self) {
        if !self.is_standard() {
            c::fflush(self.file);
            c::ftruncate(c::fileno(self.file), c::ftello(self.file));
        }
    }

    pub unsafe fn turn(&mut self, direction: Direction) -> Outcome {
        if self.direction.is_some_and(|earlier| earlier != direction) {
            let offset = self.offset();
            let was_reading = self.direction == Some(Direction::Reading);
            self.settle()?;
            // C asks for a seek between reading and writing.
            c::fseeko(self.file, if was_reading { offset } else { c::ftello(self.file) }, c::SEEK_SET);
        }
        self.direction = Some(direction);
        Ok(())
    }

    /// Where in the file the next character would be read or written.
    pub unsafe fn offset(&self) -> i64 {
        let is_inside = self.record.is_open && self.direction == Some(Direction::Reading);
        c::ftello(self.file)
            - if is_inside { (self.record.bytes.len() + 1).saturating_sub(self.record.column) as i64 } else { 0 }
    }

    pub unsafe fn seek(&mut self, offset: i64) -> Outcome {
        self.settle()?;
        self.is_after_end = false;
        if c::fseeko(self.file, offset, c::SEEK_SET) == 0 { Ok(()) } else { system_error("Cannot position the file") }
    }

    pub unsafe fn size(&self) -> i64 {
        let here = c::ftello(self.file);
        let size = if c::fseeko(self.file, 0, c::SEEK_END) == 0 { c::ftello(self.file) } else { -1 };
        c::fseeko(self.file, here, c::SEEK_SET);
        size
    }

    pub unsafe fn read_exactly(&self, bytes: &mut [u8]) -> bool {
        c::fread(bytes.as_mut_ptr(), 1, bytes.len(), self.file) == bytes.len()
    }

    pub unsafe fn write_all(&self, bytes: &[u8]) -> Outcome {
        if c::fwrite(bytes.as_ptr(), 1, bytes.len(), self.file) == bytes.len() {
            Ok(())
        } else {
            system_error("Cannot write")
        }
    }

    /// The memory of an internal file's next record, which this moves past.
    unsafe fn take_internal<'a>(&mut self, internal: Internal) -> Outcome<&'a mut [u8]> {
        if self.next_record > internal.records as i64 {
            return end_of_file();
        }
        self.next_record += 1;
        Ok(slice_mut(
            internal.text.wrapping_offset((self.next_record as isize - 2) * internal.record_length),
            internal.record_length,
        ))
    }

    /// Makes the file's next record the current one.
    pub unsafe fn read_record(&mut self) -> Outcome {
        let mut bytes = core::mem::take(&mut self.record.bytes);
        bytes.clear();
        (self.record.is_open, self.record.column) = (false, 0);
        let was_there = match (self.internal, self.access, self.is_formatted) {
            (Some(internal), ..) => {
                bytes.extend_from_slice(self.take_internal(internal)?);
                true
            }
            (_, Access::Direct, _) => {
                bytes.resize(self.record_length.unwrap_or(0), 0);
                self.next_record += 1;
                if c::fread(bytes.as_mut_ptr(), 1, bytes.len(), self.file) == 0 {
                    return error(code::CONFLICT, "Non-existing record number");
                }
                true
            }
            (_, _, Some(false)) => self.read_framed(&mut bytes)?,
            _ => self.read_line(&mut bytes),
        };
        self.is_after_end = !was_there && self.access == Access::Sequential && !self.is_standard();
        (self.record.bytes, self.record.is_open) = (bytes, was_there);
        if was_there { Ok(()) } else { end_of_file() }
    }

    unsafe fn read_line(&self, line: &mut Vec<u8>) -> bool {
        if self.file == c::stdin {
            c::fflush(c::stdout);
        }
        loop {
            match u8::try_from(c::getc(self.file)) {
                Ok(b'\n') => {
                    line.pop_if(|last| *last == b'\r');
                    return true;
                }
                Ok(byte) => line.push(byte),
                Err(_) => return !line.is_empty(),
            }
        }
    }

    unsafe fn read_framed(&self, bytes: &mut Vec<u8>) -> Outcome<bool> {
        let (mut before, mut after) = ([0; 4], [0; 4]);
        if !self.read_exactly(&mut before) {
            return Ok(false);
        }
        // The length is believed only as far as the file bears it out.
        let mut missing = self.in_file_order(u32::from_le_bytes(before)) as usize;
        while missing > 0 {
            let (start, step) = (bytes.len(), missing.min(1 << 20));
            bytes.resize(start + step, 0);
            missing = if self.read_exactly(&mut bytes[start..]) { missing - step } else { break };
        }
        if missing == 0 && self.read_exactly(&mut after) && before == after {
            Ok(true)
        } else {
            error(code::CORRUPT_FILE, "Unformatted file structure has been corrupted")
        }
    }

    /// Room for `length` characters at the current column, which moves past them.
    pub fn field(&mut self, length: usize) -> Outcome<&mut [u8]> {
        let (start, end) = (self.record.column, self.record.column + length);
        if self.record_length.is_some_and(|most| end > most) {
            return match self.access {
                Access::Direct => error(code::LONG_RECORD, "Write exceeds length of DIRECT access record"),
                _ => error(code::END_OF_RECORD, "End of record"),
            };
        }
        if end > self.record.bytes.len() && length > 0 {
            self.record.bytes.resize(end, b' ');
        }
        self.record.column = end;
        Ok(self.record.bytes.get_mut(start..end).unwrap_or_default())
    }

    pub fn put(&mut self, text: &[u8]) -> Outcome {
        self.field(text.len()).map(|field| field.copy_from_slice(text))
    }

    /// Ends the record being written.
    pub unsafe fn write_record(&mut self) -> Outcome {
        match (self.internal, self.access, self.is_formatted) {
            (Some(internal), ..) => {
                let record = self.take_internal(internal)?;
                let (text, rest) = record.split_at_mut(record.len().min(self.record.bytes.len()));
                text.copy_from_slice(&self.record.bytes[..text.len()]);
                rest.fill(b' ');
                self.record.bytes.clear();
            }
            (_, Access::Direct, is_formatted) => {
                self.record
                    .bytes
                    .resize(self.record_length.unwrap_or(0), if is_formatted == Some(true) { b' ' } else { 0 });
                self.next_record += 1;
            }
            (_, _, Some(false)) => {
                let length = self.in_file_order(self.record.bytes.len() as u32).to_le_bytes();
                self.write_all(&length)?;
                self.record.bytes.extend(length);
            }
            _ => self.record.bytes.push(b'\n'),
        }
        self.record.column = self.record.bytes.len();
        let written = self.write_part();
        (self.record.is_open, self.record.column) = (false, 0);
        written
    }

    /// Writes out what a non-advancing statement has put in the record, so that a prompt shows.
    pub unsafe fn write_part(&mut self) -> Outcome {
        if self.file == c::stderr {
            c::fflush(c::stdout);
        }
        // What lies past the column, after a tab to the left, may still be overwritten.
        let length = self.record.column.min(self.record.bytes.len());
        let written = if self.internal.is_some() { Ok(()) } else { self.write_all(&self.record.bytes[..length]) };
        (self.record.column, self.record.is_open) = (self.record.column - length, true);
        self.record.bytes.drain(..length);
        written
    }
}
