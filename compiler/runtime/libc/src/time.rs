//! Clocks, and waiting.

use crate::errno;
use crate::os::{self, NANOSECONDS_PER_SECOND};
use core::ffi::{c_int, c_long};

/// `struct timespec` and `struct timeval`.
#[repr(C)]
pub struct Time {
    pub seconds: i64,
    pub fraction: c_long,
}

impl Time {
    pub fn of_nanoseconds(count: i64) -> Time {
        let fraction = count.rem_euclid(NANOSECONDS_PER_SECOND) as c_long;
        Time { seconds: count.div_euclid(NANOSECONDS_PER_SECOND), fraction }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clock_gettime(clock: c_int, time: *mut Time) -> c_int {
    let now = errno::check(os::now(clock));
    if now < 0 {
        return -1;
    }
    *time = Time::of_nanoseconds(now);
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gettimeofday(time: *mut Time, _zone: *mut u8) -> c_int {
    let result = clock_gettime(os::CLOCK_REALTIME, time);
    (*time).fraction /= 1000;
    result
}

#[unsafe(no_mangle)]
unsafe extern "C" fn time(result: *mut i64) -> i64 {
    let seconds = os::now(os::CLOCK_REALTIME) / NANOSECONDS_PER_SECOND;
    if !result.is_null() {
        *result = seconds;
    }
    seconds
}

/// CPU time in microseconds.
#[unsafe(no_mangle)]
unsafe extern "C" fn clock() -> c_long {
    (os::now(os::CLOCK_PROCESS_CPUTIME_ID) / 1000) as c_long
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getrusage(who: c_int, usage: *mut [Time; 2]) -> c_int {
    *usage = [0, 0].map(Time::of_nanoseconds);
    let result = clock_gettime(os::CLOCK_PROCESS_CPUTIME_ID, usage.cast());
    (*usage)[0].fraction /= 1000;
    if who == 0 { result } else { errno::check((-errno::EINVAL).into()) as c_int }
}

#[unsafe(no_mangle)]
extern "C" fn difftime(end: i64, start: i64) -> f64 {
    end as f64 - start as f64
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nanosleep(length: *const Time, _left: *mut Time) -> c_int {
    let Time { seconds, fraction } = *length;
    errno::check(match (seconds, fraction as isize as i64) {
        (0.., fraction @ 0..NANOSECONDS_PER_SECOND) => {
            os::sleep(seconds.saturating_mul(NANOSECONDS_PER_SECOND).saturating_add(fraction))
        }
        _ => (-errno::EINVAL).into(),
    }) as c_int
}

#[unsafe(no_mangle)]
unsafe extern "C" fn usleep(microseconds: u32) -> c_int {
    errno::check(os::sleep(i64::from(microseconds) * 1000)) as c_int
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sleep(seconds: u32) -> u32 {
    if os::sleep(i64::from(seconds) * NANOSECONDS_PER_SECOND) == 0 { 0 } else { seconds }
}
