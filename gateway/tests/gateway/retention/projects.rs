//! Only a project that has a tag can shorten that tag's retention.

use serde_json::json;
use tagfrag_base::clock;
use tagfrag_timescale::Database;

use super::backfill::{backfill, long_ago};
use super::{count, serve, stop, stored_to};
use crate::support::{PageSocket, RATE, RUNNING, Site, eventually};

const LEVEL: &str = "[t]Level";
const WITNESS: &str = "[t]Witness";
const HEALTH: &str = "[Doom]Players/Bob/Health";
const PAGES: &str = "[System]Pages";
const AMMO: &str = "[default]Doom/Players/Bob/Ammo";

/// The project settings that record the built-in tags and the feed, with this retention.
fn built_in(age: &str) -> String {
    format!(
        "history = {{ retention = '{age}', journal_retention = '{age}' }}
        system.tags = [{{ path = '{PAGES}', history = true }}]
        players.tags = [{{ path = '[Doom]Players/*/Health', history = true }}]\n"
    )
}

/// A plant's project, which shares some tags with the demo.
fn plant(age: &str, level: &str) -> String {
    built_in(age)
        + &format!(
            "players.template.folder = '[default]Doom/Players'
            players.template.tags = [{{ path = 'Ammo', type = 'integer', history = true }}]
            tags = [
              {{ path = '{level}', type = 'integer', history = true }},
              {{ path = '{RATE}', type = 'integer', history = true }},
              {{ path = '{WITNESS}', type = 'integer', history.retention = '1d' }},
            ]"
        )
}

/// Runs `project` until retention has been applied to both stores. Asserts that exactly the paths
/// in `intact` still have all their old rows.
#[track_caller]
fn assert_keeps(site: &Site, database: &Database, project: Option<&str>, intact: &[&str]) {
    backfill(site, Some(database), &[WITNESS]);
    let gateway = serve(site, project, Some(database));
    let samples = |rows: &[String], path| count(rows, &format!("sample {path}"));
    let is_right = |rows: &Vec<String>| {
        let has_event = |path| count(rows, &format!("event {path}")) == 1;
        let is_right = |path| {
            let is_intact = intact.contains(&path);
            has_event(path) == is_intact
                && (path == "feed" || (samples(rows, path) == 3) == is_intact)
        };
        let paths = [LEVEL, RATE, AMMO, HEALTH, PAGES, "feed"];
        samples(rows, WITNESS) <= 1 && paths.into_iter().all(is_right)
    };
    let stores = || stored_to(site, Some(database), long_ago());
    eventually("a pass", || stores().iter().all(is_right).then_some(()));
    stop(gateway);
    assert!(stores().iter().all(is_right), "{:?}", stores());
}

#[test]
fn only_a_project_that_has_a_tag_shortens_its_retention_locally_or_in_timescale() {
    let (site, database) = (Site::new(), Database::start());
    let all = [LEVEL, RATE, AMMO, HEALTH, PAGES, "feed"];
    backfill(&site, Some(&database), &all);
    assert_keeps(&site, &database, Some(&plant("3650d", LEVEL)), &all);
    assert_keeps(&site, &database, None, &all);
    let another = built_in("1h") + "tags = [{ path = '[u]Other', type = 'float' }]";
    assert_keeps(&site, &database, Some(&another), &all);
    assert_keeps(&site, &database, Some(&plant("1h", "[t]Levle")), &[LEVEL]);
    assert_keeps(&site, &database, Some(&plant("1h", LEVEL)), &[]);
}

#[test]
fn rows_with_no_recorded_retention_are_kept_by_the_demo_and_by_another_project() {
    let another = built_in("1h") + "tags = [{ path = '[u]Other', type = 'float' }]";
    for project in [None, Some(&*another)] {
        let site = Site::new();
        std::fs::create_dir(site.path("data")).unwrap();
        let released = include_str!("../../releases/0.1.0/history.sql");
        site.database().execute_batch(released).unwrap();
        // Pretend that the 0.1.0 gateway ran for two more years. One tag's short retention shows
        // when a pass is over.
        let years_later = "UPDATE gateway SET alive_at = alive_at + 800 * 86400000;
                           UPDATE retentions SET max_age = 1000 WHERE key = '[t]count'";
        site.database().execute_batch(years_later).unwrap();
        let select = "SELECT alive_at FROM gateway";
        let alive_at: i64 = site
            .database()
            .query_row(select, [], |row| row.get(0))
            .unwrap();
        site.set_clock((alive_at - clock::now()) / 1000 + 60);
        let file = site.path("data/history.db");
        tagfrag_base::database::open(&file, &tagfrag_historian::SCHEMA, std::time::Duration::ZERO)
            .unwrap();
        let old = || stored_to(&site, None, alive_at - 1).remove(0);
        let mut expected = old();
        assert!(count(&expected, "sample [t]Count") > 1);

        let _gateway = serve(&site, project, None);
        let mut left = eventually("a pass", || {
            Some(old()).filter(|rows| count(rows, "sample [t]Count") <= 1)
        });
        for rows in [&mut expected, &mut left] {
            rows.retain(|row| row != "sample [t]Count");
        }
        assert_eq!(left, expected);
    }
}

