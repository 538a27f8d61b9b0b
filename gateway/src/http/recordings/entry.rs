//! One recording as the API describes it.

use schemars::JsonSchema;
use serde::Serialize;
use tagfrag_games::recordings::{Summary, Viewer};
use tagfrag_games::wads::Wads;
use tagfrag_protocol::{FileHash, RosterEntry};

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct RecordingEntry {
    id: String,
    game: String,
    /// The names of the files that it was played with.
    iwad: String,
    pwads: Vec<String>,
    /// The first map.
    map: String,
    /// The players whom the caller may see, in the order in which they entered.
    players: Vec<String>,
    /// When the first tic began, in epoch milliseconds.
    started_at: i64,
    /// When the last tic so far ended.
    ended_at: i64,
    tics: u32,
    /// Whether the game is still being played.
    live: bool,
    /// The arena, for a level of a hosted match.
    arena: Option<String>,
    skill: u8,
    /// The log's size, before compression.
    bytes: usize,
    can_delete: bool,
    /// Why the recording cannot be played now. It names the file that is needed.
    missing: Option<String>,
    /// With `at`: the tic that was being played then.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tic: Option<u32>,
}

/// A game's id, and the files that it was played with.
type GameFiles = (String, Vec<FileHash>);

/// Describes recordings to one caller. It blocks on the wads folder, once for each set of files.
pub(super) struct Describer<'a> {
    wads: &'a Wads,
    viewer: &'a Viewer,
    /// What is missing for each set of files so far.
    checked: Vec<(GameFiles, Option<String>)>,
}

impl<'a> Describer<'a> {
    pub fn new(wads: &'a Wads, viewer: &'a Viewer) -> Self {
        Self {
            wads,
            viewer,
            checked: Vec::new(),
        }
    }

    fn missing(&mut self, Summary { game, .. }: &Summary) -> Option<String> {
        let data = (game.game.clone(), game.files.clone());
        if let Some((_, missing)) = self.checked.iter().find(|(known, _)| *known == data) {
            return missing.clone();
        }
        let plan = self.wads.plan_recorded(game, self.viewer.wads_denial());
        let missing = plan.err().map(|error| error.detail);
        self.checked.push((data, missing.clone()));
        missing
    }

    pub fn describe(&mut self, summary: Summary, roster: &[RosterEntry]) -> RecordingEntry {
        let mut players = Vec::new();
        for RosterEntry { player, .. } in roster {
            if !player.is_empty() && !players.contains(player) {
                players.push(player.clone());
            }
        }
        let mut files = summary.game.files.iter().map(|file| file.name.clone());
        RecordingEntry {
            iwad: files.next().unwrap_or_default(),
            pwads: files.collect(),
            can_delete: self.viewer.may_delete(&summary),
            missing: self.missing(&summary),
            id: summary.id,
            game: summary.game.game,
            map: summary.map,
            players,
            started_at: summary.started_at,
            ended_at: summary.ended_at,
            tics: summary.tics,
            live: summary.is_live,
            arena: summary.arena.map(|arena| arena.as_str().into()),
            skill: summary.skill,
            bytes: summary.bytes,
            tic: None,
        }
    }
}
