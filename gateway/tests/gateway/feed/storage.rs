//! Events in history: restarts, retention and TimescaleDB.

use rustix::process::Signal;
use serde_json::{Value, json};
use tagfrag_protocol::Reply;
use tagfrag_timescale::Database;

use super::{FeedSocket, completed, death, event_request, pick, playing};
use crate::durability::serve;
use crate::support::{Gateway, RUNNING, Site, eventually};

fn stored_events(site: &Site) -> i64 {
    let count = "SELECT count(*) FROM journal WHERE kind = 'feed'";
    let counted = site.database().query_row(count, [], |row| row.get(0));
    counted.unwrap()
}

#[test]
fn a_client_resumes_across_a_crash_and_a_report_counts_once() {
    let gateway = Gateway::start();
    let mut page = playing(&gateway, "Ann");
    (2..=300).for_each(|number| page.send(event_request(1, number, "death", death())));
    while page.reply() != (Reply::EventAck { id: 1, number: 300 }) {}

    let gateway = gateway.restart(Signal::KILL);
    let mut page = playing(&gateway, "Ann");
    page.send_event(300, "death", death());
    page.send_event(301, "level_completed", completed(35));
    page.close(1);
    let mut feed = FeedSocket::open(&gateway, "after=2");
    for number in 3..=301 {
        assert_eq!(feed.expect("death")["number"], number);
    }
    let last = feed.expect_all("player_left player_joined level_completed game_ended player_left");
    assert_eq!(last["number"], 306);

    let mut ahead = FeedSocket::open(&gateway, "after=307");
    assert_eq!(
        pick(&ahead.expect("gap"), "after reason"),
        json!([307, "ahead"])
    );
    assert_eq!(ahead.expect("state")["number"], 306);
    for file in ["data/history.db", "data/history.db-wal"] {
        let bytes = std::fs::read(gateway.site.path(file)).unwrap();
        assert!(!String::from_utf8_lossy(&bytes).contains("secret-of-Ann"));
    }
}

#[test]
fn an_event_is_not_acknowledged_or_published_until_it_is_stored() {
    let gateway = Gateway::start();
    let mut page = playing(&gateway, "Ann");
    let (mut feed, _) = FeedSocket::fresh(&gateway);
    let database = gateway.site.database();
    database.execute_batch("BEGIN IMMEDIATE").unwrap();
    page.send(event_request(1, 2, "death", death()));
    let has_failed = || gateway.site.log().contains("held in memory").then_some(());
    eventually("the disk to fail", has_failed);
    page.assert_quiet();
    feed.assert_pong();
    database.execute_batch("COMMIT").unwrap();
    assert_eq!(page.reply(), Reply::EventAck { id: 1, number: 2 });
    assert_eq!(feed.expect("death")["number"], 3);
    assert_eq!(stored_events(&gateway.site), 3);
}

#[test]
fn numbers_and_the_leaderboard_outlast_retention() {
    let project = "[access]\nanonymous_role = 'player'\n";
    let gateway = Site::with_project(project).serve(&[]);
    crate::leaderboard::rank(&gateway, "Ann", 0);
    playing(&gateway, "Ann").close(1);
    FeedSocket::open(&gateway, "after=0").until("player_left");
    let board = gateway.get("/api/v1/leaderboard").ok();
    assert_eq!(board["levels"][0]["times"][0]["player"], "Ann");
    gateway.edit(&format!("{project}[history]\njournal_retention = '1ms'"));
    eventually("pruning", || {
        (stored_events(&gateway.site) == 0).then_some(())
    });

    let gateway = gateway.restart(Signal::KILL);
    let mut feed = FeedSocket::open(&gateway, "after=1");
    assert_eq!(
        pick(&feed.expect("gap"), "after reason"),
        json!([1, "missing"])
    );
    assert_eq!(
        pick(&feed.expect("state"), "number leaderboard"),
        json!([5, board])
    );
    let _page = playing(&gateway, "Bob");
    assert_eq!(feed.expect("player_joined")["number"], 6);
}

#[test]
fn at_the_size_limit_game_events_are_pruned_before_alarms() {
    let project = "
        access = { anonymous_role = 'player' }
        history = { max_size_mb = 1 }

        [[tags]]
        path = '[t]A'
        type = 'integer'
        value = 0
        alarms = [{ name = 'Low', priority = 'Low', mode = 'below', setpoint = 5 }]";
    let gateway = Site::with_project(project).serve(&[]);
    let large = json!({ "pwad": vec!["x".repeat(1000); 15] });
    for name in ["Ann", "Bob"] {
        let mut page = playing(&gateway, name);
        (2..=60)
            .for_each(|number| page.send(event_request(1, number, "game_started", large.clone())));
        while page.reply() != (Reply::EventAck { id: 1, number: 60 }) {}
    }
    eventually("pruning", || {
        (stored_events(&gateway.site) < 150).then_some(())
    });
    let journal = gateway.get("/api/v1/alarms/journal?from=-1h").ok();
    // Pruning may have raised an alarm of its own since.
    let mut events = journal["events"].as_array().unwrap().clone();
    events.retain(|event| event["name"] != "History retention cut short");
    assert_eq!(events[0]["name"], "Low", "{journal}");
}

#[test]
fn events_reach_timescaledb_once_through_an_outage_and_a_crash() {
    let (mut database, site) = (Database::start(), Site::new());
    let gateway = serve(&site, &database);
    gateway.write(RUNNING, false);
    let mut page = playing(&gateway, "O'Neil");
    let forwarded = |database: &Database, count: usize| -> Vec<Value> {
        let mut sql = database.sql();
        let query = "SELECT event::text FROM tagfrag.feed WHERE gateway = 'line1' ORDER BY number";
        let rows = eventually("the events to be forwarded", || {
            sql.query(query, &[])
                .ok()
                .filter(|rows| rows.len() >= count)
        });
        let texts = rows.iter().map(|row| row.get(0));
        texts
            .map(|text| serde_json::from_str(text).unwrap())
            .collect()
    };
    forwarded(&database, 2);
    database.kill();
    page.send_event(2, "death", death());
    gateway.stop(Signal::KILL);
    database.start_again();

    let gateway = serve(&site, &database);
    let mut feed = FeedSocket::open(&gateway, "after=0");
    feed.until("player_left");
    assert_eq!(forwarded(&database, 4)[..4], feed.received);
    let journal = gateway.get("/api/v1/alarms/journal?from=-1h&limit=1").ok();
    assert_eq!(journal["events"][0]["name"], "Line stopped", "{journal}");
    let in_journal = "SELECT FROM tagfrag.journal WHERE kind = 'feed'";
    assert!(database.sql().query(in_journal, &[]).unwrap().is_empty());
}
