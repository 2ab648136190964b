//! Calendar time. There is no time zone database, so local time is UTC.

use crate::errno;
use crate::global::Global;
use crate::stdio::format;
use crate::string::bytes;
use crate::variadic::Arguments;
use core::ffi::{CStr, c_char, c_int, c_long};
use core::ptr::{null, null_mut};

const SECONDS_PER_DAY: i64 = 86_400;
const WEEKDAYS: &[u8] = b"Sunday Monday Tuesday Wednesday Thursday Friday Saturday";
const MONTHS: &[u8] = b"January February March April May June July August September October November December";

/// `struct tm`.
#[repr(C)]
#[derive(Clone, Copy)]
struct Date {
    second: c_int,
    minute: c_int,
    hour: c_int,
    day: c_int,
    /// From 0.
    month: c_int,
    years_since_1900: c_int,
    /// From 0, which is Sunday.
    weekday: c_int,
    /// From 0.
    day_of_year: c_int,
    is_summer_time: c_int,
    offset: c_long,
    zone: *const c_char,
}

/// The days from the start of 1970 to the first of a month, which counts from 0 and may lie outside the year.
fn month_start(year: i64, month: i64) -> i64 {
    // In a year that starts with March, the leap day comes last.
    let (year, month) = (year + (month - 2).div_euclid(12), (month - 2).rem_euclid(12));
    365 * year + year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400) + (153 * month + 2) / 5 - 719_468
}

impl Date {
    fn at(time: i64) -> Option<Date> {
        let (days, seconds) = (time.div_euclid(SECONDS_PER_DAY), time.rem_euclid(SECONDS_PER_DAY) as c_int);
        // Months since 1970: an estimate from their mean length that is never too low, then corrected.
        let mut months = (days * 4800).div_euclid(146_097) + 1;
        while month_start(1970, months) > days {
            months -= 1;
        }
        let year = 1970 + months.div_euclid(12);
        Some(Date {
            second: seconds % 60,
            minute: seconds / 60 % 60,
            hour: seconds / 3600,
            day: (days - month_start(1970, months) + 1) as c_int,
            month: months.rem_euclid(12) as c_int,
            years_since_1900: (year - 1900).try_into().ok()?,
            weekday: (days + 4).rem_euclid(7) as c_int,
            day_of_year: (days - month_start(year, 0)) as c_int,
            is_summer_time: 0,
            offset: 0,
            zone: c"UTC".as_ptr(),
        })
    }

    fn year(&self) -> i64 {
        i64::from(self.years_since_1900) + 1900
    }

    fn time(&self) -> i64 {
        let days = month_start(self.year(), self.month.into()) + i64::from(self.day) - 1;
        ((days * 24 + i64::from(self.hour)) * 60 + i64::from(self.minute)) * 60 + i64::from(self.second)
    }

    /// The year and week of ISO 8601, where a week belongs to the year of its Thursday.
    fn iso_week(&self) -> (i64, i64) {
        let thursday = month_start(self.year(), 0) + i64::from(self.day_of_year - (self.weekday + 6) % 7 + 3);
        let year =
            self.year() - 1 + (0..2).filter(|later| thursday >= month_start(self.year() + later, 0)).count() as i64;
        (year, (thursday - month_start(year, 0)) / 7 + 1)
    }

    /// The value of a numeric conversion, with its width and padding.
    fn number(&self, letter: u8) -> Option<(i64, u64, u8)> {
        let (value, width, padding) = match letter {
            b'C' => return Some((self.year().div_euclid(100), 2, b'0')),
            b'g' => return Some((self.iso_week().0.rem_euclid(100), 2, b'0')),
            b'G' => return Some((self.iso_week().0, 1, b'0')),
            b's' => return Some((self.time(), 1, b'0')),
            b'V' => return Some((self.iso_week().1, 2, b'0')),
            b'Y' => return Some((self.year(), 1, b'0')),
            b'd' => (self.day, 2, b'0'),
            b'e' => (self.day, 2, b'_'),
            b'H' => (self.hour, 2, b'0'),
            b'I' => ((self.hour + 11) % 12 + 1, 2, b'0'),
            b'j' => (self.day_of_year + 1, 3, b'0'),
            b'k' => (self.hour, 2, b'_'),
            b'l' => ((self.hour + 11) % 12 + 1, 2, b'_'),
            b'm' => (self.month + 1, 2, b'0'),
            b'M' => (self.minute, 2, b'0'),
            b'S' => (self.second, 2, b'0'),
            b'u' => ((self.weekday + 6) % 7 + 1, 1, b'0'),
            b'U' => ((self.day_of_year + 7 - self.weekday) / 7, 2, b'0'),
            b'w' => (self.weekday, 1, b'0'),
            b'W' => ((self.day_of_year + 7 - (self.weekday + 6) % 7) / 7, 2, b'0'),
            b'y' => (self.years_since_1900.rem_euclid(100), 2, b'0'),
            _ => return None,
        };
        Some((value.into(), width, padding))
    }

