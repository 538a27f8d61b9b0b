//! Each row is forwarded exactly once, whatever happens to either store.

use tagfrag_timescale::Database;
use tempfile::TempDir;

use super::{HistorianFixture, execute_sql, ramp, values};
use crate::support::{assert_contains, eventually};

#[test]
fn a_gateway_starts_without_its_database_and_catches_up_across_restarts() {
    let mut database = Database::start();
    database.kill();
    let fixture = HistorianFixture::on(&database);
    fixture.record("A", ramp(0..100));
    let status = fixture.wait_for_status("the fault", |status| !status.last_error.is_empty());
    assert_eq!((status.connected, status.backlog), (false, 100));
    assert_contains(&status.last_error, "check that it is running");
    let fixture = HistorianFixture::open(fixture.close(), "one", Some(&database.url()));
    fixture.record("A", ramp(100..200));
    database.start_again();
    assert_eq!(fixture.wait_until_forwarded().last_error, "");
    assert_eq!(values(&database, "one"), Vec::from_iter(0..200));
    let listed =
        "SELECT FROM timescaledb_information.hypertables WHERE hypertable_name = 'samples'";
    database.sql().query_one(listed, &[]).unwrap();
}

#[test]
fn a_frozen_database_is_noticed_and_holds_up_no_query() {
    let database = Database::start();
    let fixture = HistorianFixture::on(&database);
    fixture.record("A", ramp(0..5));
    fixture.wait_until_forwarded();
    assert_eq!(fixture.all("A").source, "TimescaleDB");
    database.freeze();
    fixture.record("A", ramp(5..9));
    let answer = fixture.all("A");
    assert_eq!((answer.source, answer.complete), ("embedded", true));
    assert_eq!(answer.data, ramp(0..9));
    fixture.wait_for_status("the link to fail", |status| !status.connected);
    database.thaw();
    fixture.wait_until_forwarded();
    assert_eq!(values(&database, "one"), Vec::from_iter(0..9));
}

#[test]
fn two_gateways_share_a_database_and_a_path() {
    let database = Database::start();
    let (one, two) = (
        HistorianFixture::on(&database),
        HistorianFixture::at(&database.url(), "O'Two"),
    );
    one.record("A", ramp(0..3));
    two.record("A", ramp(2..4));
    one.wait_until_forwarded();
    two.wait_until_forwarded();
    assert_eq!(
        (one.all("A").data, two.all("A").data),
        (ramp(0..3), ramp(2..4))
    );
    assert_eq!(values(&database, "O'Two"), [2, 3]);
}

#[test]
fn a_replaced_data_folder_continues_the_history_and_knows_what_it_lacks() {
    let mut database = Database::start();
    let old = HistorianFixture::on(&database);
    old.record("A", ramp(0..3));
    old.wait_until_forwarded();
    old.close();
    let new = HistorianFixture::on(&database);
    new.record("A", ramp(2..5));
    new.take_over(&database);
    new.wait_until_forwarded();
    assert_eq!(values(&database, "one"), [0, 1, 2, 2, 3, 4]);
    assert_eq!(new.raw("A", 0, 9, 1).data, ramp([0, 1, 2, 2, 3, 4]));
    database.kill();
    assert!(!new.all("A").complete);
}

#[test]
fn an_older_copy_of_the_embedded_store_neither_loses_nor_repeats() {
    let database = Database::start();
    let fixture = HistorianFixture::on(&database);
    fixture.record("A", ramp(0..3));
    let backup = TempDir::new().unwrap();
    let copy = backup.path().join("history.db");
    let file = rusqlite::Connection::open(fixture.file()).unwrap();
    file.execute("VACUUM INTO ?1", [copy.to_str()]).unwrap();
    fixture.record("A", ramp(3..6));
    fixture.wait_until_forwarded();
    fixture.close();
    let fixture = HistorianFixture::open(backup, "one", Some(&database.url()));
    fixture.record("A", ramp(6..9));
    fixture.wait_until_forwarded();
    assert_eq!(values(&database, "one"), Vec::from_iter(0..9));
    assert_eq!(fixture.raw("A", 0, 9, 4).data, ramp(0..9));
}

#[test]
fn a_restored_or_emptied_database_is_sent_what_it_lacks() {
    let database = Database::start();
    let fixture = HistorianFixture::on(&database);
    fixture.record("A", ramp(0..3));
    fixture.wait_until_forwarded();
    let tables = ["samples", "rollups", "progress"];
    let backup = tables.map(|name| format!("CREATE TABLE old_{name} AS TABLE tagfrag.{name};"));
    execute_sql(&database, &backup.concat());
    fixture.record("A", ramp(3..6));
    fixture.wait_until_forwarded();
    let restore = tables.map(|name| {
        format!("DELETE FROM tagfrag.{name}; INSERT INTO tagfrag.{name} TABLE old_{name};")
    });
    for damage in [&restore.concat(), "DROP SCHEMA tagfrag CASCADE"] {
        execute_sql(&database, damage);
        assert_eq!(fixture.all("A").data, ramp(0..6));
        let whole = "SELECT FROM tagfrag.history HAVING count(*) = 6";
        eventually("the resending", || {
            database.sql().query_one(whole, &[]).ok()
        });
        assert_eq!(values(&database, "one"), Vec::from_iter(0..6));
    }
    assert_eq!(fixture.wait_until_forwarded().rejected, 0);
}

#[test]
fn a_newer_schema_is_left_alone() {
    let database = Database::start();
    let first = HistorianFixture::on(&database);
    first.wait_until_forwarded();
    first.close();
    execute_sql(&database, "INSERT INTO tagfrag.migrations VALUES (99)");
    HistorianFixture::on(&database)
        .wait_for_status("the fault", |status| status.last_error.contains("upgrade"));
}

/// The tests' edition has no compression, so this moves the rows in the way that compression does.
#[test]
fn a_query_misses_no_sample_while_a_chunk_is_rewritten() {
    let database = Database::start();
    let fixture = HistorianFixture::on(&database);
    fixture.record("A", ramp(0..9));
    fixture.wait_until_forwarded();
    let (mut compression, mut sql) = (database.sql(), database.sql());
    let begin = "BEGIN; CREATE TABLE moved AS TABLE tagfrag.samples; TRUNCATE tagfrag.samples";
    compression.batch_execute(begin).unwrap();
    std::thread::scope(|scope| {
        let query = scope.spawn(|| fixture.all("A").data);
        let waiting = "SELECT FROM pg_locks WHERE NOT granted AND mode = 'AccessShareLock'";
        eventually("the query to wait", || {
            sql.query(waiting, &[]).unwrap().pop()
        });
        compression
            .batch_execute("INSERT INTO tagfrag.samples TABLE moved; COMMIT")
            .unwrap();
        assert_eq!(query.join().unwrap(), ramp(0..9));
    });
}
