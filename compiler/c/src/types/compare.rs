//! How two types relate: the usual arithmetic conversions, compatibility, and composite types.

use super::{Length, Type, TypeKind, Types};

impl Types {
    /// The usual arithmetic conversions of two promoted types.
    pub fn common(&self, left: Type, right: Type) -> Type {
        let (low, high) = (left.min(right), left.max(right));
        if high.is_signed() && !low.is_signed() && self.size(low) == self.size(high) {
            high.to_unsigned()
        } else {
            high
        }
    }

    /// Whether two declarations with these types may name the same thing.
    pub fn compatible(&self, left: Type, right: Type) -> bool {
        if (left.is(right) && left.qualifiers() == right.qualifiers()) || left.is(Type::ERROR) || right.is(Type::ERROR)
        {
            return true;
        }
        match (self.kind(left), self.kind(right)) {
            (TypeKind::Pointer(a), TypeKind::Pointer(b)) => {
                left.qualifiers() == right.qualifiers() && self.compatible(*a, *b)
            }
            (TypeKind::Array(_, Length::Fixed(a)), TypeKind::Array(_, Length::Fixed(b))) if a != b => false,
            (TypeKind::Array(a, _), TypeKind::Array(b, _)) => self.compatible(*a, *b),
            (TypeKind::Function(a), TypeKind::Function(b)) => {
                let same_parameters = || {
                    (a.variadic, a.parameters.len()) == (b.variadic, b.parameters.len())
                        && a.parameters.iter().zip(&b.parameters).all(|(&a, &b)| self.compatible(a, b))
                };
                self.compatible(a.result, b.result) && (!a.has_prototype || !b.has_prototype || same_parameters())
            }
            _ => false,
        }
    }

    /// Of two compatible types, the one that says more.
    pub fn composite(&self, old: Type, new: Type) -> Type {
        match (self.kind(old), self.kind(new)) {
            (_, TypeKind::Array(_, Length::Unknown)) => old,
            (TypeKind::Function(known), TypeKind::Function(given)) if !given.has_prototype => {
                if known.has_prototype || given.parameters.is_empty() { old } else { new }
            }
            _ => new,
        }
    }
}
