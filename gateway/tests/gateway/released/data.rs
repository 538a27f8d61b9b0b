//! Checks that a data folder from each release opens with all its data.

use std::path::Path;

use serde_json::{Value, json};
use tagfrag_timescale::Database;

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

fn site_with(release: &Path, databases: &[&str]) -> Site {
    let site = Site::with_project(&text(release.join("project.toml")));
    std::fs::create_dir(site.path("data")).unwrap();
    for name in databases {
        let database = rusqlite::Connection::open(site.path(&format!("data/{name}.db"))).unwrap();
        database
            .execute_batch(&text(release.join(format!("{name}.sql"))))
            .unwrap();
    }
    site
}

/// The data folder has no history, so each answer can come only from the database.
#[test]
fn a_released_schema_opens_whole_in_timescale_and_in_postgresql() {
    let hypertable = "CREATE EXTENSION IF NOT EXISTS timescaledb; SELECT create_hypertable('tagfrag.samples', 'time',
                      migrate_data => true, create_default_indexes => false)";
    for release in releases() {
        for (database, store, setup) in [
            (Database::start(), "TimescaleDB", hypertable),
            (Database::plain(), "PostgreSQL", ""),
        ] {
            database
                .sql()
                .batch_execute(&(text(release.join("postgres.sql")) + setup))
                .unwrap();
            let gateway = site_with(&release, &["accounts"]).serve(&[
                "--gateway-name=released",
                "--historian-url",
                &database.url(),
            ]);
            gateway
                .site
                .command(&format!("take-over --historian-url {}", database.url()));
            let (ann, admin) = (gateway.signed_in("ann"), gateway.signed_in("admin"));
            admin.await_value("[System]Historian/Store", store);
            admin.await_value("[System]Historian/Connected", true);
            let answers: Value = serde_json::from_str(&text(release.join("answers.json"))).unwrap();
            let requests = |user: &str| {
                answers["callers"][user]
                    .as_object()
                    .unwrap()
                    .iter()
                    .filter(|it| it.1.get("complete").is_some())
            };
            assert_eq!(requests("ann").count() + requests("admin").count(), 4);
            for (client, user) in [(ann, "ann"), (admin, "admin")] {
                for (url, wanted) in requests(user) {
                    assert_includes(&client.get(url).json(), wanted, url);
                }
            }
        }
    }
}

/// `answers.json` holds the release's own responses for that data.
#[test]
fn a_released_data_folder_opens_whole() {
    for release in releases() {
        let mut databases = vec!["accounts", "history", "saves"];
        databases.extend(
            release
                .join("recordings.sql")
                .exists()
                .then_some("recordings"),
        );
        let site = site_with(&release, &databases);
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
