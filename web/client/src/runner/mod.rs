//! Runs one game in real time, for a browser's worker and for a bot alike.

mod autosave;
mod messages;
mod pacing;
mod sharing;

use std::collections::VecDeque;

use tagfrag_engine::saves::{Save, SaveError};
use tagfrag_engine::{
    EngineStop, Input, InputMode, Module, NetReport, RunningGame, Stat, Stats, TicOutput,
};

use self::autosave::Autosave;
pub use self::messages::{LoadGame, RelaySeat, RelayState, Replay, RunnerCommand, RunnerEvent};
use self::pacing::{ReportInterval, TicClock};
use crate::saves::{PackedSave, SaveReason};

/// Paces one game, and reports its stats, events and saves.
///
/// A runner takes commands from the moment it exists, and gets its game once the shell has loaded
/// that. After each call the shell sends the [frames](Self::take_frames), polls for
/// [events](Self::poll_event), and calls [`run_tic`](Self::run_tic) at
/// [`next_tic_ms`](Self::next_tic_ms). Times are in milliseconds on any clock that never goes back.
pub struct GameRunner<M, B> {
    /// `None` while the game is loading, and after it has ended.
    game: Option<RunningGame<M>>,
    /// This seat's number, in a netgame.
    peer: Option<u32>,
    /// Bundles and hashes a save.
    pack: fn(&Save) -> PackedSave<B>,
    /// The latest of each kind of input that came while the game was loading.
    early_inputs: Vec<Input>,
    clock: TicClock,
    /// Whether the next tic must run at once, because the game is new or its pause has changed.
    is_tic_urgent: bool,
    stats_reports: ReportInterval,
    position_reports: ReportInterval,
    reported_stats: Option<Stats>,
    reported_mode: InputMode,
    reported_net: NetReport,
    autosave: Autosave,
    sharing: sharing::SharingState,
    /// Whether a tic has run since the last look for saves.
    may_have_saves: bool,
    events: VecDeque<RunnerEvent<B>>,
    frames: Vec<Vec<u8>>,
    datagram: Option<Vec<u8>>,
}

impl<M: Module, B> GameRunner<M, B> {
    /// `catch_up_tics` is how many tics a game runs back to back after a long delay. A player would
    /// see that as a jump, so a browser gives 0.
    pub fn new(pack: fn(&Save) -> PackedSave<B>, catch_up_tics: u8) -> Self {
        Self {
            game: None,
            peer: None,
            pack,
            early_inputs: Vec::new(),
            clock: TicClock {
                next_tic_ms: 0.0,
                catch_up_tics: catch_up_tics.into(),
            },
            is_tic_urgent: true,
            stats_reports: ReportInterval::default(),
            position_reports: ReportInterval::default(),
            reported_stats: None,
            reported_mode: InputMode::default(),
            reported_net: NetReport::default(),
            autosave: Autosave::default(),
            sharing: Default::default(),
            may_have_saves: false,
            events: VecDeque::new(),
            frames: Vec::new(),
            datagram: None,
        }
    }

    /// Starts to run a game that has been loaded. `peer` is the seat's number in a netgame.
    pub fn start(&mut self, mut game: RunningGame<M>, peer: Option<u32>) {
        for input in std::mem::take(&mut self.early_inputs) {
            game.apply(input);
        }
        (self.game, self.peer) = (Some(game), peer);
        for command in std::mem::take(&mut self.sharing.early_commands) {
            self.handle_command(0.0, command);
        }
    }

    /// The game, while it runs.
    pub fn game(&mut self) -> Option<&mut RunningGame<M>> {
        self.game.as_mut()
    }

    /// Whether the game's socket should have brought something: a netgame's has a silent peer, and a
    /// watcher's is never silent for long.
    pub fn is_waiting_for_a_peer(&self) -> bool {
        self.peer.is_none() || !self.reported_net.silent.is_empty()
    }

    /// When the next tic is due, or `None` while there is no game or the game is paused. A change
    /// of the pause is due at once, because an alarm must not wait for the next tic.
    pub fn next_tic_ms(&self) -> Option<f64> {
        let game = self.game.as_ref()?;
        if self.is_tic_urgent {
            return Some(0.0);
        }
        (!game.is_paused()).then_some(self.clock.next_tic_ms)
    }

