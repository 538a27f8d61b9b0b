use tagfrag_protocol::{Quality, Value};

use super::queue::{MAX_BYTES, ROW_BYTES, Row};
use super::*;

const GAP: Quality = Quality::BAD_NOT_CONNECTED;

fn row(name: &str, timestamp: i64, value: Value) -> Row {
    let sample = Sample {
        value,
        quality: Quality::GOOD,
        timestamp,
    };
    (format!("[t]{name}").parse().unwrap(), sample)
}

fn open(folder: &tempfile::TempDir) -> Database {
    Database::open(&folder.path().join("history.db"), "test").unwrap()
}

fn query(name: &str, from: i64, to: i64) -> Query {
    Query {
        paths: vec![row(name, 0, Value::Null).0],
        from,
        to,
        limit: usize::MAX,
        after: None,
    }
}

fn run(database: &mut Database, query: &Query) -> Option<Series> {
    query.run(database.connection()).unwrap().remove(0)
}

fn times(database: &mut Database, name: &str, from: i64, to: i64) -> Option<Vec<i64>> {
    let series = run(database, &query(name, from, to))?;
    Some(series.points.iter().map(|point| point.0).collect())
}

#[test]
fn every_type_comes_back_as_it_went_in() {
    let folder = tempfile::tempdir().unwrap();
    let mut database = open(&folder);
    let values = [
        Value::Bool(false),
        Value::Int(i64::MIN),
        Value::Float(2.0),
        Value::Text("'); DROP TABLE tags; --\0é".into()),
        Value::Null,
    ];
    let rows = values.clone().map(|value| row("O'Neil", 5, value));
    database.append(&rows, 5).unwrap();
    let series = run(&mut database, &query("o'neil", 0, 9)).unwrap();
    assert_eq!(series.path, "[t]O'Neil");
    assert_eq!(series.points, values.map(|value| (5, value, Quality::GOOD)));
}

#[test]
fn a_range_starts_with_the_value_in_force() {
    let folder = tempfile::tempdir().unwrap();
    let mut database = open(&folder);
    let rows = [10, 20, 30, 40].map(|time| row("A", time, Value::Int(time)));
    database.append(&rows, 40).unwrap();
    for (from, to, expected) in [
        (0, 5, &[][..]),
        (0, 20, &[10, 20]),
        (25, 30, &[20, 30]),
        (21, 29, &[20]),
        (90, 99, &[40]),
    ] {
        assert_eq!(times(&mut database, "A", from, to).unwrap(), expected);
    }
}

#[test]
fn pages_of_any_size_add_up_to_the_whole_even_within_a_millisecond() {
    let folder = tempfile::tempdir().unwrap();
    let mut database = open(&folder);
    let rows: Vec<_> = (0..20).map(|n| row("A", n / 6, Value::Int(n))).collect();
    database.append(&rows, 9).unwrap();
    let whole = run(&mut database, &query("A", 1, 9)).unwrap().points;
    assert_eq!(whole.len(), 15);
    for limit in 1..=16 {
        let mut query = query("A", 1, 9);
        query.limit = limit;
        let mut joined = Vec::new();
        while joined.is_empty() || query.after.is_some() {
            let page = run(&mut database, &query).unwrap();
            assert!((1..=limit).contains(&page.points.len()));
            joined.extend(page.points);
            query.after = page.next.map(|next| next.to_string().parse().unwrap());
        }
        assert_eq!(joined, whole, "limit {limit}");
    }
}

#[test]
fn a_crash_leaves_one_gap_from_when_the_gateway_was_last_alive() {
    let folder = tempfile::tempdir().unwrap();
    let rows = [row("A", 10, Value::Int(1))];
    open(&folder).append(&rows, 70).unwrap();
    drop(open(&folder));
    let points = run(&mut open(&folder), &query("A", 0, 99)).unwrap().points;
    assert_eq!(points[1..], [(70, Value::Null, GAP)]);
}

#[test]
fn age_removes_old_samples_and_dead_tags_but_not_the_value_in_force() {
    let folder = tempfile::tempdir().unwrap();
    let mut database = open(&folder);
    let rows = [row("Gone", 1, Value::Int(1))];
    database.append(&rows, 2).unwrap();
    database.close(2).unwrap();
    let mut database = open(&folder);
    let rows = [("Busy", 10), ("Busy", 20), ("Busy", 80), ("Steady", 5)];
    let rows = rows.map(|(name, time)| row(name, time, Value::Int(time)));
    database.append(&rows, 100).unwrap();
    let retention = Retention {
        max_age: 50,
        ..Retention::default()
    };
    assert!(!retention.prune(database.connection(), 100).unwrap());
    assert_eq!(times(&mut database, "Busy", 0, 100).unwrap(), [20, 80]);
    assert_eq!(times(&mut database, "Steady", 0, 100).unwrap(), [5]);
    assert_eq!(times(&mut database, "Gone", 0, 100), None);
}

#[test]
fn size_removes_the_oldest_samples_and_no_more_than_it_must() {
    let folder = tempfile::tempdir().unwrap();
    let mut database = open(&folder);
    let text = Value::Text("x".repeat(200));
    let rows: Vec<_> = (1..=5000).map(|n| row("A", n, text.clone())).collect();
    database.append(&rows, 5000).unwrap();
    let retention = Retention {
        max_bytes: 500_000,
        ..Retention::default()
    };
    while retention.prune(database.connection(), 5000).unwrap() {}
    let kept = times(&mut database, "A", 0, 5000).unwrap();
    assert!((1500..2500).contains(&kept.len()), "{}", kept.len());
    assert_eq!(kept, (kept[0]..=5000).collect::<Vec<_>>());
}

#[test]
fn an_overflow_becomes_a_gap_followed_by_the_newest_value() {
    let queue = Queue::default();
    let capacity = (MAX_BYTES / ROW_BYTES) as i64;
    let (path, mut sample) = row("A", 0, Value::Int(0));
    for time in 0..capacity + 3 {
        sample.timestamp = time;
        queue.push(&path, &sample);
    }
    assert_eq!(queue.dropped(), 3);
    let rows = queue.take_rows();
    let tail = rows[capacity as usize..].iter();
    let tail: Vec<_> = tail.map(|(_, s)| (s.timestamp, s.quality)).collect();
    let resumed = (capacity + 2, Quality::GOOD);
    assert_eq!(tail, [(capacity, Quality::BAD_STALE), resumed]);
    queue.push(&path, &sample);
    assert_eq!(queue.take_rows().len(), 1);
}
