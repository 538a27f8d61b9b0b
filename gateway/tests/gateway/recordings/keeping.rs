//! The retention, the size limit, backups and repairs.

use rusqlite::Connection;
use rustix::process::Signal;

use super::*;
use crate::support::Gateway;

fn database(site: &Site) -> Connection {
    Connection::open(site.path("data/recordings.db")).unwrap()
}

/// Waits until the gateway has had its chance to delete: it does so between two flushes.
fn let_it_prune(gateway: &Client) {
    for serial in [1, 2] {
        gateway.record(claim("Witness", serial), &SECONDS[0]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn only_time_that_has_passed_ends_a_retention_and_never_that_of_a_ranked_recording() {
    let project = |table: &str| format!("{OPEN_SITE}[recordings]\n{table}\n");
    let site = Site::with_project(&project("retention = '365d'\nmax_size_mb = 5000"));
    site.set_clock(0);
    let gateway = site.serve(&[]);
    let [plain, ranked] = [1, 2].map(|serial| gateway.record(claim("Ann", serial), &SECONDS[0]));
    site.set_clock(10 * 365 * 86_400);
    let_it_prune(&gateway);
    site.set_clock(0);
    assert_eq!(gateway.recordings("player=Ann").len(), 2);

    // The default of 30 days does not take the place of what a project has asked for.
    let age = "UPDATE recordings SET stored_at = stored_at - 100 * 86400000 WHERE id = ?1";
    database(&site).execute(age, [&plain]).unwrap();
    gateway.edit(OPEN_SITE);
    let_it_prune(&gateway);
    assert_eq!(gateway.recordings("player=Ann").len(), 2);

    database(&site).execute(age, [&ranked]).unwrap();
    database(&site)
        .execute("INSERT INTO ranked VALUES (?1)", [&ranked])
        .unwrap();
    gateway.edit(&project("retention = '99d'"));
    eventually("the old one to go", || {
        (gateway.recording_ids("player=Ann") == [&*ranked]).then_some(())
    });
}

#[test]
fn a_flood_of_games_pushes_out_only_its_own_senders() {
    let gateway =
        Site::with_project(&format!("{OPEN_SITE}[recordings]\nmax_size_mb = 1")).serve(&[]);
    let others = gateway
        .user("ann", "player")
        .record(claim("", 1), &heavy_log(100));
    let flood = [1, 2, 3, 4].map(|serial| gateway.record(claim("Eve", serial), &heavy_log(400)));
    let mut left = eventually("the limit", || {
        Some(gateway.recording_ids("")).filter(|ids| ids.len() == 3)
    });
    let mut expected = [others, flood[2].clone(), flood[3].clone()];
    left.sort();
    expected.sort();
    assert_eq!(left, expected);
}

#[test]
fn recordings_are_in_a_backup_and_a_repair_keeps_those_that_can_be_read() {
    let gateway = Gateway::start();
    let site = gateway.site.clone();
    let small = gateway.record(claim("Ann", 1), &SECONDS.concat());
    let large = gateway.record(claim("Ann", 2), &heavy_log(50));
    let before = gateway.recording(&large);
    site.command("backup all.zip");
    assert!(gateway.stop(Signal::TERM).success());

    let sql = "SELECT min(pageno) FROM dbstat WHERE name = 'log_parts' AND pagetype = 'overflow'";
    let page: u32 = database(&site)
        .query_row(sql, [], |row| row.get(0))
        .unwrap();
    let mut file = std::fs::read(site.path("data/recordings.db")).unwrap();
    file[(page as usize - 1) * 4096..][..4096].fill(0xa5);
    site.put("data/recordings.db", file);
    crate::support::assert_contains(&site.command("repair"), "recordings.db");
    let gateway = site.serve(&[]);
    assert_eq!(gateway.recording_ids(""), [&*small]);
    assert_eq!(gateway.recording(&small).log, SECONDS.concat());

    gateway.stop(Signal::TERM);
    site.command("restore all.zip");
    assert_eq!(site.serve(&[]).recording(&large), before);
}

#[test]
fn each_mistake_under_recordings_is_named_with_its_fix() {
    for (line, words) in [
        ("retention = 'a month'", "write it as \"30d\""),
        ("max_size_mb = 0", "max_size_mb"),
        ("retension = '1d'", "retention"),
    ] {
        let site = Site::with_project(&format!("[recordings]\n{line}\n"));
        crate::support::assert_contains(&site.run_with_input(&["check"], "").unwrap_err(), words);
    }
}
