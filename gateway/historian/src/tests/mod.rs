//! Tests that need control of the clock or the queue. The gateway's tests cover the rest through
//! the public API.

use std::path::Path;

use tagfrag_protocol::{Quality, Sample, Value};

use super::batch::WriteBatch;
use super::queue::{MAX_BYTES, ROW_BYTES};
use super::source::SeriesSource;

use super::*;

mod backlog;
mod blocks;

const GOOD: Quality = Quality::GOOD;
const GAP: Quality = Quality::BAD_NOT_CONNECTED;

fn path() -> TagPath {
    "[t]A".parse().unwrap()
}

fn sample(timestamp: i64) -> Sample {
    Sample {
        value: Value::Int(timestamp),
        quality: GOOD,
        timestamp,
    }
}

/// Simulates a run that records samples at `times`, is last alive at `now`, and then crashes.
fn run_and_crash(file: &Path, times: &[i64], now: i64) {
    let mut batch = WriteBatch::default();
    batch
        .samples
        .extend(times.iter().map(|&time| (path(), sample(time))));
    let mut store = EmbeddedStore::open(file, "test", false, now).unwrap();
    store.append(&batch, now).unwrap();
}

fn stored(file: &Path) -> Vec<(i64, Quality)> {
    let snapshot = StoreSnapshot::open(file).unwrap();
    let (_, series) = snapshot.find(&[path()]).unwrap().remove(0).unwrap();
    let records = series.samples(Cursor::start_of(0), 999, 99).unwrap();
    let counted: i64 = series
        .cells(4, 0, 1)
        .unwrap()
        .iter()
        .map(|cell| cell.count)
        .sum();
    assert_eq!(counted, records.len() as i64);
    records
        .iter()
        .map(|each| (each.at.time, each.quality))
        .collect()
}

#[test]
fn a_crash_leaves_one_gap_from_when_the_gateway_was_last_alive() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("history.db");
    run_and_crash(&file, &[10], 70);
    run_and_crash(&file, &[], 80);
    run_and_crash(&file, &[], 90);
    assert_eq!(stored(&file), [(10, GOOD), (70, GAP)]);
}

#[test]
fn a_crash_after_the_clock_stepped_back_ends_both_periods() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("history.db");
    run_and_crash(&file, &[500, 10], 20);
    run_and_crash(&file, &[], 30);
    assert_eq!(
        stored(&file),
        [(10, GOOD), (20, GAP), (500, GOOD), (500, GAP)]
    );
}

#[test]
fn a_file_of_the_first_schema_gets_rollups_and_becomes_backlog() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("history.db");
    let first = tagfrag_base::database::Schema {
        migrations: &super::SCHEMA.migrations[..1],
        ..super::SCHEMA
    };
    let old = tagfrag_base::database::open(&file, &first, Duration::ZERO).unwrap();
    let tag = "INSERT INTO tags VALUES (1, ?1, '[t]A')";
    old.execute(tag, [path().key()]).unwrap();
    let row = "INSERT INTO samples (tag_id, time, quality, int_value) VALUES (1, 5, 192, 5)";
    old.execute(row, []).unwrap();
    let store = EmbeddedStore::open(&file, "test", true, 9).unwrap();
    assert_eq!(store.totals().backlog, 2);
    assert_eq!(stored(&file), [(5, GOOD), (5, GAP)]);
}

#[test]
fn an_overflow_becomes_a_gap_and_the_newest_value_and_spares_retained_state() {
    let recorder = Recorder(Arc::default());
    let (path, capacity) = (path(), (MAX_BYTES / ROW_BYTES) as i64);
    for time in 0..capacity + 3 {
        recorder.sample(&path, &sample(time));
    }
    recorder.set_retained("key".into(), None);
    let batch = recorder.0.take();
    let tail = batch.samples[capacity as usize..].iter();
    let tail: Vec<_> = tail.map(|(_, s)| (s.timestamp, s.quality)).collect();
    assert_eq!(tail, [(capacity, Quality::BAD_STALE), (capacity + 2, GOOD)]);
    assert_eq!((batch.dropped, batch.retained.len()), (2, 1));
    recorder.sample(&path, &sample(0));
    assert_eq!(recorder.0.take().samples.len(), 1);
}

#[test]
fn a_transaction_is_never_split_between_batches() {
    let recorder = Recorder(Arc::default());
    std::thread::scope(|scope| {
        let recording = scope.spawn(|| {
            for time in 0..2000 {
                let _transaction = recorder.transaction();
                recorder.sample(&path(), &sample(time));
                recorder.set_retained(time.to_string(), None);
            }
        });
        while !recording.is_finished() {
            let batch = recorder.0.take();
            assert_eq!(batch.samples.len(), batch.retained.len());
        }
    });
}

#[test]
fn an_expired_tag_is_deleted_unless_it_has_a_new_sample_in_the_tail() {
    for (new_times, left) in [(&[][..], 0), (&[9000], 2)] {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("history.db");
        run_and_crash(&file, &[1000], 2000);
        let mut store = EmbeddedStore::open(&file, "test", false, 8000).unwrap();
        while store.file_tail(true).unwrap() {}
        let mut batch = WriteBatch::default();
        (batch.samples).extend(new_times.iter().map(|&time| (path(), sample(time))));
        store.append(&batch, 9000).unwrap();
        assert!(store.shrink(1, 0, 9000).unwrap());
        assert_eq!(read_all_samples(&file).unwrap().len(), left);
    }
}
