//! `tagfrag repair`, on databases with damaged pages.

use std::collections::BTreeSet;

use rusqlite::Connection;
use rustix::process::Signal;
use tagfrag_timescale::Database;

use super::replaced_folder;
use crate::durability::{serve, until_stored};
use crate::saves::{DOOM, sized_doom};
use crate::support::{Client, Gateway, RATE, Site, assert_contains, eventually};

const PAGE: usize = 4096;
const SAMPLES: i64 = 8000;

fn save(slot: u8) -> Vec<u8> {
    sized_doom(&format!("SLOT {slot}"), 20_000)
}

/// A stopped gateway's site, with history, a user and three saves.
fn site_with_data() -> Site {
    let gateway = Gateway::start();
    let ann = gateway.user("ann", "player");
    for slot in 1..=3 {
        ann.upload(&format!("{DOOM}/{slot}"), &save(slot)).ok();
    }
    let mut writes: Vec<_> = (1001..=1000 + SAMPLES)
        .map(|value| (RATE, value.into()))
        .collect();
    // In order, they would be compressed into a single page.
    fastrand::Rng::with_seed(1).shuffle(&mut writes);
    writes
        .chunks(1000)
        .for_each(|batch| _ = gateway.put(batch).ok());
    let site = gateway.site.clone();
    assert!(gateway.stop(Signal::TERM).success());
    site
}

/// The number and the row count of each page of one `kind` in a table, in key order.
fn pages(site: &Site, file: &str, table: &str, kind: &str) -> Vec<(u32, i64)> {
    let database = Connection::open(site.path("data").join(file)).unwrap();
    let select = "SELECT pageno, ncell FROM dbstat WHERE name = ?1 AND pagetype = ?2 ORDER BY path";
    let mut select = database.prepare(select).unwrap();
    let rows = select
        .query_map([table, kind], |row| row.try_into())
        .unwrap();
    rows.map(Result::unwrap).collect()
}

/// Overwrites `pages` of a database with garbage, and returns the file's new contents.
fn corrupt(site: &Site, file: &str, pages: impl IntoIterator<Item = u32>) -> Vec<u8> {
    let mut bytes = std::fs::read(site.path("data").join(file)).unwrap();
    for page in pages {
        bytes[(page as usize - 1) * PAGE..][..PAGE].fill(0xa5);
    }
    site.put(&format!("data/{file}"), &bytes);
    bytes
}

fn written(client: &Client) -> BTreeSet<i64> {
    let trend = client.trend(RATE);
    let values = trend
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|point| point[0].as_f64());
    values
        .map(|value| value as i64)
        .filter(|&value| value > 1000)
        .collect()
}

#[test]
fn bad_pages_are_reported_and_a_repair_loses_only_their_own_rows() {
    let site = site_with_data();
    assert_contains(&site.command("repair"), "are not damaged");
    let leaves = pages(&site, "history.db", "blocks", "leaf");
    let select = "SELECT sum(count) FROM (SELECT count FROM blocks ORDER BY id LIMIT ?1 OFFSET ?2)";
    let lost: i64 =
        (site
            .database()
            .query_row(select, [leaves[2].1, leaves[0].1 + leaves[1].1], |row| {
                row.get(0)
            }))
        .unwrap();
    let damaged = corrupt(&site, "history.db", [leaves[2].0]);
    site.assert_fails(&["backup", "all.zip"], "history.db is damaged");
    assert!(!site.path("all.zip").exists());

    assert_contains(&site.command("repair"), "the rest is lost");
    assert_eq!(
        std::fs::read(replaced_folder(&site).join("history.db")).unwrap(),
        damaged
    );
    let gateway = site.serve(&[]);
    let left = written(&gateway);
    assert_eq!(left.len() as i64, SAMPLES - lost);
    let buckets = gateway.history(RATE, "from=-1h&buckets=1").ok();
    assert_eq!(
        buckets["series"][0]["buckets"][0]["max"],
        *left.last().unwrap() as f64
    );
}

