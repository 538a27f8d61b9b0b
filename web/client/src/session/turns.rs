//! Passes the controls between a player and a watcher.
//!
//! Each side changes its own props, so that the rest of the session sees an ordinary player or watcher.
//! The props return to what the page has set when that game ends.

use tagfrag_engine::props::{Config, Output, Prop, State, Value};
use tagfrag_protocol::{Audience, Request, Turn};

use super::GameSession;
use super::io::{GameEventCode, RequestKey, SessionOutput};
use super::phase::GamePhase;
use super::props::PAUSED;
use crate::runner::Replay;
use crate::saves::SaveBytes;

/// How far a player has got with passing the controls.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Passing {
    #[default]
    No,
    /// A single player's game has to stand still, and the gateway has to have all of its log.
    Stopping,
    Asked,
}

#[derive(Default)]
pub struct Turns {
    pub passing: Passing,
    /// Whether this element watches because its player has passed the controls.
    pub is_passed: bool,
    /// What the page had set the props to that a turn has changed.
    pub page_values: Vec<(Prop, Value)>,
}

impl<B: SaveBytes> GameSession<B> {
    pub(super) fn set_audience(&mut self, audience: Audience) {
        self.set_prop(
            Output::Watchers.into(),
            Value::Int(audience.watchers as i32),
        );
        self.set_output(Output::NextPlayer, &audience.next);
        if audience.next.is_empty() && self.turns.passing == Passing::Stopping
            || !self.is_connected()
        {
            self.set_passing(Passing::No);
        }
    }

    fn set_passing(&mut self, passing: Passing) {
        if std::mem::replace(&mut self.turns.passing, passing) != passing {
            self.send_prop_to_runner(PAUSED);
        }
    }

    pub(super) fn pass_controls(&mut self) {
        if self.props.get(Output::NextPlayer).text().is_empty() || self.turns.passing != Passing::No
        {
            return;
        }
        if self.hosted().is_some() {
            self.ask_to_pass(RequestKey::Player);
        } else {
            self.set_passing(Passing::Stopping);
        }
    }

    fn ask_to_pass(&mut self, key: RequestKey) {
        self.turns.passing = Passing::Asked;
        self.emit(SessionOutput::Send(key, Request::PassControls { id: 0 }));
    }

    /// The runner reports its log before it reports a pause.
    pub(super) fn sync_passing(&mut self) {
        if self.turns.passing == Passing::Stopping
            && self.phase == GamePhase::Paused
            && let Some(key) = self
                .own_upload()
                .filter(|it| it.is_sent())
                .map(|it| it.key())
        {
            self.ask_to_pass(key);
        }
    }

    pub(super) fn on_passed(&mut self, player: &str) {
        if player.is_empty() {
            return self.set_passing(Passing::No);
        }
        let source = match self.own_upload().map(|upload| upload.claim.serial) {
            Some(serial) => {
                let source = ["recording:", self.props.get(Output::Recording).text()].concat();
                self.drop_upload(serial);
                source
            }
            None => ["arena:", self.props.get(Config::Arena).text()].concat(),
        };
        self.turns.is_passed = true;
        self.change_for_turn(Config::Watch, source.as_str().into());
        self.change_for_turn(State::View, player.into());
        self.restart();
        // The first player goes on watching, even if they had paused to pass.
        self.lift_own_pause();
        self.notify(
            GameEventCode::ControlsPassed,
            &[player, "has the controls."].join(" "),
        );
    }

    pub(super) fn on_turn(&mut self, turn: Turn) {
        let Some(view) = self.watch.as_ref().and_then(|watch| watch.view.clone()) else {
            return;
        };
        self.turns.is_passed = false;
        self.set_prop(State::WantsControls.into(), Value::Bool(false));
        self.change_for_turn(Config::Watch, "".into());
        self.set_output(Output::Player, "");
        match turn {
            Turn::Hosted(arena) => {
                self.change_for_turn(Config::Multiplayer, "play".into());
                self.change_for_turn(Config::Arena, arena.as_str().into());
                self.restart();
            }
            Turn::Solo(log_bytes) => {
                self.change_for_turn(Config::Multiplayer, "off".into());
                if self.prepare_replay(Replay::TakeOver(log_bytes)) {
                    self.choose_saves_for_a_turn();
                    self.run.iter_mut().for_each(|run| {
                        run.taken_over = Some((view.recording.clone(), log_bytes));
                    });
                }
            }
        }
        self.notify(GameEventCode::ControlsReceived, "You have the controls.");
    }

    fn change_for_turn(&mut self, prop: impl Into<Prop>, value: Value) {
        let prop = prop.into();
        if self
            .turns
            .page_values
            .iter()
            .all(|(changed, _)| *changed != prop)
        {
            (self.turns.page_values).push((prop, self.props.get(prop).clone()));
        }
        self.force_prop(prop, value);
    }

    /// Gives the props the page's values again, because the game has ended.
    pub(super) fn end_turns(&mut self) {
        for (prop, value) in std::mem::take(&mut self.turns).page_values {
            self.force_prop(prop, value);
        }
    }
}
