//! A page's request for game data, and the gateway's list of files to load.

use serde::{Deserialize, Serialize};

/// The HTTP header that carries the ticket for downloading an operator's file.
pub const TICKET_HEADER: &str = "X-Doom-Ticket";

/// The game data that a page asks for, taken from the component's props.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GameDataRequest {
    /// The game's id.
    pub game: String,
    /// The IWAD's name, or empty for the game's default.
    pub iwad: String,
    /// The add-ons (WADs, DeHackEd patches and zips), in load order.
    pub pwads: Vec<String>,
    /// The episode and the map, or `None` for the title screen.
    pub warp: Option<(u8, u8)>,
}

/// One file to load.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlannedFile {
    /// The file's name in the wads folder.
    pub name: String,
    /// The name under which the engine expects the file.
    pub mount: String,
    /// The download URL, relative to the gateway's base URL.
    pub address: String,
    /// Whether the download needs a ticket.
    #[serde(rename = "guarded")]
    pub needs_ticket: bool,
    /// The file's SHA-256, in hexadecimal.
    pub sha256: String,
    /// The file's size in bytes.
    pub size: u32,
}

/// The files to load. It covers as much of a [`GameDataRequest`] as the gateway can provide.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LoadPlan {
    /// The IWAD, or `None` if the game cannot start.
    pub iwad: Option<PlannedFile>,
    /// A file that the engine expects beside that IWAD, such as Strife's voices.
    pub companion: Option<PlannedFile>,
    /// The add-ons, in load order.
    pub add_ons: Vec<PlannedFile>,
    /// The id of the save set for these files: the game's id, a dash, and a hash of the files in
    /// order.
    #[serde(rename = "shelf")]
    pub save_set: String,
    /// The SHA-256 of the game's engine module.
    pub engine: String,
    /// The episode and map to start on, or `None` for the title screen.
    pub warp: Option<(u8, u8)>,
    /// One message for each part of the request that could not be provided.
    pub problems: Vec<String>,
    /// The names of the files in the wads folder.
    pub available: Vec<String>,
    /// The plant map among the add-ons, if there is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plant: Option<PlantPlan>,
}

/// A plant map in a [`LoadPlan`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PlantPlan {
    /// What a `Plant` request names.
    pub file: crate::FileHash,
    /// Whether any of its objects has a tag.
    pub has_bindings: bool,
}
