//! A Bril program as its authors write it: lists of instructions over named variables. The fields are those of its
//! JSON form.

use serde::{Deserialize, Serialize};
use std::fmt;
use terrace_dialects::bril;
use terrace_ir::Context;
use terrace_source::Span;

#[derive(Default, Serialize)]
pub struct Program {
    pub(crate) functions: Vec<Function>,
}

#[derive(Serialize)]
pub struct Function {
    pub name: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<Parameter>,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub ty: Option<Type>,
    pub instrs: Vec<Instruction>,
    #[serde(skip)]
    pub span: Span,
}

#[derive(Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: Type,
}

/// An operation or, if `label` is present, only a label.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Instruction {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub op: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dest: Option<String>,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub ty: Option<Type>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub funcs: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Literal>,
    #[serde(skip)]
    pub span: Span,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(untagged, expecting = "a value must be a number, a Boolean or one character")]
pub enum Literal {
    Bool(bool),
    Int(i64),
    Float(f64),
    Char(char),
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Type {
    Int,
    Bool,
    Float,
    Char,
    Ptr(Box<Type>),
}

impl Type {
    pub const SCALARS: [(Type, &str, terrace_ir::Type); 4] = [
        (Type::Int, "int", bril::INT),
        (Type::Bool, "bool", bril::BOOL),
        (Type::Float, "float", bril::FLOAT),
        (Type::Char, "char", bril::CHAR),
    ];

    fn scalar(&self) -> (Type, &str, terrace_ir::Type) {
        Type::SCALARS.into_iter().find(|scalar| scalar.0 == *self).expect("it is no pointer")
    }

    pub fn to_ir(&self, ctx: &Context) -> terrace_ir::Type {
        match self {
            Type::Ptr(element) => bril::pointer_to(ctx, element.to_ir(ctx)),
            _ => self.scalar().2,
        }
    }

    pub fn from_ir(ctx: &Context, ty: terrace_ir::Type) -> Type {
        match bril::pointee(ctx, ty) {
            Some(element) => Type::Ptr(Box::new(Type::from_ir(ctx, element))),
            None => Type::SCALARS.into_iter().find(|scalar| scalar.2 == ty).expect("the dialect has no other type").0,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Ptr(element) => write!(out, "ptr<{element}>"),
            _ => out.write_str(self.scalar().1),
        }
    }
}
