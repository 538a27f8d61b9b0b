//! Events that arrive after their game has ended.

use serde_json::{Value, json};
use tagfrag_protocol::Reply;

use super::{FeedSocket, completed, death, event_request, files, frag, pick, playing, table};
use crate::support::{Gateway, PageSocket};

/// The backlog request for the game that [`playing`] started, with these members changed.
fn backlog(changes: &Value) -> Value {
    let mut game = json!({
        "account": "", "game": "doom", "player": "Ann", "session": "secret-of-Ann", "name": "Ann",
        "arena": null, "peers": [], "ended": true,
    });
    for (name, value) in changes.as_object().unwrap() {
        game[name] = value.clone();
    }
    json!({ "backlog": { "id": 1, "game": game } })
}

fn opened(gateway: &Gateway, changes: &Value) -> PageSocket {
    let mut page = PageSocket::open(gateway);
    assert_eq!(page.ask(backlog(changes)), Reply::Done { id: 1 });
    page
}

#[test]
fn late_reports_count_once_and_bring_nobody_online() {
    let gateway = Gateway::start();
    let (mut feed, _) = FeedSocket::fresh(&gateway);
    let mut page = playing(&gateway, "Ann");
    page.send_event(2, "death", death());
    drop(page);
    feed.expect_all("player_joined game_started death player_left");

    for _ in 0..2 {
        let mut page = opened(&gateway, &json!({}));
        page.send(event_request(1, 0, "playing", files()));
        page.send_event(2, "death", death());
        page.send_event(3, "level_completed", completed(70));
        assert_eq!(FeedSocket::fresh(&gateway).1["players"], json!([]));
        page.close(1);
    }
    let level = feed.expect("level_completed");
    assert_eq!(
        pick(&level, "player iwad late"),
        json!(["Ann", "freedoom1.wad", true])
    );
    feed.expect("game_ended");
    let _next = playing(&gateway, "Bob");
    feed.expect("player_joined");
}

#[test]
fn an_unknown_past_game_starts_and_ends_but_not_under_a_users_name() {
    let gateway = Gateway::start();
    gateway.site.add_user("Ann", "player");
    let (mut feed, _) = FeedSocket::fresh(&gateway);
    let mut page = opened(&gateway, &json!({}));
    page.send_event(1, "game_started", files());
    page.close(1);
    let end = feed.expect_all("game_started game_ended");
    assert_eq!(pick(&end, "player late"), json!(["Ann-2", true]));
}

#[test]
fn a_hosts_late_frags_count_once() {
    let gateway = Gateway::start();
    let host = json!({ "arena": "Pit", "peers": [[1, "Ann"], [2, "Bob"]] });
    for _ in 0..2 {
        opened(&gateway, &host).send_event(1, "frag", frag(1, 2));
    }
    let board = gateway.get("/api/v1/leaderboard").ok();
    let scores = table(&board["frags"], "player frags deaths");
    assert_eq!(scores, json!([["Ann", 1, 0], ["Bob", 0, 1]]));
}

#[test]
fn a_backlog_needs_its_own_account_the_player_role_and_valid_details() {
    let gateway = Gateway::start();
    let mut page = PageSocket::open(&gateway);
    for (changes, code, words) in [
        (
            json!({ "account": "another" }),
            "wrong_owner",
            "Another user played",
        ),
        (json!({ "session": "" }), "bad_value", "`session`"),
        (
            json!({ "peers": [[1, "a\n"]], "arena": "Pit" }),
            "bad_value",
            "`peers`",
        ),
        (json!({ "peers": [[1, "a"]] }), "bad_value", "`arena`"),
        (json!({ "arena": "?" }), "bad_arena", "1 to 64"),
    ] {
        page.assert_refused(backlog(&changes), code, words);
    }
    let mut page = PageSocket::open(&gateway.user("vic", "viewer"));
    let Reply::Saves { owner, .. } = page.ask(json!({ "saves": { "id": 2 } })) else {
        panic!("there is no list of saves");
    };
    let own = json!({ "account": owner.unwrap().account });
    page.assert_refused(backlog(&own), "forbidden", "role player");
}