#[test]
fn a_gateway_with_damaged_files_advises_a_repair_and_serves_the_readable_data() {
    let site = site_with_data();
    corrupt(
        &site,
        "history.db",
        [pages(&site, "history.db", "blocks", "leaf")[1].0],
    );
    corrupt(
        &site,
        "saves.db",
        [pages(&site, "saves.db", "bundles", "overflow")[0].0],
    );
    let gateway = site.serve(&[]);
    let ann = gateway.signed_in("ann");
    (gateway.history(RATE, "from=-1h")).assert_problem(
        503,
        "historian_unavailable",
        "tagfrag repair",
    );
    (ann.download(&format!("{DOOM}/1"))).assert_problem(503, "saves_unavailable", "tagfrag repair");
    assert_contains(&site.log(), "tagfrag repair");
    assert_eq!(ann.load(&format!("{DOOM}/2")), save(2));
    gateway.write(RATE, 9999);

    gateway.stop(Signal::KILL);
    site.command("repair");
    let gateway = site.serve(&[]);
    let ann = gateway.signed_in("ann");
    assert!(written(&gateway).contains(&9999));
    assert_eq!(ann.slots(), ["2 SLOT 2/", "3 SLOT 3/"]);
    assert_eq!(ann.load(&format!("{DOOM}/3")), save(3));
}

#[test]
fn a_lost_first_page_loses_nothing_even_after_a_restore() {
    let site = site_with_data();
    site.command("backup all.zip");
    site.command("restore all.zip");
    for file in ["accounts.db", "history.db", "saves.db"] {
        corrupt(&site, file, [1]);
    }
    site.assert_fails(
        &["serve"],
        "is damaged (file is not a database); run `tagfrag repair`",
    );
    assert!(!site.command("repair").contains("is lost"));
    let gateway = site.serve(&[]);
    assert_eq!(written(&gateway).len() as i64, SAMPLES);
    assert_eq!(gateway.signed_in("ann").load(&format!("{DOOM}/1")), save(1));
}

#[test]
fn lost_names_and_totals_are_found_again_elsewhere() {
    let site = site_with_data();
    for (file, tables) in [
        ("accounts.db", &["site", "users"][..]),
        ("history.db", &["gateway", "runs", "tags"]),
        ("saves.db", &["versions"]),
    ] {
        let leaves: Vec<_> = tables
            .iter()
            .flat_map(|it| pages(&site, file, it, "leaf"))
            .collect();
        corrupt(&site, file, leaves.into_iter().map(|(page, _)| page));
    }
    site.command("repair");
    site.command("user passwd ann --password-stdin");
    let gateway = site.serve(&[]);
    assert_eq!(written(&gateway).len() as i64, SAMPLES);
    assert_eq!(gateway.signed_in("ann").load(&format!("{DOOM}/1")), save(1));
}

#[test]
fn a_truncated_file_is_salvaged_and_a_file_of_garbage_is_refused() {
    let site = site_with_data();
    let bytes = std::fs::read(site.path("data/saves.db")).unwrap();
    for noise in [vec![7; 999], vec![]] {
        site.put("data/saves.db", noise);
        site.assert_fails(&["backup", "all.zip"], "data/saves.db is damaged");
        site.assert_fails(&["repair"], "Nothing in data/saves.db can be read");
    }
    site.put("data/saves.db", &bytes[..bytes.len() - 2 * PAGE]);
    site.command("repair");
    assert_eq!(
        site.serve(&[]).signed_in("ann").load(&format!("{DOOM}/1")),
        save(1)
    );
}

#[test]
fn after_a_shutdown_the_db_files_are_complete_without_their_logs() {
    let (site, copy) = (site_with_data(), Site::new());
    for file in ["data/accounts.db", "data/history.db", "data/saves.db"] {
        copy.put(file, std::fs::read(site.path(file)).unwrap());
    }
    let gateway = copy.serve(&[]);
    assert_eq!(written(&gateway).len() as i64, SAMPLES);
    assert_eq!(gateway.signed_in("ann").load(&format!("{DOOM}/3")), save(3));
}

