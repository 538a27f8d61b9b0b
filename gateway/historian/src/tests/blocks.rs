//! The embedded store against a list of samples, while they are filed, sealed, pruned and converted.

use fastrand::Rng;
use tagfrag_base::clock::Expired;
use tagfrag_base::database::{self, Schema};

use super::*;
use crate::cell::{CELL_WIDTHS, RollupCell};
use crate::embedded::Outbox;
use crate::series::{SampleRecord, columns};

/// A tag's time, value and quality.
type Point = (i64, Value, Quality);

fn paths() -> [TagPath; 3] {
    ["[t]A", "[t]B", "[t]C"].map(|it| it.parse().unwrap())
}

/// The first tag has every kind of value, and floats of any bits.
fn value(random: &mut Rng, tag: usize) -> Value {
    match (tag, random.u8(0..8)) {
        (0, 0) => Value::Null,
        (0, 1) => Value::Bool(random.bool()),
        (0, 2) => Value::Int(random.i64(..)),
        (0, 3) => Value::Text("ä\0".repeat(random.usize(0..20))),
        (0, 4) => Value::Float(-0.0),
        (0, _) => Value::Float(f64::from_bits(random.u64(..) & !(1 << 62))),
        _ => Value::Float(f64::from(random.i32(-999..999)) / 10.0),
    }
}

/// Each tag has its own rate, and some samples are late.
fn batch(random: &mut Rng, round: i64, model: &mut [Vec<Point>; 3]) -> WriteBatch {
    let mut batch = WriteBatch::default();
    for (tag, count) in [150, 400, 2].into_iter().enumerate() {
        for step in 0..random.i64(0..count) {
            let is_late = round % 7 == 3 && random.u8(..) < 8;
            let timestamp = if is_late {
                random.i64(1..round * 4000)
            } else {
                1 + round * 4000 + step * 10
            };
            let quality = if random.u8(..) < 4 {
                Quality::UNCERTAIN
            } else {
                GOOD
            };
            let sample = Sample {
                value: value(random, tag),
                quality,
                timestamp,
            };
            model[tag].push((timestamp, sample.value.clone(), quality));
            batch.samples.push((paths()[tag].clone(), sample));
        }
        model[tag].sort_by_key(|it| it.0);
    }
    batch
}

fn point(sample: &SampleRecord) -> Point {
    (sample.at.time, sample.value.clone(), sample.quality)
}

/// Leaves out the gaps that a start adds.
fn assert_matches(file: &Path, model: &[Vec<Point>; 3], random: &mut Rng) {
    let snapshot = StoreSnapshot::open(file).unwrap();
    for (found, wanted) in snapshot.find(&paths()).unwrap().into_iter().zip(model) {
        let Some((_, series)) = found else {
            assert!(wanted.is_empty());
            continue;
        };
        let all = series
            .samples(Cursor::start_of(0), 1 << 40, usize::MAX)
            .unwrap();
        let recorded: Vec<_> = all
            .iter()
            .filter(|it| it.quality != GAP)
            .map(point)
            .collect();
        // Text tells -0.0 from 0.0.
        assert!(format!("{recorded:?}") == format!("{wanted:?}"));
        let time = random.i64(0..=all[all.len() - 1].at.time);
        assert_eq!(
            series.before(time).unwrap().as_ref(),
            all.iter().rfind(|it| it.at.time < time)
        );
        for (level, width) in CELL_WIDTHS.into_iter().enumerate() {
            let spans = all.chunk_by(|a, b| a.at.time / width == b.at.time / width);
            let computed = spans.filter_map(|it| {
                it.iter()
                    .map(RollupCell::from_sample)
                    .reduce(RollupCell::append)
            });
            let exact = |mut cell: RollupCell| {
                cell.average.mean = 0.0;
                cell
            };
            assert!(
                series
                    .cells(level, 0, 1 << 40)
                    .unwrap()
                    .into_iter()
                    .map(exact)
                    .eq(computed.map(exact)),
                "{level}"
            );
        }
    }
}

/// The backlog is every sample once, in order of arrival.
fn assert_forwardable(file: &Path, store: &EmbeddedStore) {
    let (mut outbox, mut after, mut seqs) = (Outbox::open(file).unwrap(), 0, Vec::new());
    while after < store.totals().last_seq {
        let batch = outbox.read_batch(after, store.totals().last_seq).unwrap();
        seqs.extend(batch.rows.iter().map(|row| row.at().seq));
        after = batch.last_seq;
    }
    assert!(seqs.is_sorted_by(|a, b| a < b));
    assert_eq!(seqs.len() as i64, store.totals().backlog);
}

fn count(file: &Path, rows: &str) -> i64 {
    let file = rusqlite::Connection::open(file).unwrap();
    file.query_row(&format!("SELECT count(*) FROM {rows}"), [], |row| {
        row.get(0)
    })
    .unwrap()
}

