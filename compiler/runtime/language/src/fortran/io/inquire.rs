//! `INQUIRE` by unit and by file.

use super::control::open_file;
use super::unit::{self, Access, MODES, Unit, units};
use super::{Given, Request};
use crate::c;
use crate::fortran::abi::{Specifier, flags};
use crate::fortran::strings;

enum Answer<'a> {
    Number(i64),
    Word(&'static str),
    Name(&'a [u8]),
    /// The variable keeps its value.
    Undefined,
}

/// The record length of a sequential file that was given none.
const DEFAULT_RECL: i64 = 1 << 30;

pub unsafe fn inquire(request: &Request) {
    let name = request.text(Specifier::File).map(strings::trimmed);
    let unit = match name {
        Some(name) => units().iter().find(|unit| unit.name == name && !name.is_empty()).map(|unit| &**unit),
        None => unit::find(request.unit).filter(|_| request.flags & flags::NO_UNIT == 0).map(|unit| &*unit),
    };
    // The size of a file that is not connected, if it exists.
    let size =
        name.filter(|_| unit.is_none()).map(|name| open_file(name, c"rb")).filter(|file| !file.is_null()).map(|file| {
            let size = Unit::new(0, file).size();
            c::fclose(file);
            size
        });
    for &(specifier, given) in &request.specifiers {
        let Given::Variable(variable) = given else { continue };
        let answer = match (specifier, unit) {
            (Specifier::Iostat | Specifier::Iomsg | Specifier::Iolength, _) => Answer::Undefined,
            (Specifier::Pending, _) => Answer::Number(0),
            (_, Some(unit)) => of_unit(specifier, unit),
            (Specifier::Exist, _) => Answer::Number((size.is_some() || name.is_none() && request.unit >= 0).into()),
            _ => of_nothing(specifier, name, size),
        };
        match answer {
            Answer::Number(number) => variable.set_bits(number as u128),
            Answer::Word(word) => variable.set_text(word.as_bytes()),
            Answer::Name(name) => variable.set_text(name),
            Answer::Undefined => {}
        }
    }
}

fn of_nothing(specifier: Specifier, name: Option<&[u8]>, size: Option<i64>) -> Answer<'_> {
    use Specifier::*;
    match specifier {
        Opened | Nextrec => Answer::Number(0),
        Number | Recl | Pos => Answer::Number(-1),
        Named => Answer::Number(name.is_some().into()),
        Name => name.map_or(Answer::Undefined, Answer::Name),
        Size => Answer::Number(size.unwrap_or(-1)),
        Read | Write | Readwrite if size.is_some() => Answer::Word("YES"),
        Sequential | Direct | Stream | Formatted | Unformatted | Read | Write | Readwrite | Encoding => {
            Answer::Word("UNKNOWN")
        }
        _ => Answer::Word("UNDEFINED"),
    }
}

unsafe fn of_unit(specifier: Specifier, unit: &Unit) -> Answer<'_> {
    use Specifier::*;
    let yes_if = |holds: bool| Answer::Word(if holds { "YES" } else { "NO" });
    let is_formatted = unit.is_formatted != Some(false);
    let standard = [(c::stdin, "stdin"), (c::stdout, "stdout"), (c::stderr, "stderr")]
        .into_iter()
        .find(|stream| stream.0 == unit.file);
    match specifier {
        Exist | Opened => Answer::Number(1),
        Number => Answer::Number(unit.number.into()),
        Named => Answer::Number((!unit.name.is_empty() || standard.is_some()).into()),
        Name if unit.name.is_empty() => standard.map_or(Answer::Undefined, |stream| Answer::Word(stream.1)),
        Name => Answer::Name(&unit.name),
        Access => Answer::Word(["SEQUENTIAL", "DIRECT", "STREAM"][unit.access as usize]),
        Sequential => yes_if(unit.access == self::Access::Sequential),
        Direct => yes_if(unit.access == self::Access::Direct),
        Stream => yes_if(unit.access == self::Access::Stream),
        Form => Answer::Word(if is_formatted { "FORMATTED" } else { "UNFORMATTED" }),
        Formatted => yes_if(is_formatted),
        Unformatted => yes_if(!is_formatted),
        Recl if unit.access == self::Access::Stream => Answer::Number(-2),
        Recl => Answer::Number(unit.record_length.map_or(DEFAULT_RECL, |length| length as i64)),
        Nextrec => Answer::Number(if unit.access == self::Access::Direct { unit.next_record } else { 0 }),
        Size | Pos if standard.is_some() => Answer::Number(-1),
        Size => Answer::Number(unit.size()),
        Pos => Answer::Number(unit.offset() + 1),
        Position if unit.access == self::Access::Direct => Answer::Word("UNDEFINED"),
        Position if standard.is_some() => Answer::Word("ASIS"),
        Position if unit.offset() == unit.size() && (unit.was_appended || unit.offset() > 0) => Answer::Word("APPEND"),
        Position => Answer::Word(if unit.offset() == 0 { "REWIND" } else { "ASIS" }),
        Action => Answer::Word(if !unit.can_write {
            "READ"
        } else if unit.can_read {
            "READWRITE"
        } else {
            "WRITE"
        }),
        Read => yes_if(unit.can_read),
        Write => yes_if(unit.can_write),
        Readwrite => yes_if(unit.can_read && unit.can_write),
        Asynchronous => yes_if(false),
        Convert => Answer::Word(if unit.is_big_endian { "BIG_ENDIAN" } else { "LITTLE_ENDIAN" }),
        _ => {
            let mode =
                MODES.iter().zip(unit.modes.chosen).find(|(mode, _)| mode.0 == specifier).filter(|_| is_formatted);
            Answer::Word(mode.map_or("UNDEFINED", |(mode, chosen)| mode.1[usize::from(chosen)]))
        }
    }
}
