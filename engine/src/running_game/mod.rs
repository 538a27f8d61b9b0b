//! A game in progress: a machine, its controls and its pause.
//!
//! A pause stops the machine and its clock, so the engine cannot end the pause and uses no CPU. The
//! engine's own pause banner is drawn over the last picture. A netgame's machine cannot stop, so
//! the `netgame` and `hosted` modules have tics and pauses of their own. So has `watching`.

mod hosted;
mod netgame;
mod watching;

use crate::hosted::MatchFollower;
use crate::key_table::{KeySource, KeyTable};
use crate::net::NetSession;
use crate::plant::PlantInputs;
use crate::recording::solo_log::SoloLogWriter;
use crate::recording::{Ghost, Viewer};
use crate::saves::{HIDDEN_INDEX, Save, SaveError};
use crate::{EngineEvent, EngineStop, Input, InputMode, Machine, Module, Netgame, Stat, Stats};

/// Just under half a circle, which is the most that a tic command can hold.
const MAX_TURN_PER_TIC: i32 = 2000;

/// Where a tic's picture and sound are in the engine's memory. Valid until the next engine call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TicOutput {
    /// The address of a new RGBA picture.
    pub picture: Option<u32>,
    /// The address of this tic's sound, unless it is silent: the left channel's `f32` samples,
    /// then the right's.
    pub sound: Option<u32>,
}

/// A game in progress.
pub struct RunningGame<M> {
    machine: Machine<M>,
    session: Option<NetSession>,
    follower: Option<MatchFollower>,
    viewer: Option<Viewer<M>>,
    take_over: Option<watching::TakeOver>,
    ghost: Ghost,
    /// What a single player's next tic is to be told about the plant.
    plant_inputs: PlantInputs,
    started: bool,
    pause_wanted: bool,
    paused: bool,
    effects: bool,
    music: bool,
    volume: u8,
    steering: i16,
    /// Whether tics produce pictures and sound.
    has_output: bool,
    /// A weapon selection that waits until the engine accepts gameplay keys.
    weapon: Option<u8>,
}

impl<M: Module> RunningGame<M> {
    /// Wraps a machine. Nothing runs until the first [`tic`](Self::tic), so inputs can be applied
    /// first.
    pub fn new(mut machine: Machine<M>) -> Self {
        let role = machine
            .module()
            .with_host_state(|host_state| host_state.net);
        if role.is_none() {
            // The machine remembers an error, and the first tic returns it.
            let _ = machine.open_log(SoloLogWriter::default());
            machine.module().with_host_state(|host_state| {
                let saves = host_state.take_save_files();
                host_state.replace_slots(saves);
            });
        }
        Self {
            follower: (role == Some(Netgame::Hosted)).then(MatchFollower::default),
            session: machine.module().with_host_state(NetSession::new),
            ..Self::without_role(machine)
        }
    }

    fn without_role(machine: Machine<M>) -> Self {
        Self {
            machine,
            session: None,
            follower: None,
            viewer: None,
            take_over: None,
            ghost: Ghost::default(),
            plant_inputs: PlantInputs::default(),
            started: false,
            pause_wanted: false,
            paused: false,
            effects: true,
            music: false,
            volume: 100,
            steering: 0,
            has_output: true,
            weapon: None,
        }
    }

    /// Stops producing pictures and sound, for a game with no display. The simulation is
    /// unaffected.
    ///
    /// # Errors
    /// When the engine has ended.
    pub fn disable_output(&mut self) -> Result<(), EngineStop> {
        self.has_output = false;
        self.machine.set_view_rendering(false)
    }

    /// The underlying machine.
    pub fn machine(&mut self) -> &mut Machine<M> {
        &mut self.machine
    }

    /// The ghost that the player races, which has no way until it is given one.
    pub fn ghost(&mut self) -> &mut Ghost {
        &mut self.ghost
    }

    /// Takes a [batch](crate::plant) for a single player's next tic.
    pub fn apply_plant_inputs(&mut self, batch: &[u8]) {
        self.plant_inputs.add(batch);
    }

    /// The part of a single player's log that has not been taken yet.
    pub fn take_log(&mut self) -> Vec<u8> {
        self.machine
            .with_log(SoloLogWriter::take)
            .unwrap_or_default()
    }

    /// Takes the engine's oldest event, and marks it in a single player's log.
    ///
    /// # Errors
    /// When the engine has ended.
    pub fn next_event(&mut self) -> Result<Option<EngineEvent>, EngineStop> {
        let event = self.machine.next_event()?;
        if let Some(event) = &event {
            self.machine.with_log(|log| log.add_mark(event));
        }
        Ok(event)
    }

    /// Applies an input, which takes effect at the next tic.
    pub fn apply(&mut self, input: Input) {
        match input {
            Input::Control(control, true) => self.keys(|k| k.hold(KeySource::Control(control), 0)),
            Input::Control(control, false) => self.release(KeySource::Control(control)),
            Input::Button(device, button, true) => {
                if let Some(control) = self.mode().map_button(button) {
                    self.keys(|keys| keys.hold(KeySource::Button(device, button, control), 0));
                }
            }
            Input::Button(device, button, false) => self.keys(|keys| {
                keys.release(
                    |held| matches!(held, KeySource::Button(d, b, _) if (d, b) == (device, button)),
                );
            }),
            Input::Turn(counts) => self.keys(|keys| keys.add_turn(counts.into())),
            Input::Steer(counts) => self.steering = counts,
            Input::Typed(letter) if self.mode() == InputMode::TextEntry => {
                self.keys(|keys| keys.type_letter(letter));
            }
            Input::Typed(_) => {}
            Input::Weapon(number @ 1..=9) => self.weapon = Some(number),
            Input::Weapon(_) => {}
            Input::KeyDown(key, typed) => self.keys(|k| k.hold(KeySource::Keyboard(key), typed)),
            Input::KeyUp(key) => self.release(KeySource::Keyboard(key)),
            Input::FocusLost => self.keys(|k| k.release(|h| matches!(h, KeySource::Keyboard(_)))),
            Input::Paused(wanted) if self.session.is_some() => self.set_shared_pause(wanted),
            Input::Paused(wanted) => {
                match &mut self.follower {
                    Some(follower) => follower.is_held = wanted,
                    None => self.pause_wanted = wanted,
                }
                self.keys(|keys| keys.suspend(wanted));
            }
            Input::Effects(is_on) => self.effects = is_on,
            Input::Music(is_on) => self.music = is_on,
            Input::Volume(percent) => self.volume = percent,
        }
    }

