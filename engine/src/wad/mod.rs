//! What a file of game data is, judged by its contents and never by its name.

mod directory;
mod edition;
mod map;
mod outline;
mod patch;

pub use directory::{Directory, Lump, Source, WadError, assemble};
pub use edition::Edition;
pub use map::{Map, MapName, Obstacle};
pub use outline::Outline;
pub use patch::Patch;
pub(crate) use patch::prepare as prepare_patch;

use crate::Game;

/// The engine refuses a PWAD with more lumps, as the original did.
const MAX_PWAD_LUMPS: usize = 4046;

/// What a usable file holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Contents {
    /// A whole game's data.
    Iwad(&'static Edition, Vec<Map>),
    /// An add-on: its maps, and the patches that it carries as lumps, by the game whose lump each
    /// is. `None` is one that that game's engine cannot read.
    Pwad(Vec<Map>, Vec<(Game, Option<Patch>)>),
    /// A DeHackEd patch, or Heretic's or Strife's like of one.
    Patch(Patch),
    /// Strife's speech.
    Voices,
}

impl Contents {
    /// Examines a file, reading little more than its directory and its maps.
    ///
    /// # Errors
    /// If it is none of these, or is damaged.
    pub fn of(source: &dyn Source) -> Result<Self, WadError> {
        let directory = match Directory::read(source) {
            Err(WadError::NotAWad) => {
                let whole = Lump::whole(source).read(source, patch::MAX_BYTES);
                let patch = whole.and_then(|bytes| Patch::parse(&bytes));
                return patch.map(Self::Patch).ok_or(WadError::NotAWad);
            }
            directory => directory?,
        };

        let maps = map::all(&directory, source);
        if let Some(edition) = Edition::of(&directory) {
            return Ok(Self::Iwad(edition, maps));
        }
        let lumps = directory.lumps();
        let speech = lumps.iter().filter(|lump| lump.name.starts_with("VOC"));
        if speech.count() * 2 > lumps.len() {
            return Ok(Self::Voices);
        }
        if !directory.is_iwad() && lumps.len() > MAX_PWAD_LUMPS {
            return Err(WadError::TooManyLumps(MAX_PWAD_LUMPS));
        }
        let embedded = |game: Game| {
            let patch = directory.patch_for(game, source)?;
            Some((
                game,
                Patch::parse(&patch).filter(|patch| patch.game == game),
            ))
        };
        Ok(Self::Pwad(
            maps,
            Game::ALL.into_iter().filter_map(embedded).collect(),
        ))
    }

    /// Its maps, in the order of their names.
    pub fn maps(&self) -> &[Map] {
        match self {
            Self::Iwad(_, maps) | Self::Pwad(maps, _) => maps,
            Self::Patch(_) | Self::Voices => &[],
        }
    }

    /// The patch that it is or carries, if this game's engine can apply it.
    pub fn patch_for(&self, game: Game) -> Option<&Patch> {
        let for_game = |patch: &&Patch| patch.game == game;
        match self {
            Self::Patch(patch) => Some(patch).filter(for_game),
            Self::Pwad(_, patches) => patches.iter().flat_map(|(_, patch)| patch).find(for_game),
            Self::Iwad(..) | Self::Voices => None,
        }
    }
}

#[cfg(test)]
mod tests;