    /// Takes a command from the session.
    pub fn handle_command(&mut self, now_ms: f64, command: RunnerCommand) {
        match (command, &mut self.game) {
            (RunnerCommand::Input(input), Some(game)) => {
                // A netgame's clock has to keep its pace, also through a pause.
                self.is_tic_urgent |= matches!(input, Input::Paused(_)) && self.peer.is_none();
                game.apply(input);
            }
            (RunnerCommand::Input(input), None) => {
                self.early_inputs.retain(|&early| !input.replaces(early));
                self.early_inputs.push(input);
            }
            (RunnerCommand::StatsIntervalMs(ms), _) => self.stats_reports.interval_ms = ms.into(),
            (RunnerCommand::PositionIntervalMs(ms), _) => {
                self.position_reports.interval_ms = ms.into();
                // A paused game has no tic in which to answer.
                self.report_position(now_ms);
            }
            (RunnerCommand::LogIntervalMs(ms), _) => {
                self.sharing.log_reports.interval_ms = ms.into();
                self.report_log(now_ms, true);
            }
            (RunnerCommand::Viewer(command), Some(game)) => {
                self.is_tic_urgent = true;
                if let Some(viewer) = game.viewer() {
                    viewer.apply(command);
                }
            }
            (RunnerCommand::Ghost(from, poses), Some(game)) => game.ghost().set_poses(from, &poses),
            (RunnerCommand::Plant(batch), Some(game)) => game.apply_plant_inputs(&batch),
            (
                command @ (RunnerCommand::Viewer(_)
                | RunnerCommand::Ghost(..)
                | RunnerCommand::Plant(_)),
                None,
            ) => {
                self.sharing.early_commands.push(command);
            }
            (RunnerCommand::Ping, _) => self.events.push_back(RunnerEvent::Pong),
            (RunnerCommand::Autosave(is_enabled), _) => self.autosave.is_enabled = is_enabled,
            (RunnerCommand::Checkpoints, _) => self.autosave.has_checkpoints = true,
            (RunnerCommand::Save(reason), _) => {
                let save = self.snapshot(reason);
                self.events.push_back(RunnerEvent::Saved(reason, save));
                if reason == SaveReason::End {
                    self.game = None;
                }
            }
            // An engine that has stopped reports that at its next tic.
            (RunnerCommand::ConfirmSave, Some(game)) => _ = game.confirm_save(),
            (RunnerCommand::PeerLeft(peer), Some(game)) => game.peer_left(peer),
            (RunnerCommand::ConfirmSave | RunnerCommand::PeerLeft(_), None) => {}
        }
    }

    /// Takes a frame from the seat's socket. The relay's have the sender's peer number, and then a packet.
    pub fn handle_frame(&mut self, now_ms: f64, frame: &[u8]) {
        let Some(game) = &mut self.game else { return };
        game.set_time(now_ms);
        if let Some(viewer) = game.viewer() {
            viewer.receive(frame);
            self.is_tic_urgent |= viewer.is_busy();
        } else if game.is_hosted() {
            game.receive_from_gateway(frame, false);
        } else if let Some((sender, packet)) = frame.split_first_chunk() {
            game.receive(u32::from_le_bytes(*sender), packet);
            self.collect_frames();
        }
    }

    /// Takes a datagram from the gateway of a hosted match.
    pub fn handle_datagram(&mut self, now_ms: f64, datagram: &[u8]) {
        if let Some(game) = &mut self.game {
            game.set_time(now_ms);
            game.receive_from_gateway(datagram, true);
        }
    }

    /// Catches up with a hosted match's level, or shows its pause, without waiting for the seat's own
    /// tic. `show` gets the picture's address. A shell that has no screen need not call this.
    pub fn show_arrived_frames(&mut self, now_ms: f64, show: impl FnOnce(&mut M, u32)) {
        let Some(game) = &mut self.game else { return };
        let result = match game.run_urgent_frames() {
            Ok(Some(picture)) => {
                show(game.machine().module(), picture);
                self.report_tic(now_ms, false)
            }
            other => other.map(drop),
        };
        if let Err(stop) = result {
            self.stop(stop);
        }
    }

    /// Runs one tic. `present` gets the picture and the sound, which are valid only during its call.
    pub fn run_tic(&mut self, now_ms: f64, present: impl FnOnce(&mut M, TicOutput)) {
        let Some(game) = &mut self.game else { return };
        let is_urgent = std::mem::take(&mut self.is_tic_urgent);
        self.clock.start_tic(now_ms, is_urgent);
        game.set_time(now_ms);
        let result = game
            .tic()
            .map(|output| present(game.machine().module(), output));
        self.clock.next_tic_ms += game.take_clock_delay_ms();
        self.is_tic_urgent = game.viewer().is_some_and(|viewer| viewer.is_busy());
        self.frames.extend(game.message_for_gateway(false));
        self.datagram = game.message_for_gateway(true);
        // Also after a failure, because an engine that quits still has its last packets to send.
        self.collect_frames();
        if let Err(stop) = result.and_then(|()| self.report_tic(now_ms, is_urgent)) {
            self.stop(stop);
        }
    }

    /// The frames to send to the relay, in order.
    pub fn take_frames(&mut self) -> Vec<Vec<u8>> {
        std::mem::take(&mut self.frames)
    }

    /// The datagram to send to the gateway of a hosted match, if there is a channel for it.
    pub fn take_datagram(&mut self) -> Option<Vec<u8>> {
        self.datagram.take()
    }

