//! Starts and stops the runner so that it matches the props, and takes what the runner reports.

use tagfrag_engine::props::{Config, Output, Prop, Value};
use tagfrag_engine::{Netgame, Stat};
use tagfrag_protocol::GameEvent;

use super::GameSession;
use super::game_data::data_request;
use super::io::{GameEventCode, RequestKey, SessionOutput};
use super::phase::GamePhase;
use super::props::RUNNING;
use super::run::Run;
use super::seat::{ArenaSeat, RETRIES_AFTER_A_BROKEN_MATCH};
use crate::problem::Problem;
use crate::runner::{RunnerCommand, RunnerEvent};
use crate::saves::SaveBytes;

impl<B: SaveBytes> GameSession<B> {
    /// Starts or stops the game as `state.running` says.
    pub(super) fn sync_running(&mut self) {
        // A binding that says whether the game runs takes the place of autoStart.
        if self.is_ready
            && std::mem::take(&mut self.is_auto_start_due)
            && self.props.get(Config::AutoStart).is_true()
            && !self.is_bound(RUNNING)
        {
            self.set_prop(RUNNING, Value::Bool(true));
        }
        if !self.props.get(RUNNING).is_true() {
            if self.phase.is_active() {
                self.enter(GamePhase::Idle);
            }
        } else if self.run.is_none() {
            if self.is_ready && self.bindings.iter().all(|binding| binding.has_first_value) {
                self.start();
            } else {
                self.enter(GamePhase::WaitingForBindings);
            }
        }
    }

    /// Restarts a game that is active, or that has failed and is not bound to stay stopped.
    pub(super) fn restart(&mut self) {
        let is_kept_stopped = self.bindings.iter().any(|binding| binding.says_stop());
        if self.phase.is_active() || self.phase.is_error() && !is_kept_stopped {
            self.enter(GamePhase::WaitingForBindings);
            self.set_prop(RUNNING, Value::Bool(true));
        }
    }

    /// Whether a one-way binding says that the game must not run, so that the player cannot start it.
    pub(super) fn is_stopped_by_a_binding(&self) -> bool {
        self.bindings
            .iter()
            .any(|binding| binding.says_stop() && !binding.spec.two_way)
    }

    pub(super) fn enter(&mut self, phase: GamePhase) {
        let before = std::mem::replace(&mut self.phase, phase);
        self.emit(SessionOutput::Phase(phase));
        if !phase.has_runner() {
            self.end_run();
        }
        if !phase.is_active() {
            self.end_turns();
        }
        if let Some(run) = &mut self.run {
            run.has_played |= phase.is_playing();
        }
        if phase == GamePhase::Unreachable {
            self.seat_retries = RETRIES_AFTER_A_BROKEN_MATCH;
        }
        if before.is_error() {
            self.set_output(Output::NetError, "");
        }
        if before.has_player() && !phase.has_player() {
            use Stat::*;
            self.set_stats(&[InLevel, InLobby, Netgame, NetPlayers, RttMs].map(|stat| (stat, 0)));
        }
        self.set_output(Output::State, phase.name());
    }

    fn start(&mut self) {
        self.start_runner();
        self.enter(GamePhase::Loading(0));
        match self.props.settings().net {
            _ if self.is_watching() => self.start_watching(),
            Some(Netgame::Join) => self.claim_seat(None),
            Some(Netgame::Hosted) => {
                self.release_player();
                self.seat = Some(ArenaSeat {
                    hosted: Some(Default::default()),
                    ..self.new_seat(None)
                });
            }
            _ => self.request_plan(data_request(&self.props)),
        }
    }

    /// Begins a run with the props as they are now.
    pub(super) fn start_runner(&mut self) {
        self.run = Some(Run::new(self.next_serial(), self.props.settings()));
        self.emit(SessionOutput::StartRunner(self.props.game()));
        Prop::all().for_each(|prop| self.send_prop_to_runner(prop));
        if self.host.is_framed {
            self.command_runner(RunnerCommand::Checkpoints);
        }
    }

    fn end_run(&mut self) {
        let Some(run) = self.run.take() else { return };
        self.emit(SessionOutput::StopRunner(
            run.save_target.filter(|_| run.has_played),
        ));
        self.close(RequestKey::LoadPlan);
        self.release_seat();
        self.stop_watching();
        self.turns.passing = Default::default();
        self.set_audience(Default::default());
        self.set_output(Output::Recording, "");
        self.reset_saves_after_run();
    }

    /// Ends the game in `phase`, and says why.
    pub(super) fn end(&mut self, phase: GamePhase, code: GameEventCode, why: Problem) {
        if code == GameEventCode::Fatal && self.seat.is_some() {
            self.set_output(Output::NetError, &why.detail);
        }
        self.set_output(Output::Message, &why.detail);
        self.end_reason = why.summary;
        self.enter(phase);
        self.set_prop(RUNNING, Value::Bool(false));
        self.notify(code, &why.detail);
    }

