//! The schema and the manual's plug-in, against real messages.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use rustix::process::Signal;
use serde_json::{Value, json};
use tagfrag_engine::Game;
use tagfrag_peers::{Peer, blocks, example};

use super::{FeedSocket, claim, completed, death, frag, playing};
use crate::leaderboard::{add_data, finished_run, upload};
use crate::support::{Gateway, PageSocket, RUNNING};

fn requests() -> [Value; 3] {
    [
        json!({ "type": "ping", "id": "a" }),
        json!({ "type": "details", "player": "Ann", "id": 1 }),
        json!({ "type": "positions", "intervalMs": 29, "players": ["Ann"] }),
    ]
}

/// Makes the gateway send every type of message, and stops it.
fn every_message(gateway: Gateway) -> Vec<Value> {
    let (mut feed, _) = FeedSocket::fresh(&gateway);
    let recording = crate::leaderboard::rank(&gateway, "Ann", 0);
    crate::leaderboard::rank(&gateway, "Bob", 0);
    let admin = gateway.token("boss --role admin");
    admin.send(
        "DELETE",
        &format!("/api/v1/recordings/{recording}"),
        &[],
        "",
    );
    let (mut ann, mut bob) = (playing(&gateway, "Ann"), PageSocket::open(&gateway));
    bob.join(1, "Bob", "");
    ann.send_event(5, "level_completed", completed(100));
    ann.take_seat(claim("host", "Ann", false, None));
    let (peer, _) = bob.take_seat(claim("join", "Bob", false, None));
    ann.send(claim("host", "Ann", true, None));
    ann.send_event_as(2, 1, "frag", frag(1, peer));
    gateway.write(RUNNING, false);
    ann.send_event(2, "level_started", json!({ "map": "E1M1", "skill": 3 }));
    ann.send_event(3, "death", death());
    ann.send_event(4, "saved", json!({ "slot": 1, "description": "A" }));
    ann.send_event(6, "paused", json!({ "tag": RUNNING }));
    let mut requester = FeedSocket::open(&gateway, "after=99");
    requester.expect_all("gap state");
    for request in requests().into_iter().chain([json!({})]) {
        requester.ask(request);
    }
    ann.next_reply_after_lobbies();
    ann.send(json!({ "position": { "id": 1, "values": [1, 2, 3, 4, 5, 6, 7] } }));
    requester.expect("positions");
    let details = requester.ask(requests()[1].clone());
    assert!(details["position"].is_object(), "{details}");
    ann.send_event(7, "resumed", json!({}));
    for id in [2, 1] {
        ann.send(json!({ "close": { "id": id } }));
    }
    feed.until("player_left");
    gateway.signal(Signal::TERM);
    feed.until("dropped");
    [feed.received, requester.received].concat()
}

#[test]
fn the_schema_fits_real_messages_of_every_type_and_names_all_their_members() {
    let gateway = Gateway::start();
    let mut schema = gateway.get("/api/v1/feed/schema.json").ok();
    let messages = every_message(gateway);
    let references = schema["oneOf"].as_array().unwrap().iter();
    let name = |it: &Value| it["$ref"].as_str().unwrap().replace("#/$defs/", "");
    let kind = |it: &Value| it["type"].as_str().unwrap().to_owned();
    assert_eq!(
        references.map(name).collect::<BTreeSet<_>>(),
        messages.iter().map(kind).collect()
    );
    let mut validator = Peer::json_schema();
    let mut errors = |schema: &Value, all: Value| validator.call("errors", json!([schema, all]));
    let wrong = json!([{ "type": "frag" }, { "type": "pong", "time": "now" }]);
    assert_eq!(errors(&schema, wrong).as_array().unwrap().len(), 2);
    assert_eq!(errors(&schema, json!(messages)), json!([]));

    // The served schema allows unknown members. Forbidding them shows that none is undocumented.
    for definition in schema["$defs"].as_object_mut().unwrap().values_mut() {
        if definition["type"] == "object" {
            definition["additionalProperties"] = false.into();
        }
    }
    assert_eq!(errors(&schema, json!(messages)), json!([]));
    let shown = blocks("json")
        .into_iter()
        .filter(|(page, _)| page == "docs/reference/feed.md");
    let shown = shown.map(|(_, code)| serde_json::from_str::<Value>(&code).unwrap());
    let shown: Value = shown.filter(|it| it["type"].is_string()).collect();
    assert_eq!(
        (shown[0]["type"].as_str(), errors(&schema, shown.clone())),
        (Some("frag"), json!([]))
    );
    schema["oneOf"] = json!([{ "$ref": "#/$defs/request" }]);
    assert_eq!(errors(&schema, json!(requests())), json!([]));
}

#[test]
fn the_manuals_plug_in_runs() {
    let gateway = Gateway::start();
    let (mut page, run) = (playing(&gateway, "Ann"), finished_run(Game::Doom, 0));
    add_data(&gateway.site, Game::Doom);
    let address = gateway.address.to_string();
    let code = example("feed", "plug-in", &[("127.0.0.1:9188", &address)]);
    let mut python = Command::new("timeout");
    python.args(["60", "python3", "-u", "-c", &code]);
    python.env("no_proxy", "*").env_remove("TAGFRAG_TOKEN");
    let mut plug_in = python.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(plug_in.stdout.take().unwrap()).lines();
    let mut line = || lines.next().and_then(Result::ok).unwrap_or_default();
    let first = line();
    gateway.write(RUNNING, false);
    page.send_event(2, "paused", json!({ "tag": RUNNING }));
    page.send_event(3, "level_completed", completed(70));
    let (second, third) = (line(), line());
    upload(&gateway, "Bob", &run);
    let lines_printed = [first, second, third, line()];
    let id = rustix::process::Pid::from_child(&plug_in);
    rustix::process::kill_process(id, Signal::TERM).unwrap();
    plug_in.wait().unwrap();
    assert_eq!(
        lines_printed,
        [
            "Online: Ann",
            "Ann is held by: Line stopped",
            "Ann finished E1M1 in 2.0 s",
            "Bob has place 1 in E1M1",
        ]
    );
}
