//! Prints the syntax tree as an indented outline. Spans, and fields that are absent, empty or false, are left out.

use super::ast::{Ast, Bits, Name};
use std::fmt::Write;
use terrace_ir::print::Listing;
use terrace_source::Span;

/// A node ready for printing.
pub enum Outline {
    Omitted,
    /// A span, which is not printed, but places the node that it is a field of.
    Place(Span),
    Placed(Span, Box<Outline>),
    Leaf(String),
    List(Vec<Outline>),
    Node(&'static str, Vec<(&'static str, Outline)>),
}

pub trait Dump {
    fn outline(&self) -> Outline;
}

/// Declares syntax-tree types along with their [`Dump`].
macro_rules! syntax_tree {
    () => {};
    (
        $(#[$meta:meta])*
        pub struct $name:ident { $($(#[$doc:meta])* pub $field:ident: $type:ty),* $(,)? }
        $($rest:tt)*
    ) => {
        $(#[$meta])*
        #[derive(Debug)]
        pub struct $name { $($(#[$doc])* pub $field: $type),* }

        impl Dump for $name {
            fn outline(&self) -> Outline {
                Outline::node(stringify!($name), vec![$((stringify!($field), self.$field.outline())),*])
            }
        }
        syntax_tree! { $($rest)* }
    };
    (
        $(#[$meta:meta])*
        pub enum $name:ident { $($(#[$doc:meta])* $variant:ident $({ $($field:ident: $type:ty),* $(,)? })?),* $(,)? }
        $($rest:tt)*
    ) => {
        $(#[$meta])*
        #[derive(Debug)]
        pub enum $name { $($(#[$doc])* $variant $({ $($field: $type),* })?),* }

        impl Dump for $name {
            fn outline(&self) -> Outline {
                match self {
                    $($name::$variant $({ $($field),* })? => {
                        Outline::node(stringify!($variant), vec![$($((stringify!($field), $field.outline())),*)?])
                    })*
                }
            }
        }
        syntax_tree! { $($rest)* }
    };
}
pub(super) use syntax_tree;

const LINE_WIDTH: usize = 80;

impl Outline {
    /// A struct that only gives a place to its `kind`, `value` or `name` stands for that field.
    pub fn node(name: &'static str, mut fields: Vec<(&'static str, Outline)>) -> Outline {
        let span = fields.iter().find_map(|field| if let Outline::Place(span) = field.1 { Some(span) } else { None });
        fields.retain(|(_, value)| !matches!(value, Outline::Omitted | Outline::Place(_)));
        let is_wrapper = matches!(name, "Expr" | "Stmt" | "Decl" | "Argument" | "Ident" | "TypeSpec");
        let node = if is_wrapper && fields.len() == 1 { fields.remove(0).1 } else { Outline::Node(name, fields) };
        match span {
            Some(span) => Outline::Placed(span, Box::new(node)),
            None => node,
        }
    }

    /// Appends the one-line form, giving up once it is too long.
    fn inline(&self, line: &mut String) -> Option<()> {
        match self {
            Outline::Omitted | Outline::Place(_) => {}
            Outline::Placed(_, inner) => inner.inline(line)?,
            Outline::Leaf(text) => line.push_str(text),
            Outline::List(items) => {
                for (index, item) in items.iter().enumerate() {
                    line.push_str(if index == 0 { "[" } else { ", " });
                    item.inline(line)?;
                }
                line.push(']');
            }
            Outline::Node(name, fields) => {
                line.push_str(name);
                for (index, (field, value)) in fields.iter().enumerate() {
                    line.push_str(if index == 0 { "(" } else { ", " });
                    if fields.len() > 1 {
                        write!(line, "{field}: ").ok()?;
                    }
                    (line.len() <= LINE_WIDTH).then(|| value.inline(line))??;
                }
                line.push_str(if fields.is_empty() { "" } else { ")" });
            }
        }
        (line.len() <= LINE_WIDTH).then_some(())
    }

    /// The first place in it.
    fn span(&self) -> Option<Span> {
        match self {
            Outline::Placed(span, _) => Some(*span),
            Outline::List(items) => items.iter().find_map(Outline::span),
            Outline::Node(_, fields) => fields.iter().find_map(|field| field.1.span()),
            _ => None,
        }
    }

    fn print(&self, out: &mut Listing, label: &str, depth: usize, outer: Span) {
        let (indent, colon) = ("  ".repeat(depth), if label.is_empty() { "" } else { ": " });
        let (mut line, span) = (String::new(), self.span().unwrap_or(outer));
        let fits = self.inline(&mut line).is_some();
        match self {
            Outline::Placed(_, inner) if !fits => inner.print(out, label, depth, span),
            Outline::List(items) if !fits => {
                out.push_line(span, &format!("{indent}{label}:"));
                items.iter().for_each(|item| item.print(out, "", depth + 1, span));
            }
            Outline::Node(name, fields) if !fits => {
                out.push_line(span, &format!("{indent}{label}{colon}{name}"));
                fields.iter().for_each(|(field, value)| value.print(out, field, depth + 1, span));
            }
            _ => out.push_line(span, &format!("{indent}{label}{colon}{line}")),
        }
    }
}

impl Ast {
    /// The `ast` stage.
    pub fn listing(&self) -> Listing {
        let mut listing = Listing::default();
        self.units.iter().for_each(|unit| unit.outline().print(&mut listing, "", 0, Span::NONE));
        listing
    }
}

macro_rules! leaves {
    ($($type:ty),*) => {
        $(impl Dump for $type {
            fn outline(&self) -> Outline {
                Outline::Leaf(self.to_string())
            }
        })*
    };
}
leaves!(Name, u32, char);

impl Dump for Bits {
    fn outline(&self) -> Outline {
        Outline::Leaf({ self.0 }.to_string())
    }
}

impl Dump for Box<[u8]> {
    fn outline(&self) -> Outline {
        Outline::Leaf(format!("{:?}", String::from_utf8_lossy(self)))
    }
}

impl Dump for bool {
    fn outline(&self) -> Outline {
        if *self { Outline::Leaf("true".to_owned()) } else { Outline::Omitted }
    }
}

impl Dump for Span {
    fn outline(&self) -> Outline {
        Outline::Place(*self)
    }
}

impl<T: Dump> Dump for Option<T> {
    fn outline(&self) -> Outline {
        self.as_ref().map_or(Outline::Omitted, T::outline)
    }
}

impl<T: Dump> Dump for Box<T> {
    fn outline(&self) -> Outline {
        T::outline(self)
    }
}

impl<T: Dump> Dump for Vec<T> {
    fn outline(&self) -> Outline {
        if self.is_empty() { Outline::Omitted } else { Outline::List(self.iter().map(T::outline).collect()) }
    }
}
