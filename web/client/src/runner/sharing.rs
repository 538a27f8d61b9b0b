//! A runner's part in recording, watching and racing a ghost.

use tagfrag_engine::Module;
use tagfrag_engine::recording::Playback;

use super::pacing::ReportInterval;
use super::{GameRunner, RunnerCommand, RunnerEvent};

#[derive(Default)]
pub(super) struct SharingState {
    pub log_reports: ReportInterval,
    /// The commands for the viewer, the ghost and the plant that came while the game was loading.
    pub early_commands: Vec<RunnerCommand>,
    reported_playback: Playback,
    reported_gap: Option<i32>,
}

impl<M: Module, B> GameRunner<M, B> {
    /// Whether the game has any use for a socket of its own.
    pub fn needs_socket(&mut self) -> bool {
        let has_peer = self.peer.is_some();
        let game = self.game.as_mut();
        game.is_some_and(|game| has_peer || game.viewer().is_some_and(|it| it.needs_socket()))
    }

    /// Notes that the game's socket has opened.
    pub fn on_socket_opened(&mut self) {
        let viewer = self.game.as_mut().and_then(|game| game.viewer());
        self.frames.extend(viewer.map(|viewer| viewer.request()));
    }

    /// Reports the new part of a single player's log, if the session wants it.
    pub(super) fn report_log(&mut self, now_ms: f64, is_urgent: bool) {
        let reports = &mut self.sharing.log_reports;
        if reports.interval_ms > 0.0
            && (is_urgent || reports.is_due(now_ms))
            && let Some(game) = &mut self.game
        {
            reports.last_ms = now_ms;
            let log = game.take_log();
            if !log.is_empty() {
                self.events.push_back(RunnerEvent::Log(log));
            }
        }
    }

    /// Reports the ghost's gap and the viewer's place if they are `due`, and a jump of the viewer at once.
    /// Returns whether there has been such a jump.
    pub(super) fn report_sharing(&mut self, is_due: bool) -> bool {
        let (Some(game), state) = (&mut self.game, &mut self.sharing) else {
            return false;
        };
        let gap = game.ghost().gap_tics;
        if is_due && std::mem::replace(&mut state.reported_gap, gap) != gap {
            self.events.push_back(RunnerEvent::GhostGap(gap));
        }
        let Some(now) = game.viewer().map(|viewer| viewer.playback()) else {
            return false;
        };
        let before = &mut state.reported_playback;
        let has_jumped = (now.seat, now.is_seeking) != (before.seat, before.is_seeking);
        if has_jumped || is_due && now != *before {
            *before = now.clone();
            self.events.push_back(RunnerEvent::Playback(now));
        }
        has_jumped
    }
}
