//! Steps an engine that is playing a demo.

use super::{EngineStop, MAX_STEPS_TO_A_PICTURE, Machine, Module};
use crate::Stats;

/// Doom and Strife report a timed demo's result from an exit handler, through `I_Error`. After a
/// real error, that appends this warning to the message.
const SECOND_ERROR: &str = " Warning: recursive call to I_Error detected.";

impl<M: Module> Machine<M> {
    /// Plays the next tic of the demo given to [`Launch::play_demo`](crate::Launch::play_demo),
    /// including any screen wipe that the tic starts. Returns `None` at the demo's end marker.
    ///
    /// # Errors
    /// If the engine stops for any other reason.
    pub fn demo_tic(&mut self) -> Result<Option<Stats>, EngineStop> {
        match self.run_to_next_tic() {
            Ok(()) => self.stats().map(Some),
            Err(EngineStop::Failed(report)) if report.contains(" gametics in ") => Ok(None),
            Err(EngineStop::Failed(message)) => {
                Err(EngineStop::Failed(message.replace(SECOND_ERROR, "")))
            }
            Err(stop) => Err(stop),
        }
    }

    fn run_to_next_tic(&mut self) -> Result<(), EngineStop> {
        let before = self.game_tics()?;
        for _ in 0..MAX_STEPS_TO_A_PICTURE {
            self.step()?;
            if self.between_frames && self.game_tics()? > before {
                return Ok(());
            }
        }
        Err(EngineStop::Failed(
            "The engine stopped advancing through the demo.".into(),
        ))
    }

    /// Reads a file from the engine's file system. This also works after the engine has stopped.
    pub fn file(&mut self, path: &str) -> Option<Vec<u8>> {
        (self.module)
            .with_host_state(|host| Some(host.files.get(path).ok()?.bytes().ok()?.to_vec()))
    }
}
