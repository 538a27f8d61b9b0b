//! Validates and writes demo files. A demo is a header, one command per player per tic, an end marker and an
//! optional footer.
//!
//! The engines trust a demo, and read past the end of a file that has no end marker. This module
//! therefore walks the file first, with the same command size as the engine.

mod error;
mod header;
mod writer;

use std::sync::Arc;

pub use error::DemoError;
pub use header::DemoHeader;
pub use writer::{DemoStart, DemoWriter};

use crate::wad::Directory;
use crate::{Game, GameFile, Launch};

/// The byte that ends a demo when it appears at the start of a command.
const END_MARKER: u8 = 0x80;

/// The name under which the engine sees the demo. The engines allow longtics only in a `.lmp` file,
/// and would guess the game's version from a name like that of an IWAD's own demo.
const FILE_NAME: &str = "replayed.lmp";

/// A complete, playable demo.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Demo {
    /// The starting conditions of the recorded game.
    pub header: DemoHeader,
    /// The demo's length in tics.
    pub tics: u32,
    has_footer: bool,
}

/// Whether `iwad` is Hexen's four-level demo version, whose demos have a shorter header. The engine
/// recognises it by the absence of these lumps.
pub fn has_four_slots(game: Game, iwad: &Directory) -> bool {
    game == Game::Hexen && !iwad.has("SKY1") && !iwad.has("MAP05")
}

impl Demo {
    /// Parses a demo of `game`. Set `has_four_slots` for Hexen's four-level demo version, whose
    /// header is shorter.
    ///
    /// # Errors
    /// If the demo is incomplete, or the game's engine cannot play it.
    pub fn read(bytes: &[u8], game: Game, has_four_slots: bool) -> Result<Self, DemoError> {
        let error = match Self::read_as(bytes, game, has_four_slots) {
            Ok(demo) if demo.tics == 0 => return Err(DemoError::Empty),
            Ok(demo) => return Ok(demo),
            Err(error) => error,
        };
        // Three formats have no signature, and any byte may look like an end marker. If the header
        // fits this game, the demo is therefore attributed to another game only when parsing it as
        // that game's ends exactly at the last byte.
        let parses_as = |other: &Game| {
            Self::read_as(bytes, *other, false)
                .is_ok_and(|demo| !demo.has_footer || error == DemoError::NotADemo(game))
        };
        let mut others = [Game::Heretic, Game::Hexen, Game::Strife, Game::Doom].into_iter();
        Err(
            match others.find(|other| *other != game && parses_as(other)) {
                Some(demo) => DemoError::OtherGame { demo, data: game },
                None => error,
            },
        )
    }

    fn read_as(bytes: &[u8], game: Game, has_four_slots: bool) -> Result<Self, DemoError> {
        let (header, body) = DemoHeader::read(bytes, game, has_four_slots)?;
        let stride = header.command_bytes;
        let tics = |commands: usize| (commands / usize::from(header.players)) as u32;
        let commands = (body.iter().step_by(stride))
            .position(|&byte| byte == END_MARKER)
            .ok_or(DemoError::Truncated(tics(body.len() / stride)))?;
        Ok(Self {
            tics: tics(commands),
            has_footer: body.len() > commands * stride + 1,
            header,
        })
    }
}

impl Launch {
    /// Makes the engine play this demo at one tic per frame, for
    /// [`Machine::demo_tic`](crate::Machine).
    pub fn play_demo(&mut self, bytes: Arc<Vec<u8>>) {
        let name = FILE_NAME.into();
        self.files.push(GameFile { name, bytes });
        // Without `-demoextend`, Heretic and Hexen stop at the end of the first level.
        let arguments = ["-timedemo", FILE_NAME, "-demoextend", "-nosound"];
        self.arguments.extend(arguments.map(String::from));
    }
}

#[cfg(test)]
mod tests;
