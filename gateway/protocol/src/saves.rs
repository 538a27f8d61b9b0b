//! What a page knows of the saves that a gateway keeps for its user.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Where saves are, relative to the gateway's base. One is at `<this>/<shelf>/<slot>`.
pub const SAVES_PATH: &str = "api/v1/saves";

/// The media type of a whole slot in one file, as the engine crate packs it.
pub const BUNDLE_TYPE: &str = "application/vnd.tagfrag.save";

/// How many games that were set aside a shelf holds.
pub const EARLIER_SLOTS: u8 = 3;

/// Room for the longest user name with a number after it.
const MAX_SENDER_BYTES: usize = 40;

/// A place on a shelf. As text it is `1` to `6`, `resume`, `earlier-1` to `earlier-3`,
/// `from-<user>` or `accepted-<user>`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(try_from = "String", into = "String")]
pub enum Slot {
    /// One of the game's own, from 1.
    Menu(u8),
    /// The hidden save from which a game continues.
    Resume,
    /// A game that was set aside when another took its place, from 1.
    Earlier(u8),
    /// A game that this colleague has handed over. Their second is `<user>.2`, and so on.
    From(String),
    /// The hidden save of a game that was accepted from this colleague, numbered likewise.
    Accepted(String),
}

impl Slot {
    /// The colleague whose game this is or was.
    pub fn sender(&self) -> Option<&str> {
        let (Self::From(text) | Self::Accepted(text)) = self else {
            return None;
        };
        let length = text.bytes().take_while(|&byte| byte != b'.').count();
        text.get(..length)
    }

    /// The slots for one colleague's games, in the order in which they are filled. `kind` is
    /// [`From`](Self::From) or [`Accepted`](Self::Accepted).
    pub fn numbered(kind: fn(String) -> Self, user: &str) -> impl Iterator<Item = Self> {
        let others = (2..u32::MAX).map(move |number| format!("{user}.{number}"));
        std::iter::once(user.to_owned()).chain(others).map(kind)
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Menu(number) => write!(f, "{number}"),
            Self::Resume => f.write_str("resume"),
            Self::Earlier(number) => write!(f, "earlier-{number}"),
            Self::From(user) => write!(f, "from-{user}"),
            Self::Accepted(user) => write!(f, "accepted-{user}"),
        }
    }
}

impl FromStr for Slot {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte);
        let is_sender = |user: &&str| {
            (1..=MAX_SENDER_BYTES).contains(&user.len()) && user.bytes().all(is_allowed)
        };
        if let Some(user) = text.strip_prefix("from-").filter(|user| !user.is_empty()) {
            return Ok(Self::From(user.into()));
        }
        if let Some(user) = text.strip_prefix("accepted-").filter(is_sender) {
            return Ok(Self::Accepted(user.into()));
        }
        let earlier = text.strip_prefix("earlier-").map(str::as_bytes);
        match (text.as_bytes(), earlier) {
            (&[digit @ b'1'..=b'6'], _) => Ok(Self::Menu(digit - b'0')),
            (b"resume", _) => Ok(Self::Resume),
            (_, Some(&[digit])) if (b'1'..=b'0' + EARLIER_SLOTS).contains(&digit) => {
                Ok(Self::Earlier(digit - b'0'))
            }
            _ => Err(
                "A slot is 1 to 6, resume, earlier-1 to earlier-3, from-<user> or accepted-<user>.",
            ),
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
