//! Writes a single player's commands as a demo.
//!
//! A menu stops the world, but a demo has no menus. So tics in which the world stood still are left
//! out, except for as many pause tics as it takes to have the same effect on the game.

use super::END_MARKER;
use super::header::{DOOM_LONGTICS, RAVEN_LONGTICS, STRIFE_VERSION};
use crate::Game;
use crate::hosted::TicCommand;
use crate::wad::MapName;

/// Where a [`TicCommand`] has the turn's low byte, and the buttons.
const FINE_TURN: usize = 2;
const BUTTONS: usize = 4;
/// With this bit set, the buttons ask for a pause or a save.
const SPECIAL: u8 = 0x80;
const TOGGLE_PAUSE: u8 = SPECIAL | 1;
/// An intermission reads these bits even from a special command.
const FIRE_AND_USE: u8 = 3;
/// Doom's revenants steer their missiles in every fourth tic since the engine started.
const REVENANT_PERIOD: u32 = 4;
/// The games' table of random numbers repeats after this many.
const RANDOM_PERIOD: u32 = 256;

/// How a demo's game starts.
#[derive(Clone, Copy, Debug)]
pub struct DemoStart {
    /// The first map.
    pub map: MapName,
    /// The skill level, from 1 to 5.
    pub skill: u8,
    /// Hexen's class, from 0.
    pub class: u8,
    /// How many tics the engine had run before the game started, such as at the title screen.
    pub earlier_tics: u32,
    /// The result of [`has_four_slots`](super::has_four_slots).
    pub has_four_slots: bool,
}

/// Builds a demo, one tic at a time.
pub struct DemoWriter {
    game: Game,
    bytes: Vec<u8>,
    tics: u32,
    /// How many pause tics have yet to be written.
    pending_pauses: u32,
}

impl DemoWriter {
    /// Writes the header. Turns have 16 bits ("longtics"), except in Strife, which has no such format.
    pub fn new(game: Game, start: DemoStart) -> Self {
        let (skill, map) = (start.skill.saturating_sub(1), start.map.number);
        let episode = start.map.episode.unwrap_or(1);
        let (mut bytes, header_bytes) = match game {
            Game::Doom => (
                vec![DOOM_LONGTICS, skill, episode, map, 0, 0, 0, 0, 0, 1],
                13,
            ),
            Game::Heretic => (vec![skill, episode, map, 1 | RAVEN_LONGTICS], 7),
            Game::Hexen => (
                vec![skill, episode, map, 1 | RAVEN_LONGTICS, start.class],
                if start.has_four_slots { 11 } else { 19 },
            ),
            Game::Strife => (vec![STRIFE_VERSION, skill, map, 0, 0, 0, 0, 0, 1], 16),
        };
        // The other players' slots are empty.
        bytes.resize(header_bytes, 0);
        let pending_pauses = match game {
            Game::Doom => start.earlier_tics % REVENANT_PERIOD,
            _ => 0,
        };
        Self {
            game,
            bytes,
            tics: 0,
            pending_pauses,
        }
    }

    /// How many tics have been written.
    pub fn tics(&self) -> u32 {
        self.tics
    }

    /// Notes a tic in which the world stood still, `level_tic` tics into its level.
    pub fn add_stopped_tic(&mut self, level_tic: u32) {
        self.pending_pauses = match self.game {
            Game::Doom => (self.pending_pauses + 1) % REVENANT_PERIOD,
            // Heretic's status bar takes a random number at each odd tic, even during a pause.
            Game::Heretic => (self.pending_pauses + level_tic % 2) % RANDOM_PERIOD,
            Game::Hexen | Game::Strife => 0,
        };
    }

    /// Adds a tic in which the world moved.
    pub fn add_level_tic(&mut self, mut command: TicCommand) {
        if command.0[BUTTONS] & SPECIAL != 0 {
            command.0[BUTTONS] = 0;
        }
        // The world moves in the tic that ends a pause, but that tic has no room for buttons.
        if self.pending_pauses > 0 && command.0[BUTTONS] == 0 {
            for index in 0..std::mem::take(&mut self.pending_pauses) {
                let mut pause = TicCommand::default();
                pause.0[BUTTONS] = if index == 0 { TOGGLE_PAUSE } else { 0 };
                self.write(pause);
            }
            command.0[BUTTONS] = TOGGLE_PAUSE;
        }
        self.write(command);
    }

    /// Adds a tic of an intermission or a finale.
    pub fn add_tic_between_levels(&mut self, mut command: TicCommand) {
        if command.0[BUTTONS] & SPECIAL != 0 {
            command.0[BUTTONS] &= FIRE_AND_USE;
        }
        self.write(command);
    }

    /// The complete demo.
    pub fn finish(mut self) -> Vec<u8> {
        self.bytes.push(END_MARKER);
        self.bytes
    }

    fn write(&mut self, TicCommand(bytes): TicCommand) {
        match self.game {
            Game::Doom => self.bytes.extend(&bytes[..5]),
            Game::Heretic | Game::Hexen => self.bytes.extend(&bytes[..7]),
            Game::Strife => (self.bytes).extend(bytes[..FINE_TURN].iter().chain(&bytes[3..7])),
        }
        self.tics += 1;
    }
}
