//! A save, and the place where it belongs.

use serde::{Deserialize, Serialize};
use tagfrag_protocol::{SaveOwner, SaveSlot};

/// The bytes of a save's bundle. In a browser they stay outside the module's memory, which would
/// never shrink again.
pub trait SaveBytes: Clone {
    /// The number of bytes.
    fn size(&self) -> u32;
}

impl SaveBytes for Vec<u8> {
    fn size(&self) -> u32 {
        self.len() as u32
    }
}

/// Why a game is saved. All but `Menu` make a *hidden* save, which no menu of the game shows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum SaveReason {
    /// The player chose this slot.
    Menu(u8),
    /// The game was paused, or the periodic save is due.
    Resume,
    /// The game is in a frame, which may be removed with no warning. This save is not uploaded at once.
    Checkpoint,
    /// The game has gone out of sight, and its page may be about to close.
    PageHidden,
    /// The gateway is about to stop.
    Shutdown,
    /// The user's sign-in is about to end.
    SignOut,
    /// The game is being passed to another user.
    HandOver,
    /// The game stops for good after this save.
    End,
}

/// A save as it comes out of an engine.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct PackedSave<B> {
    /// What the player typed, or the map's name.
    pub description: String,
    /// The bundle's hash, in hexadecimal.
    pub sha256: String,
    /// All of the slot's files.
    pub bundle: B,
}

/// One version of one slot. Browsers store this type, so its serialised names must not change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SaveEntry {
    /// The owner's account, or empty for an anonymous player.
    pub account: String,
    /// Whether the save belongs on the gateway.
    pub remote: bool,
    /// The [`SaveSet::id`].
    #[serde(rename = "shelf")]
    pub save_set: String,
    /// The [`SaveSet::label`].
    pub label: String,
    /// The slot within the save set.
    pub slot: SaveSlot,
    /// What the player typed, or the map's name.
    pub description: String,
    /// The bundle's hash, in hexadecimal.
    pub sha256: String,
    /// The bundle's size in bytes, or 0 for an entry that the gateway has listed.
    pub size: u32,
    /// In epoch milliseconds, by this panel's clock.
    pub saved_at: f64,
    /// Rises with each version of a slot in this browser, whatever the clock does.
    pub version: u32,
}

impl SaveEntry {
    /// Identifies the slot among those of all accounts and save sets. Browsers store this key.
    pub fn slot_key(&self) -> String {
        let Self {
            account, save_set, ..
        } = self;
        format!("{account}/{}/{save_set}/{}", self.remote, self.slot)
    }

    /// Whether both entries are versions of one slot.
    pub fn is_same_slot(&self, other: &Self) -> bool {
        self.slot_key() == other.slot_key()
    }

    /// Whether both entries have the same contents in the same slot.
    pub fn is_same_save(&self, other: &Self) -> bool {
        self.sha256 == other.sha256 && self.is_same_slot(other)
    }
}

/// A save that is on its way to a store.
#[derive(Clone, Debug, PartialEq)]
pub struct PendingSave<B> {
    /// Where the save belongs.
    pub entry: SaveEntry,
    /// The save's contents.
    pub bundle: B,
}

/// The saves that belong with one combination of game, IWAD and add-ons.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SaveSet {
    /// As the gateway names the set.
    pub id: String,
    /// The files' names, for people.
    pub label: String,
}

/// Where one game's saves go.
#[derive(Clone, Debug, PartialEq)]
pub struct SaveTarget {
    /// `None` for an anonymous player.
    pub(crate) owner: Option<SaveOwner>,
    /// The value of `config.persistSaves`.
    pub(crate) persist: bool,
    pub(crate) save_set: SaveSet,
    /// The slot of the game's hidden saves.
    pub(crate) slot: SaveSlot,
    /// When the page was frozen, if it is. A save that arrives later shows the game as it was then,
    /// and must not count as newer than what has been played elsewhere since.
    pub(crate) frozen_at: Option<f64>,
}

impl SaveTarget {
    /// Whether the saves belong on the gateway.
    pub fn is_remote(&self) -> bool {
        self.persist && self.owner.as_ref().is_some_and(|owner| owner.can_save)
    }

    /// The owner's account, or empty for an anonymous player.
    pub fn account(&self) -> &str {
        self.owner.as_ref().map_or("", |owner| &owner.account)
    }

    pub(crate) fn contains(&self, entry: &SaveEntry) -> bool {
        entry.account == self.account()
            && entry.remote == self.is_remote()
            && entry.save_set == self.save_set.id
    }

    /// Assigns a new save to its slot.
    pub fn assign<B: SaveBytes>(
        &self,
        reason: SaveReason,
        save: PackedSave<B>,
        now_ms: f64,
    ) -> PendingSave<B> {
        PendingSave {
            entry: SaveEntry {
                account: self.account().into(),
                remote: self.is_remote(),
                save_set: self.save_set.id.clone(),
                label: self.save_set.label.clone(),
                slot: match reason {
                    SaveReason::Menu(slot) => SaveSlot::Menu(slot),
                    _ => self.slot.clone(),
                },
                description: save.description,
                sha256: save.sha256,
                size: save.bundle.size(),
                saved_at: self.frozen_at.unwrap_or(now_ms),
                version: 0,
            },
            bundle: save.bundle,
        }
    }
}
