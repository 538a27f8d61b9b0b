//! Netgames: Chocolate Doom's own lockstep protocol, between numbered peers.
//!
//! The host's engine runs the server. Whoever owns a [`Play`](crate::Play) carries its packets,
//! and may lose, delay or reorder them. Beside the engine's packets travel notices of our own,
//! which share the pause and measure round trips.

mod link;
mod message;
mod pace;
mod port;
mod seat;

use serde::{Deserialize, Serialize};

use crate::GameInfo;
pub(crate) use port::Port;
pub(crate) use seat::Seat;

/// The host's peer number. A joiner has any other but 0.
pub const HOST_PEER: u32 = 1;

/// A seat's part in a netgame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Netgame {
    /// Runs the server. Its skill, map and rules are the match's.
    Host {
        /// How many must have come, the host included, for the match to start.
        players: u8,
        /// How they play.
        rules: Rules,
    },
    /// Waits for a host for as long as it takes.
    Join,
}

impl Netgame {
    /// What it adds to a command line.
    pub(crate) fn arguments(self, game: &GameInfo) -> String {
        let Self::Host { players, rules } = self else {
            return " -connect host".into();
        };
        let players = players.clamp(1, game.max_players);
        let rules = match game.rules(rules) {
            Rules::Coop => "",
            Rules::Deathmatch => " -deathmatch",
            Rules::Altdeath => " -altdeath",
        };
        format!(" -privateserver -nodes {players}{rules}")
    }
}

/// How a netgame is played.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rules {
    /// Together against the monsters.
    Coop,
    /// Against each other, with weapons that stay where they are.
    Deathmatch,
    /// Against each other, with items that come back.
    Altdeath,
}

impl Rules {
    /// All three.
    pub const ALL: [Self; 3] = [Self::Coop, Self::Deathmatch, Self::Altdeath];

    /// Its name in props.
    pub fn id(self) -> &'static str {
        match self {
            Self::Coop => "coop",
            Self::Deathmatch => "deathmatch",
            Self::Altdeath => "altdeath",
        }
    }

    /// The rules with this id.
    pub fn from_id(id: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|rules| rules.id() == id)
    }
}

/// How a match is getting on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum LinkHealth {
    /// It has yet to show its first picture.
    #[default]
    Lobby,
    /// It keeps its pace, or is paused.
    Healthy,
    /// It ran clearly fewer tics than it should have over the last second.
    Starved,
    /// This joiner has lost its host since the start, and its engine plays on alone.
    Disconnected,
}

/// A netgame as one seat sees it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct NetReport {
    /// How the match is getting on.
    pub health: LinkHealth,
    /// The other peers that hold the pause.
    pub others_pausing: Vec<u32>,
    /// The peers not heard for two seconds. A joiner listens only for the host.
    pub silent: Vec<u32>,
}
