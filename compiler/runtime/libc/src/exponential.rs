//! `exp`, logarithms and `pow` by table look-up and a short polynomial: faster than `libm`'s, and nearly always correctly
//! rounded. Arguments near the ends of the range, and special ones, go to `libm`. Nothing relies on fused
//! multiply-add, so every target gives the same bits.

use core::f64::consts;

const TABLE_BITS: u32 = 7;
const TABLE_SIZE: usize = 1 << TABLE_BITS;
const FRACTION_BITS: u32 = 52;
/// Below this in magnitude, the exponential is a normal number.
const SAFE_EXPONENT: f64 = 700.0;
/// Below this, it rounds to zero.
const VANISHING_EXPONENT: f64 = -746.0;

/// The tables are computed while compiling, in fixed point with this unit.
const ONE: i128 = 1 << 100;

const fn multiply(a: i128, b: i128) -> i128 {
    const LOW: i128 = (1 << 50) - 1;
    (a >> 50) * (b >> 50) + (((a >> 50) * (b & LOW) + (a & LOW) * (b >> 50)) >> 50)
}

/// `ln(a / b)`, as twice the inverse hyperbolic tangent of `(a - b) / (a + b)`.
const fn fixed_log(a: i128, b: i128) -> i128 {
    let (mut term, mut sum, mut divisor) = (2 * ONE * (a - b) / (a + b), 0, 1);
    while term != 0 {
        sum += term / divisor;
        term = term * (a - b) * (a - b) / ((a + b) * (a + b));
        divisor += 2;
    }
    sum
}

const fn fixed_exp(x: i128) -> i128 {
    let (mut term, mut sum, mut count) = (ONE, 0, 0);
    while term != 0 {
        sum += term;
        count += 1;
        term = multiply(term, x) / count;
    }
    sum
}

/// A multiple of `2^-bits`, and the rest.
const fn split(fixed: i128, bits: u32) -> [f64; 2] {
    let high = fixed & -(ONE >> bits);
    [high as f64 / ONE as f64, (fixed - high) as f64 / ONE as f64]
}

/// The high parts are short enough for their products with an exponent to be exact.
const LN_2: [f64; 2] = split(fixed_log(2, 1), 42);
const LN_2_STEP: [f64; 2] = split(fixed_log(2, 1) >> TABLE_BITS, 42);

/// `2^(index / TABLE_SIZE)` as `high * (1 + tail)`.
static POWERS: [[f64; 2]; TABLE_SIZE] = {
    let (mut table, mut index) = ([[0.0; 2]; TABLE_SIZE], 0);
    while index < TABLE_SIZE {
        let [high, low] = split(fixed_exp((fixed_log(2, 1) * index as i128) >> TABLE_BITS), FRACTION_BITS);
        table[index] = [high, low / high];
        index += 1;
    }
    table
};

/// An argument of `log` is scaled into the octave that starts here, which has 1 near its middle.
const OCTAVE_START: u64 = 0.6875f64.to_bits();

/// For each slice of that octave: roughly the inverse of its centre, and the logarithm of the inverse of that, in two
/// parts. The inverse has 8 bits, so that `z * inverse - 1` is exact, and is 1 on both sides of 1.
static LOGARITHMS: [[f64; 3]; TABLE_SIZE] = {
    let (mut table, mut index) = ([[0.0; 3]; TABLE_SIZE], 0);
    while index < TABLE_SIZE {
        let centre = f64::from_bits(OCTAVE_START + ((2 * index as u64 + 1) << (FRACTION_BITS - TABLE_BITS - 1)));
        let unit = if centre < 1.0 { 128 } else { 256 };
        let inverse = if (centre - 1.0).abs() < 0.004 { unit } else { (unit as f64 / centre + 0.5) as i128 };
        let [high, low] = split(fixed_log(unit, inverse), 42);
        table[index] = [inverse as f64 / unit as f64, high, low];
        index += 1;
    }
    table
};

/// `x` with only its 26 leading bits, and the rest. The product of two such first parts is exact.
#[inline(always)]
fn halves(x: f64) -> (f64, f64) {
    let high = f64::from_bits(x.to_bits() & u64::MAX << 27);
    (high, x - high)
}

