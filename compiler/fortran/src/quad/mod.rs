//! IEEE binary128 in software, for constant folding and for the run-time library.
//!
//! Arithmetic, square roots and conversions are correctly rounded. This folder needs only `decimal`, so that the
//! `no_std` library can include it by path.

mod arithmetic;
mod functions;

use core::cmp::Ordering;

/// The bits of a number.
#[derive(Clone, Copy, Debug)]
pub struct Quad(pub u128);

macro_rules! functions {
    (|$x:ident, $y:ident, $z:ident| $($name:ident => $value:expr,)*) => {
        /// An operation on bits. An integer is an `i128`, and a narrower real lies in the low bits.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Function { $($name),* }

        impl Function {
            /// In the order of their numbers.
            pub const ALL: &[Function] = &[$(Function::$name),*];

            pub fn apply(self, operands: [u128; 3]) -> u128 {
                let [$x, $y, $z] = operands.map(Quad);
                let result: Quad = match self { $(Function::$name => $value),* };
                result.0
            }
        }
    };
}

functions! { |x, y, z|
    Add => x + y,
    Subtract => x - y,
    Multiply => x * y,
    Divide => x / y,
    Negate => -x,
    Power => x.pow(y),
    IntegerPower => x.powi(y.0 as i128),
    Compare => Quad(match x.partial_cmp(&y) {
        Some(Ordering::Less) => LESS,
        Some(Ordering::Equal) => EQUAL,
        Some(Ordering::Greater) => GREATER,
        None => UNORDERED,
    }),
    FromInteger => Quad::from_integer(x.0 as i128),
    FromDouble => Quad::from_f64(f64::from_bits(x.0 as u64)),
    ToInteger => Quad(x.to_integer() as u128),
    ToSingle => Quad(x.narrowed(23, 8)),
    ToDouble => Quad(x.narrowed(52, 11)),
    Abs => x.abs(),
    Sign => x.with_sign(y.is_negative()),
    Truncate => x.trunc(),
    Round => x.round(false),
    RoundEven => x.round(true),
    Floor => x.floor(),
    Ceiling => -(-x).floor(),
    Mod => x.fmod(y),
    Modulo => x.modulo(y),
    Remainder => x.remainder(y),
    Exponent => Quad(i128::from(x.exponent()) as u128),
    Scale => x.scale((y.0 as i128).clamp(-100_000, 100_000) as i32),
    NextAfter => x.next_after(y),
    Fma => x.fma(y, z),
    Sqrt => x.sqrt(),
    Hypot => x.hypot(y),
    Exp => x.exp(),
    Log => x.log(),
    Log10 => x.log10(),
    Sin => x.sin_cos().0,
    Cos => x.sin_cos().1,
    Tan => x.tan(),
    Asin => x.atan2(x.cathetus()),
    Acos => x.cathetus().atan2(x),
    Atan => x.atan2(Quad::ONE),
    Atan2 => x.atan2(y),
    Sinh => x.sinh(),
    Cosh => x.cosh(),
    Tanh => x.tanh(),
    Asinh => x.asinh(),
    Acosh => x.acosh(),
    Atanh => x.atanh(),
    Erf => x.erf(),
    Erfc => x.erfc(),
    Gamma => x.gamma(),
    LogGamma => x.log_gamma(),
}

/// The results of [`Function::Compare`], one bit each.
pub const LESS: u128 = 1;
pub const EQUAL: u128 = 2;
pub const GREATER: u128 = 4;
pub const UNORDERED: u128 = 8;

#[cfg(test)]
mod tests {
    use super::*;

    fn number(text: &str) -> Quad {
        Quad::parse(text).unwrap()
    }

    #[test]
    fn arithmetic_rounds_to_the_same_doubles_as_the_machine() {
        let scattered = |index: u64| f64::from_bits(index.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let near = |index: u64| scattered(index).abs().fract() + index as f64;
        let pairs =
            (1..4000).flat_map(|index| [(scattered(index), scattered(index * 7 + 1)), (near(index), -near(index + 1))]);
        for (a, b) in pairs.filter(|(a, b)| a.is_finite() && b.is_finite()) {
            let (x, y) = (Quad::from_f64(a), Quad::from_f64(b));
            let results = [x + y, x * y, x / y, x.abs().sqrt(), x.fmod(y), x.floor()]
                .map(|result| result.narrowed(52, 11) as u64);
            assert_eq!(
                results,
                [a + b, a * b, a / b, a.abs().sqrt(), a % b, a.floor()].map(f64::to_bits),
                "{a:e} {b:e}"
            );
        }
    }

    #[test]
    fn functions_give_known_constants() {
        let cases = [
            (Function::Exp, "1", "2.718281828459045235360287471352662498"),
            (Function::Log, "10", "2.302585092994045684017991454684364208"),
            (Function::Sqrt, "2", "1.414213562373095048801688724209698079"),
            (Function::Sin, "1", "0.841470984807896506652502321630298999"),
            (Function::Atan, "1", "0.785398163397448309615660845819875721"),
            (Function::Gamma, "0.5", "1.772453850905516027298167483341145183"),
            (Function::Erf, "1", "0.842700792949714869341220635082609259"),
        ];
        for (function, argument, expected) in cases {
            let error = Quad(function.apply([number(argument).0, 0, 0])) / number(expected) - Quad::ONE;
            assert!(error.abs() < number("2e-32"), "{function:?}");
        }
    }
}
