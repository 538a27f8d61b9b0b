//! Steps an engine module.
//!
//! Time, keys and files reach the module only through [`HostState`], and its clock advances one tic
//! per step however long the step takes. Equal inputs therefore give equal memory on any back end.

mod abi;
#[cfg(not(target_arch = "wasm32"))]
mod analysis;
mod checkpoint;
mod console;
mod files;
mod host_state;
mod hosted;
mod imports;
mod memory;
mod netgame;
mod observe;
#[cfg(not(target_arch = "wasm32"))]
mod playback;
mod solo;
mod wasi;

pub use abi::*;
pub(crate) use checkpoint::Checkpoint;
pub use host_state::HostState;
pub use hosted::{FramesRun, MatchState, Presence};
pub use imports::Import;
pub use memory::{Memory, MemoryFault};
pub(crate) use netgame::NetStatus;
pub use observe::{MapLine, ThingState, tics_to_seconds};
pub use solo::RunFlags;
pub(crate) use solo::{MAX_REPLAY_INPUTS, ReplayInput};

use crate::keys::Key;
use crate::{InputMode, Stats};

/// The maximum number of steps to wait for the start-up or a screen wipe to finish.
const MAX_STEPS_TO_A_PICTURE: u32 = 10 * TICS_PER_SECOND;
/// The games count their tics in an `i32`, which would overflow after 710 days.
const MAX_STEPS: u64 = 700 * 24 * 3600 * TICS_PER_SECOND as u64;

/// An instantiated engine on some WebAssembly back end, whose imports go to [`Import::call`].
pub trait Module {
    /// Calls an exported function. A function without a result returns 0.
    ///
    /// # Errors
    /// If the call traps. The error is the back end's description of the trap.
    fn call(&mut self, export: &'static str, arguments: &[i32]) -> Result<i32, String>;

    /// Replaces the instance with a new one of the same module, whose host state is
    /// [`HostState::for_next_level`].
    ///
    /// # Errors
    /// If there is no memory for it. The error is the back end's description.
    fn reinstantiate(&mut self) -> Result<(), String>;

    /// Runs `action` with the module's memory.
    fn with_memory<R>(&mut self, action: impl FnOnce(&mut dyn Memory) -> R) -> R;

    /// Runs `action` with the state that the module's imports use.
    fn with_host_state<R>(&mut self, action: impl FnOnce(&mut HostState) -> R) -> R;
}

/// Why an engine has stopped running.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EngineStop {
    /// The player quit, or a demo ended.
    #[error("The game has ended.")]
    Exited,
    /// The engine failed with this message. A timed demo also reports its result this way.
    #[error("{0}")]
    Failed(String),
}

/// An engine module together with its clock.
pub struct Machine<M> {
    module: M,
    steps: u64,
    frames: i32,
    between_frames: bool,
    stopped: Option<EngineStop>,
    /// The address at which the engine takes a hosted match's frames, or a replay's inputs.
    input_address: i32,
    /// Whether a single player's log is being written.
    is_logging: bool,
}

impl<M: Module> Machine<M> {
    /// Initialises a new instance. The first step starts the game.
    ///
    /// # Errors
    /// If the module's C library fails to initialise.
    pub fn new(module: M) -> Result<Self, EngineStop> {
        let mut machine = Self {
            module,
            steps: 0,
            frames: 0,
            between_frames: false,
            stopped: None,
            input_address: 0,
            is_logging: false,
        };
        machine.call("_initialize", &[])?;
        Ok(machine)
    }

    /// The underlying module.
    pub fn module(&mut self) -> &mut M {
        &mut self.module
    }

    /// Advances the clock by `steps` tics without running the engine.
    pub fn advance_clock(&mut self, steps: u32) {
        self.steps += u64::from(steps);
    }

    /// Runs the engine for one tic, and returns whether it drew a frame.
    ///
    /// # Errors
    /// If the engine has stopped. Every later call into the engine returns the same error.
    pub fn step(&mut self) -> Result<bool, EngineStop> {
        if self.steps >= MAX_STEPS && self.stopped.is_none() {
            let message = "The game has run for 700 days, which is its limit; start it again.";
            self.stopped = Some(EngineStop::Failed(message.into()));
        }
        // Round up, so that the engine's conversion from milliseconds gives exactly this tic.
        let clock_ms = (self.steps * 1000).div_ceil(TICS_PER_SECOND.into());
        self.module
            .with_host_state(|host| host.begin_step(clock_ms));
        self.steps += 1;
        self.between_frames = self.call("tf_step", &[])? == BETWEEN_FRAMES;
        if self.is_logging {
            self.log_step()?;
        }

        let frames = self.call("tf_frames", &[])?;
        Ok(std::mem::replace(&mut self.frames, frames) != frames)
    }

