//! Logs a single player's game, and replays one, through the exports in `platform/solo_log.c`.

use super::{EngineStop, MAX_STEPS_TO_A_PICTURE, Machine, Module};
use crate::hosted::TicCommand;
use crate::key_table::KeyEvent;
use crate::recording::Pose;
use crate::recording::solo_log::SoloLogWriter;

/// The most inputs that the engine takes at once.
pub(crate) const MAX_REPLAY_INPUTS: usize = 1024;

/// One input of a replay.
#[derive(Clone, Copy)]
pub(crate) enum ReplayInput {
    Key(KeyEvent),
    Turn(i16),
    EndOfTic,
}

/// What has happened in a single player's game that keeps a time from ranking.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RunFlags {
    /// Whether a cheat code has been typed since the engine started.
    pub has_cheated: bool,
    /// Whether a save has been loaded since the last new game.
    pub has_loaded_save: bool,
    /// Whether tags have moved the objects of a plant map.
    pub has_plant_inputs: bool,
}

/// Each of these methods fails once the engine has stopped.
impl<M: Module> Machine<M> {
    /// Takes the keys from the player from now on, and adds them to `log`.
    pub(crate) fn open_log(&mut self, log: SoloLogWriter) -> Result<(), EngineStop> {
        self.module.with_host_state(|host| host.log = Some(log));
        self.is_logging = true;
        self.call("tf_solo_open", &[false.into()]).map(drop)
    }

    /// Runs `action` if this game is being logged.
    pub(crate) fn with_log<R>(
        &mut self,
        action: impl FnOnce(&mut SoloLogWriter) -> R,
    ) -> Option<R> {
        self.module
            .with_host_state(|host| host.log.as_mut().map(action))
    }

    /// A step's tic is logged after the step, so that whatever the step has read comes before it.
    pub(super) fn log_step(&mut self) -> Result<(), EngineStop> {
        let tics = self.game_tics()?.cast_unsigned();
        if self.with_log(|log| log.count_tics(tics)) == Some(true) {
            let checksum = self.match_checksum()?;
            self.with_log(|log| log.add_checksum(checksum));
        }
        Ok(())
    }

    pub(crate) fn open_replay(&mut self) -> Result<(), EngineStop> {
        self.input_address = self.call("tf_solo_open", &[true.into()])?;
        Ok(())
    }

    /// Runs the tics of `inputs`, after which the engine has run `end_tic` in all.
    pub(crate) fn replay(
        &mut self,
        inputs: &[ReplayInput],
        end_tic: u32,
        is_shown: bool,
    ) -> Result<(), EngineStop> {
        let mut bytes = Vec::with_capacity(12 * inputs.len());
        for input in inputs {
            let words: [i32; 3] = match *input {
                ReplayInput::Key(it) => [it.down.into(), it.key.into(), it.typed.into()],
                ReplayInput::Turn(counts) => [2, counts.into(), 0],
                ReplayInput::EndOfTic => [3, 0, 0],
            };
            bytes.extend_from_slice(words.map(i32::to_le_bytes).as_flattened());
        }
        self.write_input(&bytes)?;
        self.call("tf_solo_feed", &[inputs.len() as i32, is_shown.into()])?;
        self.set_view_rendering(is_shown)?;
        let (mut tic, mut idle_steps) = (0, 0);
        while tic < end_tic {
            self.step()?;
            let before = std::mem::replace(&mut tic, self.game_tics()?.cast_unsigned());
            idle_steps = if before == tic { idle_steps + 1 } else { 0 };
            if idle_steps > MAX_STEPS_TO_A_PICTURE {
                return Err(EngineStop::Failed(
                    "The replay has stopped advancing.".into(),
                ));
            }
        }
        Ok(())
    }

    /// Gives the next tic one part of a batch of plant inputs.
    pub(crate) fn apply_plant_inputs(&mut self, part: &[u8]) -> Result<(), EngineStop> {
        self.with_log(|log| log.add_plant_inputs(part));
        let buffer = self.call("tf_plant_inputs", &[0])?.cast_unsigned();
        (self.module).with_memory(|memory| memory.write(buffer, part))?;
        self.call("tf_plant_inputs", &[part.len() as i32]).map(drop)
    }

    /// Puts a file in the saves folder, or removes it.
    pub(crate) fn set_save_file(&mut self, path: &str, contents: Option<&[u8]>) {
        self.module
            .with_host_state(|host| host.set_save_file(path, contents));
    }

    /// What keeps a single player's present level from ranking.
    pub fn run_flags(&mut self) -> Result<RunFlags, EngineStop> {
        let flags = self.call("tf_run_flags", &[])?;
        Ok(RunFlags {
            has_cheated: flags & 1 != 0,
            has_loaded_save: flags & 2 != 0,
            has_plant_inputs: flags & 4 != 0,
        })
    }

    /// The single player's command in the last tic.
    pub fn last_command(&mut self) -> Result<TicCommand, EngineStop> {
        self.read_command("tf_last_command")
    }

    /// The tic of the level and the player's pose, or `None` outside a level.
    pub fn pose(&mut self) -> Result<Option<(u32, Pose)>, EngineStop> {
        let words = self.words("tf_pose", &[])?;
        Ok(words.map(|[tic, a, b, c]: [i32; 4]| (tic.max(0).cast_unsigned(), [a, b, c])))
    }

    /// Puts a ghost in the next pictures. A pose of zeros hides it.
    pub(crate) fn show_ghost(&mut self, pose: Pose) -> Result<(), EngineStop> {
        self.call("tf_show_ghost", &pose).map(drop)
    }
}
