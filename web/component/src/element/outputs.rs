//! Carries out what the session asks for.

use js_sys::Function;
use tagfrag_client::{GamePhase, RequestKey, SessionInput, SessionOutput, UserAction};
use tagfrag_dom::{Timer, object};
use tagfrag_engine::props::Config;
use tagfrag_protocol::{Reply, Request};
use wasm_bindgen::JsValue;

use super::{ElementState, backlog, convert, saves};
use crate::connection::Channel;
use crate::messages::{Bundle, ToWorker};

impl ElementState {
    pub(super) fn run_outputs(&mut self) {
        while let Some(output) = self.session.poll_output() {
            self.run_output(output);
        }
    }

    pub(super) fn sync_speaker(&self) {
        let is_on = |prop: Config| self.props().get(prop).is_true();
        let is_audible = (is_on(Config::Sound) || is_on(Config::Music)) && !is_on(Config::Muted);
        match (self.session.phase(), &self.mount) {
            (GamePhase::Running, Some(mount)) => mount.speaker.set_running(is_audible),
            (GamePhase::Paused, Some(mount)) => mount.speaker.set_running(false),
            _ => {}
        }
    }

    /// Asks the session for a hand-over. `caller` is called with whether it worked.
    pub(super) fn hand_over(&mut self, user: String, caller: Option<Function>) {
        self.last_serial += 1;
        self.hand_over_callers
            .extend(caller.map(|caller| (self.last_serial, caller)));
        self.act(UserAction::HandOver(self.last_serial, user));
    }

    pub(super) fn take_hand_over_caller(&mut self, request: u32) -> Option<Function> {
        let index = self
            .hand_over_callers
            .iter()
            .position(|(each, _)| *each == request)?;
        Some(self.hand_over_callers.swap_remove(index).1)
    }

    fn run_output(&mut self, output: SessionOutput<Bundle>) {
        let handle = self.handle.clone();
        match (output, &mut self.mount) {
            (SessionOutput::RefuseHandOver(request), _) => {
                if let Some(caller) = self.take_hand_over_caller(request) {
                    let _ = caller.call1(&JsValue::NULL, &false.into());
                }
            }
            // Outside a document, nobody can listen to the element.
            (_, None) => {}
            (SessionOutput::PropChanged(prop, value), _) => {
                let detail = object(&[
                    ("path", &prop.path().into()),
                    ("value", &convert::to_js(&value)),
                ]);
                self.dom_events.push_back(("propchange", detail.into()));
            }
            (SessionOutput::GameEvent(code, message), _) => {
                let detail = object(&[
                    ("code", &(code as i32).into()),
                    ("message", &message.into()),
                ]);
                self.dom_events.push_back(("gameevent", detail.into()));
            }
            (SessionOutput::Log(text), _) => {
                web_sys::console::warn_1(&format!("TagFrag: {text}").into())
            }
            (SessionOutput::Phase(phase), Some(mount)) => {
                if !phase.is_active() {
                    mount.speaker.close();
                }
            }
            (SessionOutput::SetTimer(id, delay_ms), Some(mount)) => {
                let timer = Timer::new(move || handle.send(SessionInput::Timer(id)));
                timer.after(delay_ms.into());
                mount.timers.retain(|(each, _)| *each != id);
                mount.timers.push((id, timer));
            }

            (SessionOutput::Open(key, request), _) => self.open_channel(key, &request),
            (SessionOutput::Amend(key, request), Some(mount)) => {
                mount
                    .channel(key)
                    .iter()
                    .for_each(|channel| channel.amend(&request));
            }
            (SessionOutput::Send(key, request), Some(mount)) => {
                mount
                    .channel(key)
                    .iter()
                    .for_each(|channel| channel.send(&request));
            }
            (SessionOutput::Write(id, request), Some(mount)) => {
                if let Some(channel) = mount.channel(RequestKey::Binding(id)) {
                    channel.ask(&request, move |reply| {
                        handle.send(SessionInput::WriteReply(id, reply))
                    });
                }
            }
            (SessionOutput::Close(key), Some(mount)) => drop(mount.take_channel(key)),
            (SessionOutput::CloseAfterUploads(key), Some(mount)) => {
                let channel = mount.take_channel(key);
                saves::queue_last(Box::pin(async move { drop(channel) }));
            }
            (SessionOutput::Move(key), Some(mount)) => {
                let gateway = mount.gateway.clone();
                mount
                    .channel(key)
                    .into_iter()
                    .for_each(|channel| channel.move_to(&gateway));
            }
            (SessionOutput::Reconnect, Some(mount)) => {
                mount
                    .channel(RequestKey::Saves)
                    .iter()
                    .for_each(|channel| channel.reconnect());
            }
            (SessionOutput::CheckCookie, _) => self.check_cookie(),

            (SessionOutput::StartRunner(game), _) => self.start_worker(game),
            (SessionOutput::StopRunner(target), _) => self.stop_worker(target),
            (SessionOutput::Load(load), _) => self.post_to_worker(&ToWorker::Load(load)),
            (SessionOutput::DownloadTicket(ticket), _) => {
                self.post_to_worker(&ToWorker::DownloadTicket(ticket))
            }
            (SessionOutput::ReconnectRelay, _) => self.post_to_worker(&ToWorker::ReconnectRelay),
            (SessionOutput::Runner(command), _) => self.post_to_worker(&ToWorker::Command(command)),

            (SessionOutput::StoreBacklog(key, stored), Some(mount)) => {
                if stored.as_ref().is_some_and(|stored| !stored.has_ended()) {
                    mount.backlog_gateway = mount.gateway.clone();
                }
                backlog::store(&key, stored.as_ref());
            }
            (SessionOutput::DeliverOwnBacklog(filter), Some(mount)) => {
                backlog::deliver(&mount.backlog_gateway, &filter);
            }
            (SessionOutput::DeliverBacklogs(filter), Some(mount)) => {
                backlog::deliver(&mount.gateway, &filter)
            }

            (SessionOutput::ListLocalSaves, _) => self.list_local_saves(),
            (SessionOutput::StoreLocally(save, is_urgent), _) => {
                self.store_locally(save, is_urgent)
            }
            (SessionOutput::UploadSaves(account), _) => self.upload_saves(account),
            (SessionOutput::FetchSaves(run, entries), _) => self.fetch_saves(run, entries),
            (SessionOutput::DeleteSave(local, remote), _) => self.delete_save(local, remote),
            (SessionOutput::SendHandOver(hand_over), _) => self.send_hand_over(hand_over),
            (SessionOutput::TakeOver(save, offer), _) => self.take_over(save, offer),
        }
    }

    fn open_channel(&mut self, key: RequestKey, request: &Request) {
        let Some(mount) = &mut self.mount else { return };
        let handle = self.handle.clone();
        let on_reply = move |reply| handle.update(|state| state.on_reply(key, reply));
        // The old channel is dropped last, so that it does not close a socket that the new one needs.
        let channel = Channel::open(&mount.gateway, request, on_reply);
        mount.take_channel(key);
        mount.channels.push((key, channel));
    }

    fn on_reply(&mut self, key: RequestKey, reply: Reply) {
        self.send(SessionInput::Reply(key, reply));
        let channel = self
            .mount
            .as_mut()
            .filter(|_| key == RequestKey::Saves)
            .and_then(|mount| mount.channel(key));
        if channel.is_some_and(|channel| channel.is_signed_out()) {
            self.send(SessionInput::SignedOut);
        }
    }
}
