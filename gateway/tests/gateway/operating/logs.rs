//! The JSON log.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Site, assert_contains};

fn lines(log: &str) -> Vec<Value> {
    let parse = |line| serde_json::from_str(line).unwrap_or_else(|_| panic!("{line}"));
    log.lines().map(parse).collect()
}

#[test]
fn each_line_is_an_object_and_no_address_is_logged() {
    let site = Site::new();
    let gateway = site.serve(&[
        "--log-format=json",
        "--log-level=debug",
        "--gateway-name=Line \"3\"",
    ]);
    assert_eq!(gateway.get("/api/v1/feed?token=hush").status, 401);
    assert!(gateway.stop(Signal::TERM).success());
    let lines = lines(&site.log());
    assert_eq!(lines[0]["gateway"], "Line \"3\"");
    let request = lines.iter().find(|line| line["level"] == "DEBUG").unwrap();
    let fields = ["method", "route", "status", "code", "peer"].map(|name| &request[name]);
    assert_eq!(
        json!(fields),
        json!(["GET", "/api/v1/feed", 401, "unknown_token", "127.0.0.1"])
    );
    assert_eq!(lines.last().unwrap()["message"], "Stopped.");
    assert!(!site.log().contains("hush"));
}

#[test]
fn no_level_hides_the_first_password_or_a_failure() {
    let site = Site::new();
    let flags = ["serve", "--log-format=json", "--log-level=error"];
    let _first = site.serve(&flags[1..]);
    assert!(!site.run(&flags).0);
    for (log, words) in [
        (site.log(), "with the password"),
        (site.command_log(), "Another gateway is using"),
    ] {
        let [line] = lines(&log).try_into().unwrap();
        assert_contains(line["message"].as_str().unwrap(), words);
    }
}
