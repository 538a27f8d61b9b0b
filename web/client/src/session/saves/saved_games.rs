//! The games that can be continued: the one in `resume`, those that were set aside, and those that
//! were accepted from colleagues. Each has its own slot, so none overwrites another, and none is
//! deleted without a question.

use tagfrag_engine::props::Config;
use tagfrag_protocol::{EARLIER_SLOTS, SaveSlot};

use super::state::{DeletePrompt, StartChoice};
use crate::saves::{SaveBytes, SaveEntry};
use crate::session::GameSession;
use crate::session::io::{SessionOutput, SessionTimer};

/// How long the button that deletes stays disabled. It outlasts a double click or a double tap.
const ARM_DELAY_MS: u32 = 700;

impl<B: SaveBytes> GameSession<B> {
    pub(super) fn resume_slot(&self) -> SaveSlot {
        SaveSlot::resume(self.props.get(Config::ResumeSlot).text())
    }

    /// Each game's latest save, newest first.
    pub(super) fn saved_games(&self) -> Vec<&SaveEntry> {
        let (saves, mut games) = (&self.saves, Vec::<&SaveEntry>::new());
        if saves.is_locked || !self.props.is_single_player() {
            return games;
        }
        let target = self.save_target();
        let resume = saves.newest(&target, &self.resume_slot());
        let resume = resume.filter(|_| self.props.is_resume_enabled());
        let is_game = |entry: &&SaveEntry| match entry.slot {
            SaveSlot::Resume | SaveSlot::NamedResume(_) => resume == Some(entry),
            // Until the new game has saved, the game that it set aside is in both slots.
            SaveSlot::Earlier(_) => resume.is_none_or(|resume| resume.sha256 != entry.sha256),
            SaveSlot::Accepted(_) => true,
            SaveSlot::Menu(_) | SaveSlot::From(_) => false,
        };
        let all = saves.remote.iter().chain(&saves.local);
        for entry in all
            .filter_map(|entry| saves.newest(&target, &entry.slot))
            .filter(is_game)
        {
            if !saves.is_dismissed(entry) && !games.contains(&entry) {
                let newer = games.iter().filter(|game| game.saved_at > entry.saved_at);
                games.insert(newer.count(), entry);
            }
        }
        games
    }

    pub(super) fn saved_game_in(&self, slot: &SaveSlot) -> Option<SaveEntry> {
        self.saved_games()
            .into_iter()
            .find(|game| game.slot == *slot)
            .cloned()
    }

    /// The game that a start asks about. Without `config.resume`, only an accepted game counts.
    pub(super) fn latest_game(&self) -> Option<&SaveEntry> {
        let counts = |game: &&SaveEntry| {
            self.props.is_resume_enabled() || matches!(game.slot, SaveSlot::Accepted(_))
        };
        self.saved_games().into_iter().find(counts)
    }

    /// The save that a new game would overwrite, unless it has been set aside already.
    pub(super) fn game_to_set_aside(&self) -> Option<&SaveEntry> {
        let target = self.save_target();
        let resume = self.saves.newest(&target, &self.resume_slot())?;
        let mut earlier =
            (1..=EARLIER_SLOTS).filter_map(|n| self.saves.newest(&target, &SaveSlot::Earlier(n)));
        let is_set_aside = earlier.any(|game| game.sha256 == resume.sha256);
        (self.props.is_resume_enabled() && !is_set_aside).then_some(resume)
    }

    /// The slot for the next game that is set aside. If no slot is free, this is the oldest game's
    /// slot, and that game comes with it.
    pub(super) fn next_earlier_slot(&self) -> (SaveSlot, Option<&SaveEntry>) {
        let target = self.save_target();
        let slots =
            (1..=EARLIER_SLOTS).map(|n| (n, self.saves.newest(&target, &SaveSlot::Earlier(n))));
        let oldest = slots.min_by_key(|(_, game)| game.map(|game| game.saved_at as u64));
        let (number, game) = oldest.unwrap_or((1, None));
        (SaveSlot::Earlier(number), game)
    }

    /// A free slot for a game that is accepted from `sender`.
    pub(super) fn free_accepted_slot(&self, sender: &str) -> Option<SaveSlot> {
        let target = self.save_target();
        SaveSlot::numbered(SaveSlot::Accepted, sender)
            .find(|slot| self.saves.newest(&target, slot).is_none())
    }

    /// Starts a game, but asks first if that `sets_aside` another game for which no slot is free.
    pub(super) fn start_or_ask(&mut self, choice: StartChoice, sets_aside: bool) {
        match self.next_earlier_slot().1.filter(|_| sets_aside) {
            Some(oldest) => self.ask_to_delete(oldest.clone(), Some(choice)),
            None => self.play(choice),
        }
    }

    pub(in crate::session) fn ask_to_discard(&mut self, slot: &SaveSlot) {
        if let Some(entry) = self.saved_game_in(slot) {
            self.ask_to_delete(entry, None);
        }
    }

    pub(super) fn ask_to_delete(&mut self, entry: SaveEntry, start: Option<StartChoice>) {
        self.saves.delete_prompt = Some(DeletePrompt {
            entry,
            start,
            is_armed: false,
        });
        self.emit(SessionOutput::SetTimer(
            SessionTimer::ArmDeleteButton,
            ARM_DELAY_MS,
        ));
    }

    pub(in crate::session) fn arm_delete_button(&mut self) {
        if let Some(prompt) = &mut self.saves.delete_prompt {
            prompt.is_armed = true;
        }
    }

    pub(in crate::session) fn answer_delete_prompt(&mut self, is_yes: bool) {
        let prompt = self.saves.delete_prompt.take();
        let Some(prompt) = prompt.filter(|prompt| is_yes && prompt.is_armed) else {
            return;
        };
        match prompt.start {
            Some(choice) => self.play(choice),
            None => self.delete_game(prompt.entry),
        }
    }

    /// Deletes a saved game or a hand-over. If the gateway does not, a reload offers it again.
    fn delete_game(&mut self, entry: SaveEntry) {
        let saves = &mut self.saves;
        let remote = saves.remote.iter().find(|each| each.is_same_slot(&entry));
        // A slot that has had a newer save since the question was asked is left alone.
        let remote =
            remote.filter(|each| each.sha256 == entry.sha256 || saves.local.contains(&entry));
        let remote = remote.cloned();
        saves.unsent.retain(|each| !each.entry.is_same_slot(&entry));
        saves.dismissed.push(entry.clone());
        self.emit(SessionOutput::DeleteSave(entry, remote));
        self.list_local_saves();
    }
}
