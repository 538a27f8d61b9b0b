//! History that `max_size_mb` removes before its retention ends.

use rustix::process::Signal;
use serde_json::json;

use super::{LEVEL, NOTE, wait_until_after};
use crate::support::{Gateway, Site, assert_contains, eventually, noise};

const CUT_SHORT: &str = "History retention cut short";
const SHORTENED: &str = "[System]Historian/RetentionShortened";

fn project(history: &str) -> String {
    format!(
        "access.anonymous_role = 'operator'
        history = {{ {history} }}
        tags = [
            {{ path = '{LEVEL}', type = 'float', value = 0.0, history = true }},
            {{ path = '{NOTE}', type = 'string', value = '', history = true }},
            {{ path = '[t]Plain', type = 'integer', value = 0 }},
        ]"
    )
}

/// Writes about 3 MB of samples and audit rows.
fn record(gateway: &Gateway) {
    let notes = Vec::from_iter((0..1100).map(|n| (NOTE, json!(noise(n, 900)))));
    notes.chunks(100).for_each(|it| _ = gateway.put(it).ok());
}

fn file_size(site: &Site) -> u64 {
    site.path("data/history.db").metadata().unwrap().len()
}

#[test]
fn an_alarm_and_every_query_report_shortened_retention_until_the_cause_is_gone() {
    let gateway = Site::with_project(&project("max_size_mb = 1")).serve(&[]);
    record(&gateway);
    gateway.await_value(SHORTENED, true);
    // A steady tag has lost nothing.
    assert_eq!(gateway.history(LEVEL, "from=-1h").ok()["complete"], true);
    let gateway = gateway.restart(Signal::TERM);
    gateway.await_value(SHORTENED, true);
    assert_eq!(gateway.active_alarms(), [CUT_SHORT]);
    let error = gateway.read("[System]Historian/LastError").to_string();
    assert_contains(&error, "max_size_mb");

    let admin = gateway.token("auditor --role admin");
    let notes = format!("/api/v1/history?path={NOTE}&from=-1h");
    for route in [
        &notes,
        &format!("{notes}&buckets=5"),
        "/api/v1/audit?from=-1h",
    ] {
        assert_eq!(admin.get(route).ok()["complete"], false, "{route}");
        let file = admin.get(&format!("{route}&format=csv"));
        assert_contains(file.header("content-disposition"), "-incomplete.csv");
    }
    // Nothing is lost from before the start, and a wrong path is still an error.
    let complete = |route: &str| admin.get(route).ok()["complete"].take();
    assert_eq!(complete("/api/v1/alarms/journal?from=-2h&to=-1h"), true);
    assert_eq!(gateway.history("[t]Typo", "from=-1h").status, 404);

    gateway.edit(&project("max_size_mb = 100"));
    gateway.await_value(SHORTENED, false);
    let lost_to = admin.get(&notes).ok()["lostTo"].as_i64().unwrap();
    wait_until_after(lost_to + 1);
    let rest = gateway.history(NOTE, &format!("from={}", lost_to + 1)).ok();
    assert_eq!(
        (&rest["complete"], rest.get("lostTo")),
        (&json!(true), None)
    );

    // A loss no longer counts once retention would have removed those rows anyway.
    wait_until_after(lost_to + 1000);
    gateway.edit(&project("retention = '1s', journal_retention = '1s'"));
    eventually("the loss to expire", || {
        (complete("/api/v1/audit?from=-1h") == true).then_some(())
    });
    assert_eq!(complete(&notes), true);
}

#[test]
fn a_lower_limit_shrinks_the_file_even_if_an_earlier_release_made_it() {
    let site = Site::with_project(&project(""));
    let gateway = site.serve(&[]);
    record(&gateway);
    gateway.stop(Signal::TERM);
    assert!(file_size(&site) > 2 << 20);
    let as_released = "PRAGMA auto_vacuum = NONE; VACUUM";
    site.database().execute_batch(as_released).unwrap();

    let gateway = site.serve(&[]);
    assert_eq!(gateway.trend(NOTE).as_array().unwrap().len(), 1103);
    gateway.edit(&project("max_size_mb = 1"));
    eventually("a smaller file", || {
        (file_size(&site) < 1100 << 10).then_some(())
    });
}
