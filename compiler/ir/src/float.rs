//! The bits of IEEE binary formats, to and from `f64`. The runtime includes this file too, for 16-bit floats.

const DOUBLE: FloatFormat = FloatFormat { exponent: 11, fraction: 52 };

/// The widths of a format's fields.
#[derive(Clone, Copy)]
pub struct FloatFormat {
    pub exponent: u32,
    pub fraction: u32,
}

impl FloatFormat {
    /// The nearest number, ties to even.
    pub fn encode(self, value: f64) -> u128 {
        DOUBLE.convert(value.to_bits().into(), self)
    }

    pub fn decode(self, bits: u128) -> f64 {
        f64::from_bits(self.convert(bits, DOUBLE) as u64)
    }

    /// The exponent field of infinities and NaNs.
    fn top(self) -> i32 {
        (1 << self.exponent) - 1
    }

    fn convert(self, bits: u128, to: FloatFormat) -> u128 {
        let sign = (bits >> (self.exponent + self.fraction) & 1) << (to.exponent + to.fraction);
        let (field, fraction) = ((bits >> self.fraction) as i32 & self.top(), bits & ((1 << self.fraction) - 1));
        let infinity = (to.top() as u128) << to.fraction;
        if field == self.top() {
            return sign | infinity | u128::from(fraction != 0) << (to.fraction - 1);
        }
        let digits = fraction | u128::from(field > 0) << self.fraction;
        let Some(leading) = digits.checked_ilog2() else { return sign };
        // The value is `digits` times two to the power `scale`.
        let scale = field.max(1) - self.top() / 2 - self.fraction as i32;
        let new_field = (scale + leading as i32 + to.top() / 2).clamp(1, to.top());
        let dropped = new_field - to.top() / 2 - to.fraction as i32 - scale;
        let rounded = match dropped {
            _ if new_field == to.top() => return sign | infinity,
            ..=0 => digits << -dropped,
            120.. => 0,
            _ => (digits + (1 << (dropped - 1)) - 1 + (digits >> dropped & 1)) >> dropped,
        };
        sign | (((new_field as u128 - 1) << to.fraction) + rounded)
    }
}
