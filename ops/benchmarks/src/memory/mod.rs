//! The gateway's resident memory: idle, and while control rooms report their players.

mod page;
pub mod reloads;

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread::sleep;
use std::time::{Duration, Instant};

use tagfrag_e2e::Gateway;

use self::page::{ControlRoomPage, Shared};
use crate::figure::{Figure, Target, percentile};
use crate::load::allow_open_files;
use crate::options::RunOptions;
use crate::usage;

const PAGES: usize = 500;
/// The time limit for all pages to join. They join one at a time, which nearly stops if the earlier
/// pages saturate the machine.
const JOIN_TIME: Duration = Duration::from_secs(60);
/// Memory counts as flat if the final level is at most this many times the level after the warm-up.
const FLAT: f64 = 1.05;

/// The phases of a run, in seconds. A level is the median of one reading per second over a window.
struct Schedule {
    warm_up: u64,
    window: u64,
    total: u64,
}

const QUICK: Schedule = Schedule {
    warm_up: 25,
    window: 5,
    total: 40,
};
const SHORT: Schedule = Schedule {
    warm_up: 60,
    window: 20,
    total: 120,
};
const SOAK: Schedule = Schedule {
    warm_up: 120,
    window: 60,
    total: 1200,
};

/// Measures memory when idle, and under a short load.
pub fn measure(run: RunOptions) {
    let idle = |_| {
        let gateway = Gateway::start();
        // By then each of the gateway's periodic jobs has run.
        sleep(Duration::from_secs(6));
        usage::resident_mib(gateway.pid())
    };
    let levels = (0..run.repeats()).map(idle).collect();
    Figure::new("Gateway memory, idle", "MiB", levels).print(Target::AtMost(40.0));
    load(run, SHORT);
}

/// Measures memory under the same load for 20 minutes.
pub fn soak(run: RunOptions) {
    load(run, SOAK);
}

fn load(run: RunOptions, schedule: Schedule) {
    let schedule = if run.is_quick { QUICK } else { schedule };
    let count = PAGES * run.scale;
    allow_open_files(count);
    let gateway = Gateway::extended(&format!("[players]\nmax_folders = {count}\n"), &[], &[]);
    // At ten times the pages, each reports once a second, since four times would saturate two
    // cores.
    let (shared, pid) = (
        Arc::new(Shared::new(&gateway, count, run.scale)),
        gateway.pid(),
    );
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let opening = Instant::now();
    let open = |number| {
        let is_in_time = opening.elapsed() < JOIN_TIME;
        assert!(is_in_time, "only {number} of {count} pages joined in time");
        runtime.spawn(
            runtime
                .block_on(ControlRoomPage::open(shared.clone(), number))
                .play(),
        )
    };
    let pages: Vec<_> = (0..count).map(open).collect();

    let (began, cpu) = (Instant::now(), usage::cpu_seconds(pid));
    let shown = shared.ticks_shown.load(Ordering::Relaxed);
    let read = |second| {
        sleep(Duration::from_secs(second).saturating_sub(began.elapsed()));
        let has_ended = pages.iter().any(|page| page.is_finished());
        assert!(!has_ended, "a page was disconnected\n{}", gateway.log());
        usage::resident_mib(pid)
    };
    let readings: Vec<_> = (1..=schedule.total).map(read).collect();
    let seconds = began.elapsed().as_secs_f64();
    let share = 100.0 * (usage::cpu_seconds(pid) - cpu) / seconds;
    let shown = (shared.ticks_shown.load(Ordering::Relaxed) - shown) as f64;
    // The run is invalid if the gateway fell behind or dropped history.
    let due = count as f64 * seconds;
    assert!(shown > 0.9 * due, "{shown} of {due} level times came back");
    assert!(shared.acknowledged.load(Ordering::Relaxed) > 0);
    assert_eq!(gateway.read("[System]Players"), count);
    assert_eq!(gateway.read("[System]Historian/Dropped"), 0);
    runtime.shutdown_background();

    let level = |start: u64| {
        let window = &readings[start as usize..][..schedule.window as usize];
        vec![percentile(window, 0.5)]
    };
    let measure = format!("Gateway memory after {} s of {count} pages", schedule.total);
    let figure = Figure::new(measure, "MiB", level(schedule.total - schedule.window));
    let baseline = format!("After {} s", schedule.warm_up);
    let figure = figure.against(baseline, level(schedule.warm_up));
    figure.print(Target::AtMost(FLAT));
    Figure::new(
        "Gateway processor time under that load",
        "% of a core",
        vec![share],
    )
    .print(Target::None);
}
