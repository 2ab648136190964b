//! The built-in headers. They declare what the runtime defines, one function a line, so that a single prototype can
//! be found and parsed without its header.

use terrace_source::{SourceFile, SourceMap, Span};

macro_rules! headers {
    ($($name:literal)*) => {
        &[$(($name, include_str!(concat!("../include/", $name)))),*]
    };
}

/// A name that several headers define is credited to the first.
const HEADERS: &[(&str, &str)] = headers! {
    "stddef.h" "stdio.h" "stdlib.h" "string.h" "math.h" "stdint.h" "stdarg.h" "stdbool.h" "limits.h" "ctype.h"
    "assert.h" "time.h" "errno.h" "float.h" "inttypes.h" "setjmp.h" "unistd.h" "fcntl.h" "strings.h" "alloca.h"
    "iso646.h" "stdalign.h" "stdnoreturn.h" "malloc.h" "memory.h" "sys/time.h" "sys/types.h" "locale.h"
    "signal.h" "wchar.h" "wctype.h" "uchar.h" "getopt.h" "stdatomic.h" "complex.h" "fenv.h" "tgmath.h" "sys/stat.h"
    "sys/mman.h" "sys/ioctl.h" "sys/param.h" "utime.h" "libgen.h" "endian.h" "err.h" "sched.h" "sys/resource.h"
};

/// Well-known headers that the runtime has no library for.
const PLANNED: &[&str] = &["dirent.h", "dlfcn.h", "pthread.h", "sys/socket.h", "sys/wait.h", "termios.h", "threads.h"];

pub fn text(name: &str) -> Option<&'static str> {
    HEADERS.iter().find(|header| header.0 == name).map(|header| header.1)
}

pub fn is_planned(name: &str) -> bool {
    PLANNED.contains(&name)
}

/// Built-in files have names in angle brackets.
pub fn is_built_in(file: &SourceFile) -> bool {
    file.name.starts_with('<')
}

pub fn contain(sources: &SourceMap, span: Span) -> bool {
    sources.file(span.start).is_none_or(|file| is_built_in(file))
}

/// The lines that mention `name`, with their headers.
fn mentions(name: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let headers = HEADERS.iter().filter(move |header| header.1.contains(name));
    headers.flat_map(move |&(header, text)| {
        text.lines().filter(move |line| line.contains(name)).map(move |line| (header, line))
    })
}

/// The name that a line declares, if it is a prototype.
fn declared_function(line: &str) -> Option<&str> {
    let is_prototype = line.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && line.ends_with(");")
        && !line.starts_with("typedef");
    line.split_once('(').filter(|_| is_prototype)?.0.rsplit([' ', '*']).next()
}

/// The header and the line that declare a library function.
pub fn prototype(name: &str) -> Option<(&'static str, &'static str)> {
    mentions(name).find(|&(_, line)| declared_function(line) == Some(name))
}

/// The header that defines a function, macro or typedef.
pub fn defining(name: &str) -> Option<&'static str> {
    let defines = |line: &str| match line.strip_prefix("#define ") {
        Some(definition) => definition.split([' ', '(']).next() == Some(name),
        None if line.starts_with("typedef") => {
            line.trim_end_matches(';').trim_end_matches("[4]").rsplit([' ', '*']).next() == Some(name)
        }
        None => declared_function(line) == Some(name),
    };
    mentions(name).find(|&(_, line)| defines(line)).map(|(header, _)| header)
}
