//! Finds each game's default IWAD. Unlike a load plan, this hashes no files.

use serde::Serialize;
use tagfrag_engine::Game;

use super::Planner;
use crate::wads::{FolderListing, Wads};

/// Whether one game has the data to start.
#[derive(Debug)]
pub struct GameAvailability {
    /// The default IWAD, or `None` if the game cannot start.
    pub data: Option<DefaultData>,
    /// One message for each file that seems to be meant as the game's IWAD, and is unusable.
    pub problems: Vec<String>,
}

/// A game's default IWAD.
#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct DefaultData {
    name: String,
    title: &'static str,
    maps: usize,
    /// Whether the file is embedded in the gateway instead of in the wads folder.
    pub bundled: bool,
}

impl Wads {
    /// The availability of every game, from the embedded files and, if `with_folder`, the
    /// operator's files.
    pub fn availability(&self, with_folder: bool) -> Vec<(Game, GameAvailability)> {
        let entries = if with_folder {
            self.list().0
        } else {
            Vec::new()
        };
        let availability_of = |game| {
            let mut planner = Planner {
                game,
                bundled: &self.bundled,
                maps: &self.maps,
                listing: FolderListing(entries.clone()),
                denial: None,
                problems: Vec::new(),
            };
            let data = planner.best_iwad(|_| true);
            let data = data.map(|(iwad, edition)| DefaultData {
                name: iwad.name.clone(),
                title: edition.title,
                maps: iwad.contents.maps().len(),
                bundled: iwad.blob.asset().is_some(),
            });
            if data.is_none() {
                planner.report_unusable_iwads();
            }
            planner.report_incomplete_iwads(data.is_some());
            let problems = planner.problems;
            (game, GameAvailability { data, problems })
        };
        Game::ALL.map(availability_of).into()
    }
}
