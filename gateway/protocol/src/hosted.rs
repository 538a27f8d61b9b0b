//! Hosted matches on the page socket: the claim to a seat, and the match as one player sees it.

use serde::{Deserialize, Serialize};

use crate::{GameDataRequest, MatchSettings, Sharing};

/// The path of the seats' sockets, relative to the gateway's base URL. A seat's socket is at this path
/// plus the arena's name, and is opened as the relay's is.
pub const MATCH_PATH: &str = "system/doom-match/";

/// The refusals after which a page asks for a seat again.
pub const REASONS_TO_REJOIN: [&str; 2] = ["match_restarted", "seat_given_up"];

/// A request for a seat in an arena's hosted match. The component sends it again when `hold` or `sharing`
/// changes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PlayClaim {
    /// The arena's name.
    pub arena: String,
    /// The player's name, as in `Join`.
    pub player: String,
    /// The component's secret, as in `Join`. With it, a page that reconnects gets its seat back.
    pub session: String,
    /// How often the gateway is to write the player's tags. With 0 the player gets no tag folder.
    pub stats_interval_ms: u32,
    /// Hexen's class, from 0.
    pub class: u8,
    /// Whether the player is a program, which gives its seat up to a person.
    pub bot: bool,
    /// What to play, if this claim opens the match and the project does not list the arena.
    pub opening: MatchOpening,
    /// Present while the seat is paused.
    pub hold: Option<SeatHold>,
    /// What the player allows to be done with the game.
    #[serde(default)]
    pub sharing: Sharing,
}

/// What the first player of a match chooses.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MatchOpening {
    /// The game, its files and the map.
    pub data: GameDataRequest,
    /// `deathmatch`, `coop` or `altdeath`.
    pub rules: String,
    /// The skill level, from 1 to 5.
    pub skill: u8,
    /// How many empty seats bots may fill.
    pub bots: u8,
    /// The score that ends a level, or 0.
    pub frag_limit: u32,
    /// The time after which a level ends, or 0.
    pub time_limit_seconds: u32,
}

/// Why a seat is paused. All of it is empty if the player has paused by choice.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SeatHold {
    /// The text for the other players.
    pub reason: String,
    /// The tags of the bindings that hold the pause.
    pub tags: Vec<String>,
    /// The expressions of those bindings.
    pub expressions: Vec<String>,
}

/// A hosted match, as one of its players sees it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MatchView {
    /// What every seat has to load. It comes once, when the gateway has loaded it.
    pub settings: Option<MatchSettings>,
    /// The map's name.
    pub map: String,
    /// The time until the level ends. It is 0 between two levels.
    pub seconds_left: u32,
    /// The score that ends the level, or 0.
    pub frag_limit: u32,
    /// Why the whole match is stopped, if it is. The text may be empty.
    pub pause: Option<String>,
    /// The players in seats, the highest score first.
    pub scores: Vec<Score>,
    /// This player's place in the queue, from 1, or 0 in a seat.
    pub place_in_queue: u32,
}

/// One row of a scoreboard.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// The player's name.
    pub player: String,
    /// The player's frags in this level.
    pub frags: i32,
    /// Whether this is the player who gets the view.
    pub own: bool,
    /// Why the player is not playing, or empty.
    pub note: String,
}
