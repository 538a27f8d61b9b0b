//! What the element sets up when it enters a document, and drops when it leaves.

use tagfrag_client::{RequestKey, SessionInput, SessionTimer};
use tagfrag_dom::{GatewayEndpoint, Listener, Timer, property, window};
use wasm_bindgen::prelude::*;
use web_sys::{Event, HtmlElement};

use super::bindings::BindingObserver;
use super::page_events::PageEvents;
use super::panel::Panel;
use super::speaker::Speaker;
use super::view::View;
use super::worker_handle::WorkerHandle;
use super::{ElementState, keyboard};
use crate::connection::Channel;

pub struct Mount {
    pub host: HtmlElement,
    pub gateway: GatewayEndpoint,
    /// The gateway and the credential with which the game last made an event.
    pub backlog_gateway: GatewayEndpoint,
    pub view: View,
    pub is_in_viewport: bool,
    pub panel: Panel,
    pub speaker: Speaker,
    pub worker: Option<WorkerHandle>,
    pub bindings: BindingObserver,
    /// The session's standing requests.
    pub channels: Vec<(RequestKey, Channel)>,
    pub timers: Vec<(SessionTimer, Timer)>,
    _ready_timer: Timer,
    _page_events: PageEvents,
    _listeners: Vec<Listener>,
}

impl Mount {
    pub fn channel(&mut self, key: RequestKey) -> Option<&mut Channel> {
        self.channels
            .iter_mut()
            .find(|(each, _)| *each == key)
            .map(|(_, channel)| channel)
    }

    pub fn take_channel(&mut self, key: RequestKey) -> Option<Channel> {
        let index = self.channels.iter().position(|(each, _)| *each == key)?;
        Some(self.channels.swap_remove(index).1)
    }
}

fn random_secret() -> String {
    let mut random = [0; 16];
    let _ = window()
        .crypto()
        .and_then(|crypto| crypto.get_random_values_with_u8_array(&mut random));
    random.iter().map(|byte| format!("{byte:02x}")).collect()
}

impl ElementState {
    pub(super) fn mount(&mut self, host: HtmlElement) -> Result<(), JsValue> {
        if self.mount.is_some() {
            // A move takes the focus and the pointers away, and not every browser says so.
            self.release_held_input();
            return Ok(());
        }
        self.restore_sound(&host);
        let (view, speaker) = (View::new(&host)?, Speaker::new(&self.code.loader_url));
        let mut listeners = keyboard::listen(&self.handle, &host, view.stage());
        listeners.extend(view.listen(&self.handle, &speaker));

        let handle = self.handle.clone();
        let ready_timer = Timer::new(move || handle.update(Self::start_once_parsed));
        ready_timer.after(0.0);
        let handle = self.handle.clone();
        let on_parsed = move |_: Event| handle.update(Self::start_once_parsed);
        listeners.push(Listener::new(&window(), "DOMContentLoaded", on_parsed));

        let gateway = GatewayEndpoint::of(&host, &self.code.loader_url);
        let base_url = gateway.base.clone();
        self.mount = Some(Mount {
            backlog_gateway: gateway.clone(),
            gateway,
            bindings: BindingObserver::new(&host, self.handle.clone())?,
            _page_events: PageEvents::watch(&self.handle, &host)?,
            panel: Panel::new(&self.handle, &host, view.shadow()),
            host,
            view,
            is_in_viewport: true,
            speaker,
            worker: None,
            channels: Vec::new(),
            timers: Vec::new(),
            _ready_timer: ready_timer,
            _listeners: listeners,
        });
        if property(&window(), "parent") != JsValue::from(window()) {
            self.send(SessionInput::InFrame);
        }
        self.send(SessionInput::Attach {
            base_url,
            secret: random_secret(),
        });
        self.read_bindings();
        Ok(())
    }

    /// Switches to the connection that the `gateway` and `token` attributes name now.
    pub(super) fn change_gateway(&mut self) {
        let Some(mount) = &mut self.mount else { return };
        let gateway = GatewayEndpoint::of(&mount.host, &self.code.loader_url);
        let (old, new) = (
            std::mem::replace(&mut mount.gateway, gateway),
            &mount.gateway,
        );
        let input = SessionInput::GatewayChanged {
            base_url: new.base.clone(),
            is_token_renewal: old.base == new.base && old.token.is_some() && new.token.is_some(),
        };
        self.send(input);
    }

    /// The game must not start before the parser has added its bindings.
    fn start_once_parsed(&mut self) {
        if window()
            .document()
            .is_none_or(|page| page.ready_state() != "loading")
        {
            self.send(SessionInput::Ready);
        }
    }
}
