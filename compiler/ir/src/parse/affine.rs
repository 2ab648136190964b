//! Affine expressions, maps and integer sets.

use super::{MAX_NESTING, Parsed, Parser, TokenKind, Use, error};
use crate::{AffineExpr, AffineMap, AffineOp, AttrKind};

/// Reads whatever stands for a dimension or a symbol.
type Leaf<'l, 'a> = &'l mut dyn FnMut(&mut Parser<'a>) -> Parsed<AffineExpr>;

impl<'a> Parser<'a> {
    /// `(d0)[s0] -> (d0 + s0)`
    pub fn affine_map(&mut self) -> Parsed<AffineMap> {
        self.with_affine_inputs("->", |parser, leaf| parser.affine_sum(leaf))
    }

    /// `(d0)[s0] : (d0 - s0 >= 0, d0 == 0)`
    pub(super) fn affine_set(&mut self) -> Parsed<AttrKind> {
        let mut equalities = Vec::new();
        let map = self.with_affine_inputs(":", |parser, leaf| {
            let left = parser.affine_sum(leaf)?;
            let relation =
                parser.eat_any(&["=", ">", "<"]).map_or_else(|| parser.expected("'>=', '<=' or '=='"), Ok)?;
            parser.expect("=")?;
            let right = parser.affine_sum(leaf)?;
            equalities.push(relation == 0);
            let (larger, smaller) = if relation == 2 { (right, left) } else { (left, right) };
            Ok(if smaller == AffineExpr::Constant(0) {
                larger
            } else {
                AffineExpr::binary(AffineOp::Add, larger, smaller.negated())
            })
        })?;
        Ok(AttrKind::AffineSet { map, equalities: equalities.into() })
    }

    /// `[%i + 1, symbol(%n)]`: a map, and the values that are its inputs.
    pub fn affine_subscripts(&mut self) -> Parsed<(AffineMap, Vec<Use<'a>>)> {
        self.over_values(|parser, leaf| parser.list("[]", |parser| parser.affine_sum(leaf)))
    }

    /// `(0, max(%i, 1))`: likewise, and how many of the map's results each item has.
    pub fn affine_bounds(&mut self, combiner: &str) -> Parsed<(AffineMap, Vec<Use<'a>>, Vec<i64>)> {
        let mut sizes = Vec::new();
        let (map, inputs) = self.over_values(|parser, leaf| {
            let groups = parser.list("()", |parser| match parser.eat(combiner) {
                true => parser.list("()", |parser| parser.affine_sum(leaf)),
                false => Ok(vec![parser.affine_sum(leaf)?]),
            })?;
            sizes.extend(groups.iter().map(|group| group.len() as i64));
            Ok(groups.concat())
        })?;
        Ok((map, inputs, sizes))
    }

    fn over_values(
        &mut self,
        results: impl FnOnce(&mut Self, Leaf<'_, 'a>) -> Parsed<Vec<AffineExpr>>,
    ) -> Parsed<(AffineMap, Vec<Use<'a>>)> {
        let (mut dims, mut symbols) = (Vec::new(), Vec::new());
        let number = |known: &mut Vec<Use<'a>>, value: Use<'a>| {
            known.iter().position(|other| other.name == value.name).unwrap_or_else(|| {
                known.push(value);
                known.len() - 1
            }) as u32
        };
        let mut leaf = |parser: &mut Self| {
            Ok(match parser.eat("symbol") {
                true => AffineExpr::Symbol(number(&mut symbols, parser.within("()", Self::operand)?)),
                false => AffineExpr::Dim(number(&mut dims, parser.operand()?)),
            })
        };
        let results = results(self, &mut leaf)?;
        let map = AffineMap { dims: dims.len() as u32, symbols: symbols.len() as u32, results };
        dims.append(&mut symbols);
        Ok((map, dims))
    }

    fn with_affine_inputs(
        &mut self,
        separator: &str,
        mut result: impl FnMut(&mut Self, Leaf<'_, 'a>) -> Parsed<AffineExpr>,
    ) -> Parsed<AffineMap> {
        let dims = self.list("()", Self::word)?;
        let symbols = if self.at("[") { self.list("[]", Self::word)? } else { Vec::new() };
        self.expect(separator)?;
        let mut leaf = |parser: &mut Self| match (parser.eat_any(&dims), &symbols) {
            (Some(index), _) => Ok(AffineExpr::Dim(index.into())),
            (None, symbols) => parser.eat_any(symbols).map_or_else(
                || parser.expected("a dimension, a symbol or an integer"),
                |index| Ok(AffineExpr::Symbol(index.into())),
            ),
        };
        if dims.len().max(symbols.len()) > 255 {
            return error(self.span(), "an affine map has at most 255 dimensions and 255 symbols");
        }
        let results = self.list("()", |parser| result(parser, &mut leaf))?;
        Ok(AffineMap { dims: dims.len() as u32, symbols: symbols.len() as u32, results })
    }

    fn affine_sum(&mut self, leaf: Leaf<'_, 'a>) -> Parsed<AffineExpr> {
        let mut sum = self.affine_product(leaf)?;
        for _ in self.depth..MAX_NESTING {
            let Some(sign) = self.eat_any(&["+", "-"]) else { return Ok(sum) };
            let term = self.affine_product(leaf)?;
            sum = AffineExpr::binary(AffineOp::Add, sum, if sign == 0 { term } else { term.negated() });
        }
        error(self.span(), "this affine expression is too long")
    }

    fn affine_product(&mut self, leaf: Leaf<'_, 'a>) -> Parsed<AffineExpr> {
        let mut product = self.affine_factor(leaf)?;
        for _ in self.depth..MAX_NESTING {
            let Some(index) = self.eat_any(&["*", "mod", "floordiv", "ceildiv"]) else { return Ok(product) };
            let op = [AffineOp::Mul, AffineOp::Mod, AffineOp::FloorDiv, AffineOp::CeilDiv][usize::from(index)];
            product = AffineExpr::binary(op, product, self.affine_factor(leaf)?);
        }
        error(self.span(), "this affine expression is too long")
    }

    fn affine_factor(&mut self, leaf: Leaf<'_, 'a>) -> Parsed<AffineExpr> {
        if self.at("(") {
            self.within("()", |parser| parser.affine_sum(leaf))
        } else if self.eat("-") {
            Ok(self.nested(|parser| parser.affine_factor(leaf))?.negated())
        } else if self.at_kind(TokenKind::Int) {
            Ok(AffineExpr::Constant(self.integer()?))
        } else {
            leaf(self)
        }
    }
}
