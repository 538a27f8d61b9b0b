//! How a player's reports become feed events.

use serde_json::json;
use tagfrag_protocol::Reply;

use super::{FeedSocket, completed, death, event_request, files, pick, playing, table};
use crate::support::{Gateway, PageSocket, RUNNING, Site, assert_contains};

#[test]
fn a_game_publishes_events_from_its_start_to_its_end() {
    let gateway = Gateway::start();
    let (mut feed, state) = FeedSocket::fresh(&gateway);
    assert_eq!(pick(&state, "number players matches"), json!([0, [], []]));
    let mut page = playing(&gateway, "Ann");
    page.send_event(2, "level_started", json!({ "map": "E1M2", "skill": 3 }));
    let (_, state) = FeedSocket::fresh(&gateway);
    assert_eq!(
        table(&state["players"], "player game iwad pwads map arena paused"),
        json!([[
            "Ann",
            "doom",
            "freedoom1.wad",
            ["a.wad"],
            "E1M2",
            null,
            false
        ]])
    );
    page.send_event(3, "death", death());
    page.send_event(4, "saved", json!({ "slot": 2, "description": "a\nb\0" }));
    page.send_event(5, "level_completed", completed(70));
    page.close(1);

    let saved = feed.expect_all("player_joined game_started level_started death saved");
    assert_eq!(
        pick(&saved, "slot description"),
        json!([2, "a\u{FFFD}b\u{FFFD}"])
    );
    let level = feed.expect("level_completed");
    assert_eq!(
        pick(
            &level,
            "version player game map tics seconds kills totalSecrets"
        ),
        json!([1, "Ann", "doom", "E1M1", 70, 2.0, 4, 2])
    );
    assert_eq!(
        feed.expect_all("game_ended player_left")["reason"],
        "closed"
    );
    let numbers = feed
        .received
        .iter()
        .map(|it| it["number"].as_u64().unwrap());
    assert!(numbers.eq(0..=8));
}

#[test]
fn a_reported_time_does_not_rank() {
    let gateway = Gateway::start();
    playing(&gateway, "Ann").send_event(2, "level_completed", completed(1));
    let event = FeedSocket::open(&gateway, "after=0").until("level_completed");
    assert_eq!(pick(&event, "tics leaderboard"), json!([1, []]));
    assert_eq!(gateway.get("/api/v1/leaderboard").ok()["levels"], json!([]));
}

#[test]
fn a_lost_connection_duplicates_no_event_and_ends_the_game_only_without_a_reconnect() {
    let gateway = Gateway::start();
    let (ann, bob) = (playing(&gateway, "Ann"), playing(&gateway, "Bob"));
    let (mut feed, _) = FeedSocket::fresh(&gateway);
    drop(ann);
    assert_eq!(feed.expect("player_left")["reason"], "lost");
    // The third socket takes over from the second, which is still open.
    let _sockets = [(); 2].map(|()| {
        let mut ann = playing(&gateway, "Ann");
        ann.send_event(3, "death", death());
        ann.send_event(2, "resumed", json!({}));
        ann
    });
    drop(bob);
    feed.expect_all("player_joined death resumed player_left");
    // Ann's sockets answer no pings, so she times out too, but later than Bob.
    assert_eq!(feed.until("game_ended")["player"], "Bob");
}

#[test]
fn a_disconnected_game_ends_before_a_new_game_of_the_same_name_starts() {
    let gateway = Gateway::start();
    let crashed = playing(&gateway, "Ann");
    let (mut feed, _) = FeedSocket::fresh(&gateway);
    drop(crashed);
    feed.expect("player_left");
    let mut reopened = PageSocket::open(&gateway);
    reopened.join(1, "Ann", "another secret");
    reopened.send_event(1, "game_started", files());
    feed.expect_all("game_ended player_joined game_started");
}

