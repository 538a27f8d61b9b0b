//! Checks that a data folder from each release opens with all its data.

use serde_json::{Value, json};

use super::{releases, text};
use crate::feed::listener::FeedSocket;
use crate::support::Site;

/// Asserts that `found` equals `wanted`, except that a later release may add members to objects.
#[track_caller]
pub fn assert_includes(found: &Value, wanted: &Value, location: &str) {
    match (found, wanted) {
        (Value::Object(_), Value::Object(members)) => {
            for (name, wanted) in members {
                assert_includes(&found[name], wanted, &format!("{location} {name}"));
            }
        }
        (Value::Array(all), Value::Array(wanted)) if all.len() == wanted.len() => {
            for (found, wanted) in all.iter().zip(wanted) {
                assert_includes(found, wanted, location);
            }
        }
        _ => assert_eq!(found, wanted, "{location}"),
    }
}

/// `answers.json` holds the release's own responses for that data.
#[test]
fn a_released_data_folder_opens_whole() {
    for release in releases() {
        let site = Site::with_project(&text(release.join("project.toml")));
        std::fs::create_dir(site.path("data")).unwrap();
        for name in ["accounts", "history", "saves"] {
            let database =
                rusqlite::Connection::open(site.path(&format!("data/{name}.db"))).unwrap();
            database
                .execute_batch(&text(release.join(format!("{name}.sql"))))
                .unwrap();
        }
        site.command("backup all.zip");
        site.command("restore all.zip");
        let answers: Value = serde_json::from_str(&text(release.join("answers.json"))).unwrap();
        let gateway = site.serve(&[]);
        assert!(
            !site.log().contains("WARN") && !site.log().contains("password"),
            "{}",
            site.log()
        );

        let hmi = gateway.with_token(answers["token"].as_str().unwrap());
        let guest = hmi
            .post("/api/v1/tokens", json!({ "user": "cy@example.com" }))
            .ok();
        for (caller, requests) in answers["callers"].as_object().unwrap() {
            let client = match caller.as_str() {
                "token" => hmi.clone(),
                "guest" => gateway.with_token(guest["token"].as_str().unwrap()),
                user => gateway.signed_in(user),
            };
            for (url, wanted) in requests.as_object().unwrap() {
                let response = client.get(url);
                let found = if wanted.is_string() {
                    json!(response.body)
                } else {
                    response.json()
                };
                assert_includes(&found, wanted, &format!("{caller} {url}"));
            }
        }
        let mut feed = FeedSocket::open(&gateway.signed_in("ann"), "after=0");
        for wanted in answers["feed"].as_array().unwrap() {
            assert_includes(&feed.next(), wanted, "the feed");
        }
    }
}
