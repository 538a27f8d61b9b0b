//! A game's worker: it loads the game, and drives a `GameRunner` with a timer, the canvas, the sound
//! and the relay socket.

mod backend;
mod download;
mod file_cache;
mod load;
mod output;
mod relay;
mod scope;

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use js_sys::{Function, Promise, Uint8Array};
use tagfrag_client::saves::PackedSave;
use tagfrag_client::{GameRunner, LoadGame, Problem};
use tagfrag_dom::{Listener, Timer, from_js};
use tagfrag_engine::saves::Save;
use wasm_bindgen::prelude::*;
use web_sys::{Event, MessagePort, OffscreenCanvas};

use self::backend::BrowserModule;
use self::download::sha256;
use self::output::{CanvasOutput, SoundBatch};
use self::relay::{RelayConnection, RelayEvent};
use self::scope::{now_ms, post};
use crate::messages::{Bundle, FromWorker, ToWorker};

struct WorkerState {
    canvas: OffscreenCanvas,
    engine: Promise,
    variadic: Function,
    open_channel: Function,
    ticket: RefCell<String>,
    tic_timer: Timer,
    _on_canvas_restored: Listener,
    game: RefCell<WorkerGame>,
}

struct WorkerGame {
    runner: GameRunner<BrowserModule, Bundle>,
    picture: Option<CanvasOutput>,
    is_in_sight: bool,
    sound: SoundBatch,
    relay: Option<RelayConnection>,
    /// Sends a datagram to the gateway of a hosted match.
    send_datagram: Option<Function>,
}

fn pack(save: &Save) -> PackedSave<Bundle> {
    let bundle = save.to_bundle();
    PackedSave {
        description: save.description(),
        sha256: sha256(&bundle),
        bundle: Bundle(Uint8Array::from(&bundle[..])),
    }
}

/// The worker's end of one run of one game.
#[wasm_bindgen]
pub struct GameWorker(Rc<WorkerState>);

#[wasm_bindgen]
impl GameWorker {
    /// `variadic` wraps a function of one array of numbers as a function of many arguments.
    /// `open_channel` takes a hosted match's socket, and returns a function that sends a datagram.
    #[wasm_bindgen(constructor)]
    pub fn new(
        canvas: OffscreenCanvas,
        engine: Promise,
        variadic: Function,
        open_channel: Function,
    ) -> Self {
        Self(Rc::new_cyclic(|weak: &Weak<WorkerState>| {
            let (weak, restored) = (weak.clone(), weak.clone());
            let redraw = move |_: Event| {
                if let Some(state) = restored.upgrade()
                    && let Some(picture) = &mut state.game.borrow_mut().picture
                {
                    picture.draw_all();
                }
            };
            WorkerState {
                _on_canvas_restored: Listener::new(&canvas, "contextrestored", redraw),
                canvas,
                engine,
                variadic,
                open_channel,
                ticket: RefCell::default(),
                tic_timer: Timer::new(move || {
                    weak.upgrade().iter().for_each(|state| state.advance(true))
                }),
                game: RefCell::new(WorkerGame {
                    runner: GameRunner::new(pack, 0),
                    picture: None,
                    is_in_sight: true,
                    sound: SoundBatch::default(),
                    relay: None,
                    send_datagram: None,
                }),
            }
        }))
    }

    /// Takes a datagram from the gateway of a hosted match.
    #[wasm_bindgen(js_name = receiveDatagram)]
    pub fn receive_datagram(&self, datagram: &[u8]) {
        (self.0.game.borrow_mut().runner).handle_datagram(now_ms(), datagram);
        self.0.advance(false);
    }

    /// Takes a message from the element.
    pub fn receive(&self, message: JsValue) {
        let mut game = self.0.game.borrow_mut();
        if let Some(port) = message.dyn_ref::<MessagePort>() {
            game.sound.port = Some(port.clone());
            return;
        }
        match from_js(message) {
            Some(ToWorker::Load(load)) => {
                wasm_bindgen_futures::spawn_local(self.0.clone().start(*load))
            }
            Some(ToWorker::DownloadTicket(ticket)) => *self.0.ticket.borrow_mut() = ticket,
            Some(ToWorker::ReconnectRelay) => game
                .relay
                .iter_mut()
                .for_each(|relay| relay.connect(now_ms())),
            Some(ToWorker::InSight(is_in_sight)) => {
                game.is_in_sight = is_in_sight;
                if let Some(picture) = game.picture.as_mut().filter(|_| is_in_sight) {
                    picture.draw_changes();
                }
            }
            Some(ToWorker::Command(command)) => game.runner.handle_command(now_ms(), command),
            None => post(&FromWorker::Failed(Problem::from_message(
                "The gateway has been updated. Reload the page.",
            ))),
        }
        drop(game);
        self.0.advance(false);
    }
}

