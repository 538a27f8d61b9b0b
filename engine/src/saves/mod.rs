//! A saved game: the complete set of files that makes up one slot.
//!
//! A save is transferred and stored as one *bundle*: a PWAD with a lump for each file, sorted by
//! name. `MAIN` is the file with the description, Hexen's maps are `01` to `99`, and Strife's other
//! files keep their names. Equal saves give equal bundles.

mod layout;

use crate::Game;
use crate::wad::{Directory, assemble};
use layout::{DESCRIPTION_BYTES, MAIN};

/// The number of slots in each game's menu. Slots are numbered from 1.
pub const SLOTS: u8 = 6;
/// The maximum size of one file in a save.
pub const MAX_FILE_BYTES: usize = 2 << 20;
/// The maximum number of files in a save.
pub const MAX_FILES: usize = 64;
/// The maximum total size of a save's files.
pub const MAX_SAVE_BYTES: usize = 16 << 20;

/// The engine's index of the slot that no menu shows. Must match `TF_HIDDEN_SLOT`.
pub(crate) const HIDDEN_INDEX: u8 = 8;
/// The saves folder in the engine's file system.
pub(crate) const FOLDER: &str = "saves";

/// Whether a file of the saves folder belongs to a slot of the menu, or to the hidden one.
pub(crate) fn is_in_a_players_slot(game: Game, path: &str) -> bool {
    layout::parse(game, path).is_some_and(|(index, _)| index < SLOTS || index == HIDDEN_INDEX)
}

/// Why a set of files is not a valid save.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum SaveError {
    #[error("{0} has {1} bytes, and the limit for a save's file is 2 MiB; save in a smaller map.")]
    FileTooLarge(String, usize),
    #[error("The save has more than {MAX_FILES} files; send only those of one slot.")]
    TooManyFiles,
    #[error("The save has {0} bytes, and the limit is 16 MiB; save after fewer maps.")]
    TooLarge(usize),
    #[error(
        "{game} would not write a file named \"{name}\"; use the game's names, such as {example}."
    )]
    BadName {
        game: &'static str,
        name: String,
        example: String,
    },
    #[error("{0} is included twice, or mixed with another slot's files; send only one slot.")]
    Mixed(String),
    #[error("The save lacks {0}; send all of the slot's files together.")]
    Incomplete(String),
    #[error("{0} is not a whole save of {1}; copy it again from the game that wrote it.")]
    Damaged(String, &'static str),
}

/// The validated files of one save slot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Save {
    game: Game,
    /// Each part's name and contents, sorted by name.
    parts: Vec<(String, Vec<u8>)>,
}

impl Save {
    /// Builds a save from one slot's files. Paths are relative to a saves folder, and ignore case.
    ///
    /// # Errors
    /// If the files are not exactly one complete slot, or exceed a limit.
    pub fn from_files(
        game: Game,
        files: impl IntoIterator<Item = (String, Vec<u8>)>,
    ) -> Result<Self, SaveError> {
        let (mut slot, mut parts) = (None, Vec::new());
        for (path, bytes) in files.into_iter().take(MAX_FILES + 1) {
            let lower = path.to_ascii_lowercase();
            let (index, part) = layout::parse(game, &lower).ok_or_else(|| bad_name(game, &path))?;
            if *slot.get_or_insert(index) != index {
                return Err(SaveError::Mixed(path));
            }
            parts.push((part.to_owned(), bytes));
        }
        Self::new(game, slot.unwrap_or(0), parts)
    }

    /// The reverse of [`to_bundle`](Self::to_bundle).
    ///
    /// # Errors
    /// If the bundle is not a complete save of `game`, or exceeds a limit.
    pub fn from_bundle(game: Game, bundle: &[u8]) -> Result<Self, SaveError> {
        let damaged = || SaveError::Damaged("The bundle".into(), game.info().title);
        let directory = Directory::read(&bundle).map_err(|_| damaged())?;
        let lumps = directory.lumps();
        // Lumps may overlap, so their sizes are checked before any is copied.
        check_totals(lumps.iter().map(|lump| lump.size))?;
        let mut parts = Vec::new();
        for lump in lumps {
            let part = lump.name.to_ascii_lowercase();
            if !layout::is_part(game, &part) {
                return Err(bad_name(game, &lump.name));
            }
            parts.push((part, lump.read(&bundle, lump.size).ok_or_else(damaged)?));
        }
        Self::new(game, 0, parts)
    }