    /// The text of any other conversion, which may hold more conversions.
    fn text(&self, letter: u8) -> Option<&'static [u8]> {
        let name = |names: &'static [u8], index: c_int| names.split(|&byte| byte == b' ').nth(index as usize);
        Some(match letter {
            b'a' => name(WEEKDAYS, self.weekday)?.get(..3)?,
            b'A' => name(WEEKDAYS, self.weekday)?,
            b'b' | b'h' => name(MONTHS, self.month)?.get(..3)?,
            b'B' => name(MONTHS, self.month)?,
            b'c' => b"%a %b %e %T %Y",
            b'D' | b'x' => b"%m/%d/%y",
            b'F' => b"%Y-%m-%d",
            b'n' => b"\n",
            b'p' => [b"AM", b"PM"][usize::from(self.hour >= 12)],
            b'P' => [b"am", b"pm"][usize::from(self.hour >= 12)],
            b'r' => b"%I:%M:%S %p",
            b'R' => b"%H:%M",
            b't' => b"\t",
            b'T' | b'X' => b"%H:%M:%S",
            b'z' => b"+0000",
            b'Z' => b"UTC",
            b'%' => b"%",
            _ => return None,
        })
    }

    /// Interprets a `strftime` template, with GNU's flags for padding.
    unsafe fn write(&self, sink: &mut dyn FnMut(&[u8]), mut template: &[u8]) {
        while !template.is_empty() {
            let (flag, letter, rest) = match template {
                [b'%', b'E' | b'O', letter, rest @ ..] => (None, *letter, rest),
                [b'%', flag @ (b'-' | b'_' | b'0'), letter, rest @ ..] => (Some(*flag), *letter, rest),
                [b'%', letter, rest @ ..] => (None, *letter, rest),
                _ => (None, 0, &template[1..]),
            };
            if let Some((value, width, padding)) = self.number(letter) {
                let (conversion, width): (&CStr, _) = match flag.unwrap_or(padding) {
                    b'0' => (c"%0*lld", width),
                    b'_' => (c"%*lld", width),
                    _ => (c"%*lld", 0),
                };
                format(sink, conversion.as_ptr(), Arguments([width, value as u64].as_ptr()));
            } else if let Some(text) = self.text(letter) {
                self.write(sink, text);
            } else {
                sink(&template[..template.len() - rest.len()]);
            }
            template = rest;
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gmtime_r(time: *const i64, result: *mut Date) -> *mut Date {
    let Some(date) = Date::at(*time) else {
        errno::set(errno::EOVERFLOW);
        return null_mut();
    };
    *result = date;
    result
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gmtime(time: *const i64) -> *mut Date {
    static DATE: Global<Date> = Global::new(unsafe { core::mem::zeroed() });
    gmtime_r(time, DATE.pointer())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn localtime_r(time: *const i64, result: *mut Date) -> *mut Date {
    gmtime_r(time, result)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn localtime(time: *const i64) -> *mut Date {
    gmtime(time)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn timegm(date: *mut Date) -> i64 {
    let time = (*date).time();
    if gmtime_r(&time, date).is_null() { -1 } else { time }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mktime(date: *mut Date) -> i64 {
    timegm(date)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strftime(text: *mut u8, size: usize, template: *const c_char, date: *const Date) -> usize {
    let mut length = 0;
    let mut store = |piece: &[u8]| {
        if length + piece.len() < size {
            text.add(length).copy_from(piece.as_ptr(), piece.len());
        }
        length += piece.len();
    };
    (*date).write(&mut store, bytes(template));
    if length >= size {
        return 0;
    }
    *text.add(length) = 0;
    length
}

#[unsafe(no_mangle)]
unsafe extern "C" fn asctime(date: *const Date) -> *const u8 {
    static TEXT: Global<[u8; 40]> = Global::new([0; 40]);
    let text = TEXT.pointer().cast();
    if date.is_null() || strftime(text, 40, c"%c\n".as_ptr(), date) == 0 { null() } else { text }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ctime(time: *const i64) -> *const u8 {
    asctime(localtime(time))
}
