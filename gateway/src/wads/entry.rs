//! One file of game data, and what it holds.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use tagfrag_engine::wad::{Contents, Source};

use super::blob::{Blob, Stamp};
use super::cache::Cache;
use super::unzip;
use crate::assets::Asset;

/// A browser holds a game's data in memory, so this is also the most that a zip may unpack to.
pub(super) const MAX_BYTES: u64 = 256 << 20;

/// A WAD or a patch, on its own or in a zip.
pub(super) struct Item {
    /// The file's name, or `archive/member`.
    pub name: String,
    pub contents: Contents,
    pub blob: Arc<Blob>,
}

pub(super) struct Entry {
    pub name: String,
    pub blob: Arc<Blob>,
    /// The error is a cause that follows the file's name in a sentence.
    items: OnceLock<Result<Vec<Arc<Item>>, String>>,
}

impl Entry {
    pub fn bundled(asset: &'static Asset) -> Self {
        Self {
            name: asset.name.into(),
            blob: Arc::new(Blob::embedded(asset)),
            items: OnceLock::new(),
        }
    }

    /// `None` for what is hidden, or is not a file.
    pub fn in_folder(folder: &Path, path: PathBuf, cache: &Arc<Cache>) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().into_owned();
        let metadata = path.metadata().ok();
        let stamp = Stamp::of(&metadata.filter(|file| file.is_file() && !name.starts_with('.'))?);
        let items = OnceLock::new();
        if path.is_symlink() && !path.canonicalize().ok()?.starts_with(folder) {
            let _ = items.set(Err(
                "is a link that leads out of the folder; copy the file itself".into(),
            ));
        }
        Some(Self {
            name,
            blob: Arc::new(Blob::on_disk(path, stamp, cache.clone())),
            items,
        })
    }

    pub fn is_same_file(&self, other: &Self) -> bool {
        self.blob.stamp() == other.blob.stamp()
    }

    /// Whether examining it is likely to mean unpacking it.
    pub fn is_named_zip(&self) -> bool {
        self.name.to_ascii_lowercase().ends_with(".zip")
    }

    /// What it holds, which is at least one thing.
    pub fn items(&self) -> Result<&[Arc<Item>], &str> {
        let items = self.items.get_or_init(|| self.examine());
        items.as_deref().map_err(String::as_str)
    }

    fn examine(&self) -> Result<Vec<Arc<Item>>, String> {
        if self.blob.size() > MAX_BYTES {
            return Err(format!(
                "is over {} MiB, which is more than a page can hold",
                MAX_BYTES >> 20
            ));
        }
        let contents = match self.blob.asset() {
            Some(asset) => Contents::of(&asset.bytes),
            None => {
                let file = OnDisk(self.blob.open().map_err(unreadable)?, self.blob.size());
                if file.read(0, 2).as_deref() == Some(b"PK") {
                    return unzip::items(&self.name, &self.blob);
                }
                Contents::of(&file)
            }
        };
        Ok(vec![Arc::new(Item {
            name: self.name.clone(),
            contents: contents.map_err(|error| error.to_string())?,
            blob: self.blob.clone(),
        })])
    }
}

pub(super) fn unreadable(error: std::io::Error) -> String {
    format!("cannot be read ({error}); check its permissions and the data folder's free space")
}

/// An open file and its size.
pub(super) struct OnDisk(pub File, pub u64);

impl Source for OnDisk {
    fn size(&self) -> u64 {
        self.1
    }

    fn read(&self, offset: u64, length: usize) -> Option<Vec<u8>> {
        let (mut file, mut bytes) = (&self.0, vec![0; length]);
        file.seek(SeekFrom::Start(offset)).ok()?;
        file.read_exact(&mut bytes).ok().map(|()| bytes)
    }
}