#[test]
fn an_invalid_report_is_explained_and_the_player_stays_online() {
    let gateway = Gateway::start();
    let mut page = playing(&gateway, "Ann");
    let (mut feed, _) = FeedSocket::fresh(&gateway);
    let level = |map, skill| json!({ "map": map, "skill": skill });
    let reports = [
        ("dance", json!({}), "not a kind of report"),
        ("death", json!({}), "`map` is missing"),
        ("resumed", json!({ "why": 1 }), "not a fact of `resumed`"),
        ("level_started", level("E1M1", -1), "from 0 to 9"),
        (
            "level_started",
            level("LONGER_THAN_8", 1),
            "at most 8 bytes",
        ),
        ("playing", files(), "the number 0"),
        (
            "paused",
            json!({ "tag": vec!["a"; 301] }),
            "at most 300 facts",
        ),
        ("frag", super::frag(1, 2), "Only the host's seat"),
    ];
    for ((kind, fields, words), number) in reports.into_iter().zip(2..) {
        let reply = page.ask(event_request(1, number, kind, fields));
        let Reply::Refused { id: 0, message, .. } = reply else {
            panic!("{kind}: {reply:?}");
        };
        assert_contains(&message, words);
        assert_eq!(page.reply(), Reply::EventAck { id: 1, number });
    }
    let stray = event_request(9, 1, "death", death());
    page.assert_refused(stray, "not_joined", "send `join` first");
    page.report(1, json!({ "health": 5 }));
    page.send_event(20, "death", death());
    feed.expect("death");
}

#[test]
fn a_flood_of_reports_is_rate_limited() {
    let gateway = Gateway::start();
    let mut page = playing(&gateway, "Ann");
    (2..4000).for_each(|number| page.send(event_request(1, number, "death", death())));
    let mut replies = std::iter::repeat_with(|| page.reply());
    let rejection = replies.find(|reply| !matches!(reply, Reply::EventAck { .. }));
    let Some(Reply::Refused { id: 0, code, .. }) = rejection else {
        panic!("{rejection:?}");
    };
    assert_eq!(code, "rate_exceeded");
}

#[test]
fn a_pause_names_its_alarm_also_on_the_other_seats() {
    let gateway = Gateway::start();
    let (mut ann, mut bob) = (playing(&gateway, "Ann"), playing(&gateway, "Bob"));
    let (mut feed, _) = FeedSocket::fresh(&gateway);
    gateway.write(RUNNING, false);
    let alarms = table(&json!(gateway.alarms()), "id name source priority");
    assert_eq!(alarms[0][1], "Line stopped");
    let expression = format!("{{{RUNNING}.AlarmActiveUnackCount}} > 0");
    ann.send_event(2, "paused", json!({ "expr": [expression, "not ( one"] }));
    bob.send_event(2, "paused", json!({ "player": "Ann" }));
    assert_eq!(FeedSocket::fresh(&gateway).1["players"][0]["paused"], true);
    ann.send_event(3, "resumed", json!({}));
    for (kind, holders) in [
        ("paused", json!([[RUNNING], []])),
        ("paused", json!([[], ["Ann"]])),
        ("resumed", json!([[RUNNING], []])),
    ] {
        let event = feed.expect(kind);
        assert_eq!(pick(&event, "tags by"), holders);
        assert_eq!(table(&event["alarms"], "id name source priority"), alarms);
    }
    ann.send_event(4, "paused", json!({}));
    assert_eq!(feed.expect("paused")["alarms"], json!([]));
}

#[test]
fn an_alarm_is_found_behind_an_expression_tag_and_shown_only_to_its_readers() {
    let project = "
        [[tags]]
        path = '[t]Secret/Level'
        type = 'integer'
        value = 0
        alarms = [{ name = 'Low', priority = 'Low', mode = 'below', setpoint = 5 }]

        [[tags]]
        path = '[t]Hold'
        type = 'boolean'
        expression = '{[t]Secret/Level} < 5'

        [[access.folders]]
        path = '[t]Secret'
        read = 'operator'";
    let gateway = Site::with_project(project).serve(&["--anonymous-role", "player"]);
    let operator = gateway.token("reader --role operator");
    let mut page = PageSocket::open(&gateway);
    page.join(1, "Ann", "");
    page.send_event(1, "paused", json!({ "tag": "[t]Hold" }));
    let pause = |client| FeedSocket::open(client, "after=1").expect("paused");
    assert_eq!(pause(&operator)["alarms"][0]["source"], "[t]Secret/Level");
    assert_eq!(pick(&pause(&gateway), "tags alarms"), json!([[], []]));
    let (_, state) = FeedSocket::fresh(&gateway);
    assert_eq!(
        table(&state["players"], "paused alarms"),
        json!([[true, []]])
    );
}
