//! Decides when a hidden save is worth making.

use tagfrag_engine::TICS_PER_SECOND;

use crate::saves::SaveReason;

const INTERVAL_TICS: u32 = 15 * TICS_PER_SECOND;
/// This leaves a slow panel 0.4 s to store a checkpoint before the last one is a second old.
const CHECKPOINT_TICS: u32 = 21;

#[derive(Default)]
pub struct Autosave {
    pub is_enabled: bool,
    pub has_checkpoints: bool,
    /// The tics played since the last hidden save. A game that has not moved is not saved again, so
    /// a panel that was left paused never overwrites what was played elsewhere.
    unsaved_tics: u32,
    /// How many of those the last checkpoint has.
    checkpoint_tics: u32,
    /// The hash of the last hidden save. Tics also pass in a menu, where the game stands still.
    last_sha256: String,
    /// Whether that save was a checkpoint, so that the gateway still needs it.
    was_checkpoint: bool,
}

impl Autosave {
    pub fn count_tic(&mut self) {
        self.unsaved_tics += 1;
    }

    pub fn has_unsaved_play(&self) -> bool {
        self.is_enabled && self.unsaved_tics > 0
    }

    pub fn due(&self, is_paused: bool) -> Option<SaveReason> {
        if self.has_unsaved_play() && (is_paused || self.unsaved_tics >= INTERVAL_TICS) {
            return Some(SaveReason::Resume);
        }
        let is_due = self.unsaved_tics >= self.checkpoint_tics + CHECKPOINT_TICS;
        (self.is_enabled && self.has_checkpoints && is_due).then_some(SaveReason::Checkpoint)
    }

    /// Notes a snapshot, which has no hash if it failed. Returns whether it is worth reporting.
    pub fn record(&mut self, reason: SaveReason, sha256: Option<&str>) -> bool {
        let is_checkpoint = reason == SaveReason::Checkpoint;
        if !is_checkpoint {
            self.unsaved_tics = 0;
        }
        self.checkpoint_tics = self.unsaved_tics;
        let Some(new) = sha256 else { return true };
        let is_news = std::mem::replace(&mut self.last_sha256, new.into()) != new
            || self.was_checkpoint && !is_checkpoint;
        if is_news {
            self.was_checkpoint = is_checkpoint;
        }
        is_news
    }
}

#[cfg(test)]
mod tests {
    use SaveReason::{Checkpoint, Resume};

    use super::*;

    #[test]
    fn a_game_is_saved_at_a_pause_and_periodically_but_only_if_it_has_moved() {
        let mut autosave = Autosave::default();
        autosave.count_tic();
        assert_eq!(autosave.due(true), None);
        autosave.is_enabled = true;
        assert_eq!(
            [autosave.due(true), autosave.due(false)],
            [Some(Resume), None]
        );
        assert!(autosave.record(Resume, Some("a")));
        assert_eq!(autosave.due(true), None);

        (0..INTERVAL_TICS).for_each(|_| autosave.count_tic());
        assert_eq!(autosave.due(false), Some(Resume));
        assert!(!autosave.record(Resume, Some("a")));
    }

    #[test]
    fn a_checkpoint_does_not_replace_the_save_for_the_gateway() {
        let mut autosave = Autosave {
            is_enabled: true,
            has_checkpoints: true,
            ..Autosave::default()
        };
        for is_news in [true, false] {
            assert_eq!(autosave.due(false), None);
            (0..CHECKPOINT_TICS).for_each(|_| autosave.count_tic());
            assert_eq!(autosave.due(false), Some(Checkpoint));
            assert_eq!(autosave.record(Checkpoint, Some("a")), is_news);
        }
        assert_eq!(autosave.due(true), Some(Resume));
        assert!(autosave.record(Resume, Some("a")));
    }
}
