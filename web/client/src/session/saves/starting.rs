//! Gives a game its saves before it starts, and offers to continue the last game.

use tagfrag_engine::Control;
use tagfrag_engine::props::{Prop, Value};
use tagfrag_engine::saves::SLOTS;
use tagfrag_protocol::SaveSlot;

use super::state::StartChoice;
use crate::saves::uploader::TransferError;
use crate::saves::{PendingSave, SaveBytes, SaveEntry};
use crate::session::GameSession;
use crate::session::io::SessionOutput;
use crate::session::phase::GamePhase;
use crate::session::props::RUNNING;
use crate::session::run::LoadStep;

impl<B: SaveBytes> GameSession<B> {
    /// Whether the player can start a game now, or end this game for another.
    pub(super) fn accepts_start_choice(&self) -> bool {
        use GamePhase::{Loading, Lobby, WaitingForBindings};
        !self.is_stopped_by_a_binding()
            && !matches!(self.phase, WaitingForBindings | Loading(_) | Lobby)
    }

    /// Whether the cover is shown with its buttons.
    pub(super) fn offers_saved_games(&self) -> bool {
        !self.phase.is_playing() && self.accepts_start_choice()
    }

    /// Starts a game for the player. A choice counts only if the screen had offered it.
    pub(super) fn play(&mut self, choice: StartChoice) {
        let was_offered = match choice {
            StartChoice::Accept(_) => {
                self.end_game_for_offer();
                true
            }
            StartChoice::Continue(_) => true,
            _ => self.offers_saved_games() && self.latest_game().is_some(),
        };
        if was_offered {
            self.saves.choice = choice;
            self.saves.delete_prompt = None;
        }
        if !self.is_stopped_by_a_binding() {
            self.set_prop(RUNNING, Value::Bool(true));
        }
    }

    pub(in crate::session) fn play_latest(&mut self) {
        self.play(StartChoice::Latest);
    }

    pub(in crate::session) fn continue_game(&mut self, slot: SaveSlot) {
        self.play(StartChoice::Continue(slot));
    }

    pub(in crate::session) fn start_new_game(&mut self) {
        let sets_aside = self.offers_saved_games() && self.game_to_set_aside().is_some();
        self.start_or_ask(StartChoice::NewGame, sets_aside);
    }

    /// A panel that has only tags answers the offer with the controls `confirm` and `back`.
    pub(in crate::session) fn answer_resume_offer_by_control(&mut self, prop: Prop) {
        match prop {
            _ if self.phase != GamePhase::OfferingResume || !self.props.get(prop).is_true() => {}
            Prop::Control(Control::Confirm) => self.play(StartChoice::Latest),
            Prop::Control(Control::Back) => self.play(StartChoice::NewGame),
            _ => {}
        }
    }

    /// A watcher who gets the controls cannot be asked first, so no saved game is given up for that one.
    pub(in crate::session) fn choose_saves_for_a_turn(&mut self) {
        self.saves.choice = StartChoice::NewGame;
        let has_room = self.game_to_set_aside().is_none() || self.next_earlier_slot().1.is_none();
        self.run
            .iter_mut()
            .for_each(|run| run.may_autosave = has_room);
    }

    /// Once a run has its plan and both stores are listed, fetches the saves that it starts with.
    pub(in crate::session) fn choose_saves_to_load(&mut self) {
        let is_listed = self.saves.is_current && self.saves.pending_listings == 0;
        if !self.is_at_step(|step| matches!(step, LoadStep::SaveChoice))
            || !is_listed
            || self.saves.is_locked
        {
            return;
        }
        let mut target = self.save_target();
        let continued = match std::mem::take(&mut self.saves.choice) {
            StartChoice::Undecided if self.latest_game().is_some() => {
                return self.enter(GamePhase::OfferingResume);
            }
            StartChoice::Undecided | StartChoice::NewGame => None,
            StartChoice::Latest => self.latest_game().cloned(),
            StartChoice::Continue(slot) => self.saved_game_in(&slot),
            StartChoice::Accept(offer) => {
                Some(offer).filter(|offer| offer.save_set == target.save_set.id)
            }
        };
        let own_slot = match continued.as_ref().map(|entry| &entry.slot) {
            Some(slot @ SaveSlot::From(_)) => {
                slot.sender().and_then(|name| self.free_accepted_slot(name))
            }
            slot => slot.cloned(),
        };
        target.slot = own_slot.unwrap_or(self.resume_slot());

        let mut wanted = Vec::new();
        for slot in 1..=SLOTS {
            if let Some(entry) = self.saves.newest(&target, &SaveSlot::Menu(slot)) {
                wanted.push((entry.clone(), false));
            }
        }
        if let Some(entry) = continued {
            wanted.push((entry, false));
        } else if let Some(entry) = self.game_to_set_aside()
            && self.run.as_ref().is_some_and(|run| run.may_autosave)
        {
            wanted.push((entry.clone(), true));
        }
        let Some(run) = &mut self.run else { return };
        let entries = wanted.iter().map(|(entry, _)| entry.clone()).collect();
        let fetch = SessionOutput::FetchSaves(run.serial, entries);
        (run.step, run.save_target) = (LoadStep::Saves(wanted), Some(target));
        self.enter(GamePhase::Loading(0));
        self.emit(fetch);
    }

    pub(in crate::session) fn on_saves_fetched(
        &mut self,
        serial: u32,
        results: Vec<Result<B, TransferError>>,
    ) {
        let run = self.run.as_mut().filter(|run| run.serial == serial);
        let Some(LoadStep::Saves(wanted)) = run.map(|run| &mut run.step) else {
            return;
        };
        for ((entry, is_set_aside), result) in std::mem::take(wanted).into_iter().zip(results) {
            match (&entry.slot, result) {
                (_, Err(error @ TransferError::Unreachable(_))) => {
                    return self.fail(error.problem(), true);
                }
                (_, Ok(bundle)) if is_set_aside => self.set_aside(entry, bundle),
                // A damaged save must not keep its user from ever starting a new game.
                (_, Err(_)) if is_set_aside => {}
                (_, Ok(bundle)) => self.add_save_to_load(entry, bundle),
                (&SaveSlot::Menu(slot), Err(error)) => {
                    self.report_unusable_slot(slot, &error.problem())
                }
                (_, Err(error)) => {
                    let why = error
                        .problem()
                        .with_consequence("The game cannot be continued.");
                    return self.fail(why, false);
                }
            }
        }
        self.load_game();
    }

    fn add_save_to_load(&mut self, entry: SaveEntry, bundle: B) {
        let Some(run) = &mut self.run else { return };
        let Some(load) = &mut run.load else { return };
        if let SaveSlot::Menu(slot) = entry.slot {
            return load.saves.push((Some(slot), bundle));
        }
        load.saves.push((None, bundle.clone()));
        run.save_hashes.push(entry.sha256.clone());
        if let SaveSlot::From(_) = entry.slot {
            run.accepted_offer = Some(PendingSave { entry, bundle });
        }
    }

    /// Copies the game in `resume` to a slot of its own, before a new game overwrites it.
    fn set_aside(&mut self, mut entry: SaveEntry, bundle: B) {
        let (slot, replaced) = self.next_earlier_slot();
        // The gateway would keep a save that is older than the slot's only as a previous version.
        let replaced_at = replaced.map_or(0.0, |replaced| replaced.saved_at);
        entry.saved_at = entry.saved_at.max(replaced_at + 1000.0);
        (entry.slot, entry.size) = (slot, bundle.size());
        self.store_save(PendingSave { entry, bundle }, false);
    }
}
