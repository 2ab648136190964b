//! Warnings about arguments that do not suit a `printf` or `scanf` template.
//!
//! Only a difference of kind or size is reported: `%d` may be given an `unsigned`.

use super::Parser;
use crate::ast::{Definition, ExprId, ExprKind, Format, Global};
use crate::types::Type;
use terrace_source::Diagnostic;

fn library_format(name: &str) -> Option<Format> {
    let template = match name {
        "printf" | "scanf" => 0,
        "fprintf" | "sprintf" | "asprintf" | "fscanf" | "sscanf" => 1,
        "snprintf" => 2,
        _ => return None,
    };
    Some(Format { scans: name.ends_with("scanf"), template, first: template + 1 })
}

/// The type that a conversion prints, or stores through its pointer.
fn converted_type(length: &str, letter: char) -> Option<Type> {
    let integer = match length {
        "" => Type::INT,
        "hh" => Type::SIGNED_CHAR,
        "h" => Type::SHORT,
        "l" | "z" | "t" => Type::LONG,
        "ll" | "j" | "q" | "L" => Type::LONG_LONG,
        _ => return None,
    };
    Some(match (letter.to_ascii_lowercase(), length) {
        _ if matches!(letter, 'd' | 'i' | 'n') => integer,
        _ if matches!(letter, 'b' | 'o' | 'u' | 'x' | 'X') => integer.to_unsigned(),
        ('a' | 'e' | 'f' | 'g', "") => Type::FLOAT,
        ('a' | 'e' | 'f' | 'g', "l") => Type::DOUBLE,
        ('a' | 'e' | 'f' | 'g', "L") => Type::LONG_DOUBLE,
        _ if matches!(letter, 'c' | 's' | '[') => {
            if length == "l" {
                Type::INT
            } else {
                Type::CHAR
            }
        }
        _ if letter == 'p' => Type::VOID,
        _ => return None,
    })
}

/// What to print a value of this type with.
fn conversion_for(ty: Type) -> Option<&'static str> {
    Some(match ty {
        Type::INT => "%d",
        Type::UNSIGNED => "%u",
        Type::LONG => "%ld",
        Type::UNSIGNED_LONG => "%lu",
        Type::LONG_LONG => "%lld",
        Type::UNSIGNED_LONG_LONG => "%llu",
        Type::DOUBLE => "%f",
        _ => return None,
    })
}

impl Parser<'_> {
    pub(super) fn check_format(&mut self, callee: ExprId, arguments: &[ExprId]) -> Option<()> {
        let Global { name, attributes, ref definition, .. } = self.unit.globals[self.unit.called_function(callee)?];
        let library = library_format(self.name(name)).filter(|_| matches!(definition, Definition::Elsewhere));
        let Format { scans, template, first } = attributes.format.or(library)?;
        let (text, span) = (
            self.literal_text(*arguments.get(usize::from(template))?)?,
            self.span_of(arguments[usize::from(template)]),
        );
        let (mut arguments, mut rest) = (arguments.get(first.into()..)?.iter().copied(), text.as_str());
        while let Some(percent) = rest.find('%') {
            let start = &rest[percent..];
            let after_flags = start[1..].trim_start_matches(|c: char| c.is_ascii_digit() || "-+ #'.*".contains(c));
            let mut after_length = after_flags.trim_start_matches(['h', 'l', 'j', 'z', 't', 'q', 'L']).chars();
            let length = &after_flags[..after_flags.len() - after_length.as_str().len()];
            let letter = after_length.next().unwrap_or('\0');
            rest = after_length.as_str();
            let conversion = &start[..start.len() - rest.len()];
            if letter == '%' {
                continue;
            }
            let Some(ty) = converted_type(length, letter).filter(|_| scans || letter != '[') else {
                self.warn(
                    span,
                    format!("'{}' is not a known conversion; write '%%' for '%'", conversion.escape_debug()),
                );
                return None;
            };
            if letter == '[' {
                rest = rest.trim_prefix('^').get(1..)?.split_once(']')?.1;
            }
            let stars = conversion.matches('*').count();
            let ty = if letter == 'p' { self.unit.types.pointer_to(ty) } else { ty };
            let ty = if scans || matches!(letter, 's' | 'n') {
                self.unit.types.pointer_to(ty)
            } else {
                ty.promoted_as_argument()
            };
            for wanted in std::iter::repeat_n(Type::INT, stars).chain([ty]).filter(|_| !scans || stars == 0) {
                let Some(argument) = arguments.next() else {
                    self.warn(span, format!("'{conversion}' has no argument"));
                    return None;
                };
                self.check_converted(argument, wanted, conversion, scans);
            }
        }
        self.warn(self.span_of(arguments.next()?), "the template has no conversion for this argument");
        None
    }

    fn literal_text(&self, expr: ExprId) -> Option<String> {
        match self.unit.exprs[expr].kind {
            ExprKind::Convert(inner) | ExprKind::AddressOf(inner) => self.literal_text(inner),
            ExprKind::String(string) => {
                Some(String::from_utf8_lossy(self.unit.strings[string].split(|&byte| byte == 0).next()?).into_owned())
            }
            _ => None,
        }
    }

    fn check_converted(&mut self, argument: ExprId, wanted: Type, conversion: &str, scans: bool) {
        let given = self.type_of(argument);
        if self.suits(given, wanted) {
            return;
        }
        let message =
            format!("'{conversion}' needs '{}', not '{}'", self.unit.describe(wanted), self.unit.describe(given));
        let warning = Diagnostic::warning(self.span_of(argument), message);
        self.diagnostics.push(match conversion_for(given) {
            Some(_) if scans => warning.help("pass the variable's address, with '&'"),
            Some(better) => warning.help(format!("print it with '{better}'")),
            None => warning,
        });
    }

    fn suits(&self, given: Type, wanted: Type) -> bool {
        let types = &self.unit.types;
        match (types.pointee(given), types.pointee(wanted)) {
            _ if given == Type::ERROR => true,
            (Some(given), Some(wanted)) => given.is(Type::VOID) || wanted == Type::VOID || self.suits(given, wanted),
            _ if let Some((element, _)) = types.array(given) => self.suits(element, wanted),
            (None, None) => {
                given.is_arithmetic()
                    && given.is_float() == wanted.is_float()
                    && types.size(given) == types.size(wanted)
            }
            _ => false,
        }
    }
}
