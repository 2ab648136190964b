//! Intrinsics that are written in Fortran, over the primitives. One definition serves folding and run time alike.
//!
//! The first formula of a name that fits the arguments is used. An elemental formula speaks of scalars, and evaluates
//! each argument once.

use crate::asr::{Base, Class, Parameters};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

pub struct Formula {
    pub name: &'static str,
    pub class: Class,
    pub parameters: Parameters,
    pub text: &'static str,
    pub is_extension: bool,
}

/// `formulas.txt` has a heading for each class, then `name(parameters) text` lines. An indented line continues the
/// formula above it, which for a subroutine means a further statement.
static FORMULAS: LazyLock<FxHashMap<&'static str, Vec<Formula>>> = LazyLock::new(|| {
    let source = include_str!("formulas.txt");
    let (mut formulas, mut class, mut is_extension) = (FxHashMap::<_, Vec<_>>::default(), Class::Elemental, false);
    let starts = source.match_indices('\n').map(|(at, _)| at + 1).filter(|&at| !source[at..].starts_with(' '));
    let mut start = 0;
    for end in starts {
        let entry = source[std::mem::replace(&mut start, end)..end].trim_end();
        if let Some(heading) = entry.strip_prefix('[') {
            is_extension = heading.contains("extension");
            let classes = [("elemental", Class::Elemental), ("subroutine", Class::Subroutine)];
            class = classes
                .iter()
                .find(|(word, _)| heading.contains(word))
                .map_or(Class::Transformational, |known| known.1);
        } else if let Some((name, rest)) = entry.split_once('(').filter(|_| !entry.starts_with('!'))
            && let Some((parameters, text)) = rest.split_once(')')
        {
            formulas.entry(name).or_default().push(Formula {
                name,
                class,
                parameters: Parameters::new(parameters),
                text: text.trim(),
                is_extension,
            });
        }
    }
    formulas
});

pub fn named(name: &str) -> impl Iterator<Item = &'static Formula> + use<> {
    FORMULAS.get(name).into_iter().flatten()
}

pub fn names<'n>() -> impl Iterator<Item = &'n str> {
    FORMULAS.values().map(|formulas| -> &'n str { formulas[0].name })
}

const REAL: Base = Base::Real(4);
const DOUBLE: Base = Base::Real(8);

/// The generic intrinsic for which a specific name, or an older name, stands; and the type of its arguments.
pub fn generic_of(name: &str) -> Option<(&'static str, Base)> {
    const PREFIXED: &[&str] = &[
        "abs", "sqrt", "exp", "log", "log10", "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh",
        "tanh", "asinh", "acosh", "atanh", "erf", "erfc", "gamma", "mod", "sign", "dim", "conjg", "sind", "cosd",
        "tand",
    ];
    let known = match name {
        "iabs" => ("abs", Base::INTEGER),
        "isign" => ("sign", Base::INTEGER),
        "idim" => ("dim", Base::INTEGER),
        "alog" => ("log", REAL),
        "alog10" => ("log10", REAL),
        "amod" => ("mod", REAL),
        "algama" | "lgamma" => ("log_gamma", REAL),
        "dlgama" => ("log_gamma", DOUBLE),
        "dint" => ("aint", DOUBLE),
        "dnint" => ("anint", DOUBLE),
        "idnint" => ("nint", DOUBLE),
        "ifix" | "idint" => ("int", REAL),
        "float" | "sngl" | "realpart" => ("real", REAL),
        "dfloat" | "dreal" => ("dble", DOUBLE),
        "imag" | "imagpart" | "dimag" => ("aimag", Base::Complex(8)),
        "dconjg" => ("conjg", Base::Complex(8)),
        "max0" | "amax1" | "dmax1" => ("max", REAL),
        "min0" | "amin1" | "dmin1" => ("min", REAL),
        "iachar" => ("ichar", Base::CHARACTER),
        "achar" => ("char", Base::INTEGER),
        "lshift" => ("shiftl", Base::INTEGER),
        "rshift" => ("shifta", Base::INTEGER),
        "lnblnk" => ("len_trim", Base::CHARACTER),
        "besj0" | "dbesj0" => ("bessel_j0", DOUBLE),
        "besj1" | "dbesj1" => ("bessel_j1", DOUBLE),
        "besjn" | "dbesjn" => ("bessel_jn", DOUBLE),
        "besy0" | "dbesy0" => ("bessel_y0", DOUBLE),
        "besy1" | "dbesy1" => ("bessel_y1", DOUBLE),
        "besyn" | "dbesyn" => ("bessel_yn", DOUBLE),
        _ => {
            let prefixes = [
                ("d", DOUBLE, PREFIXED.len()),
                ("cd", Base::Complex(8), 7),
                ("z", Base::Complex(8), 7),
                ("c", Base::Complex(4), 7),
            ];
            return prefixes.into_iter().find_map(|(prefix, base, count)| {
                let rest = name.strip_prefix(prefix)?;
                PREFIXED[..count].iter().find(|&&generic| generic == rest).map(|&generic| (generic, base))
            });
        }
    };
    Some(known)
}

/// The type and number of the arguments of an intrinsic that may be passed as a procedure.
pub fn specific_signature(name: &str) -> Option<(Base, usize)> {
    let (generic, base) = match name {
        "mod" => (name, Base::INTEGER),
        "aimag" | "conjg" => (name, Base::Complex(4)),
        "len" | "index" => (name, Base::CHARACTER),
        "aint" | "anint" | "nint" | "dprod" => (name, REAL),
        _ => generic_of(name).or(generic_of(&format!("d{name}")).map(|(generic, _)| (generic, REAL)))?,
    };
    Some((base, 1 + usize::from(matches!(generic, "mod" | "sign" | "dim" | "atan2" | "index" | "dprod"))))
}
