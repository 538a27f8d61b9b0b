//! Starts and stops a game's worker, and exchanges messages with it.

use js_sys::{Array, Float32Array, Function, WebAssembly};
use tagfrag_client::saves::SaveTarget;
use tagfrag_client::{Problem, SessionInput};
use tagfrag_dom::{Listener, from_js, js_to_string, object, property, to_js, window};
use tagfrag_engine::Game;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    AbortController, AbortSignal, Event, MessageEvent, MessagePort, RequestInit, Url, Worker,
    WorkerOptions, WorkerType,
};

use super::{ElementState, saves};
use crate::messages::{FromWorker, ToWorker, download_failed};

/// Enough for an engine at 20 kbit/s, and an end to waiting on a dead connection.
const ENGINE_TIMEOUT_MS: u32 = 120_000;

/// Where the component's code is, for starting workers.
pub struct ComponentCode {
    pub loader_url: String,
    pub worker_url: String,
    /// This module as compiled, for workers to share.
    pub module: JsValue,
    /// Takes a port from a hosted match's worker, and a signal for that worker's end.
    pub serve_channels: Function,
}

pub struct WorkerHandle {
    worker: Worker,
    stopped: AbortController,
    _listeners: [Listener; 2],
}

fn worker_failed(cause: &str) -> FromWorker {
    let detail = format!("The game's worker failed: {cause}");
    FromWorker::Failed(Problem::new("The game cannot run in this browser.", detail))
}

/// A browser reports no violation for the import inside a worker. That the gateway answers is the only sign.
fn import_blocked(script: &str) -> FromWorker {
    let origin = Url::new(script).map(|url| url.origin()).unwrap_or_default();
    FromWorker::Unreachable(Problem::new(
        "This page's Content-Security-Policy blocks the game. Tell an engineer.",
        format!(
            "The page's Content-Security-Policy blocks the game. Add {origin} to its worker-src."
        ),
    ))
}

/// Fetches and compiles the engine while the worker is still starting, when the network would
/// otherwise be idle. The worker gets the module, or the text of the error.
fn send_engine(address: &str, worker: Worker) {
    let options = RequestInit::new();
    options.set_signal(Some(&AbortSignal::timeout_with_u32(ENGINE_TIMEOUT_MS)));
    let response = window().fetch_with_str_and_init(address, &options);
    let compiled = JsFuture::from(WebAssembly::compile_streaming(&response));
    wasm_bindgen_futures::spawn_local(async move {
        let engine = compiled
            .await
            .unwrap_or_else(|why| js_to_string(&why).into());
        let _ = worker.post_message(&object(&[("engine", &engine)]));
    });
}

impl ElementState {
    pub(super) fn start_worker(&mut self, game: Game) {
        self.stop_worker(None);
        if let Err(error) = self.try_start_worker(game) {
            self.on_worker_message(worker_failed(&js_to_string(&error)));
        }
    }

    fn try_start_worker(&mut self, game: Game) -> Result<(), JsValue> {
        let Some(mount) = &mut self.mount else {
            return Ok(());
        };
        let canvas = mount.view.add_canvas()?.transfer_control_to_offscreen()?;
        let assets = Url::new_with_base(".", &self.code.loader_url)?.href();
        let options = WorkerOptions::new();
        options.set_type(WorkerType::Module);
        let worker = Worker::new_with_options(&self.code.worker_url, &options)?;

        let (handle, speaker, sender) =
            (self.handle.clone(), mount.speaker.clone(), worker.clone());
        let stopped = AbortController::new()?;
        let (serve_channels, signal) = (self.code.serve_channels.clone(), stopped.signal());
        let on_message = move |event: MessageEvent| match event.data().dyn_into::<Float32Array>() {
            Ok(sound) => {
                if let Some(outlet) = speaker.play(&sound) {
                    let message = object(&[("outlet", &outlet), ("batch", &sound)]);
                    let _ = sender.post_message_with_transfer(&message, &Array::of1(&outlet));
                }
            }
            Err(port) if port.is_instance_of::<MessagePort>() => {
                _ = serve_channels.call2(&JsValue::NULL, &port, &signal)
            }
            Err(data) => {
                if let Some(message) = from_js(data) {
                    handle.update(|state| state.on_worker_message(message));
                }
            }
        };
        let (handle, script) = (self.handle.clone(), format!("{assets}worker.js"));
        let on_error = move |event: Event| {
            let cause = property(&event, "message").as_string();
            handle.update(|state| {
                let is_foreign = state.code.worker_url.starts_with("blob:");
                state.on_worker_message(match cause {
                    Some(cause) => worker_failed(&cause),
                    None if is_foreign && state.session.is_connected() => import_blocked(&script),
                    None => download_failed(&script, "no answer"),
                });
            });
        };
        mount.worker = Some(WorkerHandle {
            _listeners: [
                Listener::new(&worker, "message", on_message),
                Listener::new(&worker, "error", on_error),
            ],
            worker: worker.clone(),
            stopped,
        });

        let first_message = object(&[("module", &self.code.module), ("canvas", &canvas)]);
        worker.post_message_with_transfer(&first_message, &Array::of1(&canvas))?;
        send_engine(&format!("{assets}{}.wasm", game.info().id), worker);
        self.report_sight();
        Ok(())
    }

    /// Ends the worker. With a `target`, its last save is stored there first.
    pub(super) fn stop_worker(&mut self, target: Option<SaveTarget>) {
        let Some(mount) = &mut self.mount else { return };
        mount.view.remove_canvas();
        mount
            .worker
            .iter()
            .for_each(|handle| handle.stopped.abort());
        match (mount.worker.take(), target) {
            (Some(handle), Some(target)) => {
                saves::save_and_terminate(handle.worker, &mount.gateway, target)
            }
            (Some(handle), None) => handle.worker.terminate(),
            (None, _) => {}
        }
    }

    pub(super) fn post_to_worker(&self, message: &ToWorker) {
        if let Some(handle) = self.mount.as_ref().and_then(|mount| mount.worker.as_ref()) {
            let _ = handle.worker.post_message(&to_js(message));
        }
    }

    fn on_worker_message(&mut self, message: FromWorker) {
        match (message, &mut self.mount) {
            (FromWorker::InputMode(mode), Some(mount)) => mount.panel.mode = mode,
            (message, _) => self.send(SessionInput::Runner(message)),
        }
    }
}
