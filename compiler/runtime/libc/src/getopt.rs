//! `getopt` and `getopt_long`. As in GNU's, operands may come before options, and are moved after them.

use crate::global::Global;
use crate::stdio::{STDERR, vfprintf};
use crate::string::bytes;
use crate::variadic::Arguments;
use core::ffi::{CStr, c_char, c_int};
use core::ptr::{null, null_mut};

#[unsafe(export_name = "optarg")]
static ARGUMENT: Global<*const c_char> = Global::new(null());
#[unsafe(export_name = "optind")]
static INDEX: Global<c_int> = Global::new(1);
#[unsafe(export_name = "opterr")]
static REPORTS_ERRORS: Global<c_int> = Global::new(1);
#[unsafe(export_name = "optopt")]
static BAD_OPTION: Global<c_int> = Global::new(b'?' as c_int);
/// How many letters of a group such as `-abc` have been read.
static LETTERS_READ: Global<usize> = Global::new(0);

const NO_ARGUMENT: c_int = 0;
const REQUIRED_ARGUMENT: c_int = 1;

/// `struct option`.
#[repr(C)]
struct LongOption {
    name: *const c_char,
    argument: c_int,
    flag: *mut c_int,
    value: c_int,
}

/// The reading of one option.
struct Reading<'a> {
    program: *const c_char,
    /// The option's word and those after it.
    words: &'a [*const c_char],
    /// How many of them are finished with.
    used: usize,
    /// Whether the list of letters starts with a colon.
    is_quiet: bool,
}

impl Reading<'_> {
    unsafe fn fail(&self, message: &CStr, name: &[u8], option: c_int) -> c_int {
        *BAD_OPTION.get() = option;
        if *REPORTS_ERRORS.get() != 0 && !self.is_quiet {
            let slots = [self.program as u64, name.len() as u64, name.as_ptr() as u64];
            vfprintf(*STDERR.get(), message.as_ptr(), Arguments(slots.as_ptr()));
        }
        b'?'.into()
    }

    /// Takes the next word as the option's argument, or gives the result for its absence.
    unsafe fn take_argument(&mut self, name: &[u8], option: c_int) -> Option<c_int> {
        let Some(&word) = self.words.get(1) else {
            let result = self.fail(c"%s: option requires an argument -- '%.*s'\n", name, option);
            return Some(if self.is_quiet { b':'.into() } else { result });
        };
        (*ARGUMENT.get(), self.used) = (word, 2);
        None
    }

    unsafe fn short(&mut self, group: &[u8], letters: &[u8]) -> c_int {
        let read = core::mem::take(LETTERS_READ.get()).min(group.len() - 1);
        let (name, rest) = group[read..].split_at(1);
        let option = name[0].into();
        let entry = letters.iter().position(|&letter| letter == name[0] && letter != b':').map(|at| &letters[at + 1..]);
        match entry {
            Some([b':', ..]) if !rest.is_empty() => *ARGUMENT.get() = rest.as_ptr().cast(),
            Some([b':', b':', ..]) => {}
            Some([b':', ..]) => return self.take_argument(name, option).unwrap_or(option),
            _ if !rest.is_empty() => (*LETTERS_READ.get(), self.used) = (read + 1, 0),
            _ => {}
        }
        if entry.is_some() { option } else { self.fail(c"%s: invalid option -- '%.*s'\n", name, option) }
    }

    unsafe fn long(&mut self, word: &[u8], options: *const LongOption, found: *mut c_int) -> c_int {
        let (name, value) = word.split_at(word.iter().position(|&byte| byte == b'=').unwrap_or(word.len()));
        let all = (0..).map(|index| (index, &*options.add(index))).take_while(|(_, option)| !option.name.is_null());
        let mut longer = all.filter(|(_, option)| bytes(option.name).starts_with(name));
        let exact = longer.clone().find(|(_, option)| bytes(option.name) == name);
        let (index, option) = match (exact, longer.next(), longer.next()) {
            (Some(only), ..) | (None, Some(only), None) => only,
            (None, None, _) => return self.fail(c"%s: unrecognized option '--%.*s'\n", word, 0),
            _ => return self.fail(c"%s: option '--%.*s' is ambiguous\n", name, 0),
        };
        match (option.argument, value) {
            (NO_ARGUMENT, [_, ..]) => {
                return self.fail(c"%s: option '--%.*s' doesn't allow an argument\n", name, option.value);
            }
            (_, [_, value @ ..]) => *ARGUMENT.get() = value.as_ptr().cast(),
            (REQUIRED_ARGUMENT, []) if let Some(failure) = self.take_argument(name, option.value) => return failure,
            _ => {}
        }
        if !found.is_null() {
            *found = index as c_int;
        }
        if option.flag.is_null() {
            return option.value;
        }
        *option.flag = option.value;
        0
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getopt_long(
    count: c_int,
    words: *mut *const c_char,
    letters: *const c_char,
    options: *const LongOption,
    found: *mut c_int,
) -> c_int {
    if *INDEX.get() == 0 {
        (*INDEX.get(), *LETTERS_READ.get()) = (1, 0);
    }
    *ARGUMENT.get() = null();
    let all = core::slice::from_raw_parts_mut(words, count.max(0) as usize);
    let Some(rest) = all.get_mut(*INDEX.get() as usize..) else { return -1 };
    let (mode, letters) = match bytes(letters) {
        [mode @ (b'+' | b'-'), letters @ ..] => (*mode, letters),
        letters => (0, letters),
    };
    let next_option = rest.iter().position(|&word| matches!(bytes(word), [b'-', _, ..]));
    if let (b'-', [operand, ..], None | Some(1..)) = (mode, &*rest, next_option) {
        *ARGUMENT.get() = *operand;
        *INDEX.get() += 1;
        return 1;
    }
    let Some(operands) = next_option.filter(|&operands| operands == 0 || mode != b'+') else { return -1 };
    let mut reading =
        Reading { program: *words, words: &rest[operands..], used: 1, is_quiet: letters.starts_with(b":") };
    let result = match bytes(rest[operands]) {
        b"--" => -1,
        [b'-', b'-', word @ ..] if !options.is_null() => reading.long(word, options, found),
        word => reading.short(&word[1..], letters),
    };
    let used = reading.used;
    for done in 0..used {
        (done..done + operands).rev().for_each(|at| rest.swap(at, at + 1));
    }
    *INDEX.get() += used as c_int;
    result
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getopt(count: c_int, words: *mut *const c_char, letters: *const c_char) -> c_int {
    getopt_long(count, words, letters, null(), null_mut())
}