/// Adding this to a number rounds it to an integer, and leaves that in the low bits.
pub const ROUNDER: f64 = (3u64 << 51) as f64;

/// For a safe `x`, gives `[steps, scale, correction]` with `x` near `steps * LN_2_STEP`, whose exponential is
/// `scale * (1 + correction)`.
#[inline(always)]
fn nearest_power(x: f64) -> [f64; 3] {
    let rounded = x * (TABLE_SIZE as f64 * consts::LOG2_E) + ROUNDER;
    let steps = rounded.to_bits();
    let [power, correction] = POWERS[steps as usize % TABLE_SIZE];
    [rounded - ROUNDER, f64::from_bits(power.to_bits().wrapping_add(steps >> TABLE_BITS << FRACTION_BITS)), correction]
}

/// `exp(x)` to 38 bits, for a safe `x`.
#[inline(always)]
fn rough_exp(x: f64) -> f64 {
    let [steps, scale, _] = nearest_power(x);
    let r = x - steps * (consts::LN_2 / TABLE_SIZE as f64);
    scale * ((1.0 + r) + r * r * (0.5 + r * (1.0 / 6.0)))
}

/// `exp(x + tail)`, for a safe `x` and a small `tail`.
#[inline(always)]
fn safe_exp(x: f64, tail: f64) -> f64 {
    let [steps, scale, correction] = nearest_power(x);
    let r = x - steps * LN_2_STEP[0] - steps * LN_2_STEP[1] + tail;
    let r2 = r * r;
    scale + scale * (correction + r + r2 * (0.5 + r * (1.0 / 6.0)) + r2 * r2 * (1.0 / 24.0 + r * (1.0 / 120.0)))
}

fn is_positive_normal(x: f64) -> bool {
    (f64::MIN_POSITIVE.to_bits()..f64::INFINITY.to_bits()).contains(&x.to_bits())
}

/// For the bits of a positive, normal number, gives `[octaves, z]`, of which it is `2^octaves * z`, and the entry for `z`.
#[inline(always)]
fn nearest_logarithm(bits: u64) -> ([f64; 2], [f64; 3]) {
    let distance = bits.wrapping_sub(OCTAVE_START);
    let octaves = (distance as i64 >> FRACTION_BITS) as u64;
    // x86-64's conversions wait for the last value in their register, which would chain one call to the next.
    let converted = f64::from_bits(ROUNDER.to_bits().wrapping_add(octaves)) - ROUNDER;
    let entry = LOGARITHMS[(distance >> (FRACTION_BITS - TABLE_BITS)) as usize % TABLE_SIZE];
    ([converted, f64::from_bits(bits.wrapping_sub(octaves << FRACTION_BITS))], entry)
}

/// For a positive, normal `x`, gives `[high, low, r]` with `ln(x) = high + low + ln(1 + r) - r` and `|r| < 1/128`.
#[inline(always)]
fn reduce(x: f64) -> [f64; 3] {
    let ([octaves, z], [inverse, high, low]) = nearest_logarithm(x.to_bits());
    let (z_high, z_low) = halves(z);
    let r = (z_high * inverse - 1.0) + z_low * inverse;
    let base = octaves * LN_2[0] + high;
    let sum = base + r;
    [sum, (base - sum + r) + (octaves * LN_2[1] + low), r]
}

/// `ln(x)` to 37 bits, if `x` is positive and normal.
#[inline(always)]
fn rough_log(x: f32) -> Option<f64> {
    (f32::MIN_POSITIVE.to_bits()..f32::INFINITY.to_bits()).contains(&x.to_bits()).then(|| {
        let widened = (u64::from(x.to_bits()) << 29) + ((1023 - 127) << FRACTION_BITS);
        let ([octaves, z], [inverse, high, low]) = nearest_logarithm(widened);
        let r = z * inverse - 1.0;
        let r2 = r * r;
        (octaves * consts::LN_2 + (high + low) + r) + r2 * ((r * (1.0 / 3.0) - 0.5) + r2 * (r * 0.2 - 0.25))
    })
}

/// `ln(1 + r) - r + r^2 / 2`, up to the eighth power.
#[inline(always)]
fn log_series(r: f64) -> f64 {
    let r2 = r * r;
    r2 * r * ((1.0 / 3.0 - r * 0.25) + r2 * ((0.2 - r * (1.0 / 6.0)) + r2 * (1.0 / 7.0 - r * 0.125)))
}

