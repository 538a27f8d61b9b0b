//! Sets props, and passes each change on to the page, the tags and the runner.

use tagfrag_engine::Input;
use tagfrag_engine::props::{Config, Output, Prop, PropError, State, Value};
use tagfrag_engine::recording::ViewerCommand;

use super::GameSession;
use super::io::{GameEventCode, SessionOutput};
use super::pause::NO_REASON;
use super::turns::Passing;
use crate::runner::RunnerCommand;
use crate::saves::SaveBytes;

pub const PAUSED: Prop = Prop::State(State::Paused);
pub const HOLD: Prop = Prop::State(State::Hold);
pub const RUNNING: Prop = Prop::State(State::Running);

impl<B: SaveBytes> GameSession<B> {
    /// Sets a prop for the page, the player or the game itself: for anyone but a binding.
    pub(super) fn set_prop(&mut self, prop: Prop, value: Value) {
        self.prop_errors
            .retain(|(refused, _)| *refused != Some(prop));
        self.write_to_bound_tags(prop, &value, *self.props.get(prop) != value);
        if self.props.set(prop, value) {
            self.propagate(prop);
        }
    }

    /// Sets a prop for the session's own reasons, without the restart that a page's change would cause.
    pub(super) fn force_prop(&mut self, prop: Prop, value: Value) {
        if self.props.set(prop, value.clone()) {
            self.emit(SessionOutput::PropChanged(prop, value));
        }
    }

    pub(super) fn set_output(&mut self, output: Output, text: &str) {
        self.set_prop(output.into(), text.into());
    }

    pub(super) fn refuse_prop(&mut self, prop: Option<Prop>, error: &PropError) {
        let message = error.to_string();
        // Attributes are read before the game is in a page. `attach` reports those errors.
        if self.is_attached {
            self.notify(GameEventCode::PropRefused, &message);
        }
        self.set_output(Output::Message, &message);
        // The host may have meant to stop the game.
        if prop == Some(HOLD) && self.props.get(HOLD).text().is_empty() {
            self.set_prop(HOLD, NO_REASON.into());
        }
        self.prop_errors.retain(|(refused, _)| *refused != prop);
        self.prop_errors.push((prop, message));
    }

    /// Acts on a prop whose value has changed.
    pub(super) fn propagate(&mut self, prop: Prop) {
        self.emit(SessionOutput::PropChanged(
            prop,
            self.props.get(prop).clone(),
        ));
        if prop == HOLD {
            self.sync_hold();
        }
        if !self.is_attached {
            return;
        }
        if prop == Config::HostTimeoutMs.into() {
            self.await_heartbeat();
        }
        self.send_prop_to_runner(prop);
        self.is_auto_start_due |= prop == Config::AutoStart.into();
        if prop.requires_restart() {
            self.set_output(Output::NetError, "");
            self.restart();
        }
        if prop == Config::PersistSaves.into() {
            self.update_save_outputs();
        }
        self.answer_resume_offer_by_control(prop);
    }

    /// Sends a prop's value to the runner, if a running game follows that prop.
    pub(super) fn send_prop_to_runner(&mut self, prop: Prop) {
        let Some(run) = &self.run else { return };
        let value = self.props.get(prop);
        let input = match prop {
            Prop::Control(control) => Input::Control(control, value.is_true()),
            Prop::Weapon => Input::Weapon(value.int() as u8),
            PAUSED => {
                let is_passing = self.turns.passing != Passing::No;
                Input::Paused(value.is_true() || run.is_paused_by_dialog || is_passing)
            }
            Prop::State(state @ (State::Seek | State::Speed)) if self.is_watching() => {
                let command = match (state, u32::try_from(value.int())) {
                    (State::Seek, Ok(tic)) => ViewerCommand::Seek(tic),
                    (_, Ok(percent)) => ViewerCommand::Speed(percent),
                    (_, Err(_)) => return,
                };
                return self.command_runner(RunnerCommand::Viewer(command));
            }
            Prop::Config(Config::Sound) => Input::Effects(value.is_true()),
            Prop::Config(Config::Music) => Input::Music(value.is_true()),
            Prop::Config(Config::Volume | Config::Muted) => {
                let is_audible = !self.props.get(Config::Muted).is_true();
                Input::Volume(self.props.get(Config::Volume).int() as u8 * u8::from(is_audible))
            }
            Prop::Config(Config::Keyboard) => Input::FocusLost,
            Prop::Config(Config::StatsIntervalMs) => {
                return self.command_runner(RunnerCommand::StatsIntervalMs(value.int() as u32));
            }
            _ => return,
        };
        self.command_runner(RunnerCommand::Input(input));
    }

    /// Ends the pause, unless a binding, a rule or the host holds it.
    pub(super) fn lift_own_pause(&mut self) {
        if self.props.get(PAUSED).is_true() && !self.props.is_held(PAUSED) {
            self.set_prop(PAUSED, Value::Bool(false));
        }
    }
}
