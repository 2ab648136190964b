//! The integer arithmetic and the random numbers of `<stdlib.h>`.

use crate::global::Global;
use crate::{os, process};
use core::ffi::{c_int, c_long, c_uint};

#[unsafe(no_mangle)]
extern "C" fn abs(value: c_int) -> c_int {
    value.wrapping_abs()
}

#[unsafe(no_mangle)]
extern "C" fn labs(value: c_long) -> c_long {
    value.wrapping_abs()
}

#[unsafe(no_mangle)]
extern "C" fn llabs(value: i64) -> i64 {
    value.wrapping_abs()
}

/// An additive generator, `x[n] = x[n - 3] + x[n - 31]`, seeded so that programs print what they print with glibc.
struct Generator {
    history: [u32; 32],
    /// The index of the next term; zero until seeded.
    position: u64,
}

static GENERATOR: Global<Generator> = Global::new(Generator { history: [0; 32], position: 0 });

impl Generator {
    fn back(&self, distance: u64) -> u32 {
        self.history[((self.position - distance) % 32) as usize]
    }

    fn push(&mut self, term: u32) -> u32 {
        self.history[(self.position % 32) as usize] = term;
        self.position += 1;
        term
    }

    fn next(&mut self) -> u32 {
        self.push(self.back(3).wrapping_add(self.back(31)))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn srand(seed: c_uint) {
    let generator = GENERATOR.get();
    generator.position = 0;
    generator.push(seed.max(1));
    while generator.position < 344 {
        match generator.position {
            ..31 => generator.push((16807 * i64::from(generator.back(1) as i32)).rem_euclid(i32::MAX.into()) as u32),
            31..34 => generator.push(generator.back(31)),
            _ => generator.next(),
        };
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rand() -> c_int {
    if GENERATOR.get().position == 0 {
        srand(1);
    }
    (GENERATOR.get().next() >> 1) as c_int
}

#[unsafe(no_mangle)]
unsafe extern "C" fn srandom(seed: c_uint) {
    srand(seed);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn random() -> isize {
    rand() as isize
}

/// The state of POSIX's 48-bit linear congruential generator, with its low bits first.
type State = [u16; 3];

static CONGRUENTIAL: Global<State> = Global::new([0; 3]);

unsafe fn next_48_bits(state: *mut State) -> u64 {
    let old = (*state).iter().rev().fold(0, |bits, &part| bits << 16 | u64::from(part));
    let new = old.wrapping_mul(0x5_deec_e66d).wrapping_add(11) % (1 << 48);
    *state = [0, 16, 32].map(|shift| (new >> shift) as u16);
    new
}

#[unsafe(no_mangle)]
unsafe extern "C" fn srand48(seed: c_long) {
    *CONGRUENTIAL.get() = [0x330e, seed as u16, (seed >> 16) as u16];
}

#[unsafe(no_mangle)]
unsafe extern "C" fn seed48(seed: *const State) -> *mut State {
    static PREVIOUS: Global<State> = Global::new([0; 3]);
    *PREVIOUS.get() = core::mem::replace(CONGRUENTIAL.get(), *seed);
    PREVIOUS.pointer()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn erand48(state: *mut State) -> f64 {
    next_48_bits(state) as f64 / (1u64 << 48) as f64
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nrand48(state: *mut State) -> isize {
    (next_48_bits(state) >> 17) as isize
}

#[unsafe(no_mangle)]
unsafe extern "C" fn jrand48(state: *mut State) -> isize {
    (next_48_bits(state) >> 16) as i32 as isize
}

#[unsafe(no_mangle)]
unsafe extern "C" fn drand48() -> f64 {
    erand48(CONGRUENTIAL.pointer())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lrand48() -> isize {
    nrand48(CONGRUENTIAL.pointer())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mrand48() -> isize {
    jrand48(CONGRUENTIAL.pointer())
}

/// Three steps of the generator that the C standard gives as an example, as in glibc.
#[unsafe(no_mangle)]
unsafe extern "C" fn rand_r(state: *mut c_uint) -> c_int {
    [11, 10, 10].into_iter().fold(0, |result, bits| {
        *state = (*state).wrapping_mul(1_103_515_245).wrapping_add(12345);
        result << bits | (*state >> 16) as c_int & ((1 << bits) - 1)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn arc4random() -> u32 {
    let mut bytes = [0; 4];
    if os::random(bytes.as_mut_ptr(), bytes.len()) < 0 {
        process::die(b"error: the system gives no random numbers\n", process::FAILURE_STATUS);
    }
    u32::from_le_bytes(bytes)
}

/// Draws again on the few numbers that would favour small results.
#[unsafe(no_mangle)]
unsafe extern "C" fn arc4random_uniform(bound: u32) -> u32 {
    let Some(surplus) = bound.wrapping_neg().checked_rem(bound) else { return 0 };
    loop {
        if let Some(number) = arc4random().checked_sub(surplus) {
            return number % bound;
        }
    }
}
