//! Sums of products of integer values. All arithmetic is as wide as a pointer; narrower values count as sign-extended.

use smallvec::SmallVec;
use terrace_dialects::{Build, arith};
use terrace_ir::*;

pub type Product = SmallVec<Value, 2>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Polynomial {
    pub constant: i64,
    /// Sorted, with no coefficient of 0.
    pub terms: Vec<(Product, i64)>,
}

impl Polynomial {
    pub fn of_constant(constant: i64) -> Polynomial {
        Polynomial { constant, terms: Vec::new() }
    }

    pub fn of_value(value: Value) -> Polynomial {
        Polynomial { constant: 0, terms: vec![(Product::from([value]), 1)] }
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn add_term(&mut self, product: Product, coefficient: i64) {
        match self.terms.binary_search_by(|term| term.0.cmp(&product)) {
            _ if product.is_empty() => self.constant = self.constant.wrapping_add(coefficient),
            Ok(index) => self.terms[index].1 = self.terms[index].1.wrapping_add(coefficient),
            Err(index) => self.terms.insert(index, (product, coefficient)),
        }
        self.terms.retain(|term| term.1 != 0);
    }

    fn all_terms(&self) -> impl Iterator<Item = (Product, i64)> {
        self.terms.iter().cloned().chain([(Product::new(), self.constant)])
    }

    /// `self + first * second`
    pub fn plus_product(mut self, first: &Polynomial, second: &Polynomial) -> Polynomial {
        for ((left, a), (right, b)) in
            first.all_terms().flat_map(|left| second.all_terms().map(move |right| (left.clone(), right)))
        {
            let mut product: Product = left.into_iter().chain(right).collect();
            product.sort_unstable();
            self.add_term(product, a.wrapping_mul(b));
        }
        self
    }

    /// `self + other * factor`
    pub fn plus(&self, other: &Polynomial, factor: i64) -> Polynomial {
        self.clone().plus_product(other, &Polynomial::of_constant(factor))
    }

    pub fn has(&self, value: Value) -> bool {
        self.terms.iter().any(|term| term.0.contains(&value))
    }

    /// Removes the terms that have `value` as a factor, and gives what it was multiplied by.
    pub fn take_multiples_of(&mut self, value: Value) -> Polynomial {
        let mut factor = Polynomial::default();
        for (mut product, coefficient) in self.terms.extract_if(.., |term| term.0.contains(&value)) {
            let position = product.iter().position(|&own| own == value).expect("the term has the value");
            product.remove(position);
            factor.add_term(product, coefficient);
        }
        factor
    }

    /// The constant that `divisor` must be multiplied by to give this.
    pub fn exact_quotient(&self, divisor: &Polynomial) -> Option<i64> {
        let leading = |polynomial: &Polynomial| polynomial.terms.first().map_or(polynomial.constant, |term| term.1);
        let quotient = leading(self).checked_div(leading(divisor))?;
        (Polynomial::default().plus(divisor, quotient) == *self).then_some(quotient)
    }

    pub fn build(&self, b: &mut Builder) -> Value {
        let (intptr, mut sum) = (b.ctx.intptr(), None);
        for (product, coefficient) in &self.terms {
            let factors: Values = product.iter().map(|&factor| b.resize(arith::EXTSI, factor, intptr)).collect();
            let term = factors
                .into_iter()
                .reduce(|product, factor| b.binary(arith::MULI, product, factor))
                .expect("a term has a factor");
            let term = b.binary_imm(arith::MULI, term, *coefficient);
            sum = Some(sum.map_or(term, |sum| b.binary(arith::ADDI, sum, term)));
        }
        match sum {
            Some(sum) => b.binary_imm(arith::ADDI, sum, self.constant),
            None => b.size(self.constant),
        }
    }
}
