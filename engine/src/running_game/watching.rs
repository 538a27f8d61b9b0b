//! A game that shows a log instead of taking keys, and the turn from watching to playing.

use super::{RunningGame, TicOutput};
use crate::recording::solo_log::SoloLogWriter;
use crate::recording::{LogKind, Viewer};
use crate::{EngineStop, HostState, Machine, Module, Stat, Stats};

/// What a watcher who has been given the controls brings to the game.
pub(super) struct TakeOver {
    /// The length of the log when the controls were passed.
    log_bytes: usize,
    /// The files of the watcher's own saves, which the replay must not see.
    saves: Vec<(String, Vec<u8>)>,
}

impl<M: Module> RunningGame<M> {
    /// Shows a log. `second_engine` is as for [`Viewer::new`].
    pub fn watch(machine: Machine<M>, kind: LogKind, second_engine: Option<Machine<M>>) -> Self {
        Self {
            viewer: Some(Viewer::new(kind, second_engine)),
            ..Self::without_role(machine)
        }
    }

    /// Replays a single player's log of `log_bytes` unseen, and then goes on as this player's game.
    pub fn take_over(mut machine: Machine<M>, log_bytes: usize) -> Self {
        let saves = machine.module().with_host_state(HostState::take_save_files);
        Self {
            take_over: Some(TakeOver { log_bytes, saves }),
            ..Self::watch(machine, LogKind::Solo, None)
        }
    }

    /// The viewer, while this game shows a log.
    pub fn viewer(&mut self) -> Option<&mut Viewer<M>> {
        self.viewer.as_mut()
    }

    pub(super) fn viewer_tic(&mut self) -> Result<TicOutput, EngineStop> {
        let Some(viewer) = &mut self.viewer else {
            return Ok(TicOutput::default());
        };
        let is_paused = self.pause_wanted && self.take_over.is_none();
        let has_drawn = viewer.tic(&mut self.machine, is_paused)?;
        if let Some(take_over) = &self.take_over {
            if let Some(tics) = viewer.end_of(take_over.log_bytes) {
                self.go_on_from(tics)?;
                return self.tic();
            }
            return Ok(TicOutput::default());
        }
        let is_audible = !is_paused && !viewer.is_busy() && viewer.has_picture;
        Ok(TicOutput {
            picture: self.picture(has_drawn, false)?,
            sound: if is_audible { self.mix()? } else { None },
        })
    }

    pub(super) fn viewer_stats(&mut self, has_picture: bool) -> Result<Stats, EngineStop> {
        let is_shown = has_picture && self.take_over.is_none();
        let mut stats = if is_shown {
            self.machine.stats()?
        } else {
            Stats::default()
        };
        stats.set(Stat::InLobby, (!is_shown).into());
        stats.set(Stat::Paused, self.pause_wanted.into());
        Ok(stats)
    }

    fn go_on_from(&mut self, tics: u32) -> Result<(), EngineStop> {
        let Some(TakeOver { log_bytes, saves }) = self.take_over.take() else {
            return Ok(());
        };
        self.viewer = None;
        self.machine.finish_wipe()?;
        self.machine.set_view_rendering(self.has_output)?;
        // These are the earlier player's events.
        while self.machine.next_event()?.is_some() {}
        self.machine
            .open_log(SoloLogWriter::after(tics, log_bytes))?;
        (self.machine.module()).with_host_state(|host| host.replace_slots(saves));
        self.keys(|keys| keys.forget_presses());
        for key in 0..=u8::MAX {
            if self.machine.key_is_down(key)? {
                self.keys(|keys| keys.note_down(key));
            }
        }
        Ok(())
    }
}