    /// What the engine currently uses its keys for.
    pub fn mode(&mut self) -> InputMode {
        // The machine remembers an error, and the next tic returns it.
        let mode = self.viewer.is_none().then(|| self.machine.mode().ok());
        mode.flatten().unwrap_or_default()
    }

    /// Whether tics do nothing until the pause is lifted. This is always false in a netgame, and for
    /// a watcher.
    pub fn is_paused(&self) -> bool {
        self.paused && self.pause_wanted
    }

    /// Plays one tic, or enters the pause if one was requested.
    ///
    /// # Errors
    /// When the engine has ended, for whatever reason.
    pub fn tic(&mut self) -> Result<TicOutput, EngineStop> {
        if self.session.is_some() {
            return self.net_tic();
        } else if self.is_hosted() {
            return self.hosted_tic();
        } else if self.viewer.is_some() {
            return self.viewer_tic();
        }
        if self.is_paused() {
            return Ok(TicOutput::default());
        }
        self.paused = self.pause_wanted;
        for part in self.plant_inputs.take_parts() {
            self.machine.apply_plant_inputs(&part)?;
        }
        if self.paused || !self.started {
            self.started = true;
            self.machine.run_to_complete_frame()?;
            return Ok(TicOutput {
                picture: Some(self.machine.picture(self.paused)?),
                sound: None,
            });
        }

        if !self.machine.is_in_wipe() {
            self.sync_input()?;
        }
        self.ghost.show(&mut self.machine)?;
        let drew = self.machine.step()?;
        Ok(TicOutput {
            picture: self.picture(drew, false)?,
            sound: self.mix()?,
        })
    }

    /// The player's stats now.
    ///
    /// # Errors
    /// When the engine has ended.
    pub fn stats(&mut self) -> Result<Stats, EngineStop> {
        if let Some(follower) = &mut self.follower {
            return follower.stats(&mut self.machine);
        } else if let Some(viewer) = &self.viewer {
            return self.viewer_stats(viewer.has_picture && !viewer.is_busy());
        }
        let mut stats = self.machine.stats()?;
        stats.0[Stat::Paused as usize] |= i32::from(self.paused);
        if let Some(session) = &self.session {
            session.add_stats(&mut stats);
        }
        Ok(stats)
    }

    /// Takes a save that the player has made since the last call, with its slot number, from 1. The
    /// game does not show its "saved" message until [`confirm_save`](Self::confirm_save).
    pub fn take_save(&mut self) -> Option<(u8, Result<Save, SaveError>)> {
        self.machine.module().with_host_state(|host_state| {
            let index = host_state.saved.iter_mut().position(std::mem::take)? as u8;
            Some((index + 1, host_state.save(index)))
        })
    }

    /// Shows the game's own "saved" message.
    ///
    /// # Errors
    /// When the engine has ended.
    pub fn confirm_save(&mut self) -> Result<(), EngineStop> {
        self.machine.confirm_save()
    }

    /// Saves the game to the hidden slot, without affecting the game or its menus. Returns `None`
    /// unless this is a single-player game with the player alive in a level.
    ///
    /// # Errors
    /// When the engine has ended.
    pub fn snapshot(&mut self) -> Result<Option<Result<Save, SaveError>>, EngineStop> {
        let saved = self.started && self.machine.save_hidden()?;
        let module = self.machine.module();
        Ok(saved.then(|| module.with_host_state(|host_state| host_state.save(HIDDEN_INDEX))))
    }

    fn mix(&mut self) -> Result<Option<u32>, EngineStop> {
        if self.has_output {
            self.machine.mix(self.effects, self.music, self.volume)
        } else {
            Ok(None)
        }
    }

    fn picture(&mut self, is_new: bool, with_banner: bool) -> Result<Option<u32>, EngineStop> {
        let is_wanted = is_new && self.has_output;
        is_wanted
            .then(|| self.machine.picture(with_banner))
            .transpose()
    }

    /// Sends the pending turn and weapon selection, and presses held keys again. The engine forgets
    /// held keys when a level starts, and never sees presses that a menu consumed.
    fn sync_input(&mut self) -> Result<(), EngineStop> {
        let sustained = self.keys(|keys| keys.sustained());
        let turn = (self.keys(KeyTable::take_turn)).saturating_add(self.steering.into());
        let is_idle = sustained.is_empty() && self.weapon.is_none() && turn == 0;
        if is_idle || !self.machine.takes_play_keys()? {
            return Ok(());
        }
        if turn != 0 {
            (self.machine).turn(turn.clamp(-MAX_TURN_PER_TIC, MAX_TURN_PER_TIC) as i16)?;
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

    fn release(&mut self, source: KeySource) {
        self.keys(|keys| keys.release(|held| held == source));
    }

    fn keys<R>(&mut self, action: impl FnOnce(&mut KeyTable) -> R) -> R {
        let module = self.machine.module();
        module.with_host_state(|host_state| action(&mut host_state.keys))
    }
}
