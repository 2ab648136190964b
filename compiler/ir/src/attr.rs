//! Attributes: constant values on ops, interned in the [`Context`].

use crate::{AffineMap, Context, Symbol, Type};

/// An interned compile-time value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Attr(u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AttrKind {
    Unit,
    /// Sign-extended from the type's width, so `true` is -1. Make one with [`Context::int_attr`].
    Int(i128, Type),
    /// The bits, in the type's own format.
    Float(u128, Type),
    Str(Symbol),
    /// A string that is not UTF-8. Make one with [`Context::bytes_attr`].
    Bytes(Box<[u8]>),
    /// `@name`
    SymbolRef(Symbol),
    Type(Type),
    Array(Box<[Attr]>),
    Dict(Box<[(Symbol, Attr)]>),
    /// `dense<[1, 2]> : tensor<2xi32>`, as little-endian elements. A single element stands for all.
    Dense {
        ty: Type,
        data: Box<[u8]>,
    },
    /// `array<i32: 1, 2>`
    IntArray {
        element: Type,
        values: Box<[i64]>,
    },
    AffineMap(AffineMap),
    /// `affine_set<...>`: each result of the map is `>= 0`, or `== 0` where flagged.
    AffineSet {
        map: AffineMap,
        equalities: Box<[bool]>,
    },
    /// `strided<[?, 1], offset: 3>`
    Strided {
        strides: Box<[i64]>,
        offset: i64,
    },
    /// `#asr.intent<inout>`
    Dialect {
        name: Symbol,
        params: Box<[Attr]>,
    },
    /// Text that prints as it is: a bare word among the parameters of a dialect's type or attribute, or anything
    /// whose structure nothing here needs.
    Keyword(Symbol),
    /// `name = value` among such parameters.
    Named(Symbol, Attr),
}

impl Attr {
    pub(crate) const SMALL_COUNT: u32 = 128;
    pub const UNIT: Attr = Attr(Attr::SMALL_COUNT);

    /// The `i64` attribute of a number below 128, with no look-up: predicates, flags and other enums.
    pub const fn small(value: u8) -> Attr {
        assert!((value as u32) < Attr::SMALL_COUNT);
        Attr(value as u32)
    }

    pub fn as_small(self) -> Option<u8> {
        (self.0 < Attr::SMALL_COUNT).then_some(self.0 as u8)
    }
}

impl Context {
    pub fn attr(&self, kind: AttrKind) -> Attr {
        Attr(self.attrs.intern::<AttrKind, _>(kind, |kind| kind))
    }

    #[inline]
    pub fn attr_kind(&self, attr: Attr) -> &AttrKind {
        self.attrs.get(attr.0)
    }

    /// `value`, wrapped to the width of `ty`.
    pub fn int_attr(&self, ty: Type, value: impl Into<i128>) -> Attr {
        let unused = 128 - self.int_bits(ty).unwrap_or(128).clamp(1, 128);
        self.attr(AttrKind::Int(value.into() << unused >> unused, ty))
    }

    /// `value`, rounded to `ty`.
    pub fn float_attr(&self, ty: Type, value: f64) -> Attr {
        let bits = match ty {
            Type::F32 => (value as f32).to_bits().into(),
            Type::F64 => value.to_bits().into(),
            _ => self.float_format(ty).expect("the type is an IEEE float").encode(value),
        };
        self.attr(AttrKind::Float(bits, ty))
    }

    pub fn keyword_attr(&self, text: &str) -> Attr {
        self.attr(AttrKind::Keyword(self.symbol(text)))
    }

    pub fn map_attr(&self, map: AffineMap) -> Attr {
        self.attr(AttrKind::AffineMap(map))
    }

    pub fn str_attr(&self, text: &str) -> Attr {
        self.attr(AttrKind::Str(self.symbol(text)))
    }

    pub fn bytes_attr(&self, bytes: &[u8]) -> Attr {
        str::from_utf8(bytes).map_or_else(|_| self.attr(AttrKind::Bytes(bytes.into())), |text| self.str_attr(text))
    }

    /// The value of a `sym_name`.
    pub fn name_attr(&self, name: Symbol) -> Attr {
        self.attr(AttrKind::Str(name))
    }

    pub fn symbol_attr(&self, name: Symbol) -> Attr {
        self.attr(AttrKind::SymbolRef(name))
    }

    pub fn type_attr(&self, ty: Type) -> Attr {
        self.attr(AttrKind::Type(ty))
    }

    pub fn array_attr(&self, items: &[Attr]) -> Attr {
        self.attr(AttrKind::Array(items.into()))
    }

