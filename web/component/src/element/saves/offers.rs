//! The parts of the view that are about saves: the offers, the hand-over form and the status.

use js_sys::{Date, Promise};
use tagfrag_dom::{Listener, Shadow, set_flag, set_text};
use tagfrag_engine::props::Output;
use wasm_bindgen::prelude::*;
use web_sys::{Event, HtmlElement, HtmlInputElement};

use super::Choice;
use super::handover::sender;
use super::locker::Entry;
use crate::element::mount::Mount;
use crate::element::{Game, Handle};

#[derive(Default, PartialEq)]
pub struct SavesScene {
    /// The label of the button that continues the last game.
    pub resume: Option<String>,
    pub problems: Vec<String>,
    status: String,
    /// Its words, and whether it can be accepted here.
    offer: Option<(String, bool)>,
    can_hand_over: bool,
    is_naming: bool,
}

pub struct Offers;

impl Offers {
    /// `engage` gives the game the keyboard and its sound, which only a gesture can.
    pub(in crate::element) fn listen(
        shadow: &Shadow,
        handle: &Handle,
        engage: impl Fn() + Clone + 'static,
    ) -> Vec<Listener> {
        let input: HtmlInputElement = shadow.find(".naming input").unchecked_into();
        let on_click = |selector, action: fn(&mut Game)| {
            let (handle, engage) = (handle.clone(), engage.clone());
            Listener::new(&shadow.find(selector), "click", move |event: Event| {
                event.stop_propagation();
                handle.update(action);
                engage();
            })
        };
        let (opening, field) = (handle.clone(), HtmlElement::from(input.clone()));
        let on_open = move |_: Event| {
            opening.update(|game| game.show_form(true));
            let _ = field.focus();
        };
        let sending = handle.clone();
        let on_submit = move |event: Event| {
            event.prevent_default();
            let _ = Promise::new(&mut |tell, _| {
                sending.update(|game| game.hand_over(input.value(), tell));
            });
        };
        vec![
            on_click(".resume", |game| game.play(Choice::Resume)),
            on_click(".play", |game| game.play(Choice::Afresh)),
            on_click(".accept", Game::accept_offer),
            on_click(".dismiss", Game::dismiss_offer),
            on_click(".cancel", |game| game.show_form(false)),
            Listener::new(&shadow.find(".hand-over"), "click", on_open),
            Listener::new(&shadow.find(".naming"), "submit", on_submit),
        ]
    }

    pub fn show(shadow: &Shadow, scene: &SavesScene) {
        let part = |selector| shadow.find(selector);
        set_flag(&part(".resume"), "hidden", scene.resume.is_none());
        set_text(&part(".resume"), scene.resume.as_deref().unwrap_or(""));
        set_text(&part(".saves"), &scene.status);
        set_flag(&part(".hand-over"), "hidden", !scene.can_hand_over);
        set_flag(&part(".naming"), "hidden", !scene.is_naming);

        set_flag(&part(".offer"), "hidden", scene.offer.is_none());
        if let Some((words, fits)) = &scene.offer {
            set_text(&part(".offer span"), words);
            set_flag(&part(".accept"), "hidden", !fits);
            set_text(&part(".dismiss"), if *fits { "Decline" } else { "Hide" });
        }
    }
}

/// Such as `E1M3, 5 min ago`.
fn summary(entry: &Entry) -> String {
    let map = &entry.description;
    match ((Date::now() - entry.saved_at) / 60_000.0) as u32 {
        0 => format!("{map}, just now"),
        minutes @ 1..120 => format!("{map}, {minutes} min ago"),
        minutes @ 120..2880 => format!("{map}, {} h ago", minutes / 60),
        minutes => format!("{map}, {} days ago", minutes / 1440),
    }
}

impl Game {
    pub(in crate::element) fn saves_scene(&self, mount: &Mount) -> SavesScene {
        let saves = &mount.saves;
        let resumable = self.offered_to_resume();
        let offer = self.open_offer().filter(|_| self.takes_choices());
        let offer = offer.map(|(entry, fits)| {
            let (from, summary) = (sender(entry).unwrap_or_default(), summary(entry));
            let mut words = format!("{from} handed you a game ({summary}).");
            if !fits {
                words += &format!(" Accept it in a view that plays {}.", entry.label);
            }
            (words, fits)
        });

        let owner = self.props.get(Output::SaveOwner);
        let status = saves.status.clone().unwrap_or_else(|| match owner.text() {
            _ if !self.props.is_alone() => String::new(),
            "" if !saves.is_current => String::new(),
            "" => "Saves stay in this browser".into(),
            name => format!("Saves follow {name}"),
        });
        let problems = saves.problems.iter().map(|(_, problem)| problem);
        SavesScene {
            resume: resumable.map(|entry| format!("Continue ({})", summary(entry))),
            problems: problems.chain(&saves.outage).cloned().collect(),
            status,
            offer,
            can_hand_over: !saves.is_naming && self.obstacle_to_hand_over().is_none(),
            is_naming: saves.is_naming,
        }
    }
}