    /// Steps until the start-up or a screen wipe has finished. The simulation does not advance
    /// during a wipe.
    pub(crate) fn run_to_complete_frame(&mut self) -> Result<(), EngineStop> {
        for _ in 0..MAX_STEPS_TO_A_PICTURE {
            if self.between_frames && self.frames > 0 {
                break;
            }
            self.step()?;
        }
        Ok(())
    }

    /// Whether the next step goes on with a screen wipe, and so runs no tic.
    pub(crate) fn is_in_wipe(&self) -> bool {
        self.steps > 0 && !self.between_frames
    }

    pub(crate) fn finish_wipe(&mut self) -> Result<(), EngineStop> {
        for _ in 0..MAX_STEPS_TO_A_PICTURE {
            if !self.is_in_wipe() {
                break;
            }
            self.step()?;
        }
        Ok(())
    }

    /// Whether the engine has drawn a frame yet. Doom and Strife draw none in their first tic.
    pub fn has_drawn(&self) -> bool {
        self.frames > 0
    }

    /// Replaces the engine with a new one, unless it has not started yet.
    pub(crate) fn restart(&mut self) -> Result<(), EngineStop> {
        if self.steps > 0 {
            self.module.reinstantiate().map_err(EngineStop::Failed)?;
            (self.steps, self.frames, self.between_frames, self.stopped) = (0, 0, false, None);
            self.call("_initialize", &[])?;
        }
        Ok(())
    }

    /// The address of the screen as RGBA, [`PICTURE_BYTES`] long.
    ///
    /// # Errors
    /// When the engine has ended.
    pub fn picture(&mut self, with_pause_banner: bool) -> Result<u32, EngineStop> {
        let address = self.call("tf_picture", &[with_pause_banner.into()]);
        address.map(i32::cast_unsigned)
    }

    /// The number of game tics that the engine has run.
    ///
    /// # Errors
    /// When the engine has ended.
    pub fn game_tics(&mut self) -> Result<i32, EngineStop> {
        self.call("tf_tics", &[])
    }

    /// The lines that the engine has printed since the last call.
    pub fn take_lines(&mut self) -> Vec<String> {
        self.module
            .with_host_state(|host| host.console.take_lines())
    }

    pub(crate) fn stats(&mut self) -> Result<Stats, EngineStop> {
        Ok(self.words("tf_stats", &[])?.map(Stats).unwrap_or_default())
    }

    pub(crate) fn mix(
        &mut self,
        effects: bool,
        music: bool,
        volume: u8,
    ) -> Result<Option<u32>, EngineStop> {
        let address = self.call("tf_mix", &[effects.into(), music.into(), volume.into()])?;
        Ok((address != 0).then_some(address.cast_unsigned()))
    }

    pub(crate) fn takes_play_keys(&mut self) -> Result<bool, EngineStop> {
        Ok(self.call("tf_takes_play_keys", &[])? != 0)
    }

    pub(crate) fn mode(&mut self) -> Result<InputMode, EngineStop> {
        self.call("tf_mode", &[]).map(InputMode::from_engine)
    }

    pub(crate) fn turn(&mut self, counts: i16) -> Result<(), EngineStop> {
        self.with_log(|log| log.add_turn(counts));
        self.call("tf_turn", &[counts.into()]).map(drop)
    }

    pub(crate) fn key_is_down(&mut self, key: Key) -> Result<bool, EngineStop> {
        Ok(self.call("tf_key_is_down", &[key.into()])? != 0)
    }

    pub(crate) fn save_hidden(&mut self) -> Result<bool, EngineStop> {
        Ok(self.call("tf_save_hidden", &[])? != 0)
    }

    pub(crate) fn confirm_save(&mut self) -> Result<(), EngineStop> {
        self.call("tf_confirm_save", &[]).map(drop)
    }

    fn write_input(&mut self, bytes: &[u8]) -> Result<(), EngineStop> {
        let address = self.input_address.cast_unsigned();
        Ok(self
            .module
            .with_memory(|memory| memory.write(address, bytes))?)
    }

    fn call(&mut self, export: &'static str, arguments: &[i32]) -> Result<i32, EngineStop> {
        if let Some(stop) = &self.stopped {
            return Err(stop.clone());
        }
        self.module.call(export, arguments).map_err(|trap| {
            // `exit` returns into a trap, so that no import ever has to throw.
            let stop = self
                .module
                .with_host_state(|host_state| match host_state.exit_code {
                    Some(0) => EngineStop::Exited,
                    Some(_) => EngineStop::Failed(host_state.console.error_message()),
                    None => EngineStop::Failed(format!("The engine crashed: {trap}")),
                });
            self.stopped.insert(stop).clone()
        })
    }
}