    pub fn dict_attr(&self, entries: &[(Symbol, Attr)]) -> Attr {
        self.attr(AttrKind::Dict(entries.into()))
    }

    pub fn ints_attr(&self, element: Type, values: &[i64]) -> Attr {
        self.attr(AttrKind::IntArray { element, values: values.into() })
    }

    /// The elements of a vector or tensor; if all are equal, one is kept.
    pub fn dense_attr(&self, ty: Type, data: &[u8]) -> Attr {
        let size = (self.size_of(self.element(ty)) as usize).clamp(1, data.len().max(1));
        let is_splat = !data.is_empty() && data.chunks(size).all(|element| element == &data[..size]);
        self.attr(AttrKind::Dense { ty, data: if is_splat { &data[..size] } else { data }.into() })
    }

    /// The elements of a dense attribute as numbers: just one if they are all equal. A complex one is two.
    pub fn dense_elements(&self, attr: Attr) -> impl Iterator<Item = AttrKind> {
        let (element, data) = match self.attr_kind(attr) {
            AttrKind::Dense { ty, data } => (self.part(self.element(*ty)), &data[..]),
            _ => (Type::I8, &[][..]),
        };
        data.chunks(self.size_of(element).clamp(1, 16) as usize).map(move |bytes| {
            let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
            match self.int_bits(element) {
                Some(width) => AttrKind::Int((bits << (128 - width)) as i128 >> (128 - width), element),
                None => AttrKind::Float(bits, element),
            }
        })
    }

    /// Appends a number as it lies in memory; does nothing for other attributes.
    pub fn write_number(&self, number: &AttrKind, bytes: &mut Vec<u8>) {
        let (bits, ty) = match *number {
            AttrKind::Int(value, Type::I1) => (value as u128 & 1, Type::I1),
            AttrKind::Int(value, ty) => (value as u128, ty),
            AttrKind::Float(bits, ty) => (bits, ty),
            _ => return,
        };
        bytes.extend_from_slice(&bits.to_le_bytes()[..self.size_of(ty) as usize]);
    }

    #[inline]
    pub fn as_int(&self, attr: Attr) -> Option<i128> {
        if let AttrKind::Int(value, _) = *self.attr_kind(attr) { Some(value) } else { None }
    }

    /// The value of an `f32` or `f64` attribute.
    pub fn as_float(&self, attr: Attr) -> Option<f64> {
        match *self.attr_kind(attr) {
            AttrKind::Float(bits, Type::F32) => Some(f32::from_bits(bits as u32).into()),
            AttrKind::Float(bits, Type::F64) => Some(f64::from_bits(bits as u64)),
            _ => None,
        }
    }

    /// The name in a string, a symbol reference or a keyword.
    pub fn as_symbol(&self, attr: Attr) -> Option<Symbol> {
        match *self.attr_kind(attr) {
            AttrKind::Str(name) | AttrKind::SymbolRef(name) | AttrKind::Keyword(name) => Some(name),
            _ => None,
        }
    }

    pub fn as_bytes(&self, attr: Attr) -> Option<&[u8]> {
        match self.attr_kind(attr) {
            AttrKind::Str(text) => Some(self.name(*text).as_bytes()),
            AttrKind::Bytes(bytes) => Some(bytes),
            _ => None,
        }
    }

    pub fn as_type(&self, attr: Attr) -> Option<Type> {
        if let AttrKind::Type(ty) = *self.attr_kind(attr) { Some(ty) } else { None }
    }

    pub fn as_array(&self, attr: Attr) -> Option<&[Attr]> {
        if let AttrKind::Array(items) = self.attr_kind(attr) { Some(items) } else { None }
    }

    pub fn as_dict(&self, attr: Attr) -> Option<&[(Symbol, Attr)]> {
        if let AttrKind::Dict(entries) = self.attr_kind(attr) { Some(entries) } else { None }
    }

    pub fn as_ints(&self, attr: Attr) -> Option<&[i64]> {
        if let AttrKind::IntArray { values, .. } = self.attr_kind(attr) { Some(values) } else { None }
    }

    /// The map of an affine map or set.
    pub fn as_map(&self, attr: Attr) -> Option<&AffineMap> {
        match self.attr_kind(attr) {
            AttrKind::AffineMap(map) | AttrKind::AffineSet { map, .. } => Some(map),
            _ => None,
        }
    }

    /// The type of a number or of dense elements.
    pub fn attr_type(&self, attr: Attr) -> Option<Type> {
        match *self.attr_kind(attr) {
            AttrKind::Int(_, ty) | AttrKind::Float(_, ty) | AttrKind::Dense { ty, .. } => Some(ty),
            _ => None,
        }
    }
}
