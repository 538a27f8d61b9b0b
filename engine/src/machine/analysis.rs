//! What the gateway reads from an engine that replays a log. Browsers need none of it.

use super::{EngineStop, Machine, Module};
use crate::Stats;

/// `HAS_EXITED` in `platform/match_log.c`.
const HAS_EXITED: i32 = 2;

/// Each of these methods fails once the engine has stopped.
impl<M: Module> Machine<M> {
    /// A single player's stats.
    pub fn player_stats(&mut self) -> Result<Stats, EngineStop> {
        self.stats()
    }

    /// Whether the frames so far have brought a hosted level's players to its exit.
    pub fn has_reached_exit(&mut self) -> Result<bool, EngineStop> {
        // Running no frames changes nothing, and gives the outcome.
        Ok(self.call("tf_match_run", &[0, 0])? & HAS_EXITED != 0)
    }

    /// The address of the picture, once any screen wipe has finished.
    pub fn picture_after_wipe(&mut self) -> Result<u32, EngineStop> {
        self.finish_wipe()?;
        self.picture(false)
    }
}