#[test]
fn the_demo_applies_its_retention_in_a_folder_of_its_own() {
    let site = Site::new();
    backfill(&site, None, &[RATE, "feed"]);
    let _gateway = serve(&site, None, None);
    let in_force = [[format!("sample {RATE}")]];
    eventually("a pass", || {
        (stored_to(&site, None, long_ago()) == in_force).then_some(())
    });
}

#[test]
fn a_new_project_takes_the_feed_over_when_its_retention_is_edited() {
    let site = Site::new();
    backfill(&site, None, &["feed"]);
    stop(serve(&site, Some(&plant("3650d", LEVEL)), None));
    let another = |age| built_in(age) + "tags = [{ path = '[u]Other', type = 'float' }]";
    let gateway = serve(&site, Some(&another("2h")), None);
    gateway.edit(&another("1h"));
    eventually("a pass", || {
        stored_to(&site, None, long_ago())[0]
            .is_empty()
            .then_some(())
    });
}

#[test]
fn the_project_that_came_first_does_not_shorten_what_a_later_one_wants_kept() {
    let site = Site::new();
    let trial = built_in("1h") + "tags = [{ path = '[u]Other', type = 'float' }]";
    stop(serve(&site, Some(&trial), None));
    backfill(&site, None, &[HEALTH, "feed"]);
    stop(serve(&site, Some(&plant("3650d", LEVEL)), None));
    backfill(&site, None, &[WITNESS]);

    let _gateway = serve(&site, Some(&trial), None);
    let left = eventually("a pass", || {
        let left = stored_to(&site, None, long_ago()).remove(0);
        Some(left).filter(|rows| count(rows, "sample [t]Witness") <= 1)
    });
    assert_eq!(count(&left, "event feed"), 1);
    assert_eq!(count(&left, &format!("sample {HEALTH}")), 3);
}

const ALARMED: &str = "access.anonymous_role = 'operator'
    players.tags = [{ path = '[Doom]Players/*/Health', alarms = [
      { name = 'Hurt', priority = 'Low', mode = 'below', setpoint = 25 }] }]
    system.tags = [{ path = '[System]Pages', alarms = [
      { name = 'Watched', priority = 'Low', mode = 'above', setpoint = 0 }] }]

    [[tags]]
    path = '[default]Doom/Line/Rate'
    type = 'float'
    value = 0
    retain = true
    alarms = [{ name = 'Fast', priority = 'High', mode = 'above', setpoint = 1 }]

    [[tags]]
    path = '[t]Level'
    type = 'float'
    value = 0
    retain = true
    alarms = [{ name = 'Full', priority = 'Critical', mode = 'above', setpoint = 1 }]";

#[test]
fn listed_alarms_and_retained_values_wait_for_the_project_that_defines_them() {
    let site = Site::new();
    let gateway = serve(&site, Some(ALARMED), None);
    gateway.write(RATE, 2.5);
    gateway.write(LEVEL, 3.5);
    let mut page = PageSocket::open(&gateway);
    page.join(1, "Bob", "secret");
    page.report(1, json!({ "health": 10 }));
    eventually("every alarm", || {
        (gateway.alarms().len() == 4).then_some(())
    });
    gateway.shelve(&gateway.alarms()[0]["id"], 3600).ok();
    let listed = |gateway: &crate::support::Gateway| {
        let brief = |it: &serde_json::Value| json!([it["id"], it["acked"], it["shelvedUntil"]]);
        let mut alarms: Vec<_> = gateway
            .alarms()
            .iter()
            .map(|it| brief(it).to_string())
            .collect();
        alarms.sort();
        alarms
    };
    let before = listed(&gateway);
    drop(gateway);

    for project in [None, Some("access.anonymous_role = 'viewer'")] {
        let gateway = serve(&site, project, None);
        assert!(gateway.alarms().is_empty());
        assert_eq!(gateway.read(RUNNING)[0] == true, project.is_none());
        stop(gateway);
    }
    let gateway = serve(&site, Some(ALARMED), None);
    assert_eq!(listed(&gateway), before);
    let values = [RATE, LEVEL].map(|path| gateway.read(path));
    assert_eq!(values, [json!([2.5, 192]), json!([3.5, 192])]);
}

#[test]
fn a_tag_that_an_edit_loses_comes_back_with_its_value_and_its_unacknowledged_alarm() {
    let gateway = Site::with_project(ALARMED).serve(&[]);
    gateway.write(LEVEL, 3.5);
    gateway.write(LEVEL, 0.5);
    let before = gateway.alarms();
    let mistaken = ALARMED.replace("[t]Level", "[t]Levle");
    gateway.edit(&mistaken);
    assert!(gateway.alarms().is_empty());
    gateway.edit(ALARMED);
    assert_eq!(
        (gateway.alarms(), gateway.read(LEVEL)),
        (before.clone(), json!([0.5, 192]))
    );

    gateway.edit(&mistaken);
    let site = gateway.site.clone();
    stop(gateway);
    let gateway = serve(&site, Some(ALARMED), None);
    assert_eq!(
        (gateway.alarms(), gateway.read(LEVEL)),
        (before, json!([0.5, 192]))
    );
}
