//! Retention and history when the wall clock is wrong or is set, and when the process is frozen.

use rustix::process::Signal;
use serde_json::{Value, json};
use tagfrag_base::clock;
use tagfrag_timescale::Database;

use super::backfill::{backfill, long_ago};
use super::{DAY, count, serve, stop, stored_to};
use crate::support::{Gateway, PageSocket, Site, eventually};

const YEAR: i64 = 365 * DAY;
const LEVEL: &str = "[t]Level";
const STEADY: &str = "[t]Steady";

/// The tag `Witness` is recorded often and kept briefly, so its samples show each pass of
/// retention.
const PROJECT: &str = "access.anonymous_role = 'operator'
    tags = [
      { path = '[t]Level', type = 'integer', value = 0, history = true, retain = true, alarms = [
        { name = 'Full', priority = 'High', mode = 'above', setpoint = 90 }] },
      { path = '[t]Steady', type = 'integer', value = 7, history = true },
      { path = '[t]Witness', type = 'integer', value = 0, history = { retention = '500ms', max_interval = '100ms' } },
    ]";

fn site(clock_offset: i64) -> Site {
    let site = Site::new();
    site.set_clock(clock_offset);
    site
}

/// Waits until a pass of retention has removed a sample that was recorded after this call.
fn await_pass(gateway: &Gateway) {
    let witnesses = || {
        let samples = gateway.site.samples().into_iter();
        samples
            .filter(|it| it.path == "[t]Witness")
            .map(|it| it.seq)
    };
    let next = |after: i64| eventually("a sample", || witnesses().max().filter(|&seq| seq > after));
    // A query flushes the write queue.
    gateway.trend(LEVEL);
    let seq = next(next(0));
    eventually("a pass", || witnesses().all(|it| it != seq).then_some(()));
}

/// The value and the quality that history gives for a tag at `time`.
fn value_at(gateway: &Gateway, path: &str, time: impl std::fmt::Display) -> Value {
    let answer = gateway.history(path, &format!("from=0&to={time}")).ok();
    let last = answer["series"][0]["points"]
        .as_array()
        .unwrap()
        .last()
        .unwrap();
    json!([last[1], last[2]])
}

#[track_caller]
fn assert_history_is_live(gateway: &Gateway) {
    for path in [LEVEL, STEADY] {
        assert_eq!(value_at(gateway, path, "now"), gateway.read(path), "{path}");
    }
}

/// The rows in each store that should outlast the test: all but the witness's samples.
fn lasting_rows(site: &Site, database: Option<&Database>) -> Vec<Vec<String>> {
    let mut stores = stored_to(site, database, i64::MAX);
    for rows in &mut stores {
        rows.retain(|row| row != "sample [t]Witness");
    }
    stores
}

#[track_caller]
fn assert_still_there(site: &Site, database: Option<&Database>, before: &[String]) {
    eventually("every row in every store", || {
        let has_all =
            |rows: &Vec<String>| before.iter().all(|it| count(rows, it) >= count(before, it));
        lasting_rows(site, database)
            .iter()
            .all(has_all)
            .then_some(())
    });
}

#[test]
fn a_clock_that_is_a_year_ahead_while_running_or_at_the_start_deletes_nothing() {
    let site = site(0);
    let gateway = serve(&site, Some(PROJECT), None);
    PageSocket::open(&gateway).join(1, "Bob", "secret");
    for value in [1, 95, 2, 3] {
        gateway.write(LEVEL, value);
    }
    let has_all =
        |rows: &Vec<String>| count(rows, "event feed") > 0 && count(rows, "event [t]Level") == 6;
    let before = eventually("the events", || {
        lasting_rows(&site, None).into_iter().find(has_all)
    });
    let then = clock::now();
    let history = |gateway: &Gateway| {
        let answer = gateway.history(LEVEL, &format!("from=0&to={then}")).ok();
        let mut points = answer["series"][0]["points"].as_array().unwrap().clone();
        points.retain(|point| point[2] == 192);
        points
    };
    let samples = history(&gateway);

    site.set_clock(YEAR + DAY);
    gateway.write(LEVEL, 4);
    await_pass(&gateway);
    assert_history_is_live(&gateway);
    site.set_clock(0);
    assert_history_is_live(&gateway);
    assert_eq!(
        gateway.read("[Doom]Players/Bob/Online"),
        json!([false, 192])
    );
    stop(gateway);

    site.set_clock(2 * YEAR);
    let gateway = serve(&site, Some(PROJECT), None);
    gateway.write(LEVEL, 5);
    await_pass(&gateway);
    site.set_clock(0);
    assert_history_is_live(&gateway);
    await_pass(&gateway);
    assert_eq!(history(&gateway), samples);
    assert_still_there(&site, None, &before);
}

