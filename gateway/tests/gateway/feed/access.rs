//! Which events each reader may see.

use serde_json::json;

use super::{EventSource, FeedSocket, claim, completed, frag, playing, table};
use crate::support::Site;

#[test]
fn a_reader_gets_events_only_for_players_whose_tags_they_may_read() {
    let project = "[[access.folders]]\npath = '[Doom]Players/Boss'\nread = 'admin'";
    let gateway = Site::with_project(project).serve(&["--anonymous-role", "player"]);
    let limited = gateway.token("andon --role admin --prefix [Doom]Players/Ann");
    let admin = gateway.token("all --role admin");
    for (player, delay) in [("Boss", 0), ("Ann", 20)] {
        crate::leaderboard::rank(&gateway, player, delay);
    }
    let (mut boss, mut ann) = (playing(&gateway, "Boss"), playing(&gateway, "Ann"));
    boss.send_event(2, "level_completed", completed(10));
    ann.send_event(2, "level_completed", completed(20));
    boss.take_seat(claim("host", "Boss", false, None));
    let (peer, _) = ann.take_seat(claim("join", "Ann", false, None));
    boss.send(claim("host", "Boss", true, None));
    boss.send_event_as(2, 1, "frag", frag(1, peer));

    assert_eq!(
        FeedSocket::open(&admin, "after=0").until("frag")["killer"],
        "Boss"
    );
    for client in [&limited, &*gateway] {
        let mut feed = FeedSocket::open(client, "after=0");
        let last = feed.expect("time_ranked");
        feed.expect_all("player_joined game_started level_completed");
        feed.expect("match_started");
        assert_eq!(table(&last["leaderboard"], "player"), json!([["Ann"]]));
        let (_, state) = FeedSocket::fresh(client);
        assert_eq!(table(&state["players"], "player"), json!([["Ann"]]));
        let all = json!([feed.received, state, client.get("/api/v1/leaderboard").ok()]);
        assert!(!all.to_string().contains("Boss"), "{all}");
        let details = feed.ask(json!({ "type": "details", "player": "Boss" }));
        assert_eq!(details["code"], "not_found");
        feed.ask(json!({ "type": "positions", "intervalMs": 100 }));
        // If this reader's request had caused a `TrackPosition`, it would arrive before this ack.
        boss.send_event(2, "level_completed", completed(10));
    }
}

#[test]
fn a_browser_can_pass_a_token_and_its_revocation_ends_the_stream() {
    let gateway = Site::new().serve(&["--anonymous-role", "none"]);
    let token = gateway.site.command("token create andon --role viewer");
    let token = token.trim_end();
    let offer = format!("tagfrag-feed, {token}");
    let (mut socket, _) = FeedSocket::fresh(&gateway.with_header("sec-websocket-protocol", &offer));
    let mut source = EventSource::open(&gateway, &format!("token={token}"));
    assert_eq!(source.next().unwrap()["type"], "state");
    let foreign = gateway.with_header("origin", "http://other.example");
    let refused = foreign.get(&format!("/api/v1/feed?token={token}"));
    refused.assert_problem(403, "foreign_origin", "--allow-origin");

    gateway.site.command("token revoke andon");
    socket.assert_dropped("unknown_token", 1008);
    assert_eq!(source.last().unwrap()["code"], "unknown_token");
    let again = gateway.get(&format!("/api/v1/feed?token={token}"));
    again.assert_problem(401, "unknown_token", "revoked");
}

#[test]
fn a_reload_that_takes_the_role_away_ends_the_stream() {
    let project = |role| format!("[access]\nanonymous_role = '{role}'");
    let gateway = Site::with_project(&project("viewer")).serve(&[]);
    let (mut feed, _) = FeedSocket::fresh(&gateway);
    gateway.edit(&project("none"));
    feed.assert_dropped("forbidden", 1008);
}
