//! What differs between the four games, as one table.

use serde::{Deserialize, Serialize};

/// One of the games that Chocolate Doom runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names are the definitions")]
pub enum Game {
    Doom,
    Heretic,
    Hexen,
    Strife,
}

/// A game's row in the table.
#[derive(Debug)]
pub struct GameInfo {
    /// Its name in props, tags, routes and the engine's source tree.
    pub id: &'static str,
    /// Its name in a sentence.
    pub title: &'static str,
    /// The data file that its commercial release has.
    pub iwad: &'static str,
    /// The highest weapon key.
    pub weapons: u8,
    /// The most players in a netgame.
    pub max_players: u8,
    /// Whether a new game asks for a character class.
    pub has_classes: bool,
    /// Whether its engine takes DeHackEd patches.
    pub has_dehacked: bool,
}

static TABLE: [GameInfo; 4] = [
    GameInfo {
        id: "doom",
        title: "Doom",
        iwad: "doom.wad",
        weapons: 7,
        max_players: 4,
        has_classes: false,
        has_dehacked: true,
    },
    GameInfo {
        id: "heretic",
        title: "Heretic",
        iwad: "heretic.wad",
        weapons: 7,
        max_players: 4,
        has_classes: false,
        has_dehacked: true,
    },
    GameInfo {
        id: "hexen",
        title: "Hexen",
        iwad: "hexen.wad",
        weapons: 7,
        max_players: 8,
        has_classes: true,
        has_dehacked: false,
    },
    GameInfo {
        id: "strife",
        title: "Strife",
        iwad: "strife1.wad",
        weapons: 8,
        max_players: 8,
        has_classes: false,
        has_dehacked: true,
    },
];

impl Game {
    /// All four, in the table's order.
    pub const ALL: [Self; 4] = [Self::Doom, Self::Heretic, Self::Hexen, Self::Strife];

    /// Its row in the table.
    pub fn info(self) -> &'static GameInfo {
        &TABLE[self as usize]
    }

    /// The game with this id.
    pub fn from_id(id: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|game| game.info().id == id)
    }
}
