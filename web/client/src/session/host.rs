//! What the HMI around the game does to it: its hold, its heartbeat, and a policy that blocks the game.

use tagfrag_engine::Control;
use tagfrag_engine::props::{BindingId, Config, Prop, State, Value};

use super::GameSession;
use super::io::{SessionOutput, SessionTimer};
use super::props::PAUSED;
use crate::problem::Problem;
use crate::saves::SaveBytes;

/// The host holds the pause as a binding does, under an id that no binding reaches.
const HOST: BindingId = BindingId::MAX;
const NO_HEARTBEAT: &str = "No connection to the HMI";

#[derive(Default)]
pub struct Host {
    /// Whether the game is in a frame.
    pub is_framed: bool,
    /// Whether the heartbeat is overdue.
    is_lost: bool,
    /// Why the page's security policy keeps the game from running.
    pub blocker: Option<Problem>,
}

impl<B: SaveBytes> GameSession<B> {
    pub(super) fn on_heartbeat(&mut self) {
        self.host.is_lost = false;
        self.await_heartbeat();
    }

    /// Starts the time that the host has. Only a heartbeat, or turning it off, ends a loss.
    pub(super) fn await_heartbeat(&mut self) {
        match self.props.get(Config::HostTimeoutMs).int() {
            0 => self.host.is_lost = false,
            timeout => self.emit(SessionOutput::SetTimer(
                SessionTimer::Heartbeat,
                timeout as u32,
            )),
        }
        self.sync_hold();
    }

    pub(super) fn on_heartbeat_overdue(&mut self) {
        if self.props.get(Config::HostTimeoutMs).int() > 0 {
            self.host.is_lost = true;
            self.sync_hold();
            for &control in Control::ALL {
                self.set_prop(Prop::Control(control), Value::Bool(false));
            }
        }
    }

    /// Why the host holds the game.
    pub(super) fn host_reasons(&self) -> impl Iterator<Item = String> {
        let hold = Some(self.props.get(State::Hold).text()).filter(|text| !text.is_empty());
        let reasons = hold
            .into_iter()
            .chain(self.host.is_lost.then_some(NO_HEARTBEAT));
        reasons.map(|reason| reason.trim_ascii().into())
    }

    pub(super) fn sync_hold(&mut self) {
        let holds = self.host_reasons().next().is_some();
        if self.props.bind(HOST, PAUSED, Value::Bool(holds), false) {
            self.propagate(PAUSED);
        }
    }

    /// The failures that follow would each blame the gateway, so this problem takes their place.
    pub(super) fn on_blocked(&mut self, problem: Problem) {
        let problem = self.host.blocker.get_or_insert(problem).clone();
        if !self.phase.is_error() || self.end_reason != problem.summary {
            self.fail(problem, false);
        }
    }
}