#[test]
fn an_emptied_file_is_reported_and_its_log_is_not_thrown_away() {
    let gateway = Gateway::start();
    let (site, slot) = (gateway.site.clone(), format!("{DOOM}/1"));
    gateway.user("ann", "player").upload(&slot, &save(1)).ok();
    gateway.stop(Signal::KILL);
    site.put("data/saves.db", "");
    site.assert_fails(&["serve"], "it is empty, but its -wal file is not");
    site.command("repair");
    let gateway = site.serve(&[]);
    assert_eq!(gateway.signed_in("ann").load(&slot), save(1));

    gateway.stop(Signal::TERM);
    site.put("data/saves.db", "");
    let _gateway = site.serve(&[]);
    assert_contains(
        &site.log(),
        "saves.db was empty, so a new database was created",
    );
}

#[test]
fn a_new_user_does_not_get_the_saves_of_a_lost_user() {
    let site = site_with_data();
    let bytes = std::fs::read(site.path("data/accounts.db")).unwrap();
    site.put("data/accounts.db", &bytes[..2 * PAGE]);
    assert_contains(&site.command("repair"), "if no admin is left");
    for name in ["bob", "carl"] {
        site.command(&format!("user add {name} --role player --password-stdin"));
    }
    assert_eq!(site.serve(&[]).signed_in("carl").slots(), [""; 0]);
}

#[test]
fn after_a_repair_timescale_gets_the_whole_backlog_and_no_duplicates() {
    let database = Database::start();
    let mut sql = database.sql();
    let site = Site::new();
    let mut values = 1001..;
    let mut write = |gateway: &Gateway| {
        let writes = values.by_ref().take(300).map(|it| (RATE, it.into()));
        gateway.put(&Vec::from_iter(writes)).ok();
    };
    for (round, tables) in [&["runs"][..], &["gateway", "runs"]].iter().enumerate() {
        let gateway = serve(&site, &database);
        write(&gateway);
        until_stored(&database, RATE, 600 * round + 301);
        gateway.stop(Signal::KILL);
        // These rows stay in the backlog, because this run has no database.
        let gateway = site.serve(&[]);
        write(&gateway);
        gateway.stop(Signal::TERM);
        let leaves = tables
            .iter()
            .map(|it| pages(&site, "history.db", it, "leaf")[0].0);
        corrupt(&site, "history.db", Vec::from_iter(leaves));
        assert_contains(&site.command("repair"), "the rest is lost");

        let gateway = serve(&site, &database);
        let all = "SELECT FROM tagfrag.history WHERE path = $1 AND value > 1000";
        eventually("the waiting rows", || {
            let stored = sql.query(all, &[&RATE]).unwrap();
            (stored.len() == 600 * (round + 1)).then_some(())
        });
        gateway.stop(Signal::TERM);
        let rejected = "SELECT rejected FROM gateway";
        let rejected = site.database().query_row(rejected, [], |row| row.get(0));
        assert_eq!(rejected, Ok(0));
    }
}

#[test]
fn a_file_of_the_first_release_that_has_lost_its_first_page_loses_no_sample() {
    let site = Site::new();
    site.put("data/history.db", "");
    let released = tagfrag_historian::SCHEMA.migrations[..3].concat();
    let rows = "INSERT INTO tags (id, key, path) VALUES (1, '[t]a', '[t]A');
                INSERT INTO samples (seq, tag_id, time, quality, int_value) VALUES (1, 1, 5, 192, 7)";
    site.database().execute_batch(&(released + rows)).unwrap();
    corrupt(&site, "history.db", [1]);
    site.command("repair");
    let select = "SELECT path || int_value FROM samples JOIN tags ON id = tag_id";
    let found = site.database().query_row(select, [], |row| row.get(0));
    assert_eq!(found, Ok("[t]A7".to_owned()));
}
