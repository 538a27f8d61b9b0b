//! What a match stores, so that it can go on after a restart.

use serde::{Deserialize, Serialize};
use tagfrag_access::tickets::ArenaName;
use tagfrag_engine::hosted::LevelStart;
use tagfrag_engine::{Module, Presence};
use tagfrag_protocol::FileHash;

use super::seating::Seating;
use super::{ArenaSettings, Match, MatchError, MatchSetup};

/// The feed stores a frag within milliseconds of the match doing so. A crash in between can cost it no
/// more than this many, which are stored here too.
const RECENT_FRAGS: usize = 32;

/// A frag, with its number in the match. This type is stored, so its field names are fixed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NumberedFrag {
    /// Counts the match's frags from 1.
    pub number: u64,
    /// The killer's name.
    pub killer: String,
    /// The victim's name.
    pub victim: String,
    /// The killer's weapon.
    pub weapon: String,
    /// The map's name.
    pub map: String,
}

/// How far a match has got. This type is stored, so its field names are fixed.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Progress {
    /// The present level's index in the list of maps.
    pub rotation: usize,
    /// The tics of all earlier levels.
    pub earlier_tics: u64,
    /// The number of the last frag.
    pub frags: u64,
    recent_frags: Vec<NumberedFrag>,
    /// The id of the present level's recording.
    #[serde(default)]
    pub recording: String,
}

/// A match as it was stored, with its level's log. The field names are fixed.
#[derive(Deserialize)]
pub struct StoredMatch {
    /// Identifies the match.
    pub id: String,
    /// The match's arena.
    pub arena: ArenaName,
    /// What the arena played.
    pub settings: ArenaSettings,
    /// The files that it was played with.
    pub files: Vec<FileHash>,
    seating: Seating,
    progress: Progress,
    #[serde(skip)]
    pub(super) log: Vec<u8>,
}

impl StoredMatch {
    /// Reads the `state` of a [`MatchChange`]. `log` is the level's log up to that change or later.
    pub fn new(state: &str, log: Vec<u8>) -> serde_json::Result<Self> {
        Ok(Self {
            log,
            ..serde_json::from_str(state)?
        })
    }

    /// The latest frags, of which the feed may have missed some.
    pub fn recent_frags(&self) -> &[NumberedFrag] {
        &self.progress.recent_frags
    }

    /// Makes the next frag's number higher than `number`.
    pub fn skip_frags_to(&mut self, number: u64) {
        self.progress.frags = self.progress.frags.max(number);
    }
}

/// What has happened in a match since its last change was taken. It is stored whole or not at all.
#[derive(Debug)]
pub struct MatchChange {
    /// Identifies the match.
    pub id: String,
    /// Everything but the log, as JSON, if any of it has changed.
    pub state: Option<String>,
    /// Where `log` goes in the level's log. 0 replaces the stored log.
    pub offset: usize,
    /// The new part of the log.
    pub log: Vec<u8>,
    /// The new frags, which may be published once this change is stored.
    pub frags: Vec<NumberedFrag>,
    /// The names of the players in seats, if `state` is present.
    pub players: Option<Vec<String>>,
}

impl<M: Module> Match<M> {
    /// Goes on with a stored match. If this engine does not get the stored checksums, as after an
    /// upgrade that changes the game, the level starts again.
    ///
    /// # Errors
    /// If the engine cannot load the map.
    pub fn restore(mut setup: MatchSetup<M>, stored: StoredMatch) -> Result<Self, MatchError> {
        let start = LevelStart::decode(&stored.log);
        let start =
            start.unwrap_or_else(|| setup.level_start(stored.progress.rotation, Vec::new()));
        let mut level = setup.begin_level(start.clone())?;
        let frames = LevelStart::split(&stored.log).unwrap_or_default().1;
        let goes_on = level.replay(frames, &mut setup.referee) == Ok(true);
        if goes_on {
            level.stored_bytes = if level.log == stored.log {
                level.log.len()
            } else {
                0
            };
        } else {
            tracing::warn!(
                "The level in the arena {} cannot be replayed, so it starts again.",
                setup.arena.as_str()
            );
            level = setup.begin_level(start)?;
        }
        let mut restored = Self::with_level(setup, level);
        (restored.seating, restored.progress) = (stored.seating, stored.progress);
        if !goes_on || restored.progress.recording.is_empty() {
            restored.begin_recording();
        }
        restored.seating.reserve_after_restart();
        let presence = restored.level.state.presence;
        for member in &mut restored.seating.members {
            let presence = member.seat.and_then(|seat| presence.get(usize::from(seat)));
            member.has_entered &= presence.is_some_and(|&it| it != Presence::Absent);
        }
        Ok(restored)
    }

    /// Whether a frag or a change of players is waiting to be stored.
    pub fn has_urgent_change(&self) -> bool {
        self.has_unstored_state || !self.new_frags.is_empty()
    }

    /// What there is to store, if anything.
    pub fn take_change(&mut self) -> Option<MatchChange> {
        let has_new_state = self.has_urgent_change() || self.level.stored_bytes == 0;
        let offset = std::mem::replace(&mut self.level.stored_bytes, self.level.log.len());
        if !has_new_state && offset == self.level.log.len() {
            return None;
        }
        self.has_unstored_state = false;
        let (frags, recent) = (
            std::mem::take(&mut self.new_frags),
            &mut self.progress.recent_frags,
        );
        recent.extend_from_slice(&frags);
        recent.drain(..recent.len().saturating_sub(RECENT_FRAGS));
        let (setup, seating) = (&self.setup, &self.seating);
        let state = || {
            serde_json::json!({
                "id": setup.id, "arena": setup.arena, "settings": setup.settings,
                "files": setup.data.files, "seating": seating, "progress": self.progress,
            })
        };
        let seated = seating.members.iter().filter(|it| it.seat.is_some());
        Some(MatchChange {
            id: setup.id.clone(),
            state: has_new_state.then(|| state().to_string()),
            offset,
            log: self.level.log[offset..].to_vec(),
            frags,
            players: has_new_state.then(|| seated.map(|it| it.who.name.clone()).collect()),
        })
    }
}
