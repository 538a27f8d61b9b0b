//! Runs a second engine ahead through a log, and keeps checkpoints from which a seek can start.
//!
//! A checkpoint is an image of an engine's memory, so it is never stored.

use super::{LogKind, LogPlayer};
use crate::machine::Checkpoint;
use crate::{Machine, Module, TICS_PER_SECOND};

const FIRST_INTERVAL_TICS: u32 = 120 * TICS_PER_SECOND;
/// With more, every second checkpoint is dropped and the interval doubles.
const MAX_CHECKPOINTS: usize = 32;
/// How far the engine runs in one of the viewer's tics. An hour takes five seconds.
const TICS_PER_TURN: u32 = 700;

pub(super) struct SeekIndex<M> {
    machine: Machine<M>,
    player: LogPlayer,
    interval: u32,
    checkpoints: Vec<(LogPlayer, Checkpoint)>,
    /// The viewer's own engine reports the error, if it gets that far.
    has_failed: bool,
}

impl<M: Module> SeekIndex<M> {
    pub fn new(machine: Machine<M>, kind: LogKind) -> Self {
        Self {
            machine,
            player: LogPlayer::new(kind),
            interval: FIRST_INTERVAL_TICS,
            checkpoints: Vec::new(),
            has_failed: false,
        }
    }

    /// The last checkpoint before `tic`.
    pub fn before(&self, tic: u32) -> Option<&(LogPlayer, Checkpoint)> {
        self.checkpoints.iter().rfind(|it| it.0.tic() < tic)
    }

    /// Does a little of the work, if the log's `tics` reach the next checkpoint.
    pub fn extend(&mut self, log: &[u8], tics: u32) {
        let next = (self.checkpoints.len() as u32 + 1) * self.interval;
        if next <= tics && !self.has_failed {
            self.has_failed = self.run_towards(next, log).is_none();
        }
    }

    fn run_towards(&mut self, next: u32, log: &[u8]) -> Option<()> {
        let end = next.min(self.player.tic() + TICS_PER_TURN);
        while let left @ 1.. = end - self.player.tic() {
            let ran = self.player.run(&mut self.machine, log, left, false);
            ran.ok().filter(|&tics| tics > 0)?;
        }
        if end == next {
            let earlier = self.checkpoints.last().map(|it| &it.1);
            let checkpoint = self.machine.checkpoint(earlier).ok()?;
            self.checkpoints.push((self.player.clone(), checkpoint));
        }
        if self.checkpoints.len() > MAX_CHECKPOINTS {
            self.interval *= 2;
            (self.checkpoints).retain(|it| it.0.tic().is_multiple_of(self.interval));
        }
        Some(())
    }
}
