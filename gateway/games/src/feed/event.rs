//! The events that the feed publishes and stores.
//!
//! Each serializes to the members that `schema.json` describes. The event log adds `type`,
//! `version`, `number` and `time`, and leaves out members that are `None`.

use serde::Serialize;
use tagfrag_protocol::{GameFiles, LevelStats};

use super::PauseDetails;
use super::level_times::BestTime;

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum FeedEvent<'a> {
    Player {
        player: &'a str,
        game: &'a str,
        arena: Option<&'a str>,
        map: Option<&'a str>,
        /// Whether the event comes from the backlog of a game that has ended.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        late: bool,
        #[serde(flatten)]
        event: PlayerEvent<'a>,
    },
    Frag {
        #[serde(flatten)]
        context: &'a FragContext,
        killer: &'a str,
        victim: &'a str,
        weapon: &'a str,
        map: &'a str,
    },
    MatchStarted(MatchSummary<'a>),
    MatchEnded(MatchSummary<'a>),
    TimeRanked(TimeChange<'a>),
    TimeRemoved(TimeChange<'a>),
}

/// What happened to one player.
// Variants without fields have braces, so that they serialize as objects that can be flattened.
#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum PlayerEvent<'a> {
    Joined {},
    Left {
        reason: LeaveReason,
    },
    GameStarted(FileNames<'a>),
    GameEnded {},
    LevelStarted {
        #[serde(flatten)]
        files: FileNames<'a>,
        skill: i32,
    },
    LevelCompleted {
        #[serde(flatten)]
        files: FileNames<'a>,
        skill: i32,
        #[serde(flatten)]
        stats: LevelStats,
        seconds: f64,
        leaderboard: &'a [BestTime],
    },
    Death {
        cause: &'static str,
        weapon: &'a str,
    },
    Paused(&'a PauseDetails),
    Resumed(&'a PauseDetails),
    Saved {
        slot: u8,
        description: &'a str,
    },
}

impl FeedEvent<'_> {
    /// The event's `type`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Player { event, .. } => match event {
                PlayerEvent::Joined {} => "player_joined",
                PlayerEvent::Left { .. } => "player_left",
                PlayerEvent::GameStarted(_) => "game_started",
                PlayerEvent::GameEnded {} => "game_ended",
                PlayerEvent::LevelStarted { .. } => "level_started",
                PlayerEvent::LevelCompleted { .. } => "level_completed",
                PlayerEvent::Death { .. } => "death",
                PlayerEvent::Paused(_) => "paused",
                PlayerEvent::Resumed(_) => "resumed",
                PlayerEvent::Saved { .. } => "saved",
            },
            Self::Frag { .. } => "frag",
            Self::MatchStarted(_) => "match_started",
            Self::MatchEnded(_) => "match_ended",
            Self::TimeRanked(_) => "time_ranked",
            Self::TimeRemoved(_) => "time_removed",
        }
    }
}

/// Why a player went offline.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum LeaveReason {
    /// The connection broke, and the player may reconnect.
    Lost,
    /// The page closed the game.
    Closed,
}

/// The names of the files that a player is playing.
#[derive(Serialize)]
pub(super) struct FileNames<'a> {
    iwad: Option<&'a str>,
    pwads: &'a [String],
}

impl<'a> From<&'a GameFiles> for FileNames<'a> {
    fn from(files: &'a GameFiles) -> Self {
        Self {
            iwad: files.iwad.as_deref(),
            pwads: &files.pwads,
        }
    }
}

/// The match in which a frag happened.
#[derive(Serialize)]
pub(super) struct FragContext {
    pub arena: String,
    pub game: Option<String>,
    /// Whether the frag comes from the backlog of a match that has ended.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub late: bool,
}

#[derive(Serialize)]
pub(super) struct MatchSummary<'a> {
    pub arena: &'a str,
    pub game: Option<&'a str>,
    pub rules: Option<&'a str>,
    /// When the match started, in epoch milliseconds.
    pub started: i64,
    pub players: Vec<&'a String>,
}

/// A time that has entered or left a board. The event's own `time` takes the place of the row's.
#[derive(Serialize)]
pub(super) struct TimeChange<'a> {
    pub game: &'a str,
    pub iwad: Option<&'a str>,
    pub pwads: &'a [String],
    pub map: &'a str,
    pub skill: i64,
    pub coop: bool,
    /// From 1.
    pub place: usize,
    #[serde(flatten)]
    pub row: &'a BestTime,
    /// The board after the change.
    pub leaderboard: &'a [BestTime],
}