    /// The next event for the session. Saves come last and are made only now, so that the report of
    /// a pause never waits for the save which that pause causes.
    pub fn poll_event(&mut self) -> Option<RunnerEvent<B>> {
        if self.events.is_empty() && std::mem::take(&mut self.may_have_saves) {
            self.collect_saves();
        }
        self.events.pop_front()
    }

    fn stop(&mut self, stop: EngineStop) {
        self.report_log(0.0, true);
        self.game = None;
        self.events.push_back(stop.into());
    }

    fn collect_frames(&mut self) {
        if let Some((game, peer)) = self.game.as_mut().zip(self.peer) {
            for (recipient, packet) in game.take_packets() {
                let frame = [&recipient.to_le_bytes(), &peer.to_le_bytes(), &*packet];
                self.frames.push(frame.concat());
            }
        }
    }

    fn report_tic(&mut self, now_ms: f64, mut is_urgent: bool) -> Result<(), EngineStop> {
        self.report_log(now_ms, is_urgent);
        is_urgent |= self.report_sharing(is_urgent || self.stats_reports.is_due(now_ms));
        let Some(game) = &mut self.game else {
            return Ok(());
        };
        let net = game.net();
        if net != self.reported_net {
            self.reported_net = net.clone();
            self.events.push_back(RunnerEvent::Net(net));
            is_urgent = true;
        }
        for line in game.machine().take_lines() {
            self.events.push_back(RunnerEvent::ConsoleLine(line));
        }

        let is_first = self.reported_stats.is_none();
        let was_paused = self
            .reported_stats
            .map(|stats| stats.get(Stat::Paused) != 0);
        is_urgent |= game.is_hosted() && was_paused != Some(game.is_seat_paused());
        if is_urgent || is_first || self.stats_reports.is_due(now_ms) {
            self.stats_reports.last_ms = now_ms;
            let stats = game.stats()?;
            if stats.get(Stat::InLobby) == 0 {
                let changes = changed_stats(self.reported_stats.replace(stats), stats);
                if !changes.is_empty() {
                    self.events.push_back(RunnerEvent::Stats(changes));
                }
            }
        }
        // Events wait for the first stats, because those tell the session that the game has started.
        let mut has_marks = false;
        while self.reported_stats.is_some()
            && game.viewer().is_none()
            && let Some(event) = game.next_event()?
        {
            has_marks = true;
            self.events.push_back(RunnerEvent::Engine(event));
        }
        let mode = game.mode();
        if std::mem::replace(&mut self.reported_mode, mode) != mode {
            self.events.push_back(RunnerEvent::InputMode(mode));
        }
        if !is_first && !game.is_paused() {
            self.autosave.count_tic();
        }
        self.may_have_saves = true;
        if has_marks {
            self.report_log(now_ms, true);
        }
        if self.position_reports.is_due(now_ms) {
            self.report_position(now_ms);
        }
        Ok(())
    }

    fn report_position(&mut self, now_ms: f64) {
        // An engine that has stopped reports that at its next tic.
        if self.position_reports.interval_ms > 0.0
            && let Some(game) = &mut self.game
            && let Ok(Some(player)) = game.machine().position()
        {
            self.position_reports.last_ms = now_ms;
            self.events
                .push_back(RunnerEvent::Position(player.words().into()));
        }
    }

    fn collect_saves(&mut self) {
        while let Some((slot, save)) = self.game.as_mut().and_then(RunningGame::take_save) {
            let save = Some(self.pack_save(save));
            self.events
                .push_back(RunnerEvent::Saved(SaveReason::Menu(slot), save));
        }
        let is_paused = self.game.as_ref().is_some_and(RunningGame::is_paused);
        if let Some(reason) = self.autosave.due(is_paused)
            && let save @ Some(_) = self.snapshot(reason)
        {
            self.events.push_back(RunnerEvent::Saved(reason, save));
        }
    }

    /// Makes a hidden save. Only a hand-over gets one that has nothing new in it.
    fn snapshot(&mut self, reason: SaveReason) -> Option<Result<PackedSave<B>, String>> {
        let is_hand_over = reason == SaveReason::HandOver;
        if !is_hand_over && !self.autosave.has_unsaved_play() {
            return None;
        }
        let snapshot = self.game.as_mut()?.snapshot();
        let save = snapshot.map_err(|stop| self.stop(stop)).ok()??;
        let save = self.pack_save(save);
        let sha256 = save.as_ref().ok().map(|save| &*save.sha256);
        (is_hand_over || self.autosave.record(reason, sha256)).then_some(save)
    }

    fn pack_save(&self, save: Result<Save, SaveError>) -> Result<PackedSave<B>, String> {
        save.map(|save| (self.pack)(&save))
            .map_err(|error| error.to_string())
    }
}

fn changed_stats(before: Option<Stats>, now: Stats) -> Vec<(u8, i32)> {
    let has_changed = |&&stat: &&Stat| before.is_none_or(|old| old.get(stat) != now.get(stat));
    let changed = Stat::ALL.iter().filter(has_changed);
    changed.map(|&stat| (stat as u8, now.get(stat))).collect()
}
