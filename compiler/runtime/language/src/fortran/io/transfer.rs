//! The course of a `READ` or `WRITE`: finding its unit and first record, passing each item on, and ending the record.

use super::format::Format;
use super::formatted::Interpreter;
use super::item::Item;
use super::list::List;
use super::unit::{Access, Direction, Modes, Record, Unit};
use super::{Outcome, Request, code, control, end_of_file, error, formatted, list};
use crate::fortran::abi::{Specifier, Statement, flags};
use alloc::boxed::Box;
use alloc::rc::Rc;
use alloc::vec::Vec;

/// What is told to a procedure for defined I/O: its `iotype` and `v_list`.
pub type ChildArguments = (Vec<u8>, Vec<i32>);

pub type Parse = unsafe fn(&[u8]) -> Outcome<Rc<Format>>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Formatted,
    ListDirected,
    Namelist,
    Unformatted,
}

pub struct Transfer {
    unit: *mut Unit,
    /// An internal file lasts as long as its statement.
    internal: Option<Box<Unit>>,
    style: Style,
    pub is_reading: bool,
    pub advances: bool,
    pub modes: Modes,
    /// The column that tabs count from.
    pub left_limit: usize,
    /// Characters read, for `SIZE=`.
    pub size: usize,
    /// Items so far, for messages.
    pub count: usize,
    pub format: Interpreter,
    pub list: List,
    /// Set while a procedure for defined I/O runs.
    pub child: Option<ChildArguments>,
    is_child: bool,
    /// The record of an outer statement on the same unit, whose item list has called a function that prints.
    interrupted: Option<Record>,
}

