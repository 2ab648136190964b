//! The sorts of I/O statement. Only its own entry point names what a sort needs, so the linker can leave the rest out.

use super::item::Item;
use super::transfer::{Parse, Transfer};
use super::{Outcome, Statement, begin, control, format, formatted, inquire, list, namelist};
use crate::fortran::abi::Specifier;
use core::ffi::c_char;

pub struct Sort {
    /// Whether it moves bytes as they are in memory.
    pub is_raw: bool,
    pub parse: Option<Parse>,
    pub item: Option<unsafe fn(&mut Transfer, Item) -> Outcome>,
    pub finish: unsafe fn(&mut Statement) -> Outcome,
}

macro_rules! sorts {
    ($($name:ident: $is_raw:expr, $parse:expr, $item:expr, $finish:expr;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(statement: i32, unit: i32, file: *const c_char, line: i32) {
            static SORT: Sort = Sort { is_raw: $is_raw, parse: $parse, item: $item, finish: $finish };
            begin(&SORT, statement, unit, file, line);
        }
    )*};
}

sorts! {
    _fortran_io_begin_list_write: false, None, Some(list::write), end_record;
    _fortran_io_begin_text_write: false, None, Some(list::write_text), end_record;
    _fortran_io_begin_list_read: false, None, Some(list::read), end_record;
    _fortran_io_begin_format_write: false, Some(format::parse_cached), Some(formatted::write), end_format;
    _fortran_io_begin_format_read: false, Some(format::parse_cached), Some(formatted::read), end_format;
    _fortran_io_begin_unformatted: true, None, Some(Transfer::unformatted), end_record;
    _fortran_io_begin_namelist: false, None, None, transfer_namelist;
    _fortran_io_begin_open: false, None, None, |statement| unsafe { control::open(&statement.request) };
    _fortran_io_begin_close: false, None, None, |statement| unsafe { control::close(&statement.request) };
    _fortran_io_begin_inquire: false, None, None, answer_inquiry;
    _fortran_io_begin_position: false, None, None, |statement| unsafe { control::position(&statement.request) };
}

unsafe fn end_record(statement: &mut Statement) -> Outcome {
    statement.transfer()?.finish()
}

unsafe fn end_format(statement: &mut Statement) -> Outcome {
    formatted::finish(statement.transfer()?)?;
    end_record(statement)
}

unsafe fn transfer_namelist(statement: &mut Statement) -> Outcome {
    let objects = core::mem::take(&mut statement.request.namelist);
    let group = statement.request.text(Specifier::Nml).unwrap_or_default();
    namelist::transfer(statement.transfer()?, group, &objects)?;
    end_record(statement)
}

unsafe fn answer_inquiry(statement: &mut Statement) -> Outcome {
    statement.request.answer(Specifier::Iolength, statement.length as i64);
    inquire::inquire(&statement.request);
    Ok(())
}