    /// Extracts the slot `index` from all the files in an engine's saves folder.
    pub(crate) fn from_saves_folder<'a>(
        game: Game,
        index: u8,
        files: impl Iterator<Item = (&'a str, &'a [u8])>,
    ) -> Result<Self, SaveError> {
        let of_slot = files.filter_map(|(path, bytes)| {
            let (_, part) = layout::parse(game, path).filter(|found| found.0 == index)?;
            Some((part.to_owned(), bytes.to_vec()))
        });
        Self::new(game, index, of_slot.collect())
    }

    /// Validates the parts. `index` is used only to name files in errors.
    fn new(game: Game, index: u8, given: Vec<(String, Vec<u8>)>) -> Result<Self, SaveError> {
        let path = |part: &str| layout::path(game, index, part);
        let large = given.iter().find(|(_, bytes)| bytes.len() > MAX_FILE_BYTES);
        if let Some((part, bytes)) = large {
            return Err(SaveError::FileTooLarge(path(part), bytes.len()));
        }
        check_totals(given.iter().map(|(_, bytes)| bytes.len()))?;

        let mut parts: Vec<(String, Vec<u8>)> = Vec::new();
        for (part, bytes) in given {
            match parts.binary_search_by(|(other, _)| other.cmp(&part)) {
                Ok(_) => return Err(SaveError::Mixed(path(&part))),
                Err(position) => parts.insert(position, (part, bytes)),
            }
        }
        let save = Self { game, parts };
        let find = |part: &str| {
            let found = save.part(part);
            found.ok_or_else(|| SaveError::Incomplete(path(part)))
        };
        let damaged = |part: &str| SaveError::Damaged(path(part), game.info().title);

        // Hexen and Strife record the player's current map, and that map's file must be present.
        let main = find(MAIN)?;
        let current = match game {
            Game::Doom | Game::Heretic => MAIN.into(),
            Game::Hexen => format!("{:02}", main.get(44).ok_or_else(|| damaged(MAIN))?),
            Game::Strife => {
                let map = find("current")?.first();
                map.ok_or_else(|| damaged("current"))?.to_string()
            }
        };
        let (signed, offset) = match game {
            Game::Strife => (&*current, 0),
            _ => (MAIN, DESCRIPTION_BYTES),
        };
        let version = find(signed)?.get(offset..).unwrap_or_default();
        let mut known = layout::of(game).signatures.iter();
        if !known.any(|signature| version.starts_with(signature.as_bytes())) {
            return Err(damaged(signed));
        }
        find(&current)?;
        match save
            .parts
            .iter()
            .find(|(p, bytes)| !is_complete(game, p, bytes))
        {
            Some((part, _)) => Err(damaged(part)),
            None => Ok(save),
        }
    }

    fn part(&self, wanted: &str) -> Option<&[u8]> {
        let found = self.parts.iter().find(|(part, _)| part == wanted);
        found.map(|(_, bytes)| &bytes[..])
    }

    /// Packs the save into a bundle.
    pub fn to_bundle(&self) -> Vec<u8> {
        let lumps = self.parts.iter();
        let lumps = lumps.map(|(part, bytes)| (part.to_ascii_uppercase(), bytes));
        assemble(b"PWAD", &lumps.collect::<Vec<_>>())
    }

    /// The save's files under Chocolate Doom's names for `slot`, which counts from 1. Paths are
    /// relative to a saves folder.
    pub fn files(&self, slot: u8) -> impl Iterator<Item = (String, &[u8])> {
        let path = move |part| layout::path(self.game, slot.saturating_sub(1), part);
        (self.parts.iter()).map(move |(part, bytes)| (path(part), &bytes[..]))
    }

    /// The name that the player gave the save, reduced to printable ASCII.
    pub fn description(&self) -> String {
        let field = self.part(MAIN).unwrap_or_default().iter();
        let text = field.take(DESCRIPTION_BYTES).take_while(|&&byte| byte != 0);
        text.map(|&byte| match byte {
            b' '..=b'~' => char::from(byte),
            _ => '?',
        })
        .collect()
    }
}

fn bad_name(game: Game, name: &str) -> SaveError {
    // `{:?}` would escape the name too, but would add Unicode's tables to the component's download.
    let mut shown = String::new();
    for letter in name.chars().take(80) {
        if letter.is_control() || letter == '"' || letter == '\\' {
            shown.extend(letter.escape_default());
        } else {
            shown.push(letter);
        }
    }
    SaveError::BadName {
        game: game.info().title,
        name: shown,
        example: layout::path(game, 0, MAIN),
    }
}

fn check_totals(sizes: impl ExactSizeIterator<Item = usize>) -> Result<(), SaveError> {
    if sizes.len() > MAX_FILES {
        return Err(SaveError::TooManyFiles);
    }
    match sizes.fold(0, usize::saturating_add) {
        ..=MAX_SAVE_BYTES => Ok(()),
        total => Err(SaveError::TooLarge(total)),
    }
}

/// Whether a file has the ending or length that its game writes. A truncated file does not.
fn is_complete(game: Game, part: &str, bytes: &[u8]) -> bool {
    const END_OF_MAP: u8 = 0x1d;
    const HEXEN_END_SEGMENT: u32 = 111;
    match (game, part) {
        (Game::Hexen, _) => bytes.ends_with(&HEXEN_END_SEGMENT.to_le_bytes()),
        (Game::Strife, MAIN) => bytes.len() >= DESCRIPTION_BYTES,
        (Game::Strife, "current") => bytes.len() == 4,
        (Game::Strife, "mis_obj") => bytes.len() >= 300,
        _ => bytes.ends_with(&[END_OF_MAP]),
    }
}

#[cfg(test)]
mod tests;
