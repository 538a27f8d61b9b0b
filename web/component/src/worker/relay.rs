//! A game's own socket: to the relay, to a hosted match or to a watched log. It reconnects by itself,
//! without the page's help.

use std::rc::Rc;

use js_sys::{Array, Uint8Array};
use tagfrag_client::{Problem, RelaySeat, RelayState};
use tagfrag_dom::{Listener, url_encode};
use tagfrag_protocol::{RELAY_PROTOCOL, RELAY_REFUSED, SEAT_HOLD_MS};
use web_sys::{BinaryType, CloseEvent, Event, MessageEvent, Url, WebSocket};

use super::scope::post;
use crate::messages::FromWorker;

const RETRY_MS: f64 = 400.0;
/// A socket is replaced if it has not opened, or has brought nothing that was expected, for this long.
const TIMEOUT_MS: f64 = 3000.0;
/// After this long without a socket the seat has expired, unless the gateway was down.
const GIVE_UP_MS: f64 = SEAT_HOLD_MS as f64 + 5000.0;
/// Frames are dropped while this much is waiting to be sent. The game sends again what matters.
const MAX_BUFFERED_BYTES: u32 = 64 << 10;

pub enum RelayEvent {
    Opened(WebSocket),
    Frame(Vec<u8>),
    /// With the code and the message of a refusal.
    Closed(Option<(String, String)>),
}

struct RelaySocket {
    socket: WebSocket,
    listeners: Vec<Listener>,
}

impl RelaySocket {
    fn is_open(&self) -> bool {
        self.socket.ready_state() == WebSocket::OPEN
    }
}

impl Drop for RelaySocket {
    fn drop(&mut self) {
        let _ = self.socket.close();
    }
}

pub struct RelayConnection {
    address: String,
    ticket: String,
    handler: Rc<dyn Fn(RelayEvent)>,
    socket: Option<RelaySocket>,
    /// Stays open until the gateway has the new socket, so that the seat never looks disconnected.
    replaced: Option<RelaySocket>,
    state: RelayState,
    /// When the socket was last created, received anything or was lost.
    last_activity_ms: f64,
    /// When a socket was last open.
    last_open_ms: f64,
    /// Until when an abandoned attempt may still reach the gateway.
    abandoned_until_ms: f64,
}

fn relay_address(seat: &RelaySeat, base_url: &str) -> String {
    let path = format!(
        "{}/{}",
        seat.relay_url.trim_end_matches('/'),
        url_encode(&seat.arena)
    );
    let address = Url::new_with_base(&path, base_url).map_or(path, |url| url.href());
    match address.strip_prefix("http") {
        Some(rest) => format!("ws{rest}"),
        None => address,
    }
}

impl RelayConnection {
    pub fn open(
        seat: RelaySeat,
        base_url: &str,
        now_ms: f64,
        handler: Rc<dyn Fn(RelayEvent)>,
    ) -> Self {
        let mut relay = Self {
            address: relay_address(&seat, base_url),
            ticket: seat.ticket,
            handler,
            socket: None,
            replaced: None,
            state: RelayState::Connecting,
            last_activity_ms: now_ms,
            last_open_ms: now_ms,
            abandoned_until_ms: 0.0,
        };
        relay.connect(now_ms);
        relay
    }

