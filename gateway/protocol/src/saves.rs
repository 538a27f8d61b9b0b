//! The saved games that a gateway stores for a user, as a page sees them.
//!
//! A save set holds one user's saves for one combination of game, IWAD and add-ons. On the wire a
//! save set is called a `shelf`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The saves API's path, relative to the gateway's base URL. A save is at `<path>/<save
/// set>/<slot>`.
pub const SAVES_PATH: &str = "api/v1/saves";

/// The media type of a bundle: all files of one slot, as the engine crate packs them.
pub const BUNDLE_TYPE: &str = "application/vnd.tagfrag.save";

/// The number of [`SaveSlot::Earlier`] slots in a save set.
pub const EARLIER_SLOTS: u8 = 3;

/// Fits the longest user name plus a number suffix.
const MAX_SENDER_BYTES: usize = 72;

/// A slot in a save set. As text it is `1` to `6`, `resume`, `resume-<name>`, `earlier-1` to
/// `earlier-3`, `from-<user>` or `accepted-<user>`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(rename = "Slot"))]
#[serde(try_from = "String", into = "String")]
pub enum SaveSlot {
    /// A slot of the game's save menu, counted from 1.
    Menu(u8),
    /// The hidden save from which a game continues.
    Resume,
    /// The same for a game element that has a slot of its own.
    NamedResume(String),
    /// A game that was kept when another game replaced it, counted from 1.
    Earlier(u8),
    /// A game that this user has handed over. The same user's second game is `<user>.2`, and so on.
    From(String),
    /// The hidden save of a game that was accepted from this user. It is numbered like `From`.
    Accepted(String),
}

impl SaveSlot {
    /// The slot that a `resumeSlot` prop names. A name that would not fit in an address is hashed.
    pub fn resume(name: &str) -> Self {
        let hash = |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        match name {
            "" => Self::Resume,
            _ if is_plain_name(name) => Self::NamedResume(name.into()),
            _ => Self::NamedResume(name.bytes().fold(0x811c_9dc5, hash).to_string()),
        }
    }

    /// Whether this is `resume` or `resume-<name>`.
    pub fn is_resume(&self) -> bool {
        matches!(self, Self::Resume | Self::NamedResume(_))
    }

    /// The user who handed this game over, if any.
    pub fn sender(&self) -> Option<&str> {
        let (Self::From(text) | Self::Accepted(text)) = self else {
            return None;
        };
        without_number(text).or(Some(text))
    }

    /// The slots for the games from one user, in the order in which they are filled. `kind` is
    /// [`From`](Self::From) or [`Accepted`](Self::Accepted).
    pub fn numbered(kind: fn(String) -> Self, user: &str) -> impl Iterator<Item = Self> {
        // The first slot of a user such as `shift.2` is numbered too, or it would look like the second
        // slot of the user `shift`.
        let name = move |number| match without_number(user) {
            None if number == 1 => user.to_owned(),
            _ => format!("{user}.{number}"),
        };
        (1..u32::MAX).map(name).map(kind)
    }
}

fn is_plain_name(name: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.@+'".contains(&byte);
    (1..=MAX_SENDER_BYTES).contains(&name.len()) && name.bytes().all(is_allowed)
}

/// If `text` ends in a dot and a number, the part before them.
fn without_number(text: &str) -> Option<&str> {
    let dot = text.bytes().rposition(|byte| !byte.is_ascii_digit())?;
    let is_numbered = text.as_bytes().get(dot) == Some(&b'.') && dot + 1 < text.len();
    text.get(..dot).filter(|_| is_numbered)
}

impl fmt::Display for SaveSlot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Menu(number) => write!(f, "{number}"),
            Self::Resume => f.write_str("resume"),
            Self::NamedResume(name) => write!(f, "resume-{name}"),
            Self::Earlier(number) => write!(f, "earlier-{number}"),
            Self::From(user) => write!(f, "from-{user}"),
            Self::Accepted(user) => write!(f, "accepted-{user}"),
        }
    }
}

impl FromStr for SaveSlot {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let name_after = |prefix| text.strip_prefix(prefix).filter(|name| is_plain_name(name));
        if let Some(name) = name_after("resume-") {
            return Ok(Self::NamedResume(name.into()));
        }
        if let Some(user) = text.strip_prefix("from-").filter(|user| !user.is_empty()) {
            return Ok(Self::From(user.into()));
        }
        if let Some(user) = name_after("accepted-") {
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
                "A slot is 1 to 6, resume, resume-<name>, earlier-1 to earlier-3, from-<user> or accepted-<user>.",
            ),
        }
    }
}

impl TryFrom<String> for SaveSlot {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<SaveSlot> for String {
    fn from(slot: SaveSlot) -> Self {
        slot.to_string()
    }
}

/// The user, token or guest that saves belong to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SaveOwner {
    /// The owner's display name.
    pub name: String,
    /// The owner's id: letters, digits and dashes. It is never reused, not even for a later owner
    /// of the same name.
    pub account: String,
    /// Whether the owner's role allows storing saves on the gateway.
    #[serde(rename = "persists")]
    pub can_save: bool,
    /// True for a token or a guest, since only users can hand a game over.
    #[serde(rename = "alone", default, skip_serializing_if = "std::ops::Not::not")]
    pub cannot_hand_over: bool,
}

/// The current version of one slot.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SaveInfo {
    /// The save set's id, as in [`LoadPlan::save_set`](crate::LoadPlan::save_set).
    #[serde(rename = "shelf")]
    pub save_set: String,
    /// The save set's files in words, such as `doom1.wad + plant.wad`.
    pub label: String,
    /// The slot in the save set.
    pub slot: SaveSlot,
    /// The name that the player typed.
    pub description: String,
    /// The bundle's SHA-256, in hexadecimal.
    pub sha256: String,
    /// The save's age. The gateway sends no time of day, because panels' clocks are often wrong.
    pub age_ms: u64,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_has_a_resume_slot_that_the_gateway_accepts() {
        for (name, text) in [
            ("", "resume"),
            ("Ann.2", "resume-Ann.2"),
            ("a/", "resume-35950521"),
        ] {
            assert_eq!(SaveSlot::resume(name).to_string(), text);
            assert_eq!(text.parse(), Ok(SaveSlot::resume(name)));
        }
    }
}
