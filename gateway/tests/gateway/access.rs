//! Roles, tokens and origins.

use serde_json::json;
use tagfrag_protocol::Reply;

use crate::support::{FIRE, Gateway, Page, Site, assert_says};

const ROLES: [&str; 5] = ["none", "viewer", "player", "operator", "admin"];

/// A project that sets no role, with an alarm that is active from the start.
const PROJECT: &str = "
    [[tags]]
    path = '[t]A'
    type = 'integer'
    value = 0
    history = true
    alarms = [{ name = 'Low', priority = 'Low', mode = 'below', setpoint = 5 }]";

#[test]
fn every_route_and_message_needs_its_role() {
    for (rank, role) in ROLES.into_iter().enumerate() {
        let gateway = Site::with_project(PROJECT).serve(&["--anonymous-role", role]);
        let allowed = |least| ROLES[..=rank].contains(&least);
        let alarm = gateway.get("/api/v1/alarms").json()["alarms"][0]["id"].to_string();
        let alarm = alarm.trim_matches('"');
        for (least, answer) in [
            ("none", gateway.get("/healthz")),
            ("none", gateway.get("/readyz")),
            ("viewer", gateway.get("/api/v1/tags?path=[t]A")),
            ("viewer", gateway.get("/api/v1/tags?prefix=[t]")),
            ("viewer", gateway.get("/api/v1/alarms")),
            ("viewer", gateway.history("[t]A", "from=0")),
            ("operator", gateway.put(&[("[t]A", json!(1))])),
            ("operator", gateway.acknowledge(&json!(alarm))),
        ] {
            if allowed(least) {
                answer.ok();
            } else {
                answer.assert_problem(403, "forbidden", &format!("yours is {role}"));
            }
        }
        let mut page = Page::open(&gateway);
        let join = json!({ "id": 4, "player": "", "game": "doom", "session": "" });
        for (least, kind, fields) in [
            (
                "operator",
                "write",
                json!({ "id": 8, "path": "[t]A", "value": 2 }),
            ),
            (
                "operator",
                "acknowledge",
                json!({ "id": 9, "alarms": [alarm] }),
            ),
            (
                "viewer",
                "subscribe",
                json!({ "id": 1, "source": { "tag": "[t]A" } }),
            ),
            (
                "viewer",
                "subscribe",
                json!({ "id": 2, "source": { "expr": "1" } }),
            ),
            (
                "viewer",
                "subscribe",
                json!({ "id": 3, "source": "alarms" }),
            ),
            ("player", "join", join),
        ] {
            let request = json!({ kind: fields });
            if allowed(least) {
                let reply = page.ask(request);
                assert!(!matches!(reply, Reply::Refused { .. }), "{reply:?}");
            } else {
                page.assert_refused(request, "forbidden", "--anonymous-role");
            }
        }
        if allowed("viewer") && !allowed("operator") {
            assert_eq!(gateway.read("[t]A"), json!([0, 192]));
            assert_eq!(gateway.alarms()[0]["acked"], false);
        }
    }
}

#[test]
fn a_project_that_sets_no_role_grants_none() {
    let gateway = Site::with_project(PROJECT).serve(&[]);
    let answer = gateway.get("/api/v1/tags");
    answer.assert_problem(403, "forbidden", "yours is none");
}

#[test]
fn a_role_below_the_projects_is_explained() {
    let gateway = Site::new().serve(&["--anonymous-role", "viewer"]);
    let welcome = Page::connect(&gateway).ask(json!({ "hello": { "token": null } }));
    let Reply::Welcome { role, notice } = welcome else {
        panic!("{welcome:?}");
    };
    assert_eq!(role, "viewer");
    assert_says(notice.as_ref().unwrap(), "not the project's operator");
    assert_says(&gateway.site.log(), &notice.unwrap());
}

#[test]
fn a_token_is_refused_rather_than_taken_for_anonymous() {
    let gateway = Gateway::start();
    let get = |value| gateway.send("GET", "/api/v1/tags", &[("authorization", value)], "");
    let answer = get("Bearer abc");
    answer.assert_problem(401, "unknown_token", "leave it out");
    assert!(answer.header("www-authenticate").starts_with("Bearer"));
    get("Basic Zm9yOnByb3h5").ok();

    let mut page = Page::connect(&gateway);
    let hello = json!({ "hello": { "token": "abc" } });
    page.assert_refused(hello, "unknown_token", "leave it out");
    assert_eq!(page.closed(), 1008);
}

#[test]
fn only_the_gateways_own_pages_may_act() {
    let gateway = Gateway::start();
    let write = json!({ "writes": [{ "path": FIRE, "value": true }] }).to_string();
    let upgrade = |origin| {
        let headers = [
            ("origin", origin),
            ("connection", "upgrade"),
            ("upgrade", "websocket"),
            ("sec-websocket-version", "13"),
            ("sec-websocket-key", "AAAAAAAAAAAAAAAAAAAAAA=="),
        ];
        gateway.send("GET", "/api/v1/socket", &headers, "")
    };
    for origin in ["http://other.example", "http://127.0.0.1", "null"] {
        let headers = [("origin", origin)];
        for answer in [
            gateway.send("PUT", "/api/v1/tags", &headers, &write),
            gateway.send("POST", "/api/v1/alarms/ack", &headers, r#"{"ids":["a"]}"#),
            upgrade(origin),
        ] {
            answer.assert_problem(403, "foreign_origin", origin);
        }
    }
    assert_eq!(gateway.read(FIRE), json!([false, 192]));

    let own = format!("http://{}", gateway.address);
    let headers = [("origin", own.as_str())];
    gateway.send("PUT", "/api/v1/tags", &headers, &write).ok();
    assert_eq!(gateway.read(FIRE), json!([true, 192]));
    assert_eq!(upgrade(&own).status, 101);
}
