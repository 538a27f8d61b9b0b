//! Recording a game, watching it and racing its ghost, on the page socket.

use serde::{Deserialize, Serialize};

use crate::{FileHash, LoadPlan};

/// The path of the watchers' sockets, relative to the gateway's base URL. A watcher's socket is at this
/// path plus the recording's id, and is opened as the relay's is.
pub const WATCH_PATH: &str = "system/doom-watch/";

/// The most of a log that one `Append` carries, so that it fits in a frame as JSON.
pub const MAX_APPEND_BYTES: usize = 12 << 10;

/// What an engine has to be started with to play a log. Recordings store this type, so its field names
/// are fixed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RecordedGame {
    /// The game's id.
    pub game: String,
    /// The IWAD, and then the add-ons in load order.
    pub files: Vec<FileHash>,
    /// Whether the log is that of one level of a hosted match. Such a log has its own map and skill.
    pub hosted: bool,
    /// The skill level, from 1 to 5.
    pub skill: u8,
    /// The episode and the map, or `None` for the title screen.
    pub warp: Option<(u8, u8)>,
    /// Hexen's class, from 0.
    pub class: u8,
    /// The value of `config.extraArgs`.
    pub extra_args: Vec<String>,
    /// Whether the game starts from the save that the log brings.
    pub from_save: bool,
}

/// What a player allows to be done with a game.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sharing {
    /// Whether the game is kept as a recording.
    pub record: bool,
    /// Whether others may watch it while it is played.
    pub watchable: bool,
}

impl Default for Sharing {
    fn default() -> Self {
        Self {
            record: true,
            watchable: true,
        }
    }
}

/// Opens the log of a single player's game. The component sends it again when any of it changes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RecordClaim {
    /// The component's secret, as in `Join`.
    pub session: String,
    /// Tells this game from the component's other games.
    pub serial: u32,
    /// The player's name, as in `Join`.
    pub player: String,
    /// How the game was started.
    pub game: RecordedGame,
    /// What the player allows.
    pub sharing: Sharing,
    /// The id of the recording whose controls have been passed to this session, and which goes on.
    pub continues: Option<String>,
}

/// Who is watching one player.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Audience {
    /// How many are watching.
    pub watchers: u32,
    /// The watcher who has waited longest for the controls, or empty.
    pub next: String,
}

/// A request to watch. The component sends it again when `wants_controls` or `view` changes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WatchClaim {
    /// `player:<name>`, `arena:<name>` or `recording:<id>`.
    pub source: String,
    /// The component's secret, as in `Join`.
    pub session: String,
    /// The name under which the watcher would play, as in `Join`.
    pub player: String,
    /// The seat in view. It is that seat's controls which the watcher may want.
    pub view: u8,
    /// Whether the watcher asks for the controls.
    pub wants_controls: bool,
}

/// From this tic on, a seat has this player. Recordings store this type, so its field names are fixed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RosterEntry {
    /// How many tics of the log come before the change.
    pub tic: u32,
    /// The seat, from 0. A single player has seat 0.
    pub seat: u8,
    /// The player's name. It is empty if the seat has no player, or none whom this watcher may watch.
    pub player: String,
}

/// The game that a watcher is to show. It comes again when any of it changes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WatchView {
    /// The recording's id, which a game has even if it is not kept.
    pub recording: String,
    /// Opens the socket that brings the log. If it changes, the log has to be fetched anew.
    pub ticket: String,
    /// How the game was started.
    pub game: RecordedGame,
    /// The files to load, which are those of `game`.
    pub plan: LoadPlan,
    /// Every change of players so far, in order.
    pub roster: Vec<RosterEntry>,
    /// The seats that the match's own bots have now.
    pub bot_seats: Vec<u8>,
    /// The player whom `player:<name>` has asked for, as spelt in `roster`. Otherwise empty.
    pub focus: String,
    /// Whether the game is still being played.
    pub is_live: bool,
}

/// The controls have been passed to a watcher.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Turn {
    /// The game goes on from the end of its log, which has this length. `Record` continues that log.
    Solo(u32),
    /// The seat in this arena is reserved for the watcher's session. `Play` takes it.
    Hosted(String),
}

/// Asks for a ghost in one level.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GhostClaim {
    /// `best`, `mine`, `recording:<id>`, `recording:<id>/<player>` or `player:<name>`.
    pub source: String,
    /// The racing player's name, for `mine`.
    pub player: String,
    /// The game's id.
    pub game: String,
    /// The IWAD, and then the add-ons in load order.
    pub files: Vec<FileHash>,
    /// The map's lump name.
    pub map: String,
    /// The skill level, from 1 to 5.
    pub skill: u8,
}

/// A part of the way that a ghost takes through a level.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GhostTrack {
    /// Whose ghost it is. It is empty if there is no ghost for this level.
    pub player: String,
    /// The tic of the level that `poses` starts at. Any poses from that tic on are replaced.
    pub from: u32,
    /// Three numbers for each tic, which only the engine reads.
    pub poses: Vec<i32>,
}
