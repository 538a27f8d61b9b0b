//! Which game data a page wants, and which it is to load.

use serde::{Deserialize, Serialize};

/// The header that carries a ticket for an operator's file.
pub const TICKET_HEADER: &str = "X-Doom-Ticket";

/// The props that choose game data, as the page has them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Wish {
    /// The game's id.
    pub game: String,
    /// Empty for the game's default data.
    pub iwad: String,
    /// WADs, patches and zips, in order.
    pub pwads: Vec<String>,
    /// The episode and the map, or `None` for the title screen.
    pub warp: Option<(u8, u8)>,
}

/// One file to load.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlannedFile {
    /// As the operator knows it.
    pub name: String,
    /// As the engine must know it.
    pub mount: String,
    /// Relative to the gateway's base.
    pub address: String,
    /// Whether the download needs a ticket.
    pub guarded: bool,
    /// In hexadecimal.
    pub sha256: String,
    /// In bytes.
    pub size: u32,
}

/// As much of a wish as can be met.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    /// `None` if the game cannot start.
    pub iwad: Option<PlannedFile>,
    /// What the engine looks for beside that IWAD.
    pub companion: Option<PlannedFile>,
    /// In the order in which they are applied.
    pub add_ons: Vec<PlannedFile>,
    /// Where this data's saves are kept: the game's id, a dash and a hash of the files in order.
    pub shelf: String,
    /// The SHA-256 of the game's engine module.
    pub engine: String,
    /// Where to start.
    pub warp: Option<(u8, u8)>,
    /// A sentence for each part of the wish that is not met.
    pub problems: Vec<String>,
    /// The names in the wads folder.
    pub available: Vec<String>,
}
