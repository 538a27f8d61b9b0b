//! Stores what a game saves, and says "saved" only once that is true.
//!
//! Every save goes to the local store first. A save that belongs on the gateway is then uploaded,
//! and is retried until the gateway has it.

use tagfrag_protocol::{GameEvent, Request, SaveSlot};

use super::state::ShutdownDelay;
use crate::problem::Problem;
use crate::runner::RunnerCommand;
use crate::saves::uploader::{TransferError, needs_retry};
use crate::saves::{PackedSave, PendingSave, SaveBytes, SaveEntry, SaveReason};
use crate::session::GameSession;
use crate::session::io::{GameEventCode, RequestKey, SessionOutput, SessionTimer};
use crate::session::props::PAUSED;
use crate::session::run::Run;

/// How soon a failed upload is tried again, if nothing else prompts that.
const UPLOAD_RETRY_MS: u32 = 10_000;
/// How many of a game's hidden saves are remembered by their hashes. These reach back past the
/// checkpoints to the last save that was uploaded.
const MAX_HASHES: usize = 40;

fn slot_name(slot: &SaveSlot) -> String {
    match slot {
        SaveSlot::Menu(number) => format!("Slot {number}"),
        _ => "The game to resume".into(),
    }
}

impl<B: SaveBytes> GameSession<B> {
    /// This session's saves that the gateway has not acknowledged.
    pub fn unsent_saves(&self) -> &[PendingSave<B>] {
        &self.saves.unsent
    }

    /// Everything in the local store, as last listed.
    pub fn local_saves(&self) -> &[SaveEntry] {
        &self.saves.local
    }

    /// Tells a single player's runner whether to make hidden saves, and whether to stand still.
    pub(in crate::session) fn sync_autosave_and_dialog_pause(&mut self) {
        let (saves, Some(run)) = (&self.saves, &mut self.run) else {
            return;
        };
        let Some(target) = &run.save_target else {
            return;
        };
        let is_resumable = self.props.is_resume_enabled() || !target.slot.is_resume();
        // A save made during a hand-over would let the sender continue the game.
        let autosaves = is_resumable && run.may_autosave && saves.hand_over.is_none();
        let is_paused =
            saves.is_hand_over_form_open || saves.delete_prompt.is_some() || saves.is_locked;
        let has_pause_changed =
            std::mem::replace(&mut run.is_paused_by_dialog, is_paused) != is_paused;
        if std::mem::replace(&mut run.autosaves, autosaves) != autosaves {
            self.command_runner(RunnerCommand::Autosave(autosaves));
        }
        if has_pause_changed {
            self.send_prop_to_runner(PAUSED);
        }
    }

    /// Asks the gateway to wait at its shutdown, while there is a game whose save it would miss.
    pub(in crate::session) fn sync_save_shutdown(&mut self) {
        let autosaves = self.run.as_ref().is_some_and(|run| run.autosaves);
        let is_wanted = autosaves && self.phase.is_playing() && self.saves.can_upload();
        if is_wanted && self.saves.shutdown == ShutdownDelay::NotRequested {
            self.saves.shutdown = ShutdownDelay::Requested;
            self.emit(SessionOutput::Open(
                RequestKey::SaveShutdown,
                Request::DelayShutdown { id: 0 },
            ));
        } else if !is_wanted && self.saves.shutdown == ShutdownDelay::Requested {
            self.saves.shutdown = ShutdownDelay::NotRequested;
            self.close(RequestKey::SaveShutdown);
        }
    }

    pub(in crate::session) fn request_save(&mut self, reason: SaveReason) {
        self.command_runner(RunnerCommand::Save(reason));
    }

    pub(in crate::session) fn on_saved(
        &mut self,
        reason: SaveReason,
        save: Option<Result<PackedSave<B>, String>>,
    ) {
        let target = self.save_target();
        let save = save.map(|save| save.map(|save| target.assign(reason, save, self.now_ms)));
        match (reason, save) {
            (SaveReason::HandOver, save) => self.send_hand_over(save),
            (SaveReason::Menu(_), Some(Ok(save))) => self.store_save(save, false),
            (_, Some(Ok(save))) => {
                if let Some(run) = &mut self.run {
                    run.has_checkpoint = reason == SaveReason::Checkpoint;
                    run.save_hashes.truncate(MAX_HASHES - 1);
                    run.save_hashes.insert(0, save.entry.sha256.clone());
                }
                self.store_save(save, reason == SaveReason::PageHidden);
            }
            (_, Some(Err(why))) => {
                let slot = match reason {
                    SaveReason::Menu(slot) => SaveSlot::Menu(slot),
                    _ => target.slot,
                };
                self.report_not_stored(slot, &Problem::from_message(&why));
            }
            (_, None) => {}
        }
        match reason {
            SaveReason::Shutdown if self.saves.is_current => {
                self.saves.shutdown = ShutdownDelay::Released;
                self.emit(SessionOutput::CloseAfterUploads(RequestKey::SaveShutdown));
            }
            SaveReason::SignOut => self.emit(SessionOutput::CloseAfterUploads(RequestKey::SignIns)),
            _ => {}
        }
    }

