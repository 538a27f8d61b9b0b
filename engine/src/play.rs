//! A game in progress: a machine, its controls and its pause.
//!
//! A pause stops the machine, clock and all, so nothing inside the engine can end it, and it costs
//! no processor time. The engine's own banner is drawn over the last picture. A netgame cannot
//! stop, and has its own tic and pause in the `net` module.

use serde::{Deserialize, Serialize};

use crate::key_table::{Holder, KeyTable};
use crate::net::Seat;
use crate::saves::{HIDDEN_INDEX, Save, SaveError};
use crate::{Control, Device, Machine, Mode, Module, PhysicalKey, Stat, Stats, Stop};

/// Just under half a circle, which is all that a tic command can hold.
const MAX_TURN_PER_TIC: i32 = 2000;

/// A change to what the page wants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Input {
    /// Whether a control is held.
    Control(Control, bool),
    /// Whether a device's button for a control is held. In a menu it does what suits there.
    Button(Device, Control, bool),
    /// A mouse or a finger moved to the right, by 8,192ths of a circle.
    Turn(i16),
    /// How far a stick turns to the right in each tic, likewise.
    Steer(i16),
    /// An on-screen key typed this ASCII character.
    Typed(u8),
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
    /// How loud both are, in percent.
    Volume(u8),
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
    volume: u8,
    steering: i16,
    /// Whether anybody looks or listens.
    is_shown: bool,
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
            volume: 100,
            steering: 0,
            is_shown: true,
            weapon: None,
        }
    }

    /// Stops making pictures and sound, for a game that nobody sees. It plays just the same.
    ///
    /// # Errors
    /// When the engine has ended.
    pub fn go_unseen(&mut self) -> Result<(), Stop> {
        self.is_shown = false;
        self.machine.want_view(false)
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
            Input::Button(device, button, true) => {
                if let Some(control) = self.mode().meaning(button) {
                    self.keys(|keys| keys.hold(Holder::Button(device, button, control), 0));
                }
            }
            Input::Button(device, button, false) => self.keys(|keys| {
                keys.release(
                    |held| matches!(held, Holder::Button(d, b, _) if (d, b) == (device, button)),
                );
            }),
            Input::Turn(counts) => self.keys(|keys| keys.add_turn(counts.into())),
            Input::Steer(counts) => self.steering = counts,
            Input::Typed(letter) if self.mode() == Mode::Naming => {
                self.keys(|keys| keys.type_letter(letter));
            }
            Input::Typed(_) => {}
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
            Input::Volume(percent) => self.volume = percent,
        }
    }

    /// What the keys go to now.
    pub fn mode(&mut self) -> Mode {
        // The machine remembers a stop, and the next tic reports it.
        self.machine.mode().unwrap_or_default()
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
            picture: self.picture(drew, false)?,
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
        match self.is_shown {
            true => self.machine.mix(self.effects, self.music, self.volume),
            false => Ok(None),
        }
    }

    pub(crate) fn picture(&mut self, is_new: bool, with_banner: bool) -> Result<Option<u32>, Stop> {
        let is_wanted = is_new && self.is_shown;
        is_wanted
            .then(|| self.machine.picture(with_banner))
            .transpose()
    }

    /// The engine forgets held keys when a level starts, and never sees those that a menu took.
    pub(crate) fn press_what_the_engine_lacks(&mut self) -> Result<(), Stop> {
        let sustained = self.keys(|keys| keys.sustained());
        let turn = (self.keys(KeyTable::take_turn)).saturating_add(self.steering.into());
        let is_idle = sustained.is_empty() && self.weapon.is_none() && turn == 0;
        if is_idle || !self.machine.takes_play_keys()? {
            return Ok(());
        }
        if turn != 0 {
            (self.machine).turn(turn.clamp(-MAX_TURN_PER_TIC, MAX_TURN_PER_TIC))?;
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
