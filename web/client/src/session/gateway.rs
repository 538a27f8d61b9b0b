//! Attaches a session to a gateway, follows the connection's state, and changes the gateway or the
//! token.

use tagfrag_engine::props::{Output, Value};
use tagfrag_protocol::{OFFLINE, RECONNECTING, Reply, Request};

use super::GameSession;
use super::io::{GameEventCode, RequestKey, SessionOutput};
use super::phase::GamePhase;
use super::player::PlayerClaim;
use super::props::RUNNING;
use crate::connection::NO_CONNECTION;
use crate::problem::operator_text;
use crate::saves::SaveBytes;

impl<B: SaveBytes> GameSession<B> {
    /// Whether the connection to the gateway is up.
    pub fn is_connected(&self) -> bool {
        self.props.get(Output::Connection).text() == "connected"
    }

    pub(super) fn attach(&mut self, base_url: String, secret: String) {
        (self.is_attached, self.is_auto_start_due) = (true, true);
        self.player = PlayerClaim::new(secret);
        self.change_gateway(base_url, false);
        self.await_heartbeat();
        for (_, message) in self.prop_errors.clone() {
            self.notify(GameEventCode::PropRefused, &message);
        }
    }

    /// Leaving a view is not an order to stop, so the bindings go first and write nothing.
    pub(super) fn detach(&mut self) {
        self.is_ready = false;
        self.set_bindings(Vec::new(), false);
        self.enter(GamePhase::Idle);
        self.close_play_rules();
        self.set_prop(RUNNING, Value::Bool(false));
        self.set_output(Output::Connection, OFFLINE);
        self.reconcile();
        self.release_ticket();
        self.drop_uploads();
        for key in [
            RequestKey::Saves,
            RequestKey::SignIns,
            RequestKey::Connection,
        ] {
            self.close(key);
        }
        self.saves = Default::default();
        self.connection_notice.clear();
        self.host.blocker = None;
        (self.is_attached, self.seat_retries) = (false, 0);
    }

    /// Opens everything again on the shell's new connection.
    pub(super) fn change_gateway(&mut self, base_url: String, is_token_renewal: bool) {
        self.close_preview();
        if is_token_renewal && self.phase != GamePhase::Failed {
            return self.renew_token();
        }
        let watch = Request::Hello { token: None };
        self.emit(SessionOutput::Open(RequestKey::Connection, watch));
        self.open_play_rules();
        self.release_player();
        self.release_ticket();
        self.drop_uploads();
        self.reopen_watch();
        self.renew_ghost();
        self.plant.claim = None;
        self.base_url = base_url;
        // What a run has been told about its files holds only on the connection that told it.
        if let GamePhase::Loading(_) | GamePhase::OfferingResume | GamePhase::Failed = self.phase {
            self.restart();
        }
        self.subscribe_to_saves();
        let specs = self.bindings.iter().map(|binding| binding.spec.clone());
        self.set_bindings(specs.collect(), true);
    }

    /// Takes another token for the same gateway, with no gap that the game or the plant would see.
    fn renew_token(&mut self) {
        for index in 0..self.bindings.len() {
            self.emit(SessionOutput::Move(RequestKey::Binding(
                self.bindings[index].id,
            )));
        }
        // It is opened again when the seat has been taken back.
        self.close(RequestKey::SeatShutdown);
        use RequestKey::{Connection, Ghost, Plant, PlayRules, Player, Seat, Ticket, Watch};
        let mut keys = vec![
            Connection, PlayRules, Player, Ticket, Seat, Watch, Ghost, Plant,
        ];
        keys.extend(self.uploads.iter().map(|upload| upload.key()));
        for key in keys {
            self.emit(SessionOutput::Move(key));
        }
        self.subscribe_to_saves();
    }

    pub(super) fn on_connection_reply(&mut self, reply: Reply) {
        let (state, notice, detail) = match reply {
            // The notice says why the role is limited. An operator sees that in disabled controls.
            Reply::Welcome { notice, .. } => {
                self.outputs.extend(notice.map(SessionOutput::Log));
                ("connected", String::new(), None)
            }
            Reply::Refused { code, message, .. } => {
                let state = if code == RECONNECTING {
                    RECONNECTING
                } else {
                    OFFLINE
                };
                let summary = operator_text(&message);
                (
                    state,
                    summary,
                    Some(message).filter(|text| text != NO_CONNECTION),
                )
            }
            _ => return,
        };
        let is_news =
            std::mem::replace(&mut self.connection_notice, notice) != self.connection_notice;
        if let Some(detail) = detail.filter(|_| is_news) {
            self.emit(SessionOutput::Log(detail));
        }
        if state == "connected" && self.phase == GamePhase::Unreachable {
            self.restart();
        }
        self.set_output(Output::Connection, state);
    }
}
