//! A netgame's socket to the relay. It comes back by itself, without the page's help.

use std::rc::Rc;

use js_sys::{Array, Uint8Array};
use tagfrag_dom::Listener;
use tagfrag_protocol::{RELAY_PROTOCOL, RELAY_REFUSED, SEAT_HOLD_MS};
use web_sys::{BinaryType, CloseEvent, Event, MessageEvent, WebSocket};

use super::post;
use crate::messages::{FromWorker, RelayAccess, RelayState};

const RETRY_MS: f64 = 400.0;
/// A socket that has not opened, or has brought nothing that was expected, is replaced after this.
const PATIENCE_MS: f64 = 3000.0;
/// By then the seat has gone, unless the gateway was down.
const GIVE_UP_MS: f64 = SEAT_HOLD_MS as f64 + 5000.0;
/// Frames are dropped while this much is waiting; the game sends again what matters.
const MAX_BUFFERED_BYTES: u32 = 64 << 10;

pub enum RelayEvent {
    Opened,
    Frame(Vec<u8>),
    /// With the code and the sentence of a refusal.
    Closed(Option<(String, String)>),
}

struct Socket {
    socket: WebSocket,
    listeners: Vec<Listener>,
}

impl Drop for Socket {
    fn drop(&mut self) {
        let _ = self.socket.close();
    }
}

pub struct Relay {
    access: RelayAccess,
    handler: Rc<dyn Fn(RelayEvent)>,
    socket: Option<Socket>,
    /// Stays open until the gateway has the new one, so that the seat is never seen without a link.
    replaced: Option<Socket>,
    state: RelayState,
    /// When the socket was last made, heard from or lost.
    active_ms: f64,
    /// When a socket was last open.
    open_ms: f64,
    /// Until when an attempt that was given up may still reach the gateway.
    stray_until_ms: f64,
}

impl Relay {
    pub fn open(access: RelayAccess, now: f64, handler: Rc<dyn Fn(RelayEvent)>) -> Self {
        let mut relay = Self {
            access,
            handler,
            socket: None,
            replaced: None,
            state: RelayState::Connecting,
            active_ms: now,
            open_ms: now,
            stray_until_ms: 0.0,
        };
        relay.connect(now);
        relay
    }

    pub fn connect(&mut self, now: f64) {
        self.active_ms = now;
        if self.socket.as_ref().is_some_and(|socket| !socket.is_open()) {
            self.stray_until_ms = now + GIVE_UP_MS;
        }
        self.replaced = self.socket.take().filter(Socket::is_open);
        self.replaced
            .iter_mut()
            .for_each(|old| old.listeners.clear());

        let RelayAccess {
            address, ticket, ..
        } = &self.access;
        let protocols = Array::of2(&RELAY_PROTOCOL.into(), &ticket.into());
        let Ok(socket) = WebSocket::new_with_str_sequence(address, &protocols) else {
            let why = format!("This page may not open {address}; correct relayUrl.");
            return self.enter(RelayState::Refused(why));
        };
        socket.set_binary_type(BinaryType::Arraybuffer);
        let [opened, heard, closed] = [(); 3].map(|()| self.handler.clone());
        let on_message = move |message: MessageEvent| {
            heard(RelayEvent::Frame(Uint8Array::new(&message.data()).to_vec()));
        };
        let on_close = move |event: CloseEvent| {
            let reason = event.reason();
            let parts = reason.split_once(':');
            let parts = parts.and_then(|(code, rest)| Some((code, rest.strip_prefix(' ')?)));
            let (code, sentence) = parts.unwrap_or(("", &reason));
            closed(RelayEvent::Closed(
                (event.code() == RELAY_REFUSED).then(|| (code.into(), sentence.into())),
            ));
        };
        let listeners = vec![
            Listener::new(&socket, "open", move |_: Event| opened(RelayEvent::Opened)),
            Listener::new(&socket, "message", on_message),
            Listener::new(&socket, "close", on_close),
        ];
        self.socket = Some(Socket { socket, listeners });
    }

    /// Returns a frame's sender and payload.
    pub fn hear<'a>(&mut self, event: &'a RelayEvent, now: f64) -> Option<(u32, &'a [u8])> {
        self.active_ms = now;
        match event {
            RelayEvent::Frame(frame) => {
                let (from, payload) = frame.split_first_chunk()?;
                return Some((u32::from_le_bytes(*from), payload));
            }
            RelayEvent::Opened => self.enter(RelayState::Connected),
            RelayEvent::Closed(refusal) => {
                self.socket = None;
                match refusal {
                    // An attempt that was given up may still arrive, and displace a later one.
                    Some((code, _)) if code == "superseded" && now < self.stray_until_ms => {
                        self.note_break();
                    }
                    Some((_, sentence)) => self.enter(RelayState::Refused(sentence.clone())),
                    None => self.note_break(),
                }
            }
        }
        self.replaced = None;
        None
    }

    /// To be called every tic. A pulled cable closes nothing, so a link on which somebody
    /// `is_awaited` and nothing comes is tried afresh.
    pub fn maintain(&mut self, now: f64, is_awaited: bool) {
        let quiet_ms = now - self.active_ms;
        match &self.socket {
            _ if matches!(self.state, RelayState::Refused(_) | RelayState::Lost) => {}
            Some(socket) if socket.is_open() => {
                self.open_ms = now;
                if is_awaited && quiet_ms > PATIENCE_MS {
                    self.connect(now);
                }
            }
            _ if now - self.open_ms > GIVE_UP_MS => self.enter(RelayState::Lost),
            Some(_) if quiet_ms > PATIENCE_MS => {
                self.note_break();
                self.connect(now);
            }
            None if quiet_ms > RETRY_MS => self.connect(now),
            _ => {}
        }
    }

    pub fn send(&self, to: u32, payload: &[u8]) {
        let open = self.socket.as_ref().filter(|socket| socket.is_open());
        if let Some(Socket { socket, .. }) = open
            && socket.buffered_amount() < MAX_BUFFERED_BYTES
        {
            let frame = [&to.to_le_bytes(), &self.access.peer.to_le_bytes(), payload].concat();
            // A failure ends in the `close` event.
            let _ = socket.send_with_u8_array(&frame);
        }
    }

    fn note_break(&mut self) {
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

impl Socket {
    fn is_open(&self) -> bool {
        self.socket.ready_state() == WebSocket::OPEN
    }
}
