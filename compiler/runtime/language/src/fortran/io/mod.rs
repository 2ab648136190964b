//! Input and output. This file has the entry points and the stack of statements in progress; `unit` has files and
//! records, and the other files each kind of statement. Error numbers and messages follow gfortran's.

mod control;
mod edit_in;
mod edit_out;
mod format;
mod formatted;
mod inquire;
mod item;
mod list;
mod namelist;
mod sorts;
mod transfer;
mod unit;

use super::abi::{Category, Descriptor, Specifier, Statement as Kind, flags, type_code};
use super::{Global, arrays, c_text, slice, strings};
use crate::check::fail;
use alloc::string::String;
use alloc::vec::Vec;
use core::ffi::c_char;
use item::Item;
use sorts::Sort;
use transfer::Transfer;

pub struct Error {
    code: i32,
    message: String,
}

pub type Outcome<T = ()> = Result<T, Error>;

/// Values of `IOSTAT=`. One below 5000 is the system's `errno`.
mod code {
    pub const END_OF_FILE: i32 = -1;
    pub const END_OF_RECORD: i32 = -2;
    pub const CONFLICT: i32 = 5001;
    pub const BAD_OPTION: i32 = 5002;
    pub const MISSING_OPTION: i32 = 5003;
    pub const ALREADY_OPEN: i32 = 5004;
    pub const BAD_UNIT: i32 = 5005;
    pub const FORMAT: i32 = 5006;
    pub const BAD_ACTION: i32 = 5013;
    pub const BAD_VALUE: i32 = 5010;
    pub const SHORT_RECORD: i32 = 5016;
    pub const CORRUPT_FILE: i32 = 5017;
    pub const LONG_RECORD: i32 = 5018;
}

#[cold]
fn error<T>(code: i32, message: impl Into<String>) -> Outcome<T> {
    Err(Error { code, message: message.into() })
}

fn end_of_file<T>() -> Outcome<T> {
    error(code::END_OF_FILE, "End of file")
}

#[derive(Clone, Copy)]
enum Given {
    Integer(i64),
    Text(&'static [u8]),
    Variable(Item),
}

/// What a statement says, besides its items.
pub struct Request {
    kind: Kind,
    flags: i32,
    unit: i32,
    specifiers: Vec<(Specifier, Given)>,
    internal: Option<unit::Internal>,
    namelist: Vec<namelist::Object>,
}

impl Request {
    fn given(&self, specifier: Specifier) -> Option<Given> {
        self.specifiers.iter().find(|entry| entry.0 == specifier).map(|entry| entry.1)
    }

    fn integer(&self, specifier: Specifier) -> Option<i64> {
        if let Given::Integer(value) = self.given(specifier)? { Some(value) } else { None }
    }

    fn text(&self, specifier: Specifier) -> Option<&'static [u8]> {
        if let Given::Text(text) = self.given(specifier)? { Some(text) } else { None }
    }

    fn variable(&self, specifier: Specifier) -> Option<Item> {
        if let Given::Variable(item) = self.given(specifier)? { Some(item) } else { None }
    }

    /// Which of `words` a specifier is, if it was given.
    fn choice(&self, specifier: Specifier, words: &[&str]) -> Outcome<Option<usize>> {
        let Some(text) = self.text(specifier).map(strings::trimmed) else { return Ok(None) };
        let Some(index) = words.iter().position(|word| word.as_bytes().eq_ignore_ascii_case(text)) else {
            let name = Specifier::ALL[specifier as usize].1.to_ascii_uppercase();
            return error(code::BAD_OPTION, alloc::format!("Bad {name} parameter '{}'", super::shown(text)));
        };
        Ok(Some(index))
    }

    unsafe fn answer(&self, specifier: Specifier, value: i64) {
        self.variable(specifier).inspect(|variable| variable.set_bits(value as u128));
    }

    fn handles(&self, code: i32) -> bool {
        let flag = match code {
            code::END_OF_FILE => flags::HANDLES_END,
            code::END_OF_RECORD => flags::HANDLES_EOR,
            _ => flags::HANDLES_ERROR,
        };
        self.flags & flag != 0 || self.given(Specifier::Iostat).is_some()
    }
}

struct Statement {
    request: Request,
    sort: &'static Sort,
    file: *const c_char,
    line: i32,
    /// Made at the first item, once all specifiers are known.
    transfer: Option<Transfer>,
    failure: Option<Error>,
    /// The bytes of the items so far, for `IOLENGTH=`.
    length: usize,
}

static STATEMENTS: Global<Vec<Statement>> = Global::new(Vec::new());

unsafe fn current<'a>() -> &'a mut Statement {
    STATEMENTS.get().last_mut().expect("a statement has begun")
}

impl Statement {
    /// Does one part of the statement, unless an earlier part has failed.
    unsafe fn attempt(&mut self, part: &mut dyn FnMut(&mut Statement) -> Outcome) {
        if self.failure.is_none() {
            self.failure = part(self).err();
        }
        if let Some(failure) = self.failure.as_ref().filter(|failure| !self.request.handles(failure.code)) {
            let unit = if self.request.flags & flags::NO_UNIT == 0 {
                alloc::format!(" (unit {})", self.request.unit)
            } else {
                String::new()
            };
            fail(self.file, format_args!(":{}: error: {}{unit}", self.line, failure.message));
        }
    }

