//! `RANDOM_NUMBER`, by Blackman and Vigna's xoshiro256** algorithm. Every run starts from the same seed.

use super::Global;

/// A seed is stored mixed with this, so that the small numbers people choose give a well-stirred state.
const MIXER: [u64; 4] = [0x243f_6a88_85a3_08d3, 0x1319_8a2e_0370_7344, 0xa409_3822_299f_31d0, 0x082e_fa98_ec4e_6c89];

static STATE: Global<[u64; 4]> = Global::new(MIXER);

unsafe fn next() -> u64 {
    let [a, b, c, d] = *STATE.get();
    *STATE.get() = [a ^ d ^ b, b ^ c ^ a, c ^ a ^ b << 17, (d ^ b).rotate_left(45)];
    // Adding in the other words lets the first number depend on all of a new seed.
    b.wrapping_mul(5).rotate_left(7).wrapping_mul(9)
        ^ a.wrapping_add(c.rotate_left(23)).wrapping_add(d.rotate_left(41)).wrapping_mul(MIXER[0])
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_random_real4() -> f32 {
    (next() >> 40) as f32 / (1u32 << 24) as f32
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_random_real8() -> f64 {
    (next() >> 11) as f64 / (1u64 << 53) as f64
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_random_seed_get(index: i32) -> i32 {
    let word = index as usize / 2 % 4;
    ((STATE.get()[word] ^ MIXER[word]) >> (index % 2 * 32)) as i32
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_random_seed_put(index: i32, value: i32) {
    let change = (_fortran_random_seed_get(index) ^ value) as u32;
    STATE.get()[index as usize / 2 % 4] ^= u64::from(change) << (index % 2 * 32);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_random_init(repeatable: i32) {
    let fresh = if repeatable != 0 { 0 } else { next() ^ super::process::_fortran_clock() as u64 };
    *STATE.get() = MIXER.map(|word| word ^ fresh.wrapping_mul(word));
}

/// The state of Park and Miller's minimal standard generator, which GNU's `RAND` is.
static MINIMAL_STANDARD: Global<u64> = Global::new(1);

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_srand(seed: i32) {
    *MINIMAL_STANDARD.get() = if seed == 0 { 123_459_876 } else { seed.unsigned_abs().into() };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_irand(flag: i32) -> i32 {
    if flag != 0 {
        _fortran_srand(if flag == 1 { 0 } else { flag });
    }
    let state = MINIMAL_STANDARD.get();
    *state = *state * 16_807 % i32::MAX as u64;
    *state as i32
}
