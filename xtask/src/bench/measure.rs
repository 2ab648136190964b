//! What commands cost: CPU time, elapsed time and peak memory. A figure is the median of five runs.

use crate::tools::{Outcome, command};
use std::io::Read;
use std::process::Stdio;
use std::time::Instant;

const ROUNDS: usize = 5;

/// Commands that run one after another, and are measured as one.
pub type Steps = Vec<Vec<String>>;

pub fn words(line: &str) -> Vec<String> {
    line.split_whitespace().map(String::from).collect()
}

#[derive(Clone, Default)]
pub struct Cost {
    /// User and system CPU time.
    pub milliseconds: f64,
    pub elapsed: f64,
    pub megabytes: f64,
    pub printed: Vec<u8>,
}

/// Runs `steps` in `folder`. Upstream's `main` for MLIR leaves any exit status, so only builds have theirs checked.
pub fn measure(steps: &Steps, folder: &str) -> Outcome<Cost> {
    let (mut cost, start) = (Cost::default(), Instant::now());
    for step in steps {
        let is_build = step.iter().any(|word| word == "-o");
        let mut child = command(&step[0])?.args(&step[1..]).current_dir(folder).stdout(Stdio::piped()).spawn()?;
        child.stdout.take().expect("it is piped").read_to_end(&mut cost.printed)?;
        let (mut status, mut usage): (_, libc::rusage) = (0, unsafe { std::mem::zeroed() });
        if unsafe { libc::wait4(child.id() as i32, &mut status, 0, &mut usage) } < 0 || is_build && status != 0 {
            return Err(format!("this failed: {}", step.join(" ")).into());
        }
        let times = [usage.ru_utime, usage.ru_stime].map(|time| time.tv_sec as f64 * 1e3 + time.tv_usec as f64 * 1e-3);
        cost.milliseconds += times[0] + times[1];
        cost.megabytes = cost.megabytes.max(usage.ru_maxrss as f64 / 1024.0);
    }
    Ok(Cost { elapsed: start.elapsed().as_secs_f64() * 1e3, ..cost })
}

/// The tasks take turns.
pub fn medians<const N: usize>(tasks: [&Steps; N], folder: &str) -> Outcome<[Cost; N]> {
    let mut costs: [Vec<Cost>; N] = std::array::from_fn(|_| Vec::new());
    for _ in 0..ROUNDS {
        for (task, costs) in tasks.iter().zip(&mut costs) {
            costs.push(measure(task, folder)?);
        }
    }
    Ok(costs.map(|mut costs| {
        costs.sort_by(|first, second| first.elapsed.total_cmp(&second.elapsed));
        let elapsed = costs[ROUNDS / 2].elapsed;
        costs.sort_by(|first, second| first.milliseconds.total_cmp(&second.milliseconds));
        Cost { elapsed, ..costs.swap_remove(ROUNDS / 2) }
    }))
}
