//! Passes a game in progress to a colleague, and takes one over.

use js_sys::Function;
use tagfrag_engine::Input;
use tagfrag_engine::props::State;
use tagfrag_protocol::Slot;
use wasm_bindgen::prelude::*;

use super::Choice;
use super::courier::{self, Parcel};
use super::locker::Entry;
use super::remote::{self, Setback};
use crate::element::lifecycle::Phase;
use crate::element::{Game, GameEvent};
use crate::messages::{Occasion, Packed};

/// A hand-over's problems are filed under this slot.
const HAND_OVER: Slot = Slot::From(String::new());

/// A hand-over that is under way.
#[derive(Clone)]
pub struct Handing {
    user: String,
    /// Resolves its caller's promise.
    tell: Function,
    /// Whether the outcome is now the gateway's to decide.
    is_sent: bool,
}

pub(super) fn sender(entry: &Entry) -> Option<&str> {
    match &entry.slot {
        Slot::From(user) => Some(user),
        _ => None,
    }
}

impl Game {
    /// Why this game cannot be handed over, if it cannot.
    pub(super) fn obstacle_to_hand_over(&self) -> Option<&'static str> {
        if !self.props.is_alone() {
            return Some("Only a single-player game can be.");
        }
        let mount = self.mount.as_ref().filter(|mount| mount.phase.is_playing());
        let Some(place) = mount.and_then(|mount| mount.run.as_ref()?.place.as_ref()) else {
            return Some("No game is in progress; start one first.");
        };
        Some(match &place.owner {
            None => "Sign in, and start the game again.",
            Some(owner) if !owner.persists => "That needs the role player; ask an administrator.",
            Some(owner) if owner.alone => "Only the gateway's own users can; sign in as one.",
            _ if !place.persist => "It would leave this browser; turn persistSaves on.",
            _ => return None,
        })
    }

    /// `tell` is called with whether the game was handed over.
    pub(in crate::element) fn hand_over(&mut self, user: String, tell: Function) {
        let is_busy = self.saves().is_some_and(|saves| saves.handing.is_some());
        let busy = is_busy.then_some("Wait for the hand-over that is under way.");
        if let Some(why) = self.obstacle_to_hand_over().or(busy) {
            let _ = tell.call1(&JsValue::NULL, &false.into());
            return self.report_hand_over(why);
        }
        if let Some(saves) = self.saves() {
            saves.handing = Some(Handing {
                user: user.trim().into(),
                tell,
                is_sent: false,
            });
        }
        self.ask_to_save(Occasion::HandOver);
    }

    pub(super) fn send_hand_over(&mut self, parcel: Option<Result<Parcel, String>>) {
        let handle = self.handle.clone();
        let Some(mount) = &mut self.mount else { return };
        let Some(handing) = &mut mount.saves.handing else {
            return;
        };
        handing.is_sent = true;
        let Handing { user, tell, .. } = handing.clone();
        let unfit = || Err("The player has to be alive and in a level.".into());
        let (gateway, parcel) = (mount.gateway.clone(), parcel.unwrap_or_else(unfit));
        wasm_bindgen_futures::spawn_local(async move {
            let sent = async {
                let Parcel { entry, bundle } = parcel?;
                let sent = remote::put(&gateway, &entry, &bundle, Some(&user)).await;
                sent.map(drop).map_err(|setback| setback.sentence())
            };
            let sent = sent.await;
            let _ = tell.call1(&JsValue::NULL, &sent.is_ok().into());
            handle.update(|game| game.note_handed(&user, &tell, sent));
        });
    }

    fn note_handed(&mut self, user: &str, tell: &Function, sent: Result<(), String>) {
        let Some(saves) = self.saves() else { return };
        // The game may have ended meanwhile, and another begun.
        if saves.handing.take_if(|ours| ours.tell == *tell).is_none() {
            return;
        }
        saves.solve(&HAND_OVER);
        match sent {
            Ok(()) => {
                let words = format!("The game was handed over to {user}.");
                self.end(Phase::Exited(words.clone()), GameEvent::HandedOver, &words);
            }
            Err(why) => self.report_hand_over(&why),
        }
    }

    pub(super) fn abandon_hand_over(&mut self) {
        let handing = self.saves().and_then(|saves| saves.handing.take());
        if let Some(Handing { tell, .. }) = handing.filter(|handing| !handing.is_sent) {
            let _ = tell.call1(&JsValue::NULL, &false.into());
        }
    }

    fn report_hand_over(&mut self, why: &str) {
        // Each attempt gets its event, also where the cause is the same.
        if let Some(saves) = self.saves() {
            saves.solve(&HAND_OVER);
        }
        self.report_save(HAND_OVER, format!("The game was not handed over. {why}"));
    }

    /// The game stands still while a colleague's name is typed.
    pub(super) fn show_form(&mut self, open: bool) {
        let paused = open || self.props.get(State::Paused).is_true();
        let Some(mount) = &mut self.mount else { return };
        mount.saves.is_naming = open;
        mount.saves.solve(&HAND_OVER);
        if let Some(run) = &mount.run {
            run.input(Input::Paused(paused));
        }
    }

    /// The hand-over to show, and whether this element's game and data can continue it.
    pub(super) fn open_offer(&self) -> Option<(&Entry, bool)> {
        let saves = &self.mount.as_ref().filter(|_| self.props.is_alone())?.saves;
        let is_open = |e: &&Entry| sender(e).is_some() && !saves.answered.contains(&e.sha256);
        let offers = saves.listed.iter().filter(is_open);
        let offers = offers.map(|entry| (entry, entry.shelf == saves.shelf.id));
        offers.max_by_key(|&(entry, fits)| (fits, entry.saved_at as u64))
    }

    pub(super) fn announce_hand_overs(&mut self, before: &[Entry]) {
        let Some(saves) = self.saves() else { return };
        let listed = &saves.listed;
        (saves.answered).retain(|hash| listed.iter().any(|entry| entry.sha256 == *hash));
        let is_new = |entry: &&Entry| !before.iter().any(|old| old.is_same_save(entry));
        let senders = listed.iter().filter(is_new).filter_map(sender);
        let news: Vec<_> = senders.map(|s| format!("{s} handed you a game.")).collect();
        for sentence in news {
            self.announce(GameEvent::Offered, &sentence);
        }
    }

    pub(super) fn accept_offer(&mut self) {
        let Some((entry, true)) = self.open_offer() else {
            return;
        };
        let choice = Choice::Accept(entry.clone());
        self.restart();
        self.start_for_the_user();
        if let Some(saves) = self.saves() {
            saves.choice = choice;
        }
    }

    /// One that fits is declined for good. Another is only put out of sight, for its own view.
    pub(super) fn dismiss_offer(&mut self) {
        let Some((entry, fits)) = self.open_offer().map(|(entry, fits)| (entry.clone(), fits))
        else {
            return;
        };
        if let Some(saves) = self.saves() {
            saves.answered.push(entry.sha256.clone());
        }
        if fits {
            self.withdraw(entry);
        }
    }

    /// A hand-over stays on the gateway until its game is on the screen.
    pub(in crate::element) fn complete_take_over(&mut self) {
        let (place, resumes) = (self.place(), self.props.resumes());
        let Some(mount) = &mut self.mount else { return };
        let accepted = mount.run.as_mut().and_then(|run| run.accepted.take());
        let Some((Parcel { entry, bundle }, place)) = accepted.zip(place) else {
            return;
        };
        mount.saves.answered.push(entry.sha256.clone());
        if resumes {
            let save = Packed {
                description: entry.description.clone(),
                sha256: entry.sha256.clone(),
                bundle,
            };
            self.keep(place.wrap(Occasion::Resume, save));
        }
        self.withdraw(entry);
    }

    /// If this fails, the hand-over is offered again after a reload.
    fn withdraw(&mut self, entry: Entry) {
        let Some(mount) = &self.mount else { return };
        let gateway = mount.gateway.clone();
        let delete = async move {
            let _: Result<(), Setback> = remote::delete(&gateway, &entry).await;
        };
        courier::queue_last(Box::pin(delete));
    }
}
