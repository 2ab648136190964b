//! Linux's pool of threads for kernels. It starts at the first kernel, with a thread for each CPU that the process may
//! use, or as many as `TERRACE_THREADS` says.
//!
//! Each thread has a run of the chunks, the same from one kernel to the next, so that its data stays in its cache.
//! When it has done those, it helps the others. Nobody waits for a thread that has taken no chunk.

use super::linux::{sleep_while, spawn, usable_cpus, wake_all};
use crate::global::Global;
use crate::kernels::Task;
use core::hint::spin_loop;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicU32, AtomicU64};

const MAX_THREADS: usize = 32;
/// How often a thread looks for work before it sleeps: some hundreds of microseconds.
const SPINS: u32 = 10_000;

/// On a cache line of its own.
#[repr(align(128))]
struct Lone<T>(T);

/// The next chunk of each thread's run in the low half, and the run's end in the high half. To take a chunk from one is
/// also to see [`JOB`], which cannot change until that chunk is done.
static RUNS: [Lone<AtomicU64>; MAX_THREADS] = [const { Lone(AtomicU64::new(0)) }; MAX_THREADS];
static JOB: Global<Option<(Task, *mut u8)>> = Global::new(None);
static THREADS: AtomicU32 = AtomicU32::new(0);

/// Counts kernels, and the chunks of the latest that are not done.
static STARTED: Lone<Signal> = Lone(Signal::new());
static UNFINISHED: Lone<Signal> = Lone(Signal::new());

/// A number that threads can wait on.
struct Signal {
    value: AtomicU32,
    sleepers: AtomicU32,
}

impl Signal {
    const fn new() -> Signal {
        Signal { value: AtomicU32::new(0), sleepers: AtomicU32::new(0) }
    }

    unsafe fn wait_until(&self, is_ready: impl Fn(u32) -> bool) -> u32 {
        let mut spins = 0;
        loop {
            let value = self.value.load(SeqCst);
            if is_ready(value) {
                return value;
            }
            if spins < SPINS {
                spins += 1;
                spin_loop();
                continue;
            }
            self.sleepers.fetch_add(1, SeqCst);
            sleep_while(&self.value, value);
            self.sleepers.fetch_sub(1, SeqCst);
        }
    }

    unsafe fn wake(&self) {
        if self.sleepers.load(SeqCst) > 0 {
            wake_all(&self.value);
        }
    }
}

#[unsafe(export_name = "_terrace_linux_run_chunks")]
unsafe extern "C" fn run_chunks(task: Task, context: *mut u8, chunks: usize) {
    if THREADS.load(Relaxed) == 0 {
        let given = crate::environment::getenv(c"TERRACE_THREADS".as_ptr());
        let wanted = if given.is_null() { usable_cpus() } else { crate::number::atoi(given.cast()).max(1) as usize };
        // If a thread cannot be started, the others take its chunks.
        THREADS.store(wanted.min(MAX_THREADS) as u32, Relaxed);
        (1..wanted.min(MAX_THREADS)).for_each(|thread| spawn(serve, thread));
    }
    let threads = u64::from(THREADS.load(Relaxed));
    *JOB.get() = Some((task, context));
    UNFINISHED.0.value.store(chunks as u32, Relaxed);
    for (thread, run) in (0..threads).zip(&RUNS) {
        let [start, end] = [thread, thread + 1].map(|place| place * chunks as u64 / threads);
        run.0.store(end << 32 | start, Release);
    }
    STARTED.0.value.fetch_add(1, SeqCst);
    STARTED.0.wake();
    work(0);
    UNFINISHED.0.wait_until(|unfinished| unfinished == 0);
}

unsafe extern "C" fn serve(thread: usize) -> ! {
    let mut seen = 0;
    loop {
        seen = STARTED.0.wait_until(|started| started != seen);
        work(thread);
    }
}

unsafe fn work(thread: usize) {
    let (threads, mut done) = (THREADS.load(Relaxed) as usize, 0);
    for run in (0..threads).map(|step| &RUNS[(thread + step) % threads].0) {
        while let Ok(taken) =
            run.try_update(Acquire, Relaxed, |run| ((run as u32) < (run >> 32) as u32).then_some(run + 1))
        {
            let Some((task, context)) = *JOB.pointer() else { continue };
            task(context, taken as u32 as usize);
            done += 1;
        }
    }
    if done > 0 && UNFINISHED.0.value.fetch_sub(done, SeqCst) == done {
        UNFINISHED.0.wake();
    }
}
