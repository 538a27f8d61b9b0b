//! What a page knows of the saves that a gateway keeps for its user.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Where saves are, relative to the gateway's base. One is at `<this>/<shelf>/<slot>`.
pub const SAVES_PATH: &str = "api/v1/saves";

/// The media type of a whole slot in one file, as the engine crate packs it.
pub const BUNDLE_TYPE: &str = "application/vnd.tagfrag.save";

/// A place on a shelf. As text it is `1` to `6`, `resume` or `from-<user>`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(try_from = "String", into = "String")]
pub enum Slot {
    /// One of the game's own, from 1.
    Menu(u8),
    /// The hidden save from which a game continues.
    Resume,
    /// A game that this colleague has handed over.
    From(String),
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Menu(number) => write!(f, "{number}"),
            Self::Resume => f.write_str("resume"),
            Self::From(user) => write!(f, "from-{user}"),
        }
    }
}

impl FromStr for Slot {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match (text.as_bytes(), text.strip_prefix("from-")) {
            (&[digit @ b'1'..=b'6'], _) => Ok(Self::Menu(digit - b'0')),
            (b"resume", _) => Ok(Self::Resume),
            (_, Some(user)) if !user.is_empty() => Ok(Self::From(user.into())),
            _ => Err("A slot is 1 to 6, resume or from-<user>."),
        }
    }
}

impl TryFrom<String> for Slot {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Slot> for String {
    fn from(slot: Slot) -> Self {
        slot.to_string()
    }
}

/// Whose saves they are.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Owner {
    /// As people know them.
    pub name: String,
    /// Letters, digits and dashes that never pass to another owner, not even one of the same name.
    pub account: String,
    /// Whether their role lets them keep saves on the gateway.
    pub persists: bool,
    /// Whether they are a token or a guest, and so cannot hand a game over.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub alone: bool,
}

/// The current version of one slot.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SaveInfo {
    /// Names a game with its IWAD and add-ons, as [`Plan::shelf`](crate::Plan::shelf) does.
    pub shelf: String,
    /// That data in words, such as `doom1.wad + plant.wad`.
    pub label: String,
    /// Its place on the shelf.
    pub slot: Slot,
    /// What the player typed.
    pub description: String,
    /// Of its bundle, in hexadecimal.
    pub sha256: String,
    /// How long ago it was made. Panels' clocks are often wrong, so they are given no time of day.
    pub age_ms: u64,
}
