//! Every acknowledged write is in history, even if the gateway or the database is killed.

mod samples;
mod timescale;
mod writer;

use rustix::process::Signal;
use serde_json::json;
use tagfrag_timescale::Database;

use crate::support::{Gateway, PageSocket, Site, eventually};

pub fn serve(site: &Site, database: &Database) -> Gateway {
    site.serve(&["--gateway-name=line1", "--historian-url", &database.url()])
}

/// Waits until the database has at least `count` good samples of `path`.
pub fn until_stored(database: &Database, path: &str, count: usize) {
    let mut sql = database.sql();
    let query = "SELECT count(*) FROM tagfrag.history WHERE path = $1 AND quality = 192";
    eventually("the samples to be forwarded", || {
        // The gateway may not have made the view yet.
        let found: i64 = sql.query_one(query, &[&path]).ok()?.get(0);
        (found >= count as i64).then_some(())
    });
}

#[test]
fn samples_reach_the_disk_without_a_flush_and_survive_a_crash() {
    const AMMO: &str = "[default]Doom/Players/Player1/Ammo";
    let gateway = Gateway::start();
    let mut page = PageSocket::open(&gateway);
    page.join(1, "Player1", "secret");
    // The samples never stop, so a writer that waited for a quiet moment would never commit them.
    let mut ammo = 4321..;
    eventually("the first sample", || {
        page.report(1, json!({ "ammo": ammo.next() }));
        gateway
            .site
            .samples()
            .into_iter()
            .find(|it| it.value == tagfrag_protocol::Value::Int(4321))
    });
    let gateway = gateway.restart(Signal::KILL);
    assert_eq!(gateway.trend(AMMO)[1], json!([4321, 192]));
}