    pub(super) fn store_save(&mut self, save: PendingSave<B>, is_urgent: bool) {
        self.set_save_status(&save.entry.slot, "is being stored…");
        self.emit(SessionOutput::StoreLocally(save, is_urgent));
        self.list_local_saves();
    }

    pub(in crate::session) fn on_stored_locally(
        &mut self,
        save: PendingSave<B>,
        result: Result<(), Problem>,
    ) {
        if !save.entry.remote {
            return match result {
                Ok(()) => self.confirm_save(&save.entry),
                Err(why) => self.report_not_stored(save.entry.slot, &why),
            };
        }
        let status = match result {
            Ok(()) => "waits in this browser for the gateway",
            Err(_) => "waits for the gateway; do not reload",
        };
        self.set_save_status(&save.entry.slot, status);
        let is_checkpoint =
            |run: &Run<B>| run.has_checkpoint && run.save_hashes[0] == save.entry.sha256;
        if result.is_ok() && self.run.as_ref().is_some_and(is_checkpoint) {
            return;
        }
        self.saves
            .unsent
            .retain(|each| !each.entry.is_same_slot(&save.entry));
        self.saves.unsent.push(save);
        self.upload_saves();
    }

    pub(in crate::session) fn upload_saves(&mut self) {
        if self.saves.can_upload() {
            self.emit(SessionOutput::UploadSaves(self.saves.account().into()));
        }
    }

    pub(in crate::session) fn on_uploaded(
        &mut self,
        entry: &SaveEntry,
        result: Result<(), TransferError>,
    ) {
        let is_this_save = |each: &PendingSave<B>| each.entry.is_same_save(entry);
        let was_awaited = self.saves.unsent.iter().any(is_this_save);
        if needs_retry(&result) {
            self.emit(SessionOutput::SetTimer(
                SessionTimer::UploadRetry,
                UPLOAD_RETRY_MS,
            ));
        } else {
            self.saves.unsent.retain(|each| !is_this_save(each));
        }
        match result {
            Ok(()) if was_awaited => self.confirm_save(entry),
            Ok(()) => self.saves.clear_problem(&entry.slot),
            Err(TransferError::Unreachable(_)) => {}
            Err(error) => self.report_not_stored(entry.slot.clone(), &error.problem()),
        }
        self.list_local_saves();
    }

    fn confirm_save(&mut self, entry: &SaveEntry) {
        self.saves.clear_problem(&entry.slot);
        let SaveSlot::Menu(slot) = entry.slot else {
            return;
        };
        let status = match &self.saves.owner {
            Some(owner) if entry.remote => format!("Saved slot {slot} for {}", owner.name),
            _ => format!("Saved slot {slot} in this browser"),
        };
        let message = format!("{status}.");
        if self.run.is_some() && self.save_target().contains(entry) {
            self.command_runner(RunnerCommand::ConfirmSave);
            self.saves.status = Some(status);
            let description = entry.description.clone();
            self.report_event(&GameEvent::Saved { slot, description });
        }
        self.notify(GameEventCode::Saved, &message);
    }

    fn report_not_stored(&mut self, slot: SaveSlot, why: &Problem) {
        self.set_save_status(&slot, "is not stored");
        let problem = why.with_consequence(&format!("{} is not stored.", slot_name(&slot)));
        self.report_save_problem(slot, problem);
    }

    pub(in crate::session) fn report_unusable_slot(&mut self, slot: u8, why: &Problem) {
        let problem = why.with_consequence(&format!("Slot {slot} is left empty."));
        self.report_save_problem(SaveSlot::Menu(slot), problem);
    }

    pub(super) fn report_save_problem(&mut self, slot: SaveSlot, problem: Problem) {
        if !self
            .saves
            .problems
            .iter()
            .any(|(_, known)| *known == problem)
        {
            self.notify(GameEventCode::SaveProblem, &problem.detail);
            self.saves.clear_problem(&slot);
            self.saves.problems.push((slot, problem));
        }
    }

    /// Only a save from the menu has a status. A hidden save shows nothing.
    fn set_save_status(&mut self, slot: &SaveSlot, status: &str) {
        if let SaveSlot::Menu(_) = slot {
            self.saves.status = Some(format!("{} {status}", slot_name(slot)));
        }
    }
}
