//! The compiler's view of this machine: its files, the embedded runtime, and a clock.

use crate::files::read_source;
use std::cell::{Cell, RefCell};
use std::fs::File;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};
use terrace_driver::{Cpu, Files, Host, Listing, Sight};

pub struct Machine {
    is_timing: bool,
    last_step: Cell<Instant>,
    steps: RefCell<Vec<(String, Duration)>>,
}

impl Machine {
    pub fn new(is_timing: bool) -> Machine {
        Machine { is_timing, last_step: Cell::new(Instant::now()), steps: RefCell::default() }
    }

    /// A line for each step, with the time of all its runs, and the total.
    pub fn timings(&self) -> String {
        let steps = self.steps.borrow();
        let total = ("total".to_owned(), steps.iter().map(|step| step.1).sum());
        steps
            .iter()
            .chain([&total])
            .map(|(name, time)| format!("{:9.2} ms  {name}\n", time.as_secs_f64() * 1e3))
            .collect()
    }
}

impl Files for Machine {
    fn read(&self, path: &str) -> Option<String> {
        Some(String::from_utf8_lossy(&File::open(path).and_then(read_source).ok()?).into_owned())
    }
}

impl Host for Machine {
    fn runtime(&self, cpu: Cpu) -> [&[u8]; 2] {
        terrace_runtime::objects(cpu.name())
    }

    fn times_steps(&self) -> bool {
        self.is_timing
    }

    /// Only `opt --mlir-print-ir-after-all` shows the command line anything.
    fn see(&self, sight: Sight, text: &dyn Fn() -> Option<Listing>) -> ControlFlow<()> {
        if let (Sight::Pass(Some(name)), Some(listing)) = (sight, text()) {
            eprintln!("// -----// IR Dump After {name} //----- //\n{}", listing.text);
        }
        ControlFlow::Continue(())
    }

    fn step_done(&self, name: &str) {
        let (time, mut steps) = (self.last_step.replace(Instant::now()).elapsed(), self.steps.borrow_mut());
        match steps.iter_mut().find(|step| step.0 == name) {
            Some(step) => step.1 += time,
            None => steps.push((name.to_owned(), time)),
        }
    }
}