impl Transfer {
    /// `outer` has the statements that this one is inside, innermost first.
    pub unsafe fn start<'a>(
        request: &Request,
        parse: Option<Parse>,
        mut outer: impl Iterator<Item = &'a mut Transfer>,
    ) -> Outcome<Transfer> {
        let text = request.text(Specifier::Fmt);
        let style = match (text, request.text(Specifier::Nml)) {
            (Some(_), _) => Style::Formatted,
            (_, Some(_)) => Style::Namelist,
            _ if request.flags & flags::LIST_DIRECTED != 0 => Style::ListDirected,
            _ => Style::Unformatted,
        };
        let mut internal = request.internal.map(|internal| Box::new(Unit::internal(internal)));
        let parent = outer.find(|outer| internal.is_none() && outer.unit().number == request.unit);
        let unit = match (&mut internal, &parent) {
            (Some(internal), _) => &mut **internal,
            (_, Some(parent)) => parent.unit(),
            _ => control::find_or_connect(request.unit)?,
        };
        let is_child = parent.as_ref().is_some_and(|parent| parent.child.is_some());
        let mut transfer = Transfer {
            style,
            is_reading: request.kind == Statement::Read,
            advances: request.choice(Specifier::Advance, &["YES", "NO"])? != Some(1),
            modes: parent.as_ref().filter(|_| is_child).map_or(unit.modes, |parent| parent.modes),
            left_limit: 0,
            size: 0,
            count: 0,
            format: Interpreter::new(text.zip(parse).map(|(text, parse)| parse(text)).transpose()?),
            list: List::default(),
            child: None,
            is_child,
            interrupted: (parent.is_some() && !is_child).then(|| core::mem::take(&mut unit.record)),
            unit,
            internal,
        };
        if request.specifiers.len() > usize::from(text.is_some()) {
            transfer.modes.update(request)?;
        }
        if !is_child {
            transfer.find_record(request)?;
        }
        transfer.left_limit = if transfer.is_reading || is_child { transfer.unit().record.column } else { 0 };
        Ok(transfer)
    }

    pub fn unit<'a>(&self) -> &'a mut Unit {
        unsafe { &mut *self.unit }
    }

    unsafe fn find_record(&mut self, request: &Request) -> Outcome {
        let (unit, is_formatted) = (self.unit(), self.style != Style::Unformatted);
        let conflict = |message: &str| error(code::CONFLICT, message);
        match (self.is_reading, *unit.is_formatted.get_or_insert(is_formatted)) {
            (true, _) if !unit.can_read => return error(code::BAD_ACTION, "Cannot read from file opened for WRITE"),
            (false, _) if !unit.can_write => return error(code::BAD_ACTION, "Cannot write to file opened for READ"),
            (_, false) if is_formatted => return conflict("Format present for UNFORMATTED data transfer"),
            (_, true) if !is_formatted => return conflict("Missing format for FORMATTED data transfer"),
            _ => {}
        }
        match (unit.access, request.integer(Specifier::Rec), request.integer(Specifier::Pos)) {
            (_, Some(..=0), _) | (_, _, Some(..=0)) => {
                return error(code::BAD_OPTION, "Record number or position must be positive");
            }
            (Access::Direct, Some(record), None) => {
                unit.seek((record - 1).saturating_mul(unit.record_length.unwrap_or(0) as i64))?;
                unit.next_record = record;
            }
            (Access::Direct, None, _) => {
                return error(code::MISSING_OPTION, "Direct access data transfer requires record number");
            }
            (Access::Stream, None, Some(position)) => unit.seek(position - 1)?,
            (_, Some(_), _) => return conflict("Record number not allowed for sequential access data transfer"),
            (_, _, Some(_)) => {
                return error(code::BAD_OPTION, "POS=specifier not allowed, Try OPEN with ACCESS='stream'");
            }
            _ if unit.is_after_end && self.is_reading => {
                return conflict(
                    "Sequential READ or WRITE not allowed after EOF marker, possibly use REWIND or BACKSPACE",
                );
            }
            _ => unit.is_after_end = false,
        }
        unit.turn(if self.is_reading { Direction::Reading } else { Direction::Writing })?;
        if self.is_reading && !unit.record.is_open && self.has_records() { unit.read_record() } else { Ok(()) }
    }

    fn has_records(&self) -> bool {
        self.style != Style::Unformatted || self.unit().access != Access::Stream
    }

    pub unsafe fn next_record(&mut self) -> Outcome {
        self.left_limit = 0;
        if self.is_reading { self.unit().read_record() } else { self.unit().write_record() }
    }

    pub unsafe fn unformatted(&mut self, item: Item) -> Outcome {
        if !self.unit().is_big_endian {
            return self.native_item(item);
        }
        // An output item may be a constant, so a copy is turned around.
        let reverse = |bytes: &mut [u8]| bytes.chunks_mut(item.kind.max(1)).for_each(<[u8]>::reverse);
        let mut copy = item.memory().to_vec();
        reverse(&mut copy);
        let outcome = self.native_item(Item { address: copy.as_mut_ptr(), ..item });
        if self.is_reading {
            reverse(&mut copy);
            item.memory().copy_from_slice(&copy);
        }
        outcome
    }

    unsafe fn native_item(&mut self, item: Item) -> Outcome {
        let (unit, memory) = (self.unit(), item.memory());
        match self.is_reading {
            true if !self.has_records() => {
                if unit.read_exactly(memory) {
                    Ok(())
                } else {
                    end_of_file()
                }
            }
            false if !self.has_records() => unit.write_all(memory),
            false => unit.put(memory),
            true => {
                let rest = unit.record.bytes.get(unit.record.column..).unwrap_or_default();
                let length = rest.len().min(memory.len());
                memory[..length].copy_from_slice(&rest[..length]);
                unit.record.column += length;
                if length == memory.len() {
                    return Ok(());
                }
                error(code::SHORT_RECORD, "I/O past end of record on unformatted file")
            }
        }
    }

    pub unsafe fn begin_child(&mut self) -> Outcome<&mut ChildArguments> {
        let arguments = match self.style {
            Style::Formatted => formatted::child_arguments(self)?,
            Style::Unformatted => ChildArguments::default(),
            Style::ListDirected | Style::Namelist => {
                list::before_child(self)?;
                (if self.style == Style::Namelist { &b"NAMELIST"[..] } else { b"LISTDIRECTED" }.to_vec(), Vec::new())
            }
        };
        Ok(self.child.insert(arguments))
    }

    pub unsafe fn finish(&mut self) -> Outcome {
        match self.is_reading {
            _ if self.is_child || !self.has_records() => {}
            true => self.unit().record.is_open &= !self.advances,
            false if self.advances || self.internal.is_some() => self.unit().write_record()?,
            false => self.unit().write_part()?,
        }
        Ok(())
    }

    /// Leaves the unit ready for another statement. After a failure, the record is given up.
    pub fn release(self, has_failed: bool) {
        let record = &mut self.unit().record;
        if let Some(interrupted) = self.interrupted {
            *record = interrupted;
        } else if has_failed && !self.is_child {
            *record = Record::default();
        }
    }
}
