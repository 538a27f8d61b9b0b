//! All that is known about a recording without reading its log.

use serde::{Deserialize, Serialize};
use tagfrag_access::tickets::ArenaName;
use tagfrag_protocol::{RecordedGame, RosterEntry};
use tagfrag_recording::{ClockPoint, Header, TimelineMark};

use super::roster::Roster;

/// A recording, less its log, its clock and its marks. The fields that are not skipped are stored as
/// JSON, so their names are fixed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    /// The recording's id.
    #[serde(skip)]
    pub id: String,
    /// How the game was started.
    pub game: RecordedGame,
    /// The arena of a hosted match's level.
    pub arena: Option<ArenaName>,
    /// The first map, or empty before the game has entered one.
    pub map: String,
    /// The skill level of that map.
    pub skill: u8,
    pub(super) roster: Roster,
    /// The key of the only component that may append to a single player's log.
    pub(super) writer: String,
    /// When the first tic began, in epoch milliseconds.
    #[serde(skip)]
    pub started_at: i64,
    /// When the last tic so far ended.
    #[serde(skip)]
    pub ended_at: i64,
    /// The log's length in tics.
    #[serde(skip)]
    pub tics: u32,
    /// The log's length in bytes.
    #[serde(skip)]
    pub bytes: usize,
    /// Whether the game is being played, or its page may be about to come back.
    #[serde(skip)]
    pub is_live: bool,
}

impl Summary {
    /// The header of the recording's file, with the `roster` that its reader may see.
    pub(super) fn into_header(
        self,
        roster: Vec<RosterEntry>,
        clock: Vec<ClockPoint>,
        marks: Vec<TimelineMark>,
    ) -> Header {
        Header {
            id: self.id,
            game: self.game,
            arena: self.arena.map(|arena| arena.as_str().into()),
            map: self.map,
            started_at: self.started_at,
            tics: self.tics,
            roster,
            clock,
            marks,
        }
    }
}
