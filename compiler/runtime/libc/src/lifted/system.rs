//! WASI's arguments, clocks and the rest. A module gets no environment variables and no sockets.

use super::memory::{bytes, list, put};
use super::{Errno, Outcome, checked, descriptors, wasi};
use crate::global::Global;
use crate::process::{FAILURE_STATUS, die};
use crate::{os, string};
use core::ffi::{c_char, c_int};

/// A `subscription`: the caller's word, the kind, and for a clock its number, a time, a precision and flags.
type Subscription = [u64; 6];
const CLOCK_EVENT: u8 = 0;
const IS_ABSOLUTE: u64 = 1;

static ARGUMENTS: Global<&[*const c_char]> = Global::new(&[]);

/// `folders` has two strings for each: its name on the host, and for the module.
#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_wasi_start(
    count: c_int,
    words: *const *const c_char,
    mut folders: *const c_char,
    folder_count: u32,
) {
    *ARGUMENTS.get() = core::slice::from_raw_parts(words, count as usize);
    for stream in 0..3 {
        _ = descriptors::add(stream, None, None);
    }
    let after = |text: *const c_char| text.add(string::strlen(text) + 1);
    for _ in 0..folder_count {
        if descriptors::grant(folders, after(folders)).is_err() {
            for piece in [b"error: cannot open the granted folder ", string::bytes(folders)] {
                os::write(2, piece.as_ptr(), piece.len());
            }
            die(b"\n", FAILURE_STATUS);
        }
        folders = after(after(folders));
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _terrace_wasi_proc_exit(status: c_int) -> ! {
    os::exit(status)
}

/// WASI numbers its four clocks as we do.
unsafe fn now(clock: u32) -> Outcome<u64> {
    if clock < 4 { checked(os::now(clock as c_int)) } else { Err(Errno::INVALID) }
}

/// Nanoseconds until the event. A file counts as always ready.
unsafe fn wait_for([_, kind, subject, time, _, flags]: Subscription) -> Outcome<u64> {
    if kind as u8 != CLOCK_EVENT {
        return descriptors::host(subject as u32).map(|_| 0);
    }
    let present = now(subject as u32)?;
    Ok(if flags & IS_ABSOLUTE == 0 { time } else { time.saturating_sub(present) })
}

wasi! {
    fn args_sizes_get(count: u32, size: u32) {
        put(count, ARGUMENTS.get().len() as u32)?;
        put(size, ARGUMENTS.get().iter().map(|&word| string::strlen(word) as u32 + 1).sum::<u32>())
    }

    fn args_get(pointers: u32, text: u32) {
        let (mut pointer, mut text) = (pointers, text);
        for &word in *ARGUMENTS.get() {
            let size = string::strlen(word) as u32 + 1;
            put(pointer, text)?;
            bytes(text, size)?.as_mut_ptr().copy_from(word.cast(), size as usize);
            (pointer, text) = (pointer.wrapping_add(4), text.wrapping_add(size));
        }
        Ok(())
    }

    fn environ_sizes_get(count: u32, size: u32) {
        put(count, 0u32).and(put(size, 0u32))
    }

    fn environ_get(_pointers: u32, _text: u32) {
        Ok(())
    }

    fn clock_time_get(clock: u32, _precision: u64, result: u32) {
        put(result, now(clock)?)
    }

    /// A microsecond, which every supported system's clocks reach.
    fn clock_res_get(clock: u32, result: u32) {
        now(clock).and(put(result, 1000u64))
    }

    fn random_get(result: u32, size: u32) {
        bytes(result, size)?.chunks_mut(256).try_for_each(|part| checked(os::random(part.as_mut_ptr(), part.len())).map(drop))
    }

    fn poll_oneoff(subscriptions: u32, events: u32, count: u32, done: u32) {
        let subscriptions = list::<Subscription>(subscriptions, count)?;
        let shortest = subscriptions.clone().map(|each| wait_for(each).unwrap_or(0)).min().ok_or(Errno::INVALID)?;
        if shortest > 0 {
            os::sleep(shortest.min(i64::MAX as u64) as i64);
        }
        let mut happened = 0u32;
        for (subscription, wait) in subscriptions.map(|each| (each, wait_for(each))) {
            let slept = if subscription[5] & IS_ABSOLUTE == 0 { shortest } else { 0 };
            if wait.unwrap_or(0) <= slept {
                let status = u64::from(wait.err().map_or(0, |error| error.0)) | u64::from(subscription[1] as u8) << 16;
                put(events.wrapping_add(happened.wrapping_mul(32)), [subscription[0], status, 0, 0])?;
                happened += 1;
            }
        }
        put(done, happened)
    }

    fn sched_yield() {
        Ok(())
    }

    fn proc_raise(_signal: u32) {
        Err(Errno::NOT_SUPPORTED)
    }

    fn sock_accept(number: u32, _flags: u32, _result: u32) {
        descriptors::host(number).and(Err(Errno::NOT_A_SOCKET))
    }

    fn sock_recv(number: u32, _pieces: u32, _count: u32, _flags: u32, _done: u32, _result: u32) {
        descriptors::host(number).and(Err(Errno::NOT_A_SOCKET))
    }

    fn sock_send(number: u32, _pieces: u32, _count: u32, _flags: u32, _done: u32) {
        descriptors::host(number).and(Err(Errno::NOT_A_SOCKET))
    }

    fn sock_shutdown(number: u32, _how: u32) {
        descriptors::host(number).and(Err(Errno::NOT_A_SOCKET))
    }
}