    pub fn connect(&mut self, now_ms: f64) {
        self.last_activity_ms = now_ms;
        if self.socket.as_ref().is_some_and(|socket| !socket.is_open()) {
            self.abandoned_until_ms = now_ms + GIVE_UP_MS;
        }
        self.replaced = self.socket.take().filter(RelaySocket::is_open);
        self.replaced
            .iter_mut()
            .for_each(|old| old.listeners.clear());

        let protocols = Array::of2(&RELAY_PROTOCOL.into(), &(&self.ticket).into());
        let Ok(socket) = WebSocket::new_with_str_sequence(&self.address, &protocols) else {
            let detail = format!("This page may not open {}; correct relayUrl.", self.address);
            let why = Problem::new("This screen has a setup error. Tell an engineer.", detail);
            return self.enter(RelayState::Refused(why));
        };
        socket.set_binary_type(BinaryType::Arraybuffer);
        let [on_open, on_frame, on_closed] = [(); 3].map(|()| self.handler.clone());
        let on_message = move |message: MessageEvent| {
            // A text is for `datagrams.js`.
            if !message.data().is_string() {
                on_frame(RelayEvent::Frame(Uint8Array::new(&message.data()).to_vec()));
            }
        };
        let on_close = move |event: CloseEvent| {
            let reason = event.reason();
            let parts = reason.split_once(':');
            let parts = parts.and_then(|(code, rest)| Some((code, rest.strip_prefix(' ')?)));
            let (code, message) = parts.unwrap_or(("", &reason));
            let refusal = (event.code() == RELAY_REFUSED).then(|| (code.into(), message.into()));
            on_closed(RelayEvent::Closed(refusal));
        };
        let opened = socket.clone();
        let listeners = vec![
            Listener::new(&socket, "open", move |_: Event| {
                on_open(RelayEvent::Opened(opened.clone()))
            }),
            Listener::new(&socket, "message", on_message),
            Listener::new(&socket, "close", on_close),
        ];
        self.socket = Some(RelaySocket { socket, listeners });
    }

    pub fn on_event(&mut self, event: &RelayEvent, now_ms: f64) {
        self.last_activity_ms = now_ms;
        match event {
            RelayEvent::Frame(_) => return,
            RelayEvent::Opened(_) => self.enter(RelayState::Connected),
            RelayEvent::Closed(refusal) => {
                self.socket = None;
                match refusal {
                    // An abandoned attempt may still arrive, and displace a later one.
                    Some((code, _)) if code == "superseded" && now_ms < self.abandoned_until_ms => {
                        self.on_connection_lost();
                    }
                    Some((_, message)) => {
                        self.enter(RelayState::Refused(Problem::from_message(message)))
                    }
                    None => self.on_connection_lost(),
                }
            }
        }
        self.replaced = None;
    }

    /// Must be called at least every tic. A pulled cable closes nothing, so a silent socket is
    /// replaced while the game `is_waiting` for a peer.
    pub fn maintain(&mut self, now_ms: f64, is_waiting: bool) {
        let silent_ms = now_ms - self.last_activity_ms;
        match &self.socket {
            _ if matches!(self.state, RelayState::Refused(_) | RelayState::Lost) => {}
            Some(socket) if socket.is_open() => {
                self.last_open_ms = now_ms;
                if is_waiting && silent_ms > TIMEOUT_MS {
                    self.connect(now_ms);
                }
            }
            _ if now_ms - self.last_open_ms > GIVE_UP_MS => self.enter(RelayState::Lost),
            Some(_) if silent_ms > TIMEOUT_MS => {
                self.on_connection_lost();
                self.connect(now_ms);
            }
            None if silent_ms > RETRY_MS => self.connect(now_ms),
            _ => {}
        }
    }

    pub fn send(&self, frame: &[u8]) {
        if let Some(RelaySocket { socket, .. }) =
            self.socket.as_ref().filter(|socket| socket.is_open())
            && socket.buffered_amount() < MAX_BUFFERED_BYTES
        {
            // A failure ends in the `close` event.
            let _ = socket.send_with_u8_array(frame);
        }
    }

    fn on_connection_lost(&mut self) {
        self.enter(match self.state {
            RelayState::Connecting | RelayState::Unreachable => RelayState::Unreachable,
            _ => RelayState::Reconnecting,
        });
    }

    fn enter(&mut self, state: RelayState) {
        if self.state != state {
            self.state = state.clone();
            post(&FromWorker::Relay(state));
        }
    }
}
