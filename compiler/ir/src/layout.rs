//! Sizes and alignments in memory. Every scalar is aligned to its size, as on all of our targets.

use crate::{AffineExpr, AffineMap, AffineOp, AttrKind, Context, DYNAMIC, Type, TypeKind};

impl Context {
    /// The distance between two of these in an array. Absurd sizes saturate, so that limits can refuse them.
    pub fn size_of(&self, ty: Type) -> u64 {
        match self.kind(ty) {
            TypeKind::Index => 8,
            TypeKind::Int(bits) | TypeKind::SignedInt(bits) | TypeKind::UnsignedInt(bits) | TypeKind::Float(bits) => {
                u64::from(bits.div_ceil(8).next_power_of_two())
            }
            TypeKind::BFloat16 => 2,
            TypeKind::Ptr | TypeKind::Function { .. } => self.target.pointer_bytes(),
            TypeKind::Complex(part) => 2 * self.size_of(*part),
            TypeKind::Array { len, element } => len.saturating_mul(self.size_of(*element)),
            TypeKind::Vector { shape, element } | TypeKind::Tensor { shape, element } => {
                shape.iter().fold(self.size_of(*element), |size, &extent| size.saturating_mul(extent as u64))
            }
            TypeKind::Struct { fields, .. } => align_up(self.offset_of(ty, fields.len()), self.align_of(ty)),
            _ => 0,
        }
    }

    pub fn align_of(&self, ty: Type) -> u64 {
        match self.kind(ty) {
            TypeKind::Complex(element) | TypeKind::Array { element, .. } | TypeKind::Tensor { element, .. } => {
                self.align_of(*element)
            }
            TypeKind::Struct { packed: true, .. } => 1,
            TypeKind::Struct { fields, .. } => fields.iter().map(|&field| self.align_of(field)).max().unwrap_or(1),
            _ => self.size_of(ty).clamp(1, 16).next_power_of_two(),
        }
    }

    /// The strides and the offset of a memref, in elements. None if its layout is a map of another form.
    pub fn strides(&self, ty: Type) -> Option<(Vec<i64>, i64)> {
        let TypeKind::MemRef { shape, layout, .. } = self.kind(ty) else { return None };
        match layout.map(|layout| self.attr_kind(layout)) {
            Some(AttrKind::Strided { strides, offset }) => Some((strides.to_vec(), *offset)),
            Some(AttrKind::AffineMap(map)) => strides_of_map(map),
            _ => Some((row_major_strides(shape), 0)),
        }
    }

    /// Where member `index` of a struct or array starts; one past a struct's last field gives that field's end.
    pub fn offset_of(&self, ty: Type, index: usize) -> u64 {
        let TypeKind::Struct { fields, packed } = self.kind(ty) else {
            return self.size_of(self.element(ty)).saturating_mul(index as u64);
        };
        let place = |offset: u64, field: Type| if *packed { offset } else { align_up(offset, self.align_of(field)) };
        let end = fields[..index].iter().fold(0, |end, &field| place(end, field).saturating_add(self.size_of(field)));
        fields.get(index).map_or(end, |&field| place(end, field))
    }

    /// The type and offset of each member of a struct or array, in linear time.
    pub fn members(&self, ty: Type) -> impl Iterator<Item = (Type, u64)> {
        let packed = matches!(self.kind(ty), TypeKind::Struct { packed: true, .. });
        (0..).map_while(move |index| self.member(ty, index)).scan(0, move |end: &mut u64, member| {
            let offset = if packed { *end } else { align_up(*end, self.align_of(member)) };
            *end = offset.saturating_add(self.size_of(member));
            Some((member, offset))
        })
    }
}

fn align_up(offset: u64, alignment: u64) -> u64 {
    offset.checked_next_multiple_of(alignment).unwrap_or(u64::MAX)
}

/// The strides of a shape that is laid out row by row.
pub fn row_major_strides(shape: &[i64]) -> Vec<i64> {
    let mut strides = vec![1; shape.len()];
    for dimension in (1..shape.len()).rev() {
        let is_open = strides[dimension] == DYNAMIC || shape[dimension] == DYNAMIC;
        strides[dimension - 1] = if is_open { DYNAMIC } else { strides[dimension].saturating_mul(shape[dimension]) };
    }
    strides
}

/// Reads `(d0, d1)[s0, s1] -> (d0 * s0 + d1 * 2 + s1)` and its like. A symbol makes an entry dynamic.
fn strides_of_map(map: &AffineMap) -> Option<(Vec<i64>, i64)> {
    let [sum] = &map.results[..] else { return None };
    // The offset comes last.
    let (rank, mut terms) = (map.dims as usize, vec![sum]);
    let mut entries = vec![0i64; rank + 1];
    while let Some(term) = terms.pop() {
        match (map.linear(term), term) {
            (Some(linear), _) => {
                let offset =
                    if linear.factors[rank..].iter().all(|&factor| factor == 0) { linear.constant } else { DYNAMIC };
                for (entry, &part) in entries.iter_mut().zip(linear.factors[..rank].iter().chain([&offset])) {
                    *entry = if *entry == DYNAMIC || part == DYNAMIC { DYNAMIC } else { entry.checked_add(part)? };
                }
            }
            (None, AffineExpr::Binary(AffineOp::Add, operands)) => terms.extend(&**operands),
            (None, AffineExpr::Binary(AffineOp::Mul, operands)) => match **operands {
                [AffineExpr::Dim(dim), AffineExpr::Symbol(_)] | [AffineExpr::Symbol(_), AffineExpr::Dim(dim)] => {
                    entries[dim as usize] = DYNAMIC
                }
                _ => return None,
            },
            _ => return None,
        }
    }
    entries.pop().map(|offset| (entries, offset))
}
