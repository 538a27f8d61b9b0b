//! Draws the parts of the view that are about saves, and listens to their buttons.

use tagfrag_client::{SavesScreen, UserAction};
use tagfrag_dom::{Listener, Shadow, property, set_attribute, set_flag, set_text};
use tagfrag_protocol::SaveSlot;
use wasm_bindgen::prelude::*;
use web_sys::{Event, HtmlElement, HtmlInputElement};

use crate::element::ElementState;
use crate::element::handle::Handle;

const GAME_ROW: &str = "<p><button type=button class=open part=button></button>\
    <button type=button class=discard part=button>Discard…</button></p>";

/// `focus_game` gives the game the keyboard and its sound, which only a user's gesture can do.
pub(super) fn listen(
    shadow: &Shadow,
    handle: &Handle<ElementState>,
    focus_game: impl Fn() + Clone + 'static,
) -> Vec<Listener> {
    let input: HtmlInputElement = shadow.find(".naming input").unchecked_into();
    let on_click = |selector, action: fn(&mut ElementState, &HtmlElement)| {
        let (handle, focus_game) = (handle.clone(), focus_game.clone());
        let (question, keep) = (shadow.find(".question"), shadow.find(".keep"));
        Listener::new(&shadow.find(selector), "click", move |event: Event| {
            event.stop_propagation();
            // The second click of a double click may land on a button that has just appeared.
            if property(&event, "detail").as_f64() > Some(1.0) {
                return;
            }
            let target = property(&event, "target").unchecked_into();
            handle.update(|state| action(state, &target));
            if question.has_attribute("hidden") {
                focus_game();
            } else {
                let _ = keep.focus();
            }
        })
    };
    let (form_handle, field) = (handle.clone(), HtmlElement::from(input.clone()));
    let on_open = move |_: Event| {
        form_handle.update(|state| state.act(UserAction::ShowHandOverForm(true)));
        let _ = field.focus();
    };
    let submit_handle = handle.clone();
    let on_submit = move |event: Event| {
        event.prevent_default();
        submit_handle.update(|state| state.hand_over(input.value(), None));
    };
    vec![
        on_click(".resume", ElementState::on_game_button),
        on_click(".discard", ElementState::on_game_button),
        on_click(".others", ElementState::on_game_button),
        on_click(".play", |state, _| state.act(UserAction::NewGame)),
        on_click(".accept", |state, _| state.act(UserAction::AcceptOffer)),
        on_click(".dismiss", |state, _| state.act(UserAction::DismissOffer)),
        on_click(".delete", |state, _| {
            state.act(UserAction::ConfirmDeletion(true))
        }),
        on_click(".keep", |state, _| {
            state.act(UserAction::ConfirmDeletion(false))
        }),
        on_click(".cancel", |state, _| {
            state.act(UserAction::ShowHandOverForm(false))
        }),
        Listener::new(&shadow.find(".hand-over"), "click", on_open),
        Listener::new(&shadow.find(".naming"), "submit", on_submit),
    ]
}

pub fn show(shadow: &Shadow, screen: &SavesScreen) {
    let part = |selector| shadow.find(selector);
    let mut games = screen.games.iter();
    let latest = screen.has_latest.then(|| games.next()).flatten();
    show_game(&part(".resume"), &part(".discard"), latest);
    let rows = part(".others");
    if rows.child_element_count() as usize != games.len() {
        rows.set_inner_html(&games.clone().map(|_| GAME_ROW).collect::<String>());
    }
    for (number, game) in (1..).zip(games) {
        let button = |name| shadow.find(&format!(".others p:nth-child({number}) .{name}"));
        show_game(&button("open"), &button("discard"), Some(game));
    }

    set_flag(&part(".question"), "hidden", screen.delete_prompt.is_none());
    let (question, is_armed) = screen.delete_prompt.clone().unwrap_or_default();
    set_text(&part(".question span"), &question);
    set_flag(&part(".delete"), "disabled", !is_armed);

    set_text(&part(".saves"), &screen.status);
    set_flag(&part(".hand-over"), "hidden", !screen.can_hand_over);
    set_flag(&part(".naming"), "hidden", !screen.is_hand_over_form_open);

    set_flag(&part(".offer"), "hidden", screen.offer.is_none());
    if let Some((text, fits)) = &screen.offer {
        set_text(&part(".offer span"), text);
        set_flag(&part(".accept"), "hidden", !fits);
        set_text(&part(".dismiss"), if *fits { "Decline" } else { "Hide" });
    }
}

fn show_game(open: &HtmlElement, discard: &HtmlElement, game: Option<&(SaveSlot, String)>) {
    let (slot, label) = game.map_or((&SaveSlot::Resume, ""), |(slot, label)| (slot, &**label));
    set_flag(open, "hidden", game.is_none());
    set_text(open, label);
    set_attribute(open, "data-continue", &slot.to_string());
    set_flag(discard, "hidden", slot.is_resume());
    set_attribute(discard, "data-discard", &slot.to_string());
}

impl ElementState {
    fn on_game_button(&mut self, button: &HtmlElement) {
        let slot = |name| button.get_attribute(name)?.parse::<SaveSlot>().ok();
        if let Some(slot) = slot("data-continue") {
            self.act(UserAction::Continue(slot));
        } else if let Some(slot) = slot("data-discard") {
            self.act(UserAction::Discard(slot));
        }
    }
}
