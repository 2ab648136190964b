//! `exp`, `log` and `pow` by table look-up and a short polynomial: faster than `libm`'s, and nearly always correctly
//! rounded. Arguments near the ends of the range, and special ones, go to `libm`. Nothing relies on fused
//! multiply-add, so every target gives the same bits.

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

/// `exp(x + tail)`, for a safe `x` and a small `tail`.
#[inline(always)]
fn safe_exp(x: f64, tail: f64) -> f64 {
    /// Adding this rounds to an integer, and leaves that in the low bits.
    const ROUNDER: f64 = (3u64 << 51) as f64;
    let rounded = x * (TABLE_SIZE as f64 * core::f64::consts::LOG2_E) + ROUNDER;
    let (steps, whole_steps) = (rounded - ROUNDER, rounded.to_bits());
    let r = x - steps * LN_2_STEP[0] - steps * LN_2_STEP[1] + tail;
    let [power, correction] = POWERS[whole_steps as usize % TABLE_SIZE];
    let scale = f64::from_bits(power.to_bits().wrapping_add(whole_steps >> TABLE_BITS << FRACTION_BITS));
    let r2 = r * r;
    scale + scale * (correction + r + r2 * (0.5 + r * (1.0 / 6.0)) + r2 * r2 * (1.0 / 24.0 + r * (1.0 / 120.0)))
}

fn is_positive_normal(x: f64) -> bool {
    (f64::MIN_POSITIVE.to_bits()..f64::INFINITY.to_bits()).contains(&x.to_bits())
}

/// For a positive, normal `x`, gives `[high, low, r]` with `ln(x) = high + low + ln(1 + r) - r` and `|r| < 1/128`.
#[inline(always)]
fn reduce(x: f64) -> [f64; 3] {
    let distance = x.to_bits().wrapping_sub(OCTAVE_START);
    let octaves = distance as i64 >> FRACTION_BITS;
    let [inverse, high, low] = LOGARITHMS[(distance >> (FRACTION_BITS - TABLE_BITS)) as usize % TABLE_SIZE];
    let (z_high, z_low) = halves(f64::from_bits(x.to_bits().wrapping_sub((octaves << FRACTION_BITS) as u64)));
    let r = (z_high * inverse - 1.0) + z_low * inverse;
    let base = f64::from(octaves as i32) * LN_2[0] + high;
    let sum = base + r;
    [sum, (base - sum + r) + (f64::from(octaves as i32) * LN_2[1] + low), r]
}

/// `ln(1 + r) - r + r^2 / 2`, up to the eighth power.
#[inline(always)]
fn log_series(r: f64) -> f64 {
    let r2 = r * r;
    r2 * r * ((1.0 / 3.0 - r * 0.25) + r2 * ((0.2 - r * (1.0 / 6.0)) + r2 * (1.0 / 7.0 - r * 0.125)))
}

#[inline(always)]
fn normal_log(x: f64) -> f64 {
    let [high, low, r] = reduce(x);
    high + (low - 0.5 * r * r + log_series(r))
}

pub fn exp(x: f64) -> f64 {
    if x.abs() < SAFE_EXPONENT { safe_exp(x, -0.0) } else { rarely(|| libm::exp(x)) }
}

pub fn log(x: f64) -> f64 {
    if is_positive_normal(x) { normal_log(x) } else { rarely(|| libm::log(x)) }
}

pub fn pow(x: f64, y: f64) -> f64 {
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
    if x.abs() < SAFE_EXPONENT as f32 { safe_exp(x.into(), -0.0) as f32 } else { rarely(|| libm::expf(x)) }
}

pub fn logf(x: f32) -> f32 {
    if is_positive_normal(x.into()) { normal_log(x.into()) as f32 } else { rarely(|| libm::logf(x)) }
}

pub fn powf(x: f32, y: f32) -> f32 {
    let exponent = if is_positive_normal(x.into()) { f64::from(y) * normal_log(x.into()) } else { f64::NAN };
    if exponent.abs() < SAFE_EXPONENT {
        safe_exp(exponent, -0.0) as f32
    } else {
        rarely(|| pow(x.into(), y.into()) as f32)
    }
}

#[cold]
#[inline(never)]
fn rarely<T>(compute: impl FnOnce() -> T) -> T {
    compute()
}
