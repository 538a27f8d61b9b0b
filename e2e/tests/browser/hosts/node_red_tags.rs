//! The package's nodes for tags and events, installed with npm.

use std::process::Command;

use rustix::process::Signal;
use serde_json::{Value, json};
use tagfrag_e2e::{FIRE, RATE, Tab, game};

use super::{Host, gateway_for_host, node_red};

/// `POST /read` and `/write` make a message of their body. `GET /seen` has every message that the nodes have sent.
fn flow(url: &str, token: &str) -> Value {
    let node = |id: &str, kind: &str, to: &[&str], mut members: Value| {
        let common = json!({ "id": id, "z": "tab", "type": kind, "gateway": "gateway", "x": 1, "y": 1, "wires": [to] });
        members
            .as_object_mut()
            .unwrap()
            .extend(common.as_object().unwrap().clone());
        members
    };
    let function = |id: &str, to: &[&str], code: &str| {
        node(id, "function", to, json!({ "func": code, "outputs": 1 }))
    };
    let mut nodes = vec![
        json!({ "id": "tab", "type": "tab" }),
        json!({ "id": "gateway", "type": "tagfrag-gateway", "url": url, "credentials": { "token": token } }),
        node(
            "follow",
            "tagfrag-subscribe",
            &["note"],
            json!({ "tag": RATE, "topic": "rate" }),
        ),
        node(
            "feed",
            "tagfrag-feed",
            &["note"],
            json!({ "types": "Game_Started, player_left" }),
        ),
        node("catch", "catch", &["note"], json!({})),
        function(
            "note",
            &[],
            "flow.set('seen', [...flow.get('seen') ?? [], msg])",
        ),
        node(
            "get",
            "http in",
            &["seen"],
            json!({ "method": "get", "url": "/seen" }),
        ),
        function(
            "seen",
            &["answer"],
            "msg.payload = flow.get('seen') ?? []; return msg",
        ),
        node("answer", "http response", &[], json!({})),
    ];
    for name in ["read", "write"] {
        let body = format!("{name}-body");
        nodes.extend([
            node(
                &format!("{name}-post"),
                "http in",
                &[&body, "answer"],
                json!({ "method": "post", "url": format!("/{name}") }),
            ),
            function(&body, &[name], "return { ...msg.payload }"),
            node(name, &format!("tagfrag-{name}"), &["note"], json!({})),
        ]);
    }
    nodes.into()
}

async fn until_seen(host: &Host, is_wanted: impl Fn(&Value) -> bool) {
    host.until_answer("/seen", |all| {
        all.as_array().unwrap().iter().any(&is_wanted)
    })
    .await;
}

async fn until_error(host: &Host, words: &str) {
    until_seen(host, |it| {
        it["error"]["message"]
            .as_str()
            .is_some_and(|it| it.contains(words))
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn tags_and_events_reach_a_flow_and_fail_safe() {
    let (port, mut gateway) = gateway_for_host();
    let (mut host, url) = (
        node_red::start(port).await,
        format!("http://127.0.0.1:{}", gateway.port),
    );
    std::fs::write(
        host.folder.path().join("tagfrag.tgz"),
        gateway.download("/res/tagfrag/node-red.tgz"),
    )
    .unwrap();
    let mut npm = Command::new("npm");
    npm.args(["install", "--offline", "--silent", "./tagfrag.tgz"]);
    assert!(
        npm.current_dir(host.folder.path())
            .status()
            .unwrap()
            .success()
    );
    host.process.restart();
    host.until_answer("/flows", Value::is_array).await;
    let token = gateway.token("node-red", "operator");
    host.post("/flows", &flow(&url, &token));
    until_seen(&host, |it| it["topic"] == "rate" && it["payload"] == 0).await;

    host.post("/write", &json!({ "topic": RATE, "payload": 12.5 }));
    until_seen(&host, |it| it["topic"] == "rate" && it["payload"] == 12.5).await;
    let audit = ureq::get(format!("{url}/api/v1/audit")).header(
        "Authorization",
        format!("Bearer {}", gateway.token("auditor", "admin")),
    );
    assert!(
        audit
            .call()
            .unwrap()
            .into_body()
            .read_to_string()
            .unwrap()
            .contains("node-red")
    );
    host.post("/read", &json!({ "topic": RATE, "id": 1 }));
    until_seen(&host, |it| {
        it["id"] == 1 && it["payload"] == 12.5 && it["quality"] == 192
    })
    .await;
    host.post("/read", &json!({ "topic": "[default]Missing", "id": 2 }));
    until_seen(&host, |it| {
        it["id"] == 2 && it["payload"].is_null() && it["quality"] == 519
    })
    .await;
    for (topic, payload, words) in [
        ("[System]Uptime", json!(1), "Uptime"),
        (RATE, json!({}), "msg.payload must be"),
        ("", json!(1), "Give the node a tag"),
    ] {
        host.post("/write", &json!({ "topic": topic, "payload": payload }));
        until_error(&host, words).await;
    }

    let tab = Tab::open(&gateway, "/empty").await;
    tab.expect_refused_connections();
    tab.add(&game("player=Ann", "")).await;
    until_seen(&host, |it| {
        it["topic"] == "game_started" && it["payload"]["player"] == "Ann"
    })
    .await;
    gateway.stop(Signal::KILL);
    until_seen(&host, |it| {
        it["topic"] == "rate" && it["payload"].is_null() && it["quality"] == 522
    })
    .await;
    host.post("/write", &json!({ "topic": FIRE, "payload": true }));
    until_error(&host, "Nothing was sent").await;
    // The gateway records that Ann was lost before Node-RED can be back.
    gateway.start_again();
    until_seen(&host, |it| it["topic"] == "player_left").await;
    gateway.write(RATE, 7.5);
    until_seen(&host, |it| it["topic"] == "rate" && it["payload"] == 7.5).await;
    assert_eq!(gateway.read(FIRE), false);

    host.post("/write", &json!({ "topic": FIRE, "payload": true }));
    gateway.until(FIRE, true).await;
    host.process.kill();
    gateway.until(FIRE, false).await;
    tab.close().await;
}
