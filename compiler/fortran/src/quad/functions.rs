//! Elementary functions, by argument reduction and series. Most are good to a few units in the last place; `gamma`
//! and `erfc` lose up to three digits.

use super::Quad;

const ONE: Quad = Quad::ONE;
const LN_2: Quad = Quad(0x3ffe_62e4_2fef_a39e_f357_93c7_6730_07e6);
const PI: Quad = Quad(0x4000_921f_b544_42d1_8469_898c_c517_01b8);
/// What rounding took from each.
const LN_2_REST: f64 = -7.008139474549585e-36;
const PI_REST: f64 = 8.671810130123781e-35;

fn whole(number: i32) -> Quad {
    Quad::from_integer(number.into())
}

/// The sum of terms numbered from 1, up to the first that no longer counts, added from the smallest.
fn series(first: Quad, mut term: impl FnMut(i32) -> Quad) -> Quad {
    let negligible = first.abs().scale(-118);
    let terms: alloc::vec::Vec<Quad> = (1..2000).map(&mut term).take_while(|term| term.abs() > negligible).collect();
    terms.into_iter().rfold(Quad::ZERO, |sum, term| sum + term) + first
}

/// A series in which each term is the one before times `ratio(number)`.
fn product_series(first: Quad, ratio: impl Fn(i32) -> Quad) -> Quad {
    let mut term = first;
    series(first, |number| {
        term = term * ratio(number);
        term
    })
}

/// x + x·s/3 + x·s²/5 + ..., which is `atanh` for s = x² and `atan` for s = -x².
fn odd_series(x: Quad, square: Quad) -> Quad {
    let mut power = x;
    series(x, |number| {
        power = power * square;
        power / whole(2 * number + 1)
    })
}

impl Quad {
    /// The nearest whole number of `unit`s, and what is left. `rest` is what rounding took from `unit`.
    fn reduce(self, unit: Quad, rest: f64) -> (i128, Quad) {
        let count = (self / unit).round(true);
        let (product, error) = count.exact_product(unit);
        (count.to_integer(), self - product - error - count * Quad::from_f64(rest))
    }

    pub fn powi(self, exponent: i128) -> Quad {
        let (mut result, mut square, mut bits) = (ONE, self, exponent.unsigned_abs());
        while bits != 0 {
            result = if bits & 1 == 1 { result * square } else { result };
            (square, bits) = (square * square, bits >> 1);
        }
        if exponent < 0 { ONE / result } else { result }
    }

    pub fn pow(self, exponent: Quad) -> Quad {
        let count = exponent.trunc();
        if count == exponent && count.abs() < whole(1 << 10) {
            return self.powi(count.to_integer());
        }
        if self.is_negative() && count == exponent {
            return self.abs().pow(exponent).with_sign(count.to_integer() & 1 == 1);
        }
        if self <= Quad::ZERO || !self.is_finite() || exponent.abs() > whole(1 << 14) {
            return if self == ONE { ONE } else { (exponent * self.log()).exp() };
        }
        // The power of two is taken apart, so that the logarithm's rounding is not magnified.
        let twos = (self * Quad::from_f64(core::f64::consts::SQRT_2)).exponent() - 1;
        let (product, error) = exponent.exact_product(whole(twos));
        let shift = product.round(true);
        (exponent * self.scale(-twos).log() + (product - shift + error) * LN_2).exp().scale(shift.to_integer() as i32)
    }

    pub fn hypot(self, other: Quad) -> Quad {
        let twos = self.exponent().max(other.exponent());
        let (x, y) = (self.scale(-twos), other.scale(-twos));
        (x * x + y * y).sqrt().scale(twos)
    }

    /// sqrt(1 - x²)
    pub fn cathetus(self) -> Quad {
        ((ONE - self) * (ONE + self)).sqrt()
    }

    fn exp_minus_one(self) -> Quad {
        if self.abs() < ONE { product_series(self, |number| self / whole(number + 1)) } else { self.exp() - ONE }
    }

    pub fn exp(self) -> Quad {
        if self.is_nan() || self.abs() > whole(12_000) {
            return if self < Quad::ZERO { Quad::ZERO } else { self * Quad::INFINITY };
        }
        let (twos, rest) = self.reduce(LN_2, LN_2_REST);
        (rest.exp_minus_one() + ONE).scale(twos as i32)
    }

    fn log_one_plus(self) -> Quad {
        let ratio = self / (self + whole(2));
        if ratio.abs().scale(2) < ONE { odd_series(ratio, ratio * ratio).scale(1) } else { (self + ONE).log() }
    }

    pub fn log(self) -> Quad {
        if self <= Quad::ZERO || !self.is_finite() {
            return if self == Quad::ZERO { -Quad::INFINITY } else { self.sqrt() };
        }
        let twos = (self.scale(-1) * Quad::from_f64(core::f64::consts::SQRT_2)).exponent();
        let (product, error) = whole(twos).exact_product(LN_2);
        (self.scale(-twos) - ONE).log_one_plus() + (error + whole(twos) * Quad::from_f64(LN_2_REST)) + product
    }

    pub fn log10(self) -> Quad {
        let result = self.log() / whole(10).log();
        let nearest = result.round(true);
        if nearest.is_finite() && whole(10).powi(nearest.to_integer()) == self { nearest } else { result }
    }

