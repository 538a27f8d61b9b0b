//! Gives a game its slots before it starts, and offers to continue the last one.

use std::rc::Rc;

use tagfrag_dom::Gateway;
use tagfrag_engine::Control;
use tagfrag_engine::props::Prop;
use tagfrag_engine::saves::SLOTS;
use tagfrag_protocol::Slot;

use super::courier::Parcel;
use super::locker::{self, Entry};
use super::remote::{self, Setback};
use crate::element::Game;
use crate::element::data::Step;
use crate::element::lifecycle::Phase;
use crate::element::mount::Mount;
use crate::messages::{Bundle, FromWorker, Start};

/// How the next game is to start.
#[derive(Default)]
pub enum Choice {
    #[default]
    Unasked,
    Afresh,
    Resume,
    /// With this hand-over.
    Accept(Entry),
}

async fn fetch(gateway: &Gateway, entry: &Entry) -> Result<Bundle, Setback> {
    // One that was waiting may have been sent meanwhile.
    match locker::get(entry).await {
        Some(bundle) => Ok(bundle),
        None if entry.remote => remote::get(gateway, entry).await,
        None => Err(Setback::Final("This browser has lost it.".into())),
    }
}

impl Game {
    /// The save from which a game could continue.
    fn resumable(&self) -> Option<&Entry> {
        let place = self.props.resumes().then(|| self.place())??;
        self.mount.as_ref()?.saves.newest(&place, &Slot::Resume)
    }

    /// Whether the user can start a game now, or end this one for another.
    pub(super) fn takes_choices(&self) -> bool {
        let is_starting =
            |m: &Mount| matches!(m.phase, Phase::Waiting | Phase::Loading(_) | Phase::Lobby);
        !self.is_stopped_by_a_binding() && !self.mount.as_ref().is_some_and(is_starting)
    }

    /// That save, while the cover offers it.
    pub(super) fn offered_to_resume(&self) -> Option<&Entry> {
        let is_covered = !self.mount.as_ref()?.phase.is_playing();
        (is_covered && self.takes_choices()).then(|| self.resumable())?
    }

    /// Starts a game for the user. Where there was no offer, there has been no answer to one.
    pub(in crate::element) fn play(&mut self, choice: Choice) {
        let was_offered = self.offered_to_resume().is_some();
        if let Some(saves) = self.saves().filter(|_| was_offered) {
            saves.choice = choice;
        }
        self.start_for_the_user();
    }

    /// A panel that has only tags answers the offer with these two controls.
    pub(in crate::element) fn answer_by_control(&mut self, prop: Prop) {
        let is_asking = (self.mount.as_ref()).is_some_and(|m| m.phase == Phase::Offering);
        match prop {
            _ if !is_asking || !self.props.get(prop).is_true() => {}
            Prop::Control(Control::Confirm) => self.play(Choice::Resume),
            Prop::Control(Control::Back) => self.play(Choice::Afresh),
            _ => {}
        }
    }

    /// Takes a run that has its plan on to having its saves.
    pub(in crate::element) fn gather_saves(&mut self) {
        let Some(mount) = &self.mount else { return };
        let step = mount.run.as_ref().map(|run| &run.data);
        let is_due = matches!(step, Some(Step::AwaitingSaves(_)));
        if !is_due || !mount.saves.is_current || mount.saves.readings > 0 {
            return;
        }
        let resumable = self.resumable().cloned();
        let Some((place, mount)) = self.place().zip(self.mount.as_mut()) else {
            return;
        };
        let continued = match std::mem::take(&mut mount.saves.choice) {
            Choice::Unasked if resumable.is_some() => return self.enter(Phase::Offering),
            Choice::Unasked | Choice::Afresh => None,
            Choice::Resume => resumable,
            Choice::Accept(entry) => Some(entry).filter(|entry| entry.shelf == place.shelf.id),
        };
        let slots = (1..=SLOTS).filter_map(|slot| mount.saves.newest(&place, &Slot::Menu(slot)));
        let wanted: Vec<Entry> = slots.cloned().chain(continued).collect();

        let Some(run) = &mut mount.run else { return };
        let alive = Rc::new(());
        let is_alive = Rc::downgrade(&alive);
        let Step::AwaitingSaves(start) = std::mem::replace(&mut run.data, Step::Fetching(alive))
        else {
            return;
        };
        let (handle, gateway) = (self.handle.clone(), place.gateway.clone());
        run.place = Some(place);
        self.enter(Phase::Loading(0));
        wasm_bindgen_futures::spawn_local(async move {
            let mut fetched = Vec::new();
            for entry in wanted {
                let bundle = fetch(&gateway, &entry).await;
                fetched.push((entry, bundle));
            }
            if is_alive.strong_count() > 0 {
                handle.update(|game| game.start_with(start, fetched));
            }
        });
    }

    fn start_with(&mut self, mut start: Box<Start>, saves: Vec<(Entry, Result<Bundle, Setback>)>) {
        for (entry, bundle) in saves {
            match (&entry.slot, bundle) {
                (_, Err(away @ Setback::Link(_))) => {
                    return self.hear_worker(FromWorker::Unreachable(away.sentence()));
                }
                (&Slot::Menu(slot), Ok(bundle)) => start.saves.push((Some(slot), bundle)),
                (&Slot::Menu(slot), Err(why)) => self.report_unusable(slot, &why.sentence()),
                (slot, Ok(bundle)) => {
                    start.saves.push((None, bundle.clone()));
                    if let Some(run) = self.run_mut() {
                        run.accepted = (*slot != Slot::Resume).then_some(Parcel { entry, bundle });
                    }
                }
                (_, Err(why)) => {
                    let why = format!("The game cannot be continued. {}", why.sentence());
                    return self.hear_worker(FromWorker::Failed(why));
                }
            }
        }
        self.fetch_files(start);
    }
}
