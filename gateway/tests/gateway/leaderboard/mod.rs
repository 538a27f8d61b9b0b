//! What the gateway does by replaying its recordings: the leaderboard, ghosts and demos.

mod coop;
mod ghosts;
mod keeping;
mod ranking;

use serde_json::{Value, json};
use tagfrag_engine::Game;
use tagfrag_protocol::RecordClaim;

use crate::recordings::page::Page;
use crate::replay::runs::{Run, short_data};
use crate::support::{Client, Gateway, Site, eventually};

const OPEN_SITE: &str = "[access]\nanonymous_role = 'player'\n";

/// Gives the gateway the files of [`Run::short`].
pub fn add_data(site: &Site, game: Game) {
    let iwad = short_data(game);
    site.put(&format!("data/wads/{}", iwad.name), &*iwad.bytes);
}

fn start(game: Game, project: &str) -> Gateway {
    let site = Site::with_project(&format!("{OPEN_SITE}{project}"));
    add_data(&site, game);
    site.serve(&[])
}

/// A run that waits for `delay` tics, and then leaves the first level.
pub fn finished_run(game: Game, delay: usize) -> Run {
    let mut run = Run::short(game);
    run.run(35 + delay).exit().run(5);
    run
}

fn claim(player: &str, run: &Run) -> RecordClaim {
    RecordClaim {
        session: format!("{:016x}", fastrand::u64(..)),
        player: player.into(),
        game: run.recorded.clone(),
        ..RecordClaim::default()
    }
}

/// Uploads a whole game, and returns its recording's id.
pub fn upload(client: &Client, player: &str, run: &Run) -> String {
    let mut page = Page::open(client);
    let (id, _) = page.record(claim(player, run));
    page.finish(0, &run.log).unwrap();
    id
}

/// Waits until the gateway has dealt with every single player's claim that it has stored.
pub fn await_verifier(site: &Site) {
    let database = rusqlite::Connection::open(site.path("data/recordings.db")).unwrap();
    eventually("the claims to be verified", || {
        let count = database.query_row("SELECT count(*) FROM completions", [], |row| row.get(0));
        (count == Ok(0)).then_some(())
    });
}

/// Uploads a run of Doom, and waits until it has been verified. Returns its recording's id.
pub fn rank(gateway: &Gateway, player: &str, delay: usize) -> String {
    add_data(&gateway.site, Game::Doom);
    let id = upload(gateway, player, &finished_run(Game::Doom, delay));
    await_verifier(&gateway.site);
    id
}

fn levels(client: &Client) -> Value {
    client.get("/api/v1/leaderboard").ok()["levels"].take()
}

/// Each time on the leaderboard, as its map, its player and its tics.
fn times(client: &Client) -> Value {
    let mut rows = Vec::new();
    for level in levels(client).as_array().unwrap() {
        let times = level["times"].as_array().unwrap().iter();
        rows.extend(times.map(|time| json!([level["map"], time["player"], time["tics"]])));
    }
    rows.into()
}
