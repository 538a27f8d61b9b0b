//! The formats of uploads and downloads: a bundle, or the files that Chocolate Doom itself uses.

use std::fmt::Display;
use std::io::{Cursor, Read, Write};

use tagfrag_base::api_error::{ApiError, ErrorCode, quote};
use tagfrag_engine::Game;
use tagfrag_engine::saves::{MAX_FILE_BYTES, MAX_FILES, MAX_SAVE_BYTES, Save, SaveError};
use tagfrag_protocol::{BUNDLE_TYPE, SaveSlot};
use zip::result::ZipResult;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::error::invalid_save;
use super::{Reservation, SaveLocation};

/// The signatures of a zip with and without members. A native save starts with its description, in
/// which nobody can type these bytes.
const ZIP_SIGNATURES: [&[u8]; 2] = [b"PK\x03\x04", b"PK\x05\x06"];

/// How a save is packed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SaveFormat {
    /// The bundle in which the gateway stores a slot.
    Bundle,
    /// The game's own file, or a zip of its files.
    Native,
}

/// A save that is being downloaded.
pub struct Download {
    /// The suggested file name. It contains no text from a user.
    pub file_name: String,
    /// The media type of the bytes.
    pub media_type: &'static str,
    /// The SHA-256 of the stored bundle, whatever the download's format.
    pub sha256: String,
    bytes: Vec<u8>,
    _memory: Reservation,
}

impl AsRef<[u8]> for Download {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

/// The file name of a save, for the games in which a slot is a single file.
fn single_file_name(game: Game) -> Option<&'static str> {
    match game {
        Game::Doom => Some("doomsav0.dsg"),
        Game::Heretic => Some("hticsav0.hsg"),
        Game::Hexen | Game::Strife => None,
    }
}

/// Parses an uploaded save.
pub fn unpack(game: Game, save_format: SaveFormat, body: &[u8]) -> Result<Save, ApiError> {
    let is_zip = ZIP_SIGNATURES.iter().any(|start| body.starts_with(start));
    Ok(match (save_format, single_file_name(game)) {
        (SaveFormat::Bundle, _) => Save::from_bundle(game, body).map_err(invalid_save)?,
        _ if is_zip => Save::from_files(game, unzip(body)?).map_err(invalid_save)?,
        (_, Some(name)) => {
            Save::from_files(game, [(name.into(), body.into())]).map_err(invalid_save)?
        }
        (_, None) => {
            return Err(ErrorCode::BadSave.because(format!(
                "A slot of {} is several files; send them together in a zip.",
                game.info().title
            )));
        }
    })
}

fn bad_zip(cause: impl Display) -> ApiError {
    ErrorCode::BadSave.because(format!(
        "The zip cannot be unpacked ({cause}); zip the slot's files again, with deflate and no \
         password."
    ))
}

fn unzip(body: &[u8]) -> Result<Vec<(String, Vec<u8>)>, ApiError> {
    let mut zip = ZipArchive::new(Cursor::new(body)).map_err(bad_zip)?;
    let (mut files, mut total) = (Vec::new(), 0);
    for index in 0..zip.len() {
        let raw = zip.by_index_raw(index).map_err(bad_zip)?;
        // Some Windows tools write backslashes as separators.
        let name = String::from_utf8_lossy(raw.name_raw()).replace('\\', "/");
        let method = raw.compression();
        drop(raw);
        if name.ends_with('/') {
            continue;
        } else if files.len() == MAX_FILES {
            return Err(invalid_save(SaveError::TooManyFiles));
        }
        // The older compression methods unpack a whole member at once, which would bypass the read
        // limit.
        if ![CompressionMethod::Stored, CompressionMethod::Deflated].contains(&method) {
            return Err(bad_zip("its compression method is not supported"));
        }

        // The size that a zip declares is not trusted.
        let (member, mut bytes) = (zip.by_index(index).map_err(bad_zip)?, Vec::new());
        let mut member = member.take(MAX_FILE_BYTES as u64 + 1);
        total += member.read_to_end(&mut bytes).map_err(bad_zip)?;
        if bytes.len() > MAX_FILE_BYTES || total > MAX_SAVE_BYTES {
            return Err(ErrorCode::TooLarge.because(format!(
                "{} unpacks past the {} MiB of a file or the {} MiB of a slot; send a smaller save.",
                quote(&name),
                MAX_FILE_BYTES >> 20,
                MAX_SAVE_BYTES >> 20
            )));
        }
        files.push((name, bytes));
    }
    Ok(files)
}

pub(super) fn pack(
    location: &SaveLocation,
    bundle: Vec<u8>,
    sha256: String,
    save_format: SaveFormat,
    memory: Reservation,
) -> Result<Download, ApiError> {
    let game = location.save_set.game();
    let number = match location.slot {
        SaveSlot::Menu(number) => number,
        _ => 1,
    };
    let stem = format!("{}-slot-{number}", game.info().id);
    let (file_name, media_type, bytes) = if save_format == SaveFormat::Bundle {
        (stem + ".save", BUNDLE_TYPE, bundle)
    } else {
        let save = Save::from_bundle(game, &bundle).map_err(invalid_save)?;
        let files: Vec<_> = save.files(number).collect();
        match (single_file_name(game), &files[..]) {
            (Some(_), [(name, bytes)]) => {
                (name.clone(), "application/octet-stream", bytes.to_vec())
            }
            _ => {
                let zip = zip(&files).map_err(|error| {
                    let detail =
                        format!("The zip could not be created ({error}); ask for format=bundle.");
                    ErrorCode::SavesUnavailable.because(detail)
                })?;
                (stem + ".zip", "application/zip", zip)
            }
        }
    };
    Ok(Download {
        file_name,
        media_type,
        sha256,
        bytes,
        _memory: memory,
    })
}

fn zip(files: &[(String, &[u8])]) -> ZipResult<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(name, SimpleFileOptions::default())?;
        zip.write_all(bytes)?;
    }
    Ok(zip.finish()?.into_inner())
}
