//! Ends a level, and starts the next after the scores have been shown.

use tagfrag_engine::hosted::LevelStart;
use tagfrag_engine::recording::MAX_LOG_BYTES;
use tagfrag_engine::{EngineStop, Module, Rules, TICS_PER_SECOND};

use super::settings::MAX_LEVEL_SECONDS;
use super::{Match, MatchError};

const INTERMISSION_TICS: u32 = 5 * TICS_PER_SECOND;
/// Seats can change while the world stands still, so frames have a limit of their own.
const MAX_FRAMES: u32 = (MAX_LEVEL_SECONDS + 600) * TICS_PER_SECOND;
/// Busy tags fill a plant map's log sooner. This leaves room for the last frame and its inputs.
const MAX_BYTES: usize = MAX_LOG_BYTES - (1 << 20);

/// The time between two levels.
pub(super) struct Intermission {
    tics_left: u32,
    /// The next level's index in the rotation.
    rotation: usize,
    next: LevelStart,
}

impl<M: Module> Match<M> {
    pub(super) fn tics_left(&self) -> u32 {
        (self.setup.settings.level_seconds() * TICS_PER_SECOND).saturating_sub(self.level.tics)
    }

    pub(super) fn end_level_if_due(&mut self) -> Result<(), EngineStop> {
        let (settings, level) = (&self.setup.settings, &self.level);
        let is_coop = settings.rules == Rules::Coop;
        let has_won = |&frags: &i32| i64::from(frags) >= settings.frag_limit.into();
        let is_won = !is_coop && settings.frag_limit > 0 && level.state.frags.iter().any(has_won);
        let is_full = level.frames >= MAX_FRAMES || level.log.len() >= MAX_BYTES;
        let is_due = level.has_exited || is_won || self.tics_left() == 0 || is_full;
        if self.intermission.is_some() || !is_due {
            return Ok(());
        }
        let maps = settings.maps.len();
        self.report_level_completed()?;
        let rotation = (self.progress.rotation + 1) % maps.max(1);
        let mut next = self.setup.level_start(rotation, Vec::new());
        if is_coop && let Some((map, carry_over)) = self.setup.referee.finish_level()? {
            // A list of maps takes the place of the game's own order.
            next.map = if maps > 1 { next.map } else { map };
            next.carry_over = carry_over;
        }
        self.intermission = Some(Intermission {
            tics_left: INTERMISSION_TICS,
            rotation,
            next,
        });
        self.has_new_status = true;
        Ok(())
    }

    pub(super) fn run_intermission(&mut self) -> Result<(), MatchError> {
        let is_paused = self.pause.is_some();
        let count_down = |it: &mut Intermission| {
            it.tics_left -= u32::from(!is_paused);
            it.tics_left == 0
        };
        let Some(Intermission { rotation, next, .. }) = self.intermission.take_if(count_down)
        else {
            return Ok(());
        };
        (self.progress.earlier_tics, self.progress.rotation) = (self.tics(), rotation);
        self.level = self.setup.begin_level(next)?;
        self.begin_recording();
        self.plant.start_level();
        self.bots = Default::default();
        self.seating.start_level();
        Ok(())
    }
}
