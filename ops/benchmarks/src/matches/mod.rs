//! What hosted matches cost the gateway, and how long a latecomer waits.

mod latecomer;
pub mod seats;

use std::time::{Duration, Instant};

use tagfrag_e2e::Gateway;

use self::seats::{SEATS_PER_MATCH, Seats};
use crate::figure::{Figure, Target, percentile};
use crate::load::pause::{STOP_TAG, time_pauses};
use crate::load::{Cores, Stopwatch, allow_open_files, each};
use crate::options::RunOptions;
use crate::usage::resident_mib;

/// The gateway's limit is 256, so `--tenfold` does not apply.
const MATCHES: usize = 200;
const WINDOW: Duration = Duration::from_secs(10);

struct Results {
    slowest_percent: f64,
    core_percent: f64,
    mib_per_match: f64,
    kb_per_second: f64,
    idle_pauses: Vec<f64>,
    pauses: Vec<f64>,
}

fn observe(cores: &Cores) -> Results {
    let project = format!(
        "[players]\nmax_folders = {}\n{STOP_TAG}",
        MATCHES * SEATS_PER_MATCH
    );
    let gateway = cores.serve(|| Gateway::extended(&project, &[], &[]));
    let idle_pauses = time_pauses(&gateway, || std::thread::sleep(WINDOW / 2)).0;
    let empty = resident_mib(gateway.pid());
    let mut seats = Seats::join(gateway.port, MATCHES);
    seats.play(WINDOW / 2);

    let (before, start, stopwatch) = (
        seats.counts(),
        Instant::now(),
        Stopwatch::start(gateway.pid()),
    );
    seats.play(WINDOW);
    let (after, seconds, usage) = (
        seats.counts(),
        start.elapsed().as_secs_f64(),
        stopwatch.read(),
    );
    usage.report("TagFrag");
    let tics = after
        .tics
        .iter()
        .zip(before.tics)
        .map(|(after, before)| after - before);
    let mib = resident_mib(gateway.pid()) - empty;
    Results {
        slowest_percent: 100.0 * f64::from(tics.min().unwrap()) / (35.0 * seconds),
        core_percent: 100.0 * usage.server / usage.wall,
        mib_per_match: mib / MATCHES as f64,
        kb_per_second: (after.bytes - before.bytes) as f64
            / 1000.0
            / seconds
            / (MATCHES * SEATS_PER_MATCH) as f64,
        idle_pauses,
        pauses: time_pauses(&gateway, || seats.play(WINDOW / 2)).0,
    }
}

fn measure_load(run: RunOptions) {
    allow_open_files(2 * MATCHES * SEATS_PER_MATCH);
    let cores = Cores::pin();
    let repeats: Vec<_> = (0..run.repeats()).map(|_| observe(&cores)).collect();
    let figure = |measure: &str, unit, value: fn(&Results) -> f64| {
        Figure::new(measure, unit, each(&repeats, value))
    };
    let measure = format!("Real time kept by the slowest seat of {MATCHES} matches");
    figure(&measure, "%", |it| it.slowest_percent).print(Target::AtLeast(99.0));
    figure("Use of the gateway's one core", "%", |it| it.core_percent).print(Target::None);
    figure("Memory for a match", "MiB", |it| it.mib_per_match).print(Target::AtMost(8.0));
    figure("A seat's traffic, both ways", "KB/s", |it| it.kb_per_second).print(Target::AtMost(4.0));
    for (name, share) in [("median", 0.5), ("99th percentile", 0.99)] {
        let pauses = each(&repeats, |it| percentile(&it.pauses, share));
        Figure::new(format!("From a write to its pause: {name}"), "ms", pauses)
            .against(
                "With no matches",
                each(&repeats, |it| percentile(&it.idle_pauses, share)),
            )
            .print(Target::AtMost(1.25));
    }
}

pub fn measure(run: RunOptions) {
    // The latecomer's level gets older meanwhile, on a gateway that needs almost no processor time.
    let level = latecomer::RunningLevel::start();
    measure_load(run);
    level.measure(run);
}
