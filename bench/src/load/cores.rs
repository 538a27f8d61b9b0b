//! One core for the server and another for its load, and how busy each was.

use std::fs;
use std::time::Instant;

use rustix::param::clock_ticks_per_second;
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

/// Keeps this thread, and those that it starts, on one core until it is dropped.
pub struct Cores {
    all: CpuSet,
    server: usize,
    load: usize,
}

fn move_to(core: usize) {
    let mut one = CpuSet::new();
    one.set(core);
    sched_setaffinity(None, &one).unwrap();
}

impl Cores {
    pub fn divide() -> Self {
        let all = sched_getaffinity(None).unwrap();
        let mut cores = (0..CpuSet::MAX_CPU).filter(|&core| all.is_set(core));
        let (load, server) = cores.next().zip(cores.next_back()).expect("two cores");
        move_to(load);
        Self { all, server, load }
    }

    /// A process that `start` starts has the server's core, and takes that for the whole machine.
    pub fn serve<T>(&self, start: impl FnOnce() -> T) -> T {
        move_to(self.server);
        let server = start();
        move_to(self.load);
        server
    }
}

impl Drop for Cores {
    fn drop(&mut self) {
        let _ = sched_setaffinity(None, &self.all);
    }
}

/// In seconds.
#[derive(Clone, Copy)]
pub struct Use {
    pub wall: f64,
    pub server: f64,
    pub load: f64,
}

impl Use {
    /// How busy the two cores were, which shows whose limit was met.
    pub fn report(self, name: &str) {
        let [server, load] = [self.server, self.load].map(|time| 100.0 * time / self.wall);
        eprintln!("    {name}: {server:.0}% of its core, and the load {load:.0}% of another");
    }
}

/// Coarser than a sum over its threads, but it counts those that have ended.
fn process_seconds(pid: u32) -> f64 {
    let line = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    let (_, after_name) = line.rsplit_once(") ").unwrap();
    let user_and_system = after_name.split(' ').skip(11).take(2);
    let ticks: f64 = user_and_system.map(|n| n.parse::<f64>().unwrap()).sum();
    ticks / clock_ticks_per_second() as f64
}

pub struct Stopwatch {
    pid: u32,
    started: Instant,
    server: f64,
    load: f64,
}

impl Stopwatch {
    pub fn start(pid: u32) -> Self {
        Self {
            pid,
            server: process_seconds(pid),
            load: process_seconds(std::process::id()),
            started: Instant::now(),
        }
    }

    pub fn read(&self) -> Use {
        Use {
            wall: self.started.elapsed().as_secs_f64(),
            server: process_seconds(self.pid) - self.server,
            load: process_seconds(std::process::id()) - self.load,
        }
    }
}
