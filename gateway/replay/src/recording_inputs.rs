//! Reads a recording, and finds the game data that it was played with.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sha2::{Digest, Sha256};
use tagfrag_engine::wad::{Edition, WadContents};
use tagfrag_engine::{GameData, GameFile};
use tagfrag_protocol::FileHash;
use tagfrag_recording::{EXTENSION, Header, MAGIC, MAX_FILE_BYTES, Recording};

use super::inputs::{InputReader, MAX_WAD_MIB};
use super::recorded::{RecordingError, game_of};
use super::{ReplayError, ReplayRequest};

/// An IWAD, and as many add-ons as a page may ask for.
const MAX_FILES: usize = 65;
const MAX_DATA_MIB: usize = 1024;

/// The game data that the program has besides the files on its command line.
pub trait DataLibrary {
    /// The contents of the file with this hash.
    fn find(&self, file: &FileHash) -> Option<Vec<u8>>;

    /// The contents of the file with this name.
    fn find_named(&self, name: &str) -> Option<Vec<u8>>;
}

pub(super) struct RecordingInputs {
    pub recording: Recording,
    pub edition: &'static Edition,
    pub data: GameData,
    /// Every file that was read from a path of the request.
    pub paths: Vec<PathBuf>,
}

/// Whether the file is meant as a recording, even if it is damaged.
pub(super) fn is_recording(path: &Path) -> bool {
    let mut start = [0; MAGIC.len()];
    let read = |start| File::open(path).and_then(|mut file| file.read_exact(start));
    // Reading a pipe here would take the first bytes away from a demo.
    path.extension().is_some_and(|it| it == EXTENSION)
        || path.is_file() && read(&mut start).is_ok() && start == *MAGIC
}

/// Makes text from a file safe to print on a terminal.
pub(super) fn printable(text: &str) -> String {
    text.chars().filter(|c| !c.is_control()).take(200).collect()
}

impl RecordingInputs {
    pub fn read(request: &ReplayRequest, library: &dyn DataLibrary) -> Result<Self, ReplayError> {
        let mut reader = InputReader::default();
        let file = reader.bytes(&request.demo, (MAX_FILE_BYTES >> 20) as u64)?;
        let recording = Recording::decode(&file)
            .map_err(|error| ReplayError::NotARecording(request.demo.clone(), error))?;
        let game = game_of(&recording.header.game)?;
        let wanted = &recording.header.game.files;
        if !(1..=MAX_FILES).contains(&wanted.len()) {
            return Err(RecordingError::Damaged("it names no files, or too many").into());
        }
        if let Some(other) = request.game.filter(|&other| other != game) {
            let (path, title) = (request.demo.clone(), game.info().title);
            return Err(ReplayError::OtherGame(path, title, other.info().title));
        }

        let mut given = Vec::new();
        for path in (request.iwad.iter().chain(&request.pwads)).chain(&request.patches) {
            let bytes = reader.bytes(path, MAX_WAD_MIB)?;
            given.push((format!("{:x}", Sha256::digest(&*bytes)), bytes));
        }
        let (mut files, mut total_bytes) = (Vec::new(), 0);
        for (index, file) in wanted.iter().enumerate() {
            let found = given.iter().find(|(sha256, _)| *sha256 == file.sha256);
            let bytes = (found.map(|(_, bytes)| bytes.clone()))
                .or_else(|| library.find(file).map(Arc::new))
                .ok_or_else(|| missing(file, index))?;
            total_bytes += bytes.len();
            if total_bytes > MAX_DATA_MIB << 20 {
                return Err(RecordingError::Damaged("its files add up to over 1 GiB").into());
            }
            // The engine tells WADs and patches apart by their extensions.
            let is_wad = matches!(bytes.get(1..4), Some(b"WAD"));
            let name = format!("{index}.{}", if is_wad { "wad" } else { "deh" });
            files.push(GameFile { name, bytes });
        }

        let mut iwad = files.remove(0);
        let edition = match WadContents::of(&*iwad.bytes) {
            Ok(WadContents::Iwad(edition, _)) if edition.game == game => edition,
            _ => {
                return Err(
                    RecordingError::Damaged("its first file is not its game's IWAD").into(),
                );
            }
        };
        iwad.name = edition.engine_name.into();
        let patch = edition.companion.filter(|name| name.ends_with(".deh"));
        let companion = match patch.and_then(|name| Some((name, library.find_named(name)?))) {
            Some((name, bytes)) => Some(GameFile {
                name: name.into(),
                bytes: Arc::new(bytes),
            }),
            None => reader.companion(edition, request.iwad.as_ref().unwrap_or(&request.demo))?,
        };
        Ok(Self {
            data: GameData {
                iwad,
                companion,
                add_ons: files,
            },
            edition,
            recording,
            paths: reader.paths,
        })
    }
}

fn missing(file: &FileHash, index: usize) -> ReplayError {
    let flag = match index {
        0 => "--iwad",
        _ if file.name.to_ascii_lowercase().ends_with(".deh") => "--deh",
        _ => "--pwad",
    };
    ReplayError::MissingFile(printable(&file.name), printable(&file.sha256), flag)
}

/// The recording's players, each with the first seat that they had.
pub(super) fn players(header: &Header) -> Vec<(&str, u8)> {
    let mut seen = std::collections::HashSet::new();
    let named = header.roster.iter().filter(|it| !it.player.is_empty());
    (named.map(|entry| (entry.player.as_str(), entry.seat)))
        .filter(|&(name, _)| seen.insert(name))
        .collect()
}

/// The name and the seat of the player to follow, who is the first unless one is `wanted`.
pub(super) fn choose_player<'a>(
    header: &'a Header,
    wanted: Option<&str>,
) -> Result<(Option<&'a str>, u8), ReplayError> {
    let players = players(header);
    let is_wanted = |name: &str| wanted.is_none_or(|it| it.to_lowercase() == name.to_lowercase());
    match (players.iter().find(|(name, _)| is_wanted(name)), wanted) {
        (Some(&(name, seat)), _) => Ok((Some(name), seat)),
        (None, None) => Ok((None, 0)),
        (None, Some(wanted)) => {
            let names = Vec::from_iter(players.iter().map(|&(name, _)| name));
            let names = printable(&names.join(", "));
            Err(ReplayError::NoPlayer(wanted.into(), names))
        }
    }
}