    pub(super) fn end_with_the_game(&mut self) {
        let why = Problem::from_message("The game has ended.");
        self.end(GamePhase::Exited, GameEventCode::Exited, why);
    }

    /// Ends the game with an error. If the gateway `is_unreachable`, the game restarts when it is back.
    pub(super) fn fail(&mut self, why: Problem, is_unreachable: bool) {
        let phase = if is_unreachable {
            GamePhase::Unreachable
        } else {
            GamePhase::Failed
        };
        self.end(
            phase,
            GameEventCode::Fatal,
            self.host.blocker.clone().unwrap_or(why),
        );
    }

    /// Ends the game with an error of its engine. Such an error nearly always comes from a WAD or a
    /// patch, and does not say from which.
    pub(super) fn fail_in_engine(&mut self, error: &str) {
        let Some(run) = &self.run else { return };
        if self.watch.is_some() {
            return self.fail(
                Problem::new("The game cannot be shown any further.", error.into()),
                false,
            );
        }
        let files = &run.context.files;
        let names: Vec<&str> = files
            .iwad
            .iter()
            .chain(&files.pwads)
            .map(String::as_str)
            .collect();
        let names = names.join(", ");
        let summary = format!("The game stopped because of an error. Files in play: {names}.");
        self.fail(
            Problem::new(&summary, format!("{error} (files in play: {names})")),
            false,
        );
    }

    pub(super) fn on_runner_event(&mut self, event: RunnerEvent<B>) {
        self.watch_runner();
        match event {
            // The runner reported this before its shell had stopped it.
            _ if self.run.is_none() => {}
            RunnerEvent::Progress(percent) => match &mut self.seat {
                Some(seat) => seat.progress = percent,
                None => self.enter(GamePhase::Loading(percent)),
            },
            RunnerEvent::Relay(state) if self.watch.is_some() => self.on_watch_socket_state(state),
            RunnerEvent::Log(part) => self.on_log(&part),
            RunnerEvent::Playback(playback) => self.on_playback(playback),
            RunnerEvent::GhostGap(tics) => self.on_ghost_gap(tics),
            RunnerEvent::Relay(state) => self.on_relay_state(state),
            RunnerEvent::Net(report) => self.on_net_report(report),
            RunnerEvent::Stats(changes) => self.on_stats(&changes),
            // Only the shell's touch controls depend on it.
            RunnerEvent::InputMode(_) => {}
            RunnerEvent::Pong => {}
            RunnerEvent::EngineFailed(error) => self.fail_in_engine(&error),
            RunnerEvent::Engine(event) => self.on_engine_event(event),
            RunnerEvent::Position(values) => self.on_position(values),
            RunnerEvent::ConsoleLine(line) => self.set_output(Output::Message, &line),
            RunnerEvent::Saved(reason, save) => self.on_saved(reason, save),
            RunnerEvent::SlotUnusable(slot, why) => {
                self.report_unusable_slot(slot, &Problem::from_message(&why));
            }
            RunnerEvent::Exited => self.end_with_the_game(),
            RunnerEvent::Failed(why) => self.fail(why, false),
            RunnerEvent::Unreachable(why) => self.fail(why, true),
        }
    }

    fn on_stats(&mut self, changes: &[(u8, i32)]) {
        let is_first = !self.phase.is_playing();
        let mut stats = Vec::new();
        for &(index, number) in changes {
            let Some(&stat) = Stat::ALL.get(usize::from(index)) else {
                continue;
            };
            let (prop, value) = (Prop::Stat(stat), stat.value(number));
            match stat {
                Stat::Paused if value.is_true() => self.enter(GamePhase::Paused),
                Stat::Paused => self.enter(GamePhase::Running),
                // A stat that starts at its default is no change, but its tag has not been written.
                _ if is_first && *self.props.get(prop) == value => {
                    self.write_to_bound_tags(prop, &value, true);
                }
                _ => self.set_prop(prop, value),
            }
            stats.push(stat);
        }
        self.publish_stats(&stats);
        if is_first {
            self.set_output(Output::NetError, "");
            self.complete_take_over();
            if !self.is_watching() {
                self.stop_watching();
            }
            self.notify(GameEventCode::Started, "The game has started.");
            self.sync_player();
            self.report_event(&GameEvent::GameStarted(self.game_context()));
        }
        self.report_pause();
    }

    /// Sets stats that no engine reports at the moment.
    pub(super) fn set_stats(&mut self, stats: &[(Stat, i32)]) {
        for &(stat, number) in stats {
            if *self.props.get(Prop::Stat(stat)) != stat.value(number) {
                self.set_prop(Prop::Stat(stat), stat.value(number));
                self.publish_stats(&[stat]);
            }
        }
    }
}
