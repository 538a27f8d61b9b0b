//! The physical keyboard, while the game has focus.

use std::cell::Cell;
use std::rc::Rc;

use tagfrag_client::UserAction;
use tagfrag_dom::{Listener, window};
use tagfrag_engine::props::{Config, State};
use tagfrag_engine::{Input, PhysicalKey};
use web_sys::{Event, HtmlElement, KeyboardEvent};

use super::ElementState;
use super::handle::Handle;

/// Keys are taken at the window, in the capture phase, so the page's own listeners never see them.
pub(super) fn listen(
    handle: &Handle<ElementState>,
    host: &HtmlElement,
    stage: &HtmlElement,
) -> Vec<Listener> {
    // Tab opens the automap, but must not trap a user who is only tabbing through the page.
    let is_tabbing_through = Rc::new(Cell::new(true));
    let key_listener = |name, down| {
        let (handle, host, stage) = (handle.clone(), host.clone(), stage.clone());
        let is_tabbing_through = is_tabbing_through.clone();
        Listener::capturing(&window(), name, move |event: KeyboardEvent| {
            let focused = host.shadow_root().and_then(|root| root.active_element());
            let has_focus = focused.is_some_and(|element| element == *stage);
            if down && event.key() != "Shift" {
                is_tabbing_through
                    .set(event.key() == "Tab" && (is_tabbing_through.get() || !has_focus));
            }
            if has_focus
                && !is_tabbing_through.get()
                && handle.try_update(|state| state.on_key(&event, down)) == Some(true)
            {
                event.prevent_default();
                event.stop_immediate_propagation();
            }
        })
    };
    // The Tab that enters a frame is pressed in another document.
    let on_return = is_tabbing_through.clone();
    let on_leaving = move |_: Event| on_return.set(true);
    let handle = handle.clone();
    let on_blur = move |_: Event| handle.update(|state| state.input(Input::FocusLost));
    vec![
        key_listener("keydown", true),
        key_listener("keyup", false),
        Listener::new(stage, "blur", on_blur),
        Listener::new(&window(), "blur", on_leaving),
        Listener::new(stage, "pointerdown", move |_: Event| {
            is_tabbing_through.set(false)
        }),
    ]
}

impl ElementState {
    /// Returns whether the game took the key.
    fn on_key(&mut self, event: &KeyboardEvent, down: bool) -> bool {
        let playing = self.is_playing();
        let listening = playing && self.props().get(Config::Keyboard).is_true();
        let code = event.code();
        let Some(key) = PhysicalKey::from_code(&code).filter(|_| listening) else {
            return false;
        };
        if self.session.is_watching() && !key.is_pause() {
            return false;
        }
        let shortcut = event.ctrl_key() || event.alt_key() || event.meta_key();
        if !down {
            self.input(Input::KeyUp(key));
            return !shortcut;
        }
        if shortcut || code == "Tab" && event.shift_key() {
            return false;
        }
        if event.repeat() {
            return true;
        }

        // These keys only ask. While a binding holds the pause, the game stays paused, and the worker
        // drops the key.
        if key.is_pause() {
            self.toggle(State::Paused.into());
            return true;
        }
        if key.opens_menu() {
            self.act(UserAction::OpenMenu);
        }
        let typed = match event.key().as_bytes() {
            &[ascii] => ascii,
            _ => 0,
        };
        self.input(Input::KeyDown(key, typed));
        true
    }
}
