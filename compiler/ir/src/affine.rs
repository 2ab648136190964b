//! Affine expressions and maps.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AffineOp {
    Add,
    Mul,
    Mod,
    FloorDiv,
    CeilDiv,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AffineExpr {
    Dim(u32),
    Symbol(u32),
    Constant(i64),
    Binary(AffineOp, Box<[AffineExpr; 2]>),
}

impl AffineExpr {
    pub fn binary(op: AffineOp, left: AffineExpr, right: AffineExpr) -> AffineExpr {
        AffineExpr::Binary(op, Box::new([left, right]))
    }

    pub fn plus(self, other: AffineExpr) -> AffineExpr {
        match (self, other) {
            (AffineExpr::Constant(0), only) | (only, AffineExpr::Constant(0)) => only,
            (left, right) => AffineExpr::binary(AffineOp::Add, left, right),
        }
    }

    pub fn times(self, factor: i64) -> AffineExpr {
        if factor == 1 { self } else { AffineExpr::binary(AffineOp::Mul, self, AffineExpr::Constant(factor)) }
    }

    pub fn as_dim(&self) -> Option<usize> {
        if let AffineExpr::Dim(index) = *self { Some(index as usize) } else { None }
    }

    pub fn negated(self) -> AffineExpr {
        match self {
            AffineExpr::Constant(value) => AffineExpr::Constant(value.wrapping_neg()),
            other => AffineExpr::binary(AffineOp::Mul, other, AffineExpr::Constant(-1)),
        }
    }
}

/// `(d0, d1)[s0] -> (d0 + s0, d1)`. Its inputs are the dimensions, then the symbols.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AffineMap {
    pub dims: u32,
    pub symbols: u32,
    pub results: Vec<AffineExpr>,
}

/// A constant plus a multiple of each input of a map.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Linear {
    pub factors: Vec<i64>,
    pub constant: i64,
}

impl AffineMap {
    /// `(d0, ...) -> (the chosen ones)`
    pub fn choosing(dims: usize, chosen: impl IntoIterator<Item = usize>) -> AffineMap {
        let results = chosen.into_iter().map(|dim| AffineExpr::Dim(dim as u32)).collect();
        AffineMap { dims: dims as u32, symbols: 0, results }
    }

    pub fn identity(dims: usize) -> AffineMap {
        AffineMap::choosing(dims, 0..dims)
    }

    /// None if `expr` divides, or multiplies two inputs.
    pub fn linear(&self, expr: &AffineExpr) -> Option<Linear> {
        let mut sum = Linear { factors: vec![0; self.inputs()], constant: 0 };
        match expr {
            AffineExpr::Dim(index) => sum.factors[*index as usize] = 1,
            AffineExpr::Symbol(index) => sum.factors[(self.dims + index) as usize] = 1,
            AffineExpr::Constant(value) => sum.constant = *value,
            AffineExpr::Binary(op, operands) => {
                let (left, right) = (self.linear(&operands[0])?, self.linear(&operands[1])?);
                let terms = match op {
                    AffineOp::Add => vec![(left, 1), (right, 1)],
                    AffineOp::Mul if right.factors == sum.factors => vec![(left, right.constant)],
                    AffineOp::Mul if left.factors == sum.factors => vec![(right, left.constant)],
                    _ => return None,
                };
                for (term, scale) in terms {
                    let parts = term.factors.iter().chain([&term.constant]);
                    for (total, part) in sum.factors.iter_mut().chain([&mut sum.constant]).zip(parts) {
                        *total = total.checked_add(part.checked_mul(scale)?)?;
                    }
                }
            }
        }
        Some(sum)
    }

    pub fn inputs(&self) -> usize {
        (self.dims + self.symbols) as usize
    }
}