#[test]
fn a_start_with_the_clock_behind_loses_no_rows_locally_or_in_timescale() {
    let database = Database::start();
    let database = Some(&database);
    let site = site(0);
    stop(serve(&site, Some(PROJECT), database));
    for (clock_offset, value) in [(60 - clock::now() / 1000, 95), (-3600, 5)] {
        site.set_clock(clock_offset);
        let gateway = serve(&site, Some(PROJECT), database);
        gateway.write(LEVEL, value);
        let before = lasting_rows(&site, None).remove(0);
        site.set_clock(0);
        assert_history_is_live(&gateway);
        await_pass(&gateway);
        await_pass(&gateway);
        assert_still_there(&site, database, &before);
        assert_eq!(value_at(&gateway, LEVEL, "now"), json!([value, 192]));
    }
}

#[test]
fn rows_stamped_by_a_clock_that_was_behind_expire_at_their_true_age_in_timescale_too() {
    let database = Database::start();
    let site = site(0);
    let project = format!("history = {{ retention = '2s', journal_retention = '2s' }}\n{PROJECT}");
    stop(serve(&site, Some(&project), Some(&database)));
    site.set_clock(-YEAR);
    let gateway = serve(&site, Some(&project), Some(&database));
    gateway.write(LEVEL, 1);
    site.set_clock(0);
    gateway.write(LEVEL, 2);
    // Rows leave history.db only once the database has them.
    eventually("both stores to be pruned", || {
        let stores = stored_to(&site, Some(&database), clock::now() - DAY * 1000);
        stores.iter().all(Vec::is_empty).then_some(())
    });
    assert_history_is_live(&gateway);
}

#[test]
fn old_samples_expire_in_timescale_too_while_those_of_a_recent_start_in_1970_stay() {
    let database = Database::start();
    let site = site(0);
    stop(serve(&site, Some(PROJECT), Some(&database)));
    site.set_clock(60 - clock::now() / 1000);
    let gateway = serve(&site, Some(PROJECT), Some(&database));
    gateway.write(LEVEL, 1);
    stop(gateway);
    site.set_clock(0);
    backfill(&site, Some(&database), &[LEVEL]);

    let _gateway = serve(&site, Some(PROJECT), Some(&database));
    // From 1970 there are two values, a gap and a write. Of the backfilled samples, the last one is
    // kept.
    eventually("a pass", || {
        let stores = stored_to(&site, Some(&database), long_ago());
        let left = |rows: &Vec<_>| ["sample [t]Level", "event [t]Level"].map(|it| count(rows, it));
        stores.iter().all(|rows| left(rows) == [4, 1]).then_some(())
    });
    let miscounted = "SELECT FROM tagfrag.rollups AS cell WHERE count <> (
        SELECT count(*) FROM tagfrag.samples WHERE tag_id = cell.tag_id
        AND extract(epoch FROM time) * 1000 - start BETWEEN 0 AND 1000 * 10 ^ level - 1)";
    assert!(database.sql().query(miscounted, &[]).unwrap().is_empty());
}

#[test]
fn a_start_inside_an_earlier_run_leaves_the_rest_of_that_run_as_it_was() {
    // The first run is made to look as if it had lasted for two hours.
    let site = site(-7200);
    let gateway = serve(&site, Some(PROJECT), None);
    gateway.write(STEADY, 8);
    drop(gateway);
    let longer = "UPDATE periods SET end_time = end_time + 7100000, length = length + 7100000;
                  UPDATE gateway SET alive_at = alive_at + 7100000";
    site.database().execute_batch(longer).unwrap();

    site.set_clock(-3600);
    let gateway = serve(&site, Some(PROJECT), None);
    site.set_clock(0);
    assert_history_is_live(&gateway);
    assert_eq!(value_at(&gateway, STEADY, "-30m"), json!([8, 192]));
}

