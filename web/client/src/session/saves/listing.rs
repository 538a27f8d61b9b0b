//! Follows which saves exist, on the gateway and in the local store, and keeps the outputs current.

use tagfrag_engine::props::{Config, Output, Value};
use tagfrag_engine::saves::SLOTS;
use tagfrag_protocol::{
    LoadPlan, Reply, Request, SaveInfo, SaveOwner, SaveSlot, is_connection_error,
};

use super::state::ShutdownDelay;
use crate::problem::operator_text;
use crate::saves::{SaveBytes, SaveEntry, SaveSet, SaveTarget};
use crate::session::GameSession;
use crate::session::io::{RequestKey, SessionOutput};

const MAX_LABEL_CHARACTERS: usize = 100;

impl<B: SaveBytes> GameSession<B> {
    /// Where saves go now. A game that is under way saves for whoever started it.
    pub(super) fn save_target(&self) -> SaveTarget {
        let started = self.run.as_ref().and_then(|run| run.save_target.as_ref());
        SaveTarget {
            owner: started
                .map_or(&self.saves.owner, |target| &target.owner)
                .clone(),
            persist: self.props.get(Config::PersistSaves).is_true(),
            save_set: self.saves.save_set.clone(),
            slot: started.map_or(self.resume_slot(), |target| target.slot.clone()),
            frozen_at: self.saves.frozen_at,
        }
    }

    pub(in crate::session) fn subscribe_to_saves(&mut self) {
        self.emit(SessionOutput::Open(
            RequestKey::Saves,
            Request::Saves { id: 0 },
        ));
        self.mark_listing_stale();
        self.update_save_outputs();
    }

    fn mark_listing_stale(&mut self) {
        self.saves.is_current = false;
        self.saves.shutdown = ShutdownDelay::NotRequested;
        self.close(RequestKey::SaveShutdown);
        self.close(RequestKey::SignIns);
    }

    pub(in crate::session) fn on_saves_reply(&mut self, reply: Reply) {
        match reply {
            Reply::Saves { owner, saves, .. } => self.on_listing(owner, saves),
            Reply::Refused { code, .. } if is_connection_error(&code) => self.mark_listing_stale(),
            // A game waits for the listing, because it would otherwise start with empty slots.
            Reply::Refused { message, .. } => {
                self.saves.is_current = false;
                self.saves.listing_error = Some(operator_text(&message));
                self.emit(SessionOutput::Log(message));
            }
            _ => {}
        }
    }

    fn on_listing(&mut self, owner: Option<SaveOwner>, listing: Vec<SaveInfo>) {
        let account = owner.as_ref().map_or("", |owner| &owner.account);
        self.change_user(account);
        let entry = |save: SaveInfo| SaveEntry {
            account: account.into(),
            remote: true,
            save_set: save.save_set,
            label: save.label,
            slot: save.slot,
            description: save.description,
            sha256: save.sha256,
            size: 0,
            saved_at: self.now_ms - save.age_ms as f64,
            version: 0,
        };
        let listing = listing.into_iter().map(entry).collect();
        let before = std::mem::replace(&mut self.saves.remote, listing);
        self.saves.owner = owner;
        self.saves.listing_error = None;

        if !std::mem::replace(&mut self.saves.is_current, true) {
            self.confirm_user();
            self.upload_saves();
            self.deliver_backlogs(false);
        }
        self.announce_new_offers(&before);
        self.list_local_saves();
    }

    pub(in crate::session) fn select_save_set(&mut self, plan: &LoadPlan) {
        let names: Vec<&str> = plan
            .iwad
            .iter()
            .chain(&plan.add_ons)
            .map(|file| &*file.name)
            .collect();
        self.saves.save_set = SaveSet {
            id: plan.save_set.clone(),
            label: names
                .join(" + ")
                .chars()
                .take(MAX_LABEL_CHARACTERS)
                .collect(),
        };
        self.list_local_saves();
    }

    pub(super) fn list_local_saves(&mut self) {
        self.saves.pending_listings += 1;
        self.emit(SessionOutput::ListLocalSaves);
    }

    pub(in crate::session) fn on_local_saves_listed(&mut self, entries: Vec<SaveEntry>) {
        self.saves.pending_listings = self.saves.pending_listings.saturating_sub(1);
        self.saves.local = entries;
        self.update_save_outputs();
    }

    /// The outputs count only saves that are safely stored.
    pub(in crate::session) fn update_save_outputs(&mut self) {
        let target = self.save_target();
        if let Some(started) = self.run.as_mut().and_then(|run| run.save_target.as_mut()) {
            *started = target.clone();
        }
        let is_unlocked = !self.saves.is_locked;
        let stored = |slot| Some((slot, self.saves.stored(&target, &SaveSlot::Menu(slot))?));
        let stored = (1..=SLOTS).filter(|_| is_unlocked).filter_map(stored);
        let count = stored.clone().count() as i32;
        let last = stored.max_by(|a, b| a.1.saved_at.total_cmp(&b.1.saved_at));
        let (slot, description) = last
            .map(|(slot, entry)| (slot, entry.description.clone()))
            .unwrap_or_default();
        let owner = target
            .owner
            .as_ref()
            .filter(|_| is_unlocked && target.is_remote());

        self.set_output(Output::SaveOwner, owner.map_or("", |owner| &owner.name));
        self.set_output(Output::LastSaveDescription, &description);
        self.set_prop(Output::LastSaveSlot.into(), Value::Int(slot.into()));
        self.set_prop(Output::SavedSlots.into(), Value::Int(count));
    }

    /// Forgets what belonged to the run that has ended.
    pub(in crate::session) fn reset_saves_after_run(&mut self) {
        if let Some(hand_over) = self.saves.hand_over.take().filter(|each| !each.is_sent) {
            self.emit(SessionOutput::RefuseHandOver(hand_over.request));
        }
        self.saves.status = None;
        self.saves.is_hand_over_form_open = false;
        self.saves.delete_prompt = None;
        self.list_local_saves();
    }
}
