//! A database that is restored from a backup older than the embedded store's oldest rows.

use tagfrag_historian::{JournalQuery, Retention};
use tagfrag_protocol::{JournalEventKind, Quality, Value};
use tagfrag_timescale::Database;

use super::properties::buckets;
use super::{FOREVER, HistorianFixture, event, execute_sql, noisy_ramp, ramp};
use crate::support::eventually;

const TABLES: [&str; 4] = ["samples", "rollups", "events", "progress"];

#[test]
fn rows_that_neither_store_has_become_one_gap_and_queries_report_the_loss() {
    let database = Database::start();
    let fixture = HistorianFixture::on(&database);
    fixture.record("Steady", ramp([0]));
    fixture.record("Gone", ramp([50]));
    fixture.record("A", ramp(0..100));
    fixture.wait_until_forwarded();
    let backup = TABLES.map(|name| format!("CREATE TABLE old_{name} AS TABLE tagfrag.{name};"));
    execute_sql(&database, &backup.concat());

    fixture.record("Gone", [(150, Value::Null, Quality::BAD_NOT_FOUND)]);
    for time in 200..1200 {
        let ack = event(time, JournalEventKind::Ack, Value::Text("x".repeat(500)));
        fixture.historian.recorder().event(ack);
    }
    fixture.record("A", noisy_ramp(100..60_000));
    fixture.wait_until_forwarded();
    fixture.historian.set_retention(Retention {
        max_bytes: 300_000,
        ..FOREVER
    });
    let file = fixture.file();
    let samples = || tagfrag_historian::read_all_samples(&file).unwrap();
    let oldest = || {
        samples()
            .iter()
            .map(|it| it.time)
            .filter(|&time| time >= 100)
            .min()
    };
    eventually("pruning", || oldest().filter(|&time| time > 2000));
    fixture.historian.set_retention(FOREVER);
    // The database has every row, so retention is not cut short.
    assert_eq!(fixture.all("A").lost_to, None);
    assert!(!fixture.historian.status().retention_shortened);

    let folder = fixture.close();
    let restore = "DELETE FROM tagfrag.samples; INSERT INTO tagfrag.samples TABLE old_samples;
                   DELETE FROM tagfrag.rollups; INSERT INTO tagfrag.rollups TABLE old_rollups;
                   DELETE FROM tagfrag.progress; INSERT INTO tagfrag.progress TABLE old_progress;
                   DELETE FROM tagfrag.events";
    execute_sql(&database, restore);
    let fixture = HistorianFixture::open(folder, "one", Some(&database.url()));
    fixture.record("B", ramp([0]));
    assert_eq!(fixture.wait_until_forwarded().rejected, 0);

    let (resumed, gap) = (oldest().unwrap(), (99, Value::Null, Quality::BAD_STALE));
    let answer = fixture.raw("A", 0, 59_999, 10_000);
    let expected = [ramp(0..100), vec![gap.clone()], noisy_ramp(resumed..60_000)];
    assert_eq!(answer.data, expected.concat());
    assert_eq!(answer.lost_to, Some(resumed - 1));
    assert_eq!(buckets(&fixture, "A", 1000, 2000, 1)[0].max, None);
    assert_eq!(fixture.raw("A", 0, 99, 999).lost_to, None);
    assert_eq!(fixture.raw("A", resumed, 59_999, 10_000).lost_to, None);
    assert_eq!(fixture.raw("Gone", 0, 9999, 9).data[1], gap);
    let steady = fixture.raw("Steady", 0, 9999, 9);
    assert_eq!((steady.data, steady.lost_to), (ramp([0]), None));

    let query = JournalQuery {
        from: 0,
        to: 9999,
        audit_trail: false,
        limit: 1,
        before: None,
    };
    let journal = fixture.runtime.block_on(fixture.historian.journal(query));
    assert!(journal.unwrap().lost_to >= Some(200));
}

/// Release 0.1.0 also stored the cells that were still getting samples.
#[test]
fn the_newest_rollups_of_the_first_release_take_in_new_samples() {
    const SECOND: i64 = 1_798_552_405_000;
    let database = Database::start();
    execute_sql(&database, include_str!("../../releases/0.1.0/postgres.sql"));
    let folder = tempfile::tempdir().unwrap();
    let file = rusqlite::Connection::open(folder.path().join("history.db")).unwrap();
    file.execute_batch(include_str!("../../releases/0.1.0/history.sql"))
        .unwrap();
    let fixture = HistorianFixture::open(folder, "released", Some(&database.url()));
    let highest = |time, value| {
        fixture.record("Rate", [(time, Value::Float(value), Quality::GOOD)]);
        fixture.wait_until_forwarded();
        buckets(
            &fixture,
            "Rate",
            SECOND - 99_000_000,
            SECOND + 99_000_000,
            1,
        )[0]
        .max
    };
    assert_eq!(highest(SECOND + 900, 1.0), Some(12.25));
    assert_eq!(highest(SECOND + 901, 50.0), Some(50.0));
    assert_eq!(highest(SECOND + 50_000_000, 2.0), Some(50.0));
}
