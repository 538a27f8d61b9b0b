//! Steps an engine that is playing a demo.

use super::{MAX_STEPS_TO_A_PICTURE, Machine, Module, Stop};
use crate::Stats;

/// Doom and Strife report a timed demo from their exit list, even while they report an error.
const SECOND_ERROR: &str = " Warning: recursive call to I_Error detected.";

impl<M: Module> Machine<M> {
    /// Plays the next tic of the demo that [`Launch::play_demo`](crate::Launch::play_demo) gave,
    /// and any screen wipe that it starts. `None` once the engine has come to the end marker.
    ///
    /// # Errors
    /// If the engine ends in any other way.
    pub fn demo_tic(&mut self) -> Result<Option<Stats>, Stop> {
        match self.run_to_next_tic() {
            Ok(()) => self.stats().map(Some),
            Err(Stop::Failed(report)) if report.contains(" gametics in ") => Ok(None),
            Err(Stop::Failed(message)) => Err(Stop::Failed(message.replace(SECOND_ERROR, ""))),
            Err(stop) => Err(stop),
        }
    }

    fn run_to_next_tic(&mut self) -> Result<(), Stop> {
        let before = self.game_tics()?;
        for _ in 0..MAX_STEPS_TO_A_PICTURE {
            self.step()?;
            if self.between_frames && self.game_tics()? > before {
                return Ok(());
            }
        }
        Err(Stop::Failed("The engine waits instead of playing.".into()))
    }

    /// Whether there is a picture yet. Doom and Strife draw none for their first tic.
    pub fn has_drawn(&self) -> bool {
        self.frames > 0
    }

    /// A file in the engine's own file system, even after the engine has ended.
    pub fn file(&mut self, path: &str) -> Option<Vec<u8>> {
        (self.module).with_devices(|d| Some(d.files.get(path).ok()?.bytes().ok()?.to_vec()))
    }
}
