//! Draws the parts of the view that are about watchers, turns and ghosts.

use tagfrag_client::{SharingScreen, UserAction};
use tagfrag_dom::{Listener, Shadow, set_flag, set_text};
use tagfrag_engine::props::State;
use web_sys::Event;

use crate::element::ElementState;
use crate::element::handle::Handle;

/// A watcher who asks for the controls gets the keyboard now, because there is no gesture when they come.
pub(super) fn listen(
    shadow: &Shadow,
    handle: &Handle<ElementState>,
    focus_game: impl Fn() + 'static,
) -> Listener {
    let handle = handle.clone();
    Listener::new(&shadow.find(".turn"), "click", move |_: Event| {
        handle.update(|state| {
            if state.session.is_watching() {
                state.toggle(State::WantsControls.into());
            } else {
                state.act(UserAction::PassControls);
            }
        });
        focus_game();
    })
}

pub(super) fn show(shadow: &Shadow, screen: &SharingScreen) {
    set_text(&shadow.find(".watchers"), &screen.watchers);
    set_text(&shadow.find(".turn"), &screen.turn_button);
    set_text(&shadow.find(".ghost"), &screen.ghost);
    set_flag(&shadow.find(".ghost"), "data-ahead", screen.is_ahead);
}
