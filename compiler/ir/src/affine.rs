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

impl AffineMap {
    pub fn inputs(&self) -> usize {
        (self.dims + self.symbols) as usize
    }
}
