//! The parameters of intrinsic procedures, as their tables write them.
//!
//! A parameter is `name:types`, after which `[]` demands an array and `.` a scalar. `name?` is optional, and `name?4`
//! also has a default. Types are `i`nteger, `r`eal, `c`omplex, `l`ogical, `s`tring, `b` for a BOZ constant, `*` for any,
//! and `=` for that of the first argument.

use super::Base;
use std::sync::OnceLock;

/// A list of parameters, which is parsed when it is first needed.
pub struct Parameters {
    text: &'static str,
    parsed: OnceLock<Vec<Parameter>>,
}

pub struct Parameter {
    pub name: &'static str,
    pub is_optional: bool,
    /// What stands in for an absent argument.
    pub default: Option<i64>,
    pub types: &'static str,
    pub takes_any: bool,
    pub is_like_first: bool,
    /// Whether it must be an array or a scalar, if either.
    pub is_array: Option<bool>,
}

impl Parameters {
    pub const fn new(text: &'static str) -> Parameters {
        Parameters { text, parsed: OnceLock::new() }
    }

    pub fn get(&self) -> &[Parameter] {
        self.parsed.get_or_init(|| self.text.split_whitespace().map(Parameter::parse).collect())
    }
}

impl Parameter {
    fn parse(word: &'static str) -> Parameter {
        let (name, types) = word.split_once(':').unwrap_or((word, "*"));
        let (name, default) = name.split_once('?').map_or((name, None), |(name, default)| (name, Some(default)));
        Parameter {
            name,
            is_optional: default.is_some(),
            default: default.and_then(|default| default.parse().ok()),
            types,
            takes_any: types.contains('*'),
            is_like_first: types.contains('='),
            is_array: types.ends_with([']', '.']).then(|| types.ends_with(']')),
        }
    }

    /// Whether its letters name this type.
    pub fn lists(&self, base: Base) -> bool {
        self.types.bytes().any(|letter| char::from(letter) == base.letter())
    }

    pub fn takes_rank(&self, rank: u8) -> bool {
        self.is_array.is_none_or(|is_array| is_array == (rank > 0))
    }
}
