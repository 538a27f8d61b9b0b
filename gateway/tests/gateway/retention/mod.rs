//! A wrong project, a wrong clock or a frozen process never causes stored data to be deleted.

mod backfill;
mod clocks;
mod projects;

use rustix::process::Signal;
use tagfrag_timescale::Database;

use crate::support::{Gateway, Site};

const DAY: i64 = 24 * 3600;

/// Starts a gateway with `project`, or with the demo if that is `None`.
fn serve(site: &Site, project: Option<&str>, database: Option<&Database>) -> Gateway {
    match project {
        Some(project) => site.put("project/project.toml", project),
        None if site.path("project").exists() => {
            std::fs::remove_dir_all(site.path("project")).unwrap();
        }
        None => {}
    }
    match database {
        Some(database) => crate::durability::serve(site, database),
        None => site.serve(&["--gateway-name=line1"]),
    }
}

fn stop(gateway: Gateway) {
    assert!(gateway.stop(Signal::TERM).success());
}

/// Lists the samples and events up to the time `to`, as `sample PATH` and `event SOURCE`. There is
/// one list for `history.db` and one for the database, if any. The feed's events have the source
/// `feed`.
fn stored_to(site: &Site, database: Option<&Database>, to: i64) -> Vec<Vec<String>> {
    let local = site.database();
    let select =
        "SELECT 'event ' || iif(kind = 'feed', kind, source) FROM journal WHERE time <= ?1";
    let mut select = local.prepare(select).unwrap();
    let rows = select.query_map([to], |row| row.get(0)).unwrap();
    let mut stores: Vec<Vec<String>> = vec![rows.map(Result::unwrap).collect()];
    stores[0].extend(
        site.samples()
            .iter()
            .filter(|it| it.time <= to)
            .map(|it| format!("sample {}", it.path)),
    );
    if let Some(database) = database {
        let select = "SELECT name FROM (
                          SELECT time, 'sample ' || path AS name FROM tagfrag.history
                          UNION ALL SELECT time, 'event ' || source FROM tagfrag.journal
                          UNION ALL SELECT time, 'event feed' FROM tagfrag.feed
                      ) AS every WHERE extract(epoch FROM time) * 1000 <= $1::int8";
        // The gateway may not have made the views yet.
        let rows = database.sql().query(select, &[&to]).unwrap_or_default();
        stores.push(rows.iter().map(|row| row.get(0)).collect());
    }
    stores.iter_mut().for_each(|rows| rows.sort());
    stores
}

fn count(rows: &[String], row: &str) -> usize {
    rows.iter().filter(|each| *each == row).count()
}
