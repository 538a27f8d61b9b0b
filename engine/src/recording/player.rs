//! Replays a log on an engine.

use super::scanner::MAX_INPUTS_PER_TIC;
use super::solo_log::{CHECKSUM_INTERVAL, Entry};
use super::{DamagedLog, LogKind};
use crate::hosted::{LevelStart, count_frames, first_frames};
use crate::machine::{MAX_REPLAY_INPUTS, ReplayInput};
use crate::{EngineStop, Machine, Module};

/// Each call into an engine has the time limit of one step.
const MAX_TICS_PER_CALL: u32 = CHECKSUM_INTERVAL;

/// Why a replay cannot go on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PlaybackError {
    /// The log is not one that a game has written.
    #[error(transparent)]
    Damaged(#[from] DamagedLog),
    /// By this tic, the engine's state differs from the log's checksum.
    #[error(
        "The replay differs from the game by tic {0}. The recording is damaged, or was played with other game data."
    )]
    OutOfSync(u32),
    /// The engine has stopped.
    #[error(transparent)]
    Stopped(#[from] EngineStop),
}

impl From<PlaybackError> for EngineStop {
    fn from(error: PlaybackError) -> Self {
        Self::Failed(error.to_string())
    }
}

/// One engine's place in a log. The engine must be new, and launched as the log's game was.
#[derive(Clone, Debug)]
pub struct LogPlayer {
    kind: LogKind,
    is_referee: bool,
    has_begun: bool,
    tic: u32,
    /// The next entry, or in a hosted log the next frame after the level's start.
    offset: usize,
    /// How many of that entry's tics have been run.
    tics_into_entry: u32,
}

impl LogPlayer {
    /// A player whose engine can draw.
    pub fn new(kind: LogKind) -> Self {
        Self {
            kind,
            is_referee: false,
            has_begun: false,
            tic: 0,
            offset: 0,
            tics_into_entry: 0,
        }
    }

    /// A player of a hosted log whose engine cannot draw, and reports every death and frag.
    pub fn referee() -> Self {
        Self {
            is_referee: true,
            ..Self::new(LogKind::Hosted)
        }
    }

    /// How many tics have been run.
    pub fn tic(&self) -> u32 {
        self.tic
    }

    /// Runs up to `max_tics` of `log`, but no more than five seconds' worth. Returns how many it has run,
    /// which is 0 at the end of the log. If they are `shown`, they start sounds and the last is drawn.
    ///
    /// # Errors
    /// If the log is damaged or out of sync, or the engine stops.
    pub fn run<M: Module>(
        &mut self,
        machine: &mut Machine<M>,
        log: &[u8],
        max_tics: u32,
        is_shown: bool,
    ) -> Result<u32, PlaybackError> {
        let max_tics = max_tics.min(MAX_TICS_PER_CALL);
        let tics = match self.kind {
            LogKind::Solo => self.run_solo(machine, log, max_tics, is_shown)?,
            LogKind::Hosted => self.run_hosted(machine, log, max_tics, is_shown)?,
        };
        self.tic += tics;
        Ok(tics)
    }

    /// Makes the pictures and the stats of a hosted log those of this seat. It needs a tic to have run.
    ///
    /// # Errors
    /// When the engine has ended.
    pub fn set_view<M: Module>(
        &mut self,
        machine: &mut Machine<M>,
        seat: u8,
    ) -> Result<(), EngineStop> {
        if self.kind == LogKind::Hosted && self.has_begun {
            machine.view_seat(seat)?;
        }
        Ok(())
    }

    fn run_hosted<M: Module>(
        &mut self,
        machine: &mut Machine<M>,
        log: &[u8],
        max_tics: u32,
        is_shown: bool,
    ) -> Result<u32, PlaybackError> {
        let Some((start, frames)) = LevelStart::split(log) else {
            return Ok(0);
        };
        if !std::mem::replace(&mut self.has_begun, true) {
            machine.begin_level(start, (!self.is_referee).then_some(0))?;
        }
        let wanted = first_frames(frames.get(self.offset..).unwrap_or_default(), max_tics);
        let outcome = machine.run_frames(wanted, is_shown)?;
        self.offset += outcome.bytes;
        let tics = count_frames(wanted.get(..outcome.bytes).unwrap_or_default()).0;
        if outcome.checksum_differs {
            return Err(PlaybackError::OutOfSync(self.tic + tics));
        } else if is_shown && !self.is_referee && tics > 0 {
            machine.draw_seat()?;
        }
        Ok(tics)
    }

    fn run_solo<M: Module>(
        &mut self,
        machine: &mut Machine<M>,
        log: &[u8],
        mut max_tics: u32,
        is_shown: bool,
    ) -> Result<u32, PlaybackError> {
        if !std::mem::replace(&mut self.has_begun, true) {
            machine.open_replay()?;
        }
        // Doom and Strife run their first tic before they have finished starting.
        if self.tic == 0 {
            max_tics = max_tics.min(1);
        }
        // `self.offset` stays before any inputs whose tic has not come yet.
        let (mut inputs, mut whole_inputs, mut tics, mut offset) = (Vec::new(), 0, 0, self.offset);
        while tics < max_tics
            && whole_inputs + MAX_INPUTS_PER_TIC + (MAX_TICS_PER_CALL as usize) < MAX_REPLAY_INPUTS
            && let Some((entry, length)) = Entry::read(log.get(offset..).unwrap_or_default())?
        {
            match entry {
                Entry::Tics(count) => {
                    let taken = (count - self.tics_into_entry).min(max_tics - tics);
                    inputs.extend((0..taken).map(|_| ReplayInput::EndOfTic));
                    (tics, whole_inputs) = (tics + taken, inputs.len());
                    self.tics_into_entry = (self.tics_into_entry + taken) % count;
                    if self.tics_into_entry > 0 {
                        self.offset = offset;
                        break;
                    }
                }
                _ if inputs.len() - whole_inputs > MAX_INPUTS_PER_TIC => {
                    return Err(DamagedLog::TooManyInputs.into());
                }
                Entry::Key(event) => inputs.push(ReplayInput::Key(event)),
                Entry::Turn(counts) => inputs.push(ReplayInput::Turn(counts)),
                Entry::Mark(_) => {}
                // These need the engine to have run all the tics before them.
                _ if tics > 0 => break,
                Entry::File(path, contents) => machine.set_save_file(path, contents),
                Entry::Plant(part) => machine.apply_plant_inputs(part)?,
                Entry::Checksum(checksum) if checksum == machine.match_checksum()? => {}
                Entry::Checksum(_) => return Err(PlaybackError::OutOfSync(self.tic)),
            }
            offset += length;
            if inputs.len() == whole_inputs {
                self.offset = offset;
            }
        }
        inputs.truncate(whole_inputs);
        if tics > 0 {
            machine.replay(&inputs, self.tic + tics, is_shown)?;
        }
        Ok(tics)
    }
}
