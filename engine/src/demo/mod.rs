//! Demos: a header, each player's command for each tic, an end marker, and perhaps a footer.
//!
//! The engines trust a demo, and read on past the end of one that has no marker. So it is read
//! here first, in the same strides.

mod header;

use std::sync::Arc;

pub use header::Header;

use crate::{Game, GameFile, Launch};

/// It stands where a command would start.
const END_MARKER: u8 = 0x80;

/// The engines allow longtics only in a `.lmp` file, and take one named like an IWAD's demo for a
/// sign of the game's version.
const FILE_NAME: &str = "replayed.lmp";

/// Why a demo cannot be played. Each message follows the demo's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum DemoError {
    #[error("is empty; record it or copy it again")]
    Empty,
    #[error("is truncated: it stops after {0} tics with no end marker; copy it again")]
    Truncated(u32),
    #[error(
        "is a demo of {0}, not of {1}; give the {0} IWAD that it was recorded with",
        .demo.info().title, .data.info().title
    )]
    OtherGame { demo: Game, data: Game },
    #[error(
        "is in the format of {0}, which Chocolate Doom cannot play; use the program that recorded it"
    )]
    OtherPort(&'static str),
    #[error("is not a demo of {}; give a .lmp file that the game recorded", .0.info().title)]
    NotADemo(Game),
}

/// A whole demo.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Demo {
    /// How its game starts.
    pub header: Header,
    /// How long it is.
    pub tics: u32,
    has_footer: bool,
}

impl Demo {
    /// Reads a demo of `game`. `has_four_seats` is for Hexen's four-level demo version, whose
    /// header is shorter.
    ///
    /// # Errors
    /// Unless it is all there, and that game's engine can play it.
    pub fn read(bytes: &[u8], game: Game, has_four_seats: bool) -> Result<Self, DemoError> {
        let error = match Self::read_as(bytes, game, has_four_seats) {
            Ok(demo) if demo.tics == 0 => return Err(DemoError::Empty),
            Ok(demo) => return Ok(demo),
            Err(error) => error,
        };
        // Three formats have no signature, and any byte may look like a marker. So a demo whose
        // header suits this game is only another's if that reading ends at the very last byte.
        let suits = |other: &Game| {
            Self::read_as(bytes, *other, false)
                .is_ok_and(|demo| !demo.has_footer || error == DemoError::NotADemo(game))
        };
        let mut others = [Game::Heretic, Game::Hexen, Game::Strife, Game::Doom].into_iter();
        Err(match others.find(|other| *other != game && suits(other)) {
            Some(demo) => DemoError::OtherGame { demo, data: game },
            None => error,
        })
    }

    fn read_as(bytes: &[u8], game: Game, has_four_seats: bool) -> Result<Self, DemoError> {
        let (header, body) = Header::read(bytes, game, has_four_seats)?;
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
    /// Makes the engine play this demo, one tic a frame, for [`Machine::demo_tic`](crate::Machine).
    pub fn play_demo(&mut self, bytes: Arc<Vec<u8>>) {
        let name = FILE_NAME.into();
        self.files.push(GameFile { name, bytes });
        // Heretic and Hexen would otherwise stop reading at the end of the first level.
        let arguments = ["-timedemo", FILE_NAME, "-demoextend", "-nosound"];
        self.arguments.extend(arguments.map(String::from));
    }
}

#[cfg(test)]
mod tests;