#[test]
fn a_series_reads_the_same_while_it_is_filed_sealed_and_expired() {
    for seed in 0..3 {
        let (folder, mut random, mut model) = (
            tempfile::tempdir().unwrap(),
            Rng::with_seed(seed),
            Default::default(),
        );
        let file = folder.path().join("history.db");
        let mut store = EmbeddedStore::open(&file, "test", false, 0).unwrap();
        for round in 0..60 {
            store
                .append(&batch(&mut random, round, &mut model), round * 4000 + 4000)
                .unwrap();
            match random.u8(0..12) {
                0 => store = EmbeddedStore::open(&file, "test", false, 0).unwrap(),
                1..8 => _ = store.file_tail(true).unwrap() && store.seal_some(false).unwrap(),
                _ => {}
            }
            if round % 20 == 19 {
                let to = random.i64(0..round * 2000);
                store.expire_to(Expired {
                    after: i64::MIN,
                    to,
                });
                let stored = read_all_samples(&file).unwrap();
                for (path, points) in paths().iter().zip(&mut model) {
                    let expired = stored
                        .iter()
                        .filter(|it| it.path == path.as_str() && it.time <= to);
                    let (due, has_gap) = (
                        points.partition_point(|it| it.0 <= to),
                        expired.clone().any(|it| it.value == Value::Null),
                    );
                    assert!(expired.count() <= 1);
                    let keeps_one = due > 0 && (!has_gap || points[due - 1].1 == Value::Null);
                    points.drain(..due - usize::from(keeps_one));
                }
            }
            if round % 5 == 4 {
                assert_matches(&file, &model, &mut random);
            }
        }
        assert_forwardable(&file, &store);
        assert!(count(&file, "blocks WHERE open_blocks = 0") > 3 && count(&file, "rollups") > 30);
    }
}

#[test]
fn the_rows_of_the_first_release_read_the_same_at_every_step_of_their_conversion() {
    let (folder, mut random, mut model) = (
        tempfile::tempdir().unwrap(),
        Rng::with_seed(1),
        Default::default(),
    );
    let file = folder.path().join("history.db");
    let released = Schema {
        migrations: &SCHEMA.migrations[..3],
        ..SCHEMA
    };
    let mut old = database::open(&file, &released, Duration::ZERO).unwrap();
    let rows = old.transaction().unwrap();
    for path in paths() {
        rows.execute(
            "INSERT INTO tags (key, path) VALUES (?1, ?2)",
            [path.key(), path.as_str()],
        )
        .unwrap();
    }
    for (path, sample) in (0..40).flat_map(|round| batch(&mut random, round, &mut model).samples) {
        let (boolean, integer, float, text) = columns(&sample.value);
        let insert = "INSERT INTO samples VALUES (NULL, (SELECT id FROM tags WHERE key = ?), ?, ?, ?, ?, ?, ?)";
        rows.execute(
            insert,
            rusqlite::params![
                path.key(),
                sample.timestamp,
                sample.quality.0,
                boolean,
                integer,
                float,
                text
            ],
        )
        .unwrap();
    }
    // A crash has left the last rows out of the index.
    rows.execute_batch(
        "INSERT INTO runs (first_seq, last_seq) SELECT 1, max(seq) FROM samples;
         UPDATE gateway SET alive_at = 160000, (filed, backlog, backlog_weight, weight) =
             (SELECT max(seq) - 500, count(*), sum(weight), sum(weight) FROM samples);
         INSERT INTO samples_by_tag SELECT tag_id, time, seq FROM samples, gateway WHERE seq <= filed;
         INSERT INTO rollups VALUES (1, 0, 0, 0, 0, 1, 0, 1, 1, 0, 0, 0, 0);
         UPDATE samples SET float_value = 0 WHERE float_value = 0",
    ).unwrap();
    rows.commit().unwrap();
    // Those rows had no negative zero.
    model[0]
        .iter_mut()
        .filter(|it| it.1 == Value::Float(0.0))
        .for_each(|it| it.1 = Value::Float(0.0));

    let mut steps = 40;
    loop {
        // Each step follows a crash.
        let mut store = EmbeddedStore::open(&file, "test", true, 0).unwrap();
        store
            .append(&batch(&mut random, steps, &mut model), steps * 4000 + 4000)
            .unwrap();
        assert_matches(&file, &model, &mut random);
        assert_forwardable(&file, &store);
        steps += 1;
        if !store.convert_rows(2000).unwrap() {
            break;
        }
    }
    assert!(steps > 46);
    assert_eq!(
        ["samples", "samples_by_tag", "old_rollups"].map(|table| count(&file, table)),
        [0; 3]
    );
}

#[test]
fn a_damaged_block_is_a_gap_and_recording_goes_on() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("history.db");
    run_and_crash(&file, &[10, 20], 30);
    run_and_crash(&file, &[], 40);
    let flip =
        "UPDATE blocks SET data = unhex(substr(hex(data), 1, 12) || 'FF' || substr(hex(data), 15))";
    rusqlite::Connection::open(&file)
        .unwrap()
        .execute(flip, [])
        .unwrap();
    run_and_crash(&file, &[50], 60);
    assert_eq!(
        stored(&file),
        [(10, Quality::BAD_STALE), (30, GAP), (50, GOOD)]
    );
}

/// The bytes are stored data, so a new version of a codec must still read them.
#[test]
fn a_released_block_is_still_read() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("history.db");
    run_and_crash(&file, &[1], 1);
    let data = "012470636F2103004201040104040000100101003200000000000040006400000000000080002470636F\
        2103004201040104040000100101800000000000000040000100000000000080001A70636F2103004201\
        040101040000001000003000001800D058001B70636F21030040040104000000001000C8FFFFFFFFFFFF\
        FF0300001B70636F21030040040106000000001000D0CCCCCCCCCCCCFD050000056364AC0000EFD98427";
    let block = "INSERT INTO blocks VALUES (9, 1, 100, 1, 500, 5, 1, 5, 5, 41, 0, 0, unhex(?1))";
    rusqlite::Connection::open(&file)
        .unwrap()
        .execute(block, [data])
        .unwrap();
    let values = [
        Value::Null,
        Value::Bool(true),
        Value::Int(-7),
        Value::Float(0.1),
        Value::Text("x".into()),
    ];
    let stored = read_all_samples(&file).unwrap();
    let wanted = (1..).zip(values).map(|(seq, value)| (100 * seq, value));
    assert!(
        stored
            .into_iter()
            .take(5)
            .map(|it| (it.time, it.value))
            .eq(wanted)
    );
}