    unsafe fn transfer(&mut self) -> Outcome<&mut Transfer> {
        if self.transfer.is_none() {
            let outer = STATEMENTS.get().iter_mut().rev().skip(1).filter_map(|statement| statement.transfer.as_mut());
            self.transfer = Some(Transfer::start(&self.request, self.sort.parse, outer)?);
        }
        Ok(self.transfer.as_mut().expect("it has just been made"))
    }

    unsafe fn item(&mut self, item: Item) -> Outcome {
        self.length += item.bytes;
        let Some(transfer_item) = self.sort.item else { return Ok(()) };
        let transfer = self.transfer()?;
        transfer.count += 1;
        transfer_item(transfer, item)
    }
}

unsafe fn give(specifier: i32, value: Given) {
    current().request.specifiers.push((Specifier::ALL[specifier as usize].0, value));
}

#[inline(never)]
unsafe fn begin(sort: &'static Sort, statement: i32, unit: i32, file: *const c_char, line: i32) {
    let kind = core::mem::transmute::<u8, Kind>(statement as u8);
    let request =
        Request { kind, flags: statement, unit, specifiers: Vec::new(), internal: None, namelist: Vec::new() };
    STATEMENTS.get().push(Statement { request, sort, file, line, transfer: None, failure: None, length: 0 });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_io_internal(text: *mut u8, record_length: isize, records: isize) {
    current().request.internal = Some(unit::Internal { text, record_length: record_length.max(0), records });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_io_set_integer(specifier: i32, value: i64) {
    give(specifier, Given::Integer(value));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_io_set_text(specifier: i32, text: *const u8, length: isize) {
    give(specifier, Given::Text(slice(text, length)));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_io_set_result(specifier: i32, type_code: i32, address: *mut u8, bytes: isize) {
    give(specifier, Given::Variable(Item::new(type_code, address, bytes)));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_io_put_integer(type_code: i32, mut value: i64) {
    _fortran_io_item(type_code, (&raw mut value).cast(), (type_code >> 8) as isize);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_io_put_real4(mut value: f32) {
    _fortran_io_item(type_code(Category::Real, 4), (&raw mut value).cast(), 4);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_io_put_real8(mut value: f64) {
    _fortran_io_item(type_code(Category::Real, 8), (&raw mut value).cast(), 8);
}

#[unsafe(no_mangle)]
#[inline(never)]
unsafe extern "C" fn _fortran_io_item(type_code: i32, address: *mut u8, bytes: isize) {
    current().attempt(&mut |statement| statement.item(Item::new(type_code, address, bytes)));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_io_array(descriptor: *const Descriptor) {
    let Descriptor { base, element_bytes, type_word, .. } = *descriptor;
    current().attempt(&mut |statement| {
        // Unformatted data has no boundaries, so adjacent elements are one item.
        let (mut bytes, mut dimensions) = (element_bytes, arrays::dimensions(descriptor));
        while let [first, rest @ ..] = dimensions
            && statement.sort.is_raw
            && first.stride == bytes
            && first.extent > 0
        {
            (bytes, dimensions) = (bytes * first.extent, rest);
        }
        arrays::each_element(base, dimensions, &mut |address| {
            statement.item(Item::new(type_word as i32, address, bytes))
        })
    });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_io_namelist_item(name: *const c_char, descriptor: *const Descriptor) {
    let first = Item::new((*descriptor).type_word as i32, (*descriptor).base, (*descriptor).element_bytes);
    current().request.namelist.push(namelist::Object {
        path: c_text(name),
        first,
        dimensions: arrays::dimensions(descriptor).to_vec(),
    });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_io_child_begin(unit: *mut i32, iotype: *mut Descriptor, v_list: *mut Descriptor) -> i32 {
    let statement = current();
    statement.attempt(&mut |statement| {
        let transfer = statement.transfer()?;
        *unit = transfer.unit().number;
        let (text, values) = transfer.begin_child()?;
        *iotype = Descriptor {
            base: text.as_mut_ptr(),
            element_bytes: text.len() as isize,
            type_word: type_code(Category::Character, 1) as usize,
            rank: 0,
        };
        *v_list = Descriptor {
            base: values.as_mut_ptr().cast(),
            element_bytes: 4,
            type_word: type_code(Category::Integer, 4) as usize,
            rank: 1,
        };
        *v_list.add(1).cast() = super::abi::Dimension { lower: 1, extent: values.len() as isize, stride: 4 };
        Ok(())
    });
    statement.failure.is_none().into()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_io_child_end(iostat: i32, iomsg: *const u8, length: isize) {
    current().attempt(&mut |statement| {
        statement.transfer()?.child = None;
        if iostat == 0 { Ok(()) } else { error(iostat, super::shown(strings::trimmed(slice(iomsg, length)))) }
    });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_io_end() -> i32 {
    current().attempt(&mut |statement| (statement.sort.finish)(statement));
    let Statement { request, transfer, failure, .. } = STATEMENTS.get().pop().expect("a statement has begun");
    // In an inquiry, SIZE= is the size of the file.
    if request.kind == super::abi::Statement::Read {
        request.answer(Specifier::Size, transfer.as_ref().map_or(0, |transfer| transfer.size as i64));
    }
    if let Some(transfer) = transfer {
        transfer.release(failure.is_some());
    }
    if let (Some(failure), Some(variable)) = (&failure, request.variable(Specifier::Iomsg)) {
        variable.set_text(failure.message.as_bytes());
    }
    let status = failure.map_or(0, |failure| failure.code);
    request.answer(Specifier::Iostat, status.into());
    status
}
