//! Recording games, watching them and taking turns, against the running gateway.

mod api;
pub mod hosted;
mod keeping;
pub mod page;
mod solo;
mod turns;
mod watching;

use std::sync::LazyLock;

use serde_json::Value;
use tagfrag_engine::{Control, Game, Input};
use tagfrag_protocol::{FileHash, RecordClaim, RecordedGame, RosterEntry, WatchClaim};
use tagfrag_recording::Recording;

use crate::headless::test_game::{E1M1, SECOND, TestGame};
use crate::support::{Client, Site, eventually};

const LIST: &str = "/api/v1/recordings";
const OPEN_SITE: &str = "[access]\nanonymous_role = 'player'\n";

/// The log of a real game of Doom, a second at a time.
pub static SECONDS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let mut game = TestGame::start(Game::Doom, E1M1);
    let second = |number| {
        game.hold(Control::Forward, number % 2 == 0);
        game.0.apply(Input::Turn(100));
        game.run(SECOND);
        while game.0.next_event().unwrap().is_some() {}
        game.0.take_log()
    };
    (0..6).map(second).collect()
});

/// That game with a save of noise in it, which no compression makes smaller.
pub fn heavy_log(kib: usize) -> Vec<u8> {
    let noise = std::iter::repeat_with(|| fastrand::u8(..)).take(kib << 10);
    let file = Vec::from_iter(b"doomsav0.dsg\0".iter().copied().chain(noise));
    let length = (file.len() as u32).to_le_bytes();
    [&SECONDS[0][..], &[133], &length, &file, &SECONDS[1]].concat()
}

fn session(player: &str) -> String {
    format!("{player:x<16}")
}

pub fn claim(player: &str, serial: u32) -> RecordClaim {
    let iwad = tagfrag_assets::find("doom1.wad").unwrap();
    RecordClaim {
        session: session(player),
        serial,
        player: player.into(),
        game: RecordedGame {
            game: "doom".into(),
            files: vec![FileHash {
                name: iwad.name.into(),
                sha256: iwad.sha256.into(),
            }],
            skill: 3,
            warp: Some((1, 1)),
            ..RecordedGame::default()
        },
        ..RecordClaim::default()
    }
}

pub fn watch_claim(watcher: &str, source: &str) -> WatchClaim {
    WatchClaim {
        source: source.into(),
        session: session(watcher),
        player: watcher.into(),
        ..WatchClaim::default()
    }
}

impl Client {
    #[track_caller]
    pub fn recordings(&self, query: &str) -> Vec<Value> {
        let list = self.get(&format!("{LIST}?{query}")).ok();
        list["recordings"].as_array().unwrap().clone()
    }

    #[track_caller]
    pub fn recording_ids(&self, query: &str) -> Vec<String> {
        let id = |it: &Value| it["id"].as_str().unwrap().to_owned();
        self.recordings(query).iter().map(id).collect()
    }

    #[track_caller]
    pub fn recording(&self, id: &str) -> Recording {
        let response = self.get(&format!("{LIST}/{id}"));
        assert_eq!(response.status, 200, "{}", response.body);
        Recording::decode(&response.bytes).unwrap()
    }

    /// Uploads a whole game, and returns its id once it is stored.
    pub fn record(&self, claim: RecordClaim, log: &[u8]) -> String {
        let mut page = page::Page::open(self);
        let (id, _) = page.record(claim);
        page.finish(0, log).unwrap();
        id
    }
}

/// Waits until the disk has this much of a recording.
fn await_stored(site: &Site, id: &str, bytes: usize) {
    let database = rusqlite::Connection::open(site.path("data/recordings.db")).unwrap();
    let sql = "SELECT bytes FROM recordings WHERE id = ?1";
    eventually("the log to be stored", || {
        let stored = database.query_row(sql, [id], |row| row.get::<_, u32>(0));
        stored.ok().filter(|&stored| stored as usize >= bytes)
    });
}

/// The roster as `tic seat name`, for each change.
fn changes(roster: &[RosterEntry]) -> Vec<String> {
    let line = |it: &RosterEntry| format!("{} {} {}", it.tic, it.seat, it.player);
    roster.iter().map(line).collect()
}