#[test]
fn history_follows_the_live_values_past_the_time_from_which_the_clock_was_set_back() {
    let site = site(2);
    let gateway = serve(&site, Some(PROJECT), None);
    gateway.write(LEVEL, 1);
    site.set_clock(0);
    gateway.write(LEVEL, 2);
    let past = clock::now() + 2100;
    eventually("the clock to catch up", || {
        (clock::now() > past).then_some(())
    });
    assert_history_is_live(&gateway);
}

#[test]
fn a_frozen_process_leaves_a_gap_and_then_its_values_again() {
    let gateway = Site::with_project(PROJECT).serve(&[]);
    gateway.write(LEVEL, 1);
    gateway.signal(Signal::STOP);
    let frozen_at = clock::now();
    eventually("the freeze", || {
        (clock::now() > frozen_at + 4000).then_some(())
    });
    gateway.signal(Signal::CONT);
    assert_history_is_live(&gateway);
    assert_eq!(
        value_at(&gateway, STEADY, frozen_at + 2000),
        json!([null, 522])
    );
    let middle = format!(
        "from={}&to={}&buckets=1",
        frozen_at + 1000,
        frozen_at + 3000
    );
    let buckets = gateway.history(LEVEL, &middle).ok();
    assert_eq!(
        buckets["series"][0]["buckets"][0].get("avg"),
        Some(&Value::Null)
    );
}

#[test]
fn a_gateway_whose_runs_are_shorter_than_its_retention_still_prunes() {
    let site = site(0);
    let project = format!("history.journal_retention = '4s'\n{PROJECT}");
    serve(&site, Some(&project), None).write(LEVEL, 1);
    let mut runs = 0;
    eventually("the write to expire", || {
        runs += 1;
        site.set_clock(runs * DAY);
        let gateway = serve(&site, Some(&project), None);
        await_pass(&gateway);
        drop(gateway);
        site.journal().is_empty().then_some(())
    });
}

#[test]
fn logins_tokens_and_tickets_work_again_after_a_clock_that_was_ahead() {
    let site = site(0);
    let gateway = serve(&site, Some(PROJECT), None);
    let ann = gateway.user("ann", "player");
    let minted = gateway
        .token("hmi --role player")
        .post("/api/v1/tokens", json!({ "user": "cy" }));
    let guest = gateway.with_token(minted.ok()["token"].as_str().unwrap());
    ann.ticket();

    site.set_clock(YEAR);
    guest
        .get("/api/v1/me")
        .assert_problem(401, "unknown_token", "expired");
    gateway.signed_in("ann").ticket();
    // The gateway removes expired accounts and tickets once a second, and these passes are a second
    // apart.
    await_pass(&gateway);
    await_pass(&gateway);
    site.set_clock(0);
    assert_eq!(ann.get("/api/v1/me").ok()["user"], "ann");
    guest.get("/api/v1/me").ok();
    let accounts = rusqlite::Connection::open(site.path("data/accounts.db")).unwrap();
    let tickets = accounts.query_row("SELECT count(*) FROM tickets", [], |row| row.get(0));
    assert_eq!(tickets, Ok(2));
}

#[test]
fn a_shelving_keeps_its_time_across_a_start_with_a_wrong_clock() {
    let site = site(0);
    let mut gateway = serve(&site, Some(PROJECT), None);
    gateway.write(LEVEL, 95);
    gateway.shelve(&gateway.alarms()[0]["id"], 3600).ok();
    for clock_offset in [YEAR, 60 - clock::now() / 1000] {
        stop(gateway);
        site.set_clock(clock_offset);
        gateway = serve(&site, Some(PROJECT), None);
        site.set_clock(0);
        let left = gateway.alarms()[0]["shelvedUntil"].as_i64().unwrap() - clock::now();
        assert!((3_000_000..3_700_000).contains(&left), "{left}");
    }
}