/// `ln(x)` in two parts, if `x` is positive and normal.
#[inline(always)]
fn normal_log(x: f64) -> Option<(f64, f64)> {
    is_positive_normal(x).then(|| {
        let [high, low, r] = reduce(x);
        (high, low - 0.5 * r * r + log_series(r))
    })
}

/// The product of two numbers that are each a sum of two.
#[inline(always)]
fn product((first, first_tail): (f64, f64), (second, second_tail): (f64, f64)) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (halves(first), halves(second));
    a * b + (a * (b_rest + second_tail) + (a_rest + first_tail) * second)
}

pub fn exp(x: f64) -> f64 {
    if x.abs() < SAFE_EXPONENT { safe_exp(x, -0.0) } else { rarely(|| libm::exp(x)) }
}

pub fn log(x: f64) -> f64 {
    normal_log(x).map_or_else(|| rarely(|| libm::log(x)), |(high, low)| high + low)
}

pub fn log2(x: f64) -> f64 {
    normal_log(x).map_or_else(|| rarely(|| libm::log2(x)), |log| product(log, (consts::LOG2_E, 2.0355273740931033e-17)))
}

pub fn log10(x: f64) -> f64 {
    normal_log(x)
        .map_or_else(|| rarely(|| libm::log10(x)), |log| product(log, (consts::LOG10_E, 1.098319650216765e-17)))
}

pub fn pow(x: f64, y: f64) -> f64 {
    // The optimiser writes a square as a product, and every level must give the same bits.
    if y == 2.0 {
        return x * x;
    }
    let sign = if x > 0.0 { 1.0 } else { sign_of_power(y) };
    if is_positive_normal(x.abs()) && sign != 0.0 {
        // The logarithm needs about 68 bits, because its error is multiplied by up to 700.
        let [high, low, r] = reduce(x.abs());
        let ((r_high, r_low), r4) = (halves(r), r * r * (r * r));
        let square = -0.5 * r_high * r_high;
        let sum = high + square;
        let rest =
            low + (high - sum + square) - 0.5 * r_low * (r + r_high) + (log_series(r) + r4 * r4 * r * (1.0 / 9.0));
        let ((log_high, _), (y_high, y_low)) = (halves(sum + rest), halves(y));
        let exponent = y_high * log_high;
        if exponent.abs() < SAFE_EXPONENT {
            return sign * safe_exp(exponent, y_low * log_high + y * (sum - log_high + rest));
        }
        if exponent < VANISHING_EXPONENT && exponent.is_finite() {
            return sign * 0.0;
        }
    }
    rarely(|| libm::pow(x, y))
}

/// -1 to the power `y`, if that is a small integer; else 0.
fn sign_of_power(y: f64) -> f64 {
    let whole = y.clamp(-1e9, 1e9) as i32;
    if f64::from(whole) == y { f64::from(1 - 2 * (whole & 1)) } else { 0.0 }
}

pub fn expf(x: f32) -> f32 {
    if x.abs() < SAFE_EXPONENT as f32 { rough_exp(x.into()) as f32 } else { rarely(|| libm::expf(x)) }
}

pub fn logf(x: f32) -> f32 {
    rough_log(x).map_or_else(|| rarely(|| libm::logf(x)), |log| log as f32)
}

pub fn log2f(x: f32) -> f32 {
    rough_log(x).map_or_else(|| rarely(|| libm::log2f(x)), |log| (log * consts::LOG2_E) as f32)
}

pub fn log10f(x: f32) -> f32 {
    rough_log(x).map_or_else(|| rarely(|| libm::log10f(x)), |log| (log * consts::LOG10_E) as f32)
}

pub fn powf(x: f32, y: f32) -> f32 {
    match rough_log(x).map(|log| log * f64::from(y)) {
        Some(exponent) if exponent.abs() < SAFE_EXPONENT && y != 2.0 => rough_exp(exponent) as f32,
        _ => rarely(|| pow(x.into(), y.into()) as f32),
    }
}

#[cold]
#[inline(never)]
pub fn rarely<T>(compute: impl FnOnce() -> T) -> T {
    compute()
}
