//! The embedded store at its size limit.

use tagfrag_base::clock;
use tagfrag_historian::{FeedChange, FeedRow, Retention};
use tagfrag_protocol::{JournalEventKind, Quality, Value};
use tagfrag_timescale::Database;

use super::model::Model;
use super::properties::buckets;
use super::{FOREVER, HistorianFixture, event, noisy_ramp, ramp, values};
use crate::support::eventually;

const SMALL: Retention = Retention {
    max_bytes: 400_000,
    ..FOREVER
};

fn wait_until_it_fits(fixture: &HistorianFixture) {
    let file = rusqlite::Connection::open(fixture.file()).unwrap();
    let used = "SELECT (page_count - freelist_count) * page_size
                FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
    let used = || {
        file.query_row(used, [], |row| row.get::<_, i64>(0))
            .unwrap()
    };
    eventually("the store to fit", || {
        (used() <= SMALL.max_bytes).then_some(())
    });
    fixture.record("A", []);
}

#[test]
fn the_oldest_samples_go_first_and_the_journal_and_steady_values_stay() {
    let fixture = HistorianFixture::embedded();
    fixture.historian.set_retention(SMALL);
    fixture
        .historian
        .recorder()
        .event(event(0, JournalEventKind::Ack, Value::Null));
    fixture.record("Steady", ramp([0]));
    // One commit of all these would not fit before it is compressed, and would push out more.
    for first in (0..100_000).step_by(2000) {
        fixture.record("A", noisy_ramp(first..first + 2000));
    }
    wait_until_it_fits(&fixture);
    let kept = fixture.all("A").data;
    // About 49,000 fit when compressed. Fewer stay if compression has fallen behind the commits.
    assert!((10_000..70_000).contains(&kept.len()), "{}", kept.len());
    assert_eq!(kept, noisy_ramp(kept[0].0..100_000));
    let mut model = Model::default();
    model.record(&kept);
    model.check(&buckets(&fixture, "A", 0, 150_000, 3), "after pruning");
    assert_eq!(fixture.all("Steady").data, ramp([0]));
    assert_eq!(fixture.events(false, (0, 0), 9).len(), 1);
    assert_eq!(fixture.historian.status().dropped, 0);
}

/// Records feed events with these numbers, each of `bytes` bytes, and waits until they are pruned.
fn record_feed(fixture: &HistorianFixture, numbers: std::ops::Range<i64>, bytes: usize) {
    let row = |number| FeedRow {
        number,
        time: clock::now(),
        kind: "game_started",
        json: format!("\"{}\"", "x".repeat(bytes)),
    };
    fixture.historian.record_feed(FeedChange {
        rows: numbers.map(row).collect(),
        ..FeedChange::default()
    });
    fixture.record("A", []);
    wait_until_it_fits(fixture);
}

fn is_shortened(fixture: &HistorianFixture) -> bool {
    fixture.historian.status().retention_shortened
}

#[test]
fn retention_counts_as_shortened_from_the_first_removal_until_the_limit_is_raised() {
    let fixture = HistorianFixture::embedded();
    fixture.historian.set_retention(SMALL);
    record_feed(&fixture, 1..11, 15_000);
    assert!(!is_shortened(&fixture));
    // Removing this one event leaves the store far below its limit.
    record_feed(&fixture, 11..12, 500_000);
    assert!(is_shortened(&fixture));
    for burst in 0..10 {
        let large = Value::Text("x".repeat(60_000));
        let times = burst * 3..burst * 3 + 3;
        fixture.record("A", times.map(|time| (time, large.clone(), Quality::GOOD)));
        wait_until_it_fits(&fixture);
        assert!(is_shortened(&fixture), "after burst {burst}");
    }

    fixture.historian.set_retention(Retention {
        max_bytes: SMALL.max_bytes + 40_000,
        ..SMALL
    });
    fixture.wait_for_status("the alarm to clear", |status| !status.retention_shortened);
    // The old limit is enough for what is left, so going back to it removes nothing.
    fixture.historian.set_retention(SMALL);
    wait_until_it_fits(&fixture);
    assert!(!is_shortened(&fixture));
}

#[test]
fn a_burst_of_large_events_loses_only_the_oldest_and_the_loss_ages_out() {
    let fixture = HistorianFixture::embedded();
    fixture.historian.set_retention(SMALL);
    record_feed(&fixture, 1..61, 15_000);
    assert!(is_shortened(&fixture));
    let left = fixture
        .runtime
        .block_on(fixture.historian.feed_events(0, 60, 60));
    let left: Vec<_> = left.unwrap().iter().map(|(number, _)| *number).collect();
    assert!(left.len() >= 12 && left.ends_with(&[60]), "{left:?}");

    fixture.historian.set_retention(Retention {
        journal_age: 1,
        ..SMALL
    });
    fixture.wait_for_status("the loss to age out", |status| !status.retention_shortened);
}

#[test]
fn rows_that_timescale_has_go_first_and_then_the_backlog_leaves_a_counted_gap() {
    let mut database = Database::start();
    let fixture = HistorianFixture::on(&database);
    fixture.record("A", noisy_ramp(0..60_000));
    assert_eq!(fixture.wait_until_forwarded().buffer_percent, 0.0);
    database.kill();
    fixture.historian.set_retention(SMALL);
    fixture.record("A", noisy_ramp(60_000..75_000));
    wait_until_it_fits(&fixture);
    let status = fixture.historian.status();
    assert_eq!((status.backlog, status.dropped), (15_000, 0));
    assert!((15.0..60.0).contains(&status.buffer_percent), "{status:?}");
    assert!(!fixture.all("A").complete && fixture.raw("A", 60_000, 60_001, 9).complete);

    fixture.record("A", noisy_ramp(75_000..160_000));
    wait_until_it_fits(&fixture);
    let status = fixture.historian.status();
    assert!(status.buffer_percent > 85.0, "{status:?}");
    assert!(status.retention_shortened);
    database.start_again();
    assert!(!fixture.wait_until_forwarded().retention_shortened);
    let resumed = 60_000 + status.dropped as i64;
    assert_eq!(
        values(&database, "one"),
        Vec::from_iter((0..60_000).chain(resumed..160_000))
    );
    let gap = (60_000, Value::Null, Quality::BAD_STALE);
    assert_eq!(fixture.raw("A", 60_001, 60_002, 9).data, [gap]);
    assert_eq!(fixture.all("A").lost_to, Some(resumed - 1));
    assert_eq!(fixture.raw("A", 0, 59_999, 10_000).lost_to, None);
}
