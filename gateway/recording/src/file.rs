//! Writes and reads a recording's bytes.
//!
//! Numbers are little-endian, with 32 bits.
//!
//! | Bytes | Content |
//! | --- | --- |
//! | 8 | [`MAGIC`] |
//! | 4 | The format's version |
//! | 4 | The header's length |
//! | 4 | The log's length |
//! | 4 | The log's length once deflated |
//! | | The [`Header`], as JSON |
//! | | The log, deflated (RFC 1951) |
//! | 4 | The CRC-32 of everything before it |

use std::io::Read;

use flate2::bufread::{DeflateDecoder, DeflateEncoder};
use flate2::{Compression, Crc};

use crate::Header;

/// The version that [`Recording::encode`] writes. It covers the rules by which a log is played too.
pub const FORMAT_VERSION: u32 = 1;
/// The extension of a recording's file name.
pub const EXTENSION: &str = "tfr";
/// What every recording starts with. No demo starts with these bytes.
pub const MAGIC: &[u8; 8] = b"TAGFRAG\x1a";
/// The size limit of the header's JSON.
pub const MAX_HEADER_BYTES: usize = 8 << 20;
/// The size limit of the log, once inflated.
pub const MAX_LOG_BYTES: usize = 32 << 20;
/// No recording is larger. Deflating makes a log of noise slightly longer.
pub const MAX_FILE_BYTES: usize = MAX_HEADER_BYTES + MAX_LOG_BYTES + (1 << 20);

const PREAMBLE_BYTES: usize = MAGIC.len() + 16;
const CHECKSUM_BYTES: usize = 4;

/// A recorded game.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recording {
    /// How the game was started, who played it, and when.
    pub header: Header,
    /// The log that an engine replays.
    pub log: Vec<u8>,
}

/// Why a file cannot be read as a recording. Each message continues a sentence that starts with the
/// file's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum DecodeError {
    #[error("is not a TagFrag recording; download one from the gateway's page of recordings")]
    NotARecording,
    #[error("is cut short after {0} bytes; download or copy it again")]
    Cut(usize),
    #[error("is damaged ({0}); download or copy it again")]
    Damaged(&'static str),
    #[error(
        "has version {0} of the recording format, and this release reads up to version {FORMAT_VERSION}; upgrade TagFrag"
    )]
    NewerFormat(u32),
    #[error("has a {0} larger than the limit of {1} MiB; no gateway writes such a recording")]
    TooLarge(&'static str, usize),
}

impl Recording {
    /// The recording as a file.
    pub fn encode(&self) -> Vec<u8> {
        let header = serde_json::to_vec(&self.header).expect("a header has only text and numbers");
        let mut deflated = Vec::new();
        DeflateEncoder::new(&self.log[..], Compression::default())
            .read_to_end(&mut deflated)
            .expect("reading from memory cannot fail");
        let mut file = [&MAGIC[..], &FORMAT_VERSION.to_le_bytes()].concat();
        for length in [header.len(), self.log.len(), deflated.len()] {
            file.extend((length as u32).to_le_bytes());
        }
        file.extend(header);
        file.extend(deflated);
        file.extend(checksum(&file));
        file
    }

    /// Reads a file. Time and memory are bounded by the limits above, whatever the file claims. The
    /// log's own entries are not checked.
    pub fn decode(file: &[u8]) -> Result<Self, DecodeError> {
        if file.is_empty()
            || !file
                .iter()
                .zip(MAGIC)
                .all(|(found, wanted)| found == wanted)
        {
            return Err(DecodeError::NotARecording);
        }
        let number = |index: usize| {
            let bytes = file
                .get(MAGIC.len() + 4 * index..)
                .and_then(<[u8]>::first_chunk);
            (bytes.map(|bytes| u32::from_le_bytes(*bytes))).ok_or(DecodeError::Cut(file.len()))
        };
        match number(0)? {
            0 => return Err(DecodeError::Damaged("it has no version")),
            1..=FORMAT_VERSION => {}
            newer => return Err(DecodeError::NewerFormat(newer)),
        }
        let length = |index, part, limit: usize| match number(index)? as usize {
            length if length <= limit => Ok(length),
            _ => Err(DecodeError::TooLarge(part, limit >> 20)),
        };
        let header_bytes = length(1, "header", MAX_HEADER_BYTES)?;
        let log_bytes = length(2, "log", MAX_LOG_BYTES)?;
        let deflated_bytes = length(3, "deflated log", MAX_FILE_BYTES - MAX_HEADER_BYTES)?;

        let checked_bytes = PREAMBLE_BYTES + header_bytes + deflated_bytes;
        if file.len() < checked_bytes + CHECKSUM_BYTES {
            return Err(DecodeError::Cut(file.len()));
        }
        let (checked, rest) = file.split_at(checked_bytes);
        if rest.len() > CHECKSUM_BYTES {
            return Err(DecodeError::Damaged("it goes on after its end"));
        }
        if rest != checksum(checked) {
            return Err(DecodeError::Damaged("its checksum is wrong"));
        }
        let (header, deflated) = checked[PREAMBLE_BYTES..].split_at(header_bytes);
        Ok(Self {
            header: serde_json::from_slice(header)
                .map_err(|_| DecodeError::Damaged("its header cannot be read"))?,
            log: inflate(deflated, log_bytes)?,
        })
    }
}

fn inflate(deflated: &[u8], length: usize) -> Result<Vec<u8>, DecodeError> {
    let mut log = Vec::new();
    // One byte more than was claimed shows a lie without inflating the rest of it.
    let mut inflater = DeflateDecoder::new(deflated).take(length as u64 + 1);
    match inflater.read_to_end(&mut log) {
        Ok(found) if found == length => Ok(log),
        Ok(_) => Err(DecodeError::Damaged("its log has the wrong length")),
        Err(_) => Err(DecodeError::Damaged("its log cannot be inflated")),
    }
}

pub(crate) fn checksum(bytes: &[u8]) -> [u8; CHECKSUM_BYTES] {
    let mut crc = Crc::new();
    crc.update(bytes);
    crc.sum().to_le_bytes()
}
