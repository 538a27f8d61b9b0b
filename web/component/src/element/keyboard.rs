//! The physical keyboard, while the game has focus.

use std::cell::Cell;
use std::rc::Rc;

use tagfrag_dom::{Listener, window};
use tagfrag_engine::props::{Config, Prop, State, Value};
use tagfrag_engine::{Input, PhysicalKey};
use web_sys::{Event, HtmlElement, KeyboardEvent};

use super::{Game, Handle};

const PAUSED: Prop = Prop::State(State::Paused);

/// Keys are taken at the window, on their way down, so the page's own listeners never see them.
pub(super) fn listen(handle: &Handle, host: &HtmlElement, stage: &HtmlElement) -> Vec<Listener> {
    // Tab opens the automap, but one who is only tabbing through the page goes on.
    let is_passing = Rc::new(Cell::new(true));
    let key_listener = |name, down| {
        let (handle, host, stage) = (handle.clone(), host.clone(), stage.clone());
        let is_passing = is_passing.clone();
        Listener::capturing(&window(), name, move |event: KeyboardEvent| {
            let focused = host.shadow_root().and_then(|root| root.active_element());
            let has_focus = focused.is_some_and(|element| element == *stage);
            if down && event.key() != "Shift" {
                is_passing.set(event.key() == "Tab" && (is_passing.get() || !has_focus));
            }
            if has_focus
                && !is_passing.get()
                && handle.try_update(|game| game.key(&event, down)) == Some(true)
            {
                event.prevent_default();
                event.stop_immediate_propagation();
            }
        })
    };
    // The Tab that enters a frame is pressed in another document.
    let returning = is_passing.clone();
    let on_leaving = move |_: Event| returning.set(true);
    let handle = handle.clone();
    let on_blur = move |_: Event| handle.update(|game| game.input(Input::FocusLost));
    vec![
        key_listener("keydown", true),
        key_listener("keyup", false),
        Listener::new(stage, "blur", on_blur),
        Listener::new(&window(), "blur", on_leaving),
        Listener::new(stage, "pointerdown", move |_: Event| is_passing.set(false)),
    ]
}

impl Game {
    /// Tells whether the key was the game's.
    fn key(&mut self, event: &KeyboardEvent, down: bool) -> bool {
        let playing = self.is_playing();
        let listening = playing && self.props.get(Config::Keyboard).is_true();
        let code = event.code();
        let Some(key) = PhysicalKey::from_code(&code).filter(|_| listening) else {
            return false;
        };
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

        // These only ask. While a binding holds the pause, it stays, and the worker drops the key.
        let paused = self.props.get(PAUSED).is_true();
        if key.is_pause() {
            self.request(PAUSED, Value::Bool(!paused));
            return true;
        }
        if key.opens_menu() {
            self.lift_own_pause();
        }
        let typed = match event.key().as_bytes() {
            &[ascii] => ascii,
            _ => 0,
        };
        self.input(Input::KeyDown(key, typed));
        true
    }
}
