//! Types as programs write them: sets of the types that values have.

use super::types::{Number, Type, listed};
use std::fmt;
use std::rc::Rc;
use terrace_ir::{self as ir, Context, TypeKind};

/// The values of the variables of a `where`.
pub type Bindings = Vec<(Rc<str>, Type)>;

/// An abstract type: its name, its depth below `Any`, and its test.
type Class = (&'static str, u32, fn(&Type) -> bool);

const CLASSES: [Class; 17] = [
    ("Any", 0, |_| true),
    ("Number", 1, |ty| matches!(ty, Type::Number(_) | Type::Pi)),
    ("Real", 2, |ty| matches!(ty, Type::Number(_) | Type::Pi)),
    ("Irrational", 3, |ty| *ty == Type::Pi),
    ("AbstractFloat", 3, |ty| ty.number().is_some_and(Number::is_float)),
    ("Integer", 3, |ty| ty.number().is_some_and(|number| !number.is_float())),
    ("Signed", 4, |ty| ty.number().is_some_and(Number::is_signed)),
    ("Unsigned", 4, |ty| matches!(ty, Type::Number(Number::Int { unsigned: true, .. }))),
    ("AbstractRange", 20, |ty| matches!(ty, Type::Range { .. })),
    ("UnitRange", 21, |ty| *ty == Type::Range { has_step: false }),
    ("StepRange", 21, |ty| *ty == Type::Range { has_step: true }),
    ("AbstractString", 1, |ty| matches!(ty, Type::Str(_) | Type::Text(_))),
    ("String", 2, |ty| matches!(ty, Type::Str(_) | Type::Text(_))),
    ("Function", 1, |ty| matches!(ty, Type::Function { .. } | Type::Closure(..))),
    ("Colon", 2, |ty| matches!(ty, Type::Function { name, .. } if **name == *":")),
    ("Tuple", 1, |ty| matches!(ty, Type::Tuple(_))),
    ("Type", 1, |ty| matches!(ty, Type::Singleton(_))),
];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Pattern {
    Exactly(Type),
    /// An index into [`CLASSES`].
    Class(usize),
    /// An abstract one also stands for ranges.
    Array {
        element: Box<Pattern>,
        rank: Option<usize>,
        is_abstract: bool,
    },
    Tuple(Vec<Pattern>),
    Union(Vec<Pattern>),
    /// `Type{T}`.
    TypeOf(Box<Pattern>),
    /// A name, which is empty for `<: Bound`, and the bound.
    Variable(Rc<str>, Box<Pattern>),
    /// Any number of last parameters.
    Vararg(Box<Pattern>),
}

pub enum Parameter {
    Type(Pattern),
    Rank(usize),
}

impl Pattern {
    pub const ANY: Pattern = Pattern::Class(0);

    pub fn named(name: &str) -> Option<Pattern> {
        let plain = name.trim_prefix("Abstract");
        let array = |rank| Pattern::Array {
            element: Box::new(Pattern::Variable("".into(), Box::new(Pattern::ANY))),
            rank,
            is_abstract: plain != name,
        };
        Some(match plain {
            _ if let Some(number) = Number::named(name) => Pattern::Exactly(Type::Number(number)),
            _ if let Some(class) = CLASSES.iter().position(|class| class.0 == name) => Pattern::Class(class),
            "Nothing" => Pattern::Exactly(Type::Nothing),
            "Union" => Pattern::Union(Vec::new()),
            "Vector" => array(Some(1)),
            "Matrix" => array(Some(2)),
            "Array" => array(None),
            _ => return None,
        })
    }

    /// `self{parameters}`.
    pub fn applied(&self, parameters: Vec<Parameter>) -> Option<Pattern> {
        let (mut types, mut given_rank) = (Vec::new(), None);
        for parameter in parameters {
            match parameter {
                Parameter::Type(pattern) => types.push(pattern),
                Parameter::Rank(rank) => given_rank = Some(rank),
            }
        }
        let class = if let Pattern::Class(class) = *self { CLASSES[class].0 } else { "" };
        Some(match (self, types.as_slice(), given_rank) {
            (_, [], None) => self.clone(),
            (&Pattern::Array { rank, is_abstract, .. }, [element], _) => {
                Pattern::Array { element: Box::new(element.clone()), rank: rank.or(given_rank), is_abstract }
            }
            (_, _, Some(_)) => return None,
            (Pattern::Union(_), ..) => Pattern::Union(types),
            _ if class == "Tuple" => Pattern::Tuple(types),
            (_, [inner], _) if class == "Type" => Pattern::TypeOf(Box::new(inner.clone())),
            _ if class.ends_with("Range") && types.iter().all(|element| element.concrete() == Some(Type::INT)) => {
                self.clone()
            }
            _ => return None,
        })
    }

    /// Reads the type of a parameter. An error is the name of what is not known.
    pub fn from_ir(ctx: &Context, ty: ir::Type) -> Result<Pattern, String> {
        let TypeKind::Dialect { name, params } = ctx.kind(ty) else { return Err(ir::print::type_text(ctx, ty)) };
        let name = ctx.name(*name).trim_start_matches("jl.");
        let inner = |attr: ir::Attr| Pattern::from_ir(ctx, ctx.as_type(attr).ok_or(name)?);
        let parameter = |&attr: &ir::Attr| {
            ctx.as_int(attr).map_or_else(|| inner(attr).map(Parameter::Type), |rank| Ok(Parameter::Rank(rank as usize)))
        };
        match (name, &params[..]) {
            ("any", []) => Ok(Pattern::ANY),
            ("var", &[variable, bound]) => {
                Ok(Pattern::Variable(ctx.name(ctx.as_symbol(variable).ok_or(name)?).into(), Box::new(inner(bound)?)))
            }
            ("Vararg", &[each]) => Ok(Pattern::Vararg(Box::new(inner(each)?))),
            _ => {
                let parameters = params.iter().map(parameter).collect::<Result<_, _>>()?;
                Pattern::named(name).ok_or(name)?.applied(parameters).ok_or_else(|| format!("{name}{{...}}"))
            }
        }
    }

    /// The one type that it stands for, if there is only one.
    pub fn concrete(&self) -> Option<Type> {
        match self {
            Pattern::Exactly(ty) => Some(ty.clone()),
            Pattern::Array { element, rank, is_abstract: false } => {
                Some(Type::Array(element.concrete()?.number()?, (*rank)?))
            }
            Pattern::Tuple(members) => members.iter().map(Pattern::concrete).collect::<Option<_>>().map(Type::Tuple),
            _ => None,
        }
    }

    pub fn matches(&self, ty: &Type, bindings: &mut Bindings) -> bool {
        match self {
            Pattern::Exactly(wanted) => wanted == ty,
            &Pattern::Class(class) => CLASSES[class].2(ty),
            Pattern::Array { element, rank, is_abstract } => match *ty {
                Type::Array(number, has) => {
                    rank.is_none_or(|rank| rank == has) && element.equals(&Type::Number(number), bindings)
                }
                Type::Range { .. } => {
                    *is_abstract && rank.is_none_or(|rank| rank == 1) && element.equals(&Type::INT, bindings)
                }
                _ => false,
            },
            Pattern::Tuple(members) => {
                matches!(ty, Type::Tuple(has) if has.len() == members.len() && members.iter().zip(has.iter()).all(|(member, ty)| member.matches(ty, bindings)))
            }
            Pattern::Union(members) => members.iter().any(|member| member.matches(ty, bindings)),
            Pattern::TypeOf(inner) => ty.instance().is_some_and(|ty| inner.equals(&ty, bindings)),
            Pattern::Variable(name, bound) => {
                match bindings.iter().find(|known| known.0 == *name && !name.is_empty()) {
                    Some((_, value)) => value == ty,
                    None => {
                        bindings.push((name.clone(), ty.clone()));
                        bound.matches(ty, bindings)
                    }
                }
            }
            Pattern::Vararg(each) => each.matches(ty, bindings),
        }
    }

    /// The parameter of a type must match exactly: a `Vector{Real}` is not a vector of any one kind of real.
    fn equals(&self, ty: &Type, bindings: &mut Bindings) -> bool {
        !matches!(self, Pattern::Class(_) | Pattern::Union(_)) && self.matches(ty, bindings)
    }

    /// Of two patterns that match one type, the narrower has the higher score.
    pub fn score(&self) -> u32 {
        match self {
            Pattern::Exactly(_) => 1000,
            &Pattern::Class(class) => 10 * CLASSES[class].1,
            Pattern::Array { element, rank, is_abstract } => {
                10 + 40 * u32::from(rank.is_some()) + 40 * u32::from(!is_abstract) + element.score().min(60)
            }
            Pattern::Tuple(members) => 20 + members.iter().map(Pattern::score).sum::<u32>(),
            Pattern::Union(members) => members.iter().map(Pattern::score).min().unwrap_or(0).clamp(2, 46) - 1,
            Pattern::TypeOf(inner) => 20 + inner.score(),
            Pattern::Variable(name, bound) => bound.score() + u32::from(!name.is_empty()),
            Pattern::Vararg(each) => each.score(),
        }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            _ if let Some(ty) = self.concrete() => ty.fmt(out),
            &Pattern::Class(class) => out.write_str(CLASSES[class].0),
            Pattern::Union(members) => write!(out, "Union{{{}}}", listed(members)),
            Pattern::Tuple(members) => write!(out, "Tuple{{{}}}", listed(members)),
            Pattern::Array { element, rank, is_abstract } => {
                let name = ["Array", "Vector", "Matrix"].get(rank.unwrap_or(0)).unwrap_or(&"Array");
                write!(out, "{}{name}{{{element}}}", if *is_abstract { "Abstract" } else { "" })
            }
            Pattern::TypeOf(inner) => write!(out, "Type{{{inner}}}"),
            Pattern::Variable(_, bound) | Pattern::Vararg(bound) => write!(out, "<:{bound}"),
            Pattern::Exactly(ty) => ty.fmt(out),
        }
    }
}