impl WorkerState {
    async fn start(self: Rc<Self>, load: LoadGame<Bundle>) {
        let loaded = match load::load(&load, &self.engine, &self.ticket, &self.variadic).await {
            Ok(loaded) => loaded,
            Err(failure) => return post(&failure),
        };
        let Some(picture) = CanvasOutput::new(&self.canvas) else {
            let why =
                Problem::from_message("This browser cannot draw the game. Update the browser.");
            return post(&FromWorker::Failed(why));
        };
        let mut game = self.game.borrow_mut();
        game.picture = Some(picture);
        let seat = load.seat.as_ref().filter(|_| load.replay.is_none());
        game.runner.start(loaded, seat.map(|seat| seat.peer));
        if let Some(seat) = load.seat {
            let weak = Rc::downgrade(&self);
            let on_event = move |event| {
                weak.upgrade()
                    .iter()
                    .for_each(|state| state.on_relay_event(&event))
            };
            game.relay = Some(RelayConnection::open(
                seat,
                &load.base_url,
                now_ms(),
                Rc::new(on_event),
            ));
        }
        drop(game);
        self.advance(false);
    }

    /// Also runs a tic that is due, because some browsers slow a hidden tab's timers but never its
    /// sockets.
    fn on_relay_event(&self, event: &RelayEvent) {
        let (mut game, now_ms) = (self.game.borrow_mut(), now_ms());
        game.relay
            .iter_mut()
            .for_each(|relay| relay.on_event(event, now_ms));
        let is_hosted = game.runner.game().is_some_and(|game| game.is_hosted());
        match event {
            RelayEvent::Frame(frame) => game.runner.handle_frame(now_ms, frame),
            RelayEvent::Opened(socket) if is_hosted => {
                let send = self.open_channel.call1(&JsValue::NULL, socket);
                game.send_datagram = send.ok().map(JsCast::unchecked_into);
            }
            RelayEvent::Opened(_) => game.runner.on_socket_opened(),
            RelayEvent::Closed(_) => {}
        }
        drop(game);
        self.advance(false);
    }

    /// Runs a tic if one is due, and sends on whatever the runner has produced.
    fn advance(&self, has_timer_fired: bool) {
        let WorkerGame {
            runner,
            picture,
            is_in_sight,
            sound,
            relay,
            send_datagram,
        } = &mut *self.game.borrow_mut();
        let start_ms = now_ms();
        runner.show_arrived_frames(start_ms, |module, address| {
            picture
                .iter_mut()
                .for_each(|picture| picture.show(&module.buffer(), address, *is_in_sight));
        });
        let is_due = runner
            .next_tic_ms()
            .is_some_and(|due_ms| has_timer_fired || due_ms <= start_ms);
        if is_due {
            runner.run_tic(start_ms, |module, output| {
                let memory = module.buffer();
                if let Some((picture, address)) = picture.as_mut().zip(output.picture) {
                    picture.show(&memory, address, *is_in_sight);
                }
                sound.add(&memory, output.sound);
            });
        }
        if let Some(relay) = relay {
            runner
                .take_frames()
                .iter()
                .for_each(|frame| relay.send(frame));
            relay.maintain(start_ms, runner.is_waiting_for_a_peer());
        }
        if let Some((send, datagram)) = send_datagram.as_ref().zip(runner.take_datagram()) {
            let _ = send.call1(&JsValue::NULL, &Uint8Array::from(&datagram[..]));
        }
        while let Some(event) = runner.poll_event() {
            post(&event);
        }
        relay.take_if(|_| !runner.needs_socket());
        match runner.next_tic_ms() {
            Some(due_ms) if is_due => self.tic_timer.after((due_ms - now_ms()).ceil()),
            Some(_) => {}
            None => self.tic_timer.cancel(),
        }
    }
}
