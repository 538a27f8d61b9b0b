//! Steps an engine module.
//!
//! Time, keys and files reach the module only through [`Devices`], and its clock moves one tic a
//! step however long the step takes. So equal inputs give equal memory, on any back end.

mod abi;
mod console;
mod devices;
mod files;
mod memory;
mod netgame;
#[cfg(not(target_arch = "wasm32"))]
mod playback;
mod wasi;
mod watch;

pub use abi::*;
pub use devices::{Devices, Import};
pub use memory::{Fault, Memory};
pub(crate) use netgame::NetStatus;
pub use watch::{Body, Happening, Line, TALLIES, seconds};

use crate::keys::Key;
use crate::{Mode, Stats};

/// The longest wipe or start-up that is sat through for a whole picture.
const MAX_STEPS_TO_A_PICTURE: u32 = 10 * TICS_PER_SECOND;
/// The games count their tics in an `i32`, which would overflow after 710 days.
const MAX_STEPS: u64 = 700 * 24 * 3600 * TICS_PER_SECOND as u64;

/// An instantiated engine on some WebAssembly back end, whose imports go to [`Import::call`].
pub trait Module {
    /// Calls an export. One that returns nothing gives 0.
    ///
    /// # Errors
    /// With the back end's description of a trap.
    fn call(&mut self, export: &'static str, arguments: &[i32]) -> Result<i32, String>;

    /// Lends the module's memory.
    fn with_memory<R>(&mut self, action: impl FnOnce(&mut dyn Memory) -> R) -> R;

    /// Lends the devices that its imports use.
    fn with_devices<R>(&mut self, action: impl FnOnce(&mut Devices) -> R) -> R;
}

/// Why an engine runs no further.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    /// The player quit, or a demo ended.
    #[error("The game has ended.")]
    Exited,
    /// The engine gave up with this message. A timed demo also reports its result this way.
    #[error("{0}")]
    Failed(String),
}

/// An engine and its clock.
pub struct Machine<M> {
    module: M,
    steps: u64,
    frames: i32,
    between_frames: bool,
    stopped: Option<Stop>,
}

impl<M: Module> Machine<M> {
    /// Prepares a new instance; the first step starts its game.
    ///
    /// # Errors
    /// If the module's C library does not start.
    pub fn new(module: M) -> Result<Self, Stop> {
        let mut machine = Self {
            module,
            steps: 0,
            frames: 0,
            between_frames: false,
            stopped: None,
        };
        machine.call("_initialize", &[])?;
        Ok(machine)
    }

    /// The back end.
    pub fn module(&mut self) -> &mut M {
        &mut self.module
    }

    /// Moves the clock on by this many steps without running them.
    pub fn advance_clock(&mut self, steps: u32) {
        self.steps += u64::from(steps);
    }

    /// Runs one tic's worth of the engine, and tells whether it drew a frame.
    ///
    /// # Errors
    /// When the engine has ended. So does every later call of any method.
    pub fn step(&mut self) -> Result<bool, Stop> {
        if self.steps >= MAX_STEPS && self.stopped.is_none() {
            let message = "The game has run for 700 days, which is its limit; start it again.";
            self.stopped = Some(Stop::Failed(message.into()));
        }
        // Rounded up, so that the engine's own division lands on this tic.
        let clock_ms = (self.steps * 1000).div_ceil(TICS_PER_SECOND.into());
        self.module.with_devices(|d| d.begin_step(clock_ms));
        self.steps += 1;
        self.between_frames = self.call("tf_step", &[])? == BETWEEN_FRAMES;

        let frames = self.call("tf_frames", &[])?;
        Ok(std::mem::replace(&mut self.frames, frames) != frames)
    }

    /// Hurries through the start-up or a screen wipe. The game does not move during a wipe.
    pub(crate) fn run_to_whole_picture(&mut self) -> Result<(), Stop> {
        for _ in 0..MAX_STEPS_TO_A_PICTURE {
            if self.between_frames && self.frames > 0 {
                break;
            }
            self.step()?;
        }
        Ok(())
    }

    /// The address of the screen as RGBA, [`PICTURE_BYTES`] long.
    ///
    /// # Errors
    /// When the engine has ended.
    pub fn picture(&mut self, with_pause_banner: bool) -> Result<u32, Stop> {
        let address = self.call("tf_picture", &[with_pause_banner.into()]);
        address.map(i32::cast_unsigned)
    }

    /// The number of game tics that the engine has run.
    ///
    /// # Errors
    /// When the engine has ended.
    pub fn game_tics(&mut self) -> Result<i32, Stop> {
        self.call("tf_tics", &[])
    }

    /// The lines that the engine has printed since the last call.
    pub fn take_lines(&mut self) -> Vec<String> {
        self.module.with_devices(|d| d.console.take_lines())
    }

    pub(crate) fn stats(&mut self) -> Result<Stats, Stop> {
        Ok(self.words("tf_stats", &[])?.map(Stats).unwrap_or_default())
    }

    pub(crate) fn mix(
        &mut self,
        effects: bool,
        music: bool,
        volume: u8,
    ) -> Result<Option<u32>, Stop> {
        let address = self.call("tf_mix", &[effects.into(), music.into(), volume.into()])?;
        Ok((address != 0).then_some(address.cast_unsigned()))
    }

    pub(crate) fn takes_play_keys(&mut self) -> Result<bool, Stop> {
        Ok(self.call("tf_takes_play_keys", &[])? != 0)
    }

    pub(crate) fn mode(&mut self) -> Result<Mode, Stop> {
        self.call("tf_mode", &[]).map(Mode::numbered)
    }

    pub(crate) fn turn(&mut self, counts: i32) -> Result<(), Stop> {
        self.call("tf_turn", &[counts]).map(drop)
    }

    pub(crate) fn key_is_down(&mut self, key: Key) -> Result<bool, Stop> {
        Ok(self.call("tf_key_is_down", &[key.into()])? != 0)
    }

    pub(crate) fn save_hidden(&mut self) -> Result<bool, Stop> {
        Ok(self.call("tf_save_hidden", &[])? != 0)
    }

    pub(crate) fn confirm_save(&mut self) -> Result<(), Stop> {
        self.call("tf_confirm_save", &[]).map(drop)
    }

    fn call(&mut self, export: &'static str, arguments: &[i32]) -> Result<i32, Stop> {
        if let Some(stop) = &self.stopped {
            return Err(stop.clone());
        }
        self.module.call(export, arguments).map_err(|trap| {
            // `exit` returns into a trap, so that no import ever has to throw.
            let stop = self.module.with_devices(|devices| match devices.exit_code {
                Some(0) => Stop::Exited,
                Some(_) => Stop::Failed(devices.console.complaint()),
                None => Stop::Failed(format!("The engine crashed: {trap}")),
            });
            self.stopped.insert(stop).clone()
        })
    }
}
