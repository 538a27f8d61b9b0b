//! What a device's sample costs in the embedded store, below its size limit and at it.

use rusqlite::{Connection, params};
use tagfrag_historian::Retention;

use super::device::{Device, RecordedDevice};
use crate::figure::{Figure, Target, percentile};
use crate::load::each;
use crate::options::RunOptions;
use crate::usage::cpu_seconds;

const TAGS: usize = 1000;
/// Long enough for each tag to get two sealed blocks.
const POLLS: usize = 2500;

/// Samples for each second of this process's processor time, in thousands.
fn rate(samples: usize, work: impl FnOnce()) -> f64 {
    let before = cpu_seconds(std::process::id());
    work();
    samples as f64 / 1e3 / (cpu_seconds(std::process::id()) - before)
}

/// A row for each sample, with no index, and a durable commit for each poll.
fn bare_rate(tags: usize, polls: usize) -> f64 {
    let (folder, mut device) = (tempfile::tempdir().unwrap(), Device::new(tags));
    let mut file = Connection::open(folder.path().join("bare.db")).unwrap();
    let create = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE samples (tag, time, quality, value)";
    file.execute_batch(create).unwrap();
    rate(tags * polls, || {
        for _ in 0..polls {
            let ((time, values), rows) = (device.poll(), file.transaction().unwrap());
            let mut insert = rows
                .prepare_cached("INSERT INTO samples VALUES (?, ?, 192, ?)")
                .unwrap();
            for (tag, value) in (0..).zip(values) {
                insert.execute(params![tag, time, value]).unwrap();
            }
            drop(insert);
            rows.commit().unwrap();
        }
    })
}

/// The microseconds of processor time for a sample, and the median and the longest wait for a commit.
fn repeat(recorded: &mut RecordedDevice, tags: usize) -> [f64; 3] {
    let mut waits = Vec::new();
    let rate = rate(tags * POLLS, || {
        waits.extend((0..POLLS).map(|_| recorded.record(1)))
    });
    [1e3 / rate, percentile(&waits, 0.5), percentile(&waits, 1.0)]
}

pub fn measure(run: RunOptions) {
    let tags = TAGS * run.scale;
    let (mut recorded, mut bare, mut below) =
        (RecordedDevice::new(tags, None), Vec::new(), Vec::new());
    for _ in 0..run.repeats() {
        below.push(repeat(&mut recorded, tags));
        bare.push(bare_rate(tags, POLLS / 2));
    }
    let size = |recorded: &RecordedDevice| recorded.file().metadata().unwrap().len();
    let (limit, samples) = (size(&recorded), tags * POLLS * run.repeats());
    let bytes = vec![limit as f64 / samples as f64];
    Figure::new(
        format!("Disk for each sample of {tags} floats at 1 Hz"),
        "bytes",
        bytes,
    )
    .print(Target::AtMost(6.0));
    let figure = Figure::new(
        "Samples for each second of processor time",
        "k/s",
        each(&below, |it| 1e3 / it[0]),
    );
    figure
        .against("Bare SQLite inserts", bare)
        .print(Target::AtLeast(2.0));

    recorded.historian.set_retention(Retention {
        max_bytes: limit as i64,
        ..Retention::default()
    });
    repeat(&mut recorded, tags);
    let full: Vec<_> = (0..run.repeats())
        .map(|_| repeat(&mut recorded, tags))
        .collect();
    assert!(recorded.historian.status().retention_shortened && size(&recorded) < limit + limit / 4);
    let measures = [
        ("Processor time for a sample", "µs"),
        ("Median wait for a commit", "ms"),
        ("Longest wait for a commit", "ms"),
    ];
    for (index, (what, unit)) in measures.into_iter().enumerate() {
        let column = |it: &[f64; 3]| it[index];
        let figure = Figure::new(
            format!("{what}, at the size limit"),
            unit,
            each(&full, column),
        );
        figure
            .against("Below it", each(&below, column))
            .print(Target::AtMost(1.2));
    }
}
