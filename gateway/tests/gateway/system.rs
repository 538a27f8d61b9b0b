//! The `[System]` tags.

use std::net::TcpListener;

use serde_json::json;

use crate::support::{PageSocket, RATE, Site, eventually};

const PROJECT: &str = "
    tags = [{ path = '[t]Busy', type = 'boolean', expression = '{[System]Players} > 0' }]

    [access]
    anonymous_role = 'operator'
    folders = [{ path = '[System]Project', read = 'admin' }]

    [[system.tags]]
    path = '[System]Pages'
    history = true
    alarms = [{ name = 'Watched', priority = 'Low', mode = 'above', setpoint = 0 }]";

#[test]
fn system_tags_report_the_gateway_and_behave_like_other_tags() {
    let gateway = Site::with_project(PROJECT).serve(&[]);
    let listing = gateway.get("/api/v1/tags?prefix=[System]").ok();
    let tags = listing["tags"].as_array().unwrap();
    assert_eq!(tags.len(), 26);
    assert!(tags.iter().all(|tag| tag["quality"] == 192), "{listing}");
    assert!(gateway.alarms().is_empty());
    let answer = gateway.put(&[("[System]Pages", json!(1))]);
    answer.assert_problem(409, "read_only", "[System]Pages");

    let mut page = PageSocket::open(&gateway);
    page.join(1, "Bob", "secret");
    gateway.await_value("[t]Busy", true);
    assert_eq!(gateway.active_alarms(), ["Watched"]);
    drop(page);
    gateway.await_value("[System]Pages", 0);
    assert_eq!(
        gateway.trend("[System]Pages"),
        json!([[0, 192], [1, 192], [0, 192]])
    );

    let mut page = PageSocket::open(&gateway);
    let claim = json!({ "arena": "a", "role": "host", "player": "", "started": false });
    page.ask(json!({ "seat": { "id": 1, "claim": claim } }));
    gateway.await_value("[System]Arenas", 1);
}

#[test]
fn an_unreachable_database_fills_the_buffer_and_raises_alarms() {
    let project = format!(
        "access.anonymous_role = 'operator'
        history.max_size_mb = 1
        tags = [{{ path = '{RATE}', type = 'integer', history = true }}]

        [[system.tags]]
        path = '[System]Historian/Connected'
        alarms = [{{ name = 'History database unreachable', priority = 'Low', mode = 'equal', setpoint = false }}]"
    );
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("postgres://plant@{}/history", silent.local_addr().unwrap());
    let gateway = Site::with_project(&project).serve(&["--historian-url", &url]);
    assert_eq!(gateway.active_alarms(), ["History database unreachable"]);
    let writes: Vec<_> = (0..200).map(|value| (RATE, json!(value))).collect();
    eventually("the buffer's alarm", || {
        gateway.put(&writes).ok();
        (gateway.active_alarms().len() >= 2).then_some(())
    });
    assert_eq!(gateway.active_alarms()[0], "History buffer nearly full");
    assert!(gateway.tag("[System]Historian/Backlog")["value"].as_i64() > Some(0));
}
