//! `sin` and `cos` where `libm` is slow: of large angles, such as a loop's counter, and in single precision. Nothing relies
//! on fused multiply-add.

use crate::exponential::{ROUNDER, rarely};
use core::f64::consts::{FRAC_1_PI, FRAC_2_PI};

const LARGE: core::ops::Range<f64> = 1.6e6..1.6e9;
/// The parts of pi / 2. All but the last have 23 bits, so their products with a count of quarter turns are exact.
const QUARTER_TURN: [f64; 5] =
    [1.570796251296997, 7.549789415861596e-8, 5.39030083589187e-15, 2.0222659584103533e-21, 2.9038559739793605e-28];
const INVERSE_FACTORIALS: [f64; 19] = {
    let (mut table, mut factorial, mut n) = ([1.0; 19], 1.0, 1);
    while n < table.len() {
        factorial *= n as f64;
        table[n] = 1.0 / factorial;
        n += 1;
    }
    table
};

pub fn sin(x: f64) -> f64 {
    if LARGE.contains(&x.abs()) { large_sine(x, 0) } else { libm::sin(x) }
}

pub fn cos(x: f64) -> f64 {
    if LARGE.contains(&x.abs()) { large_sine(x, 1) } else { libm::cos(x) }
}

pub fn sincos(x: f64) -> (f64, f64) {
    if LARGE.contains(&x.abs()) { (large_sine(x, 0), large_sine(x, 1)) } else { libm::sincos(x) }
}

pub fn sinf(x: f32) -> f32 {
    rough_sine(x, 0.0).unwrap_or_else(|| rarely(|| libm::sinf(x)))
}

pub fn cosf(x: f32) -> f32 {
    rough_sine(x, 0.5).unwrap_or_else(|| rarely(|| libm::cosf(x)))
}

/// The sine of `x` and `halves` more half turns, with no branch on the quadrant.
#[inline(always)]
fn rough_sine(x: f32, halves: f64) -> Option<f32> {
    (x.abs() < LARGE.start as f32).then(|| {
        let x = f64::from(x);
        let rounded = x * FRAC_1_PI + halves + ROUNDER;
        let quarters = 2.0 * (rounded - ROUNDER - halves);
        let r = x
            - quarters * QUARTER_TURN[0]
            - quarters * QUARTER_TURN[1]
            - quarters * (QUARTER_TURN[2] + QUARTER_TURN[3]);
        // Terms in pairs make a shorter chain of dependent steps than `series` does.
        let (r2, r4) = (r * r, r * r * (r * r));
        let pair = |power: usize| INVERSE_FACTORIALS[power] - r2 * INVERSE_FACTORIALS[power + 2];
        let magnitude = r * ((pair(1) + r4 * pair(5)) + r4 * r4 * (pair(9) + r4 * pair(13)));
        f64::from_bits(magnitude.to_bits() ^ rounded.to_bits() << 63) as f32
    })
}

/// The sine of `x` and `quarters` more quarter turns.
#[inline(never)]
fn large_sine(x: f64, quarters: i32) -> f64 {
    let turns = (x * FRAC_2_PI + 0.5f64.copysign(x)) as i32;
    let [first, second, rest @ ..] = QUARTER_TURN.map(|part| part * f64::from(-turns));
    let (high, low) = rest.into_iter().fold((x + first + second, 0.0), |(high, low), part| {
        let sum = high + part;
        let taken = sum - high;
        (sum, low + ((high - (sum - taken)) + (part - taken)))
    });
    let (quadrant, square) = (turns + quarters, high * high);
    let magnitude = if quadrant & 1 == 0 {
        high + (low * (1.0 - 0.5 * square) - high * square * series::<3>(square))
    } else {
        let rough = 1.0 - 0.5 * square;
        rough + ((1.0 - rough - 0.5 * square) + (square * square * series::<4>(square) - high * low))
    };
    if quadrant & 2 == 0 { magnitude } else { -magnitude }
}

/// Eight terms of `1/FIRST! - square/(FIRST + 2)! + ...`.
#[inline(always)]
fn series<const FIRST: usize>(square: f64) -> f64 {
    (0..8).rev().fold(0.0, |sum, term| INVERSE_FACTORIALS[FIRST + 2 * term] - square * sum)
}
