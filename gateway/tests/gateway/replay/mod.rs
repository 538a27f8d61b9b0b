//! `tagfrag replay`, on demos and recordings that the tests make.

mod add_ons;
pub mod demos;
mod errors;
mod exports;
mod games;
mod limits;
mod native_games;
mod outputs;
mod recordings;
pub mod runs;
mod stored_recordings;

use serde_json::Value;

use crate::support::{Site, assert_contains};

/// A temporary folder with an IWAD, under a name that does not reveal the game.
struct ReplayFolder(Site);

fn shareware() -> Vec<u8> {
    tagfrag_assets::find("doom1.wad").unwrap().bytes.into()
}

impl ReplayFolder {
    fn new() -> Self {
        Self::with_iwad(&shareware())
    }

    fn with_iwad(bytes: &[u8]) -> Self {
        let site = Site::new();
        site.put("game.bin", bytes);
        Self(site)
    }

    fn run(&self, arguments: &str) -> Result<String, String> {
        let line = format!("replay --iwad game.bin {arguments}");
        (self.0).run_with_input(&line.split_whitespace().collect::<Vec<_>>(), "")
    }

    /// Runs a replay and returns its summary, which must be the only output.
    fn replay(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(arguments).unwrap()).unwrap()
    }

    /// Asserts that the replay fails with all of these fragments, and leaves no new file.
    fn assert_fails(&self, arguments: &str, fragments: &[&str]) {
        let count = || std::fs::read_dir(self.0.path(".")).unwrap().count();
        let before = count();
        let message = self.run(arguments).expect_err(arguments);
        fragments
            .iter()
            .for_each(|fragment| assert_contains(&message, fragment));
        assert_eq!(count(), before, "{arguments}");
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.0.path(name)).unwrap()
    }

    /// A column of a CSV file, without its heading.
    fn column(&self, file: &str, heading: &str) -> Vec<String> {
        let mut sheet = csv::Reader::from_path(self.0.path(file)).unwrap();
        let index = sheet.headers().unwrap().iter().position(|h| h == heading);
        let cell = |row: csv::Result<csv::StringRecord>| row.unwrap()[index.unwrap()].to_owned();
        sheet.records().map(cell).collect()
    }
}

/// One field of each of a summary's levels.
fn level_fields(summary: &Value, field: &str) -> Value {
    let levels = summary["levels"].as_array().unwrap();
    levels.iter().map(|level| level[field].clone()).collect()
}
