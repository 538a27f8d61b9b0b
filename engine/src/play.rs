//! A game in progress: a machine, its controls and its pause.
//!
//! A pause stops the machine, clock and all, so nothing inside the engine can end it, and it costs
//! no processor time. The engine's own banner is drawn over the last picture. A netgame cannot
//! stop, and has its own tic and pause in the `net` module.

use serde::{Deserialize, Serialize};

use crate::key_table::{Holder, KeyTable};
use crate::net::Seat;
use crate::saves::{HIDDEN_INDEX, Save, SaveError};
use crate::{Control, Machine, Module, PhysicalKey, Stat, Stats, Stop};

/// A change to what the page wants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Input {
    /// Whether a control is held.
    Control(Control, bool),
    /// A new value of `data.controls.weapon`.
    Weapon(u8),
    /// A key went down, and typed this ASCII character or 0.
    KeyDown(PhysicalKey, u8),
    /// A key came up.
    KeyUp(PhysicalKey),
    /// The game lost the keyboard. Keys that controls hold stay down.
    FocusLost,
    /// Whether the game is to be paused.
    Paused(bool),
    /// Whether sound effects are heard.
    Effects(bool),
    /// Whether music is heard.
    Music(bool),
}

impl Input {
    /// Whether `earlier` no longer matters once this has come, to a game that has yet to start.
    pub fn replaces(self, earlier: Self) -> bool {
        match (self, earlier) {
            (Self::Control(this, _), Self::Control(that, _)) => this == that,
            _ => std::mem::discriminant(&self) == std::mem::discriminant(&earlier),
        }
    }
}

/// What a tic left in the engine's memory, valid until the next call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tic {
    /// The address of a new RGBA picture.
    pub picture: Option<u32>,
    /// The address of this tic's sound, unless it is silent: the left channel's `f32` samples,
    /// then the right's.
    pub sound: Option<u32>,
}

/// A game in progress.
pub struct Play<M> {
    pub(crate) machine: Machine<M>,
    pub(crate) seat: Option<Seat>,
    started: bool,
    pause_wanted: bool,
    paused: bool,
    effects: bool,
    music: bool,
    /// A weapon that was chosen while the player could not take it.
    weapon: Option<u8>,
}

impl<M: Module> Play<M> {
    /// Nothing runs until the first [`tic`](Self::tic), so inputs can be set before it.
    pub fn new(mut machine: Machine<M>) -> Self {
        Self {
            seat: machine.module().with_devices(Seat::of),
            machine,
            started: false,
            pause_wanted: false,
            paused: false,
            effects: true,
            music: false,
            weapon: None,
        }
    }

    /// The machine underneath.
    pub fn machine(&mut self) -> &mut Machine<M> {
        &mut self.machine
    }

    /// Takes effect at the next tic.
    pub fn apply(&mut self, input: Input) {
        match input {
            Input::Control(control, true) => self.keys(|k| k.hold(Holder::Control(control), 0)),
            Input::Control(control, false) => self.release(Holder::Control(control)),
            Input::Weapon(number @ 1..=9) => self.weapon = Some(number),
            Input::Weapon(_) => {}
            Input::KeyDown(key, typed) => self.keys(|k| k.hold(Holder::Keyboard(key), typed)),
            Input::KeyUp(key) => self.release(Holder::Keyboard(key)),
            Input::FocusLost => self.keys(|k| k.release(|h| matches!(h, Holder::Keyboard(_)))),
            Input::Paused(wanted) if self.seat.is_some() => self.hold_the_match(wanted),
            Input::Paused(wanted) => {
                self.pause_wanted = wanted;
                self.keys(|keys| keys.suspend(wanted));
            }
            Input::Effects(heard) => self.effects = heard,
            Input::Music(heard) => self.music = heard,
        }
    }

    /// Whether tics do nothing until the pause is lifted, which is never so in a netgame.
    pub fn is_paused(&self) -> bool {
        self.paused && self.pause_wanted
    }

    /// Plays one tic, or brings the game to rest if it is to be paused.
    ///
    /// # Errors
    /// When the engine has ended, for whatever reason.
    pub fn tic(&mut self) -> Result<Tic, Stop> {
        if self.seat.is_some() {
            return self.net_tic();
        }
        if self.is_paused() {
            return Ok(Tic::default());
        }
        self.paused = self.pause_wanted;
        if self.paused || !self.started {
            self.started = true;
            self.machine.run_to_whole_picture()?;
            return Ok(Tic {
                picture: Some(self.machine.picture(self.paused)?),
                sound: None,
            });
        }

        self.press_what_the_engine_lacks()?;
        let drew = self.machine.step()?;
        Ok(Tic {
            picture: drew.then(|| self.machine.picture(false)).transpose()?,
            sound: self.mix()?,
        })
    }

    /// The player's stats now.
    ///
    /// # Errors
    /// When the engine has ended.
    pub fn stats(&mut self) -> Result<Stats, Stop> {
        let mut stats = self.machine.stats()?;
        stats.0[Stat::Paused as usize] |= i32::from(self.paused);
        if let Some(seat) = &self.seat {
            seat.add_stats(&mut stats);
        }
        Ok(stats)
    }

    /// A slot, from 1, that the player has saved to since the last call, with what is in it. The
    /// game says nothing of it until [`confirm_save`](Self::confirm_save).
    pub fn take_save(&mut self) -> Option<(u8, Result<Save, SaveError>)> {
        self.machine.module().with_devices(|devices| {
            let index = devices.saved.iter_mut().position(std::mem::take)? as u8;
            Some((index + 1, devices.save(index)))
        })
    }

    /// Shows the game's own "saved" message.
    ///
    /// # Errors
    /// When the engine has ended.
    pub fn confirm_save(&mut self) -> Result<(), Stop> {
        self.machine.confirm_save()
    }

    /// Saves the game as it stands, with no trace in the game or its menus. `None` unless one player
    /// is alone, alive and in a level.
    ///
    /// # Errors
    /// When the engine has ended.
    pub fn snapshot(&mut self) -> Result<Option<Result<Save, SaveError>>, Stop> {
        let saved = self.started && self.machine.save_hidden()?;
        let module = self.machine.module();
        Ok(saved.then(|| module.with_devices(|devices| devices.save(HIDDEN_INDEX))))
    }

    pub(crate) fn mix(&mut self) -> Result<Option<u32>, Stop> {
        self.machine.mix(self.effects, self.music)
    }

    /// The engine forgets held keys when a level starts, and never sees those that a menu took.
    pub(crate) fn press_what_the_engine_lacks(&mut self) -> Result<(), Stop> {
        let sustained = self.keys(|keys| keys.sustained());
        if sustained.is_empty() && self.weapon.is_none() || !self.machine.takes_play_keys()? {
            return Ok(());
        }
        for key in sustained {
            if !self.machine.key_is_down(key)? {
                self.keys(|keys| keys.tap(key));
            }
        }
        if let Some(number) = self.weapon.take() {
            self.keys(|keys| keys.tap(b'0' + number));
        }
        Ok(())
    }

    fn release(&mut self, holder: Holder) {
        self.keys(|keys| keys.release(|held| held == holder));
    }

    fn keys<R>(&mut self, action: impl FnOnce(&mut KeyTable) -> R) -> R {
        let module = self.machine.module();
        module.with_devices(|devices| action(&mut devices.keys))
    }
}
