//! A WAD's header and directory.

use super::patch;
use crate::Game;

const HEADER_BYTES: usize = 12;
const ENTRY_BYTES: usize = 16;
/// Ten times what the largest game has.
const MAX_LUMPS: usize = 65_536;

/// A file, which need not be in memory.
pub trait Source {
    /// Its size in bytes.
    fn size(&self) -> u64;

    /// Exactly these bytes, or `None` if they cannot all be read.
    fn read(&self, offset: u64, length: usize) -> Option<Vec<u8>>;
}

impl<T: AsRef<[u8]>> Source for T {
    fn size(&self) -> u64 {
        self.as_ref().len() as u64
    }

    fn read(&self, offset: u64, length: usize) -> Option<Vec<u8>> {
        Some(
            self.as_ref()
                .get(usize::try_from(offset).ok()?..)?
                .get(..length)?
                .to_vec(),
        )
    }
}

/// Why a file cannot be used. Each message follows the file's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum WadError {
    #[error("is neither a WAD nor a DeHackEd patch")]
    NotAWad,
    #[error("is truncated or only half copied; wait for the copy to end, or copy it again")]
    Truncated,
    #[error("has more than the {0} lumps that the engine takes; split it")]
    TooManyLumps(usize),
}

/// One entry of a directory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lump {
    /// In capitals.
    pub name: String,
    offset: u64,
    /// In bytes.
    pub size: usize,
}

impl Lump {
    pub(super) fn whole(source: &dyn Source) -> Self {
        Self {
            name: String::new(),
            offset: 0,
            size: source.size().try_into().unwrap_or(usize::MAX),
        }
    }

    /// Its bytes, up to `most` of them.
    pub fn read(&self, source: &dyn Source, most: usize) -> Option<Vec<u8>> {
        source.read(
            if self.size == 0 { 0 } else { self.offset },
            self.size.min(most),
        )
    }
}

/// The lumps of a WAD that is all there.
#[derive(Debug)]
pub struct Directory {
    is_iwad: bool,
    lumps: Vec<Lump>,
}

fn word(bytes: &[u8], index: usize) -> u32 {
    u32::from_le_bytes(bytes.as_chunks().0[index])
}

impl Directory {
    /// Reads it, and checks that every lump is inside the file.
    ///
    /// # Errors
    /// If the file is not a WAD, or not a whole one.
    pub fn read(source: &dyn Source) -> Result<Self, WadError> {
        let is_iwad = match source.read(0, 4).as_deref() {
            Some(b"IWAD") => true,
            Some(b"PWAD") => false,
            // A copy that has only just begun, or one that reserved its space first.
            None | Some([0, 0, 0, 0]) => return Err(WadError::Truncated),
            Some(_) => return Err(WadError::NotAWad),
        };
        let header = source.read(0, HEADER_BYTES).ok_or(WadError::Truncated)?;
        let count = word(&header, 1) as usize;
        if count > MAX_LUMPS {
            return Err(WadError::TooManyLumps(MAX_LUMPS));
        }
        let entries = source.read(word(&header, 2).into(), count * ENTRY_BYTES);

        let lump = |entry: &[u8; ENTRY_BYTES]| {
            let name = entry[8..].iter().take_while(|&&byte| byte != 0);
            Lump {
                name: name
                    .map(|&byte| char::from(byte.to_ascii_uppercase()))
                    .collect(),
                offset: word(entry, 0).into(),
                size: word(entry, 1) as usize,
            }
        };
        let entries = entries.ok_or(WadError::Truncated)?;
        let lumps: Vec<Lump> = entries.as_chunks().0.iter().map(lump).collect();
        let overruns =
            |lump: &Lump| lump.size > 0 && lump.offset + lump.size as u64 > source.size();
        if lumps.iter().any(overruns) || lumps.last().is_some_and(|last| last.name.is_empty()) {
            return Err(WadError::Truncated);
        }
        Ok(Self { is_iwad, lumps })
    }

    /// Whether its header calls it a whole game's data.
    pub fn is_iwad(&self) -> bool {
        self.is_iwad
    }

    /// Every lump, in order.
    pub fn lumps(&self) -> &[Lump] {
        &self.lumps
    }

    /// The lump that the engine would take for this name, which is the last.
    pub fn find(&self, name: &str) -> Option<&Lump> {
        self.lumps.iter().rfind(|lump| lump.name == name)
    }

    /// Whether it has a lump of this name.
    pub fn has(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    /// The lump in which add-ons for this game carry a patch.
    pub(crate) fn patch_for(&self, game: Game, source: &dyn Source) -> Option<Vec<u8>> {
        let lump = self.find(game.info().patches.as_ref()?.lump)?;
        lump.read(source, patch::MAX_BYTES)
    }
}

/// A WAD of these lumps. `kind` is `IWAD` or `PWAD`.
pub fn assemble(kind: &[u8; 4], lumps: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Vec<u8> {
    let (mut wad, mut entries) = (vec![0; HEADER_BYTES], Vec::new());
    for (name, bytes) in lumps {
        entries.extend(
            [wad.len(), bytes.as_ref().len()]
                .map(|n| (n as u32).to_le_bytes())
                .concat(),
        );
        entries.extend(name.as_ref().bytes().chain([0; 8]).take(8));
        wad.extend(bytes.as_ref());
    }
    let [count, offset] = [lumps.len(), wad.len()].map(|n| (n as u32).to_le_bytes());
    wad[..HEADER_BYTES].copy_from_slice(&[*kind, count, offset].concat());
    [wad, entries].concat()
}
