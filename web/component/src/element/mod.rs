//! The element: it turns DOM events into a session's inputs, and carries out the session's outputs.
//!
//! Everything that happens goes through [`Handle::update`]. That changes the session, carries out
//! its outputs, redraws the view, and only then dispatches events to the page, whose listeners may
//! call back in.

mod api;
mod backlog;
mod bindings;
mod convert;
mod handle;
mod keyboard;
mod mount;
mod outputs;
mod page_events;
mod panel;
mod saves;
mod speaker;
mod view;
mod worker_handle;

use std::cell::RefCell;
use std::collections::VecDeque;

use js_sys::{Date, Function};
use tagfrag_client::{GameSession, SessionInput, UserAction};
use tagfrag_engine::props::{Output, Prop, State, Value};
use tagfrag_engine::{Input, Props};
use wasm_bindgen::prelude::*;
use web_sys::{CustomEvent, CustomEventInit};

use self::handle::{AfterUpdate, Handle};
use self::mount::Mount;
use self::worker_handle::ComponentCode;
use crate::messages::Bundle;

struct ElementState {
    handle: Handle<Self>,
    code: ComponentCode,
    session: GameSession<Bundle>,
    /// The events to dispatch to the page, by name and detail.
    dom_events: VecDeque<(&'static str, JsValue)>,
    is_dispatching: bool,
    /// The function that resolves the promise of each hand-over, by its number.
    hand_over_callers: Vec<(u32, Function)>,
    /// The last number given to a hand-over or to a binding's element.
    last_serial: u32,
    /// All that exists only while the element is in a document. Without it, nothing here keeps the
    /// element from being garbage-collected.
    mount: Option<Mount>,
}

impl AfterUpdate for ElementState {
    /// A listener's own changes join the queue, so the page gets every event in order.
    fn after_update(shared: &RefCell<Self>) {
        shared.borrow_mut().flush();
        if std::mem::replace(&mut shared.borrow_mut().is_dispatching, true) {
            return;
        }
        loop {
            let mut state = shared.borrow_mut();
            let host = state.mount.as_ref().map(|mount| mount.host.clone());
            let Some((host, (name, detail))) = host.zip(state.dom_events.pop_front()) else {
                state.dom_events.clear();
                state.is_dispatching = false;
                return;
            };
            drop(state);

            let options = CustomEventInit::new();
            options.set_detail(&detail);
            options.set_bubbles(true);
            if let Ok(event) = CustomEvent::new_with_event_init_dict(name, &options) {
                let _ = host.dispatch_event(&event);
            }
        }
    }
}

impl Handle<ElementState> {
    /// Gives the session one input, as an update of its own.
    fn send(&self, input: SessionInput<Bundle>) {
        self.update(|state| state.send(input));
    }
}

impl ElementState {
    fn props(&self) -> &Props {
        self.session.props()
    }

    fn is_playing(&self) -> bool {
        self.session.phase().is_playing()
    }

    fn send(&mut self, input: SessionInput<Bundle>) {
        self.session.handle(Date::now(), input);
    }

    fn act(&mut self, action: UserAction) {
        self.send(SessionInput::User(action));
    }

    fn input(&mut self, input: Input) {
        self.act(UserAction::Input(input));
    }

    fn set_prop(&mut self, prop: Prop, value: Value) {
        self.send(SessionInput::SetProp(prop, value));
    }

    fn toggle(&mut self, prop: Prop) {
        let is_on = self.props().get(prop).is_true();
        // An operator who presses Pause while a whole match is stopped wants to go on, not to step away.
        let is_stopped = !self.props().get(Output::PauseReason).text().is_empty();
        if is_on || !is_stopped || prop != State::Paused.into() {
            self.set_prop(prop, Value::Bool(!is_on));
        }
    }

    fn flush(&mut self) {
        self.run_outputs();
        // The panel follows the session's new state, and may release controls.
        self.sync_panel();
        self.run_outputs();
        self.sync_speaker();
        self.render();
    }
}