    pub fn sin_cos(self) -> (Quad, Quad) {
        // Beyond this size, one unit in the last place is a sizeable angle.
        let angle = if self.exponent() > 100 { self.fmod(PI.scale(1)) } else { self };
        let (quarters, x) = angle.reduce(PI.scale(-1), PI_REST / 2.0);
        let sin = product_series(x, |number| -x * x / whole(2 * number * (2 * number + 1)));
        let cos = product_series(ONE, |number| -x * x / whole(2 * number * (2 * number - 1)));
        [(sin, cos), (cos, -sin), (-sin, -cos), (-cos, sin)][(quarters & 3) as usize]
    }

    pub fn tan(self) -> Quad {
        let (sin, cos) = self.sin_cos();
        sin / cos
    }

    pub fn atan2(self, x: Quad) -> Quad {
        let (rise, run) = (self.abs(), x.abs());
        let slope = if rise == Quad::ZERO && !run.is_nan() {
            rise
        } else if rise == run {
            ONE
        } else if rise < run {
            rise / run
        } else {
            run / rise
        };
        // Above one half, the angle is measured from 45 degrees.
        let (start, slope) =
            if slope.scale(1) > ONE { (PI.scale(-2), (slope - ONE) / (slope + ONE)) } else { (Quad::ZERO, slope) };
        let angle = start + odd_series(slope, -slope * slope);
        let angle = if rise > run { PI.scale(-1) - angle } else { angle };
        if x.is_negative() { PI - angle } else { angle }.with_sign(self.is_negative())
    }

    pub fn sinh(self) -> Quad {
        let grown = self.abs().exp_minus_one();
        (grown + if grown.is_finite() { grown / (grown + ONE) } else { ONE }).scale(-1).with_sign(self.is_negative())
    }

    pub fn cosh(self) -> Quad {
        (self.exp() + (-self).exp()).scale(-1)
    }

    pub fn tanh(self) -> Quad {
        let shrunk = (-self.abs().scale(1)).exp_minus_one();
        (shrunk / (shrunk + whole(2))).with_sign(self.is_negative())
    }

    pub fn asinh(self) -> Quad {
        let x = self.abs();
        (x + x * (x / (ONE + x.hypot(ONE)))).log_one_plus().with_sign(self.is_negative())
    }

    pub fn acosh(self) -> Quad {
        (self - ONE + (self - ONE).sqrt() * (self + ONE).sqrt()).log_one_plus()
    }

    pub fn atanh(self) -> Quad {
        (self.abs().scale(1) / (ONE - self.abs())).log_one_plus().scale(-1).with_sign(self.is_negative())
    }

    pub fn erf(self) -> Quad {
        if self.abs() >= whole(2) {
            return (ONE - self.abs().erfc()).with_sign(self.is_negative());
        }
        let sum = product_series(self, |number| (self * self).scale(1) / whole(2 * number + 1));
        sum.scale(1) * (-self * self).exp() / PI.sqrt()
    }

    pub fn erfc(self) -> Quad {
        if self < whole(2) {
            return ONE - self.erf();
        }
        // Laplace's continued fraction.
        let fraction = (1..400).rfold(self, |tail, number| self + whole(number).scale(-1) / tail);
        let (square, error) = self.exact_product(self);
        (-square).exp() * (ONE - error) / (fraction * PI.sqrt())
    }

    /// For x ≥ 1/2: a logarithm and a product such that gamma(x) = exp(logarithm) / product, by Stirling's series.
    fn stirling(self) -> (Quad, Quad) {
        const BERNOULLI: [(i64, i64); 15] = [
            (1, 6),
            (-1, 30),
            (1, 42),
            (-1, 30),
            (5, 66),
            (-691, 2730),
            (7, 6),
            (-3617, 510),
            (43867, 798),
            (-174_611, 330),
            (854_513, 138),
            (-236_364_091, 2730),
            (8_553_103, 6),
            (-23_749_461_029, 870),
            (8_615_841_276_005, 14322),
        ];
        let (mut x, mut product) = (self, ONE);
        while x < whole(22) {
            (product, x) = (product * x, x + ONE);
        }
        let tail = (1..16i32).zip(BERNOULLI).rfold(Quad::ZERO, |tail, (number, (above, below))| {
            tail / (x * x)
                + Quad::from_integer(above.into())
                    / Quad::from_integer((below * i64::from(2 * number * (2 * number - 1))).into())
        });
        ((x - ONE.scale(-1)) * x.log() - x + PI.scale(1).log().scale(-1) + tail / x, product)
    }

    /// π / sin(πx), which is gamma(x) gamma(1 - x).
    fn reflection(self) -> Quad {
        let nearest = self.round(true);
        let reflection = PI / (PI * (self - nearest)).sin_cos().0;
        if nearest.to_integer() & 1 == 1 { -reflection } else { reflection }
    }

    pub fn gamma(self) -> Quad {
        if self.scale(1) < ONE {
            return self.reflection() / (ONE - self).gamma();
        }
        if self == self.trunc() && self < whole(1800) {
            return (2..self.to_integer()).fold(ONE, |product, factor| product * Quad::from_integer(factor));
        }
        let (logarithm, product) = self.stirling();
        logarithm.exp() / product
    }

    pub fn log_gamma(self) -> Quad {
        if self.scale(1) < ONE {
            return self.reflection().abs().log() - (ONE - self).log_gamma();
        }
        if self < whole(22) { self.gamma().log() } else { self.stirling().0 }
    }
}
